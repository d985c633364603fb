package fleet

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestResult(t *testing.T) {
	because := func(in *Input, reason string) {
		conditions := &in.Bars[0].Status.Conditions
		meta.SetStatusCondition(conditions, metav1.Condition{Type: api.ConditionReady, Status: metav1.ConditionFalse, Reason: reason})
		if reason == api.ReasonTooManyRemovals || reason == api.ReasonHalted {
			meta.SetStatusCondition(conditions, metav1.Condition{Type: api.ConditionStalled, Status: metav1.ConditionTrue, Reason: reason})
		}
	}
	nothing := func(*Input) {}
	for name, tc := range map[string]struct {
		change             func(*Input)
		reason             string
		plain, withPersons Result
	}{
		"healthy":             {nothing, "", ResultDone, ResultDone},
		"a soak":              {nothing, api.ReasonSoaking, ResultUnfinished, ResultUnfinished},
		"a window":            {nothing, api.ReasonAwaitingWindow, ResultUnfinished, ResultUnfinished},
		"an approval":         {nothing, api.ReasonAwaitingApproval, ResultUnfinished, ResultWaitingForPerson},
		"an idle stage":       {nothing, api.ReasonStageIdle, ResultUnfinished, ResultWaitingForPerson},
		"suspended":           {nothing, api.ReasonSuspended, ResultFailed, ResultWaitingForPerson},
		"held removals":       {nothing, api.ReasonTooManyRemovals, ResultFailed, ResultWaitingForPerson},
		"halted":              {nothing, api.ReasonHalted, ResultFailed, ResultFailed},
		"suspended, crashing": {func(in *Input) { crash(in, 1) }, api.ReasonSuspended, ResultFailed, ResultFailed},
		"an approval, edited": {func(in *Input) { in.Bars[0].Generation++ }, api.ReasonAwaitingApproval, ResultUnfinished, ResultUnfinished},
		"the hub has stopped": {func(in *Input) { in.Now = now.Add(time.Hour) }, api.ReasonAwaitingApproval, ResultUnfinished, ResultUnfinished},
	} {
		t.Run(name, func(t *testing.T) {
			g, in := NewWithT(t), healthy(2)
			tc.change(in)
			if tc.reason != "" {
				because(in, tc.reason)
			}
			s := Build(in)
			progress := s.Progress(&s.Bars[0])
			g.Expect(progress.Result(false)).To(Equal(tc.plain))
			g.Expect(progress.Result(true)).To(Equal(tc.withPersons))
			progress.Doubt()
			g.Expect(progress.Result(true)).To(Equal(ResultUnfinished))
		})
	}
}

func TestTheWorstResultCountsAndTheWaitEndsWhenNoneCanMove(t *testing.T) {
	bar := func(name string, result Result, awaits ...string) Standing {
		p := &Progress{Namespace: "shop", Name: name}
		for _, other := range awaits {
			p.Reason = api.ReasonAwaitingDependency
			status := api.DependencyStatus{Dependency: api.Dependency{Name: other}, Waiting: 1}
			p.Dependencies = append(p.Dependencies, Dependency{DependencyStatus: status})
		}
		return Standing{result, p}
	}
	done, moving, held := bar("done", ResultDone), bar("moving", ResultUnfinished), bar("held", ResultWaitingForPerson)
	for name, tc := range map[string]struct {
		bars    []Standing
		want    Result
		settled bool
	}{
		"none":            {nil, ResultFailed, true},
		"all done":        {[]Standing{done, done}, ResultDone, true},
		"one moves":       {[]Standing{done, moving}, ResultUnfinished, false},
		"one is held":     {[]Standing{done, held}, ResultWaitingForPerson, true},
		"held and moving": {[]Standing{moving, held}, ResultWaitingForPerson, false},
		"one has failed":  {[]Standing{done, moving, held, bar("bad", ResultFailed)}, ResultFailed, true},
		"a chain":         {[]Standing{bar("a", ResultUnfinished, "b"), bar("b", ResultUnfinished, "held"), held}, ResultWaitingForPerson, true},
		"another's chain": {[]Standing{bar("a", ResultUnfinished, "unchosen"), held}, ResultWaitingForPerson, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, tally := NewWithT(t), NewTally(tc.bars)
			g.Expect(tally.Result).To(Equal(tc.want))
			g.Expect(tally.Settled()).To(Equal(tc.settled))
		})
	}
}

func TestAnAnswerThatTheStatusLacksIsNoticed(t *testing.T) {
	g := NewWithT(t)
	annotated := func(key, value string) *api.Bar {
		return &api.Bar{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{key: value}}}
	}
	gated := &Bar{Rollout: Rollout{Stage: "prod", Approval: "stage prod needs approval"}}
	g.Expect(gated.isAnswered(&api.Bar{})).To(BeFalse())
	g.Expect(gated.isAnswered(annotated(api.AnnotationApprove, "r1"))).To(BeTrue())
	held := &Bar{Reason: api.ReasonTooManyRemovals, HeldRemovals: &api.HeldRemovals{Token: "new"}}
	g.Expect(held.isAnswered(annotated(api.AnnotationPrune, "old"))).To(BeFalse())
	g.Expect(held.isAnswered(annotated(api.AnnotationPrune, "new"))).To(BeTrue())
}

func TestBarsThatAreNotChosenAreNoOrphansAndSpoilNoCluster(t *testing.T) {
	g, in := NewWithT(t), healthy(2)
	crash(in, 1)
	in.Bars = append(in.Bars, api.Bar{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "api", Labels: map[string]string{"app": "a"}}})
	byLabel := Choice{Selector: labels.SelectorFromSet(labels.Set{"app": "a"})}
	for _, choice := range []Choice{byLabel, {Names: []string{"api", "db"}}} {
		s := Build(choice.narrow(in))
		g.Expect(s.Bars).To(HaveExactElements(HaveField("Name", "api")))
		g.Expect(s.Orphans).To(BeEmpty())
		g.Expect(s.Cluster("c0000").Compliance).To(Equal(api.Compliant))
	}
	g.Expect(Build(in).Cluster("c0000").Compliance).To(Equal(api.NonCompliant))

	in.Bars = in.Bars[1:]
	g.Expect(Build(byLabel.narrow(in)).Orphans).To(BeEmpty())
	g.Expect(Build(Choice{Names: []string{"api", "web"}}.narrow(in)).Orphans).To(HaveLen(2))
}
