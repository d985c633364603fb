package console

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// replicaViews renders a spread Bar after a failover, and again on a status that is doubted.
func replicaViews(suffix string) map[string]string {
	two, three := new(int32(2)), new(int32(3))
	b := &fleet.Bar{Namespace: "shop", Name: "web", Compliance: api.Unknown, Replicas: &fleet.Replicas{
		Total: 140, Ready: new(int32(138)), Unplaced: 1, Unlisted: 66,
		Shares: []fleet.Share{
			{Cluster: "edge-0", Share: 2, Wanted: 2, Ready: two},
			{Cluster: "edge-1", Share: 2, Wanted: 2, Ready: two},
			{Cluster: "edge-2", Share: 2, Wanted: 3, Ready: three, Reason: api.ShareCovering, Message: "it runs replicas of other clusters"},
			{Cluster: "edge-3", Share: 2, Wanted: 2, Reason: api.ShareLost, Message: "others have taken its replicas" + suffix},
		},
		Moves: []api.Move{{Time: metav1.NewMicroTime(now), Cause: api.MoveFailover, Detail: "edge-2 from 2 to 3" + suffix}},
	}}
	doubted := *b
	doubted.Replicas = &fleet.Replicas{
		Total: 4, Doubt: "the hub's status is not current", Shares: []fleet.Share{{Cluster: "edge-0", Share: 4, Wanted: 4}},
	}
	s := &fleet.Snapshot{}
	return map[string]string{"replicas": Bar(s, b, Style{}), "replicas-doubted": Bar(s, &doubted, Style{})}
}

func TestADrainedClusterHasARowOfItsOwn(t *testing.T) {
	g, s := NewWithT(t), sample("")
	s.Clusters[1].Drained = true
	g.Expect(Fleet(s, Style{})).To(And(
		MatchRegexp(`(?m)^edge-1 +v0.1.0 +Connected \(drained\)$`), MatchRegexp(`(?m)^edge-0, edge-2, .* Connected$`)))
}
