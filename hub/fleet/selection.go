package fleet

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
)

// Selection is what decides where Bars go, besides the clusters.
type Selection struct {
	Sets     []clusterv1beta2.ManagedClusterSet
	Bindings []clusterv1beta2.ManagedClusterSetBinding
	// Placements and Decisions count for nothing if WithoutPlacements is true: they could not be read.
	Placements        []clusterv1beta1.Placement
	Decisions         []clusterv1beta1.PlacementDecision
	WithoutPlacements bool
}

func (s *Selection) add(obj runtime.Object) {
	switch obj := obj.(type) {
	case *clusterv1beta2.ManagedClusterSet:
		s.Sets = append(s.Sets, *obj)
	case *clusterv1beta2.ManagedClusterSetBinding:
		s.Bindings = append(s.Bindings, *obj)
	case *clusterv1beta1.Placement:
		s.Placements = append(s.Placements, *obj)
	case *clusterv1beta1.PlacementDecision:
		s.Decisions = append(s.Decisions, *obj)
	}
}

// covers reports whether a Selection, which may be nil, has all that decides where a Bar goes.
func (s *Selection) covers(bar *api.Bar) bool {
	return s != nil && (bar.Spec.PlacementRef == nil || !s.WithoutPlacements)
}

// worldOf returns the part that is about one Bar, which it must cover.
func (s *Selection) worldOf(bar *api.Bar, clusters map[string]*targets.Cluster) *targets.World {
	w := &targets.World{Clusters: clusters, Sets: s.Sets}
	for i := range s.Bindings {
		if s.Bindings[i].Namespace == bar.Namespace {
			w.Bindings = append(w.Bindings, s.Bindings[i])
		}
	}
	ref := bar.Spec.PlacementRef
	if ref == nil {
		return w
	}
	for i := range s.Placements {
		if p := &s.Placements[i]; p.Namespace == bar.Namespace && p.Name == ref.Name {
			w.Placement = p
		}
	}
	for i := range s.Decisions {
		if d := &s.Decisions[i]; d.Namespace == bar.Namespace && d.Labels[clusterv1beta1.PlacementLabel] == ref.Name {
			w.Decisions = append(w.Decisions, *d)
		}
	}
	return w
}

// readSelection reads the Selection of one namespace, or with "" of all, from the hub controller's cache.
func readSelection(ctx context.Context, cache client.Reader, namespace string) (*Selection, error) {
	var (
		sets       clusterv1beta2.ManagedClusterSetList
		bindings   clusterv1beta2.ManagedClusterSetBindingList
		placements clusterv1beta1.PlacementList
		decisions  clusterv1beta1.PlacementDecisionList
	)
	for list, within := range map[client.ObjectList]string{&sets: "", &bindings: namespace, &placements: namespace, &decisions: namespace} {
		if err := cache.List(ctx, list, client.InNamespace(within), client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("reading %T: %w", list, err)
		}
	}
	return &Selection{Sets: sets.Items, Bindings: bindings.Items, Placements: placements.Items, Decisions: decisions.Items}, nil
}

// selectionSources returns the sources of the Selection of some namespaces, where "" stands for all.
func selectionSources(namespaces []string) []source {
	const effect = "some of the clusters that a Bar is joining or leaving may be counted but not named"
	all := []source{{
		&clusterv1beta2.ManagedClusterSetList{}, &clusterv1beta2.ManagedClusterSet{}, nil, "ManagedClusterSets", PartSets, effect,
	}}
	for _, namespace := range namespaces {
		within := []client.ListOption{client.InNamespace(namespace)}
		all = append(all,
			source{
				&clusterv1beta2.ManagedClusterSetBindingList{}, &clusterv1beta2.ManagedClusterSetBinding{}, within,
				"ManagedClusterSetBindings", PartSets, effect,
			},
			source{&clusterv1beta1.PlacementList{}, &clusterv1beta1.Placement{}, within, "Placements", PartPlacements, effect},
			source{
				&clusterv1beta1.PlacementDecisionList{}, &clusterv1beta1.PlacementDecision{}, within,
				"PlacementDecisions", PartPlacements, effect,
			},
		)
	}
	return all
}
