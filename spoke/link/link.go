// Package link is the agent's connection to the hub: BarWorks come down it, and statuses and
// heartbeats go up. The rest of the agent works without it.
package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/fresh"
	"github.com/barkeep-dev/barkeep/internal/queue"
	"github.com/barkeep-dev/barkeep/spoke/board"
	"github.com/barkeep-dev/barkeep/spoke/gate"
	"github.com/barkeep-dev/barkeep/spoke/internal/checks"
	"github.com/barkeep-dev/barkeep/spoke/internal/keyring"
)

// errRestart ends a connection that has nothing wrong with it.
var errRestart = errors.New("reconnecting")

// Link keeps an agent connected to its hub.
type Link struct {
	ClusterName string
	// Kubeconfig is the path of the hub's kubeconfig. ExtraCA, if set, is that of a proxy's CA bundle.
	Kubeconfig, ExtraCA string
	Workers             int
	Clock               clock.PassiveClock

	// Local and LocalCache reach the agent's own cluster, and Probe checks that it answers.
	Local      client.Client
	LocalCache cache.Cache
	Probe      func(context.Context) error
	// Applied records each write of an AppliedBar, so that removals see specs that the cache lacks. It may be nil.
	Applied *fresh.Reader
	Gate    *gate.Gate
	Board   *board.Board
	// CheckNamespace returns an error for a namespace that the agent must not change.
	CheckNamespace func(string) error
	// ClusterWide lets works have the level Cluster, which may change any namespace.
	ClusterWide bool
	// Keys opens the envelopes. With nil, the agent publishes no key.
	Keys *keyring.Keyring
	// Metrics asks the sources of checks. With nil, the cluster has none.
	Metrics *checks.Client
	// ServeLogs answers LogRequests for as long as a connection lasts.
	ServeLogs func(context.Context, client.Client, cache.Cache) error
}

// Start connects again and again until ctx ends. Each connection begins with new credentials and an
// empty cache, which is all it takes to follow a rotation or a hub that was restored or replaced.
func (l *Link) Start(ctx context.Context) error {
	log := ctrl.Log.WithValues("controller", "link")
	ctx = ctrl.LoggerInto(ctx, log)
	initial := wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt32, Cap: 5 * time.Second}
	backoff, lastErr := initial, ""
	for {
		began := l.Clock.Now()
		err := l.connect(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, errRestart):
			log.Info("Reconnecting to the hub", "because", strings.TrimPrefix(err.Error(), errRestart.Error()+": "))
			continue
		case l.Clock.Since(began) > time.Minute:
			backoff, lastErr = initial, ""
		}
		if message := fmt.Sprint(err); message != lastErr {
			log.Error(err, "Not connected to the hub; this cluster is still being repaired")
			lastErr = message
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(backoff.Step()):
		}
	}
}

// connect serves one connection, and returns why it ended.
func (l *Link) connect(parent context.Context) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	hub, err := l.dial(func(_ context.Context, _ *toolscache.Reflector, err error) {
		if !apierrors.IsResourceExpired(err) && !errors.Is(err, io.EOF) {
			cancel(fmt.Errorf("watching the hub: %w", err)) // Sooner than the informer's own backoff.
		}
	})
	if err != nil {
		return err
	}
	defer hub.close()
	state := l.Gate.State()
	r := &reconciler{Link: l, hub: hub.Client}
	r.works.Cache, r.works.Live = hub.Cache, hub.Client
	r.applied = cmp.Or(l.Applied, &fresh.Reader{Cache: l.LocalCache, Live: l.Local})

	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.awaitChange(groupCtx, hub, state) })
	group.Go(func() error {
		lease := &coordinationv1.Lease{}
		first, stop := context.WithTimeout(groupCtx, 15*time.Second)
		defer stop()
		if err := hub.Client.Get(first, client.ObjectKey{Namespace: l.ClusterName, Name: api.HeartbeatLease}, lease); err != nil {
			return fmt.Errorf("reading the Lease that the hub controller makes for this cluster: %w", err)
		}
		group.Go(func() error { return l.ServeLogs(groupCtx, hub.Client, hub.logRequests) })
		if state.Open {
			group.Go(func() error { return hub.Cache.Start(groupCtx) })
			group.Go(func() error { return r.run(groupCtx, hub.Cache) })
		}
		if err := r.announce(groupCtx); err != nil {
			// The hub may be of release 0.1. Otherwise keepAnnounced tries again.
			ctrl.LoggerFrom(ctx).V(1).Info("Not announced yet", "error", err.Error())
		}
		group.Go(func() error { return hub.agents.Start(groupCtx) })
		group.Go(func() error { return r.keepAnnounced(groupCtx, hub.agents) })
		if state.Open && !hub.Cache.WaitForCacheSync(groupCtx) {
			return nil
		}
		return r.heartbeat(groupCtx, lease, !state.Open)
	})
	err = group.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// awaitChange returns when the gate moves or the credentials change.
func (l *Link) awaitChange(ctx context.Context, hub *Hub, state *gate.State) error {
	ticker := time.NewTicker(2 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-state.Changed:
			return fmt.Errorf("%w: the agent has stood down or resumed", errRestart)
		case <-ticker.C:
			// While the files cannot be read, the credentials in hand are the best there are.
			if _, fingerprint, err := l.loadConfig(); err == nil && fingerprint != hub.fingerprint {
				return fmt.Errorf("%w: the hub kubeconfig or its credentials have changed", errRestart)
			}
		}
	}
}

// run reconciles works until ctx ends.
func (r *reconciler) run(ctx context.Context, hubCache cache.Cache) error {
	r.trials = checks.NewRunner(ctx, cmp.Or(r.Metrics, &checks.Client{}), clock.RealClock{}, r.Board.Notify)
	options, log := queue.FairOptions(r.Workers, queue.ByWorkName), ctrl.LoggerFrom(ctx)
	options.Reconciler, options.SkipNameValidation = r, new(true)
	options.LogConstructor = func(req *ctrl.Request) logr.Logger {
		if req == nil {
			return log.V(1)
		}
		kind, name, _ := strings.Cut(req.Name, ".")
		return log.WithValues(kind, strings.Replace(name, ".", "/", 1))
	}
	c, err := controller.NewUnmanaged("link", options)
	if err != nil {
		return err
	}
	posts := source.Func(func(ctx context.Context, q workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		r.Board.Watch(ctx, func(name string) { q.Add(ctrl.Request{NamespacedName: client.ObjectKey{Name: name}}) })
		return nil
	})
	if err := errors.Join(c.Watch(posts), c.Watch(byName(hubCache, &barWork{})), c.Watch(byName(r.LocalCache, &api.AppliedBar{}))); err != nil {
		return err
	}
	return c.Start(ctx)
}

// byName queues an object's name on any event. Unlike source.Kind it lets go of the informer when
// the controller stops, which the local one outlives.
func byName(c cache.Cache, kind client.Object) source.Source {
	return source.Func(func(ctx context.Context, q workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		informer, err := c.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		add := func(obj any) {
			if name, err := toolscache.DeletionHandlingObjectToName(obj); err == nil {
				q.Add(ctrl.Request{NamespacedName: client.ObjectKey{Name: name.Name}})
			}
		}
		registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc: add, UpdateFunc: func(_, obj any) { add(obj) }, DeleteFunc: add,
		})
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = informer.RemoveEventHandler(registration) }) // It fails only for a foreign handle.
		return nil
	})
}
