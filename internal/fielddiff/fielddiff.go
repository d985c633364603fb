// Package fielddiff lists the fields in which two JSON values differ.
package fielddiff

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Change is one field that differs. A side that lacks the field is nil.
type Change struct {
	// Path is such as spec.containers[web].args[0]: an item goes by its name if it has one.
	Path   string `json:"path"`
	Before any    `json:"before,omitempty"`
	After  any    `json:"after,omitempty"`
}

// Between returns the changes from one value to another, in a fixed order.
func Between(before, after any) []Change { return between("", before, after) }

func between(path string, a, b any) []Change {
	if reflect.DeepEqual(a, b) {
		return nil
	}
	var all []Change
	mapA, isMapA := a.(map[string]any)
	mapB, isMapB := b.(map[string]any)
	listA, _ := a.([]any)
	listB, _ := b.([]any)
	namesA, itemsA := byName(listA)
	namesB, itemsB := byName(listB)
	// A map that comes or goes is one change, but each label and annotation is its own.
	keyByKey := strings.HasSuffix(path, ".labels") || strings.HasSuffix(path, ".annotations")
	switch {
	case isMapA && isMapB, keyByKey && (a == nil && isMapB || isMapA && b == nil):
		for _, key := range sets.List(sets.KeySet(mapA).Union(sets.KeySet(mapB))) {
			all = append(all, between(strings.TrimPrefix(path+"."+key, "."), mapA[key], mapB[key])...)
		}
	case len(namesA) > 0 && len(namesB) > 0 && slices.Equal(among(namesA, itemsB), among(namesB, itemsA)):
		for _, name := range sets.List(sets.New(namesA...).Insert(namesB...)) {
			if itemPath := path + "[" + name + "]"; itemsA[name] == nil || itemsB[name] == nil {
				all = append(all, Change{itemPath, itemsA[name], itemsB[name]})
			} else {
				all = append(all, between(itemPath, itemsA[name], itemsB[name])...)
			}
		}
	case len(listA) > 0 && len(listA) == len(listB) && len(namesA) == 0:
		for i := range listA {
			all = append(all, between(fmt.Sprintf("%s[%d]", path, i), listA[i], listB[i])...)
		}
	default:
		all = []Change{{path, a, b}}
	}
	return all
}

// byName indexes a list whose items all have different names. For any other it returns nothing.
func byName(list []any) (names []string, items map[string]any) {
	items = map[string]any{}
	for _, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if name == "" || items[name] != nil {
			return nil, nil
		}
		names, items[name] = append(names, name), item
	}
	return names, items
}

func among(names []string, items map[string]any) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return items[name] == nil })
}
