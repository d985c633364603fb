package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/barkeep-dev/barkeep/test/sandbox"
	"github.com/barkeep-dev/barkeep/test/sandbox/supervisor"
)

func newUpCommand(dir *string) *cobra.Command {
	var opts sandbox.Options
	var detached bool
	cmd := &cobra.Command{
		Use:     "up",
		Short:   "Start a sandbox in the background, and return when it is ready",
		Example: "  sandbox up\n  sandbox up --clusters 1 --bare",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if detached {
				self, err := os.Executable()
				if err != nil {
					return err
				}
				opts.Dir, opts.BinDir = *dir, filepath.Dir(self)
				return supervisor.ServeDetached(cmd.Context(), opts)
			}
			if err := supervisor.Detach(cmd.Context(), append([]string{"--detached=true"}, os.Args[1:]...), cmd.ErrOrStderr()); err != nil {
				return err
			}
			cmd.PrintErrf("Ready. The kubeconfig of the hub is %s; those of the clusters are beside it.\n", filepath.Join(*dir, "hub.kubeconfig"))
			return nil
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&opts.Clusters, "clusters", 3, "number of managed clusters")
	flags.StringVar(&opts.OCMBin, "ocm-bin", "", "directory of OCM's registration, work, placement and addon programs (default: a stand-in plays OCM's part)")
	flags.StringVar(&opts.Barkeep, "barkeep", "", "program that Barkeep's pods run (default: barkeep beside this program)")
	flags.StringToStringVar(&opts.BarkeepOn, "barkeep-on", nil,
		"program for the hub or one agent, as in cluster2=old/barkeep; repeatable")
	flags.StringVar(&opts.HubKubernetes, "hub-kubernetes", "", "another release of Kubernetes for the hub, as in 1.30.3")
	flags.StringVar(&opts.ClusterKubernetes, "cluster-kubernetes", "",
		"another release of Kubernetes for the managed clusters, as in 1.25.3")
	flags.BoolVar(&opts.SkipInstall, "bare", false, "do not install Barkeep")
	flags.BoolVar(&opts.SkipEnable, "no-addon", false, "install Barkeep on the hub, but enable it on no cluster")
	flags.BoolVar(&opts.Dashboard, "dashboard", false, "run the hosted dashboard too, and print its address")
	flags.StringArrayVar(&opts.HubArgs, "hub-arg", nil, "extra argument for the hub controller; repeatable")
	flags.StringArrayVar(&opts.AgentArgs, "agent-arg", nil, "extra argument for the agents; repeatable")
	flags.DurationVar(&opts.StartTimeout, "timeout", sandbox.DefaultStartTimeout, "how long to wait for the sandbox to be ready")
	flags.BoolVar(&detached, "detached", false, "be the background process")
	flags.Lookup("detached").Hidden = true
	return cmd
}
