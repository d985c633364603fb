package named

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/barkeep-dev/barkeep/internal/queue"
)

// Queue is a controller's queue.
type Queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// RunController runs a controller until ctx ends, and may be called again afterwards. Nothing is reconciled
// before feed has returned. A request with a namespace names a Bar, and one without names a cluster.
func RunController(ctx context.Context, name string, workers int, r reconcile.Reconciler, feed func(Queue) error) error {
	log := ctrl.LoggerFrom(ctx)
	options := queue.Options(workers)
	options.Reconciler, options.SkipNameValidation = r, new(true)
	options.LogConstructor = func(req *ctrl.Request) logr.Logger {
		switch {
		case req == nil:
			return log.V(1)
		case req.Namespace == "":
			return log.WithValues("cluster", req.Name)
		}
		return log.WithValues("bar", req.String())
	}
	// The source waits for as long as the CRD takes to be served.
	options.CacheSyncTimeout = 100 * 365 * 24 * time.Hour
	c, err := controller.NewUnmanaged(name, options)
	if err != nil {
		return err
	}
	if err := c.Watch(source.Func(func(_ context.Context, q Queue) error { return feed(q) })); err != nil {
		return err
	}
	return c.Start(ctx)
}
