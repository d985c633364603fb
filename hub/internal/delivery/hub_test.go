package delivery_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	testingclock "k8s.io/utils/clock/testing"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// The hub's timers in these tests.
const (
	removalDelay = 30 * time.Second
	trustAfter   = 30 * time.Second
	grace        = 90 * time.Second
	deadline     = 10 * time.Minute
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// fleet is a hub with one Bar, and its clusters. The plan, the renderer and the code that writes
// BarWorks and revisions are the real ones.
type fleet struct {
	now      time.Time
	bar      *api.Bar
	clusters []*cluster
	server   *server
	vault    vault
	// configLost stalls the Bar, as the loss of a synced ConfigMap does.
	configLost bool
	// podSecurity is the hub namespace's level. A change shows with the next edit.
	podSecurity string
	// pins holds when each pin ends, or zero.
	pins map[string]time.Time
	// others are the namespace's other Bars. It is nil in a fleet without dependencies.
	others    map[string]*otherBar
	protected bool

	// What the hub controller loses when it restarts.
	listening time.Time
	memory    delivery.Memory
	catalog   *delivery.Catalog
	rendered  int64
	settled   *delivery.Settled

	// plan is the latest.
	plan *delivery.Plan
	// amendments counts the statuses that a plan for only some clusters has got right.
	amendments int
	// tamper, if set, changes each snapshot before it is planned with.
	tamper func(*delivery.Snapshot)
	// inspect, if set, sees each plan's writes before they are made.
	inspect func(work.Changes)
	// onStart, if set, is called as an agent starts a change to running pods.
	onStart func(*cluster)
}

func newFleet(spec api.BarSpec) *fleet {
	bar := &api.Bar{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1, Annotations: map[string]string{}}}
	bar.Spec = spec
	return &fleet{
		now: epoch, listening: epoch.Add(-grace), bar: bar, pins: map[string]time.Time{},
		server: &server{works: work.Set{}, specs: map[string]api.WorkSpec{}, refuses: map[string]bool{}},
	}
}

func (f *fleet) edit(change func(*api.BarSpec)) {
	change(&f.bar.Spec)
	f.bar.Generation++
}

func (f *fleet) restartHub() {
	f.server.struck.add(hubCrash)
	f.listening, f.memory, f.catalog, f.settled = f.now, delivery.Memory{}, nil, nil
}

func (f *fleet) state() *api.RolloutState { return &f.bar.Status.Rollout.RolloutState }

func (f *fleet) cluster(name string) *cluster {
	return f.clusters[slices.IndexFunc(f.clusters, func(c *cluster) bool { return c.name == name })]
}

func (f *fleet) snapshot() *delivery.Snapshot {
	if f.catalog == nil || f.rendered != f.bar.Generation {
		spec := f.bar.Spec.DeepCopy()
		f.catalog, f.rendered = delivery.NewCatalog(f.bar, render.NewRevision(spec, nil), f.podSecurity), f.bar.Generation
	}
	everything := clusterv1beta2.ManagedClusterSelector{SelectorType: clusterv1beta2.LabelSelector, LabelSelector: &metav1.LabelSelector{}}
	global := metav1.ObjectMeta{Name: "global"}
	s := &delivery.Snapshot{
		Bar: f.bar.DeepCopy(), Catalog: f.catalog, History: slices.Clone(f.server.history),
		Works: maps.Clone(f.server.works), Memory: f.memory, Secrets: f.vault.read(), Siblings: f.siblings(),
		World: &targets.World{
			Clusters: map[string]*targets.Cluster{},
			Sets:     []clusterv1beta2.ManagedClusterSet{{ObjectMeta: global, Spec: clusterv1beta2.ManagedClusterSetSpec{ClusterSelector: everything}}},
			Bindings: []clusterv1beta2.ManagedClusterSetBinding{{ObjectMeta: global, Spec: clusterv1beta2.ManagedClusterSetBindingSpec{ClusterSet: "global"}}},
		},
		Timing: delivery.Timing{
			Now: f.now, Calm: f.listening.Add(grace), Timeout: grace, RemovalDelay: removalDelay, TrustAfter: trustAfter,
			Heard: func(name string) time.Time { return f.cluster(name).heardAt },
		},
	}
	for _, c := range f.clusters {
		s.World.Clusters[c.name] = c.describe(f.now, s.Timing.Calm)
	}
	if f.protected {
		s.World.Grant = &api.BarGrant{Spec: api.BarGrantSpec{Protect: true}}
	}
	if f.configLost {
		s.Stall = summary.Cause{Reason: api.ReasonConfigMapMissing, Message: "a ConfigMap is gone"}
	}
	if f.tamper != nil {
		f.tamper(s)
	}
	return s
}

