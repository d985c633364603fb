package delivery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
)

// The defaults of a spread, and how long pods take to start in these tests.
const (
	failover = 2 * time.Minute
	failback = 5 * time.Minute
	spill    = 30 * time.Second
	startup  = 10 * time.Second
)

// unsent returns a fleet whose spread Bar has not been planned yet. The referee sees every write.
func unsent(t *testing.T, total int32, clusters int, weights ...api.Weight) (*fleet, Gomega) {
	f := newFleet(api.BarSpec{
		Image: "app:1", WorkloadKind: api.Deployment, ClusterSelector: matching("zone", "a"),
		Replicas: &total, Spread: &api.Spread{Weights: weights},
	})
	for range clusters {
		f.joinSite("zone", "a").nodes.startup = startup
	}
	g, referee := NewWithT(t), watchCounts(f)
	t.Cleanup(func() { g.Expect(referee.err).NotTo(HaveOccurred()) })
	return f, g
}

// spreadOver is unsent, once that has settled. Each cluster has just sent a heartbeat.
func spreadOver(t *testing.T, total int32, clusters int, weights ...api.Weight) (*fleet, Gomega) {
	f, g := unsent(t, total, clusters, weights...)
	f.wait(time.Minute)
	return f, g
}

func weighs(cluster string, weight int32) api.Weight {
	return api.Weight{ClusterSelector: *matching("name", cluster), Weight: &weight}
}

func atMost(most int32) api.Weight { return api.Weight{Max: &most} }

func (f *fleet) each(value func(*cluster) any) string {
	all := make([]string, len(f.clusters))
	for i, c := range f.clusters {
		all[i] = fmt.Sprint(value(c))
	}
	return strings.Join(all, "/")
}

// counts returns what each cluster has been told to run, with a dash for one that does not hold the Bar.
func (f *fleet) counts() string {
	return f.each(func(c *cluster) any {
		if f.sent(c).image == "" {
			return "-"
		}
		return f.sent(c).pods
	})
}

func (f *fleet) availability() string {
	return f.each(func(c *cluster) any { return c.nodes.available(f.now) })
}

func (f *fleet) shareReasons() string {
	return f.each(func(c *cluster) any { return f.share(c.name).Reason })
}

// share returns a cluster's entry in the status, which is zero if it has none.
func (f *fleet) share(name string) api.Share {
	if share := spread.Find(f.bar.Status.Spread, name); share != nil {
		return *share
	}
	return api.Share{}
}

func (f *fleet) moves() []string {
	var all []string
	for _, move := range f.bar.Status.Spread.Moves {
		all = append(all, string(move.Cause)+": "+move.Detail)
	}
	return all
}

func (f *fleet) drain(name, value string) {
	f.cluster(name).annotations[api.AnnotationDrain] = value
	f.wait(0)
}

func (f *fleet) lose(names ...string) {
	f.cut(names...)
	f.wait(failover + heartbeat)
}

// turns expects the counts to change at just the end of a wait.
func (f *fleet) turns(g Gomega, from string, after time.Duration, to string) {
	f.wait(after - time.Second)
	g.ExpectWithOffset(1, f.counts()).To(Equal(from), "a second early")
	g.ExpectWithOffset(1, f.orNextChange(f.plan.Next())).To(BeTemporally("==", f.now.Add(time.Second)), "the next wake")
	f.wait(time.Second)
	g.ExpectWithOffset(1, f.counts()).To(Equal(to))
}

func TestSharesKeepTheirTermsOrANoticeSaysByHowMany(t *testing.T) {
	for name, tc := range map[string]struct {
		total          int32
		weights        []api.Weight
		counts, notice string
	}{
		"equal":                   {12, nil, "4/4/4", ""},
		"the first entry counts":  {12, []api.Weight{weighs("c1", 4), weighs("c1", 1)}, "8/2/2", ""},
		"a standby":               {12, []api.Weight{weighs("c3", 0)}, "6/6/0", ""},
		"a standby has the rest":  {12, []api.Weight{weighs("c3", 0), atMost(5)}, "5/5/2", ""},
		"0 overrides min":         {0, []api.Weight{{Min: 2}}, "0/0/0", ""},
		"minimums pass the total": {4, []api.Weight{{Min: 2}}, "2/2/2", "pass the total of 4 by 2"},
		"maximums fall short":     {12, []api.Weight{atMost(3)}, "3/3/3", "short of the total of 12 by 3"},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := spreadOver(t, tc.total, 3, tc.weights...)
			g.Expect(f.counts()).To(Equal(tc.counts))
			g.Expect(f.plan.Next()).To(BeZero())
			if tc.notice == "" {
				g.Expect(f.bar.Status.Notices).To(BeEmpty())
			} else {
				g.Expect(f.bar.Status.Notices).To(ConsistOf(says(api.ReasonSharesOffTotal, tc.notice)))
			}
		})
	}
}

