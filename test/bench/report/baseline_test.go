package report

import (
	"strings"
	"testing"
)

func TestCompare(t *testing.T) {
	more := func(value float64) Figure { return Figure{{Value: value, More: true}} }
	for name, c := range map[string]struct {
		row         Row
		ratio, mark string
	}{
		"at the tolerance":       {Row{Barkeep: Of(11), Baseline: Of(10)}, "1.1x", ""},
		"over it":                {Row{Barkeep: Of(11.2), Baseline: Of(10)}, "1.12x", Worse},
		"by the row's quantile":  {Row{Barkeep: Of(1, 1, 4), Baseline: Of(1, 1, 2), Quantile: 1}, "2x", Worse},
		"both zero":              {Row{Barkeep: Of(0), Baseline: Of(0)}, "", ""},
		"up from zero":           {Row{Barkeep: Of(1), Baseline: Of(0)}, "", Worse},
		"within the noise":       {Row{Barkeep: Of(3), Baseline: Of(-1), Noise: 4}, "", ""},
		"baseline expired late":  {Row{Barkeep: Of(1), Baseline: more(4)}, "less than 0.25x", ""},
		"baseline expired early": {Row{Barkeep: Of(8), Baseline: more(4)}, "less than 2x", Unknown},
		"ours expired late":      {Row{Barkeep: more(8), Baseline: Of(4)}, "more than 2x", Worse},
		"both expired":           {Row{Barkeep: more(4), Baseline: more(4)}, "", Unknown},
		"baseline not measured":  {Row{Barkeep: Of(1)}, "", Unknown},
		"baseline cannot":        {Row{Barkeep: Of(1), BaselineCannot: true}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			if ratio, mark := c.row.BaselineRatio(), c.row.Compare(); ratio != c.ratio || mark != c.mark {
				t.Errorf("got %q and %q, want %q and %q", ratio, mark, c.ratio, c.mark)
			}
		})
	}
}

func TestABaselineAddsTwoColumns(t *testing.T) {
	var markdown, lines strings.Builder
	w := Writer{Markdown: &markdown, JSON: &lines, WithBaseline: true}
	w.Table("Heading", "Text")
	err := w.Row(Row{Measure: "edit", Title: "Edit", Unit: Seconds, Barkeep: Of(3), Baseline: Of(2)})
	want := "| Name | Measure | Barkeep | Baseline | To baseline | Peer | To peer | Floor | To floor | Target | Verdict |\n" +
		"|---|---|---|---|---|---|---|---|---|---|---|\n" +
		"| edit | Edit | 3 s | 2 s | 1.5x WORSE |  |  |  |  |  |  |\n"
	if err != nil || !strings.HasSuffix(markdown.String(), want) {
		t.Errorf("got %q and %v, want it to end in %q", markdown.String(), err, want)
	}
	if want := `"baselineRatio":"1.5x","comparison":"WORSE"`; !strings.Contains(lines.String(), want) {
		t.Errorf("%s lacks %s", lines.String(), want)
	}
}
