// Package revision keeps a Bar's revisions as ControllerRevisions in its namespace.
package revision

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Limit is how many revisions are kept, besides those in use.
const Limit = 10

// maxCause is how many bytes of a change's cause are kept.
const maxCause = 256

// Entry is one stored revision.
type Entry struct{ appsv1.ControllerRevision }

// Hash returns the revision's name.
func (e *Entry) Hash() string { return e.Name[strings.LastIndex(e.Name, ".")+1:] }

// Cause returns the last annotation kubernetes.io/change-cause that the Bar had while its spec had the revision,
// and before anyone approved that.
func (e *Entry) Cause() string { return e.Annotations[api.AnnotationChangeCause] }

// RolledOut reports whether the revision was rolled out in full and healthy before the Bar moved on from it.
func (e *Entry) RolledOut() bool { return e.rank() > 0 }

func (e *Entry) rank() int {
	rank, _ := strconv.Atoi(e.Annotations[api.AnnotationRolledOut]) // Anything else is 0.
	return rank
}

// Decode returns the revision's content, which must still match its hash.
func (e *Entry) Decode() (*render.Revision, error) {
	r, err := render.DecodeRevision(e.Data.Raw)
	if err != nil {
		return nil, fmt.Errorf("decoding ControllerRevision %s: %w", e.Name, err)
	}
	if r.Hash() != e.Hash() {
		return nil, fmt.Errorf("the content of ControllerRevision %s does not match its name", e.Name)
	}
	return r, nil
}

// History is a Bar's stored revisions, oldest first.
type History []Entry

// List returns a Bar's history.
func List(ctx context.Context, reader client.Reader, bar *api.Bar) (History, error) {
	return list(ctx, reader, bar, client.MatchingLabels{api.LabelRevisionOf: bar.Name})
}

// Index adds to a cache the index that ListIndexed needs.
func Index(ctx context.Context, indexer client.FieldIndexer) error {
	return indexer.IndexField(ctx, &appsv1.ControllerRevision{}, api.LabelRevisionOf, func(obj client.Object) []string {
		return []string{obj.GetLabels()[api.LabelRevisionOf]}
	})
}

// ListIndexed is List for a cache that has Index. It does not look through the revisions of the namespace's other Bars.
func ListIndexed(ctx context.Context, cache client.Reader, bar *api.Bar) (History, error) {
	return list(ctx, cache, bar, client.MatchingFields{api.LabelRevisionOf: bar.Name})
}

func list(ctx context.Context, reader client.Reader, bar *api.Bar, ofBar client.ListOption) (History, error) {
	var stored appsv1.ControllerRevisionList
	if err := reader.List(ctx, &stored, client.InNamespace(bar.Namespace), ofBar, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing revisions: %w", err)
	}
	var h History
	for _, item := range stored.Items {
		h = append(h, Entry{item})
	}
	slices.SortFunc(h, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.Name, b.Name)) })
	return h, nil
}

// Find returns the entry with the given hash, or nil.
func (h History) Find(hash string) *Entry {
	if i := slices.IndexFunc(h, func(e Entry) bool { return e.Hash() == hash }); i >= 0 {
		return &h[i]
	}
	return nil
}

// Precedes reports whether two revisions are stored, and the spec last had the first before the second.
func (h History) Precedes(first, second string) bool {
	a, b := h.Find(first), h.Find(second)
	return a != nil && b != nil && a.Revision < b.Revision
}

