// Package spoke wires the agent's controllers together.
package spoke

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/daemon"
	"github.com/barkeep-dev/barkeep/internal/fresh"
	"github.com/barkeep-dev/barkeep/internal/scheme"
	"github.com/barkeep-dev/barkeep/internal/system"
	"github.com/barkeep-dev/barkeep/spoke/board"
	"github.com/barkeep-dev/barkeep/spoke/gate"
	"github.com/barkeep-dev/barkeep/spoke/internal/access"
	"github.com/barkeep-dev/barkeep/spoke/internal/checks"
	"github.com/barkeep-dev/barkeep/spoke/internal/keyring"
	"github.com/barkeep-dev/barkeep/spoke/internal/namespaces"
	"github.com/barkeep-dev/barkeep/spoke/internal/podsecurity"
	"github.com/barkeep-dev/barkeep/spoke/link"
	"github.com/barkeep-dev/barkeep/spoke/logs"
	"github.com/barkeep-dev/barkeep/spoke/metrics"
	"github.com/barkeep-dev/barkeep/spoke/objects"
	"github.com/barkeep-dev/barkeep/spoke/uninstall"
	"github.com/barkeep-dev/barkeep/spoke/workload"
)

// Options configures the agent.
type Options struct {
	daemon.Options
	// ClusterName is the cluster's name on the hub.
	ClusterName string
	// HubKubeconfig is the path of the hub's kubeconfig, and ProxyCA that of a proxy's CA bundle, if any.
	HubKubeconfig, ProxyCA string
	// AllowNamespaces are system namespaces that Bars may use all the same.
	AllowNamespaces []string
	// PodLogs lets the hub read the logs of Bars' pods.
	PodLogs bool
	// MinPodSecurity is the least Pod Security level of the namespaces that the agent makes, or empty for none.
	MinPodSecurity string
	// ClusterWide lets works have the level Cluster. Without it they have at most Namespace.
	ClusterWide bool
	// FailAfter is how long what a kubelet retries must last before it can fail a rollout.
	FailAfter time.Duration
	// RecoverAfter is the least time that a container must run to be out of a crash loop.
	RecoverAfter time.Duration
	// MetricSources are those that checks may ask, as NAME=URL with commas between.
	MetricSources string
}

// Run runs the agent until ctx ends. It starts, and repairs its cluster, with or without the hub.
func Run(ctx context.Context, config *rest.Config, o Options) error {
	if err := podsecurity.CheckFloor(o.MinPodSecurity); err != nil {
		return fmt.Errorf("--min-pod-security or MIN_POD_SECURITY: %w", err)
	}
	cached := workload.CacheOptions()
	cached.ByObject[&corev1.Namespace{}] = namespaces.Cached()
	cached.ByObject[&corev1.Secret{}] = keyring.Cached(o.Namespace)
	mgr, err := daemon.NewManager(direct(config), o.Options, ctrl.Options{Cache: cached})
	if err != nil {
		return err
	}
	live, err := client.New(mgr.GetConfig(), client.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: api.FieldManager,
	})
	if err != nil {
		return err
	}
	server, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}

	g, posts, clk := gate.New(), &board.Board{}, clock.RealClock{}
	watcher := &uninstall.Watcher{Client: live, Gate: g, Deployment: client.ObjectKey{Namespace: o.Namespace, Name: api.AgentName}}
	if err := watcher.SetupWithManager(ctx, mgr); err != nil {
		return err
	}
	keys := &keyring.Keyring{Cache: mgr.GetCache(), Client: live, Cluster: o.ClusterName, Namespace: o.Namespace, Clock: clk}
	logServer := &logs.Server{
		Local: live, Open: logs.Opener(server), Agent: watcher.Deployment, PodLogs: o.PodLogs, Clock: clk, Tails: logs.NewTails(),
	}
	applied := &fresh.Reader{Cache: mgr.GetCache(), Live: live}
	workloads := &workload.Reconciler{
		Cluster: &objects.Cluster{Cache: mgr.GetCache(), Applied: applied, Client: live, MinPodSecurity: o.MinPodSecurity},
		Gate:    g, Board: posts, Clock: clk, CheckNamespace: o.checkNamespace, ClusterWide: o.ClusterWide,
		FailAfter: o.FailAfter, RecoverAfter: o.RecoverAfter, OnCrash: logServer.KeepTail, Keys: keys,
	}
	levels := &namespaces.Reconciler{
		Cache: mgr.GetCache(), Client: live, Gate: g, Clock: clk, Floor: o.MinPodSecurity, CheckNamespace: o.checkNamespace,
	}
	if err := errors.Join(keys.SetupWithManager(mgr), workloads.SetupWithManager(ctx, mgr, o.Workers), levels.SetupWithManager(mgr)); err != nil {
		return err
	}
	if err := mgr.Add(&link.Link{
		ClusterName: o.ClusterName, Kubeconfig: o.HubKubeconfig, ExtraCA: o.ProxyCA, Workers: o.Workers, Clock: clk,
		Local: live, LocalCache: mgr.GetCache(), Applied: applied, Gate: g, Board: posts, CheckNamespace: o.checkNamespace,
		ClusterWide: o.ClusterWide, ServeLogs: logServer.Serve, Keys: keys, Metrics: o.metricClient(live),
		Probe: func(ctx context.Context) error { return server.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() },
	}); err != nil {
		return err
	}
	if err := metrics.Register(ctrlmetrics.Registry, mgr.GetCache()); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// metricClient leaves out a source that is mistyped, which is no reason to stop repairing a cluster.
