package rollout

import (
	"fmt"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Subject names what is being rolled out, for messages.
func Subject(s *api.RolloutState) string {
	if s.Resend != nil {
		return fmt.Sprintf("resend %d of revision %s", s.Serial, s.Revision)
	}
	return "revision " + s.Revision
}

// followSecrets starts the stages again when a Secret gets another value, since what they have shown
// and what was approved was about the last one. That also ends a halt, which that value may have caused.
func (p *planner) followSecrets() {
	if p.in.Stalled || p.in.Secrets == "" || p.in.Secrets == p.Secrets {
		return
	}
	if p.in.Protected {
		p.ApprovedStages = slices.DeleteFunc(p.ApprovedStages, func(name string) bool { return !slices.Contains(p.PassedStages, name) })
	}
	if p.in.Partial {
		return
	}
	replaces := p.Secrets != ""
	p.Secrets = p.in.Secrets
	switch {
	case replaces && p.joinNeedsApproval():
		beginResend(&p.RolloutState)
	case p.triedCurrentValues(): // A Secret has only come or gone, or has changed for clusters that have not had their turn.
	case p.Resend != nil:
		beginResend(&p.RolloutState)
	case PhaseOf(&p.RolloutState) == PhaseStaging:
		leaveStages(&p.RolloutState)
	case PhaseOf(&p.RolloutState) == PhaseHalted:
		p.BlockedRevision, p.BlockedBecause, p.FailedOn = "", "", ""
		begin(&p.RolloutState, p.Revision)
	}
}

// joinNeedsApproval reports whether a cluster is about to join a protected Bar that has a Manual stage, and no
// change under way. Values that changed while no cluster had them have passed no stage.
func (p *planner) joinNeedsApproval() bool {
	atRest := slices.Contains([]Phase{PhaseComplete, PhaseProbation, PhaseRolledBack}, PhaseOf(&p.RolloutState))
	joins := slices.ContainsFunc(p.in.Clusters, func(c Cluster) bool { return c.Holds == "" })
	return p.in.Protected && atRest && joins && len(Unapproved(p.in.Spec, &api.RolloutState{})) > 0
}

// triedCurrentValues reports whether some clusters have had their turn, and none of them with a value
// that has changed since.
func (p *planner) triedCurrentValues() bool {
	hadTurn := func(c Cluster) bool { return p.hadTurn(&c) }
	outdated := func(c Cluster) bool { return hadTurn(c) && (c.Outdated || c.Stale) }
	return slices.ContainsFunc(p.in.Clusters, hadTurn) && !slices.ContainsFunc(p.in.Clusters, outdated)
}

// hadTurn reports whether a cluster has been sent what is being rolled out.
func (p *planner) hadTurn(c *Cluster) bool {
	return c.Holds == p.Revision && (p.Resend == nil || c.Resent && c.Serial == p.Serial)
}

func beginResend(s *api.RolloutState) {
	s.Serial++
	s.Resend = &api.Resend{}
	leaveStages(s)
}

// resend takes the clusters for which the revision now renders differently through the stages.
func (p *planner) resend() {
	if p.Resend == nil {
		due := slices.ContainsFunc(p.in.Clusters, func(c Cluster) bool { return p.needsResend(&c) && c.canResend() })
		if !due || p.in.Stalled {
			return
		}
		// A probation that is about to end, one way or the other, comes first.
		if p.Probation != nil && (p.Probation.HealthySince != nil || p.UnsteadySince != nil) {
			p.wait(api.ReasonRollingOut,
				"a Secret, a restart or new labels change revision %s for some clusters: that rolls out once its probation ends", p.Revision)
			return
		}
		beginResend(&p.RolloutState)
	}
	if p.Resend.HaltedBecause != "" {
		p.mendHalted()
		return
	}
	p.start()
	if p.traverse(p.sortIntoStages(p.unchangedByResend)) && p.resendToShareless() {
		p.endResend()
	}
}

// canResend reports whether a resend would wait for a cluster, or could reach one that no stage waits for.
func (c *Cluster) canResend() bool {
	return c.Available && (!c.Shareless || !c.Closed && c.Awaits == "")
}

// resendToShareless gives the clusters with no share their turn, after all stages. It reports whether all have had it.
func (p *planner) resendToShareless() bool {
	var last []*Cluster
	for i := range p.in.Clusters {
		if c := &p.in.Clusters[i]; c.Shareless && p.needsResend(c) && c.canResend() {
			p.giveTurn(c)
			last = append(last, c)
		}
	}
	return len(last) == 0 || p.wait(api.ReasonRollingOut, "%s is being sent to %s", Subject(&p.RolloutState), names(last))
}

func (p *planner) needsResend(c *Cluster) bool { return c.Stale && c.Holds == p.Revision }

// awaitsResend reports whether a stale cluster waits for its turn in a rollout that is under way.
// At other times, as in a probation, its health counts like any other cluster's.
func (p *planner) awaitsResend(c *Cluster) bool { return c.Stale && UnderWay(&p.RolloutState) }

func (p *planner) unchangedByResend(c *Cluster) bool {
	return c.Holds != p.Revision || !c.Stale && !p.onTrial(c)
}

// onTrial reports whether a cluster runs a rendering or a value that is still in question: it got it
// in the current rollout, or it got it otherwise and is not healthy on it.
func (p *planner) onTrial(c *Cluster) bool {
	unhealthy := c.Health != Healthy && c.Health != Silent
	return c.Resent && c.Serial == p.Serial || (c.Resent || c.Ahead) && unhealthy
}

// mendHalted lets a change reach the clusters that the halted resend has left unhealthy or unproven.
// The halt ends once those are mended and no other cluster waits.
func (p *planner) mendHalted() {
	over := true
	for i := range p.in.Clusters {
		c := &p.in.Clusters[i]
		hurt := p.onTrial(c) && (c.Health != Healthy || c.Unproven)
		if hurt {
			p.giveTurn(c)
		}
		if hurt || p.needsResend(c) {
			over = false
		}
	}
	if over {
		p.endResend()
	}
}

// endResend looks again at once, since a cluster may have turned stale after its stage had passed.
func (p *planner) endResend() {
	p.Resend, p.Stages = nil, nil
	leaveStages(&p.RolloutState)
	p.Next = p.in.Now
}
