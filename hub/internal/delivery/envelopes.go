package delivery

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/envelope"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// This file decides which envelopes a cluster should have. One with no sealedAt is yet to be sealed.

// resealDelay is the least age at which an envelope that does not open is sealed again, so that a
// lasting fault costs few writes.
const resealDelay = 30 * time.Second

// needs returns the Secrets that may travel with a rendering.
func (p *Plan) needs(r *Rendering) []render.SecretNeed {
	if len(p.Secrets.Certificates) == 0 || r.Spec.RemediationAction == api.Inform {
		return r.Secrets
	}
	if known, found := p.needsOf[r]; found {
		return known
	}
	needs := slices.Clone(r.Secrets)
	for _, service := range r.Services {
		for _, name := range p.Secrets.Certificates[service] {
			if ref := (api.SecretRef{Name: name}); !slices.Contains(r.EmptySecrets, ref.ObjectRef()) {
				needs = append(needs, render.SecretNeed{SecretRef: ref, Why: render.Routed})
			}
		}
	}
	p.needsOf[r] = render.SortNeeds(needs)
	return p.needsOf[r]
}

// envelopes returns those that an intent gives a cluster.
func (p *Plan) envelopes(s *Slot, intent Intent) []api.Envelope {
	if p.Secrets.Access == AccessUnknown && s.Has != nil {
		return s.Has.Spec.Secrets // Nothing says which are still needed.
	}
	needs := p.needs(intent.Rendering)
	if intent.Why == Reseal && reshapes(intent.Rendering, s.Has) {
		needs = nil // The manifests stay, and may need other Secrets than the rendering's.
		for _, had := range s.Has.Spec.Secrets {
			needs = append(needs, render.SecretNeed{SecretRef: had.SecretRef, Why: render.Listed})
		}
	}
	if s.revision() == intent.Revision && p.strayCertificate(s, needs) != "" {
		needs = slices.Clone(needs)
		for _, had := range s.Has.Spec.Secrets {
			needs = append(needs, render.SecretNeed{SecretRef: had.SecretRef, Why: render.Routed})
		}
		needs = render.SortNeeds(needs)
	}
	var all []api.Envelope
	for _, need := range needs {
		// A rollback does without what cannot be sealed for the cluster.
		if e := p.envelope(s, need, intent); e != nil && (e.KeyID != "" || intent.Why != RollBack) {
			all = append(all, *e)
		}
	}
	return all
}

// strayCertificate returns a certificate that the hub does not have, if an Ingress names it and no longer
// one that the cluster has. That may be a typing mistake, so the cluster keeps the other.
func (p *Plan) strayCertificate(s *Slot, needs []render.SecretNeed) string {
	stray := slices.IndexFunc(needs, func(need render.SecretNeed) bool {
		return need.Why == render.Routed && p.Secrets.Sources[need.Name] == nil && s.envelope(need.SecretRef) == nil
	})
	unneeded := func(had api.Envelope) bool {
		return !slices.ContainsFunc(needs, func(need render.SecretNeed) bool { return need.SecretRef == had.SecretRef })
	}
	if stray < 0 || s.Has == nil || !slices.ContainsFunc(s.Has.Spec.Secrets, unneeded) {
		return ""
	}
	return needs[stray].Name
}

// envelope returns what an intent gives a cluster of one Secret, or nil for nothing.
func (p *Plan) envelope(s *Slot, need render.SecretNeed, intent Intent) *api.Envelope {
	source, had := p.Secrets.Sources[need.Name], s.envelope(need.SecretRef)
	opens := had != nil && p.opens(s, had)
	switch {
	case source != nil && source.Disowned && need.Why != render.Listed:
		return nil
	case !source.Sendable() && !opens && need.Why == render.Referenced:
		return nil // An agent keeps a copy that is still referred to.
	case !source.Sendable():
		return had
	}
	fresh := &api.Envelope{SecretRef: need.SecretRef, Version: source.Version, KeyID: s.key().ID}
	due := intent.NewValues || source.Urgent
	switch {
	case had == nil && !due && need.Why != render.Routed && s.revision() == intent.Revision:
		return nil // It may replace a value that pods have, so it takes a turn too.
	case opens && had.Version != source.Version && !due:
		return had
	case opens && had.Version == source.Version && fresh.KeyID == "":
		return had
	}
	return fresh
}

