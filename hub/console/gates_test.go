package console

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// gated is sample with checks and dependencies. Each text that a user or an agent controls ends in suffix.
func gated(suffix string) *fleet.Snapshot {
	s := sample("")
	web := &s.Bars[0]
	web.Version, web.Protected, web.Rollout.SpecRevision, web.Rollout.Stage = "2.4"+suffix, true, web.Rollout.Revision, "prod"
	web.Rollout.Stages[1].AwaitingDependency = 2
	web.Dependencies = []fleet.Dependency{
		{DependencyStatus: api.DependencyStatus{Dependency: api.Dependency{Name: "cert-manager"}}},
		{DependencyStatus: api.DependencyStatus{
			Dependency: api.Dependency{Name: "schema", Version: "7" + suffix}, Waiting: 2, Clusters: []string{"edge-4", "edge-5"},
			Message: "schema at version 7" + suffix + ", which waits for postgres, which is not healthy there yet",
		}},
	}
	results := []api.CheckResult{
		{Name: "errors", Outcome: api.CheckMeasuring, Value: "0.002", PassedSamples: 2},
		{Name: "errors", Outcome: api.CheckMeasuring, Value: "1e-04", PassedSamples: 1},
		{Name: "errors", Outcome: api.CheckInconclusive, Value: "0.004" + suffix, Message: "the query returned no series" + suffix},
	}
	for i, result := range results {
		web.Rows[i+1].Checks = []fleet.Check{{CheckResult: result, Stage: "prod", Limit: "at most 0.01", Samples: 3}}
	}
	web.Rollout.Checks = []api.CheckStatus{
		{CheckResult: results[2], Stage: "prod", Limit: "at most 0.01", Samples: 3, Cluster: "edge-3", Clusters: 3},
		{CheckResult: api.CheckResult{Name: "orders", Outcome: fleet.CheckNotBegun}, Stage: "prod", Limit: "at least 5", Samples: 3},
	}
	return s
}

func gateViews(suffix string) map[string]string {
	s := gated(suffix)
	progress := s.Progress(&s.Bars[0])
	waits := ProgressLine(progress) + Unfinished(progress, time.Minute) + "\n"
	progress.Reason = api.ReasonChecking
	record := func(ago time.Duration, revision, description string) fleet.Record {
		return fleet.Record{Record: api.Record{Revision: revision, Time: metav1.NewTime(now.Add(-ago))}, Description: description + suffix}
	}
	return map[string]string{
		"gates-bar":      Bar(s, &s.Bars[0], Style{}),
		"gates-progress": Progress(s.Progress(&s.Bars[0])),
		"gates-lines":    waits + Unfinished(progress, time.Minute) + "\n",
		"gates-history": History([]fleet.Revision{
			{
				Name: "aaaaaaaaaa", Version: "2.3" + suffix, Created: now.Add(-time.Hour), Outcome: fleet.OutcomeRolledOut, Current: true,
				Images: []string{"api:2.3"}, Records: []fleet.Record{record(0, "aaaaaaaaaa", "restarted by eve (unverified)")},
			},
			{
				Name: "bbbbbbbbbb", Version: "2.4", Created: now.Add(-time.Minute), Outcome: fleet.OutcomeFailed, Cause: "new cart" + suffix,
				Images: []string{"api:2.4"}, Records: []fleet.Record{record(time.Minute, "bbbbbbbbbb", "approved for stage prod by ann")},
			},
		}, now),
	}
}

func TestAnEmptyStageOfAProtectedBarIsNotSaidToPass(t *testing.T) {
	g, s := NewWithT(t), gated("")
	web := &s.Bars[0]
	web.Rollout.Stages[0].Total, web.Rollout.Stages[1].Total = 0, 7
	g.Expect(Bar(s, web, Style{})).To(MatchRegexp(`Empty stages: +canary .*waits for an approval`))
	web.Protected, web.Notices = false, []api.Notice{{Reason: api.ReasonProtectionMissing}}
	g.Expect(Bar(s, web, Style{})).To(And(ContainSubstring("waits for an approval"), Not(ContainSubstring("Protected:"))))
	web.Notices = nil
	g.Expect(Bar(s, web, Style{})).To(ContainSubstring("no soak, check or approval"))
}

func TestALineTellsOfADependencyOnce(t *testing.T) {
	s := gated("")
	progress := s.Progress(&s.Bars[0])
	progress.Reason, progress.Message = api.ReasonAwaitingDependency, "on edge-4: waiting for "+progress.Dependencies[1].Message
	NewWithT(t).Expect(strings.Count(ProgressLine(progress), "postgres")).To(Equal(1))
}
