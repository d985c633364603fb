package objects

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// An object's labels name the one Bar that writes it. Other Bars of that namespace may share it.
// An object that a Bar leaves behind keeps its labels, so that a Bar of the same name takes it back.
// The labels alone therefore do not show that the Bar is still there. Its AppliedBar does.

var barLabelPath = fieldpath.MakePathOrDie("metadata", "labels", api.LabelBar)

// barOf returns the Bar that an object's labels name. Its Name is empty if they name none.
func barOf(obj metav1.Object) api.Source {
	all := obj.GetLabels()
	namespace := cmp.Or(all[api.LabelNamespace], obj.GetNamespace())
	return api.Source{Kind: api.SourceBar, Namespace: namespace, Name: all[api.LabelBar]}
}

// setOwner labels an object as the source's.
func setOwner(obj metav1.Object, source api.Source) {
	key, value := source.OwnerLabel()
	all := labels.Merge(obj.GetLabels(), labels.Set{key: value, api.LabelNamespace: source.Namespace})
	if obj.GetNamespace() == source.Namespace {
		delete(all, api.LabelNamespace)
	}
	obj.SetLabels(all)
}

// labelled reports whether an object's labels name the source.
func labelled(obj kinds.Object, source api.Source) bool {
	key, value := source.OwnerLabel()
	return obj.GetLabels()[key] == value && barOf(obj).Namespace == source.Namespace
}

// checkOtherBar finds out how an object stands to the other Bar that its labels name, if any.
// The cache may prove that the Bar holds the object, but only the API server that it does not.
func (c *Cluster) checkOtherBar(ctx context.Context, item *Item) error {
	if item.Live == nil || item.source.Kind != api.SourceBar {
		return nil
	}
	other := barOf(item.Live)
	if other.Name == "" || other == item.source {
		return nil
	}
	for _, reader := range []client.Reader{c.Cache, c.agent()} {
		holder, err := holderOf(ctx, reader, item)
		if err != nil {
			return err
		}
		if holder != nil {
			item.standBeside(holder)
			return nil
		}
	}
	item.released = true
	return nil
}

// holderOf returns the AppliedBar that an item's object is labelled for, if that has it or asks for it.
func holderOf(ctx context.Context, reader client.Reader, item *Item) (*api.AppliedBar, error) {
	other, applied := barOf(item.Live), &api.AppliedBar{}
	if err := reader.Get(ctx, client.ObjectKey{Name: other.WorkName()}, applied); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("looking for Bar %s, whose label %s has: %w", other.Name, item.ObjectRef, err)
	} else if err != nil {
		return nil, nil
	}
	ref := item.refFor(other)
	entry, listed := NewInventory(applied.Status.Inventory).find(ref)
	if listed && entry.Kept == "" || asksFor(&applied.Spec, ref) {
		return applied, nil
	}
	return nil, nil
}

// refFor returns the reference by which another source's work would name the item's object.
func (i *Item) refFor(other api.Source) api.ObjectRef {
	return api.NewObjectRef(i.GroupKind(), i.key().Namespace, i.Name, other.Namespace)
}

// asksFor reports whether a spec has a manifest for an object. One that cannot be read may have.
func asksFor(spec *api.WorkSpec, ref api.ObjectRef) bool {
	if !mayName(spec, ref.Name) {
		return false
	}
	manifests, err := Parse(spec)
	return err != nil || slices.ContainsFunc(manifests, func(m *Manifest) bool { return m.ObjectRef == ref })
}

// mayName reports whether a spec may have an object of a name. It spares a removal from decoding every other Bar's manifests.
func mayName(spec *api.WorkSpec, name string) bool {
	quoted := []byte(`"` + name + `"`)
	mayBeEscaped := strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) })
	return mayBeEscaped || len(spec.Compressed) > 0 ||
		slices.ContainsFunc(spec.Secrets, func(e api.Envelope) bool { return e.Name == name }) ||
		slices.ContainsFunc(spec.Manifests, func(m api.Manifest) bool { return bytes.Contains(m.Raw, quoted) })
}

// standBeside classifies an object that is labelled for another Bar, which holds it.
func (i *Item) standBeside(holder *api.AppliedBar) {
	other, uid := holder.Spec.Source, i.Live.GetUID()
	i.Holder = other.Name
	known := NewInventory(holder.Status.Inventory).Get(i.refFor(other)).UID == uid
	switch had := i.Entry.UID == uid; {
	case had && !known && !ownFields(i.Live).Has(barLabelPath):
		// Someone has changed the label, which is drift like any other.
	case other.Namespace != i.source.Namespace:
		i.State = Foreign // Even if this work has it listed too, so that the two do not fight.
	case i.Live.GetDeletionTimestamp() != nil:
		i.State = Terminating
	case i.Live.GetAnnotations()[api.AnnotationHash] == i.Hash:
		i.State = Shared
	case i.Sealed() && slices.Contains(i.seal.sharers, other.Name):
		i.State = Outdated // Both go by the envelope that was sealed last.
	case !had:
		i.State = Foreign
	case i.Entry.Hash == i.Hash, i.protected: // In a protected namespace the change would pass the other Bar's gates.
		i.State = Overtaken
	default:
		i.State = Outdated // Whichever Bar has a change writes it.
	}
}

// siblingsAsking returns the specs of the other Bars of the source's namespace that enforce an object.
func siblingsAsking(works []api.AppliedBar, source api.Source, ref api.ObjectRef) []*api.WorkSpec {
	var asking []*api.WorkSpec
	for i := range works {
		spec := &works[i].Spec
		sibling := spec.Source != source && spec.Source.Kind == source.Kind && spec.Source.Namespace == source.Namespace
		if sibling && spec.RemediationAction != api.Inform && asksFor(spec, ref) {
			asking = append(asking, spec)
		}
	}
	return asking
}

// heir returns a sibling that asks for an object and whose objects are to stay, if there is one.
func heir(works []api.AppliedBar, source api.Source, ref api.ObjectRef) (api.Source, bool) {
	for _, spec := range siblingsAsking(works, source, ref) {
		if spec.State != api.StateDeleted {
			return spec.Source, true
		}
	}
	return api.Source{}, false
}

// bequeath marks what a released work shares as to be kept. Its pods run on, and would lose it with the last sibling.
func (c *Cluster) bequeath(ctx context.Context, applied *api.AppliedBar) error {
	source := applied.Spec.Source
	defer lockRemovals(source.Namespace)()
	works, err := c.listWorks(ctx)
	if err != nil {
		return err
	}
	mark := client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, api.AnnotationOnRemove, api.RemovalKeep))
	for _, entry := range applied.Status.Inventory {
		if entry.Kept != "" || len(siblingsAsking(works, source, entry.ObjectRef)) == 0 {
			continue
		}
		obj, err := c.Find(ctx, source, entry.ObjectRef)
		if obj != nil && obj.GetUID() == entry.UID {
			// The sibling's next apply would take back a field of Barkeep's own manager.
			err = c.Client.Patch(ctx, obj, mark, client.FieldOwner(api.FieldManager+"-keep"))
		}
		if client.IgnoreNotFound(err) != nil && !Refused(err) {
			return fmt.Errorf("marking %s as to be kept: %w", entry.ObjectRef, err)
		}
	}
	return nil
}

// relabel makes an object another source's, and changes nothing else.
func (c *Cluster) relabel(ctx context.Context, obj kinds.Object, source api.Source) error {
	patch := client.MergeFromWithOptions(obj.DeepCopyObject().(kinds.Object), client.MergeFromWithOptimisticLock{})
	setOwner(obj, source)
	return c.Client.Patch(ctx, obj, patch)
}
