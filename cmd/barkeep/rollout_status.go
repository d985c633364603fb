package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/hub/console"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/request"
)

type rolloutStatusOptions struct {
	*viewFlags
	choiceFlags
	patience
}

func newRolloutStatusCommand(f *viewFlags) *cobra.Command {
	o := rolloutStatusOptions{viewFlags: f}
	cmd := &cobra.Command{
		Use:   "status (BAR... | -l SELECTOR)",
		Short: "Wait for Bars' rollouts, and show their progress",
		Long: `Wait until every reachable cluster is healthy on the Bar's spec, but for those that a pin holds back.
A terminal shows progress by stage, or by Bar if there are several; a pipe gets a line for each change.

The exit status is 0 if it is rolled out, 1 if it has failed or been undone or on an error, and 2 if it is unfinished.
With --exit-code it is 3 if it waits for a person. Of several Bars the worst counts, and a failure ends the wait.`,
		Example: `  # In a pipeline
  kubectl apply -f web.yaml && barkeep rollout status web --timeout 15m

  # All of an application's Bars, as far as they go without an approval
  barkeep rollout status -l app=shop --exit-code

  # Where it stands now
  barkeep rollout status web --watch=false`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !cmd.Flags().Changed("selector") {
				return fmt.Errorf("name a Bar, as in `%s web`, or choose some with --selector", cmd.CommandPath())
			}
			return nil
		},
		RunE: o.run,
	}
	o.addSelector(cmd)
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "Apply --selector to the Bars of all namespaces")
	cmd.Flags().BoolVarP(&o.wait, "watch", "w", true, "Wait for the rollout to end")
	cmd.Flags().DurationVar(&o.timeout, "timeout", defaultWait, "How long to wait, or 0 for no limit")
	cmd.Flags().BoolVar(&o.exitCode, "exit-code", false, "Exit with 3 when a rollout waits for a person, as for an approval")
	return cmd
}

func (o *rolloutStatusOptions) run(cmd *cobra.Command, args []string) error {
	if err := checkTimeout(o.timeout); err != nil {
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
	out := cmd.OutOrStdout()
	if o.format != "" {
		out = cmd.ErrOrStderr()
	}
	j := newJudge(v, o.patience)
	if v.single() {
		err = o.followOne(cmd, j, out)
	} else {
		err = o.followSeveral(cmd, j, out)
	}
	if err != nil {
		return err
	}
	return j.end(cmd)
}

// followOne shows a Bar's progress on out, and then prints the last for programs.
func (o *rolloutStatusOptions) followOne(cmd *cobra.Command, j *judge, out io.Writer) error {
	screen, render := console.NewScreen(out), console.ProgressLine
	if screen.Live() || !o.wait {
		render = console.Progress
	}
	err := j.follow(cmd.Context(), func(s *fleet.Snapshot) error {
		if len(s.Bars) == 0 {
			return request.NotFound(j.view.key())
		}
		return screen.Show(render(j.last.Bars[0].Progress))
	})
	if err != nil || j.last == nil || o.format == "" {
		return err
	}
	return o.print(cmd, j.last.Bars[0].Progress, nil)
}

// followSeveral shows the Bars' progress on out, and then prints the tally for programs.
func (o *rolloutStatusOptions) followSeveral(cmd *cobra.Command, j *judge, out io.Writer) error {
	screen, log := console.NewScreen(out), progressLog{}
	err := j.follow(cmd.Context(), func(*fleet.Snapshot) error {
		if screen.Live() || !o.wait {
			return screen.Show(console.Tally(j.last))
		}
		_, err := io.WriteString(out, log.news(j.last))
		return err
	})
	if err != nil || o.format == "" {
		return err
	}
	if j.last == nil {
		return o.print(cmd, fleet.Tally{Result: fleet.ResultUnfinished, Bars: []fleet.Standing{}}, nil)
	}
	return o.print(cmd, j.last, nil)
}

// progressLog has the line that was last written about each Bar.
type progressLog map[client.ObjectKey]string

// news returns a line for each Bar of which there is something new to say.
func (l progressLog) news(t *fleet.Tally) (lines string) {
	for _, bar := range t.Bars {
		key := client.ObjectKey{Namespace: bar.Namespace, Name: bar.Name}
		if line := console.ProgressLine(bar.Progress); line != l[key] {
			l[key] = line
			lines += console.Named(bar.Progress, line)
		}
	}
	return lines
}
