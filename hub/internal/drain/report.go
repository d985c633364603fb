// Package drain judges how far the replicas of spread Bars have left a cluster, or have come back to it. It does no I/O.
package drain

import (
	"cmp"
	"slices"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// Input is what one cluster holds.
type Input struct {
	Cluster *targets.Cluster
	Held    []Holding
	Now     time.Time
}

// Holding is one Bar that has a BarWork on the cluster.
type Holding struct {
	// Work is that BarWork, and Bar is nil if it no longer exists.
	Work *api.BarWork
	Bar  *api.Bar
	// World and Works, which must be condensed, are needed only if the Bar Moves.
	World *targets.World
	Works work.Set
}

// Moves reports whether a drain moves the Bar's replicas.
func (h *Holding) Moves() bool { return h.whyItStays() == "" }

func (h *Holding) whyItStays() string {
	switch {
	case h.Bar == nil:
		return "the Bar no longer exists: see `barkeep prune`"
	case h.Bar.DeletionTimestamp != nil:
		return "it is being deleted"
	case h.Bar.Spec.Spread == nil:
		return "it has no spread"
	case h.Bar.Spec.RemediationAction == api.Inform:
		return "it only informs"
	case h.Work.Spec.State == api.StateReleased:
		return "it is released here, so its pods are no longer managed"
	}
	return ""
}

// Report says where a drain or an undrain stands. Its lists are in order of namespace and name.
type Report struct {
	Cluster string `json:"cluster"`
	// Silent is true if the cluster is not heard from, so that its pods may run whatever it is told.
	Silent bool  `json:"silent,omitempty"`
	Bars   []Bar `json:"bars"`
	// Staying are the Bars that a drain leaves as they are.
	Staying []Staying `json:"staying,omitempty"`
}

// Bar is one spread Bar's part of a Report.
type Bar struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	State     State  `json:"state"`
	// Total is how many pods the fleet must have ready, and Share the cluster's part when it is not drained.
	Total int32 `json:"total"`
	Share int32 `json:"share"`
	// Count is what the cluster is told to run.
	Count          int32 `json:"count"`
	ReadyHere      int32 `json:"readyHere"`
	ReadyElsewhere int32 `json:"readyElsewhere"`
	// Gains are the counts that are still to rise on other clusters.
	Gains []Gain `json:"gains,omitempty"`
	// Stuck is how many of Count cannot leave.
	Stuck int32 `json:"stuck,omitempty"`
	// Message says what it waits for, or what stops it and how to mend that.
	Message string `json:"message,omitempty"`
}

// Gain is a count that rises.
type Gain struct {
	Cluster string `json:"cluster"`
	From    int32  `json:"from"`
	To      int32  `json:"to"`
}

// Staying is a Bar that does not move.
type Staying struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Message   string `json:"message"`
}

// State is how far one Bar is.
type State string

// The states.
const (
	// Moving is worth waiting for.
	Moving State = "Moving"
	// Done has its replicas where they were asked to go.
	Done State = "Done"
	// Blocked has moved all that can move.
	Blocked State = "Blocked"
)

// Names returns the Bars that are in a state, as namespace/name.
func (r *Report) Names(state State) []string {
	var names []string
	for _, b := range r.Bars {
		if b.State == state {
			names = append(names, b.Namespace+"/"+b.Name)
		}
	}
	return names
}

// Settled reports whether there is nothing left to wait for.
func (r *Report) Settled() bool { return len(r.Names(Moving)) == 0 }

// Preview says what a drain would do, whether or not the cluster is drained.
func Preview(in *Input) *Report { return in.report(true, (*view).preview) }

// Leaving says how far a drain is.
func Leaving(in *Input) *Report { return in.report(true, (*view).leaving) }

// Returning says how far the cluster has its shares back.
func Returning(in *Input) *Report { return in.report(false, (*view).returning) }

func (in *Input) report(drained bool, judge func(*view) Bar) *Report {
	r := &Report{Cluster: in.Cluster.Name, Silent: !in.Cluster.Connected, Bars: []Bar{}}
	sorted := slices.SortedFunc(slices.Values(in.Held), func(a, b Holding) int {
		x, y := a.Work.Spec.Source, b.Work.Spec.Source
		return cmp.Or(cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Name, y.Name))
	})
	for _, h := range sorted {
		switch source := h.Work.Spec.Source; {
		case !h.Moves() && drained:
			r.Staying = append(r.Staying, Staying{Namespace: source.Namespace, Name: source.Name, Message: h.whyItStays()})
		case h.Moves() && h.Works[r.Cluster] != nil:
			r.Bars = append(r.Bars, judge(newView(&h, in.Cluster, drained, in.Now)))
		}
	}
	return r
}
