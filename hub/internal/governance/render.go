package governance

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const (
	// namespace holds all that is written, but for the status of replicated Policies.
	namespace = "barkeep-policies"
	// replicaPrefix and a Policy's name make the name of its replicas, which must fit in a label.
	replicaPrefix = namespace + "."
	// labelPolicy has the Policy's name, and annotationBar its Bar's NAMESPACE/NAME. Replicas inherit both.
	labelPolicy   = "barkeep.dev/policy"
	annotationBar = "barkeep.dev/policy-of"

	// absent is the entry of a cluster that the ConfigMap lacks.
	absent = "Pending.absent"
	// impossible is no valid name of a Namespace, so a cluster cannot have it.
	impossible = "barkeep.verdict"

	clustersPerPage = 100
)

// object is what one object in the namespace should be.
type object struct {
	kind kind
	meta metav1.ObjectMeta
	// body has every field but apiVersion, kind, metadata and status.
	body any
}

func policyName(bar types.NamespacedName) string {
	return api.Shorten(bar.Namespace+"."+bar.Name, 63-len(replicaPrefix))
}

// resultName names the template that gives the verdict. A cluster's templates share one namespace.
func resultName(policy string) string { return "barkeep." + policy }

func newMeta(bar types.NamespacedName, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name,
		Labels: map[string]string{labelPolicy: policyName(bar)}, Annotations: map[string]string{annotationBar: bar.String()},
	}
}

// newPolicy returns a Bar's root Policy, which depends on nothing but the Bar's name.
//
// The result template demands an impossible object on a NonCompliant cluster, and forbids it on a
// Compliant one. It depends on a marker, which has another name while the verdict is Pending.
// A cluster still evaluates the result once before the marker is gone. The result therefore keeps
// its last state, or the Policy would pass through Compliant or NonCompliant on its way to Pending.
func newPolicy(bar types.NamespacedName) object {
	name := policyName(bar)
	lookUp := func(key string) string { return fmt.Sprintf("fromConfigMap %q %q %s", namespace, name, key) }
	entry := fmt.Sprintf("(or (%s) %q)", lookUp(".ManagedClusterName"), absent)
	cause := "{{hub " + lookUp(entry) + " hub}}"
	choose := func(a, b, then, otherwise string) string {
		return fmt.Sprintf("{{hub $e := %s hub}}{{hub if or (hasPrefix %q $e) (hasPrefix %q $e) hub}}%s{{hub else hub}}%s{{hub end hub}}",
			entry, a, b, then, otherwise)
	}
	ifKnown := func(then, otherwise string) string {
		return choose(string(api.Compliant), string(api.NonCompliant), then, otherwise)
	}
	known := "barkeep-known." + name
	marker := newTemplate(ifKnown(known, "barkeep-pending."+name), "low", "mustnothave",
		ifKnown("Barkeep has a verdict", "Barkeep has no verdict: "+cause))
	result := newTemplate(resultName(name), "high", choose(string(api.Compliant), withdrawn, "mustnothave", "musthave"),
		ifKnown(cause, "the last verdict is being withdrawn"))
	result.ExtraDependencies = []dependency{{TypeMeta: marker.ObjectDefinition.TypeMeta, Name: known, Compliance: api.Compliant}}

	meta := newMeta(bar, name)
	for key, value := range map[string]string{
		"standards": "Barkeep", "categories": "Workloads", "controls": "Bar " + bar.String(),
		"description": "Reports on a Bar, and changes nothing. For more, run: barkeep status " + text.BarArgs(bar.Namespace, bar.Name),
	} {
		meta.Annotations[policyAPI.Group+"/"+key] = value
	}
	spec := policySpec{CopyPolicyMetadata: true, RemediationAction: "inform", Templates: []policyTemplate{result, marker}}
	return object{policies, meta, policyBody{spec}}
}

// newTemplate returns a ConfigurationPolicy that nothing can enforce. message is the inside of a Go string literal.
func newTemplate(name, severity, complianceType, message string) policyTemplate {
	message = `{{ "` + message + `" }}`
	return policyTemplate{ObjectDefinition: configurationPolicy{
		TypeMeta: metav1.TypeMeta{APIVersion: policyAPI.String(), Kind: "ConfigurationPolicy"},
		Metadata: nameOnly{name},
		Spec: configurationSpec{
			RemediationAction: "InformOnly", Severity: severity, CustomMessage: customMessage{message, message},
			ObjectTemplates: []objectTemplate{{
				ComplianceType:   complianceType,
				ObjectDefinition: namedObject{metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, nameOnly{impossible}},
			}},
		},
	}}
}

// newParts returns what a root Policy owns but for its decisions, in the order of writing: once it is
// bound, its templates need the ConfigMap.
func newParts(bar types.NamespacedName, root types.UID, data map[string]string) []object {
	name := policyName(bar)
	placement := ownedMeta(bar, root, name)
	placement.Annotations[clusterv1beta1.PlacementDisableAnnotation] = "true"
	return []object{
		{configMaps, ownedMeta(bar, root, name), configMapBody{data}},
		{placements, placement, placementBody{}},
		{bindings, ownedMeta(bar, root, name), bindingBody{
			PlacementRef: subject{clusterAPI.Group, placements.name, name}, Subjects: []subject{{policyAPI.Group, policies.name, name}},
		}},
	}
}

func newPage(bar types.NamespacedName, root types.UID, name string) object {
	meta := ownedMeta(bar, root, name)
	meta.Labels[clusterv1beta1.PlacementLabel] = policyName(bar)
	return object{decisions, meta, struct{}{}}
}

func ownedMeta(bar types.NamespacedName, root types.UID, name string) metav1.ObjectMeta {
	meta := newMeta(bar, name)
	meta.OwnerReferences = []metav1.OwnerReference{{APIVersion: policyAPI.String(), Kind: policies.name, Name: policyName(bar), UID: root}}
	return meta
}

// paginate returns the clusters of each PlacementDecision, by name. One that is no longer needed has none.
// A cluster stays on its stored page: between two writes it would be on neither, and lose its Policy.
func paginate(policy string, clusters sets.Set[string], stored map[string][]string) map[string][]string {
	pages, left := map[string][]string{}, clusters.Clone()
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		pages[name] = nil
		for _, cluster := range stored[name] {
			if left.Has(cluster) {
				pages[name] = append(pages[name], cluster)
				left.Delete(cluster)
			}
		}
	}
	for i, rest := 1, sets.List(left); len(rest) > 0; i++ {
		name := fmt.Sprintf("%s-decision-%d", policy, i)
		n := min(max(clustersPerPage-len(pages[name]), 0), len(rest))
		pages[name], rest = append(pages[name], rest[:n]...), rest[n:]
	}
	return pages
}
