package objects

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// These functions follow the paths of managedFields through an object. They need no schema, which
// would add to the memory of every agent.

var claimTemplatesPath = fieldpath.MakePathOrDie("spec", "volumeClaimTemplates")

// content returns the part of an object that a manifest can set.
func content(obj kinds.Object) map[string]any {
	fields := allFields(obj)
	meta, _ := fields["metadata"].(map[string]any)
	fields["metadata"] = map[string]any{"labels": meta["labels"], "annotations": meta["annotations"]}
	delete(fields, "status")
	delete(fields, "apiVersion")
	delete(fields, "kind")
	if _, ok := obj.(*appsv1.StatefulSet); ok {
		// A claim template may name its kind too, which the API server leaves out of protobuf.
		templates, _ := lookup(fields, claimTemplatesPath).([]any)
		for _, template := range templates {
			maps.DeleteFunc(template.(map[string]any), func(key string, _ any) bool { return key == "apiVersion" || key == "kind" })
		}
	}
	return fields
}

// allFields returns an object as a map, of which only the top level may be changed.
func allFields(obj kinds.Object) map[string]any {
	if obj, ok := obj.(*unstructured.Unstructured); ok {
		return maps.Clone(obj.Object)
	}
	// Converting managedFields would take longer than all the rest. A manifest has none, and may be shared.
	if entries := obj.GetManagedFields(); entries != nil {
		obj.SetManagedFields(nil)
		defer obj.SetManagedFields(entries)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return map[string]any{} // Kubernetes' own types always convert.
	}
	return fields
}

// lookup returns the value at a path, or nil if there is none.
func lookup(node any, path fieldpath.Path) any {
	for _, step := range path {
		node = child(node, step)
	}
	return node
}

// finder looks up many paths in one object. It indexes each long list on first use, so that looking
// up all its items takes linear time. The agent's watches wait for that, whoever owns the object.
type finder struct {
	root  any
	lists map[*any]map[string][]any
}

// shortList is the length up to which searching a list is quicker than indexing it.
const shortList = 16

func newFinder(root map[string]any) *finder { return &finder{root: root} }

// at is lookup in the finder's object.
func (f *finder) at(path fieldpath.Path) any {
	node := f.root
	for _, step := range path {
		node = f.child(node, step)
	}
	return node
}

func (f *finder) child(node any, step fieldpath.PathElement) any {
	items, _ := node.([]any)
	if len(items) <= shortList || step.Key == nil {
		return child(node, step)
	}
	// A key's fields are sorted by name, which never puts the protocol, that may be absent, first.
	field := (*step.Key)[0]
	index := f.lists[&items[0]]
	if index == nil {
		index = make(map[string][]any, len(items))
		for _, item := range items {
			fields, _ := item.(map[string]any)
			key := fmt.Sprint(fields[field.Name])
			index[key] = append(index[key], item)
		}
		if f.lists == nil {
			f.lists = map[*any]map[string][]any{}
		}
		f.lists[&items[0]] = index
	}
	return child(index[fmt.Sprint(field.Value.Unstructured())], step)
}

func child(node any, step fieldpath.PathElement) any {
	if step.FieldName != nil {
		fields, _ := node.(map[string]any)
		return fields[*step.FieldName]
	}
	items, _ := node.([]any)
	for _, item := range items {
		if step.Key != nil && hasKey(item, *step.Key) || step.Value != nil && equalValue(item, *step.Value) {
			return item
		}
	}
	return nil
}

func hasKey(item any, key value.FieldList) bool {
	fields, _ := item.(map[string]any)
	for _, field := range key {
		have := fields[field.Name]
		if have == nil && field.Name == "protocol" {
			have = "TCP" // The only part of a key that a manifest may leave to a default.
		}
		if !equalValue(have, field.Value) {
			return false
		}
	}
	return true
}

func equalValue(have any, want value.Value) bool {
	return value.Equals(value.NewValueInterface(have), want)
}

// differing returns those of the paths at which two objects have different values.
func differing(paths *fieldpath.Set, a, b map[string]any) *fieldpath.Set {
	inA, inB := newFinder(a), newFinder(b)
	return filter(paths, func(path fieldpath.Path) bool { return !reflect.DeepEqual(inA.at(path), inB.at(path)) })
}

// filter is also the way to search a set: a loop over Set.All panics if it ends early.
func filter(paths *fieldpath.Set, keep func(fieldpath.Path) bool) *fieldpath.Set {
	kept := fieldpath.NewSet()
	for path := range paths.All() {
		if keep(path) {
			kept.Insert(path.Copy())
		}
	}
	return kept
}

// reaches reports whether a set has a path, or anything below it.
func reaches(set *fieldpath.Set, path fieldpath.Path) bool {
	if set.Has(path) {
		return true
	}
	for _, step := range path {
		set = set.WithPrefix(step)
	}
	return !set.Empty()
}

func hasPrefix(path, prefix fieldpath.Path) bool {
	return len(path) >= len(prefix) && path[:len(prefix)].Equals(prefix)
}

// lastName returns the name of the field in which a path ends, or nothing if it ends in a list item.
func lastName(path fieldpath.Path) string {
	if name := path[len(path)-1].FieldName; name != nil {
		return *name
	}
	return ""
}

func inMetadata(path fieldpath.Path) bool { return lastName(path[:1]) == "metadata" }

func extend(path fieldpath.Path, step fieldpath.PathElement) fieldpath.Path {
	return append(slices.Clip(path), step)
}

func pathName(path fieldpath.Path) string { return strings.TrimPrefix(path.String(), ".") }
