package metrics

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// barMetric is a metric of each Bar.
type barMetric struct {
	desc    *prometheus.Desc
	counter bool
	// more names the labels that it has besides the Bar's own.
	more []string
}

// barLabels say which Bar a series is about. The namespace is there twice: some Prometheus installations,
// such as OpenShift's, overwrite the label namespace with the hub controller's own.
var barLabels = []string{"bar", "bar_namespace", "namespace"}

// ofBar describes a gauge of each Bar.
func ofBar(name, help string, more ...string) *barMetric {
	return &barMetric{desc: prometheus.NewDesc("barkeep_bar_"+name, help, slices.Concat(barLabels, more), nil), more: more}
}

// counterOfBar describes a counter of each Bar.
func counterOfBar(name, help string) *barMetric {
	m := ofBar(name, help)
	m.counter = true
	return m
}

// scrape sends the Bars' series. Prometheus's client holds all of them until the last has come, so they
// share their labels and values, which would otherwise take more memory than the Bars do.
type scrape struct {
	out    chan<- prometheus.Metric
	labels map[[2]string]*dto.LabelPair
	gauges map[float64]*dto.Gauge
}

func newScrape(out chan<- prometheus.Metric) *scrape {
	return &scrape{out: out, labels: map[[2]string]*dto.LabelPair{}, gauges: map[float64]*dto.Gauge{}}
}

// sender sends one series of a Bar. more are the values of the metric's further labels.
type sender func(m *barMetric, value float64, more ...string)

// of returns the sender for a Bar.
func (s *scrape) of(b *fleet.Bar) sender {
	own := s.withLabels(nil, barLabels, []string{b.Name, b.Namespace, b.Namespace})
	return func(m *barMetric, value float64, more ...string) {
		one := &series{desc: m.desc, labels: s.withLabels(own, m.more, more)}
		if m.counter {
			one.counter = &dto.Counter{Value: new(value)}
		} else {
			one.gauge = s.gauge(value)
		}
		s.out <- one
	}
}

func (s *scrape) gauge(value float64) *dto.Gauge {
	g := s.gauges[value]
	if g == nil {
		g = &dto.Gauge{Value: new(value)}
		s.gauges[value] = g
	}
	return g
}

// withLabels returns labels and some more, and leaves labels as they are.
func (s *scrape) withLabels(labels []*dto.LabelPair, names, values []string) []*dto.LabelPair {
	if len(names) == 0 {
		return labels
	}
	all := append(make([]*dto.LabelPair, 0, len(labels)+len(names)), labels...)
	for i, name := range names {
		key := [2]string{name, values[i]}
		if s.labels[key] == nil {
			s.labels[key] = &dto.LabelPair{Name: new(name), Value: new(values[i])}
		}
		all = append(all, s.labels[key])
	}
	slices.SortFunc(all, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
	return all
}

// series implements prometheus.Metric. It has a gauge or a counter.
type series struct {
	desc    *prometheus.Desc
	labels  []*dto.LabelPair
	gauge   *dto.Gauge
	counter *dto.Counter
}

func (s *series) Desc() *prometheus.Desc { return s.desc }

func (s *series) Write(out *dto.Metric) error {
	out.Label, out.Gauge, out.Counter = s.labels, s.gauge, s.counter
	return nil
}
