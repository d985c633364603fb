package ingress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// route is one Service on one cluster.
type route struct{ cluster, service string }

// snapshot is all that one reconcile knows.
type snapshot struct {
	ingress *networkingv1.Ingress
	// clusters are all of them, and permitted those in the sets bound to the namespace.
	clusters  map[string]*targets.Cluster
	permitted sets.Set[string]
	// works are the Ingress's own BarWorks, and backends the Bars' that hold its Services.
	works    work.Set
	backends map[route]*api.BarWork
	// copies holds what is in the works, by their hash. unread are the clusters whose copy could not be had.
	copies map[string]*sentCopy
	unread sets.Set[string]
	// podSecurity is the level that the hub namespace enforces, if any.
	podSecurity string
	// ordered are the routes whose Bars were seen ordered away. Their BarWorks may be gone since.
	ordered sets.Set[route]
	// missingSince is when each routed Service was first seen to be in no Bar.
	missingSince map[route]time.Time
	now, calm    time.Time
	delay        time.Duration

	index *barIndex
}

// plan is what one reconcile means to do. Making it does no I/O.
type plan struct {
	changes work.Changes
	// drops is true if a change may take away a route whose Service is in no BarWork.
	drops bool
	// kept are the clusters that keep a path whose backend is not found, in order.
	kept []string
	// ordered and missingSince are for the next snapshot.
	ordered      sets.Set[route]
	missingSince map[route]time.Time
	next         time.Time
}

// backendsOf indexes the BarWorks of a namespace's Bars by the Services that they hold for clusters.
// Of several with one Service, it takes the one with the best claim.
func backendsOf(works []api.BarWork) map[route]*api.BarWork {
	backends := map[route]*api.BarWork{}
	for i := range works {
		w := &works[i]
		if w.Spec.Source.Kind != api.SourceBar {
			continue
		}
		for _, service := range work.Services(w) {
			if r := (route{w.Namespace, service}); backends[r] == nil || claim(w) > claim(backends[r]) {
				backends[r] = w
			}
		}
	}
	return backends
}

// The claims that a BarWork has on its Services, the weakest first.
const (
	orderedAway = iota
	informs
	enforces
)

func claim(w *api.BarWork) int {
	switch {
	case w.Spec.State != api.StatePresent:
		return orderedAway
	case w.Spec.RemediationAction == api.Inform:
		return informs
	}
	return enforces
}

func newPlan(s *snapshot) *plan {
	p := &plan{changes: s.works.Sweep(), missingSince: map[route]time.Time{}, ordered: sets.New[route]()}
	wanted, rendered := pathsOf(s.ingress), renderings{}
	for name, c := range s.clusters {
		r := s.routerFor(name)
		p.track(r)
		switch {
		case !c.HasAddon || c.Leaving || s.unread.Has(name):
		case s.permitted.Has(name):
			p.send(r, r.decide(wanted), rendered)
		case r.deserted():
			p.change(r, work.Change{SetState: api.StateDeleted})
		}
	}
	slices.Sort(p.kept)
	return p
}

// track notes which of the Services that a copy routes to are ordered away, and since when others are missing.
func (p *plan) track(r *router) {
	for _, service := range r.routed {
		switch key := (route{r.cluster, service}); {
		case r.leaves(key):
			p.ordered.Insert(key)
		case r.backends[key] == nil:
			p.missingSince[key] = cmp.Or(r.missingSince[key], r.now)
			if due := r.lostAt(key); r.now.Before(due) {
				p.next = queue.Soonest(p.next, due)
			}
		}
	}
}

// send plans the write that gives a cluster its routing.
func (p *plan) send(r *router, to routing, rendered renderings) {
	services := to.services()
	if len(services) == 0 {
		if w := r.works[r.cluster]; w != nil && w.Spec.State == api.StatePresent {
			p.change(r, work.Change{SetState: api.StateDeleted})
		}
		return
	}
	if to.kept {
		p.kept = append(p.kept, r.cluster)
	}
	d := &work.Desired{Cluster: r.cluster, Spec: rendered.of(r, to), Services: services}
	if !d.Matches(r.works[r.cluster]) {
		former := formerPathsNote(to.paths, slices.Concat(r.sent.paths, r.former))
		d.Notes = map[string]string{api.AnnotationFormerPaths: former}
		p.change(r, work.Change{Put: d})
	}
}

func (p *plan) change(r *router, change work.Change) {
	p.changes[r.cluster] = change
	missing := func(service string) bool { return r.backends[route{r.cluster, service}] == nil }
	p.drops = p.drops || slices.ContainsFunc(r.routed, missing)
}

// deserted reports whether the last Bar behind a copy has been ordered away. Where the namespace may no
// longer change a cluster, the copy is frozen with its Bars, and only follows them out.
func (r *router) deserted() bool {
	leaves := func(service string) bool { return r.leaves(route{r.cluster, service}) }
	return slices.ContainsFunc(r.routed, leaves) && !slices.ContainsFunc(r.routed, r.usable)
}

// variant is all that the copies of two clusters can differ in.
type variant struct {
	source          *networkingv1.Ingress
	backends, class string
}

// renderings holds one rendering for each group of like clusters.
type renderings map[variant]api.WorkSpec

func (all renderings) of(r *router, to routing) api.WorkSpec {
	var backends []byte
	for _, p := range to.paths {
		backends = fmt.Appendf(backends, "%s:%s:%d,", p.Service.Name, p.Service.Port.Name, p.Service.Port.Number)
	}
	v := variant{to.source, string(backends), r.clusters[r.cluster].Labels[api.LabelIngressClass]}
	if _, done := all[v]; !done {
		spec := render.Ingress(rerouted(to.source, to.paths), sets.New(to.services()...), v.class)
		all[v] = render.WithPodSecurity(spec, r.podSecurity)
	}
	return all[v]
}

// unknownBackends returns the backends that lead to no Bar's Service on any cluster.
func unknownBackends(s *snapshot) []string {
	services, unknown := render.Backends(s.ingress)
	for r := range maps.Keys(s.backends) {
		services.Delete(r.service)
	}
	for _, service := range sets.List(services) {
		unknown = append(unknown, "Service/"+service)
	}
	return unknown
}
