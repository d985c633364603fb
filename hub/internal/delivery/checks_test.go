package delivery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
)

// checkTime is how long errorRate takes to pass.
const checkTime = 90 * time.Second

func errorRate(query string) []api.Check {
	return []api.Check{{Name: "errors", Source: "prometheus", Query: query, Max: new(0.01)}}
}

// checked returns a fleet that runs app:1 with the value "one", and has a check on its canaries: c1, and any more from c4 on.
func checked(t *testing.T, canaries int) (*fleet, Gomega) {
	spec := api.BarSpec{
		Image: "app:1", WorkloadKind: api.Deployment, ClusterSelector: &metav1.LabelSelector{},
		Rollout: &api.Rollout{MaxConcurrent: new(intstr.FromInt(9)), Stages: []api.Stage{
			{Name: "canary", ClusterSelector: *matching("ring", "0"), Checks: errorRate("errors")},
		}},
	}
	readSecret(&spec)
	f, g := newFleet(spec), NewWithT(t)
	f.vault.put(referenced, "one")
	f.join("ring", "0")
	f.join()
	f.join()
	for range canaries - 1 {
		f.join("ring", "0")
	}
	f.wait(time.Hour)
	g.Expect(rollout.PhaseOf(f.state())).To(Equal(rollout.PhaseComplete))
	return f, g
}

func (f *fleet) canary(change func(*api.Stage)) {
	f.edit(func(spec *api.BarSpec) { change(&spec.Rollout.Stages[0]) })
}

func (f *fleet) ask(annotation, value string) {
	f.bar.Annotations[annotation] = value + "@" + f.now.Format(time.RFC3339)
	f.wait(0)
}

func (f *fleet) newValue(value string) {
	f.vault.put(referenced, value)
	f.wait(0)
}

func (f *fleet) valuesInForce() []string {
	var all []string
	for _, c := range f.clusters {
		all = append(all, c.values[referenced])
	}
	return all
}

func (f *fleet) idle(name string) {
	f.edit(func(spec *api.BarSpec) {
		spec.Overrides = append(spec.Overrides, api.Override{Clusters: []string{name}, Replicas: new(int32(0))})
	})
	f.wait(0)
}

func says(reason, message string) OmegaMatcher {
	return And(HaveField("Reason", reason), HaveField("Message", ContainSubstring(message)))
}

func oneCheck(outcome api.CheckOutcome, cluster string, passed, of int32) OmegaMatcher {
	return ConsistOf(And(HaveField("Outcome", outcome), HaveField("Cluster", cluster),
		HaveField("PassedClusters", passed), HaveField("Clusters", of)))
}

func TestStatusFollowsAChecksWorstCluster(t *testing.T) {
	f, g := checked(t, 2)
	f.ship("app:2")
	f.wait(30 * time.Second)
	g.Expect(f.ready()).To(says(api.ReasonChecking, "passed on 0 of 2 clusters"))
	g.Expect(f.bar.Status.Checks).To(Equal([]api.CheckStatus{{
		CheckResult: api.CheckResult{Name: "errors", Outcome: api.CheckMeasuring, PassedSamples: 1, Value: "0"},
		Stage:       "canary", Limit: "at most 0.01", Samples: 3, Cluster: "c1", Clusters: 2,
	}}))
	f.cluster("c4").noData = sourceEmpty
	f.wait(time.Minute)
	g.Expect(f.ready()).To(says(api.ReasonCheckInconclusive, "check errors: no series"))
	g.Expect(f.bar.Status.Checks).To(oneCheck(api.CheckInconclusive, "c4", 1, 2))

	f.cluster("c4").noData, f.cluster("c4").run = "", nil
	f.wait(time.Minute)
	g.Expect(f.images()).To(HaveEach("app:2"), "the sample from before the gap and the agent's restart counts")
	g.Expect(f.bar.Status.Checks).To(oneCheck(api.CheckPassed, "c1", 2, 2))
}

