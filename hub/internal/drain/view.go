package drain

import (
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// view is one spread Bar as seen from one cluster. Its counts come from the BarWorks, since a status lists only some clusters.
type view struct {
	bar   *api.Bar
	world *targets.World
	works work.Set
	// slot is the cluster's, and has a BarWork.
	slot delivery.Slot
	// end is where the counts will end, and entry is the cluster's part of that. It is zero if the cluster has no part.
	end   *api.SpreadStatus
	entry api.Share
	// row has the figures, and no verdict.
	row Bar
}

func newView(h *Holding, cluster *targets.Cluster, drained bool, now time.Time) *view {
	v := &view{bar: h.Bar, world: withDrain(h.World, cluster, drained), works: h.Works}
	slots := delivery.Observe(v.bar, v.world, v.works, now)
	v.slot = slots[slices.IndexFunc(slots, func(s delivery.Slot) bool { return s.Name == cluster.Name })]
	v.end = delivery.Foresee(v.bar, v.world, v.works, now)
	v.entry = ptr.Deref(spread.Find(v.end, cluster.Name), api.Share{})
	v.row = Bar{
		Namespace: v.bar.Namespace, Name: v.bar.Name, State: Moving, Total: v.end.Total - v.end.Shortfall, Share: v.entry.Share,
		Count: work.Count(v.slot.Has), ReadyHere: v.entry.Ready, ReadyElsewhere: v.end.Ready - v.entry.Ready,
	}
	for _, other := range v.others() {
		if from := v.count(other.Name); drained && other.Wanted > from && v.world.Clusters[other.Name].Connected {
			v.row.Gains = append(v.row.Gains, Gain{Cluster: other.Name, From: from, To: other.Wanted})
		}
	}
	return v
}

// withDrain returns a copy of a world in which a cluster is drained, or is not.
func withDrain(world *targets.World, cluster *targets.Cluster, drained bool) *targets.World {
	w, c := *world, *cluster
	c.Annotations = map[string]string{}
	maps.Copy(c.Annotations, cluster.Annotations)
	delete(c.Annotations, api.AnnotationDrain)
	if drained {
		c.Annotations[api.AnnotationDrain] = "true"
	}
	w.Clusters = maps.Clone(w.Clusters)
	w.Clusters[c.Name] = &c
	return &w
}

func (v *view) others() []api.Share {
	return slices.DeleteFunc(slices.Clone(v.end.Clusters), func(e api.Share) bool { return e.Name == v.slot.Name })
}

// count returns what a cluster is told to run.
func (v *view) count(cluster string) int32 {
	if w := v.works[cluster]; w != nil && w.Spec.State == api.StatePresent {
		return work.Count(w)
	}
	return 0
}

// pods returns what a cluster that is heard from has reported on its current order, or nil.
func (v *view) pods(cluster string) *api.PodCounts {
	w := v.works[cluster]
	if w == nil || w.Spec.State != api.StatePresent || !v.world.Clusters[cluster].Connected || summary.Report(w) == nil {
		return nil
	}
	return work.OwnPods(w)
}

// proven returns how many of the pods that a cluster is to keep are known to be available.
func (v *view) proven(cluster string) int32 {
	if pods := v.pods(cluster); pods != nil {
		return min(pods.Available, v.count(cluster))
	}
	return 0
}

// provenElsewhere sums proven over the other clusters, and over those of them that are not drained.
func (v *view) provenElsewhere() (all, lasting int32) {
	for _, other := range v.others() {
		proven := v.proven(other.Name)
		all += proven
		if other.Reason != api.ShareDrained {
			lasting += proven
		}
	}
	return all, lasting
}

// current reports whether the Bar's status is about its spec.
func (v *view) current() bool {
	return v.bar.Status.ObservedGeneration == v.bar.Generation && v.bar.Status.Spread != nil
}

func (v *view) verdict(state State, message string) Bar {
	v.row.State, v.row.Message = state, message
	return v.row
}
