package delivery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
)

// manual returns checked's fleet in a protected namespace, with a Manual stage for c2 and c3.
func manual(t *testing.T) (*fleet, Gomega) {
	f, g := checked(t, 1)
	f.protected = true
	f.edit(func(spec *api.BarSpec) {
		spec.Rollout.Stages = append(spec.Rollout.Stages, api.Stage{Name: "prod", Approval: api.ApprovalManual})
	})
	return f, g
}

func TestAProtectedGateWithNoClusterNeedsAnApproval(t *testing.T) {
	for name, tc := range map[string]struct {
		gate      api.Stage
		message   string
		unchecked string
	}{
		"no gate": {},
		"Manual":  {api.Stage{Approval: api.ApprovalManual}, "stage canary needs approval", ""},
		"checks":  {api.Stage{Checks: errorRate("errors")}, "reaches no cluster of stage canary", "canary"},
		"a soak":  {api.Stage{Soak: &metav1.Duration{Duration: time.Hour}}, "reaches no cluster of stage canary", "canary"},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := running(t, 0)
			tc.gate.Name, tc.gate.ClusterSelector = "canary", *matching("ring", "none")
			f.canary(func(stage *api.Stage) { *stage = tc.gate })
			f.ship("app:2")
			g.Expect(f.images()).To(HaveEach("app:2"), "without protection")

			f.protected = true
			f.ship("app:3")
			f.wait(2 * time.Hour)
			g.Expect(f.state().UncheckedStage).To(Equal(tc.unchecked))
			if tc.message != "" {
				g.Expect(f.ready()).To(says(api.ReasonAwaitingApproval, tc.message))
				g.Expect(f.images()).To(HaveEach("app:2"))
				f.ask(api.AnnotationApprove, f.state().Revision)
			}
			g.Expect(f.images()).To(HaveEach("app:3"))
		})
	}
}

func TestAStageThatGetsItsClusterBackRunsItsChecksInstead(t *testing.T) {
	f, g := manual(t)
	delete(f.cluster("c1").labels, "ring")
	f.ship("app:2")
	g.Expect(f.state().UncheckedStage).To(Equal("canary"))
	f.cluster("c1").labels["ring"] = "0"
	f.wait(0)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonChecking))
	g.Expect(f.state().UncheckedStage).To(BeEmpty())
}

func TestAClusterThatJoinsGetsNoUnapprovedValue(t *testing.T) {
	for _, value := range []string{"two", erring} {
		f, g := manual(t)
		f.newValue(value)
		f.join()
		f.wait(time.Hour)
		g.Expect(f.valuesInForce()).To(Equal([]string{value, "one", "one", ""}))
		f.newValue("three")
		f.wait(checkTime)
		f.ask(api.AnnotationApprove, f.state().Revision)
		g.Expect(f.valuesInForce()).To(HaveEach("three"))
	}
}

func TestAManualStageGuardsTheValuesOfTheStagesAfterIt(t *testing.T) {
	f, g := manual(t)
	f.cluster("c2").labels["ring"] = "1"
	f.edit(func(spec *api.BarSpec) { spec.Rollout.Stages[1].ClusterSelector = *matching("ring", "1") })
	f.newValue("two")
	f.join()
	f.wait(time.Hour)
	g.Expect(f.valuesInForce()).To(Equal([]string{"two", "one", "one", ""}))
	f.ask(api.AnnotationApprove, f.state().Revision)
	g.Expect(f.valuesInForce()).To(HaveEach("two"))
}

func TestAValueThatChangedWhileNoClusterHadTheBarNeedsApproval(t *testing.T) {
	f, g := manual(t)
	f.edit(func(spec *api.BarSpec) {
		spec.ClusterSelector, spec.MaxRemovals = matching("ring", "none"), new(intstr.FromInt(9))
	})
	f.wait(time.Hour)
	g.Expect(f.images()).To(HaveEach(""))
	f.newValue("two")
	f.edit(func(spec *api.BarSpec) { spec.ClusterSelector = &metav1.LabelSelector{} })
	f.wait(time.Hour)
	for _, stage := range []string{"canary", "prod"} {
		g.Expect(f.ready()).To(says(api.ReasonAwaitingApproval, "stage "+stage+" needs approval"))
		g.Expect(f.valuesInForce()[1:]).To(HaveEach(""))
		f.wait(time.Second)
		f.ask(api.AnnotationApprove, f.state().Revision)
	}
	g.Expect(f.valuesInForce()).To(HaveEach("two"))
}

func TestAClusterJoinsARevisionThatWentOutBeforeTheStages(t *testing.T) {
	f, g := manual(t)
	policy := f.bar.Spec.Rollout
	f.bar.Spec.Rollout, f.cluster("c2").full = nil, true
	f.ship("app:2")
	f.edit(func(spec *api.BarSpec) { spec.Rollout = policy })
	f.join()
	f.wait(time.Hour)
	g.Expect(f.images()).To(HaveEach("app:2"), "no stage is under way, so none could be approved")
}

func TestAnApprovalCoversNoLaterValue(t *testing.T) {
	f, g := manual(t)
	f.edit(func(spec *api.BarSpec) {
		spec.Overrides[0].ClusterSelector, spec.Overrides[0].Clusters = nil, []string{"c2", "c3"} // The canary reads no Secret.
	})
	f.ship("app:2")
	f.ask(api.AnnotationApprove, f.state().Revision+"/prod")
	f.newValue("two")
	f.wait(time.Hour)
	g.Expect(f.ready()).To(says(api.ReasonAwaitingApproval, "stage prod"))
	g.Expect(f.valuesInForce()[1:]).To(HaveEach("one"))
	f.ask(api.AnnotationApprove, f.state().Revision)
	g.Expect(f.valuesInForce()[1:]).To(HaveEach("two"))
}

