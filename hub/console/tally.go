package console

import (
	"fmt"
	"strings"

	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/internal/text"
)

var resultWords = map[fleet.Result]string{
	fleet.ResultFailed:           "failed",
	fleet.ResultWaitingForPerson: "waiting for a person",
	fleet.ResultUnfinished:       "unfinished",
	fleet.ResultDone:             "done",
}

// Named begins each of some lines with the Bar that they are about.
func Named(progress *fleet.Progress, lines string) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		out.WriteString(text.Line(progress.Namespace+"/"+progress.Name) + ": " + line)
	}
	return out.String()
}

// Tally renders a row for each Bar.
func Tally(t *fleet.Tally) string {
	p := &page{}
	var rows [][]string
	for _, bar := range t.Bars {
		ready := ""
		if bar.Reason != fleet.ReasonNotFound {
			ready = fraction(bar.Compliant, bar.Counts.Total)
		}
		rows = append(rows, []string{bar.Namespace, bar.Name, string(bar.Result), ready, strings.TrimSpace(ProgressLine(bar.Progress))})
	}
	p.table([]string{"NAMESPACE", "BAR", "RESULT", "READY", "STATUS"}, rows)
	return p.String()
}

// Summary counts the Bars by result in one line, and names those that are not done.
func Summary(t *fleet.Tally) string {
	names := map[fleet.Result][]string{}
	for _, bar := range t.Bars {
		names[bar.Result] = append(names[bar.Result], bar.Namespace+"/"+bar.Name)
	}
	var parts []string
	for _, result := range fleet.Results() {
		switch those := names[result]; {
		case len(those) == 0:
		case result == fleet.ResultDone:
			parts = append(parts, fmt.Sprintf("%d %s", len(those), resultWords[result]))
		default:
			parts = append(parts, fmt.Sprintf("%d %s (%s)", len(those), resultWords[result], text.Names(those)))
		}
	}
	return text.Line(text.Count(len(t.Bars), "Bar")+": "+strings.Join(parts, ", ")) + "\n"
}

// Request says what a rollout that waits for a person asks of them. The sentence on an approval is
// not repeated, since every view of the Bar has it.
func Request(progress *fleet.Progress) string {
	if progress.Verdict == fleet.Waiting && progress.Rollout.Approval != "" {
		return "stage " + text.Line(progress.Rollout.Stage) + " needs approval"
	}
	return text.Line(progress.Message)
}