func (o Options) metricClient(secrets client.Reader) *checks.Client {
	sources, err := checks.ParseSources(o.MetricSources)
	if err != nil {
		ctrl.Log.Error(err, "METRIC_SOURCES has a mistake; checks that need such a source hold their stages")
	}
	return checks.NewClient(sources, secrets, o.Namespace)
}

// PreDelete runs the addon's pre-delete hook for the agent in a namespace. It deletes nothing that takes the level Cluster.
func PreDelete(ctx context.Context, config *rest.Config, namespace string, timeout time.Duration) error {
	return RunHook(ctx, config, HookOptions{Namespace: namespace, Timeout: timeout})
}

// HookOptions configures the pre-delete hook.
type HookOptions struct {
	// Namespace is the agent's.
	Namespace string
	Timeout   time.Duration
	// ClusterWide is as in Options.
	ClusterWide bool
}

// RunHook runs the addon's pre-delete hook.
func RunHook(ctx context.Context, config *rest.Config, o HookOptions) error {
	config = direct(config)
	config.Timeout = o.Timeout / 4 // Discovery takes no context, and one request that hangs must not use up the time.
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	c, err := client.New(config, client.Options{HTTPClient: httpClient, Scheme: scheme.New(), FieldOwner: api.FieldManager})
	if err != nil {
		return err
	}
	users, err := access.New(config, httpClient, c)
	if err != nil {
		return err
	}
	hook := &uninstall.Hook{
		Client: c, Deployment: client.ObjectKey{Namespace: o.Namespace, Name: api.AgentName}, Timeout: o.Timeout,
		Levels: hookLevels{users: users, own: &objects.Cluster{Client: c}, clusterWide: o.ClusterWide},
	}
	return hook.Run(ctx)
}

type hookLevels struct {
	users       *access.Users
	own         *objects.Cluster
	clusterWide bool
}

// ClusterFor implements uninstall.Levels.
func (l hookLevels) ClusterFor(work *api.WorkSpec) *objects.Cluster {
	return l.users.Cluster(l.own, access.Level(work, l.clusterWide))
}

// direct keeps the agent's own cluster clear of HTTPS_PROXY, which is there for the hub.
func direct(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	if config.Proxy == nil {
		config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	}
	return config
}

// checkNamespace refuses the namespaces in which a workload could take over the cluster.
func (o Options) checkNamespace(name string) error {
	refused := name == o.Namespace || system.Namespace(name)
	if refused && !slices.Contains(o.AllowNamespaces, name) {
		return fmt.Errorf("%s is a system namespace: use another, or start the agent with --allow-namespace=%s", name, name)
	}
	return nil
}
