package standin

import (
	"context"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const rootPolicyLabel = "policy.open-cluster-management.io/root-policy"

// PolicyAPI is the API of OCM's policy framework.
var PolicyAPI = schema.GroupVersion{Group: "policy.open-cluster-management.io", Version: "v1"}

// PolicyCRDs returns stand-ins for the policy framework's CRDs on a hub. They admit any field.
func PolicyCRDs() []*unstructured.Unstructured {
	var crds []*unstructured.Unstructured
	for kind, plural := range map[string]string{"Policy": "policies", "PlacementBinding": "placementbindings"} {
		crds = append(crds, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
			"metadata": map[string]any{"name": plural + "." + PolicyAPI.Group},
			"spec": map[string]any{
				"group": PolicyAPI.Group, "scope": "Namespaced", "names": map[string]any{"kind": kind, "plural": plural},
				"versions": []any{map[string]any{
					"name": PolicyAPI.Version, "served": true, "storage": true, "subresources": map[string]any{"status": map[string]any{}},
					"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
				}},
			},
		}})
	}
	return crds
}

// Propagate makes one pass of the policy propagator: each Policy has a copy in the namespace of each
// cluster that it is bound to, and nowhere else. It resolves no templates, updates no copy and writes no status.
func Propagate(ctx context.Context, hub client.Client) error {
	policies, bindings := &unstructured.UnstructuredList{}, &unstructured.UnstructuredList{}
	policies.SetGroupVersionKind(PolicyAPI.WithKind("PolicyList"))
	bindings.SetGroupVersionKind(PolicyAPI.WithKind("PlacementBindingList"))
	if err := errors.Join(hub.List(ctx, policies), hub.List(ctx, bindings)); err != nil {
		return err
	}
	missing := map[client.ObjectKey]*unstructured.Unstructured{}
	for _, root := range policies.Items {
		clusters, err := boundClusters(ctx, hub, &root, bindings.Items)
		if err != nil {
			return err
		}
		for _, cluster := range clusters {
			replica := replicate(&root, cluster)
			missing[client.ObjectKeyFromObject(replica)] = replica
		}
	}
	var err error
	for _, policy := range policies.Items {
		key := client.ObjectKeyFromObject(&policy)
		if missing[key] == nil && policy.GetLabels()[rootPolicyLabel] != "" {
			err = errors.Join(err, client.IgnoreNotFound(hub.Delete(ctx, &policy)))
		}
		delete(missing, key)
	}
	for _, replica := range missing {
		err = errors.Join(err, hub.Create(ctx, replica))
	}
	return err
}

func boundClusters(
	ctx context.Context, hub client.Client, root *unstructured.Unstructured, bindings []unstructured.Unstructured,
) (clusters []string, err error) {
	for _, binding := range bindings {
		placement, _, _ := unstructured.NestedString(binding.Object, "placementRef", "name")
		subjects, _, _ := unstructured.NestedSlice(binding.Object, "subjects")
		for _, subject := range subjects {
			if binding.GetNamespace() != root.GetNamespace() || subject.(map[string]any)["name"] != root.GetName() {
				continue
			}
			var pages clusterv1beta1.PlacementDecisionList
			of := client.MatchingLabels{clusterv1beta1.PlacementLabel: placement}
			if err := hub.List(ctx, &pages, client.InNamespace(root.GetNamespace()), of); err != nil {
				return nil, err
			}
			clusters = append(clusters, decided(pages.Items)...)
		}
	}
	return clusters, nil
}

func replicate(root *unstructured.Unstructured, cluster string) *unstructured.Unstructured {
	replica := &unstructured.Unstructured{Object: map[string]any{"spec": root.Object["spec"]}}
	replica.SetGroupVersionKind(root.GroupVersionKind())
	replica.SetNamespace(cluster)
	replica.SetName(root.GetNamespace() + "." + root.GetName())
	labels := map[string]string{rootPolicyLabel: replica.GetName()}
	maps.Copy(labels, root.GetLabels())
	replica.SetLabels(labels)
	replica.SetAnnotations(root.GetAnnotations())
	return replica
}
