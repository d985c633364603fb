package fleet

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

var (
	// frozen are the reasons for which the hub leaves a cluster as it is.
	frozen = sets.New(api.ReasonClusterSetNotBound, api.ReasonPlacementMissing, api.ReasonDecisionsIncomplete, api.ReasonInvalidSpec)
	// hubOnly are the verdicts that no BarWork shows. They come from the Bar's problems.
	hubOnly = frozen.Clone().Insert(api.ReasonOverrideFailed, api.ReasonSendFailed, api.ReasonClusterUnavailable, api.ReasonDeselected, api.ReasonAddonMissing)
	// uncounted are the reasons of clusters that are outside a Bar's totals.
	uncounted = sets.New(api.ReasonAddonMissing, api.ReasonDeselected, api.ReasonRemoving)
)

// complianceOf returns the state that a problem's reason stands for.
func complianceOf(reason string) api.Compliance {
	switch reason {
	case api.ReasonAgentSilent, api.ReasonNeverConnected, api.ReasonUninstalling, api.ReasonClusterUnavailable, api.ReasonAddonMissing:
		return api.Unknown
	case api.ReasonSendFailed, api.ReasonDeselected, api.ReasonRemoving:
		return api.Pending
	case api.ReasonNodesNotReady:
		return api.Compliant
	}
	if frozen.Has(reason) {
		return api.Pending
	}
	return api.NonCompliant
}

// table collects the rows of one Bar.
type table struct {
	bar      *api.Bar
	clusters map[string]*targets.Cluster
	rows     map[string]*Row
	// selector is the Bar's clusterSelector, or everything if it has a Placement.
	selector labels.Selector
}

func (b *Bar) addRows(bar *api.Bar, works work.Set, clusters map[string]*targets.Cluster) {
	t := &table{bar: bar, clusters: clusters, rows: make(map[string]*Row, len(works)), selector: labels.Everything()}
	if selector, err := metav1.LabelSelectorAsSelector(bar.Spec.ClusterSelector); err == nil && bar.Spec.ClusterSelector != nil {
		t.selector = selector
	}
	for name, w := range works {
		if c := clusters[name]; c != nil {
			t.rows[name] = t.assess(c, w)
		}
	}
	for _, p := range b.Problems {
		for _, name := range p.Clusters {
			t.place(name, p)
		}
	}
	for _, p := range b.Problems {
		if p.Count -= int32(len(p.Clusters)); p.Count > 0 && (clusters == nil || hubOnly.Has(p.Reason) && !t.placeUnnamed(p)) { //nolint:gosec // At most ten.
			p.Clusters = nil
			b.Unplaced = append(b.Unplaced, p)
		}
	}
	b.Unlisted = t.addUnsent(int(b.Counts.Total))
	b.Rows = t.sorted()
}

func (t *table) assess(c *targets.Cluster, w *api.BarWork) *Row {
	revision := t.bar.Status.Rollout.Revision
	if w != nil && len(t.bar.Status.Conditions) == 0 {
		revision = w.Spec.Revision // A new Bar's first status comes after its BarWorks.
	}
	verdict := summary.Assess(c, w, revision)
	ordered := w != nil && w.Spec.State != api.StatePresent && t.bar.DeletionTimestamp == nil
	if ordered {
		verdict = verdict.Ordered()
	}
	row := &Row{
		Cluster: c.Name, Compliance: verdict.Compliance, Reason: verdict.Reason, Message: verdict.Message,
		Counted: c.HasAddon && !ordered, Ready: verdict.Healthy, Revision: verdict.Revision,
	}
	if w == nil {
		return row
	}
	row.SentAt, row.Repairs, row.LastRepair = work.SentAt(w), w.Status.Repairs, w.Status.LastRepair
	if report := summary.Report(w); report != nil && c.Connected {
		row.Pods, row.Differences = report.Pods, report.Differences
	}
	return row
}

