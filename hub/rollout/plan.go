package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const defaultDeadline = 10 * time.Minute

// Health is how a cluster is doing on exactly what it was last sent.
type Health int

// The kinds of health.
const (
	// Silent is not heard from.
	Silent Health = iota
	// Progressing has not reported yet, or is on its way.
	Progressing
	// Healthy is fully rolled out.
	Healthy
	// Struggling has an obstacle that often passes, such as a full cluster.
	Struggling
	// Broken has an obstacle that waiting will not remove, such as a crash loop.
	Broken
)

// Passing reports whether a reason is that of a Struggling cluster: a rollout gives it until its
// deadline to go away.
func Passing(reason string) bool {
	return slices.Contains([]string{
		api.ReasonUnschedulable, api.ReasonFailedCreate, api.ReasonFailedMount, api.ReasonApplyFailed,
		api.ReasonReadinessLost, api.ReasonRivalWriter, api.ReasonPaused, api.ReasonProgressDeadlineExceeded,
	}, reason)
}

// Cluster is one cluster as the planner sees it.
type Cluster struct {
	Name   string
	Labels map[string]string
	// Holds is the revision that it was last sent to enforce, if any, and SentAt when.
	Holds  string
	SentAt time.Time
	Health Health
	// Problem says why it is not healthy.
	Problem string
	// Settled is true if it has been healthy on the revision it holds.
	Settled bool
	// Available is true if it can take its turn now.
	Available bool
	// Unaffected is true if the revision renders for it as the last good one does.
	Unaffected bool
}

// Input is a snapshot of one Bar.
type Input struct {
	// Namespace and Name are the Bar's, for messages.
	Namespace, Name string
	// Spec is nil to send everywhere at once.
	Spec  *api.Rollout
	State api.RolloutState
	// Clusters are in name order.
	Clusters []Cluster
	// Inform is true when sending changes nothing, and so proves nothing.
	Inform bool
	// Partial is true when clusters may be missing from the list.
	Partial bool
	Now     time.Time
	// Calm is the time from which the hub trusts its timers.
	Calm time.Time
}

// Decision is what to do next. Its State must be stored before Assign is acted on.
type Decision struct {
	api.RolloutStatus
	// Assign maps each cluster to the revision it should hold, or to "" if none yet.
	Assign map[string]string
	// Reason and Message say what a staged rollout is waiting for. They are empty if there is none.
	Reason, Message string
	// Next is when to plan again even if nothing else happens.
	Next time.Time
}

// Plan decides the next step of a rollout.
func Plan(in Input) Decision {
	p := &planner{in: in, deadline: defaultDeadline}
	p.RolloutState = *in.State.DeepCopy()
	p.Assign = make(map[string]string, len(in.Clusters))
	switch {
	case in.Inform:
		p.sendToAll(p.Revision)
	case p.Revision == p.BlockedRevision:
		p.hold()
	case in.Spec == nil || p.Revision == p.LastGoodRevision:
		p.sendToAll(p.Revision)
		if healthyEverywhere(in.Clusters, p.Revision) {
			p.LastGoodRevision = p.Revision
		}
	default:
		p.staged()
	}
	return p.Decision
}

type planner struct {
	Decision
	in       Input
	deadline time.Duration
}

func healthyEverywhere(clusters []Cluster, revision string) bool {
	good := func(c Cluster) bool { return c.Holds == revision && c.Health == Healthy }
	return slices.ContainsFunc(clusters, good) &&
		!slices.ContainsFunc(clusters, func(c Cluster) bool { return c.Available && !good(c) })
}

// sendToAll ends any staging.
func (p *planner) sendToAll(revision string) {
	p.stop(revision)
	for _, c := range p.in.Clusters {
		p.Assign[c.Name] = revision
	}
}

func (p *planner) stop(revision string) {
	begin(&p.RolloutState, revision)
	p.Stages = nil
}

