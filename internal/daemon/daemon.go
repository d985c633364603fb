// Package daemon builds the controller-runtime manager that the hub and the agent each run in.
package daemon

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/barkeep-dev/barkeep/internal/fresh"
	"github.com/barkeep-dev/barkeep/internal/scheme"
)

// Options are the settings that the hub and the agent share.
type Options struct {
	// Namespace is the one that the process runs in.
	Namespace string
	// Workers is how many objects of a kind are reconciled at once. For Bars and Ingresses it is per namespace.
	Workers int
	// HealthAddress, MetricsAddress and PprofAddress are where to listen, or "0" for nowhere.
	HealthAddress, MetricsAddress, PprofAddress string
}

// NewManager returns a manager with health probes, and metrics over TLS for authorized readers.
func NewManager(config *rest.Config, o Options, options ctrl.Options) (ctrl.Manager, error) {
	options.Scheme = scheme.New()
	options.HealthProbeBindAddress = o.HealthAddress
	options.PprofBindAddress = o.PprofAddress
	options.Metrics = server.Options{BindAddress: o.MetricsAddress, SecureServing: true, FilterProvider: filters.WithAuthenticationAndAuthorization}
	options.GracefulShutdownTimeout = new(20 * time.Second)
	config = rest.CopyConfig(config)
	config.Wrap(fresh.Lists)
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("caches", syncedOnce(mgr.GetCache().WaitForCacheSync)))
}

// syncedOnce passes from the first time that the cache has synced. Controllers add to the cache as
// they start, as on winning the election, and that must not take a ready pod out of its Service.
func syncedOnce(waitForSync func(context.Context) bool) healthz.Checker {
	var synced atomic.Bool
	return func(r *http.Request) error {
		ctx, cancel := context.WithTimeout(r.Context(), 500*time.Millisecond)
		defer cancel()
		if !synced.Load() && !waitForSync(ctx) {
			return errors.New("the caches have not synced")
		}
		synced.Store(true)
		return nil
	}
}

// HasLabel selects the objects that have a label, with any value.
func HasLabel(key string) labels.Selector {
	requirement, err := labels.NewRequirement(key, selection.Exists, nil)
	utilruntime.Must(err)
	return labels.NewSelector().Add(*requirement)
}

// Trim returns a cache transform that changes each object of type T in place.
func Trim[T any](trim func(T)) toolscache.TransformFunc {
	return func(obj any) (any, error) {
		if typed, ok := obj.(T); ok {
			trim(typed)
		}
		return obj, nil
	}
}
