package preview

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/fielddiff"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// edit is all that is known of one Bar's change. Previewing it does no I/O.
type edit struct {
	// before and earlier are the Bar and its revision now, or nil for a new one.
	before, after     *api.Bar
	earlier, revision *render.Revision
	// same is true if neither differs, nor any request, so that only a Secret can make a change.
	same       bool
	configMaps []corev1.ConfigMap
	sources    sources
	history    revision.History
	// world is nil if the user may not read it.
	world *targets.World
	// earlierWorld, the one of the Bar as it is now, stands in for works if the user may not read those.
	works        []api.BarWork
	earlierWorld *targets.World
	kin          kin
	// budget is zero if it was not read.
	budget budget
	// heirs returns the namespace's other Bars that will hold an object. It may be nil.
	heirs func(api.ObjectRef) []string
	now   time.Time
	// cluster, if set, is the only one that the user asks about.
	cluster string
}

func (e *edit) preview() (Bar, error) {
	out := Bar{Namespace: e.after.Namespace, Name: e.after.Name, New: e.before == nil}
	if err := e.checkCluster(); err != nil {
		return Bar{}, err
	}
	if err := e.check(); err != nil {
		return Bar{}, fmt.Errorf("the hub would stall: %w", err)
	}
	if e.before != nil {
		out.Settings = fielddiff.Between(e.settings(&e.before.Spec), e.settings(&e.after.Spec))
	}
	out.Annotations = e.requests()
	held := e.held()
	plan := e.plan(e.after, e.revision, e.world, held)
	if plan.Stall.Reason != "" {
		return Bar{}, stallError(plan)
	}
	if err := e.weighDependencies(&out); err != nil {
		return Bar{}, err
	}
	if state := &plan.Rollout.RolloutState; rollout.Blocked(state) {
		out.notef("revision %s is blocked, and is not sent until `barkeep rollout retry %s`",
			state.BlockedRevision, text.BarArgs(out.Namespace, out.Name))
	}
	if stray := render.StrayPorts(e.after); len(stray) > 0 {
		out.notef("no container declares port %s: check the targetPort", text.Names(stray))
	}
	out.noteIdleChecks(e.revision)
	g := newGrouper(e.heirs, &e.sources)
	if e.world == nil {
		e.sample(&out, g, plan)
	} else {
		e.describe(&out, g, plan, held)
		out.StoredBytes = plan.StoredBytes()
		out.noteStorage(e.budget)
	}
	e.noteMeaning(&out)
	e.noteCounts(&out)
	e.noteSecrets(&out, &g.cargo)
	e.notePolicies(&out)
	e.noteKin(&out)
	reached := e.reachedStages(&out, plan) // The focus on one cluster would hide the stages before it.
	if e.cluster != "" {
		e.focus(&out, g, plan)
	}
	e.addWaits(&out, plan, reached)
	return out, nil
}

func stallError(plan *delivery.Plan) error {
	return fmt.Errorf("the hub would stall: %s", plan.Stall.Message)
}

// notePolicies says how a suspension, an audit or an adoption qualifies the preview.
func (e *edit) notePolicies(out *Bar) {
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
}

// noteIdleChecks names the health checks whose kind the Bar does not hold.
func (b *Bar) noteIdleChecks(revision *render.Revision) {
	if len(revision.HealthChecks) == 0 {
		return
	}
	held := map[schema.GroupKind]bool{{Group: "apps", Kind: string(revision.WorkloadKind)}: revision.HasWorkload()}
	for _, obj := range revision.Objects() {
		held[obj.GroupKind()] = true
	}
	for _, check := range revision.HealthChecks {
		if kind := schema.FromAPIVersionAndKind(check.APIVersion, check.Kind).GroupKind(); !held[kind] {
			b.notef("the health check for %s matches no object: check its apiVersion and kind", kind)
		}
	}
}

func (e *edit) check() error {
	if stall := delivery.Check(e.after, e.revision, e.history, e.configMaps); stall.Reason != "" {
		return errors.New(stall.Message)
	}
	if e.before == nil || e.history.Find(e.before.Status.Rollout.SpecRevision) != nil {
		return nil
	}
	// Without the stored revision, the one that the Bar now asks for says which ConfigMaps are synced.
	if lost := e.revision.LostConfigMaps(e.earlier, e.configMaps); len(lost) > 0 {
		return fmt.Errorf("it needs ConfigMap %s with the label %s, true or false", text.Names(lost), api.LabelSync)
	}
	return nil
}

