package link

import (
	"cmp"
	"slices"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/text"
	"github.com/barkeep-dev/barkeep/spoke/internal/pause"
	"github.com/barkeep-dev/barkeep/spoke/objects"
)

// checkWindow returns the answer to a work that must not be copied now, or nil. A work that has been
// copied has started, and finishes whatever the time. applied may be nil.
func (r *reconciler) checkWindow(applied *api.AppliedBar, next *api.WorkSpec) *answer {
	if next.NotAfter == nil || !changesPods(applied, next) {
		return nil
	}
	now := r.Clock.Now()
	if now.Before(next.NotAfter.Time) {
		// Once copied, it would start whenever the pause ends.
		if applied != nil && pause.Of(applied, now).Paused {
			return verdict(api.OutcomeFailed, api.ReasonPaused, pause.Of(applied, now).Message)
		}
		return nil
	}
	late := verdict(api.OutcomeRefused, api.ReasonAwaitingWindow,
		"the change came after its window had closed, or was recalled: it was not to start after "+next.NotAfter.UTC().Format(time.RFC3339))
	if applied != nil {
		runs := r.statusOf(applied)
		late.RunningRevision, late.SettledRevision, late.Pods = applied.Spec.Revision, runs.SettledRevision, runs.Pods
		late.RunningOutcome, late.OwnPods, late.unchecked = runs.Outcome, runs.OwnPods, runs.unchecked
		for _, e := range newValues(applied, next) {
			late.PendingSecrets = append(late.PendingSecrets, api.PendingSecret{SecretRef: e.SecretRef})
		}
		if runs.Outcome == api.OutcomeFailed || runs.Outcome == api.OutcomeRefused {
			late.RunningOutcome = api.OutcomeFailed
			late.Message = text.Message(cmp.Or(runs.Reason, string(runs.Outcome)) + ": " + runs.Message)
		}
	}
	return late
}

// changesPods reports whether copying a spec would change pods that the cluster runs, or may run.
func changesPods(applied *api.AppliedBar, next *api.WorkSpec) bool {
	switch {
	case next.RemediationAction == api.Inform:
		return false
	case applied == nil || applied.Spec.State != api.StatePresent:
		return next.ConflictPolicy == api.ConflictAdopt
	case applied.Spec.RemediationAction == api.Inform && applied.Status.Outcome != api.OutcomeHealthy:
		return true
	}
	if had := canonical.DigestWork(applied.Spec).Pods; had != "" && had != canonical.DigestWork(*next).Pods {
		return true
	}
	manifests, _ := objects.Parse(next) // It has just been parsed.
	return slices.ContainsFunc(newValues(applied, next), func(e api.Envelope) bool {
		reads := func(m *objects.Manifest) bool { return m.Reads(e.ObjectRef(), func(string) bool { return true }) }
		return slices.ContainsFunc(manifests, reads)
	})
}

// newValues returns the envelopes of a spec whose values the cluster does not have.
func newValues(applied *api.AppliedBar, next *api.WorkSpec) []api.Envelope {
	return slices.DeleteFunc(slices.Clone(next.Secrets), func(e api.Envelope) bool {
		same := func(had api.Envelope) bool { return had.SecretRef == e.SecretRef && had.Version == e.Version }
		return slices.ContainsFunc(applied.Spec.Secrets, same)
	})
}
