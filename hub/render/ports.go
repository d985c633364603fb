package render

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/json"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// StrayPorts describes the ports that Services target on the Bar's pods and that no container
// declares. They are likely typos but no errors: a process may listen on a number that it does not
// declare, and an injected sidecar may bring a name. A Service that an override patches is passed over.
func StrayPorts(spec *api.BarSpec) []string {
	var declared []corev1.ContainerPort
	for _, pod := range pods(spec.Template, spec.Overrides) {
		for _, c := range kinds.Containers(pod) {
			declared = append(declared, c.Ports...)
		}
	}
	var stray []string
	for _, manifest := range spec.Resources {
		var service corev1.Service
		if json.Unmarshal(manifest.Raw, &service) != nil || service.Kind != kinds.Service ||
			!fronts(&service, spec) || patched(spec.Overrides, api.ObjectRef{Kind: kinds.Service, Name: service.Name}) {
			continue
		}
		for _, port := range service.Spec.Ports {
			if target := cmp.Or(port.TargetPort, intstr.FromInt32(port.Port)); misses(target, declared) {
				stray = append(stray, fmt.Sprintf("%s of Service %s", target.String(), service.Name))
			}
		}
	}
	return slices.Compact(stray)
}

// fronts reports whether a Service selects the Bar's pods.
func fronts(service *corev1.Service, spec *api.BarSpec) bool {
	if len(service.Spec.Selector) == 0 {
		return takesSelector(service)
	}
	podLabels := spec.Labels
	if spec.Template != nil {
		podLabels = spec.Template.Labels
	}
	if spec.Selector != nil {
		podLabels = labels.Merge(spec.Selector.MatchLabels, podLabels)
	}
	return labels.SelectorFromValidatedSet(service.Spec.Selector).Matches(labels.Set(podLabels))
}

// misses gives any number the benefit of the doubt where no port is declared at all.
func misses(target intstr.IntOrString, declared []corev1.ContainerPort) bool {
	if target.Type == intstr.String {
		return !slices.ContainsFunc(declared, func(p corev1.ContainerPort) bool { return p.Name == target.StrVal })
	}
	return len(declared) > 0 && !slices.ContainsFunc(declared, func(p corev1.ContainerPort) bool { return p.ContainerPort == target.IntVal })
}

func patched(overrides []api.Override, ref api.ObjectRef) bool {
	for i := range overrides {
		for _, patch := range overrides[i].Resources {
			if other, err := refOf(patch.Raw); err == nil && other == ref {
				return true
			}
		}
	}
	return false
}
