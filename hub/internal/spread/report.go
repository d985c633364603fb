package spread

import (
	"cmp"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// report completes the status, and finds the cause of each change.
func (d *decider) report() {
	d.Causes = map[string]api.MoveCause{}
	for _, m := range d.members {
		switch {
		case m.Link != Up, !m.Holds:
		case m.Pods != nil:
			m.entry.Ready = m.Pods.Available
		case !m.Failing:
			m.entry.Ready = m.before.Ready // It is taking a change in.
		}
		if !d.in.Inform {
			m.entry.Reason = m.reason(d.in.Frozen)
		}
		d.Status.Ready += m.entry.Ready
		d.Status.Clusters = append(d.Status.Clusters, m.entry)
	}
	detour := d.detour()
	for _, m := range d.members {
		if m.Holds && m.entry.Wanted != m.Count && !d.in.Inform {
			d.Causes[m.Name] = m.cause(detour)
		}
	}
}

func (m *member) reason(frozen bool) api.ShareReason {
	switch e := &m.entry; {
	case m.Drained:
		return api.ShareDrained
	case m.recovering():
		return api.ShareRecovering
	case e.Lost:
		return api.ShareLost
	case m.doubted:
		return api.ShareDoubted
	case m.Link != Up:
		return api.ShareSilent
	case m.Held, frozen && e.Wanted != m.target:
		return api.ShareHeld
	case e.FullSince != nil:
		return api.ShareFull
	case m.Healthy && m.Pods != nil && m.Pods.Desired != m.Count:
		return api.ShareAutoscaled
	case m.target > e.Share, e.Wanted > e.Share && m.before.Reason == api.ShareCovering:
		return api.ShareCovering
	case e.Wanted > e.Share:
		return api.ShareKept
	}
	return ""
}

// detour returns why some clusters are above their shares. Of several causes it picks the newest, and then the gravest.
func (d *decider) detour() api.MoveCause {
	causes := []api.MoveCause{api.MoveFailover, api.MoveDrain, api.MoveSpill}
	var all, fresh []api.MoveCause
	for _, m := range d.members {
		var cause api.MoveCause
		switch {
		case m.Drained:
			cause = api.MoveDrain
		case m.limit(false) < m.entry.Share:
			cause = api.MoveFailover
		case m.full:
			cause = api.MoveSpill
		}
		if all = append(all, cause); m.entry.Reason != m.before.Reason || m.entry.Until == nil && m.before.Until != nil {
			fresh = append(fresh, cause)
		}
	}
	for _, found := range [][]api.MoveCause{fresh, all} {
		if i := slices.IndexFunc(causes, func(c api.MoveCause) bool { return slices.Contains(found, c) }); i >= 0 {
			return causes[i]
		}
	}
	return api.MoveRebalance
}

func (m *member) cause(detour api.MoveCause) api.MoveCause {
	rises := m.entry.Wanted > m.Count
	switch {
	case m.Drained:
		return api.MoveDrain
	case m.entry.Share != m.before.Share:
		return api.MoveRebalance
	case rises && m.entry.Wanted > m.entry.Share && m.before.Reason != api.ShareDrained:
		return detour
	case m.before.Reason == "", m.before.Reason == api.ShareKept:
		return api.MoveRebalance
	}
	return api.MoveFailback
}

// Fit returns a status with as many clusters as the API holds. It keeps those that there is most to say about.
func Fit(status api.SpreadStatus) *api.SpreadStatus {
	rank := func(e api.Share) int {
		return slices.Index([]bool{
			e.Reason == api.ShareDrained, e.Lost, e.Reason != "" && e.Reason != api.ShareCovering, e.Losses > 0, e.Reason != "", e.Wanted > 0, true,
		}, true)
	}
	kept := slices.Clone(status.Clusters)
	slices.SortStableFunc(kept, func(a, b api.Share) int { return rank(a) - rank(b) })
	status.Clusters = kept[:min(len(kept), api.MaxShares)]
	slices.SortFunc(status.Clusters, func(a, b api.Share) int { return cmp.Compare(a.Name, b.Name) })
	return &status
}

// Find returns a cluster's entry in a status, which may be nil. It returns nil if there is none.
func Find(status *api.SpreadStatus, cluster string) *api.Share {
	if status == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(status.Clusters, cluster, func(e api.Share, name string) int { return cmp.Compare(e.Name, name) })
	if !found {
		return nil
	}
	return &status.Clusters[i]
}
