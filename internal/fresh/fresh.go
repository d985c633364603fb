// Package fresh keeps an informer cache from taking a controller back in time.
package fresh

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// recent is how long the result of a write stands in for a cache that lags behind it.
const recent = time.Second

// Reader reads objects of one kind from a cache. While the cache lags behind a write it returns
// what was written, and after a moment reads from the API server. It never waits for the cache,
// which may never see an object that was deleted while its watch was down.
// Writes of one object must not overlap. Reads may overlap with them, and with each other.
type Reader struct {
	Cache, Live client.Reader

	mu sync.Mutex
	// floors holds, by name and namespace, the least resourceVersion that the cache must show.
	floors map[string]map[string]string
	// doubts counts the calls of Doubt, each of which sets a floor of its own that is no version.
	doubts atomic.Int64
	// written holds the recent results of writes.
	written sync.Map // client.ObjectKey to client.Object
}

// Wrote records a create, update or patch of obj, given its result, and returns that result.
func (r *Reader) Wrote(obj client.Object, err error) error {
	key := client.ObjectKeyFromObject(obj)
	if err != nil {
		r.Doubt(key)
		return err
	}
	r.setFloor(key, obj.GetResourceVersion())
	result := obj.DeepCopyObject()
	r.written.Store(key, result)
	time.AfterFunc(recent, func() { r.written.CompareAndDelete(key, result) })
	return nil
}

// Doubt makes the next Get of an object a live one. Call it for a delete.
func (r *Reader) Doubt(key client.ObjectKey) { r.setFloor(key, fmt.Sprint("?", r.doubts.Add(1))) }

// Get reads an object as of its last recorded write or later.
func (r *Reader) Get(ctx context.Context, key client.ObjectKey, obj client.Object) error {
	r.mu.Lock()
	floor := r.floors[key.Name][key.Namespace]
	r.mu.Unlock()
	if floor == "" {
		return r.Cache.Get(ctx, key, obj)
	}

	cached := obj.DeepCopyObject().(client.Object)
	cacheErr := r.Cache.Get(ctx, key, cached)
	if order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), floor); cacheErr == nil && err == nil && order >= 0 {
		r.moveFloor(key, floor, "")
		return r.Cache.Get(ctx, key, obj)
	}
	// With an older version in the cache, an event is still to come. With none, it may have been deleted since.
	if result, ok := r.written.Load(key); ok && cacheErr == nil && result.(client.Object).GetResourceVersion() == floor {
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(result.(client.Object).DeepCopyObject()).Elem())
		return nil
	}
	err := r.Live.Get(ctx, key, obj)
	switch {
	case err == nil:
		r.moveFloor(key, floor, obj.GetResourceVersion())
	case apierrors.IsNotFound(err) && apierrors.IsNotFound(cacheErr):
		r.moveFloor(key, floor, "")
	}
	return err
}

// Unseen returns the namespaces in which the cache may not show the last write of the named object.
func (r *Reader) Unseen(name string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var namespaces []string
	for namespace := range r.floors[name] {
		namespaces = append(namespaces, namespace)
	}
	return namespaces
}

// AllUnseen returns every object whose last write the cache may not show.
func (r *Reader) AllUnseen() []client.ObjectKey {
	r.mu.Lock()
	defer r.mu.Unlock()
	var keys []client.ObjectKey
	for name, namespaces := range r.floors {
		for namespace := range namespaces {
			keys = append(keys, client.ObjectKey{Namespace: namespace, Name: name})
		}
	}
	return keys
}

func (r *Reader) setFloor(key client.ObjectKey, floor string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.store(key, floor)
}

// moveFloor is setFloor for a read, which must not undo a write that was recorded while it was under way.
func (r *Reader) moveFloor(key client.ObjectKey, from, to string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.floors[key.Name][key.Namespace] == from {
		r.store(key, to)
	}
}

func (r *Reader) store(key client.ObjectKey, floor string) {
	if floor == "" {
		if delete(r.floors[key.Name], key.Namespace); len(r.floors[key.Name]) == 0 {
			delete(r.floors, key.Name)
		}
		return
	}
	if r.floors == nil {
		r.floors = map[string]map[string]string{}
	}
	if r.floors[key.Name] == nil {
		r.floors[key.Name] = map[string]string{}
	}
	r.floors[key.Name][key.Namespace] = floor
}
