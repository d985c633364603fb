package queue

import (
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// fullShares is how many tenants can each have all of their workers busy before any other has to wait.
const fullShares = 4

type (
	rateLimiter       = workqueue.TypedRateLimiter[reconcile.Request]
	rateLimitingQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]
)

// FairOptions is Options for a controller that tenants share. Tenants take turns, and each has at
// most workers requests in progress. The controller has several times as many goroutines, so a
// tenant whose requests are slow or stuck leaves room for the others.
func FairOptions(workers int, tenant func(reconcile.Request) string) controller.Options {
	workers = max(workers, 1)
	options := Options(workers * fullShares)
	options.NewQueue = func(name string, limiter rateLimiter) rateLimitingQueue {
		return newFairQueue(name, limiter, newTurns(workers, tenant))
	}
	return options
}

// ByNamespace returns the tenant of a request for a namespaced object.
func ByNamespace(request reconcile.Request) string {
	return request.Namespace
}

// ByWorkName returns the tenant of a request for a work, whose name is KIND.NAMESPACE.NAME.
func ByWorkName(request reconcile.Request) string {
	_, rest, _ := strings.Cut(request.Name, ".")
	namespace, _, _ := strings.Cut(rest, ".")
	return namespace
}

// fairQueue is client-go's queue, which drops duplicates and keeps the metrics, in the order of
// turns. It adds the rule of controller-runtime's queue, whose order cannot be replaced: a request
// is held once, with the earliest time and the highest priority that it was added with.
type fairQueue struct {
	workqueue.TypedDelayingInterface[reconcile.Request]
	limiter rateLimiter
	turns   *turns

	mu      sync.Mutex
	delayed map[reconcile.Request]*delay
}

// A controller tells fresh events from those of its first list only if its queue has priorities.
var _ priorityqueue.PriorityQueue[reconcile.Request] = (*fairQueue)(nil)

// delay is a request's wait for its time.
type delay struct {
	until    time.Time
	priority int
	timer    *time.Timer
}

func newFairQueue(name string, limiter rateLimiter, order *turns) *fairQueue {
	due := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[reconcile.Request]{Name: name, Queue: order})
	config := workqueue.TypedDelayingQueueConfig[reconcile.Request]{Name: name, Queue: due}
	return &fairQueue{
		TypedDelayingInterface: workqueue.NewTypedDelayingQueueWithConfig(config),
		limiter:                limiter,
		turns:                  order,
		delayed:                map[reconcile.Request]*delay{},
	}
}

func (q *fairQueue) Add(request reconcile.Request) {
	q.add(request, 0, 0)
}

func (q *fairQueue) AddAfter(request reconcile.Request, after time.Duration) {
	q.add(request, after, 0)
}

func (q *fairQueue) AddRateLimited(request reconcile.Request) {
	q.add(request, q.limiter.When(request), 0)
}

func (q *fairQueue) AddWithOpts(o priorityqueue.AddOpts, requests ...reconcile.Request) {
	for _, request := range requests {
		after := o.After
		if o.RateLimited {
			backoff := q.limiter.When(request)
			if after == 0 || backoff < after {
				after = backoff
			}
		}
		q.add(request, after, ptr.Deref(o.Priority, 0))
	}
}

func (q *fairQueue) add(request reconcile.Request, after time.Duration, priority int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ShuttingDown() {
		return
	}
	until := time.Now().Add(after)
	if earlier := q.delayed[request]; earlier != nil {
		priority = max(priority, earlier.priority)
		if after > 0 && !until.Before(earlier.until) {
			earlier.priority = priority
			return
		}
		earlier.timer.Stop()
		delete(q.delayed, request)
	}
	switch {
	case q.turns.raise(request, priority): // The request is due already, so its reconcile is still to come.
	case after > 0:
		d := &delay{until: until, priority: priority}
		d.timer = time.AfterFunc(after, func() { q.endDelay(request, d) })
		q.delayed[request] = d
	default:
		q.turns.expect(request, priority)
		q.TypedDelayingInterface.Add(request)
	}
}

// endDelay makes a request due, unless its delay was replaced while the timer fired.
func (q *fairQueue) endDelay(request reconcile.Request, d *delay) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.delayed[request] != d {
		return
	}
	delete(q.delayed, request)
	q.turns.expect(request, d.priority)
	q.TypedDelayingInterface.AddAfter(request, 0) // Unlike Add, this counts in workqueue_retries_total.
}

func (q *fairQueue) GetWithPriority() (request reconcile.Request, priority int, shutdown bool) {
	request, shutdown = q.Get()
	return request, q.turns.priorityInProgress(request), shutdown
}

// Done frees a place in the request's tenant. It need wake no worker to fill that place, because
// the worker that calls Done calls Get next.
func (q *fairQueue) Done(request reconcile.Request) {
	q.turns.finish(request)
	q.TypedDelayingInterface.Done(request)
}

func (q *fairQueue) Forget(request reconcile.Request) {
	q.limiter.Forget(request)
}

func (q *fairQueue) NumRequeues(request reconcile.Request) int {
	return q.limiter.NumRequeues(request)
}

// Len returns how many requests are due, with those that wait for a place in their tenant.
func (q *fairQueue) Len() int {
	return q.turns.dueCount()
}

// ShutDown drops the requests that have not started, so that a controller stops promptly.
func (q *fairQueue) ShutDown() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, d := range q.delayed {
		d.timer.Stop()
	}
	clear(q.delayed)
	q.turns.stop()
	q.TypedDelayingInterface.ShutDown()
}

// ShutDownWithDrain is ShutDown, and then waits for the requests in progress.
func (q *fairQueue) ShutDownWithDrain() {
	q.ShutDown()
	q.TypedDelayingInterface.ShutDownWithDrain()
}