func TestRaisingTheTotalTakesFromNoClusterAndStartsNoRollout(t *testing.T) {
	f, g := spreadOver(t, 1, 4, weighs("c1", 5), weighs("c2", 3), weighs("c3", 3))
	state := f.state().DeepCopy()
	for total := int32(2); total <= 30; total++ {
		before := f.bar.Status.Spread.Clusters
		f.scale(total)
		f.wait(startup)
		for _, share := range before {
			g.Expect(f.sent(f.cluster(share.Name)).pods).To(BeNumerically(">=", share.Wanted))
		}
		g.Expect(f.bar.Status.Spread.Ready).To(Equal(total))
	}
	g.Expect(f.state()).To(Equal(state))
	g.Expect(f.moves()).To(And(HaveLen(api.MaxMoves), HaveEach(HavePrefix("Rebalance: "))))
}

func TestTiesDifferByBarAndAreStable(t *testing.T) {
	homes := map[string]bool{}
	for i := range 20 {
		f, g := unsent(t, 1, 3)
		f.bar.Name = fmt.Sprint("web", i)
		f.wait(time.Minute)
		home := f.counts()
		homes[home] = true
		f.bar.Status.Spread = nil
		f.restartHub()
		f.wait(grace)
		g.Expect(f.counts()).To(Equal(home))
	}
	NewWithT(t).Expect(homes).To(HaveLen(3))
}

func TestWeightsOfZeroAreRefusedUnlessTheBarRuns(t *testing.T) {
	f, g := spreadOver(t, 4, 2, weighs("c1", 0), weighs("c2", 0))
	g.Expect(f.ready()).To(says(api.ReasonInvalidSpec, "every selected cluster the weight 0"))
	g.Expect(f.counts()).To(Equal("-/-"))

	f, g = spreadOver(t, 4, 3, weighs("c1", 0), weighs("c2", 0))
	f.cluster("c3").labels["zone"] = "b"
	f.wait(time.Minute)
	g.Expect(f.counts()).To(Equal("2/2/-"))
	g.Expect(f.bar.Status.Notices).To(ConsistOf(says(api.ReasonSharesOffTotal, "every selected cluster is a standby")))
}

func TestAClusterThatJoinsTakesReplicasOnlyOnceItsPodsRun(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.joinSite("zone", "a").nodes.startup = time.Minute
	f.wait(0)
	g.Expect(f.shareReasons()).To(Equal("Kept/Kept/Kept/"))
	f.turns(g, "4/4/4/3", time.Minute, "3/3/3/3")
	g.Expect(f.moves()).To(ConsistOf(HavePrefix("Rebalance: c1 from 4 to 3")))
}

func TestADeselectedClusterStaysUntilTheOthersCoverIt(t *testing.T) {
	for name, tc := range map[string]struct {
		arrange func(*fleet)
		counts  string
	}{
		"they have room":              {func(*fleet) {}, "6/6/-"},
		"they are slow":               {func(f *fleet) { f.cluster("c1").nodes.startup = day }, "6/6/4"},
		"they are full":               {func(f *fleet) { f.cluster("c1").nodes.room, f.cluster("c2").nodes.room = 4, 4 }, "6/6/4"},
		"they are at their max":       {func(f *fleet) { f.bar.Spec.Spread.Weights = []api.Weight{atMost(5)} }, "5/5/4"},
		"none is selected":            {func(f *fleet) { f.bar.Spec.ClusterSelector = matching("zone", "c") }, "4/4/4"},
		"its own pods are still down": {func(f *fleet) { f.cluster("c1").nodes.startup, f.cluster("c3").nodes.room = day, 0 }, "6/6/4"},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := spreadOver(t, 12, 3)
			f.edit(func(*api.BarSpec) { tc.arrange(f) })
			f.cluster("c3").labels["zone"] = "b"
			f.wait(time.Hour)
			g.Expect(f.counts()).To(Equal(tc.counts))
			if held := f.bar.Status.HeldRemovals; !strings.HasSuffix(tc.counts, "-") {
				slots := delivery.Observe(f.bar, f.snapshot().World, f.server.works, f.now)
				g.Expect(slots[2].Hold.Prunable).To(BeTrue(), "a reader sees the hold too")
				f.inspect, f.bar.Annotations[api.AnnotationPrune] = nil, held.Token
				f.wait(0)
				g.Expect(f.counts()).To(HaveSuffix("-"))
			}
		})
	}
}

