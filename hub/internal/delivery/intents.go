package delivery

import (
	"iter"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// intents returns the changes that a cluster could be given. The first is what it should have, and
// the others are what will do for as long as that is held.
func (p *Plan) intents(s *Slot) iter.Seq[Intent] {
	return func(yield func(Intent) bool) {
		var aim Intent
		switch {
		case s.Standing == Target:
			aim = p.intent(s, p.Rollout.Revision)
		case s.departing(), s.Standing == Ordered && refusedAsStale(s.Has):
			aim.Why = Remove
		}
		// The stopgaps take renderings, which most clusters never need.
		if aim.Why == 0 || !yield(aim) || s.Standing == Ordered {
			return
		}
		for _, intent := range p.stopgaps(s, aim) {
			if !yield(intent) {
				return
			}
		}
	}
}

// stopgaps lists what will do in place of an aim: the way off a failed revision, the revision that a late
// cluster runs, the revision whose turn it still is, and the lesser changes.
func (p *Plan) stopgaps(s *Slot, aim Intent) []Intent {
	var intents []Intent
	add := func(revision string) {
		if revision != "" && revision != aim.Revision && s.Set != "" {
			intents = append(intents, p.intent(s, revision))
		}
	}
	if p.mustLeave(s) {
		add(p.wayBack(s))
	}
	if s.Standing == Target {
		intents = append(intents, p.retreat(s))
		add(p.Rollout.Assign[s.Name])
	}
	intents = slices.DeleteFunc(intents, func(intent Intent) bool { return intent.Why == 0 })
	return append(intents, p.lesserChanges(s)...)
}

// lesserChanges returns what a target can be given while it keeps its revision's manifests and values.
func (p *Plan) lesserChanges(s *Slot) []Intent {
	if s.Standing != Target || !s.holdsBar() {
		return nil
	}
	held := p.Render(s.revision(), s.Cluster)
	if !held.usable() {
		held = asSent(s)
	}
	var intents []Intent
	rescaled := held.Digest().Replicas != work.Replicas(s.Has)
	if rescaled || !reshapes(held, s.Has) && !sameButForSecrets(held.Spec.Hash, s.Has) {
		intents = append(intents, Intent{Why: Scale, Revision: s.revision(), Rendering: held})
	}
	if p.needsReseal(s, held) {
		intents = append(intents, Intent{Why: Reseal, Revision: s.revision(), Rendering: held})
	}
	return intents
}

// asSent stands in for a revision that no longer renders for a cluster, as when a value has gone missing.
// It matches no BarWork's manifests, so it serves only to keep the cluster's envelopes up to date.
func asSent(s *Slot) *Rendering {
	r := &Rendering{Output: &render.Output{Spec: s.Has.Spec}}
	r.Spec.Hash, r.Spec.NotAfter, r.Spec.Trial, r.Spec.Protected = "unknown", nil, nil, false
	r.digest = canonical.WorkDigest{Hash: r.Spec.Hash, Replicas: work.Replicas(s.Has)}
	for _, had := range s.Has.Spec.Secrets {
		r.Secrets = append(r.Secrets, render.SecretNeed{SecretRef: had.SecretRef, Why: render.Listed})
	}
	return r
}

// mustLeave reports whether a cluster holds a revision that has been rolled back.
func (p *Plan) mustLeave(s *Slot) bool {
	state := &p.Rollout.RolloutState
	if state.BlockedRevision == "" || s.revision() != state.BlockedRevision || state.Revision == state.BlockedRevision {
		return false
	}
	// After a halt, the next revision is what takes a cluster off the failed one.
	halts := p.Bar.Spec.Rollout != nil && p.Bar.Spec.Rollout.OnFailure == api.Halt || rollout.LackedData(state)
	return rollout.Blocked(state) || !halts
}

// wayBack returns the revision that a rollback gives a cluster: the last good one, or if that does
// not render for it, the latest before it that does. It returns "" if there is none.
func (p *Plan) wayBack(s *Slot) string { return p.wayBackFrom(&p.Rollout.RolloutState, s) }

func (p *Plan) wayBackFrom(state *api.RolloutState, s *Slot) string {
	tried := []string{state.BlockedRevision}
	for hash := state.LastGoodRevision; hash != ""; hash = p.History.LastRolledOutHash(tried...) {
		if hash != state.BlockedRevision && p.Render(hash, s.Cluster).usable() {
			return hash
		}
		tried = append(tried, hash)
	}
	return ""
}

// intent returns the change that gives a cluster a revision. It is zero if the cluster has just that.
func (p *Plan) intent(s *Slot, revision string) Intent {
	rendering := p.Render(revision, s.Cluster)
	if rendering == nil {
		return Intent{}
	}
	why := p.why(s, revision, rendering)
	if why == 0 {
		return Intent{}
	}
	return Intent{Why: why, Revision: revision, Rendering: rendering, NewValues: p.bringsNewValues(why, revision)}
}

func (p *Plan) why(s *Slot, revision string, r *Rendering) Why {
	switch {
	case !s.holdsBar():
		return Join
	case s.revision() != revision && s.running() != revision && p.goesBack(s, revision):
		return RollBack
	case s.revision() != revision, s.running() != revision:
		return Advance
	case r.Err != nil, s.late(), reshapes(r, s.Has), p.lags(s, r):
		return Resend
	case !sameButForSecrets(r.Spec.Hash, s.Has):
		return Scale
	case p.needsReseal(s, r):
		return Reseal
	}
	if d := (work.Desired{Spec: s.Has.Spec, ClusterSet: s.Set, Services: r.Services, BarVersion: r.Version}); !d.Matches(s.Has) {
		return Annotate
	}
	return 0
}

// goesBack reports whether giving a cluster a revision is part of a rollback or an undo. A cluster that is
// behind the last good revision goes forward to it.
func (p *Plan) goesBack(s *Slot, revision string) bool {
	state := &p.Rollout.RolloutState
	if rollout.Blocked(state) && revision == state.Revision && revision == state.LastGoodRevision {
		return p.mustLeave(s) || !p.History.Precedes(s.revision(), revision)
	}
	return p.mustLeave(s) && revision == p.wayBack(s)
}

// refusedAsStale reports whether an agent has refused an order for being older than what it holds.
func refusedAsStale(w *api.BarWork) bool {
	return work.Answered(w, api.OutcomeRefused) && w.Status.Reason == api.ReasonStaleOrder
}
