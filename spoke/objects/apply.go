package objects

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

const applyPatch = types.ApplyPatchType

// Cluster is the cluster that an agent looks after.
type Cluster struct {
	// Cache holds the objects with Barkeep's labels, after Trim. A miss in it proves nothing.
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
	// Drifted was last applied from this manifest, and has been touched since. Under the drift policy
	// Exact, to add a field is to touch it.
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
	// Entry is the object's place in the inventory. Inspect may bring it up to date, and Apply does.
	Entry api.InventoryEntry

	// mutated is true if the drift is values that admission changed, and released if the object has
	// the label of another Bar that no longer holds it.
	mutated, released bool
}

// Inspect finds out how an object stands. An object in sync costs no request.
func (c *Cluster) Inspect(ctx context.Context, m *Manifest, entry api.InventoryEntry) (*Item, error) {
	entry.ObjectRef = m.ObjectRef
	item := &Item{Manifest: m, Entry: entry, Live: m.empty()}
	if !c.inspectCached(ctx, item) {
		if err := c.inspectLive(ctx, item); err != nil {
			return item, err
		}
	}
	if item.State == InSync {
		item.completeEntry()
	}
	return item, nil
}

// inspectCached reports whether the cache tells enough.
func (c *Cluster) inspectCached(ctx context.Context, item *Item) bool {
	live := item.Live
	if c.Cache.Get(ctx, item.key(), live) != nil || live.GetUID() != item.Entry.UID || live.GetGeneration() < item.Entry.Generation {
		return false
	}
	item.State = item.classify()
	if item.State == Outdated {
		return labelled(live, item.source) && (!item.yieldsReplicas || !ownsReplicas(live))
	}
	return item.State == InSync
}

func (c *Cluster) inspectLive(ctx context.Context, item *Item) (err error) {
	item.Live, err = c.get(ctx, item.source, item.ObjectRef)
	item.State = item.classify()
	if err != nil {
		return err
	}
	if item.State == Drifted && !item.touched() && !item.hasExcess() {
		// Only values differ. If the dry run fails, the apply that follows reports why.
		item.mutated = c.Recheck(ctx, item) != nil || item.mutated
	}
	return c.checkOtherBar(ctx, item)
}

// completeEntry records what is to be known of an object in sync. An entry from release 0.1 has no
// digests, and takes the object as it is.
func (i *Item) completeEntry() {
	if i.Entry.ValuesHash == "" {
		i.Entry.ValuesHash, i.Entry.ShapeHash = valuesHash(i.Live), i.shapeHash()
	}
	if standing := standingRecord(additionsTo(i.Live)); standing != i.Entry.Standing {
		i.Entry.Standing, i.Entry.Generation = standing, i.Live.GetGeneration()
	}
}

// readWhole replaces an object from the cache, which lacks most of its fields.
func (c *Cluster) readWhole(ctx context.Context, item *Item) error {
	if !isTrimmed(item.Live) {
		return nil
	}
	live, err := c.Read(ctx, item.Manifest)
	if err != nil {
		return err
	}
	if live == nil || live.GetUID() != item.Live.GetUID() {
		return item.raced("it has just been deleted")
	}
	item.Live = live
	return nil
}

// raced returns an error that asks for another look at an object.
func (m *Manifest) raced(cause string) error {
	return apierrors.NewConflict(schema.GroupResource{Resource: m.Kind}, m.Name, errors.New(cause))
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
	case i.touched() || i.hasExcess() || i.Entry.ValuesHash != "" && valuesHash(live) != i.Entry.ValuesHash:
		return Drifted
	}
	return InSync
}

// touched reports whether someone has taken or removed a field of Barkeep's since the last apply.
func (i *Item) touched() bool {
	return i.Live.GetUID() != i.Entry.UID || i.Live.GetAnnotations()[api.AnnotationHash] != i.Entry.Hash ||
		fieldsHash(i.Live) != i.Entry.FieldsHash
}

// Apply brings an object that is Missing or Barkeep's to its manifest, and updates the item.
// It returns what drift that undid, if any.
func (c *Cluster) Apply(ctx context.Context, item *Item, podSecurity string) (*Drift, error) {
	var after kinds.Object
	var drift *Drift
	var err error
	if item.Live == nil {
		after, err = c.create(ctx, item.Manifest, podSecurity)
	} else {
		after, drift, err = c.update(ctx, item)
	}
	if err != nil {
		return nil, err
	}
	if item.State == Missing && item.Entry.UID != "" {
		drift = &Drift{Deleted: true}
	}
	item.State, item.Live, item.mutated = InSync, after, false
	item.Entry = api.InventoryEntry{
		ObjectRef: item.ObjectRef, UID: after.GetUID(), Generation: after.GetGeneration(),
		Hash: item.Hash, FieldsHash: fieldsHash(after), Altered: item.alterations(after) > 0,
	}
	item.completeEntry()
	return drift, nil
}

func (c *Cluster) create(ctx context.Context, m *Manifest, podSecurity string) (kinds.Object, error) {
	created, err := c.apply(ctx, m, nil)
	if !apierrors.IsNotFound(err) {
		return created, err
	}
	if err := c.createNamespace(ctx, m.source.Namespace, podSecurity); err != nil {
		return nil, err
	}
	return c.apply(ctx, m, nil)
}

// update applies a manifest to an object that exists, and returns the result and the drift that it undid.
func (c *Cluster) update(ctx context.Context, item *Item) (kinds.Object, *Drift, error) {
	before := item.Live
	evicted, err := c.prepare(ctx, item)
	if err != nil {
		return nil, nil, err
	}
	after, err := c.apply(ctx, item.Manifest, item.Live)
	switch {
	case item.needsReplacing(err):
		after, err = c.replace(ctx, item)
	case apierrors.IsInvalid(err):
		after, err = c.applyOverClash(ctx, item, err)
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
		return nil, err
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
		return nil, fmt.Errorf("applying %s: %w", m.ObjectRef, err)
	}
	return obj, nil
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
