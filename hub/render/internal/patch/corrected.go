package patch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// corrected merges a strategic merge patch, but by the keys of server-side apply, in the base's order
// with additions last, and so that one of several alternatives displaces the others.
type corrected struct {
	// suspect is true once a part that the patch names would not pass Check. A later patch may mend it.
	suspect bool
}

func (c *corrected) document(base, patch object, at place) (object, error) {
	value, err := c.value(base, patch, at)
	fields, _ := value.(object)
	return clone(fields), err
}

// value returns what a patch makes of a value, or nil if it goes.
func (c *corrected) value(base, patch any, at place) (any, error) {
	switch patch := patch.(type) {
	case []any:
		items, _ := base.([]any)
		return c.list(items, patch, at)
	case object:
		fields, _ := base.(object)
		switch action := patch[directive]; action {
		case nil:
			return c.fields(fields, patch, at)
		case "replace":
			return c.fields(nil, patch, at)
		case "delete":
			return nil, nil
		default:
			return nil, unknownDirective(action)
		}
	}
	return patch, nil
}

func (c *corrected) fields(base, patch object, at place) (object, error) {
	fields, err := retained(base, patch)
	if err != nil {
		return nil, err
	}
	makeWay(fields, patch, at)
	// In order, so that the same mistake is always the one reported.
	names := slices.Sorted(maps.Keys(patch))
	for _, name := range names {
		if isDirective(name) {
			continue
		}
		value, err := c.value(fields[name], patch[name], at.field(name))
		switch {
		case err != nil:
			return nil, under("."+name, err)
		case value == nil:
			delete(fields, name)
		default:
			fields[name] = value
		}
	}
	for _, name := range names {
		if err := steerList(fields, base, name, patch[name], at); err != nil {
			return nil, under("."+name, err)
		}
	}
	stateSource(fields, at)
	c.suspect = c.suspect || checkFields(fields, at) != nil
	return fields, nil
}

func (c *corrected) list(base, patch []any, at place) ([]any, error) {
	p, err := splitList(patch)
	if err != nil {
		return nil, err
	}
	keys, keyed := at.keying()
	if !keyed {
		return c.wholeList(p, at)
	}
	for _, item := range slices.Concat(p.merged, p.deleted) {
		if keys.stated(item)[0] == nil {
			return nil, keys.missing()
		}
	}
	if p.replaces {
		base = nil
	}
	items := keys.without(base, p.deleted)
	index := newIndex(keys, items, p.merged)
	for _, change := range p.merged {
		i, found := index.find(change)
		if !found {
			i, items = len(items), append(items, nil)
			index.exact[keys.of(change)] = i
		}
		if items[i], err = c.value(items[i], change, at.item()); err != nil {
			return nil, under(fmt.Sprintf("[%v]", keys.of(change)[0]), err)
		}
	}
	c.suspect = c.suspect || checkItems(items, at) != nil
	return items, nil
}

// wholeList returns the items of a list that has no keys, and so replaces the base's.
func (c *corrected) wholeList(p listPatch, at place) ([]any, error) {
	if len(p.deleted) > 0 {
		return nil, errors.New("this list is replaced whole, so no item can be deleted: list those that stay")
	}
	items := make([]any, len(p.merged))
	for i, item := range p.merged {
		var err error
		if items[i], err = c.value(nil, item, at.item()); err != nil {
			return nil, under(fmt.Sprintf("[%d]", i), err)
		}
	}
	return items, nil
}

func (k keying) missing() error {
	if len(k.names) == 0 {
		return errors.New("list only plain values")
	}
	return fmt.Errorf("an item has no %s: give each one, so that it can be matched", k.names[0])
}

// without returns a copy of a list less some items. One that leaves out the second key stands for any.
func (k keying) without(list, deleted []any) []any {
	gone := sets.New[key]()
	for _, item := range deleted {
		gone.Insert(k.stated(item))
	}
	return slices.DeleteFunc(append([]any{}, list...), func(item any) bool {
		return len(gone) > 0 && (gone.Has(k.of(item)) || gone.Has(key{k.of(item)[0]}))
	})
}

// index finds the items of a list that a patch names.
type index struct {
	keys  keying
	items []any
	exact map[key]int
	// alike lists the items by their first key, and named holds the keys of the patch's items.
	alike map[any][]int
	named sets.Set[key]
}

func newIndex(keys keying, items, changes []any) index {
	x := index{keys: keys, items: items, exact: map[key]int{}, alike: map[any][]int{}, named: sets.New[key]()}
	for _, change := range changes {
		x.named.Insert(keys.of(change))
		x.alike[keys.of(change)[0]] = nil
	}
	for i, item := range slices.Backward(items) {
		id := keys.of(item)
		if others, wanted := x.alike[id[0]]; wanted {
			x.exact[id], x.alike[id[0]] = i, append(others, i)
		}
	}
	return x
}

// find returns the item that a change is for. A change that leaves out the second key means its default.
// Failing that it means the only item with its first key, as in `{port: 53, nodePort: 30053}` for 53/UDP,
// unless it looks like a new item: it has another name, or nothing but the key.
func (x index) find(change any) (int, bool) {
	id := x.keys.of(change)
	if i, found := x.exact[id]; found {
		return i, true
	}
	alike := x.alike[id[0]]
	if x.keys.stated(change)[1] != nil || len(alike) != 1 || x.named.Has(x.keys.of(x.items[alike[0]])) {
		return 0, false
	}
	fields, item := change.(object), x.items[alike[0]].(object)
	name, hasName := fields["name"].(string)
	return alike[0], len(fields) > 1 && (!hasName || item["name"] == name)
}

// steerList carries out a directive that names a list beside it. It does nothing for any other field.
func steerList(fields, base object, name string, argument any, at place) error {
	if !isListDirective(name) {
		return nil
	}
	_, listName, _ := strings.Cut(name, "/")
	values, isList := argument.([]any)
	if !isList {
		return errors.New("give it a list")
	}
	items, found := fields[listName].([]any)
	if !found {
		return nil
	}
	if strings.HasPrefix(name, removePrefix) {
		fields[listName] = keying{}.without(items, slices.DeleteFunc(slices.Clone(values), func(v any) bool { return !isScalar(v) }))
		return nil
	}
	keys, _ := at.field(listName).keying()
	before, _ := base[listName].([]any)
	was, wanted := keys.places(before), keys.places(values)
	all := make([]ranked, len(items))
	for i, item := range items {
		id := keys.of(item)[0]
		all[i] = ranked{item, placeIn(was, id), placeIn(wanted, id)}
		if all[i].base < 0 && all[i].wanted < 0 {
			all[i].base = len(before) // An addition that the order leaves out stays last.
		}
	}
	fields[listName] = interleave(all)
	return nil
}

// places returns where each first key first occurs in a list.
func (k keying) places(list []any) map[any]int {
	places := make(map[any]int, len(list))
	for i, item := range slices.Backward(list) {
		places[k.of(item)[0]] = i
	}
	return places
}