func TestAFailedCheckStaysOnShowUntilTheNextAttempt(t *testing.T) {
	for action, reason := range map[api.FailureAction]string{api.Rollback: api.ReasonRolledBack, api.Halt: api.ReasonHalted} {
		t.Run(reason, func(t *testing.T) {
			f, g := checked(t, 1)
			f.bar.Spec.Rollout.OnFailure = action
			f.ship(erring + ":2")
			f.wait(time.Hour)
			g.Expect(f.ready()).To(says(reason, "on c1: check errors found 0.5, and must be at most 0.01"))
			g.Expect(f.bar.Status.Checks).To(oneCheck(api.CheckFailed, "c1", 0, 1))
			g.Expect(f.images()[1:]).To(HaveEach("app:1"))

			f.bar.Annotations[api.AnnotationRetry] = f.state().SpecRevision
			f.reconcile(false)
			g.Expect(f.bar.Status.Checks).To(BeEmpty(), "a retry starts afresh")
			f.wait(0)
			g.Expect(f.bar.Status.Checks).To(oneCheck(api.CheckMeasuring, "c1", 0, 1))
		})
	}
}

func TestALackOfDataHaltsAndRollsNothingBack(t *testing.T) {
	for name, lose := range map[string]func(*fleet){
		"no series":            func(f *fleet) { f.cluster("c1").noData = sourceEmpty },
		"the canary is silent": func(f *fleet) { f.cluster("c1").setOffline(true) },
		"it is silent in a soak": func(f *fleet) {
			f.canary(func(stage *api.Stage) { stage.Soak = &metav1.Duration{Duration: time.Minute} })
			f.cluster("c1").setOffline(true)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := checked(t, 1)
			f.ship("app:2")
			lose(f)
			f.wait(deadline - time.Second)
			g.Expect(f.ready()).To(says(api.ReasonCheckInconclusive, "no result on c1"))
			f.wait(time.Minute)
			g.Expect(f.ready()).To(says(api.ReasonHalted, "had no result on c1 within 10m"))

			f.cluster("c1").noData = ""
			f.cluster("c1").setOffline(false)
			f.wait(time.Hour)
			g.Expect(f.images()).To(Equal([]string{"app:2", "app:1", "app:1"}))
			g.Expect(f.bar.Status.Checks).To(oneCheck(api.CheckPassed, "c1", 1, 1), "it shows that data is back")
			f.ask(api.AnnotationRetry, f.state().Revision)
			g.Expect(f.ready().Reason).To(Equal(api.ReasonChecking))
			f.wait(checkTime)
			g.Expect(f.images()).To(HaveEach("app:2"))
		})
	}
}

func TestAnEditAfterALackOfDataRollsNothingBackEither(t *testing.T) {
	f, g := checked(t, 1)
	f.cluster("c1").noData = sourceDown
	f.ship("app:2")
	f.wait(time.Hour)
	f.canary(func(stage *api.Stage) { stage.Approval = api.ApprovalManual })
	f.edit(func(spec *api.BarSpec) { spec.MinReadySeconds = 5 })
	f.wait(time.Hour)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonAwaitingApproval))
	g.Expect(f.images()).To(Equal([]string{"app:2", "app:1", "app:1"}))
	g.Expect(f.bar.Status.Notices).To(BeEmpty(), "the image has not failed")
}

