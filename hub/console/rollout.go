package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const barWidth = 20

// ProgressLine renders a rollout as one line, for a log.
func ProgressLine(progress *fleet.Progress) string {
	p := &page{}
	line := explained(progress.Reason, progress.Message)
	if values := progress.Rollout.NewValues; len(values) > 0 {
		line += " (" + bringing(values, progress.Rollout.State == fleet.RolloutHalted) + ")"
	}
	if note := joined(restartNote(&progress.Rollout), openNote(&progress.Rollout)); note != "" {
		line += " (" + note + ")"
	}
	if progress.Windows != "" && progress.Reason != api.ReasonAwaitingWindow {
		line += ". Also, " + progress.Windows
	}
	if approval := progress.Rollout.Approval; approval != "" && progress.Reason != api.ReasonAwaitingApproval {
		line += ". Also, " + approval
	}
	for _, note := range dependencyNotes(progress) {
		line += ". Also, " + note
	}
	if notes := checkNotes(&progress.Rollout); len(notes) > 0 {
		line += ". Checks: " + strings.Join(notes, "; ")
	}
	p.line("%s", line)
	return p.String()
}

// bringing says what a rollout does with the changes to some Secrets.
func bringing(names []string, halted bool) string {
	if halted {
		return "halted with " + secretChanges(names)
	}
	return "rolling out " + secretChanges(names)
}

// Progress renders a rollout stage by stage.
func Progress(progress *fleet.Progress) string {
	p, r := &page{}, &progress.Rollout
	p.line("%s", progressTitle(progress))
	if note := rolloutNote(r); note != "" {
		p.line("%s", note)
	}
	var rows [][]string
	for i := range r.Stages {
		s := &r.Stages[i]
		rows = append(rows, []string{
			s.Name, meter(s.Ready, s.Total), count(s.Updating), count(s.AwaitingWindow), count(s.AwaitingDependency),
			count(s.Failed), count(s.Skipped), gates(r, s), stageState(r, s),
		})
	}
	if len(rows) == 0 {
		all := &progress.Counts
		rows = [][]string{{
			"(all)", meter(progress.Compliant, all.Total), "", count(all.AwaitingWindow), count(all.AwaitingDependency),
			count(all.Failed), count(all.Unknown), "", "",
		}}
	}
	p.table([]string{"STAGE", "READY", "UPDATING", "AWAITING WINDOW", "AWAITING DEPENDENCY", "FAILED", "SKIPPED", "GATES", "STATE"}, rows)
	p.dependencies(progress.Dependencies)
	p.checks(r.Checks)
	p.pins(progress.Pins)
	p.gap()
	p.line("%s", explained(progress.Reason, progress.Message))
	if windows := windowsNote(progress.Windows, progress.Message); windows != "" {
		p.line("In all, %s", windows)
	}
	return p.String()
}

func progressTitle(progress *fleet.Progress) string {
	r := &progress.Rollout
	title := fmt.Sprintf("Bar %s/%s, revision %s", progress.Namespace, progress.Name, r.Revision)
	if progress.Version != "" && r.Revision == r.SpecRevision && progress.Notice != fleet.Unobserved {
		title += ", version " + progress.Version
	}
	if progress.Protected {
		title += " (protected)"
	}
	return title
}

// rolloutNote says what a rollout's revision and stages do not, if there is anything.
func rolloutNote(r *fleet.Rollout) string {
	note := joined(restartNote(r), phaseNote(r), openNote(r))
	rolledBack := r.Resend > 0 && r.Revision != r.SpecRevision
	if rolledBack || r.State != fleet.RolloutAwaitingApproval {
		return joined(note, r.Approval) // The Bar's own message is about something else.
	}
	return note
}

