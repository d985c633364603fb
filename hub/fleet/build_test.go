package fleet

import (
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// healthy returns a fleet with the Bar shop/web healthy on n clusters.
func healthy(n int) *Input {
	in := &Input{Now: now, Leader: leaseRenewed(now), Clusters: map[string]*targets.Cluster{}, Bars: []api.Bar{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1},
		Spec:       api.BarSpec{Image: "nginx:1.27", ClusterSelector: &metav1.LabelSelector{}, Rollout: &api.Rollout{}},
	}}}
	source := api.Source{Kind: api.SourceBar, Namespace: "shop", Name: "web"}
	for i := range n {
		name := fmt.Sprintf("c%04d", i)
		in.Clusters[name] = &targets.Cluster{Name: name, HasAddon: true, Connected: true}
		in.Works = append(in.Works, api.BarWork{
			ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: source.WorkName()},
			Spec:       api.WorkSpec{Source: source, State: api.StatePresent, Revision: "r1"},
			Status:     api.WorkStatus{Outcome: api.OutcomeHealthy},
		})
	}
	sumUp(in, 0)
	return in
}

// sumUp writes the Bar's status as the hub would, with its first few clusters deselected and held.
func sumUp(in *Input, deselected int) {
	status := &summary.Input{Rollout: api.RolloutStatus{RolloutState: api.RolloutState{Revision: "r1", SpecRevision: "r1"}}}
	for i := range in.Works {
		c := in.Clusters[in.Works[i].Namespace]
		if row := summary.Assess(c, &in.Works[i], "r1"); i < deselected {
			status.Notes = append(status.Notes, row.With(api.Pending, api.ReasonDeselected, "no longer selected"))
		} else {
			status.Rows = append(status.Rows, row)
		}
	}
	in.Bars[0].Status = summary.Status(&in.Bars[0], status)
}

func leaseRenewed(at time.Time) *coordinationv1.Lease {
	return &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: at}, LeaseDurationSeconds: new(int32(15))}}
}

func crash(in *Input, n int) {
	for i := range n {
		in.Works[i].Status = api.WorkStatus{Outcome: api.OutcomeFailed, Reason: api.ReasonCrashLoopBackOff}
	}
	sumUp(in, 0)
}

func TestALargeFleetFoldsIntoAFewRowsWorstFirst(t *testing.T) {
	g, in := NewWithT(t), healthy(3500)
	in.Clusters["c3499"].Connected, in.Clusters["c3499"].Reason = false, api.ReasonAgentSilent
	crash(in, 40)

	s := Build(in)
	g.Expect(s.Stale).To(BeNil())
	g.Expect(s.Bar("shop", "web").Fold()).To(HaveExactElements(HaveLen(40), HaveLen(1), HaveLen(3459)))
	g.Expect(s.Bar("shop", "web").Row("c3499").Compliance).To(Equal(api.Unknown))
	g.Expect(s.Cluster("c0039").Compliance).To(Equal(api.NonCompliant))
	g.Expect(s.Cluster("c0040").Compliance).To(Equal(api.Compliant))
	g.Expect(s.Bar("shop", "other")).To(BeNil())
}

func TestNothingIsGreenWhenItMayBeStale(t *testing.T) {
	for name, spoil := range map[string]func(*Input){
		"the leader Lease has lapsed": func(in *Input) { in.Leader = leaseRenewed(now.Add(-time.Minute)) },
		"there is no leader Lease":    func(in *Input) { in.Leader = newInput(nil, nil).Leader },
		"the connection is lost":      func(in *Input) { in.Lost = errors.New("no answer") },
	} {
		t.Run(name, func(t *testing.T) {
			g, in := NewWithT(t), healthy(2)
			spoil(in)
			s := Build(in)
			g.Expect(s.Stale).NotTo(BeNil())
			g.Expect(s.Bars[0].Ready).To(Equal(metav1.ConditionUnknown))
			g.Expect(s.Bars[0].Counts).To(Equal(api.ClusterCounts{Total: 2, Updated: 2, Unknown: 2}))
			g.Expect(s.Bars[0].Rows).To(HaveEach(HaveField("Compliance", api.Unknown)))
			g.Expect(s.Bars[0].Rollout.Stages).To(HaveEach(HaveField("Ready", BeZero())))
			g.Expect(s.Clusters).To(HaveEach(HaveField("Connected", false)))
		})
	}
}

func TestAnEditThatTheHubHasNotSeenIsPending(t *testing.T) {
	g, in := NewWithT(t), healthy(2)
	in.Bars[0].Generation++
	bar := Build(in).Bars[0]
	g.Expect(bar.Ready).To(Equal(metav1.ConditionFalse))
	g.Expect(bar.Rollout.State).To(Equal(RolloutProgressing))
	g.Expect(bar.Rows).To(HaveEach(HaveField("Compliance", api.Pending)))
}

