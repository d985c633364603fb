package e2e

import (
	"os"
	"os/exec"
	"strings"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// picked is a Bar for the clusters that label has marked with "in".
const picked = "image: nginx:1.27\nclusterSelector: {matchLabels: {$NS: in}}\n"

// tryKubectl runs the real kubectl on a cluster, in the test's namespace.
func (e *env) tryKubectl(c *sandbox.Cluster, stdin string, args ...string) result {
	e.t.Helper()
	cmd := exec.CommandContext(e.ctx, "../../bin/kubectl", append([]string{"--kubeconfig", c.Kubeconfig, "--namespace", e.ns}, args...)...)
	cmd.Env, cmd.Stdin = append(os.Environ(), "KUBECACHEDIR="+e.t.TempDir()), strings.NewReader(e.expand(stdin))
	return e.run(cmd)
}

// mustKubectl runs a kubectl command that must succeed, and returns its output.
func (e *env) mustKubectl(c *sandbox.Cluster, args ...string) string {
	e.t.Helper()
	r := e.tryKubectl(c, "", args...)
	e.Expect(r.status).To(BeZero(), "kubectl %v: %s", args, r.stderr)
	return r.stdout
}

// runOn runs the Bar web on some clusters, and waits until it is ready. spec begins with picked.
func (e *env) runOn(spec string, clusters ...*sandbox.Cluster) {
	e.t.Helper()
	e.label("in", clusters...)
	e.applyBar("web", spec)
	e.waitReady("web", len(clusters))
}

// appliedBar returns a Bar's AppliedBar, with only its name set.
func (e *env) appliedBar(bar string) *api.AppliedBar {
	return e.asTenant().AppliedBar(bar)
}

// reread returns an object as it is now.
func reread[T client.Object](e *env, g Gomega, c *sandbox.Cluster, obj T) T {
	e.t.Helper()
	return harness.Read(e.asTenant(), g, c, obj)
}

// expectRestored deletes an object and waits for its successor.
func (e *env) expectRestored(c *sandbox.Cluster, obj client.Object) {
	e.t.Helper()
	e.asTenant().ExpectRestored(c, obj)
}

// waitDeployment waits until a Deployment passes a check.
func (e *env) waitDeployment(c *sandbox.Cluster, name string, check func(Gomega, *appsv1.Deployment)) {
	e.t.Helper()
	e.Eventually(func(g Gomega) { check(g, get[appsv1.Deployment](e, g, c, name)) }).Should(Succeed())
}

// waitRemoved waits until nothing is left of a Bar for a cluster, there or on the hub.
func (e *env) waitRemoved(c *sandbox.Cluster, bar string) {
	e.t.Helper()
	e.asTenant().WaitRemoved(c, bar)
}

// expectNoOrder checks, for longer than a removal takes, that none is ordered.
func (e *env) expectNoOrder(bar string, clusters ...*sandbox.Cluster) {
	e.t.Helper()
	e.Consistently(func(g Gomega) {
		for _, c := range clusters {
			g.Expect(reread(e, g, e.hub, e.work(c, bar)).Spec.State).To(Equal(api.StatePresent), c.Name)
		}
	}, removalDelay+heartbeat).Should(Succeed())
}

// confirmHeld waits until the removals from exactly these clusters are held, and confirms them.
func (e *env) confirmHeld(name string, clusters ...string) {
	e.t.Helper()
	bar := e.waitBar(name, func(g Gomega, bar *api.Bar) {
		g.Expect(bar.Status.HeldRemovals).To(HaveValue(HaveField("Clusters", clusters)))
	})
	e.patch(e.hub, bar, "metadata: {annotations: {"+api.AnnotationPrune+": '"+bar.Status.HeldRemovals.Token+"'}}")
}

// waitBarEvent waits for an Event in the test's namespace on the hub.
func (e *env) waitBarEvent(eventType, reason, text string) {
	e.t.Helper()
	e.Eventually(func(g Gomega) (lines []string) {
		var list corev1.EventList
		g.Expect(e.hub.Client.List(e.ctx, &list, client.InNamespace(e.ns))).To(Succeed())
		for _, event := range list.Items {
			lines = append(lines, event.Type+" "+event.Reason+" "+event.Message)
		}
		return lines
	}).Should(ContainElement(And(HavePrefix(eventType+" "+reason+" "), ContainSubstring(text))))
}
