// Package rollout decides which revision each cluster should hold. It does no I/O: SteerWith takes in
// what people ask for, and Plan takes in what the clusters report.
package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const maxHandled = 32

// Request is the value of an approve, retry, undo or now annotation.
type Request struct {
	// Revision is the revision that the request is about. For any other it does nothing.
	Revision string
	// Argument is the stage to approve or the revision to return to. It may be empty.
	Argument string
	// Nonce makes a repeated request a new one. It may be empty.
	Nonce string
}

// ParseRequest reads REVISION[/ARGUMENT][@NONCE].
func ParseRequest(value string) Request {
	var r Request
	value, r.Nonce, _ = strings.Cut(strings.TrimSpace(value), "@")
	r.Revision, r.Argument, _ = strings.Cut(value, "/")
	return r
}

// String is the inverse of ParseRequest.
func (r Request) String() string {
	value := r.Revision
	if r.Argument != "" {
		value += "/" + r.Argument
	}
	if r.Nonce != "" {
		value += "@" + r.Nonce
	}
	return value
}

// Handled reports whether the hub has acted on, or dismissed, an annotation with this value.
func Handled(s *api.RolloutState, annotation, value string) bool {
	return slices.Contains(s.HandledRequests, digest(annotation, value))
}

func digest(annotation, value string) string { return canonical.Hash(annotation + "=" + value)[:10] }

// History is what steering needs to know of a Bar's revisions.
type History struct {
	// Stored reports whether a revision is the spec's or in the Bar's history.
	Stored func(revision string) bool
	// RolledOut reports whether a revision has been the last good one.
	RolledOut func(revision string) bool
	// LastRolledOut returns the revision, other than the given ones, that was that most recently, or "".
	LastRolledOut func(except ...string) string
	// Serves reports whether pods are healthy on a revision in most of the clusters that run it.
	// It may be nil, if that is not known.
	Serves func(revision string) bool
	// Now is the time of the records that steering adds. Protected is true if the API server vouches for their names.
	Now       time.Time
	Protected bool
}

// Steer is SteerWith for a caller that knows only which revisions are stored. It takes all for rolled out.
//
// Deprecated: Use SteerWith, which refuses an undo that would skip the stages.
func Steer(bar *api.Bar, specRevision string, stored func(revision string) bool) api.RolloutState {
	none := func(...string) string { return "" }
	return SteerWith(bar, specRevision, History{Stored: stored, RolledOut: stored, LastRolledOut: none})
}

// SteerWith returns the Bar's rollout state after an edit of its spec and any new requests.
func SteerWith(bar *api.Bar, specRevision string, history History) api.RolloutState {
	s := newSteering(bar, history)
	s.follow(specRevision)
	s.take(api.AnnotationRetry, s.retry)
	s.take(api.AnnotationUndo, s.undo)
	s.take(api.AnnotationRestart, s.restart)
	s.take(api.AnnotationApprove, s.approve)
	s.take(api.AnnotationNow, s.openWindows)
	s.seePins()
	s.seePrune()
	return *s.state
}

// SteerStalled is SteerWith for a Bar whose spec cannot be sent. It keeps to the revision that the spec
// last had, and takes only an undo: the other requests wait for the spec to be mended.
func SteerStalled(bar *api.Bar, history History) api.RolloutState {
	s := newSteering(bar, history)
	s.take(api.AnnotationUndo, s.undo)
	s.seePins()
	s.seePrune()
	s.markUnsigned()
	return *s.state
}

type steering struct {
	bar     *api.Bar
	history History
	state   *api.RolloutState
	// vouched is true if just one request is new, and the name on the Bar is surely its own.
	vouched bool
}

func newSteering(bar *api.Bar, history History) *steering {
	s := &steering{bar: bar, history: history, state: bar.Status.Rollout.RolloutState.DeepCopy()}
	s.weighName()
	return s
}

// follow aims at the spec's revision, or if that is blocked at the last good one.
func (s *steering) follow(specRevision string) {
	state := s.state
	reaim := state.SpecRevision != specRevision
	if reaim {
		state.SpecRevision, state.Refusal = specRevision, ""
		if s.isWayBack() {
			trust(state)
		}
	}
	if state.LastGoodRevision != "" && !s.history.Stored(state.LastGoodRevision) {
		state.LastGoodRevision, reaim = "", true // Someone deleted it, so there is no going back to it.
	}
	switch blocked := Blocked(state); {
	case !blocked && state.Revision != specRevision:
		begin(state, specRevision)
	case blocked && reaim:
		begin(state, cmp.Or(state.LastGoodRevision, specRevision))
	}
}

// isWayBack reports whether the revision that an edit replaces is a better one to roll back to than
// the last good one: every cluster has been let have it, and it serves.
func (s *steering) isWayBack() bool {
	state := s.state
	passed := state.Probation != nil && state.Probation.HealthySince != nil
	predatesPolicy := state.Unstaged && s.bar.Spec.Rollout != nil
	return (passed || predatesPolicy) && s.history.Serves != nil && s.history.Serves(state.Revision)
}

