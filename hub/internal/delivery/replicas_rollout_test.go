package delivery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/rollout"
)

// staged returns a settled fleet of three with 12 replicas. c1 is the canary, and soaks for an hour.
func staged(t *testing.T, weights ...api.Weight) (*fleet, Gomega) {
	f, g := spreadOver(t, 12, 3, weights...)
	f.edit(func(spec *api.BarSpec) {
		canary := api.Stage{Name: "canary", ClusterSelector: *matching("name", "c1"), Soak: &metav1.Duration{Duration: time.Hour}}
		spec.Rollout = &api.Rollout{Stages: []api.Stage{canary}}
	})
	f.wait(0)
	g.Expect(rollout.PhaseOf(f.state())).To(Equal(rollout.PhaseComplete))
	return f, g
}

// change is a way to replace a Bar's pods.
type change struct {
	make func(*fleet)
	has  func(template) bool
}

// got says which clusters have been sent the change.
func (c change) got(f *fleet) string {
	return f.each(func(o *cluster) any { return map[bool]string{true: "new", false: "old"}[c.has(f.sentTemplate(o))] })
}

func forEachChange(t *testing.T, test func(*testing.T, change)) {
	t.Run("a revision", func(t *testing.T) {
		test(t, change{func(f *fleet) { f.ship("app:2") }, func(t template) bool { return t.image == "app:2" }})
	})
	t.Run("a resend", func(t *testing.T) {
		test(t, change{func(f *fleet) { f.ask(api.AnnotationRestart, "1") }, func(t template) bool { return t.stamp != "" }})
	})
}

func TestAFailoverInMidRolloutGainsOnWhatEachClusterHolds(t *testing.T) {
	forEachChange(t, func(t *testing.T, c change) {
		f, g := staged(t)
		c.make(f)
		f.wait(2 * deadline)
		f.lose("c3")
		g.Expect(f.counts()).To(Equal("6/6/4"))
		g.Expect(c.got(f)).To(Equal("new/old/old"))
		f.wait(2 * time.Hour)
		g.Expect(c.got(f)).To(Equal("new/new/old"))
		f.reconnect("c3")
		f.wait(2 * time.Hour)
		g.Expect(f.counts()).To(Equal("4/4/4"))
		g.Expect(c.got(f)).To(Equal("new/new/new"))
	})
}

func TestScalingLateInASoakFailsNothing(t *testing.T) {
	forEachChange(t, func(t *testing.T, c change) {
		f, g := staged(t)
		c.make(f)
		f.wait(3 * deadline)
		f.scale(30)
		g.Expect(f.counts()).To(Equal("10/10/10"))
		f.wait(time.Minute)
		g.Expect(f.ready().Reason).To(Equal(api.ReasonSoaking))
		f.wait(2 * time.Hour)
		g.Expect(c.got(f)).To(Equal("new/new/new"))
	})
}

func TestARollbackKeepsTheCountsOfAFailover(t *testing.T) {
	f, g := staged(t)
	f.lose("c3")
	f.ship(crashes + ":2")
	f.wait(time.Minute)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonRolledBack))
	g.Expect(f.images()).To(HaveEach("app:1"))
	g.Expect(f.counts()).To(Equal("6/6/4"))
}

func TestAClusterWithNoShareGetsAChangeAfterAllStages(t *testing.T) {
	forEachChange(t, func(t *testing.T, c change) {
		f, g := staged(t, weighs("c1", 0))
		g.Expect(f.bar.Status.Notices).To(ConsistOf(says(api.ReasonStageWithoutShare, "stage canary")))
		c.make(f)
		g.Expect(c.got(f)).To(Equal("old/new/old"))
		f.wait(2 * startup)
		g.Expect(c.got(f)).To(Equal("new/new/new"))
		f.wait(time.Minute)
		g.Expect(rollout.PhaseOf(f.state())).To(Equal(rollout.PhaseComplete))
	})
}

func TestAStageWithNoShareStillNeedsAnApproval(t *testing.T) {
	for name, gate := range map[string]func(*fleet){
		"Manual":    func(f *fleet) { f.canary(func(stage *api.Stage) { stage.Approval = api.ApprovalManual }) },
		"protected": func(f *fleet) { f.protected = true },
	} {
		t.Run(name, func(t *testing.T) {
			forEachChange(t, func(t *testing.T, c change) {
				f, g := staged(t, weighs("c1", 0))
				gate(f)
				c.make(f)
				f.wait(day)
				g.Expect(f.ready().Reason).To(Equal(api.ReasonAwaitingApproval))
				g.Expect(c.got(f)).To(Equal("old/old/old"))
				f.ask(api.AnnotationApprove, f.state().Revision)
				f.wait(time.Minute)
				g.Expect(c.got(f)).To(Equal("new/new/new"))
			})
		})
	}
}

