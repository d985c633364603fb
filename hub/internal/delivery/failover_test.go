package delivery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestALostClusterIsMadeUpForAndGetsItsShareBack(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.cut("c3")
	f.wait(grace)
	g.Expect(f.share("c3")).To(And(HaveField("Reason", api.ShareSilent), HaveField("Until.Time", f.now.Add(failover-grace))))
	f.turns(g, "4/4/4", failover-grace, "6/6/4")
	f.wait(day)
	g.Expect(f.shareReasons()).To(Equal("Covering/Covering/Lost"))
	g.Expect(f.bar.Status.Spread.Ready).To(BeEquivalentTo(12))
	g.Expect(f.plan.Next()).To(BeZero())

	f.reconnect("c3")
	f.wait(0)
	g.Expect(f.shareReasons()).To(Equal("Covering/Covering/Recovering"))
	f.turns(g, "6/6/4", failback, "4/4/4")
	g.Expect(f.shareReasons()).To(Equal("//"))
	g.Expect(f.moves()).To(HaveExactElements(
		MatchRegexp("^Failover: c1 from 4 to 6.* c2 from 4 to 6$"), MatchRegexp("^Failback: c1 from 6 to 4.* c2 from 6 to 4$")))
}

func TestWhereALostClustersReplicasGo(t *testing.T) {
	for name, tc := range map[string]struct {
		total    int32
		clusters int
		weights  []api.Weight
		counts   string
	}{
		"to the only other":      {4, 2, nil, "2/4"},
		"by weight":              {12, 3, []api.Weight{weighs("c1", 3), weighs("c2", 2)}, "6/8/4"},
		"as far as max":          {12, 3, []api.Weight{atMost(5)}, "4/5/5"},
		"past a standby":         {12, 3, []api.Weight{weighs("c3", 0)}, "6/12/0"},
		"to a standby, at a max": {12, 3, []api.Weight{weighs("c3", 0), atMost(8)}, "6/8/4"},
		"to standbys alike":      {12, 3, []api.Weight{weighs("c2", 0), weighs("c3", 0)}, "12/6/6"},
		"nowhere":                {4, 1, nil, "4"},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := spreadOver(t, tc.total, tc.clusters, tc.weights...)
			home := f.counts()
			f.lose("c1")
			g.Expect(f.counts()).To(Equal(tc.counts))
			f.reconnect("c1")
			f.wait(failback)
			g.Expect(f.counts()).To(Equal(home))
		})
	}
}

func TestAFailoverSpillsWhatDoesNotFit(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.cluster("c1").nodes.room = 5
	f.cut("c3")
	f.wait(failover)
	f.turns(g, "6/6/4", spill, "6/7/4")
	g.Expect(f.moves()).To(HaveExactElements(HavePrefix("Failover: "), "Spill: c2 from 6 to 7"))
}

func TestAShortSilenceMovesNothing(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	writes := f.server.writes
	f.cut("c3")
	f.wait(failover - time.Second)
	f.reconnect("c3")
	f.wait(day)
	g.Expect(f.server.writes).To(Equal(writes))
	g.Expect(f.share("c3")).To(Equal(api.Share{Name: "c3", Share: 4, Wanted: 4, Ready: 4}))
}

func TestEachLossDoublesTheWaitUntilLossesAreForgotten(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	flap := func(waits time.Duration) {
		f.lose("c3")
		f.reconnect("c3")
		f.turns(g, "6/6/4", waits*failback, "4/4/4")
	}
	for _, waits := range []time.Duration{1, 2, 4, 8, 16, 32, 32} {
		flap(waits)
	}
	f.wait(11*32*failback - time.Second)
	g.Expect(f.share("c3").Losses).To(BeEquivalentTo(7))
	f.wait(time.Second)
	flap(1)
}

func TestAFailbackWaitsForUnbrokenHealth(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.lose("c3")
	f.reconnect("c3")
	f.wait(failback - time.Minute)
	f.cluster("c3").nodes.trouble = api.ReasonCrashLoopBackOff
	f.wait(time.Hour)
	f.cluster("c3").nodes.trouble = ""
	f.wait(time.Minute)
	f.restartHub()
	f.turns(g, "6/6/4", failback-time.Minute, "4/4/4")
}

func TestAnOverdueHeartbeatProvesNoPods(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.lose("c3")
	f.reconnect("c3")
	f.wait(failback - time.Minute)
	f.cut("c3")
	f.wait(time.Hour)
	g.Expect(f.counts()).To(Equal("6/6/4"))
	g.Expect(f.moves()).To(HaveLen(1))
}

