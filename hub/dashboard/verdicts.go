package dashboard

import (
	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// The states that the page gives a rollout which is neither over nor under way.
const (
	rolloutSuspended fleet.RolloutState = api.ReasonSuspended
	rolloutNoTargets fleet.RolloutState = api.ReasonNoTargets
)

// rolloutOf returns the state in which a Bar's rollout is shown and counted.
func rolloutOf(b *fleet.Bar) fleet.RolloutState {
	switch state := b.Rollout.State; {
	case state == fleet.RolloutHalted, state == fleet.RolloutRolledBack:
		return state
	case b.Reason == api.ReasonSuspended, b.Suspended && state != fleet.RolloutComplete:
		return rolloutSuspended
	case b.Reason == api.ReasonNoTargets:
		return rolloutNoTargets
	default:
		return state
	}
}

// reasonOf returns the reason for a Bar's compliance. That of its Ready condition may not be:
// a Bar with a silent or a pinned cluster is Ready, with the reason Healthy.
func reasonOf(b *fleet.Bar) string {
	if b.Reason != api.ReasonHealthy || b.Compliance == api.Compliant {
		return b.Reason
	}
	for _, p := range barProblems(b) {
		if p.Compliance == b.Compliance {
			return p.Reason
		}
	}
	return string(b.Compliance)
}
