package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/barkeep-dev/barkeep/manifests"
	"github.com/barkeep-dev/barkeep/test/sandbox/internal/pki"
)

const (
	karmadaNamespace = "karmada-system"
	// This is the API that Karmada's aggregated API server serves.
	karmadaClusterGroup, karmadaClusterVersion = "cluster.karmada.io", "v1alpha1"
	// karmadaWorkers replaces Karmada's default of 5 workers for each controller.
	karmadaWorkers = "16"
	unlimited      = "1000000"
)

// karmadaHubControllers are Kubernetes' controllers on Karmada's hub. None is for workloads, so a
// Deployment there is only a template.
var karmadaHubControllers = []string{"garbagecollector", "namespace", "serviceaccount"}

func (c *Cluster) isKarmadaHub() bool { return c.isHub() && c.fleet.opts.KarmadaBin != "" }

// karmadaFlags returns the flags with which the API server of Karmada's hub reaches the aggregated one.
func (c *Cluster) karmadaFlags(frontProxy *pki.CA) ([]string, error) {
	if !c.isKarmadaHub() {
		return nil, nil
	}
	pair, err := frontProxy.Client("front-proxy-client")
	cert, key := c.path("proxy-client.crt"), c.path("proxy-client.key")
	return []string{
		"--proxy-client-cert-file=" + cert, "--proxy-client-key-file=" + key,
		"--requestheader-group-headers=X-Remote-Group", "--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--enable-aggregator-routing=false", // Routing cannot follow a Service of type ExternalName.
	}, errors.Join(err, writeFile(cert, pair.Cert), writeFile(key, pair.Key))
}

func (f *Fleet) installKarmadaCRDs(ctx context.Context) error {
	crds, err := manifests.Read(os.DirFS(f.opts.KarmadaBin), karmadaCRDFiles(f.opts.KarmadaBin)...)
	if err != nil {
		return fmt.Errorf("reading Karmada's CRDs: %w", err)
	}
	return f.Hub.install(ctx, crds)
}

// startKarmada runs Karmada's control plane on the hub and its agent on every spoke, in pull mode.
// Only the controllers that deliver workloads and collect their status run.
func (f *Fleet) startKarmada(ctx context.Context) error {
	hub := f.Hub
	if err := hub.createNamespace(ctx, karmadaNamespace); err != nil {
		return err
	}
	if err := errors.Join(f.startKarmadaWebhook(ctx), f.startKarmadaAPIServer(ctx)); err != nil {
		return err
	}
	_, err1 := hub.startKarmadaController("controller-manager",
		"--controllers=cluster,binding,bindingStatus", "--feature-gates=PropagateDeps=false",
		"--enable-cluster-resource-modeling=false",
		"--concurrent-resource-template-syncs="+karmadaWorkers, "--concurrent-resourcebinding-syncs="+karmadaWorkers)
	_, err2 := hub.startKarmadaController("scheduler", "--enable-empty-workload-propagation")
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	return each(ctx, f.Spokes, (*Cluster).joinKarmada)
}

func (f *Fleet) startKarmadaWebhook(ctx context.Context) error {
	address, listen, err1 := f.karmadaListener()
	probes, err2 := f.karmadaProbes()
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	// The API server's certificate is for loopback, and its files have the names that the webhook expects.
	args := slices.Concat(listen, probes, []string{"--cert-dir=" + f.Hub.path("")})
	if _, err := f.Hub.startKarmadaProgram("webhook", args...); err != nil {
		return err
	}
	configurations, err := f.karmadaWebhooks(address)
	if err != nil {
		return err
	}
	err = until(ctx, "Karmada's webhook", func() error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	})
	if err != nil {
		return err
	}
	return f.Hub.install(ctx, configurations)
}

func (f *Fleet) startKarmadaAPIServer(ctx context.Context) error {
	const program = "aggregated-apiserver"
	hub := f.Hub
	address, listen, err1 := f.karmadaListener()
	kubeconfig, err2 := hub.systemKubeconfig("karmada-delegate")
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	_, err := hub.startKarmadaProgram(program, append(listen,
		"--authentication-kubeconfig="+kubeconfig, "--authorization-kubeconfig="+kubeconfig,
		"--etcd-servers="+f.etcdURL, "--tls-cert-file="+hub.path("tls.crt"), "--tls-private-key-file="+hub.path("tls.key"))...)
	if err != nil {
		return err
	}
	host, portText, _ := net.SplitHostPort(address) // karmadaListener has split it before.
	port, _ := strconv.ParseInt(portText, 10, 32)
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: karmadaNamespace, Name: program},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: host},
	}
	api := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService",
		"metadata": map[string]any{"name": karmadaClusterVersion + "." + karmadaClusterGroup},
		"spec": map[string]any{
			"group": karmadaClusterGroup, "version": karmadaClusterVersion,
			"groupPriorityMinimum": int64(2000), "versionPriority": int64(10),
			"service":               map[string]any{"namespace": service.Namespace, "name": service.Name, "port": port},
			"insecureSkipTLSVerify": true, // The certificate names loopback, not the Service.
		},
	}}
	if err := errors.Join(hub.system.client.Create(ctx, service), hub.system.client.Create(ctx, api)); err != nil {
		return err
	}
	return until(ctx, "Karmada's aggregated API server", func() error {
		return f.getKarmadaClusters().Do(ctx).Error()
	})
}

