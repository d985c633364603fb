package console

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

func TestAFoldedMessageNamesTheClusterThatItQuotes(t *testing.T) {
	g, s := NewWithT(t), sample("")
	s.Clusters[5] = fleet.Cluster{Name: "edge-5", Reason: api.ReasonAgentSilent, Message: "since noon", AgentVersion: "v0.1.0"}
	s.Clusters[6].Message = "since dawn"
	g.Expect(Fleet(s, Style{})).To(MatchRegexp(`edge-5, edge-6 .* AgentSilent: edge-5: since noon`))

	web := &s.Bars[0]
	web.Rows[4] = web.Rows[5]
	web.Rows[4].Cluster, web.Rows[4].Message = "edge-4", "no node has a GPU"
	g.Expect(Bar(s, web, Style{})).To(MatchRegexp(`edge-4, edge-5 .* Unschedulable: edge-4: no node has a GPU`))
}

func TestABarShowsNoticesAdditionsAndWhatRuns(t *testing.T) {
	s := sample("")
	web := &s.Bars[0]
	web.Notices = []api.Notice{{Reason: api.ReasonRequestRefused, Message: "no such stage"}}
	web.Rows[5].Revision, web.Rows[5].SentRevision = "aaaaaaaaaa", "bbbbbbbbbb"
	added := []api.Addition{{ObjectRef: api.ObjectRef{Kind: "NetworkPolicy", Name: "deny"}, Path: "spec.ingress", Writer: "kubectl-edit"}}
	web.Rows[1].Additions, web.Rows[2].Additions = added, added
	NewWithT(t).Expect(Bar(s, web, Style{})).To(And(
		MatchRegexp(`Notice: +RequestRefused: no such stage`), ContainSubstring("aaaaaaaaaa (sent bbbbbbbbbb)"),
		MatchRegexp(`edge-1, edge-2 +kubectl-edit +NetworkPolicy/deny +spec.ingress`)))
}

func TestARolloutIsDescribedInEachPhase(t *testing.T) {
	for want, rollout := range map[string]fleet.Rollout{
		"resend 2 is under way":                {State: fleet.RolloutProgressing, Resend: 2},
		"resend 2 is halted because it failed": {State: fleet.RolloutHalted, Resend: 2, HaltedBecause: "it failed"},
		"can still be rolled back":             {State: fleet.RolloutComplete, Probation: true},
		"rolling back":                         {State: fleet.RolloutRollingBack},
	} {
		g, s := NewWithT(t), sample("")
		web := &s.Bars[0]
		web.Rollout = rollout
		g.Expect(Bar(s, web, Style{})).To(And(ContainSubstring(want), Not(ContainSubstring("but rolled back"))))
		g.Expect(Progress(s.Progress(web))).To(ContainSubstring(want))
	}
}
