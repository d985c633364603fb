package governance

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// seen is the little that is kept in memory of a stored object.
type seen struct {
	metav1.ObjectMeta
	bar types.NamespacedName
	// digest is that of the body. A replicated Policy and a Placement have none.
	digest [sha256.Size]byte
	// data is a ConfigMap's, clusters a PlacementDecision's, and shown a replicated Policy's.
	data     map[string]string
	clusters []string
	shown    shown
}

func see(k kind, obj *unstructured.Unstructured) *seen {
	s := &seen{ObjectMeta: metav1.ObjectMeta{
		Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion(),
	}}
	s.bar.Namespace, s.bar.Name, _ = strings.Cut(obj.GetAnnotations()[annotationBar], "/")
	if s.Namespace != namespace {
		status := statusOf[policyStatus](obj)
		s.shown = shownIn(&status)
		return s
	}
	s.Labels, s.Annotations, s.OwnerReferences = obj.GetLabels(), obj.GetAnnotations(), obj.GetOwnerReferences()
	// A Placement's spec has defaults that differ between releases of OCM, and means nothing while it is not scheduled.
	if k != placements {
		s.digest = digestOf(obj)
	}
	switch k {
	case configMaps:
		s.data, _, _ = unstructured.NestedStringMap(obj.Object, "data") // The API server admits only strings.
	case decisions:
		for _, d := range statusOf[clusterv1beta1.PlacementDecisionStatus](obj).Decisions {
			s.clusters = append(s.clusters, d.ClusterName)
		}
	}
	return s
}

// statusOf returns an object's status. One that cannot be read counts as empty, and so is written anew.
func statusOf[T any](obj *unstructured.Unstructured) T {
	var status, empty T
	fields, _ := obj.Object["status"].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status) != nil {
		return empty
	}
	return status
}

func digestOf(obj *unstructured.Unstructured) [sha256.Size]byte {
	body := maps.Clone(obj.Object)
	for _, field := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(body, field)
	}
	data, _ := json.Marshal(body) // It holds only JSON's own types.
	return sha256.Sum256(data)
}

// satisfies reports whether the object is as wanted. Other people's labels and annotations may stay.
func (s *seen) satisfies(want *seen) bool {
	return s != nil && s.digest == want.digest && reflect.DeepEqual(s.OwnerReferences, want.OwnerReferences) &&
		hasAll(s.Labels, want.Labels) && hasAll(s.Annotations, want.Annotations)
}

func hasAll(have, want map[string]string) bool {
	for key, value := range want {
		if have[key] != value {
			return false
		}
	}
	return true
}

// sameAs reports whether two versions of an object differ in nothing that is kept.
func (s *seen) sameAs(other *seen) bool {
	renumbered := *other
	renumbered.ResourceVersion = s.ResourceVersion
	return reflect.DeepEqual(s, &renumbered)
}

func (o *object) unstructured() (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	data, err := json.Marshal(o.body)
	if err == nil {
		err = json.Unmarshal(data, &obj.Object)
	}
	if err != nil {
		return nil, fmt.Errorf("encoding %s %s: %w", o.kind.name, o.meta.Name, err)
	}
	obj.SetGroupVersionKind(o.kind.resource.GroupVersion().WithKind(o.kind.name))
	obj.SetNamespace(o.meta.Namespace)
	obj.SetName(o.meta.Name)
	obj.SetLabels(o.meta.Labels)
	obj.SetAnnotations(o.meta.Annotations)
	obj.SetOwnerReferences(o.meta.OwnerReferences)
	return obj, nil
}
