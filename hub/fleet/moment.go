package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// errHubUnread stands for the failure of a shared watch, whose own words may name any tenant's Bar.
var errHubUnread = errors.New("the hub cannot be read")

// Right is leave to do something on the hub. An empty Namespace or Name stands for all.
type Right struct {
	Verb, Group, Resource, Namespace, Name string
}

// BarRight returns the right to use a verb on Bars.
func BarRight(verb, namespace, name string) Right {
	return Right{Verb: verb, Group: api.GroupVersion.Group, Resource: "bars", Namespace: namespace, Name: name}
}

// Reader is someone whose rights can be asked about.
type Reader interface {
	// Has says for each right whether the reader has it.
	Has(ctx context.Context, rights ...Right) ([]bool, error)
}

// Moment is the fleet as one watch has it at one time. Many readers can share it: each gets the
// Snapshot of only the lists that they may read. It is safe for concurrent use.
//
// Only the right to Bars is asked about namespace by namespace. Any other counts if it holds in all.
// Whoever may see a Bar's rows also gets the verdicts that take its Basis to work out.
type Moment struct {
	// base is what the Inputs of all readers draw on.
	base Input
	// gaps are those of a scope that had to be narrowed.
	gaps []Gap
	// sources each have the right that it takes to list them, and what was read of them.
	sources  []source
	rights   []Right
	readings []reading
	// barRights are what a reader who may not list Bars in all namespaces is asked about.
	barRights []Right
	builds    *builds
	// snapshots has a sharedSnapshot for each reach.key.
	snapshots *sync.Map
}

// builds orders the Builds of one watch's Moments, which share their renderers.
type builds struct {
	// underWay is read-locked by each Build, and turn is held by those that must not overlap.
	underWay sync.RWMutex
	turn     sync.Mutex
}

// await returns when the Builds that have begun are done. A server that is short of CPU so has
// fewer Moments, and not the Snapshots of many in memory.
func (b *builds) await() {
	b.underWay.Lock()
	defer b.underWay.Unlock()
}

// sharedSnapshot is the Snapshot of all readers with one reach. The first to get it builds it.
type sharedSnapshot struct {
	reach reach
	get   func() *Snapshot
}

// reach is how much of a Moment a reader may see.
type reach struct {
	// sources says for each of the Moment's whether it may be listed in all namespaces. The first is the Bars.
	sources []bool
	// namespaces are those whose Bars may be listed, if not all may be.
	namespaces []string
}

func (r reach) key() string { return fmt.Sprint(r.sources, r.namespaces) }

func (r reach) allBars() bool { return r.sources[0] }

// newMoment returns a Moment that has yet to be given its Bases, and to be published.
func newMoment(sources []source, rights []Right, readings []reading, gaps []Gap) Moment {
	base := newInput(readings, gaps)
	return Moment{base: *base, gaps: gaps, sources: sources, rights: rights, readings: readings, barRights: barRightsOf(base)}
}

// For returns a reader's Snapshot. Readers with the same rights get the same one. It is that of an
// earlier Moment if only what belongs to other tenants has changed since.
func (m *Moment) For(ctx context.Context, reader Reader) (*Snapshot, error) {
	r, err := m.reachOf(ctx, reader)
	if err != nil {
		return nil, err
	}
	key := r.key()
	shared, found := m.snapshots.Load(key)
	if !found {
		shared, _ = m.snapshots.LoadOrStore(key, sharedSnapshot{r, sync.OnceValue(func() *Snapshot { return m.build(r) })})
	}
	return shared.(sharedSnapshot).get(), nil
}

// snapshotsDespite returns those of a Moment's Snapshots that a change leaves as they are. After a common one, m may be nil.
func (m *Moment) snapshotsDespite(c change) *sync.Map {
	kept := &sync.Map{}
	if c.common {
		return kept
	}
	for key, shared := range m.snapshots.Range {
		if r := shared.(sharedSnapshot).reach; !r.allBars() && !c.tenants.HasAny(r.namespaces...) {
			kept.Store(key, shared)
		}
	}
	return kept
}

