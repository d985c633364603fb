package history

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// orders traces each order to leave a cluster to something that a person did.
type orders struct {
	// deselected counts how often each Bar has stopped selecting a cluster, and given the orders for it.
	deselected, given map[destination]int
	// backend is the Bar behind the hub Ingress, and unrouted counts that Ingress's deletions.
	backend  string
	unrouted int
	// dependents holds the Bar that depends on each Bar.
	dependents map[string]string
	// issued holds when each order was issued.
	issued map[destination][]time.Time
}

func newOrders() *orders {
	return &orders{
		deselected: map[destination]int{}, given: map[destination]int{}, dependents: map[string]string{},
		issued: map[destination][]time.Time{},
	}
}

func (r *orders) see(s *applications, e Event) (Check, string) {
	switch o := e.Object.(type) {
	case *api.Bar:
		for name, on := range s.sites {
			if on.selectedBy(s.bars[o.Name]) && !on.selectedBy(unlessGone(e, o)) {
				r.deselected[destination{name, o.Name}]++
			}
		}
		for _, d := range o.Spec.DependsOn {
			r.dependents[d.Name] = o.Name
		}
	case *networkingv1.Ingress:
		if e.Cluster == Hub {
			r.followIngress(s.ingress, o, e.Gone)
		}
	case *api.BarWork:
		before, after := s.newSpec(e)
		if after == nil || after.Spec.State == api.StatePresent {
			break
		}
		r.issued[destinationOf(after)] = append(r.issued[destinationOf(after)], after.Spec.IssuedAt.Time)
		if before == nil || before.Spec.State == api.StatePresent {
			return Deletion, r.order(after)
		}
	case *api.AppliedBar:
		ordered := slices.ContainsFunc(r.issued[destination{e.Cluster, o.Spec.Source.Name}], o.Spec.IssuedAt.Time.Equal)
		if (e.Gone || o.Spec.State != api.StatePresent) && !ordered {
			return Deletion, "an agent let go of a Bar with no order from the hub"
		}
	case *appsv1.Deployment:
		on, dependent := s.sites[e.Cluster], r.dependents[o.Name]
		if e.Gone && !e.ByHand && on.deployment(dependent) != nil && !on.selectedBy(s.bars[dependent]) {
			return Deletion, "a Bar left a cluster before its dependent, which is leaving too"
		}
	}
	return "", ""
}

func (r *orders) followIngress(before, after *networkingv1.Ingress, gone bool) {
	r.backend = backendOf(after)
	if before != nil && before.DeletionTimestamp == nil && (gone || after.DeletionTimestamp != nil) {
		r.unrouted++
	}
}

func (r *orders) order(work *api.BarWork) string {
	to := destinationOf(work)
	causes := r.deselected[to]
	if work.Spec.Source.Kind == api.SourceIngress {
		causes = r.deselected[destination{to.cluster, r.backend}] + r.unrouted
	}
	r.given[to]++
	if r.given[to] > causes {
		return "the hub gave an order with no edit or deletion behind it"
	}
	return ""
}

// deployment returns the Deployment of a name, or nil.
func (on *site) deployment(name string) *appsv1.Deployment {
	d, _ := on.objects["Deployment/"+name].(*appsv1.Deployment)
	return d
}

// backendOf returns the Service of an Ingress's one path. In tests that has the name of its Bar.
func backendOf(ingress *networkingv1.Ingress) string {
	return ingress.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name
}

// barBehind returns the Bar of a name, or the one that the hub Ingress of that name routes to, or nil.
func (s *applications) barBehind(source string) *api.Bar {
	if s.ingress != nil && s.ingress.Name == source {
		return s.bars[backendOf(s.ingress)]
	}
	return s.bars[source]
}

// lackOfRoute says how a Bar's cluster falls short of the hub Ingress.
func (s *applications) lackOfRoute(on *site, bar *api.Bar) string {
	if s.ingress == nil || backendOf(s.ingress) != bar.Name {
		return ""
	}
	host := s.ingress.Spec.Rules[0].Host
	copied, _ := on.objects["Ingress/"+s.ingress.Name+"-barkeep"].(*networkingv1.Ingress)
	if copied == nil || copied.Spec.Rules[0].Host != host {
		return "does not serve " + host
	}
	return ""
}