// known reports whether the hub would know a revision. The status stands in for a history that was not read.
func (e *edit) known(hash string) bool {
	s := &delivery.Snapshot{Bar: e.after, History: e.history, Works: e.read()}
	state := &e.after.Status.Rollout
	return s.Knows(hash) || slices.Contains([]string{state.Revision, state.LastGoodRevision, state.BlockedRevision}, hash)
}

// plan returns the hub's plan for a version of the Bar. A nil world is one with no clusters.
func (e *edit) plan(bar *api.Bar, spec *render.Revision, world *targets.World, works work.Set) *delivery.Plan {
	var siblings delivery.Siblings
	if bar == e.after && (e.kin.worksRead || world == nil) {
		siblings = e.kin.dependencies
	}
	return delivery.New(&delivery.Snapshot{
		Bar: bar, Catalog: wholeCatalog(bar, spec), History: e.historyFor(bar),
		World: cmp.Or(world, &targets.World{}), Works: condensed(works), Timing: delivery.StillTiming(e.now),
		StorageBudget: e.budget.enforced(), Siblings: siblings,
	})
}

// settings returns the part of a spec that no manifest shows. A spread Bar's total is such a part.
func (e *edit) settings(s *api.BarSpec) any {
	var total *int32
	if e.everSpread() {
		total = s.Replicas
	}
	return plain(api.BarSpec{
		Replicas: total, Spread: s.Spread,
		ClusterSelector: s.ClusterSelector, PlacementRef: s.PlacementRef, Rollout: s.Rollout, Suspend: s.Suspend, MaxRemovals: s.MaxRemovals,
		RemediationAction: s.RemediationAction, ConflictPolicy: s.ConflictPolicy, DeletionPolicy: s.DeletionPolicy, UninstallPolicy: s.UninstallPolicy,
		DriftPolicy: s.DriftPolicy, HealthChecks: s.HealthChecks, Secrets: s.Secrets,
		Variables: s.Variables, Windows: s.Windows, Freezes: s.Freezes, Version: s.Version, DependsOn: s.DependsOn,
	})
}

// read returns the BarWorks that were read, by cluster.
func (e *edit) read() work.Set { return byCluster(e.works) }

func byCluster(works []api.BarWork) work.Set {
	set := make(work.Set, len(works))
	for i := range works {
		set[works[i].Namespace] = &works[i]
	}
	return set
}

// condensed returns copies of BarWorks as the plan takes them, without their manifests.
func condensed(works work.Set) work.Set {
	copies := make(work.Set, len(works))
	for name, w := range works {
		shallow := *w // A deep copy would repeat the manifests for each cluster.
		shallow.Annotations = maps.Clone(w.Annotations)
		work.Condense(&shallow)
		copies[name] = &shallow
	}
	return copies
}

// held returns each cluster's BarWork, with its manifests.
func (e *edit) held() work.Set {
	held := e.read()
	if e.earlierWorld == nil {
		return held
	}
	plan := e.plan(e.before, e.earlier, e.earlierWorld, nil)
	e.takeStoredCounts(plan)
	for _, s := range plan.Slots {
		r := s.Wants.Rendering
		if r != nil && plan.Spread != nil {
			r = plan.Render(s.Wants.Revision, s.Cluster)
		}
		if r != nil && r.Err == nil {
			notes := map[string]string{api.AnnotationClusterSet: s.Set}
			held[s.Name] = &api.BarWork{ObjectMeta: metav1.ObjectMeta{Annotations: notes}, Spec: r.Spec}
		}
	}
	return held
}

// awaitsRestart reports whether an agent under Inform has said that enforcing would restart pods.
func awaitsRestart(w *api.BarWork) bool {
	report := summary.Report(w)
	return report != nil && slices.ContainsFunc(report.Differences, func(d api.Difference) bool { return d.RestartsPods })
}

// wholeCatalog returns a catalog whose renderings all have their manifests.
func wholeCatalog(bar *api.Bar, spec *render.Revision) *delivery.Catalog {
	catalog := delivery.NewCatalog(bar, spec, "")
	catalog.KeepManifests = true
	return catalog
}
