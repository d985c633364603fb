package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// Row is one line of the table.
type Row struct {
	// Measure is the name that selects it, and Title says what it shows.
	Measure string `json:"measure"`
	Title   string `json:"title"`
	Unit    Unit   `json:"unit"`
	// Quantile is the one that is shown and judged. Zero stands for the median.
	Quantile float64 `json:"quantile,omitempty"`
	Barkeep  Figure  `json:"barkeep,omitempty"`
	Baseline Figure  `json:"baseline,omitempty"`
	Peer     Figure  `json:"peer,omitempty"`
	Floor    Figure  `json:"floor,omitempty"`
	// MaxRatio is a target for Barkeep's figure over the peer's, and Max one for the figure itself.
	MaxRatio float64  `json:"maxRatio,omitempty"`
	Max      *float64 `json:"max,omitempty"`
	// Noise is a difference from the baseline's figure that means nothing, however small that figure is.
	Noise float64 `json:"noise,omitempty"`
}

// The verdicts.
const (
	Met     = "met"
	NotMet  = "NOT MET"
	Unknown = "unknown"
	NoPeer  = "needs the peer"
)

func (r *Row) pick(f Figure) Sample { return f.Quantile(cmp.Or(r.Quantile, 0.5)) }

func (r *Row) cell(f Figure) string {
	if len(f) == 0 {
		return ""
	}
	text := r.Unit.format(r.pick(f))
	switch least, most := r.Unit.format(f.Quantile(0)), r.Unit.format(f.Quantile(1)); {
	case len(f) == 1:
		return text
	case least == most:
		return fmt.Sprintf("%s (n=%d)", text, len(f))
	default:
		return fmt.Sprintf("%s (%s to %s, n=%d)", text, least, most, len(f))
	}
}

// Ratio returns Barkeep's figure over the peer's, or "" if there is none.
func (r *Row) Ratio() string { return r.ratioTo(r.Peer) }

func (r *Row) ratioTo(other Figure) string {
	if len(r.Barkeep) == 0 || len(other) == 0 {
		return ""
	}
	switch ours, theirs := r.pick(r.Barkeep), r.pick(other); {
	case theirs.Value <= 0 || ours.More && theirs.More:
		return ""
	case ours.More:
		return "more than " + formatRatio(ours.Value/theirs.Value)
	case theirs.More:
		return "less than " + formatRatio(ours.Value/theirs.Value)
	default:
		return formatRatio(ours.Value / theirs.Value)
	}
}

// Judge returns the target in words and the verdict, or nothing if the row has no target.
func (r *Row) Judge() (target, verdict string) {
	var limit Sample
	switch {
	case r.Max != nil:
		limit = Sample{Value: *r.Max}
		target = "at most " + r.Unit.format(limit)
	case r.MaxRatio == 0:
		return "", ""
	default:
		target = "at most " + formatRatio(r.MaxRatio)
		if len(r.Peer) == 0 {
			return target, NoPeer
		}
		limit = r.pick(r.Peer)
		limit.Value *= r.MaxRatio
	}
	if len(r.Barkeep) == 0 {
		return target, Unknown
	}
	switch ours := r.pick(r.Barkeep); {
	case ours.Value <= limit.Value && !ours.More:
		return target, Met
	case ours.Value >= limit.Value && !limit.More:
		return target, NotMet
	default:
		return target, Unknown
	}
}

// Writer writes each row at once, to a Markdown table and as a line of JSON.
type Writer struct {
	Markdown, JSON io.Writer
	// Run goes into every line of JSON, to tell runs apart.
	Run time.Time
	// WithBaseline adds the columns that compare Barkeep with the baseline.
	WithBaseline bool
}

// Table begins a table under a heading and a paragraph.
func (w *Writer) Table(heading, text string) {
	titles := []string{"Name", "Measure", "Barkeep", "Peer", "Floor", "Ratio", "Target", "Verdict"}
	titles = w.withBaseline(titles, "Baseline", "To baseline")
	fmt.Fprintf(w.Markdown, "\n## %s\n\n%s\n\n", heading, text)
	fmt.Fprintf(w.Markdown, "| %s |\n|%s\n", strings.Join(titles, " | "), strings.Repeat("---|", len(titles)))
}

// record is a row as a line of JSON.
type record struct {
	Run time.Time `json:"run"`
	Row
	Ratio         string `json:"ratio,omitempty"`
	Verdict       string `json:"verdict,omitempty"`
	BaselineRatio string `json:"baselineRatio,omitempty"`
	Comparison    string `json:"comparison,omitempty"`
}

// Row writes a row.
func (w *Writer) Row(r Row) error {
	target, verdict := r.Judge()
	line := record{Run: w.Run, Row: r, Ratio: r.Ratio(), Verdict: verdict}
	if w.WithBaseline {
		line.BaselineRatio, line.Comparison = r.BaselineRatio(), r.Compare()
	}
	cells := []string{r.Measure, r.Title, r.cell(r.Barkeep), r.cell(r.Peer), r.cell(r.Floor), line.Ratio, target, verdict}
	comparison := strings.TrimSpace(line.BaselineRatio + " " + line.Comparison)
	return w.write(w.withBaseline(cells, r.cell(r.Baseline), comparison), line)
}

// Failure writes a row that says why a measure has no figures.
func (w *Writer) Failure(measure string, cause error) error {
	text := strings.ReplaceAll(strings.Join(strings.Fields(cause.Error()), " "), "|", `\|`)
	cells := []string{measure, "Not measured: " + text, "", "", "", "", "", Unknown}
	return w.write(w.withBaseline(cells, "", ""), map[string]any{"run": w.Run, "measure": measure, "error": cause.Error()})
}

// withBaseline puts the baseline's cells after Barkeep's, if the table has those columns.
func (w *Writer) withBaseline(cells []string, figure, comparison string) []string {
	const afterBarkeep = 3
	if !w.WithBaseline {
		return cells
	}
	return slices.Insert(cells, afterBarkeep, figure, comparison)
}

func (w *Writer) write(cells []string, line any) error {
	_, err := fmt.Fprintf(w.Markdown, "| %s |\n", strings.Join(cells, " | "))
	return errors.Join(err, json.NewEncoder(w.JSON).Encode(line))
}
