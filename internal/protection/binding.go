// Package protection describes the binding by which the API server protects a namespace's Bars.
package protection

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Binding returns the binding for a namespace, with the API server's defaults spelled out.
func Binding(namespace string) *admissionv1.ValidatingAdmissionPolicyBinding {
	return &admissionv1.ValidatingAdmissionPolicyBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingAdmissionPolicyBinding"},
		ObjectMeta: metav1.ObjectMeta{Name: api.ProtectionBinding(namespace)},
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName:        api.ProtectionPolicy,
			ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
			MatchResources: &admissionv1.MatchResources{
				NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
				ObjectSelector:    &metav1.LabelSelector{},
				MatchPolicy:       new(admissionv1.Equivalent),
			},
		},
	}
}

// Enforces reports whether a binding protects a namespace. It may also audit.
func Enforces(binding *admissionv1.ValidatingAdmissionPolicyBinding, namespace string) bool {
	has, want := &binding.Spec, &Binding(namespace).Spec
	return has.PolicyName == want.PolicyName && slices.Contains(has.ValidationActions, admissionv1.Deny) &&
		equality.Semantic.DeepEqual(has.MatchResources, want.MatchResources)
}

// NamespaceOf returns the namespace that a binding's name stands for. For the policy's name it is "", which stands for all.
func NamespaceOf(name string) (namespace string, ours bool) {
	if name == api.ProtectionPolicy {
		return "", true
	}
	return strings.CutPrefix(name, api.ProtectionBinding(""))
}
