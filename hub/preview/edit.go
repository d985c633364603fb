package preview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/fielddiff"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// edit is all that is known of one Bar's change. Previewing it does no I/O.
type edit struct {
	// before and earlier are the Bar and its revision now, or nil for a new one.
	before, after     *api.Bar
	earlier, revision *render.Revision
	configMaps        []corev1.ConfigMap
	history           revision.History
	// world is nil if the user may not read it.
	world *targets.World
	// earlierWorld, the one of the Bar as it is now, stands in for works if the user may not read those.
	works        []api.BarWork
	earlierWorld *targets.World
}

func (e *edit) preview() (Bar, error) {
	out := Bar{Namespace: e.after.Namespace, Name: e.after.Name, New: e.before == nil}
	if err := e.check(); err != nil {
		return Bar{}, fmt.Errorf("the hub would stall: %w", err)
	}
	if e.before != nil {
		out.Settings = fielddiff.Between(settings(&e.before.Spec), settings(&e.after.Spec))
	}
	aim := e.aim(e.after, e.revision)
	if hash := e.revision.Hash(); hash == e.after.Status.Rollout.BlockedRevision {
		out.notef("revision %s is blocked, and is not sent until `barkeep rollout retry %s`", hash, text.BarArgs(out.Namespace, out.Name))
	}
	if stray := render.StrayPorts(e.after); len(stray) > 0 {
		out.notef("no container declares port %s: check the targetPort", text.Names(stray))
	}
	renderer := render.NewRenderer(e.after, aim, "")
	g := newGrouper()
	if e.world == nil {
		e.sample(g, renderer)
	} else {
		e.resolve(&out, g, renderer)
	}
	out.Groups = g.groups
	switch spec := &e.after.Spec; {
	case spec.Suspend:
		out.notef("the Bar is suspended: nothing is sent or removed until it is resumed")
	case spec.RemediationAction == api.Inform:
		out.notef("under Inform nothing changes on the clusters: this is what they are compared with")
	case e.before != nil && e.before.Spec.RemediationAction == api.Inform:
		out.notef("enforcing also changes whatever `barkeep status %s` now reports as different", text.BarArgs(out.Namespace, out.Name))
	case spec.ConflictPolicy == api.ConflictAdopt && (len(out.Gained) > 0 || out.New):
		out.notef("what is adopted restarts if its pods differ from the Bar's: to find out, apply with remediationAction: Inform")
	}
	return out, nil
}

func (e *edit) check() error {
	if err := render.Validate(e.after, e.revision); err != nil || e.before == nil {
		return err
	}
	synced := cmp.Or(e.stored(e.before.Status.Rollout.SpecRevision), e.earlier)
	if lost := e.revision.LostConfigMaps(synced, e.configMaps); len(lost) > 0 {
		return fmt.Errorf("it needs ConfigMap %s with the label %s, true or false", text.Names(lost), api.LabelSync)
	}
	return nil
}

// known reports whether the Bar's status, or what has been read of its history and works, names a revision.
func (e *edit) known(hash string) bool {
	state := e.after.Status.Rollout
	return slices.Contains([]string{state.SpecRevision, state.Revision, state.LastGoodRevision, state.BlockedRevision}, hash) ||
		e.history.Find(hash) != nil ||
		slices.ContainsFunc(e.works, func(w api.BarWork) bool { return w.Spec.Revision == hash })
}

// stored returns a revision from the history, or nil.
func (e *edit) stored(hash string) *render.Revision {
	if entry := e.history.Find(hash); entry != nil {
		if r, err := entry.Decode(); err == nil {
			return r
		}
	}
	return nil
}

// aim returns the revision that the hub brings clusters to: the spec's, unless that was rolled back.
func (e *edit) aim(bar *api.Bar, spec *render.Revision) *render.Revision {
	hash := spec.Hash()
	state := rollout.Steer(bar, hash, func(other string) bool { return other == hash || e.stored(other) != nil })
	return cmp.Or(e.stored(state.Revision), spec)
}

