package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/barkeep-dev/barkeep/hub/console"
	"github.com/barkeep-dev/barkeep/hub/request"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const drainHelp = `Move the replicas of every spread Bar off a cluster, and wait until they run elsewhere.
Bars that have no spread, or only inform, stay and are listed. So do replicas that have nowhere to go.
A cluster that is not heard from keeps its order, so its pods may still run.

The exit status is 0 if all have moved, 1 if some cannot or on an error, and 2 if it is unfinished.
The drain stays in force until ` + "`barkeep undrain`" + `. Run this again to go on waiting.`

const undrainHelp = `End a cluster's drain, and wait until it runs its share of every spread Bar.

The exit status is 0 if it does, 1 if some share cannot come back yet or on an error, and 2 if it is unfinished.`

type drainOptions struct {
	*viewFlags
	undo, dryRun, wait bool
	timeout            time.Duration
}

func newDrainCommand() *cobra.Command {
	o := &drainOptions{}
	cmd := o.complete(&cobra.Command{
		Use:   "drain CLUSTER",
		Short: "Move the replicas of spread Bars off a cluster",
		Long:  drainHelp,
		Example: `  # See what would move where, then move it
  barkeep drain cluster1 --dry-run
  barkeep drain cluster1`,
	})
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "Only show what would move, and what has nowhere to go")
	return cmd
}

func newUndrainCommand() *cobra.Command {
	o := &drainOptions{undo: true}
	return o.complete(&cobra.Command{
		Use:     "undrain CLUSTER",
		Short:   "Give a drained cluster its replicas back",
		Long:    undrainHelp,
		Example: "  barkeep undrain cluster1",
	})
}

// complete gives a command what drain and undrain have in common.
func (o *drainOptions) complete(cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.RunE = oneCluster, o.run
	o.viewFlags = addViewFlags(cmd)
	cmd.PersistentFlags().Lookup("namespace").Hidden = true // Accepted, as by kubectl, and of no effect.
	cmd.Flags().BoolVar(&o.wait, "wait", true, "Wait for the replicas to move")
	addRequestTimeout(cmd, &o.timeout, 10*time.Minute)
	return cmd
}

func oneCluster(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || len(validation.IsDNS1123Subdomain(args[0])) > 0 {
		return fmt.Errorf("name one cluster, as in `%s cluster1`; `kubectl get managedclusters` lists them", cmd.CommandPath())
	}
	return nil
}

func (o *drainOptions) run(cmd *cobra.Command, args []string) error {
	v, err := o.open(cmd.Context(), nil)
	if err != nil {
		return err
	}
	// A short --timeout ends the wait, and must not keep the request from being made.
	ctx, cancel := context.WithTimeout(cmd.Context(), max(o.timeout, time.Minute))
	defer cancel()
	d := &request.Drain{Client: v, Clock: v.fleet, Cluster: args[0], Undo: o.undo}
	preview, drained, err := d.Preview(ctx)
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if o.undo && !drained {
		cmd.PrintErrln(d.Cluster, "is not drained.")
		return o.print(cmd, &request.DrainReport{Cluster: d.Cluster, Bars: preview.Bars[:0]}, func() string { return "" })
	}
	if !o.undo && drained {
		cmd.PrintErrln(d.Cluster, "is already drained.")
	}
	if err := d.CheckHub(ctx); errors.Is(err, request.ErrHubStopped) && !o.dryRun {
		return fmt.Errorf("nothing was changed, since %w", err)
	} else if err != nil {
		cmd.PrintErrln("warning:", text.Line(err.Error()))
	}
	if o.dryRun {
		return o.print(cmd, preview, func() string { return console.DrainPreview(preview) })
	}
	if o.undo || !drained {
		if err := d.Send(ctx); err != nil {
			return err
		}
	}
	if o.format == "" && !o.undo {
		fmt.Fprint(cmd.OutOrStdout(), console.DrainStaying(preview))
	}
	return o.follow(cmd, d)
}

// follow shows progress, and then the result. Without --wait it takes one look.
func (o *drainOptions) follow(cmd *cobra.Command, d *request.Drain) error {
	ctx, stop := context.WithTimeout(cmd.Context(), o.timeout)
	defer stop()
	progress := console.DrainProgress{Undo: o.undo}
	report, err := d.Follow(ctx, func(r *request.DrainReport) {
		cmd.PrintErr(progress.Changes(r))
		if !o.wait {
			stop()
		}
	})
	if report != nil {
		if err := o.print(cmd, report, func() string { return console.DrainResult(report, o.undo) }); err != nil {
			return err
		}
	}
	stands := "the drain of " + d.Cluster + " stays in force"
	if o.undo {
		stands = d.Cluster + " is no longer drained"
	}
	switch {
	case err != nil:
		return fmt.Errorf("stopped waiting for %s: %w", d.Cluster, err)
	case !o.wait && report != nil:
		cmd.PrintErrf("Not waiting: %s.\n", stands)
		return nil
	case report != nil && report.Settled():
		if blocked := report.Names(request.DrainBlocked); len(blocked) > 0 {
			return fmt.Errorf("not all replicas of %s can move now; %s", text.Names(blocked), stands)
		}
		return nil
	case cmd.Context().Err() != nil:
		return exitError{unfinished, errors.New("interrupted; " + stands)}
	case report == nil:
		return exitError{unfinished, fmt.Errorf("timed out after %s; %s", o.timeout, stands)}
	}
	return exitError{unfinished, fmt.Errorf("timed out after %s, waiting for %s: see `barkeep status`; %s",
		o.timeout, text.Names(report.Names(request.DrainMoving)), stands)}
}
