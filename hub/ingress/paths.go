package ingress

import (
	"encoding/json"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// maxFormerPaths bounds the annotation that holds a copy's former paths.
const maxFormerPaths = 128

// match is the requests that a path takes. That of the default backend is marked Default.
type match struct {
	Default bool                  `json:"default,omitempty"`
	Host    string                `json:"host,omitempty"`
	Path    string                `json:"path,omitempty"`
	Type    networkingv1.PathType `json:"pathType,omitempty"`
}

// path is one way through an Ingress to a Service.
type path struct {
	match
	Service networkingv1.IngressServiceBackend `json:"service"`
}

// sameRoute reports whether two paths lead the same requests to the same Service, on whatever port.
func (p path) sameRoute(other path) bool {
	return p.match == other.match && p.Service.Name == other.Service.Name
}

// eachBackend visits the backends of an Ingress that are Services, in order.
func eachBackend(ingress *networkingv1.Ingress, visit func(match, *networkingv1.IngressBackend)) {
	if backend := ingress.Spec.DefaultBackend; backend != nil && backend.Service != nil {
		visit(match{Default: true}, backend)
	}
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for i := range rule.HTTP.Paths {
			if p := &rule.HTTP.Paths[i]; p.Backend.Service != nil {
				visit(match{Host: rule.Host, Path: p.Path, Type: ptr.Deref(p.PathType, "")}, &p.Backend)
			}
		}
	}
}

func pathsOf(ingress *networkingv1.Ingress) []path {
	var paths []path
	eachBackend(ingress, func(m match, backend *networkingv1.IngressBackend) { paths = append(paths, path{m, *backend.Service}) })
	return paths
}

// rerouted returns an Ingress with the Services of the given paths, which are in the order of pathsOf.
func rerouted(ingress *networkingv1.Ingress, paths []path) *networkingv1.Ingress {
	ingress = ingress.DeepCopy()
	eachBackend(ingress, func(_ match, backend *networkingv1.IngressBackend) {
		*backend.Service, paths = paths[0].Service, paths[1:]
	})
	return ingress
}

// sentCopy is what a cluster was last sent.
type sentCopy struct {
	// ingress has its source's name, and renders to the same copy again.
	ingress *networkingv1.Ingress
	paths   []path
	byMatch map[match][]path
}

// copyIn returns the copy that a BarWork holds. One that was edited into nonsense has no paths.
func copyIn(w *api.BarWork) *sentCopy {
	c := &sentCopy{ingress: &networkingv1.Ingress{}, byMatch: map[match][]path{}}
	if len(w.Spec.Manifests) != 1 || json.Unmarshal(w.Spec.Manifests[0].Raw, c.ingress) != nil {
		return c
	}
	c.ingress.Namespace, c.ingress.Name = w.Spec.Source.Namespace, w.Spec.Source.Name
	c.paths = pathsOf(c.ingress)
	for _, p := range c.paths {
		c.byMatch[p.match] = append(c.byMatch[p.match], p)
	}
	return c
}

// formerPaths returns where a copy's paths led before, the latest first.
func formerPaths(w *api.BarWork) []path {
	var paths []path
	if note := w.Annotations[api.AnnotationFormerPaths]; note == "" || json.Unmarshal([]byte(note), &paths) != nil {
		return nil
	}
	return paths
}

// formerPathsNote returns the annotation for a copy that changes to the given paths. It lists the other
// Services that each has led to, so that the path can follow a Bar that is rolled back.
func formerPathsNote(current, before []path) string {
	routes := map[match][]path{}
	for _, p := range current {
		if p.Service.Name != "" {
			routes[p.match] = append(routes[p.match], p)
		}
	}
	var former []path
	for _, p := range before {
		if known := routes[p.match]; len(known) > 0 && !slices.ContainsFunc(known, p.sameRoute) && len(former) < maxFormerPaths {
			former, routes[p.match] = append(former, p), append(known, p)
		}
	}
	if len(former) == 0 {
		return ""
	}
	note, _ := json.Marshal(former) // Strings and numbers always encode.
	return string(note)
}
