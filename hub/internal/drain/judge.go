package drain

import (
	"cmp"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// preview says how a drain would end.
func (v *view) preview() Bar {
	if v.gone() {
		return v.verdict(Done, "")
	}
	if why := cmp.Or(v.frozen(), v.held()); why != "" {
		v.row.Stuck = v.row.Count
		return v.verdict(Blocked, why)
	}
	homeless, why := v.homeless(v.end.Unplaced)
	v.row.Stuck = min(homeless, v.row.Count)
	if v.entry.Name != "" {
		v.row.Stuck = min(v.row.Stuck, v.entry.Wanted) // Another drained cluster may be the one that keeps them.
	}
	if v.row.Stuck > 0 && !v.slot.Connected && v.end.Unplaced == 0 {
		v.row.Stuck = 0 // Its own replicas have a place, and the total is still not covered.
		return v.verdict(Blocked, why)
	}
	if v.row.Stuck > 0 {
		return v.verdict(Blocked, nowhere(v.row.Stuck, why))
	}
	return v.verdict(Moving, v.failingElsewhere())
}

// leaving says how far a drain is. A Bar is Blocked only once all that can move has moved.
func (v *view) leaving() Bar {
	switch frozen := v.frozen(); {
	case v.gone() && (v.seen() || frozen != ""):
		return v.verdict(Done, "")
	case frozen != "":
		v.row.Stuck = v.row.Count
		return v.verdict(Blocked, frozen)
	case !v.seen():
		return v.verdict(Moving, "the hub has not seen the drain yet")
	}
	all, lasting := v.provenElsewhere()
	homeless, why := v.homeless(v.bar.Status.Spread.Unplaced)
	state := Moving
	if lasting >= v.row.Total-homeless {
		state = Blocked
	}
	if held := v.held(); held != "" {
		v.row.Stuck = v.row.Count
		return v.verdict(state, held)
	}
	if homeless == 0 || all >= v.row.Total {
		return v.verdict(Moving, v.awaited())
	}
	// The hub lowers the count for as long as there are pods to spare.
	if v.entry.Name != "" && v.slot.Connected && (all+v.proven(v.slot.Name) > v.row.Total || summary.Report(v.slot.Has) == nil) {
		state = Moving
	}
	v.row.Stuck = min(homeless, v.row.Count)
	return v.verdict(state, nowhere(cmp.Or(v.row.Stuck, homeless), why))
}

// gone reports whether the replicas run elsewhere. A silent cluster keeps its order, so its own pods are not waited for.
func (v *view) gone() bool {
	pods := v.pods(v.slot.Name)
	if v.slot.Connected && (v.row.Count > 0 || pods == nil || *pods != api.PodCounts{}) {
		return false
	}
	all, _ := v.provenElsewhere()
	return all >= v.row.Total || v.row.Share == 0 && v.row.Count == 0
}

// seen reports whether the Bar's status takes the drain into account.
func (v *view) seen() bool {
	if !v.current() {
		return false
	}
	status := v.bar.Status.Spread
	if entry := spread.Find(status, v.slot.Name); entry != nil {
		return entry.Reason == api.ShareDrained
	}
	// A status lists drained clusters before all others, so it leaves one out only if it is full of them.
	undrained := func(e api.Share) bool { return e.Reason != api.ShareDrained }
	return v.entry.Name == "" || len(status.Clusters) == api.MaxShares && !slices.ContainsFunc(status.Clusters, undrained)
}

// awaited says what a drain waits for, if the figures do not show it.
func (v *view) awaited() string {
	if v.entry.Name == "" && v.slot.Connected {
		return v.slot.Name + " is no longer selected, so the Bar is removed from it"
	}
	var silent []string
	for _, other := range v.others() {
		if other.Reason == api.ShareSilent && v.count(other.Name) > 0 {
			silent = append(silent, other.Name)
		}
	}
	if len(silent) > 0 {
		return "waiting until " + text.Names(silent) + " is heard from or failed over"
	}
	for _, problem := range v.bar.Status.Problems {
		holds := problem.Reason == api.ReasonVariableFailed || problem.Reason == api.ReasonOverrideFailed ||
			problem.Reason == api.ReasonAgentTooOld || problem.Reason == api.ReasonSendFailed
		if holds && slices.Contains(problem.Clusters, v.slot.Name) {
			return summary.Describe(problem)
		}
	}
	return v.failingElsewhere()
}

// failingElsewhere tells of the first cluster that is to run replicas and is failing, as one does that is paused or crashes.
func (v *view) failingElsewhere() string {
	for _, other := range v.others() {
		row := summary.Assess(v.world.Clusters[other.Name], v.works[other.Name], "")
		if other.Wanted > 0 && row.Compliance == api.NonCompliant {
			return other.Name + " is failing with " + row.Reason + ", which may hold the drain up: " + v.seeStatus()
		}
	}
	return ""
}

// returning says how far the cluster has its share back.
func (v *view) returning() Bar {
	// Only the hub knows all that holds a cluster.
	entry := cmp.Or(spread.Find(v.bar.Status.Spread, v.slot.Name), &v.entry)
	seen := v.current() && entry.Reason != api.ShareDrained
	switch frozen := v.frozen(); {
	case v.proven(v.slot.Name) >= v.row.Share && (seen || frozen != ""):
		return v.verdict(Done, "")
	case frozen != "":
		return v.verdict(Blocked, frozen)
	case !seen:
		return v.verdict(Moving, "the hub has not seen the end of the drain yet")
	case !v.slot.Connected:
		return v.verdict(Blocked, v.slot.Name+" is not heard from: "+v.seeStatus())
	case entry.Reason == api.ShareHeld, entry.Reason == api.ShareAutoscaled, entry.Reason == api.ShareFull && entry.Until == nil:
		return v.verdict(Blocked, spread.Explain(entry)+"; "+v.seeStatus())
	}
	return v.verdict(Moving, "")
}
