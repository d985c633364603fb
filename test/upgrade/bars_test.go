//go:build upgrade

package upgrade

import (
	"os"
	"strings"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// documents returns the manifests in a file of testdata.
func (u *upgrade) documents(file string) []string {
	data, err := os.ReadFile("testdata/" + file)
	u.Expect(err).NotTo(HaveOccurred())
	return strings.Split(string(data), "\n---\n")
}

// runBars leaves some tenants, of which idle is one, with a rollout that waits and one that has failed.
func (u *upgrade) runBars(tenants ...harness.Tenant) {
	for _, n := range tenants {
		n.MoveIn()
		for _, manifest := range u.documents("bars.yaml") {
			n.Apply(u.hub, manifest)
		}
	}
	for _, n := range tenants {
		n.WaitReason("staged", api.ReasonAwaitingApproval)
		n.MustRun(u.released, "rollout", "approve", "staged")
		n.WaitReady("staged", 2)
		n.WaitReady("blocked", 2)
		n.EditBar("staged", "image: nginx:1.28")
		n.EditBar("blocked", "image: example.com/broken:1")
	}
	for _, n := range tenants {
		expectSettled(n)
	}
	u.before = footprintOf(u.idle)
	u.Expect(u.before.Works).To(HaveLen(2*(6+1)), "each cluster has six Bars and an Ingress")
}

// expectSettled waits until a tenant's Bars stand as runBars leaves them.
func expectSettled(n harness.Tenant) {
	n.T.Helper()
	for _, name := range []string{"plain", "overridden", "configured", "nodes"} {
		n.WaitReady(name, 2)
	}
	n.WaitReason("staged", api.ReasonAwaitingApproval)
	waitRolledBack(n, "blocked")
	for _, c := range n.Fleet.Spokes {
		n.Eventually(func(g Gomega) { harness.Read(n, g, c, ingressCopy(n)) }).Should(Succeed())
	}
}

// waitRolledBack waits until a Bar is rolled back and healthy again.
func waitRolledBack(n harness.Tenant, name string) {
	n.T.Helper()
	n.WaitBar(name, func(g Gomega, bar *api.Bar) {
		g.Expect(harness.Ready(bar).Reason).To(Equal(api.ReasonRolledBack))
		g.Expect(bar.Status.Clusters).To(And(HaveField("Updated", int32(2)), HaveField("Ready", int32(2))))
	})
}

func ingressCopy(n harness.Tenant) *networkingv1.Ingress {
	return &networkingv1.Ingress{ObjectMeta: n.Meta("shop-barkeep")}
}

// container returns the first container of a Bar's Deployment on a cluster.
func container(n harness.Tenant, g Gomega, c *sandbox.Cluster, bar string) corev1.Container {
	n.T.Helper()
	return harness.Read(n, g, c, &appsv1.Deployment{ObjectMeta: n.Meta(bar)}).Spec.Template.Spec.Containers[0]
}

// images returns the image that each cluster has for a Bar.
func images(n harness.Tenant, bar string) []string {
	n.T.Helper()
	var all []string
	for _, c := range n.Fleet.Spokes {
		all = append(all, container(n, n, c, bar).Image)
	}
	return all
}

func (u *upgrade) editUnderOldAgents() {
	n := u.busy
	n.EditBar("plain", "image: nginx:1.28")
	n.EditBar("overridden", "template: {metadata: {labels: {edited: again}}}")
	n.EditBar("nodes", "image: busybox:1.38")
	n.Patch(u.hub, &corev1.ConfigMap{ObjectMeta: n.Meta("settings")}, "data: {mode: new}")
	n.Patch(u.hub, &networkingv1.Ingress{ObjectMeta: n.Meta("shop")}, "metadata: {annotations: {example.com/timeout: '9'}}")
	for _, c := range u.fleet.Spokes {
		u.Eventually(func(g Gomega) {
			g.Expect(container(n, g, c, "plain").Image).To(Equal("nginx:1.28"))
			overridden := harness.Read(n, g, c, &appsv1.Deployment{ObjectMeta: n.Meta("overridden")})
			g.Expect(overridden.Spec.Template.Labels).To(HaveKey("edited"))
			nodes := harness.Read(n, g, c, &appsv1.DaemonSet{ObjectMeta: n.Meta("nodes")})
			g.Expect(nodes.Spec.Template.Spec.Containers[0].Image).To(Equal("busybox:1.38"))
			config := &corev1.ConfigMap{ObjectMeta: n.Meta(container(n, g, c, "configured").EnvFrom[0].ConfigMapRef.Name)}
			g.Expect(harness.Read(n, g, c, config).Data).To(HaveKeyWithValue("mode", "new"))
			g.Expect(harness.Read(n, g, c, ingressCopy(n)).Annotations).To(HaveKeyWithValue("example.com/timeout", "9"))
		}).Should(Succeed(), c.Name)
	}
	expectSettled(n)
}

func (u *upgrade) repairUnderOldAgents() {
	n := u.busy
	n.ExpectRestored(u.cluster1, &appsv1.Deployment{ObjectMeta: n.Meta("plain")})
	n.ExpectRestored(u.cluster2, ingressCopy(n))
	n.WaitReady("plain", 2)
}

func (u *upgrade) steerWithOldCLI() {
	n := u.busy
	old := func(args ...string) string {
		u.t.Helper()
		return n.MustRun(u.released, args...)
	}
	await := func() {
		u.t.Helper()
		u.Expect(old("rollout", "status", "staged", "--timeout", patience.String())).To(ContainSubstring("2 of 2 clusters"))
	}
	u.Expect(old("status")).To(And(MatchRegexp(`plain .*2/2`), MatchRegexp(`blocked .*RolledBack`)))
	u.Expect(old("status", "plain")).To(MatchRegexp(`(?s)Compliance: +Compliant.*cluster1.*cluster2`))
	waiting := n.Run(n.Command(u.released, "rollout", "status", "staged", "--watch=false", "--namespace", n.NS))
	u.Expect(waiting).To(And(HaveField("Status", 2), HaveField("Stdout", MatchRegexp(`prod .*AwaitingApproval`))))
	u.Expect(images(n, "staged")).To(HaveExactElements("nginx:1.28", "nginx:1.27"))

	old("rollout", "approve", "staged")
	await()
	u.Expect(images(n, "staged")).To(HaveEach("nginx:1.28"))
	u.Expect(old("rollout", "history", "staged")).To(MatchRegexp(`(?s)nginx:1\.27.*nginx:1\.28`))

	old("rollout", "undo", "staged")
	waitRolledBack(n, "staged")
	u.Expect(images(n, "staged")).To(HaveEach("nginx:1.27"))

	old("rollout", "retry", "staged")
	n.WaitReason("staged", api.ReasonAwaitingApproval)
	old("rollout", "approve", "staged")
	await()
	u.Expect(images(n, "staged")).To(HaveEach("nginx:1.28"))
}

func (u *upgrade) pruneWithOldCLI() {
	n := u.busy
	n.EditBar("plain", "clusterSelector: {matchLabels: {ring: canary}}")
	n.WaitBar("plain", func(g Gomega, bar *api.Bar) {
		g.Expect(bar.Status.HeldRemovals).To(HaveValue(HaveField("Clusters", ConsistOf(u.cluster2.Name))))
	})
	u.Expect(n.MustRun(u.released, "prune", "plain")).To(ContainSubstring(u.cluster2.Name))
	n.WaitRemoved(u.cluster2, "plain")
	n.WaitReady("plain", 1)
}

func (u *upgrade) removeUnderOldAgents() {
	n := u.busy
	n.Delete(u.hub, n.Bar("nodes"))
	n.Delete(u.hub, &networkingv1.Ingress{ObjectMeta: n.Meta("shop")})
	for _, c := range u.fleet.Spokes {
		n.WaitRemoved(c, "nodes")
		n.WaitGone(c, &appsv1.DaemonSet{ObjectMeta: n.Meta("nodes")})
		n.WaitGone(c, ingressCopy(n))
	}
	n.WaitGone(u.hub, n.Bar("nodes"))
	u.expectIdleUntouched(harness.Heartbeat)
}

func (u *upgrade) finishRollout() {
	n := u.idle
	n.MustRun(u.current, "rollout", "approve", "staged")
	u.Expect(n.WaitReady("staged", 2).Status.Rollout.Revision).To(Equal(u.before.Rollouts["staged"].Target))
	u.Expect(images(n, "staged")).To(HaveEach("nginx:1.28"))
}
