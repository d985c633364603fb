package delivery

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/window"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// inWindow starts no change to running pods outside a window.
func inWindow(p *Plan, s *Slot, intent Intent) Hold {
	if !p.needsWindow(s, intent) {
		return Hold{}
	}
	switch state := p.calendar.For(s.Annotations); {
	case state.Open && s.missed(state.Until):
		return Hold{Reason: api.ReasonAwaitingWindow, Until: state.Until,
			Message: "by the cluster's clock its window has closed, and by the hub's not yet: if this recurs, check both clocks"}
	case state.Open:
		return Hold{}
	case state.Until.IsZero():
		return Hold{Reason: api.ReasonUnknownTimeZone, Message: state.Err.Error()}
	case state.Frozen:
		return Hold{Reason: api.ReasonAwaitingWindow, Until: state.Until, Message: "a freeze holds changes until " + state.When()}
	default:
		return Hold{Reason: api.ReasonAwaitingWindow, Until: state.Until, Message: "the next window opens at " + state.When()}
	}
}

// needsWindow reports whether an intent may start only in a window.
func (p *Plan) needsWindow(s *Slot, intent Intent) bool {
	return p.keepsWindows(intent.Revision) && p.changesPods(s, intent)
}

// keepsWindows reports whether windows and freezes apply to a revision.
func (p *Plan) keepsWindows(revision string) bool {
	return window.Any(&p.Bar.Spec) && p.Bar.Spec.RemediationAction != api.Inform && p.state.OpenFor != revision
}

// changesPods reports whether an intent starts a change to pods that a cluster runs, or may run.
func (p *Plan) changesPods(s *Slot, intent Intent) bool {
	if !slices.Contains([]Why{Join, Advance, Resend, Scale}, intent.Why) || !intent.Rendering.usable() {
		return false
	}
	if !s.holdsBar() {
		return p.Bar.Spec.ConflictPolicy == api.ConflictAdopt
	}
	had, known := work.Pods(s.Has)
	reshaped := !known || had != "" && had != intent.Rendering.Digest().Pods
	switch {
	case s.Has.Spec.RemediationAction == api.Inform:
		return !s.healthy() || reshaped
	case intent.Why == Scale:
		return false
	case s.late():
		return true
	case s.tookIn() && idle(s.Has) && !intent.Rendering.Digest().Custom:
		return false
	}
	return reshaped || slices.ContainsFunc(p.envelopes(s, intent), func(e api.Envelope) bool {
		had := s.envelope(e.SecretRef)
		changes := had == nil || had.Version != e.Version
		return changes && reads(intent.Rendering, e.SecretRef) && !p.isUrgent(e)
	})
}

// reads reports whether a rendering's pods get a Secret's values.
func reads(r *Rendering, secret api.SecretRef) bool {
	return slices.ContainsFunc(r.Secrets, func(need render.SecretNeed) bool { return need.Read && need.SecretRef == secret })
}

func (p *Plan) isUrgent(e api.Envelope) bool {
	source := p.Secrets.Sources[e.Name]
	return source.Sendable() && source.Urgent
}

// notAfter returns the time from which a cluster's agent must not start what an intent sends, or nil.
func (p *Plan) notAfter(s *Slot, intent Intent, changesPods bool) *metav1.Time {
	switch {
	case intent.Why == RollBack, intent.Why == Retreat && p.lacksUrgentValue(s):
		return nil
	case changesPods:
	case !s.holdsBar():
		// The cluster may run the Bar all the same, as after a restore of the hub. Its agent will know.
	case !s.tookIn():
		return s.Has.Spec.NotAfter // An earlier change is still to start, or has been recalled.
	default:
		return nil
	}
	if !p.keepsWindows(intent.Revision) {
		return nil
	}
	return p.windowEnd(s)
}

// past returns a time that has passed even by a clock that is slow.
func (p *Plan) past() *metav1.Time { return new(metav1.NewTime(p.Timing.Now.Add(-time.Hour))) }

// windowEnd returns when a cluster's window closes: a past time if it is closed, and nil if it never will be.
func (p *Plan) windowEnd(s *Slot) *metav1.Time {
	switch state := p.calendar.For(s.Annotations); {
	case !state.Open:
		return p.past()
	case state.Until.IsZero():
		return nil
	default:
		return new(metav1.NewTime(state.Until))
	}
}

// lacksUrgentValue reports whether a late cluster has left an urgent value alone with the rest of its BarWork.
// A Secret may stay marked as urgent long after its value has arrived.
func (p *Plan) lacksUrgentValue(s *Slot) bool {
	return slices.ContainsFunc(s.Has.Status.PendingSecrets, func(pending api.PendingSecret) bool {
		e := s.envelope(pending.SecretRef)
		return e != nil && p.isUrgent(*e)
	})
}

// tookIn reports whether a cluster's agent has acted on its BarWork as it is now.
func (s *Slot) tookIn() bool {
	report := summary.Report(s.Has)
	return report != nil && report.Hash == s.Has.Spec.Hash
}

// late reports whether a cluster's agent has left its BarWork alone, because it saw it after its window.
func (s *Slot) late() bool {
	return s.holdsBar() && s.Has.Status.Reason == api.ReasonAwaitingWindow && summary.Report(s.Has) != nil
}

