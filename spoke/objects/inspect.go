package objects

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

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
	// Shared is written by another Bar of the namespace, from an equal manifest.
	Shared
	// Overtaken was as this manifest says, until another Bar of the namespace applied a change to it.
	// In a protected namespace it may also be this manifest that has changed.
	Overtaken
	// OutOfReach is beyond the work's level, or of a kind that the cluster does not serve.
	OutOfReach
	// Unreadable could not be read, as when the webhook that converts it is down.
	Unreadable
	// Source is a Secret with the sync label, which the agent never writes, adopts or deletes.
	Source
)

// Item is a manifest with what is known of its object.
type Item struct {
	*Manifest
	State State
	// Live is the object, or nil if it is Missing. If it came from the cache it has no pod template.
	Live kinds.Object
	// Entry is the object's place in the inventory. Inspect may bring it up to date, and Apply does.
	Entry api.InventoryEntry
	// Refusal is why the object cannot be brought to its manifest: a Denial, a NotServed, or why it is Unreadable.
	Refusal error
	// Holder names the other Bar that writes the object, if there is one.
	Holder string

	// mutated is true if the drift is values that admission changed, and released if the object has
	// the label of another Bar that no longer holds it.
	mutated, released bool
	// unread is true if it is Missing on a watch's word alone, and stillThere once that has proved wrong.
	unread, stillThere bool
}

// Inspect finds out how an object stands. An object in sync costs no request.
func (c *Cluster) Inspect(ctx context.Context, m *Manifest, entry api.InventoryEntry) (*Item, error) {
	entry.ObjectRef, entry.Step, entry.Kept = m.ObjectRef, m.Step, ""
	item := &Item{Manifest: m, Entry: entry}
	err := c.admit(ctx, m)
	if err == nil && m.Sealed() && m.seal.fault != nil {
		item.State, item.Refusal = Unreadable, m.seal.fault
		return item, nil
	}
	if err == nil && !c.inspectCached(ctx, item) {
		err = c.inspectLive(ctx, item)
	}
	if err == nil && kinds.Is(m.ObjectRef, kinds.Secret) {
		err = c.inspectSecret(ctx, item)
	}
	if Refused(err) {
		item.State, item.Live, item.Refusal = OutOfReach, nil, err
		return item, nil
	}
	if err != nil {
		item.State, item.Live, item.Refusal = Unreadable, nil, err
		return item, err
	}
	switch item.State {
	case InSync:
		item.completeEntry()
	case Shared:
		item.Entry = api.InventoryEntry{
			ObjectRef: m.ObjectRef, UID: item.Live.GetUID(), Hash: m.Hash, Step: m.Step, Shared: true, Ran: entry.Ran,
			Tokens: m.tokensEntry(),
		}
	}
	item.noteRun()
	return item, nil
}

// inspectCached reports whether the cache tells enough.
func (c *Cluster) inspectCached(ctx context.Context, item *Item) bool {
	live := item.empty()
	if c.Cache.Get(ctx, item.key(), live) != nil {
		return false
	}
	if live.GetUID() != item.Entry.UID || live.GetGeneration() < item.Entry.Generation {
		return false
	}
	item.Live = live
	item.State = item.classify()
	if item.Entry.Shared && !labelled(live, item.source) {
		if holder, _ := holderOf(ctx, c.Cache, item); holder != nil { // After an error the API server is asked.
			item.standBeside(holder)
		}
	}
	if item.State == Outdated {
		return labelled(live, item.source) && (!item.yieldsReplicas || !ownsReplicas(live))
	}
	return item.State == InSync || item.State == Shared
}

func (c *Cluster) inspectLive(ctx context.Context, item *Item) (err error) {
	if item.Live, err = c.Read(ctx, item.Manifest); err != nil {
		return err
	}
	item.State = item.classify()
	if isSource(item.Live) {
		return nil
	}
	if item.Sealed() {
		item.seal.tokens = item.tokensInForce() // A dry run is to have them too.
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
	i.Entry.Tokens = i.tokensEntry()
	if i.Entry.ValuesHash == "" {
		i.Entry.ValuesHash, i.Entry.ShapeHash = valuesHash(i.Live), i.shapeHash()
	}
	if standing := standingRecord(additionsTo(i.Live)); standing != i.Entry.Standing {
		i.Entry.Standing, i.Entry.Generation = standing, i.Live.GetGeneration()
	}
}

// Whole returns an item's object with all its fields.
func (c *Cluster) Whole(ctx context.Context, item *Item) (kinds.Object, error) {
	if item.Traits().Custom { // The cache has all of those.
		return item.Live, nil
	}
	err := c.readWhole(ctx, item)
	return item.Live, err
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

func (i *Item) classify() State {
	switch live := i.Live; {
	case live == nil:
		return Missing
	case live.GetUID() != i.Entry.UID && !labelled(live, i.source):
		return Foreign
	case live.GetDeletionTimestamp() != nil:
		return Terminating
	case i.Entry.Hash != i.Hash || i.Entry.Shared:
		return Outdated
	case i.touched() || i.hasExcess() || i.Entry.ValuesHash != "" && valuesHash(live) != i.Entry.ValuesHash:
		return Drifted
	}
	return InSync
}

// AppliedFromAnother reports whether the agent last applied the object from another manifest. The object
// says so even if the inventory does not, as when that could not be stored.
func (i *Item) AppliedFromAnother() bool {
	return i.Live != nil && i.Live.GetAnnotations()[api.AnnotationHash] != i.Hash && ownFields(i.Live).Has(hashPath)
}

// touched reports whether someone has taken or removed a field of Barkeep's since the last apply.
func (i *Item) touched() bool {
	return i.Live.GetUID() != i.Entry.UID || i.Live.GetAnnotations()[api.AnnotationHash] != i.Entry.Hash ||
		fieldsHash(i.Live) != i.Entry.FieldsHash
}
