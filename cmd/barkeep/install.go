package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/barkeep-dev/barkeep/hub/console"
	"github.com/barkeep-dev/barkeep/hub/install"
	"github.com/barkeep-dev/barkeep/manifests"
)

const allowClusterWideFlag = "allow-cluster-wide"

const installHelp = `Install Barkeep on an Open Cluster Management hub, or upgrade it in place, and wait for the hub controller.

The flags describe the whole installation, so repeat them at each upgrade: without --dashboard, --tenant-logs or
--governance, what that flag installed is removed. The addon's install strategy and default AddOnDeploymentConfig
are kept. Agents are upgraded only after the hub controller has come up.

On a hub that allows cluster-wide grants, say --allow-cluster-wide to keep that or --allow-cluster-wide=false to end it.`

const installExamples = `  # Install the image that "make image-push" pushed, then bring two clusters in
  barkeep install --image registry.example/barkeep:` + manifests.Release + `
  barkeep enable cluster1 cluster2

  # From a private registry
  barkeep install --image registry.example/barkeep:` + manifests.Release + ` --image-pull-secret registry

  # For platform add-ons, which need CRDs, ClusterRoles or webhooks
  barkeep install --allow-cluster-wide

  # With a dashboard for the team, in which tenants can read their own logs
  barkeep install --dashboard --tenant-logs

  # Write the manifests for a GitOps tool, with no cluster
  barkeep install --export > barkeep.yaml`

func newInstallCommand() *cobra.Command {
	var flags lifecycleFlags
	var o install.Options
	var export bool
	cmd := &cobra.Command{
		Use:     "install",
		Short:   "Install or upgrade Barkeep on a hub",
		Long:    installHelp,
		Example: installExamples,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkInstallArgs(o); err != nil {
				return err
			}
			bundle, err := install.NewBundle(o)
			if err != nil {
				return err
			}
			if export {
				return exportObjects(cmd, bundle.Objects, flags.format)
			}
			return flags.run(cmd, func(ctx context.Context, hub *install.Hub) (string, any, error) {
				if !o.AllowClusterWide {
					if err := hub.CheckEndOfClusterWide(ctx, cmd.Flags().Changed(allowClusterWideFlag)); err != nil {
						return "", nil, err
					}
				}
				next := "`" + cmd.Root().DisplayName() + " enable CLUSTER` brings in a cluster that does not have it yet."
				if o.Dashboard {
					next += "\nTo reach the dashboard: kubectl port-forward --namespace barkeep-system service/barkeep-dashboard 8080"
				}
				return "Barkeep is installed and up to date. " + next, bundle, hub.Install(ctx, bundle)
			})
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&o.Image, "image", manifests.Image, "Image of the hub controller, the dashboard, the agent and the pre-delete hook")
	cmd.Flags().StringSliceVar(&o.PullSecrets, "image-pull-secret", nil, "Image pull Secret, which you create in barkeep-system and in each agent's namespace")
	cmd.Flags().StringArrayVar(&o.HubArgs, "hub-arg", nil, "Argument for the hub controller, as in --hub-arg=--removal-delay=5m; repeatable")
	cmd.Flags().BoolVar(&o.AllowClusterWide, allowClusterWideFlag, false,
		"Let agents act as cluster-admin for the tenants that are granted the level Cluster")
	cmd.Flags().BoolVar(&o.Dashboard, string(manifests.Dashboard), false, "Run the dashboard on the hub, behind the Service barkeep-dashboard")
	cmd.Flags().StringArrayVar(&o.DashboardArgs, "dashboard-arg", nil,
		"Argument for the dashboard, as in --dashboard-arg=--session-lifetime=8h; repeatable")
	cmd.Flags().BoolVar(&o.TenantLogs, string(manifests.TenantLogs), false,
		"Let whoever may get pods/log in a namespace read the pod logs of its Bars")
	cmd.Flags().BoolVar(&o.Governance, string(manifests.Governance), false, "Show each Bar as an OCM Policy")
	cmd.Flags().BoolVar(&export, "export", false, "Print the manifests and change nothing")
	return cmd
}

// checkInstallArgs refuses arguments that a pod would not start or work with.
func checkInstallArgs(o install.Options) error {
	if len(o.DashboardArgs) > 0 && !o.Dashboard {
		return errors.New("--dashboard-arg needs --dashboard")
	}
	hub := newHubCommand()
	if err := checkArgs("--hub-arg", hub, o.HubArgs); err != nil {
		return err
	}
	if hub.Flags().Changed("governance") {
		return errors.New("--hub-arg: give --governance to install itself, which also gives the hub controller the rights for it")
	}
	return checkArgs("--dashboard-arg", newDashboardServerCommand(), o.DashboardArgs)
}

// checkArgs refuses the values of a flag that the command which they are for would refuse.
func checkArgs(flag string, cmd *cobra.Command, args []string) error {
	err := cmd.ParseFlags(args)
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err == nil {
		err = cmd.PreRunE(cmd, nil)
	}
	if err != nil {
		return fmt.Errorf("%s: %w; see `barkeep %s --help`", flag, err, cmd.Name())
	}
	return nil
}

// exportObjects prints a JSON List, or else a stream of YAML documents.
func exportObjects(cmd *cobra.Command, objects []*unstructured.Unstructured, format console.Format) error {
	if format == console.JSON {
		return printAs(cmd, format, map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}, nil)
	}
	for _, obj := range objects {
		fmt.Fprintln(cmd.OutOrStdout(), "---")
		if err := printAs(cmd, console.YAML, obj.Object, nil); err != nil {
			return err
		}
	}
	return nil
}
