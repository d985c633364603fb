package render

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// IsSource reports whether a hub Ingress is Barkeep's to deliver. A copy never is, though on a hub
// that manages itself it may be given the default class, and that may be Barkeep's.
func IsSource(ingress *networkingv1.Ingress) bool {
	if ingress.Labels[api.LabelIngress] != "" {
		return false
	}
	if class := ingress.Spec.IngressClassName; class != nil {
		return *class == api.IngressClass
	}
	return ingress.Annotations[networkingv1beta1.AnnotationIngressClass] == api.IngressClass
}

// IsManaged reports whether the hub looks after an Ingress's copies: it is a source, or has been one
// and they are yet to be ordered away.
func IsManaged(ingress *networkingv1.Ingress) bool {
	return IsSource(ingress) || slices.Contains(ingress.Finalizers, api.Finalizer)
}

// Backends returns the Services that an Ingress routes to, and its backends of other kinds.
func Backends(ingress *networkingv1.Ingress) (services sets.Set[string], others []string) {
	services = sets.New[string]()
	add := func(backend *networkingv1.IngressBackend) {
		switch {
		case backend == nil:
		case backend.Service != nil:
			services.Insert(backend.Service.Name)
		case backend.Resource != nil:
			others = append(others, backend.Resource.Kind+"/"+backend.Resource.Name)
		}
	}
	add(ingress.Spec.DefaultBackend)
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				add(&path.Backend)
			}
		}
	}
	return services, others
}

// Ingress renders a hub Ingress for a cluster that has the given Services, with only the paths that
// lead to them. An empty class means the cluster's default. The copy has a name of its own, so that
// it cannot collide with its source.
func Ingress(source *networkingv1.Ingress, services sets.Set[string], class string) api.WorkSpec {
	served := func(backend *networkingv1.IngressBackend) bool {
		return backend != nil && backend.Service != nil && services.Has(backend.Service.Name)
	}
	spec := source.Spec.DeepCopy()
	if spec.IngressClassName = nil; class != "" {
		spec.IngressClassName = &class
	}
	if !served(spec.DefaultBackend) {
		spec.DefaultBackend = nil
	}
	rules, dropped, kept := spec.Rules[:0], sets.New[string](), sets.New[string]()
	for _, rule := range spec.Rules {
		if rule.HTTP != nil {
			rule.HTTP.Paths = slices.DeleteFunc(rule.HTTP.Paths, func(p networkingv1.HTTPIngressPath) bool { return !served(&p.Backend) })
		}
		// A rule with no paths of its own leads to the default backend.
		if rule.HTTP == nil && spec.DefaultBackend != nil || rule.HTTP != nil && len(rule.HTTP.Paths) > 0 {
			rules = append(rules, rule)
			kept.Insert(rule.Host)
		} else {
			dropped.Insert(rule.Host)
		}
	}
	spec.Rules, spec.TLS = rules, withoutHosts(spec.TLS, dropped.Difference(kept))

	annotations := maps.Clone(source.Annotations)
	delete(annotations, networkingv1beta1.AnnotationIngressClass)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	work := api.WorkSpec{
		Source:    api.Source{Kind: api.SourceIngress, Namespace: source.Namespace, Name: source.Name},
		State:     api.StatePresent,
		Manifests: make([]api.Manifest, 1),
	}
	work.Manifests[0].Raw = canonical.JSON(networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: kinds.Ingress},
		ObjectMeta: metav1.ObjectMeta{Name: api.Shorten(source.Name, 245) + "-barkeep", Namespace: source.Namespace, Annotations: annotations},
		Spec:       *spec,
	})
	work.Hash = canonical.WorkHash(work)
	return work
}

// WithPodSecurity returns an Ingress's work for a hub namespace that enforces the given level, if any.
// The work may be the first to need that namespace on a cluster.
func WithPodSecurity(work api.WorkSpec, level string) api.WorkSpec {
	if level == "privileged" || level == "restricted" {
		work.PodSecurity = level
		work.Hash = canonical.WorkHash(work)
	}
	return work
}

// withoutHosts drops the TLS settings of hosts that a cluster does not serve, so that it needs no Secret for them.
func withoutHosts(all []networkingv1.IngressTLS, hosts sets.Set[string]) []networkingv1.IngressTLS {
	var rest []networkingv1.IngressTLS
	for _, tls := range all {
		forAll := len(tls.Hosts) == 0
		if tls.Hosts = slices.DeleteFunc(tls.Hosts, hosts.Has); forAll || len(tls.Hosts) > 0 {
			rest = append(rest, tls)
		}
	}
	return rest
}
