package delivery

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// Settled is what is kept of a plan that had nothing to do. Until the next change to the Bar, news of
// a few clusters takes a plan for only those, however large the fleet.
type Settled struct {
	// Summary and Next are those that a plan for the whole fleet would have.
	Summary *summary.Input
	Next    time.Time

	snapshot *Snapshot
}

// Settled returns nil unless the plan has nothing to do, and enough clusters for Amend to save work.
// Its snapshot must not be changed afterwards.
func (p *Plan) Settled() *Settled {
	stored := p.History.Find(p.Catalog.Hash) != nil
	if !stored || !fewOf(1, len(p.Slots)) {
		return nil
	}
	return p.settled()
}

// fewOf reports whether two plans for some clusters are less work than one for all.
func fewOf(some, all int) bool { return 2*some < all }

// settled returns nil if anything is left to do, or if one cluster's news could change what another is given.
func (p *Plan) settled() *Settled {
	if p.steps || rollout.PhaseOf(&p.Rollout.RolloutState) != rollout.PhaseComplete || p.Spread != nil || p.departures > 0 {
		return nil
	}
	for i := range p.Slots {
		s := &p.Slots[i]
		if s.Write != nil || s.Hold.Check == CheckTurn {
			return nil
		}
	}
	if p.stalled() || p.needsPerson().Reason != "" || p.waitsFor().Reason != "" {
		return nil
	}
	return &Settled{Summary: p.Summary(), Next: p.Next(), snapshot: p.Snapshot}
}

// Amend brings the summary up to date with a later snapshot. It reports false, and changes nothing,
// if that takes a plan for the whole fleet.
//
// It plans for the clusters that have changed, as they were and as they are. If the two plans differ
// only in those clusters' rows, so would two plans for the whole fleet.
func (s *Settled) Amend(latest *Snapshot) bool {
	due := !s.Next.IsZero() && !latest.Timing.Now.Before(s.Next)
	if due || !sameButForClusters(s.snapshot, latest) {
		return false
	}
	names, sameFleet := changedClusters(s.snapshot, latest)
	if !sameFleet || !fewOf(len(names), len(s.Summary.Rows)) {
		return false
	}
	if len(names) > 0 {
		before, after := planPart(latest, s.snapshot, names), planPart(latest, latest, names)
		if before == nil || after == nil || !sameButForVerdicts(before.Summary, after.Summary) {
			return false
		}
		replaceRows(s.Summary.Rows, after.Summary.Rows)
		s.Next = queue.Soonest(s.Next, after.Next)
	}
	s.snapshot, s.Summary.Now = latest, latest.Timing.Now
	return true
}

// sameButForClusters reports whether two snapshots agree in all but the time, the clusters and their works.
// It compares whatever it does not clear, so a new field needs no line here.
func sameButForClusters(a, b *Snapshot) bool {
	rest := func(s Snapshot) Snapshot {
		world := *s.World
		world.Clusters = nil
		s.World, s.Works, s.Timing, s.Memory = &world, nil, Timing{}, Memory{}
		// The generation stands for the spec. The rest of the status is what the last summary made it.
		s.Bar = &api.Bar{ObjectMeta: metav1.ObjectMeta{UID: s.Bar.UID, Generation: s.Bar.Generation, Annotations: s.Bar.Annotations}}
		return s
	}
	sameState := equality.Semantic.DeepEqual(&a.Bar.Status.Rollout.RolloutState, &b.Bar.Status.Rollout.RolloutState)
	return sameState && a.Catalog == b.Catalog && reflect.DeepEqual(rest(*a), rest(*b))
}

// changedClusters returns the clusters whose description or work differs between two snapshots.
// sameFleet is false if a cluster or a work has come or gone.
func changedClusters(before, after *Snapshot) (names []string, sameFleet bool) {
	described, sameClusters := changedKeys(before.World.Clusters, after.World.Clusters)
	reported, sameWorks := changedKeys(before.Works, after.Works)
	return slices.Compact(slices.Sorted(slices.Values(append(described, reported...)))), sameClusters && sameWorks
}

// changedKeys returns the keys whose values differ, and whether both maps have the same keys.
func changedKeys[M ~map[string]*V, V any](before, after M) (keys []string, sameKeys bool) {
	if reflect.ValueOf(before).UnsafePointer() == reflect.ValueOf(after).UnsafePointer() {
		return nil, true
	}
	for key, is := range after {
		was := before[key]
		if was == nil {
			return nil, false
		}
		if was != is && !reflect.DeepEqual(was, is) {
			keys = append(keys, key)
		}
	}
	return keys, len(before) == len(after)
}

// planPart plans for only some clusters, with their descriptions and works as one snapshot has them.
// It returns nil unless those clusters have all that they should have.
func planPart(latest, from *Snapshot, names []string) *Settled {
	part, world := *latest, *latest.World
	part.World, part.Works, world.Clusters = &world, work.Set{}, map[string]*targets.Cluster{}
	for _, name := range names {
		part.Works[name], world.Clusters[name] = from.Works[name], from.World.Clusters[name]
	}
	maps.DeleteFunc(part.Works, func(_ string, w *api.BarWork) bool { return w == nil })
	maps.DeleteFunc(world.Clusters, func(_ string, c *targets.Cluster) bool { return c == nil })

	slots, selection := Survey(part.Bar, part.World, part.Works)
	p := plan(&part, slots, selection)
	if slices.ContainsFunc(p.Slots, func(s Slot) bool { return s.Wants.Why != 0 }) {
		return nil
	}
	return p.settled()
}

// sameButForVerdicts reports whether two summaries count the same clusters, and agree in all but their rows.
func sameButForVerdicts(a, b *summary.Input) bool {
	sameClusters := slices.EqualFunc(a.Rows, b.Rows, func(x, y summary.Row) bool { return x.Cluster == y.Cluster })
	restOfA, restOfB := *a, *b
	restOfA.Rows, restOfB.Rows = nil, nil
	return sameClusters && reflect.DeepEqual(restOfA, restOfB)
}

// replaceRows puts each new row in the place of its cluster's. rows are in name order.
func replaceRows(rows, news []summary.Row) {
	for _, row := range news {
		i, _ := slices.BinarySearchFunc(rows, row.Cluster, func(r summary.Row, name string) int { return strings.Compare(r.Cluster, name) })
		rows[i] = row
	}
}
