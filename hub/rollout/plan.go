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

// Plan decides the next step of a rollout.
func Plan(in Input) Decision {
	p := &planner{in: in, deadline: defaultDeadline}
	if in.Spec != nil && in.Spec.ProgressDeadline != nil {
		p.deadline = in.Spec.ProgressDeadline.Duration
	}
	p.RolloutState = *in.State.DeepCopy()
	p.Assign = make(map[string]string, len(in.Clusters))
	p.Withheld, p.Checked = map[string]bool{}, map[string]*api.Stage{}
	p.followSecrets()

	switch phase := PhaseOf(&p.RolloutState); {
	case phase == PhaseNone:
	case in.Suspended:
		p.suspend()
	case in.Stalled && (in.Spec == nil || in.Inform):
		p.assignAll() // A spec that does not render ends no staging.
	case in.Inform:
		p.inform()
	case p.Revision == p.BlockedRevision:
		p.hold()
	case in.Spec == nil:
		p.unstaged()
	case phase == PhaseStaging:
		p.staging()
	default:
		p.pastTheStages()
	}
	return p.Decision
}

type planner struct {
	Decision
	in       Input
	deadline time.Duration
}

// suspend stops the clocks that count health, since nothing is judged meanwhile.
func (p *planner) suspend() {
	p.pause()
	if p.Probation != nil && slices.ContainsFunc(p.in.Clusters, func(c Cluster) bool { return c.failing() }) {
		p.Probation.HealthySince = nil
	}
	p.assignAll()
}

// inform gives every cluster the revision to compare with. Nothing can be judged until it is enforced again.
func (p *planner) inform() {
	if p.Probation != nil && p.Probation.HealthySince != nil {
		trust(&p.RolloutState)
	}
	p.Resend = nil
	leaveStages(&p.RolloutState)
	p.assignAll()
}

// unstaged sends the revision everywhere at once.
func (p *planner) unstaged() {
	begin(&p.RolloutState, p.Revision)
	p.Unstaged = p.Revision != p.LastGoodRevision
	p.assignAll()
	p.trustIfHealthyEverywhere()
}

func (p *planner) trustIfHealthyEverywhere() {
	good := func(c Cluster) bool { return c.Holds == p.Revision && c.Health == Healthy }
	ranPods := slices.ContainsFunc(p.in.Clusters, func(c Cluster) bool { return good(c) && !c.Idle })
	lagging := slices.ContainsFunc(p.in.Clusters, func(c Cluster) bool { return (c.Available || c.Expected) && !good(c) })
	if ranPods && !lagging {
		trust(&p.RolloutState)
	}
}

// staging takes a new revision through the stages.
func (p *planner) staging() {
	p.start()
	p.hold()
	for i := range p.in.Clusters {
		if c := &p.in.Clusters[i]; p.unchangedByRevision(c) && c.Holds != p.Revision {
			p.Assign[c.Name] = p.LastGoodRevision
		}
	}
	stages := p.sortIntoStages(p.unchangedByRevision)
	if p.traverse(stages) {
		p.beginProbation(stages)
		p.pastTheStages()
	}
}

// unchangedByRevision reports whether a new revision gives a cluster only what is known to be good there.
func (p *planner) unchangedByRevision(c *Cluster) bool {
	return c.Unaffected && !p.awaitsResend(c) && !p.onTrial(c)
}

// pastTheStages looks after a revision that every cluster may have: it lets the late ones catch up,
// and paces what their labels change.
func (p *planner) pastTheStages() {
	if p.Unstaged && !p.in.Stalled {
		p.trustIfHealthyEverywhere()
	}
	if p.Probation != nil && p.Resend == nil {
		p.probation()
		if p.Revision == p.BlockedRevision {
			return
		}
	}
	if p.Probation == nil && p.Resend == nil {
		leaveStages(&p.RolloutState)
	}
	p.Stages = nil
	p.assignAll()
	p.paceCatchUps()
	p.resend()
}

// paceCatchUps keeps the clusters that missed a rollout to maxConcurrent. A rollback is not paced.
func (p *planner) paceCatchUps() {
	behind := func(c Cluster) bool { return c.Behind && c.Available }
	if Blocked(&p.RolloutState) || !slices.ContainsFunc(p.in.Clusters, behind) {
		return
	}
	var late []*Cluster
	for _, s := range p.sortIntoStages(func(*Cluster) bool { return false }) {
		queue := slices.DeleteFunc(s.waiting, func(c *Cluster) bool { return !c.Behind })
		for _, c := range queue {
			p.Assign[c.Name] = c.Holds
		}
		p.send(s, queue)
		late = append(late, queue...)
	}
	if len(late) > 0 {
		p.wait(api.ReasonRollingOut, "catching up with revision %s: %s", p.Revision, names(late))
	}
}

