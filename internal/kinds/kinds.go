// Package kinds holds the traits of each kind of object that Barkeep delivers, and decodes them strictly.
package kinds

import (
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/json"
)

// Object is a typed Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Decode returns the typed object in a manifest. It refuses unknown kinds, versions and fields.
func Decode(manifest []byte) (Object, error) {
	var meta metav1.TypeMeta
	if err := json.UnmarshalCaseSensitivePreserveInts(manifest, &meta); err != nil {
		return nil, err
	}
	kind, ok := Named(meta.Kind)
	if !ok {
		return nil, fmt.Errorf("kind %q is not supported", meta.Kind)
	}
	if want := kind.GroupVersion().String(); meta.APIVersion != want {
		return nil, fmt.Errorf("apiVersion %q is not supported for a %s: use %s", meta.APIVersion, meta.Kind, want)
	}
	obj := kind.New()
	return obj, Strict(manifest, obj)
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

// PodTemplate returns a workload's pod template, or nil for any other object.
func PodTemplate(obj runtime.Object) *corev1.PodTemplateSpec {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return &obj.Spec.Template
	case *appsv1.DaemonSet:
		return &obj.Spec.Template
	}
	return nil
}
