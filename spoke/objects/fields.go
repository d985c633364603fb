package objects

import (
	"bytes"
	"crypto/sha256"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/lru"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Whoever changes or removes a field takes it out of its owner's entry in managedFields, so Barkeep's
// entry shows every edit but a webhook's. Fields that Barkeep never set, and defaults, are not in the
// entry and cannot look like drift.

var replicasPath = fieldpath.MakePathOrDie("spec", "replicas")

func isOurs(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == api.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

// OwnEntry returns an object's managedFields with only Barkeep's entry, which is all that a cache needs.
func OwnEntry(obj metav1.Object) []metav1.ManagedFieldsEntry {
	entries := obj.GetManagedFields()
	if i := slices.IndexFunc(entries, isOurs); i >= 0 {
		return []metav1.ManagedFieldsEntry{entries[i]}
	}
	return nil
}

func fieldsHash(obj metav1.Object) string {
	for _, entry := range OwnEntry(obj) {
		return canonical.Hash(entry.FieldsV1)
	}
	return ""
}

// fieldsOf returns the union of the entries' fields, which must not be changed.
func fieldsOf(entries ...metav1.ManagedFieldsEntry) *fieldpath.Set {
	if len(entries) == 1 {
		return parseFields(entries[0].FieldsV1)
	}
	all := fieldpath.NewSet()
	for _, entry := range entries {
		all = all.Union(parseFields(entry.FieldsV1))
	}
	return all
}

// recentFields holds the last few results of parseFields. One look at an object needs its fields several times.
var recentFields = lru.New(16)

// parseFields returns no fields for an entry that cannot be read.
func parseFields(fields *metav1.FieldsV1) *fieldpath.Set {
	if fields == nil {
		return fieldpath.NewSet()
	}
	raw := fields.GetRawBytes()
	key := sha256.Sum256(raw)
	if known, found := recentFields.Get(key); found {
		return known.(*fieldpath.Set)
	}
	set := fieldpath.NewSet()
	if set.FromJSON(bytes.NewReader(raw)) != nil {
		return fieldpath.NewSet()
	}
	recentFields.Add(key, set)
	return set
}

func ownFields(obj metav1.Object) *fieldpath.Set { return fieldsOf(OwnEntry(obj)...) }

// othersFields returns what others own, apart from what they wrote through subresources.
func othersFields(obj metav1.Object) *fieldpath.Set {
	return fieldsOf(slices.DeleteFunc(slices.Clone(obj.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool {
		return isOurs(entry) || entry.Subresource != ""
	})...)
}

var hashPath = fieldpath.MakePathOrDie("metadata", "annotations", api.AnnotationHash)

func ownsReplicas(obj metav1.Object) bool { return ownFields(obj).Has(replicasPath) }

// Drift is what a repair undid.
type Drift struct {
	// Deleted is true if the object was gone. Otherwise Fields had been changed, by Managers if known.
	Deleted          bool
	Fields, Managers []string
}

func (d *Drift) String() string {
	if d.Deleted {
		return "it was deleted"
	}
	by := "someone"
	if len(d.Managers) > 0 {
		by = text.Names(d.Managers)
	}
	return by + " changed " + text.Names(d.Fields)
}

// driftBetween returns what an apply took back or removed, or nil if that is nothing. evicted are
// the additions that it was meant to remove.
func driftBetween(before, after kinds.Object, evicted []addition) *Drift {
	fields, managers := regained(before, after), sets.New[string]()
	drift := &Drift{}
	for path := range fields.All() {
		drift.Fields = append(drift.Fields, pathName(path))
	}
	for _, entry := range before.GetManagedFields() {
		if !isOurs(entry) && !fieldsOf(entry).Intersection(fields).Empty() {
			managers.Insert(entry.Manager)
		}
	}
	for _, a := range evicted {
		if !slices.Contains(drift.Fields, a.Path) {
			drift.Fields = append(drift.Fields, a.Path)
		}
		managers.Insert(a.Writer)
	}
	if len(drift.Fields) == 0 {
		return nil
	}
	drift.Managers = sets.List(managers)
	return drift
}
