package sandbox

import (
	"errors"
	"path/filepath"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	workv1 "open-cluster-management.io/api/work/v1"
	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox/internal/pki"
	"github.com/barkeep-dev/barkeep/test/sandbox/kubelet"
)

const (
	// AdminUser is the user of Cluster.Config, Cluster.Client and Cluster.Kubeconfig.
	AdminUser = "admin"
	// systemGroup holds the sandbox's own identities, which the audit log leaves out.
	systemGroup = "sandbox:system"
	masters     = "system:masters"
)

// Scheme knows the kinds of Kubernetes, OCM and Barkeep.
var Scheme = runtime.NewScheme()

func init() {
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme,
		addonv1alpha1.Install, clusterv1.Install, clusterv1beta1.Install, clusterv1beta2.Install, workv1.Install, workv1alpha1.Install)
	utilruntime.Must(builder.AddToScheme(Scheme))
}

// Cluster is the hub or a managed cluster.
type Cluster struct {
	// Name is "hub", or the name of the ManagedCluster.
	Name string
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	// Config, Client and Clientset are an administrator's. Client reads live and knows Scheme.
	Config    *rest.Config
	Client    client.WithWatch
	Clientset kubernetes.Interface

	fleet     *Fleet
	addr      string
	ca        *pki.CA
	apiServer *daemon
	workAgent *daemon // nil without real OCM
	kubelet   *kubelet.Kubelet
	network   network
	backends  sync.Map // the address that BackService gave, by the Service's key
	// karmadaAgent is nil without Options.KarmadaBin.
	karmadaAgent *daemon
	// system is the sandbox's own access.
	system struct {
		config    *rest.Config
		client    client.Client
		clientset kubernetes.Interface
	}
}

func (f *Fleet) newCluster(name string) (*Cluster, error) {
	c := &Cluster{Name: name, Kubeconfig: filepath.Join(f.opts.Dir, name+".kubeconfig"), fleet: f}
	var err error
	if c.addr, err = f.apiAddress(name); err != nil {
		return nil, err
	}
	if c.ca, err = pki.New("sandbox-" + name); err != nil {
		return nil, err
	}
	if c.Config, err = c.ConfigFor(AdminUser, masters); err != nil {
		return nil, err
	}
	if c.system.config, err = c.ConfigFor("sandbox", masters, systemGroup); err != nil {
		return nil, err
	}
	var errs [5]error
	c.Client, errs[0] = client.NewWithWatch(c.Config, client.Options{Scheme: Scheme})
	c.Clientset, errs[1] = kubernetes.NewForConfig(c.Config)
	c.system.client, errs[2] = client.New(c.system.config, client.Options{Scheme: Scheme})
	c.system.clientset, errs[3] = kubernetes.NewForConfig(c.system.config)
	errs[4] = c.WriteKubeconfig(c.Kubeconfig, c.Config)
	return c, errors.Join(errs[:]...)
}

// ConfigFor returns access as any user, with whatever RBAC grants that user and those groups.
func (c *Cluster) ConfigFor(user string, groups ...string) (*rest.Config, error) {
	pair, err := c.ca.Client(user, groups...)
	if err != nil {
		return nil, err
	}
	config := c.anonymous()
	config.CertData, config.KeyData = pair.Cert, pair.Key
	return config, nil
}

func (c *Cluster) anonymous() *rest.Config {
	return &rest.Config{
		Host:            "https://" + c.addr,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.ca.Cert},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
}

// WriteKubeconfig stores config, which is some access to this cluster, as a kubeconfig file.
func (c *Cluster) WriteKubeconfig(path string, config *rest.Config) error {
	data, err := c.kubeconfig(config.Host, "default", &clientcmdapi.AuthInfo{
		ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken,
	})
	if err != nil {
		return err
	}
	return writeFile(path, data)
}

func (c *Cluster) kubeconfig(server, namespace string, user *clientcmdapi.AuthInfo) ([]byte, error) {
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{c.Name: {Server: server, CertificateAuthorityData: c.ca.Cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{c.Name: user},
		Contexts:       map[string]*clientcmdapi.Context{c.Name: {Cluster: c.Name, AuthInfo: c.Name, Namespace: namespace}},
		CurrentContext: c.Name,
	})
}

// path returns the place of one of the cluster's private files.
func (c *Cluster) path(name string) string { return filepath.Join(c.fleet.stateDir(), c.Name, name) }

func (c *Cluster) isHub() bool { return c.Name == HubName }
