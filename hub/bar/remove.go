package bar

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/hub/world"
	"github.com/barkeep-dev/barkeep/internal/queue"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// finalize orders a deleted Bar away, and lets it go once every connected cluster has answered.
// The orders for the others stay behind.
func (r *Reconciler) finalize(ctx context.Context, bar *api.Bar) (time.Time, error) {
	if !controllerutil.ContainsFinalizer(bar, api.Finalizer) {
		return r.sweep(ctx, sourceOf(bar))
	}
	dismantling, err := world.Dismantling(ctx, r.Live)
	if err != nil {
		return time.Time{}, err
	}
	if !dismantling {
		policy, err := r.deletionPolicy(ctx, bar)
		if err != nil {
			return time.Time{}, err
		}
		// The cache will do for as long as it shows work to do. That there is none takes a live read.
		for _, list := range []func(context.Context, api.Source) (work.Set, error){r.Works.List, r.Works.ListLive} {
			works, err := list(ctx, sourceOf(bar))
			if err != nil {
				return time.Time{}, err
			}
			if done, next, err := r.withdraw(ctx, bar, works, policy); !done {
				return next, err
			}
		}
	}
	err = r.setFinalizer(ctx, bar, controllerutil.RemoveFinalizer)
	r.bars.Doubt(client.ObjectKeyFromObject(bar))
	return time.Time{}, client.IgnoreNotFound(err)
}

// deletionPolicy returns what deleting a Bar does to its workloads. They stay if it was deleted with
// --cascade=orphan. The garbage collector soon takes that finalizer off, but not before it has taken
// the Bar off its revisions as their owner, and that lasts.
func (r *Reconciler) deletionPolicy(ctx context.Context, bar *api.Bar) (api.RemovalPolicy, error) {
	policy := delivery.RemovalPolicy(bar)
	if policy == api.RemovalKeep || controllerutil.ContainsFinalizer(bar, metav1.FinalizerOrphanDependents) {
		return api.RemovalKeep, nil
	}
	history, err := revision.List(ctx, r.Live, bar)
	if err != nil {
		return "", err
	}
	if entry := history.Find(bar.Status.Rollout.SpecRevision); entry != nil && len(entry.OwnerReferences) == 0 {
		return api.RemovalKeep, nil
	}
	return policy, nil
}

func (r *Reconciler) withdraw(ctx context.Context, bar *api.Bar, works work.Set, policy api.RemovalPolicy) (done bool, next time.Time, err error) {
	clusters, err := r.roster.read(ctx, r.Client)
	if err != nil {
		return false, next, err
	}
	deletion := &delivery.Deletion{Bar: bar, Policy: policy, Works: works, Clusters: clusters, Now: r.Clock.Now(), Grace: r.RemovalDelay}
	if deletion.Siblings, err = r.readSiblingsOfDeleted(ctx, bar); err != nil {
		return false, next, err
	}
	step := deletion.Withdraw()
	changes := step.Changes
	if err := r.withRevocations(ctx, bar.Namespace, works, changes); err != nil {
		return false, next, err
	}
	out := r.apply(ctx, bar, works, changes)

	in := &summary.Input{Rollout: api.RolloutStatus{RolloutState: bar.Status.Rollout.RolloutState}, Now: r.Clock.Now()}
	awaited := sets.New[string]()
	for _, name := range slices.Sorted(maps.Keys(works)) {
		c, w := clusters[name], works[name]
		if c != nil {
			in.Rows = append(in.Rows, summary.Assess(c, w, ""))
		}
		if w.Spec.State == api.StatePresent || c != nil && c.Connected && !work.Answered(w, api.OutcomeRefused) {
			awaited.Insert(name)
		}
	}
	if awaited.Len() == 0 && out.Err() == nil {
		return true, next, nil
	}
	what := "waiting for removal from "
	if policy == api.RemovalKeep {
		what = "the workloads stay; waiting for their release on "
	}
	in.Wait = summary.Cause{Reason: api.ReasonDeleting, Message: what + text.Names(sets.List(awaited))}
	if step.Waits != "" {
		in.Wait.Message += "; " + step.Waits
	}
	return false, queue.Soonest(step.Next, r.again(out)), errors.Join(out.Err(), r.writeStatus(ctx, bar, summary.Status(bar, in)))
}
