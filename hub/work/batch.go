package work

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

const (
	// The writes of one reconcile are bounded, so that a large fleet delays neither other Bars nor this
	// one's next edit or status. Each batch takes a new plan, so the largest fleets get larger batches.
	minBatch, maxBatches = 250, 16
	// inFlight is how many writes of one batch are made at once.
	inFlight = 16
	// maxErrors bounds the errors of one batch that are returned.
	maxErrors = 3
)

// Change is one write to a cluster's BarWork. Exactly one field is set, but for DependsOn.
type Change struct {
	Put      *Desired
	SetState api.WorkState
	// DependsOn goes along with SetState, as the annotation of that name.
	DependsOn string
	Delete    bool
	// ScaleLike is a spec whose replica counts, Pod Security level, level and attempt to take, and nothing else.
	ScaleLike *api.WorkSpec
	// Reseal is the envelopes to take, and nothing else.
	Reseal *Parcel
	// SetLevel is the level that a work or an order has from then on.
	SetLevel api.GrantLevel
	// SetNotAfter is the time from which a change that is on its way must not start.
	SetNotAfter *metav1.Time
	// SetTrial is the trial to run in place of any other. EndTrial leaves the work with none.
	SetTrial *api.Trial
	EndTrial bool
	// TakeBack ends an order. It points to the Pod Security level that the work has from then on.
	TakeBack *string
	// RemoveNote is the key of an annotation to take off.
	RemoveNote string
}

// Changes are the writes to one source's BarWorks, by cluster.
type Changes map[string]Change

// Outcome is what came of a batch of changes.
type Outcome struct {
	// Done are the clusters that were written, in name order, and Failed those that could not be.
	Done   []string
	Failed map[string]error
	// More is true if changes were left for the next reconcile.
	More bool
}

// Err joins the first of the failures.
func (o *Outcome) Err() error {
	var errs []error
	for _, cluster := range slices.Sorted(maps.Keys(o.Failed))[:min(len(o.Failed), maxErrors)] {
		errs = append(errs, o.Failed[cluster])
	}
	return errors.Join(errs...)
}

// Apply makes changes, several at once, and brings works up to date with those that succeed.
// One that fails stops no other, and does not count towards the size of the batch.
func (s *Store) Apply(ctx context.Context, works Set, changes Changes) Outcome {
	out := Outcome{Failed: map[string]error{}}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(inFlight)
	size := max(minBatch, max(len(works), len(changes))/maxBatches)
	for i, cluster := range slices.Sorted(maps.Keys(changes)) {
		mu.Lock()
		existing, full := works[cluster], i-len(out.Failed) >= size
		mu.Unlock()
		if out.More = full; full {
			break
		}
		group.Go(func() error {
			written, err := s.apply(ctx, existing, changes[cluster])
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				out.Failed[cluster] = err
				return nil
			}
			out.Done = append(out.Done, cluster)
			if works[cluster] = written; written == nil {
				delete(works, cluster)
			}
			return nil
		})
	}
	_ = group.Wait() // Errors are in out.Failed.
	slices.Sort(out.Done)
	return out
}

func (s *Store) apply(ctx context.Context, existing *api.BarWork, change Change) (*api.BarWork, error) {
	switch {
	case change.Put != nil:
		return s.Put(ctx, existing, *change.Put)
	case change.ScaleLike != nil:
		return s.scale(ctx, existing, change.ScaleLike)
	case change.Reseal != nil:
		return s.reseal(ctx, existing, change.Reseal)
	case change.SetLevel != "":
		return s.setLevel(ctx, existing, change.SetLevel)
	case change.SetNotAfter != nil:
		return s.setNotAfter(ctx, existing, change.SetNotAfter)
	case change.SetTrial != nil, change.EndTrial:
		return s.setTrial(ctx, existing, change.SetTrial)
	case change.TakeBack != nil:
		return s.takeBack(ctx, existing, *change.TakeBack)
	case change.RemoveNote != "":
		return s.removeNote(ctx, existing, change.RemoveNote)
	case change.Delete:
		return nil, s.Delete(ctx, existing)
	}
	return s.setState(ctx, existing, change.SetState, change.DependsOn)
}

// Answered reports whether a work is an order to which its agent has given this answer.
func Answered(work *api.BarWork, answer api.Outcome) bool {
	return work.Spec.State != api.StatePresent && work.Status.ObservedGeneration == work.Generation && work.Status.Outcome == answer
}

// Sweep returns the changes that delete the orders that have been carried out.
func (works Set) Sweep() Changes {
	changes := Changes{}
	for cluster, work := range works {
		if Answered(work, api.OutcomeRemoved) {
			changes[cluster] = Change{Delete: true}
		}
	}
	return changes
}

// Withdraw returns the changes that remove a source from every cluster.
func (works Set) Withdraw(policy api.RemovalPolicy) Changes {
	changes := works.Sweep()
	for cluster, work := range works {
		if work.Spec.State == api.StatePresent {
			changes[cluster] = Change{SetState: work.Spec.Order(policy)}
		}
	}
	return changes
}
