package patch

import (
	"bytes"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// RulesDiffer reports whether the corrected rules can give another result than the original ones, for
// any choice among the patches, applied in order. In doubt it says that they can.
//
// There are too many choices to try. It tries each patch alone, and looks for places where two meet.
func (d Document) RulesDiffer(patches [][]byte) bool {
	root, earlier := rootOf(d.goType), &trace{base: d.fields}
	for _, patch := range patches {
		var changes object
		if json.Unmarshal(patch, &changes) != nil {
			continue // It fails alike under both.
		}
		if d.differsAlone(changes, root) || earlier.meets(changes, root) {
			return true
		}
	}
	return false
}

func (d Document) differsAlone(changes object, root place) bool {
	before, err := original{typed: d.typed}.fields(d.fields, changes, d.goType)
	if err != nil {
		return true
	}
	var c corrected
	after, err := c.document(d.fields, changes, root)
	if err != nil || c.suspect {
		return true
	}
	a, b, differ := differing(before, after)
	if !differ {
		return false
	}
	// An empty field and an absent one mostly mean the same, and the Go type knows when.
	typedA, errA := d.with(a.(object)).decode()
	typedB, errB := d.with(b.(object)).decode()
	return errA != nil || errB != nil || !bytes.Equal(canonical.JSON(typedA), canonical.JSON(typedB))
}

// differing returns two values without the fields and items in which they agree.
func differing(a, b any) (restA, restB any, differ bool) {
	fieldsA, isObjectA := a.(object)
	fieldsB, isObjectB := b.(object)
	itemsA, isListA := a.([]any)
	itemsB, isListB := b.([]any)
	switch {
	case isObjectA && isObjectB:
		if reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer() {
			return nil, nil, false // Both share it with the base.
		}
		return differingFields(fieldsA, fieldsB)
	case isListA && isListB && len(itemsA) == len(itemsB):
		var listA, listB []any
		for i := range itemsA {
			if itemA, itemB, differ := differing(itemsA[i], itemsB[i]); differ {
				listA, listB = append(listA, itemA), append(listB, itemB)
			}
		}
		return listA, listB, len(listA) > 0
	}
	return a, b, isObjectA || isListA || a != b
}

func differingFields(a, b object) (restA, restB object, differ bool) {
	restA, restB = object{}, object{}
	for name, value := range a {
		if other, found := b[name]; !found {
			restA[name] = value
		} else if valueA, valueB, differ := differing(value, other); differ {
			restA[name], restB[name] = valueA, valueB
		}
	}
	for name, value := range b {
		if _, found := a[name]; !found {
			restB[name] = value
		}
	}
	return restA, restB, len(restA)+len(restB) > 0
}

// trace is what earlier patches have done to one value of the base.
type trace struct {
	base     any
	children map[any]*trace

	set, removed, replaced bool
	// additions are the keys that patches add to a list, and baseItems those of the base.
	additions []key
	baseItems map[key]any
}

func (t *trace) child(id, base any) *trace {
	if t.children == nil {
		t.children = map[any]*trace{}
	}
	if t.children[id] == nil {
		t.children[id] = &trace{base: base}
	}
	return t.children[id]
}

// meets records a patch, and reports whether an earlier one has changed what it depends on.
func (t *trace) meets(patch any, at place) bool {
	fields, isObject := patch.(object)
	items, isList := patch.([]any)
	keys, keyed := at.keying()
	switch {
	case removes(patch):
		t.removed = true
		// The original rules empty an object that is there, in place of removing it.
		return isObject && t.set && t.base == nil && at.Map != nil
	case isObject && fields[directive] == "replace":
		// The original rules drop the replacement of an object that is gone or empty.
		dropped := t.removed || len(t.children) > 0
		t.set, t.replaced, t.removed = true, true, len(fields) == 1
		return dropped
	case isObject:
		t.set = true
		return t.removed || t.replaced || t.meetsFields(fields, at)
	case isList && keyed:
		return t.meetsItems(items, keys, at)
	}
	// The original rules take a directive in a list without keys only while there is no such list.
	directed := isList && t.set && verbatim(patch) != nil
	t.set = true
	return directed
}

func (t *trace) meetsFields(patch object, at place) bool {
	for _, name := range displaced(patch, at) {
		if rival := t.children[name]; rival != nil && rival.set {
			return true
		}
	}
	if hidesService(patch, at) && t.children["ports"] != nil {
		return true
	}
	base, _ := t.base.(object)
	for name, change := range patch {
		if !isDirective(name) && t.child(name, base[name]).meets(change, at.field(name)) {
			return true
		}
	}
	t.replaced = patch[retainKeys] != nil
	return false
}

func (t *trace) meetsItems(patch []any, keys keying, at place) bool {
	p, _ := splitList(patch) // The patch has been applied alone.
	touched := t.set
	t.set = true
	if p.replaces {
		t.replaced = true
		return touched && slices.ContainsFunc(p.merged, copiedBadly)
	}
	if t.removed || t.replaced {
		return true
	}
	if t.baseItems == nil {
		base, _ := t.base.([]any)
		t.baseItems = make(map[key]any, len(base))
		for _, item := range base {
			t.baseItems[keys.of(item)] = item
		}
	}
	child := func(item any) *trace { return t.child(keys.of(item)[0], t.baseItems[keys.of(item)]) }
	for _, item := range p.deleted {
		if keys.stated(item)[1] != nil && child(item).set {
			return true // The original rules delete by the first key alone.
		}
		child(item).removed = true
	}
	var additions []key
	for _, item := range p.merged {
		if t.baseItems[keys.of(item)] == nil {
			additions = append(additions, keys.of(item))
			if touched && copiedBadly(item) {
				return true
			}
		}
		if child(item).meets(item, at.item()) {
			return true
		}
	}
	if len(additions) == 0 {
		return false
	}
	// A list of scalars counts even with the same additions, since the original rules merge it slowly.
	rivals := t.additions != nil && (len(keys.names) == 0 || !slices.Equal(t.additions, additions))
	t.additions = additions
	return rivals
}

// copiedBadly reports whether a value holds a null or a directive. The original rules clean those
// out of a list that is new, but leave them in the items that they put into an existing one.
func copiedBadly(value any) bool {
	cleaned, err := added(value)
	return err != nil || !reflect.DeepEqual(cleaned, value)
}
