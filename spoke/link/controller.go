package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/fresh"
	"github.com/barkeep-dev/barkeep/internal/queue"
	"github.com/barkeep-dev/barkeep/spoke/gate"
	"github.com/barkeep-dev/barkeep/spoke/internal/access"
	"github.com/barkeep-dev/barkeep/spoke/internal/checks"
	"github.com/barkeep-dev/barkeep/spoke/internal/plan"
	"github.com/barkeep-dev/barkeep/spoke/objects"
)

// reconciler copies one BarWork's spec to its AppliedBar, and that one's status back. A BarWork that
// is missing is no order, so it never deletes anything. It lasts for one connection.
type reconciler struct {
	*Link
	hub     client.Client
	works   fresh.Reader
	applied *fresh.Reader
	trials  *checks.Runner
	notes   sync.Map // name to *notes
	// unsent holds the names of the works whose last status could not be written.
	unsent sync.Map
	// connected is done by the first heartbeat that arrives.
	connected sync.Once
}

// notes is what is kept of a work between reconciles.
type notes struct {
	// recorded is when the last order that reached the AppliedBar was issued.
	recorded time.Time
	// heldSince is when a report that can wait was first held back.
	heldSince time.Time
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	work := &barWork{}
	if err := r.works.Get(ctx, client.ObjectKey{Namespace: r.ClusterName, Name: req.Name}, work); apierrors.IsNotFound(err) {
		r.notes.Delete(req.Name)
		r.unsent.Delete(req.Name)
		r.Board.Forget(req.Name)
		r.trials.Forget(req.Name)
		return ctrl.Result{}, nil
	} else if err != nil || work.says(api.OutcomeRemoved) {
		return ctrl.Result{}, err
	}
	stored, _ := r.notes.LoadOrStore(req.Name, &notes{})
	n := stored.(*notes)

	var status *answer
	var err error
	r.Gate.Pass(func(*gate.State) { status, err = r.record(ctx, work, n) })
	if err != nil && !queue.Raced(err) {
		status = verdict(api.OutcomeFailed, api.ReasonApplyFailed, err.Error())
	}
	if status == nil {
		return queue.Result(r.Clock.Now(), time.Time{}, err)
	}
	status.Trial = r.trials.Follow(work.head(), status.Outcome == api.OutcomeHealthy, work.Status.Trial)
	if work.large() {
		status.condense(&work.Status, work.Generation)
	}
	if status.Hash+status.RunningRevision == "" && (status.Outcome == api.OutcomeRefused || status.Outcome == api.OutcomeFailed) {
		status.RunningRevision = r.runningRevision(ctx, work.Name)
	}
	next, sendErr := r.report(ctx, work, status, n)
	if status.recheck {
		next = queue.Soonest(next, r.Clock.Now().Add(progressDelay))
	}
	return queue.Result(r.Clock.Now(), next, errors.Join(err, sendErr))
}

// record brings the AppliedBar to the work's spec, unless it must refuse, and returns the status to report.
func (r *reconciler) record(ctx context.Context, work *barWork, n *notes) (*answer, error) {
	spec, err := work.decode()
	if err == nil && spec.State != api.StatePresent {
		// The watch may not show that an order was taken back. For some seconds after the CRD is
		// upgraded, it also drops the fields that are new.
		live := &barWork{}
		r.works.Doubt(client.ObjectKeyFromObject(work))
		if err := r.works.Get(ctx, client.ObjectKeyFromObject(work), live); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		*work = *live
		spec, err = work.decode()
	}
	applied, readErr := r.appliedAt(ctx, work)
	if readErr != nil {
		return nil, readErr
	}
	if err != nil {
		return unsupported(err), nil
	}
	order := spec.State != api.StatePresent
	var refusal error
	if access.Level(spec, r.ClusterWide) != api.LevelCluster {
		refusal = r.CheckNamespace(spec.Source.Namespace)
	}
	switch {
	case order && applied == nil && (refusal != nil || spec.State == api.StateReleased || n.recorded.Equal(spec.IssuedAt.Time)):
		return r.confirmRemoval(ctx, work.Name)
	case order && applied != nil && applied.Spec.State == api.StatePresent && spec.IssuedAt.Before(&applied.Spec.IssuedAt):
		return verdict(api.OutcomeRefused, api.ReasonStaleOrder, "the order to remove it is older than the spec that the cluster holds, "+
			"as after restoring a backup: select the cluster again, or confirm with `barkeep prune`"), nil
	case refusal != nil && !order && (applied == nil || applied.Spec.Level == ""): // One with a level lists what it lets go of.
		way := plan.WayToLevel(spec.Source.Namespace, spec.Level, api.LevelCluster)
		return verdict(api.OutcomeRefused, api.ReasonNamespaceRefused, refusal.Error()+"; or "+way), nil
	}

	if applied == nil || !sameSpec(&applied.Spec, spec) {
		if _, err := objects.Parse(spec); err != nil && !order {
			return unsupported(err), nil
		}
		if !order {
			if refusal := r.checkWindow(applied, spec); refusal != nil {
				return refusal, nil
			}
			if refusal, err := r.checkEnvelopes(ctx, spec); refusal != nil || err != nil {
				return refusal, err
			}
		} else if waiting, err := r.checkDependents(ctx, spec); waiting != nil || err != nil {
			return waiting, err
		}
		if applied, err = r.write(ctx, applied, spec); err != nil {
			return nil, err
		}
	}
	if order {
		n.recorded = spec.IssuedAt.Time
	}
	return r.statusOf(applied), nil
}

