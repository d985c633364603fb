// Package board is where the agent posts each AppliedBar's status as soon as it is known to be true.
// The hub hears of it from here, so it need not wait for the status to be stored.
package board

import (
	"context"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/spoke/gate"
)

// Post is a status that has been checked against the cluster. It must not be changed.
type Post struct {
	// UID is the AppliedBar's. Gate is the gate's state during the check, after which it may not hold.
	UID    types.UID
	Gate   *gate.State
	Status api.WorkStatus
}

// Board is safe for concurrent use. The zero value is empty.
type Board struct {
	posts   sync.Map // name to *Post
	parting sync.Map // name to api.WorkStatus
	watcher atomic.Pointer[func(string)]
}

// Put replaces an AppliedBar's post, or with nil takes it down.
func (b *Board) Put(name string, post *Post) {
	if post != nil {
		b.posts.Store(name, post)
	} else if _, was := b.posts.LoadAndDelete(name); !was {
		return
	}
	b.Notify(name)
}

// Notify tells the watcher that there is news about a work.
func (b *Board) Notify(name string) {
	if notify := b.watcher.Load(); notify != nil {
		(*notify)(name)
	}
}

// Get returns an AppliedBar's post, or nil.
func (b *Board) Get(name string) *Post {
	if post, ok := b.posts.Load(name); ok {
		return post.(*Post)
	}
	return nil
}

// Leave posts what a work leaves behind, before its AppliedBar is deleted. It stays until Forget.
func (b *Board) Leave(name string, left api.WorkStatus) { b.parting.Store(name, left) }

// Left returns what a work has left behind, if that is known.
func (b *Board) Left(name string) api.WorkStatus {
	stored, _ := b.parting.Load(name)
	left, _ := stored.(api.WorkStatus)
	return left
}

// Forget drops what a work has left behind.
func (b *Board) Forget(name string) { b.parting.Delete(name) }

// Watch has notify called after each Put, until ctx ends or another watcher takes its place.
func (b *Board) Watch(ctx context.Context, notify func(name string)) {
	b.watcher.Store(&notify)
	context.AfterFunc(ctx, func() { b.watcher.CompareAndSwap(&notify, nil) })
}
