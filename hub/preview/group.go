package preview

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/fielddiff"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// grouper gathers the clusters on which an edit does the same.
type grouper struct {
	groups []Group
	// compared spares like clusters the comparison, and byEffect merges unlike ones with the same result.
	// Both hold an index into groups, or -1 where nothing changes.
	compared map[comparison]int
	byEffect map[string]int
}

type comparison struct {
	held          string
	next          *render.Output
	awaitsRestart bool
}

func newGrouper() *grouper {
	return &grouper{compared: map[comparison]int{}, byEffect: map[string]int{canonical.Hash(Group{}): -1}}
}

// add takes in a cluster that holds a spec, or nil, and is to get an output.
func (g *grouper) add(cluster string, held *api.WorkSpec, next *render.Output, awaitsRestart bool) {
	key := comparison{next: next, awaitsRestart: awaitsRestart}
	if held != nil {
		key.held = held.Hash
	}
	i, done := g.compared[key]
	if !done {
		group := compare(held, next, awaitsRestart)
		effect := canonical.Hash(group)
		if i, done = g.byEffect[effect]; !done {
			i, g.groups = len(g.groups), append(g.groups, group)
		}
		g.compared[key], g.byEffect[effect] = i, i
	}
	if i >= 0 {
		g.groups[i].Clusters = append(g.groups[i].Clusters, cluster)
	}
}

func compare(held *api.WorkSpec, next *render.Output, awaitsRestart bool) Group {
	if next.Err != nil {
		return Group{Error: next.Err.Error()}
	}
	var before []*unstructured.Unstructured
	if held != nil {
		before = decode(held.Manifests)
	}
	group := Group{RestartsPods: awaitsRestart}
	after := decode(next.Spec.Manifests)
	for _, obj := range after {
		i := slices.IndexFunc(before, func(old *unstructured.Unstructured) bool { return refOf(old) == refOf(obj) })
		if i < 0 {
			i = slices.IndexFunc(before, func(old *unstructured.Unstructured) bool { return replaces(obj, old, after) })
		}
		if i < 0 {
			group.Objects = append(group.Objects, Object{ObjectRef: refOf(obj), Action: Create})
			continue
		}
		if fields := fielddiff.Between(before[i].Object, obj.Object); len(fields) > 0 {
			group.Objects = append(group.Objects, Object{ObjectRef: refOf(obj), Action: Update, Fields: fields})
			group.RestartsPods = group.RestartsPods || restarts(obj, fields)
		}
		before = slices.Delete(before, i, i+1)
	}
	for _, old := range before {
		group.Objects = append(group.Objects, Object{ObjectRef: refOf(old), Action: Delete})
	}
	group.RestartsPods = group.RestartsPods && next.Spec.RemediationAction != api.Inform
	return group
}

// replaces reports whether two objects are copies of one synced ConfigMap, and the old one is not kept.
func replaces(obj, old *unstructured.Unstructured, kept []*unstructured.Unstructured) bool {
	stem := func(cm *unstructured.Unstructured) string {
		return kinds.CopyDigest.ReplaceAllString(cm.GetName(), "-")
	}
	return obj.GetKind() == kinds.ConfigMap && old.GetKind() == kinds.ConfigMap && stem(obj) == stem(old) &&
		!slices.ContainsFunc(kept, func(other *unstructured.Unstructured) bool { return refOf(other) == refOf(old) })
}

func restarts(obj *unstructured.Unstructured, fields []fielddiff.Change) bool {
	strategy, _, _ := unstructured.NestedString(obj.Object, "spec", "updateStrategy", "type")
	return kinds.IsWorkload(obj.GetKind()) && strategy != "OnDelete" &&
		slices.ContainsFunc(fields, func(c fielddiff.Change) bool { return strings.HasPrefix(c.Path, "spec.template.") })
}

func refOf(obj *unstructured.Unstructured) api.ObjectRef {
	return api.ObjectRef{Kind: obj.GetKind(), Name: obj.GetName()}
}

func decode(manifests []api.Manifest) []*unstructured.Unstructured {
	objects := make([]*unstructured.Unstructured, len(manifests))
	for i, manifest := range manifests {
		objects[i] = &unstructured.Unstructured{Object: plain(manifest)}
	}
	return objects
}

// plain returns an API value as maps, slices and scalars.
func plain(v any) (fields map[string]any) {
	_ = json.Unmarshal(canonical.JSON(v), &fields) // It has just been encoded, from an object.
	return fields
}
