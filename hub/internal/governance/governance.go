// Package governance shows each Bar as a Policy of OCM's policy framework.
//
// The framework computes a Policy's status on its cluster, and overwrites the hub's copy with that.
// So the hub's verdicts travel in the spec: they are kept in a ConfigMap, where the Policy's hub
// templates look them up. The hub writes a status itself only where no cluster can.
package governance

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/utils/clock"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/changes"
	"github.com/barkeep-dev/barkeep/hub/internal/named"
)

const (
	controllerName = "governance"
	// debounce is how long changes to a Bar are gathered before its Policy is looked at.
	debounce = 2 * time.Second
)

// AddTo adds the controller to a manager. It runs on the leader, while the hub has the Policy CRD.
func AddTo(mgr ctrl.Manager, clk clock.PassiveClock, workers int) error {
	meta, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	objects, err := dynamic.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	log := ctrl.Log.WithValues("controller", controllerName)
	run := func(ctx context.Context) {
		r := &reconciler{cache: mgr.GetCache(), store: &store{client: objects}, clock: clk}
		err := named.RunController(ctx, controllerName, workers, r, func(q named.Queue) error {
			return feed(ctx, mgr.GetCache(), r.store, q)
		})
		// Policies are an extra: their failure must not stop the hub.
		if err != nil && ctx.Err() == nil {
			log.Error(err, "Cannot publish Policies")
		}
	}
	absent := func() {
		log.Info("Waiting for OCM's policy framework", "crd", policies.resource.GroupResource().String())
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		return named.WhileDefined(ctrl.LoggerInto(ctx, log), meta, policies.resource.GroupResource(), run, absent)
	}))
}

// feed queues Bars until ctx ends. Each Bar and each Policy that exists is queued at the start.
func feed(ctx context.Context, hub cache.Cache, s *store, q named.Queue) error {
	wake := func(bar client.ObjectKey) { q.AddAfter(ctrl.Request{NamespacedName: bar}, debounce) }
	wakeSource := func(w *api.BarWork) {
		if source := w.Spec.Source; source.Kind == api.SourceBar {
			wake(client.ObjectKey{Namespace: source.Namespace, Name: source.Name})
		}
	}
	wakeCluster := func(name string, initial bool) {
		if initial {
			return
		}
		var works api.BarWorkList
		if err := hub.List(ctx, &works, client.InNamespace(name), client.UnsafeDisableDeepCopy); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot tell which Bars are on a cluster", "cluster", name)
		}
		for i := range works.Items {
			wakeSource(&works.Items[i])
		}
	}
	if err := errors.Join(
		s.watch(ctx, wake),
		changes.Follow(ctx, hub, func(c changes.Change[api.Bar]) { wake(client.ObjectKeyFromObject(c.Object())) }),
		changes.Follow(ctx, hub, func(c changes.Change[api.BarWork]) { wakeSource(c.Object()) }),
		changes.Follow(ctx, hub, func(c changes.Change[clusterv1.ManagedCluster]) { wakeCluster(c.Object().Name, c.Initial) }),
		changes.Follow(ctx, hub, func(c changes.Change[addonv1alpha1.ManagedClusterAddOn]) {
			wakeCluster(c.Object().Namespace, c.Initial)
		}),
	); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Publishing Policies")
	return nil
}
