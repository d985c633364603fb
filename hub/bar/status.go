package bar

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// writeStatus fails if the Bar has changed since it was read, so no decision rests on a stale one.
func (r *Reconciler) writeStatus(ctx context.Context, bar *api.Bar, status api.BarStatus) error {
	if equality.Semantic.DeepEqual(bar.Status, status) {
		return nil
	}
	updated := bar.DeepCopy()
	status.DeepCopyInto(&updated.Status)
	err := r.Client.Status().Patch(ctx, updated, client.MergeFromWithOptions(bar, client.MergeFromWithOptimisticLock{}))
	if r.bars.Wrote(updated, err) != nil {
		return fmt.Errorf("writing status: %w", err)
	}
	r.recordTransition(ctx, updated, &bar.Status)
	bar.Status, bar.ResourceVersion = updated.Status, updated.ResourceVersion
	return nil
}
