package fleet

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/internal/reasons"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// addRows gives the Bar a row for each cluster that has its BarWork or a mark.
func (b *Bar) addRows(e *evidence) {
	if e.clusters == nil {
		b.Rows = namedRows(e.bar)
		b.Unplaced = unplaced(b.Problems, func(p api.Problem) int { return len(p.Clusters) })
	} else {
		marks := e.marks()
		b.Rows, b.Unplaced = e.rows(marks), e.unplaced(marks)
	}
	b.Unlisted = int(b.Counts.Total)
	for i := range b.Rows {
		if b.Rows[i].Counted && b.Unlisted > 0 {
			b.Unlisted--
		}
	}
}

func (e *evidence) rows(marks Marks) []Row {
	names := make([]string, 0, len(e.works))
	for name := range e.works {
		if e.clusters[name] != nil {
			names = append(names, name)
		}
	}
	for name := range marks {
		if e.works[name] == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	rows := make([]Row, len(names))
	for i, name := range names {
		rows[i] = newRow(e.bar, e.clusters[name], e.works[name], marks[name])
	}
	if spec := e.bar.Spec.Rollout; spec != nil {
		stages, indexOf := rollout.Stages(spec)
		for i, name := range names {
			rows[i].Stage = stages[indexOf(e.clusters[name].Labels)].Name
		}
	}
	return rows
}

// newRow returns the row of a cluster's slot. w may be nil, and mark empty.
func newRow(bar *api.Bar, c *targets.Cluster, w *api.BarWork, mark Notice) Row {
	state := &bar.Status.Rollout.RolloutState
	if w != nil && len(bar.Status.Conditions) == 0 {
		state = &api.RolloutState{Revision: w.Spec.Revision} // A new Bar's first status comes after its BarWorks.
	}
	slot := slotOf(bar, c, w, mark)
	verdict := slot.Row(state)
	if mark.Reason == markPinnedCurrent && verdict.Compliance == api.Compliant {
		verdict = verdict.With(api.Compliant, api.ReasonPinned, mark.Message)
	}
	row := Row{
		Cluster: c.Name, Compliance: verdict.Compliance, Reason: verdict.Reason, Message: verdict.Message,
		Counted: slot.Counted(), Revision: verdict.Revision,
		Ready: verdict.Healthy && (verdict.Compliance == api.Compliant || verdict.Compliance == api.Pending),
	}
	if verdict.Running != "" && verdict.Running != verdict.Revision {
		row.Revision, row.SentRevision = verdict.Running, verdict.Revision
	}
	if w == nil {
		return row
	}
	row.SentAt, row.Repairs, row.LastRepair = work.SentAt(w), w.Status.Repairs, w.Status.LastRepair
	row.Level = w.Spec.Level
	if c.Connected && !slot.Held() {
		row.Checks = checksOn(bar, w)
		failed := slices.IndexFunc(row.Checks, func(c Check) bool { return c.Outcome == api.CheckFailed })
		if failed >= 0 && row.Compliance == api.Compliant {
			row.Message = "its pods are ready, but it has failed check " + row.Checks[failed].Name
		}
	}
	if report := summary.Report(w); report != nil && c.Connected {
		row.Pods, row.Differences, row.Additions = report.Pods, report.Differences, report.Additions
		row.Step, row.Objects, row.ObjectCount = report.Step, report.Objects, report.ObjectCount
		row.Kept, row.KeptCount = report.Kept, report.KeptCount
	}
	if last := &w.Status; !c.Connected && len(last.Differences)+len(last.Additions) > 0 {
		row.LastDrift = &Drift{last.Differences, last.Additions}
	}
	return row
}

// slotOf returns a cluster's slot. A mark is its hold, and the reason of that gives its standing.
func slotOf(bar *api.Bar, c *targets.Cluster, w *api.BarWork, mark Notice) delivery.Slot {
	slot := delivery.Slot{Cluster: c, Standing: delivery.Target, Has: w}
	switch {
	case !c.HasAddon:
		slot.Standing = delivery.WithoutAddon
	case bar.DeletionTimestamp != nil:
	case w != nil && w.Spec.State != api.StatePresent:
		slot.Standing = delivery.Ordered
	case mark.Reason != "" && mark.Reason != markPinnedCurrent:
		slot.Standing = standingOf(mark.Reason)
		slot.Hold = delivery.Hold{Check: "marked", Reason: mark.Reason, Message: mark.Message}
	}
	return slot
}

// standingOf returns the standing of the clusters that the hub's plan gives a reason to.
func standingOf(reason string) delivery.Standing {
	switch meaning := reasons.Of(reason); {
	case reason == api.ReasonAddonMissing:
		return delivery.WithoutAddon
	case reason == api.ReasonClusterUnavailable:
		return delivery.Away
	case meaning.Origin == reasons.Selection:
		return delivery.Frozen
	case meaning.Origin == reasons.Plan && meaning.Uncounted:
		return delivery.Deselected
	}
	return delivery.Target
}

// namedRows returns the rows of a reader who has only the Bar: the clusters that its problems name.
func namedRows(bar *api.Bar) []Row {
	rows := []Row{}
	for _, p := range bar.Status.Problems {
		meaning := reasons.Of(p.Reason)
		if p.Reason == api.ReasonPinned && bar.Status.Withheld == 0 && countsOf(bar).Updated == total(bar) {
			meaning.Compliance = api.Compliant // No pin keeps a cluster from anything.
		}
		for _, name := range p.Clusters {
			rows = append(rows, Row{
				Cluster: name, Compliance: meaning.Compliance, Reason: p.Reason, Message: messageFor(name, p),
				Counted: !meaning.Uncounted || bar.DeletionTimestamp != nil, Ready: meaning.Compliance == api.Compliant,
			})
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.Cluster, b.Cluster) })
	return rows
}

// Fold groups the rows that agree in verdict, revisions, stage, level and step: the worst first, then by stage.
func (b *Bar) Fold() [][]Row {
	type likeness struct {
		compliance                    api.Compliance
		reason, revision, sent, stage string
		level                         api.GrantLevel
		atStep                        bool
		step                          int32
	}
	var groups [][]Row
	index := map[likeness]int{}
	for _, row := range b.Rows {
		key := likeness{
			row.Compliance, row.Reason, row.Revision, row.SentRevision, row.Stage,
			row.Level, row.Step != nil, ptr.Deref(row.Step, 0),
		}
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], row)
	}
	position := func(row *Row) int {
		return slices.IndexFunc(b.Rollout.Stages, func(s Stage) bool { return s.Name == row.Stage })
	}
	slices.SortStableFunc(groups, func(x, y []Row) int {
		return cmp.Or(summary.Severity(y[0].Compliance)-summary.Severity(x[0].Compliance), position(&x[0])-position(&y[0]))
	})
	return groups
}

// Held names the clusters whose removal is held: all of them if the rows tell, else the first few.
func (b *Bar) Held() []string {
	if b.HeldRemovals == nil {
		return nil
	}
	var names []string
	for i := range b.Rows {
		row := &b.Rows[i]
		standing := standingOf(row.Reason)
		if standing == delivery.Frozen || standing == delivery.Deselected || row.Reason == api.ReasonStaleOrder {
			names = append(names, row.Cluster)
		}
	}
	if len(names) != int(b.HeldRemovals.Count) || !sets.New(names...).HasAll(b.HeldRemovals.Clusters...) {
		return b.HeldRemovals.Clusters
	}
	return names
}

// sent returns the revision that the cluster was last sent.
func (r *Row) sent() string { return cmp.Or(r.SentRevision, r.Revision) }
