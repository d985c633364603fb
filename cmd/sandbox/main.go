// Command sandbox runs a hub and its managed clusters on this machine, with Barkeep on them.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/barkeep-dev/barkeep/test/sandbox/supervisor"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := newRootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "sandbox",
		Short:             "Run a hub and its managed clusters on this machine, with Barkeep on them",
		Example:           "  sandbox up\n  KUBECONFIG=.sandbox/hub.kubeconfig kubectl get managedclusters\n  sandbox down",
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	dir := root.PersistentFlags().String("dir", ".sandbox", "directory of the sandbox's kubeconfigs, logs and state")
	root.AddCommand(newUpCommand(dir), newRestartCommand(dir), &cobra.Command{
		Use:     "down",
		Short:   "Stop the sandbox, if it is up; its logs stay",
		Example: "  sandbox down",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return supervisor.Down(cmd.Context(), *dir) },
	})
	for use, short := range map[string]string{
		"partition CLUSTER": "Cut the agent's link to the hub",
		"heal CLUSTER":      "Restore the agent's link to the hub",
		"stop hub|CLUSTER":  "Kill the hub controllers or an agent with SIGKILL, and keep them down",
		"start hub|CLUSTER": "Start what was stopped",
	} {
		root.AddCommand(&cobra.Command{
			Use:     use,
			Short:   short,
			Example: "  sandbox " + strings.Fields(use)[0] + " cluster2",
			Args:    oneCluster,
			RunE: func(cmd *cobra.Command, args []string) error {
				return supervisor.Send(cmd.Context(), *dir, cmd.Name(), args[0])
			},
		})
	}
	return root
}

func newRestartCommand(dir *string) *cobra.Command {
	var program string
	cmd := &cobra.Command{
		Use:     "restart hub|CLUSTER",
		Short:   "Kill the leading hub controller or an agent with SIGKILL, and start it again",
		Example: "  sandbox restart cluster2\n  sandbox restart cluster2 --barkeep old/barkeep",
		Args:    oneCluster,
		RunE: func(cmd *cobra.Command, args []string) error {
			if program != "" {
				return supervisor.Switch(cmd.Context(), *dir, args[0], program)
			}
			return supervisor.Send(cmd.Context(), *dir, "restart", args[0])
		},
	}
	cmd.Flags().StringVar(&program, "barkeep", "", "program to run there from now on; on the hub, both controllers restart")
	return cmd
}

func oneCluster(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one cluster: sandbox %s", cmd.Use)
	}
	return nil
}
