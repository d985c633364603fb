package fleet

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

const (
	// coalesce is the least time between two Snapshots, and probeInterval the most.
	coalesce      = 200 * time.Millisecond
	probeInterval = 2 * time.Second
)

// Watch calls show with a Snapshot at once, after changes, and every few seconds, until ctx ends.
// Calls do not overlap, and changes made during one are merged into the next. The renewal of a
// Lease waits for the next Snapshot.
//
// It returns an error only if there could be no first Snapshot. After that a lost connection shows
// as Stale, with ReasonConnectionLost, until everything has been read afresh.
func (c *Client) Watch(ctx context.Context, scope Scope, show func(*Snapshot)) error {
	return c.WatchChosen(ctx, scope, Choice{}, show)
}

// Share is Watch of the whole fleet for many readers.
func (c *Client) Share(ctx context.Context, show func(*Moment)) error {
	return c.watch(ctx, Scope{}, show)
}

func (c *Client) watch(ctx context.Context, scope Scope, show func(*Moment)) error {
	var last *Moment
	var building builds
	publish := func(m Moment, since change) {
		m.base.Now, m.builds, m.snapshots = c.Now(), &building, last.snapshotsDespite(since)
		last = &m
		show(last)
	}
	for {
		err := c.follow(ctx, scope, &building, publish)
		switch {
		case ctx.Err() != nil:
			return nil
		case last == nil:
			return err
		}
		lost := *last
		lost.base.Lost = err
		publish(lost, change{common: true})
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(probeInterval):
		}
	}
}

// follow publishes for as long as one connection lasts, and returns what ended it.
func (c *Client) follow(ctx context.Context, scope Scope, building *builds, publish func(Moment, change)) error {
	if err := c.probe(ctx); err != nil {
		return err
	}
	sources, gaps, err := c.sources(ctx, scope)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var changed changes
	feeds, rights := make([]*feed, len(sources)), make([]Right, len(sources))
	for i := range sources {
		if rights[i], err = sources[i].right(c.kube.Scheme()); err != nil {
			return err
		}
		feeds[i] = startFeed(ctx, c.kube, &sources[i], &changed, fail)
	}
	// A watch on a dead connection is silent, so the connection is tried separately.
	go every(ctx, probeInterval, func() {
		if err := c.probe(ctx); err != nil {
			fail(err)
		}
		changed.noteCommon() // The leader Lease lapses without an event, and renewals wait for this.
	})
	changed.noteCommon()
	bases := utilcache.NewExpiring()
	every(ctx, coalesce, func() {
		if slices.ContainsFunc(feeds, (*feed).loading) {
			return
		}
		building.await()
		// Taken before the feeds are read, so that what comes in between counts again next time.
		since := changed.take()
		if since.empty() {
			return
		}
		readings := make([]reading, len(feeds))
		for i, f := range feeds {
			readings[i] = f.read()
		}
		m := newMoment(sources, rights, readings, gaps)
		if err := m.base.addBases(ctx, c.kube, bases); err != nil {
			fail(err)
			return
		}
		publish(m, since)
	})
	return context.Cause(ctx)
}

func every(ctx context.Context, pause time.Duration, do func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
			do()
		}
	}
}

// feed is an informer on one source. It never retries: the first failure is a gap, or ends the connection.
type feed struct {
	store    toolscache.Store
	informer toolscache.Controller
	gap      atomic.Pointer[Gap]
}

func startFeed(ctx context.Context, kube client.WithWatch, s *source, changed *changes, fail func(error)) *feed {
	f := &feed{}
	ctx, stop := context.WithCancel(ctx)
	check := func(err error) error {
		if err == nil || apierrors.IsResourceExpired(err) {
			return err
		}
		if gap, err := s.explain(err); err != nil {
			fail(err)
		} else {
			f.gap.Store(gap)
			changed.noteCommon()
		}
		stop()
		return err
	}
	f.store, f.informer = toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ObjectType: s.object,
		ListerWatcher: listFirst{&toolscache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
				objects, version, err := s.list(ctx, kube)
				list := s.empty.DeepCopyObject().(client.ObjectList)
				list.SetResourceVersion(version)
				return list, cmp.Or(check(err), meta.SetList(list, objects))
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				w, err := kube.Watch(ctx, s.empty, append(slices.Clone(s.options), &client.ListOptions{Raw: &options})...)
				return w, check(err)
			},
		}},
		Transform: func(obj any) (any, error) {
			if object, ok := obj.(runtime.Object); ok {
				trim(object)
			}
			if w, ok := obj.(*api.BarWork); ok {
				w.Labels = nil // They repeat its source, and a map is large.
			}
			return obj, nil
		},
		Handler: toolscache.ResourceEventHandlerFuncs{AddFunc: changed.note, UpdateFunc: changed.noteUpdate, DeleteFunc: changed.note},
	})
	go f.informer.RunWithContext(ctx)
	return f
}

func (f *feed) loading() bool { return f.gap.Load() == nil && !f.informer.HasSynced() }

func (f *feed) read() reading {
	r := reading{gap: f.gap.Load()}
	if r.gap == nil {
		stored := f.store.List()
		r.objects = make([]runtime.Object, len(stored))
		for i, obj := range stored {
			r.objects[i] = obj.(runtime.Object)
		}
	}
	return r
}

// listFirst keeps an informer from streaming its first list, which it would try and expect to fail
// on older API servers.
type listFirst struct{ *toolscache.ListWatch }

func (listFirst) IsWatchListSemanticsUnSupported() bool { return true }
