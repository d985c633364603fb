package delivery

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/reasons"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/internal/features"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// check is one thing that can hold a change. It returns a hold with a reason if it does.
type check struct {
	name string
	hold func(*Plan, *Slot, Intent) Hold
}

// The checks that status counts or words in its own way.
const (
	CheckSuspended    = "suspended"
	CheckTurn         = "turn"
	CheckDependencies = "dependencies-met"
	CheckTotalCovered = "total-covered"
	checkDependents   = "dependents-gone"
	checkStalled      = "stalled"
)

// sendChecks apply to every send, staged or not. The first that holds it is the one that status shows.
var sendChecks = []check{
	{"pinned", pinned},
	{"renders", renders},
	{checkStalled, stalled},
	{CheckSuspended, suspended},
	{"addon-leaving", addonLeaving},
	{"agent-can-read", agentCanRead},
	{"has-key", hasKey},
	{"envelopes-open", envelopesOpen},
	{"heard-from", heardFrom},
	{CheckDependencies, dependenciesMet},
	{"shared-values-approved", sharedValuesApproved},
	{"in-window", inWindow},
	{CheckTurn, turn},
}

// removalChecks apply to every removal from a cluster that is not selected.
var removalChecks = []check{
	{"order-is-current", orderIsCurrent},
	{"pinned", pinned},
	{"selection-complete", selectionComplete},
	{"reachable", reachable},
	{"max-removals", maxRemovals},
	{"spec-in-force", specInForce},
	{"replacement-healthy", replacementHealthy},
	{CheckTotalCovered, totalCovered},
	{"removal-delay", removalDelay},
	{checkDependents, dependentsGone},
}

// skipped reports whether a rollout must go on without a cluster, by the reason of what would hold its send.
func (p *Plan) skipped(s *Slot, intent Intent) bool {
	return slices.ContainsFunc(sendChecks, func(c check) bool {
		hold := c.hold(p, s, intent)
		return hold.Reason != "" && reasons.Of(hold.Reason).Rollout == reasons.Skipped
	})
}

// firstHold returns what holds a change, or the zero Hold.
func (p *Plan) firstHold(s *Slot, intent Intent) Hold {
	checks := sendChecks
	if intent.Why == Remove {
		checks = removalChecks
	}
	for _, c := range checks {
		if hold := c.hold(p, s, intent); hold.Reason != "" {
			hold.Check = c.name
			return hold
		}
	}
	return Hold{}
}

func waiting(message string) Hold { return Hold{Reason: api.ReasonWaiting, Message: message} }

func renders(p *Plan, _ *Slot, intent Intent) Hold {
	switch {
	case intent.Rendering.Err == nil:
		return Hold{}
	case p.Stall.Reason == api.ReasonInvalidSpec, p.Stall.Reason == api.ReasonConfigMapMissing:
		return waiting("nothing is sent while the Bar is stalled")
	case errors.Is(intent.Rendering.Err, render.ErrValue):
		return Hold{Reason: api.ReasonVariableFailed, Message: intent.Rendering.Err.Error()}
	}
	return Hold{Reason: api.ReasonOverrideFailed, Message: intent.Rendering.Err.Error()}
}

// stalled sends nothing on the word of a spec that cannot be sent itself. Ways back and envelopes do not rest on it.
func stalled(p *Plan, _ *Slot, intent Intent) Hold {
	if p.stalled() && intent.Why != RollBack && intent.Why != Retreat && intent.Why != Reseal {
		return waiting("nothing is sent while the Bar is stalled")
	}
	return Hold{}
}

// suspended lets through only the same values under a new key, without which they could not be repaired.
func suspended(p *Plan, s *Slot, intent Intent) Hold {
	if p.Bar.Spec.Suspend && !p.onlyRekeys(s, intent) {
		return waiting("a change is not sent while spec.suspend is true")
	}
	return Hold{}
}

func addonLeaving(_ *Plan, s *Slot, _ Intent) Hold {
	if s.Leaving {
		return waiting("the addon is being removed from the cluster")
	}
	return Hold{}
}

// agentCanRead sends no agent what it would refuse. A rollback goes all the same if it can do without those fields.
func agentCanRead(p *Plan, s *Slot, intent Intent) Hold {
	spec := intent.Rendering.Spec
	spec.Secrets = p.envelopes(s, intent)
	if p.needsWindow(s, intent) {
		spec.NotAfter = &metav1.Time{}
	}
	if p.needsChecks(s, intent) {
		spec.Trial = &api.Trial{}
	}
	if intent.Why == RollBack {
		features.Strip(&spec, s.Features)
	}
	missing := features.Missing(&spec, s.Features)
	if len(missing) == 0 {
		return Hold{}
	}
	return Hold{
		Reason:  api.ReasonAgentTooOld,
		Message: fmt.Sprintf("the agent lacks the feature %s: upgrade it, or do without that in the Bar", missing[0]),
	}
}

