package ingress

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

const (
	// namespaceField indexes the BarWorks that hold Services by their source's namespace.
	namespaceField = "spec.source.namespace"
	// settle is how long events about clusters and their reports are gathered before an Ingress is looked at.
	settle = 500 * time.Millisecond
)

// SetupWithManager adds the controller to a manager.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager, workers int) error {
	r.ingresses.Cache, r.ingresses.Live = r.Client, r.Live
	if err := mgr.GetFieldIndexer().IndexField(ctx, &api.BarWork{}, namespaceField, func(obj client.Object) []string {
		if w := obj.(*api.BarWork); len(work.Services(w)) > 0 {
			return []string{w.Spec.Source.Namespace}
		}
		return nil
	}); err != nil {
		return err
	}
	ours := predicate.NewPredicateFuncs(func(obj client.Object) bool { return render.IsManaged(obj.(*networkingv1.Ingress)) })
	all := queue.After(settle, func(ctx context.Context, _ client.Object) []ctrl.Request { return r.ingressesIn(ctx, "") })
	inside := queue.After(settle, func(ctx context.Context, ns client.Object) []ctrl.Request {
		return r.ingressesIn(ctx, ns.GetName())
	})
	later := builder.WithPredicates(queue.NotAtStart)
	return ctrl.NewControllerManagedBy(mgr).WithOptions(queue.FairOptions(workers, queue.ByNamespace)).
		For(&networkingv1.Ingress{}, builder.WithPredicates(r.witness.watchDeletions(), ours, queue.Changed(ingressChanged))).
		Watches(&api.BarWork{}, queue.After(settle, r.concerned)).
		Watches(&clusterv1.ManagedCluster{}, all, later).
		Watches(&addonv1alpha1.ManagedClusterAddOn{}, all, later).
		Watches(&clusterv1beta2.ManagedClusterSet{}, all, later).
		Watches(&clusterv1beta2.ManagedClusterSetBinding{}, all, later).
		Watches(&corev1.Namespace{}, inside, builder.WithPredicates(queue.NotAtStart, queue.Changed(podSecurityChanged))).
		Complete(r)
}

func ingressChanged(before, after *networkingv1.Ingress) bool {
	return !equality.Semantic.DeepEqual(before.Spec, after.Spec) || !maps.Equal(before.Annotations, after.Annotations) ||
		after.DeletionTimestamp != nil || len(after.Finalizers) < len(before.Finalizers) || render.IsSource(before) != render.IsSource(after)
}

func podSecurityChanged(before, after *corev1.Namespace) bool {
	return before.Labels[kinds.PodSecurityLabel] != after.Labels[kinds.PodSecurityLabel]
}

// concerned returns the Ingress that a BarWork is a copy of, or those that may route to it.
// It tells the latter of an order.
func (r *Reconciler) concerned(ctx context.Context, obj client.Object) []ctrl.Request {
	w := obj.(*api.BarWork)
	source := w.Spec.Source
	if source.Kind == api.SourceIngress {
		return queue.For(source.Namespace, source.Name)
	}
	requests := r.ingressesIn(ctx, source.Namespace)
	for _, request := range requests {
		r.witness.sawWork(request.NamespacedName, w)
	}
	return requests
}

func (r *Reconciler) ingressesIn(ctx context.Context, namespace string) []ctrl.Request {
	var list networkingv1.IngressList
	if err := r.Client.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list Ingresses")
	}
	var requests []ctrl.Request
	for i := range list.Items {
		if ingress := &list.Items[i]; render.IsManaged(ingress) {
			requests = append(requests, queue.For(ingress.Namespace, ingress.Name)...)
		}
	}
	return requests
}