func TestLoweringTheTotalEndsPodsThatAreNotAvailableWithoutProof(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.cluster("c2").nodes.trouble, f.cluster("c3").nodes.trouble = api.ReasonCrashLoopBackOff, api.ReasonCrashLoopBackOff
	f.wait(0)
	f.scale(6)
	g.Expect(f.counts()).To(Equal("4/2/2"))
	g.Expect(f.bar.Status.Spread.Shrinking).To(BeFalse())
	f.drain("c3", "true")
	g.Expect(f.counts()).To(Equal("4/3/2"), "the exception is over")
	f.scale(0)
	g.Expect(f.counts()).To(Equal("0/0/0"))
}

func TestADrainMovesWhatHasSomewhereToGo(t *testing.T) {
	for name, tc := range map[string]struct {
		weight           api.Weight
		room             int32
		foreseen, counts string
		unplaced         int32
	}{
		"room":          {api.Weight{}, plenty, "6/6/0", "6/6/0", 0},
		"a min":         {api.Weight{Min: 2}, plenty, "6/6/0", "6/6/0", 0},
		"room for some": {atMost(5), plenty, "5/5/2", "5/5/2", 2},
		"no room":       {atMost(4), plenty, "4/4/4", "4/4/4", 4},
		"no nodes":      {api.Weight{}, 4, "6/6/0", "6/6/4", 4},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := spreadOver(t, 12, 3, tc.weight)
			foresee := func() string {
				status := delivery.Foresee(f.bar, f.snapshot().World, f.server.works, f.now)
				return f.each(func(c *cluster) any { return spread.Find(status, c.name).Wanted })
			}
			f.cluster("c1").nodes.room, f.cluster("c2").nodes.room = tc.room, tc.room
			f.cluster("c3").annotations[api.AnnotationDrain] = "for repairs"
			g.Expect(foresee()).To(Equal(tc.foreseen))
			f.inspect = nil // The referee knows only the value true.
			f.wait(startup - time.Second)
			g.Expect(f.counts()).To(HaveSuffix("/4"))
			f.wait(time.Hour)
			g.Expect([]string{f.counts(), foresee()}).To(HaveEach(tc.counts))
			g.Expect(f.moves()).NotTo(ContainElement(Not(HavePrefix("Drain: "))))
			g.Expect(f.bar.Status.Spread.Unplaced).To(Equal(tc.unplaced))
			if tc.unplaced > 0 {
				g.Expect(f.bar.Status.Notices).To(ConsistOf(says(api.ReasonReplicasUnplaced, fmt.Sprint(tc.unplaced, " replicas"))))
			}
			f.drain("c3", "false")
			f.wait(startup)
			g.Expect(f.counts()).To(Equal("4/4/4"))
		})
	}
}

func TestADrainedClusterThatIsSilentIsSentNoReplicas(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	c := f.joinSite("zone", "b")
	f.lose(c.name)
	c.labels["zone"] = "a"
	f.drain(c.name, "true")
	g.Expect(f.counts()).To(Equal("4/4/4/0"))
}

func TestPodsThatFindNoNodeSpillAndComeBack(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.cluster("c1").nodes.room, f.cluster("c2").nodes.room = 2, 4
	f.turns(g, "4/4/4", spill, "4/5/5")
	f.turns(g, "4/5/5", spill, "4/5/6")
	g.Expect(f.shareReasons()).To(Equal("Full/Full/Covering"))
	f.wait(day)
	g.Expect(f.availability()).To(Equal("2/4/6"))
	f.cluster("c1").nodes.room = plenty
	f.turns(g, "4/5/6", startup, "4/4/4")
	g.Expect(f.moves()).To(HaveExactElements(HavePrefix("Spill: "), "Spill: c3 from 5 to 6", HavePrefix("Failback: ")))
}

func TestAShortFailoverAfterHastensASpill(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.edit(func(spec *api.BarSpec) { spec.Spread.FailoverAfter = &metav1.Duration{Duration: 5 * time.Second} })
	f.cluster("c1").nodes.room = 2
	f.turns(g, "4/4/4", 5*time.Second, "4/5/5")
}

