package dashboard

import (
	"cmp"
	"encoding/binary"
	"maps"
	"net/url"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

const (
	barsPerPage    = 25
	columnsPerPage = 28
)

// grid is the map of Bars by clusters, with the worst of each first.
type grid struct {
	Columns paged[*column] `json:"columns"`
	Rows    paged[gridRow] `json:"rows"`
	// Clusters is how many clusters all the columns stand for.
	Clusters int `json:"clusters"`
	// Verdicts are what cells refer to. The first stands for no row.
	Verdicts []verdict `json:"verdicts"`
	Mistake  string    `json:"mistake,omitempty"`
}

type verdict struct {
	Compliance api.Compliance `json:"compliance,omitempty"`
	Reason     string         `json:"reason,omitempty"`
}

// column is a cluster, or the first of Count clusters on which every Bar has the same verdict.
type column struct {
	Name  string `json:"name"`
	Count int    `json:"count"`

	worst   api.Compliance
	failing int
	// matches is true if the filter admits one of its verdicts.
	matches bool
	// likeness encodes its verdicts.
	likeness []byte
}

type gridRow struct {
	Namespace  string             `json:"namespace"`
	Name       string             `json:"name"`
	Compliance api.Compliance     `json:"compliance"`
	Counts     api.ClusterCounts  `json:"counts"`
	Rollout    fleet.RolloutState `json:"rollout"`
	// Cells has an index into Verdicts for each column of the page.
	Cells []int `json:"cells"`

	bar *fleet.Bar
}

func newGrid(s *fleet.Snapshot, query url.Values) grid {
	f := newFilter(s, query)
	g := grid{Verdicts: []verdict{{}}, Mistake: f.mistake}
	columns := newColumns(s, f)
	var rows []gridRow
	for i := range s.Bars {
		b := &s.Bars[i]
		if f.admitsBar(b) && (g.enter(columns, f, i, b) || !f.picksClusters() && f.admitsVerdict(b.Compliance, b.Reason)) {
			rows = append(rows, gridRow{Namespace: b.Namespace, Name: b.Name, Compliance: b.Compliance, Counts: b.Counts, Rollout: rolloutOf(b), bar: b})
		}
	}
	slices.SortStableFunc(rows, func(a, b gridRow) int {
		return cmp.Or(worstFirst(a.Compliance, b.Compliance), cmp.Compare(b.Counts.Failed, a.Counts.Failed))
	})
	like := query.Get("like")
	shown := choose(columns, like)
	if like != "" {
		rows = slices.DeleteFunc(rows, func(row gridRow) bool { return len(shown) == 0 || row.bar.Row(like) == nil })
	}
	if g.Clusters = len(shown); len(shown) > columnsPerPage && !query.Has("like") {
		shown = fold(shown)
	}
	slices.SortStableFunc(shown, func(a, b *column) int {
		return cmp.Or(worstFirst(a.worst, b.worst), b.failing-a.failing, b.Count-a.Count)
	})
	g.Columns, g.Rows = paginate(shown, columnsPerPage, query.Get("page")), paginate(rows, barsPerPage, query.Get("barPage"))
	for i := range g.Rows.Items {
		row := &g.Rows.Items[i]
		row.Cells = make([]int, len(g.Columns.Items))
		for j, c := range g.Columns.Items {
			if cell := row.bar.Row(c.Name); cell != nil {
				row.Cells[j] = g.indexOf(cell)
			}
		}
	}
	return g
}

// newColumns returns a column for each cluster that the filter admits. Someone who may not list
// clusters gets those that their Bars name.
func newColumns(s *fleet.Snapshot, f *filter) map[string]*column {
	columns := map[string]*column{}
	add := func(name string, worst api.Compliance, matches bool) {
		if f.admitsCluster(s, name) {
			columns[name] = &column{Name: name, Count: 1, worst: worst, matches: matches}
		}
	}
	for i := range s.Clusters {
		if c := &s.Clusters[i]; c.Connected {
			add(c.Name, api.Compliant, f.state == "" && f.reason == "")
		} else {
			add(c.Name, api.Unknown, f.admitsVerdict(api.Unknown, c.Reason))
		}
	}
	if s.Lacks(fleet.PartClusters) {
		for i := range s.Bars {
			for _, row := range s.Bars[i].Rows {
				add(row.Cluster, api.Compliant, false)
			}
		}
	}
	return columns
}

// enter adds a Bar's verdicts to the columns, and reports whether the filter admits any of them.
func (g *grid) enter(columns map[string]*column, f *filter, number int, b *fleet.Bar) (matches bool) {
	for i := range b.Rows {
		row := &b.Rows[i]
		c := columns[row.Cluster]
		if c == nil {
			continue
		}
		c.likeness = binary.AppendVarint(binary.AppendVarint(c.likeness, int64(number)), int64(g.indexOf(row)))
		if worstFirst(row.Compliance, c.worst) < 0 {
			c.worst = row.Compliance
		}
		if row.Compliance == api.NonCompliant {
			c.failing++
		}
		if f.admitsVerdict(row.Compliance, row.Reason) {
			c.matches, matches = true, true
		}
	}
	return matches
}

func (g *grid) indexOf(row *fleet.Row) int {
	v := verdict{row.Compliance, row.Reason}
	if i := slices.Index(g.Verdicts, v); i >= 0 {
		return i
	}
	g.Verdicts = append(g.Verdicts, v)
	return len(g.Verdicts) - 1
}

// choose returns the columns that match, by name. With like, only those that fold with that cluster.
func choose(columns map[string]*column, like string) []*column {
	var chosen []*column
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		if c := columns[name]; c.matches && (like == "" || columns[like] != nil && c.key() == columns[like].key()) {
			chosen = append(chosen, c)
		}
	}
	return chosen
}

func (c *column) key() string { return string(c.worst) + string(c.likeness) }

// fold keeps the first of the columns that are alike, and has it count the others.
func fold(columns []*column) []*column {
	var folded []*column
	firsts := map[string]*column{}
	for _, c := range columns {
		if first := firsts[c.key()]; first != nil {
			first.Count++
		} else {
			firsts[c.key()], folded = c, append(folded, c)
		}
	}
	return folded
}
