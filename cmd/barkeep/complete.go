package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/input"
)

// completionTimeout bounds each request that a Tab waits for.
const completionTimeout = "5s"

// addCompletionCommand adds cobra's own, which unaided answers an unknown shell with help and success.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.Example = "  source <(barkeep completion bash)"
			cmd.Args, cmd.RunE = onlySubcommands, showHelp
		}
	}
}

// addCompletions completes the connection flags of a command, and the Bars or clusters in its usage line.
func (f kubeFlags) addCompletions(cmd *cobra.Command) {
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		unused := func(names []string, directive cobra.ShellCompDirective) ([]string, cobra.ShellCompDirective) {
			given := func(name string) bool { return slices.Contains(args, name) || slices.Contains(args, "bar/"+name) }
			return slices.DeleteFunc(names, given), directive
		}
		switch {
		case strings.Contains(cmd.Use, "BAR") && cmd.Flags().Changed("selector"):
		case strings.Contains(cmd.Use, "BAR..."):
			return unused(f.names(api.GroupVersion.WithKind("BarList"))(cmd, nil, prefix))
		case strings.Contains(cmd.Use, "BAR") && len(args) == 0:
			return f.names(api.GroupVersion.WithKind("BarList"))(cmd, nil, prefix)
		case strings.HasSuffix(cmd.Use, " CLUSTER") && len(args) == 0:
			return f.clusterNames()(cmd, nil, prefix)
		case strings.Contains(cmd.Use, "CLUSTER..."):
			return unused(f.clusterNames()(cmd, nil, prefix))
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	completeFlag(cmd, "namespace", f.names(corev1.SchemeGroupVersion.WithKind("NamespaceList")))
	completeFlag(cmd, "context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := f.ToRawKubeConfigLoader().RawConfig() // One that cannot be read has no contexts.
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}

func (f kubeFlags) clusterNames() cobra.CompletionFunc {
	return f.names(schema.GroupVersionKind{Group: clusterv1.GroupName, Version: "v1", Kind: "ManagedClusterList"})
}

// names offers the names of the hub's objects of one kind, or nothing if it cannot list them.
func (f kubeFlags) names(listKind schema.GroupVersionKind) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
		*f.Timeout = completionTimeout
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(listKind)
		if c, err := f.connect(); err == nil && c.List(cmd.Context(), list, client.InNamespace(c.namespace)) == nil {
			for _, item := range list.Items {
				if strings.HasPrefix(item.Name, prefix) {
					names = append(names, item.Name)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// barsInFiles offers the names of the Bars in some files, but for those that have been given.
func barsInFiles(paths *[]string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
		if cmd.Flags().Changed("selector") {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		// Cobra parses the flags twice for a completion, which repeats each path.
		for _, path := range sets.List(sets.New(*paths...).Delete("-")) {
			objects, _ := input.Read([]string{path}, nil) // One that cannot be read has no Bars.
			for _, obj := range objects {
				if name := obj.GetName(); obj.GetKind() == "Bar" && strings.HasPrefix(name, prefix) && !slices.Contains(args, name) {
					names = append(names, name)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
}

// inheritCompletion completes a command's arguments as its parent's, so that none offers file names.
func inheritCompletion(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil && cmd.HasParent() {
		cmd.ValidArgsFunction = cmd.Parent().ValidArgsFunction
	}
}
