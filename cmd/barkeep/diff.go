package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/hub/preview"
	"github.com/barkeep-dev/barkeep/internal/text"
)

func newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff -f FILE",
		Short: "Preview what applying Bars, ConfigMaps and Secrets would do to the clusters",
		Long: `Preview what ` + "`kubectl apply`" + ` of Bars, and of labelled ConfigMaps and Secrets, would do: clusters gained and lost,
changed fields grouped by like clusters, whose pods restart, which Jobs run, what is recreated, deleted
or kept, which Secrets start or stop travelling, and which grant is missing. It also says which clusters
lack a variable's value, and when each would be updated under the Bar's windows, freezes, pins and dependencies.
Nothing is changed, and no Secret's value is shown.

Exit status: 0 if no Bar would change, 1 if one would, 2 on an error.
With --cluster it is 1 only if that cluster's manifests would differ from those that it was last sent,
even if a pin or a window would hold them back.`,
		Example: `  barkeep diff -f web.yaml

  # What one cluster would get: its values and its changes, and with -o its whole manifests.
  barkeep diff -f web.yaml --cluster edge-1 -o yaml

  # In a pipeline: list the Bars whose pods would restart.
  barkeep diff -f bars/ -o json | jq -r '.bars[] | select(any(.groups[]?; .restartsPods)) | .name'`,
	}
	flags := addViewFlags(cmd)
	named := cmd.Flags().String("cluster", "", "Show what this managed cluster would get")
	completeFlag(cmd, "cluster", flags.kube.clusterNames())
	readsManifests(cmd, func(objects []input.Object) (bool, error) {
		hub, cluster, err := connectForCluster(cmd, flags.kube, *named)
		if err != nil {
			return false, err
		}
		if err := input.Settle(objects, hub.namespace, hub.explicit); err != nil {
			return false, err
		}
		report, err := preview.ForCluster(cmd.Context(), hub, objects, cluster)
		if err != nil {
			return false, err
		}
		for _, notice := range report.Notices {
			fmt.Fprintln(cmd.ErrOrStderr(), "note:", text.Line(notice))
		}
		return report.Changes(), flags.print(cmd, report, report.String)
	})
	return cmd
}
