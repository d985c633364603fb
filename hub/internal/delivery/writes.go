package delivery

import (
	"strconv"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/features"
)

// carryOut makes an intent the slot's write.
func (p *Plan) carryOut(s *Slot, intent Intent) {
	s.writes = intent
	if intent.Why == Remove {
		s.Write = &work.Change{SetState: p.order(s), DependsOn: dependsOn(p.Bar)}
		return
	}
	parcel := p.parcel(s, intent)
	if intent.Why == Reseal {
		s.Write = &work.Change{Reseal: parcel}
		return
	}
	if intent.Why == Scale && reshapes(intent.Rendering, s.Has) {
		s.Write = &work.Change{ScaleLike: new(intent.Rendering.WholeSpec())}
		return
	}
	d := &work.Desired{
		Cluster: s.Name, Spec: intent.Rendering.Spec, ClusterSet: s.Set, Services: intent.Rendering.Services, BarVersion: intent.Rendering.Version,
		Notes: p.notes(s, intent), Parcel: parcel, Complete: intent.Rendering.complete,
		Resend: intent.Why == Resend || s.late() && (intent.Why == Advance || intent.Why == Retreat),
	}
	if len(features.Missing(&d.Spec, s.Features)) > 0 {
		d.Spec, d.Complete = intent.Rendering.WholeSpec(), nil
		features.Strip(&d.Spec, s.Features)
		d.Spec.Hash = canonical.WorkHash(d.Spec)
	}
	d.Spec.Secrets, d.Spec.Hash = parcel.Envelopes, canonical.WithSecrets(d.Spec.Hash, parcel.Envelopes)
	stillRolledBack := s.revision() == intent.Revision && s.Has.Spec.Rollback
	d.Spec.Rollback = d.Spec.Level != "" && (intent.Why == RollBack || intent.Why == Retreat || stillRolledBack)
	s.Write = &work.Change{Put: d}
}

// notes returns what later plans need to know about a send, as annotations of the BarWork.
func (p *Plan) notes(s *Slot, intent Intent) map[string]string {
	if intent.Why == Scale || intent.Why == Annotate {
		return nil
	}
	notes := map[string]string{api.AnnotationSerial: "", api.AnnotationHadPods: flag(p.hadPods(s))}
	notes[api.AnnotationMissed] = ""
	if intent.Why == Retreat {
		notes[api.AnnotationMissed] = s.missedWindow()
	}
	if intent.Why == Join {
		notes[api.AnnotationNewcomer] = flag(p.mayReplace())
	}
	// A rendering that new labels or values bring stays in question, whichever revision it comes with.
	if _, resent := serialOf(s); p.stale(s) || resent && !s.healthy() {
		notes[api.AnnotationSerial] = strconv.Itoa(int(p.Rollout.Serial))
	}
	return notes
}

func flag(set bool) string {
	if set {
		return "true"
	}
	return ""
}

// mayReplace reports whether a cluster that joins now may be meant in place of another. That is so
// once the Bar's first delivery is over.
func (p *Plan) mayReplace() bool {
	counts := p.Bar.Status.Clusters
	allSent := counts != nil && counts.Total > 0 && counts.Updated == counts.Total
	return p.departures > 0 || allSent || p.Rollout.LastGoodRevision != ""
}

// hadPods reports whether a DaemonSet ran pods on a cluster before the changes that are still in question.
func (p *Plan) hadPods(s *Slot) bool {
	if p.Bar.Spec.WorkloadKind != api.DaemonSet || !s.holdsBar() {
		return false
	}
	if pods := s.Has.Status.Pods; pods != nil && pods.Desired > 0 {
		return true
	}
	_, resent := serialOf(s)
	accepted := s.revision() == p.Rollout.LastGoodRevision && !resent
	confirmed := accepted && summary.Report(s.Has) != nil && idle(s.Has)
	return s.note(api.AnnotationHadPods) != "" && !confirmed
}

// housekeeping returns the write, if any, for a cluster that is given no change.
func (p *Plan) housekeeping(s *Slot) *work.Change {
	switch {
	case s.Has == nil:
	case work.Answered(s.Has, api.OutcomeRemoved):
		return &work.Change{Delete: true}
	case s.Standing != Target:
	case !s.holdsBar():
		// Whatever else holds it back, a target is not left with an order to remove the Bar.
		return &work.Change{TakeBack: new(render.WithPodSecurity(api.WorkSpec{}, p.Catalog.podSecurity).PodSecurity)}
	case s.newcomer() && p.departures == 0 && s.healthy():
		return &work.Change{RemoveNote: api.AnnotationNewcomer}
	case s.note(api.AnnotationSerial) != "" && p.atRest() && s.healthy():
		return &work.Change{RemoveNote: api.AnnotationSerial}
	}
	return nil
}

// atRest reports whether no change is in question.
func (p *Plan) atRest() bool {
	phase := rollout.PhaseOf(&p.Rollout.RolloutState)
	return phase == rollout.PhaseComplete || phase == rollout.PhaseUnstaged
}
