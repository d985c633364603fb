package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func newRootCommand(streams genericiooptions.IOStreams) *cobra.Command {
	root := &cobra.Command{
		Use:   "barkeep",
		Short: "Run a workload on many Open Cluster Management clusters, and keep it that way",
		Example: `  # Put Barkeep on a hub and two of its clusters
  barkeep install
  barkeep enable cluster1 cluster2

  # Turn an application's manifests into Bars, and run them
  barkeep convert -f app/ --cluster-selector env=prod | kubectl apply -f -
  barkeep status`,
		ValidArgsFunction: cobra.NoFileCompletions,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Install", newInstallCommand(), newEnableCommand(), newDisableCommand(), newUninstallCommand())
	group("Admit tenants", newGrantCommand(), newRevokeCommand())
	group("Write Bars", newConvertCommand(), newDiffCommand())
	group("Watch and steer Bars", newStatusCommand(), newSecretsCommand(), newDashboardCommand(), newLogsCommand(streams),
		newRolloutCommand(), newPruneCommand(), newDrainCommand(), newUndrainCommand())
	group("Run in a cluster", newHubCommand(), newAgentCommand(), newDashboardServerCommand())
	root.AddCommand(newVersionCommand())
	eachCommand(root, inheritCompletion)
	return root
}

// showHelp runs a command that only groups others. Cobra checks no arguments of one that cannot run.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// onlySubcommands refuses any argument, and suggests what it may have been meant as. Cobra does so only at the root.
func onlySubcommands(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	hint := fmt.Sprintf("see `%s --help`", cmd.CommandPath())
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		hint = fmt.Sprintf("did you mean `%s %s`?", cmd.CommandPath(), near[0])
	}
	return fmt.Errorf("unknown command %q for %q; %s", args[0], cmd.CommandPath(), hint)
}
