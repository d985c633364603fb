package objects

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

const applyPatch = types.ApplyPatchType

// Apply brings an object that is Missing or Barkeep's to its manifest, and updates the item.
// It returns what drift that undid, if any.
func (c *Cluster) Apply(ctx context.Context, item *Item, podSecurity string) (*Drift, error) {
	var after kinds.Object
	var drift *Drift
	var err error
	if item.Sealed() {
		if err := c.renewTokens(ctx, item); err != nil {
			return nil, err
		}
	}
	switch {
	case item.Live != nil:
		after, drift, err = c.update(ctx, item)
	case item.unread:
		after, err = c.restore(ctx, item, podSecurity)
	default:
		after, err = c.create(ctx, item.Manifest, podSecurity)
	}
	if err != nil || item.stillThere {
		return nil, err
	}
	if item.State == Missing && item.Entry.UID != "" && item.Traits().Change != kinds.RunsOnce {
		drift = &Drift{Deleted: true}
	}
	item.recordApply(after)
	return drift, nil
}

// recordApply takes in the object that an apply has returned.
func (i *Item) recordApply(after kinds.Object) {
	i.State, i.Live, i.mutated = InSync, after, false
	i.Entry = api.InventoryEntry{
		ObjectRef: i.ObjectRef, UID: after.GetUID(), Generation: after.GetGeneration(), Step: i.Step, Ran: i.Entry.Ran,
		Hash: i.Hash, FieldsHash: fieldsHash(after), Altered: i.alterations(after) > 0,
	}
	i.completeEntry()
}

func (c *Cluster) create(ctx context.Context, m *Manifest, podSecurity string) (kinds.Object, error) {
	created, err := c.apply(ctx, m, nil)
	if !namespaceMissing(err) {
		return created, err
	}
	if err := c.createNamespace(ctx, m.key().Namespace, podSecurity); err != nil {
		return nil, err
	}
	return c.apply(ctx, m, nil)
}

// update applies a manifest to an object that exists, and returns the result and the drift that it undid.
func (c *Cluster) update(ctx context.Context, item *Item) (kinds.Object, *Drift, error) {
	before := item.Live
	var after kinds.Object
	evicted, err := c.prepare(ctx, item)
	if err == nil {
		after, err = c.apply(ctx, item.Manifest, item.Live)
	} else if !item.needsReplacing(err) {
		return nil, nil, item.suggestRecreate(err)
	}
	switch {
	case item.needsReplacing(err):
		after, err = c.replace(ctx, item)
	case apierrors.IsInvalid(err):
		after, err = c.applyOverClash(ctx, item, item.suggestRecreate(err))
	}
	if err == nil {
		after, err = c.restoreDefaultClass(ctx, item.Manifest, before, after)
	}
	if err != nil || item.State != Drifted {
		return after, nil, err
	}
	return after, driftBetween(before, after, evicted), nil
}

// prepare makes Barkeep the owner of what the apply must remove, and returns the additions among that.
func (c *Cluster) prepare(ctx context.Context, item *Item) ([]addition, error) {
	if !item.mayReclaim() {
		return nil, nil
	}
	if err := c.readWhole(ctx, item); err != nil {
		return nil, err
	}
	if item.reshaped() || item.replaced() {
		if err := item.checkHeadless(item.Live); err != nil {
			return nil, fmt.Errorf("applying %s: %w", item.ObjectRef, err)
		}
	}
	reclaimed, evicted, err := item.reclaim()
	if err != nil {
		return nil, c.explainMisfit(ctx, item.Manifest, err)
	}
	return evicted, c.setOwners(ctx, item, reclaimed)
}

// apply forces only an object that was seen and checked, so a create never overwrites a rival's.
func (c *Cluster) apply(ctx context.Context, m *Manifest, live kinds.Object, options ...client.PatchOption) (kinds.Object, error) {
	if live != nil {
		options = append(options, client.ForceOwnership)
	}
	obj := m.empty()
	patch, err := m.patch(live)
	if err == nil {
		err = c.Client.Patch(ctx, obj, patch, options...)
	}
	if err != nil {
		err = c.explainMisfit(ctx, m, fmt.Errorf("applying %s: %w", m.ObjectRef, err))
		return nil, c.explain(m.ObjectRef, m.GroupVersionKind(), err)
	}
	obj.GetObjectKind().SetGroupVersionKind(m.GroupVersionKind())
	return obj, nil
}
