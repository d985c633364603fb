package ingress

import (
	"cmp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func holding(cluster, services string, spec api.WorkSpec) *api.BarWork {
	return &api.BarWork{Spec: spec, ObjectMeta: metav1.ObjectMeta{Namespace: cluster, Annotations: map[string]string{api.AnnotationServices: services}}}
}

func healthyBar(cluster, service string) *api.BarWork {
	w := holding(cluster, service, api.WorkSpec{Source: api.Source{Kind: api.SourceBar, Name: service}, State: api.StatePresent})
	w.Status = api.WorkStatus{Outcome: api.OutcomeHealthy, Pods: &api.PodCounts{Desired: 1, Available: 1}}
	return w
}

// settled returns an Ingress to api and web that is in place, and listed, on clusters a and b.
func settled() *snapshot {
	var paths []networkingv1.HTTPIngressPath
	for _, service := range []string{"api", "web"} {
		paths = append(paths, networkingv1.HTTPIngressPath{Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: service}}})
	}
	s := &snapshot{
		ingress: &networkingv1.Ingress{}, clusters: map[string]*targets.Cluster{}, permitted: sets.New("a", "b"),
		works: work.Set{}, backends: map[route]*api.BarWork{}, now: now, delay: time.Minute,
	}
	s.ingress.Spec.Rules = []networkingv1.IngressRule{{IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: paths}}}}
	for name := range s.permitted {
		s.clusters[name] = &targets.Cluster{Name: name, HasAddon: true, Connected: true}
		s.backends[route{name, "api"}], s.backends[route{name, "web"}] = healthyBar(name, "api"), healthyBar(name, "web")
		s.works[name] = holding(name, "api,web", render.Ingress(s.ingress, sets.New("api", "web"), ""))
		s.works[name].Status.Addresses = []string{name + ".example"}
		s.ingress.Status.LoadBalancer.Ingress = append(s.ingress.Status.LoadBalancer.Ingress, networkingv1.IngressLoadBalancerIngress{Hostname: name + ".example"})
	}
	return s
}

type edit = func(*snapshot)

func order(service string) edit {
	return func(s *snapshot) { s.backends[route{"a", service}].Spec.State = api.StateDeleted }
}

func lose(service string, since time.Duration) edit {
	return func(s *snapshot) {
		delete(s.backends, route{"a", service})
		s.missingSince = map[route]time.Time{{"a", service}: now.Add(-since)}
	}
}

// inform goes through backendsOf, which has a say in what Inform means.
func inform(s *snapshot) {
	var all []api.BarWork
	for _, w := range s.backends {
		w.Spec.RemediationAction = api.Inform
		all = append(all, *w)
	}
	s.backends = backendsOf(all)
}

func reports(cluster string, outcome api.Outcome, reason string, available int32) edit {
	return func(s *snapshot) {
		s.backends[route{cluster, "web"}].Status = api.WorkStatus{Outcome: outcome, Reason: reason, Pods: &api.PodCounts{Available: available}}
	}
}

func silence(cluster string) edit { return func(s *snapshot) { s.clusters[cluster].Connected = false } }
func uncopied(s *snapshot)        { delete(s.works, "a") }
func unbound(s *snapshot)         { s.permitted.Delete("a") }
func unlisted(s *snapshot)        { s.ingress.Status = networkingv1.IngressStatus{} }

func edited(edits []edit) *snapshot {
	s := settled()
	for _, apply := range edits {
		apply(s)
	}
	return s
}

