package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// The CLI checks a request with these functions before it makes it, and the hub again when it takes it.

// StageToApprove returns the stage that an approval opens, by default the first that needs one.
func StageToApprove(bar *api.Bar, s *api.RolloutState, r Request) (string, error) {
	open := Unapproved(bar.Spec.Rollout, s)
	switch {
	case len(Unapproved(bar.Spec.Rollout, &api.RolloutState{UncheckedStage: s.UncheckedStage})) == 0:
		return "", errors.New("no stage of this Bar needs approval: set `approval: Manual` on one in spec.rollout.stages")
	case PhaseOf(s) == PhaseHalted, PhaseOf(s) == PhaseRolledBack:
		return "", fmt.Errorf("revision %s is blocked: change the spec, or run `barkeep rollout retry %s` first",
			s.SpecRevision, args(bar))
	case r.Revision != s.Revision:
		return "", otherRevision(bar, s.Revision, r.Revision)
	case !UnderWay(s):
		return "", fmt.Errorf("there is nothing to approve: revision %s is already rolled out", s.Revision)
	case len(open) == 0:
		return "", fmt.Errorf("revision %s needs no further approval: see `barkeep rollout status %s`", s.Revision, args(bar))
	case r.Argument != "" && !slices.Contains(open, r.Argument):
		return "", fmt.Errorf("stage %q is not one that needs approval: use %s", r.Argument, strings.Join(open, " or "))
	}
	return cmp.Or(r.Argument, open[0]), nil
}

// CheckRestart says why a Bar's pods cannot be restarted, if there is a reason.
func CheckRestart(bar *api.Bar) error {
	if bar.Spec.RemediationAction == api.Inform {
		return errors.New("under Inform nothing is changed on the clusters: set spec.remediationAction to Enforce first")
	}
	return nil
}

// CheckNow says why a Bar's windows cannot be opened for a revision, if there is a reason.
func CheckNow(bar *api.Bar, s *api.RolloutState, revision string) error {
	switch {
	case len(bar.Spec.Windows)+len(bar.Spec.Freezes) == 0:
		return errors.New("the Bar has no windows or freezes to lift: leave --now out")
	case revision != s.Revision:
		return otherRevision(bar, s.Revision, revision)
	}
	return nil
}

// RetryTarget returns the revision that a retry releases: the spec's if it is blocked, or that of a halted resend.
func RetryTarget(bar *api.Bar, s *api.RolloutState) (string, error) {
	switch {
	case PhaseOf(s) == PhaseHalted:
		return s.Revision, nil
	case Blocked(s):
		return s.SpecRevision, nil
	}
	return "", notBlocked(bar, s.SpecRevision)
}

// UndoTarget returns the revision that an undo returns to, by default the last that was rolled out.
// It consults the history only if the state does not say which that is.
func UndoTarget(bar *api.Bar, s *api.RolloutState, to string, history History) (string, error) {
	switch from := s.SpecRevision; {
	case to == from:
		return "", fmt.Errorf("revision %s is the one in the spec: pick an earlier one from %s", to, seeHistory(bar))
	case s.Revision != from && (to == "" || to == s.Revision):
		return "", fmt.Errorf("the Bar is already back at revision %s: to go further, pass --to-revision with one from %s",
			s.Revision, seeHistory(bar))
	case to == "" && s.LastGoodRevision != "" && s.LastGoodRevision != from:
		return s.LastGoodRevision, nil
	case to == "":
		if last := history.LastRolledOut(from, s.BlockedRevision); last != "" {
			return last, nil
		}
		return "", fmt.Errorf("no earlier revision was rolled out in full: change the spec, or pass --to-revision with one from %s",
			seeHistory(bar))
	case !history.Stored(to):
		return "", noSuchRevision(bar, to)
	case bar.Spec.Rollout != nil && to != s.LastGoodRevision && !history.RolledOut(to):
		return "", fmt.Errorf("revision %s never passed the stages, and an undo skips them: "+
			"put it in the spec, or pick one that is rolled out from %s", to, seeHistory(bar))
	}
	return to, nil
}

func otherRevision(bar *api.Bar, actual, named string) error {
	return fmt.Errorf("the Bar is at revision %s, not %q: see %s", actual, named, seeHistory(bar))
}

func noSuchRevision(bar *api.Bar, revision string) error {
	return fmt.Errorf("there is no revision %q: pick one from %s", revision, seeHistory(bar))
}

func notBlocked(bar *api.Bar, revision string) error {
	return fmt.Errorf("there is nothing to retry: revision %s is not blocked; see `barkeep rollout status %s`", revision, args(bar))
}

func seeHistory(bar *api.Bar) string { return "`barkeep rollout history " + args(bar) + "`" }

func args(bar *api.Bar) string { return text.BarArgs(bar.Namespace, bar.Name) }
