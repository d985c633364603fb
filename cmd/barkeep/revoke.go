package main

import (
	"github.com/spf13/cobra"

	"github.com/barkeep-dev/barkeep/internal/grant"
)

const revokeHelp = `Take away what the same flags of ` + "`barkeep grant`" + ` give.
With no flag, it takes every level and the Secrets. Only --protect ends the protection.
A cluster set that loses its level is left with None.
The lower level reaches every Bar at once, even one that is suspended or stalled.

Nothing is deleted: the sets stay bound, and objects above the level stay as they are, unrepaired.
The RoleBindings and ClusterRoleBindings among them still give rights, so they are listed for you to delete.
Clusters keep the Secrets that they have been sent, and get no new value.`

const revokeExamples = `  # Back to the level None, on every set, and no more Secrets
  barkeep revoke shop

  # On one set only
  barkeep revoke cert-manager --cluster-set prod --cluster-wide

  # Send no more Secrets, and leave the levels
  barkeep revoke shop --secrets

  # Let every editor approve again, and leave the rest
  barkeep revoke shop --protect

  # From privileged pods back to baseline
  barkeep revoke monitoring --pod-security privileged`

func newRevokeCommand() *cobra.Command {
	flags := &grantFlags{plan: grant.Take}
	cmd := &cobra.Command{
		Use:     "revoke NAMESPACE",
		Short:   "Take a level, Secrets or protection away from a namespace's Bars",
		Long:    revokeHelp,
		Example: revokeExamples,
		Args:    oneNamespace,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.complete(cmd, args[0]); err != nil {
				return err
			}
			return flags.carryOut(cmd)
		},
	}
	flags.addTo(cmd, grantUsage{
		sets:        "Cluster set to lower; repeatable. By default, all",
		level:       "Level to take away, with any above it: Namespace or Cluster. By default, both",
		podSecurity: "Pod Security level to take away: privileged or baseline. Alone, it leaves the grant's levels",
		secrets:     "Send no more Secrets, to any set. Alone, it leaves the grant's levels",
		protect:     "End the protection, so that every editor can approve. Alone, it leaves the levels and the Secrets",
	})
	return cmd
}
