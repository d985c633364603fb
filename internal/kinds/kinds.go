// Package kinds holds the traits of each kind of object, and decodes manifests strictly.
package kinds

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/json"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Object is a Kubernetes object. It is typed if client-go knows its kind, and unstructured if not.
type Object interface {
	metav1.Object
	runtime.Object
}

// Typed reports whether a kind has a Go type.
func Typed(kind schema.GroupVersionKind) bool { return scheme.Scheme.Recognizes(kind) }

// New returns an empty object of a kind.
func New(kind schema.GroupVersionKind) Object {
	if typed, err := scheme.Scheme.New(kind); err == nil {
		if obj, ok := typed.(Object); ok {
			return obj
		}
	}
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj
}

// Head returns a manifest's apiVersion, kind and metadata. It refuses a version that the kind is not taken in.
func Head(manifest []byte) (*metav1.PartialObjectMetadata, error) {
	head := &metav1.PartialObjectMetadata{}
	if err := json.UnmarshalCaseSensitivePreserveInts(manifest, head); err != nil {
		return nil, err
	}
	version, err := schema.ParseGroupVersion(head.APIVersion)
	if err != nil || version.Version == "" || head.Kind == "" {
		return nil, fmt.Errorf("apiVersion %q and kind %q name no kind: set both", head.APIVersion, head.Kind)
	}
	// A reference leaves out the group of these kinds, so no other may pass for them.
	kind := api.NewObjectRef(version.WithKind(head.Kind).GroupKind(), "", "", "").GroupKind()
	if version.Group == "extensions" {
		kind = api.ObjectRef{Kind: head.Kind}.GroupKind()
	}
	want := schema.GroupVersion{Group: kind.Group, Version: cmp.Or(TraitsOf(kind).Version, version.Version)}
	if version != want {
		return nil, fmt.Errorf("apiVersion %q is not supported for a %s: use %s", head.APIVersion, head.Kind, want)
	}
	return head, nil
}

// Decode returns the object in a manifest. It refuses the unknown fields of a typed kind.
func Decode(manifest []byte) (Object, error) {
	head, err := Head(manifest)
	if err != nil {
		return nil, err
	}
	obj := New(head.GroupVersionKind())
	return obj, Strict(manifest, obj)
}

// Ref returns the reference to an object in a work of the namespace home. The object must state its kind.
func Ref(obj Object, home string) api.ObjectRef {
	kind, namespace := obj.GetObjectKind().GroupVersionKind().GroupKind(), obj.GetNamespace()
	if TraitsOf(kind).Scope == ClusterScoped {
		namespace = ""
	}
	return api.NewObjectRef(kind, namespace, obj.GetName(), home)
}

// OwnDeployment returns the reference that a Bar's own Deployment has in its works.
func OwnDeployment(source api.Source) api.ObjectRef {
	return api.ObjectRef{Kind: string(api.Deployment), Name: source.Name}
}

// Is reports whether a reference is to the kind of that name in All, and not to a custom kind named like it.
func Is(ref api.ObjectRef, name string) bool {
	_, listed := byKind[ref.GroupKind()]
	return ref.Kind == name && listed
}

// Strict decodes JSON into a typed value, and names the path of each field that the type lacks.
func Strict(data []byte, into any) error {
	unknown, err := json.UnmarshalStrict(data, into)
	if err != nil || len(unknown) == 0 {
		return err
	}
	messages := make([]string, len(unknown))
	for i, err := range unknown {
		messages[i] = err.Error()
	}
	return errors.New(strings.Join(messages, ", "))
}

// Addresses returns the IP addresses and host names at which an Ingress is served, or nil for any other object.
func Addresses(obj Object) []string {
	ingress, ok := obj.(*networkingv1.Ingress)
	if !ok {
		return nil
	}
	var addresses []string
	for _, lb := range ingress.Status.LoadBalancer.Ingress {
		if address := cmp.Or(lb.IP, lb.Hostname); address != "" {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
