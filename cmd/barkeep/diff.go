package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/hub/preview"
	"github.com/barkeep-dev/barkeep/internal/text"
)

type diffOptions struct {
	*viewFlags
	choiceFlags
	paths   []string
	cluster string
	timeout time.Duration
	// exitCode is true if a wait for a person is a result of its own.
	exitCode bool
}

func newDiffCommand() *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff -f FILE [BAR... | -l SELECTOR]",
		Short: "Preview what applying Bars, ConfigMaps and Secrets would do to the clusters",
		Long: `Preview what ` + "`kubectl apply`" + ` of Bars, and of labelled ConfigMaps and Secrets, would do: clusters gained and lost,
changed fields grouped by like clusters, whose pods restart, which Jobs run, what is recreated, deleted
or kept, which Secrets start or stop travelling, and which grant is missing. It also says which clusters
lack a variable's value, and when each would be updated under the Bar's windows, freezes, pins and dependencies.
Nothing is changed, and no Secret's value is shown. Names or a selector choose among the Bars in the files.

Exit status: 0 if no Bar would change, 1 if one would, 2 on an error, 4 after --timeout,
and with --exit-code 3 if a change would wait for a person.
With --cluster it is 1 only if that cluster's manifests would differ from those that it was last sent,
even if a pin or a window would hold them back.`,
		Example: `  barkeep diff -f web.yaml

  # What one cluster would get: its values and its changes, and with -o its whole manifests.
  barkeep diff -f web.yaml --cluster edge-1 -o yaml

  # In a pipeline: whether one application's release would need an approval.
  barkeep diff -f bars/ -l app=shop --exit-code --timeout 2m

  # In a pipeline: list the Bars whose pods would restart.
  barkeep diff -f bars/ -o json | jq -r '.bars[] | select(any(.groups[]?; .restartsPods)) | .name'`,
	}
	o.viewFlags = addViewFlags(cmd)
	addFileFlag(cmd, &o.paths)
	o.addSelector(cmd)
	cmd.Flags().StringVar(&o.cluster, "cluster", "", "Show what this managed cluster would get")
	completeFlag(cmd, "cluster", o.kube.clusterNames())
	cmd.Flags().BoolVar(&o.exitCode, "exit-code", false, "Exit with 3 if a change would wait for a person, as for an approval")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 0, "How long the preview may take, or 0 for no limit")
	cmd.ValidArgsFunction = barsInFiles(&o.paths)
	reportsFindings(cmd, func(args []string) (bool, error) { return o.run(cmd, args) })
	return cmd
}

func (o *diffOptions) run(cmd *cobra.Command, args []string) (changes bool, err error) {
	if len(o.paths) == 0 {
		return false, errNoFiles(cmd)
	}
	for _, arg := range args {
		if checkBarName(arg) != nil {
			return false, fmt.Errorf("%q is not the name of a Bar: %w", arg, errNoFiles(cmd))
		}
	}
	if err := checkTimeout(o.timeout); err != nil {
		return false, err
	}
	choice, err := o.choose(cmd, args)
	if err != nil {
		return false, err
	}
	report, err := o.previewInTime(cmd, choice)
	if err != nil {
		return false, err
	}
	for _, notice := range report.Notices {
		fmt.Fprintln(cmd.ErrOrStderr(), "note:", text.Line(notice))
	}
	if err := o.print(cmd, report, report.String); err != nil {
		return false, err
	}
	if o.exitCode || !choice.All() {
		fmt.Fprint(cmd.ErrOrStderr(), report.Summary())
	}
	if o.exitCode && report.WaitsForPerson() {
		return true, diffExit(fleet.ResultWaitingForPerson, nil)
	}
	return report.Changes(), nil
}

// previewInTime is preview within --timeout.
func (o *diffOptions) previewInTime(cmd *cobra.Command, choice fleet.Choice) (*preview.Report, error) {
	ctx, cancel := limit(cmd.Context(), o.timeout)
	defer cancel()
	var report *preview.Report
	err := untilInterrupted(ctx, errors.New("interrupted"), func() (err error) {
		report, err = o.preview(ctx, cmd, choice)
		return err
	})
	switch {
	case err == nil:
		return report, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, diffExit(fleet.ResultUnfinished, fmt.Errorf("the preview is unfinished after %s: pass a longer --timeout", o.timeout))
	}
	return nil, err
}

func (o *diffOptions) preview(ctx context.Context, cmd *cobra.Command, choice fleet.Choice) (*preview.Report, error) {
	objects, err := input.Read(o.paths, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	hub, cluster, err := connectForCluster(cmd, o.kube, o.cluster)
	if err != nil {
		return nil, err
	}
	if err := input.Settle(objects, hub.namespace, hub.explicit); err != nil {
		return nil, err
	}
	return preview.Chosen(ctx, hub, objects, choice, cluster)
}
