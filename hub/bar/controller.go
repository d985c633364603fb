// Package bar reconciles Bars: it sends each to its clusters, removes it from those it has left,
// and sums up what they report.
package bar

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/secrets"
	"github.com/barkeep-dev/barkeep/hub/liveness"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/fresh"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// Reconciler reconciles Bars.
type Reconciler struct {
	Client   client.Client
	Live     client.Reader
	Works    *work.Store
	Liveness *liveness.Monitor
	Recorder events.EventRecorder
	Clock    clock.PassiveClock
	// RemovalDelay is how long a cluster must stay deselected before the Bar is removed from it.
	RemovalDelay time.Duration
	// TrustAfter is how long a staged revision must be healthy before it is the last good one.
	TrustAfter time.Duration
	// StorageBudget is how many bytes of manifests one Bar's works may hold, or 0 for any number.
	StorageBudget int64
	// Secrets reads those that travel. With nil, none does.
	Secrets *secrets.Store

	bars     fresh.Reader
	roster   roster
	backlog  backlog
	heavy    queue.HeavyLane
	memories sync.Map // client.ObjectKey to *memory
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	leave, err := r.heavy.Enter(ctx, req.Namespace, r.templateSize(ctx, req.NamespacedName))
	if err != nil {
		return ctrl.Result{}, err
	}
	defer leave()

	var next time.Time
	bar, err := r.get(ctx, req.NamespacedName)
	switch {
	case apierrors.IsNotFound(err):
		r.memories.Delete(req.NamespacedName)
		r.backlog.drop(req.NamespacedName)
		next, err = r.sweep(ctx, api.Source{Kind: api.SourceBar, Namespace: req.Namespace, Name: req.Name})
	case err != nil:
	case bar.DeletionTimestamp != nil:
		r.memoryOf(bar).settled = nil // It holds the values of Secrets.
		r.backlog.drop(req.NamespacedName)
		next, err = r.finalize(ctx, bar)
	default:
		next, err = r.deliver(ctx, bar)
	}
	return queue.Result(r.Clock.Now(), next, err)
}

// templateSize returns the size of a Bar's pod template, or 0.
func (r *Reconciler) templateSize(ctx context.Context, key client.ObjectKey) int {
	bar := &api.Bar{}
	if r.Client.Get(ctx, key, bar, client.UnsafeDisableDeepCopy) != nil {
		return 0
	}
	return bar.Spec.Template.Size()
}

// get reads a Bar. A new leader's cache may lack the last one's final decision, so the first read
// of a Bar that can have one is live.
func (r *Reconciler) get(ctx context.Context, key client.ObjectKey) (*api.Bar, error) {
	bar := &api.Bar{}
	err := r.bars.Get(ctx, key, bar)
	if _, known := r.memories.Load(key); err == nil && !known && bar.Spec.Rollout != nil {
		r.bars.Doubt(key)
		bar = &api.Bar{}
		err = r.bars.Get(ctx, key, bar)
	}
	return bar, err
}

// sweep clears the orders that a Bar left behind, as they are carried out. Its other BarWorks stay:
// a missing Bar is no order.
func (r *Reconciler) sweep(ctx context.Context, source api.Source) (time.Time, error) {
	works, err := r.Works.List(ctx, source)
	if err != nil {
		return time.Time{}, err
	}
	changes := works.Sweep()
	if err := r.withRevocations(ctx, source.Namespace, works, changes); err != nil {
		return time.Time{}, err
	}
	gone := &api.Bar{ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: source.Name}}
	out := r.apply(ctx, gone, works, changes)
	return r.again(out), out.Err()
}

// again returns now if a batch left changes undone.
func (r *Reconciler) again(out work.Outcome) time.Time {
	if out.More {
		return r.Clock.Now()
	}
	return time.Time{}
}

func (r *Reconciler) setFinalizer(ctx context.Context, bar *api.Bar, change func(client.Object, string) bool) error {
	before := bar.DeepCopy()
	if !change(bar, api.Finalizer) {
		return nil
	}
	err := r.Client.Patch(ctx, bar, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if r.bars.Wrote(bar, err) != nil {
		return fmt.Errorf("setting the finalizer: %w", err)
	}
	return nil
}

func sourceOf(bar *api.Bar) api.Source {
	return api.Source{Kind: api.SourceBar, Namespace: bar.Namespace, Name: bar.Name}
}
