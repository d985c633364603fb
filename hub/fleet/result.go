package fleet

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
)

// ReasonNotFound is given for a Bar that was asked about and is not there.
const ReasonNotFound = "NotFound"

// Result is how a Bar, or several, stand for a pipeline.
type Result string

// The results.
const (
	ResultFailed Result = "Failed"
	// ResultWaitingForPerson has not failed, and goes no further until someone acts.
	ResultWaitingForPerson Result = "WaitingForPerson"
	// ResultUnfinished may yet end by itself. Whoever stops waiting for it has timed out.
	ResultUnfinished Result = "Unfinished"
	ResultDone       Result = "Done"
)

// Results returns them all, the worst first.
func Results() []Result {
	return []Result{ResultFailed, ResultWaitingForPerson, ResultUnfinished, ResultDone}
}

// Worst combines the results of several Bars. To have none is a failure.
func Worst(results ...Result) Result {
	for _, result := range Results() {
		if slices.Contains(results, result) {
			return result
		}
	}
	return ResultFailed
}

// Result judges a rollout. Unless people is true, a wait for a person is not told apart, and the verdict alone counts.
func (p *Progress) Result(people bool) Result {
	switch {
	case p.Verdict == Succeeded:
		return ResultDone
	case people && p.NeedsPerson:
		return ResultWaitingForPerson
	case p.Verdict == Failed:
		return ResultFailed
	}
	return ResultUnfinished
}

// Doubt withdraws the verdict, because the hub has yet to report on something.
func (p *Progress) Doubt() {
	p.Verdict, p.Notice, p.NeedsPerson = Waiting, Unobserved, false
}

// needsPerson reports whether a current status waits for a decision, as opposed to a repair.
// broken says whether a cluster has a lasting fault.
func (p *Progress) needsPerson(broken bool) bool {
	switch p.Verdict {
	case Waiting:
		return p.Reason == api.ReasonAwaitingApproval || p.Reason == api.ReasonStageIdle || p.Rollout.Approval != ""
	case Failed:
		return !broken && (p.Reason == api.ReasonSuspended || p.Reason == api.ReasonTooManyRemovals)
	}
	return false
}

// Standing is one Bar's result, with the progress behind it.
type Standing struct {
	Result Result `json:"result"`
	*Progress
}

// Absent returns the standing of a Bar that is not there.
func Absent(key client.ObjectKey, message string) Standing {
	progress := &Progress{Namespace: key.Namespace, Name: key.Name, Verdict: Failed, Notice: Notice{ReasonNotFound, message}}
	return Standing{ResultFailed, progress}
}

// Tally is how some Bars stand together.
type Tally struct {
	Result Result `json:"result"`
	// Bars are in order of namespace and name.
	Bars []Standing `json:"bars"`
}

// NewTally combines standings.
func NewTally(bars []Standing) *Tally {
	results := make([]Result, len(bars))
	for i := range bars {
		results[i] = bars[i].Result
	}
	return &Tally{Result: Worst(results...), Bars: append([]Standing{}, bars...)}
}

// Settled reports whether there is nothing to wait for: a Bar has failed, or none can go on without a person.
func (t *Tally) Settled() bool {
	if t.Result != ResultWaitingForPerson {
		return t.Result != ResultUnfinished
	}
	stopped := map[client.ObjectKey]bool{}
	for grown := true; grown; { // Each round follows the dependencies one step further.
		grown = false
		for _, bar := range t.Bars {
			key := client.ObjectKey{Namespace: bar.Namespace, Name: bar.Name}
			if !stopped[key] && (bar.Result == ResultWaitingForPerson || bar.awaitsOneOf(stopped)) {
				stopped[key], grown = true, true
			}
		}
	}
	return !slices.ContainsFunc(t.Bars, func(bar Standing) bool {
		return bar.Result == ResultUnfinished && !stopped[client.ObjectKey{Namespace: bar.Namespace, Name: bar.Name}]
	})
}

func (p *Progress) awaitsOneOf(bars map[client.ObjectKey]bool) bool {
	return p.Reason == api.ReasonAwaitingDependency && slices.ContainsFunc(p.Dependencies, func(d Dependency) bool {
		return d.Waiting > 0 && bars[client.ObjectKey{Namespace: p.Namespace, Name: d.Name}]
	})
}

// AnswerAhead reports whether a person has given the answer that a Bar's status still waits for. An annotation
// changes no generation.
func (c *Client) AnswerAhead(ctx context.Context, b *Bar) bool {
	live := &api.Bar{}
	return c.kube.Get(ctx, client.ObjectKey{Namespace: b.Namespace, Name: b.Name}, live) == nil && b.isAnswered(live)
}

func (b *Bar) isAnswered(live *api.Bar) bool {
	if b.Reason == api.ReasonTooManyRemovals && b.HeldRemovals != nil {
		return live.Annotations[api.AnnotationPrune] == b.HeldRemovals.Token
	}
	if b.Rollout.Approval == "" || b.Suspended {
		return false
	}
	state, approval := &live.Status.Rollout.RolloutState, live.Annotations[api.AnnotationApprove]
	return slices.Contains(state.ApprovedStages, b.Rollout.Stage) || approval != "" && !rollout.Handled(state, api.AnnotationApprove, approval)
}
