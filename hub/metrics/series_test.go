package metrics

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// registryOf exports a number of Bars on two clusters.
func registryOf(count int) *prometheus.Registry {
	s := &fleet.Snapshot{}
	for i := range count {
		s.Bars = append(s.Bars, fleet.Bar{Namespace: "shop", Name: fmt.Sprint("app", i), Rows: []fleet.Row{
			{Cluster: "a", Counted: true}, {Cluster: "b", Counted: true},
		}})
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(&collector{
		activity: newActivity(clock.RealClock{}), perCluster: true, read: func() (*fleet.Snapshot, error) { return s, nil },
	})
	return registry
}

func TestAScrapeHoldsEachLabelOnce(t *testing.T) {
	g := NewWithT(t)
	families, err := registryOf(3).Gather()
	g.Expect(err).NotTo(HaveOccurred())
	copies := map[string]sets.Set[*dto.LabelPair]{"bar": {}, "namespace": {}, "cluster": {}}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				if those, counted := copies[label.GetName()]; counted {
					those.Insert(label)
				}
			}
		}
	}
	g.Expect(copies["bar"]).To(HaveLen(3))
	g.Expect(copies["namespace"]).To(HaveLen(1))
	g.Expect(copies["cluster"]).To(HaveLen(2))
}

func BenchmarkScrapeOf1000Bars(b *testing.B) {
	registry := registryOf(1000)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := registry.Gather(); err != nil {
			b.Fatal(err)
		}
	}
}
