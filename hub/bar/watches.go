package bar

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

const (
	// debounce is how long events about clusters and their reports are gathered before a Bar is looked at.
	debounce = 200 * time.Millisecond
	// configDebounce lets a ConfigMap and a Bar that are applied together make one revision.
	configDebounce = 500 * time.Millisecond
	// delayPerSlot keeps the plans for a large fleet's reports to a small part of the hub's time.
	delayPerSlot = 100 * time.Microsecond
)

// reportDelay is how long reports are gathered for a Bar. That is longer while each takes a plan for many clusters.
func (r *Reconciler) reportDelay(request ctrl.Request) time.Duration {
	m, known := r.memories.Load(request.NamespacedName)
	if !known {
		return debounce
	}
	return max(debounce, time.Duration(m.(*memory).unsettledSlots.Load())*delayPerSlot)
}

// SetupWithManager adds the controller to a manager.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, workers int) error {
	r.bars.Cache, r.bars.Live = r.Client, r.Live
	ctx, indexer := context.Background(), mgr.GetFieldIndexer()
	if err := errors.Join(indexer.IndexField(ctx, &api.Bar{}, dependsOnField, dependencyNames), revision.Index(ctx, indexer)); err != nil {
		return err
	}
	when := func(p ...predicate.Predicate) builder.Predicates {
		return builder.WithPredicates(append(p, queue.NotAtStart)...)
	}
	// The namespace of a cluster-scoped object is empty, which stands for all.
	inItsNamespace := func(ctx context.Context, obj client.Object) []ctrl.Request { return r.barsIn(ctx, obj.GetNamespace()) }
	nearby := queue.After(debounce, inItsNamespace)
	all := queue.After(debounce, func(ctx context.Context, _ client.Object) []ctrl.Request { return r.barsIn(ctx, "") })
	inside := queue.After(debounce, func(ctx context.Context, ns client.Object) []ctrl.Request { return r.barsIn(ctx, ns.GetName()) })
	isCluster, inCluster := r.roster.follow(client.Object.GetName), r.roster.follow(client.Object.GetNamespace)
	deletions := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	}

	b := ctrl.NewControllerManagedBy(mgr).WithOptions(queue.FairOptions(workers, queue.ByNamespace)).
		WithLogConstructor(func(req *ctrl.Request) logr.Logger {
			log := mgr.GetLogger().WithValues("controller", "bar")
			if req != nil {
				log = log.WithValues("bar", req.String())
			}
			return log
		}).
		For(&api.Bar{}, builder.WithPredicates(queue.Changed(barChanged))).
		Watches(&api.BarWork{}, queue.AfterEach(r.reportDelay, r.barsAroundWork)).
		Watches(&api.Bar{}, handler.EnqueueRequestsFromMapFunc(r.barsAroundBar), when(queue.Changed(specChanged))).
		Watches(&api.Bar{}, queue.After(debounce, r.barsSharingSecrets), when(queue.Changed(gatesChanged))).
		Watches(&clusterv1.ManagedCluster{}, all, when(isCluster, queue.Changed(clusterChanged))).
		Watches(&clusterv1.ManagedCluster{}, queue.After(debounce, r.barsWithTerms), when(isCluster, queue.Changed(termsChanged))).
		Watches(&addonv1alpha1.ManagedClusterAddOn{}, all, when(inCluster, queue.Changed(addonChanged))).
		Watches(&api.BarAgent{}, all, when(inCluster, queue.Changed(agentChanged))).
		Watches(&api.BarGrant{}, handler.EnqueueRequestsFromMapFunc(r.grantees), when()).
		Watches(&clusterv1beta2.ManagedClusterSet{}, all, when(queue.Changed(specChanged))).
		Watches(&clusterv1beta2.ManagedClusterSetBinding{}, nearby, when(queue.Changed(specChanged))).
		Watches(&clusterv1beta1.Placement{}, nearby, when()).
		Watches(&clusterv1beta1.PlacementDecision{}, nearby, when()).
		Watches(&corev1.ConfigMap{}, queue.After(configDebounce, inItsNamespace), when()).
		WatchesRawSource(source.Func(r.onSecrets)).
		Watches(&networkingv1.Ingress{}, queue.After(debounce, r.barsBehind), when(queue.Changed(routingChanged))).
		Watches(&corev1.Namespace{}, inside, when(queue.Changed(podSecurityChanged))).
		Watches(&appsv1.ControllerRevision{}, queue.After(debounce, barOfRevision), when(deletions))
	if err := r.watchProtection(mgr, b); err != nil {
		return err
	}
	return b.Complete(r)
}