func (s *steering) retry(r Request) error {
	err := s.release(r)
	if err == nil {
		s.record(api.ActionRetry, r.Revision, "")
	}
	return err
}

// release ends the halt or the block that a retry is about.
func (s *steering) release(r Request) error {
	state := s.state
	if state.Resend != nil && state.Resend.HaltedBecause != "" && r.Revision == state.Revision {
		state.Resend.HaltedBecause = ""
		return nil
	}
	if r.Revision != state.BlockedRevision || r.Revision == "" {
		jobFailed := func(problem api.Problem) bool { return problem.Reason == api.ReasonJobFailed }
		if slices.ContainsFunc(s.bar.Status.Problems, jobFailed) {
			return nil // The annotation's new value is all that it takes to run the Job again.
		}
		return notBlocked(s.bar, r.Revision)
	}
	state.BlockedRevision, state.BlockedBecause, state.FailedOn = "", "", ""
	if r.Revision == state.SpecRevision {
		begin(state, r.Revision)
	}
	return nil
}

func (s *steering) undo(r Request) error {
	state := s.state
	if r.Revision != state.SpecRevision {
		return otherRevision(s.bar, state.SpecRevision, r.Revision)
	}
	to, err := UndoTarget(s.bar, state, r.Argument, s.history)
	if err != nil {
		return err
	}
	if !s.history.Stored(to) {
		return noSuchRevision(s.bar, to)
	}
	state.BlockedRevision, state.BlockedBecause, state.FailedOn = state.SpecRevision, UndoneBecause, ""
	state.LastGoodRevision = to
	begin(state, to)
	s.record(api.ActionUndo, r.Revision, to)
	return nil
}

// restart changes every pod template. What the stages have shown so far was about pods that have not restarted.
func (s *steering) restart(Request) error {
	if err := CheckRestart(s.bar); err != nil {
		return err
	}
	state := s.state
	state.Restart = digest(api.AnnotationRestart, s.bar.Annotations[api.AnnotationRestart])
	if state.Resend != nil {
		beginResend(state)
	} else if PhaseOf(state) == PhaseStaging {
		leaveStages(state)
	}
	s.record(api.ActionRestart, state.Revision, "")
	return nil
}

func (s *steering) openWindows(r Request) error {
	err := CheckNow(s.bar, s.state, r.Revision)
	if err == nil {
		s.state.OpenFor = r.Revision
		s.record(api.ActionNow, r.Revision, "")
	}
	return err
}

func (s *steering) approve(r Request) error {
	stage, err := StageToApprove(s.bar, s.state, r)
	if err == nil {
		s.state.ApprovedStages = append(s.state.ApprovedStages, stage)
		s.record(api.ActionApprove, r.Revision, stage)
	}
	return err
}

// Unapproved lists, in order, the stages ahead that need an approval and have none.
func Unapproved(spec *api.Rollout, s *api.RolloutState) []string {
	if spec == nil {
		return nil
	}
	var names []string
	for _, stage := range spec.Stages {
		if !approved(stage, s) && !slices.Contains(s.PassedStages, stage.Name) {
			names = append(names, stage.Name)
		}
	}
	return names
}

func approved(stage api.Stage, s *api.RolloutState) bool {
	needed := stage.Approval == api.ApprovalManual || stage.Name == s.UncheckedStage
	return !needed || slices.Contains(s.ApprovedStages, stage.Name)
}

// take acts on the request in an annotation, the first time that it sees that value.
func (s *steering) take(annotation string, act func(Request) error) {
	value := s.bar.Annotations[annotation]
	if value == "" || Handled(s.state, annotation, value) {
		return
	}
	s.remember(digest(annotation, value))
	s.state.Refusal = ""
	if err := act(ParseRequest(value)); err != nil {
		s.state.Refusal = text.Message(fmt.Sprintf("%s=%s was refused: %v", annotation, text.Clip(value, 64), err))
	}
}

// remember notes a request as handled. To make room it forgets the oldest that is not still on the
// Bar, where it would then act again.
func (s *steering) remember(request string) {
	handled := s.state.HandledRequests
	if len(handled) >= maxHandled {
		oldest := max(0, slices.IndexFunc(handled, func(old string) bool {
			return !aboutPins(old) && !slices.ContainsFunc(oneOffs, func(key string) bool { return digest(key, s.bar.Annotations[key]) == old })
		}))
		handled = slices.Delete(handled, oldest, oldest+1)
	}
	handled = append(handled, request)
	s.state.HandledRequests = handled
}

// UndoneBecause is the BlockedBecause of a revision that a person has undone.
const UndoneBecause = "it was undone"
