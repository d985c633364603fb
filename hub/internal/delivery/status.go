package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Record takes in how the plan's writes went, once Works shows those that were made. It returns what
// the next plan must remember.
func (p *Plan) Record(out work.Outcome) Memory {
	memory := p.remember(out)
	written := sets.New(out.Done...)
	for i := range p.Slots {
		s := &p.Slots[i]
		if failure, failing := memory.Failing[s.Name]; failing && (!s.Held() || s.Hold.Check == CheckTurn) {
			s.Hold = Hold{Check: "written", Reason: api.ReasonSendFailed, Message: failure.Message}
		}
		if !written.Has(s.Name) {
			continue
		}
		s.Has = p.Works[s.Name]
		if s.writes == s.Wants {
			s.Wants = Intent{}
		}
		s.Write, s.writes = nil, Intent{}
		if s.Has == nil && s.Standing != Target {
			s.Standing = Detached
		}
	}
	return memory
}

// Summary puts the slots into the terms of a status.
func (p *Plan) Summary() *summary.Input {
	in := &summary.Input{Rollout: p.Rollout.RolloutStatus, Held: p.HeldRemovals, Notices: p.Notices, Now: p.Timing.Now}
	in.Secrets, in.Dependencies, in.Checks, in.Protected = p.secretStatuses(), p.dependencyStatuses(), p.Checks, p.enforced()
	if p.Spread != nil {
		in.Spread = spread.Fit(p.Spread.Status)
	}
	in.Rows = make([]summary.Row, 0, len(p.Slots))
	for i := range p.Slots {
		switch s := &p.Slots[i]; {
		case s.Standing == Detached:
		case s.Counted():
			in.Rows = append(in.Rows, s.Row(&p.Rollout.RolloutState))
		default:
			in.Notes = append(in.Notes, s.Row(&p.Rollout.RolloutState))
		}
	}
	in.Stall, in.Wait = p.needsPerson(), p.waitsFor()
	failing := func(row summary.Row) bool { return row.Compliance == api.NonCompliant }
	openEnded := in.Wait.Reason == api.ReasonAwaitingWindow || in.Wait.Reason == api.ReasonAwaitingDependency
	if openEnded && p.Rollout.Reason == "" && slices.ContainsFunc(in.Rows, failing) {
		in.Wait = summary.Cause{} // A wait that may last for days must not hide a failure.
	}
	failsToo := func(row summary.Row) bool {
		return row.Compliance == api.NonCompliant && row.Revision == p.Rollout.Revision
	}
	if i := slices.IndexFunc(in.Rows, failsToo); in.Stall.Reason == api.ReasonRolledBack && i >= 0 {
		in.Stall.Message += fmt.Sprintf(". Revision %s is failing too, on %s: %s", p.Rollout.Revision, in.Rows[i].Cluster, in.Rows[i].Reason)
	}
	if in.Stall.Reason == api.ReasonRollingBack && p.rollbackIsBeingSent() {
		in.Stall, in.Wait = summary.Cause{}, in.Stall
	}
	return in
}

