// Package logrelay answers tenants' PodLogRequests. It passes each on to its cluster's agent as a
// LogRequest, which a tenant may not make, and copies the answer back.
package logrelay

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

const (
	// annotationFor, on a LogRequest, is the namespace/name of the PodLogRequest that it was made for.
	annotationFor = "barkeep.dev/relayed-for"
	// workers is how many requests of one namespace are handled at once.
	workers = 2
)

// Relay reconciles PodLogRequests.
type Relay struct {
	Client client.Client
	// Live reads requests, of which the cache has only the metadata, so that it holds no log lines.
	Live  client.Reader
	Clock clock.PassiveClock

	quota quota
}

// SetupWithManager adds the controller to a manager.
func (r *Relay) SetupWithManager(mgr ctrl.Manager) error {
	asker := func(_ context.Context, relayed client.Object) []ctrl.Request {
		namespace, name, found := strings.Cut(relayed.GetAnnotations()[annotationFor], "/")
		if !found {
			return nil
		}
		return queue.For(namespace, name)
	}
	return ctrl.NewControllerManagedBy(mgr).
		WithOptions(queue.FairOptions(workers, queue.ByNamespace)).
		For(&api.PodLogRequest{}, builder.OnlyMetadata).
		WatchesMetadata(&api.LogRequest{}, handler.EnqueueRequestsFromMapFunc(asker)).
		Complete(r)
}

// Reconcile implements reconcile.Reconciler.
func (r *Relay) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	next, err := r.advance(ctx, req.NamespacedName)
	return queue.Result(r.Clock.Now(), next, client.IgnoreNotFound(err))
}

// advance takes a request one step further, and returns when the next is due if no event comes.
func (r *Relay) advance(ctx context.Context, key client.ObjectKey) (time.Time, error) {
	request := &api.PodLogRequest{}
	err := r.Live.Get(ctx, key, request)
	if client.IgnoreNotFound(err) != nil {
		return time.Time{}, fmt.Errorf("reading the request: %w", err)
	}
	if held, found := r.quota.find(key); found && (held.uid != request.UID || request.Status.Answered) {
		if err := r.withdraw(ctx, key, held); err != nil {
			return time.Time{}, err
		}
	}
	expiry := request.CreationTimestamp.Add(api.LogRequestLifetime)
	switch {
	case err != nil:
		return time.Time{}, nil
	case !r.Clock.Now().Before(expiry):
		return time.Time{}, r.Client.Delete(ctx, request, client.Preconditions{UID: &request.UID})
	case request.Status.Answered:
		return expiry, nil
	}
	due, err := r.ask(ctx, request)
	if refused, ok := errors.AsType[refusal](err); ok {
		err = r.answer(ctx, request, refused.status())
	}
	return queue.Soonest(due, expiry), err
}

// ask passes a request on once its turn has come, and copies the answer once there is one.
// Until its turn, it returns when that is.
func (r *Relay) ask(ctx context.Context, request *api.PodLogRequest) (due time.Time, err error) {
	key := client.ObjectKeyFromObject(request)
	held, found := r.quota.find(key)
	if !found {
		if held, err = r.admit(ctx, request); err != nil {
			return time.Time{}, err
		}
	}
	if r.Clock.Now().Before(held.due) {
		return held.due, nil
	}
	relayed := &api.LogRequest{}
	switch err = r.Live.Get(ctx, held.relayed(), relayed); {
	case apierrors.IsNotFound(err):
		relayed = held.logRequest()
		relayed.Annotations = map[string]string{annotationFor: key.String()}
		relayed.Spec = request.Spec.LogRequestSpec
		err = r.Client.Create(ctx, relayed)
	case err == nil && relayed.Status.Answered:
		err = r.answer(ctx, request, api.PodLogRequestStatus{LogRequestStatus: relayed.Status})
	}
	return time.Time{}, err
}

// answer stores a status. An update is refused if the request has since been made again under its name.
func (r *Relay) answer(ctx context.Context, request *api.PodLogRequest, status api.PodLogRequestStatus) error {
	request.Status = status
	return r.Client.Status().Update(ctx, request)
}

// withdraw deletes what was passed on for a request, and frees its place.
func (r *Relay) withdraw(ctx context.Context, request client.ObjectKey, held ticket) error {
	if err := r.Client.Delete(ctx, held.logRequest()); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting LogRequest %s: %w", held.relayed(), err)
	}
	r.quota.release(request)
	return nil
}

// logRequest returns the LogRequest for a ticket, with only its name.
func (t ticket) logRequest() *api.LogRequest {
	return &api.LogRequest{ObjectMeta: metav1.ObjectMeta{Namespace: t.cluster, Name: t.relayed().Name}}
}
