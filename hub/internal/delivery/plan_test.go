package delivery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/rollout"
)

// running returns a fleet with app:1 as the last good revision on c1, the canary, and on c2 and c3.
func running(t *testing.T, soak time.Duration) (*fleet, Gomega) {
	f := newFleet(api.BarSpec{
		Image: "app:1", WorkloadKind: api.Deployment, ClusterSelector: &metav1.LabelSelector{},
		Rollout: &api.Rollout{Stages: []api.Stage{{Name: "canary", ClusterSelector: *matching("ring", "0")}}},
	})
	f.join("ring", "0")
	f.join()
	f.join()
	f.wait(time.Minute)
	f.edit(func(spec *api.BarSpec) { spec.Rollout.Stages[0].Soak = &metav1.Duration{Duration: soak} })
	g := NewWithT(t)
	g.Expect(rollout.PhaseOf(f.state())).To(Equal(rollout.PhaseComplete))
	return f, g
}

// wait lets time pass, stopping wherever the plan asks to be woken.
func (f *fleet) wait(d time.Duration) {
	for end := f.now.Add(d); ; {
		for f.step() {
		}
		if !f.now.Before(end) {
			return
		}
		if next := f.orNextChange(f.orNextSample(f.plan.Next())); !next.IsZero() && next.Before(end) {
			f.now = next
		} else {
			f.now = end
		}
	}
}

func (f *fleet) ship(image string) {
	f.edit(func(spec *api.BarSpec) { spec.Image = image })
	f.wait(0)
}

func (f *fleet) images() []string {
	var all []string
	for _, c := range f.clusters {
		all = append(all, f.sent(c).image)
	}
	return all
}

func (f *fleet) ready() *metav1.Condition {
	return meta.FindStatusCondition(f.bar.Status.Conditions, api.ConditionReady)
}

func TestARevisionIsReadyAtOnceAndTrustedLater(t *testing.T) {
	f, g := running(t, 0)
	good := f.state().LastGoodRevision
	f.ship("app:2")
	f.wait(trustAfter - time.Second)
	g.Expect(f.ready().Status).To(Equal(metav1.ConditionTrue))
	g.Expect(f.state().LastGoodRevision).To(Equal(good))
	f.wait(time.Second)
	g.Expect(f.state().LastGoodRevision).To(Equal(f.state().SpecRevision))
}

func TestARevisionThatCrashesOnProbationIsRolledBack(t *testing.T) {
	f, g := running(t, 0)
	f.ship("app:2")
	crashed := *f.server.works["c3"]
	crashed.Status.Outcome, crashed.Status.Reason = api.OutcomeFailed, api.ReasonCrashLoopBackOff
	f.server.works["c3"] = &crashed
	f.wait(0)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonRolledBack))
	g.Expect(f.images()).To(HaveEach("app:1"))
}

func TestAHealthyRevisionThatIsReplacedOnProbationIsTheWayBack(t *testing.T) {
	f, g := running(t, 0)
	f.ship("app:2")
	replaced := f.state().Revision
	f.ship(crashes + ":3")
	g.Expect(f.images()).To(HaveEach("app:2"))
	g.Expect(f.server.history.WasRolledOut(replaced)).To(BeTrue())
}

func TestASoakCountsOnlyTimeThatHeartbeatsVouchFor(t *testing.T) {
	f, g := running(t, time.Minute)
	f.ship("app:2")
	f.cluster("c1").cutOff = true // The hub has not noticed yet when the soak ends.
	f.wait(80 * time.Second)
	g.Expect(f.ready().Message).To(ContainSubstring("waits for heartbeats"))

	f.cluster("c1").setOffline(true)
	f.wait(time.Minute)
	f.cluster("c1").setOffline(false)
	f.wait(59 * time.Second)
	g.Expect(f.images()).To(Equal([]string{"app:2", "app:1", "app:1"}))
	f.wait(time.Second)
	g.Expect(f.images()).To(HaveEach("app:2"))
}

func TestAnInterruptionCostsALongSoakAnEighthAtMost(t *testing.T) {
	f, g := running(t, 8*time.Hour)
	f.ship("app:2")
	f.wait(6*time.Hour + 30*time.Minute)
	f.edit(func(spec *api.BarSpec) { spec.Suspend = true })
	f.wait(24 * time.Hour)
	f.edit(func(spec *api.BarSpec) { spec.Suspend = false })
	f.wait(0)
	g.Expect(f.bar.Status.Rollout.WaitingUntil.Time).To(Equal(f.now.Add(2 * time.Hour)))
}

