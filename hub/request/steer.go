package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Steering is an approve, retry, undo or restart that made sense for the Bar as it was read.
type Steering struct {
	annotation string
	request    rollout.Request
	// outcome says what came of it, given the state in which the hub has handled it.
	outcome func(*api.RolloutState) (string, error)
	// lagging, if set, is true of a Bar that has handled the request and still shows what it is to mend.
	lagging func(*api.Bar) bool
	// serial, if set, is the one that the rollout must have when the request is stored.
	serial *int32
	// next, if set, is made once this request has succeeded.
	next *Steering
}

var errOvertaken = errors.New("the rollout moved on before the hub saw the request: see `barkeep rollout status`")

// Send makes the request and waits for the hub. It returns a sentence on what happened, and the
// Bar as it is then. ctx must have a deadline.
func (s *Steering) Send(ctx context.Context, c client.Client, key client.ObjectKey) (string, *api.Bar, error) {
	bar, err := s.store(ctx, c, key)
	if err != nil {
		return "", nil, err
	}
	if s.lagging != nil && !bar.Spec.Suspend && bar.Status.Rollout.Refusal == "" {
		bar = awaitBriefly(ctx, c, bar, s.lagging)
	}
	state := &bar.Status.Rollout.RolloutState
	sentence, err := s.outcome(state)
	if errors.Is(err, errOvertaken) && state.Refusal != "" {
		err = errors.New(state.Refusal)
	}
	if err == nil && s.next != nil {
		more, bar, err := s.next.Send(ctx, c, key)
		if err != nil {
			return "", nil, fmt.Errorf("%s But no stage was approved: %w", sentence, err)
		}
		return sentence + " " + more, bar, nil
	}
	if bar.Spec.Suspend {
		sentence += " Nothing is sent while spec.suspend is true."
	}
	return sentence, bar, err
}

// store puts the request on the Bar, and returns that once the hub has handled it.
func (s *Steering) store(ctx context.Context, c client.Client, key client.ObjectKey) (*api.Bar, error) {
	request := s.request
	request.Nonce = rand.String(6)
	handled := func(bar *api.Bar) bool {
		return rollout.Handled(&bar.Status.Rollout.RolloutState, s.annotation, request.String())
	}
	if s.serial == nil {
		return annotate(ctx, c, key, s.annotation, request.String(), handled)
	}
	// The annotation names no serial, so it is stored only on a version of the Bar that has the right one.
	for {
		bar, err := Get(ctx, c, key)
		if err == nil {
			err = checkSerial(bar, *s.serial)
		}
		if err == nil {
			bar, err = annotateAt(ctx, c, key, bar.ResourceVersion, s.annotation, request.String(), handled)
		}
		if !apierrors.IsConflict(err) {
			return bar, err
		}
	}
}

// Request returns what would be asked: the revision, with the stage to approve or the revision to return to.
func (s *Steering) Request() rollout.Request { return s.request }

// AtSerial has Send refuse the request unless status.rollout.serial is that one.
func (s *Steering) AtSerial(serial int32) { s.serial = &serial }

func checkSerial(bar *api.Bar, serial int32) error {
	if state := &bar.Status.Rollout.RolloutState; state.Serial != serial {
		return fmt.Errorf("the rollout is of %s, with serial %d, not %d: see `barkeep rollout status %s`",
			rollout.Subject(state), state.Serial, serial, args(bar))
	}
	return nil
}

var errDeleting = errors.New("the Bar is being deleted")

// steerable refuses a Bar that the hub cannot move forwards.
func steerable(bar *api.Bar) error {
	if bar.DeletionTimestamp != nil {
		return errDeleting
	}
	if c := meta.FindStatusCondition(bar.Status.Conditions, api.ConditionStalled); c != nil && specStalls(c.Reason) {
		return fmt.Errorf("the hub takes no request but an undo until this is fixed: %s", c.Message)
	}
	return nil
}

// specStalls reports whether a reason is one for which the hub will not send a Bar's spec at all.
func specStalls(reason string) bool {
	return slices.Contains([]string{
		api.ReasonInvalidSpec, api.ReasonConfigMapMissing, api.ReasonStorageBudget, api.ReasonInvalidPin, api.ReasonDependencyCycle,
	}, reason)
}

// Approve lets the revision under way into a stage, by default the one that waits. If pinned is
// set, it must be that revision.
func Approve(bar *api.Bar, stage, pinned string) (*Steering, error) {
	if err := steerable(bar); err != nil {
		return nil, err
	}
	state := &bar.Status.Rollout.RolloutState
	aim := state.Revision
	first, err := rollout.StageToApprove(bar, state, rollout.Request{Revision: cmp.Or(pinned, aim), Argument: stage})
	if err != nil {
		return nil, err
	}
	if stage == "" && !slices.Contains(rollout.Unapproved(bar.Spec.Rollout, state), state.Stage) {
		return nil, fmt.Errorf("no stage waits for approval yet: to approve one ahead of its turn, pass --stage %s", first)
	}
	stage = cmp.Or(stage, state.Stage)
	outcome := func(after *api.RolloutState) (string, error) {
		if after.Revision != aim || rollout.UnderWay(after) && !slices.Contains(after.ApprovedStages, stage) {
			return "", errOvertaken
		}
		return fmt.Sprintf("Approved %s for stage %s.", rollout.Subject(state), stage), nil
	}
	request := rollout.Request{Revision: aim, Argument: stage}
	steering := &Steering{annotation: api.AnnotationApprove, request: request, outcome: outcome}
	if state.Resend != nil {
		steering.AtSerial(state.Serial) // The reply names this resend.
	}
	return steering, nil
}

