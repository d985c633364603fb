package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/barkeep-dev/barkeep/hub/install"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const forceUsage = "Go on without a cluster that is gone, or that has not finished in half of --timeout; its agent and workloads may be left"

func newDisableCommand() *cobra.Command {
	var flags lifecycleFlags
	var force bool
	cmd := &cobra.Command{
		Use:   "disable CLUSTER...",
		Short: "Take the agent off managed clusters",
		Long: `Delete each cluster's ManagedClusterAddOn, and wait until the pre-delete hook has run and the agent is gone.
Workloads keep running, except those of Bars with uninstallPolicy Delete.`,
		Example: `  # Take a cluster out
  barkeep disable cluster1

  # Forget a cluster that will not come back
  barkeep disable cluster2 --force`,
		Args: someClusters,
		RunE: func(cmd *cobra.Command, args []string) error {
			clusters := clusterNames(args)
			return flags.run(cmd, func(ctx context.Context, hub *install.Hub) (string, any, error) {
				abandoned, err := hub.Disable(ctx, clusters, flags.force(force))
				sentence := "Barkeep is disabled on " + text.Names(clusters) + ". Workloads run on, except those with uninstallPolicy Delete."
				return sentence + leftOn(abandoned), map[string][]string{"disabled": clusters, "abandoned": abandoned}, err
			})
		},
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&force, "force", false, forceUsage)
	return cmd
}

func leftOn(abandoned []string) string {
	if len(abandoned) == 0 {
		return ""
	}
	return " The agent and all workloads may be left on " + text.Names(abandoned) + "."
}
