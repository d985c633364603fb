package report

import (
	"cmp"
	"fmt"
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
	Karmada  Figure  `json:"karmada,omitempty"`
	Floor    Figure  `json:"floor,omitempty"`
	// MaxRatio is a target for Barkeep's figure over the peer's, and Max one for the figure itself.
	MaxRatio float64  `json:"maxRatio,omitempty"`
	Max      *float64 `json:"max,omitempty"`
	// MaxKarmadaRatio, MaxFloorRatio and MaxBaselineRatio are targets for Barkeep's figure over those others.
	// A row can have several targets. A ratio of zero is none.
	MaxKarmadaRatio  float64 `json:"maxKarmadaRatio,omitempty"`
	MaxFloorRatio    float64 `json:"maxFloorRatio,omitempty"`
	MaxBaselineRatio float64 `json:"maxBaselineRatio,omitempty"`
	// BaselineCannot says that the baseline lacks what the row measures, so the two are not compared.
	BaselineCannot bool `json:"baselineCannot,omitempty"`
	// Noise is a difference from the baseline's figure that means nothing, however small that figure is.
	Noise float64 `json:"noise,omitempty"`
}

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
