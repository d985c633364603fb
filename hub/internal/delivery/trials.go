package delivery

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// This file decides which checks a cluster is asked to run, and reads what they have found.

// trialKey is all that the trials of one stage have in common.
type trialKey struct {
	Stage, Revision, Secrets, Restart, Shape string
	Serial                                   int32
	StartedAt                                int64
}

// trialBase is a trial without a cluster's values.
type trialBase struct {
	id        string
	variables []api.Variable
}

// trial returns what a stage asks of a cluster whose manifests have some shape. Its ID changes with all that
// makes earlier samples void: the revision, a resend, a retry, a Secret, the manifests and the checks.
func (p *Plan) trial(c *targets.Cluster, stage *api.Stage, state *api.RolloutState, shape string) *api.Trial {
	key := trialKey{
		Stage: stage.Name, Revision: state.Revision, Secrets: state.Secrets, Restart: state.Restart, Serial: state.Serial, Shape: shape,
	}
	if state.StartedAt != nil {
		key.StartedAt = state.StartedAt.Unix()
	}
	base, known := p.trials[key]
	if !known {
		base.id = canonical.Hash([]any{key, stage.Checks})
		base.variables, _ = render.CheckVariables(&p.Bar.Spec, stage) // A mistake has stalled the Bar.
		p.trials[key] = base
	}
	trial := &api.Trial{ID: base.id, Stage: stage.Name, Checks: stage.Checks}
	if values := render.ValuesOn(c, base.variables); len(values) > 0 {
		trial.ID, trial.Values = canonical.Hash([]any{base.id, values}), values
	}
	return trial
}

// stageOf returns a cluster's stage, or nil if the Bar has no spec.rollout.
func (p *Plan) stageOf(c *targets.Cluster) *api.Stage {
	if p.Bar.Spec.Rollout == nil {
		return nil
	}
	stages, indexOf := p.stages()
	return &stages[indexOf(c.Labels)]
}

// needsChecks reports whether an intent brings a cluster something that its stage's checks have yet to judge.
func (p *Plan) needsChecks(s *Slot, intent Intent) bool {
	stage := p.stageOf(s.Cluster)
	if stage == nil || len(stage.Checks) == 0 || !takesTurn(intent) || p.Bar.Spec.RemediationAction == api.Inform {
		return false
	}
	if s.revision() == intent.Revision {
		return reshapes(intent.Rendering, s.Has)
	}
	return intent.Revision != p.state.LastGoodRevision && p.state.Probation == nil && !p.state.Unstaged
}

func takesTurn(intent Intent) bool { return slices.Contains([]Why{Join, Advance, Resend}, intent.Why) }

// trialWith returns the trial that a cluster has once an intent is written, or nil.
func (p *Plan) trialWith(s *Slot, intent Intent) *api.Trial {
	switch stage := p.Rollout.Checked[s.Name]; {
	case intent.Why == Scale, intent.Why == Annotate, intent.Why == Reseal:
		return s.Has.Spec.Trial
	case stage == nil || !takesTurn(intent) || intent.Revision != p.state.Revision:
		return nil
	default:
		return p.trial(s.Cluster, stage, p.state, intent.Rendering.Digest().Shape)
	}
}

// adjustTrials is for the clusters that are sent nothing else. It starts a trial anew where the checks or the
// rollout have changed, and ends one that would go on sampling for nobody. Under a halt that shows when data is back.
// It leaves silent and late clusters alone: a write would void the last report, which is what holds their changes.
func (p *Plan) adjustTrials() {
	if p.stalled() || p.Bar.Spec.Suspend {
		return
	}
	for i := range p.Slots {
		s := &p.Slots[i]
		if s.Write != nil || !s.holdsBar() || !s.Connected || s.late() || !slices.Contains(s.Features, api.FeatureGates) {
			continue
		}
		has, stage := s.Has.Spec.Trial, p.Rollout.Checked[s.Name]
		if stage != nil && s.running() == p.state.Revision && !p.Rollout.Withheld[s.Name] {
			if wanted := p.trial(s.Cluster, stage, p.state, work.Shape(s.Has)); has == nil || has.ID != wanted.ID {
				s.Write = &work.Change{SetTrial: wanted}
			}
		} else if has != nil && !s.trialIsOver() && rollout.PhaseOf(p.state) != rollout.PhaseHalted {
			s.Write = &work.Change{EndTrial: true}
		}
	}
}