func cause(reason, format string, args ...any) summary.Cause {
	return summary.Cause{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// needsPerson returns the first thing that only a person can mend.
func (p *Plan) needsPerson() summary.Cause {
	blocked := p.blocked()
	switch {
	case !p.stalled() || p.Stall.Reason == api.ReasonHubError:
	case blocked.Reason != "":
		what, _, _ := strings.Cut(blocked.Message, "; change the ") // The way on waits for the stall to end.
		return cause(p.Stall.Reason, "%s. Also, %s", p.Stall.Message, what)
	default:
		return p.Stall
	}
	if blocked.Reason != "" {
		return blocked
	}
	return p.removalsHeld()
}

// blocked describes a rollout that has failed or was undone.
func (p *Plan) blocked() summary.Cause {
	state := &p.Rollout.RolloutState
	retry := fmt.Sprintf("run `barkeep rollout retry %s`", text.BarArgs(p.Bar.Namespace, p.Bar.Name))
	switch {
	case rollout.PhaseOf(state) == rollout.PhaseHalted && state.Resend != nil:
		return cause(api.ReasonHalted, "%s is halted because %s; change the Secret, the clusters' labels or the spec, or %s",
			rollout.Subject(state), state.Resend.HaltedBecause, retry)
	case rollout.PhaseOf(state) == rollout.PhaseHalted:
		return cause(api.ReasonHalted, "revision %s is halted because %s; change the spec, or %s",
			state.BlockedRevision, state.BlockedBecause, retry)
	case !rollout.Blocked(state):
		return summary.Cause{}
	}
	if pending, why := p.pendingRollbacks(); len(pending) > 0 {
		return cause(api.ReasonRollingBack, "the rollback to %s is pending on %s: %s; revision %s is blocked because %s",
			state.Revision, text.Names(pending), why, state.BlockedRevision, state.BlockedBecause)
	}
	return cause(api.ReasonRolledBack, "revision %s was rolled back to %s because %s; change the spec, or %s",
		state.BlockedRevision, state.Revision, state.BlockedBecause, retry)
}

// rollbackIsBeingSent reports whether a write that ends a pending rollback is still to be made.
func (p *Plan) rollbackIsBeingSent() bool {
	return slices.ContainsFunc(p.Slots, func(s Slot) bool {
		_, failing := p.Memory.Failing[s.Name]
		return s.writes.Why == RollBack && !failing && s.Hold.Reason != api.ReasonSendFailed
	})
}

// pendingRollbacks returns the clusters that still hold the blocked revision, and what holds the first.
func (p *Plan) pendingRollbacks() (names []string, why string) {
	for i := range p.Slots {
		s := &p.Slots[i]
		if s.Standing == Detached || s.Standing == WithoutAddon || !p.mustLeave(s) {
			continue
		}
		names = append(names, s.Name)
		switch {
		case why != "":
		case s.Hold.Check == "renders" && p.wayBack(s) == "":
			why = "no earlier revision renders for " + s.Name
		case s.Held():
			why = s.Hold.Message
		default:
			why = "it is being sent"
		}
	}
	return names, why
}

// removalsHeld describes a selection that cannot be acted on.
func (p *Plan) removalsHeld() summary.Cause {
	prune := fmt.Sprintf("run `barkeep prune %s`", text.BarArgs(p.Bar.Namespace, p.Bar.Name))
	held, frozen := p.HeldRemovals, slices.IndexFunc(p.Slots, func(s Slot) bool { return s.Standing == Frozen })
	switch {
	case held != nil && p.Removals.TooMany:
		return cause(api.ReasonTooManyRemovals,
			"the Bar would be removed from %s, but maxRemovals allows %s at once: restore the selection, or %s",
			text.NamesOf(held.Clusters, int(held.Count)), text.Count(p.Removals.Allowed, "cluster"), prune)
	case p.Doubt != nil && p.Doubt.Reason == api.ReasonDecisionsIncomplete:
	case held != nil && frozen >= 0:
		doubt := p.Slots[frozen].Doubt
		return cause(doubt.Reason, "%s. Frozen until then: %s; to remove the Bar there, %s",
			doubt.Message, text.NamesOf(held.Clusters, int(held.Count)), prune)
	case p.Doubt != nil:
		return summary.Cause(*p.Doubt)
	}
	return summary.Cause{}
}

// waitsFor returns what keeps the Bar from Ready even if every cluster is healthy.
func (p *Plan) waitsFor() summary.Cause {
	var suspended, frozen, targets int
	for i := range p.Slots {
		switch s := &p.Slots[i]; s.Standing {
		case Frozen:
			frozen++
		case Target:
			targets++
			if s.Hold.Check == CheckSuspended && s.Wants.Why != Annotate {
				suspended++
			}
		}
	}
	switch {
	case p.Stall.Reason == api.ReasonHubError:
		return p.Stall
	case suspended > 0:
		return cause(api.ReasonSuspended, "suspended, with changes for %s not sent", text.Count(suspended, "cluster"))
	case p.Doubt != nil && (frozen > 0 || targets == 0):
		return summary.Cause(*p.Doubt)
	}
	if wait := cmp.Or(p.waitForDependencies(), p.waitForWindows()); wait.Reason != "" {
		return wait
	}
	return summary.Cause{Reason: p.Rollout.Reason, Message: p.Rollout.Message}
}
