package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const unobserved = "the hub has not reported on the latest edit yet"

// Unobserved is the state of a Bar whose status is about an earlier edit.
var Unobserved = Notice{api.ReasonProgressing, unobserved}

// newBar describes a Bar. With no clusters, its rows are only those that its status names.
func newBar(e *evidence, stale *Notice) Bar {
	bar, status := e.bar, &e.bar.Status
	b := Bar{
		Namespace: bar.Namespace, Name: bar.Name, Created: bar.CreationTimestamp.Time,
		Inform: bar.Spec.RemediationAction == api.Inform, Suspended: bar.Spec.Suspend, Deleting: bar.DeletionTimestamp != nil,
		Compliance: status.Compliant, Counts: ptr.Deref(status.Clusters, api.ClusterCounts{}),
		Problems: status.Problems, HeldRemovals: status.HeldRemovals, Notices: status.Notices,
		Version: bar.Spec.Version, Protected: status.Protected, Dependencies: newDependencies(bar),
		DriftPolicy: cmp.Or(bar.Spec.DriftPolicy, api.DriftDeclared),
		Order:       (&api.WorkSpec{RemediationAction: bar.Spec.RemediationAction}).Order(bar.Spec.DeletionPolicy),
	}
	b.addContents(bar)
	b.StoredBytes = storedBytes(e.works)
	b.addRows(e)
	b.addSecrets(e)
	b.addWindows(e)
	b.withheld = status.Withheld
	if held := Pins(bar, e.now); len(held) > 0 {
		b.Pins = held
	}
	if ready := observedReady(bar); ready != nil {
		b.Observed, b.Ready, b.Reason, b.Message = true, ready.Status, ready.Reason, ready.Message
		b.Stalled = meta.IsStatusConditionTrue(status.Conditions, api.ConditionStalled)
		b.IdleOverrides = b.idleOverrides(bar.Spec.Overrides)
		b.heedRows()
	} else {
		b.Compliance, b.Ready, b.Reason, b.Message = api.Pending, metav1.ConditionFalse, api.ReasonProgressing, unobserved
		for i := range b.Rows {
			b.Rows[i].awaitHub()
		}
	}
	b.Rollout = newRollout(bar, &b)
	b.Rollout.NewValues = newValues(bar, e.works)
	b.Rollout.Restarting = b.restarting(bar, e.works)
	if stale != nil {
		b.doubt(stale)
	} else if !b.Observed {
		b.doubtChecks()
	}
	return b
}

// heedRows stops a Bar from showing as Compliant while one of its clusters is failing or silent.
// The Bar's status lags behind its BarWorks and addons by a moment.
func (b *Bar) heedRows() {
	worse := slices.IndexFunc(b.Rows, func(row Row) bool {
		return row.Counted && (row.Compliance == api.NonCompliant || row.Compliance == api.Unknown)
	})
	if b.Compliance == api.Compliant && worse >= 0 {
		row := &b.Rows[worse]
		b.Compliance, b.Ready, b.Reason = row.Compliance, metav1.ConditionFalse, api.ReasonProgressing
		b.Message = "the hub has not summed up the news of " + row.Cluster + " yet"
	}
}

