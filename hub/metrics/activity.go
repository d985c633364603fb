package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/changes"
	"github.com/barkeep-dev/barkeep/hub/summary"
)

// What a spec that was sent is timed until.
const (
	untilReported = "reported"
	untilHealthy  = "healthy"
)

// activity counts and times what happens to Bars and BarWorks while this replica leads.
type activity struct {
	clock       clock.PassiveClock
	changes     *prometheus.CounterVec
	moves       *prometheus.CounterVec
	propagation *prometheus.HistogramVec

	// awaited says what each BarWork's spec has yet to reach, and tallies holds each one's last
	// count of repairs above zero. Only workChanged uses them.
	awaited map[types.UID]string
	tallies map[types.UID]int32

	mu      sync.Mutex
	repairs map[api.Source]float64
}

func newActivity(clk clock.PassiveClock) *activity {
	a := &activity{
		clock: clk, awaited: map[types.UID]string{}, tallies: map[types.UID]int32{}, repairs: map[api.Source]float64{},
		moves: newMoveCounter(),
		changes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "barkeep_changes_total", Help: "Adds, spec updates and deletes of Barkeep's objects on the hub.",
		}, []string{"kind", "operation"}),
		propagation: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "barkeep_propagation_seconds",
			Help:    "Time from the hub's write of a spec for a cluster until it saw the first report on it, or the first healthy one.",
			Buckets: []float64{.025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600},
		}, []string{"until"}),
	}
	// A series that began at 1 would hide its first event from rate().
	for _, operation := range []string{"add", "update", "delete"} {
		a.changes.WithLabelValues("Bar", operation)
		a.changes.WithLabelValues("BarWork", operation)
	}
	a.propagation.WithLabelValues(untilReported)
	a.propagation.WithLabelValues(untilHealthy)
	return a
}

func count[T any, P interface {
	*T
	client.Object
}](a *activity, kind string, c changes.Change[T]) {
	switch {
	case c.Initial:
	case c.Before == nil:
		a.changes.WithLabelValues(kind, "add").Inc()
	case c.After == nil:
		a.changes.WithLabelValues(kind, "delete").Inc()
	// Marking an object for deletion raises its generation too.
	case P(c.Before).GetGeneration() != P(c.After).GetGeneration() && P(c.After).GetDeletionTimestamp() == nil:
		a.changes.WithLabelValues(kind, "update").Inc()
	}
}

func (a *activity) barChanged(c changes.Change[api.Bar]) {
	count(a, "Bar", c)
	a.countMoves(c)
	if c.After == nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.repairs, api.Source{Kind: api.SourceBar, Namespace: c.Before.Namespace, Name: c.Before.Name})
	}
}

func (a *activity) workChanged(c changes.Change[api.BarWork]) {
	count(a, "BarWork", c)
	if c.After == nil {
		delete(a.awaited, c.Before.UID)
		delete(a.tallies, c.Before.UID)
		return
	}
	a.timeSpec(c)
	a.countRepairs(c.After, c.Initial)
}

// timeSpec times only the specs that it saw being issued, and each of them once: a workload that
// fails and recovers later has not taken that long to arrive.
func (a *activity) timeSpec(c changes.Change[api.BarWork]) {
	w := c.After
	if w.Spec.State != api.StatePresent || w.Spec.RemediationAction == api.Inform {
		delete(a.awaited, w.UID)
		return
	}
	if !c.Initial && (c.Before == nil || !c.Before.Spec.IssuedAt.Equal(&w.Spec.IssuedAt)) {
		a.awaited[w.UID] = untilReported
	}
	report := summary.Report(w)
	if report == nil {
		return
	}
	seconds := max(0, a.clock.Since(w.Spec.IssuedAt.Time).Seconds())
	if a.awaited[w.UID] == untilReported {
		a.propagation.WithLabelValues(untilReported).Observe(seconds)
		a.awaited[w.UID] = untilHealthy
	}
	if a.awaited[w.UID] == untilHealthy && report.Outcome == api.OutcomeHealthy {
		a.propagation.WithLabelValues(untilHealthy).Observe(seconds)
		delete(a.awaited, w.UID)
	}
}

// countRepairs adds what is new in an agent's count. A plain sum of the counts would fall when a
// cluster leaves, which Prometheus takes for a restart. Zero says nothing: some reports omit the count.
func (a *activity) countRepairs(w *api.BarWork, initial bool) {
	tally, last := w.Status.Repairs, a.tallies[w.UID]
	if tally <= 0 || tally == last || w.Spec.Source.Kind != api.SourceBar {
		return
	}
	if a.tallies[w.UID] = tally; initial {
		return
	}
	if tally < last {
		last = 0 // The agent has lost its record and begun again.
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.repairs[w.Spec.Source] += float64(tally - last)
}

func (a *activity) repairsOf(namespace, bar string) float64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.repairs[api.Source{Kind: api.SourceBar, Namespace: namespace, Name: bar}]
}
