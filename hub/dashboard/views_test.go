package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// asking returns a request for a page about shop/web.
func asking(query string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "/?"+query, nil)
	r.SetPathValue("namespace", "shop")
	r.SetPathValue("name", "web")
	return r
}

// troubled has web failing on 40 of 1,000 clusters, and the last cluster silent.
func troubled() *fleet.Input {
	in := synthetic(1000, "api", "web")
	crash(in, "web", "c0500", "c0539")
	in.Clusters["c0999"].Connected, in.Clusters["c0999"].Reason = false, api.ReasonAgentSilent
	return in
}

func TestTheMapFiltersFoldsAndPutsTheWorstFirst(t *testing.T) {
	s := build(troubled())
	for query, want := range map[string]string{
		"":                                 "[web api] [c0500*40 c0999*1 c0000*959]",
		"page=99&barPage=x":                "[web api] [c0500*40 c0999*1 c0000*959]",
		"bars=API":                         "[api] [c0999*1 c0000*999]",
		"state=NonCompliant":               "[web] [c0500*40]",
		"reason=AgentSilent":               "[web api] [c0999*1]",
		"labels=half%3Dodd":                "[web api] [c0501*20 c0999*1 c0001*479]",
		"clusters=c053&labels=half=odd":    "[web api] [c0531*1 c0533*1 c0535*1 c0537*1 c0539*1]",
		"like=c0500&clusters=0":            "28 of 40",
		"like=gone":                        "[] []",
		"clusters=nowhere":                 "[] []",
		"labels=half%3Dnone":               "[] []",
		"clusters=c000&state=NonCompliant": "[] []",
		"bars=none&state=Pending":          "[] []",
	} {
		t.Run(query, func(t *testing.T) {
			m := newGrid(s, asking(query).URL.Query())
			var bars, columns []string
			for _, row := range m.Rows.Items {
				bars = append(bars, row.Name)
				for i, c := range m.Columns.Items {
					NewWithT(t).Expect(m.Verdicts[row.Cells[i]].Compliance).To(Equal(s.Bar("shop", row.Name).Row(c.Name).Compliance))
				}
			}
			for _, c := range m.Columns.Items {
				columns = append(columns, fmt.Sprint(c.Name, "*", c.Count))
			}
			got := fmt.Sprint(bars, columns)
			if m.Columns.Pages > 1 {
				got = fmt.Sprint(len(columns), " of ", m.Columns.Total)
			}
			NewWithT(t).Expect(got).To(Equal(want))
		})
	}
}

func TestABadSelectorIsExplainedAndMatchesNothing(t *testing.T) {
	g, m := NewWithT(t), newGrid(build(synthetic(2, "web")), asking("labels=a+b").URL.Query())
	g.Expect(m.Mistake).To(ContainSubstring("env=prod"))
	g.Expect(m.Clusters).To(BeZero())
}

func TestLabelsMatchNothingForWhoeverMayNotListClusters(t *testing.T) {
	g, in := NewWithT(t), troubled()
	in.Gaps = []fleet.Gap{{Part: fleet.PartClusters}}
	s := build(in)
	g.Expect(newGrid(s, asking("clusters=c05").URL.Query()).Rows.Items).To(HaveExactElements(HaveField("Name", "web")))
	m := newGrid(s, asking("labels=half!%3Dodd").URL.Query())
	g.Expect(m.Mistake).To(ContainSubstring("labels of clusters"))
	g.Expect(m.Rows.Items).To(BeEmpty())
}

func TestFailuresComeFirstAndSilenceBeforeAnApproval(t *testing.T) {
	s := build(troubled())
	waiting := s.Bar("shop", "api")
	waiting.Compliance, waiting.Reason = api.Pending, api.ReasonAwaitingApproval
	s.Bars = append(s.Bars, fleet.Bar{Namespace: "shop", Name: "x", Compliance: api.Pending, Reason: api.ReasonRolledBack, Stalled: true})
	var got []string
	for _, p := range fleetProblems(s) {
		got = append(got, p.Reason)
	}
	NewWithT(t).Expect(got).To(Equal([]string{api.ReasonCrashLoopBackOff, api.ReasonRolledBack, api.ReasonAgentSilent, api.ReasonAwaitingApproval}))
}

func TestASilentClusterGivesOneVerdictAndKeepsItsLastDrift(t *testing.T) {
	g, in := NewWithT(t), synthetic(3, "web")
	missing := []api.Difference{{Missing: true}}
	in.Works[1].Status.Differences = missing
	in.Clusters["c0001"].Connected, in.Clusters["c0001"].Reason = false, api.ReasonAgentSilent
	page := barPageOf(build(in), asking("")).(barPage)
	g.Expect(page.Bar).To(And(HaveField("Compliance", api.Unknown), HaveField("Reason", api.ReasonAgentSilent)))
	g.Expect(page.Drift.Items).To(HaveExactElements(And(
		HaveField("Cluster", "c0001"), HaveField("Differences", BeEmpty()), HaveField("LastDrift.Differences", missing))))
}

