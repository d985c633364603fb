package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestAHubThatStartsDoubtsAnAgentWhoseHeartbeatIsOverdue(t *testing.T) {
	e := alone(t)
	connected := func(g Gomega) *metav1.Condition {
		addon := reread(e, g, hub, barkeepAddonOf(cluster3.Name))
		return meta.FindStatusCondition(addon.Status.Conditions, api.ConditionAgentConnected)
	}
	hub.StopBarkeep()
	cluster3.Partition()
	started := time.Now()
	e.Expect(hub.StartBarkeep()).To(Succeed())

	e.Eventually(connected).ShouldNot(HaveField("Status", metav1.ConditionTrue))
	e.Expect(connected(e)).To(And(HaveField("Status", metav1.ConditionUnknown), HaveField("Reason", api.ReasonAwaitingHeartbeat)))
	e.Eventually(connected).Should(HaveField("Reason", api.ReasonAgentSilent))
	e.Expect(e.barkeepWrites(started)).NotTo(ContainElement(And(ContainSubstring("managedclusteraddons"), ContainSubstring(cluster1.Name))))
}
