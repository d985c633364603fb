package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// This file joins a spread Bar's counts to the plan. They enter each rendering, and travel like any replica count.

// divide decides each cluster's count, if the Bar is spread.
func (p *Plan) divide() {
	spec := &p.Bar.Spec
	if spec.Spread == nil {
		return
	}
	in := spread.Input{
		Bar: p.Bar.Namespace + "/" + p.Bar.Name, Total: ptr.Deref(spec.Replicas, 0), Spec: spec.Spread, Fleet: p.pulses,
		Before: *cmp.Or(p.Memory.Spread, p.Bar.Status.Spread, &api.SpreadStatus{}),
		Inform: spec.RemediationAction == api.Inform, Frozen: spec.Suspend || p.stalled(), Foresee: p.Timing.Still,
		Now: p.Timing.Now, Calm: p.Timing.Calm, Timeout: p.Timing.Timeout,
	}
	for i := range p.Slots {
		if s := &p.Slots[i]; s.Counted() {
			in.Clusters = append(in.Clusters, p.sharer(s))
		}
	}
	p.Spread = new(spread.Decide(in))
	if p.Spread.Weightless && len(p.Works) == 0 && !p.stalled() {
		p.Stall = cause(api.ReasonInvalidSpec, "spec.spread gives every selected cluster the weight 0: give some a weight of 1 or more")
	}
}

// sharer describes a cluster to the spread.
func (p *Plan) sharer(s *Slot) spread.Cluster {
	c := spread.Cluster{
		Name: s.Name, Labels: s.Labels, Pulse: p.pulse(s.Cluster), Drained: s.Drained(), Held: !p.scalable(s),
		Holds: s.holdsBar() && !p.startsEnforcing(s),
	}
	if !s.holdsBar() {
		return c
	}
	row := summary.Assess(s.Cluster, s.Has, s.revision())
	c.Count, c.Healthy, c.Failing = work.Count(s.Has), row.Healthy, row.Compliance == api.NonCompliant
	if report := summary.Report(s.Has); report != nil {
		c.Pods, c.Unschedulable = work.OwnPods(s.Has), s.unschedulable(report)
	}
	return c
}

// unschedulable reports whether the Bar's own pods wait for a node, and for nothing else.
func (s *Slot) unschedulable(report *api.WorkStatus) bool {
	own := kinds.OwnDeployment(s.Has.Spec.Source)
	if i := slices.IndexFunc(report.Objects, func(obj api.ObjectStatus) bool { return obj.ObjectRef == own }); i >= 0 {
		return report.Objects[i].Reason == api.ReasonUnschedulable
	}
	return len(report.Objects) == 0 && report.Reason == api.ReasonUnschedulable
}

// scalable reports whether nothing about a cluster itself keeps another count from it. To wait for a turn does not.
func (p *Plan) scalable(s *Slot) bool {
	if s.Standing != Target || s.late() || s.holdsBar() && s.Has.Status.Reason == api.ReasonPaused {
		return false
	}
	if p.Catalog == nil {
		return true // A reader renders nothing.
	}
	intent := Intent{Why: Join, Revision: cmp.Or(p.state.LastGoodRevision, p.Catalog.Hash), NewValues: true}
	if s.holdsBar() {
		intent = Intent{Why: Scale, Revision: s.revision()}
	}
	if intent.Rendering = p.Render(intent.Revision, s.Cluster); intent.Rendering == nil {
		return false
	}
	// In a first delivery all clusters wait alike, and the first to be ready must not get every replica.
	waits := p.state.LastGoodRevision != "" && (len(p.unmet(s, intent)) > 0 || inWindow(p, s, intent).Reason != "")
	return !waits && !p.skipped(s, intent)
}

func (p *Plan) pulse(c *targets.Cluster) spread.Pulse {
	pulse := spread.Pulse{Link: spread.Down, Since: c.SilentSince, Heard: p.Timing.Heard(c.Name)}
	switch {
	case c.Connected:
		pulse.Link, pulse.Since = spread.Up, c.ConnectedSince
	case c.Reason == api.ReasonAwaitingHeartbeat:
		pulse.Link = spread.Awaited
	case c.Reason == api.ReasonNeverConnected:
		pulse.Link = spread.Never
	}
	return pulse
}

func (p *Plan) pulses() []spread.Pulse {
	all := make([]spread.Pulse, 0, len(p.World.Clusters))
	for _, c := range p.World.Clusters {
		if c.HasAddon {
			all = append(all, p.pulse(c))
		}
	}
	return all
}

