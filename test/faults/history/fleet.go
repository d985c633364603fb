package history

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// applications is the fleet at one point of a history with any number of Bars. Bars and works go by the Bar's name.
type applications struct {
	namespace string
	bars      map[string]*api.Bar
	// views holds the versions of each Bar that the hub may still act on: those from the generation that it has observed.
	views map[string][]*api.Bar
	// asked holds what each generation of a Bar asked for.
	asked     map[generation]steps
	revisions sets.Set[string]
	sites     map[string]*site
	// These are nil if they do not exist.
	grant   *api.BarGrant
	secret  *corev1.Secret
	ingress *networkingv1.Ingress
	// grants counts how often the namespace has been given the level Cluster, and restarts each Bar's requests to restart.
	grants   int
	restarts map[string]int
}

// site is one managed cluster.
type site struct {
	labels, annotations map[string]string
	// bound is true if it is in a set that is bound to the namespace, and invited once a Bar has selected it too.
	bound, invited bool
	// agent is the latest BarAgent, and oldAgent true until that has had a feature.
	agent    *api.BarAgent
	oldAgent bool
	works    map[string]*api.BarWork
	applied  map[string]*api.AppliedBar
	// received holds all that the agent has ever been asked for.
	received []steps
	// pending holds the specs of each Bar that the agent may still act on: those from the one that it last reported on.
	pending map[string][]steps
	objects map[string]client.Object
	// proven holds the parts that have been healthy, and started the Job that first ran each content.
	proven  sets.Set[part]
	started map[part]types.UID
	// restarted holds how many restarts a Bar had asked for when its pods were last restarted.
	restarted map[string]int
}

// A judge is shown each event with the state before it, and says what is wrong with it, if anything.
type judge func(*applications, Event) (Check, string)

// replay returns the state in which a history ends, and what the judges have objected to on the way.
func (h *History) replay(judges ...judge) (*applications, []Violation) {
	s := &applications{
		namespace: h.Namespace, bars: map[string]*api.Bar{}, views: map[string][]*api.Bar{}, asked: map[generation]steps{},
		revisions: sets.New[string](), sites: map[string]*site{}, restarts: map[string]int{},
	}
	for name, labels := range h.Clusters {
		s.sites[name] = &site{
			labels: labels, bound: !slices.Contains(h.Unbound, name),
			works: map[string]*api.BarWork{}, applied: map[string]*api.AppliedBar{}, pending: map[string][]steps{},
			objects: map[string]client.Object{}, proven: sets.New[part](), started: map[part]types.UID{}, restarted: map[string]int{},
		}
	}
	var found []Violation
	for _, e := range h.Events {
		for _, see := range judges {
			if check, wrong := see(s, e); wrong != "" {
				found = append(found, Violation{check, fmt.Sprintf("%s, at %s", wrong, e)})
			}
		}
		if e.Cluster == Hub {
			s.apply(e)
		} else {
			s.sites[e.Cluster].apply(e, s.restarts)
		}
	}
	return s, found
}

func (on *site) selectedBy(bar *api.Bar) bool {
	return on.bound && wants(bar, &cluster{labels: on.labels})
}

// newSpec returns the BarWork of an event in which the hub gives it a spec, or else nil. before is what it replaces, or nil.
func (s *applications) newSpec(e Event) (before, after *api.BarWork) {
	after, isWork := e.Object.(*api.BarWork)
	if !isWork || e.Gone || e.ByHand {
		return nil, nil
	}
	before = s.sites[after.Namespace].works[after.Spec.Source.Name]
	if before != nil && before.Generation == after.Generation {
		return nil, nil
	}
	return before, after
}

