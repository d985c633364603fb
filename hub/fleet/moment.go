package fleet

import (
	"context"
	"fmt"
	"slices"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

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
// Snapshot that a watch with their own rights would give. It is safe for concurrent use.
type Moment struct {
	whole Input
	// sources each have the right that it takes to list them, and what was read of them.
	sources  []source
	rights   []Right
	readings []reading
	// building is held during a Build. The Moments of one watch share it, as they do their renderers.
	building *sync.Mutex
	// snapshots has a function that returns a Snapshot for each reach.key.
	snapshots *sync.Map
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

// For returns a reader's Snapshot. Readers with the same rights get the same one.
func (m *Moment) For(ctx context.Context, reader Reader) (*Snapshot, error) {
	r, err := m.reachOf(ctx, reader)
	if err != nil {
		return nil, err
	}
	snapshot, _ := m.snapshots.LoadOrStore(r.key(), sync.OnceValue(func() *Snapshot {
		in := m.narrow(r)
		m.building.Lock()
		defer m.building.Unlock()
		return Build(in)
	}))
	return snapshot.(func() *Snapshot)(), nil
}

func (m *Moment) reachOf(ctx context.Context, reader Reader) (r reach, err error) {
	if r.sources, err = reader.Has(ctx, m.rights...); err != nil || r.allBars() {
		return r, err
	}
	namespaces := sets.New[string]()
	for i := range m.whole.Bars {
		namespaces.Insert(m.whole.Bars[i].Namespace)
	}
	var rights []Right
	for _, namespace := range sets.List(namespaces) {
		rights = append(rights, BarRight("list", namespace, ""))
	}
	has, err := reader.Has(ctx, rights...)
	for i := range has {
		if has[i] {
			r.namespaces = append(r.namespaces, rights[i].Namespace)
		}
	}
	return r, err
}

// narrow returns the Input of what is within a reach.
func (m *Moment) narrow(r reach) *Input {
	if !slices.Contains(r.sources, false) {
		return &m.whole
	}
	var gaps []Gap
	if !r.allBars() {
		gaps = []Gap{onlyIn(r.namespaces)}
	}
	readings := make([]reading, len(m.readings))
	for i := range m.sources {
		switch s := &m.sources[i]; {
		case !r.sources[i] && s.part != "":
			readings[i].gap = s.forbiddenGap()
		case r.allBars():
			readings[i] = m.readings[i]
		default:
			readings[i] = m.readings[i].within(r.namespaces)
		}
	}
	in := newInput(readings, gaps)
	in.Now, in.Lost = m.whole.Now, m.whole.Lost
	if !in.lacks(PartRows) && !in.lacks(PartClusters) {
		in.Bases = m.whole.Bases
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
func tenantOf(obj runtime.Object) (namespace string, owned bool) {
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
