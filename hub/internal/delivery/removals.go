package delivery

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// weighRemovals works out what the removal checks need to know of the fleet as a whole.
func (p *Plan) weighRemovals(selection *targets.Selection) {
	p.departures = len(selection.Deselected) + len(selection.Away) + len(selection.Frozen)
	if p.departures == 0 {
		return
	}
	// Newcomers do not enlarge the budget, or a selector could swap the whole fleet for another.
	established := targets.Holders{}
	for i := range p.Slots {
		if s := &p.Slots[i]; s.departing() || s.Standing == Target && !s.newcomer() {
			established[s.Name] = s.Set
		}
	}
	p.Removals = targets.PlanRemovals(&p.Bar.Spec, selection, established, targets.Timing{
		Now: p.Timing.Now, Delay: p.Timing.RemovalDelay, Calm: p.Timing.Calm,
		Since: p.Memory.DeselectedSince, Heard: p.Timing.Heard,
	})
	p.due = sets.New(p.Removals.Due...)
	p.replacements = p.pairReplacements()
}

// newcomer reports whether a target is yet to get the Bar, or may have got it in place of another cluster.
func (s *Slot) newcomer() bool { return !s.holdsBar() || s.note(api.AnnotationNewcomer) != "" }

// healthy reports whether a cluster is heard from and healthy on what it was last sent.
func (s *Slot) healthy() bool { return summary.Assess(s.Cluster, s.Has, s.revision()).Healthy }

// pairReplacements keeps one deselected cluster for each newcomer that is not healthy. A removal
// that deletes no pod waits for nothing.
func (p *Plan) pairReplacements() map[string]string {
	var unready []string
	for i := range p.Slots {
		if s := &p.Slots[i]; s.Standing == Target && s.newcomer() && !s.healthy() {
			unready = append(unready, s.Name)
		}
	}
	pairs := map[string]string{}
	for i := range p.Slots {
		s := &p.Slots[i]
		if len(pairs) < len(unready) && s.Standing == Deselected && p.order(s) == api.StateDeleted && mayServe(s.Has) {
			pairs[s.Name] = unready[len(pairs)]
		}
	}
	return pairs
}

// mayServe reports whether a cluster may have pods available.
func mayServe(w *api.BarWork) bool { return w.Status.Pods == nil || w.Status.Pods.Available > 0 }

// order returns the state that removes the Bar from a cluster.
func (p *Plan) order(s *Slot) api.WorkState { return s.Has.Spec.Order(RemovalPolicy(p.Bar)) }

// RemovalPolicy returns what removing a Bar does. Under Inform nothing is deleted.
func RemovalPolicy(bar *api.Bar) api.RemovalPolicy {
	if bar.Spec.RemediationAction == api.Inform {
		return api.RemovalKeep
	}
	return bar.Spec.DeletionPolicy
}

// releaseConfirmed lifts the holds that a person has confirmed, and describes those that still wait for one.
func (p *Plan) releaseConfirmed() {
	held := sets.New[string]()
	for i := range p.Slots {
		if s := &p.Slots[i]; s.Hold.Prunable {
			held.Insert(s.Name)
			// A prune lifts every hold, so the person must see the one with the most at stake.
			if hold := dependentsGone(p, s, s.Wants); hold.Reason != "" {
				s.Hold, s.Hold.Check = hold, checkDependents
			}
		}
	}
	p.confirmed = p.Memory.Confirmed.Intersection(held)
	p.HeldRemovals = p.describeHeld(held.Difference(p.confirmed))
	if p.HeldRemovals != nil && p.Bar.Annotations[api.AnnotationPrune] == p.HeldRemovals.Token {
		p.confirmed, p.HeldRemovals = held, nil
	}
	for i := range p.Slots {
		if s := &p.Slots[i]; p.confirmed.Has(s.Name) {
			s.Hold = Hold{}
			p.carryOut(s, s.Wants)
		}
	}
}

// describeHeld returns the status of held removals. The token covers each cluster's BarWork as it was
// issued, so it confirms nothing but what was on show.
func (p *Plan) describeHeld(held sets.Set[string]) *api.HeldRemovals {
	if held.Len() == 0 {
		return nil
	}
	names, issued := sets.List(held), map[string]int64{}
	for _, name := range names {
		issued[name] = p.Works[name].Spec.IssuedAt.UnixMicro()
	}
	return &api.HeldRemovals{
		Count:    int32(len(names)),
		Clusters: names[:min(len(names), summary.MaxNames)],
		Token:    canonical.Hash([]any{issued, p.Bar.Generation}),
	}
}

// Orders returns the clusters that the plan orders the Bar away from.
func (p *Plan) Orders() sets.Set[string] {
	names := sets.New[string]()
	for i := range p.Slots {
		if s := &p.Slots[i]; s.writes.Why == Remove {
			names.Insert(s.Name)
		}
	}
	return names
}

// KeepOrders drops the plan's orders but for the given clusters', and asks to look again shortly.
func (p *Plan) KeepOrders(borneOut sets.Set[string]) {
	for i := range p.Slots {
		if s := &p.Slots[i]; s.writes.Why == Remove && !borneOut.Has(s.Name) {
			s.Write, s.writes = nil, Intent{}
			p.Removals.Next = queue.Soonest(p.Removals.Next, p.Timing.Now.Add(time.Second))
		}
	}
}