// settings returns the part of a spec that no manifest shows.
func settings(s *api.BarSpec) any {
	return plain(api.BarSpec{
		ClusterSelector: s.ClusterSelector, PlacementRef: s.PlacementRef, Rollout: s.Rollout, Suspend: s.Suspend, MaxRemovals: s.MaxRemovals,
		RemediationAction: s.RemediationAction, ConflictPolicy: s.ConflictPolicy, DeletionPolicy: s.DeletionPolicy, UninstallPolicy: s.UninstallPolicy,
	})
}

// held returns the BarWork that each cluster holds.
func (e *edit) held() map[string]*api.BarWork {
	held := map[string]*api.BarWork{}
	for i, w := range e.works {
		if w.Spec.State == api.StatePresent {
			held[w.Namespace] = &e.works[i]
		}
	}
	if e.earlierWorld == nil {
		return held
	}
	renderer := render.NewRenderer(e.before, e.aim(e.before, e.earlier), "")
	for _, t := range targets.Resolve(e.before, e.earlierWorld, nil).Targets {
		if out := renderer.For(t.Name, t.Labels); out.Err == nil {
			held[t.Name] = &api.BarWork{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{api.AnnotationClusterSet: t.Set}}, Spec: out.Spec}
		}
	}
	return held
}

// resolve previews the edit cluster by cluster.
func (e *edit) resolve(out *Bar, g *grouper, renderer *render.Renderer) {
	held, holders := e.held(), targets.Holders{}
	for name, w := range held {
		if c := e.world.Clusters[name]; c != nil && c.HasAddon {
			holders[name] = w.Annotations[api.AnnotationClusterSet]
		}
	}
	selection := targets.Resolve(e.after, e.world, holders)
	for _, t := range selection.Targets {
		next, w := renderer.For(t.Name, t.Labels), held[t.Name]
		if w != nil {
			g.add(t.Name, &w.Spec, next, awaitsRestart(w))
			continue
		}
		if g.add(t.Name, nil, next, false); next.Err == nil {
			out.Gained = append(out.Gained, t.Name)
		}
	}
	for _, c := range selection.Deselected {
		out.Lost = append(out.Lost, c.Name)
	}
	e.explain(out, &selection, holders)
}

// awaitsRestart reports whether an agent under Inform has said that enforcing would restart pods.
func awaitsRestart(w *api.BarWork) bool {
	report := summary.Report(w)
	return report != nil && slices.ContainsFunc(report.Differences, func(d api.Difference) bool { return d.RestartsPods })
}

// explain adds what the lists of clusters do not say.
func (e *edit) explain(out *Bar, s *targets.Selection, holders targets.Holders) {
	spec := e.after.Spec
	spec.Suspend = true // Only the budget is of interest, not the timers.
	if removals := targets.PlanRemovals(&spec, s, holders, targets.Timing{}); removals.TooMany {
		out.notef("maxRemovals allows %s to be lost at once: nothing is removed until `barkeep prune %s`", text.Count(removals.Allowed, "cluster"), text.BarArgs(out.Namespace, out.Name))
	}
	if len(out.Lost) > 0 && (spec.DeletionPolicy == api.RemovalKeep || spec.RemediationAction == api.Inform) {
		out.notef("on the clusters that it loses, the workload stays, unmanaged")
	}
	if s.Doubt != nil {
		out.notef("%s", s.Doubt.Message)
	} else if len(s.Targets) == 0 {
		out.notef("no cluster is a target")
	}
	groups := map[string][]string{}
	for _, c := range s.WithoutAddon {
		groups["selected, but without the addon"] = append(groups["selected, but without the addon"], c.Name)
	}
	for _, c := range s.Away {
		groups["lost once reachable again"] = append(groups["lost once reachable again"], c.Name)
	}
	for _, c := range s.Frozen {
		groups["frozen as they are"] = append(groups["frozen as they are"], c.Name)
	}
	for _, what := range slices.Sorted(maps.Keys(groups)) {
		out.notef("%s: %s", what, text.Names(groups[what]))
	}
}
