package rollout

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// gates are what a stage must pass, in order. A closed gate says what the rollout waits for.
var gates = []func(*planner, *stage) bool{
	(*planner).approval,
	(*planner).steadiness,
	(*planner).updates,
	(*planner).dependencies,
	(*planner).windows,
	(*planner).attendance,
	(*planner).quorum,
	(*planner).reachability,
	(*planner).evidence,
	(*planner).soakAndChecks,
}

// start notes when the stages began. No cluster's deadline runs from before that.
func (p *planner) start() {
	if p.StartedAt == nil {
		p.StartedAt = &metav1.Time{Time: p.in.Now.Truncate(time.Second)}
	}
}

// pause stops the clocks of the soak and the checks, since the stage is not being judged.
func (p *planner) pause() { p.SoakingSince, p.InconclusiveSince = nil, nil }

// traverse takes the stages as far as their gates allow, and reports whether all have passed.
func (p *planner) traverse(stages []*stage) bool {
	defer p.askForChecks(stages)
	for _, s := range stages {
		p.Stages = append(p.Stages, s.status())
	}
	for _, s := range stages {
		if len(s.failed) > s.maxFailures {
			p.fail(s, s.failed)
			return false
		}
	}
	if p.in.Stalled {
		p.judgeOnly(stages)
		return false
	}
	if p.in.Partial || len(p.in.Clusters) == 0 {
		p.pause()
		return p.wait(api.ReasonRollingOut, "waiting for the selection of clusters to be complete")
	}
	for _, s := range stages {
		if s.passed {
			p.catchUp(s)
			continue
		}
		if p.Stage != s.Name {
			enter(&p.RolloutState, s.Name)
		}
		if !p.pass(s) {
			return false
		}
		p.PassedStages = append(p.PassedStages, s.Name)
	}
	return true
}

// judgeOnly lets the current stage fail, and nothing pass.
func (p *planner) judgeOnly(stages []*stage) {
	p.pause()
	for _, s := range stages {
		if s.Name == p.Stage {
			p.steadiness(s)
			return
		}
	}
}

// pass takes the current stage through its gates, and reports whether it has passed them all.
func (p *planner) pass(s *stage) bool {
	p.UncheckedStage = ""
	if s.size == s.unaffected && p.in.Protected {
		return p.passUntried(s)
	}
	if s.size == s.unaffected {
		return s.shareless == 0 || p.approval(s) // A failover may give those clusters replicas.
	}
	if s.onlyPinned() && !s.changesAhead {
		return p.approval(s) // It has nothing to vouch for, and a pin may last for weeks.
	}
	for _, open := range gates {
		if !open(p, s) {
			return false
		}
	}
	return true
}

// passUntried is for a protected Bar's stage that has no cluster to try the change on. An editor can bring
// that about, so a stage with any gate then waits for an approval.
func (p *planner) passUntried(s *stage) bool {
	if s.Approval == api.ApprovalManual || len(s.Checks) == 0 && s.soak() == 0 {
		return p.approval(s)
	}
	p.UncheckedStage = s.Name
	if p.approval(s) {
		return true
	}
	return p.wait(api.ReasonAwaitingApproval, "the namespace is protected, and the change reaches no cluster of stage %s, so %s",
		s.Name, p.Message)
}

// catchUp sends the revision to clusters that were skipped when their stage had its turn. One that
// joined since keeps the last good revision until the rollout is over.
func (p *planner) catchUp(s *stage) {
	if !approved(s.Stage, &p.RolloutState) || len(s.ready) == 0 {
		return
	}
	joined := func(c *Cluster) bool {
		return p.LastGoodRevision != "" && (c.Holds == "" || c.SentAt.After(p.StartedAt.Add(time.Second)))
	}
	p.send(s, slices.DeleteFunc(slices.Clone(s.waiting), joined))
}

func (p *planner) approval(s *stage) bool {
	if approved(s.Stage, &p.RolloutState) {
		return true
	}
	p.pause()
	return p.wait(api.ReasonAwaitingApproval, "stage %s needs approval for %s: run `barkeep rollout approve %s`",
		s.Name, Subject(&p.RolloutState), text.BarArgs(p.in.Namespace, p.in.Name))
}

// steadiness pauses while clusters that had been healthy cast doubt on the revision, and fails the
// rollout if that lasts for a progress deadline. A blip that passes costs only time.
func (p *planner) steadiness(s *stage) bool {
	doubtful := slices.Concat(s.failed, s.relapsed)
	noneHealthy := len(s.ready)+len(s.waiting)+len(s.closed)+len(s.dependent)+len(s.updating) == 0 && len(doubtful)+len(s.busy) > 0
	if len(doubtful) <= s.maxFailures && !noneHealthy {
		p.UnsteadySince = nil
		return true
	}
	p.pause()
	if noneHealthy {
		doubtful = append(doubtful, s.busy...)
	}
	until := p.unsteadyUntil()
	if silent := p.silentInChecks(s, doubtful); len(silent) > 0 {
		return p.awaitData(s, tally{stuck: silent, blind: silent}, until)
	}
	if p.reached(until) || len(doubtful) == len(s.failed) {
		p.fail(s, doubtful)
		return false
	}
	p.WaitingUntil = stamp(until)
	return p.wait(api.ReasonRollingOut, "stage %s: waiting for %s to be healthy again, until %s",
		s.Name, names(doubtful), format(until))
}