// barRightsOf returns the right to list Bars in each namespace that has one or a BarWork, in order.
func barRightsOf(in *Input) (rights []Right) {
	namespaces := sets.New[string]()
	for i := range in.Bars {
		namespaces.Insert(in.Bars[i].Namespace)
	}
	for _, w := range in.held {
		namespaces.Insert(w.Spec.Source.Namespace)
	}
	for _, namespace := range sets.List(namespaces) {
		rights = append(rights, BarRight("list", namespace, ""))
	}
	return rights
}

func (m *Moment) reachOf(ctx context.Context, reader Reader) (r reach, err error) {
	if r.sources, err = reader.Has(ctx, m.rights...); err != nil || r.allBars() {
		return r, err
	}
	has, err := reader.Has(ctx, m.barRights...)
	for i := range has {
		if has[i] {
			r.namespaces = append(r.namespaces, m.barRights[i].Namespace)
		}
	}
	return r, err
}

// whole returns the Input of everything that the watch has read.
func (m *Moment) whole() *Input { return &m.base }

// build makes a Snapshot. Those of all Bars take turns, since each is large, as do those that render.
func (m *Moment) build(r reach) *Snapshot {
	m.builds.underWay.RLock()
	defer m.builds.underWay.RUnlock()
	if r.allBars() || m.renders(r.namespaces) {
		m.builds.turn.Lock()
		defer m.builds.turn.Unlock()
	}
	return Build(m.narrow(r))
}

// renders reports whether a Bar in some namespaces has renderers, which are not safe for concurrent use.
func (m *Moment) renders(namespaces []string) bool {
	for bar, basis := range m.base.Bases {
		if basis.renderers != nil && slices.Contains(namespaces, bar.Namespace) {
			return true
		}
	}
	return false
}

// narrow returns the Input of what is within a reach.
func (m *Moment) narrow(r reach) *Input {
	gaps := m.gaps
	if !r.allBars() {
		gaps = []Gap{onlyIn(r.namespaces)}
	}
	readings := make([]reading, len(m.readings))
	for i := range m.sources {
		switch s := &m.sources[i]; {
		case !r.sources[i] && s.part != "":
			readings[i].gap = s.forbiddenGap()
		case s.part == PartClusters, s.part == PartHeartbeats:
			readings[i].gap = m.readings[i].gap // The objects are the base's.
		case r.allBars():
			readings[i] = m.readings[i]
		default:
			readings[i] = m.readings[i].within(r.namespaces)
		}
	}
	in := newInput(readings, gaps)
	in.Now, in.Lost = m.base.Now, m.base.Lost
	if in.Lost != nil && !r.allBars() {
		in.Lost = errHubUnread
	}
	if !in.lacks(PartClusters) {
		in.Clusters = m.base.Clusters
	}
	if !in.lacks(PartHeartbeats) {
		in.Heartbeats = m.base.Heartbeats
	}
	if !in.lacks(PartRows) && !in.lacks(PartClusters) {
		in.Bases = m.base.Bases
	}
	return in
}

// within returns a reading without what belongs to the tenants of other namespaces, which are sorted.
func (r reading) within(namespaces []string) reading {
	kept := reading{gap: r.gap}
	for _, obj := range r.objects {
		tenant, owned := tenantOf(obj)
		if _, found := slices.BinarySearch(namespaces, tenant); found || !owned {
			kept.objects = append(kept.objects, obj)
		}
	}
	return kept
}

// tenantOf returns the namespace of the Bars that an object is about. What is about clusters has none.
func tenantOf(obj any) (namespace string, owned bool) {
	switch obj := obj.(type) {
	case *api.BarWork:
		return obj.Spec.Source.Namespace, true
	case *api.Bar, *networkingv1.Ingress, *clusterv1beta2.ManagedClusterSetBinding,
		*clusterv1beta1.Placement, *clusterv1beta1.PlacementDecision:
		return obj.(client.Object).GetNamespace(), true
	}
	return "", false
}

// onlyIn is the gap of a reader who may list the Bars of only some namespaces.
func onlyIn(namespaces []string) Gap {
	const prefix = "you may not list Bars in all namespaces, "
	if len(namespaces) == 0 {
		return Gap{PartNamespaces, prefix + "nor in any that has one: ask for the role barkeep-view"}
	}
	return Gap{PartNamespaces, prefix + "so only those in " + text.Names(namespaces) + " are shown"}
}