// hasKey waits for the key that a Secret is to be sealed with.
func hasKey(p *Plan, s *Slot, intent Intent) Hold {
	if len(s.Keys) > 0 {
		return Hold{}
	}
	for _, e := range p.envelopes(s, intent) {
		if e.KeyID == "" {
			return Hold{Reason: api.ReasonAwaitingKey, Message: fmt.Sprintf(
				"Secret %s cannot be sealed, since the agent has published no key yet: if this lasts, read the agent's log", e.Name)}
		}
	}
	return Hold{}
}

// envelopesOpen sends no change that an agent would not take, for an envelope that cannot be sealed again.
// That envelope stays, since without it the agent would delete its Secret.
func envelopesOpen(p *Plan, s *Slot, intent Intent) Hold {
	if intent.Why == RollBack || intent.Why == Reseal || p.Secrets.Access == AccessUnknown {
		return Hold{}
	}
	for _, e := range p.envelopes(s, intent) {
		if !e.SealedAt.IsZero() && !p.Secrets.Sources[e.Name].Sendable() && !p.opens(s, &e) {
			return Hold{Reason: api.ReasonAwaitingKey,
				Message: "the agent cannot open an envelope, which cannot be sealed again since " + p.whyNotSent(e.Name).Message}
		}
	}
	return Hold{}
}

// heardFrom leaves no change lying in wait for a silent cluster, where no later hold could stop it.
// A rollback does wait there, and so does a change that replaces one which the agent has not seen.
func heardFrom(_ *Plan, s *Slot, intent Intent) Hold {
	changesPods := intent.Why == Advance || intent.Why == Resend || intent.Why == Scale
	if changesPods && !s.Connected && s.holdsBar() && summary.Report(s.Has) != nil {
		return waiting("a change waits until the cluster is heard from")
	}
	return Hold{}
}

// turn keeps to the rollout's stages and budgets.
func turn(p *Plan, s *Slot, intent Intent) Hold {
	assigned := p.Rollout.Assign[s.Name] == intent.Revision
	withheld := intent.Why == Resend && p.Rollout.Withheld[s.Name]
	free := intent.Why == RollBack || intent.Why == Retreat || intent.Why == Reseal ||
		intent.Why == Scale && intent.Revision == s.running() && !p.startsEnforcing(s)
	if free || assigned && !withheld && !p.joinsUnapproved(s, intent) {
		return Hold{}
	}
	hold := waiting("a change waits for the cluster's turn")
	if until := p.Rollout.WaitingUntil; until != nil && p.Rollout.Reason == api.ReasonSoaking {
		hold.Until = until.Time
	}
	return hold
}

// startsEnforcing reports whether any send would let an agent change what it has only compared so far.
func (p *Plan) startsEnforcing(s *Slot) bool {
	return s.holdsBar() && s.Has.Spec.RemediationAction == api.Inform && p.Bar.Spec.RemediationAction != api.Inform
}

func deselected(message string) Hold {
	return Hold{Reason: api.ReasonDeselected, Message: "no longer selected; " + message}
}

func orderIsCurrent(_ *Plan, s *Slot, _ Intent) Hold {
	if s.Standing == Ordered {
		return Hold{Reason: api.ReasonStaleOrder, Message: s.Has.Status.Message, Prunable: true}
	}
	return Hold{}
}

func selectionComplete(_ *Plan, s *Slot, _ Intent) Hold {
	if s.Standing == Frozen {
		return Hold{Reason: s.Doubt.Reason, Message: "frozen: " + s.Doubt.Message, Prunable: true}
	}
	return Hold{}
}

func reachable(_ *Plan, s *Slot, _ Intent) Hold {
	switch {
	case s.Standing != Away:
		return Hold{}
	case s.Connected:
		return Hold{Reason: api.ReasonClusterUnavailable, Message: "OCM has lost the cluster, so it is not taken as deselected"}
	}
	return waiting("a cluster that is not heard from is not taken as deselected")
}

func maxRemovals(p *Plan, _ *Slot, _ Intent) Hold {
	if !p.Removals.TooMany {
		return Hold{}
	}
	hold := deselected("more clusters are than maxRemovals allows")
	hold.Prunable = true
	return hold
}

// specInForce removes nothing on the word of a spec that is suspended or cannot be sent.
func specInForce(p *Plan, _ *Slot, _ Intent) Hold {
	switch {
	case p.stalled():
		return deselected("nothing is removed while the Bar is stalled")
	case p.Bar.Spec.Suspend:
		return deselected("nothing is removed while spec.suspend is true")
	}
	return Hold{}
}

// replacementHealthy makes before it breaks.
func replacementHealthy(p *Plan, s *Slot, _ Intent) Hold {
	newcomer := p.replacements[s.Name]
	if newcomer == "" {
		return Hold{}
	}
	return Hold{
		Reason: api.ReasonAwaitingReplacement,
		Message: fmt.Sprintf("no longer selected, but kept until %s is healthy: to remove it now, run `barkeep prune %s`",
			newcomer, text.BarArgs(p.Bar.Namespace, p.Bar.Name)),
		Prunable: true,
	}
}

func removalDelay(p *Plan, s *Slot, _ Intent) Hold {
	if p.due.Has(s.Name) {
		return Hold{}
	}
	hold := deselected("its removal has not been ordered yet")
	hold.Until = p.Removals.Since[s.Name].Add(p.Timing.RemovalDelay)
	return hold
}
