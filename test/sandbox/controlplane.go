package sandbox

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/test/sandbox/internal/pki"
)

var (
	//go:embed audit-policy.yaml
	auditPolicy []byte
	//go:embed audit-policy-measured.yaml
	measuredAuditPolicy []byte
	//go:embed kwok.yaml
	kwokStages []byte
)

// controllers are those that Barkeep's workloads and OCM depend on. The node lifecycle controller
// is left out, so that nodes need no heartbeat; SetNodeReady does its part.
// These are the short names, which every release takes.
var controllers = []string{
	"csrsigning",
	"clusterrole-aggregation",
	"daemonset",
	"deployment",
	"garbagecollector",
	"job",
	"namespace",
	"replicaset",
	"resourcequota",
	"root-ca-cert-publisher",
	"serviceaccount",
}

// spokeControllers run on managed clusters only, for the other kinds that applications are made of.
var spokeControllers = []string{
	"cronjob",
	"endpoint", // An older API server finds a webhook's pods by these.
	"endpointslice",
	"persistentvolume-binder",
	"pv-protection",
	"pvc-protection",
	"statefulset",
	"ttl-after-finished",
}

func (f *Fleet) startAPIServers(ctx context.Context) error {
	if err := f.startEtcd(); err != nil {
		return err
	}
	var err error
	if f.Hub, err = f.newCluster(HubName); err != nil {
		return err
	}
	for i := range f.opts.Clusters {
		spoke, err := f.newCluster(spokeName(i))
		if err != nil {
			return err
		}
		f.Spokes = append(f.Spokes, spoke)
	}
	return each(ctx, f.Clusters(), func(c *Cluster, ctx context.Context) error {
		if err := c.prepareAPIServer(); err != nil {
			return err
		}
		return c.StartAPIServer(ctx)
	})
}

func (f *Fleet) startEtcd() error {
	clients, err1 := f.ports.Reserve()
	peers, err2 := f.ports.Reserve()
	if err := errors.Join(err1, err2, os.MkdirAll(f.stateDir(), 0o700)); err != nil {
		return err
	}
	f.etcdURL = "http://" + clients
	etcd := &daemon{fleet: f, name: "etcd", path: f.opts.tool("etcd"), args: []string{
		"--data-dir=" + filepath.Join(f.stateDir(), "etcd"),
		"--listen-client-urls=" + f.etcdURL,
		"--advertise-client-urls=" + f.etcdURL,
		"--listen-peer-urls=http://" + peers,
		"--initial-advertise-peer-urls=http://" + peers,
		"--initial-cluster=default=http://" + peers,
		"--unsafe-no-fsync",
		"--quota-backend-bytes=8000000000",
		"--log-level=error",
	}}
	return etcd.start()
}

func (c *Cluster) prepareAPIServer() error {
	host, port, err1 := net.SplitHostPort(c.addr)
	serving, err2 := c.ca.Server(net.ParseIP(host))
	toKubelet, err3 := c.ca.Client("kube-apiserver")
	tokenKey, err4 := keyutil.MakeEllipticPrivateKeyPEM()
	// Only Karmada uses it, but OCM's programs log errors without end if the API server names none.
	frontProxy, err5 := pki.New("sandbox-front-proxy")
	services, err6 := c.serviceFlags()
	issuers, err7 := c.issuerFlags()
	karmada, err8 := c.karmadaFlags(frontProxy)
	err := errors.Join(err1, err2, err3, err4, err5, err6, err7, err8, os.MkdirAll(filepath.Dir(c.auditPath()), 0o700))
	if err != nil {
		return err
	}
	for name, data := range map[string][]byte{
		"ca.crt": c.ca.Cert, "ca.key": c.ca.Key, "tls.crt": serving.Cert, "tls.key": serving.Key,
		"kubelet.crt": toKubelet.Cert, "kubelet.key": toKubelet.Key, "token.key": tokenKey,
		"front-proxy.crt": frontProxy.Cert, "audit-policy.yaml": c.auditRules(),
		"kwok.yaml": kwokStages,
	} {
		err = errors.Join(err, writeFile(c.path(name), data))
	}
	c.apiServer = c.daemon("kube-apiserver", c.tool("kube-apiserver"),
		"--bind-address="+host, "--advertise-address="+host, "--secure-port="+port,
		"--endpoint-reconciler-type=none",
		"--etcd-servers="+c.fleet.etcdURL, "--etcd-prefix=/"+c.Name+"/registry",
		"--tls-cert-file="+c.path("tls.crt"), "--tls-private-key-file="+c.path("tls.key"),
		"--client-ca-file="+c.path("ca.crt"), "--requestheader-client-ca-file="+c.path("front-proxy.crt"),
		"--requestheader-username-headers=X-Remote-User",
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+c.path("token.key"), "--service-account-signing-key-file="+c.path("token.key"),
		// A call to a Service goes to one of its ready pods, and so fails while it has none.
		"--enable-aggregator-routing",
		"--kubelet-preferred-address-types=InternalIP", "--kubelet-certificate-authority="+c.path("ca.crt"),
		"--kubelet-client-certificate="+c.path("kubelet.crt"), "--kubelet-client-key="+c.path("kubelet.key"),
		"--audit-policy-file="+c.path("audit-policy.yaml"), "--audit-log-path="+c.auditPath(), "--audit-log-maxsize=100000",
		"--disable-admission-plugins=TaintNodesByCondition",
		"--enable-priority-and-fairness=false",
		"--allow-privileged",
		"--profiling="+strconv.FormatBool(c.fleet.opts.Measured),
	)
	c.apiServer.args = slices.Concat(c.apiServer.args, services, issuers, karmada)
	// Memory is cheaper than CPU where a whole fleet shares one machine.
	c.apiServer.env = []string{"GOGC=200"}
	return err
}