func (s *applications) apply(e Event) {
	switch o := e.Object.(type) {
	case *api.Bar:
		s.applyBar(o, e.Gone)
	case *api.BarWork:
		store(s.sites[o.Namespace].works, o.Spec.Source.Name, o, e.Gone)
	case *appsv1.ControllerRevision:
		if s.revisions.Insert(o.Name); e.Gone {
			s.revisions.Delete(o.Name)
		}
	case *api.BarGrant:
		if levelOf(s.grant) != api.LevelCluster && levelOf(o) == api.LevelCluster {
			s.grants++
		}
		s.grant = unlessGone(e, o)
	case *corev1.Secret:
		s.secret = unlessGone(e, o)
	case *networkingv1.Ingress:
		s.ingress = unlessGone(e, o)
	case *clusterv1.ManagedCluster:
		s.sites[o.Name].annotations = o.Annotations
	case *api.BarAgent:
		on := s.sites[o.Namespace]
		on.oldAgent = (on.agent == nil || on.oldAgent) && len(o.Status.Features) == 0
		on.agent = o
	}
}

func (s *applications) applyBar(bar *api.Bar, gone bool) {
	if before := s.bars[bar.Name]; before != nil && before.Annotations[api.AnnotationRestart] != bar.Annotations[api.AnnotationRestart] {
		s.restarts[bar.Name]++
	}
	store(s.bars, bar.Name, bar, gone)
	s.views[bar.Name] = slices.DeleteFunc(append(s.views[bar.Name], bar), func(view *api.Bar) bool {
		return view.UID != bar.UID || view.Generation < bar.Status.ObservedGeneration
	})
	if key := (generation{bar.UID, bar.Generation}); s.asked[key] == nil {
		s.asked[key] = stepsAskedBy(bar)
	}
	for _, on := range s.sites {
		on.invited = on.invited || on.selectedBy(bar)
	}
}

func (on *site) apply(e Event, restarts map[string]int) {
	if applied, ok := e.Object.(*api.AppliedBar); ok {
		on.applyRecord(applied, e.Gone)
		return
	}
	p := partOf(e.Object)
	if podsOf(templateOf(on.objects[p.ref()])).restart != podsOf(templateOf(e.Object)).restart {
		on.restarted[p.name] = restarts[p.name]
	}
	store(on.objects, p.ref(), e.Object, e.Gone)
	if healthy(e.Object) {
		on.proven.Insert(p)
	}
	job, isJob := e.Object.(*batchv1.Job)
	if !isJob {
		return
	}
	if job.Status.StartTime != nil && on.started[p] == "" {
		on.started[p] = job.UID
	}
	// A Job that leaves its Bar runs again if it returns.
	if _, held := on.holder(func(asked steps) bool { return asked.has(p.ref()) }); e.Gone && !held {
		maps.DeleteFunc(on.started, func(ran part, _ types.UID) bool { return ran.ref() == p.ref() })
	}
}

func (on *site) applyRecord(applied *api.AppliedBar, gone bool) {
	bar := applied.Spec.Source.Name
	var asked steps
	if applied.Spec.State == api.StatePresent {
		asked = stepsIn(&applied.Spec)
	}
	before := on.applied[bar]
	if before == nil {
		on.pending[bar] = []steps{nil}
	}
	if before == nil || before.Generation != applied.Generation {
		on.received, on.pending[bar] = append(on.received, asked), append(on.pending[bar], asked)
	}
	if current(applied) {
		on.pending[bar] = []steps{asked}
	}
	store(on.applied, bar, applied, gone)
}

// holder returns a Bar that holds something in every spec that the agent may be acting on.
func (on *site) holder(holds func(steps) bool) (bar string, found bool) {
	for bar := range on.applied {
		if every(on.pending[bar], holds) {
			return bar, true
		}
	}
	return "", false
}

// every reports whether there are some values, and something is true of them all.
func every[T any](values []T, holds func(T) bool) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(value T) bool { return !holds(value) })
}

func store[T any](all map[string]T, key string, value T, gone bool) {
	if gone {
		delete(all, key)
	} else {
		all[key] = value
	}
}
