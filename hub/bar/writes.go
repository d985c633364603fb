package bar

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// apply writes a Bar's works, and tells of what is notable among the writes.
func (r *Reconciler) apply(ctx context.Context, bar *api.Bar, works work.Set, changes work.Changes) work.Outcome {
	// The last report on a removal goes with its work.
	left := map[string]string{}
	for cluster, change := range changes {
		if change.Delete && works[cluster].Status.KeptCount > 0 {
			left[cluster] = keptNames(&works[cluster].Status)
		}
	}
	out := r.Works.Apply(ctx, works, changes)
	r.announce(ctx, bar, changes, out)

	clustersOf := map[string][]string{}
	for _, cluster := range out.Done {
		if objects := left[cluster]; objects != "" {
			clustersOf[objects] = append(clustersOf[objects], cluster)
		}
	}
	for objects, clusters := range clustersOf {
		ctrl.LoggerFrom(ctx).Info("Removal kept objects", "clusters", text.Names(clusters), "objects", objects)
		r.Recorder.Eventf(bar, nil, corev1.EventTypeNormal, api.ReasonKept, "Remove",
			"%s", text.Message("Kept on "+text.Names(clusters)+": "+objects))
	}
	return out
}

func keptNames(status *api.WorkStatus) string {
	names := make([]string, len(status.Kept))
	for i, kept := range status.Kept {
		names[i] = kept.String()
	}
	return text.NamesOf(names, int(status.KeptCount))
}

// withRevocations adds to the changes of a Bar that is going or gone, and so has no plan.
// A work that is to be deleted needs none. For any other, the revocation comes first.
func (r *Reconciler) withRevocations(ctx context.Context, namespace string, works work.Set, changes work.Changes) error {
	granted := false
	for _, w := range works {
		granted = granted || !api.LevelNone.Covers(w.Spec.Level)
	}
	if !granted {
		return nil
	}
	w, err := r.world(ctx, &api.Bar{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}})
	if err != nil {
		return err
	}
	for cluster, revocation := range delivery.Revocations(w, works) {
		if !changes[cluster].Delete {
			changes[cluster] = revocation
		}
	}
	return nil
}