func TestAnIncompleteSelectionKeepsNoApprovalForALaterValue(t *testing.T) {
	f, g := manual(t)
	f.ship("app:2")
	f.ask(api.AnnotationApprove, f.state().Revision+"/prod")
	g.Expect(f.state().ApprovedStages).To(ConsistOf("prod"))
	f.edit(func(spec *api.BarSpec) {
		spec.ClusterSelector, spec.PlacementRef = nil, &api.PlacementRef{Name: "absent"}
	})
	f.newValue("two")
	g.Expect(f.state().ApprovedStages).To(BeEmpty())
}

func TestASharedValueWaitsForTheBarThatNeedsApproval(t *testing.T) {
	for name, tc := range map[string]struct {
		open, urgent bool
		approval     api.Approval
		want         string
	}{
		"the other is Manual there": {approval: api.ApprovalManual, want: "one"},
		"the other is not":          {want: "two"},
		"there is no protection":    {approval: api.ApprovalManual, open: true, want: "two"},
		"the value is urgent":       {approval: api.ApprovalManual, urgent: true, want: "two"},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := checked(t, 1)
			f.protected = !tc.open
			other := f.sharing()
			other.Spec.Rollout.Stages[0].Approval = tc.approval
			if f.vault.put(referenced, "two"); tc.urgent {
				f.vault.put(referenced, "two", urgently)
			}
			f.wait(time.Hour)
			g.Expect(f.valuesInForce()).To(Equal([]string{"two", "two", tc.want}))
			if tc.want == "one" {
				g.Expect(f.ready()).To(says(api.ReasonAwaitingDependency, "waiting for other, which shares Secret db"))
			}
			other.on["c3"] = standing{secrets: f.server.specs["c2"].Secrets}
			f.wait(0)
			g.Expect(f.valuesInForce()).To(HaveEach("two"))
		})
	}
}

// sharing adds a Bar that needs approval everywhere, and has the values that c3 has.
func (f *fleet) sharing(dependsOn ...string) *otherBar {
	other := f.addBar("other", dependsOn...)
	other.Spec.Rollout = &api.Rollout{Stages: []api.Stage{{Name: "all", Approval: api.ApprovalManual}}}
	other.on["c3"] = standing{secrets: f.server.specs["c3"].Secrets}
	return other
}

func TestAnIngressBringsNoValueThatAnotherBarAwaitsApprovalFor(t *testing.T) {
	f, g := manual(t)
	f.vault.put(routed, "old")
	f.sharing().on["c3"] = standing{secrets: []api.Envelope{{SecretRef: api.SecretRef{Name: routed}, Version: f.vault.sources[routed].Version}}}
	f.vault.put(routed, "new")
	f.vault.hasIngress = true
	f.wait(time.Hour)
	g.Expect(f.values(routed)).To(Equal("new new -"))
}

func TestAnApprovedDependentLetsItsDependencyTakeTheSharedValue(t *testing.T) {
	f, g := checked(t, 1)
	f.protected = true
	other := f.sharing("web")
	f.newValue("two")
	other.Status.Secrets = []api.SecretStatus{{Name: referenced, Version: f.vault.sources[referenced].Version}}
	f.wait(time.Hour)
	g.Expect(f.valuesInForce()).To(Equal([]string{"two", "two", "one"}))
	other.Status.Rollout.ApprovedStages = []string{"all"}
	f.wait(0)
	g.Expect(f.valuesInForce()).To(HaveEach("two"))
}

func TestWithoutItsPolicyProtectionIsNotClaimedAndStillHolds(t *testing.T) {
	f, g := manual(t)
	f.wait(0)
	g.Expect(f.bar.Status.Protected).To(BeTrue())
	f.tamper = func(s *delivery.Snapshot) { s.PolicyMissing = true }
	delete(f.cluster("c1").labels, "ring")
	f.ship("app:2")
	g.Expect(f.bar.Status.Protected).To(BeFalse())
	g.Expect(f.bar.Status.Notices).To(ConsistOf(HaveField("Reason", api.ReasonProtectionMissing)))
	g.Expect(f.state().UncheckedStage).To(Equal("canary"))

	f.bar.Annotations[api.AnnotationRequestedBy] = "ann"
	f.ask(api.AnnotationApprove, f.state().Revision)
	g.Expect(f.state().Records).To(ConsistOf(And(HaveField("By", "ann"), HaveField("Verified", false))))
}

func TestANewVersionIsARevisionThatRestartsNoPod(t *testing.T) {
	f, g := checked(t, 1)
	revision, pods := f.state().Revision, f.sentTemplate(f.cluster("c3"))
	f.edit(func(spec *api.BarSpec) { spec.Version = "2" })
	f.wait(0)
	g.Expect(f.state().Revision).NotTo(Equal(revision))
	g.Expect(f.sentTemplate(f.cluster("c3"))).To(Equal(pods))
	atVersion := eachWork("Annotations", HaveKeyWithValue(api.AnnotationBarVersion, "2"))
	g.Expect(f.server.works).To(atVersion)

	f.edit(func(spec *api.BarSpec) { spec.Version = "3" })
	f.ship(erring + ":3")
	f.wait(time.Hour)
	g.Expect(f.server.works).To(atVersion, "a rollback takes the version back too")
}