func TestASuspendedOrUntargetedBarIsNoRolloutUnderWay(t *testing.T) {
	g, moving := NewWithT(t), fleet.Rollout{State: fleet.RolloutProgressing}
	s := &fleet.Snapshot{Bars: []fleet.Bar{
		{Namespace: "shop", Name: "a", Rollout: moving},
		{Namespace: "shop", Name: "b", Rollout: moving, Reason: api.ReasonNoTargets},
		{Namespace: "shop", Name: "c", Rollout: fleet.Rollout{State: fleet.RolloutHalted}, Suspended: true},
		{Namespace: "shop", Name: "web", Rollout: moving, Suspended: true},
	}}
	o := overviewOf(s, asking("")).(overview)
	g.Expect(o.Rollouts).To(Equal(map[fleet.RolloutState]int{
		fleet.RolloutProgressing: 1, rolloutNoTargets: 1, fleet.RolloutHalted: 1, rolloutSuspended: 1,
	}))
	g.Expect(o.Map.Rows.Items[3].Rollout).To(Equal(rolloutSuspended))
	g.Expect(barPageOf(s, asking("")).(barPage).Bar.Rollout.State).To(Equal(rolloutSuspended))
}

func TestTheLastClusterToBeUndrainedLosesItsMark(t *testing.T) {
	g, s, sent := NewWithT(t), build(synthetic(2, "web")), fields{}
	s.Clusters[0].Drained = true
	g.Expect(sent.update(overviewOf(s, asking("")))).To(HaveKey("drained"))
	s.Clusters[0].Drained = false
	g.Expect(sent.update(overviewOf(s, asking("")))).To(HaveKey("drained"))
}

func TestProblemsListASilentClusterOnceAndAMissingBarToo(t *testing.T) {
	in := troubled()
	in.Works = append(in.Works, synthetic(2, "old").Works...)
	var got []string
	for _, p := range fleetProblems(build(in)) {
		got = append(got, fmt.Sprint(p.Compliance, " ", p.Reason, " ", p.Count))
	}
	NewWithT(t).Expect(got).To(Equal([]string{"NonCompliant CrashLoopBackOff 40", "Unknown Missing Bar 2", "Unknown AgentSilent 1"}))
}

func TestABarsPageHasTheWorstRowsAndTheLatestDriftFirst(t *testing.T) {
	g, in := NewWithT(t), synthetic(50, "web")
	crash(in, "web", "c0049", "c0049")
	in.Works[1].Status.LastRepair = &api.Repair{Time: metav1.NewTime(in.Now.AddDate(0, 0, -2))}
	in.Works[2].Status.LastRepair = &api.Repair{Time: metav1.NewTime(in.Now.AddDate(0, 0, -1))}
	in.Works[3].Status.Differences = []api.Difference{{Missing: true}}
	page := barPageOf(build(in), asking("cluster=c0030")).(barPage)
	g.Expect(page.Rows.Items).To(HaveLen(rowsPerPage))
	g.Expect(page.Rows.Items[0].Cluster).To(Equal("c0049"))
	g.Expect(page.Chosen.Cluster).To(Equal("c0030"))
	g.Expect(page.Drift.Items).To(HaveExactElements(HaveField("Cluster", "c0003"), HaveField("Cluster", "c0002"), HaveField("Cluster", "c0001")))
}

func TestNoViewIsGreenOnceTheHubIsLost(t *testing.T) {
	g, in := NewWithT(t), troubled()
	in.Lost = errors.New("no answer")
	s := build(in)
	for _, content := range []view{overviewOf, barPageOf} {
		g.Expect(json.Marshal(content(s, asking("")))).NotTo(ContainSubstring(`"Compliant"`))
	}
	g.Expect(overviewOf(s, asking("")).(overview).States).NotTo(ContainSubstring("C"))
}

func TestEventsStaySmallAt3500Clusters(t *testing.T) {
	g, in := NewWithT(t), synthetic(3500, "a", "b", "c", "d", "e", "f", "g", "h", "i", "web")
	sent := fields{}
	next := func() []byte {
		changed, err := sent.update(overviewOf(build(in), asking("")))
		g.Expect(err).NotTo(HaveOccurred())
		data, err := json.Marshal(changed)
		g.Expect(err).NotTo(HaveOccurred())
		return data
	}
	g.Expect(len(next())).To(BeNumerically("<", 40_000))
	g.Expect(next()).To(MatchJSON(`{}`))
	crash(in, "web", "c1000", "c1999")
	g.Expect(len(next())).To(BeNumerically("~", 6_000, 3_000))
}