// hold leaves each cluster with what it has. One that has nothing gets the last good revision.
func (p *planner) hold() {
	for _, c := range p.in.Clusters {
		p.Assign[c.Name] = cmp.Or(c.Holds, p.LastGoodRevision)
	}
}

func (p *planner) staged() {
	if d := p.in.Spec.ProgressDeadline; d != nil {
		p.deadline = d.Duration
	}
	if p.StartedAt == nil {
		p.StartedAt = &metav1.Time{Time: p.in.Now.Truncate(time.Second)}
	}
	p.hold()
	stages := p.sortIntoStages()
	for _, s := range stages {
		p.Stages = append(p.Stages, s.status())
	}
	for _, s := range stages {
		if len(s.failed) > s.maxFailures {
			p.fail(s, s.failed)
			return
		}
	}
	if p.in.Partial || len(p.in.Clusters) == 0 {
		p.wait(api.ReasonRollingOut, "waiting for the selection of clusters to be complete")
		return
	}
	for _, s := range stages {
		if s.passed {
			p.catchUp(s)
			continue
		}
		if p.Stage != s.Name {
			enter(&p.RolloutState, s.Name)
		}
		if !p.advance(s) {
			return
		}
		p.PassedStages = append(p.PassedStages, s.Name)
	}
	p.LastGoodRevision = p.Revision
	p.sendToAll(p.Revision)
}

// advance takes the current stage through its gates, and reports whether it has passed them all.
func (p *planner) advance(s *stage) bool {
	if s.size == s.unaffected {
		return true
	}
	for _, open := range []func(*stage) bool{p.approval, p.steadiness, p.updates, p.reachability, p.soak} {
		if !open(s) {
			return false
		}
	}
	return true
}

func (p *planner) approval(s *stage) bool {
	if approved(s.Stage, &p.RolloutState) {
		return true
	}
	return p.wait(api.ReasonAwaitingApproval, "stage %s needs approval for revision %s: run `barkeep rollout approve %s`",
		s.Name, p.Revision, text.BarArgs(p.in.Namespace, p.in.Name))
}

// steadiness pauses while clusters that had been healthy cast doubt on the revision, and fails the
// rollout if that lasts for a progress deadline. A blip that passes costs only time.
func (p *planner) steadiness(s *stage) bool {
	doubtful := slices.Concat(s.failed, s.relapsed)
	noneHealthy := len(s.ready)+len(s.waiting)+len(s.updating) == 0 && len(doubtful)+len(s.busy) > 0
	if len(doubtful) <= s.maxFailures && !noneHealthy {
		p.UnsteadySince = nil
		return true
	}
	if p.UnsteadySince == nil {
		p.UnsteadySince = stamp(p.in.Now)
	}
	if noneHealthy {
		doubtful = append(doubtful, s.busy...)
	}
	until := p.UnsteadySince.Add(p.deadline)
	if p.reached(until) || len(doubtful) == len(s.failed) {
		p.fail(s, doubtful)
		return false
	}
	p.WaitingUntil = stamp(until)
	return p.wait(api.ReasonRollingOut, "stage %s: waiting for %s to be healthy again, until %s", s.Name, names(doubtful), format(until))
}

func (p *planner) updates(s *stage) bool {
	sent := p.send(s, s.waiting)
	if len(s.updating)+len(sent) == 0 {
		return true
	}
	p.SoakingSince = nil
	until := p.in.Now.Add(p.deadline)
	for _, c := range s.updating {
		until = earliest(until, p.due(c))
	}
	p.wake(until)
	p.WaitingUntil = stamp(until)
	return p.wait(api.ReasonRollingOut, "stage %s: %d of %s ready%s; waiting for %s, until %s",
		s.Name, len(s.ready)+s.unaffected, text.Count(s.size, "cluster"), skipped(s), names(slices.Concat(s.updating, sent)), format(until))
}

