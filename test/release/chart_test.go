//go:build release

package release

import (
	"os"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/barkeep-dev/barkeep/manifests"
)

// The same choices, as values of the chart and as flags of `barkeep install`.
const (
	ownValues = "--set image.repository=registry.example/barkeep,image.tag=next,imagePullSecrets[0].name=registry,extraArgs[0]=--workers=4"
	ownFlags  = "--image registry.example/barkeep:next --image-pull-secret registry --hub-arg=--workers=4"
	// The options, with arguments for both Deployments.
	optionValues = " --set dashboard.enabled=true,dashboard.extraArgs[0]=--session-lifetime=8h,tenantLogs=true,governance=true "
	optionFlags  = " --dashboard --dashboard-arg=--session-lifetime=8h --tenant-logs --governance"
	// moreValues are those that the command has no flag for.
	moreValues = "--set replicas=1,resources.limits.memory=1Gi,tolerations[0].operator=Exists,priorityClassName=system-cluster-critical " +
		`--set-json 'nodeSelector={"kubernetes.io/hostname":"node1"}'`
	ownAffinity = `affinity={"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[{"topologyKey":"rack"}]}}`
	// configValues stay once they are set: OCM stops updating agents whose default config is withdrawn.
	configValues = " --set addon.deploymentConfig.namespace=default,addon.deploymentConfig.name=agents "
)

func (u *user) fromChart() {
	u.must("helm lint --strict barkeep-*.tgz")
	u.expectChartAsCommand("", "")
	u.expectChartAsCommand(ownValues, ownFlags)
	u.expectChartAsCommand(ownValues+optionValues, ownFlags+optionFlags)
	u.expectChartAsCommand("--set tenantLogs=true", "--tenant-logs")
	u.expectChartAsCommand("--set allowClusterWide=true", "--allow-cluster-wide")
	u.Expect(u.must("helm template barkeep-*.tgz --set-json %q", ownAffinity)).
		To(And(ContainSubstring("topologyKey: rack"), ContainSubstring("topologyKey: topology.kubernetes.io/zone")))
	u.Expect(u.must("! helm template barkeep-*.tgz --set replica=1")).To(ContainSubstring("replica"))

	const install = "helm upgrade --install barkeep barkeep-*.tgz --wait "
	u.must(install)
	u.runWeb("barkeep")
	pods := u.webPods()

	u.must(`kubectl create -f - <<<'{"apiVersion": "addon.open-cluster-management.io/v1alpha1", "kind": "AddOnDeploymentConfig", "metadata": {"name": "agents"},
  "spec": {"agentInstallNamespace": "open-cluster-management-agent-addon", "customizedVariables": [{"name": "LOG_LEVEL", "value": "debug"}]}}'`)
	u.must(install + ownValues + configValues + moreValues + optionValues + "--set dashboard.resources.limits.memory=2Gi")
	const settings = "-n barkeep-system -o jsonpath='{.spec.replicas} {..limits} {..nodeSelector.*} {..tolerations} {..priorityClassName}'"
	u.Expect(u.must("kubectl get deployment barkeep-dashboard %s", settings)).To(Equal(`1 {"memory":"2Gi"}   `))
	u.Expect(u.must("kubectl get deployment barkeep-hub %s", settings)).
		To(Equal(`1 {"memory":"1Gi"} node1 [{"operator":"Exists"}] system-cluster-critical`))
	u.waitAgents(And(ContainSubstring("registry.example/barkeep:next"), ContainSubstring("--log-level=debug")))
	u.Expect(u.must("kubectl get addontemplates -o name")).To(MatchRegexp(`^\S+\n\S+\n$`), "a late cluster still needs the old template")
	u.must(install + configValues)                                                        // Back to a template that Helm has left.
	u.must("kubectl wait namespace/barkeep-policies --for=delete --timeout=%s", patience) // Helm does not wait for a namespace to go.
	u.Expect(u.must("kubectl get deployments,clusterrolebindings,namespaces -A -o name -l %s", manifests.LabelOption)).To(BeEmpty())
	u.waitAgents(ContainSubstring(manifests.Image))

	u.must(install + configValues + "--set allowClusterWide=true")
	u.Expect(u.must("! " + install + configValues)).To(ContainSubstring("set allowClusterWide"))
	u.must(install + configValues + "--set allowClusterWide=false")
	u.waitAgents(ContainSubstring(manifests.Image))

	u.must("helm uninstall barkeep --wait")
	u.Expect(u.must("kubectl get deployments -n barkeep-system -o name")).To(BeEmpty())
	u.must("barkeep disable cluster2 --timeout %s", patience) // Its addon is not stuck.
	u.Expect(u.webPods()).To(Equal(pods))

	u.must(`kubectl create -f - <<<'{"apiVersion": "cluster.open-cluster-management.io/v1beta1", "kind": "Placement", "metadata": {"name": "all"}, "spec": {}}'`)
	u.must(install + configValues + "--set addon.placements[0].namespace=default,addon.placements[0].name=all")
	u.must("kubectl wait managedclusteraddon/barkeep -n cluster2 --for=create --timeout %s", patience)
	u.must(`barkeep enable cluster2; kubectl patch bar web --type merge -p '{"spec": {"maxRemovals": 1}}'; barkeep rollout status web`)
	u.waitReady()
	u.must("helm uninstall barkeep --wait; barkeep uninstall --yes --timeout %s", patience)
	u.Expect(u.must("kubectl get crds,clusterroles,namespaces,managedclusteraddons,addontemplates -A -o name")).NotTo(ContainSubstring("barkeep"))
	u.Expect(u.webPods()).To(Equal(pods))
}