// appliedAt returns a work's AppliedBar, or nil. It first gives it the work's level if that is lower,
// since a revocation must take effect even if the rest of the work is refused.
func (r *reconciler) appliedAt(ctx context.Context, work *barWork) (*api.AppliedBar, error) {
	applied := &api.AppliedBar{}
	if err := r.applied.Get(ctx, client.ObjectKey{Name: work.Name}, applied); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the AppliedBar: %w", err)
	}
	if api.LevelNone.Covers(applied.Spec.Level) {
		return applied, nil
	}
	lowered := applied.Spec
	lowered.Level = lowered.Level.AtMost(work.level())
	if lowered.Level == applied.Spec.Level {
		return applied, nil
	}
	return r.write(ctx, applied, &lowered)
}

// runningRevision returns what a cluster stays on when a work does not reach its AppliedBar, if that is known.
func (r *reconciler) runningRevision(ctx context.Context, name string) string {
	applied := &api.AppliedBar{}
	if r.LocalCache.Get(ctx, client.ObjectKey{Name: name}, applied, client.UnsafeDisableDeepCopy) != nil {
		return ""
	}
	return cmp.Or(applied.Status.AppliedRevision, applied.Status.SettledRevision)
}

func sameSpec(a, b *api.WorkSpec) bool {
	if !reflect.DeepEqual(a.Secrets, b.Secrets) { // The hash does not cover all of an envelope.
		return false
	}
	return a.State == b.State && a.IssuedAt.Equal(&b.IssuedAt) && (reflect.DeepEqual(a, b) || canonical.WorkHash(*a) == canonical.WorkHash(*b))
}

// confirmRemoval answers an order, once the API server agrees that the AppliedBar is gone.
func (r *reconciler) confirmRemoval(ctx context.Context, name string) (*answer, error) {
	if err := r.Local.Get(ctx, client.ObjectKey{Name: name}, &api.AppliedBar{}); !apierrors.IsNotFound(err) {
		return nil, err // If it is the cache that lags, its event is on the way.
	}
	removed, left := verdict(api.OutcomeRemoved, api.ReasonRemoved, ""), r.Board.Left(name)
	removed.Kept, removed.KeptCount = left.Kept, left.KeptCount
	return removed, nil
}

func (r *reconciler) write(ctx context.Context, applied *api.AppliedBar, spec *api.WorkSpec) (*api.AppliedBar, error) {
	exists := applied != nil
	if !exists {
		applied = &api.AppliedBar{}
		applied.Name = spec.Source.WorkName()
	} else if err := r.handOver(ctx, applied, spec); err != nil {
		return nil, err
	}
	applied.Labels, applied.Spec = labels.Merge(applied.Labels, spec.Source.WorkLabels()), *spec
	applied.Spec.NotAfter, applied.Spec.Trial = nil, nil // These are the link's alone.
	var err error
	if exists {
		applied.ManagedFields = []metav1.ManagedFieldsEntry{{}} // Ends their tracking, which slows every write.
		err = r.Local.Update(ctx, applied)
	} else {
		err = r.Local.Create(ctx, applied)
	}
	if r.applied.Wrote(applied, err) != nil {
		return nil, fmt.Errorf("writing the AppliedBar: %w", err)
	}
	ctrl.LoggerFrom(ctx).Info("Received", "state", spec.State, "revision", spec.Revision)
	return applied, nil
}

// handOver stores in an AppliedBar's status what must outlive its spec, before that is replaced.
func (r *reconciler) handOver(ctx context.Context, applied *api.AppliedBar, next *api.WorkSpec) error {
	inventory, previous := objects.Handover(applied, next), plan.Retain(applied, next)
	if inventory == nil && previous == nil {
		return nil
	}
	before := applied.DeepCopy()
	if inventory != nil {
		applied.Status.Inventory = inventory
	}
	if previous != nil {
		applied.Status.PreviousManifests = previous
	}
	err := r.Local.Status().Patch(ctx, applied, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if r.applied.Wrote(applied, err) != nil {
		return fmt.Errorf("completing the AppliedBar's status: %w", err)
	}
	return nil
}
