package rollout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Verdict is what a stage's checks have found on one cluster, by the one that is furthest from passing.
type Verdict struct {
	// Outcome is empty if the cluster has not begun them.
	Outcome api.CheckOutcome
	// Detail names that check, with its value and limit or what it lacks.
	Detail string
}

func (p *planner) verdict(c *Cluster, s *stage) Verdict {
	if p.in.Judge == nil {
		return Verdict{}
	}
	return p.in.Judge(c.Name, &s.Stage, &p.RolloutState)
}

// withChecks returns a cluster as its stage must see it: broken, if a check has failed there.
func (p *planner) withChecks(c *Cluster, s *stage) *Cluster {
	if s.passed || len(s.Checks) == 0 || c.Holds != p.Revision || p.awaitsResend(c) || c.Idle && s.hasPods {
		return c
	}
	verdict := p.verdict(c, s)
	if verdict.Outcome != api.CheckFailed {
		return c
	}
	failed := *c
	failed.Health, failed.Settled, failed.Problem = Broken, false, verdict.Detail
	return &failed
}

// mustCheck reports whether a stage's checks must judge a cluster that needs no change. It may have got a Secret's
// value with no turn, or in a rollout that was given up, and health alone does not vouch for that.
func (p *planner) mustCheck(c *Cluster, s *stage) bool {
	if len(s.Checks) == 0 || !UnderWay(&p.RolloutState) || p.Resend != nil && c.Holds != p.Revision {
		return false
	}
	begun := (c.Proven || c.Unproven) && p.verdict(c, s).Outcome != ""
	return begun || c.Ahead && !s.vouched && !s.passed
}

// prepareChecks sets vouched and hasPods of the stages that have checks.
func (p *planner) prepareChecks(stages []*stage, indexOf func(map[string]string) int) {
	if !slices.ContainsFunc(stages, func(s *stage) bool { return len(s.Checks) > 0 }) {
		return
	}
	for i := range p.in.Clusters {
		c := &p.in.Clusters[i]
		s := stages[indexOf(c.Labels)]
		s.hasPods = s.hasPods || c.RunsPods && c.Available
		s.vouched = s.vouched || c.Ahead && c.Proven && p.verdict(c, s).Outcome == ""
	}
}

// askForChecks notes which clusters must run their stage's checks, once they have had their turn.
func (p *planner) askForChecks(stages []*stage) {
	for _, s := range stages {
		if len(s.Checks) == 0 || !UnderWay(&p.RolloutState) || slices.Contains(p.PassedStages, s.Name) {
			continue
		}
		for _, c := range s.affected {
			p.Checked[c.Name] = &s.Stage
		}
	}
}

// tally is the clusters of a stage by how far their checks are.
type tally struct {
	passed, measuring []*Cluster
	// stuck are getting no samples, and of those blind have said so or are silent.
	stuck, blind []*Cluster
}

func (p *planner) tally(s *stage) tally {
	var t tally
	runsPods := slices.ContainsFunc(s.ready, func(c *Cluster) bool { return !c.Idle })
	for _, c := range slices.Concat(s.ready, s.busy) {
		switch outcome := p.verdict(c, s).Outcome; {
		case c.Idle && runsPods: // It has nothing to measure.
		case outcome == api.CheckPassed:
			t.passed = append(t.passed, c)
		case outcome == api.CheckInconclusive, c.Health == Silent:
			t.stuck, t.blind = append(t.stuck, c), append(t.blind, c)
		case outcome == api.CheckMeasuring:
			t.measuring = append(t.measuring, c)
		default:
			t.stuck = append(t.stuck, c)
		}
	}
	return t
}

// checks passes a stage whose checks have passed on each cluster.
func (p *planner) checks(s *stage) bool {
	if len(s.Checks) == 0 {
		return true
	}
	t := p.tally(s)
	// The deadline of those that maxFailures would cover begins last, so that no other cluster falls under it.
	tolerated := len(t.stuck)+len(s.failed)+len(s.relapsed) <= s.maxFailures && len(t.passed)+len(t.measuring) > 0
	if len(t.stuck) == 0 || tolerated && len(t.measuring) > 0 {
		p.InconclusiveSince = nil
		return len(t.measuring) == 0 || p.checking(s, t)
	}
	if p.InconclusiveSince == nil {
		p.InconclusiveSince = stamp(p.in.Now)
	}
	until := p.InconclusiveSince.Add(p.deadline)
	switch late := p.reached(until); {
	case late && tolerated:
		return true
	case !late && len(t.blind) == 0:
		return p.checking(s, t)
	}
	return p.awaitData(s, t, until)
}

// noData begins the cause of a halt for a lack of data.
const noData = "the checks of stage "

// LackedData reports whether the blocked revision was halted for a lack of data, and so has not failed.
func LackedData(s *api.RolloutState) bool { return strings.HasPrefix(s.BlockedBecause, noData) }

// awaitData holds a stage that gets no samples. That is no evidence against a revision, so at the deadline it
// halts the rollout, and rolls nothing back.
func (p *planner) awaitData(s *stage, t tally, until time.Time) bool {
	first := slices.Concat(t.blind, t.stuck)[0]
	if p.reached(until) {
		p.stop(fmt.Sprintf(noData+"%s had no result on %s within %s: %s", s.Name, names(t.stuck), p.deadline, p.obstacle(first, s)),
			first, api.Halt)
		return false
	}
	p.WaitingUntil = stamp(until)
	return p.wait(api.ReasonCheckInconclusive, "stage %s has no result on %s, and waits for one until %s: %s",
		s.Name, names(t.blind), format(until), p.obstacle(first, s))
}

// silentInChecks returns those of some doubtful clusters that a stage's checks wait for, if all of them are only silent.
func (p *planner) silentInChecks(s *stage, doubtful []*Cluster) []*Cluster {
	heard := func(c *Cluster) bool { return c.Health != Silent }
	if len(s.Checks) == 0 || len(s.failed) > 0 || slices.ContainsFunc(doubtful, heard) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(doubtful), func(c *Cluster) bool { return p.verdict(c, s).Outcome == api.CheckPassed })
}

// obstacle says why a cluster's checks are getting no samples.
func (p *planner) obstacle(c *Cluster, s *stage) string {
	switch verdict := p.verdict(c, s); {
	case verdict.Outcome == api.CheckInconclusive && c.Health != Silent:
		return verdict.Detail
	case c.Health != Healthy:
		return c.Problem
	}
	return "the agent has not begun them"
}

func (p *planner) checking(s *stage, t tally) bool {
	all := len(t.passed) + len(t.measuring) + len(t.stuck)
	return p.wait(api.ReasonChecking, "stage %s is healthy%s, and its checks have passed on %d of %s",
		s.Name, skipped(s), len(t.passed), text.Count(all, "cluster"))
}

// soakAndChecks lets the two run side by side. While both do, the rollout is said to wait for the checks.
func (p *planner) soakAndChecks(s *stage) bool {
	soaked := p.soak(s)
	return p.checks(s) && soaked
}
