package policyreport

import (
	"context"
	"errors"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/changes"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/internal/named"
)

// debounce is how long changes to a cluster are gathered before its report is looked at.
const debounce = 2 * time.Second

// publish runs a controller until ctx ends.
func (p *Publisher) publish(ctx context.Context) error {
	r := &reconciler{cache: p.cache, store: &store{client: p.reports, format: p.format, clock: p.clock}, off: p.off}
	return named.RunController(ctx, p.format.controller, p.workers, r, func(q named.Queue) error {
		r.queue = q
		return p.feed(ctx, r)
	})
}

// feed fills the reconciler's queue until ctx ends. It returns once every Bar's marks are known:
// a report made before that would be written twice.
func (p *Publisher) feed(ctx context.Context, r *reconciler) error {
	reports, err := named.Watch(ctx, p.metadata, p.format.resource, Name, r.wake)
	if err != nil {
		return err
	}
	if r.store.seen = reports.GetStore(); !toolscache.WaitForCacheSync(ctx.Done(), reports.HasSynced) {
		return ctx.Err()
	}
	if p.off {
		return nil // Each report that exists has woken its cluster.
	}
	if err := errors.Join(
		changes.Follow(ctx, p.cache, func(c changes.Change[api.Bar]) { r.barChanged(ctx, c) }),
		changes.Follow(ctx, p.cache, func(c changes.Change[api.BarWork]) { r.wake(c.Object().Namespace) }),
		changes.Follow(ctx, p.cache, func(c changes.Change[clusterv1.ManagedCluster]) { r.wake(c.Object().Name) }),
		changes.Follow(ctx, p.cache, func(c changes.Change[addonv1alpha1.ManagedClusterAddOn]) { r.wake(c.Object().Namespace) }),
	); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Publishing reports")
	return r.markAll(ctx)
}

// wake has a cluster's report looked at soon.
func (r *reconciler) wake(cluster string) {
	r.queue.AddAfter(ctrl.Request{NamespacedName: client.ObjectKey{Name: cluster}}, debounce)
}

// barChanged wakes nothing for the change in a Bar's status that follows a cluster's health.
func (r *reconciler) barChanged(ctx context.Context, c changes.Change[api.Bar]) {
	if c.Initial {
		return
	}
	key, existence := client.ObjectKeyFromObject(c.Object()), c.Before == nil || c.After == nil
	if existence || fleet.MarksChanged(c.Before, c.After) {
		// Sooner than the reports, which then take in the new marks with the same write.
		r.queue.AddAfter(ctrl.Request{NamespacedName: key}, debounce/2)
	}
	if existence || fleet.RowsChanged(c.Before, c.After) {
		works, err := r.worksOf(ctx, key)
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot tell which reports a Bar is in", "bar", key)
		}
		for cluster := range works {
			r.wake(cluster)
		}
	}
}
