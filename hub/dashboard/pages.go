package dashboard

import (
	"net/http"
	"slices"
	"time"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

const (
	rowsPerPage  = 20
	driftPerPage = 5
	pinsPerPage  = 5
)

// barPage is one Bar. Bar is nil if the snapshot has none of that name.
type barPage struct {
	Bar      *fleet.Bar          `json:"bar"`
	Problems []problem           `json:"problems"`
	Drift    paged[fleet.Row]    `json:"drift"`
	Rows     paged[fleet.Row]    `json:"rows"`
	Secrets  paged[fleet.Spread] `json:"secrets"`
	Pins     paged[fleet.Pin]    `json:"pins"`
	Shares   paged[fleet.Share]  `json:"shares"`
	// Chosen is the row of the cluster whose log is open.
	Chosen *fleet.Row `json:"chosen"`
	// ChosenPinned is true if a pin holds that cluster, which may have no row.
	ChosenPinned bool   `json:"chosenPinned"`
	Mistake      string `json:"mistake"`
	// The objects are those of the chosen cluster, or else of all.
	objectLists
}

func barPageOf(s *fleet.Snapshot, r *http.Request) any {
	b, query := s.Bar(r.PathValue("namespace"), r.PathValue("name")), r.URL.Query()
	if b == nil {
		return barPage{}
	}
	f := newFilter(s, query)
	var rows, drifted []fleet.Row
	for _, row := range b.Rows {
		if f.admitsCluster(s, row.Cluster) && f.admitsVerdict(row.Compliance, row.Reason) {
			rows = append(rows, withoutObjects(row))
		}
		if len(row.Differences)+len(row.Additions) > 0 || row.LastDrift != nil || row.LastRepair != nil {
			drifted = append(drifted, withoutObjects(row))
		}
	}
	slices.SortStableFunc(rows, func(a, b fleet.Row) int { return worstFirst(a.Compliance, b.Compliance) })
	// A difference or an addition lasts until now, as far as is known, so it comes before any repair.
	latest := func(row *fleet.Row) time.Time {
		if len(row.Differences)+len(row.Additions) > 0 || row.LastDrift != nil {
			return s.Time
		}
		return row.LastRepair.Time.Time
	}
	slices.SortStableFunc(drifted, func(a, b fleet.Row) int { return latest(&b).Compare(latest(&a)) })
	listed, chosen := b, b.Row(query.Get("cluster"))
	if chosen != nil {
		listed = onlyRow(b, chosen)
	}
	return barPage{
		Bar: brief(b), Problems: barProblems(b), Chosen: chosen, Mistake: f.mistake,
		ChosenPinned: slices.ContainsFunc(b.Pins, func(pin fleet.Pin) bool { return pin.Cluster == query.Get("cluster") }),
		objectLists:  newObjectLists(query, listed),
		Secrets:      secretsOf(b, query),
		Shares:       sharesOf(b, query),
		Pins:         paginate(b.Pins, pinsPerPage, query.Get("pinPage")),
		Drift:        paginate(drifted, driftPerPage, query.Get("driftPage")),
		Rows:         paginate(rows, rowsPerPage, query.Get("page")),
	}
}

// clusterPage is one cluster. Cluster is nil if the snapshot has none of that name.
type clusterPage struct {
	Cluster *fleet.Cluster    `json:"cluster"`
	Rows    paged[clusterRow] `json:"rows"`
	objectLists
}

type clusterRow struct {
	fleet.Row `json:",inline"`
	Namespace string `json:"namespace"`
	Bar       string `json:"bar"`
}

func clusterPageOf(s *fleet.Snapshot, r *http.Request) any {
	name, query := r.PathValue("name"), r.URL.Query()
	var rows []clusterRow
	var bars []*fleet.Bar
	for i := range s.Bars {
		if b := &s.Bars[i]; b.Row(name) != nil {
			rows = append(rows, clusterRow{withoutObjects(*b.Row(name)), b.Namespace, b.Name})
			bars = append(bars, onlyRow(b, b.Row(name)))
		}
	}
	slices.SortStableFunc(rows, func(a, b clusterRow) int { return worstFirst(a.Compliance, b.Compliance) })
	return clusterPage{s.Cluster(name), paginate(rows, rowsPerPage, query.Get("page")), newObjectLists(query, bars...)}
}
