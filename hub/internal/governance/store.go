package governance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// byBar is the index of stored objects by their Bar.
const byBar = "bar"

// store reads and writes Barkeep's own objects. It makes no request for one that it knows to be right.
type store struct {
	client dynamic.Interface
	seen   map[kind]toolscache.Indexer
}

// watch follows the objects until ctx ends, and calls changed with the Bar of each that changes.
// It returns once it knows them all.
func (s *store) watch(ctx context.Context, changed func(bar types.NamespacedName)) error {
	notify := func(obj any) {
		if missed, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
			obj = missed.Obj
		}
		if o, ok := obj.(*seen); ok && o.bar.Namespace != "" {
			changed(o.bar)
		}
	}
	handler := toolscache.ResourceEventHandlerFuncs{AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(before, after any) {
		if !before.(*seen).sameAs(after.(*seen)) {
			notify(before)
			notify(after)
		}
	}}
	s.seen = map[kind]toolscache.Indexer{}
	var synced []toolscache.InformerSynced
	for k, within := range map[kind]string{
		policies: metav1.NamespaceAll, bindings: namespace, placements: namespace, decisions: namespace, configMaps: namespace,
	} {
		indexers := toolscache.Indexers{byBar: func(obj any) ([]string, error) { return []string{obj.(*seen).bar.String()}, nil }}
		informer := dynamicinformer.NewFilteredDynamicInformer(s.client, k.resource, within, 0, indexers, func(o *metav1.ListOptions) {
			o.LabelSelector = labelPolicy
		}).Informer()
		_, err := informer.AddEventHandler(handler)
		if err = errors.Join(err, informer.SetTransform(func(obj any) (any, error) {
			if whole, ok := obj.(*unstructured.Unstructured); ok {
				return see(k, whole), nil
			}
			return obj, nil
		})); err != nil {
			return fmt.Errorf("watching %s: %w", k.resource.Resource, err)
		}
		go informer.RunWithContext(ctx)
		s.seen[k], synced = informer.GetIndexer(), append(synced, informer.HasSynced)
	}
	toolscache.WaitForCacheSync(ctx.Done(), synced...)
	return ctx.Err()
}

// get returns what is known of an object, or nil.
func (s *store) get(k kind, namespace, name string) *seen {
	item, _, _ := s.seen[k].GetByKey(toolscache.NewObjectName(namespace, name).String()) // A store in memory has no errors.
	obj, _ := item.(*seen)
	return obj
}

// pages returns the clusters of each of a Bar's PlacementDecisions.
func (s *store) pages(bar types.NamespacedName) map[string][]string {
	items, _ := s.seen[decisions].ByIndex(byBar, bar.String()) // The index exists.
	pages := map[string][]string{}
	for _, item := range items {
		pages[item.(*seen).Name] = item.(*seen).clusters
	}
	return pages
}

// put brings an object to what is wanted, and returns it as it is stored.
func (s *store) put(ctx context.Context, o object) (*seen, error) {
	obj, err := o.unstructured()
	if err != nil {
		return nil, err
	}
	want := see(o.kind, obj)
	if have := s.get(o.kind, namespace, want.Name); have.satisfies(want) {
		return have, nil
	}
	if obj, err = s.write(ctx, o.kind, obj, want); err != nil {
		return nil, fmt.Errorf("writing %s %s: %w", o.kind.name, want.Name, err)
	}
	return see(o.kind, obj), nil
}

// write reads the object first: the cache may lag, and lacks one whose label was removed.
func (s *store) write(ctx context.Context, k kind, obj *unstructured.Unstructured, want *seen) (*unstructured.Unstructured, error) {
	objects := s.client.Resource(k.resource).Namespace(namespace)
	live, err := objects.Get(ctx, want.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return objects.Create(ctx, obj, metav1.CreateOptions{FieldManager: api.FieldManager})
	} else if err != nil {
		return nil, err
	}
	have := see(k, live)
	if have.satisfies(want) {
		return live, nil
	}
	if k == policies && have.bar != want.bar && policyName(have.bar) == want.Name {
		return nil, fmt.Errorf("the name is taken by Bar %s", have.bar)
	}
	obj.Object["metadata"] = live.Object["metadata"]
	obj.SetLabels(labels.Merge(have.Labels, want.Labels))
	obj.SetAnnotations(labels.Merge(have.Annotations, want.Annotations))
	obj.SetOwnerReferences(want.OwnerReferences)
	return objects.Update(ctx, obj, metav1.UpdateOptions{FieldManager: api.FieldManager})
}

// putStatus replaces the fields of an object's status, unless the object has changed since it was seen.
func (s *store) putStatus(ctx context.Context, k kind, obj *seen, status any) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]string{"resourceVersion": obj.ResourceVersion}, "status": status})
	if err == nil {
		_, err = s.client.Resource(k.resource).Namespace(obj.Namespace).
			Patch(ctx, obj.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: api.FieldManager}, "status")
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("writing the status of %s %s/%s: %w", k.name, obj.Namespace, obj.Name, err)
	}
	return nil
}

// remove deletes an object if it is a Bar's. The garbage collector deletes what that owns.
func (s *store) remove(ctx context.Context, k kind, name string, bar types.NamespacedName) error {
	obj := s.get(k, namespace, name)
	if obj == nil || obj.bar != bar {
		return nil
	}
	err := s.client.Resource(k.resource).Namespace(namespace).Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(obj.UID)))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s %s: %w", k.name, name, err)
	}
	return nil
}
