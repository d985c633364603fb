// Package metrics exports to Prometheus what an agent does and holds.
package metrics

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

var (
	changes = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "barkeep_agent_changes_total", Help: "Objects that the agent has added, updated or deleted because the hub asked.",
	}, []string{"kind", "operation"})
	repairs = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "barkeep_agent_drift_repairs_total", Help: "Objects that the agent has put back after someone changed or deleted them.",
	}, []string{"kind"})
	samples = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "barkeep_agent_check_samples_total", Help: "Samples that the agent has taken for checks, by result.",
	}, []string{"result"})
	connected = prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "barkeep_agent_hub_connected", Help: "1 until the agent's last heartbeat to the hub runs out, else 0.",
	}, func() float64 {
		if until := heardUntil.Load(); until != nil && time.Now().Before(*until) {
			return 1
		}
		return 0
	})
	applied = prometheus.NewDesc("barkeep_agent_applied_bars", "AppliedBars on the cluster, by outcome.", []string{"outcome"}, nil)

	heardUntil atomic.Pointer[time.Time]

	// operations has the words in which the agent logs its changes.
	operations = map[string]string{"Created": "add", "Adopted": "update", "Updated": "update", "Deleted": "delete"}
	// results says what a sample was, by the outcome of its check after it.
	results = map[api.CheckOutcome]string{
		api.CheckMeasuring: "passed", api.CheckPassed: "passed", api.CheckFailed: "failed", api.CheckInconclusive: "inconclusive",
	}
)

// Register adds the agent's metrics to a registry. cache holds the AppliedBars.
func Register(registry prometheus.Registerer, cache client.Reader) error {
	// A series that began at 1 would hide its first event from rate().
	for _, kind := range kinds.All {
		if _, ok := kinds.Original(kind.Kind); !ok {
			continue
		}
		repairs.WithLabelValues(kind.Kind)
		for _, operation := range operations {
			changes.WithLabelValues(kind.Kind, operation)
		}
	}
	for _, result := range results {
		samples.WithLabelValues(result)
	}
	return errors.Join(registry.Register(changes), registry.Register(repairs), registry.Register(samples),
		registry.Register(connected), registry.Register(outcomes{cache}))
}

// Changed counts an object that was Created, Adopted, Updated, Deleted or Repaired.
func Changed(change, kind string) {
	if operation, asked := operations[change]; asked {
		changes.WithLabelValues(kind, operation).Inc()
	} else if change == "Repaired" {
		repairs.WithLabelValues(kind).Inc()
	}
}

// Sampled counts a sample that has left its check with an outcome.
func Sampled(outcome api.CheckOutcome) { samples.WithLabelValues(results[outcome]).Inc() }

// Heard notes a heartbeat that the hub has taken, and how long that holds.
func Heard(holds time.Duration) { heardUntil.Store(new(time.Now().Add(holds))) }

// outcomes counts AppliedBars at each scrape.
type outcomes struct{ cache client.Reader }

// Describe implements prometheus.Collector.
func (outcomes) Describe(out chan<- *prometheus.Desc) { out <- applied }

// Collect implements prometheus.Collector.
func (o outcomes) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	var list api.AppliedBarList
	if o.cache.List(ctx, &list, client.UnsafeDisableDeepCopy) != nil {
		return // The cache is still filling, and the other series matter all the more.
	}
	counts := map[api.Outcome]float64{api.OutcomeHealthy: 0, api.OutcomeProgressing: 0, api.OutcomeFailed: 0, api.OutcomeRefused: 0}
	for i := range list.Items {
		if bar := &list.Items[i]; bar.Status.ObservedGeneration == bar.Generation {
			counts[bar.Status.Outcome]++
		} else {
			counts[api.OutcomeProgressing]++
		}
	}
	for outcome, n := range counts {
		out <- prometheus.MustNewConstMetric(applied, prometheus.GaugeValue, n, string(outcome))
	}
}
