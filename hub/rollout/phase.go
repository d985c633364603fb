package rollout

import (
	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Phase is where a Bar's rollout stands. It is derived from the stored state, and never stored itself.
type Phase string

// The phases.
const (
	// PhaseNone is that of a Bar that has no revision yet.
	PhaseNone Phase = "None"
	// PhaseStaging takes a new revision through the stages.
	PhaseStaging Phase = "Staging"
	// PhaseUnstaged has sent a revision everywhere at once, which has not been healthy everywhere yet.
	PhaseUnstaged Phase = "Unstaged"
	// PhaseProbation has a revision that has passed every stage, and can still be rolled back.
	PhaseProbation Phase = "Probation"
	// PhaseComplete has the spec's revision as the last good one.
	PhaseComplete Phase = "Complete"
	// PhaseResending takes a change that is no new revision through the stages.
	PhaseResending Phase = "Resending"
	// PhaseHalted has failed, and leaves each cluster as it is.
	PhaseHalted Phase = "Halted"
	// PhaseRolledBack has blocked the spec's revision, and aims at an earlier one.
	PhaseRolledBack Phase = "RolledBack"
)

// PhaseOf returns the phase of a state.
func PhaseOf(s *api.RolloutState) Phase {
	switch {
	case s.Revision == "":
		return PhaseNone
	case s.Revision == s.BlockedRevision, s.Resend != nil && s.Resend.HaltedBecause != "":
		return PhaseHalted
	case s.Resend != nil:
		return PhaseResending
	case Blocked(s):
		return PhaseRolledBack
	case s.Revision == s.LastGoodRevision:
		return PhaseComplete
	case s.Probation != nil:
		return PhaseProbation
	case s.Unstaged:
		return PhaseUnstaged
	}
	return PhaseStaging
}

// Blocked reports whether the spec's revision has failed or was undone.
func Blocked(s *api.RolloutState) bool {
	return s.BlockedRevision != "" && s.BlockedRevision == s.SpecRevision
}

// UnderWay reports whether a change is on its way to the clusters, and is neither finished nor halted.
func UnderWay(s *api.RolloutState) bool {
	phase := PhaseOf(s)
	return phase == PhaseStaging || phase == PhaseUnstaged || phase == PhaseResending
}

// begin aims at a revision, with no progress made.
func begin(s *api.RolloutState, revision string) {
	s.Revision = revision
	s.Resend, s.Probation, s.Unstaged = nil, nil, false
	leaveStages(s)
}

// leaveStages forgets all progress through the stages.
func leaveStages(s *api.RolloutState) {
	s.StartedAt, s.PassedStages, s.ApprovedStages = nil, nil, nil
	enter(s, "")
}

func enter(s *api.RolloutState, stage string) {
	s.Stage, s.UnsteadySince, s.UncheckedStage = stage, nil, ""
	restartSoak(s)
}

func restartSoak(s *api.RolloutState) {
	s.SoakingSince, s.SoakedSeconds, s.InconclusiveSince = nil, 0, nil
}

// trust makes the revision the last good one.
func trust(s *api.RolloutState) {
	s.LastGoodRevision = s.Revision
	s.Probation, s.Unstaged = nil, false
}