func TestWhichClustersAStageNeedsSamplesFrom(t *testing.T) {
	all := []string{"c1", "c2", "c3", "c4"}
	for name, tc := range map[string]struct {
		idle, noData []string
		maxFailures  int
		// soon is the reason once the samples are due, and later that after the deadline.
		soon, later string
	}{
		"one lacks data":               {nil, []string{"c4"}, 0, api.ReasonCheckInconclusive, api.ReasonHalted},
		"within maxFailures":           {nil, []string{"c4"}, 1, api.ReasonCheckInconclusive, api.ReasonHealthy},
		"none has passed":              {nil, []string{"c1", "c4"}, 2, api.ReasonCheckInconclusive, api.ReasonHalted},
		"an idle one lacks data":       {[]string{"c4"}, []string{"c4"}, 0, api.ReasonHealthy, api.ReasonHealthy},
		"only an idle one has passed":  {[]string{"c4"}, []string{"c1"}, 1, api.ReasonCheckInconclusive, api.ReasonHalted},
		"all are idle, and lack data":  {all, []string{"c1", "c4"}, 0, api.ReasonCheckInconclusive, api.ReasonHalted},
		"the stage is idle, with data": {[]string{"c1", "c4"}, nil, 0, api.ReasonStageIdle, api.ReasonStageIdle},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := checked(t, 2)
			f.bar.Spec.Rollout.MaxFailures = new(intstr.FromInt(tc.maxFailures))
			for _, name := range tc.idle {
				f.idle(name)
			}
			for _, name := range tc.noData {
				f.cluster(name).noData = sourceEmpty
			}
			f.ship("app:2")
			f.wait(checkTime)
			g.Expect(f.ready().Reason).To(Equal(tc.soon))
			f.wait(deadline)
			g.Expect(f.ready().Reason).To(Equal(tc.later))
			g.Expect(f.cluster("c4").sampling()).To(Equal(tc.later == api.ReasonHalted && f.cluster("c4").noData != ""))
		})
	}
}

func TestAnIdleClustersSampleFailsNoStageThatHasPods(t *testing.T) {
	f, g := checked(t, 2)
	f.idle("c4")
	f.ship("app:2")
	f.cluster("c4").run.results[0] = api.CheckResult{Name: "errors", Outcome: api.CheckFailed, Value: "1"}
	f.wait(time.Hour)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonHealthy))
}

func TestAToleratedLackOfDataHurriesNoOtherCluster(t *testing.T) {
	f, g := checked(t, 2)
	f.bar.Spec.Rollout.MaxFailures = new(intstr.FromInt(1))
	f.canary(func(stage *api.Stage) { stage.Checks[0].Samples = 40 }) // That takes twice the deadline.
	f.cluster("c4").noData = sourceEmpty
	f.ship("app:2")
	f.wait(deadline + time.Minute)
	f.cluster("c1").noData = sourceDown
	f.wait(time.Minute)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonCheckInconclusive))
	f.cluster("c1").noData = ""
	f.wait(time.Hour)
	g.Expect(f.images()).To(HaveEach("app:2"))
}

func TestAResendThatFailsItsChecksHaltsUntilTheNextValue(t *testing.T) {
	f, g := checked(t, 1)
	f.newValue(erring)
	f.wait(time.Hour)
	g.Expect(f.ready()).To(says(api.ReasonHalted, "check errors found 0.5"))
	g.Expect(f.bar.Status.Checks).To(oneCheck(api.CheckFailed, "c1", 0, 1))
	f.ask(api.AnnotationRetry, f.state().Revision)
	f.wait(time.Hour)
	g.Expect(f.valuesInForce()).To(Equal([]string{erring, "one", "one"}))

	f.newValue("two")
	g.Expect(f.bar.Status.Checks).To(oneCheck(api.CheckMeasuring, "c1", 0, 1))
	f.wait(checkTime)
	g.Expect(f.valuesInForce()).To(HaveEach("two"))
	g.Expect(f.state().Records).To(HaveExactElements(
		And(HaveField("Action", api.ActionFail), HaveField("Resend", int32(1))),
		HaveField("Action", api.ActionRetry), HaveField("Action", api.ActionFail)))
}

