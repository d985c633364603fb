package objects

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// The API server carries some of a Service's values over from the stored object when an update
// leaves them out.

var (
	allocatedNames   = []string{"clusterIP", "clusterIPs", "ipFamilies", "nodePort", "healthCheckNodePort"}
	familyPolicyPath = fieldpath.MakePathOrDie("spec", "ipFamilyPolicy")
)

// allocated is true for the addresses and ports that a cluster hands out.
func allocated(kind string, path fieldpath.Path) bool {
	return kind == kinds.Service && !inMetadata(path) && slices.Contains(allocatedNames, lastName(path))
}

// ignoredByService is true for a field that the API server drops from an ExternalName Service.
func ignoredByService(obj kinds.Object, path fieldpath.Path) bool {
	service, ok := obj.(*corev1.Service)
	return ok && service.Spec.Type == corev1.ServiceTypeExternalName && lastName(path) == "internalTrafficPolicy"
}

// keptByService is true for the values without an owner that an edit must leave in a Service.
func keptByService(want *corev1.Service, path fieldpath.Path) bool {
	switch lastName(path) {
	case "nodePort":
		return ptr.Deref(want.Spec.AllocateLoadBalancerNodePorts, true)
	case "loadBalancerClass", "ipFamilyPolicy": // Webhooks set these on creation only.
		return true
	}
	return allocated(kinds.Service, path)
}

// resetFamilyPolicy asks for the default where a manifest has dropped its ipFamilyPolicy.
func resetFamilyPolicy(body *unstructured.Unstructured, want, live *corev1.Service) error {
	policy := corev1.IPFamilyPolicySingleStack
	if want.Spec.ClusterIP == corev1.ClusterIPNone && len(want.Spec.Selector) == 0 {
		policy = corev1.IPFamilyPolicyRequireDualStack
	}
	dropped := want.Spec.IPFamilyPolicy == nil && ptr.Deref(live.Spec.IPFamilyPolicy, policy) != policy
	if !dropped || want.Spec.Type == corev1.ServiceTypeExternalName || !ownFields(live).Has(familyPolicyPath) {
		return nil
	}
	return unstructured.SetNestedField(body.Object, string(policy), "spec", "ipFamilyPolicy")
}

// checkHeadless refuses a manifest that asks for a cluster IP where the Service is headless.
// The API server would accept it, and keep the Service headless.
func (m *Manifest) checkHeadless(live kinds.Object) error {
	have, ok := live.(*corev1.Service)
	if !ok || have.Spec.ClusterIP != corev1.ClusterIPNone {
		return nil
	}
	want := m.Object.(*corev1.Service).Spec
	if want.ClusterIP != "" || len(want.ClusterIPs) > 0 || want.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	return apierrors.NewInvalid(schema.GroupKind{Kind: m.Kind}, m.Name, field.ErrorList{field.Forbidden(
		field.NewPath("spec", "clusterIP"),
		"a headless Service cannot get a cluster IP: set clusterIP: None, or delete the Service to have it made anew",
	)})
}
