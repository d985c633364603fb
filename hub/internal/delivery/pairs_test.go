package delivery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// These tests are of places where two features meet.

// relabelled returns a fleet whose clusters have all been labelled into an override of the given image.
func relabelled(t *testing.T, image string) (*fleet, Gomega) {
	f, g := running(t, 0)
	f.edit(func(spec *api.BarSpec) {
		spec.Rollout.MaxConcurrent = new(intstr.FromInt(1))
		spec.Overrides = []api.Override{{ClusterSelector: matching("special", "yes"), Image: image}}
	})
	f.wait(time.Minute)
	for _, c := range f.clusters {
		c.labels["special"] = "yes"
	}
	f.wait(time.Minute)
	return f, g
}

func TestNoEditTakesAHaltedResendPastTheCanary(t *testing.T) {
	for name, edit := range map[string]func(*api.BarSpec){
		"an unrelated one": func(spec *api.BarSpec) {
			spec.Overrides = append(spec.Overrides, api.Override{Clusters: []string{"other"}, Image: "app:9"})
		},
		"a fix that fails too": func(spec *api.BarSpec) { spec.Overrides[0].Image = crashes + ":2" },
	} {
		t.Run(name, func(t *testing.T) {
			f, g := relabelled(t, crashes+":1")
			g.Expect(f.ready().Reason).To(Equal(api.ReasonHalted))
			f.edit(edit)
			f.wait(time.Hour)
			g.Expect(f.images()).To(Equal([]string{crashes + ":1", "app:1", "app:1"}))
			g.Expect(f.state().BlockedRevision).To(Equal(f.state().SpecRevision))

			f.edit(func(spec *api.BarSpec) { spec.Overrides[0].Image = "app:3" })
			f.wait(time.Hour)
			g.Expect(f.images()).To(HaveEach("app:3"))
		})
	}
}

func TestAnAcceptedResendLeavesNoMark(t *testing.T) {
	f, g := relabelled(t, "app:2")
	g.Expect(f.images()).To(HaveEach("app:2"))
	g.Expect(f.server.works).To(HaveEach(HaveField("Annotations", Not(HaveKey(api.AnnotationSerial)))))
}

func TestTheFirstRollbackAfterAPolicyIsAddedGoesToWhatWasRunning(t *testing.T) {
	f, g := running(t, 0)
	policy := f.bar.Spec.Rollout
	f.edit(func(spec *api.BarSpec) { spec.Rollout = nil })
	f.cluster("c3").full = true
	f.ship("app:2")
	f.edit(func(spec *api.BarSpec) { spec.Rollout = policy })
	f.ship(crashes + ":3")
	g.Expect(f.images()).To(HaveEach("app:2"))
}

func TestInformingForAWhileDowngradesNothing(t *testing.T) {
	f, g := running(t, 0)
	f.ship("app:2")
	f.edit(func(spec *api.BarSpec) { spec.RemediationAction = api.Inform })
	f.wait(time.Minute)
	f.edit(func(spec *api.BarSpec) { spec.RemediationAction = api.Enforce })
	f.reconcile(false)
	g.Expect(f.images()).To(HaveEach("app:2"))
}

func TestClustersThatJoinOneByOneAreAllNewcomers(t *testing.T) {
	f, g := running(t, 0)
	for _, c := range f.clusters {
		c.labels["in"] = "yes"
	}
	f.edit(func(spec *api.BarSpec) { spec.ClusterSelector = matching("in", "yes") })
	for range 3 {
		f.join("in", "yes").full = true
		f.wait(time.Second)
	}
	delete(f.cluster("c1").labels, "in")
	delete(f.cluster("c2").labels, "in")
	f.wait(time.Hour)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonTooManyRemovals))
	g.Expect(f.images()).To(HaveEach("app:1"))
}

func TestAResendWaitsForTheEndOfAProbation(t *testing.T) {
	f, g := running(t, 0)
	f.edit(func(spec *api.BarSpec) {
		spec.Overrides = []api.Override{{ClusterSelector: matching("special", "yes"), Image: "app:9"}}
	})
	f.ship("app:2")
	f.cluster("c1").labels["special"] = "yes"
	f.wait(trustAfter - time.Second)
	g.Expect(f.images()).To(HaveEach("app:2"))
	g.Expect(f.ready().Message).To(ContainSubstring("once its probation ends"))
	f.wait(time.Second)
	g.Expect(f.images()).To(Equal([]string{"app:9", "app:2", "app:2"}))
}

