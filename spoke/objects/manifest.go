// Package objects applies, adopts, compares and removes a work's objects on a cluster.
package objects

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// Manifest is one object that a work asks for.
type Manifest struct {
	api.ObjectRef
	// Object is the manifest, decoded. Of a kind that has no Go type it is only the metadata.
	Object kinds.Object
	// Hash identifies what applying it means.
	Hash string
	// Step is the step that it is applied in: its own, or an earlier one that needs it.
	Step int32
	// Awaits are the objects of the work that must be healthy before this one can be of use.
	Awaits []api.ObjectRef

	source api.Source
	raw    []byte
	// seal is set if the manifest came as an envelope.
	seal *seal
	// rawHash is Hash before the agent has added anything.
	rawHash string
	// autoscaled is true if an autoscaler has the count, and stamp is the digest of tokens for the pod template.
	autoscaled bool
	stamp      string
	directive  kinds.Directive
	// attempt is the work's.
	attempt string
	// clusterScoped is known from the start for a listed kind, and for any other once it is admitted.
	clusterScoped bool
	// yieldsReplicas is true for a workload whose count is someone else's once it exists.
	yieldsReplicas bool
	// exact is true if what others add to the object is removed.
	exact bool
	// protected is true if the object is left alone while another Bar writes it.
	protected bool
	// resourceVersion, if set, is the only version of an existing object that an apply may change.
	resourceVersion string
	// schema returns the cluster's schema of a kind that has no Go type. It is set once the manifest is admitted.
	schema func() (managedfields.TypeConverter, error)
}

// Traits returns those of the manifest's kind.
func (m *Manifest) Traits() kinds.Traits { return kinds.Of(m.ObjectRef) }

// GroupVersionKind returns the manifest's kind, in the version that it is written in.
func (m *Manifest) GroupVersionKind() schema.GroupVersionKind {
	return m.Object.GetObjectKind().GroupVersionKind()
}

// Stored returns the manifest as a work holds it.
func (m *Manifest) Stored() api.Manifest {
	var stored api.Manifest
	stored.Raw = m.raw
	return stored
}

// YieldReplicas leaves a workload's count to an autoscaler. The manifest's is then only where it starts.
func (m *Manifest) YieldReplicas() {
	if !m.yieldsReplicas {
		m.yieldsReplicas, m.autoscaled = true, true
		m.rehash()
	}
}

// rehash takes into Hash what the agent has added to the manifest.
func (m *Manifest) rehash() {
	m.Hash = m.rawHash
	if m.autoscaled {
		m.Hash = canonical.Hash(m.Hash + " autoscaled")
	}
	if m.stamp != "" {
		m.Hash = canonical.Hash(m.Hash + " " + m.stamp)
	}
}

// Scalable reports whether an autoscaler could take over the object's count.
func (m *Manifest) Scalable() bool {
	_, scalable := replicasOf(m.Object)
	return scalable
}

func replicasOf(obj kinds.Object) (replicas *int32, scalable bool) {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return obj.Spec.Replicas, true
	case *appsv1.StatefulSet:
		return obj.Spec.Replicas, true
	}
	return nil, false
}

func (m *Manifest) key() client.ObjectKey {
	if m.clusterScoped {
		return client.ObjectKey{Name: m.Name}
	}
	return client.ObjectKey{Namespace: m.In(m.source.Namespace), Name: m.Name}
}

func (m *Manifest) apiVersion() string { return m.GroupVersionKind().GroupVersion().String() }

// empty returns an object that has only the manifest's kind and name.
func (m *Manifest) empty() kinds.Object { return named(m.GroupVersionKind(), m.key()) }

func named(kind schema.GroupVersionKind, key client.ObjectKey) kinds.Object {
	obj := kinds.New(kind)
	obj.SetNamespace(key.Namespace)
	obj.SetName(key.Name)
	return obj
}

// patch returns the server-side apply request that brings live, which may be nil, to the manifest.
func (m *Manifest) patch(live kinds.Object) (client.Patch, error) {
	body, err := m.body(live)
	if err != nil {
		return nil, err
	}
	if m.resourceVersion != "" {
		body.SetResourceVersion(m.resourceVersion)
	}
	data, err := body.MarshalJSON()
	return client.RawPatch(applyPatch, data), err
}

func (m *Manifest) body(live kinds.Object) (*unstructured.Unstructured, error) {
	body := &unstructured.Unstructured{}
	if err := body.UnmarshalJSON(m.raw); err != nil {
		return nil, err
	}
	body.SetNamespace(m.key().Namespace)
	setOwner(body, m.source)
	body.SetAnnotations(labels.Merge(body.GetAnnotations(), labels.Set{api.AnnotationHash: m.Hash}))
	dropPlaceholders(m.ObjectRef, body.Object)
	if live != nil {
		body.SetUID(live.GetUID()) // What was checked is what gets changed, not a successor of that name.
		m.keepEmptyStructs(body, live)
	}
	if m.Sealed() {
		m.markSealed(body, live)
	}
	if err := m.stampTemplate(body); err != nil {
		return nil, err
	}
	switch want := m.Object.(type) {
	case *corev1.ServiceAccount:
		m.sharePullSecrets(body, live)
	case *batchv1.Job:
		m.makeRecord(body, live)
	case *corev1.Service:
		if live != nil {
			return body, resetFamilyPolicy(body, want, live.(*corev1.Service))
		}
	}
	if m.yieldsReplicas && live != nil {
		return body, yieldReplicas(body, live)
	}
	return body, nil
}

// yieldReplicas takes the count out of a request. Dropping a field that no one else owns would reset
// it to 1. So it repeats the live count until someone else has set it, and only if it is still the live count.
func yieldReplicas(body *unstructured.Unstructured, live kinds.Object) error {
	unstructured.RemoveNestedField(body.Object, "spec", "replicas")
	replicas, _ := replicasOf(live)
	if !ownsReplicas(live) || replicas == nil {
		return nil
	}
	body.SetResourceVersion(live.GetResourceVersion())
	return unstructured.SetNestedField(body.Object, int64(*replicas), "spec", "replicas")
}