func TestACopyFollowsItsBackends(t *testing.T) {
	for name, c := range map[string]struct {
		edits []edit
		// want is the change to cluster a: the Services that are put, or the order.
		want  string
		drops bool
		wait  time.Duration
	}{
		"settled":                       {},
		"no copy yet":                   {edits: []edit{uncopied}, want: "api,web"},
		"one Bar is ordered away":       {edits: []edit{order("api")}, want: "web"},
		"both are":                      {edits: []edit{order("api"), order("web")}, want: "Deleted"},
		"a BarWork is missing":          {edits: []edit{lose("api", time.Second)}, wait: 59 * time.Second},
		"it stays missing":              {edits: []edit{lose("api", time.Minute)}},
		"the hub has just started":      {edits: []edit{lose("api", time.Minute), func(s *snapshot) { s.calm = now.Add(time.Hour) }}, wait: time.Hour},
		"Inform brings no copy":         {edits: []edit{uncopied, inform}},
		"Inform takes none away":        {edits: []edit{inform, func(s *snapshot) { s.delay = 0 }}},
		"an unbound cluster gets none":  {edits: []edit{unbound, uncopied}},
		"its copy is frozen":            {edits: []edit{unbound, order("api")}},
		"and follows the last Bar out":  {edits: []edit{unbound, order("api"), order("web")}, want: "Deleted"},
		"a leaving cluster is left be":  {edits: []edit{order("api"), func(s *snapshot) { s.clusters["a"].Leaving = true }}},
		"the cluster's class is edited": {edits: []edit{func(s *snapshot) { s.clusters["a"].Labels = map[string]string{api.LabelIngressClass: "traefik"} }}, want: "api,web"},
	} {
		t.Run(name, func(t *testing.T) {
			g, p := NewWithT(t), newPlan(edited(c.edits))
			got := string(p.changes["a"].SetState)
			if put := p.changes["a"].Put; put != nil {
				got = strings.Join(put.Services, ",")
			}
			g.Expect(got).To(Equal(c.want))
			g.Expect(p.changes).NotTo(HaveKey("b"))
			g.Expect(p.drops).To(Equal(c.drops))
			g.Expect(cmp.Or(p.next, now).Sub(now)).To(Equal(c.wait))
		})
	}
}

func TestAddressesAreThoseThatServe(t *testing.T) {
	crash := func(cluster string, available int32) edit {
		return reports(cluster, api.OutcomeFailed, api.ReasonCrashLoopBackOff, available)
	}
	updating := reports("a", api.OutcomeProgressing, api.ReasonProgressing, 1)
	const both, onlyB = "a.example b.example", "b.example"
	for name, c := range map[string]struct {
		edits []edit
		want  string
	}{
		"settled":                       {nil, both},
		"one fails":                     {[]edit{crash("a", 1)}, onlyB},
		"all fail, and old pods serve":  {[]edit{crash("a", 1), crash("b", 1)}, both},
		"all fail, and one has pods":    {[]edit{crash("a", 0), crash("b", 1)}, onlyB},
		"all fail, with no pods":        {[]edit{crash("a", 0), crash("b", 0)}, ""},
		"failing earns no place":        {[]edit{unlisted, crash("a", 1), crash("b", 1)}, ""},
		"an update keeps its place":     {[]edit{updating}, both},
		"an update earns none":          {[]edit{unlisted, updating}, onlyB},
		"a difference keeps its place":  {[]edit{inform, reports("a", api.OutcomeFailed, api.ReasonDiffers, 1)}, both},
		"a full cluster serves":         {[]edit{unlisted, reports("a", api.OutcomeFailed, api.ReasonUnschedulable, 1)}, both},
		"but not with no pod":           {[]edit{reports("a", api.OutcomeFailed, api.ReasonUnschedulable, 0)}, onlyB},
		"only another workload runs":    {[]edit{func(s *snapshot) { s.backends[route{"a", "web"}].Status.OwnPods = &api.PodCounts{} }}, onlyB},
		"a Bar is ordered away":         {[]edit{order("web")}, onlyB},
		"one is silent":                 {[]edit{silence("a")}, onlyB},
		"all are silent":                {[]edit{silence("a"), silence("b")}, both},
		"nonsense spoils nothing":       {[]edit{func(s *snapshot) { s.works["a"].Status.Addresses = []string{"192.0.2.1", "999.1.1.1", "A B"} }}, "192.0.2.1 " + onlyB},
		"a missing BarWork is no fault": {[]edit{lose("api", 0)}, both},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, lb := range addresses(edited(c.edits)) {
				got = append(got, cmp.Or(lb.IP, lb.Hostname))
			}
			NewWithT(t).Expect(strings.Join(got, " ")).To(Equal(c.want))
		})
	}
}

func TestOfBarsThatShareAServiceTheEnforcedOneIsTheBackend(t *testing.T) {
	g := NewWithT(t)
	enforced, informing, leaving := *healthyBar("a", "web"), *healthyBar("a", "web"), *healthyBar("a", "web")
	informing.Spec.RemediationAction, leaving.Spec.State = api.Inform, api.StateDeleted
	for _, works := range [][]api.BarWork{{enforced, informing, leaving}, {leaving, informing, enforced}} {
		g.Expect(backendsOf(works)).To(Equal(map[route]*api.BarWork{{"a", "web"}: &enforced}))
	}
	g.Expect(unknownBackends(&snapshot{ingress: settled().ingress, backends: backendsOf([]api.BarWork{informing})})).To(Equal([]string{"Service/api"}))
}
