package dashboard

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestAProblemOfSeveralClustersNamesTheOneThatItQuotes(t *testing.T) {
	g, in := NewWithT(t), synthetic(3)
	for _, c := range in.Clusters {
		c.Connected, c.Reason, c.Message = false, api.ReasonAgentSilent, "since noon"
	}
	g.Expect(fleetProblems(build(in))).To(ConsistOf(HaveField("Message", "since noon")))
	in.Clusters["c0001"].Message = "since dawn"
	g.Expect(fleetProblems(build(in))).To(ConsistOf(HaveField("Message", "c0000: since noon")))
}
