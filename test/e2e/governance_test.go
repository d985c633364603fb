package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
	"github.com/barkeep-dev/barkeep/test/sandbox/standin"
)

const (
	policyNamespace = "barkeep-policies"
	hubUser         = "system:serviceaccount:barkeep-system:barkeep-hub"
	// oddImage is refused with its name, which would break each program that took it for a template or for YAML.
	oddImage = `example.com/broken:'"{{hub fail "a" hub}}{{ fail "b" }}\`
)

// governed is a fleet with the policy framework. If OCM's programs are given, cluster one runs their
// addons. Cluster two never does.
type governed struct {
	*env
	one, two *sandbox.Cluster
	bin      string
}

func TestBarsShowAsPolicies(t *testing.T) {
	disruptive(t)
	t.Parallel()
	f := harness.Start(t, func(dir string) sandbox.Options {
		o := options(dir, 2)
		o.Governance = true
		return o
	})
	g := &governed{env: newEnv(t, f), one: f.Spokes[0], two: f.Spokes[1], bin: sandbox.GovernanceBinFromEnv()}
	g.ctx = t.Context()
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"the hub waits for the framework", g.startFramework},
		{"a broken Bar is NonCompliant on that cluster, with the cause", g.breakBars},
		{"what is edited or deleted is restored", g.restoreParts},
		{"a cluster whose agent is stopped is Pending", g.stopAgents},
		{"a cluster that is cut off is Pending", g.cutOff},
		{"a restarted hub writes nothing, but removes the Policy of a Bar that is gone", g.restartHub},
	} {
		t.Log(step.name)
		step.run()
	}
}

func (g *governed) logged(message string) (n int) {
	for _, replica := range g.hub.Processes() {
		log, err := os.ReadFile(replica.LogPath)
		g.Expect(err).NotTo(HaveOccurred())
		n += strings.Count(string(log), message)
	}
	return n
}

func (g *governed) startFramework() {
	g.applyBar("web", "image: nginx:1.27\nclusterSelector: {}")
	g.applyBar("api", "image: nginx:1.27\nclusterSelector: {}")
	g.waitReady("web", 2)
	g.Eventually(func() int { return g.logged("Waiting for OCM's policy framework") }).Should(BeNumerically(">", 0))
	g.Expect(g.fleet.StartPolicyFramework(g.ctx, g.bin, g.one)).To(Succeed())
	for _, bar := range []string{"web", "api"} {
		g.waitPolicy(bar, api.Compliant, api.ReasonHealthy, g.one, g.two)
	}
}

func (g *governed) breakBars() {
	g.Expect(g.breakWith(oddImage, api.ReasonOverrideFailed)).To(ContainSubstring("{{hub fail"))
	g.breakWith("example.com/broken:1", api.ReasonCrashLoopBackOff)
}

// breakWith gives web an image on one cluster and api on the other, and returns one of the causes.
func (g *governed) breakWith(image, reason string) (cause string) {
	broken := map[string]*sandbox.Cluster{"web": g.one, "api": g.two}
	for bar, c := range broken {
		g.editBar(bar, fmt.Sprintf("overrides: [{clusters: [%s], image: %q}]", c.Name, image))
	}
	for bar, c := range broken {
		cause = g.waitProblem(bar, reason, c.Name)
		g.waitPolicy(bar, api.NonCompliant, "NonCompliant; "+reason+": "+cause, c)
	}
	g.waitPolicy("web", api.Compliant, api.ReasonHealthy, g.two)
	g.waitPolicy("api", api.Compliant, api.ReasonHealthy, g.one)
	return cause
}

func (g *governed) restoreParts() {
	root, verdicts := g.root("api"), &corev1.ConfigMap{ObjectMeta: g.partMeta("api", "")}
	g.patch(g.hub, root, "{metadata: {labels: null}, spec: {remediationAction: enforce}}")
	g.Eventually(func(m Gomega) any { return harness.Read(g.asTenant(), m, g.hub, g.root("api")).Object["spec"] }).
		Should(HaveKeyWithValue("remediationAction", "inform"))
	g.patch(g.hub, verdicts, "data: {cluster2: Compliant}")
	g.Eventually(func(m Gomega) string { return harness.Read(g.asTenant(), m, g.hub, verdicts).Data[g.two.Name] }).
		Should(HavePrefix("NonCompliant"))
	g.asTenant().ExpectRestored(g.hub, &clusterv1beta1.PlacementDecision{ObjectMeta: g.partMeta("api", "-decision-1")})
	g.waitPolicy("api", api.NonCompliant, api.ReasonCrashLoopBackOff, g.two)
	g.waitPolicy("api", api.Compliant, api.ReasonHealthy, g.one)
}

func (g *governed) stopAgents() {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(standin.PolicyAPI.WithKind("PolicyList"))
	history := harness.History[*unstructured.Unstructured](g.asTenant(), list,
		client.InNamespace(g.one.Name), client.MatchingLabels{"barkeep.dev/policy": g.ns + ".web"})
	g.one.StopBarkeep()
	g.two.StopBarkeep()
	for _, bar := range []string{"web", "api"} {
		g.waitPolicy(bar, api.Pending, api.ReasonAgentSilent, g.one, g.two)
	}
	g.Expect(history()).NotTo(ContainElement(WithTransform(statusOfPolicy, HaveField("Compliant", api.Compliant))),
		"the broken Bar was Compliant on its way to Pending")

	g.Expect(harness.Mend(g.ctx, g.fleet)).To(Succeed())
	for _, bar := range []string{"web", "api"} {
		g.editBar(bar, "overrides: null")
	}
	for _, bar := range []string{"web", "api"} {
		g.waitPolicy(bar, api.Compliant, api.ReasonHealthy, g.one, g.two)
	}
}

func (g *governed) cutOff() {
	if g.bin == "" {
		byAddon := client.RawPatch(client.Merge.Type(), []byte(`{"status": {"compliant": "Compliant", "details": null}}`))
		g.Expect(g.hub.Client.Status().Patch(g.ctx, g.replica("web", g.one), byAddon)).To(Succeed())
	}
	g.one.Partition()
	g.Eventually(g.policyStatus).WithArguments("web", g.one).Should(And(
		HaveField("Compliant", api.Pending), HaveField("ByHub()", true), HaveField("Messages()", ContainSubstring(api.ReasonAgentSilent))))
	g.waitPolicy("web", api.Compliant, api.ReasonHealthy, g.two)

	g.Expect(g.one.Heal()).To(Succeed())
	for _, bar := range []string{"web", "api"} {
		g.waitReady(bar, 2)
		g.waitPolicy(bar, api.Compliant, api.ReasonHealthy, g.one, g.two)
	}
}

func (g *governed) restartHub() {
	g.hub.StopBarkeep()
	g.delete(g.hub, g.bar("api"))
	g.patch(g.hub, g.bar("api"), "metadata: {finalizers: null}")
	stopped := time.Now()
	g.Expect(g.hub.StartBarkeep()).To(Succeed())
	g.waitGone(g.hub, g.root("api"))
	g.waitGone(g.hub, g.replica("api", g.one))
	g.waitGone(g.hub, &corev1.ConfigMap{ObjectMeta: g.partMeta("api", "")})
	g.waitGone(g.hub, &clusterv1beta1.PlacementDecision{ObjectMeta: g.partMeta("api", "-decision-1")})
	// Both Bars were queued at the start, so by now both have been looked at.
	writes, err := g.hub.Writes(stopped)
	g.Expect(err).NotTo(HaveOccurred())
	writes = slices.DeleteFunc(writes, func(w sandbox.Write) bool {
		return w.User != hubUser || w.Namespace != policyNamespace && w.Resource != "policies"
	})
	g.Expect(writes).To(HaveEach(And(HaveField("Verb", "delete"), HaveField("Name", g.ns+".api"))))

	g.delete(g.hub, g.bar("web"))
	g.waitGone(g.hub, g.root("web"))
	g.waitGone(g.hub, g.replica("web", g.two))
}

func (g *governed) partMeta(bar, suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: policyNamespace, Name: g.ns + "." + bar + suffix}
}

func (g *governed) root(bar string) *unstructured.Unstructured {
	return namedPolicy(policyNamespace, g.ns+"."+bar)
}

func (g *governed) replica(bar string, c *sandbox.Cluster) *unstructured.Unstructured {
	return namedPolicy(c.Name, policyNamespace+"."+g.ns+"."+bar)
}

func namedPolicy(namespace, name string) *unstructured.Unstructured {
	policy := &unstructured.Unstructured{}
	policy.SetGroupVersionKind(standin.PolicyAPI.WithKind("Policy"))
	policy.SetNamespace(namespace)
	policy.SetName(name)
	return policy
}

type policyStatus struct {
	Compliant api.Compliance
	Details   []struct {
		History []struct{ Message, EventName string }
	}
	// Status is a root Policy's.
	Status []struct {
		ClusterName string
		Compliant   api.Compliance
	}
}

func statusOfPolicy(policy *unstructured.Unstructured) (status policyStatus, err error) {
	data, err := json.Marshal(policy.Object["status"])
	if err == nil {
		err = json.Unmarshal(data, &status)
	}
	return status, err
}

// Messages returns the latest message of each template.
func (s policyStatus) Messages() string {
	var latest []string
	for _, template := range s.Details {
		if len(template.History) > 0 {
			latest = append(latest, template.History[0].Message)
		}
	}
	return strings.Join(latest, "\n")
}

func (s policyStatus) ByHub() bool {
	return len(s.Details) == 1 && len(s.Details[0].History) == 1 && s.Details[0].History[0].EventName == "barkeep-hub"
}

func (g *governed) policyStatus(m Gomega, bar string, c *sandbox.Cluster) (policyStatus, error) {
	return statusOfPolicy(harness.Read(g.asTenant(), m, g.hub, g.replica(bar, c)))
}

// waitPolicy waits until a Bar's Policy has a state and a cause on some clusters, from their addons if they have any.
func (g *governed) waitPolicy(bar string, state api.Compliance, cause string, clusters ...*sandbox.Cluster) {
	g.t.Helper()
	for _, c := range clusters {
		g.Eventually(g.policyStatus).WithArguments(bar, c).Should(And(
			HaveField("Compliant", state), HaveField("Messages()", ContainSubstring(cause)), HaveField("ByHub()", g.bin == "" || c == g.two),
		), "Bar %s on %s", bar, c.Name)
		if g.bin != "" {
			g.Eventually(func(m Gomega) (policyStatus, error) {
				return statusOfPolicy(harness.Read(g.asTenant(), m, g.hub, g.root(bar)))
			}).
				Should(HaveField("Status", ContainElement(And(HaveField("ClusterName", c.Name), HaveField("Compliant", state)))))
		}
	}
}
