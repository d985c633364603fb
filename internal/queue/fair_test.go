package queue

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

var firstList = priorityqueue.AddOpts{Priority: new(handler.LowPriority)}

// named returns the request for NAMESPACE/NAME.
func named(key string) reconcile.Request {
	namespace, name, _ := strings.Cut(key, "/")
	return For(namespace, name)[0]
}

// withQueue runs a test on a fake clock, which moves only by advance.
func withQueue(t *testing.T, workers int, test func(*WithT, *fairQueue)) {
	synctest.Test(t, func(t *testing.T) {
		options := FairOptions(workers, ByNamespace)
		q := options.NewQueue(t.Name(), options.RateLimiter).(*fairQueue)
		defer q.ShutDown()
		test(NewWithT(t), q)
	})
}

func advance(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func addAll(q *fairQueue, o priorityqueue.AddOpts, keys string) {
	for key := range strings.FieldsSeq(keys) {
		q.AddWithOpts(o, named(key))
	}
}

// startAll starts every request that may start, and returns them in order.
func startAll(q *fairQueue) string {
	var keys []string
	for q.turns.Len() > 0 {
		request, _ := q.Get()
		keys = append(keys, request.String())
	}
	return strings.Join(keys, " ")
}

func TestTenantsTakeTurnsWithinTheirShare(t *testing.T) {
	withQueue(t, 2, func(g *WithT, q *fairQueue) {
		addAll(q, priorityqueue.AddOpts{}, "a/1 a/2 a/3 a/4 b/1 b/2 b/3 c/1")
		g.Expect(startAll(q)).To(Equal("a/1 b/1 c/1 a/2 b/2"))
		g.Expect(q.Len()).To(Equal(3))
		q.Done(named("c/1"))
		g.Expect(startAll(q)).To(BeEmpty())
		q.Done(named("a/2"))
		g.Expect(startAll(q)).To(Equal("a/3"))
	})
}

func TestFreshEventsGoAheadOfTheFirstList(t *testing.T) {
	withQueue(t, 8, func(g *WithT, q *fairQueue) {
		addAll(q, firstList, "a/1 a/2 b/1 b/2")
		addAll(q, priorityqueue.AddOpts{}, "b/2 b/3")
		addAll(q, firstList, "b/3")
		g.Expect(startAll(q)).To(Equal("b/2 b/3 a/1 b/1 a/2"))

		addAll(q, firstList, "c/1")
		_, priority, _ := q.GetWithPriority()
		g.Expect(priority).To(Equal(handler.LowPriority))
	})
}

func TestARequestIsHeldOnceAndNeverRunsBesideItself(t *testing.T) {
	withQueue(t, 8, func(g *WithT, q *fairQueue) {
		addAll(q, priorityqueue.AddOpts{}, "a/1 a/1")
		g.Expect(startAll(q)).To(Equal("a/1"))
		addAll(q, priorityqueue.AddOpts{}, "a/1 a/1")
		g.Expect(startAll(q)).To(BeEmpty())
		q.Done(named("a/1"))
		g.Expect(startAll(q)).To(Equal("a/1"))
		q.Done(named("a/1"))
		g.Expect(startAll(q)).To(BeEmpty())
	})
}

func TestTheEarliestDelayStandsForAll(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		delays []time.Duration
		want   time.Duration
	}{
		"short, then long":  {[]time.Duration{s, 5 * s}, s},
		"long, then short":  {[]time.Duration{5 * s, s}, s},
		"delayed, then due": {[]time.Duration{5 * s, 0}, 0},
		"due, then delayed": {[]time.Duration{0, 5 * s}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			withQueue(t, 8, func(g *WithT, q *fairQueue) {
				began := time.Now()
				for _, d := range c.delays {
					q.AddAfter(named("a/1"), d)
				}
				request, _ := q.Get()
				g.Expect(time.Since(began)).To(Equal(c.want))
				q.Done(request)
				advance(time.Minute)
				g.Expect(startAll(q)).To(BeEmpty())
			})
		})
	}
}

func TestEachRequestBacksOffByItself(t *testing.T) {
	withQueue(t, 8, func(g *WithT, q *fairQueue) {
		retry := func(key string) time.Duration {
			began := time.Now()
			addAll(q, priorityqueue.AddOpts{RateLimited: true}, key)
			request, _ := q.Get()
			q.Done(request)
			return time.Since(began)
		}
		first := retry("a/1")
		g.Expect(first).To(BeNumerically(">", 0))
		g.Expect(retry("a/1")).To(Equal(2 * first))
		g.Expect(retry("a/2")).To(Equal(first))
		q.Forget(named("a/1"))
		g.Expect(retry("a/1")).To(Equal(first))
	})
}

