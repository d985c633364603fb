package rollout

import (
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// beginProbation takes in that the revision has passed every stage.
func (p *planner) beginProbation(stages []*stage) {
	idleOrPinned := func(s *stage) bool { return len(s.ready)+s.shareless > 0 || len(s.skipped) > 0 && s.onlyPinned() }
	untried := !stages[len(stages)-1].ranPods && slices.ContainsFunc(stages, idleOrPinned)
	changesAny := slices.ContainsFunc(stages, func(s *stage) bool { return s.size > s.unaffected })
	switch {
	case untried:
		p.Probation = &api.Probation{Untried: true}
	case !changesAny, p.in.TrustAfter == 0:
		trust(&p.RolloutState)
	default:
		p.Probation = &api.Probation{HealthySince: p.SoakingSince} // The last stage's soak counts.
	}
	enter(&p.RolloutState, "")
}

// probation trusts the revision once its pods have been healthy for long enough, and until then lets it fail.
func (p *planner) probation() {
	stages := p.sortIntoStages(p.unchangedByRevision)
	healthy, steady := stages[len(stages)-1].ranPods, true
	for _, s := range stages {
		unhealthy := p.onProbation(s)
		failing := slices.DeleteFunc(slices.Clone(unhealthy), func(c *Cluster) bool { return !c.failing() })
		broken := slices.DeleteFunc(slices.Clone(failing), func(c *Cluster) bool { return c.Health != Broken })
		if len(broken) > s.maxFailures {
			p.fail(s, broken)
			return
		}
		if len(failing) > s.maxFailures {
			if p.reached(p.unsteadyUntil()) {
				p.fail(s, failing)
				return
			}
			steady = false
		}
		if p.Probation.Untried && len(unhealthy) > s.maxFailures {
			healthy = false
		}
	}
	if steady {
		p.UnsteadySince = nil
	}
	p.countHealth(healthy && steady, stages)
}

// onProbation returns the stage's unhealthy clusters that the revision may be blamed for: those that
// got it lately, and those whose first pods on it these may be.
func (p *planner) onProbation(s *stage) []*Cluster {
	return slices.DeleteFunc(slices.Concat(s.failed, s.updating, s.busy), func(c *Cluster) bool {
		recent := !c.Settled || p.in.Now.Before(p.due(c))
		firstPods := p.Probation.Untried && c.RunsPods
		return c.Holds != p.Revision || !c.Available || !recent && !firstPods
	})
}

func (p *planner) countHealth(healthy bool, stages []*stage) {
	if !healthy {
		p.Probation.HealthySince = nil
		return
	}
	if p.Probation.HealthySince == nil {
		p.Probation.HealthySince = stamp(p.in.Now)
	}
	until := p.Probation.HealthySince.Add(p.in.TrustAfter)
	unconfirmed := func(s *stage) bool { return len(s.ready) > 0 && !p.confirmed(s, until) }
	if p.in.TrustAfter == 0 || p.reached(until) && !slices.ContainsFunc(stages, unconfirmed) {
		trust(&p.RolloutState)
	}
}
