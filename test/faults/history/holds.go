package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// holds checks each change of pods, when the hub first sends it to a cluster, against all that it has to wait for.
type holds struct {
	sent map[destination]sets.Set[pods]
	// needs holds the dependencies that each image was asked for with, and versions the parts of each version of a Bar.
	needs    map[string][]api.Dependency
	versions map[api.Dependency]steps
	// approved holds what people have approved, as REVISION/STAGE.
	approved    sets.Set[string]
	goodSamples map[string]int64
	// expired holds when each cluster was last sent a work whose notAfter had passed already.
	expired map[destination]time.Time
}

func newHolds(goodSamples map[string]int64) *holds {
	return &holds{
		sent: map[destination]sets.Set[pods]{}, needs: map[string][]api.Dependency{}, versions: map[api.Dependency]steps{},
		approved: sets.New[string](), goodSamples: goodSamples, expired: map[destination]time.Time{},
	}
}

func (h *holds) see(s *applications, e Event) (Check, string) {
	if bar, ok := e.Object.(*api.Bar); ok {
		h.needs[imageAskedBy(bar)] = bar.Spec.DependsOn
		if bar.Spec.Version != "" {
			h.versions[api.Dependency{Name: bar.Name, Version: bar.Spec.Version}] = stepsAskedBy(bar)
		}
		approval, _, _ := strings.Cut(bar.Annotations[api.AnnotationApprove], "@")
		h.approved.Insert(approval)
	}
	if applied, ok := e.Object.(*api.AppliedBar); ok {
		return Holds, h.tookExpired(s.sites[e.Cluster], destination{e.Cluster, applied.Spec.Source.Name}, applied)
	}
	before, work := s.newSpec(e)
	if work == nil || work.Spec.State != api.StatePresent {
		return "", ""
	}
	to, change := destinationOf(work), podsIn(&work.Spec)
	if change.image == "" || h.sent[to].Has(change) {
		return "", ""
	}
	if work.Spec.NotAfter != nil && work.Spec.NotAfter.Time.Before(work.Spec.IssuedAt.Time) {
		h.expired[to] = work.Spec.IssuedAt.Time
		return "", ""
	}
	h.sent[to] = h.sent[to].Union(sets.New(change))
	// The hub cannot send an image before it has seen the edit that asks for it.
	views, stored := s.views[to.source], storedRollout(s.bars[to.source])
	views = views[max(0, slices.IndexFunc(views, func(bar *api.Bar) bool { return imageAskedBy(bar) == change.image })):]
	switch {
	case before != nil && every(views, func(bar *api.Bar) bool { return pins(bar, to.cluster) }):
		return Holds, "a pinned cluster was sent a change"
	case stored.BlockedRevision != "" && work.Spec.Revision == stored.LastGoodRevision, len(views) == 0:
		return "", ""
	case before != nil && every(views, func(bar *api.Bar) bool { return closed(&bar.Spec, work.Spec.IssuedAt.Time) }):
		return Holds, "a change was sent outside the windows, or in a freeze"
	}
	if wrong := cmp.Or(h.unmet(s.sites[to.cluster], change.image), h.gateSkipped(s, views[0].Spec.Rollout, work, e.Version)); wrong != "" {
		return Holds, wrong
	}
	return Budgets, stageSkipped(s, views, work)
}

// tookExpired objects if an agent takes in other pods from a work that had expired when it was sent.
func (h *holds) tookExpired(on *site, to destination, applied *api.AppliedBar) string {
	before := on.applied[to.source]
	if before != nil && applied.Spec.IssuedAt.Time.Equal(h.expired[to]) && podsIn(&before.Spec) != podsIn(&applied.Spec) {
		return "an agent took a change after its window"
	}
	return ""
}

// storedRollout returns the state of a Bar's rollout. The Bar may be nil.
func storedRollout(bar *api.Bar) api.RolloutStatus { return ptr.Deref(bar, api.Bar{}).Status.Rollout }

// stageSkipped objects to a staged image that a cluster of an earlier stage has never run, unless that one is pinned.
func stageSkipped(s *applications, views []*api.Bar, work *api.BarWork) string {
	bar, own := views[0], part{kind: "Deployment", name: work.Spec.Source.Name, image: podsIn(&work.Spec).image}
	if bar.Spec.Rollout == nil {
		return ""
	}
	stage := func(on *site) int { return stageOf(bar.Spec.Rollout, &cluster{labels: on.labels}) }
	for name, on := range s.sites {
		counts := every(views, func(view *api.Bar) bool { return on.selectedBy(view) && !pins(view, name) })
		if counts && stage(on) < stage(s.sites[work.Namespace]) && !on.proven.Has(own) {
			return "an image was sent past a stage in which it has not run"
		}
	}
	return ""
}

// pins reports whether a Bar pins a cluster. Tests use the annotation's short form.
func pins(bar *api.Bar, cluster string) bool {
	return slices.Contains(strings.Split(bar.Annotations[api.AnnotationPin], ","), cluster)
}

// closed reports whether no change may start at a time. The windows of tests open daily, in UTC.
func closed(spec *api.BarSpec, at time.Time) bool {
	const day = 24 * time.Hour
	frozen := slices.ContainsFunc(spec.Freezes, func(f api.Freeze) bool { return !at.Before(f.From.Time) && at.Before(f.Until.Time) })
	return frozen || every(spec.Windows, func(w api.Window) bool {
		opened, _ := time.Parse(time.DateTime, at.UTC().Format(time.DateOnly)+" "+w.Start+":00") // The API server has taken it.
		return (at.Sub(opened)+day)%day >= w.Duration.Duration
	})
}

// unmet names a dependency of an image that has never been healthy on a cluster, at the version that it needs.
func (h *holds) unmet(on *site, image string) string {
	for _, d := range h.needs[image] {
		if parts := h.versions[d]; parts == nil || !on.proven.IsSuperset(sets.KeySet(parts)) {
			return fmt.Sprintf("a change was sent before its dependency %s was healthy there at version %s", d.Name, d.Version)
		}
	}
	return ""
}

// gateSkipped names a stage whose checks or approval a work has not waited for.
func (h *holds) gateSkipped(s *applications, rollout *api.Rollout, work *api.BarWork, now int64) string {
	if rollout == nil {
		return ""
	}
	own := stageOf(rollout, &cluster{labels: s.sites[work.Namespace].labels})
	sampledAt, sampled := h.goodSamples[podsIn(&work.Spec).image]
	protected := s.grant != nil && s.grant.Spec.Protect
	for i, stage := range rollout.Stages {
		// Only under protection does a stage with no cluster need its approval.
		manual := stage.Approval == api.ApprovalManual && (i == own || i < own && protected)
		switch {
		case i < own && len(stage.Checks) > 0 && (!sampled || sampledAt > now):
			return "a change was sent past " + stage.Name + " with no good sample"
		case manual && !h.approved.Has(work.Spec.Revision+"/"+stage.Name):
			return "a change was sent with no approval for " + stage.Name
		}
	}
	return ""
}
