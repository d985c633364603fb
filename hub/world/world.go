// Package world reads the hub objects that decide what a Bar renders to and where it goes.
// Its functions take a cache or the API server alike, and their results must not be changed.
package world

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// Clusters returns every cluster by name. A cache needs an index of addons by metadata.name.
func Clusters(ctx context.Context, reader client.Reader) (map[string]*targets.Cluster, error) {
	var clusters clusterv1.ManagedClusterList
	if err := reader.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing ManagedClusters: %w", err)
	}
	var addons addonv1alpha1.ManagedClusterAddOnList
	if err := reader.List(ctx, &addons, client.MatchingFields{"metadata.name": api.AddonName}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing ManagedClusterAddOns: %w", err)
	}
	return targets.NewClusters(clusters.Items, addons.Items), nil
}

// Cluster returns one cluster with its agent's features, or nil if there is no such cluster.
func Cluster(ctx context.Context, reader client.Reader, name string) (*targets.Cluster, error) {
	managed, addon, agent := &clusterv1.ManagedCluster{}, &addonv1alpha1.ManagedClusterAddOn{}, &api.BarAgent{}
	if err := reader.Get(ctx, client.ObjectKey{Name: name}, managed, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	key := client.ObjectKey{Namespace: name, Name: api.AddonName}
	if err := reader.Get(ctx, key, addon, client.UnsafeDisableDeepCopy); apierrors.IsNotFound(err) {
		addon = nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the addon of %s: %w", name, err)
	}
	if err := reader.Get(ctx, key, agent, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the BarAgent of %s: %w", name, err)
	}
	c := targets.NewCluster(managed, addon)
	addFeatures(&c, agent)
	return &c, nil
}

// Read returns all that decides a Bar's targets.
func Read(ctx context.Context, reader client.Reader, bar *api.Bar) (*targets.World, error) {
	clusters, err := Clusters(ctx, reader)
	if err != nil {
		return nil, err
	}
	return ReadWith(ctx, reader, bar, clusters)
}

// ReadWith is Read for a caller that has the clusters.
func ReadWith(ctx context.Context, reader client.Reader, bar *api.Bar, clusters map[string]*targets.Cluster) (*targets.World, error) {
	var sets clusterv1beta2.ManagedClusterSetList
	if err := reader.List(ctx, &sets, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing ManagedClusterSets: %w", err)
	}
	var bindings clusterv1beta2.ManagedClusterSetBindingList
	if err := reader.List(ctx, &bindings, client.InNamespace(bar.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing ManagedClusterSetBindings: %w", err)
	}
	w := &targets.World{Clusters: clusters, Sets: byName(sets.Items), Bindings: byName(bindings.Items)}
	if err := readGrant(ctx, reader, bar.Namespace, w); err != nil {
		return nil, err
	}
	if bar.Spec.PlacementRef == nil {
		return w, nil
	}

	placement := &clusterv1beta1.Placement{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: bar.Namespace, Name: bar.Spec.PlacementRef.Name}, placement); apierrors.IsNotFound(err) {
		return w, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading Placement %s: %w", bar.Spec.PlacementRef.Name, err)
	}
	var decisions clusterv1beta1.PlacementDecisionList
	if err := reader.List(ctx, &decisions, client.InNamespace(bar.Namespace),
		client.MatchingLabels{clusterv1beta1.PlacementLabel: placement.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing PlacementDecisions: %w", err)
	}
	w.Placement, w.Decisions = placement, byName(decisions.Items)
	return w, nil
}

// byName sorts a list. A cache gives it in any order, and two reads of the same objects must be equal.
func byName[T any, P interface {
	*T
	metav1.Object
}](items []T) []T {
	slices.SortFunc(items, func(a, b T) int { return strings.Compare(P(&a).GetName(), P(&b).GetName()) })
	return items
}

// readGrant fills in a namespace's grant. A tenant may not read it, and a hub of release 0.1 has no such kind.
func readGrant(ctx context.Context, reader client.Reader, namespace string, w *targets.World) error {
	grant := &api.BarGrant{}
	switch err := reader.Get(ctx, client.ObjectKey{Name: namespace}, grant); {
	case err == nil:
		w.Grant = grant
	case apierrors.IsForbidden(err), meta.IsNoMatchError(err):
		w.GrantUnknown = true
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("reading the BarGrant of namespace %s: %w", namespace, err)
	}
	return nil
}

// ConfigMaps returns a namespace's ConfigMaps that have the sync label, with any value.
func ConfigMaps(ctx context.Context, reader client.Reader, namespace string) ([]corev1.ConfigMap, error) {
	var list corev1.ConfigMapList
	if err := reader.List(ctx, &list, client.InNamespace(namespace), client.HasLabels{api.LabelSync}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing ConfigMaps: %w", err)
	}
	return list.Items, nil
}

// PodSecurity returns the Pod Security level that a namespace enforces, if any.
func PodSecurity(ctx context.Context, reader client.Reader, namespace string) (string, error) {
	var ns corev1.Namespace
	if err := reader.Get(ctx, client.ObjectKey{Name: namespace}, &ns); err != nil {
		return "", fmt.Errorf("reading namespace %s: %w", namespace, err)
	}
	return ns.Labels[kinds.PodSecurityLabel], nil
}

// Dismantling reports whether one of Barkeep's CRDs is going or gone. Its objects are then deleted
// with it, which is no order. live must not be a cache.
func Dismantling(ctx context.Context, live client.Reader) (bool, error) {
	for _, plural := range []string{"bars", "barworks"} {
		crd := &metav1.PartialObjectMetadata{}
		crd.SetGroupVersionKind(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"})
		err := live.Get(ctx, client.ObjectKey{Name: plural + "." + api.GroupVersion.Group}, crd)
		if client.IgnoreNotFound(err) != nil {
			return false, fmt.Errorf("reading the CRD of %s: %w", plural, err)
		}
		if err != nil || crd.DeletionTimestamp != nil {
			return true, nil
		}
	}
	return false, nil
}
