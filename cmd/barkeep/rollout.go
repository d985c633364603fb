package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/console"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/request"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/internal/text"
)

func newRolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Follow and steer a Bar's rollout, restart its pods, or pin clusters",
		Long: `Follow, approve, retry or undo a Bar's rollout, restart its pods, or pin clusters.
None of these edits the spec, so a GitOps tool has nothing to revert.`,
		Example: `  barkeep rollout status web
  barkeep rollout undo web`,
		SuggestFor: []string{"rollback", "undo", "approve", "retry", "history", "restart", "pin", "unpin"},
		Args:       onlySubcommands,
		RunE:       showHelp,
	}
	f := addViewFlags(cmd)
	cmd.AddCommand(newRolloutStatusCommand(f), newHistoryCommand(f), newApproveCommand(f), newRetryCommand(f), newUndoCommand(f))
	cmd.AddCommand(newRestartCommand(f), newPinCommand(f), newUnpinCommand(f))
	return cmd
}

func newHistoryCommand(f *viewFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "history BAR",
		Short: "List a Bar's revisions, and who did what to them",
		Long: fmt.Sprintf(`List a Bar's revisions, oldest first, each with its version, cause and outcome. Below them are their
failures, and who approved, undid, retried, restarted or pinned them. A name that the API server did not
vouch for is marked unverified. The newest %d revisions are kept, and any that is in use.`, revision.Limit),
		Example: `  barkeep rollout history web
  barkeep rollout history web -o json`,
		Args: barArg(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := f.open(cmd.Context(), args)
			if err != nil {
				return err
			}
			bar, err := request.Get(cmd.Context(), v, v.key())
			if err != nil {
				return err
			}
			history, err := request.History(cmd.Context(), v, bar)
			if err != nil {
				return err
			}
			if len(history) == 0 {
				fmt.Fprintf(cmd.ErrOrStderr(), "No revision is stored yet: see `barkeep status %s`.\n", bar.Name)
			}
			if len(bar.Status.Secrets) > 0 {
				fmt.Fprintf(cmd.ErrOrStderr(), "note: a revision holds no Secret's value, so an undo changes none: "+
					"see `barkeep secrets --namespace %s`\n", bar.Namespace)
			}
			revisions := fleet.Revisions(bar, history)
			return f.print(cmd, revisions, func() string { return console.History(revisions, v.fleet.Now()) })
		},
	}
}

func newApproveCommand(f *viewFlags) *cobra.Command {
	var stage, pinned string
	var serial int32
	var now bool
	cmd := &cobra.Command{
		Use:   "approve BAR",
		Short: "Let a rollout into a stage that needs approval, or past its windows",
		Long: "Let the revision that is rolling out into one stage that has `approval: Manual`.\n" +
			"The next revision needs its own approval.\n\n" +
			"With --now, lift the Bar's windows and freezes until every reachable cluster has that revision, and\n" +
			"approve a stage if one waits for that. Soaks, later approvals and pins still hold.",
		Example: `  # The stage that is waiting
  barkeep rollout approve web

  # A stage ahead of its turn, and only for the revision that you have checked
  barkeep rollout approve web --stage prod --revision 5d41402abc

  # Only the value of a Secret that resend 3 brings
  barkeep rollout approve web --serial 3

  # An urgent fix, which must not wait for the night
  barkeep rollout approve web --now`,
	}
	cmd.Flags().StringVar(&stage, "stage", "", "The stage to approve (default: the one that is waiting)")
	cmd.Flags().StringVar(&pinned, "revision", "", "Refuse unless this is the revision that is rolling out")
	cmd.Flags().BoolVar(&now, "now", false, "Lift windows and freezes for the revision that is rolling out")
	cmd.Flags().Int32Var(&serial, "serial", 0, "Refuse unless this is status.rollout.serial, the number of the resend")
	return steer(cmd, f, func(_ context.Context, _ *view, bar *api.Bar) (*request.Steering, error) {
		approve := request.Approve
		if now {
			approve = request.ApproveNow
		}
		steering, err := approve(bar, stage, pinned)
		if err == nil && cmd.Flags().Changed("serial") {
			steering.AtSerial(serial)
		}
		return steering, err
	})
}

func newRetryCommand(f *viewFlags) *cobra.Command {
	return steer(&cobra.Command{
		Use:   "retry BAR",
		Short: "Roll out a blocked revision again, or run failed Jobs again",
		Long: `Release the spec's revision after it failed or was undone. It starts at the first stage, and needs its
approvals again. Jobs that have failed run again, also when no revision is blocked.`,
		Example: "  barkeep rollout retry web && barkeep rollout status web",
	}, f, func(_ context.Context, _ *view, bar *api.Bar) (*request.Steering, error) { return request.Retry(bar) })
}

func newRestartCommand(f *viewFlags) *cobra.Command {
	return steer(&cobra.Command{
		Use:   "restart BAR",
		Short: "Restart a Bar's pods on every cluster",
		Long: `Restart a Bar's pods on every cluster, with no new revision. The restart follows the stages and their
approvals, waits for windows, and halts if it fails. A pinned cluster restarts when its pin ends.`,
		Example: `  barkeep rollout restart web && barkeep rollout status web

  # Without waiting for a window
  barkeep rollout restart web && barkeep rollout approve web --now`,
	}, f, func(_ context.Context, _ *view, bar *api.Bar) (*request.Steering, error) { return request.Restart(bar) })
}

func newUndoCommand(f *viewFlags) *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:        "undo BAR",
		SuggestFor: []string{"rollback"},
		Short:      "Return every cluster to an earlier revision",
		Long: `Return every cluster at once to an earlier revision, with its config and companions, and block the
one in the spec. The Bar is Stalled until you change the spec or retry. It needs no spec.rollout.`,
		Example: `  # Back to the last revision that was rolled out in full
  barkeep rollout undo web

  # Back to one from the history
  barkeep rollout undo web --to-revision 5d41402abc`,
	}
	cmd.Flags().StringVar(&to, "to-revision", "", "The revision to return to (default: the last that was rolled out in full)")
	return steer(cmd, f, func(ctx context.Context, v *view, bar *api.Bar) (*request.Steering, error) {
		return request.Undo(bar, to, func() (revision.History, error) { return request.History(ctx, v, bar) })
	})
}

// steer completes a command that makes one request of a Bar's rollout.
func steer(cmd *cobra.Command, f *viewFlags, ask func(context.Context, *view, *api.Bar) (*request.Steering, error)) *cobra.Command {
	var timeout time.Duration
	addRequestTimeout(cmd, &timeout, 30*time.Second)
	cmd.Args = barArg(true)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		v, err := f.open(cmd.Context(), args)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
		defer cancel()
		bar, err := request.Observed(ctx, v, v.key())
		if err != nil {
			return err
		}
		steering, err := ask(ctx, v, bar)
		if err != nil {
			return err
		}
		sentence, bar, err := steering.Send(ctx, v, v.key())
		if err != nil {
			return err
		}
		return f.print(cmd, bar.Status.Rollout, func() string { return text.Line(sentence) + "\n" })
	}
	return cmd
}
