package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

var (
	checkOutcome = ofBar("check_outcome", "1 for each check, with its outcome on the cluster that is furthest from passing.",
		"stage", "check", "outcome")
	checkValue = ofBar("check_value", "A check's last value on the cluster that is furthest from passing.", "stage", "check")
)

// collectChecks exports at most two series for each check, however many clusters run it.
func collectChecks(out chan<- prometheus.Metric, b *fleet.Bar) {
	for _, check := range b.Rollout.Checks {
		out <- gauge(checkOutcome, 1, labelsOf(b, check.Stage, check.Name, string(check.Outcome))...)
		if value, err := strconv.ParseFloat(check.Value, 64); err == nil {
			out <- prometheus.MustNewConstMetric(checkValue, prometheus.GaugeValue, value, labelsOf(b, check.Stage, check.Name)...)
		}
	}
}