// place takes in that the Bar's status names a cluster under a problem.
func (t *table) place(name string, p api.Problem) {
	row, c := t.rows[name], t.clusters[name]
	switch {
	case row != nil:
	case t.clusters == nil:
		compliance := complianceOf(p.Reason)
		t.rows[name] = &Row{
			Cluster: name, Compliance: compliance, Reason: p.Reason, Message: p.Message,
			Counted: !uncounted.Has(p.Reason) || t.bar.DeletionTimestamp != nil, Ready: compliance == api.Compliant,
		}
		return
	case c == nil || p.Reason == api.ReasonRemoving:
		return // It has gone since the status was written.
	default:
		row = t.assess(c, nil)
		t.rows[name] = row
	}
	if !hubOnly.Has(p.Reason) {
		return
	}
	if !frozen.Has(p.Reason) || row.Compliance == api.Compliant {
		row.Compliance = complianceOf(p.Reason)
	}
	row.Reason, row.Message, row.Counted = p.Reason, p.Message, !uncounted.Has(p.Reason)
	row.Ready = row.Ready && row.Compliance == api.Pending
}

// placeUnnamed looks for the p.Count clusters that a problem has besides the first few, which it
// names. It succeeds if just so many clusters could have it.
func (t *table) placeUnnamed(p api.Problem) bool {
	if len(p.Clusters) == 0 {
		return false
	}
	return t.ifExactly(int(p.Count), func(c *targets.Cluster) bool {
		return c.Name > p.Clusters[len(p.Clusters)-1] && t.couldHave(c, p.Reason)
	}, func(c *targets.Cluster) { t.place(c.Name, p) })
}

func (t *table) couldHave(c *targets.Cluster, reason string) bool {
	row, selected := t.rows[c.Name], t.selector.Matches(labels.Set(c.Labels))
	holds := row != nil && row.Revision != ""
	switch {
	case row != nil && hubOnly.Has(row.Reason):
		return false
	case reason == api.ReasonAddonMissing:
		return selected && !c.HasAddon
	case reason == api.ReasonClusterUnavailable:
		return holds && c.Connected && c.Unavailable
	case reason == api.ReasonDeselected:
		return holds && c.Reachable() && (!selected || t.bar.Spec.PlacementRef != nil)
	case frozen.Has(reason):
		return holds
	}
	return selected && c.HasAddon && (!holds || row.Revision != t.bar.Status.Rollout.Revision)
}

// addUnsent adds the targets that have been sent nothing yet, if it is clear which they are. It
// returns how many of the total are left without a row.
func (t *table) addUnsent(total int) int {
	for _, row := range t.rows {
		if row.Counted {
			total--
		}
	}
	unsent := func(c *targets.Cluster) bool {
		return t.rows[c.Name] == nil && c.HasAddon && t.selector.Matches(labels.Set(c.Labels))
	}
	if total <= 0 || t.bar.DeletionTimestamp == nil && t.ifExactly(total, unsent, func(c *targets.Cluster) { t.rows[c.Name] = t.assess(c, nil) }) {
		return 0
	}
	return total
}

// ifExactly acts on the clusters that match, provided that there are n of them.
func (t *table) ifExactly(n int, matches func(*targets.Cluster) bool, act func(*targets.Cluster)) bool {
	var found []*targets.Cluster
	for _, c := range t.clusters {
		if matches(c) {
			found = append(found, c)
		}
	}
	if len(found) != n {
		return false
	}
	for _, c := range found {
		act(c)
	}
	return true
}

func (t *table) sorted() []Row {
	rows := make([]Row, 0, len(t.rows))
	for _, name := range slices.Sorted(maps.Keys(t.rows)) {
		rows = append(rows, *t.rows[name])
	}
	if t.bar.Spec.Rollout != nil && t.clusters != nil {
		stages, indexOf := rollout.Stages(t.bar.Spec.Rollout)
		for i := range rows {
			rows[i].Stage = stages[indexOf(t.clusters[rows[i].Cluster].Labels)].Name
		}
	}
	return rows
}

// Fold groups the rows that agree in verdict, revision and stage: the worst first, then by stage.
func (b *Bar) Fold() [][]Row {
	type likeness struct {
		compliance              api.Compliance
		reason, revision, stage string
	}
	var groups [][]Row
	index := map[likeness]int{}
	for _, row := range b.Rows {
		key := likeness{row.Compliance, row.Reason, row.Revision, row.Stage}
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
		if reason := b.Rows[i].Reason; frozen.Has(reason) || reason == api.ReasonDeselected || reason == api.ReasonStaleOrder {
			names = append(names, b.Rows[i].Cluster)
		}
	}
	if len(names) != int(b.HeldRemovals.Count) || !sets.New(names...).HasAll(b.HeldRemovals.Clusters...) {
		return b.HeldRemovals.Clusters
	}
	return names
}