func (f *Fleet) getKarmadaClusters() *rest.Request {
	api := f.Hub.system.clientset.Discovery().RESTClient()
	return api.Get().AbsPath("apis", karmadaClusterGroup, karmadaClusterVersion).Resource("clusters")
}

// joinKarmada starts the spoke's agent, which registers it, and waits until Karmada calls it ready.
func (c *Cluster) joinKarmada(ctx context.Context) error {
	hub := c.fleet.Hub
	kubeconfig, err := hub.systemKubeconfig("karmada-agent-" + c.Name)
	if err != nil {
		return err
	}
	args := []string{
		"--karmada-kubeconfig=" + kubeconfig, "--cluster-name=" + c.Name, "--report-secrets=None",
		"--controllers=clusterStatus,execution,workStatus", "--enable-cluster-resource-modeling=false",
		"--concurrent-work-syncs=" + karmadaWorkers,
	}
	args = append(args, c.fleet.karmadaLimits("--cluster-api-qps", "--cluster-api-burst")...)
	if c.karmadaAgent, err = c.startKarmadaController("agent", args...); err != nil {
		return err
	}
	return until(ctx, "Karmada to call the cluster ready", func() error {
		data, err := c.fleet.getKarmadaClusters().Name(c.Name).DoRaw(ctx)
		if err != nil {
			return err
		}
		var cluster struct {
			Spec   struct{ Taints []corev1.Taint }
			Status struct{ Conditions []metav1.Condition }
		}
		if err := json.Unmarshal(data, &cluster); err != nil {
			return err
		}
		if !meta.IsStatusConditionTrue(cluster.Status.Conditions, "Ready") || len(cluster.Spec.Taints) > 0 {
			return fmt.Errorf("its conditions are %v, and its taints %v", cluster.Status.Conditions, cluster.Spec.Taints)
		}
		return nil
	})
}

// KarmadaAgentPID returns the id of the process of this spoke's Karmada agent, or 0 without Karmada.
func (c *Cluster) KarmadaAgentPID() int {
	if c.karmadaAgent == nil {
		return 0
	}
	return c.karmadaAgent.pid()
}

// startKarmadaController is startKarmadaProgram for the programs that have work queues and elect a leader.
func (c *Cluster) startKarmadaController(program string, args ...string) (*daemon, error) {
	probes, err := c.fleet.karmadaProbes()
	if err != nil {
		return nil, err
	}
	limits := c.fleet.karmadaLimits("--rate-limiter-qps", "--rate-limiter-bucket-size")
	return c.startKarmadaProgram(program, slices.Concat(args, probes, limits, []string{"--leader-elect=false"})...)
}

// startKarmadaProgram runs one of Karmada's programs as an administrator of this cluster.
func (c *Cluster) startKarmadaProgram(program string, args ...string) (*daemon, error) {
	name := "karmada-" + program
	kubeconfig, err := c.systemKubeconfig(name)
	if err != nil {
		return nil, err
	}
	args = slices.Concat(args, c.fleet.karmadaLimits("--kube-api-qps", "--kube-api-burst"), []string{"--kubeconfig=" + kubeconfig})
	d := c.daemon(name, filepath.Join(c.fleet.opts.KarmadaBin, program), args...)
	return d, d.start()
}

// karmadaLimits returns the arguments that lift the rate limits which some flags set.
func (f *Fleet) karmadaLimits(flags ...string) []string {
	if f.opts.KarmadaDefaultLimits {
		return nil
	}
	var args []string
	for _, flag := range flags {
		args = append(args, flag+"="+unlimited)
	}
	return args
}

// karmadaListener returns a loopback address, and the flags that have one of Karmada's servers listen there.
func (f *Fleet) karmadaListener() (address string, flags []string, _ error) {
	address, err1 := f.ports.Reserve()
	host, port, err2 := net.SplitHostPort(address)
	return address, []string{"--bind-address=" + host, "--secure-port=" + port}, errors.Join(err1, err2)
}

// karmadaProbes returns the flags without which a program serves metrics and health on every interface.
func (f *Fleet) karmadaProbes() ([]string, error) {
	metrics, err1 := f.ports.Reserve()
	health, err2 := f.ports.Reserve()
	return []string{"--metrics-bind-address=" + metrics, "--health-probe-bind-address=" + health}, errors.Join(err1, err2)
}
