//go:build upgrade

package upgrade

import (
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	// exact is something that the release's agent cannot read.
	exact = "driftPolicy: Exact\n"
	// deadline is short, so that a wait which wrongly counted against it would fail the rollout.
	deadline = 3 * time.Second
)

// holdExact asks for Exact in three Bars: fresh is new, and configured and gated already run.
// Only gated has a spec.rollout, and it gets a new image in the same edit.
func (u *upgrade) holdExact() {
	n := u.busy
	n.ApplyBar("gated", "image: nginx:1.27\nclusterSelector: {}")
	n.WaitReady("gated", 2)
	n.EditBar("gated", exact+"image: nginx:1.28\nrollout: {maxConcurrent: 100%, progressDeadline: "+deadline.String()+"}")
	n.EditBar("configured", exact)
	n.ApplyBar("fresh", exact+"image: nginx:1.27\nclusterSelector: {}")
	names := []string{"fresh", "configured", "gated"}
	for _, name := range names {
		n.WaitProblem(name, api.ReasonAgentTooOld, u.cluster1.Name, u.cluster2.Name)
	}
	u.Consistently(func(g Gomega) {
		for _, name := range names {
			status := harness.Read(n, g, u.hub, n.Bar(name)).Status
			g.Expect(status.Rollout.BlockedRevision).To(BeEmpty(), name)
			g.Expect(status.Clusters.Failed).To(BeZero(), name)
			g.Expect(meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady)).To(BeFalse(), name)
		}
		u.expectNoExactSent(g, u.cluster1)
		u.expectNoExactSent(g, u.cluster2)
	}, deadline+harness.Heartbeat).Should(Succeed())
	u.Expect(images(n, "gated")).To(HaveEach("nginx:1.27"))

	// The deadline has had its chance. It must not fail a slow machine once the agents are upgraded.
	n.EditBar("gated", "rollout: {progressDeadline: 10m}")
}

func (u *upgrade) expectNoExactSent(g Gomega, c *sandbox.Cluster) {
	var works api.BarWorkList
	g.Expect(u.hub.Client.List(u.t.Context(), &works, client.InNamespace(c.Name))).To(Succeed())
	for _, work := range works.Items {
		g.Expect(work.Spec.DriftPolicy).To(BeEmpty(), "%s on %s", work.Name, c.Name)
	}
}

// deleteExact deletes a Bar that the clusters run in an earlier form, and one that they never had.
func (u *upgrade) deleteExact() {
	n := u.busy
	n.ApplyBar("unsent", exact+"image: nginx:1.27\nclusterSelector: {}")
	n.WaitProblem("unsent", api.ReasonAgentTooOld, u.cluster1.Name, u.cluster2.Name)
	for _, name := range []string{"configured", "unsent"} {
		n.Delete(u.hub, n.Bar(name))
		for _, c := range u.fleet.Spokes {
			n.WaitRemoved(c, name)
		}
		n.WaitGone(u.hub, n.Bar(name))
	}
}

// waitExact waits until a cluster's agent has taken a Bar with Exact.
func (u *upgrade) waitExact(c *sandbox.Cluster, bar string) {
	u.t.Helper()
	u.Eventually(func(g Gomega) api.DriftPolicy {
		return harness.Read(u.busy, g, c, u.busy.AppliedBar(bar)).Spec.DriftPolicy
	}).Should(Equal(api.DriftExact), "%s on %s", bar, c.Name)
}

func (u *upgrade) expectExactOnFirst() {
	n := u.busy
	for _, name := range []string{"fresh", "gated"} {
		u.waitExact(u.cluster1, name)
		n.WaitProblem(name, api.ReasonAgentTooOld, u.cluster2.Name)
	}
	u.Eventually(func() []string { return images(n, "gated") }).Should(HaveExactElements("nginx:1.28", "nginx:1.27"))
	u.expectNoExactSent(u, u.cluster2)
}

func (u *upgrade) expectExactEverywhere() {
	for _, name := range []string{"fresh", "gated"} {
		u.waitExact(u.cluster2, name)
		u.busy.WaitReady(name, 2)
	}
	u.Expect(images(u.busy, "gated")).To(HaveEach("nginx:1.28"))
}
