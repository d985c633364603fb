package e2e

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/operator"
	"github.com/barkeep-dev/barkeep/test/internal/webhook"
)

func TestStepsWaitForHealthAndRemovalRunsBackwards(t *testing.T) {
	w := wholeOn(t, cluster1, api.LevelCluster)
	widgets := operator.Start(w.asTenant(), w.cluster)
	controller, last := inStep(-1, aDeployment("operator", "operator:1")), inStep(1, aConfigMap("last", "a"))
	widget := func(state string) string { return aWidget("db", "size: 1, state: "+state) }

	// A Widget with no status holds nothing back for long, so the last step is added once it has one.
	w.send(widget("Working"), widgets.CRD(), controller)
	w.Eventually(func() string { return w.waitObject("Widget/db", api.ReasonProgressing) }).
		Should(Equal("the Widget is Working"))
	w.send(last, widget("Working"), widgets.CRD(), controller)
	w.report(func(g Gomega, status api.WorkStatus) { g.Expect(status.Step).To(HaveValue(BeZero())) })
	w.Expect(w.run(w.command("status", "web", "-n", w.ns)).stdout).
		To(And(MatchRegexp("(?i)step 0"), ContainSubstring("Widget/db")))
	w.expectAbsent(last)

	w.send(last, widget("Failed"), widgets.CRD(), controller)
	w.Expect(w.waitProblem("web", api.ReasonObjectFailed, w.cluster.Name)).
		To(And(ContainSubstring("Widget/db"), ContainSubstring("the Widget is Failed")))
	w.expectAbsent(last)

	w.deliver(last, widget("Ready"), widgets.CRD(), controller)
	w.Expect(w.changes()).To(HaveExactElements("create namespaces/"+w.ns,
		"create deployments/operator", "create widgets/db", "create configmaps/last"))

	t.Log("The operator stays until it has finalized its resource.")
	widgets.Pause()
	w.delete(hub, w.bar("web"))
	w.waitDeleted(last)
	w.Eventually(w.field(widget(""), "metadata.deletionTimestamp")).ShouldNot(BeNil())
	w.Consistently(func(g Gomega) { w.uids(g, controller) }, heartbeat).Should(Succeed())
	widgets.Resume()
	w.waitGone(hub, w.asTenant().Bar("web"))
	w.waitDeleted(widget(""), controller)
	w.uids(w, widgets.CRD())
	w.waitBarEvent("Normal", api.ReasonKept, "CustomResourceDefinition/widgets.")
}

func TestACustomResourceWaitsOnlyForItsCRD(t *testing.T) {
	w := wholeOn(t, cluster2, api.LevelCluster)
	w.send(aGadget("v1", "first"), aDeployment("operator", "example.com/missing:1"), gadgetCRD(false))
	w.waitProblem("web", api.ReasonImagePullBackOff, w.cluster.Name)
	w.waitObject("Gadget/first", api.ReasonUnassessed)
	writes, err := w.cluster.Writes(w.began)
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(writes).NotTo(ContainElement(And(HaveField("Group", w.ns+".example.com"), HaveField("Code", 404))))
}

func TestAResourceWithNoStatusIsUnassessedUntilAHealthCheckWaitsForIt(t *testing.T) {
	w := wholeOn(t, cluster3, api.LevelNamespace)
	operator.Start(w.asTenant(), w.cluster).Install()
	silent, next := aWidget("db", "state: Silent"), inStep(1, aConfigMap("next", "a"))
	w.deliver(silent, inStep(1, aConfigMap("first", "a")))
	w.waitObject("Widget/db", api.ReasonUnassessed)

	const checks = `healthChecks: [{apiVersion: $NS.example.com/v1, kind: Widget,
  current: %q, failed: "status.phase == 'Failed'"}]`
	w.fields = fmt.Sprintf(checks, "status.phase ==")
	w.send(silent, next)
	w.Expect(w.waitReason("web", api.ReasonInvalidSpec)).To(ContainSubstring("spec.healthChecks[0].current: line 1"))
	w.expectAbsent(next)

	// Without the check, a Widget that is Working would be in progress.
	w.fields = fmt.Sprintf(checks, "status.phase == 'Working'")
	w.send(silent, next)
	w.Expect(w.waitObject("Widget/db", api.ReasonProgressing)).To(ContainSubstring(`waits for the field "status"`))
	w.expectAbsent(next)
	w.send(aWidget("db", "state: Failed"), next)
	w.Expect(w.waitObject("Widget/db", api.ReasonObjectFailed)).To(ContainSubstring("status.phase == 'Failed'"))
	w.deliver(aWidget("db", "state: Working"), next)
	w.uids(w, next)
}

func TestARouteIsJudgedOnlyByItsParentsAndItsGeneration(t *testing.T) {
	w := wholeOn(t, cluster1, api.LevelNone)
	route := func(host string) string {
		return `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web},
spec: {parentRefs: [{name: edge}], hostnames: [` + host + `]}}`
	}
	says := func(parent string, generation int, accepted string) string {
		rest := fmt.Sprintf(`observedGeneration: %d, reason: Said, message: so,
lastTransitionTime: "2030-01-01T00:00:00Z"`, generation)
		return fmt.Sprintf(`{parentRef: {name: %s}, controllerName: example.com/gateway, conditions: [
{type: Accepted, status: %q, %s}, {type: ResolvedRefs, status: "True", %[3]s}]}`, parent, accepted, rest)
	}
	answer := func(edge, former string) {
		obj := w.live(w, route(""))
		said := w.object("{kind: HTTPRoute, status: {parents: [" + edge + ", " + former + "]}}")
		obj.Object["status"] = said.Object["status"]
		w.Expect(w.cluster.Client.Status().Update(w.ctx, obj)).To(Succeed())
	}

	w.send(route("a.example.com"))
	w.waitObject("HTTPRoute/web", api.ReasonProgressing)
	answer(says("edge", 1, "True"), says("former", 1, "False"))
	w.waitReady("web", 1)

	w.send(route("b.example.com"))
	w.Expect(w.waitObject("HTTPRoute/web", api.ReasonProgressing)).To(ContainSubstring("edge has not accepted it yet"))
	answer(says("edge", 2, "False"), says("former", 2, "True"))
	w.Expect(w.waitProblem("web", api.ReasonObjectFailed, w.cluster.Name)).
		To(ContainSubstring("edge does not accept it"))
}

