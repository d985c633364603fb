package delivery

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// This file has the parts of a plan that a reader can repeat. A reader has neither the controller's
// memory nor its timers, so it takes the rollout's state and any stall from the Bar's status.

// Observe returns Survey's slots, with what holds each removal. It renders nothing.
func Observe(bar *api.Bar, world *targets.World, works work.Set, now time.Time) []Slot {
	p := asStored(bar, now)
	slots, selection := Survey(bar, world, works)
	p.Slots = slots
	p.readPins()
	p.weighRemovals(&selection)
	for i := range slots {
		if s := &slots[i]; s.departing() {
			s.Hold = p.firstHold(s, Intent{Why: Remove})
		}
	}
	return slots
}

// Comparer returns a function that says what keeps a target from a rendering of the rollout's revision.
// The Hold is zero if the cluster has just that. Its BarWork need not be condensed.
// If it is not, any change counts as one to its pods.
func Comparer(bar *api.Bar, now time.Time) func(*Slot, *render.Output) Hold {
	p := asStored(bar, now)
	p.readPins()
	p.Catalog = &Catalog{renderings: map[renderingKey]*Rendering{}}
	known := map[*render.Output]*Rendering{}
	return func(s *Slot, out *render.Output) Hold {
		if known[out] == nil {
			known[out] = &Rendering{Output: out}
		}
		r := p.Catalog.on(known[out], p.termsFor(s.Cluster, s.Has, out))
		out = r.Output
		if out.Err == nil && s.holdsBar() && !s.late() && sameButForSecrets(out.Spec.Hash, s.Has) && !awaitsValue(bar, s, out) {
			return Hold{}
		}
		// The stored state gives no cluster a turn, so the last check holds whatever the others pass.
		return p.firstHold(s, Intent{Why: Advance, Revision: bar.Status.Rollout.Revision, Rendering: r})
	}
}

// StallOf returns the Snapshot.Stall that a Bar's status shows.
func StallOf(bar *api.Bar) summary.Cause {
	ready := meta.FindStatusCondition(bar.Status.Conditions, api.ConditionReady)
	if ready == nil {
		return summary.Cause{}
	}
	switch ready.Reason {
	case api.ReasonInvalidSpec, api.ReasonConfigMapMissing, api.ReasonHubError, api.ReasonStorageBudget,
		api.ReasonInvalidPin, api.ReasonDependencyCycle, api.ReasonSecretMissing, api.ReasonSecretRefused, api.ReasonSecretsNotGranted:
		return summary.Cause{Reason: ready.Reason, Message: ready.Message}
	}
	return summary.Cause{}
}

// StillTiming is the Timing of a plan that is only looked at: none of its timers has run out.
func StillTiming(now time.Time) Timing {
	return Timing{
		Now: now, Calm: now.Add(time.Hour), RemovalDelay: time.Hour, TrustAfter: time.Hour, Still: true,
		Heard: func(string) time.Time { return time.Time{} },
	}
}

func asStored(bar *api.Bar, now time.Time) *Plan {
	p := newPlan(&Snapshot{Bar: bar, Stall: StallOf(bar), Timing: StillTiming(now)})
	p.Spread = storedSpread(bar)
	return p
}
