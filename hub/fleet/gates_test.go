package fleet

import (
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// sibling adds a Bar that is healthy on the clusters with numbers from first up to end.
func (s *stage) sibling(name string, first, end int, dependsOn ...api.Dependency) {
	other := &delivery.Sibling{Works: work.Set{}, Bar: &api.Bar{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Spec: api.BarSpec{DependsOn: dependsOn},
	}}
	s.each(first, end, func(c *targets.Cluster) {
		other.Works[c.Name] = &api.BarWork{
			Spec: api.WorkSpec{State: api.StatePresent, Revision: "r1"}, Status: api.WorkStatus{Outcome: api.OutcomeHealthy},
		}
	})
	s.siblings = delivery.Siblings{name: other}
}

// dependOn makes the Bar depend on one that is healthy on some clusters.
func (s *stage) dependOn(first, end int) {
	s.sibling("db", first, end)
	s.edit("dependsOn: [{name: db}]")
}

// leaveUnder deselects 15 clusters, from 5 on. Up to end, the removal delay is over and a dependent is there.
func (s *stage) leaveUnder(end int) {
	s.sibling("app", 5, end, api.Dependency{Name: "web"})
	s.each(5, 20, labelled("in", "false"))
	s.memory.DeselectedSince = map[string]time.Time{}
	s.each(5, end, func(c *targets.Cluster) { s.memory.DeselectedSince[c.Name] = now.Add(-24 * time.Hour) })
}

func TestWhatCannotBeDeducedGetsNoOtherReason(t *testing.T) {
	for name, tc := range map[string]situation{
		"beside turns": {api.ReasonAwaitingDependency, func(s *stage) {
			s.dependOn(20, 40)
			s.edit("rollout: {maxConcurrent: 1}")
			s.each(0, 40, labelled("size", "big"))
		}},
		"beside windows": {api.ReasonAwaitingDependency, func(s *stage) {
			s.dependOn(20, 40)
			s.closeWindows()
			s.edit(`image: "nginx:2"`)
		}},
		"beside other removals": {api.ReasonAwaitingDependents, func(s *stage) {
			s.edit(`maxRemovals: "100%"`)
			s.leaveUnder(20)
			s.each(20, 35, labelled("in", "false"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			tc.change(s)
			s.reconcile(false)
			hub, b := s.plan.Summary(), Build(s.input()).Bars[0]
			hedged := 0
			for _, want := range append(hub.Rows, hub.Notes...) {
				got := b.Row(want.Cluster)
				s.Expect(got.Compliance).To(Equal(want.Compliance), want.Cluster)
				if got.Reason == want.Reason {
					continue
				}
				s.Expect(got.Reason).To(BeElementOf(api.ReasonWaiting, api.ReasonDeselected), want.Cluster)
				s.Expect(got.Message).To(Or(HaveSuffix(amongUnnamed(tc.reason)), Equal("healthy on another revision")), want.Cluster)
				if want.Reason == tc.reason {
					hedged++
				}
			}
			s.Expect(hedged).To(BeNumerically(">", 0))
			s.Expect(b.Unplaced).To(ContainElement(And(HaveField("Reason", tc.reason), HaveField("Count", int32(hedged)))))
		})
	}
}

func TestATenantSeesWhatWaitsForWhat(t *testing.T) {
	s := newStage(t)
	s.dependOn(0, 0)
	s.edit(`{image: "nginx:2", version: "2", rollout: {}}`)
	s.reconcile(false)
	in := &Input{Now: now, Bars: []api.Bar{*s.bar}, Gaps: []Gap{{Part: PartRows}}}
	snapshot := Build(in)
	b := &snapshot.Bars[0]
	s.Expect(b.Version).To(Equal("2"))
	s.Expect(b.Rollout.State).To(Equal(RolloutAwaitingDependency))
	s.Expect(b.Rollout.Stages).To(HaveExactElements(HaveField("AwaitingDependency", int32(40))))
	s.Expect(b.Rows).To(And(HaveLen(10), HaveEach(HaveField("Reason", api.ReasonAwaitingDependency))))
	s.Expect(b.Dependencies).To(HaveExactElements(And(
		HaveField("Waiting", int32(40)), HaveField("Message", "db, which has not been sent to the cluster"))))
	s.Expect(snapshot.Progress(b)).To(And(HaveField("Verdict", Waiting), HaveField("Compliant", int32(0))))

	in.Lost = errors.New("no route")
	s.Expect(Build(in).Bars[0].Dependencies).To(HaveExactElements(And(HaveField("Unknown", true), HaveField("Waiting", int32(0)))))
}

// checked returns a fleet in which the canary's two checks have passed and failed on the first cluster.
func checked() *Input {
	in := healthy(2)
	bar, w := &in.Bars[0], &in.Works[0]
	checks := []api.Check{{Name: "errors", Max: new(0.01)}, {Name: "orders", Min: new(5.0)}}
	bar.Spec.Rollout.Stages = []api.Stage{{Name: "canary", Checks: checks}, {Name: "prod", Checks: checks[:1]}}
	results := []api.CheckResult{
		{Name: "errors", Outcome: api.CheckPassed, Value: "0.002", PassedSamples: 3}, {Name: "orders", Outcome: api.CheckFailed, Value: "1"},
	}
	w.Spec.Trial, w.Status.Trial = &api.Trial{ID: "t", Stage: "canary", Checks: checks}, &api.TrialStatus{ID: "t", Checks: results}
	for _, result := range results {
		bar.Status.Checks = append(bar.Status.Checks, api.CheckStatus{CheckResult: result, Stage: "canary", Cluster: "c0000", Clusters: 1})
	}
	return in
}

func TestChecksShowOnlyWhatStillHolds(t *testing.T) {
	type outcomes = []api.CheckOutcome
	all, doubted := outcomes{api.CheckPassed, api.CheckFailed, CheckNotBegun}, outcomes{CheckUnknown, api.CheckFailed, CheckNotBegun}
	for name, tc := range map[string]struct {
		change     func(*Input)
		whole, row outcomes
	}{
		"as reported":      {func(*Input) {}, all, all[:2]},
		"for a tenant":     {func(in *Input) { in.Gaps = []Gap{{Part: PartRows}} }, all, nil},
		"stale":            {func(in *Input) { in.Lost = errors.New("no route") }, doubted, doubted[:2]},
		"edited since":     {func(in *Input) { in.Bars[0].Generation++ }, doubted, doubted[:2]},
		"an earlier trial": {func(in *Input) { in.Works[0].Spec.Trial.ID = "next" }, all, nil},
		"an old revision":  {func(in *Input) { in.Works[0].Spec.Revision = "r0" }, all, nil},
		"silent":           {func(in *Input) { in.Clusters["c0000"].Connected = false }, all, nil},
		"rolled back": {func(in *Input) {
			status := &in.Bars[0].Status
			status.Rollout.SpecRevision, status.Rollout.BlockedRevision, status.Checks[0].Outcome = "r2", "r2", api.CheckMeasuring
		}, outcomes{CheckStopped, api.CheckFailed, CheckNotBegun}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			g, in := NewWithT(t), checked()
			tc.change(in)
			before := in.Bars[0].DeepCopy()
			b := Build(in).Bars[0]
			var whole, row outcomes
			for _, check := range b.Rollout.Checks {
				whole = append(whole, check.Outcome)
			}
			for i := range b.Rows {
				for _, check := range b.Rows[i].Checks {
					row = append(row, check.Outcome)
				}
			}
			g.Expect([]outcomes{whole, row}).To(Equal([]outcomes{tc.whole, tc.row}))
			g.Expect(b.Rollout.ChecksOf("prod")).To(HaveExactElements(HaveField("Limit", "at most 0.01")))
			g.Expect(&in.Bars[0]).To(Equal(before), "the input is shared")
		})
	}
}

func TestAStageSaysWhichGateItIsAt(t *testing.T) {
	g, in := NewWithT(t), checked()
	status := &in.Bars[0].Status
	status.Rollout.Stage = "canary"
	at := func(reason string) Rollout {
		for i := range status.Conditions {
			status.Conditions[i].Status, status.Conditions[i].Reason = metav1.ConditionFalse, reason
		}
		return Build(in).Bars[0].Rollout
	}
	g.Expect(at(api.ReasonChecking)).To(And(HaveField("State", RolloutChecking), HaveField("Approval", "")))
	g.Expect(at(api.ReasonCheckInconclusive).State).To(Equal(RolloutChecking))
	status.Rollout.UncheckedStage = "canary"
	r := at(api.ReasonAwaitingApproval)
	g.Expect(r.Approval).To(HavePrefix("stage canary needs approval"))
	g.Expect(r.Stages).To(HaveExactElements(HaveField("Manual", true), HaveField("Manual", false)))
}

func TestHistoryHasEachRevisionsOutcomeAndWhoAsked(t *testing.T) {
	g, bar := NewWithT(t), &api.Bar{}
	var history revision.History
	r := make([]string, 7)
	for i := range r {
		content := render.NewRevision(&api.BarSpec{Image: "nginx:1", Version: fmt.Sprint("v", i)}, nil)
		r[i] = content.Hash()
		notes := map[string]string{api.AnnotationChangeCause: fmt.Sprint("cause ", i)}
		history = append(history, revision.Entry{ControllerRevision: appsv1.ControllerRevision{
			ObjectMeta: metav1.ObjectMeta{Name: "bar.web." + r[i], Annotations: notes}, Data: runtime.RawExtension{Raw: content.Encode()},
		}})
	}
	history[0].Annotations[api.AnnotationRolledOut], history[4].Annotations[api.AnnotationRolledOut] = "1", "2"
	bar.Status.Rollout.RolloutState = api.RolloutState{
		Revision: r[6], SpecRevision: r[6], LastGoodRevision: r[4], BlockedRevision: r[5], BlockedBecause: rollout.UndoneBecause,
		Records: []api.Record{
			{Action: api.ActionFail, Revision: r[0], Resend: 1}, {Action: api.ActionFail, Revision: r[1], Detail: "it crashed"},
			{Action: api.ActionUndo, Revision: r[2], Detail: r[0], By: "eve"},
			{Action: api.ActionFail, Revision: r[3]}, {Action: api.ActionRetry, Revision: r[3], By: "ann", Verified: true},
		},
	}
	all := Revisions(bar, history)
	for i, want := range []Outcome{
		OutcomeRolledOut, OutcomeFailed, OutcomeUndone, OutcomeSuperseded, OutcomeRolledOut, OutcomeUndone, OutcomeRollingOut,
	} {
		g.Expect(all[i]).To(And(HaveField("Outcome", want), HaveField("Version", fmt.Sprint("v", i)), HaveField("Cause", fmt.Sprint("cause ", i))))
	}
	g.Expect(all[2].Records).To(HaveExactElements(HaveField("Description", "undone to "+r[0]+" by eve (unverified)")))
	g.Expect(all[3].Records[1].Description).To(Equal("retried by ann"))
}