// reconcile is one pass of the hub, in the reconciler's order. It reports whether anything was written.
// With crash it makes only its first write to a BarWork, stores no status after that, and restarts.
func (f *fleet) reconcile(crash bool) bool {
	before := f.bar.Status
	s := f.snapshot()
	f.plan = delivery.New(s)
	f.checkAmendment()
	store := func() { f.bar.Status = summary.Status(f.bar, f.plan.Summary()) }
	recordHistory := sync.OnceFunc(func() {
		if s.Stall.Reason == "" {
			must(s.History.Record(context.Background(), f.server, f.bar, s.Catalog.Revision, s.Catalog.Hash))
		}
		must(s.History.MarkRolledOut(context.Background(), f.server, f.plan.Superseded(), &f.plan.Rollout.RolloutState))
	})
	if f.plan.Decisive() {
		recordHistory()
		store()
	}
	changes := f.plan.Changes()
	if f.inspect != nil {
		f.inspect(whole(changes))
	}
	if crash && len(changes) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(changes)))
		changes = work.Changes{first: changes[first]}
	}
	out := work.NewStore(f.server, f.server, testingclock.NewFakePassiveClock(f.now)).Apply(context.Background(), s.Works, changes)
	f.server.works = s.Works
	if crash {
		f.restartHub()
		return true
	}
	f.memory = f.plan.Record(out)
	recordHistory()
	store()
	return len(out.Done) > 0 || !equality.Semantic.DeepEqual(before, f.bar.Status)
}

// whole returns changes with the manifests that the plan leaves to be rendered as they are written.
func whole(changes work.Changes) work.Changes {
	changes = maps.Clone(changes)
	for name, change := range changes {
		if change.Put != nil && change.Put.Complete != nil {
			change.Put = new(*change.Put)
			change.Put.Complete(&change.Put.Spec)
			changes[name] = change
		}
	}
	return changes
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// server stands for the hub's API server, as far as BarWorks and revisions are written to it.
type server struct {
	client.Client
	mu sync.Mutex
	// works are as the hub's cache has them, and specs whole, as the agents read them.
	works   work.Set
	specs   map[string]api.WorkSpec
	history revision.History
	// refuses are the clusters whose BarWorks cannot be written.
	refuses map[string]bool
	// struck counts the fleet's faults. It is kept here since writes are made side by side, under mu.
	struck strikes
	// writes counts those to BarWorks, and onStore, if set, sees each that brings a new spec.
	writes  int
	onStore func(cluster string, before, after *api.WorkSpec)
}

func (s *server) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	w, spec := obj.(*api.BarWork), s.specs[key.Namespace]
	s.works[key.Namespace].DeepCopyInto(w)
	spec.DeepCopyInto(&w.Spec)
	return nil
}

func (s *server) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	return s.write(obj)
}

func (s *server) Update(_ context.Context, obj client.Object, _ ...client.UpdateOption) error {
	return s.write(obj)
}

func (s *server) Patch(_ context.Context, obj client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return s.write(obj)
}

func (s *server) Delete(_ context.Context, obj client.Object, _ ...client.DeleteOption) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.specs, obj.GetNamespace())
	return nil
}

func (s *server) write(obj client.Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r, ok := obj.(*appsv1.ControllerRevision); ok {
		others := slices.DeleteFunc(slices.Clone(s.history), func(e revision.Entry) bool { return e.Name == r.Name })
		s.history = slices.SortedFunc(slices.Values(append(others, revision.Entry{ControllerRevision: *r})),
			func(a, b revision.Entry) int { return int(a.Revision - b.Revision) })
		return nil
	}
	w := obj.(*api.BarWork)
	s.struck.meet(refusedWrites, w.Namespace, s.refuses[w.Namespace])
	if s.refuses[w.Namespace] {
		return errors.New("exceeded quota")
	}
	stored := s.specs[w.Namespace]
	if w.Spec.Manifests == nil { // A patch leaves them as they are, and the answer has them.
		w.Spec.Manifests, w.Spec.Secrets = stored.Manifests, stored.Secrets
	}
	if !w.Spec.IssuedAt.Equal(&stored.IssuedAt) {
		w.Generation++
		if s.onStore != nil {
			s.onStore(w.Namespace, &stored, &w.Spec)
		}
	} else if !w.Spec.NotAfter.Equal(stored.NotAfter) || !equality.Semantic.DeepEqual(w.Spec.Trial, stored.Trial) {
		w.Generation++
	}
	s.writes++
	s.specs[w.Namespace] = w.Spec
	return nil
}