func (b *Bar) idleOverrides(overrides []api.Override) []string {
	if b.Unlisted > 0 || len(b.Unplaced) > 0 {
		return nil
	}
	var names []string
	for i := range overrides {
		for _, name := range overrides[i].Clusters {
			if b.Row(name) == nil && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// observedReady returns the Ready condition, or nil while the status is about an earlier spec.
func observedReady(bar *api.Bar) *metav1.Condition {
	if bar.Status.ObservedGeneration != bar.Generation {
		return nil
	}
	return meta.FindStatusCondition(bar.Status.Conditions, api.ConditionReady)
}

// awaitHub withdraws good news about a spec that has since been edited.
func (r *Row) awaitHub() {
	if r.Compliance == api.Compliant {
		r.Compliance, r.Reason, r.Message = api.Pending, api.ReasonWaiting, unobserved
	}
}

// doubt withdraws all good news. A known failure is still worth showing.
func (b *Bar) doubt(stale *Notice) {
	b.Windows, b.Counts.AwaitingWindow, b.Counts.AwaitingDependency, b.Counts.Pinned = "", 0, 0, 0
	b.Counts.Ready, b.Counts.Unknown = 0, b.Counts.Total-b.Counts.Failed
	if b.Compliance != api.NonCompliant {
		b.Compliance, b.Ready, b.Reason, b.Message = api.Unknown, metav1.ConditionUnknown, stale.Reason, stale.Message
	}
	for i := range b.Rows {
		row := &b.Rows[i]
		if row.Compliance == api.Compliant || row.Compliance == api.Pending {
			row.Compliance, row.Reason, row.Message = api.Unknown, stale.Reason, "last known as "+string(row.Compliance)
		}
		row.Ready, row.Pods, row.Window = false, nil, nil
		row.doubtObjects()
	}
	b.doubtSecrets()
	b.doubtChecks()
	b.doubtDependencies()
	for i := range b.Rollout.Stages {
		b.Rollout.Stages[i].Ready = 0
	}
}

func newRollout(bar *api.Bar, b *Bar) Rollout {
	status := &bar.Status.Rollout
	r := Rollout{
		Revision: status.Revision, SpecRevision: status.SpecRevision, LastGoodRevision: status.LastGoodRevision,
		BlockedRevision: status.BlockedRevision, BlockedBecause: status.BlockedBecause,
		Stage: status.Stage, StartedAt: status.StartedAt, WaitingUntil: status.WaitingUntil, Stages: newStages(bar, b.Rows),
		HasSecrets: len(bar.Status.Secrets) > 0, OpenFor: status.OpenFor, Checks: newChecks(bar),
	}
	if n := len(status.Records); n > 0 {
		r.LastRecord = &status.Records[n-1]
	}
	phase := rollout.PhaseOf(&status.RolloutState)
	r.Phase, r.State, r.Probation = string(phase), stateOf(phase, b, status.BlockedRevision), phase == rollout.PhaseProbation
	if status.Resend != nil {
		r.Resend, r.HaltedBecause = status.Serial, status.Resend.HaltedBecause
	}
	state := &status.RolloutState
	if b.Observed && rollout.UnderWay(state) && slices.Contains(rollout.Unapproved(bar.Spec.Rollout, state), state.Stage) {
		r.Approval = fmt.Sprintf("stage %s needs approval for %s: run `barkeep rollout approve %s`",
			state.Stage, rollout.Subject(state), text.BarArgs(bar.Namespace, bar.Name))
		if b.Reason == api.ReasonRolledBack {
			r.State = RolloutAwaitingApproval
		}
	}
	return r
}

// stateOf words a rollout's phase for people, with what the Bar is waiting for in it.
func stateOf(phase rollout.Phase, b *Bar, blocked string) RolloutState {
	if !b.Observed {
		return RolloutProgressing
	}
	switch phase {
	case rollout.PhaseHalted:
		return RolloutHalted
	case rollout.PhaseRolledBack:
		// Another stall may have taken the place of the reason RollingBack, so the rows are asked too.
		holdsIt := func(row Row) bool { return row.Counted && row.sent() == blocked }
		if b.Reason == api.ReasonRollingBack || b.Reason != api.ReasonRolledBack && slices.ContainsFunc(b.Rows, holdsIt) {
			return RolloutRollingBack
		}
		return RolloutRolledBack
	}
	switch {
	case b.Reason == api.ReasonAwaitingWindow:
		return RolloutAwaitingWindow
	case b.Reason == api.ReasonAwaitingDependency:
		return RolloutAwaitingDependency
	case phase == rollout.PhaseComplete, phase == rollout.PhaseProbation:
		return RolloutComplete
	case b.Reason == api.ReasonSoaking:
		return RolloutSoaking
	case b.Reason == api.ReasonChecking, b.Reason == api.ReasonCheckInconclusive:
		return RolloutChecking
	case b.Reason == api.ReasonAwaitingApproval:
		return RolloutAwaitingApproval
	case phase == rollout.PhaseResending, b.Reason == api.ReasonHubError:
		return RolloutProgressing
	case b.Ready == metav1.ConditionTrue, b.Inform && b.Reason != api.ReasonProgressing:
		return RolloutComplete // A revision that runs no pods is never trusted, but has nowhere further to go.
	}
	return RolloutProgressing
}

func newStages(bar *api.Bar, rows []Row) []Stage {
	if bar.Spec.Rollout == nil {
		return nil
	}
	status := &bar.Status.Rollout
	specs, _ := rollout.Stages(bar.Spec.Rollout)
	var stages []Stage
	for _, spec := range specs {
		s := Stage{Soak: spec.Soak, Approved: slices.Contains(status.ApprovedStages, spec.Name)}
		s.Manual = spec.Approval == api.ApprovalManual || spec.Name == status.UncheckedStage || s.Approved
		if i := slices.IndexFunc(status.Stages, func(s api.StageStatus) bool { return s.Name == spec.Name }); i >= 0 {
			s.StageStatus = status.Stages[i]
		} else {
			s.StageStatus = countStage(spec.Name, rows, status.Revision)
		}
		switch {
		case status.StartedAt == nil:
		case slices.Contains(status.PassedStages, spec.Name):
			s.State = StagePassed
		case status.Stage == spec.Name:
			s.State = StageCurrent
		default:
			s.State = StageAhead
		}
		if spec.Name != api.RestStage || s.Total > 0 {
			stages = append(stages, s)
		}
	}
	return stages
}

func countStage(name string, rows []Row, revision string) api.StageStatus {
	counts := api.StageStatus{Name: name}
	for i := range rows {
		row := &rows[i]
		if row.Stage != name || !row.Counted {
			continue
		}
		switch counts.Total++; {
		case row.Compliance == api.Compliant:
			counts.Ready++
		case row.Compliance == api.NonCompliant:
			counts.Failed++
		case row.Compliance == api.Unknown, row.Reason == api.ReasonPinned:
			counts.Skipped++
		case row.Reason == api.ReasonAwaitingWindow:
			counts.AwaitingWindow++
		case row.Reason == api.ReasonAwaitingDependency:
			counts.AwaitingDependency++
		case row.sent() == revision && row.Reason != api.ReasonWaiting:
			counts.Updating++
		}
	}
	return counts
}
