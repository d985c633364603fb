package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/hub/console"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// viewFlags are the flags of the commands that show or steer Bars.
type viewFlags struct {
	kube   kubeFlags
	format console.Format
}

func addViewFlags(cmd *cobra.Command) *viewFlags {
	f := &viewFlags{kube: addKubeFlags(cmd)}
	cmd.PersistentFlags().VarP(&f.format, "output", "o", "Print data for programs")
	completeFlag(cmd, "output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
	return f
}

// view is a connection to a hub that has Barkeep, with the Bars that the command line names.
type view struct {
	*connection
	fleet *fleet.Client
	scope fleet.Scope
	// choice narrows the scope to several Bars.
	choice fleet.Choice
}

// open connects. Without a Bar's name or --namespace, the scope is all that the user may read.
func (f *viewFlags) open(ctx context.Context, args []string) (*view, error) {
	c, err := f.kube.connect()
	if err != nil {
		return nil, err
	}
	if len(validation.IsDNS1123Label(c.namespace)) > 0 {
		return nil, fmt.Errorf("%q is not the name of a namespace: check --namespace", c.namespace)
	}
	v := &view{connection: c, scope: fleet.Scope{Namespace: c.namespace}}
	if len(args) > 0 {
		v.scope.Name = barName(args[0])
	} else if !c.explicit {
		v.scope = fleet.Scope{Fallback: c.namespace}
	}
	v.fleet, err = fleet.Connect(ctx, c.config)
	return v, err
}

func (v *view) key() client.ObjectKey {
	return client.ObjectKey{Namespace: v.scope.Namespace, Name: v.scope.Name}
}

// named returns the Bars that the command line names.
func (v *view) named() (keys []client.ObjectKey) {
	if v.single() {
		return []client.ObjectKey{v.key()}
	}
	for _, name := range v.choice.Names {
		keys = append(keys, client.ObjectKey{Namespace: v.scope.Namespace, Name: name})
	}
	return keys
}

// watch calls show with each snapshot until it is done or fails, or ctx ends.
func (v *view) watch(ctx context.Context, show func(*fleet.Snapshot) (done bool, err error)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var failure error
	err := v.fleet.WatchChosen(ctx, v.scope, v.choice, func(s *fleet.Snapshot) {
		if ctx.Err() != nil {
			return
		}
		var done bool
		if done, failure = show(s); done || failure != nil {
			stop()
		}
	})
	if failure != nil {
		return failure
	}
	return err
}

// print writes a value in the chosen format.
func (f *viewFlags) print(cmd *cobra.Command, value any, forPeople func() string) error {
	return printAs(cmd, f.format, value, forPeople)
}

func printAs(cmd *cobra.Command, format console.Format, value any, forPeople func() string) error {
	out, err := format.Render(value, forPeople)
	if err == nil {
		_, err = fmt.Fprint(cmd.OutOrStdout(), out)
	}
	return err
}

// barName accepts a name as kubectl does: web or bar/web.
func barName(arg string) string { return strings.TrimPrefix(arg, "bar/") }

// barArg admits the name of one Bar, and unless it is required, of none.
func barArg(required bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > 1, len(args) == 0 && required:
			return fmt.Errorf("name one Bar, as in `%s web`", cmd.CommandPath())
		case len(args) == 1:
			return checkBarName(args[0])
		}
		return nil
	}
}

func checkBarName(arg string) error {
	if len(validation.IsDNS1123Label(barName(arg))) > 0 {
		return fmt.Errorf("%q is not the name of a Bar: give the name alone, and its namespace with --namespace", arg)
	}
	return nil
}
