package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
	"github.com/barkeep-dev/barkeep/test/sandbox/crdmodule"
)

// TestInstallAndEnableNameABlocker has a hub of its own, on which the test plays OCM.
func TestInstallAndEnableNameABlocker(t *testing.T) {
	disruptive(t)
	t.Parallel()
	f := harness.Start(t, func(dir string) sandbox.Options {
		o := options(dir, 0)
		o.SkipInstall, o.OCMBin = true, ""
		return o
	})
	l := &life{env: newEnv(t, f)}
	f.StopStandIn()

	l.Expect(l.refused("install", "--kubeconfig", l.hubThatSays("v1.22.17"))).To(ContainSubstring("upgrade it to 1.30"))
	l.Expect(l.refused("install", "--kubeconfig", l.hubThatSays("v1.31.4-eks-2d5f260"))).
		To(ContainSubstring("upgrade OCM to 1.2"))
	l.switchAddonManager("Disable")
	l.Expect(l.refused("install")).To(ContainSubstring("addon manager, which deploys the agent, is turned off"))
	l.Expect(l.mustKubectl(l.hub, "get", "crds", "-o", "name")).NotTo(ContainSubstring("barkeep"))

	l.switchAddonManager("Enable")
	l.Expect(l.manage("install", "--kubeconfig", l.hubThatSays("v1.29.4")).stderr).
		To(ContainSubstring("Warning: the hub runs Kubernetes v1.29.4, which is not supported"))

	l.join("ancient", "v1.22.4")
	l.join("lagging", "v1.24.3+k3s1")
	l.Expect(l.refused("enable", "ancient", "lagging")).To(And(
		ContainSubstring("ancient: the cluster runs Kubernetes v1.22.4, which lacks"),
		ContainSubstring("Warning: lagging: the cluster runs Kubernetes v1.24.3+k3s1")))
	l.Expect(l.mustKubectl(l.hub, "get", "managedclusteraddons", "--all-namespaces", "-o", "name")).To(BeEmpty())

	l.Eventually(l.refused).WithArguments("enable", "lagging", "--timeout=2s").
		Should(ContainSubstring("lagging: OCM has not taken up the addon"))
	l.mustKubectl(l.hub, "annotate", "--namespace=lagging", "managedclusteraddon/barkeep",
		"addon.open-cluster-management.io/hosting-cluster-name=big")
	l.Expect(l.refused("enable", "lagging")).To(ContainSubstring("lagging: OCM cannot run this addon in hosted mode"))
}

// hubThatSays returns a kubeconfig for the hub, through a proxy that gives another version of Kubernetes.
func (l *life) hubThatSays(gitVersion string) string {
	target, err := url.Parse(l.hub.Config.Host)
	l.Expect(err).NotTo(HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(l.hub.Config)
	l.Expect(err).NotTo(HaveOccurred())
	routes := http.NewServeMux()
	routes.Handle("/", proxy)
	routes.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"gitVersion": %q}`, gitVersion)
	})
	server := httptest.NewServer(routes)
	l.t.Cleanup(server.Close)

	path := filepath.Join(l.t.TempDir(), "kubeconfig")
	l.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"hub": {Server: server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"hub": {Cluster: "hub"}},
		CurrentContext: "hub",
	}, path)).To(Succeed())
	return path
}

// switchAddonManager sets the feature gate in the hub's ClusterManager, on which no operator acts.
func (l *life) switchAddonManager(mode string) {
	module, err := crdmodule.OCM.Find(l.ctx, "../../bin")
	l.Expect(err).NotTo(HaveOccurred())
	l.mustKubectl(l.hub, "apply", "--server-side", "-f", filepath.Join(module, "operator", "v1"))
	l.Eventually(l.tryApply).WithArguments(l.hub, `
apiVersion: operator.open-cluster-management.io/v1
kind: ClusterManager
metadata: {name: cluster-manager}
spec: {addOnManagerConfiguration: {featureGates: [{feature: AddonManagement, mode: `+mode+`}]}}`).Should(Succeed())
}

// join makes up an available cluster that reports a version of Kubernetes.
func (l *life) join(name, gitVersion string) {
	l.mustKubectl(l.hub, "create", "namespace", name)
	l.apply(l.hub, `
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata: {name: `+name+`}
spec: {hubAcceptsClient: true}`)
	l.mustKubectl(l.hub, "patch", "managedcluster", name, "--subresource=status", "--type=merge", "--patch", `
status:
  version: {kubernetes: `+gitVersion+`}
  conditions:
  - {type: ManagedClusterConditionAvailable, status: "True", reason: Test, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}`)
}
