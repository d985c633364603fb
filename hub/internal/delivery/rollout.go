package delivery

import (
	"cmp"
	"strconv"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/reasons"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// decide takes in the Bar's edits and requests, and asks the rollout whose turn it is.
func (p *Plan) decide() {
	spec, state := &p.Bar.Spec, p.steer()
	p.state = &state
	p.Notices = p.notices(&state)
	p.Rollout = rollout.Plan(rollout.Input{
		Namespace: p.Bar.Namespace, Name: p.Bar.Name, Spec: spec.Rollout, State: state,
		Clusters:  p.participants(&state),
		Secrets:   p.secretsDigest(state.Revision),
		Inform:    spec.RemediationAction == api.Inform,
		Partial:   p.Doubt != nil,
		Protected: p.Protected(),
		Suspended: spec.Suspend,
		Stalled:   p.stalled(),
		Now:       p.Timing.Now, Calm: p.Timing.Calm,
		Heard: p.Timing.Heard, Overslept: p.overslept, Judge: p.judge, TrustAfter: p.Timing.TrustAfter,
	})
	p.state = &p.Rollout.RolloutState
}

func (p *Plan) stalled() bool { return p.Stall.Reason != "" }

func (p *Plan) steer() api.RolloutState {
	history := rollout.History{
		Stored:        func(hash string) bool { return p.renderer(hash) != nil },
		RolledOut:     p.History.WasRolledOut,
		LastRolledOut: p.History.LastRolledOutHash,
		Serves:        p.serves,
		Now:           p.Timing.Now,
		Protected:     p.enforced(),
	}
	if p.stalled() {
		return rollout.SteerStalled(p.Bar, history)
	}
	return rollout.SteerWith(p.Bar, p.Catalog.Hash, history)
}

// serves reports whether more clusters have healthy pods on a revision than are failing on it.
func (p *Plan) serves(revision string) bool {
	balance := 0
	for i := range p.Slots {
		s := &p.Slots[i]
		if s.revision() != revision || s.late() || s.Has.Spec.RemediationAction == api.Inform {
			continue
		}
		switch row := summary.Assess(s.Cluster, s.Has, revision); {
		case row.Healthy && !idle(s.Has):
			balance++
		case row.Compliance == api.NonCompliant:
			balance--
		}
	}
	return balance > 0
}

// participants returns the clusters that a rollout must reckon with: the targets, and those that
// would be targets if they were reachable or not frozen.
func (p *Plan) participants(state *api.RolloutState) []rollout.Cluster {
	all := make([]rollout.Cluster, 0, len(p.Slots))
	slots := make([]*Slot, 0, len(p.Slots))
	var waiting []*Slot
	for i := range p.Slots {
		s := &p.Slots[i]
		mayReturn := p.Bar.Spec.PlacementRef != nil || s.revision() == state.Revision
		if s.Standing == Target || s.Standing == Frozen || s.Standing == Away && mayReturn {
			c := p.participant(s, state)
			all, slots = append(all, c), append(slots, s)
			if c.Stale && c.Available {
				waiting = append(waiting, s)
			}
		}
	}
	rotating := p.rotating(waiting)
	for i, s := range slots {
		all[i].Ahead = p.ahead(s, rotating)
	}
	return all
}

// participant describes a cluster to the rollout.
func (p *Plan) participant(s *Slot, state *api.RolloutState) rollout.Cluster {
	row := assess(s, state)
	c := rollout.Cluster{Name: s.Name, Labels: s.Labels, Health: healthOf(&row)}
	if !row.Healthy {
		c.Problem = row.Reason + ": " + row.Message
	}
	if s.holdsBar() && s.Has.Spec.RemediationAction != api.Inform {
		c.Holds, c.SentAt = s.running(), work.SentAt(s.Has)
		c.Settled = s.Has.Status.SettledRevision == c.Holds && row.Reason != api.ReasonNoPods
		c.WasHealthy = s.Has.Status.Outcome == api.OutcomeHealthy && s.Has.Status.Hash == s.Has.Spec.Hash
		c.Idle = row.Healthy && idle(s.Has)
		c.RunsPods = s.Has.Status.Pods != nil && !idle(s.Has)
		if c.Serial, c.Resent = serialOf(s); c.Resent && c.Settled && c.Health == rollout.Progressing {
			c.ScaledAt = s.Has.Spec.IssuedAt.Time
		}
	}
	p.describeShare(&c, s)
	c.Stale = c.Holds != "" && c.Holds == s.revision() && p.stale(s)
	c.Pinned = s.Pin != nil
	c.Outdated = p.outdated(s)
	c.Proven = s.verdict().Outcome == api.CheckPassed
	c.Unproven = s.holdsBar() && s.Has.Spec.Trial != nil && !c.Proven
	next := p.Render(state.Revision, s.Cluster)
	if !next.usable() {
		if next != nil && c.Holds != state.Revision {
			hold := renders(p, s, Intent{Rendering: next})
			c.Problem = hold.Reason + ": " + hold.Message
		}
		return c
	}
	if c.Holds == state.Revision && c.Health == rollout.Broken && awaitsRemedy(s.Has, next) {
		c.Health = rollout.Progressing
	}
	send := Intent{Why: Advance, Revision: state.Revision, Rendering: next, NewValues: true}
	c.Available = s.Standing == Target && s.Connected && row.Reason != api.ReasonPaused && !p.skipped(s, send)
	if c.Available {
		c.Awaits = cmp.Or(dependenciesMet(p, s, send).Message, sharedValuesApproved(p, s, send).Message)
		c.Closed = inWindow(p, s, send).Reason != ""
	}
	c.Expected = s.Standing == Target && !s.Connected && reasons.Of(s.Reason).Rollout == reasons.Waits
	if p.Bar.Spec.Rollout != nil {
		p.describeChange(&c, s, state, next)
	}
	return c
}

// awaitsRemedy reports whether a failing cluster is about to be sent the retry or the grant that it lacks.
func awaitsRemedy(has *api.BarWork, next *Rendering) bool {
	retried := next.Spec.Attempt != "" && next.Spec.Attempt != has.Spec.Attempt
	return retried || has.Status.Reason == api.ReasonGrantMissing && !has.Spec.Level.Covers(next.Spec.Level)
}

// describeChange adds what only a staged rollout needs to know: how next would change the cluster.
func (p *Plan) describeChange(c *rollout.Cluster, s *Slot, state *api.RolloutState, next *Rendering) {
	good := p.Render(state.LastGoodRevision, s.Cluster)
	c.Unaffected = good.usable() && good.Content == next.Content
	if failure, failing := p.failure(s, next.Spec.Hash); failing {
		c.TriedAt = failure.Since
		if c.Holds != state.Revision {
			c.Health, c.Problem = rollout.Progressing, api.ReasonSendFailed+": "+failure.Message
		}
	}
	if c.Holds != "" && c.Holds != state.Revision && c.Holds != state.BlockedRevision {
		wasGood := c.Holds == state.LastGoodRevision || p.History.WasRolledOut(c.Holds)
		c.Behind = wasGood && (reshapes(next, s.Has) || s.late())
	}
}

// stale reports whether a staged Bar's cluster holds a revision that now renders differently for it,
// or whose Secrets have new values. So it is if the cluster was late for such a change.
func (p *Plan) stale(s *Slot) bool {
	if p.Bar.Spec.Rollout == nil || !s.holdsBar() {
		return false
	}
	held := p.Render(s.revision(), s.Cluster)
	return held.usable() && (reshapes(held, s.Has) || p.lags(s, held) || s.late())
}

// reshapes reports whether a rendering differs from a BarWork in more than scale and policies.
func reshapes(r *Rendering, w *api.BarWork) bool {
	return !sameButForSecrets(r.Spec.Hash, w) && r.Digest().Shape != work.Shape(w)
}

func healthOf(row *summary.Row) rollout.Health {
	switch {
	case row.Compliance == api.Unknown:
		return rollout.Silent
	case row.Healthy:
		return rollout.Healthy
	case row.Compliance != api.NonCompliant:
		return rollout.Progressing
	case row.Retrying:
		return rollout.Retrying
	case reasons.Of(row.Reason).Rollout == reasons.FailsAtDeadline:
		return rollout.Struggling
	}
	return rollout.Broken
}

// idle reports whether a cluster last said that it has no pods to run.
func idle(w *api.BarWork) bool { return w.Status.Pods != nil && w.Status.Pods.Desired == 0 }

// serialOf returns the serial with which a cluster's revision was resent to it, if it was.
func serialOf(s *Slot) (serial int32, resent bool) {
	value := s.note(api.AnnotationSerial)
	if value == "" {
		return 0, false
	}
	n, err := strconv.ParseInt(value, 10, 32)
	return int32(n), err == nil
}
