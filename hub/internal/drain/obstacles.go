package drain

import (
	"fmt"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// This file finds what keeps replicas from moving. Each message ends in the fix, and is "" if it does not apply.

func (v *view) seeStatus() string {
	return fmt.Sprintf("see `barkeep status %s`", text.BarArgs(v.bar.Namespace, v.bar.Name))
}

// frozen says why none of the Bar's counts can change.
func (v *view) frozen() string {
	if v.bar.Spec.Suspend {
		return "the Bar is suspended: set spec.suspend to false"
	}
	// The hub gets over an error of its own, and an edit may have mended any other stall.
	stall := delivery.StallOf(v.bar)
	if stall.Reason == "" || stall.Reason == api.ReasonHubError || v.bar.Status.ObservedGeneration != v.bar.Generation {
		return ""
	}
	return fmt.Sprintf("the Bar is stalled (%s): %s", stall.Reason, stall.Message)
}

// held says why the cluster's own count cannot fall, although it is heard from.
func (v *view) held() string {
	s := &v.slot
	pods := v.pods(s.Name)
	switch {
	case !s.Connected:
	case s.Hold.Prunable && s.Hold.Reason != api.ReasonAwaitingReplacement:
		return fmt.Sprintf("the Bar's removal from %s is on hold (%s): run `barkeep prune %s`",
			s.Name, s.Hold.Reason, text.BarArgs(v.bar.Namespace, v.bar.Name))
	case v.row.Count == 0 && pods != nil && pods.Desired > 0 && summary.Report(s.Has).Outcome == api.OutcomeHealthy:
		return "something on " + s.Name + " sets the count: remove its autoscaler"
	case v.row.Count == 0:
	case s.Has.Status.Reason == api.ReasonPaused:
		return "the Bar is paused on " + s.Name + ": " + v.seeStatus()
	case s.Standing == delivery.Frozen || s.Standing == delivery.Away:
		return s.Name + " is not selected, and keeps its count: " + v.seeStatus()
	}
	return ""
}

// homeless returns how many of the total no other cluster will come to run, and why. unplaced is by the hub or by a forecast.
func (v *view) homeless(unplaced int32) (int32, string) {
	var doubted []string
	for _, other := range v.others() {
		if other.Reason == api.ShareDoubted {
			doubted = append(doubted, other.Name)
			unplaced += other.Wanted
		}
	}
	switch {
	case len(doubted) > 0:
		return unplaced, "most clusters fell silent together, so nobody covers for " + text.Names(doubted) +
			": check the hub's network, or drain those that are down"
	case len(v.others()) == 0:
		return v.row.Total, "the Bar has no other cluster: select one"
	case unplaced > 0:
		return unplaced, "the other clusters are silent, drained, held, full or at their max: make room on one, raise a max, or select another"
	}
	return 0, ""
}

func nowhere(stuck int32, why string) string {
	return fmt.Sprintf("there is nowhere to go for %s, since %s", text.Count(stuck, "replica"), why)
}
