package preview

import (
	"fmt"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/internal/fielddiff"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// ReasonBlocked is the reason of a Wait for a retry of a revision that has failed or was undone.
const ReasonBlocked = "Blocked"

// Wait is something that a person must do before a change reaches all of its clusters.
type Wait struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (b *Bar) waitf(reason, format string, args ...any) {
	b.Waits = append(b.Waits, Wait{reason, fmt.Sprintf(format, args...)})
}

// addWaits completes a preview with what it would take a person to do.
func (e *edit) addWaits(out *Bar, plan *delivery.Plan, reached map[string]bool) {
	if !out.changes() {
		return
	}
	args := text.BarArgs(out.Namespace, out.Name)
	if rollout.Blocked(&plan.Rollout.RolloutState) {
		out.waitf(ReasonBlocked, "revision %s is blocked until `barkeep rollout retry %s`", plan.Rollout.BlockedRevision, args)
	}
	if e.after.Spec.Suspend && out.changesClusters() {
		out.waitf(api.ReasonSuspended, "the Bar is suspended until spec.suspend is set to false")
	}
	if plan.Removals.TooMany && plan.HeldRemovals != nil && len(out.Lost) > 0 {
		out.waitf(api.ReasonTooManyRemovals, "removals beyond maxRemovals need `barkeep prune %s`", args)
	}
	for _, need := range out.Needs {
		if !need.Unverified {
			out.waitf(api.ReasonGrantMissing, "an administrator must run `%s`", need.Command)
		}
	}
	proviso := ""
	if e.world == nil && !plan.Protected() {
		proviso = ", unless nothing changes on its clusters"
	}
	for _, stage := range e.approvals(out, plan, reached) {
		out.waitf(api.ReasonAwaitingApproval, "stage %s needs `barkeep rollout approve %s`%s", stage, args, proviso)
	}
}

// approvals names the stages that would wait for one. For one cluster, they are those up to its own.
func (e *edit) approvals(out *Bar, plan *delivery.Plan, reached map[string]bool) (names []string) {
	spec, state := e.after.Spec.Rollout, plan.Rollout.RolloutState
	if spec == nil || e.after.Spec.RemediationAction == api.Inform {
		return nil
	}
	// The plan knows no Secret's value, and begins no resend during a probation.
	restarts := slices.ContainsFunc(out.Annotations, func(c fielddiff.Change) bool {
		return c.Path == api.AnnotationRestart && c.After != nil
	})
	resends := !out.New && (restarts || out.changesSecrets())
	if resends {
		state = api.RolloutState{}
	} else if !rollout.UnderWay(&state) || state.Unstaged {
		return nil
	}
	stages, indexOf := rollout.Stages(spec)
	if e.cluster != "" && e.world != nil {
		stages = stages[:indexOf(e.world.Clusters[e.cluster].Labels)+1]
	}
	unapproved := rollout.Unapproved(spec, &state)
	for _, stage := range stages {
		gated := len(stage.Checks) > 0 || stage.Soak != nil && stage.Soak.Duration > 0
		open := slices.Contains(state.PassedStages, stage.Name) || slices.Contains(state.ApprovedStages, stage.Name)
		manual, tried := slices.Contains(unapproved, stage.Name), e.world == nil || reached[stage.Name]
		if manual && (tried || plan.Protected()) || gated && !tried && !open && plan.Protected() {
			names = append(names, stage.Name)
		}
	}
	return names
}

// reachedStages returns the stages with a cluster that has yet to get a change, be it this edit's or one under way.
func (e *edit) reachedStages(out *Bar, plan *delivery.Plan) map[string]bool {
	reached := map[string]bool{}
	if e.world == nil || e.after.Spec.Rollout == nil {
		return reached
	}
	for _, stage := range plan.Rollout.Stages {
		reached[stage.Name] = stage.Ready < stage.Total
	}
	if len(plan.Rollout.Stages) > 0 && !out.changesSecrets() {
		return reached
	}
	stages, indexOf := rollout.Stages(e.after.Spec.Rollout)
	for _, name := range changed(out.Groups) {
		if c := e.world.Clusters[name]; c != nil {
			reached[stages[indexOf(c.Labels)].Name] = true
		}
	}
	return reached
}