func TestACanaryThatIsDrainedOrSilentHoldsItsStage(t *testing.T) {
	for reason, happen := range map[string]func(*fleet){
		api.ReasonStageIdle:        func(f *fleet) { f.drain("c1", "true") },
		api.ReasonStageUnreachable: func(f *fleet) { f.lose("c1") },
	} {
		t.Run(reason, func(t *testing.T) {
			f, g := staged(t)
			happen(f)
			f.wait(time.Minute)
			f.ship(crashes + ":2")
			f.wait(day)
			g.Expect(f.ready().Reason).To(Equal(reason))
			g.Expect(f.images()[1:]).To(HaveEach("app:1"))
		})
	}
}

func TestLackOfRoomForOtherClustersReplicasFailsNoRollout(t *testing.T) {
	forEachChange(t, func(t *testing.T, c change) {
		f, g := staged(t)
		f.cluster("c1").nodes.room = 4
		c.make(f)
		f.wait(time.Minute)
		f.lose("c3")
		f.wait(2 * deadline)
		g.Expect(f.counts()).To(Equal("6/8/4"))
		f.reconnect("c3")
		f.wait(failback)
		g.Expect(f.counts()).To(Equal("4/4/4"))
		f.wait(2 * time.Hour)
		g.Expect(c.got(f)).To(Equal("new/new/new"))
	})
}

func TestARevisionThatDoesNotFitFailsAtTheDeadline(t *testing.T) {
	f, g := staged(t)
	f.ship(huge + ":2")
	f.wait(deadline - time.Second)
	g.Expect(f.images()[0]).To(Equal(huge + ":2"))
	f.wait(time.Second)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonRolledBack))
	g.Expect(f.moves()).To(BeEmpty())
}

func TestCountsWaitForNoPinWindowOrDependency(t *testing.T) {
	for name, hold := range map[string]func(*fleet){
		"pins": func(f *fleet) {
			f.pin("c1", time.Time{})
			f.pin("c2", time.Time{})
		},
		"a window": func(f *fleet) {
			f.edit(func(spec *api.BarSpec) {
				spec.Windows = []api.Window{{Start: "20:00", Duration: metav1.Duration{Duration: time.Hour}}}
			})
		},
		"a dependency": func(f *fleet) { f.dependOn(api.Dependency{Name: database}) },
	} {
		t.Run(name, func(t *testing.T) {
			forEachChange(t, func(t *testing.T, c change) {
				f, g := staged(t)
				hold(f)
				c.make(f)
				f.lose("c3")
				g.Expect(f.counts()).To(Equal("6/6/4"))
				f.reconnect("c3")
				f.wait(2 * failback)
				g.Expect(f.counts()).To(Equal("4/4/4"))
				g.Expect(c.got(f)).To(HavePrefix("old/old/"))
			})
		})
	}
}

func TestANewcomerThatWaitsForADependencyTakesNoReplicas(t *testing.T) {
	f, g := staged(t)
	other := f.addBar(database)
	f.everywhere(other, healthyAt(""))
	f.dependOn(api.Dependency{Name: database})
	f.joinSite("zone", "a")
	f.scale(24)
	g.Expect(f.counts()).To(Equal("8/8/8/-"))
	f.everywhere(other, healthyAt(""))
	f.wait(startup)
	g.Expect(f.counts()).To(Equal("6/6/6/6"))
}

func TestACanaryThatLosesItsReplicasPassesNoSoak(t *testing.T) {
	forEachChange(t, func(t *testing.T, c change) {
		f, g := staged(t, weighs("c1", 0), atMost(6))
		f.edit(func(spec *api.BarSpec) { spec.Replicas = new(int32(14)) })
		f.wait(time.Hour)
		g.Expect(f.counts()).To(Equal("2/6/6"))
		c.make(f)
		f.edit(func(spec *api.BarSpec) { spec.Replicas = new(int32(12)) })
		f.wait(day)
		g.Expect(f.counts()).To(Equal("0/6/6"))
		g.Expect(f.ready().Reason).To(Equal(api.ReasonStageIdle))
	})
}

func TestAClusterInMidUpdateIsTakenToLoseAvailablePods(t *testing.T) {
	f, g := spreadOver(t, 12, 3)
	f.tamper = func(s *delivery.Snapshot) {
		s.Works["c1"] = new(*s.Works["c1"])
		s.Works["c1"].Status.Pods = &api.PodCounts{Desired: 4, Updated: 2, Available: 2}
	}
	f.edit(func(spec *api.BarSpec) { spec.Replicas = new(int32(9)) })
	f.reconcile(false)
	g.Expect(f.counts()).To(Equal("3/4/4"), "one pod is to spare, and c1 may end an available one")
}
