package faults

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// These tests each leave a process with a cache that is out of date, at the worst moment.

func TestARestartOnALaggingAPIServerUndoesNothing(t *testing.T) {
	e := begin(t)
	n := e.running(nil)
	past := recorder.Version()
	n.release()
	e.settleFor(0, n)
	untouched := n.expectUntouched()

	// Each process gets the past for what it is to do, and the present for what it has done.
	for c, resource := range map[*sandbox.Cluster]string{hub: "bars", cluster1: "barworks", cluster2: "appliedbars"} {
		e.inject(&proxy.Fault{Kind: proxy.StaleList, Version: past, Match: calls(c, resource, "list", "watch")})
	}
	e.restart(fleet.Clusters()...)
	for _, lag := range e.faults {
		e.waitStruck(lag)
	}
	e.Consistently(untouched, heartbeat).Should(Succeed())
	e.lift()
	e.settleFor(0, n)
}

func TestAHubThatRestartsOnALaggingAPIServerSendsNoEarlierValue(t *testing.T) {
	e := beginFull(t)
	n := e.stage([]point{{operation: secretRotation}})[0]
	past := recorder.Version()
	n.rotateSecret()
	e.settleFor(0, n)
	untouched := n.expectUntouched()

	lag := e.inject(&proxy.Fault{Kind: proxy.StaleList, Version: past, Match: calls(hub, "secrets", "list", "watch")})
	e.restart(hub)
	e.waitStruck(lag)
	e.Consistently(untouched, timeout+heartbeat).Should(Succeed())
	e.lift()
	e.settleFor(0, n)
}

func TestAnAgentThatCouldNotRecordAChangeDoesNotTrustItsCache(t *testing.T) {
	e := begin(t)
	n := e.running(nil)
	e.inject(&proxy.Fault{Kind: proxy.StallWatch, Match: calls(cluster1, "deployments", "watch")})
	outage := e.inject(&proxy.Fault{Kind: proxy.Outage, Match: calls(cluster1, "appliedbars/status")})
	n.release()
	n.waitImage(cluster1)

	// The agent's record and its cache both still show the first image.
	n.setImage("nginx:0")
	e.Eventually(func(g Gomega) int64 {
		applied := &api.AppliedBar{}
		applied.Name = n.work(cluster1).Name
		return read(e, g, cluster1, applied).Generation
	}).Should(BeEquivalentTo(3))
	outage.Clear()
	n.waitImage(cluster1)
	e.lift()
	e.settleFor(0, n)
}

func TestADeadAgentIsNoticedWhileTheHubsWatchOfLeasesLags(t *testing.T) {
	e := beginFull(t)
	n := e.running(nil)
	e.waitStruck(e.inject(&proxy.Fault{Kind: proxy.StallWatch, Match: calls(hub, "leases", "watch")}))
	e.waitHeartbeats(cluster2, 2)
	cluster2.StopBarkeep()
	e.Expect(n.waitCounts(1, 1).Status.Problems).To(ConsistOf(HaveField("Clusters", []string{cluster2.Name})))
}

func TestNeitherAFailedListOfClustersNorAStaleBarIsAnOrder(t *testing.T) {
	e := beginFull(t)
	n := e.running(nil)
	stillPresent := func(g Gomega) api.WorkState { return read(e, g, hub, n.work(cluster2)).Spec.State }
	outage := e.inject(&proxy.Fault{Kind: proxy.Outage, Match: calls(hub, "managedclusters", "list")})
	n.selectClusters(canaryOnly)
	e.waitStruck(outage)
	e.Consistently(stillPresent, removalDelay).Should(Equal(api.StatePresent))

	e.inject(&proxy.Fault{Kind: proxy.StallWatch, Match: calls(hub, "bars", "watch")})
	n.selectClusters(everywhere)
	outage.Clear()
	e.Consistently(stillPresent, 2*heartbeat).Should(Equal(api.StatePresent))
	e.lift()
	e.settle(n)
}

func TestABarWorkThatAnAgentCannotFindOrReadIsNoOrder(t *testing.T) {
	e := beginFull(t)
	n := e.running(nil)
	untouched := n.expectUntouched()
	e.inject(&proxy.Fault{Kind: proxy.Outage, Match: calls(hub, "barworks", "create")})
	e.inject(&proxy.Fault{Kind: proxy.Outage, Match: calls(cluster2, "barworks", "get")})
	for _, c := range fleet.Spokes {
		n.destroy(hub, n.work(c))
	}
	e.Consistently(untouched, heartbeat).Should(Succeed())
	e.restart(cluster1, cluster2)
	e.Consistently(untouched, heartbeat).Should(Succeed())
	e.lift()
	e.settle(n)
	untouched(e)
}
