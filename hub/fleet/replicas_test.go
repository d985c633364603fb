package fleet

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// divided returns a fleet with a spread Bar that has two ready pods on each of n clusters.
func divided(n int) *Input {
	in, status := healthy(n), api.SpreadStatus{Moves: []api.Move{{Cause: api.MoveFailover}, {Cause: api.MoveFailback}}}
	for i := range in.Works {
		in.Works[i].Status.Pods = &api.PodCounts{Desired: 2, Available: 2}
		status.Clusters = append(status.Clusters, api.Share{Name: in.Works[i].Namespace, Share: 2, Wanted: 2, Ready: 2})
		status.Total, status.Ready, status.ClusterCount = status.Total+2, status.Ready+2, status.ClusterCount+1
	}
	bar := &in.Bars[0]
	bar.Spec.Replicas, bar.Spec.Spread, bar.Status.Spread = new(status.Total), &api.Spread{}, spread.Fit(status)
	return in
}

func TestATenantSeesSharesAndWhyTheyDiffer(t *testing.T) {
	g, in := NewWithT(t), divided(3)
	in.Clusters, in.Works, in.Gaps = nil, nil, []Gap{{Part: PartClusters}, {Part: PartRows}}
	status := in.Bars[0].Status.Spread
	status.Ready, status.Unplaced, status.Clusters[1].Ready = 3, 2, 1
	status.Clusters[2].Ready, status.Clusters[2].Reason = 0, api.ShareLost
	g.Expect(Build(in).Bars[0].Replicas).To(Equal(&Replicas{
		Total: 6, Ready: new(int32(3)), Unplaced: 2, Moves: []api.Move{{Cause: api.MoveFailback}, {Cause: api.MoveFailover}},
		Shares: []Share{
			{Cluster: "c0000", Share: 2, Wanted: 2, Ready: new(int32(2))},
			{Cluster: "c0001", Share: 2, Wanted: 2, Ready: new(int32(1)), Message: "1 pod not available"},
			{Cluster: "c0002", Share: 2, Wanted: 2, Reason: api.ShareLost, Message: spread.Explain(&status.Clusters[2])},
		},
	}))
	g.Expect(status.Moves[0].Cause).To(Equal(api.MoveFailover), "the input is left as it is")
	g.Expect(Build(healthy(1)).Bars[0].Replicas).To(BeNil())
}

func TestNoReplicaIsReadyOnAStatusThatIsDoubted(t *testing.T) {
	for name, spoil := range map[string]func(*Input){
		"the hub has stopped":     func(in *Input) { in.Leader = leaseRenewed(now.Add(-time.Minute)) },
		"the Bar has been edited": func(in *Input) { in.Bars[0].Generation++ },
		"nothing is divided yet":  func(in *Input) { in.Bars[0].Status.Spread = nil },
		"the hub cannot read": func(in *Input) {
			in.Bars[0].Status = summary.Unknown(&in.Bars[0], summary.Cause{Reason: api.ReasonHubError}, now)
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, in := NewWithT(t), divided(2)
			spoil(in)
			r := Build(in).Bars[0].Replicas
			g.Expect(r).To(And(HaveField("Total", int32(4)), HaveField("Ready", BeNil()), HaveField("Doubt", Not(BeEmpty()))))
			g.Expect(r.Shares).NotTo(ContainElement(HaveField("Ready", Not(BeNil()))))
		})
	}
}

func TestASilentClustersPodsAreNotReadyBeforeTheStatusSaysSo(t *testing.T) {
	g, in := NewWithT(t), divided(70)
	in.Clusters["c0001"].Connected, in.Clusters["c0069"].Connected = false, false
	in.Clusters["c0002"].Annotations = map[string]string{api.AnnotationDrain: "true"}
	s := Build(in)
	r := s.Bars[0].Replicas
	g.Expect(r).To(And(HaveField("Ready", HaveValue(BeEquivalentTo(136))), HaveField("Unlisted", int32(6))))
	g.Expect(r.Shares[1]).To(And(HaveField("Ready", BeNil()), HaveField("Reason", api.ShareSilent)))
	g.Expect([]bool{s.Cluster("c0001").Drained, s.Cluster("c0002").Drained}).To(Equal([]bool{false, true}))

	in.Works, in.Gaps = nil, []Gap{{Part: PartRows}}
	g.Expect(Build(in).Bars[0].Replicas.Shares[1].Ready).To(BeNil(), "the clusters alone tell")
}

// runPods has every agent report all that it was told to run as available, and the hub take that in.
func (s *stage) runPods() {
	for _, w := range s.works {
		n := work.Count(w)
		w.Status.Pods = &api.PodCounts{Desired: n, Updated: n, Available: n}
	}
	s.reconcile(true)
}

func TestAReaderMarksASpreadBarsClustersAsTheHubDoes(t *testing.T) {
	s := newStage(t)
	s.edit("{replicas: 100, spread: {}}")
	s.reconcile(true)
	s.runPods()

	s.edit("rollout: {maxConcurrent: 1}")
	s.each(5, 25, labelled("size", "big"))
	s.reconcile(false)
	b := Build(s.input()).Bars[0]
	s.Expect(b.Rows).To(ContainElement(HaveField("Reason", api.ReasonWaiting)))
	for i := range s.plan.Slots {
		slot := &s.plan.Slots[i]
		if slot.Write == nil {
			s.Expect(b.Row(slot.Name).Reason).To(Equal(slot.Row(&s.plan.Rollout.RolloutState).Reason), slot.Name)
		}
	}
}

func TestAClusterThatLeavesASpreadBarWaitsForTheTotal(t *testing.T) {
	s := newStage(t)
	s.edit("{replicas: 80, spread: {}}")
	s.reconcile(true)
	s.runPods()
	s.each(0, 1, labelled("in", "false"))
	s.reconcile(false)
	s.Expect(Build(s.input()).Bars[0].Row("c00")).To(And(
		HaveField("Reason", api.ReasonAwaitingReplacement), HaveField("Message", ContainSubstring("all the replicas"))))
}
