package metrics

import (
	"strconv"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

var (
	checkOutcome = ofBar("check_outcome", "1 for each check, with its outcome on the cluster that is furthest from passing.",
		"stage", "check", "outcome")
	checkValue = ofBar("check_value", "A check's last value on the cluster that is furthest from passing.", "stage", "check")
)

// collectChecks exports at most two series for each check, however many clusters run it.
func collectChecks(send sender, b *fleet.Bar) {
	for _, check := range b.Rollout.Checks {
		send(checkOutcome, 1, check.Stage, check.Name, string(check.Outcome))
		if value, err := strconv.ParseFloat(check.Value, 64); err == nil {
			send(checkValue, value, check.Stage, check.Name)
		}
	}
}
