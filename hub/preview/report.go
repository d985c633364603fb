package preview

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/fielddiff"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Report is what applying some objects would do.
type Report struct {
	// Bars are those that would change. For one cluster, they include all that the input holds.
	Bars []Bar `json:"bars"`
	// Notices say what the preview does not cover.
	Notices []string `json:"notices,omitempty"`
}

// Changes reports whether a Bar would change, or for one cluster whether anything would change there.
func (r *Report) Changes() bool {
	return slices.ContainsFunc(r.Bars, func(b Bar) bool { return b.changes() })
}

func (b *Bar) changes() bool {
	return b.Cluster == nil || b.changesClusters()
}

// WaitsForPerson reports whether a change would not reach all of its clusters until someone acts.
func (r *Report) WaitsForPerson() bool {
	return slices.ContainsFunc(r.Bars, func(b Bar) bool { return len(b.Waits) > 0 })
}

// Summary says what would wait for a person, and counts the Bars.
func (r *Report) Summary() string {
	p := &page{}
	var changing, waiting int
	for i := range r.Bars {
		bar := &r.Bars[i]
		for _, wait := range bar.Waits {
			p.linef(0, "%s/%s: %s", bar.Namespace, bar.Name, wait.Message)
		}
		if bar.changes() {
			changing++
		}
		if len(bar.Waits) > 0 {
			waiting++
		}
	}
	p.linef(0, "%s would change, and %d would wait for a person", text.Count(changing, "Bar"), waiting)
	return p.String()
}

// Bar is what would become of one Bar.
type Bar struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	New       bool   `json:"new,omitempty"`
	// Settings are the changes to the spec that no manifest shows, such as to its selector.
	Settings []fielddiff.Change `json:"settings,omitempty"`
	// Annotations are the changes to those that pin clusters, restart pods or open windows.
	Annotations []fielddiff.Change `json:"annotations,omitempty"`
	Gained      []string           `json:"gained,omitempty"`
	Lost        []string           `json:"lost,omitempty"`
	Groups      []Group            `json:"groups,omitempty"`
	// Counts are those of a spread Bar whose total is divided anew. CountsUnknown is true if the user may not read enough to tell.
	Counts        []Count `json:"counts,omitempty"`
	CountsUnknown bool    `json:"countsUnknown,omitempty"`
	// Values are the variables to which the edit gives other values.
	Values []ValueChange `json:"values,omitempty"`
	// Schedule says when the clusters would be updated, if the Bar has windows, freezes or pins, or some would wait for a dependency.
	Schedule []Timing `json:"schedule,omitempty"`
	// Cluster is set if the preview is for one.
	Cluster *Cluster `json:"cluster,omitempty"`
	// Needs are the grants that the Bar's namespace lacks, or may lack.
	Needs []Need `json:"needs,omitempty"`
	// Waits are what a person must do before the change reaches all of its clusters.
	Waits []Wait `json:"waits,omitempty"`
	// StoredBytes is what the Bar's BarWorks would take of the hub's storage budget, if that can be told.
	StoredBytes int64    `json:"storedBytes,omitempty"`
	Notes       []string `json:"notes,omitempty"`
}

func (b *Bar) notef(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

// Group is the clusters on which the same would happen.
type Group struct {
	// Clusters are names or, for a user who may not see the clusters, descriptions in parentheses.
	Clusters     []string `json:"clusters"`
	RestartsPods bool     `json:"restartsPods"`
	Objects      []Object `json:"objects,omitempty"`
	// OwnValues is true if the clusters' changes differ by their values, which Objects then has as variables.
	OwnValues bool `json:"ownValues,omitempty"`
	// Error is why the Bar does not render for these clusters, which then keep what they have.
	Error string `json:"error,omitempty"`

	// manyWorkloads is true if more than one of the Bar's objects runs pods there.
	manyWorkloads bool
	// overtakes is true if it brings a value there ahead of another Bar that shares the Secret.
	overtakes bool
}

// Object is what would happen to one object.
type Object struct {
	api.ObjectRef `json:",inline"`
	Action        Action             `json:"action"`
	Fields        []fielddiff.Change `json:"fields,omitempty"`
	// Step is the step that it is applied in.
	Step         int32 `json:"step,omitempty"`
	RestartsPods bool  `json:"restartsPods,omitempty"`
	// Note says why this is the action, or what qualifies it.
	Note string `json:"note,omitempty"`
}

// Action is what is done to an object.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Run starts a Job, unless the cluster has already completed one with that content.
	Run Action = "run"
	// Recreate deletes the object and creates it again.
	Recreate Action = "recreate"
	// Keep lets go of the object and leaves it on the cluster.
	Keep Action = "keep"
)

