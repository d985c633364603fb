package link

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/queue"
	"github.com/barkeep-dev/barkeep/internal/text"
	"github.com/barkeep-dev/barkeep/internal/version"
)

const (
	// progressDelay is how long mere progress waits to be reported. It is often overtaken by the result.
	progressDelay = time.Second
	// silentDelay is how long it waits if it has not even pods to count.
	silentDelay = 30 * time.Second
	// checkDelay is how long the hub's last word on a work stands while the agent checks it afresh.
	checkDelay = 10 * time.Second
)

// answer is what the agent has to say about a work.
type answer struct {
	api.WorkStatus
	// unchecked is true if it stands in for a stored status that may be out of date.
	unchecked bool
	// recheck is true if no event tells when it changes.
	recheck bool
}

func verdict(outcome api.Outcome, reason, message string) *answer {
	return &answer{WorkStatus: api.WorkStatus{Outcome: outcome, Reason: reason, Message: text.Message(message)}}
}

func unsupported(err error) *answer {
	return verdict(api.OutcomeRefused, api.ReasonUnsupported, fmt.Sprintf("agent %s changed nothing; upgrade it, or do without this: %v", version.Get(), err))
}

// delay returns how long the hub can do without the answer, given what it was last told.
func (a *answer) delay(work *barWork) time.Duration {
	switch {
	case a.unchecked:
		return checkDelay
	case a.Outcome != api.OutcomeProgressing || a.recheck || work.says(api.OutcomeHealthy) || work.says(api.OutcomeFailed):
		return 0
	case a.Pods == nil && a.Step == nil && len(a.Objects) == 0: // The hub already takes the work as pending.
		return silentDelay
	}
	return progressDelay
}

// condense leaves out of a large work's answer what changes while the outcome does not, given what
// the hub was last told. Each write stores the whole work again.
func (a *answer) condense(told *api.WorkStatus, generation int64) {
	if a.Outcome == api.OutcomeProgressing && a.Reason == api.ReasonProgressing && !a.unchecked && !a.recheck {
		a.Pods, a.OwnPods, a.Objects, a.ObjectCount, a.Message = nil, nil, nil, 0, "under way"
		if a.Step != nil {
			a.Message = fmt.Sprintf("step %d is under way", *a.Step)
		}
	}
	if a.Outcome == api.OutcomeFailed {
		a.Pods = nil // A spread goes by ownPods, so those stay.
		// Those that have failed come first.
		if i := slices.IndexFunc(a.Objects, func(o api.ObjectStatus) bool { return o.Outcome != api.OutcomeFailed }); i >= 0 {
			a.Objects, a.ObjectCount = a.Objects[:i], int32(i)
		}
	}
	if told.ObservedGeneration == generation && told.Outcome == a.Outcome && told.Reason == a.Reason {
		a.Repairs, a.LastRepair = told.Repairs, told.LastRepair
		if sameOutcomes(a.Trial, told.Trial) {
			a.Trial = told.Trial
		}
	}
}

// sameOutcomes reports whether two reports on a trial differ at most in their values and counts.
func sameOutcomes(a, b *api.TrialStatus) bool {
	same := func(x, y api.CheckResult) bool { return x.Outcome == y.Outcome && x.Message == y.Message }
	return a != nil && b != nil && a.ID == b.ID && slices.EqualFunc(a.Checks, b.Checks, same)
}

// statusOf returns an AppliedBar's status if it is known to be true of the spec, else progress.
func (r *reconciler) statusOf(applied *api.AppliedBar) *answer {
	status, post := applied.Status.WorkStatus, r.Board.Get(applied.Name)
	checked := post != nil && post.UID == applied.UID && post.Gate == r.Gate.State()
	if checked {
		status = post.Status
	}
	switch {
	case status.ObservedGeneration != applied.Generation:
		return &answer{WorkStatus: api.WorkStatus{
			Outcome: api.OutcomeProgressing, Reason: api.ReasonProgressing, Message: "received",
			SettledRevision: status.SettledRevision, Repairs: status.Repairs, LastRepair: status.LastRepair, Addresses: status.Addresses,
		}}
	case !checked:
		status.Outcome, status.Reason, status.Message = api.OutcomeProgressing, api.ReasonProgressing, "the agent is checking the cluster"
	}
	return &answer{WorkStatus: status, unchecked: !checked}
}

// report writes a status to the hub, or returns when to try again if it can wait.
func (r *reconciler) report(ctx context.Context, work *barWork, a *answer, n *notes) (time.Time, error) {
	status := &a.WorkStatus
	status.ObservedGeneration = work.Generation
	now := r.Clock.Now()
	if !equality.Semantic.DeepEqual(status, &work.Status) {
		if n.heldSince.IsZero() {
			n.heldSince = now
		}
		if due := n.heldSince.Add(a.delay(work)); now.Before(due) {
			return due, nil
		}
		if err := r.send(ctx, work, status); err != nil {
			return time.Time{}, err
		}
	}
	n.heldSince = time.Time{}
	r.unsent.Delete(work.Name)
	return time.Time{}, nil
}

func (r *reconciler) send(ctx context.Context, work *barWork, status *api.WorkStatus) error {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, err := json.Marshal([]operation{{"replace", "/metadata/resourceVersion", work.ResourceVersion}, {"add", "/status", status}})
	if err != nil {
		return err
	}
	if err := r.works.Wrote(work, r.hub.Status().Patch(ctx, work, client.RawPatch(types.JSONPatchType, patch))); client.IgnoreNotFound(err) != nil {
		if !queue.Raced(err) {
			r.unsent.Store(work.Name, true)
		}
		return fmt.Errorf("reporting to the hub: %w", err)
	}
	if status.Outcome == api.OutcomeRefused {
		ctrl.LoggerFrom(ctx).Info("Refused", "reason", status.Reason, "message", status.Message)
	}
	return nil
}

// truthful reports whether the hub may go on believing what it has been told: no status is stuck,
// and every work that it takes for healthy is.
func (r *reconciler) truthful(ctx context.Context) (bool, error) {
	for range r.unsent.Range {
		return false, nil
	}
	var works barWorkList
	if err := r.works.Cache.List(ctx, &works, client.UnsafeDisableDeepCopy); err != nil {
		return false, err
	}
	for i := range works.Items {
		if work := &works.Items[i]; work.says(api.OutcomeHealthy) {
			applied := &api.AppliedBar{}
			if err := r.applied.Cache.Get(ctx, client.ObjectKey{Name: work.Name}, applied, client.UnsafeDisableDeepCopy); err != nil {
				return false, client.IgnoreNotFound(err)
			}
			if status := r.statusOf(applied); status.Outcome != api.OutcomeHealthy || status.Hash != work.Status.Hash {
				return false, nil
			}
		}
	}
	return true, nil
}
