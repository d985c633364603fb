package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/install"
	"github.com/barkeep-dev/barkeep/internal/grant"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const grantHelp = `Make a tenant: a hub namespace, its bindings to cluster sets, and a BarGrant with its level on each.
Run again, it adds to what is there and takes nothing away.

  None        Workloads, Jobs, Services, ConfigMaps, claims and routes, in the tenant's own namespace
  Namespace   Also what each cluster's role admin may do there: Roles, RoleBindings and Secrets, for example
  Cluster     Anything, anywhere. The hub must be installed with --allow-cluster-wide

With --secrets, at any level, the namespace's Secrets that are labelled barkeep.dev/sync=true travel with its Bars.
A RoleBinding lets the hub controller read the Secrets of that namespace. Whoever can edit its Bars can then
have a labelled Secret sent to any cluster of its bound sets, and read it there.

With --protect, only someone with the verb approve on Bars can create or delete one there, change its gates or
pass them. Editors still change what a revision holds. Alone, it binds no cluster set and gives no level.`

const grantExamples = `  # A team whose Bars may carry their own Roles and RoleBindings
  barkeep grant shop --cluster-set prod --level Namespace

  # Let its passwords, certificates and pull Secrets travel
  barkeep grant shop --secrets

  # Keep its gates for approvers
  barkeep grant shop --protect

  # A platform add-on, with CRDs, ClusterRoles and webhooks
  barkeep grant cert-manager --cluster-set global --cluster-wide

  # Write the objects for a GitOps tool
  barkeep grant shop --cluster-set prod --pod-security restricted --export > shop.yaml`

func newGrantCommand() *cobra.Command {
	flags := &grantFlags{plan: grant.Give}
	cmd := &cobra.Command{
		Use:     "grant NAMESPACE",
		Short:   "Open cluster sets to a namespace's Bars, at a level",
		Long:    grantHelp,
		Example: grantExamples,
		Args:    oneNamespace,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.complete(cmd, args[0]); err != nil {
				return err
			}
			err := flags.carryOut(cmd)
			if errors.Is(err, errNoKubeconfig) && flags.export {
				return flags.exportUnseen(cmd)
			}
			return err
		},
	}
	flags.addTo(cmd, grantUsage{
		sets:        "Cluster set to bind; repeatable. By default, those that are bound, or else global",
		level:       "None, Namespace or Cluster",
		podSecurity: "Pod Security level of the namespace: restricted, baseline or privileged",
		secrets:     "Let the namespace's labelled Secrets travel with its Bars, to every bound set",
		protect:     "Let only those with the verb approve on Bars change or pass their gates",
	})
	return cmd
}

// grantFlags are what grant and revoke have in common.
type grantFlags struct {
	lifecycleFlags
	plan                func(grant.Request, *grant.State) (*grant.Change, error)
	request             grant.Request
	level               string
	clusterWide, export bool
}

// grantUsage is the help of the flags that mean the opposite to revoke.
type grantUsage struct{ sets, level, podSecurity, secrets, protect string }

func (f *grantFlags) addTo(cmd *cobra.Command, usage grantUsage) {
	f.lifecycleFlags.addTo(cmd)
	cmd.Flags().StringSliceVar(&f.request.Sets, "cluster-set", nil, usage.sets)
	cmd.Flags().StringVar(&f.level, "level", "", usage.level)
	cmd.Flags().BoolVar(&f.clusterWide, "cluster-wide", false, "The same as --level Cluster")
	cmd.Flags().StringVar(&f.request.PodSecurity, "pod-security", "", usage.podSecurity)
	cmd.Flags().BoolVar(&f.request.Secrets, "secrets", false, usage.secrets)
	cmd.Flags().BoolVar(&f.request.Protect, "protect", false, usage.protect)
	cmd.Flags().BoolVar(&f.export, "export", false, "Print the objects and change nothing")

	const noFiles = cobra.ShellCompDirectiveNoFileComp
	sets := schema.GroupVersionKind{Group: clusterv1beta2.GroupName, Version: "v1beta2", Kind: "ManagedClusterSetList"}
	completeFlag(cmd, "cluster-set", f.kube.names(sets))
	completeFlag(cmd, "level", cobra.FixedCompletions(grant.Levels, noFiles))
	completeFlag(cmd, "pod-security", cobra.FixedCompletions(grant.PodSecurityLevels, noFiles))
	cmd.ValidArgsFunction = func(c *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, noFiles
		}
		return f.kube.names(corev1.SchemeGroupVersion.WithKind("NamespaceList"))(c, nil, prefix)
	}
}

