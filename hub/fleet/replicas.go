package fleet

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Replicas says where a spread Bar's replicas are.
type Replicas struct {
	// Total is the spec's.
	Total int32 `json:"total"`
	// Ready is how many pods are available on the clusters that are heard from. If that is not known it is
	// nil, Doubt says why, and the rest is what the hub last reported.
	Ready *int32 `json:"ready,omitempty"`
	Doubt string `json:"doubt,omitempty"`
	// Unplaced is how many of the total no cluster can take, whether for now or because of the maximums.
	Unplaced int32 `json:"unplaced,omitempty"`
	// Shares are in cluster order. Unlisted is for how many more clusters the Bar's status has no room.
	Shares   []Share `json:"shares,omitempty"`
	Unlisted int32   `json:"unlisted,omitempty"`
	// Moves are the latest changes to the counts, newest first.
	Moves []api.Move `json:"moves,omitempty"`
}

// Share is one cluster's part of a spread Bar.
type Share struct {
	Cluster string `json:"cluster"`
	// Share is what it runs when all is well, and Wanted what it is to run now.
	Share  int32 `json:"share"`
	Wanted int32 `json:"wanted"`
	// Ready is nil if it is not known how many pods it has available.
	Ready *int32 `json:"ready,omitempty"`
	// Reason and Message say why those differ, or may soon. Either may be empty.
	Reason  api.ShareReason `json:"reason,omitempty"`
	Message string          `json:"message,omitempty"`
	// Until is when that ends by itself, if that is known.
	Until *metav1.Time `json:"until,omitempty"`
}

// addReplicas describes a spread Bar's counts. It needs the Bar's rows. clusters is nil for a reader who may not list them.
func (b *Bar) addReplicas(e *evidence, clusters map[string]*targets.Cluster, stale *Notice) {
	if e.bar.Spec.Spread == nil || b.Deleting {
		return
	}
	status := cmp.Or(e.bar.Status.Spread, &api.SpreadStatus{})
	r := &Replicas{
		Total: ptr.Deref(e.bar.Spec.Replicas, 0), Unplaced: status.Unplaced + status.Shortfall, Doubt: replicaDoubt(e.bar, stale),
		Unlisted: max(0, status.ClusterCount-int32(len(status.Clusters))), //nolint:gosec // At most api.MaxShares.
		Moves:    slices.Clone(status.Moves),
	}
	slices.Reverse(r.Moves)
	ready := status.Ready
	for i := range status.Clusters {
		entry := &status.Clusters[i]
		share := newShare(entry, r.Doubt != "", b.unheard(entry.Name, clusters))
		ready -= entry.Ready - ptr.Deref(share.Ready, 0)
		r.Shares = append(r.Shares, share)
	}
	if r.Unlisted > 0 && e.clusters != nil {
		ready = min(ready, b.reportedPods(e))
	}
	if r.Doubt == "" {
		r.Ready = &ready
	}
	b.Replicas = r
}

// replicaDoubt says why the counts of ready pods in a Bar's status cannot be relied on. It is empty if they can.
func replicaDoubt(bar *api.Bar, stale *Notice) string {
	switch status := bar.Status.Spread; {
	case stale != nil:
		return "the hub's status is not current"
	case observedReady(bar) == nil:
		return unobserved
	case status == nil, status.ClusterCount > 0 && len(status.Clusters) == 0:
		return "the hub has not counted them"
	}
	return ""
}

// unheard reports whether the reader knows that a cluster is not heard from. The Bar's status may not say so yet.
func (b *Bar) unheard(name string, clusters map[string]*targets.Cluster) bool {
	if c := clusters[name]; c != nil {
		return !c.Connected
	}
	row := b.Row(name)
	return row != nil && row.Compliance == api.Unknown
}

// reportedPods adds up the available pods in the BarWorks of the clusters that are heard from.
func (b *Bar) reportedPods(e *evidence) (available int32) {
	for i := range b.Rows {
		row := &b.Rows[i]
		if w := e.works[row.Cluster]; w != nil && row.Counted && e.clusters[row.Cluster].Connected {
			available += ptr.Deref(work.OwnPods(w), api.PodCounts{}).Available
		}
	}
	return available
}

func newShare(entry *api.Share, doubted, unheard bool) Share {
	s := Share{Cluster: entry.Name, Share: entry.Share, Wanted: entry.Wanted}
	if doubted {
		return s
	}
	s.Reason, s.Message, s.Until = entry.Reason, spread.Explain(entry), entry.Until
	switch {
	case entry.Reason == api.ShareSilent, entry.Reason == api.ShareDoubted, entry.Reason == api.ShareLost:
	case unheard && entry.Reason == api.ShareDrained:
	case unheard:
		s.Reason, s.Message, s.Until = api.ShareSilent, "it is not heard from", nil
	default:
		s.Ready = new(entry.Ready)
		if lacking := entry.Wanted - entry.Ready; lacking > 0 && entry.Reason != api.ShareFull && entry.Reason != api.ShareAutoscaled {
			if s.Message != "" {
				s.Message += "; "
			}
			s.Message += text.Count(lacking, "pod") + " not available"
		}
	}
	return s
}
