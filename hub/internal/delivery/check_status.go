package delivery

import (
	"cmp"
	"strconv"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// checkStatuses sums up the checks that clusters have begun on the spec's revision. A rollback takes the
// trials away, so what they had found stands from then on.
func (p *Plan) checkStatuses() []api.CheckStatus {
	if p.Bar.Spec.Rollout == nil {
		return nil
	}
	stored := &p.Bar.Status.Rollout.RolloutState
	revision := p.state.SpecRevision
	resendEnds := stored.Resend != nil && stored.Revision == p.state.Revision
	if p.state.Resend != nil || resendEnds {
		revision = p.state.Revision
	} else if rollout.Blocked(stored) && rollout.PhaseOf(p.state) == rollout.PhaseRolledBack && stored.SpecRevision == revision {
		return p.Bar.Status.Checks
	}
	var all []api.CheckStatus
	for i := range p.Bar.Spec.Rollout.Stages {
		if stage := &p.Bar.Spec.Rollout.Stages[i]; len(stage.Checks) > 0 {
			all = append(all, p.sumUpChecks(stage, revision)...)
		}
	}
	return all
}

func (p *Plan) sumUpChecks(stage *api.Stage, revision string) []api.CheckStatus {
	var all []api.CheckStatus
	for i := range p.Slots {
		s := &p.Slots[i]
		results := s.results()
		if len(results) == 0 || s.revision() != revision || !asks(s.Has.Spec.Trial, stage) || p.Rollout.Withheld[s.Name] {
			continue
		}
		if p.Rollout.Checked[s.Name] != nil && !p.begun(s, stage, p.state) {
			continue // These are an earlier attempt's.
		}
		if all == nil {
			all = make([]api.CheckStatus, len(stage.Checks))
		}
		for j, result := range results {
			check, sum := &stage.Checks[j], &all[j]
			if sum.Clusters++; sum.Clusters == 1 || isWorse(check, result, sum.CheckResult) {
				result.Name, result.Message = check.Name, text.Message(result.Message)
				sum.CheckResult, sum.Cluster = result, s.Name
				sum.Stage, sum.Limit, sum.Samples = stage.Name, check.Limit(), check.SampleCount()
			}
			if result.Outcome == api.CheckPassed {
				sum.PassedClusters++
			}
		}
	}
	return all
}

// isWorse reports whether a result is further from passing than another: by its outcome, and then by its value.
func isWorse(check *api.Check, a, b api.CheckResult) bool {
	x, errA := strconv.ParseFloat(a.Value, 64)
	y, errB := strconv.ParseFloat(b.Value, 64)
	byValue := errA == nil && (errB != nil || check.Excess(x) > check.Excess(y))
	order := cmp.Compare(distance(a.Outcome), distance(b.Outcome))
	return order > 0 || order == 0 && byValue
}