// expectChartAsCommand checks that the chart renders what `barkeep install` applies, but for its notes to Helm.
func (u *user) expectChartAsCommand(values, flags string) {
	u.must("helm template barkeep barkeep-*.tgz %s > chart.yaml; barkeep install --export %s > command.yaml", values, flags)
	var rendered [2]map[string]any
	for i, file := range []string{"chart.yaml", "command.yaml"} {
		objects, err := manifests.Read(os.DirFS(u.dir), file)
		u.Expect(err).NotTo(HaveOccurred())
		rendered[i] = map[string]any{}
		for _, obj := range objects {
			unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", "helm.sh/resource-policy")
			if len(obj.GetAnnotations()) == 0 {
				obj.SetAnnotations(nil)
			}
			rendered[i][obj.GetKind()+" "+obj.GetName()] = obj.Object
		}
	}
	u.Expect(rendered[0]).To(BeComparableTo(rendered[1]))
}

// webPods returns the UIDs of the Bar's pods on both clusters.
func (u *user) webPods() string {
	u.t.Helper()
	uids := u.must(`for c in cluster1 cluster2; do kubectl --kubeconfig $c.kubeconfig get pods -l barkeep.dev/bar=web -o jsonpath='{range .items[*]}{.metadata.uid}{"\n"}{end}'; done`)
	u.Expect(uids).To(MatchRegexp(`^(\S+\n){4}$`))
	return uids
}

// waitAgents waits until each cluster runs an agent whose container is as expected.
func (u *user) waitAgents(container OmegaMatcher) {
	u.t.Helper()
	for _, cluster := range []string{"cluster1", "cluster2"} {
		kubectl := "kubectl --kubeconfig " + cluster + ".kubeconfig -n open-cluster-management-agent-addon"
		u.Eventually(func() string {
			return u.must("%s get deployment barkeep-agent -o jsonpath='{..image} {..args}'", kubectl)
		}, patience, retryInterval).Should(container)
		u.must("%s rollout status deployment/barkeep-agent --timeout %s", kubectl, patience)
	}
	u.waitReady()
}