// assignAll gives every cluster the revision.
func (p *planner) assignAll() {
	for i := range p.in.Clusters {
		p.assign(&p.in.Clusters[i], p.Revision)
	}
}

// hold leaves each cluster with what it has. One that has nothing gets the last good revision.
func (p *planner) hold() {
	for i := range p.in.Clusters {
		c := &p.in.Clusters[i]
		p.assign(c, cmp.Or(c.Holds, p.LastGoodRevision))
	}
}

// assign gives a cluster a revision, but not a new rendering of the one that it holds. That takes a turn.
func (p *planner) assign(c *Cluster, revision string) {
	p.Assign[c.Name] = revision
	if c.Stale && p.in.Spec != nil && !p.in.Inform {
		p.Withheld[c.Name] = true
	}
}

// giveTurn gives a cluster the revision as it renders now.
func (p *planner) giveTurn(c *Cluster) {
	p.Assign[c.Name] = p.Revision
	delete(p.Withheld, c.Name)
}

// send fills the stage's free slots from the candidates, and returns those that it took.
func (p *planner) send(s *stage, candidates []*Cluster) []*Cluster {
	p.repeatFailedWrites(s)
	slots := max(1, targets.Budget(p.in.Spec.MaxConcurrent, "25%", s.size, true)) - len(s.updating)
	// A new value gives every cluster another turn. Those that are still trying the revision take theirs
	// first, or else each value would put it on more clusters.
	var trying, others []*Cluster
	for _, c := range candidates {
		if p.isTrying(c) {
			trying = append(trying, c)
		} else {
			others = append(others, c)
		}
	}
	chosen := append(trying, others...)[:max(0, min(slots, len(candidates)))]
	for _, c := range chosen {
		p.giveTurn(c)
	}
	return chosen
}

// repeatFailedWrites renews the turn of the clusters whose BarWorks could not be written.
func (p *planner) repeatFailedWrites(s *stage) {
	for _, c := range slices.Concat(s.updating, s.failed) {
		if !c.TriedAt.IsZero() {
			p.giveTurn(c)
		}
	}
}

// fail ends the rollout, for the clusters of a stage that have failed.
func (p *planner) fail(s *stage, culprits []*Cluster) {
	first := culprits[0]
	problem := first.Problem
	if !first.failing() {
		problem = fmt.Sprintf("not healthy within %s: %s", p.deadline, problem)
	}
	if slices.ContainsFunc(culprits, func(c *Cluster) bool { return c.Problem != first.Problem }) {
		problem = first.Name + ": " + problem
	}
	p.stop(fmt.Sprintf("it failed in stage %s on %s: %s", s.Name, names(culprits), problem), first, p.in.Spec.OnFailure)
}

// stop ends the rollout. With no good revision to return to, it can only halt.
func (p *planner) stop(because string, first *Cluster, action api.FailureAction) {
	because = text.Message(because)
	p.Next, p.Stages, p.WaitingUntil, p.Reason, p.Message = time.Time{}, nil, nil, "", ""
	record(&p.RolloutState, api.Record{Action: api.ActionFail, Revision: p.Revision, Detail: because}, p.in.Now)

	if p.Resend != nil {
		p.Resend.HaltedBecause = because
		leaveStages(&p.RolloutState)
		p.hold()
		return
	}
	p.BlockedRevision, p.BlockedBecause, p.FailedOn = p.Revision, because, first.Name
	if action == api.Halt || p.LastGoodRevision == "" {
		begin(&p.RolloutState, p.Revision)
		p.hold()
		return
	}
	begin(&p.RolloutState, p.LastGoodRevision)
	p.assignAll()
}

// wait records what the rollout is waiting for. It returns false, as a closed gate does.
func (p *planner) wait(reason, format string, args ...any) bool {
	p.Reason, p.Message = reason, fmt.Sprintf(format, args...)
	return false
}

// due returns the time by which a cluster that has had its turn must be healthy.
func (p *planner) due(c *Cluster) time.Time {
	start := latest(latest(c.SentAt, c.TriedAt), c.ScaledAt)
	if p.StartedAt != nil {
		start = latest(start, p.StartedAt.Time)
	}
	return start.Add(p.deadline)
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
