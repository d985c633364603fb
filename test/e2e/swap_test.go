package e2e

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	selectNext         = "clusterSelector: {matchLabels: {$NS: next}}"
	unpullableOnSecond = "overrides: [{clusters: [cluster2], image: example.com/missing:1}]\n"
)

func TestNewcomersDoNotEnlargeTheRemovalBudget(t *testing.T) {
	e := shared(t)
	e.label("next", cluster2)
	e.runOn(picked, cluster1)
	pods := e.podUIDs(cluster1)

	e.editBar("web", selectNext)
	e.Eventually(func(g Gomega) api.Outcome {
		return reread(e, g, hub, e.work(cluster2, "web")).Status.Outcome
	}).Should(Equal(api.OutcomeHealthy))
	e.expectNoOrder("web", cluster1)
	e.Expect(e.waitReason("web", api.ReasonTooManyRemovals)).To(ContainSubstring("cluster1"))
	e.Expect(e.podUIDs(cluster1)).To(Equal(pods))

	e.barkeep("prune", "web")
	e.waitRemoved(cluster1, "web")
	e.waitReady("web", 1)
}

// expectAwaitsReplacement checks that cluster1 keeps its pods while those of cluster2 cannot start.
func (e *env) expectAwaitsReplacement(pods []types.UID) {
	e.t.Helper()
	e.waitProblem("web", api.ReasonImagePullBackOff, "cluster2")
	e.expectNoOrder("web", cluster1)
	e.waitProblem("web", api.ReasonAwaitingReplacement, "cluster1")
	e.Expect(e.bar("web").Status.HeldRemovals).To(HaveValue(HaveField("Clusters", ConsistOf("cluster1"))))
	e.Expect(e.podUIDs(cluster1)).To(Equal(pods))
}

func TestASwappedClusterKeepsTheBarUntilItsReplacementIsHealthy(t *testing.T) {
	e := shared(t)
	e.label("next", cluster2)
	e.apply(hub, placement)
	e.runOn(placed+unpullableOnSecond, cluster1)
	pods := e.podUIDs(cluster1)

	e.apply(hub, strings.Replace(placement, "$NS: in", "$NS: next", 1))
	e.expectAwaitsReplacement(pods)

	e.editBar("web", "overrides: null")
	e.waitRemoved(cluster1, "web")
	e.Expect(e.waitReady("web", 1).Status.HeldRemovals).To(BeNil())
}

func TestPruneEndsTheWaitForAReplacement(t *testing.T) {
	e := shared(t)
	e.label("next", cluster2)
	e.runOn(picked+unpullableOnSecond+"maxRemovals: 100%", cluster1)
	pods := e.podUIDs(cluster1)

	e.editBar("web", selectNext)
	e.expectAwaitsReplacement(pods)

	e.barkeep("prune", "web")
	e.waitRemoved(cluster1, "web")
}

// expectOrphaned waits until Barkeep has let go of the Bar web on a cluster, and checks that its pods stay.
func (e *env) expectOrphaned(c *sandbox.Cluster, pods []types.UID) {
	e.t.Helper()
	e.waitGone(hub, &api.Bar{ObjectMeta: e.meta("web")})
	e.waitGone(hub, e.work(c, "web"))
	e.waitGone(c, e.appliedBar("web"))
	e.Expect(e.deployment(c, "web").DeletionTimestamp).To(BeNil())
	e.Expect(e.podUIDs(c)).To(Equal(pods))
}

func TestAnOrphaningDeleteLeavesTheWorkload(t *testing.T) {
	e := shared(t)
	e.runOn(picked, cluster2)
	pods := e.podUIDs(cluster2)

	e.mustKubectl(hub, "delete", "bar", "web", "--cascade=orphan", "--wait=false")
	e.expectOrphaned(cluster2, pods)
}

func TestAnOrphaningDeleteThatTheHubMissedLeavesTheWorkload(t *testing.T) {
	e := alone(t)
	e.runOn(picked, cluster2)
	pods := e.podUIDs(cluster2)

	// The garbage collector takes its finalizer off, so the Bar itself no longer says how it was deleted.
	hub.StopBarkeep()
	e.mustKubectl(hub, "delete", "bar", "web", "--cascade=orphan", "--wait=false")
	e.Eventually(func() []string { return e.bar("web").Finalizers }).
		ShouldNot(ContainElement(metav1.FinalizerOrphanDependents))
	e.Expect(hub.StartBarkeep()).To(Succeed())
	e.expectOrphaned(cluster2, pods)
}