// Retry releases the spec's revision if it is blocked, or a resend that is halted. With or without
// those, it has the Jobs that have failed run again.
func Retry(bar *api.Bar) (*Steering, error) {
	if err := steerable(bar); err != nil {
		return nil, err
	}
	state := &bar.Status.Rollout.RolloutState
	halted := rollout.Blocked(state) || rollout.PhaseOf(state) == rollout.PhaseHalted
	if failure := jobFailure(bar); failure != nil && !halted {
		return rerun(bar, failure), nil
	}
	aim, err := rollout.RetryTarget(bar, state)
	if err != nil {
		return nil, err
	}
	outcome := func(after *api.RolloutState) (string, error) {
		const again = "revision %s is blocked again because %s; fix that first, or change the spec"
		switch {
		case after.SpecRevision != bar.Status.Rollout.SpecRevision:
			return "", errOvertaken
		case after.BlockedRevision == aim:
			return "", fmt.Errorf(again, aim, after.BlockedBecause)
		case after.Resend != nil && after.Resend.HaltedBecause != "":
			return "", fmt.Errorf(again, aim, after.Resend.HaltedBecause)
		}
		return fmt.Sprintf("Revision %s is rolling out again.", aim), nil
	}
	return &Steering{annotation: api.AnnotationRetry, request: rollout.Request{Revision: aim}, outcome: outcome}, nil
}

// rerun is the retry of a Bar that is not blocked, and whose Job has failed on some clusters.
func rerun(bar *api.Bar, failure *api.Problem) *Steering {
	aim := bar.Status.Rollout.SpecRevision
	outcome := func(after *api.RolloutState) (string, error) {
		if after.SpecRevision != aim || after.Refusal != "" {
			return "", errOvertaken
		}
		return fmt.Sprintf("The failed Jobs run again on %s.", text.NamesOf(failure.Clusters, int(failure.Count))), nil
	}
	return &Steering{
		annotation: api.AnnotationRetry, request: rollout.Request{Revision: aim}, outcome: outcome,
		lagging: func(after *api.Bar) bool { return jobFailure(after) != nil },
	}
}

// jobFailure returns the problem of the clusters on which a Job has failed, or nil.
func jobFailure(bar *api.Bar) *api.Problem {
	for i := range bar.Status.Problems {
		if p := &bar.Status.Problems[i]; p.Reason == api.ReasonJobFailed {
			return p
		}
	}
	return nil
}

// Undo blocks the spec's revision and returns to an earlier one, by default the last that was
// rolled out. It calls history only if the Bar's status does not say which that is.
func Undo(bar *api.Bar, to string, history func() (revision.History, error)) (*Steering, error) {
	if bar.DeletionTimestamp != nil {
		return nil, errDeleting
	}
	from := bar.Status.Rollout.SpecRevision
	to, err := undoTarget(bar, to, sync.OnceValues(history))
	if err != nil {
		return nil, err
	}
	outcome := func(after *api.RolloutState) (string, error) {
		if after.BlockedRevision != from || after.Revision != to {
			return "", errOvertaken
		}
		return fmt.Sprintf("Every cluster is going back to revision %s. The spec's revision %s is blocked until `barkeep rollout retry %s`.", to, from, args(bar)), nil
	}
	request := rollout.Request{Revision: from, Argument: to}
	return &Steering{annotation: api.AnnotationUndo, request: request, outcome: outcome}, nil
}

// undoTarget checks the revision to return to, or if there is none picks it.
func undoTarget(bar *api.Bar, named string, history func() (revision.History, error)) (string, error) {
	var readErr error
	read := func() revision.History {
		var h revision.History
		h, readErr = history()
		return h
	}
	to, err := rollout.UndoTarget(bar, &bar.Status.Rollout.RolloutState, named, rollout.History{
		Stored:        func(hash string) bool { return read().Find(hash) != nil },
		RolledOut:     func(hash string) bool { return read().WasRolledOut(hash) },
		LastRolledOut: func(except ...string) string { return read().LastRolledOutHash(except...) },
	})
	if err := cmp.Or(readErr, err); err != nil || named == "" {
		return to, err
	}
	_, err = read().Find(to).Decode()
	return to, err
}

func args(bar *api.Bar) string { return text.BarArgs(bar.Namespace, bar.Name) }