func TestPodsThatCrashOrAreRefusedMoveNothing(t *testing.T) {
	for _, reason := range []string{api.ReasonCrashLoopBackOff, "FailedCreate"} {
		f, g := spreadOver(t, 12, 3)
		f.cluster("c1").nodes.trouble = reason
		f.wait(day)
		g.Expect(f.counts()).To(Equal("4/4/4"))
		g.Expect(f.bar.Status.Spread.Ready).To(BeEquivalentTo(8))
	}
}

func TestAClusterThatCannotBeScaledKeepsItsCount(t *testing.T) {
	for name, hold := range map[string]func(*fleet){
		"it lacks a value": func(f *fleet) { delete(f.cluster("c1").annotations, store) },
		"it is paused": func(f *fleet) {
			f.tamper = func(s *delivery.Snapshot) {
				s.Works["c1"] = new(*s.Works["c1"])
				s.Works["c1"].Status.Reason = api.ReasonPaused
			}
		},
		"OCM has lost it": func(f *fleet) {
			f.cluster("c1").labels["zone"] = "b"
			f.tamper = func(s *delivery.Snapshot) { s.World.Clusters["c1"].Unavailable = true }
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := unsent(t, 12, 3)
			readStore(&f.bar.Spec)
			for _, c := range f.clusters {
				c.annotations[store] = c.name
			}
			f.wait(time.Minute)
			hold(f)
			f.edit(func(spec *api.BarSpec) { spec.Replicas = new(int32(18)) })
			f.reconcile(false)
			g.Expect(f.counts()).To(Equal("4/7/7"))
			g.Expect(f.shareReasons()).To(Equal("Held/Covering/Covering"))
		})
	}
}

func TestAnAutoscalerOnAClusterShows(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.tamper = func(s *delivery.Snapshot) {
		s.Works["c1"] = new(*s.Works["c1"])
		s.Works["c1"].Status.Pods = &api.PodCounts{Desired: 9, Updated: 9, Available: 9}
	}
	f.reconcile(false)
	g.Expect(f.shareReasons()).To(Equal("Autoscaled//"))
	g.Expect(f.counts()).To(Equal("4/4/4"))
}

func TestNothingMovesWhileTheBarIsSuspendedOrStalled(t *testing.T) {
	for name, freeze := range map[string]func(*fleet, bool){
		"suspended": func(f *fleet, on bool) { f.edit(func(spec *api.BarSpec) { spec.Suspend = on }) },
		"stalled":   func(f *fleet, on bool) { f.configLost = on },
	} {
		t.Run(name, func(t *testing.T) {
			f, g := spreadOver(t, 12, 3)
			freeze(f, true)
			f.lose("c3")
			f.drain("c2", "true")
			g.Expect(f.counts()).To(Equal("4/4/4"))
			g.Expect(f.share("c1")).To(And(HaveField("Reason", api.ShareHeld), HaveField("Wanted", int32(4))))
			freeze(f, false)
			f.turns(g, "12/4/4", startup, "12/0/4")
		})
	}
}

func TestUnderInformEachClusterIsComparedWithItsShare(t *testing.T) {
	f, g := unsent(t, 12, 3)
	f.bar.Spec.RemediationAction = api.Inform
	f.wait(time.Minute)
	f.lose("c3")
	f.drain("c2", "true")
	g.Expect(f.counts()).To(Equal("4/4/4"))
	g.Expect(f.moves()).To(BeEmpty())
}

func TestTheStatusOfALargeFleetListsTheClustersThatAreOffTheirShares(t *testing.T) {
	f, g := spreadOver(t, 140, 70)
	f.lose("c9")
	f.drain("c8", "true")
	f.wait(startup)
	g.Expect(f.bar.Status.Spread.Clusters).To(HaveLen(api.MaxShares))
	g.Expect(f.bar.Status.Spread).To(And(HaveField("ClusterCount", int32(70)), HaveField("Ready", int32(140))))
	g.Expect([]api.ShareReason{f.share("c8").Reason, f.share("c9").Reason}).To(HaveExactElements(api.ShareDrained, api.ShareLost))
	f.restartHub()
	f.reconnect("c9")
	f.wait(failback - time.Second)
	g.Expect(f.share("c9").Reason).To(Equal(api.ShareRecovering))
	g.Expect(f.moves()).NotTo(ContainElement(ContainSubstring(string(api.MoveFailback))))
}
