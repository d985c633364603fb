package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/bar"
	"github.com/barkeep-dev/barkeep/hub/cluster"
	"github.com/barkeep-dev/barkeep/hub/ingress"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/internal/governance"
	"github.com/barkeep-dev/barkeep/hub/internal/logrelay"
	"github.com/barkeep-dev/barkeep/hub/internal/secrets"
	"github.com/barkeep-dev/barkeep/hub/liveness"
	"github.com/barkeep-dev/barkeep/hub/metrics"
	"github.com/barkeep-dev/barkeep/hub/policyreport"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/daemon"
)

// DefaultStorageBudget is the default of Options.StorageBudget.
const DefaultStorageBudget = delivery.DefaultStorageBudget

// Options configures the hub.
type Options struct {
	daemon.Options
	// Identity names this replica in the election, which is by a Lease in Namespace. A container that
	// restarts under the same name takes the Lease back at once. When empty, a unique one is made up.
	Identity string
	// HeartbeatInterval is how often agents renew their Leases.
	HeartbeatInterval time.Duration
	// RemovalDelay is how long a cluster must stay deselected before a Bar is removed from it.
	RemovalDelay time.Duration
	// TrustAfter is how long a staged revision must be healthy before it is the last good one.
	TrustAfter time.Duration
	// StorageBudget is how many bytes of manifests one Bar's works may hold. When 0 it is DefaultStorageBudget.
	StorageBudget int64
	// PerClusterMetrics exports a series for each Bar on each cluster.
	PerClusterMetrics bool
	// NoPolicyReports writes no reports in any format, and deletes those that were written.
	NoPolicyReports bool
	// Governance keeps an OCM Policy for each Bar.
	Governance bool
}

// Run runs the hub's controllers until ctx ends or leadership is lost.
func Run(ctx context.Context, config *rest.Config, o Options) error {
	err := run(ctx, config, o)
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("%w: this must be an OCM hub with Barkeep's CRDs, which `barkeep install` adds", err)
	}
	return err
}

func run(ctx context.Context, config *rest.Config, o Options) error {
	options := ctrl.Options{
		Cache:                         cacheOptions(),
		LeaderElection:                true, // Even alone: readers trust a status only while the Lease is held.
		LeaderElectionID:              api.LeaderLease,
		LeaderElectionNamespace:       o.Namespace,
		LeaderElectionReleaseOnCancel: true,
	}
	if o.Identity != "" {
		lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock,
			o.Namespace, api.LeaderLease, resourcelock.ResourceLockConfig{Identity: o.Identity}, config, 10*time.Second)
		if err != nil {
			return err
		}
		options.LeaderElectionResourceLockInterface = lock
	}
	mgr, err := daemon.NewManager(config, o.Options, options)
	if err != nil {
		return err
	}
	// With the manager's transport, no informer starts from an old list.
	clientset, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}

	clk, live := clock.RealClock{}, mgr.GetAPIReader()
	c := client.WithFieldOwner(mgr.GetClient(), api.FieldManager)
	works := work.NewStore(c, live, clk)
	if err := works.ShareWith(ctx, mgr.GetCache()); err != nil {
		return err
	}
	monitor := &liveness.Monitor{Timeout: liveness.Misses * o.HeartbeatInterval, Clock: clk, Probe: func(ctx context.Context) error {
		return clientset.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	}}
	clusters := &cluster.Reconciler{Client: c, Live: live, Works: works, Liveness: monitor, Clock: clk}
	bars := &bar.Reconciler{
		Client: c, Live: live, Works: works, Liveness: monitor, Clock: clk,
		Recorder: mgr.GetEventRecorder("barkeep"), RemovalDelay: o.RemovalDelay, TrustAfter: o.TrustAfter,
		StorageBudget: cmp.Or(o.StorageBudget, DefaultStorageBudget),
		Secrets:       &secrets.Store{Client: clientset, Namespace: o.Namespace},
	}
	ingresses := &ingress.Reconciler{
		Client: c, Live: live, Works: works, Liveness: monitor, Clock: clk,
		Recorder: bars.Recorder, RemovalDelay: o.RemovalDelay,
	}
	if err := errors.Join(
		mgr.Add(monitor),
		clusters.SetupWithManager(mgr, o.Workers),
		(&cluster.Expirer{Client: c, Clock: clk}).SetupWithManager(mgr),
		(&logrelay.Relay{Client: c, Live: live, Clock: clk}).SetupWithManager(mgr),
		bars.SetupWithManager(mgr, o.Workers),
		ingresses.SetupWithManager(ctx, mgr, o.Workers),
		mgr.Add(&metrics.Exporter{
			Cache: mgr.GetCache(), Registry: ctrlmetrics.Registry, Clock: clk, PerCluster: o.PerClusterMetrics,
			StorageBudget: bars.StorageBudget,
		}),
		addReports(mgr, clk, o),
		addPolicies(mgr, clk, o),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func addReports(mgr ctrl.Manager, clk clock.PassiveClock, o Options) error {
	if o.NoPolicyReports {
		return policyreport.AddRemoverTo(mgr, clk, o.Workers)
	}
	return policyreport.AddTo(mgr, clk, o.Workers)
}

func addPolicies(mgr ctrl.Manager, clk clock.PassiveClock, o Options) error {
	if !o.Governance {
		return nil
	}
	return governance.AddTo(mgr, clk, o.Workers)
}
