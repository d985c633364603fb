package ingress

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// routing is what one cluster's copy should be.
type routing struct {
	// source is what to render: the hub's Ingress, or the cluster's last copy.
	source *networkingv1.Ingress
	// paths are the source's, in order. Those that are left out have no Service.
	paths []path
	// kept is true if a path is there though the backend that the hub's Ingress names for it is not.
	kept bool
}

// services returns the Services that the copy routes to, in order.
func (r routing) services() []string {
	names := sets.New[string]()
	for _, p := range r.paths {
		names.Insert(p.Service.Name)
	}
	return sets.List(names.Delete(""))
}

// router decides the routing of one cluster. A backend that is not found is no order: a path goes only
// with a Bar that is ordered away, or when it is taken out of the Ingress.
type router struct {
	*snapshot
	cluster string
	// sent is the cluster's copy, routed its Services, and former where its paths led before. All may be empty.
	sent   *sentCopy
	routed []string
	former []path
}

func (s *snapshot) routerFor(cluster string) *router {
	r := &router{snapshot: s, cluster: cluster, sent: &sentCopy{}}
	if w := s.works[cluster]; w != nil && w.Spec.State == api.StatePresent {
		r.routed, r.former = work.Services(w), formerPaths(w)
		if r.sent = s.copies[w.Spec.Hash]; r.sent == nil {
			r.sent = copyIn(w)
		}
	}
	return r
}

// decide routes the paths of the hub's Ingress. If that leaves none only because a backend is yet to be
// found, as when a host and a Service are renamed in one edit, the whole of the last copy stays.
func (r *router) decide(wanted []path) routing {
	result := r.route(r.ingress, wanted)
	if len(r.sent.paths) > 0 && len(result.services()) == 0 && r.awaitsBackend(wanted) {
		result = r.route(r.sent.ingress, r.sent.paths)
		result.kept = len(result.services()) > 0
	}
	return result
}

func (r *router) route(source *networkingv1.Ingress, wanted []path) routing {
	result := routing{source: source, paths: slices.Clone(wanted)}
	for i, p := range wanted {
		if !r.usable(p.Service.Name) {
			result.paths[i].Service = r.lastWorking(p, wanted)
			result.kept = result.kept || result.paths[i].Service.Name != ""
		}
	}
	return result
}

// usable reports whether a path may lead to a Service. Inform changes nothing, so it neither brings a
// route nor takes one away.
func (r *router) usable(service string) bool {
	backend := r.backends[route{r.cluster, service}]
	return backend != nil && (claim(backend) == enforces || claim(backend) == informs && slices.Contains(r.routed, service))
}

// lastWorking returns the Service for a path whose own is not there: the one that it leads to now or,
// if a rollback has taken that away, one that it led to before. It returns none for a path that must go.
func (r *router) lastWorking(p path, wanted []path) networkingv1.IngressServiceBackend {
	candidates := r.sent.byMatch[p.match]
	i := slices.IndexFunc(candidates, func(sent path) bool {
		// Of two paths that match the same requests, neither takes the other's Service.
		return sent.sameRoute(p) || !slices.ContainsFunc(wanted, sent.sameRoute)
	})
	if i < 0 || r.leaves(route{r.cluster, candidates[i].Service.Name}) {
		return networkingv1.IngressServiceBackend{}
	}
	if !r.usable(candidates[i].Service.Name) {
		for _, former := range r.former {
			if former.match == p.match && r.usable(former.Service.Name) {
				return former.Service
			}
		}
	}
	// The Service was renamed in a Bar that has left this cluster since, so neither name will come.
	if r.lost(route{r.cluster, candidates[i].Service.Name}) && candidates[i].Service.Name != p.Service.Name &&
		len(r.holders().ofService[p.Service.Name]) > 0 && !r.awaitsBackend([]path{p}) {
		return networkingv1.IngressServiceBackend{}
	}
	return candidates[i].Service
}

// awaitsBackend reports whether the paths have a backend that is meant for this cluster: none of them is
// in any Bar, or a Bar that runs here has one elsewhere, as in a staged rollout.
func (r *router) awaitsBackend(wanted []path) bool {
	found := false
	for _, p := range wanted {
		for bar := range r.holders().ofService[p.Service.Name] {
			found = true
			if r.holders().onCluster[r.cluster].Has(bar) && r.backends[route{r.cluster, p.Service.Name}] == nil {
				return true
			}
		}
	}
	return !found && len(wanted) > 0
}

// barIndex names the Bars that hold each Service anywhere, and those with a Service on each cluster.
type barIndex struct{ ofService, onCluster map[string]sets.Set[string] }

// holders indexes the backends on first use. Bars that are ordered away do not count.
func (s *snapshot) holders() *barIndex {
	if s.index != nil {
		return s.index
	}
	s.index = &barIndex{ofService: map[string]sets.Set[string]{}, onCluster: map[string]sets.Set[string]{}}
	add := func(to map[string]sets.Set[string], key, bar string) {
		if to[key] == nil {
			to[key] = sets.New[string]()
		}
		to[key].Insert(bar)
	}
	for r, w := range s.backends {
		if claim(w) != orderedAway {
			add(s.index.ofService, r.service, w.Spec.Source.Name)
			add(s.index.onCluster, r.cluster, w.Spec.Source.Name)
		}
	}
	return s.index
}

// leaves reports whether a Service's Bar is ordered off a cluster, or was when its BarWork was last seen.
func (s *snapshot) leaves(r route) bool {
	if backend := s.backends[r]; backend != nil {
		return claim(backend) == orderedAway
	}
	return s.ordered.Has(r)
}