// opens reports whether a cluster can open an envelope that it has, for all that the hub knows.
func (p *Plan) opens(s *Slot, e *api.Envelope) bool {
	held := func(key api.AgentKey) bool { return key.ID == e.KeyID }
	if len(s.Keys) > 0 && !slices.ContainsFunc(s.Keys, held) {
		return false
	}
	due := p.resealAt(s, e)
	return due.IsZero() || p.Timing.Now.Before(due)
}

// resealAt returns when an envelope is sealed again, or zero. That is due if the agent cannot open it,
// or if it has the current value and another Bar's outdated one is in force.
func (p *Plan) resealAt(s *Slot, e *api.Envelope) time.Time {
	report := summary.Report(s.Has)
	if report == nil {
		return time.Time{}
	}
	unreadable := func(obj api.ObjectStatus) bool {
		return obj.Reason == api.ReasonSecretUnreadable && obj.ObjectRef == e.ObjectRef()
	}
	superseded := slices.Contains(report.PendingSecrets, api.PendingSecret{SecretRef: e.SecretRef, Superseded: true})
	if slices.ContainsFunc(report.Objects, unreadable) || superseded && p.isCurrent(e) {
		return e.SealedAt.Add(resealDelay)
	}
	return time.Time{}
}

// nextReseal returns when the first of a cluster's envelopes is sealed again, or zero.
func (p *Plan) nextReseal(s *Slot) time.Time {
	var next time.Time
	if !s.holdsBar() {
		return next
	}
	for i := range s.Has.Spec.Secrets {
		if due := p.resealAt(s, &s.Has.Spec.Secrets[i]); due.After(p.Timing.Now) {
			next = queue.Soonest(next, due)
		}
	}
	return next
}

// lags reports whether a Secret of the revision that a cluster holds has a value that awaits its turn.
// That is so too where it will not wait, for want of an envelope that opens: its stage must still try it.
func (p *Plan) lags(s *Slot, held *Rendering) bool {
	without := Intent{Revision: s.revision(), Rendering: held}
	with := without
	with.NewValues = true
	replaces := func(e api.Envelope) bool {
		had := s.envelope(e.SecretRef)
		return had != nil && had.Version != e.Version && !p.Secrets.Sources[e.Name].Urgent
	}
	onItsTurn := p.envelopes(s, with)
	return slices.ContainsFunc(onItsTurn, replaces) || !slices.EqualFunc(onItsTurn, p.envelopes(s, without), sameValue)
}

// outdated reports whether a cluster holds a value that the hub's Secret no longer has.
func (p *Plan) outdated(s *Slot) bool {
	return s.holdsBar() && slices.ContainsFunc(s.Has.Spec.Secrets, func(e api.Envelope) bool {
		return p.Secrets.Sources[e.Name].Sendable() && !p.isCurrent(&e)
	})
}

// rotating returns the Secrets whose current value some cluster is waiting for its turn to get.
func (p *Plan) rotating(waiting []*Slot) sets.Set[string] {
	names := sets.New[string]()
	for _, s := range waiting {
		for _, need := range p.needs(p.Render(s.revision(), s.Cluster)) {
			if p.Secrets.Sources[need.Name].Sendable() && !p.isCurrent(s.envelope(need.SecretRef)) {
				names.Insert(need.Name)
			}
		}
	}
	return names
}

// isCurrent reports whether an envelope, which may be nil, has the value that the hub has.
func (p *Plan) isCurrent(e *api.Envelope) bool {
	return e != nil && p.Secrets.Sources[e.Name].Sendable() && p.Secrets.Sources[e.Name].Version == e.Version
}

// ahead reports whether a cluster has the current value of one of some Secrets.
func (p *Plan) ahead(s *Slot, names sets.Set[string]) bool {
	return s.holdsBar() && slices.ContainsFunc(s.Has.Spec.Secrets, func(e api.Envelope) bool {
		return names.Has(e.Name) && p.isCurrent(&e)
	})
}