// The most names in a list and bytes in a value that the text form shows.
const (
	maxNames = 10
	maxValue = 200
)

type page struct{ strings.Builder }

func (p *page) linef(depth int, format string, args ...any) {
	p.WriteString(strings.Repeat("  ", depth) + text.Line(fmt.Sprintf(format, args...)) + "\n")
}

// String returns the report for a terminal, without its notices.
func (r *Report) String() string {
	p := &page{}
	for i, bar := range r.Bars {
		if i > 0 {
			p.linef(0, "")
		}
		p.bar(&bar)
	}
	return p.String()
}

func (p *page) bar(bar *Bar) {
	if bar.New {
		p.linef(0, "Bar %s/%s (new)", bar.Namespace, bar.Name)
	} else {
		p.linef(0, "Bar %s/%s", bar.Namespace, bar.Name)
	}
	for _, change := range bar.Settings {
		change.Path = "spec." + change.Path
		p.change(1, change)
	}
	for _, change := range bar.Annotations {
		change.Path = "metadata.annotations." + change.Path
		p.change(1, change)
	}
	if bar.Cluster != nil {
		p.cluster(bar.Cluster)
	}
	p.values(bar.Values)
	if len(bar.Gained) > 0 {
		p.linef(1, "Gains %s", list(bar.Gained))
	}
	if len(bar.Lost) > 0 {
		p.linef(1, "Loses %s", list(bar.Lost))
	}
	p.counts(bar.Counts)
	p.groups(bar)
	p.schedule(bar.Schedule)
	for i := range bar.Needs {
		p.need(&bar.Needs[i])
	}
	for _, note := range bar.Notes {
		p.linef(1, "Note: %s", note)
	}
}

func (p *page) groups(bar *Bar) {
	switch {
	case len(bar.Groups) > 0:
	case bar.recounts():
		p.linef(1, "Apart from the counts, its manifests stay the same")
	case bar.Cluster == nil:
		p.linef(1, "Its manifests stay the same on the clusters that keep it")
	case bar.Cluster.Absent == "":
		p.linef(1, "Its manifests stay the same on %s", bar.Cluster.Name)
	}
	for _, group := range bar.Groups {
		switch {
		case group.Error != "":
			p.linef(1, "On %s: fails, and nothing is sent: %s", list(group.Clusters), group.Error)
		case group.RestartsPods:
			p.linef(1, "On %s: pods restart", list(group.Clusters))
		case group.overtakes:
			p.linef(1, "On %s: pods of another Bar may restart", list(group.Clusters))
		default:
			p.linef(1, "On %s: no pod restarts", list(group.Clusters))
		}
		p.objects(&group)
		if group.OwnValues {
			p.linef(2, "each with its own values: --cluster %s shows one", group.Clusters[0])
		}
	}
}

// change writes a change, line by line if it is to a text of several.
func (p *page) change(depth int, c fielddiff.Change) {
	before, _ := c.Before.(string)
	after, _ := c.After.(string)
	if before == after || !strings.Contains(before, "\n") || !strings.Contains(after, "\n") {
		p.briefChange(depth, c)
		return
	}
	p.linef(depth, "~ %s:", c.Path)
	diff := difflib.UnifiedDiff{A: difflib.SplitLines(before), B: difflib.SplitLines(after), Context: 1}
	hunks, _ := difflib.GetUnifiedDiffString(diff) // Writing to a string cannot fail.
	lines := slices.Collect(strings.Lines(hunks))
	for _, line := range lines[:min(len(lines), maxHunkLines)] {
		p.linef(depth+2, "%s", strings.TrimRight(line, " \n"))
	}
	if more := len(lines) - maxHunkLines; more > 0 {
		p.linef(depth+2, "and %s: %s", text.Count(more, "more line"), seeAll)
	}
}

// briefChange writes a change on one line.
func (p *page) briefChange(depth int, c fielddiff.Change) {
	switch {
	case c.Before == nil:
		p.linef(depth, "+ %s: %s", c.Path, show(c.After))
	case c.After == nil:
		p.linef(depth, "- %s: %s", c.Path, show(c.Before))
	case reflect.DeepEqual(c.Before, c.After): // Both are written with variables.
		p.linef(depth, "~ %s: %s, with a changed value", c.Path, show(c.After))
	default:
		p.linef(depth, "~ %s: %s -> %s", c.Path, show(c.Before), show(c.After))
	}
}

func show(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	return text.Clip(strings.TrimSpace(b.String()), maxValue)
}

func list(names []string) string {
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
	}
	return strings.Join(names, ", ")
}

// changesClusters reports whether some cluster would be sent something else, or lose the Bar.
func (b *Bar) changesClusters() bool { return len(b.Groups)+len(b.Lost) > 0 || b.recounts() }
