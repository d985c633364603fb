package cluster

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// Expirer deletes the LogRequests that their readers have left behind.
type Expirer struct {
	Client client.Client
	Clock  clock.PassiveClock
}

// SetupWithManager adds the controller to a manager. It caches no log lines.
func (e *Expirer) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).WithOptions(queue.Options(1)).For(&api.LogRequest{}, builder.OnlyMetadata).Complete(e)
}

// Reconcile implements reconcile.Reconciler.
func (e *Expirer) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	request := &metav1.PartialObjectMetadata{}
	request.SetGroupVersionKind(api.GroupVersion.WithKind("LogRequest"))
	if err := e.Client.Get(ctx, req.NamespacedName, request); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	now := e.Clock.Now()
	if expiry := request.CreationTimestamp.Add(api.LogRequestLifetime); now.Before(expiry) {
		return queue.Result(now, expiry, nil)
	}
	return queue.Result(now, time.Time{}, client.IgnoreNotFound(e.Client.Delete(ctx, request, client.Preconditions{UID: &request.UID})))
}
