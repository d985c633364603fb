package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// pins lists a Bar's pins. Those with the same end and reason share a row.
func (p *page) pins(all []fleet.Pin) {
	var rows [][]string
	terms := func(pin fleet.Pin) [2]string { return [2]string{pinEnd(pin), pin.Reason} }
	for _, like := range unfold(p.Style, group(all, terms)) {
		names := text.Names(pluck(like, func(pin fleet.Pin) string { return pin.Cluster }))
		// The space keeps a reason such as "Compliant" from being coloured. It is trimmed with the line's end.
		rows = append(rows, []string{names, pinEnd(like[0]), cmp.Or(like[0].Reason, "(none given)") + " "})
	}
	p.table([]string{"PINNED", "UNTIL", "REASON"}, rows)
}

func pinEnd(pin fleet.Pin) string {
	if pin.Until.IsZero() {
		return "no end"
	}
	return timestamp(pin.Until)
}

// windowsNote returns what a Bar's clusters wait for, unless its message says just that.
func windowsNote(windows, message string) string {
	if strings.Contains(message, windows) {
		return ""
	}
	return windows
}

// openNote tells of windows that are lifted.
func openNote(r *fleet.Rollout) string {
	if r.OpenFor == "" {
		return ""
	}
	return "windows and freezes are lifted until revision " + r.OpenFor + " has arrived"
}

// restartNote tells of a restart that has not reached every cluster.
func restartNote(r *fleet.Rollout) string {
	if !r.Restarting {
		return ""
	}
	return restartIs(r.HaltedBecause != "")
}

func restartIs(halted bool) string {
	if halted {
		return "a restart is halted"
	}
	return "a restart is under way"
}

// joined joins the notes that are not empty.
func joined(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}

// termNotes says what restarts, windows, dependencies and pins mean for an entry of the history.
func termNotes(r *fleet.Revision) (notes []string) {
	if r.Restarting {
		notes = append(notes, restartIs(r.Halted))
	}
	if r.Open {
		notes = append(notes, "windows lifted")
	}
	if r.AwaitingWindow > 0 {
		notes = append(notes, text.Count(r.AwaitingWindow, "cluster")+" awaiting a window")
	}
	if r.AwaitingDependency > 0 {
		notes = append(notes, text.Count(r.AwaitingDependency, "cluster")+" awaiting another Bar")
	}
	if r.Pinned > 0 {
		notes = append(notes, text.Count(r.Pinned, "cluster")+" pinned")
	}
	return notes
}
