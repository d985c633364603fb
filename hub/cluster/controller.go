// Package cluster reconciles each cluster's addon: its agent's access to the hub, whether the agent
// is heard from, and what is left on the hub when it goes.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/liveness"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/fresh"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// Reconciler reconciles one cluster, named by the request.
type Reconciler struct {
	Client   client.Client
	Live     client.Reader
	Works    *work.Store
	Liveness *liveness.Monitor
	Clock    clock.PassiveClock

	// leases never shows an older Lease after a newer, which would pass for a heartbeat.
	leases fresh.Reader
}

// SetupWithManager adds the controller to a manager.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, workers int) error {
	r.leases.Cache, r.leases.Live = r.Client, r.Live
	byName := &handler.EnqueueRequestForObject{}
	byNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []ctrl.Request {
		return queue.For("", obj.GetNamespace())
	})
	existence := builder.WithPredicates(queue.Changed(func(_, _ client.Object) bool { return false }))
	return ctrl.NewControllerManagedBy(mgr).Named("cluster").WithOptions(queue.Options(workers)).
		WithLogConstructor(func(req *ctrl.Request) logr.Logger {
			log := mgr.GetLogger().WithValues("controller", "cluster")
			if req != nil {
				log = log.WithValues("cluster", req.Name)
			}
			return log
		}).
		Watches(&clusterv1.ManagedCluster{}, byName, existence).
		Watches(&addonv1alpha1.ManagedClusterAddOn{}, byNamespace).
		Watches(&coordinationv1.Lease{}, byNamespace).
		Watches(&rbacv1.RoleBinding{}, byNamespace).
		Watches(&api.BarAgent{}, byNamespace).
		Watches(&api.BarWork{}, byNamespace, existence).
		Complete(r)
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var next time.Time
	addon, _, err := read(ctx, r.Client, req.Name)
	switch {
	case err != nil:
	case addon == nil:
		err = r.cleanUp(ctx, req.Name)
	default:
		next, err = r.serve(ctx, addon)
	}
	return queue.Result(r.Clock.Now(), next, err)
}

// serve looks after a cluster that has the addon. Access comes last, so that the Lease is watched
// and the BarAgent exists by the time the agent can write them.
func (r *Reconciler) serve(ctx context.Context, addon *addonv1alpha1.ManagedClusterAddOn) (next time.Time, err error) {
	var heardVersion string
	lease, leaseErr := r.ensureLease(ctx, addon)
	lastHeard := r.Liveness.Heard(addon.Namespace)
	if lease != nil && r.Liveness.Observe(lease).Heard.After(lastHeard) {
		heardVersion = lease.Annotations[api.AnnotationVersion]
	}
	// A stale BarAgent goes before its agent is reported as connected.
	agentErr := r.ensureBarAgent(ctx, addon, heardVersion)
	if lease != nil {
		next, err = r.reportLiveness(ctx, addon, lease)
	}
	return next, errors.Join(leaseErr, agentErr, err, r.grantAccess(ctx, addon))
}

// read returns a cluster's addon, which is nil unless both exist, and whether the cluster does.
// The addon must not be changed.
func read(ctx context.Context, reader client.Reader, cluster string) (*addonv1alpha1.ManagedClusterAddOn, bool, error) {
	if err := reader.Get(ctx, client.ObjectKey{Name: cluster}, &clusterv1.ManagedCluster{}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, false, client.IgnoreNotFound(err)
	}
	addon := &addonv1alpha1.ManagedClusterAddOn{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: cluster, Name: api.AddonName}, addon, client.UnsafeDisableDeepCopy); err != nil {
		return nil, true, client.IgnoreNotFound(err)
	}
	return addon, true, nil
}

// reportLiveness keeps the addon's AgentConnected condition current.
func (r *Reconciler) reportLiveness(ctx context.Context, addon *addonv1alpha1.ManagedClusterAddOn, lease *coordinationv1.Lease) (time.Time, error) {
	current := meta.FindStatusCondition(addon.Status.Conditions, api.ConditionAgentConnected)
	judge := func() (metav1.Condition, time.Time) {
		return liveness.Judge(current, r.Liveness.Observe(lease), r.Liveness.Timeout, r.Clock.Now(), r.Liveness.Calm())
	}
	verdict, next := judge()
	unheard := verdict.Reason == api.ReasonAgentSilent || verdict.Reason == api.ReasonAwaitingHeartbeat
	if unheard && current.Reason != verdict.Reason {
		// The silence could be the watch's.
		r.leases.Doubt(client.ObjectKeyFromObject(lease))
		if err := r.leases.Get(ctx, client.ObjectKeyFromObject(lease), lease); err != nil {
			return time.Time{}, fmt.Errorf("reading the Lease: %w", err)
		}
		verdict, next = judge()
	}

	updated := addon.DeepCopy()
	if !meta.SetStatusCondition(&updated.Status.Conditions, verdict) {
		return next, nil
	}
	err := r.Client.Status().Patch(ctx, updated, client.MergeFromWithOptions(addon, client.MergeFromWithOptimisticLock{}))
	if err != nil && !apierrors.IsNotFound(err) {
		return next, fmt.Errorf("setting %s: %w", api.ConditionAgentConnected, err)
	}
	ctrl.LoggerFrom(ctx).Info("Agent's connection changed", "reason", verdict.Reason)
	return next, nil
}

// cleanUp revokes a cluster's access and clears its BarWorks. That deletes nothing on the cluster.
// Orders stay while the cluster exists, for an agent that is enabled again.
func (r *Reconciler) cleanUp(ctx context.Context, cluster string) error {
	var works api.BarWorkList
	if err := r.Client.List(ctx, &works, client.InNamespace(cluster), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing BarWorks: %w", err)
	}
	access, err := r.accessObjects(ctx, cluster)
	if err != nil || len(works.Items)+len(access) == 0 {
		r.Liveness.Forget(cluster)
		return err
	}
	addon, clusterExists, err := read(ctx, r.Live, cluster)
	if err != nil || addon != nil {
		return err // If it is the cache that lags, its event is on the way.
	}

	var errs []error
	for _, obj := range access {
		errs = append(errs, r.delete(ctx, obj))
	}
	for i := range works.Items {
		if w := &works.Items[i]; !clusterExists || w.Spec.State == api.StatePresent {
			errs = append(errs, r.Works.Delete(ctx, w))
			ctrl.LoggerFrom(ctx).Info("Clearing a BarWork; what it ran may be left on the cluster", "work", w.Name, "state", w.Spec.State)
		}
	}
	return errors.Join(errs...)
}