// Record makes r, whose hash is given, the newest entry, with the Bar's cause of change. It writes only if that is not yet so.
func (h History) Record(ctx context.Context, c client.Writer, bar *api.Bar, r *render.Revision, hash string) error {
	owner := []metav1.OwnerReference{{APIVersion: api.GroupVersion.String(), Kind: "Bar", Name: bar.Name, UID: bar.UID, Controller: new(true)}}
	next := int64(1)
	if len(h) > 0 {
		next = h[len(h)-1].Revision + 1
	}
	var notes map[string]string
	cause := text.Clip(bar.Annotations[api.AnnotationChangeCause], maxCause)
	approved := func(r api.Record) bool { return r.Action == api.ActionApprove && r.Revision == hash }
	if h.Find(hash) != nil && slices.ContainsFunc(bar.Status.Rollout.Records, approved) {
		cause = "" // The one that the approver saw stays.
	}
	if cause != "" {
		notes = map[string]string{api.AnnotationChangeCause: cause}
	}
	var err error
	switch entry := h.Find(hash); {
	case entry == nil:
		err = client.IgnoreAlreadyExists(c.Create(ctx, &appsv1.ControllerRevision{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: bar.Namespace, Name: "bar." + bar.Name + "." + hash,
				Labels: map[string]string{api.LabelRevisionOf: bar.Name}, Annotations: notes, OwnerReferences: owner,
			},
			Data:     runtime.RawExtension{Raw: r.Encode()},
			Revision: next,
		}))
	case entry.Revision != next-1 || !metav1.IsControlledBy(entry, bar):
		updated := entry.DeepCopy()
		updated.Revision, updated.OwnerReferences = next, owner
		updated.Annotations = labels.Merge(updated.Annotations, notes)
		err = c.Update(ctx, updated)
	case cause != "" && cause != entry.Cause():
		updated := entry.DeepCopy()
		updated.Annotations = labels.Merge(updated.Annotations, notes)
		err = c.Update(ctx, updated)
	}
	if err != nil {
		return fmt.Errorf("storing revision %s: %w", hash, err)
	}
	return nil
}

// LastRolledOut returns the entry, other than the given ones, that was most recently the last good one, or nil.
func (h History) LastRolledOut(except ...string) *Entry {
	var last *Entry
	for i := range h {
		if e := &h[i]; e.RolledOut() && !slices.Contains(except, e.Hash()) && (last == nil || e.rank() > last.rank()) {
			last = e
		}
	}
	return last
}

// LastRolledOutHash returns the hash of LastRolledOut's entry, or "".
func (h History) LastRolledOutHash(except ...string) string {
	if entry := h.LastRolledOut(except...); entry != nil {
		return entry.Hash()
	}
	return ""
}

// WasRolledOut reports whether the revision with the given hash is stored, and was rolled out.
func (h History) WasRolledOut(hash string) bool {
	entry := h.Find(hash)
	return entry != nil && entry.RolledOut()
}

// MarkRolledOut notes which revision is the last good one, if the next state would no longer show
// that. One that has got there only by an undo has proved nothing, and is not marked.
func (h History) MarkRolledOut(ctx context.Context, c client.Writer, state, next *api.RolloutState) error {
	if next.SpecRevision == state.SpecRevision && next.LastGoodRevision == state.LastGoodRevision {
		return nil
	}
	entry, rank := h.Find(state.LastGoodRevision), 1
	if before := h.LastRolledOut(state.LastGoodRevision); before != nil {
		rank = before.rank() + 1
	}
	if entry == nil || entry.rank() >= rank || !entry.RolledOut() && state.LastGoodRevision != state.SpecRevision {
		return nil
	}
	updated := entry.DeepCopy()
	metav1.SetMetaDataAnnotation(&updated.ObjectMeta, api.AnnotationRolledOut, strconv.Itoa(rank))
	if err := c.Update(ctx, updated); err != nil {
		return fmt.Errorf("marking revision %s as rolled out: %w", entry.Hash(), err)
	}
	return nil
}

// Prune deletes all but the newest Limit entries and those in use.
func (h History) Prune(ctx context.Context, c client.Writer, inUse sets.Set[string]) error {
	for _, entry := range h[:max(0, len(h)-Limit)] {
		if inUse.Has(entry.Hash()) {
			continue
		}
		err := c.Delete(ctx, entry.DeepCopy(), client.Preconditions{UID: &entry.UID, ResourceVersion: &entry.ResourceVersion})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting revision %s: %w", entry.Hash(), err)
		}
	}
	return nil
}
