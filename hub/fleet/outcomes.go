package fleet

import (
	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
)

// Outcome is what has become of a revision.
type Outcome string

// The outcomes.
const (
	OutcomeRollingOut Outcome = "RollingOut"
	OutcomeRolledOut  Outcome = "RolledOut"
	// OutcomeFailed was halted or rolled back by the hub.
	OutcomeFailed Outcome = "Failed"
	OutcomeUndone Outcome = "Undone"
	// OutcomeSuperseded was replaced before it had been rolled out, and no failure of it is on record.
	OutcomeSuperseded Outcome = "Superseded"
)

// Record is a request or a failure.
type Record struct {
	api.Record `json:",inline"`
	// Description is the record in words. It marks a name that the API server did not vouch for.
	Description string `json:"description"`
}

// recordsOf returns those of one revision, oldest first.
func recordsOf(state *api.RolloutState, revision string) (all []Record) {
	for _, r := range state.Records {
		if r.Revision == revision {
			all = append(all, Record{r, rollout.Describe(r)})
		}
	}
	return all
}

// outcomeOf judges an entry of the history that has its records and flags.
func outcomeOf(r *Revision, state *api.RolloutState) Outcome {
	ended := lastEnd(r.Records)
	switch {
	case r.Name == state.BlockedRevision && ended == "" && state.BlockedBecause == rollout.UndoneBecause:
		return OutcomeUndone // By a hub that kept no records.
	case r.Name == state.BlockedRevision && ended == "":
		return OutcomeFailed
	case r.Name == state.BlockedRevision:
		return ended
	case r.Probation, r.Name == state.LastGoodRevision && r.RolledOut:
		return OutcomeRolledOut
	case r.Current && r.Name != state.LastGoodRevision:
		return OutcomeRollingOut
	case r.RolledOut && ended != OutcomeUndone:
		return OutcomeRolledOut
	case ended != "":
		return ended
	}
	return OutcomeSuperseded
}

// lastEnd returns how a revision's rollout was last ended, or "" if it was not or has been retried since.
// A resend that fails is no failure of its revision.
func lastEnd(records []Record) (ended Outcome) {
	for _, r := range records {
		switch {
		case r.Action == api.ActionFail && r.Resend == 0:
			ended = OutcomeFailed
		case r.Action == api.ActionUndo:
			ended = OutcomeUndone
		case r.Action == api.ActionRetry:
			ended = ""
		}
	}
	return ended
}
