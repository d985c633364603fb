package report

import (
	"strings"
	"testing"
)

func TestJudge(t *testing.T) {
	more := func(value float64) Figure { return Figure{{Value: value, More: true}} }
	for name, c := range map[string]struct {
		row            Row
		ratio, verdict string
	}{
		"medians":             {Row{Barkeep: Of(9, 1, 2), Peer: Of(4), MaxRatio: 0.5}, "0.5x", Met},
		"p99":                 {Row{Barkeep: Of(9, 1, 2), Peer: Of(4), MaxRatio: 0.5, Quantile: 0.99}, "2.25x", NotMet},
		"no peer":             {Row{Barkeep: Of(1), MaxRatio: 1}, "", NoPeer},
		"no target":           {Row{Barkeep: Of(1), Peer: Of(4000)}, "1/4000", ""},
		"zero allowed":        {Row{Barkeep: Of(0), Max: new(0.0)}, "", Met},
		"peer expired late":   {Row{Barkeep: Of(1), Peer: more(4), MaxRatio: 0.5}, "less than 0.25x", Met},
		"peer expired early":  {Row{Barkeep: Of(3), Peer: more(4), MaxRatio: 0.5}, "less than 0.75x", Unknown},
		"ours expired late":   {Row{Barkeep: more(3), Peer: Of(4), MaxRatio: 0.5}, "more than 0.75x", NotMet},
		"ours expired early":  {Row{Barkeep: more(1), Max: new(2.0)}, "", Unknown},
		"both expired":        {Row{Barkeep: more(4), Peer: more(4), MaxRatio: 1}, "", Unknown},
		"expiry above median": {Row{Barkeep: append(Of(1, 1), more(9)...), Max: new(2.0)}, "", Met},
		"floor":               {Row{Barkeep: Of(13), Floor: Of(10), MaxFloorRatio: 1.2}, "", NotMet},
		"baseline":            {Row{Barkeep: Of(1), Baseline: Of(2), MaxBaselineRatio: 0.5}, "", Met},
		"no baseline":         {Row{Barkeep: Of(1), MaxBaselineRatio: 0.5}, "", NoBaseline},
		"one of two missed":   {Row{Barkeep: Of(2), Peer: Of(4), Karmada: Of(1), MaxRatio: 1, MaxKarmadaRatio: 1}, "0.5x", NotMet},
		"one of two unjudged": {Row{Barkeep: Of(2), Peer: Of(4), MaxRatio: 1, MaxKarmadaRatio: 1}, "0.5x", NoKarmada},
		"missed and unjudged": {Row{Barkeep: Of(2), Floor: Of(1), MaxRatio: 1, MaxFloorRatio: 1}, "", NotMet},
	} {
		t.Run(name, func(t *testing.T) {
			if _, verdict := c.row.Judge(); verdict != c.verdict || c.row.Ratio() != c.ratio {
				t.Errorf("got %q and %q, want %q and %q", c.row.Ratio(), verdict, c.ratio, c.verdict)
			}
		})
	}
}

func TestRowIsWrittenInBothForms(t *testing.T) {
	var markdown, lines strings.Builder
	w := Writer{Markdown: &markdown, JSON: &lines}
	err := w.Row(Row{Measure: "edit", Title: "Edit", Unit: Seconds, Barkeep: Of(0.02, 0.01, 1.5), Peer: Figure{{Value: 300, More: true}}, MaxRatio: 1})
	want := "| edit | Edit | 20 ms (10 ms to 1.5 s, n=3) | more than 300 s | less than 1/15000 |  |  | at most 1x the peer | met |\n"
	if err != nil || markdown.String() != want {
		t.Errorf("got %q and %v, want %q", markdown.String(), err, want)
	}
	if want := `"peer":[{"value":300,"more":true}]`; !strings.Contains(lines.String(), want) {
		t.Errorf("%s lacks %s", lines.String(), want)
	}
}

func TestSeveralTargetsAreJudgedOneByOne(t *testing.T) {
	var markdown, lines strings.Builder
	w := Writer{Markdown: &markdown, JSON: &lines, WithKarmada: true}
	w.Table("Heading", "Text")
	err := w.Row(Row{
		Measure: "edit", Title: "Edit", Unit: Seconds, Barkeep: Of(3), Karmada: Of(6), Floor: Of(2),
		MaxKarmadaRatio: 1, MaxFloorRatio: 1.2,
	})
	want := "| Name | Measure | Barkeep | Peer | To peer | Karmada | To Karmada | Floor | To floor | Target | Verdict |\n" +
		"|---|---|---|---|---|---|---|---|---|---|---|\n" +
		"| edit | Edit | 3 s |  |  | 6 s | 0.5x | 2 s | 1.5x | " +
		"at most 1x Karmada (met); at most 1.2x the floor (NOT MET) | NOT MET |\n"
	if err != nil || !strings.HasSuffix(markdown.String(), want) {
		t.Errorf("got %q and %v, want it to end in %q", markdown.String(), err, want)
	}
	for _, want := range []string{
		`"karmada":[{"value":6}]`, `"karmadaRatio":"0.5x"`, `"floorRatio":"1.5x"`, `{"target":"at most 1x Karmada","verdict":"met"}`,
	} {
		if !strings.Contains(lines.String(), want) {
			t.Errorf("%s lacks %s", lines.String(), want)
		}
	}
}