// unsteadyUntil notes that the clusters are unsteady, and returns when that fails the rollout.
func (p *planner) unsteadyUntil() time.Time {
	if p.UnsteadySince == nil {
		p.UnsteadySince = stamp(p.in.Now)
	}
	return p.UnsteadySince.Add(p.deadline)
}

func (p *planner) updates(s *stage) bool {
	sent := p.send(s, s.waiting)
	if len(s.updating)+len(sent) == 0 {
		return true
	}
	restartSoak(&p.RolloutState)
	until := p.in.Now.Add(p.deadline)
	for _, c := range s.updating {
		until = earliest(until, p.due(c))
	}
	p.wake(until)
	p.WaitingUntil = stamp(until)
	return p.wait(api.ReasonRollingOut, "stage %s: %d of %s ready%s; waiting for %s, until %s%s",
		s.Name, len(s.ready)+s.unaffected, text.Count(s.size, "cluster"), skipped(s),
		names(slices.Concat(s.updating, sent)), format(until), firstObstacle(s.updating))
}

// firstObstacle returns the end of a message that says what the first failing cluster is up against, or "".
func firstObstacle(clusters []*Cluster) string {
	i := slices.IndexFunc(clusters, (*Cluster).failing)
	switch {
	case i < 0:
		return ""
	case clusters[i].Health == Retrying:
		return fmt.Sprintf(", or less if this lasts on %s: %s", clusters[i].Name, clusters[i].Problem)
	}
	return fmt.Sprintf("; %s: %s", clusters[i].Name, clusters[i].Problem)
}

// dependencies waits, with no deadline, for the clusters on which another Bar must come first.
func (p *planner) dependencies(s *stage) bool {
	if len(s.dependent) == 0 {
		return true
	}
	restartSoak(&p.RolloutState)
	return p.wait(api.ReasonAwaitingDependency, "stage %s, on %s: %s", s.Name, names(s.dependent), s.dependent[0].Awaits)
}

// windows waits, with no deadline, for the clusters whose windows are closed.
func (p *planner) windows(s *stage) bool {
	awaited := p.awaited(s)
	if len(awaited) == 0 {
		return true
	}
	restartSoak(&p.RolloutState)
	return p.wait(api.ReasonAwaitingWindow, "stage %s: waiting for the windows of %s", s.Name, names(awaited))
}

// awaited returns the clusters whose windows a stage waits for. It leaves out those that reconnected after
// their window or during the soak, since a cluster that is offline every night would hold the stage for good.
// If that is more clusters than maxUnreachable allows, it leaves out none.
func (p *planner) awaited(s *stage) []*Cluster {
	awaited := s.closed
	switch {
	case len(s.ready) == 0:
	case p.SoakingSince != nil || p.SoakedSeconds > 0:
		awaited = nil
	case p.in.Overslept != nil:
		began := slices.MinFunc(s.ready, func(a, b *Cluster) int { return a.SentAt.Compare(b.SentAt) }).SentAt
		began = latest(began, p.StartedAt.Time)
		awaited = slices.DeleteFunc(slices.Clone(s.closed), func(c *Cluster) bool { return p.in.Overslept(c.Name, began) })
	}
	if p.budgetsSilence() && len(s.closed)-len(awaited) > p.spareSilence(s) {
		return s.closed
	}
	return awaited
}

// attendance skips no cluster that the hub has had no time to hear from.
func (p *planner) attendance(s *stage) bool {
	expected := slices.DeleteFunc(slices.Clone(s.skipped), func(c *Cluster) bool { return !c.Expected })
	if len(expected) == 0 || p.reached(p.in.Calm) {
		return true
	}
	return p.wait(api.ReasonRollingOut, "stage %s: waiting to hear from %s, since the hub has just started or reconnected",
		s.Name, names(expected))
}

func (p *planner) reachability(s *stage) bool {
	if len(s.ready) > 0 {
		return true
	}
	restartSoak(&p.RolloutState)
	why := ""
	if len(s.skipped) > 0 && s.skipped[0].Problem != "" {
		why = "; " + s.skipped[0].Name + ": " + s.skipped[0].Problem
	}
	return p.wait(api.ReasonStageUnreachable,
		"stage %s has no cluster that can take the revision: waiting for %s, with no deadline%s",
		s.Name, names(slices.Concat(s.skipped, s.silent, s.lost)), why)
}

// evidence keeps a revision that no pod has run from the later stages' pods.
func (p *planner) evidence(s *stage) bool {
	if s.ranPods || !s.podsAhead {
		return true
	}
	restartSoak(&p.RolloutState)
	return p.wait(api.ReasonStageIdle, "stage %s runs no pods on %s, so it cannot vouch for the revision: "+
		"scale it up, or give it a cluster that runs some", s.Name, names(s.ready))
}
