package bar

import (
	"context"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/rollout"
)

// history returns the Bar's revisions, from the API server if the cache lacks one that status names,
// or if an undo is about to rest on which were rolled out.
func (r *Reconciler) history(ctx context.Context, bar *api.Bar) (revision.History, error) {
	history, err := revision.ListIndexed(ctx, r.Client, bar)
	missing := func(hash string) bool { return hash != "" && history.Find(hash) == nil }
	state := &bar.Status.Rollout
	if err == nil && (missing(state.SpecRevision) || missing(state.LastGoodRevision) || undoPending(bar)) {
		return revision.List(ctx, r.Live, bar)
	}
	return history, err
}

// recordHistory stores the spec's revision, and marks the one that is ceasing to be the last good one.
// It writes only what has changed, and only once in a pass.
func (p *pass) recordHistory(ctx context.Context, plan *delivery.Plan) error {
	if p.recorded {
		return nil
	}
	p.recorded = true
	if plan.Stall.Reason == "" {
		if err := plan.History.Record(ctx, p.Client, p.bar, plan.Catalog.Revision, plan.Catalog.Hash); err != nil {
			return err
		}
	}
	return plan.History.MarkRolledOut(ctx, p.Client, plan.Superseded(), &plan.Rollout.RolloutState)
}

func (p *pass) pruneHistory(ctx context.Context, plan *delivery.Plan) error {
	if len(plan.History) <= revision.Limit || plan.Stall.Reason == api.ReasonHubError {
		return nil
	}
	return plan.History.Prune(ctx, p.Client, plan.RevisionsInUse())
}

func undoPending(bar *api.Bar) bool {
	value := bar.Annotations[api.AnnotationUndo]
	return value != "" && !rollout.Handled(&bar.Status.Rollout.RolloutState, api.AnnotationUndo, value)
}
