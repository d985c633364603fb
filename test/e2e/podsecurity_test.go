package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// namespaceAt returns the test's namespace with a Pod Security level.
func (e *env) namespaceAt(level string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns, Labels: map[string]string{kinds.PodSecurityLabel: level}}}
}

func (e *env) setLevel(c *sandbox.Cluster, level string) {
	e.t.Helper()
	e.patch(c, e.namespaceAt(level), "metadata: {labels: {"+kinds.PodSecurityLabel+": "+level+"}}")
}

func (e *env) levelOn(c *sandbox.Cluster) func(Gomega) string {
	return func(g Gomega) string { return reread(e, g, c, e.namespaceAt("")).Labels[kinds.PodSecurityLabel] }
}

func TestNamespacesThatBarkeepMadeFollowTheHubsLevel(t *testing.T) {
	e := shared(t)
	// The namespace on cluster2 is as release 0.1 makes it, and that on cluster3 is someone else's.
	e.Expect(cluster2.Client.Create(e.ctx, e.namespaceAt("baseline"), client.FieldOwner(api.FieldManager))).To(Succeed())
	e.create(cluster3, e.namespaceAt("baseline"))
	e.runOn(picked, fleet.Spokes...)
	e.applyBar("suspended", picked)
	e.waitReady("suspended", 3)
	e.editBar("suspended", "suspend: true")
	e.waitReady("suspended", 3)

	e.setLevel(hub, "privileged")
	e.Eventually(e.levelOn(cluster1)).Should(Equal("privileged"))
	e.Eventually(e.levelOn(cluster2)).Should(Equal("privileged"))

	t.Log("A level that is set on the cluster stands")
	e.setLevel(cluster2, "baseline")
	e.setLevel(hub, "restricted")
	e.Eventually(e.levelOn(cluster1)).Should(Equal("restricted"))

	t.Log("The suspended Bar's older level does not come back when it is the last")
	e.delete(hub, e.bar("web"))
	for _, c := range fleet.Spokes {
		e.waitRemoved(c, "web")
	}
	e.Consistently(func(g Gomega) []string {
		return []string{e.levelOn(cluster1)(g), e.levelOn(cluster2)(g), e.levelOn(cluster3)(g)}
	}, heartbeat/2).Should(Equal([]string{"restricted", "baseline", "baseline"}))
}

func TestAnIngressThatMakesANamespaceGivesItTheHubsLevel(t *testing.T) {
	e := shared(t)
	e.setLevel(hub, "restricted")
	// The Bar is paused from the start, so only the Ingress needs the namespace.
	paused := e.appliedBar("web")
	paused.Annotations = map[string]string{api.AnnotationPausedUntil: "2999-01-01T00:00:00Z"}
	e.label("in", cluster1)
	e.applyBar("web", picked+withService("web")+"remediationAction: Inform")
	e.Eventually(func() error { return cluster1.Client.Patch(e.ctx, paused, client.MergeFrom(e.appliedBar("web"))) }).Should(Succeed())
	e.waitProblem("web", api.ReasonPaused, "cluster1")
	e.editBar("web", "remediationAction: Enforce")

	e.routeTo("web")
	e.waitRoutedTo("web", cluster1)
	e.Expect(e.levelOn(cluster1)(e)).To(Equal("restricted"))

	e.setLevel(hub, "privileged")
	e.Eventually(e.levelOn(cluster1)).Should(Equal("privileged"))
	e.patch(cluster1, paused, "metadata: {annotations: null}")
}

func TestAClustersFloorRaisesThePodSecurityLevel(t *testing.T) {
	e := alone(t)
	e.setLevel(hub, "privileged")
	e.runOn(picked, cluster1)
	e.Expect(e.levelOn(cluster1)(e)).To(Equal("privileged"))
	configure := func(configs string) {
		before := cluster1.Processes()[0].Pod
		addon := &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: metav1.ObjectMeta{Namespace: cluster1.Name, Name: api.AddonName}}
		e.patch(hub, addon, "spec: {configs: "+configs+"}")
		e.Eventually(cluster1.Processes).Should(ConsistOf(And(HaveField("Pod", Not(Equal(before))), HaveField("Ready", true))))
	}

	e.apply(hub, `{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: AddOnDeploymentConfig, metadata: {name: floor},
spec: {agentInstallNamespace: open-cluster-management-agent-addon, customizedVariables: [{name: MIN_POD_SECURITY, value: baseline}]}}`)
	t.Cleanup(func() { configure("null") })
	configure("[{group: addon.open-cluster-management.io, resource: addondeploymentconfigs, namespace: $NS, name: floor}]")
	e.Eventually(e.levelOn(cluster1)).Should(Equal("baseline"))
}
