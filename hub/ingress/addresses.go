package ingress

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// addresses returns what the hub Ingress's status should list: the addresses of the clusters that
// are heard from and whose backends serve. If that is none, those that may still serve keep their
// places: the silent ones, and those that an update has failed on while their old pods run.
// A cluster whose heartbeat the hub awaits keeps its place in any case: the silence may be the hub's own.
func addresses(s *snapshot) []networkingv1.IngressLoadBalancerIngress {
	listed := sets.New[string]()
	for _, lb := range s.ingress.Status.LoadBalancer.Ingress {
		listed.Insert(cmp.Or(lb.IP, lb.Hostname))
	}
	serving, unsure, awaited := sets.New[string](), sets.New[string](), sets.New[string]()
	for name, w := range s.works {
		c := s.clusters[name]
		switch {
		case c == nil || w.Spec.State != api.StatePresent:
		case c.Reason == api.ReasonAwaitingHeartbeat:
			awaited.Insert(w.Status.Addresses...)
		case !c.Connected:
			unsure.Insert(w.Status.Addresses...)
		case s.serves(c, w, listed.HasAny(w.Status.Addresses...)):
			serving.Insert(w.Status.Addresses...)
		case !slices.ContainsFunc(work.Services(w), func(service string) bool { return down(s.backends[route{name, service}]) }):
			unsure.Insert(w.Status.Addresses...)
		}
	}
	if serving.Len() == 0 {
		serving = unsure.Intersection(listed)
	}
	var list []networkingv1.IngressLoadBalancerIngress
	for _, address := range sets.List(serving.Union(awaited.Intersection(listed))) {
		// One cluster's nonsense must not make the API server refuse the whole list.
		if ip, err := netip.ParseAddr(address); err == nil && len(validation.IsValidIP(nil, ip.String())) == 0 {
			list = append(list, networkingv1.IngressLoadBalancerIngress{IP: ip.String()})
		} else if len(validation.IsDNS1123Subdomain(address)) == 0 && strings.Trim(address, "0123456789.") != "" {
			list = append(list, networkingv1.IngressLoadBalancerIngress{Hostname: address})
		}
	}
	return list
}

// serves reports whether a cluster can take traffic on the paths of its copy. One that is listed stays
// so through an update for as long as it has pods available. One that has no room for more serves with those
// that fit. A path whose Service is lost does not count, like one that the cluster never had, unless it is the last.
func (s *snapshot) serves(c *targets.Cluster, copied *api.BarWork, listed bool) bool {
	services := slices.DeleteFunc(work.Services(copied), func(service string) bool { return s.lost(route{c.Name, service}) })
	return len(services) > 0 && !slices.ContainsFunc(services, func(service string) bool {
		backend := s.backends[route{c.Name, service}]
		if backend == nil {
			return !listed
		}
		row := summary.Assess(c, backend, backend.Spec.Revision)
		excused := listed && (row.Compliance == api.Pending || row.Reason == api.ReasonDiffers)
		onlyFull := row.Reason == api.ReasonUnschedulable && cmp.Or(backend.Status.Pods, backend.Status.OwnPods) != nil
		return down(backend) || !row.Healthy && !excused && !onlyFull
	})
}

// down reports whether a backend, which may be nil, is on its way out or known to have no pod available.
func down(backend *api.BarWork) bool {
	none := func(pods *api.PodCounts) bool { return pods != nil && pods.Available == 0 }
	return backend != nil && (claim(backend) == orderedAway || none(backend.Status.Pods) || none(backend.Status.OwnPods))
}

// lost reports whether a Service has been in no BarWork for too long to be expected back.
func (s *snapshot) lost(r route) bool { return s.backends[r] == nil && !s.now.Before(s.lostAt(r)) }

// lostAt returns when a Service that is in no BarWork stops counting as one that may still serve.
// A missing BarWork is usually about to be written again.
func (s *snapshot) lostAt(r route) time.Time {
	return slices.MaxFunc([]time.Time{cmp.Or(s.missingSince[r], s.now).Add(s.delay), s.calm}, time.Time.Compare)
}
