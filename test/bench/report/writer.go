package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// Writer writes each row at once, to a Markdown table and as a line of JSON.
type Writer struct {
	Markdown, JSON io.Writer
	// Run goes into every line of JSON, to tell runs apart.
	Run time.Time
	// WithBaseline and WithKarmada add the columns that compare Barkeep with those.
	WithBaseline, WithKarmada bool
}

// record is a row as a line of JSON.
type record struct {
	Run time.Time `json:"run"`
	Row
	Ratio         string      `json:"ratio,omitempty"`
	KarmadaRatio  string      `json:"karmadaRatio,omitempty"`
	FloorRatio    string      `json:"floorRatio,omitempty"`
	Targets       []judgement `json:"targets,omitempty"`
	Verdict       string      `json:"verdict,omitempty"`
	BaselineRatio string      `json:"baselineRatio,omitempty"`
	Comparison    string      `json:"comparison,omitempty"`
}

// columns returns the titles of the table's columns, and a record's cell for each.
func (w *Writer) columns(r *record) (titles, cells []string) {
	add := func(title, cell string) { titles, cells = append(titles, title), append(cells, cell) }
	add("Name", r.Measure)
	add("Measure", r.Title)
	add("Barkeep", r.cell(r.Barkeep))
	if w.WithBaseline {
		add("Baseline", r.cell(r.Baseline))
		add("To baseline", strings.TrimSpace(r.BaselineRatio+" "+r.Comparison))
	}
	add("Peer", r.cell(r.Peer))
	add("To peer", r.Ratio)
	if w.WithKarmada {
		add("Karmada", r.cell(r.Karmada))
		add("To Karmada", r.KarmadaRatio)
	}
	add("Floor", r.cell(r.Floor))
	add("To floor", r.FloorRatio)
	target, _ := r.Judge()
	add("Target", target)
	add("Verdict", r.Verdict)
	return titles, cells
}

// Table begins a table under a heading and a paragraph.
func (w *Writer) Table(heading, text string) {
	titles, _ := w.columns(&record{})
	fmt.Fprintf(w.Markdown, "\n## %s\n\n%s\n\n", heading, text)
	fmt.Fprintf(w.Markdown, "| %s |\n|%s\n", strings.Join(titles, " | "), strings.Repeat("---|", len(titles)))
}

// Row writes a row.
func (w *Writer) Row(r Row) error {
	line := &record{
		Run: w.Run, Row: r, Targets: r.judgements(),
		Ratio: r.Ratio(), KarmadaRatio: r.ratioTo(r.Karmada), FloorRatio: r.ratioTo(r.Floor),
	}
	_, line.Verdict = r.Judge()
	if w.WithBaseline {
		line.BaselineRatio, line.Comparison = r.BaselineRatio(), r.Compare()
	}
	return w.write(line, line)
}

// Failure writes a row that says why a measure has no figures.
func (w *Writer) Failure(measure string, cause error) error {
	text := strings.ReplaceAll(strings.Join(strings.Fields(cause.Error()), " "), "|", `\|`)
	shown := &record{Row: Row{Measure: measure, Title: "Not measured: " + text}, Verdict: Unknown}
	return w.write(shown, map[string]any{"run": w.Run, "measure": measure, "error": cause.Error()})
}

func (w *Writer) write(shown *record, line any) error {
	_, cells := w.columns(shown)
	_, err := fmt.Fprintf(w.Markdown, "| %s |\n", strings.Join(cells, " | "))
	return errors.Join(err, json.NewEncoder(w.JSON).Encode(line))
}
