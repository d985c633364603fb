package preview

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/targets"
)

// sample previews an edit for a user who may not see the clusters. It renders for a made-up cluster
// that only just matches the Bar, and for one that only just matches each override.
func (e *edit) sample(out *Bar, g *grouper, plan *delivery.Plan) {
	// The name of the cluster on which the blocked revision failed shows whether the edit would repeat that.
	madeUp := e.plan(e.after, e.revision, e.madeUpWorld(e.after.Status.Rollout.FailedOn), nil)
	madeUp.Notices = slices.DeleteFunc(madeUp.Notices, func(n api.Notice) bool {
		return n.Reason == api.ReasonPinUnused || n.Reason == api.ReasonUnknownTimeZone || aboutShares(n) // These are about real clusters.
	})
	out.noteNotices(madeUp)
	var earlier *delivery.Plan
	if e.before != nil {
		earlier = e.plan(e.before, e.earlier, nil, nil)
	}
	needsWindow, moves := map[string]bool{}, false
	for _, s := range e.specimens() {
		title, c := s.title, e.madeUp(s.name, satisfying(e.after.Spec.ClusterSelector, s.selector))
		needsWindow[title] = e.after.Spec.ConflictPolicy == api.ConflictAdopt
		next := plan.Render(plan.Rollout.Revision, c)
		if next == nil {
			continue
		}
		var held *api.WorkSpec
		var had *render.Output
		if earlier != nil {
			if r := earlier.Render(earlier.Rollout.Revision, c); r != nil && r.Err == nil {
				held, had = &r.Spec, r.Output
				needsWindow[title] = r.Digest().Pods != "" && r.Digest().Pods != next.Digest().Pods
				moves = moves || r.Digest().Shape != next.Digest().Shape
			}
		}
		g.add(title, held, next.Output, circumstances{earlier: had})
		secrets := g.cargo.load(g.sources, title, had, next.Output)
		out.noteNeed(g.manifests, destination{name: title, held: held, next: &next.Spec, secrets: secrets})
	}
	for _, group := range e.withoutMadeUpCounts(g.groups) {
		for _, title := range group.Clusters {
			needsWindow[title] = needsWindow[title] || group.RestartsPods
		}
		out.Groups = append(out.Groups, group.rewritten(withoutStandIns(e.earlier), withoutStandIns(e.revision)))
	}
	e.sampleCounts(out)
	e.scheduleSample(out, needsWindow, moves)
	if e.cluster != "" {
		out.notef("you may not read %s, so it is taken to exist, to be selected and to have no other labels", e.cluster)
	}
	if slices.ContainsFunc(e.after.Spec.Variables, func(v api.Variable) bool { return !v.ClusterName }) {
		out.notef("you may not read the clusters' values, so it is not known which lack one or have one that does not fit")
	}
}

// specimen describes a made-up cluster.
type specimen struct {
	title, name string
	selector    *metav1.LabelSelector
}

// specimens returns the cluster that the user asks about, or else one for the Bar and one for each override.
func (e *edit) specimens() (all []specimen) {
	if e.cluster != "" {
		return []specimen{{title: e.cluster, name: e.cluster}}
	}
	overrides := e.after.Spec.Overrides
	if e.before != nil {
		overrides = slices.Concat(overrides, e.before.Spec.Overrides)
	}
	seen := sets.New[string]()
	add := func(title, name string, selector *metav1.LabelSelector) {
		if !seen.Has(title) {
			seen.Insert(title)
			all = append(all, specimen{title, name, selector})
		}
	}
	if len(overrides) == 0 {
		add("(every cluster)", "", nil)
	} else {
		add("(any other cluster)", "", nil)
	}
	for _, o := range overrides {
		for _, name := range o.Clusters {
			add(name, name, nil)
		}
		if o.ClusterSelector.Size() > 0 {
			add("("+metav1.FormatLabelSelector(o.ClusterSelector)+")", "", o.ClusterSelector)
		}
	}
	return all
}

// madeUpWorld has a target of each name, for what the plan can say only of clusters. They only just match the Bar.
func (e *edit) madeUpWorld(names ...string) *targets.World {
	clusters := map[string]*targets.Cluster{}
	var decided clusterv1beta1.PlacementDecisionStatus
	for _, name := range names {
		c := e.madeUp(name, satisfying(e.after.Spec.ClusterSelector))
		clusters[c.Name] = c
		decided.Decisions = append(decided.Decisions, clusterv1beta1.ClusterDecision{ClusterName: c.Name})
	}
	set := metav1.ObjectMeta{Name: "any"}
	everything := clusterv1beta2.ManagedClusterSelector{SelectorType: clusterv1beta2.LabelSelector, LabelSelector: &metav1.LabelSelector{}}
	return &targets.World{
		Clusters:  clusters,
		Sets:      []clusterv1beta2.ManagedClusterSet{{ObjectMeta: set, Spec: clusterv1beta2.ManagedClusterSetSpec{ClusterSelector: everything}}},
		Bindings:  []clusterv1beta2.ManagedClusterSetBinding{{ObjectMeta: set, Spec: clusterv1beta2.ManagedClusterSetBindingSpec{ClusterSet: set.Name}}},
		Placement: &clusterv1beta1.Placement{},
		Decisions: []clusterv1beta1.PlacementDecision{{Status: decided}},
	}
}

// satisfying returns the fewest labels that meet the selectors. Where they disagree, the last wins.
func satisfying(selectors ...*metav1.LabelSelector) map[string]string {
	labels := map[string]string{}
	for _, selector := range selectors {
		if selector == nil {
			continue
		}
		maps.Copy(labels, selector.MatchLabels)
		for _, r := range selector.MatchExpressions {
			value, has := labels[r.Key]
			listed := has && slices.Contains(r.Values, value)
			switch {
			case r.Operator == metav1.LabelSelectorOpIn && !listed && len(r.Values) > 0:
				labels[r.Key] = r.Values[0]
			case r.Operator == metav1.LabelSelectorOpExists:
				labels[r.Key] = value
			case r.Operator == metav1.LabelSelectorOpDoesNotExist, r.Operator == metav1.LabelSelectorOpNotIn && listed:
				delete(labels, r.Key)
			}
		}
	}
	return labels
}