func TestAClusterIsNotSkippedBeforeTheHubCouldHaveHeardIt(t *testing.T) {
	f, g := running(t, 0)
	f.restartHub()
	f.cluster("c3").setOffline(true)
	f.ship("app:2")
	g.Expect(f.ready().Message).To(ContainSubstring("waiting to hear from c3"))
	f.wait(grace)
	g.Expect(f.ready().Status).To(Equal(metav1.ConditionTrue))
}

func TestClustersThatMissedARolloutCatchUpWithinTheBudget(t *testing.T) {
	f, g := running(t, 0)
	f.edit(func(spec *api.BarSpec) { spec.Rollout.MaxConcurrent = new(intstr.FromInt(1)) })
	late := []*cluster{f.join(), f.join()}
	f.wait(0)
	for _, c := range late {
		c.setOffline(true)
	}
	f.ship("app:2")
	f.wait(time.Minute)
	for _, c := range late {
		c.setOffline(false)
	}
	f.reconcile(false)
	f.reconcile(false)
	g.Expect(f.images()).To(Equal([]string{"app:2", "app:2", "app:2", "app:2", "app:1"}))
	f.wait(0)
	g.Expect(f.images()).To(HaveEach("app:2"))
}

func TestAnOldAgentWaitsFailsNoRolloutAndIsStillRolledBack(t *testing.T) {
	f, g := running(t, 0)
	f.cluster("c3").oldAgent = true
	f.edit(func(spec *api.BarSpec) { spec.DriftPolicy = api.DriftExact })
	f.ship("app:2")
	f.wait(2 * deadline)
	g.Expect(f.images()).To(Equal([]string{"app:2", "app:2", "app:1"}))
	g.Expect(f.state().LastGoodRevision).To(Equal(f.state().SpecRevision))
	g.Expect(f.bar.Status.Problems).To(ConsistOf(And(HaveField("Reason", api.ReasonAgentTooOld), HaveField("Clusters", ConsistOf("c3")))))

	f.cluster("c2").oldAgent = true
	f.bar.Annotations[api.AnnotationUndo] = f.state().SpecRevision
	f.wait(0)
	g.Expect(f.images()).To(HaveEach("app:1"))
	g.Expect(f.server.specs["c2"].DriftPolicy).To(BeEmpty())
	g.Expect(f.server.specs["c1"].DriftPolicy).To(Equal(api.DriftExact))
}

func TestASlotSaysWhatAClusterShouldHaveAndWhatHoldsIt(t *testing.T) {
	f, g := running(t, time.Hour)
	f.ship("app:2")
	f.edit(func(spec *api.BarSpec) { spec.Replicas = new(int32(5)) })
	slot := delivery.New(f.snapshot()).Slots[1]
	g.Expect(slot.Standing).To(Equal(delivery.Target))
	g.Expect(slot.Wants).To(And(HaveField("Why", delivery.Advance), HaveField("Revision", f.state().SpecRevision)))
	g.Expect(slot.Hold).To(And(HaveField("Check", delivery.CheckTurn), HaveField("Until", f.now.Add(time.Hour))))
	g.Expect(workloadOf(&slot.Write.Put.Spec)).To(Equal(workload{"app:1", 5}), "it is scaled meanwhile")
}

func TestAConfirmationHoldsWhileAnEarlierOneCannotBeWritten(t *testing.T) {
	f, g := running(t, 0)
	f.server.refuses["c1"] = true
	f.cluster("c3").labels["stay"] = "yes"
	f.edit(func(spec *api.BarSpec) {
		spec.ClusterSelector, spec.MaxRemovals = matching("stay", "yes"), new(intstr.FromInt(0))
	})
	for range 2 {
		f.wait(0)
		f.bar.Annotations[api.AnnotationPrune] = f.bar.Status.HeldRemovals.Token
		f.wait(0)
		delete(f.cluster("c3").labels, "stay")
	}
	g.Expect(f.images()).To(Equal([]string{"app:1", "", ""}))
}

func TestAnAbandonedPlanRendersNothingMore(t *testing.T) {
	f, g := running(t, 0)
	f.edit(func(spec *api.BarSpec) { spec.Image = "app:2" })
	s := f.snapshot()
	s.Catalog.Abandoned = func() bool { return true }
	g.Expect(delivery.New(s).Changes()).To(BeEmpty())
}
