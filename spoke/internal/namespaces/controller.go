// Package namespaces keeps the namespaces that the agent made at the Pod Security level that their works ask for.
package namespaces

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/daemon"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/queue"
	"github.com/barkeep-dev/barkeep/spoke/gate"
	"github.com/barkeep-dev/barkeep/spoke/internal/pause"
	"github.com/barkeep-dev/barkeep/spoke/internal/podsecurity"
)

// gateRecheck is how soon a change that found the gate closed is tried again.
const gateRecheck = 5 * time.Second

// Reconciler reconciles one namespace, named by the request. It reads only from the cache.
type Reconciler struct {
	Cache  client.Reader
	Client client.Writer
	Gate   *gate.Gate
	Clock  clock.PassiveClock
	// Floor is the least level, or empty for none.
	Floor string
	// CheckNamespace returns an error for a namespace that the agent must not change.
	CheckNamespace func(string) error
}

// Cached limits a cache to the namespaces that enforce a level, and to what the reconciler reads of them.
func Cached() cache.ByObject {
	return cache.ByObject{Label: daemon.HasLabel(kinds.PodSecurityLabel), Transform: daemon.Trim(podsecurity.Trim)}
}

// SetupWithManager adds the controller to a manager whose cache holds namespaces as Cached says.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	itsNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []ctrl.Request {
		return queue.For("", obj.(*api.AppliedBar).Spec.Source.Namespace)
	})
	specOrPause := queue.Changed(func(before, after *api.AppliedBar) bool {
		return before.Generation != after.Generation ||
			before.Annotations[api.AnnotationPausedUntil] != after.Annotations[api.AnnotationPausedUntil]
	})
	return ctrl.NewControllerManagedBy(mgr).Named("namespace").WithOptions(queue.Options(1)).
		For(&corev1.Namespace{}).
		Watches(&api.AppliedBar{}, itsNamespace, builder.WithPredicates(specOrPause, queue.NotAtStart)).
		Complete(r)
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	ns := &corev1.Namespace{}
	if err := r.Cache.Get(ctx, req.NamespacedName, ns); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	current, own := podsecurity.Own(ns)
	if !own || ns.DeletionTimestamp != nil || r.CheckNamespace(ns.Name) != nil {
		return ctrl.Result{}, nil
	}
	now := r.Clock.Now()
	works, next, err := r.unpausedWorks(ctx, ns.Name, now)
	if err != nil {
		return ctrl.Result{}, err
	}
	// A namespace with no work holds only what the agent has let go of, or has been told to leave alone.
	if want := podsecurity.Follow(current, works, r.Floor); len(works) > 0 && want.Level != current.Level {
		if !r.Gate.State().Open {
			next = now.Add(gateRecheck)
		}
		r.Gate.Pass(func(*gate.State) { err = r.set(ctx, ns, want) })
	}
	return queue.Result(now, next, err)
}

// unpausedWorks returns the works of a namespace that are not paused, and when the next pause ends.
func (r *Reconciler) unpausedWorks(ctx context.Context, namespace string, now time.Time) ([]*api.WorkSpec, time.Time, error) {
	var list api.AppliedBarList
	inNamespace := client.MatchingLabels{api.LabelNamespace: namespace}
	if err := r.Cache.List(ctx, &list, inNamespace, client.UnsafeDisableDeepCopy); err != nil {
		return nil, time.Time{}, fmt.Errorf("listing AppliedBars: %w", err)
	}
	var works []*api.WorkSpec
	var next time.Time
	for i := range list.Items {
		if state := pause.Of(&list.Items[i], now); state.Paused {
			next = queue.Soonest(next, state.Until)
		} else {
			works = append(works, &list.Items[i].Spec)
		}
	}
	return works, next, nil
}

// set changes a namespace only if it is as it was read, since someone may have taken its level over.
func (r *Reconciler) set(ctx context.Context, ns *corev1.Namespace, want podsecurity.Setting) error {
	patch := client.MergeFromWithOptions(ns.DeepCopy(), client.MergeFromWithOptimisticLock{})
	podsecurity.Set(ns, want)
	if err := r.Client.Patch(ctx, ns, patch); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("setting the Pod Security level of namespace %s: %w", ns.Name, err))
	}
	ctrl.LoggerFrom(ctx).Info("Changed the namespace's Pod Security level", "enforce", want.Level)
	return nil
}
