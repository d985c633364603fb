package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/console"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/request"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// unfinished is the exit status for a rollout that has neither succeeded nor failed.
const unfinished = 2

type rolloutStatusOptions struct {
	*viewFlags
	watch   bool
	timeout time.Duration
}

func newRolloutStatusCommand(f *viewFlags) *cobra.Command {
	o := rolloutStatusOptions{viewFlags: f}
	cmd := &cobra.Command{
		Use:   "status BAR",
		Short: "Wait for a Bar's rollout, and show its progress",
		Long: `Wait until every reachable cluster is healthy on the Bar's spec, but for those that a pin holds back.
A terminal shows progress by stage; a pipe gets a line for each change.

The exit status is 0 if it is rolled out, 1 if it has failed or been undone or on an error, and 2 if it is unfinished.`,
		Example: `  # In a pipeline
  kubectl apply -f web.yaml && barkeep rollout status web --timeout 15m

  # Where it stands now
  barkeep rollout status web --watch=false`,
		Args: barArg(true),
		RunE: o.run,
	}
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", true, "Wait for the rollout to end")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 30*time.Minute, "How long to wait, or 0 for no limit")
	return cmd
}

func (o *rolloutStatusOptions) run(cmd *cobra.Command, args []string) error {
	if o.timeout < 0 {
		return fmt.Errorf("--timeout is %s: use a duration such as 15m, or 0 for no limit", o.timeout)
	}
	v, err := o.open(cmd.Context(), args)
	if err != nil {
		return err
	}
	progress, err := o.follow(cmd, v)
	if err != nil {
		return err
	}
	if progress != nil {
		fmt.Fprint(cmd.ErrOrStderr(), console.Caveats(progress))
	}
	if progress != nil && o.format != "" {
		if err := o.print(cmd, progress, nil); err != nil {
			return err
		}
	}
	switch {
	case progress != nil && progress.Verdict == fleet.Succeeded:
		return nil
	case progress != nil && progress.Verdict == fleet.Failed && progress.Reason == api.ReasonRolledBack:
		return fmt.Errorf("the spec is not what runs: the Bar is RolledBack to revision %s; `barkeep status %s` shows each cluster",
			progress.Rollout.Revision, text.BarArgs(progress.Namespace, progress.Name))
	case progress != nil && (progress.Reason == api.ReasonSuspended || progress.Reason == api.ReasonDeleting):
		return fmt.Errorf("the rollout cannot finish (%s): see `barkeep status %s`", progress.Reason, text.BarArgs(progress.Namespace, progress.Name))
	case progress != nil && progress.Verdict == fleet.Failed:
		return fmt.Errorf("the rollout has failed (%s): see `barkeep status %s --namespace %s`", progress.Reason, progress.Name, progress.Namespace)
	case !o.watch:
		return exitError{status: unfinished}
	case cmd.Context().Err() != nil:
		return exitError{unfinished, errors.New("interrupted; the rollout goes on")}
	}
	return exitError{unfinished, errors.New(console.Unfinished(progress, o.timeout))}
}

// secretGrace is how long the hub is given to tell whether a Secret that is new to it travels with the Bar.
func (o *rolloutStatusOptions) secretGrace() time.Duration {
	if !o.watch {
		return 0
	}
	return 3 * time.Second
}

// follow shows progress until there is a verdict or the time is up, and returns the last, if any.
func (o *rolloutStatusOptions) follow(cmd *cobra.Command, v *view) (last *fleet.Progress, err error) {
	ctx := cmd.Context()
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.timeout)
		defer cancel()
	}
	screen := console.NewScreen(cmd.OutOrStdout())
	if o.format != "" {
		screen = console.NewScreen(cmd.ErrOrStderr())
	}
	render := console.ProgressLine
	if screen.Live() || !o.watch {
		render = console.Progress
	}
	err = v.watch(ctx, func(s *fleet.Snapshot) (bool, error) {
		b := s.Bar(v.scope.Namespace, v.scope.Name)
		if b == nil {
			return true, request.NotFound(v.key())
		}
		if last = s.Progress(b); last.Verdict != fleet.Waiting && request.Superseded(ctx, v, v.key(), b.Rollout.SpecRevision) {
			last.Verdict, last.Notice = fleet.Waiting, fleet.Unobserved
		}
		if last.Verdict != fleet.Waiting && v.fleet.SecretAhead(ctx, b, o.secretGrace()) {
			last.Verdict, last.Notice = fleet.Waiting, fleet.Unobserved
		}
		return last.Verdict != fleet.Waiting || !o.watch, screen.Show(render(last))
	})
	return last, err
}
