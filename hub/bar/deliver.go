package bar

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/hub/world"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// errAbandoned ends a pass whose Bar has been deleted meanwhile. That event brings the next.
var errAbandoned = errors.New("the Bar has been deleted")

// pass is one reconcile of a living Bar.
type pass struct {
	*Reconciler
	bar    *api.Bar
	memory *memory
	// plan is nil until there is one that may be shown.
	plan    *delivery.Plan
	changes work.Changes
	out     work.Outcome
	// amended takes the place of a plan if only a few clusters of a settled Bar have news.
	amended *delivery.Settled
	// reported is true once the plan's status is stored.
	reported bool
	// recorded is true once the history is as the plan needs it, or cannot be made so.
	recorded bool
}

// deliver takes a living Bar one step towards its spec. Whatever goes wrong, it ends by storing a
// status that says so. It returns when to look again.
func (r *Reconciler) deliver(ctx context.Context, bar *api.Bar) (time.Time, error) {
	p := &pass{Reconciler: r, bar: bar, memory: r.memoryOf(bar)}
	err := p.act(ctx)
	switch {
	case p.amended != nil:
		return p.reportAmended(ctx)
	case errors.Is(err, errAbandoned):
		return time.Time{}, nil
	case p.plan == nil && queue.Raced(err):
		return time.Time{}, err
	case p.plan == nil:
		return time.Time{}, errors.Join(err, r.writeStatus(ctx, bar, summary.Unknown(bar, hubError(err), r.Clock.Now())))
	}
	next, statusErr := p.report(ctx)
	err = errors.Join(err, statusErr)
	if err == nil && p.reported && len(p.changes) == 0 {
		p.memory.settled = p.plan.Settled()
	}
	slots := len(p.plan.Slots)
	if p.memory.settled != nil {
		slots = 0
	}
	p.memory.unsettledSlots.Store(int64(slots))
	return next, err
}

// act makes the plan and its writes, unless the last plan can be amended.
func (p *pass) act(ctx context.Context) error {
	settled := p.memory.settled
	p.memory.settled = nil
	if err := p.setFinalizer(ctx, p.bar, controllerutil.AddFinalizer); err != nil {
		return err
	}
	snapshot, specErr := p.gather(ctx, p.bar, p.memory)
	if snapshot == nil {
		return specErr
	}
	if specErr == nil && settled != nil && settled.Amend(snapshot) {
		p.amended = settled
		return nil
	}
	plan, err := p.newPlan(ctx, snapshot)
	if err != nil {
		return err
	}

	// A decision that a new leader could not work out again is stored before it is acted on. Any
	// other is stored afterwards, which keeps two writes out of an edit's way.
	var historyErr error
	if plan.Decisive() {
		historyErr = p.recordHistory(ctx, plan)
		if historyErr != nil && queue.Raced(historyErr) {
			return historyErr
		}
		if historyErr != nil {
			snapshot.Stall = hubError(historyErr) // Nothing new is sent that could not be rolled back to.
			if plan, err = p.newPlan(ctx, snapshot); err != nil {
				return err
			}
		}
		if err := p.writeStatus(ctx, p.bar, summary.Status(p.bar, plan.Summary())); err != nil {
			return err
		}
	}

	confirmErr := p.confirmOrders(ctx, plan)
	p.plan, p.changes = plan, plan.Changes()
	p.out = p.apply(ctx, p.bar, snapshot.Works, p.changes)
	p.memory.plan = plan.Record(p.out)
	return errors.Join(specErr, historyErr, confirmErr, p.out.Err())
}

// newPlan makes a plan, unless the Bar is deleted while that is still rendering.
func (p *pass) newPlan(ctx context.Context, snapshot *delivery.Snapshot) (*delivery.Plan, error) {
	watch := &deletionWatch{reconciler: p.Reconciler, bar: p.bar, due: p.Clock.Now().Add(deletionCheckInterval)}
	snapshot.Catalog.Abandoned = func() bool { return watch.deleted(ctx) }
	plan := delivery.New(snapshot)
	snapshot.Catalog.Abandoned = nil
	if watch.seen {
		return nil, errAbandoned
	}
	return plan, nil
}

// confirmOrders takes out of the plan each order that a plan made from live reads does not bear out.
func (p *pass) confirmOrders(ctx context.Context, plan *delivery.Plan) error {
	if plan.Orders().Len() == 0 {
		return nil
	}
	live := *plan.Snapshot
	live.Bar = &api.Bar{}
	err := p.Live.Get(ctx, client.ObjectKeyFromObject(p.bar), live.Bar)
	if err == nil {
		live.World, err = world.Read(ctx, p.Live, live.Bar)
	}
	if err != nil {
		plan.KeepOrders(nil)
		return fmt.Errorf("confirming removals: %w", err)
	}
	if live.Bar.UID != p.bar.UID || live.Bar.Generation != p.bar.Generation || live.Bar.DeletionTimestamp != nil {
		plan.KeepOrders(nil)
		return nil
	}
	plan.KeepOrders(delivery.New(&live).Orders())
	return nil
}

// report stores the history and then the status that names it, unless they can wait.
func (p *pass) report(ctx context.Context) (time.Time, error) {
	next := queue.Soonest(p.plan.Next(), p.again(p.out))
	in := p.plan.Summary()
	status := summary.Status(p.bar, in)
	wait := patience(p.bar, p.plan.Catalog.Revision, len(p.changes), p.out, &status)
	if p.plan.Moved && p.out.Err() == nil {
		wait = max(wait, debounce) // Other Bars' replacements come first.
	}
	if until := p.backlog.hold(client.ObjectKeyFromObject(p.bar), p.Clock.Now(), wait); !until.IsZero() {
		return queue.Soonest(next, until), nil
	}
	historyErr := p.recordHistory(ctx, p.plan)
	if historyErr != nil && queue.Raced(historyErr) {
		return next, historyErr
	}
	if historyErr != nil {
		// The status names no revision that is not stored.
		in.Wait, in.Rollout, in.Notices = hubError(historyErr), p.bar.Status.Rollout, p.bar.Status.Notices
		status = summary.Status(p.bar, in)
	}
	if err := errors.Join(historyErr, p.writeStatus(ctx, p.bar, status)); err != nil {
		return next, err
	}
	p.reported = true
	return next, p.pruneHistory(ctx, p.plan)
}

// reportAmended stores the status of a Bar that is still settled.
func (p *pass) reportAmended(ctx context.Context) (time.Time, error) {
	p.memory.settled = p.amended
	return p.amended.Next, p.writeStatus(ctx, p.bar, summary.Status(p.bar, p.amended.Summary))
}

// hubError describes what the hub cannot do for a Bar.
func hubError(err error) summary.Cause {
	return summary.Cause{Reason: api.ReasonHubError, Message: "the hub controller keeps trying: " + err.Error()}
}