// running returns the revision that a cluster was last sent, or if it was late for that the one before.
func (s *Slot) running() string {
	if s.late() {
		return s.Has.Status.RunningRevision
	}
	return s.revision()
}

// missed reports whether a cluster's agent has taken the window that ends at some time for closed.
// To send it the change again before the next one would get the same answer.
func (s *Slot) missed(end time.Time) bool {
	return !end.IsZero() && s.missedWindow() == end.UTC().Format(time.RFC3339)
}

func (s *Slot) missedWindow() string {
	if s.late() && s.Has.Spec.NotAfter != nil {
		return s.Has.Spec.NotAfter.UTC().Format(time.RFC3339)
	}
	return s.note(api.AnnotationMissed)
}

// retreat returns the intent that gives a late cluster what it runs, so that it reports on that again.
// The hub keeps no earlier rendering of a revision, so from a resend there is no way back. There only an
// urgent value makes a write, and takes the resend along.
func (p *Plan) retreat(s *Slot) Intent {
	if !s.late() {
		return Intent{}
	}
	running := p.Render(s.running(), s.Cluster)
	if !running.usable() || s.running() == s.revision() && !p.lacksUrgentValue(s) {
		return Intent{}
	}
	return Intent{Why: Retreat, Revision: s.running(), Rendering: running}
}

// overslept reports whether a window has been open since some time, and the cluster reconnected after it opened.
func (p *Plan) overslept(cluster string, since time.Time) bool {
	c := p.World.Clusters[cluster]
	if !c.ConnectedSince.After(since) {
		return false
	}
	then := window.New(&p.Bar.Spec, since).For(c.Annotations)
	return then.Open || then.Until.Before(c.ConnectedSince)
}

// closeWindows ends the effect of `approve --now` once every cluster that can take the revision has it.
func (p *Plan) closeWindows() {
	state := &p.Rollout.RolloutState
	if state.OpenFor == "" {
		return
	}
	pending := func(s Slot) bool {
		passing := slices.Contains([]string{"", CheckTurn, CheckSuspended, CheckDependencies, checkStalled}, s.Hold.Check)
		unanswered := s.Connected && s.onItsWay() && summary.Report(s.Has) == nil
		return s.Standing == Target && (s.Wants.Why != 0 && passing || unanswered)
	}
	phase := rollout.PhaseOf(state)
	staging := phase == rollout.PhaseStaging || phase == rollout.PhaseResending
	if state.OpenFor != state.Revision || !staging && !slices.ContainsFunc(p.Slots, pending) {
		state.OpenFor = ""
	}
}

// nextClosing returns when the window of a cluster that waits for its turn closes, or zero.
func (p *Plan) nextClosing(s *Slot) time.Time {
	if s.Hold.Check != CheckTurn || !window.Any(&p.Bar.Spec) {
		return time.Time{}
	}
	return p.calendar.For(s.Annotations).Until
}

// awaitedWindows sums up the clusters that wait for a window, among those that include picks.
func (p *Plan) awaitedWindows(include func(*Slot) bool) summary.Cause {
	count, next := 0, window.State{}
	for i := range p.Slots {
		if s := &p.Slots[i]; s.Hold.Reason == api.ReasonAwaitingWindow && include(s) {
			count++
			if state := p.calendar.For(s.Annotations); count == 1 || state.Until.Before(next.Until) {
				next = state
			}
		}
	}
	switch {
	case count == 0:
		return summary.Cause{}
	case next.Open:
		return cause(api.ReasonAwaitingWindow, "%s missed the window that ends at %s", text.Count(count, "cluster"), next.When())
	case count == 1:
		return cause(api.ReasonAwaitingWindow, "1 cluster waits for its window, at %s", next.When())
	}
	return cause(api.ReasonAwaitingWindow, "%d clusters wait for their window, the next at %s", count, next.When())
}

// waitForWindows returns what a Bar waits for: the windows of its current stage, or of any cluster if
// its rollout waits for nothing else.
func (p *Plan) waitForWindows() summary.Cause {
	if p.Rollout.Reason == "" {
		return p.awaitedWindows(func(s *Slot) bool { return s.Connected })
	}
	if p.Rollout.Reason != api.ReasonAwaitingWindow {
		return summary.Cause{}
	}
	wait := p.awaitedWindows(func(s *Slot) bool { return s.Connected && p.stageOf(s.Cluster).Name == p.Rollout.Stage })
	wait.Message = fmt.Sprintf("stage %s: %s", p.Rollout.Stage, wait.Message)
	return wait
}

// zoneNotice tells of the first time zone that is unknown, so that it can be corrected before a change waits for it.
func (p *Plan) zoneNotice() string {
	var clusters []string
	var first error
	for i := 0; i < len(p.Slots) && len(p.Bar.Spec.Windows) > 0; i++ {
		s := &p.Slots[i]
		err := p.calendar.For(s.Annotations).Err
		if s.Standing != Target || err == nil {
			continue
		}
		if first == nil {
			first = err
		}
		if err.Error() == first.Error() {
			clusters = append(clusters, s.Name)
		}
	}
	if first == nil {
		return ""
	}
	return fmt.Sprintf("on %s %v", text.Names(clusters), first)
}