func (p *planner) reachability(s *stage) bool {
	if len(s.ready) > 0 {
		return true
	}
	p.SoakingSince = nil
	return p.wait(api.ReasonStageUnreachable, "stage %s has no cluster that can take the revision: waiting for %s, with no deadline", s.Name, names(s.skipped))
}

func (p *planner) soak(s *stage) bool {
	if s.soak() == 0 {
		return true
	}
	if p.SoakingSince == nil {
		p.SoakingSince = stamp(p.in.Now)
	}
	until := p.SoakingSince.Add(s.soak())
	if p.reached(until) {
		return true
	}
	why := ""
	if until.Before(p.in.Calm) {
		until, why = p.in.Calm, ", later than asked because the hub has just started or reconnected"
	}
	p.WaitingUntil = stamp(until)
	return p.wait(api.ReasonSoaking, "stage %s is healthy%s and soaks until %s%s", s.Name, skipped(s), format(until), why)
}

// catchUp sends the revision to clusters that were skipped when their stage had its turn. One that
// joined since keeps the last good revision until the rollout is over.
func (p *planner) catchUp(s *stage) {
	if approved(s.Stage, &p.RolloutState) && len(s.ready) > 0 {
		p.send(s, slices.DeleteFunc(slices.Clone(s.waiting), func(c *Cluster) bool {
			return p.LastGoodRevision != "" && (c.Holds == "" || c.SentAt.After(p.StartedAt.Add(time.Second)))
		}))
	}
}

// send fills the stage's free slots from the candidates, and returns those that it took.
func (p *planner) send(s *stage, candidates []*Cluster) []*Cluster {
	slots := max(1, targets.Budget(p.in.Spec.MaxConcurrent, "25%", s.size, true)) - len(s.updating)
	chosen := candidates[:max(0, min(slots, len(candidates)))]
	for _, c := range chosen {
		p.Assign[c.Name] = p.Revision
	}
	return chosen
}

// fail blocks the revision. With no good revision to return to, it can only halt.
func (p *planner) fail(s *stage, culprits []*Cluster) {
	problem := culprits[0].Problem
	if culprits[0].Health != Broken && culprits[0].Health != Struggling {
		problem = fmt.Sprintf("not healthy within %s: %s", p.deadline, problem)
	}
	p.BlockedRevision = p.Revision
	p.BlockedBecause = text.Message(fmt.Sprintf("it failed in stage %s on %s: %s", s.Name, names(culprits), problem))
	p.Next = time.Time{}
	if p.in.Spec.OnFailure == api.Halt || p.LastGoodRevision == "" {
		p.stop(p.Revision)
		p.hold()
		return
	}
	p.sendToAll(p.LastGoodRevision)
}

// wait records what the rollout is waiting for. It returns false, as a closed gate does.
func (p *planner) wait(reason, format string, args ...any) bool {
	p.Reason, p.Message = reason, fmt.Sprintf(format, args...)
	return false
}

// due returns the time by which a cluster that was sent the revision must be healthy.
func (p *planner) due(c *Cluster) time.Time {
	return latest(c.SentAt, p.StartedAt.Time).Add(p.deadline)
}

// reached reports whether a time has come, and if not, asks to be woken then.
func (p *planner) reached(t time.Time) bool {
	if t = latest(t, p.in.Calm); p.in.Now.Before(t) {
		p.wake(t)
		return false
	}
	return true
}

func (p *planner) wake(t time.Time) {
	if t = latest(t, p.in.Calm); p.Next.IsZero() || t.Before(p.Next) {
		p.Next = t
	}
}

func earliest(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func latest(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// stamp rounds up to the whole second that the API stores, so that storing a time shortens no wait.
func stamp(t time.Time) *metav1.Time {
	return &metav1.Time{Time: t.Add(time.Second - 1).Truncate(time.Second)}
}

func format(t time.Time) string { return stamp(t).UTC().Format(time.RFC3339) }
