package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/barkeep-dev/barkeep/spoke"
)

const agentNamespace = "open-cluster-management-agent-addon"

func newAgentCommand() *cobra.Command {
	var process processFlags
	var o spoke.Options
	var podLogs string
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Run the agent of one cluster",
		Long:  "Run the agent, which applies a cluster's Bars, repairs drift and reports to the hub. OCM deploys it when the addon is enabled.",
		Example: `  # As the addon runs it
  barkeep agent --cluster-name cluster1 --hub-kubeconfig /managed/hub-kubeconfig/kubeconfig`,
		Args: onlySubcommands,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.ClusterName == "" || o.HubKubeconfig == "" {
				return errors.New("the agent needs --cluster-name and --hub-kubeconfig")
			}
			var err error
			// It is empty when no AddOnDeploymentConfig sets it.
			if o.PodLogs, err = strconv.ParseBool(cmp.Or(podLogs, "true")); err != nil {
				return fmt.Errorf("--pod-logs is %q: use true or false", podLogs)
			}
			if o.ClusterWide, err = clusterWide(); err != nil {
				return err
			}
			if o.FailAfter < 0 || o.RecoverAfter < 0 {
				return errors.New("--fail-after or --recover-after is negative: use 0s or more")
			}
			takeTimer(cmd, "fail-after", "FAIL_AFTER")
			takeTimer(cmd, "recover-after", "RECOVER_AFTER")
			ctx, config, err := process.start(cmd, "cluster", o.ClusterName)
			if err != nil {
				return err
			}
			o.Namespace, o.ProxyCA = process.namespace, os.Getenv("CA_BUNDLE_FILE_PATH")
			collectSooner()
			return spoke.Run(ctx, config, o)
		},
	}
	process.addTo(cmd, agentNamespace)
	addDaemonFlags(cmd, &o.Options)
	cmd.Flags().StringVar(&o.ClusterName, "cluster-name", os.Getenv("CLUSTER_NAME"), "This cluster's name on the hub ($CLUSTER_NAME)")
	cmd.Flags().StringVar(&o.HubKubeconfig, "hub-kubeconfig", os.Getenv("HUB_KUBECONFIG"), "Path of the hub's kubeconfig, which is read again when it changes ($HUB_KUBECONFIG)")
	cmd.Flags().StringSliceVar(&o.AllowNamespaces, "allow-namespace", nil, "System namespaces that Bars may use all the same")
	cmd.Flags().StringVar(&podLogs, "pod-logs", "true", "Whether the hub may read the logs of Bars' pods: true or false")
	cmd.Flags().StringVar(&o.MinPodSecurity, "min-pod-security", os.Getenv("MIN_POD_SECURITY"),
		"The least Pod Security level of the namespaces that the agent makes: baseline or restricted ($MIN_POD_SECURITY)")
	cmd.Flags().DurationVar(&o.FailAfter, "fail-after", time.Minute,
		"How long what a kubelet retries, such as a pull, must keep failing to fail a rollout ($FAIL_AFTER)")
	cmd.Flags().DurationVar(&o.RecoverAfter, "recover-after", 30*time.Second,
		"The least time that a container must run to be out of a crash loop ($RECOVER_AFTER)")
	cmd.Flags().StringVar(&o.MetricSources, "metric-sources", os.Getenv("METRIC_SOURCES"),
		"The servers that checks may ask, as in prometheus=http://prometheus.monitoring:9090, with commas between ($METRIC_SOURCES)")
	cmd.AddCommand(newPreDeleteCommand())
	return cmd
}

// takeTimer takes a duration flag that was not given from a variable. A bad value leaves the default,
// since a mistyped timer is no reason to stop repairing a cluster.
func takeTimer(cmd *cobra.Command, name, variable string) {
	flag, value := cmd.Flags().Lookup(name), os.Getenv(variable)
	if flag.Changed || value == "" {
		return
	}
	if d, err := time.ParseDuration(value); err != nil || d < 0 {
		cmd.PrintErrf("%s is %q, so it is taken as %s: use a duration such as 90s\n", variable, value, flag.DefValue)
		return
	}
	_ = flag.Value.Set(value) // It has just been parsed.
}

// clusterWide reports whether the hub's installation allows the level Cluster, and this cluster does not refuse it.
func clusterWide() (bool, error) {
	wanted, err := strconv.ParseBool(cmp.Or(os.Getenv("CLUSTER_WIDE"), "true"))
	if err != nil {
		return false, fmt.Errorf("CLUSTER_WIDE is %q: use true or false", os.Getenv("CLUSTER_WIDE"))
	}
	return wanted && os.Getenv("CLUSTER_WIDE_ALLOWED") == "true", nil
}

func newPreDeleteCommand() *cobra.Command {
	var process processFlags
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "pre-delete",
		Short: "Make the agent stand down and apply each Bar's uninstallPolicy",
		Long:  "Make the agent stand down and apply each Bar's uninstallPolicy, without the hub. OCM runs this when the addon is deleted.",
		Example: `  # By hand, on a cluster that has lost its hub for good
  barkeep agent pre-delete --kubeconfig cluster1.kubeconfig`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if timeout < time.Second {
				return fmt.Errorf("--timeout is %s: use 1s or more", timeout)
			}
			wide, err := clusterWide()
			if err != nil { // A hook that fails would hold up the uninstall for ever.
				cmd.PrintErrln(err)
			}
			ctx, config, err := process.start(cmd)
			if err != nil {
				return err
			}
			return spoke.RunHook(ctx, config, spoke.HookOptions{Namespace: process.namespace, Timeout: timeout, ClusterWide: wide})
		},
	}
	process.addTo(cmd, agentNamespace)
	cmd.Flags().DurationVar(&timeout, "timeout", 2*time.Minute, "When to give up and leave what could not be deleted")
	return cmd
}
