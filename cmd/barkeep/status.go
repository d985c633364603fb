package main

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/barkeep-dev/barkeep/hub/console"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/request"
)

const noBars = "No Bars found.\n"

type statusOptions struct {
	*viewFlags
	watch, allNamespaces bool
	style                console.Style
}

func newStatusCommand() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status [BAR]",
		Short: "Show the fleet, or one Bar by cluster",
		Long: `Show every Bar that you may read, the clusters' agents, and what missing Bars and Ingresses have left behind.
With a name, show that Bar by cluster, the worst first. Clusters in the same state share a row.
Below them are its dependencies, checks and Secrets, the objects that fail, wait or are unassessed, and those that were kept.`,
		Example: `  # The whole fleet
  barkeep status

  # One Bar, kept up to date
  barkeep status web --namespace shop --watch

  # The clusters on which it fails
  barkeep status web -o json | jq -r '.rows[] | select(.compliance == "NonCompliant") | .cluster'

  # The objects that fail
  barkeep status web -o json | jq -r '.rows[].objects[]? | select(.outcome == "Failed") | .kind + "/" + .name'`,
		Args: barArg(false),
		RunE: o.run,
	}
	o.viewFlags = addViewFlags(cmd)
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "Keep showing changes until interrupted")
	cmd.Flags().BoolVar(&o.style.Expand, "expand", false, "Give every cluster a row of its own, and list every object")
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "List the Bars of all namespaces, which is the default without --namespace")
	return cmd
}

func (o *statusOptions) run(cmd *cobra.Command, args []string) error {
	if o.allNamespaces && len(args) > 0 {
		return fmt.Errorf("a Bar is not looked up across namespaces: pass --namespace, or leave out %q", args[0])
	}
	v, err := o.open(cmd.Context(), args)
	if err != nil {
		return err
	}
	if o.allNamespaces {
		v.scope = fleet.Scope{Fallback: v.namespace}
	}
	screen := console.NewScreen(cmd.OutOrStdout())
	o.style.Color = screen.Color()
	if o.watch {
		return o.follow(cmd, v, screen)
	}
	s, err := v.fleet.Read(cmd.Context(), v.scope)
	if err != nil {
		return err
	}
	out, err := o.first(cmd, v, s)
	if err == nil {
		_, err = fmt.Fprint(cmd.OutOrStdout(), out)
	}
	return err
}

// first renders the first snapshot, and says on stderr what is not in it.
func (o *statusOptions) first(cmd *cobra.Command, v *view, s *fleet.Snapshot) (string, error) {
	if v.scope.Name != "" && len(s.Bars)+len(s.Orphans) == 0 {
		return "", request.NotFound(v.key())
	}
	fmt.Fprint(cmd.ErrOrStderr(), console.Gaps(s))
	if len(s.Bars) == 0 {
		fmt.Fprint(cmd.ErrOrStderr(), noBars)
	}
	return o.render(v, s)
}

func (o *statusOptions) render(v *view, s *fleet.Snapshot) (string, error) {
	return console.Status(s, s.Bar(v.scope.Namespace, v.scope.Name), o.format, o.style)
}

func (o *statusOptions) follow(cmd *cobra.Command, v *view, screen *console.Screen) error {
	var last *fleet.Snapshot
	return v.watch(cmd.Context(), func(s *fleet.Snapshot) (_ bool, err error) {
		var out string
		switch still := console.Timeless(s); {
		case last == nil:
			last = still
			out, err = o.first(cmd, v, s)
		case reflect.DeepEqual(still, last):
			return false, nil
		default:
			last = still
			out, err = o.render(v, s)
		}
		switch {
		case err != nil:
		case o.format == "":
			err = screen.Show(cmp.Or(out, noBars))
		case o.format == console.YAML:
			_, err = fmt.Fprint(cmd.OutOrStdout(), "---\n", out)
		default:
			_, err = fmt.Fprint(cmd.OutOrStdout(), out)
		}
		return false, err
	})
}
