package report

// TolerancePercent is how much larger than the baseline's a figure may be. Every figure is a cost.
const TolerancePercent = 10

// Worse marks a figure that is larger than the baseline's by more than the tolerance.
const Worse = "WORSE"

// BaselineRatio returns Barkeep's figure over the baseline's, or "" if there is none.
func (r *Row) BaselineRatio() string { return r.ratioTo(r.Baseline) }

// Compare returns Worse, Unknown if an expired wait or a missing figure hides the answer, or else "".
func (r *Row) Compare() string {
	if r.BaselineCannot {
		return ""
	}
	if len(r.Barkeep) == 0 || len(r.Baseline) == 0 {
		return Unknown
	}
	ours, theirs := r.pick(r.Barkeep), r.pick(r.Baseline)
	limit := max(theirs.Value*(100+TolerancePercent)/100, theirs.Value+r.Noise)
	switch {
	case ours.Value <= limit && !ours.More:
		return ""
	case ours.Value > limit && !theirs.More:
		return Worse
	default:
		return Unknown
	}
}