var webhookBackend = []string{
	aDeployment(webhook.Service, "webhook:1"),
	`{apiVersion: v1, kind: Service, metadata: {name: webhook},
spec: {selector: {app: webhook}, ports: [{port: 443}]}}`,
}

// probeWebhook tries out the creation of a ConfigMap, and returns the error that kubectl prints.
func (w *whole) probeWebhook() string {
	return w.tryKubectl(w.cluster, aConfigMap("probe", "a"), "create", "--dry-run=server", "-f", "-").stderr
}

// waitCalled waits until the cluster's API server gets answers from the webhook about new ConfigMaps.
func (w *whole) waitCalled(server *webhook.Server) {
	w.t.Helper()
	w.Eventually(func(g Gomega) {
		g.Expect(w.probeWebhook()).To(BeEmpty())
		g.Expect(server.Requests()).To(ContainElement(HaveField("Name", "probe")))
	}).Should(Succeed())
}

func TestAWebhookComesAfterItsBackendGoesBeforeItAndCanBeMended(t *testing.T) {
	w := wholeOn(t, cluster2, api.LevelCluster)
	server := webhook.Start(w.asTenant(), w.cluster)
	w.deliver(append([]string{server.Validating("pods", "configmaps")}, webhookBackend...)...)
	w.waitCalled(server)

	t.Log("The webhook keeps its own pod from coming back, until the Bar narrows it.")
	// A deleted pod answers for a moment longer, which is mostly long enough to admit its replacement.
	server.Refuse(func(r webhook.Request) bool { return r.Operation == admissionv1.Create && r.Kind.Kind == "Pod" })
	w.delete(w.cluster, &w.pods(w.cluster)[0])
	w.Eventually(w.probeWebhook).Should(ContainSubstring("failed calling webhook"))
	server.Refuse(nil)
	w.waitProblem("web", api.ReasonFailedCreate, w.cluster.Name)
	w.deliver(append([]string{server.Validating("configmaps", "services", "deployments")}, webhookBackend...)...)

	w.remove()
	changes := w.changes()
	hook := slices.Index(changes, "delete validatingwebhookconfigurations/"+w.ns)
	w.Expect(hook).To(BeNumerically(">", 0), "%v", changes)
	w.Expect(changes[hook:]).To(ContainElements("delete deployments/webhook", "delete services/webhook"))
}

func TestARefusedDeleteIsReportedAndTriedAgain(t *testing.T) {
	w := wholeOn(t, cluster3, api.LevelCluster)
	server := webhook.Start(w.asTenant(), w.cluster)
	rest, old := append([]string{server.Validating("configmaps")}, webhookBackend...), aConfigMap("old", "a")
	w.deliver(append([]string{old}, rest...)...)
	w.waitCalled(server)

	server.Refuse(func(r webhook.Request) bool { return r.Operation == admissionv1.Delete })
	w.send(rest...)
	w.Expect(w.waitProblem("web", api.ReasonApplyFailed, w.cluster.Name)).
		To(And(ContainSubstring("ConfigMap/old"), ContainSubstring("the test forbids it")))
	w.Expect(reread(w.env, w, w.cluster, w.appliedBar("web")).Status.Inventory).
		To(ContainElement(HaveField("Name", "old")))

	server.Refuse(nil)
	w.waitDeleted(old)
	w.waitReady("web", 1)
	w.remove()
}

func TestExactSparesAnInjectedCABundleAndASecretsKeys(t *testing.T) {
	w := wholeOn(t, cluster1, api.LevelCluster)
	server := webhook.Start(w.asTenant(), w.cluster)
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: tls}}"
	w.fields = "driftPolicy: Exact"
	w.deliver(append([]string{server.Validating("configmaps"), secret}, webhookBackend...)...)
	w.waitCalled(server)

	// The label shows when the agent has been over each object.
	hook := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: w.ns}}
	w.patch(w.cluster, w.object(secret), "{metadata: {labels: {added: x}}, stringData: {ca.key: private}}")
	w.patch(w.cluster, hook, "metadata: {labels: {added: x}}")
	w.Eventually(w.field(secret, "metadata.labels")).ShouldNot(HaveKey("added"))
	w.Eventually(w.field(server.Validating(), "metadata.labels")).ShouldNot(HaveKey("added"))

	w.waitReady("web", 1)
	w.Expect(get[corev1.Secret](w.env, w, w.cluster, "tls").Data).To(HaveKeyWithValue("ca.key", []byte("private")))
	now := w.live(w, server.Validating())
	w.Expect(now.GetGeneration()).To(BeEquivalentTo(2), "the bundle was injected once, and never taken out")
	w.Expect(reread(w.env, w, w.cluster, hook).Webhooks[0].ClientConfig.CABundle).To(Equal(server.Authority()))
	w.remove()
}
