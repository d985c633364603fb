package patch

import (
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// errUncommon leaves a patch to the library: it is malformed, or of a sort that people seldom write.
var errUncommon = errors.New("an uncommon patch")

// original gives the results of Kubernetes' strategicpatch, faults included, in linear time.
// Stored revisions depend on these results, so they must never change.
type original struct {
	// typed means that release 0.1 passed the document through its Go type after each patch.
	typed bool
}

func (o original) fields(base, patch object, goType reflect.Type) (object, error) {
	switch action, found := patch[directive]; {
	case action == "delete":
		return object{}, nil
	case action == "replace":
		fields := clone(patch)
		delete(fields, directive)
		return fields, verbatim(fields)
	case found:
		return nil, errUncommon
	}
	fields, err := retained(base, patch)
	if err != nil {
		return nil, err
	}
	for name, change := range patch {
		if name == retainKeys {
			continue
		}
		value, err := o.field(fields[name], change, goType, name)
		switch {
		case err != nil || isListDirective(name):
			return nil, errUncommon
		case value == nil:
			delete(fields, name)
		default:
			fields[name] = value
		}
	}
	return fields, nil
}

// field returns the new value of one field of a struct or map, or nil if it goes.
func (o original) field(base, patch any, parent reflect.Type, name string) (any, error) {
	if patch == nil || isScalar(patch) {
		return patch, nil
	}
	if reflect.TypeOf(base) != reflect.TypeOf(patch) {
		return added(patch)
	}
	goType, meta, err := lookUp(parent, name)
	if err != nil {
		return nil, err
	}
	if o.typed && !survives(base, goType) {
		return added(patch)
	}
	strategies := meta.GetPatchStrategies()
	fields, isObject := patch.(object)
	switch {
	case isObject && !slices.Contains(strategies, "replace"):
		return o.fields(base.(object), fields, goType)
	case !isObject && goType.Kind() != reflect.Slice:
		return nil, errUncommon
	case !isObject && slices.Contains(strategies, "merge"):
		return o.list(base.([]any), patch.([]any), goType.Elem(), meta.GetPatchMergeKey())
	}
	return patch, verbatim(patch)
}

func (o original) list(base, patch []any, itemType reflect.Type, keyName string) ([]any, error) {
	p, err := splitList(patch)
	if err != nil || !allHave(keyName, base, p.merged, p.deleted) {
		return nil, errUncommon
	}
	if p.replaces {
		if err := verbatim(p.merged); err != nil {
			return nil, err
		}
		base, p = p.merged, listPatch{}
	}
	keyOf := func(item any) any { return item.(object)[keyName] }
	deleted, wanted := sets.New[any](), map[any]int{}
	for _, item := range p.deleted {
		deleted.Insert(keyOf(item))
	}
	for i, item := range slices.Backward(p.merged) {
		wanted[keyOf(item)] = i
	}
	items, first := make([]ranked, 0, len(base)+len(p.merged)), make(map[any]int, len(base))
	for _, item := range base {
		if key := keyOf(item); !deleted.Has(key) {
			if _, seen := first[key]; !seen {
				first[key] = len(items)
			}
			items = append(items, ranked{item, first[key], placeIn(wanted, key)})
		}
	}
	for i, item := range p.merged {
		if at, found := first[keyOf(item)]; wanted[keyOf(item)] != i {
			err = errUncommon // The patch has this key twice.
		} else if found {
			items[at].item, err = o.fields(items[at].item.(object), item.(object), itemType)
		} else {
			items, err = append(items, ranked{item, -1, i}), verbatim(item)
		}
		if err != nil {
			return nil, err
		}
	}
	return interleave(items), nil
}

func placeIn(places map[any]int, key any) int {
	if i, found := places[key]; found {
		return i
	}
	return -1
}

// allHave reports whether every item is an object with a key that a Go type would keep.
func allHave(keyName string, lists ...[]any) bool {
	for _, list := range lists {
		for _, item := range list {
			fields, _ := item.(object)
			if key := fields[keyName]; !isScalar(key) || reflect.ValueOf(key).IsZero() {
				return false
			}
		}
	}
	return true
}

// added returns a value that has nothing to merge with: without nulls, and without all that has a $patch.
func added(value any) (any, error) {
	switch value := value.(type) {
	case object:
		if action, found := value[directive]; found && action == nil {
			return nil, errUncommon
		} else if found {
			return nil, nil
		}
		fields := make(object, len(value))
		for name, child := range value {
			child, err := added(child)
			if err != nil || isDirective(name) {
				return nil, errUncommon
			}
			if child != nil {
				fields[name] = child
			}
		}
		return fields, nil
	case []any:
		items := make([]any, 0, len(value))
		for _, item := range value {
			kept, err := added(item)
			if err != nil {
				return nil, err
			}
			if kept != nil || item == nil {
				items = append(items, kept)
			}
		}
		return items, nil
	}
	return value, nil
}

// verbatim checks a value that is copied as it is. A directive in it would be left in the result.
func verbatim(value any) error {
	switch value := value.(type) {
	case object:
		for name, child := range value {
			if isDirective(name) || verbatim(child) != nil {
				return errUncommon
			}
		}
	case []any:
		if slices.ContainsFunc(value, func(item any) bool { return verbatim(item) != nil }) {
			return errUncommon
		}
	}
	return nil
}

// survives reports whether a field would still be there after a pass through its Go type.
func survives(value any, goType reflect.Type) bool {
	if value == nil || goType.Kind() == reflect.Pointer {
		return value != nil
	}
	switch value := value.(type) {
	case []any:
		return len(value) > 0
	case object:
		for name, child := range value {
			// The entries of a map have no field to look up, and all survive.
			if childType, _, err := lookUp(goType, name); err != nil || survives(child, childType) {
				return true
			}
		}
		return false
	}
	return !reflect.ValueOf(value).IsZero()
}

// lookUp returns the type and the patch tags of a struct's field.
func lookUp(parent reflect.Type, name string) (reflect.Type, strategicpatch.PatchMeta, error) {
	field, meta, err := strategicpatch.PatchMetaFromStruct{T: parent}.LookupPatchMetadataForStruct(name)
	if err != nil {
		return nil, meta, err
	}
	return field.(strategicpatch.PatchMetaFromStruct).T, meta, nil
}
