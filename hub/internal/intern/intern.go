// Package intern makes cached objects share their equal strings. On a large fleet most strings of an
// object are also those of thousands of others. Only objects that arrive between two garbage collections
// share a copy, so this saves most when a list is read or a Bar is edited.
package intern

import (
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Strings replaces each string by the shared copy.
func Strings[T ~string](all ...*T) {
	for _, s := range all {
		*s = T(shared(string(*s)))
	}
}

func shared(s string) string { return unique.Make(s).Value() }

// Metadata shares the strings of an object's metadata, but for those that are its own alone.
func Metadata(kind *metav1.TypeMeta, meta *metav1.ObjectMeta) {
	Strings(&kind.APIVersion, &kind.Kind, &meta.Namespace, &meta.Name)
	entries(meta.Labels)
	entries(meta.Annotations)
	for i := range meta.OwnerReferences {
		owner := &meta.OwnerReferences[i]
		Strings(&owner.APIVersion, &owner.Kind, &owner.Name)
	}
}

// Conditions shares the strings of conditions.
func Conditions(conditions []metav1.Condition) {
	for i := range conditions {
		c := &conditions[i]
		Strings(&c.Type, &c.Reason, &c.Message)
		Strings(&c.Status)
	}
}

func entries(m map[string]string) {
	for key, value := range m {
		m[shared(key)] = shared(value) // An assignment also replaces the key.
	}
}