// onlyRekeys reports whether an intent seals again what a cluster has, and changes nothing else.
func (p *Plan) onlyRekeys(s *Slot, intent Intent) bool {
	return intent.Why == Reseal && slices.EqualFunc(p.envelopes(s, intent), s.Has.Spec.Secrets, sameValue)
}

func sameValue(a, b api.Envelope) bool { return a.SecretRef == b.SecretRef && a.Version == b.Version }

// needsReseal reports whether a cluster's envelopes must change although it is not its turn.
func (p *Plan) needsReseal(s *Slot, held *Rendering) bool {
	wanted := p.envelopes(s, Intent{Why: Reseal, Revision: s.revision(), Rendering: held})
	return !slices.EqualFunc(wanted, s.Has.Spec.Secrets, func(want, has api.Envelope) bool {
		return sameValue(want, has) && want.KeyID == has.KeyID && (!want.SealedAt.IsZero() || p.opens(s, &has))
	})
}

// bringsNewValues reports whether giving a cluster a revision also gives it the Secrets' current values.
// That is so only where the stages, if there are any, are there to catch a bad one.
func (p *Plan) bringsNewValues(why Why, revision string) bool {
	spec, state := &p.Bar.Spec, &p.Rollout.RolloutState
	unstaged := spec.Rollout == nil || spec.RemediationAction == api.Inform
	onItsTurn := revision == state.Revision && rollout.PhaseOf(state) == rollout.PhaseStaging
	return why == Join || why == Resend || why == Advance && (unstaged || onItsTurn)
}

// parcel returns what an intent's write carries for one cluster alone.
func (p *Plan) parcel(s *Slot, intent Intent) *work.Parcel {
	parcel := &work.Parcel{Envelopes: p.envelopes(s, intent), Sources: p.Secrets.Sources, Key: s.key(), ReadAt: p.Timing.Now}
	parcel.Keep = p.handedBack(s, parcel.Envelopes)
	if slices.Contains(s.Features, api.FeatureWindows) {
		changesPods := p.changesPods(s, intent)
		parcel.NotAfter, parcel.Recallable = p.notAfter(s, intent, changesPods), recallable(s, intent, changesPods)
	}
	if slices.Contains(s.Features, api.FeatureGates) {
		parcel.Trial, parcel.Protected = p.trialWith(s, intent), p.Protected()
	}
	return parcel
}

// handedBack returns the Secrets that a cluster has had, and must keep although they are not among the
// next envelopes. A work names them until its agent has taken that in.
func (p *Plan) handedBack(s *Slot, next []api.Envelope) []api.SecretRef {
	if s.Has == nil || !slices.Contains(s.Features, api.FeatureSecrets) {
		return nil
	}
	var refs []api.SecretRef
	for _, had := range s.Has.Spec.Secrets {
		if source := p.Secrets.Sources[had.Name]; source != nil && source.Disowned {
			refs = append(refs, had.SecretRef)
		}
	}
	if report := summary.Report(s.Has); report == nil || report.Outcome != api.OutcomeHealthy {
		refs = append(refs, s.Has.Spec.KeepSecrets...)
	}
	refs = slices.DeleteFunc(refs, func(ref api.SecretRef) bool { return work.FindEnvelope(next, ref) != nil })
	return refs[:min(len(refs), 2*envelope.MaxPerWork)]
}

// sameButForSecrets reports whether a BarWork is the rendering with a hash, its envelopes aside.
func sameButForSecrets(hash string, w *api.BarWork) bool {
	return canonical.WithSecrets(hash, w.Spec.Secrets) == w.Spec.Hash
}

// envelope returns the one that the cluster was last sent of a Secret, or nil.
func (s *Slot) envelope(ref api.SecretRef) *api.Envelope {
	if s.Has == nil {
		return nil
	}
	return work.FindEnvelope(s.Has.Spec.Secrets, ref)
}

// key returns the key to seal with. It is zero if the agent has published none.
func (s *Slot) key() api.AgentKey {
	if len(s.Keys) == 0 {
		return api.AgentKey{}
	}
	return s.Keys[0]
}
