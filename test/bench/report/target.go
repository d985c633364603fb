package report

import (
	"fmt"
	"slices"
	"strings"
)

// The verdicts.
const (
	Met        = "met"
	NotMet     = "NOT MET"
	Unknown    = "unknown"
	NoPeer     = "needs the peer"
	NoKarmada  = "needs Karmada"
	NoBaseline = "needs the baseline"
)

// judgement is one target in words, and its verdict.
type judgement struct {
	Target  string `json:"target"`
	Verdict string `json:"verdict"`
}

// Judge returns the targets in words and the verdict, or nothing if the row has no target.
// The verdict is Met only if every target is met, and NotMet if any is missed.
func (r *Row) Judge() (target, verdict string) {
	all := r.judgements()
	if len(all) == 1 {
		return all[0].Target, all[0].Verdict
	}
	var targets, verdicts []string
	for _, j := range all {
		targets = append(targets, fmt.Sprintf("%s (%s)", j.Target, j.Verdict))
		verdicts = append(verdicts, j.Verdict)
	}
	for _, worst := range []string{NotMet, Unknown, NoPeer, NoKarmada, NoBaseline, Met} {
		if slices.Contains(verdicts, worst) {
			return strings.Join(targets, "; "), worst
		}
	}
	return "", ""
}

func (r *Row) judgements() []judgement {
	var all []judgement
	if r.Max != nil {
		limit := Sample{Value: *r.Max}
		all = append(all, judgement{"at most " + r.Unit.format(limit), r.within(limit)})
	}
	for _, other := range []struct {
		name     string
		figure   Figure
		maxRatio float64
		missing  string
	}{
		{"the baseline", r.Baseline, r.MaxBaselineRatio, NoBaseline},
		{"the peer", r.Peer, r.MaxRatio, NoPeer},
		{"Karmada", r.Karmada, r.MaxKarmadaRatio, NoKarmada},
		{"the floor", r.Floor, r.MaxFloorRatio, Unknown},
	} {
		if other.maxRatio == 0 {
			continue
		}
		verdict := other.missing
		if len(other.figure) > 0 {
			limit := r.pick(other.figure)
			limit.Value *= other.maxRatio
			verdict = r.within(limit)
		}
		all = append(all, judgement{fmt.Sprintf("at most %s %s", formatRatio(other.maxRatio), other.name), verdict})
	}
	return all
}

// within returns the verdict on Barkeep's figure for one limit.
func (r *Row) within(limit Sample) string {
	if len(r.Barkeep) == 0 {
		return Unknown
	}
	switch ours := r.pick(r.Barkeep); {
	case ours.Value <= limit.Value && !ours.More:
		return Met
	case ours.Value >= limit.Value && !limit.More:
		return NotMet
	default:
		return Unknown
	}
}
