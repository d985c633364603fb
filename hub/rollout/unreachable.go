package rollout

import (
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// With maxUnreachable, silence has a budget of its own. Past it a stage waits. Only clusters that fell
// silent on a revision before they were ever healthy on it are evidence against it.

func (p *planner) budgetsSilence() bool { return p.in.Spec.MaxUnreachable != nil }

// weighSilence gives a stage its budget. The lost clusters beyond it keep their slots, and fail at their deadlines.
func (p *planner) weighSilence(s *stage) {
	if !p.budgetsSilence() {
		return
	}
	s.maxUnreachable = targets.Budget(p.in.Spec.MaxUnreachable, "0%", s.size, true)
	slices.SortStableFunc(s.lost, func(a, b *Cluster) int { return p.due(a).Compare(p.due(b)) })
	within := min(len(s.lost), s.maxUnreachable)
	for _, c := range s.lost[within:] {
		if p.reached(p.due(c)) {
			s.failed = append(s.failed, c)
		} else {
			s.updating = append(s.updating, c)
		}
	}
	s.lost = s.lost[:within]
}

// unreachable returns the clusters that count against maxUnreachable.
func (s *stage) unreachable() []*Cluster {
	unsent := slices.DeleteFunc(slices.Clone(s.skipped), func(c *Cluster) bool { return c.Health != Silent || c.Pinned })
	return slices.Concat(unsent, s.lost, s.silent)
}

// spareSilence returns how many more of the stage's clusters may fall silent.
func (p *planner) spareSilence(s *stage) int {
	if !p.budgetsSilence() {
		return 0
	}
	return max(0, s.maxUnreachable-len(s.unreachable()))
}

// quorum passes no stage of which too little is seen.
func (p *planner) quorum(s *stage) bool {
	if !p.budgetsSilence() || len(s.unreachable()) <= s.maxUnreachable {
		return true
	}
	p.pause()
	return p.wait(api.ReasonStageUnreachable, "stage %s has %s not heard from, and maxUnreachable allows %d: waiting for %s, with no deadline",
		s.Name, text.Count(len(s.unreachable()), "cluster"), s.maxUnreachable, names(s.unreachable()))
}
