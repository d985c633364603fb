// Package queue holds the rules by which Barkeep's controllers queue and retry their work.
package queue

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Options returns a controller's options. Each item backs off by itself, up to half a minute, so
// that a failing one delays no other; a reconcile that hangs or panics is an error like any other.
func Options(workers int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 30*time.Second),
		ReconciliationTimeout:   time.Minute,
		RecoverPanic:            new(true),
	}
}

// Result ends a reconcile that wants to run again at next, unless that is zero. Losing a race for
// an object is retried shortly and is no error.
func Result(now, next time.Time, err error) (reconcile.Result, error) {
	switch {
	case err != nil && Raced(err):
		return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
	case err != nil || next.IsZero():
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(next.Sub(now), time.Millisecond)}, nil
}

// Raced reports whether all that went wrong is that someone else wrote first.
func Raced(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !Raced(err) })
	}
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

// Soonest returns the earliest of the times that are not zero.
func Soonest(times ...time.Time) time.Time {
	var soonest time.Time
	for _, t := range times {
		if !t.IsZero() && (soonest.IsZero() || t.Before(soonest)) {
			soonest = t
		}
	}
	return soonest
}

// After enqueues the requests for an event after a delay, so that a burst costs one reconcile.
func After(delay time.Duration, requests handler.MapFunc) handler.EventHandler {
	return AfterEach(func(reconcile.Request) time.Duration { return delay }, requests)
}

// AfterEach is After with a delay for each request.
func AfterEach(delay func(reconcile.Request) time.Duration, requests handler.MapFunc) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	add := func(ctx context.Context, obj client.Object, q queue) {
		for _, request := range requests(ctx, obj) {
			q.AddAfter(request, delay(request))
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { add(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { add(ctx, e.ObjectNew, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { add(ctx, e.Object, q) },
	}
}

// For returns the request for one object.
func For(namespace, name string) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}}
}

// Changed passes creates, deletes, and the updates for which differ is true.
func Changed[T client.Object](differ func(before, after T) bool) predicate.Funcs {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.GetUID() != e.ObjectNew.GetUID() || differ(e.ObjectOld.(T), e.ObjectNew.(T))
	}}
}

// NotAtStart drops the events of an informer's first list, for objects that only wake others which
// are all queued at start anyway.
var NotAtStart = predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList }}
