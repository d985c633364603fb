package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// maxObjectRows is how many rows a table of objects has without --expand.
const maxObjectRows = 24

// cellWidth is the most characters that a list of names takes in a column of the history.
const cellWidth = 44

// contents returns the facts on what a Bar holds, of which the first says how it is treated.
func contents(b *fleet.Bar) [][]string {
	if len(b.Workloads)+len(b.ResourcesFrom) == 0 && b.WorkloadKind != "" {
		return [][]string{{"Workload:", string(b.WorkloadKind) + " of " + strings.Join(b.Images, ", ") + withdrawal(b) + treatment(b)}}
	}
	var parts, workloads []string
	if b.WorkloadKind != "" {
		parts = append(parts, "its own "+string(b.WorkloadKind))
		workloads = append(workloads, string(b.WorkloadKind)+"/"+b.Name)
	}
	if b.Resources > 0 {
		parts = append(parts, text.Count(b.Resources, "object")+" in the spec")
	}
	if len(b.ResourcesFrom) > 0 {
		parts = append(parts, "the objects in ConfigMap "+text.Names(b.ResourcesFrom))
	}
	workloads = append(workloads, pluck(b.Workloads, fleet.Workload.String)...)
	held, images := strings.Join(parts, ", and "), text.Names(b.Images)
	if images != "" {
		images += withdrawal(b)
	} else {
		held += withdrawal(b)
	}
	return [][]string{
		{"Contents:", held + treatment(b)},
		{"Workloads:", text.Names(workloads)},
		{"Images:", images},
		{"Stored:", stored(b)},
	}
}

// stored says what a Bar takes of the hub's storage, once that is enough to matter.
func stored(b *fleet.Bar) string {
	const mebibyte = 1 << 20
	if b.StoredBytes < mebibyte {
		return ""
	}
	return fmt.Sprintf("%.1f MiB of manifests on the hub", float64(b.StoredBytes)/mebibyte)
}

// objects lists what fails, is on its way, waits or is unassessed, with the clusters on which that is so.
func (p *page) objects(b *fleet.Bar) {
	groups := b.FoldObjects()
	if p.Expand {
		groups = nil
		for i := range b.Rows {
			groups = append(groups, (&fleet.Bar{Rows: b.Rows[i : i+1]}).FoldObjects()...)
		}
	}
	stepped := slices.ContainsFunc(groups, func(g fleet.ObjectGroup) bool { return g.Step != 0 })
	var rows [][]string
	for _, g := range groups {
		step := ""
		if stepped {
			step = stepName(&g.Step)
		}
		rows = append(rows, []string{text.Names(g.Clusters), step, g.String(), objectStatus(g.ObjectStatus)})
	}
	p.objectTable([]string{"CLUSTERS", "STEP", "OBJECT", "STATUS"}, rows, b.Rows, (*fleet.Row).UnlistedObjects)
}

// objectStatus marks a failure, since a reason such as Unschedulable may also be one that can still pass.
func objectStatus(o api.ObjectStatus) string {
	status := explained(o.Reason, o.Message)
	if o.Outcome == api.OutcomeFailed && !strings.HasSuffix(o.Reason, "Failed") {
		return "Failed, " + status
	}
	return status
}

// kept lists what the agents have let go of and not deleted.
func (p *page) kept(b *fleet.Bar) {
	var rows [][]string
	for _, g := range b.FoldKept() {
		for _, clusters := range unfold(p.Style, [][]string{g.Clusters}) {
			why := explained(string(g.Reason), fleet.WhyObjectKept(g.ObjectRef, g.Reason))
			rows = append(rows, []string{text.Names(clusters), g.String(), why})
		}
	}
	p.objectTable([]string{"CLUSTERS", "KEPT", "WHY"}, rows, b.Rows, (*fleet.Row).UnlistedKept)
}

// objectTable writes a table, and below it what it or the agents have left out.
func (p *page) objectTable(headings []string, rows [][]string, clusters []fleet.Row, unlisted func(*fleet.Row) int) {
	shown := rows
	if !p.Expand {
		shown = rows[:min(len(rows), maxObjectRows)]
	}
	p.table(headings, shown)
	if more := len(rows) - len(shown); more > 0 {
		p.line("And %s: --expand shows them.", text.Count(more, "more row"))
	}
	var cut []string
	most := 0
	for i := range clusters {
		if n := unlisted(&clusters[i]); n > 0 {
			cut, most = append(cut, clusters[i].Cluster), max(most, n)
		}
	}
	if len(cut) > 0 {
		p.line("And up to %d more on %s: an agent lists only the first.", most, text.Names(cut))
	}
}

func stepName(step *int32) string {
	if step == nil {
		return ""
	}
	return strconv.Itoa(int(*step))
}

// revisionImages lists a revision's images. If they do not fit a cell, it names first those that the revision brought.
func revisionImages(r *fleet.Revision) string {
	if all := strings.Join(r.Images, ", "); len(all) <= cellWidth {
		return all
	}
	if len(r.NewImages) == 0 {
		return fitting(r.Images, len(r.Images))
	}
	return fitting(r.NewImages, len(r.Images))
}

// fitting lists as many names as fit in cellWidth, and at least one. The rest of total become "and N more".
func fitting(names []string, total int) string {
	for len(names) > 1 && len(strings.Join(names, ", ")) > cellWidth {
		names = names[:len(names)-1]
	}
	list := strings.Join(names, ", ")
	if more := total - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", list, more)
	}
	return list
}
