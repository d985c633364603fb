package bar

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// announce logs a batch of writes, and records an Event for the orders among them.
func (r *Reconciler) announce(ctx context.Context, bar *api.Bar, changes work.Changes, out work.Outcome) {
	sent, ordered := map[string][]string{}, map[api.WorkState][]string{}
	for _, cluster := range out.Done {
		if change := changes[cluster]; change.Put != nil {
			sent[change.Put.Spec.Revision] = append(sent[change.Put.Spec.Revision], cluster)
		} else if change.SetLevel != "" {
			ctrl.LoggerFrom(ctx).Info("Lowered the level", "level", change.SetLevel, "cluster", cluster)
		} else if change.SetState != "" {
			ordered[change.SetState] = append(ordered[change.SetState], cluster)
		}
	}
	log := ctrl.LoggerFrom(ctx)
	for revision, clusters := range sent {
		log.Info("Sent", "revision", revision, "clusters", text.Names(clusters))
	}
	for state, clusters := range ordered {
		log.Info("Ordered removal", "state", state, "clusters", text.Names(clusters))
		r.Recorder.Eventf(bar, nil, corev1.EventTypeNormal, api.ReasonRemoving, "Remove", "Ordered %s on %s", state, text.Names(clusters))
	}
}

// recordTransition records an Event if a stored status differs notably from the one before it.
// Routine progress is silent.
func (r *Reconciler) recordTransition(ctx context.Context, bar *api.Bar, before *api.BarStatus) {
	after := &bar.Status
	is, was := meta.FindStatusCondition(after.Conditions, api.ConditionReady), meta.FindStatusCondition(before.Conditions, api.ConditionReady)
	if was == nil {
		was = &metav1.Condition{}
	}
	record := func(eventType, reason, message string) {
		ctrl.LoggerFrom(ctx).Info("Status changed", "reason", reason, "revision", after.Rollout.Revision, "message", message)
		r.Recorder.Eventf(bar, nil, eventType, reason, "Reconcile", "%s", message)
	}
	for _, notice := range after.Notices {
		if !slices.Contains(before.Notices, notice) {
			record(severity(notice.Reason), notice.Reason, notice.Message)
		}
	}
	for _, entry := range after.Rollout.Records {
		seen := func(old api.Record) bool { return equality.Semantic.DeepEqual(old, entry) }
		if entry.Action != api.ActionFail && !slices.ContainsFunc(before.Rollout.Records, seen) {
			record(corev1.EventTypeNormal, api.ReasonRequested, "Revision "+entry.Revision+": "+rollout.Describe(entry))
		}
	}
	// Events of one reason about one version of a Bar count as repeats, and only the first one's text is kept.
	if moves := spread.NewMoves(before.Spread, after.Spread); len(moves) > 0 {
		record(corev1.EventTypeNormal, api.ReasonReplicasMoved, spread.Describe(moves))
	}
	changed := is.Reason != was.Reason
	switch stalled := meta.IsStatusConditionTrue(after.Conditions, api.ConditionStalled); {
	case stalled && (changed || is.Message != was.Message), changed && troubled(is.Reason):
		record(corev1.EventTypeWarning, is.Reason, is.Message)
	case stalled:
	case after.Rollout.LastGoodRevision != before.Rollout.LastGoodRevision && after.Rollout.LastGoodRevision != "" &&
		(before.Rollout.LastGoodRevision != "" || bar.Spec.Rollout != nil): // That a plain Bar has started is routine.
		record(corev1.EventTypeNormal, api.ReasonRolledOut, "Revision "+after.Rollout.LastGoodRevision+" is rolled out")
	case after.Rollout.Stage != before.Rollout.Stage && after.Rollout.Stage != "",
		changed && slices.Contains([]string{api.ReasonAwaitingApproval, api.ReasonSoaking, api.ReasonChecking, api.ReasonSuspended}, is.Reason),
		is.Status == metav1.ConditionTrue && (troubled(was.Reason) || meta.IsStatusConditionTrue(before.Conditions, api.ConditionStalled)):
		record(corev1.EventTypeNormal, is.Reason, is.Message)
	}
}

func troubled(reason string) bool {
	return slices.Contains([]string{
		api.ReasonClustersFailing, api.ReasonNoReachableTargets, api.ReasonStageUnreachable, api.ReasonStageIdle, api.ReasonHubError,
		api.ReasonCheckInconclusive,
	}, reason)
}

// severity returns the type of a notice's Event. Bars may be applied in any order, so a missing dependency is no fault.
func severity(reason string) string {
	if reason == api.ReasonDependencyMissing {
		return corev1.EventTypeNormal
	}
	return corev1.EventTypeWarning
}