func TestAProbationThatNoHeartbeatConfirmsDoesNotEnd(t *testing.T) {
	f, g := running(t, 0)
	f.ship("app:2")
	for _, c := range f.clusters {
		c.cutOff = true
	}
	f.wait(2 * trustAfter)
	g.Expect(f.state().Probation).NotTo(BeNil())
}

func TestARevisionWithNoPodsIsNotBlamedForAPause(t *testing.T) {
	f, g := running(t, 0)
	f.edit(func(spec *api.BarSpec) { spec.Replicas = new(int32(0)) })
	f.ship("app:2")
	paused := *f.server.works["c3"]
	paused.Status.Outcome, paused.Status.Reason, paused.Status.Pods = api.OutcomeFailed, api.ReasonPaused, nil
	f.server.works["c3"], f.cluster("c3").cutOff = &paused, true
	f.wait(3 * deadline)
	g.Expect(f.images()).To(HaveEach("app:2"))
}

func TestNoLesserWriteBringsBackAnOldPodSecurityLevel(t *testing.T) {
	f, g := relabelled(t, crashes+":1")
	f.podSecurity = "restricted"
	f.edit(func(spec *api.BarSpec) { spec.Replicas = new(int32(3)) })
	f.wait(0)
	g.Expect(f.sent(f.cluster("c2"))).To(Equal(workload{"app:1", 3}))
	g.Expect(f.server.specs["c2"].PodSecurity).To(Equal("restricted"))

	f, g = running(t, 0)
	f.cluster("c1").labels["stay"], f.cluster("c2").labels["stay"] = "yes", "yes"
	f.edit(func(spec *api.BarSpec) { spec.ClusterSelector = matching("stay", "yes") })
	f.reconcile(false)
	f.now = f.now.Add(removalDelay)
	f.reconcile(false)
	g.Expect(f.server.specs["c3"].State).To(Equal(api.StateDeleted))
	f.podSecurity, f.cluster("c3").labels["stay"] = "restricted", "yes"
	f.edit(func(spec *api.BarSpec) { spec.Suspend = true })
	f.reconcile(false)
	g.Expect(f.server.specs["c3"]).To(And(HaveField("State", api.StatePresent), HaveField("PodSecurity", "restricted")))
}

func TestADaemonSetThatLosesItsPodsWithNoStagesIsPointedOut(t *testing.T) {
	f := newFleet(api.BarSpec{Image: "app:1", WorkloadKind: api.DaemonSet, ClusterSelector: &metav1.LabelSelector{}})
	f.join()
	f.wait(0)
	f.ship(nowhere + ":2")
	g := NewWithT(t)
	g.Expect(f.bar.Status.Notices).To(ConsistOf(HaveField("Reason", api.ReasonNoPods)))
	f.ship("app:3")
	g.Expect(f.bar.Status.Notices).To(BeEmpty())
}

func TestARollbackToARevisionThatFailsTooSaysSo(t *testing.T) {
	f, g := running(t, 0)
	f.cluster("c1").full = true
	f.ship("app:2")
	f.wait(deadline)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonRolledBack))
	g.Expect(f.ready().Message).To(HaveSuffix("is failing too, on c1: Unschedulable"))
}

func TestANewValuePutsAnUntriedRevisionOnNoFurtherCluster(t *testing.T) {
	f, g := sealed(t)
	f.edit(func(spec *api.BarSpec) { spec.Rollout.Stages = nil })
	f.cluster("c1").offline, f.cluster("c2").full = true, true
	f.wait(2 * grace)
	f.ship("app:2")
	f.cluster("c1").offline = false
	f.wait(time.Second)
	g.Expect(f.images()).To(Equal([]string{"app:1", "app:2", "app:1"}))

	f.rotate("v2")
	g.Expect(f.images()).To(Equal([]string{"app:1", "app:2", "app:1"}))
	g.Expect(f.values(referenced)).To(Equal("v1 v2 v1"))

	f.cluster("c2").offline = true
	f.wait(2 * grace)
	f.rotate("v3")
	g.Expect(f.images()).To(Equal([]string{"app:1", "app:2", "app:1"}), "nor while that cluster is silent")
}

func TestANewValueFreesNoSlotOfAFailingClusterThatCannotTakeIt(t *testing.T) {
	f, g := sealed(t)
	f.edit(func(spec *api.BarSpec) { spec.Rollout.Stages = nil })
	f.cluster("c1").full = true
	f.ship("app:2")
	f.wait(time.Second)
	g.Expect(f.images()).To(Equal([]string{"app:2", "app:1", "app:1"}))

	f.pin("c1", time.Time{})
	f.rotate("v2")
	g.Expect(f.images()).To(Equal([]string{"app:2", "app:1", "app:1"}))
}