// shareOf returns a cluster's part of a spread Bar, or nil.
func (p *Plan) shareOf(cluster string) *api.Share {
	if p.Spread == nil {
		return nil
	}
	return spread.Find(&p.Spread.Status, cluster)
}

// Variant returns a cluster's variant. For a spread Bar that has the count in the cluster's share, or else that in
// its BarWork. Either may be nil.
func Variant(bar *api.Bar, renderer *render.Renderer, c *targets.Cluster, restart string, share *api.Share, has *api.BarWork) render.Variant {
	variant := renderer.Variant(c, restart)
	switch {
	case bar.Spec.Spread == nil:
		return variant
	case share != nil:
		return renderer.Scaled(variant, share.Wanted)
	case has != nil:
		return renderer.Scaled(variant, work.Count(has))
	}
	return renderer.Scaled(variant, 0)
}

// describeShare adds what a rollout needs to know of a cluster's share.
func (p *Plan) describeShare(c *rollout.Cluster, s *Slot) {
	share := p.shareOf(s.Name)
	if share == nil {
		return
	}
	// Its report is about the count that it has, which this plan may be about to lower.
	count := share.Wanted
	if s.holdsBar() {
		count = max(count, work.Count(s.Has))
	}
	c.Shareless = share.Share == 0 && count == 0
	// That it has no room for other clusters' replicas is no evidence against a revision that it has proved.
	onlyGuests := share.FullSince != nil && share.Fits >= share.Share && count > share.Share
	if onlyGuests && c.Settled && c.Health == rollout.Struggling && s.Has.Status.Reason == api.ReasonUnschedulable {
		c.Health, c.Problem = rollout.Healthy, ""
	}
}

// totalCovered keeps a cluster that is no longer selected until the others have all of a spread Bar's replicas.
func totalCovered(p *Plan, s *Slot, _ Intent) Hold {
	if p.Spread == nil || p.Spread.Covered || p.order(s) != api.StateDeleted || work.Count(s.Has) == 0 && !mayServe(s.Has) {
		return Hold{}
	}
	return Hold{
		Reason: api.ReasonAwaitingReplacement,
		Message: fmt.Sprintf("no longer selected, but kept until the other clusters have all the replicas: to remove it now, run `barkeep prune %s`",
			text.BarArgs(p.Bar.Namespace, p.Bar.Name)),
		Prunable: true,
	}
}

// recordMoves notes the counts that the plan's writes have changed, and returns what the next plan starts from.
func (p *Plan) recordMoves(written sets.Set[string]) *api.SpreadStatus {
	if p.Spread == nil {
		return nil
	}
	var steps []spread.Step
	for i := range p.Slots {
		s := &p.Slots[i]
		if !written.Has(s.Name) || !s.holdsBar() || p.Works[s.Name] == nil {
			continue
		}
		if from, to := work.Count(s.Has), work.Count(p.Works[s.Name]); from != to {
			steps = append(steps, spread.Step{Cluster: s.Name, From: from, To: to})
		}
	}
	p.Moved = len(steps) > 0
	p.Spread.Record(steps, p.Timing.Now)
	return &p.Spread.Status
}

// Foresee returns where a spread Bar's counts will end as things stand, for every cluster. It renders nothing,
// so it takes a cluster for held only if its BarWork or its standing shows that.
func Foresee(bar *api.Bar, world *targets.World, works work.Set, now time.Time) *api.SpreadStatus {
	p := asStored(bar, now)
	p.World, p.Works, p.Spread = world, works, nil
	p.Slots, _ = Survey(bar, world, works)
	if p.divide(); p.Spread == nil {
		return nil
	}
	return &p.Spread.Status
}

// storedSpread returns as much of the last decision as a Bar's status shows, or nil.
func storedSpread(bar *api.Bar) *spread.Decision {
	status := bar.Status.Spread
	if status == nil || bar.Spec.Spread == nil {
		return nil
	}
	// Only the hub knows whether heartbeats confirm what is ready.
	awaited := slices.ContainsFunc(bar.Status.Problems, func(p api.Problem) bool { return p.Reason == api.ReasonAwaitingReplacement })
	return &spread.Decision{Status: *status, Covered: status.Ready >= status.Total && status.Shortfall == 0 && !awaited}
}
