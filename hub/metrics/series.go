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
// share their labels, which would otherwise take more memory than the Bars do.
type scrape struct {
	out    chan<- prometheus.Metric
	labels map[[2]string]*dto.LabelPair
}

func newScrape(out chan<- prometheus.Metric) *scrape {
	return &scrape{out: out, labels: map[[2]string]*dto.LabelPair{}}
}

// setter sends one series of a Bar. more are the values of the metric's further labels.
type setter func(m *barMetric, value float64, more ...string)

// of returns the setter for a Bar.
func (s *scrape) of(b *fleet.Bar) setter {
	own := s.withLabels(nil, barLabels, []string{b.Name, b.Namespace, b.Namespace})
	return func(m *barMetric, value float64, more ...string) {
		s.out <- &series{metric: m, labels: s.withLabels(own, m.more, more), value: value}
	}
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

// series implements prometheus.Metric.
type series struct {
	metric *barMetric
	labels []*dto.LabelPair
	value  float64
}

func (s *series) Desc() *prometheus.Desc { return s.metric.desc }

func (s *series) Write(out *dto.Metric) error {
	out.Label = s.labels
	if s.metric.counter {
		out.Counter = &dto.Counter{Value: new(s.value)}
	} else {
		out.Gauge = &dto.Gauge{Value: new(s.value)}
	}
	return nil
}