func oneNamespace(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one namespace, as in `%s shop`", cmd.CommandPath())
	}
	return nil
}

// complete makes a request of the command line.
func (f *grantFlags) complete(cmd *cobra.Command, namespace string) error {
	// A script's unset variable must not stand for every set, or for every level.
	for name, empty := range map[string]bool{
		"cluster-set": len(f.request.Sets) == 0, "level": f.level == "", "pod-security": f.request.PodSecurity == "",
	} {
		if empty && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
		}
	}
	if cmd.Flags().Changed("secrets") && !f.request.Secrets {
		return errors.New("--secrets takes no value: `barkeep grant --secrets` gives them, " +
			"and `barkeep revoke --secrets` takes them away")
	}
	if cmd.Flags().Changed("protect") && !f.request.Protect {
		return errors.New("--protect takes no value: `barkeep grant --protect` begins the protection, " +
			"and `barkeep revoke --protect` ends it")
	}
	f.request.Namespace, f.request.Level = namespace, api.GrantLevel(f.level)
	for _, level := range grant.Levels {
		if strings.EqualFold(level, f.level) {
			f.request.Level = api.GrantLevel(level)
		}
	}
	if err := f.request.Validate(); err != nil || !f.clusterWide {
		return err
	}
	if f.level != "" && f.request.Level != api.LevelCluster {
		return fmt.Errorf("--level %s and --cluster-wide are two levels: use one of them", f.level)
	}
	f.request.Level = api.LevelCluster
	return nil
}

// carryOut plans the change, and makes or exports it.
func (f *grantFlags) carryOut(cmd *cobra.Command) error {
	return f.withHub(cmd, func(ctx context.Context, hub *install.Hub) error {
		var change *grant.Change
		raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
		err := retry.OnError(retry.DefaultRetry, raced, func() (err error) {
			if change, err = f.planOn(ctx, hub); err != nil || f.export {
				return err
			}
			return change.Write(ctx, hub.Client, hub.Progress)
		})
		if err != nil {
			return err
		}
		if f.export {
			return f.exportChange(cmd, change)
		}
		if err := change.FindBindings(ctx, hub.Client); err != nil {
			return fmt.Errorf("the change is made, but the bindings that still give rights are unknown: %w", err)
		}
		result := change.Result()
		return f.print(cmd, result, func() string { return result.String() + "\n" })
	})
}

func (f *grantFlags) planOn(ctx context.Context, hub *install.Hub) (*grant.Change, error) {
	state, err := grant.Read(ctx, hub.Client, f.request.Namespace)
	if err == nil && f.request.Level == api.LevelCluster {
		state.ClusterWide, err = hub.AllowsClusterWide(ctx)
	}
	if err == nil && f.request.Protect {
		err = state.Protection.ReadUngated(ctx, hub.Client, f.request.Namespace)
	}
	if err != nil {
		return nil, err
	}
	return f.plan(f.request, state)
}

// exportUnseen exports a new tenant where there is no hub to ask.
func (f *grantFlags) exportUnseen(cmd *cobra.Command) error {
	change, err := f.plan(f.request, grant.Unseen(f.request))
	if err != nil {
		return err
	}
	cmd.PrintErrln("With no kubeconfig, nothing is checked, and the BarGrant holds only what this command gives.")
	return f.exportChange(cmd, change)
}

func (f *grantFlags) exportChange(cmd *cobra.Command, change *grant.Change) error {
	var objects []*unstructured.Unstructured
	for _, obj := range change.Objects() {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			return err
		}
		delete(fields, "status")
		objects = append(objects, &unstructured.Unstructured{Object: fields})
	}
	for _, note := range change.ExportNotes() {
		cmd.PrintErrln(text.Line(note))
	}
	return exportObjects(cmd, objects, f.format)
}
