package ingress

import (
	"slices"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// witness keeps what watch events show, and what may be gone from the cache by the time of a reconcile.
// It is safe for concurrent use.
type witness struct {
	mu sync.Mutex
	// orders holds, for each Ingress, the routes whose Bars were seen ordered away since it was last reconciled.
	orders map[client.ObjectKey]sets.Set[route]
	// deletions holds the policy that each Ingress's deletion asked for.
	deletions sync.Map // types.UID to api.RemovalPolicy
}

// sawWork notes an order for an Ingress. The BarWork is deleted as soon as the agent has answered.
func (w *witness) sawWork(ingress client.ObjectKey, backend *api.BarWork) {
	if claim(backend) != orderedAway {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.orders == nil {
		w.orders = map[client.ObjectKey]sets.Set[route]{}
	}
	if w.orders[ingress] == nil {
		w.orders[ingress] = sets.New[route]()
	}
	for _, service := range work.Services(backend) {
		w.orders[ingress].Insert(route{backend.Namespace, service})
	}
}

// takeOrders returns and forgets the orders that were noted for an Ingress.
func (w *witness) takeOrders(ingress client.ObjectKey) sets.Set[route] {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer delete(w.orders, ingress)
	return w.orders[ingress]
}

// watchDeletions passes every event, and notes how each Ingress is deleted. The garbage collector takes
// the finalizer of `--cascade=orphan` off within moments.
func (w *witness) watchDeletions() predicate.Funcs {
	note := func(obj client.Object) bool {
		switch {
		case obj.GetDeletionTimestamp() == nil:
		case slices.Contains(obj.GetFinalizers(), metav1.FinalizerOrphanDependents):
			w.deletions.Store(obj.GetUID(), api.RemovalKeep)
		default:
			w.deletions.LoadOrStore(obj.GetUID(), api.RemovalDelete)
		}
		return true
	}
	forget := func(uid types.UID) bool {
		w.deletions.Delete(uid)
		return true
	}
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return note(e.Object) },
		UpdateFunc: func(e event.UpdateEvent) bool { return note(e.ObjectNew) },
		DeleteFunc: func(e event.DeleteEvent) bool { return forget(e.Object.GetUID()) },
	}
}

// policyOf returns what becomes of the copies of an Ingress that is deleted or has another class.
// It is not known while the deletion's event is still on its way.
func (w *witness) policyOf(ingress *networkingv1.Ingress) (policy api.RemovalPolicy, known bool) {
	if ingress.DeletionTimestamp == nil {
		return api.RemovalDelete, true
	}
	seen, known := w.deletions.Load(ingress.UID)
	policy, _ = seen.(api.RemovalPolicy)
	return policy, known
}
