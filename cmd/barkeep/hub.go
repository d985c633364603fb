package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/barkeep-dev/barkeep/hub"
)

func newHubCommand() *cobra.Command {
	var process processFlags
	var o hub.Options
	var reports bool
	budget := resource.QuantityValue{Quantity: *resource.NewQuantity(hub.DefaultStorageBudget, resource.BinarySI)}
	cmd := &cobra.Command{
		Use:   "hub",
		Short: "Run the hub controller",
		Long:  "Run the hub controller, which sends Bars to their clusters and sums up the reports. `barkeep install` deploys it.",
		Example: `  # Run it from a workstation, against a hub that has Barkeep installed and scaled to 0
  barkeep hub --kubeconfig hub.kubeconfig`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, config, err := process.start(cmd)
			if err != nil {
				return err
			}
			o.Namespace, o.Identity = process.namespace, os.Getenv("POD_NAME")
			o.NoPolicyReports = !reports
			collectSooner()
			return hub.Run(ctx, config, o)
		},
	}
	process.addTo(cmd, "barkeep-system")
	addDaemonFlags(cmd, &o.Options)
	checkDaemonFlags := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error { // Install checks --hub-arg with it.
		if o.HeartbeatInterval < time.Second || o.HeartbeatInterval > time.Hour {
			return fmt.Errorf("--heartbeat-interval is %s: use 1s to 1h", o.HeartbeatInterval)
		}
		if o.RemovalDelay < 0 {
			return fmt.Errorf("--removal-delay is %s: use 0s or more", o.RemovalDelay)
		}
		if o.TrustAfter < 0 {
			return fmt.Errorf("--trust-after is %s: use 0s or more", o.TrustAfter)
		}
		if o.StorageBudget = budget.Value(); o.StorageBudget < 1<<10 {
			return fmt.Errorf("--storage-budget is %s: use 1Ki or more, such as 512Mi", &budget)
		}
		_, err := process.handler(cmd)
		return errors.Join(err, checkDaemonFlags(cmd, args))
	}
	cmd.Flags().DurationVar(&o.HeartbeatInterval, "heartbeat-interval", 30*time.Second, "How often agents report in; after three misses a cluster is Unknown")
	cmd.Flags().DurationVar(&o.RemovalDelay, "removal-delay", 30*time.Second, "How long a cluster must stay deselected before a Bar is removed from it")
	cmd.Flags().DurationVar(&o.TrustAfter, "trust-after", 30*time.Second, "How long a staged revision must be healthy before it can no longer be rolled back")
	cmd.Flags().Var(&budget, "storage-budget", "How much of etcd the manifests of one Bar may take on all its clusters; a Bar past it stalls")
	cmd.Flags().BoolVar(&o.PerClusterMetrics, "per-cluster-metrics", true, "Export barkeep_bar_compliance, which has a series for each Bar on each cluster")
	cmd.Flags().BoolVar(&reports, "policy-reports", true,
		"Write a report for each cluster, in wgpolicyk8s.io and openreports.io; false deletes those that were written")
	cmd.Flags().BoolVar(&o.Governance, "governance", false, "Keep an OCM Policy for each Bar; barkeep install --governance sets it, and gives the rights")
	return cmd
}
