package metrics

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

func TestGatesAreExported(t *testing.T) {
	r := newRig(t)
	s, _ := r.read()
	web := &s.Bars[0]
	web.Counts.AwaitingDependency, web.Rollout.State = 2, fleet.RolloutChecking
	web.Rollout.Checks = []api.CheckStatus{
		{Stage: "canary", CheckResult: api.CheckResult{Name: "errors", Outcome: api.CheckMeasuring, Value: "0.002"}},
		{Stage: "prod", CheckResult: api.CheckResult{Name: "errors", Outcome: fleet.CheckNotBegun}},
	}
	r.Expect(r.scrape("barkeep_bar_clusters_awaiting_dependency")).To(Equal(map[string]float64{"web shop": 2}))
	r.Expect(r.scrape("barkeep_bar_check_value")).To(Equal(map[string]float64{"web errors shop canary": 0.002}))
	r.Expect(r.scrape("barkeep_bar_check_outcome")).To(Equal(map[string]float64{
		"web errors shop Measuring canary": 1, "web errors shop NotBegun prod": 1,
	}))
	r.Expect(r.scrape("barkeep_bar_rollout_state")).To(And(
		HaveKeyWithValue("web shop Checking", 1.0), HaveKeyWithValue("web shop AwaitingDependency", 0.0)))
}