// results returns what a cluster has found of each check in its trial, or nil if it has not begun that.
// The trial's ID ties them to the spec, so they hold while a later write awaits its report.
func (s *Slot) results() []api.CheckResult {
	if !s.holdsBar() {
		return nil
	}
	asked, found := s.Has.Spec.Trial, s.Has.Status.Trial
	if asked == nil || found == nil || found.ID != asked.ID || len(found.Checks) != len(asked.Checks) {
		return nil
	}
	return found.Checks
}

func (s *Slot) trialIsOver() bool {
	results := s.results()
	return len(results) > 0 && !slices.ContainsFunc(results, func(r api.CheckResult) bool { return !r.Outcome.Final() })
}

// verdict returns what a cluster's trial has found, even if its stage now asks for another trial.
func (s *Slot) verdict() rollout.Verdict {
	results := s.results()
	if len(results) == 0 {
		return rollout.Verdict{}
	}
	worst := 0
	for i, result := range results {
		if distance(result.Outcome) > distance(results[worst].Outcome) {
			worst = i
		}
	}
	check, result := &s.Has.Spec.Trial.Checks[worst], results[worst]
	if result.Outcome == api.CheckFailed {
		detail := fmt.Sprintf("check %s found %s, and must be %s", check.Name, result.Value, check.Limit())
		return rollout.Verdict{Outcome: result.Outcome, Detail: detail}
	}
	return rollout.Verdict{Outcome: result.Outcome, Detail: "check " + check.Name + ": " + result.Message}
}

// askedForChecks reports whether a cluster with pods has been asked for checks that a rollout, which may be nil, still has.
func (s *Slot) askedForChecks(policy *api.Rollout) bool {
	asked := func(stage api.Stage) bool { return asks(s.Has.Spec.Trial, &stage) }
	return policy != nil && !idle(s.Has) && slices.ContainsFunc(policy.Stages, asked)
}

// distance orders outcomes: one that is further from passing is greater.
func distance(outcome api.CheckOutcome) int {
	return slices.Index([]api.CheckOutcome{api.CheckPassed, api.CheckMeasuring, api.CheckInconclusive, api.CheckFailed}, outcome)
}

// judge is rollout.Input.Judge. Only the results of the trial that the stage asks for now count.
func (p *Plan) judge(cluster string, stage *api.Stage, state *api.RolloutState) rollout.Verdict {
	s := &Slot{Cluster: p.World.Clusters[cluster], Has: p.Works[cluster]}
	if !slices.Contains(s.Features, api.FeatureGates) {
		return rollout.Verdict{Outcome: api.CheckInconclusive, Detail: "the agent is too old to run checks: upgrade it"}
	}
	if !p.begun(s, stage, state) {
		return rollout.Verdict{}
	}
	return s.verdict()
}

// begun reports whether a cluster has results of the trial that a stage asks for now.
func (p *Plan) begun(s *Slot, stage *api.Stage, state *api.RolloutState) bool {
	return len(s.results()) > 0 && s.Has.Spec.Trial.ID == p.trial(s.Cluster, stage, state, work.Shape(s.Has)).ID
}

// asks reports whether a trial has the checks that a stage has now.
func asks(trial *api.Trial, stage *api.Stage) bool {
	return trial != nil && trial.Stage == stage.Name && equality.Semantic.DeepEqual(trial.Checks, stage.Checks)
}
