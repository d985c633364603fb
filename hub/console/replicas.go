package console

import (
	"fmt"
	"slices"

	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// replicasNote sums up a spread Bar's counts. r may be nil.
func replicasNote(r *fleet.Replicas) string {
	switch {
	case r == nil:
		return ""
	case r.Ready == nil:
		return fmt.Sprintf("%d in all; how many are ready is not known, since %s", r.Total, r.Doubt)
	case r.Unplaced > 0:
		return fmt.Sprintf("%d of %d ready; %d with nowhere to go", *r.Ready, r.Total, r.Unplaced)
	}
	return fmt.Sprintf("%d of %d ready", *r.Ready, r.Total)
}

// shares lists each cluster's part of a spread Bar, with those that have a message first. Clusters that are alike share a row.
func (p *page) shares(r *fleet.Replicas) {
	if r == nil {
		return
	}
	var noted, plain [][]string
	for _, like := range unfold(p.Style, group(r.Shares, shareCells)) {
		cells := shareCells(like[0])
		names := text.Names(pluck(like, func(s fleet.Share) string { return s.Cluster }))
		if row := append([]string{names}, cells[:]...); like[0].Message != "" {
			noted = append(noted, row)
		} else {
			plain = append(plain, row)
		}
	}
	p.table([]string{"ON EACH OF", "SHARE", "WANTED", "READY", "WHY"}, slices.Concat(noted, plain))
	if r.Unlisted > 0 && len(r.Shares) > 0 {
		p.line("and %s, which the Bar's status has no room for", text.Count(r.Unlisted, "more cluster"))
	}
}

func shareCells(s fleet.Share) [4]string {
	ready := "?"
	if s.Ready != nil {
		ready = fmt.Sprint(*s.Ready)
	}
	return [4]string{fmt.Sprint(s.Share), fmt.Sprint(s.Wanted), ready, explained(string(s.Reason), s.Message)}
}

// moves lists the latest changes to a spread Bar's counts.
func (p *page) moves(r *fleet.Replicas) {
	if r == nil {
		return
	}
	var rows [][]string
	for _, move := range r.Moves {
		rows = append(rows, []string{timestamp(move.Time.Time), string(move.Cause), move.Detail})
	}
	p.table([]string{"MOVED", "CAUSE", "REPLICAS"}, rows)
}