func phaseNote(r *fleet.Rollout) string {
	switch {
	case r.HaltedBecause != "" && len(r.NewValues) > 0:
		return fmt.Sprintf("resend %d, with %s, is halted because %s", r.Resend, secretChanges(r.NewValues), r.HaltedBecause)
	case r.HaltedBecause != "":
		return fmt.Sprintf("resend %d is halted because %s", r.Resend, r.HaltedBecause)
	case r.Resend > 0 && len(r.NewValues) > 0:
		return fmt.Sprintf("resend %d is under way: it brings %s", r.Resend, secretChanges(r.NewValues))
	case r.Resend > 0 && r.Restarting:
		return fmt.Sprintf("it is resend %d", r.Resend)
	case r.Resend > 0 && r.HasSecrets:
		return fmt.Sprintf("resend %d is under way: a Secret or the revision's rendering has changed for some clusters", r.Resend)
	case r.Resend > 0:
		return fmt.Sprintf("resend %d is under way: the revision now renders differently for some clusters", r.Resend)
	case r.Probation && r.HasSecrets:
		return "complete, on probation: the revision can still be rolled back if its pods fail, but a Secret's value never is"
	case r.Probation:
		return "complete, on probation: it can still be rolled back if its pods fail"
	case r.State == fleet.RolloutRollingBack:
		return fmt.Sprintf("rolling back: some clusters have not been taken off revision %s yet", r.BlockedRevision)
	case len(r.NewValues) > 0:
		return "some clusters have yet to get " + secretChanges(r.NewValues)
	}
	return ""
}

// Caveats says what a person should know beside the verdict on a rollout.
func Caveats(progress *fleet.Progress) string {
	p := &page{}
	if progress.Verdict == fleet.Succeeded && progress.Rollout.Probation {
		p.line("note: the rollout is %s", rolloutNote(&progress.Rollout))
	}
	if silent := int(progress.Counts.Unknown); progress.Verdict == fleet.Succeeded && silent > 0 {
		p.line("note: %s not heard from may lack this revision, and will get it on returning", text.Count(silent, "cluster"))
	}
	if lag := laggards(progress.Awaited); lag != "" && progress.Verdict != fleet.Waiting {
		p.line("note: %s", lag)
	}
	for _, notice := range progress.Notices {
		p.line("note: %s", explained(notice.Reason, notice.Message))
	}
	return p.String()
}

func meter(part, whole int32) string {
	filled := int(min(part, whole)) * barWidth / max(1, int(whole))
	return "[" + strings.Repeat("#", filled) + strings.Repeat(".", barWidth-filled) + "] " + fraction(part, whole)
}

func count(n int32) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(int(n))
}

func gates(r *fleet.Rollout, s *fleet.Stage) string {
	var all []string
	if s.Approved {
		all = append(all, "approved")
	} else if s.Manual {
		all = append(all, "approval")
	}
	if s.Soak != nil && s.Soak.Duration > 0 {
		all = append(all, "soak "+duration.HumanDuration(s.Soak.Duration))
	}
	for _, check := range r.ChecksOf(s.Name) {
		all = append(all, "check "+check.Name)
	}
	return strings.Join(all, ", ")
}

func stageState(r *fleet.Rollout, s *fleet.Stage) string {
	if s.State == fleet.StageCurrent {
		return string(r.State)
	}
	return string(s.State)
}

// History renders a Bar's revisions, and then what has happened to them, each oldest first.
func History(revisions []fleet.Revision, now time.Time) string {
	p := &page{}
	var rows [][]string
	for _, r := range revisions {
		var notes []string
		for note, holds := range map[string]bool{"current": r.Current, "in spec": r.InSpec, "rolled out": r.RolledOut} {
			if holds {
				notes = append(notes, note)
			}
		}
		slices.Sort(notes)
		if r.Probation {
			notes = append(notes, "on probation")
		}
		if len(r.NewValues) > 0 {
			notes = append(notes, bringing(r.NewValues, r.Halted))
		}
		notes = append(notes, termNotes(&r)...)
		if r.BlockedBecause != "" {
			notes = append(notes, "blocked")
		}
		rows = append(rows, []string{
			r.Name, r.Version, duration.HumanDuration(now.Sub(r.Created)), string(r.Outcome), revisionImages(&r),
			fitting(r.Changed, len(r.Changed)), r.Cause, strings.Join(notes, ", "),
		})
	}
	p.table([]string{"REVISION", "VERSION", "AGE", "OUTCOME", "IMAGES", "CHANGED", "CAUSE", "STATUS"}, rows)
	for _, r := range revisions {
		if r.BlockedBecause != "" {
			p.gap()
			p.line("Revision %s is blocked because %s", r.Name, r.BlockedBecause)
		}
	}
	p.records(revisions)
	return p.String()
}
