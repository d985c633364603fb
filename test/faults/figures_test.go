package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// results holds what the tables of docs/reliability.md count.
type results struct {
	// points goes by scenario, and faults, which are those of the random runs, by kind.
	points, faults        map[string]int
	runs, edits, rollouts int
}

var figures = &results{points: map[string]int{}, faults: map[string]int{}}

func (r *results) addPoints(scenario string, points int) { r.points[scenario] += points }

func sum(counts map[string]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// table returns some counts and their sum in Markdown, or "" if there are none.
func table(header, sumTitle string, counts map[string]int) string {
	if len(counts) == 0 {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "| %s |\n|---|---|\n", header)
	for _, title := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&b, "| %s | %d |\n", title, counts[title])
	}
	fmt.Fprintf(&b, "| **%s** | **%d** |\n\n", sumTitle, sum(counts))
	return b.String()
}

func (r *results) String() string {
	return table("Scenario | Crash points", "All crash points", r.points) +
		table("Fault | Struck", "All faults against real API servers", r.faults) +
		fmt.Sprintf("%d random runs had %d edits, and %d rollouts ended amid the faults.\n", r.runs, r.edits, r.rollouts)
}