func TestAResendWithoutDataHaltsUntilARetryOrUntilNoClusterWaits(t *testing.T) {
	for _, othersWait := range []bool{true, false} {
		f, g := checked(t, 1)
		if !othersWait {
			f.canary(func(stage *api.Stage) { stage.ClusterSelector = metav1.LabelSelector{} })
		}
		f.cluster("c1").noData = sourceDown
		f.newValue("two")
		f.wait(time.Hour)
		g.Expect(f.ready()).To(says(api.ReasonHalted, sourceDown))
		f.cluster("c1").noData = ""
		f.wait(time.Hour)
		if othersWait {
			g.Expect(f.valuesInForce()).To(Equal([]string{"two", "one", "one"}))
			f.ask(api.AnnotationRetry, f.state().Revision)
			f.wait(checkTime)
		}
		g.Expect(f.valuesInForce()).To(HaveEach("two"))
		g.Expect(f.ready().Reason).To(Equal(api.ReasonHealthy))
	}
}

func TestAChangeOfTrialAloneFailsNoResend(t *testing.T) {
	for name, change := range map[string]func(*fleet){
		"the checks are edited":      func(f *fleet) { f.canary(func(stage *api.Stage) { stage.Checks = errorRate("other") }) },
		"an idle cluster's is ended": func(*fleet) {},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := checked(t, 2)
			f.idle("c4")
			f.cluster("c4").noData = sourceEmpty
			f.canary(func(stage *api.Stage) { stage.Soak = &metav1.Duration{Duration: time.Hour} })
			f.newValue("two")
			f.wait(2 * deadline)
			change(f)
			for range 120 {
				f.reconcile(false) // The hub's own write wakes it before an agent answers.
				f.step()
				f.now = f.now.Add(time.Minute)
			}
			g.Expect(f.state().Records).To(BeEmpty())
			g.Expect(f.valuesInForce()).To(HaveEach("two"))
		})
	}
}

func TestAValueThatARollbackLeavesBehindIsCheckedBeforeItGoesOn(t *testing.T) {
	f, g := checked(t, 1)
	f.vault.put(referenced, erring)
	f.ship("app:2")
	f.wait(time.Hour)
	g.Expect(f.images()).To(HaveEach("app:1"))
	g.Expect(f.valuesInForce()).To(Equal([]string{erring, "one", "one"}))
	g.Expect(f.ready()).To(says(api.ReasonHalted, "check errors found 0.5"))

	f.vault.put(referenced, "two")
	f.ship(erring + ":3")
	f.wait(time.Hour)
	g.Expect(f.images()).To(HaveEach("app:1"))
	g.Expect(f.valuesInForce()).To(HaveEach("two"), "this time it was the image")
}

func TestAValueThatHasPassedIsNotCheckedAgainForALateCluster(t *testing.T) {
	f, g := checked(t, 1)
	f.cluster("c3").setOffline(true)
	f.newValue("two")
	f.wait(time.Hour)
	f.cluster("c3").setOffline(false)
	f.wait(0)
	g.Expect(f.valuesInForce()).To(HaveEach("two"))
}

func TestTheLastSampleOfAResendShowsUnderARollback(t *testing.T) {
	f, g := checked(t, 1)
	f.ship(erring + ":2")
	f.wait(time.Hour)
	f.canary(func(stage *api.Stage) { stage.ClusterSelector = metav1.LabelSelector{} })
	f.newValue("two")
	f.wait(time.Hour)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonRolledBack))
	g.Expect(f.bar.Status.Checks).To(oneCheck(api.CheckPassed, "c1", 3, 3))
}

func TestAClusterThatWasLateForAResendIsLeftAlone(t *testing.T) {
	f, g := checked(t, 1)
	f.edit(func(spec *api.BarSpec) {
		spec.Windows = []api.Window{{Start: "01:00", Duration: metav1.Duration{Duration: time.Minute}}}
	})
	f.cluster("c1").skew = 2 * time.Minute
	f.vault.put(referenced, "two")
	for range 3 {
		f.step()
	}
	g.Expect(f.late(f.cluster("c1"))).To(BeTrue())
	writes := f.server.writes
	for range 30 {
		f.reconcile(false)
		f.step()
		f.now = f.now.Add(time.Minute)
	}
	g.Expect(f.server.writes).To(Equal(writes))
	g.Expect(f.ready().Reason).To(Equal(api.ReasonAwaitingWindow))
}