func (c *Cluster) daemon(name, path string, args ...string) *daemon {
	return &daemon{fleet: c.fleet, name: c.Name + "/" + name, path: path, args: args}
}

// StopAPIServer kills the cluster's API server. Its data stays.
func (c *Cluster) StopAPIServer() { c.apiServer.stop() }

// APIServerPID returns the id of the API server's process, or 0 while it is stopped.
func (c *Cluster) APIServerPID() int { return c.apiServer.pid() }

// StartAPIServer starts a stopped API server at its old address and waits until it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	if err := c.apiServer.start(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	process := c.apiServer.current()
	return until(ctx, "the API server", func() error {
		if process.Exited() {
			cancel(fmt.Errorf("it has exited:\n%s", tail(c.apiServer.logPath())))
		}
		return c.system.clientset.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

func (f *Fleet) startNodes(ctx context.Context) error {
	return each(ctx, f.Clusters(), func(c *Cluster, ctx context.Context) error {
		start := c.startKubelet
		if f.hasRealNodes() {
			start = c.startRealNode
		}
		if err := start(ctx); err != nil {
			return err
		}
		if err := c.startControllers(); err != nil {
			return err
		}
		return until(ctx, "the controller manager and the nodes", func() error {
			key := client.ObjectKey{Namespace: "default", Name: "default"}
			if err := c.system.client.Get(ctx, key, &corev1.ServiceAccount{}); err != nil {
				return err
			}
			return c.nodesStarted(ctx)
		})
	})
}

func (c *Cluster) startControllers() error {
	enabled := controllers
	if !c.isHub() {
		enabled = slices.Concat(controllers, spokeControllers)
	}
	if c.isKarmadaHub() {
		enabled = karmadaHubControllers
	}
	common := []string{"--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=2000"}
	for name, args := range map[string][]string{
		"kube-controller-manager": append([]string{
			"--controllers=" + strings.Join(enabled, ","),
			"--root-ca-file=" + c.path("ca.crt"),
			"--cluster-signing-cert-file=" + c.path("ca.crt"), "--cluster-signing-key-file=" + c.path("ca.key"),
		}, common...),
		"kube-scheduler": common,
		"kwok":           {"--config=" + c.path("kwok.yaml"), "--manage-all-nodes", "--node-lease-duration-seconds=0", "--cidr=10.244.0.0/16"},
	} {
		if name == "kwok" && c.fleet.hasRealNodes() {
			continue
		}
		kubeconfig, err := c.systemKubeconfig(name)
		if err != nil {
			return err
		}
		if err := c.daemon(name, c.tool(name), append([]string{"--kubeconfig=" + kubeconfig}, args...)...).start(); err != nil {
			return err
		}
	}
	return nil
}

// systemKubeconfig writes an administrator's kubeconfig for a program of the sandbox.
func (c *Cluster) systemKubeconfig(name string) (string, error) {
	config, err := c.ConfigFor("system:"+name, masters, systemGroup)
	if err != nil {
		return "", err
	}
	path := c.path(name + ".kubeconfig")
	return path, c.WriteKubeconfig(path, config)
}
