package queue

import (
	"context"
	"sync"
	"time"
)

// HeavySize is the size in bytes from which a pod template is heavy. An API server spends about half
// a second on each write of an object with 3,000 variables, which is twice this size.
const HeavySize = 32 << 10

// maxRest bounds the rest after a heavy reconcile, which may have been long only because it was stuck.
const maxRest = 3 * time.Second

// HeavyLane lets each tenant have one heavy reconcile at a time, with a rest as long as the last one
// took. A fair share of workers would still be enough to fill an API server that all tenants share.
// The zero value is ready to use.
type HeavyLane struct {
	mu sync.Mutex
	// busy holds, for each tenant in the lane, a channel that is closed when it leaves.
	busy map[string]chan struct{}
}

// Enter waits until a tenant has no other reconcile in the lane, if size is heavy. Call leave when done.
func (l *HeavyLane) Enter(ctx context.Context, tenant string, size int) (leave func(), err error) {
	if size < HeavySize {
		return func() {}, nil
	}
	for {
		left, entered := l.tryEnter(tenant)
		if entered {
			began := time.Now()
			return func() { time.AfterFunc(min(time.Since(began), maxRest), func() { l.leave(tenant) }) }, nil
		}
		select {
		case <-left:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (l *HeavyLane) tryEnter(tenant string) (left <-chan struct{}, entered bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if other := l.busy[tenant]; other != nil {
		return other, false
	}
	if l.busy == nil {
		l.busy = map[string]chan struct{}{}
	}
	l.busy[tenant] = make(chan struct{})
	return nil, true
}

func (l *HeavyLane) leave(tenant string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.busy[tenant])
	delete(l.busy, tenant)
}
