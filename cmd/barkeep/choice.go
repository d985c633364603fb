package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// choiceFlags choose Bars, together with a command's arguments.
type choiceFlags struct {
	selector      string
	allNamespaces bool
}

func (f *choiceFlags) addSelector(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "Choose the Bars by their labels, as in app=shop,tier!=db")
	completeFlag(cmd, "selector", cobra.NoFileCompletions)
}

// choose returns the choice that a command line makes. A name that is repeated counts once.
func (f *choiceFlags) choose(cmd *cobra.Command, args []string) (choice fleet.Choice, err error) {
	for _, arg := range args {
		if err := checkBarName(arg); err != nil {
			return choice, err
		}
		choice.Names = append(choice.Names, barName(arg))
	}
	slices.Sort(choice.Names)
	choice.Names = slices.Compact(choice.Names)
	switch {
	case len(args) > 0 && f.allNamespaces:
		return choice, fmt.Errorf("a Bar is not looked up across namespaces: pass --namespace, or leave out %q", args[0])
	case !cmd.Flags().Changed("selector"):
		return choice, nil
	case len(args) > 0:
		return choice, fmt.Errorf("choose Bars by name or with --selector, not both: leave out %q or the selector", args[0])
	}
	if choice.Selector, err = labels.Parse(f.selector); err != nil {
		return choice, fmt.Errorf("--selector %q is not a label selector such as app=shop: %w", f.selector, err)
	}
	if choice.Selector.Empty() { // In a script, this is a variable that was not set.
		return choice, errors.New("--selector is empty: give it labels, as in app=shop")
	}
	return choice, nil
}

// openChosen connects for the Bars that a command line chooses. As in kubectl, names and a selector are
// about one namespace, unless --all-namespaces is given.
func (f *viewFlags) openChosen(ctx context.Context, choice fleet.Choice, args []string, allNamespaces bool) (*view, error) {
	v, err := f.open(ctx, args)
	switch {
	case err != nil:
		return nil, err
	case len(args) == 1:
		return v, nil
	case allNamespaces && !choice.All():
		v.scope = fleet.Scope{} // A user who may not list them all cannot be sure to find every match.
	case allNamespaces:
		v.scope = fleet.Scope{Fallback: v.namespace}
	case !choice.All():
		v.scope = fleet.Scope{Namespace: v.namespace}
	}
	v.choice = choice
	return v, nil
}

// single reports whether the command line names just one Bar, which has its own forms of output.
func (v *view) single() bool { return v.scope.Name != "" }

// errNoMatch is the error for a view that holds no Bar, and names none.
func (v *view) errNoMatch() error {
	where, flag := "in any namespace", "--all-namespaces"
	if v.scope.Namespace != "" {
		where, flag = fmt.Sprintf("in namespace %q", v.scope.Namespace), "--namespace "+v.scope.Namespace
	}
	if v.choice.Selector == nil {
		return fmt.Errorf("there is no Bar %s", where)
	}
	return fmt.Errorf("no Bar %s matches %q: `kubectl get bars %s --show-labels` lists the labels", where, v.choice.Selector, flag)
}
