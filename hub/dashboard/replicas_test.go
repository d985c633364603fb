package dashboard

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

func TestSharesThatNeedAWordComeFirstAndDrainedClustersAreNamed(t *testing.T) {
	g, in := NewWithT(t), synthetic(30, "web")
	build(in)
	status := &api.SpreadStatus{Total: 30, Ready: 29, ClusterCount: 30}
	for i := range in.Works {
		status.Clusters = append(status.Clusters, api.Share{Name: in.Works[i].Namespace, Share: 1, Wanted: 1, Ready: 1})
	}
	status.Clusters[29] = api.Share{Name: "c0029", Share: 1, Reason: api.ShareDrained}
	in.Clusters["c0029"].Annotations = map[string]string{api.AnnotationDrain: "true"}
	bar := &in.Bars[0]
	bar.Spec.Replicas, bar.Spec.Spread, bar.Status.Spread = new(int32(30)), &api.Spread{}, status

	s := fleet.Build(in)
	page := barPageOf(s, pageRequest("web", "")).(barPage)
	g.Expect(page.Shares).To(And(HaveField("Total", 30), HaveField("Items", HaveLen(sharesPerPage))))
	g.Expect(page.Shares.Items[0].Cluster).To(Equal("c0029"))
	g.Expect(page.Bar.Replicas).To(And(HaveField("Ready", HaveValue(BeEquivalentTo(29))), HaveField("Shares", BeEmpty())))
	g.Expect(s.Bars[0].Replicas.Shares).To(HaveLen(30), "the snapshot is left as it is")
	g.Expect(overviewOf(s, pageRequest("web", ""))).To(HaveField("Drained", ConsistOf("c0029")))
}
