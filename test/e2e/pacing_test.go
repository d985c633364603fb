package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// labelledOverrides match no cluster until label marks one with "next" or "big".
func labelledOverrides(image string) string {
	return `replicas: 1
overrides:
- {clusterSelector: {matchLabels: {$NS: next}}, image: "` + image + `"}
- {clusterSelector: {matchLabels: {$NS: big}}, replicas: 3}
`
}

func TestAnOverrideThatComesToMatchFollowsTheStages(t *testing.T) {
	e := shared(t)
	revision := e.runEverywhere(everywhere + labelledOverrides("nginx:1.28"))
	e.editBar("web", stages("", "approval: Manual"))
	serial := e.waitReady("web", 3).Status.Rollout.Serial

	e.label("next", fleet.Spokes...)
	e.waitReason("web", api.ReasonAwaitingApproval)
	e.Expect(e.imagesOn(e, "web", fleet.Spokes...)).To(Equal([]string{"nginx:1.28", "nginx:1.27", "nginx:1.27"}))
	e.Expect(e.bar("web").Status.Rollout.Serial).To(BeNumerically(">", serial))

	e.barkeep("rollout", "approve", "web")
	e.Expect(e.waitReady("web", 3).Status.Rollout.Revision).To(Equal(revision))
	e.Expect(e.imagesOn(e, "web", fleet.Spokes...)).To(HaveEach("nginx:1.28"))
}

func TestAClusterWhoseOverrideIsHeldStillScales(t *testing.T) {
	e := shared(t)
	e.runEverywhere(everywhere + labelledOverrides("nginx:1.28"))
	e.editBar("web", stages("", "approval: Manual"))
	e.waitReady("web", 3)

	t.Log("An override of the count alone waits for nothing")
	e.label("big", cluster2)
	e.waitReplicas(cluster2, 3)

	t.Log("Nor does the count of a cluster whose image waits for approval")
	e.label("next", cluster3)
	e.waitReason("web", api.ReasonAwaitingApproval)
	e.editBar("web", "replicas: 2")
	e.waitReplicas(cluster3, 2)
	e.waitReason("web", api.ReasonAwaitingApproval)
	e.Expect(e.imagesOn(e, "web", cluster3)).To(HaveEach("nginx:1.27"))
}

func TestABrokenOverrideThatComesToMatchHaltsAfterOneCluster(t *testing.T) {
	e := shared(t)
	e.runEverywhere(everywhere + labelledOverrides("example.com/broken:1") + "rollout: {maxConcurrent: 1}")
	pods := e.podUIDs(cluster2, cluster3)

	e.label("next", fleet.Spokes...)
	e.Expect(e.waitReason("web", api.ReasonHalted)).To(ContainSubstring("cluster1"))
	e.Consistently(func(g Gomega) []string { return e.imagesOn(g, "web", fleet.Spokes...) }, heartbeat).
		Should(Equal([]string{"example.com/broken:1", "nginx:1.27", "nginx:1.27"}))

	e.label("", cluster3, cluster2, cluster1)
	e.waitReady("web", 3)
	e.Expect(e.imagesOn(e, "web", fleet.Spokes...)).To(HaveEach("nginx:1.27"))
	e.Expect(e.podUIDs(cluster2, cluster3)).To(Equal(pods))
}

// soakGap is the least time for which these tests keep a soak from being observed.
const soakGap = 4 * time.Second

// soakOnThird is a policy whose first stage is cluster3.
func soakOnThird(soak time.Duration) string {
	return "rollout: {maxConcurrent: 100%, stages: [{name: small, clusterSelector: {matchLabels: {size: small}}, soak: " +
		soak.String() + "}]}"
}

// startLongSoak brings the Bar web into a soak on cluster3, and returns when that began.
func (e *env) startLongSoak() time.Time {
	e.t.Helper()
	e.runEverywhere(everywhere)
	e.editBar("web", "image: nginx:1.28\n"+soakOnThird(time.Hour))
	e.waitReason("web", api.ReasonSoaking)
	return e.bar("web").Status.Rollout.SoakingSince.Time
}

// expectSoakResumes checks that a soak which was observed for at most so long makes up for its gap.
// It shortens the soak to a length that has already passed by the clock.
func (e *env) expectSoakResumes(observed time.Duration, resumed time.Time) {
	e.t.Helper()
	e.waitBar("web", func(g Gomega, bar *api.Bar) {
		g.Expect(ready(bar).Reason).To(Equal(api.ReasonSoaking))
		g.Expect(bar.Status.Rollout.SoakingSince.Time).To(BeTemporally(">=", resumed.Truncate(time.Second)))
	})
	e.editBar("web", soakOnThird(observed.Truncate(time.Second)+soakGap))
	e.waitReady("web", 3)
	const rounding = 2 * time.Second // The status counts in whole seconds.
	sentAt := work.SentAt(reread(e, e, hub, e.work(cluster1, "web")))
	e.Expect(sentAt).To(BeTemporally(">=", resumed.Add(soakGap-rounding)))
}

func TestASoakDoesNotRunWhileTheBarIsSuspended(t *testing.T) {
	e := shared(t)
	began := e.startLongSoak()
	e.setSuspended("web", true)
	observed := time.Since(began)
	e.Consistently(e.sent, soakGap).Should(Equal(e.sent()))

	resumed := time.Now()
	e.setSuspended("web", false)
	e.expectSoakResumes(observed, resumed)
}

func TestAReturningClusterPassesTheSameHoldsAsAnyOther(t *testing.T) {
	e := alone(t)
	bars := map[string]string{"plain": everywhere, "staged": everywhere + stages("", "")}
	for name, spec := range bars {
		e.applyBar(name, spec)
		e.waitReady(name, 3)
	}
	began := e.startLongSoak()

	cluster3.Partition()
	e.waitProblem("web", api.ReasonAgentSilent, "cluster3")
	observed := time.Since(began)
	for name := range bars {
		e.waitProblem(name, api.ReasonAgentSilent, "cluster3")
		e.editBar(name, "image: nginx:1.28")
		e.barkeep("rollout", "status", name, "--timeout", patience.String())
		e.setSuspended(name, true)
	}
	e.Consistently(e.sent, soakGap).Should(Equal(e.sent()))
	resumed := time.Now()
	e.Expect(cluster3.Heal()).To(Succeed())

	e.part("its soak counts only the time in which it was heard from", func(e *env) {
		e.expectSoakResumes(observed, resumed)
	})
	for name := range bars {
		e.part("a suspended "+name+" Bar does not catch up", func(e *env) {
			e.waitBar(name, func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.Clusters.Unknown).To(BeZero()) })
			e.Consistently(func(g Gomega) []string { return e.imagesOn(g, name, cluster3) }, time.Second).
				Should(HaveEach("nginx:1.27"))
			e.waitReason(name, api.ReasonSuspended)

			e.setSuspended(name, false)
			e.waitReady(name, 3)
			e.Expect(e.imagesOn(e, name, cluster3)).To(HaveEach("nginx:1.28"))
		})
	}
}
