package objects

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

const applyPatch = types.ApplyPatchType

// Cluster is the cluster that an agent looks after.
type Cluster struct {
	// Cache holds the objects with Barkeep's labels. A miss in it proves nothing.
	Cache client.Reader
	// Client reads from the API server, and writes as api.FieldManager.
	Client client.Client
	// MinPodSecurity is the least Pod Security level of a new namespace, or empty for none.
	MinPodSecurity string
}

// State is how an object stands to its manifest.
type State int

// The states.
const (
	// InSync is exactly as it was last applied, from this manifest.
	InSync State = iota
	// Missing does not exist.
	Missing
	// Outdated is Barkeep's, and was last applied from another manifest or is not known to be from this one.
	Outdated
	// Drifted was last applied from this manifest, and has been touched since.
	Drifted
	// Foreign has the manifest's name, but is not this work's.
	Foreign
	// Terminating is being deleted.
	Terminating
)

// Item is a manifest with what is known of its object.
type Item struct {
	*Manifest
	State State
	// Live is the object, or nil if it is Missing. If it came from the cache it has no pod template.
	Live kinds.Object
	// Entry is the object's place in the inventory.
	Entry api.InventoryEntry
}

// Inspect finds out how an object stands. An object in sync costs no request.
func (c *Cluster) Inspect(ctx context.Context, m *Manifest, entry api.InventoryEntry) (*Item, error) {
	entry.ObjectRef = m.ObjectRef
	item := &Item{Manifest: m, Entry: entry, Live: m.empty()}
	if c.Cache.Get(ctx, m.key(), item.Live) == nil && item.Live.GetUID() == entry.UID && item.Live.GetGeneration() >= entry.Generation {
		item.State = item.classify()
		if item.State == InSync || item.State == Outdated && (!m.yieldsReplicas || !ownsReplicas(item.Live)) {
			return item, nil
		}
	}
	var err error
	item.Live, err = c.get(ctx, m.source, m.ObjectRef)
	item.State = item.classify()
	return item, err
}

// get returns an object from the API server, or nil if there is none.
func (c *Cluster) get(ctx context.Context, source api.Source, ref api.ObjectRef) (kinds.Object, error) {
	obj := empty(source, ref)
	if obj == nil {
		return nil, fmt.Errorf("%s is of a kind that this agent does not know", ref)
	}
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return obj, nil
}

func (i *Item) classify() State {
	switch live := i.Live; {
	case live == nil:
		return Missing
	case live.GetUID() != i.Entry.UID && !labelled(live, i.source):
		return Foreign
	case live.GetDeletionTimestamp() != nil:
		return Terminating
	case i.Entry.Hash != i.Hash:
		return Outdated
	case live.GetUID() != i.Entry.UID || live.GetAnnotations()[api.AnnotationHash] != i.Hash || fieldsHash(live) != i.Entry.FieldsHash:
		return Drifted
	}
	return InSync
}

// Apply brings an object that is Missing or Barkeep's to its manifest, and updates the item.
// It returns what drift that undid, if any.
func (c *Cluster) Apply(ctx context.Context, item *Item, podSecurity string) (*Drift, error) {
	before := item.Live
	if err := c.leaveRollingUpdate(ctx, item); err != nil {
		return nil, err
	}
	after, err := c.apply(ctx, item.Manifest, item.Live)
	if before == nil && apierrors.IsNotFound(err) {
		if err = c.createNamespace(ctx, item.source.Namespace, podSecurity); err == nil {
			after, err = c.apply(ctx, item.Manifest, nil)
		}
	}
	if before != nil && apierrors.IsInvalid(err) {
		after, err = c.applyOverClash(ctx, item, err)
	}
	if err != nil {
		return nil, err
	}

	var drift *Drift
	switch {
	case item.State == Missing && item.Entry.UID != "":
		drift = &Drift{Deleted: true}
	case item.State == Drifted:
		drift = driftBetween(before, after)
	}
	item.State, item.Live = InSync, after
	item.Entry = api.InventoryEntry{ObjectRef: item.ObjectRef, UID: after.GetUID(), Generation: after.GetGeneration(), Hash: item.Hash, FieldsHash: fieldsHash(after)}
	return drift, nil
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
		return nil, fmt.Errorf("applying %s: %w", m.ObjectRef, err)
	}
	return obj, nil
}

// leaveRollingUpdate prepares a Deployment for the Recreate strategy. Its rollingUpdate was
// defaulted, so no apply can remove it, and the API server refuses to have both.
func (c *Cluster) leaveRollingUpdate(ctx context.Context, item *Item) error {
	if !switchesToRecreate(item.Manifest, item.Live) {
		return nil
	}
	live := item.Live.(*appsv1.Deployment)
	updated := live.DeepCopy()
	updated.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	if err := c.Client.Patch(ctx, updated, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("changing the strategy of %s: %w", item.ObjectRef, err)
	}
	item.Live = updated
	return nil
}

func switchesToRecreate(m *Manifest, live kinds.Object) bool {
	have, ok := live.(*appsv1.Deployment)
	return ok && have.Spec.Strategy.RollingUpdate != nil && m.Object.(*appsv1.Deployment).Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
}

// Remove deletes an object if it still carries the source's label, and reports whether it did.
func (c *Cluster) Remove(ctx context.Context, source api.Source, ref api.ObjectRef) (bool, error) {
	obj, err := c.get(ctx, source, ref)
	if obj == nil || !labelled(obj, source) || obj.GetDeletionTimestamp() != nil {
		return false, err
	}
	err = c.Client.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("deleting %s: %w", ref, err)
	}
	return err == nil, nil
}

// Withdraw carries out an order. It deletes the AppliedBar last, and only if it is unchanged, so
// that it can be repeated after a crash. It returns the objects that it deleted.
func (c *Cluster) Withdraw(ctx context.Context, applied *api.AppliedBar, order api.WorkState) ([]api.ObjectRef, error) {
	var deleted []api.ObjectRef
	var errs []error
	for _, ref := range doomed(applied, order) {
		did, err := c.Remove(ctx, applied.Spec.Source, ref)
		if errs = append(errs, err); did {
			deleted = append(deleted, ref)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return deleted, err
	}
	err := c.Client.Delete(ctx, applied.DeepCopy(), client.Preconditions{UID: &applied.UID, ResourceVersion: &applied.ResourceVersion})
	if client.IgnoreNotFound(err) != nil {
		return deleted, fmt.Errorf("deleting the AppliedBar: %w", err)
	}
	return deleted, nil
}
