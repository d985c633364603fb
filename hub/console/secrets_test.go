package console

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// rotating is a fleet of 1,000 clusters, of which 40 have the new value of the Secret db and one is silent.
func rotating() *fleet.Snapshot {
	b := fleet.Bar{
		Namespace: "shop", Name: "api", Reason: api.ReasonRollingOut,
		Secrets: []fleet.Secret{{Name: "db", Current: 40, Lagging: 960, LaggingClusters: []string{"c040"}}},
		Rollout: fleet.Rollout{Resend: 2, NewValues: []string{"db"}},
	}
	for i := range 1000 {
		row := fleet.Row{Cluster: fmt.Sprintf("c%03d", i), Compliance: api.Pending, Reason: api.ReasonWaiting, Message: "for its turn"}
		row.Secrets = []fleet.SecretCopy{{Name: "db", State: fleet.CopyOutdated}}
		if i < 40 {
			row.Compliance, row.Secrets[0].State = api.Compliant, fleet.CopyCurrent
		}
		b.Rows = append(b.Rows, row)
	}
	silent := &b.Rows[999]
	silent.Compliance, silent.Reason, silent.Message = api.Unknown, api.ReasonAgentSilent, "gone\x1b[2J"
	return &fleet.Snapshot{Time: now, Bars: []fleet.Bar{b}}
}

func TestAThousandClustersShareAFewRows(t *testing.T) {
	g, report := NewWithT(t), rotating().SecretReport("")
	g.Expect("\n" + Secrets(report, Style{})).To(Equal(`
NAMESPACE  SECRET  BAR  CURRENT  CURRENT ON                    LAGGING                        WHY
shop       db      api  40/1000  c000, c001, c002 and 37 more  c040, c041, c042 and 957 more  Waiting: for its turn; elsewhere AgentSilent
`))
	g.Expect("\n" + SecretsByCluster(report, Style{})).To(Equal(`
NAMESPACE  SECRET  BAR  CLUSTERS                       STATE     WHY
shop       db      api  c040, c041, c042 and 956 more  Outdated  Waiting: for its turn
shop       db      api  c999                           Outdated  AgentSilent: gone�[2J
shop       db      api  c000, c001, c002 and 37 more   Current
`))
	g.Expect(strings.Count(SecretsByCluster(report, Style{Expand: true}), "\n")).To(Equal(1001))
}

func TestARolloutOfANewValueIsToldAsSuch(t *testing.T) {
	g, s := NewWithT(t), rotating()
	progress := s.Progress(&s.Bars[0])
	for _, shown := range []string{
		Bar(s, &s.Bars[0], Style{}), Progress(progress), ProgressLine(progress),
		History([]fleet.Revision{{Current: true, NewValues: []string{"db"}}}, now),
	} {
		g.Expect(shown).To(ContainSubstring("a change to Secret db"))
	}
	progress.Verdict = fleet.Succeeded
	g.Expect(Caveats(progress)).To(Equal("note: Secret db lags on c040 and 959 more\n"))
}

func TestNotesOnValuesClaimNoMoreThanIsSo(t *testing.T) {
	g, s := NewWithT(t), rotating()
	g.Expect(History([]fleet.Revision{{NewValues: []string{"db"}, Halted: true}}, now)).
		To(And(ContainSubstring("halted with a change"), Not(ContainSubstring("rolling out"))))
	g.Expect(rolloutNote(&fleet.Rollout{Probation: true, HasSecrets: true})).To(ContainSubstring("value never is"))

	b := &s.Bars[0]
	b.Reason, b.Rollout.SpecRevision, b.Rollout.Approval = api.ReasonRolledBack, "bad", "stage prod needs approval"
	for _, shown := range []string{Bar(s, b, Style{}), Progress(s.Progress(b)), ProgressLine(s.Progress(b)), Secrets(s.SecretReport(""), Style{})} {
		g.Expect(shown).To(ContainSubstring("stage prod needs approval"))
	}

	b.Secrets, b.Rows = []fleet.Secret{{Name: "db"}}, b.Rows[:1]
	b.Rows[0].Secrets[0].State = fleet.CopyLeft
	g.Expect(Secrets(s.SecretReport(""), Style{})).To(ContainSubstring("left on c000: it no longer travels"))
}
