package fleet

import (
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
)

// The outcomes of a check that only a reader can give.
const (
	// CheckNotBegun is in the spec, and no cluster has reported on it for the latest change.
	CheckNotBegun api.CheckOutcome = "NotBegun"
	// CheckStopped had not ended when the revision was rolled back.
	CheckStopped api.CheckOutcome = "Stopped"
	// CheckUnknown had passed or was measuring, by a status that is stale or about an earlier spec.
	CheckUnknown api.CheckOutcome = "Unknown"
)

// Check is what one check has found on one cluster.
type Check struct {
	api.CheckResult `json:",inline"`
	Stage           string `json:"stage"`
	// Limit is in words, and Samples is how many must pass.
	Limit   string `json:"limit"`
	Samples int32  `json:"samples"`
}

// newChecks returns the spec's checks in order, each with what the status has on it, and then those that only the status has.
func newChecks(bar *api.Bar) []api.CheckStatus {
	var all []api.CheckStatus
	if spec := bar.Spec.Rollout; spec != nil {
		for _, stage := range spec.Stages {
			for _, check := range stage.Checks {
				all = append(all, api.CheckStatus{
					CheckResult: api.CheckResult{Name: check.Name, Outcome: CheckNotBegun},
					Stage:       stage.Name, Limit: check.Limit(), Samples: check.SampleCount(),
				})
			}
		}
	}
	rolledBack := rollout.PhaseOf(&bar.Status.Rollout.RolloutState) == rollout.PhaseRolledBack
	for _, found := range bar.Status.Checks {
		if rolledBack && !found.Outcome.Final() {
			found.Outcome = CheckStopped
		}
		if i := slices.IndexFunc(all, func(c api.CheckStatus) bool { return c.Stage == found.Stage && c.Name == found.Name }); i >= 0 {
			all[i] = found
		} else {
			all = append(all, found)
		}
	}
	return all
}

// checksOn returns what a cluster has found for the latest change. Its BarWork keeps an earlier trial until its turn comes.
func checksOn(bar *api.Bar, w *api.BarWork) []Check {
	state, asked, found := &bar.Status.Rollout, w.Spec.Trial, w.Status.Trial
	revision := state.SpecRevision
	if state.Resend != nil {
		revision = state.Revision
	}
	if asked == nil || found == nil || found.ID != asked.ID || len(found.Checks) != len(asked.Checks) {
		return nil
	}
	begun := slices.ContainsFunc(bar.Status.Checks, func(c api.CheckStatus) bool { return c.Stage == asked.Stage })
	if !begun || w.Spec.Revision != revision || w.Spec.State != api.StatePresent {
		return nil
	}
	all := make([]Check, len(asked.Checks))
	for i := range all {
		check := &asked.Checks[i]
		all[i] = Check{CheckResult: found.Checks[i], Stage: asked.Stage, Limit: check.Limit(), Samples: check.SampleCount()}
		all[i].Name = check.Name
	}
	return all
}

// doubtChecks withdraws that any check has passed or is passing. A failure or a lack of data is still worth showing.
func (b *Bar) doubtChecks() {
	for i := range b.Rollout.Checks {
		doubtResult(&b.Rollout.Checks[i].CheckResult)
		b.Rollout.Checks[i].PassedClusters = 0
	}
	for i := range b.Rows {
		for j := range b.Rows[i].Checks {
			doubtResult(&b.Rows[i].Checks[j].CheckResult)
		}
	}
}

func doubtResult(r *api.CheckResult) {
	if r.Outcome == api.CheckPassed || r.Outcome == api.CheckMeasuring {
		*r = api.CheckResult{Name: r.Name, Outcome: CheckUnknown, Message: "last known as " + string(r.Outcome)}
	}
}

// ChecksOf returns the checks of one stage.
func (r *Rollout) ChecksOf(stage string) []api.CheckStatus {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c api.CheckStatus) bool { return c.Stage != stage })
}
