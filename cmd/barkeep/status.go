package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/console"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/request"
)

const noBars = "No Bars found.\n"

type statusOptions struct {
	*viewFlags
	choiceFlags
	patience
	watch bool
	style console.Style
}

func newStatusCommand() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status [BAR... | -l SELECTOR]",
		Short: "Show the fleet, or one Bar by cluster",
		Long: `Show every Bar that you may read, the clusters' agents, and what missing Bars and Ingresses have left behind.
With a name, show that Bar by cluster, the worst first. Clusters in the same state share a row.
Below them are its dependencies, checks and Secrets, the objects that fail, wait or are unassessed, and those that were kept.
With several names or a selector, show the fleet as far as those Bars go.

With --exit-code or --wait, the exit status is 0 if all are rolled out, 1 if one has failed or on an error,
3 if one waits for a person, and 2 if one is unfinished.`,
		Example: `  # The whole fleet
  barkeep status

  # One Bar, kept up to date
  barkeep status web --namespace shop --watch

  # In a pipeline: whether an application's Bars are all rolled out
  barkeep status -l app=shop --exit-code

  # The clusters on which it fails
  barkeep status web -o json | jq -r '.rows[] | select(.compliance == "NonCompliant") | .cluster'

  # The objects that fail
  barkeep status web -o json | jq -r '.rows[].objects[]? | select(.outcome == "Failed") | .kind + "/" + .name'`,
		RunE: o.run,
	}
	o.viewFlags = addViewFlags(cmd)
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "Keep showing changes until interrupted")
	cmd.Flags().BoolVar(&o.style.Expand, "expand", false, "Give every cluster a row of its own, and list every object")
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false,
		"List the Bars of all namespaces, which is the default without --namespace or --selector")
	o.addSelector(cmd)
	cmd.Flags().BoolVar(&o.exitCode, "exit-code", false, "Let the exit status say how the Bars stand")
	cmd.Flags().BoolVar(&o.wait, "wait", false, "Like --exit-code, but first wait for the Bars that are unfinished")
	cmd.Flags().DurationVar(&o.timeout, "timeout", defaultWait, "How long --wait waits, or 0 for no limit")
	return cmd
}

// complete checks the flags, and sets those that others imply.
func (o *statusOptions) complete(cmd *cobra.Command) error {
	o.wait = o.wait || o.watch && o.exitCode
	o.exitCode = o.exitCode || o.wait
	if cmd.Flags().Changed("timeout") && !o.wait {
		return errors.New("--timeout limits a wait: add --wait")
	}
	return checkTimeout(o.timeout)
}

func (o *statusOptions) run(cmd *cobra.Command, args []string) error {
	if err := o.complete(cmd); err != nil {
		return err
	}
	choice, err := o.choose(cmd, args)
	if err != nil {
		return err
	}
	v, err := o.openChosen(cmd.Context(), choice, args, o.allNamespaces)
	if err != nil {
		return err
	}
	if o.exitCode {
		v.scope.Fallback = "" // A result about some namespaces would pass for one about all.
	}
	screen := console.NewScreen(cmd.OutOrStdout())
	o.style.Color = screen.Color()
	show := o.showChanges(cmd, v, screen)
	switch {
	case o.wait:
		return o.await(cmd, newJudge(v, o.patience), show)
	case o.watch:
		return v.watch(cmd.Context(), func(s *fleet.Snapshot) (bool, error) { return false, show(s) })
	}
	s, err := o.read(cmd.Context(), v)
	if err != nil {
		return err
	}
	if err := show(s); err != nil || !o.exitCode {
		return err
	}
	j := newJudge(v, o.patience)
	j.take(cmd.Context(), s)
	return j.end(cmd)
}

// read takes one snapshot. The table of all Bars needs no row for each of their clusters.
func (o *statusOptions) read(ctx context.Context, v *view) (*fleet.Snapshot, error) {
	if o.format == "" && !o.exitCode && !v.single() && v.choice.All() {
		return v.fleet.ReadOverview(ctx, v.scope)
	}
	return v.fleet.ReadChosen(ctx, v.scope, v.choice)
}

// await waits for the Bars' result. It shows the last snapshot, or with --watch each one.
func (o *statusOptions) await(cmd *cobra.Command, j *judge, show func(*fleet.Snapshot) error) error {
	var last *fleet.Snapshot
	err := j.follow(cmd.Context(), func(s *fleet.Snapshot) error {
		if o.watch {
			return show(s)
		}
		last = s
		return nil
	})
	if err == nil && last != nil {
		err = show(last)
	}
	if err != nil {
		return err
	}
	return j.end(cmd)
}

// showChanges returns a function that shows each snapshot that differs from the one before. Of the first it says on
// stderr what is not in it, and fails if that is a Bar that was asked for.
func (o *statusOptions) showChanges(cmd *cobra.Command, v *view, screen *console.Screen) func(*fleet.Snapshot) error {
	var last *fleet.Snapshot
	return func(s *fleet.Snapshot) error {
		first, still := last == nil, console.Timeless(s)
		if reflect.DeepEqual(still, last) {
			return nil
		}
		last = still
		if !first {
			return o.write(cmd, v, screen, s)
		}
		missing := v.missing(s)
		if missing != nil && v.single() {
			return missing
		}
		fmt.Fprint(cmd.ErrOrStderr(), console.Gaps(s))
		if missing != nil && len(s.Bars) == 0 {
			return missing
		}
		if len(s.Bars) == 0 {
			fmt.Fprint(cmd.ErrOrStderr(), noBars)
		}
		if err := o.write(cmd, v, screen, s); err != nil || o.exitCode {
			return err // The summary will count the missing.
		}
		return missing
	}
}

func (o *statusOptions) write(cmd *cobra.Command, v *view, screen *console.Screen, s *fleet.Snapshot) error {
	out, err := console.Status(s, s.Bar(v.scope.Namespace, v.scope.Name), o.format, o.style)
	switch {
	case err != nil:
		return err
	case o.watch && o.format == "":
		return screen.Show(cmp.Or(out, noBars))
	case o.watch && o.format == console.YAML:
		out = "---\n" + out
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), out)
	return err
}

// missing returns an error if the selector matches no Bar, or a named one is absent and has left nothing behind.
func (v *view) missing(s *fleet.Snapshot) error {
	if v.choice.Selector != nil && len(s.Bars) == 0 {
		return v.errNoMatch()
	}
	for _, key := range v.named() {
		source := api.Source{Kind: api.SourceBar, Namespace: key.Namespace, Name: key.Name}
		if s.Bar(key.Namespace, key.Name) == nil && !slices.ContainsFunc(s.Orphans, func(o fleet.Orphan) bool { return o.Source == source }) {
			return request.NotFound(key)
		}
	}
	return nil
}