func TestShutDownDropsWhatHasNotStarted(t *testing.T) {
	withQueue(t, 8, func(g *WithT, q *fairQueue) {
		q.Add(named("a/1"))
		q.ShutDown()
		_, shutdown := q.Get()
		g.Expect(shutdown).To(BeTrue())
	})
}

// metric sums a gauge or counter over the series of one queue.
func metric(g *WithT, name, queue string) float64 {
	families, err := metrics.Registry.Gather()
	g.Expect(err).NotTo(HaveOccurred())
	var sum float64
	for _, family := range families {
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				if family.GetName() == name && label.GetName() == "name" && label.GetValue() == queue {
					sum += series.GetGauge().GetValue() + series.GetCounter().GetValue()
				}
			}
		}
	}
	return sum
}

func TestMetricsCountWhatWaitsForItsTenant(t *testing.T) {
	withQueue(t, 1, func(g *WithT, q *fairQueue) {
		growth := map[string]float64{"workqueue_adds_total": 3, "workqueue_depth": 2, "workqueue_retries_total": 1}
		want := map[string]float64{}
		for name, by := range growth {
			want[name] = metric(g, name, t.Name()) + by
		}
		addAll(q, priorityqueue.AddOpts{}, "a/1 a/2")
		addAll(q, priorityqueue.AddOpts{RateLimited: true}, "a/3")
		advance(time.Second)
		g.Expect(startAll(q)).To(Equal("a/1"))
		for name, value := range want {
			g.Expect(metric(g, name, t.Name())).To(Equal(value), name)
		}
	})
}

// heldReconciler keeps each request in progress until it is released.
type heldReconciler struct {
	mu   sync.Mutex
	held map[reconcile.Request]chan struct{}
}

func (r *heldReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	release := make(chan struct{})
	r.mu.Lock()
	r.held[request] = release
	r.mu.Unlock()
	select {
	case <-release:
	case <-ctx.Done():
	}
	return reconcile.Result{}, nil
}

func (r *heldReconciler) release(request reconcile.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if release := r.held[request]; release != nil {
		delete(r.held, request)
		close(release)
	}
}

// busy returns how many requests each tenant has in progress.
func (r *heldReconciler) busy() map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	busy := map[string]int{}
	for request := range r.held {
		busy[request.Namespace]++
	}
	return busy
}

// A real controller's requests come and go at random. Whatever the other tenants hold, each tenant
// has as many in progress as it has open, up to its share.
func TestEveryTenantGetsItsShareOfAController(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers = 3
		g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
		r := &heldReconciler{held: map[reconcile.Request]chan struct{}{}}
		options := FairOptions(workers, ByNamespace)
		options.Reconciler, options.SkipNameValidation = r, new(true)
		c, err := controller.NewUnmanaged("fair", options)
		g.Expect(err).NotTo(HaveOccurred())
		queues := make(chan *fairQueue, 1)
		g.Expect(c.Watch(source.Func(func(_ context.Context, q rateLimitingQueue) error {
			queues <- q.(*fairQueue)
			return nil
		}))).To(Succeed())
		go func() { g.Expect(c.Start(t.Context())).To(Succeed()) }()
		q := <-queues

		open := map[reconcile.Request]bool{}
		for step := range 2000 {
			request := named(fmt.Sprintf("%d/%d", random.IntN(fullShares), random.IntN(2*workers)))
			synctest.Wait()
			if !open[request] {
				open[request] = true
				q.Add(request)
			} else if r.held[request] != nil {
				delete(open, request)
				r.release(request)
			}
			synctest.Wait()
			want := map[string]int{}
			for request := range open {
				want[request.Namespace] = min(want[request.Namespace]+1, workers)
			}
			g.Expect(r.busy()).To(Equal(want), "step %d", step)
		}
	})
}

func TestAnIdleTenantIsForgotten(t *testing.T) {
	withQueue(t, 8, func(g *WithT, q *fairQueue) {
		q.AddAfter(named("a/1"), time.Second)
		request, _ := q.Get()
		q.Done(request)
		g.Expect([]any{q.delayed, q.turns.lanes, q.turns.line, q.turns.due, q.turns.inProgress}).To(HaveEach(BeEmpty()))
	})
}

func TestByWorkName(t *testing.T) {
	for _, s := range []api.Source{
		{Kind: api.SourceBar, Namespace: "shop", Name: "web"},
		{Kind: api.SourceIngress, Namespace: "shop", Name: "www.example.com"},
		{Kind: api.SourceIngress, Namespace: strings.Repeat("n", 63), Name: strings.Repeat("x", 253)},
	} {
		NewWithT(t).Expect(ByWorkName(For("", s.WorkName())[0])).To(Equal(s.Namespace))
	}
}