func (r *Reconciler) barsIn(ctx context.Context, namespace string) []ctrl.Request {
	var bars api.BarList
	if err := r.Client.List(ctx, &bars, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list Bars")
	}
	requests := make([]ctrl.Request, len(bars.Items))
	for i := range bars.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&bars.Items[i])
	}
	return requests
}

// grantees returns the Bars of a grant's namespace, and those that are gone but have left works.
func (r *Reconciler) grantees(ctx context.Context, grant client.Object) []ctrl.Request {
	r.forgetRevokedSecrets(ctx, grant.GetName())
	requests := r.barsIn(ctx, grant.GetName())
	var works api.BarWorkList
	ofNamespace := client.MatchingLabels{api.LabelNamespace: grant.GetName()}
	if err := r.Client.List(ctx, &works, ofNamespace, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list BarWorks")
	}
	for i := range works.Items {
		requests = append(requests, barOfWork(ctx, &works.Items[i])...)
	}
	return requests
}

func agentChanged(before, after *api.BarAgent) bool {
	return !slices.Equal(before.Status.Features, after.Status.Features) ||
		!reflect.DeepEqual(before.Status.Keys, after.Status.Keys)
}

func barOfWork(_ context.Context, obj client.Object) []ctrl.Request {
	if source := obj.(*api.BarWork).Spec.Source; source.Kind == api.SourceBar {
		return queue.For(source.Namespace, source.Name)
	}
	return nil
}

func barOfRevision(_ context.Context, obj client.Object) []ctrl.Request {
	return queue.For(obj.GetNamespace(), obj.GetLabels()[api.LabelRevisionOf])
}

func specChanged(before, after client.Object) bool {
	return before.GetGeneration() != after.GetGeneration()
}

func barChanged(before, after *api.Bar) bool {
	return specChanged(before, after) || !maps.Equal(before.Annotations, after.Annotations) ||
		slices.Contains(before.Finalizers, api.Finalizer) && !slices.Contains(after.Finalizers, api.Finalizer)
}

// clusterChanged is true for what matters to every Bar.
func clusterChanged(before, after *clusterv1.ManagedCluster) bool {
	addon := &addonv1alpha1.ManagedClusterAddOn{}
	was, is := targets.NewCluster(before, addon), targets.NewCluster(after, addon)
	was.Annotations, was.Claims = is.Annotations, is.Claims
	return !reflect.DeepEqual(was, is)
}

// termsChanged is true for what matters only to variables, windows and drains.
func termsChanged(before, after *clusterv1.ManagedCluster) bool {
	return !maps.Equal(before.Annotations, after.Annotations) || !slices.Equal(before.Status.ClusterClaims, after.Status.ClusterClaims)
}

// barsWithTerms returns the Bars that have variables, windows or a spread, or that may be on a revision with variables.
func (r *Reconciler) barsWithTerms(ctx context.Context, _ client.Object) []ctrl.Request {
	var bars api.BarList
	if err := r.Client.List(ctx, &bars, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list Bars")
	}
	var requests []ctrl.Request
	for i := range bars.Items {
		bar := &bars.Items[i]
		if len(bar.Spec.Variables)+len(bar.Spec.Windows) > 0 || bar.Spec.Spread != nil || bar.Status.Rollout.Revision != bar.Status.Rollout.SpecRevision {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(bar)})
		}
	}
	return requests
}

func addonChanged(before, after *addonv1alpha1.ManagedClusterAddOn) bool {
	cluster := &clusterv1.ManagedCluster{}
	return !reflect.DeepEqual(targets.NewCluster(cluster, before), targets.NewCluster(cluster, after))
}

func podSecurityChanged(before, after *corev1.Namespace) bool {
	return before.Labels[kinds.PodSecurityLabel] != after.Labels[kinds.PodSecurityLabel]
}