func TestARecoveringClusterHelpsOnlyIfNoOtherCan(t *testing.T) {
	f, g := spreadOver(t, 12, 3, atMost(6))
	f.lose("c3")
	f.reconnect("c3")
	f.wait(0)
	f.drain("c2", "true")
	f.wait(startup)
	g.Expect(f.counts()).To(Equal("6/0/6"))
}

func TestFullClustersComeToRestWhileAnotherRecovers(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.cluster("c1").nodes.room, f.cluster("c2").nodes.room = 4, 4
	f.lose("c3")
	f.reconnect("c3")
	f.turns(g, "6/6/4", failback, "4/4/4")
	g.Expect(f.moves()).To(HaveExactElements(HavePrefix("Failover: "), HavePrefix("Failback: ")))
}

func TestAHubThatHearsFewClustersSuspectsItself(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.cut("c1", "c2", "c3")
	f.wait(time.Hour)
	g.Expect(f.shareReasons()).To(Equal("Doubted/Doubted/Doubted"))
	f.reconnect("c1")
	f.wait(time.Hour)
	g.Expect(f.counts()).To(Equal("4/4/4"))
	g.Expect(f.bar.Status.Notices).To(ConsistOf(says(api.ReasonSilenceDoubted, "c2")))

	f.reconnect("c2") // The last one gets its time to follow.
	f.turns(g, "4/4/4", failover, "6/6/4")
	g.Expect(f.bar.Status.Notices).To(BeEmpty())
}

func TestARestartMakesNoWitnessOfAClusterThatFellSilentToo(t *testing.T) {
	for _, silent := range [][]string{{"c1", "c2", "c3"}, {"c2", "c3"}} {
		f, g := spreadOver(t, 12, 3)
		f.cluster("c3").link.beatAt = f.now.Add(-20 * time.Second)
		f.cut(silent...)
		f.wait(grace - 10*time.Second)
		g.Expect(f.shareReasons()).To(Equal("//Doubted"))
		f.restartHub()
		f.wait(time.Hour)
		f.reconnect("c1")
		f.wait(time.Hour)
		g.Expect(f.shareReasons()).To(Equal("/Doubted/Doubted"))
		g.Expect(f.counts()).To(Equal("4/4/4"))
	}
}

func TestWhatEndsADoubt(t *testing.T) {
	for name, tc := range map[string]struct {
		happen func(*fleet)
		counts string
	}{
		"nothing": {func(f *fleet) { f.lose("c2", "c3") }, "4/4/4"},
		"witnesses that the Bar does not select": {func(f *fleet) {
			f.joinSite()
			f.wait(0)
			f.lose("c2", "c3")
		}, "12/4/4/-"},
		"the losses come one by one": {func(f *fleet) {
			f.lose("c3")
			f.lose("c2")
		}, "12/6/4"},
		"a drain": {func(f *fleet) {
			f.lose("c2", "c3")
			f.drain("c2", "true")
			f.drain("c3", "true")
		}, "12/4/4"},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := spreadOver(t, 12, 3)
			tc.happen(f)
			g.Expect(f.counts()).To(Equal(tc.counts))
			g.Expect(len(f.bar.Status.Notices) > 0).To(Equal(name == "nothing"), "%v", f.bar.Status.Notices)
		})
	}
}

func TestARestartedHubListensBeforeAFailoverAndFinishesOne(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.cut("c3")
	f.wait(failover - time.Second)
	f.restartHub()
	f.wait(grace - time.Second)
	g.Expect(f.counts()).To(Equal("4/4/4"))
	f.now = f.now.Add(time.Second)
	f.reconcile(true)
	f.turns(g, "6/4/4", grace, "6/6/4")
}

func TestARecoveringClusterTakesItsPartOfTheNextLoss(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.lose("c3")
	f.reconnect("c3")
	f.wait(time.Minute)
	f.lose("c1")
	g.Expect(f.shareReasons()).To(ContainSubstring("Recovering"))
	g.Expect(f.counts()).To(Equal("6/6/6"))
}

func TestABarThatIsShortWithNowhereToGoIsNotReady(t *testing.T) {
	f, g := spreadOver(t, 12, 3, atMost(5))
	f.lose("c3")
	f.wait(time.Minute)
	g.Expect(f.ready()).To(says(api.ReasonReplicasUnplaced, "with 10 of 12 replicas; 2 more have nowhere to go"))
}
