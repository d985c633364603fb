package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/console"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/request"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const (
	defaultWait = 30 * time.Minute
	// secretGrace is how long the hub is given to tell whether a Secret that is new to it travels with the Bar.
	secretGrace = 3 * time.Second
	// checksInFlight is how many Bars' verdicts are checked at once.
	checksInFlight = 8
)

// patience is how long a command waits for Bars, and for what.
type patience struct {
	// wait is false for one look.
	wait    bool
	timeout time.Duration
	// exitCode is true if a wait for a person is a result of its own.
	exitCode bool
}

func checkTimeout(timeout time.Duration) error {
	if timeout < 0 {
		return fmt.Errorf("--timeout is %s: use a duration such as 15m, or 0 for no limit", timeout)
	}
	return nil
}

// limit is context.WithTimeout, with 0 for no limit.
func limit(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

// judge tells how a view's Bars stand, from one snapshot after another.
type judge struct {
	patience
	view *view
	// last is nil until there has been a snapshot.
	last *fleet.Tally
	// expected are the Bars that are named or have been seen. None of them may go missing.
	expected map[client.ObjectKey]bool
	// confirmed are the last snapshot's verdicts that were found to be current.
	confirmed map[claim]bool
}

// claim is what a Bar's status says, as far as that could be out of date.
type claim struct {
	bar      client.ObjectKey
	revision string
	result   fleet.Result
}

func newJudge(v *view, p patience) *judge {
	j := &judge{patience: p, view: v, expected: map[client.ObjectKey]bool{}}
	for _, key := range v.named() {
		j.expected[key] = true
	}
	return j
}

// follow judges each snapshot and shows it, until there is nothing to wait for or the time is up.
func (j *judge) follow(ctx context.Context, show func(*fleet.Snapshot) error) error {
	ctx, cancel := limit(ctx, j.timeout)
	defer cancel()
	return j.view.watch(ctx, func(s *fleet.Snapshot) (bool, error) {
		j.take(ctx, s)
		return !j.wait || j.last.Settled(), show(s)
	})
}

// take judges a snapshot.
func (j *judge) take(ctx context.Context, s *fleet.Snapshot) {
	bars, claims := make([]fleet.Standing, len(s.Bars)), make([]claim, len(s.Bars))
	var checks errgroup.Group
	checks.SetLimit(checksInFlight)
	for i := range s.Bars {
		b := &s.Bars[i]
		key, progress := client.ObjectKey{Namespace: b.Namespace, Name: b.Name}, s.Progress(b)
		j.expected[key] = true
		claims[i] = claim{key, b.Rollout.SpecRevision, progress.Result(j.exitCode)}
		checks.Go(func() error {
			if claims[i].result != fleet.ResultUnfinished && !j.confirmed[claims[i]] && j.outdated(ctx, b, claims[i]) {
				progress.Doubt()
			}
			bars[i] = fleet.Standing{Result: progress.Result(j.exitCode), Progress: progress}
			return nil
		})
	}
	_ = checks.Wait() // There are no errors.
	j.confirmed = map[claim]bool{}
	for i := range claims {
		j.confirmed[claims[i]] = bars[i].Result == claims[i].result
	}
	bars = append(bars, j.absent(s)...)
	slices.SortFunc(bars, func(a, b fleet.Standing) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	j.last = fleet.NewTally(bars)
}

// outdated reports whether the hub has an edit or an answer that a status does not reflect. A check that
// was cut short vouches for nothing.
func (j *judge) outdated(ctx context.Context, b *fleet.Bar, c claim) bool {
	grace := secretGrace
	if !j.wait {
		grace = 0
	}
	return request.Superseded(ctx, j.view, c.bar, c.revision) ||
		j.view.fleet.SecretAhead(ctx, b, grace) ||
		c.result == fleet.ResultWaitingForPerson && j.view.fleet.AnswerAhead(ctx, b) ||
		ctx.Err() != nil
}

func (j *judge) absent(s *fleet.Snapshot) (bars []fleet.Standing) {
	message := "there is no such Bar"
	if j.view.choice.Selector != nil {
		message = "it has been deleted, or no longer matches the selector"
	}
	for key := range j.expected {
		if s.Bar(key.Namespace, key.Name) == nil {
			bars = append(bars, fleet.Absent(key, message))
		}
	}
	return bars
}

// end writes the notes and the summary on stderr, and returns what ends the command with the Bars' result.
func (j *judge) end(cmd *cobra.Command) error {
	stderr, interrupted := cmd.ErrOrStderr(), cmd.Context().Err() != nil
	switch {
	case j.last == nil:
		return statusExit(fleet.ResultUnfinished, j.whyUnfinished(nil, interrupted))
	case len(j.last.Bars) == 0:
		return j.view.errNoMatch()
	case j.view.single():
		fmt.Fprint(stderr, console.Caveats(j.last.Bars[0].Progress))
		return statusExit(j.last.Result, j.why(j.last.Bars[0], interrupted))
	}
	for _, bar := range j.last.Bars {
		fmt.Fprint(stderr, console.Named(bar.Progress, console.Caveats(bar.Progress)))
	}
	fmt.Fprint(stderr, console.Summary(j.last))
	worst := j.last.Bars[slices.IndexFunc(j.last.Bars, func(bar fleet.Standing) bool { return bar.Result == j.last.Result })]
	why := j.why(worst, interrupted)
	if why != nil {
		why = fmt.Errorf("%s/%s: %w", worst.Namespace, worst.Name, why)
	}
	return statusExit(j.last.Result, why)
}

// why explains a Bar's result. It is nil if there is nothing to add to what has been shown.
func (j *judge) why(bar fleet.Standing, interrupted bool) error {
	args := text.BarArgs(bar.Namespace, bar.Name)
	switch {
	case bar.Result == fleet.ResultDone:
		return nil
	case bar.Result == fleet.ResultUnfinished:
		return j.whyUnfinished(bar.Progress, interrupted)
	case bar.Result == fleet.ResultWaitingForPerson:
		return fmt.Errorf("the rollout waits for a person: %s", console.Request(bar.Progress))
	case bar.Reason == fleet.ReasonNotFound && j.view.choice.Selector != nil:
		return errors.New(bar.Message)
	case bar.Reason == fleet.ReasonNotFound:
		return request.NotFound(client.ObjectKey{Namespace: bar.Namespace, Name: bar.Name})
	case bar.Reason == api.ReasonRolledBack:
		return fmt.Errorf("the spec is not what runs: the Bar is RolledBack to revision %s; `barkeep status %s` shows each cluster",
			bar.Rollout.Revision, args)
	case bar.Reason == api.ReasonSuspended, bar.Reason == api.ReasonDeleting:
		return fmt.Errorf("the rollout cannot finish (%s): see `barkeep status %s`", bar.Reason, args)
	}
	return fmt.Errorf("the rollout has failed (%s): see `barkeep status %s`", bar.Reason, args)
}

func (j *judge) whyUnfinished(progress *fleet.Progress, interrupted bool) error {
	switch {
	case !j.wait:
		return nil
	case interrupted:
		return errors.New("interrupted; the rollout goes on")
	}
	return errors.New(console.Unfinished(progress, j.timeout))
}
