// Package objects applies, adopts, compares and removes a work's objects on a cluster.
package objects

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// Manifest is one object that a work asks for.
type Manifest struct {
	api.ObjectRef
	// Object is the manifest, decoded.
	Object kinds.Object
	// Hash identifies what applying it means.
	Hash string

	source api.Source
	raw    []byte
	// yieldsReplicas is true for a Deployment whose count is someone else's once it exists.
	yieldsReplicas bool
	// exact is true if what others add to the object is removed.
	exact bool
}

// Parse decodes a work's manifests. It refuses all of them if it does not know every kind and
// field, or if one reaches outside the source's namespace.
func Parse(spec *api.WorkSpec) ([]*Manifest, error) {
	var all []*Manifest
	for i, manifest := range spec.Manifests {
		obj, err := kinds.Decode(manifest.Raw)
		if err != nil {
			return nil, fmt.Errorf("manifests[%d]: %w", i, err)
		}
		m := &Manifest{
			ObjectRef: api.ObjectRef{Kind: obj.GetObjectKind().GroupVersionKind().Kind, Name: obj.GetName()},
			Object:    obj, Hash: canonical.Hash(manifest), source: spec.Source, raw: manifest.Raw,
			exact: spec.DriftPolicy == api.DriftExact,
		}
		switch {
		case obj.GetNamespace() != spec.Source.Namespace:
			return nil, fmt.Errorf("%s is in namespace %q, not its source's", m.ObjectRef, obj.GetNamespace())
		case (m.Kind == kinds.Ingress) != (spec.Source.Kind == api.SourceIngress):
			return nil, fmt.Errorf("%s cannot come from a %s", m.ObjectRef, spec.Source.Kind)
		case slices.ContainsFunc(all, func(other *Manifest) bool { return other.ObjectRef == m.ObjectRef }):
			return nil, fmt.Errorf("%s is listed twice", m.ObjectRef)
		}
		if d, ok := obj.(*appsv1.Deployment); ok {
			m.yieldsReplicas = d.Spec.Replicas == nil
		}
		all = append(all, m)
	}
	return all, nil
}

// YieldReplicas leaves a Deployment's count to an autoscaler. The manifest's is then only where it starts.
func (m *Manifest) YieldReplicas() {
	if !m.yieldsReplicas {
		m.yieldsReplicas, m.Hash = true, canonical.Hash(m.Hash+" autoscaled")
	}
}

func (m *Manifest) key() client.ObjectKey {
	return client.ObjectKey{Namespace: m.source.Namespace, Name: m.Name}
}

func (m *Manifest) apiVersion() string {
	return m.Object.GetObjectKind().GroupVersionKind().GroupVersion().String()
}

func (m *Manifest) empty() kinds.Object { return empty(m.source, m.ObjectRef) }

// empty returns an object that has only its name, or nil for a kind that is not delivered.
func empty(source api.Source, ref api.ObjectRef) kinds.Object {
	kind, ok := kinds.Named(ref.Kind)
	if !ok {
		return nil
	}
	obj := kind.New()
	obj.SetNamespace(source.Namespace)
	obj.SetName(ref.Name)
	return obj
}

// patch returns the server-side apply request that brings live, which may be nil, to the manifest.
func (m *Manifest) patch(live kinds.Object) (client.Patch, error) {
	body, err := m.body(live)
	if err != nil {
		return nil, err
	}
	data, err := body.MarshalJSON()
	return client.RawPatch(applyPatch, data), err
}

func (m *Manifest) body(live kinds.Object) (*unstructured.Unstructured, error) {
	body := &unstructured.Unstructured{}
	if err := body.UnmarshalJSON(m.raw); err != nil {
		return nil, err
	}
	key, value := m.source.OwnerLabel()
	body.SetLabels(labels.Merge(body.GetLabels(), labels.Set{key: value}))
	body.SetAnnotations(labels.Merge(body.GetAnnotations(), labels.Set{api.AnnotationHash: m.Hash}))
	if live != nil {
		body.SetUID(live.GetUID()) // What was checked is what gets changed, not a successor of that name.
		m.keepEmptyStructs(body, live)
	}
	if m.Kind == kinds.ServiceAccount {
		m.sharePullSecrets(body, live)
	}
	switch live := live.(type) {
	case *appsv1.Deployment:
		if m.yieldsReplicas {
			return body, yieldReplicas(body, live)
		}
	case *corev1.Service:
		return body, resetFamilyPolicy(body, m.Object.(*corev1.Service), live)
	}
	return body, nil
}

// yieldReplicas takes the count out of a request. Dropping a field that no one else owns would reset
// it to 1. So it repeats the live count until someone else has set it, and only if it is still the live count.
func yieldReplicas(body *unstructured.Unstructured, live *appsv1.Deployment) error {
	unstructured.RemoveNestedField(body.Object, "spec", "replicas")
	if !ownsReplicas(live) || live.Spec.Replicas == nil {
		return nil
	}
	body.SetResourceVersion(live.ResourceVersion)
	return unstructured.SetNestedField(body.Object, int64(*live.Spec.Replicas), "spec", "replicas")
}

// labelled reports whether an object carries the source's label.
func labelled(obj kinds.Object, source api.Source) bool {
	key, value := source.OwnerLabel()
	return obj.GetLabels()[key] == value
}
