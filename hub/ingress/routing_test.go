package ingress

import (
	"cmp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// step is one state of the hub, and the copies that clusters a and b then hold.
type step struct {
	// ingress, a and b are lists of PATH=SERVICE.
	ingress, a, b string
	// onA and onB list the Bars' works as BAR=SERVICE. A leading ! marks one that is ordered away.
	onA, onB string
}

func (st step) snapshot(works work.Set, ordered sets.Set[route]) *snapshot {
	s := &snapshot{
		ingress: &networkingv1.Ingress{}, clusters: map[string]*targets.Cluster{}, permitted: sets.New("a", "b"),
		works: works, ordered: ordered, now: now,
	}
	http := &networkingv1.HTTPIngressRuleValue{}
	for _, pair := range strings.Fields(st.ingress) {
		at, service, _ := strings.Cut(pair, "=")
		backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: service}}
		http.Paths = append(http.Paths, networkingv1.HTTPIngressPath{Path: at, Backend: backend})
	}
	s.ingress.Spec.Rules = []networkingv1.IngressRule{{IngressRuleValue: networkingv1.IngressRuleValue{HTTP: http}}}
	var bars []api.BarWork
	for cluster, list := range map[string]string{"a": st.onA, "b": st.onB} {
		s.clusters[cluster] = &targets.Cluster{Name: cluster, HasAddon: true, Connected: true}
		for _, pair := range strings.Fields(list) {
			bar, service, _ := strings.Cut(pair, "=")
			w := healthyBar(cluster, service)
			if w.Spec.Source.Name = bar; bar[0] == '!' {
				w.Spec.State = api.StateDeleted
			}
			bars = append(bars, *w)
		}
	}
	s.backends = backendsOf(bars)
	return s
}

func carryOut(works work.Set, p *plan) {
	for cluster, change := range p.changes {
		delete(works, cluster)
		if d := change.Put; d != nil {
			works[cluster] = holding(cluster, strings.Join(d.Services, ","), d.Spec)
			works[cluster].Annotations[api.AnnotationFormerPaths] = d.Notes[api.AnnotationFormerPaths]
		}
	}
}

func describe(w *api.BarWork) string {
	var pairs []string
	for _, p := range copyIn(cmp.Or(w, &api.BarWork{})).paths {
		pairs = append(pairs, p.Path+"="+p.Service.Name)
	}
	return strings.Join(pairs, " ")
}

const (
	oneBar, renamedBar, twoBars = "web=web", "web=web2", "web=web api=api"
	onePath, twoPaths           = "/=web", "/=web /api=api"
)

var stories = map[string][]step{
	"the only backend is mistyped": {
		{ingress: onePath, onA: oneBar, a: onePath},
		{ingress: "/=wbe", onA: oneBar, onB: oneBar, a: onePath},
		{ingress: "/new=wbe", onA: oneBar, onB: oneBar, a: onePath},
		{ingress: "/new=wbe", onA: "!web=web", onB: oneBar},
	},
	"one of several is mistyped, and other edits go on": {
		{ingress: twoPaths, onA: twoBars, onB: oneBar, a: twoPaths, b: onePath},
		{ingress: "/=web /api=aip", onA: twoBars, onB: oneBar, a: twoPaths, b: onePath},
		{ingress: "/shop=web /api=aip", onA: twoBars, onB: oneBar, a: "/shop=web /api=api", b: "/shop=web"},
		{ingress: "/shop=web /api=aip", onA: "web=web !api=api", onB: oneBar, a: "/shop=web", b: "/shop=web"},
	},
	"a path is taken out": {
		{ingress: twoPaths + " /x=typo", onA: twoBars, onB: oneBar, a: twoPaths, b: onePath},
		{ingress: "/api=api /x=typo", onA: twoBars, onB: oneBar, a: "/api=api"},
	},
	"a staged rename is rolled back": {
		{ingress: onePath, onA: oneBar, onB: oneBar, a: onePath, b: onePath},
		{ingress: "/=web2", onA: renamedBar, onB: oneBar, a: "/=web2", b: onePath},
		{ingress: "/=web2", onA: oneBar, onB: oneBar, a: onePath, b: onePath},
		{ingress: "/=web2", onA: renamedBar, onB: renamedBar, a: "/=web2", b: "/=web2"},
	},
	"the path is renamed with the Service": {
		{ingress: twoPaths, onA: twoBars, onB: oneBar, a: twoPaths, b: onePath},
		{ingress: "/v2=web2 /api=api", onA: "web=web2 api=api", onB: oneBar, a: "/v2=web2 /api=api", b: onePath},
	},
	"the Service is renamed before the Ingress": {
		{ingress: onePath, onA: oneBar, a: onePath},
		{ingress: onePath, onA: renamedBar, a: onePath},
		{ingress: "/=web2", onA: renamedBar, a: "/=web2"},
	},
	"the Bar leaves a cluster between the two renames": {
		{ingress: onePath, onA: oneBar, onB: oneBar, a: onePath, b: onePath},
		{ingress: onePath, onA: renamedBar, onB: renamedBar, a: onePath, b: onePath},
		{ingress: "/=web2", onA: renamedBar, a: "/=web2"},
	},
	"two paths match the same requests": {
		{ingress: "/=api /=web", onA: oneBar, a: onePath},
	},
}

func TestABackendThatIsNotFoundIsNoOrder(t *testing.T) {
	for name, steps := range stories {
		t.Run(name, func(t *testing.T) {
			g, works := NewWithT(t), work.Set{}
			for i, st := range steps {
				carryOut(works, newPlan(st.snapshot(works, nil)))
				g.Expect([]string{describe(works["a"]), describe(works["b"])}).To(Equal([]string{st.a, st.b}), "step %d", i)
				g.Expect(newPlan(st.snapshot(works, nil)).changes).To(BeEmpty(), "step %d does not settle", i)
			}
		})
	}
}

func TestPathsLeaveWithABarWhoseOrderIsAlreadyCleared(t *testing.T) {
	g, works := NewWithT(t), work.Set{}
	carryOut(works, newPlan(step{ingress: twoPaths, onA: twoBars}.snapshot(works, nil)))
	ordered := sets.New(route{"a", "api"})
	g.Expect(newPlan(step{ingress: twoPaths, onA: twoBars}.snapshot(works, ordered)).ordered).To(BeEmpty(), "the order was taken back")

	p := newPlan(step{ingress: twoPaths, onA: oneBar}.snapshot(works, ordered))
	g.Expect(p.drops).To(BeTrue())
	carryOut(works, p)
	g.Expect(describe(works["a"])).To(Equal(onePath))
}

func TestAnAddressWaitsForTheGraceAndNotForEver(t *testing.T) {
	g := NewWithT(t)
	awaited := func(s *snapshot) {
		s.clusters["a"].Connected, s.clusters["a"].Reason = false, api.ReasonAwaitingHeartbeat
	}
	onlyB := ConsistOf(HaveField("Hostname", "b.example"))
	g.Expect(addresses(edited([]edit{awaited}))).To(HaveLen(2))
	g.Expect(addresses(edited([]edit{awaited, unlisted}))).To(onlyB)
	g.Expect(addresses(edited([]edit{lose("api", time.Minute)}))).To(HaveLen(2), "its other path serves")
	loseAll := func(s *snapshot) {
		delete(s.backends, route{"a", "api"})
		delete(s.backends, route{"a", "web"})
		s.delay = 0
	}
	g.Expect(addresses(edited([]edit{loseAll}))).To(onlyB)
}