func TestANewBarsRowsSpeakOfNoEarlierRevision(t *testing.T) {
	in := healthy(2)
	in.Bars[0].Status = api.BarStatus{ObservedGeneration: -1}
	NewWithT(t).Expect(Build(in).Bars[0].Rows).To(HaveEach(And(HaveField("Compliance", api.Pending), HaveField("Message", unobserved))))
}

func TestAnOverrideForNoClusterOfTheBarsIsNamed(t *testing.T) {
	g, in := NewWithT(t), healthy(2)
	in.Bars[0].Spec.Overrides = []api.Override{{Clusters: []string{"c0001", "typo"}}, {Clusters: []string{"typo"}}}
	g.Expect(Build(in).Bars[0].IdleOverrides).To(ConsistOf("typo"))
	in.Works, in.Clusters = nil, nil
	g.Expect(Build(in).Bars[0].IdleOverrides).To(BeEmpty(), "a tenant cannot tell")
}

func TestATenantSeesTheClustersThatTheStatusNamesAndHowManyMore(t *testing.T) {
	g, in := NewWithT(t), healthy(30)
	crash(in, 12)
	tenant := newInput([]reading{{gap: &Gap{Part: PartRows}}, {gap: &Gap{Part: PartClusters}}, {gap: &Gap{Part: PartController}}}, nil)
	tenant.Bars = in.Bars

	s := Build(tenant)
	g.Expect(s.Stale).To(BeNil())
	g.Expect(s.Gaps).To(HaveLen(3))
	g.Expect(s.Bars[0].Rows).To(And(HaveLen(10), HaveEach(HaveField("Reason", api.ReasonCrashLoopBackOff))))
	g.Expect(s.Bars[0].Unlisted).To(Equal(20))
	g.Expect(s.Bars[0].Unplaced).To(ConsistOf(HaveField("Count", int32(2))))
}

func TestHeldNamesMoreClustersThanTheStatusDoes(t *testing.T) {
	g, in := NewWithT(t), healthy(15)
	in.Bars[0].Spec.ClusterSelector.MatchLabels = map[string]string{"typo": "yes"}
	sumUp(in, 15)
	in.Bars[0].Status.HeldRemovals = &api.HeldRemovals{Count: 15, Clusters: in.Bars[0].Status.Problems[0].Clusters}
	g.Expect(Build(in).Bars[0].Held()).To(HaveLen(15))

	in.Clusters = nil
	g.Expect(Build(in).Bars[0].Held()).To(HaveLen(10))
}

func TestAnOrphanIsPrunableUnlessItsOrderStands(t *testing.T) {
	g, in := NewWithT(t), healthy(5)
	in.Bars = nil
	in.Works[1].Spec.DeletionPolicy = api.RemovalKeep
	for i := 2; i < 5; i++ {
		in.Works[i].Spec.State = api.StateDeleted
	}
	in.Works[3].Status = api.WorkStatus{Outcome: api.OutcomeRefused, Reason: api.ReasonStaleOrder}
	in.Works[4].Status.Outcome = api.OutcomeRemoved

	var got []string
	for _, o := range Build(in).Orphans {
		got = append(got, fmt.Sprint(o.Cluster, " ", o.Order, " ", o.Prunable))
	}
	g.Expect(got).To(Equal([]string{"c0000 Deleted true", "c0001 Released true", "c0002 Deleted false", "c0003 Deleted true"}))
}

func TestAnIngressThatCannotBeReadIsNotTakenForGone(t *testing.T) {
	g, in := NewWithT(t), healthy(1)
	source := api.Source{Kind: api.SourceIngress, Namespace: "shop", Name: "web"}
	in.Works[0].Name, in.Works[0].Spec.Source = source.WorkName(), source
	g.Expect(Build(in).Orphans).To(HaveExactElements(And(HaveField("Source", source), HaveField("Prunable", true))))

	in.Gaps = []Gap{{Part: PartIngresses}}
	g.Expect(Build(in).Orphans).To(BeEmpty())

	in.Gaps, in.Ingresses = nil, []networkingv1.Ingress{{ObjectMeta: in.Bars[0].ObjectMeta}}
	g.Expect(Build(in).Orphans).To(HaveLen(1), "an Ingress of another class")
	in.Ingresses[0].Finalizers = []string{api.Finalizer}
	g.Expect(Build(in).Orphans).To(BeEmpty())
}

func BenchmarkBuild3500Clusters(b *testing.B) {
	in := healthy(3500)
	for b.Loop() {
		Build(in)
	}
}

func TestASummaryIsNoBetterThanARowThatHasOvertakenIt(t *testing.T) {
	g, in := NewWithT(t), healthy(2)
	g.Expect(Build(in).Bars[0].Compliance).To(Equal(api.Compliant))
	silent := in.Clusters[in.Works[1].Namespace]
	silent.Connected, silent.Reason = false, api.ReasonAgentSilent
	g.Expect(Build(in).Bars[0]).To(And(HaveField("Compliance", api.Unknown), HaveField("Message", ContainSubstring(silent.Name))))
}
