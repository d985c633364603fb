package checks

import (
	"errors"
	"math"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestJudgeOneSample(t *testing.T) {
	atMost, atLeast := api.Check{Max: new(1.0)}, api.Check{Min: new(1.0)}
	between := api.Check{Min: new(1.0), Max: new(5.0)}
	nan, inf := math.NaN(), math.Inf(1)
	for name, c := range map[string]struct {
		check   api.Check
		values  []float64
		outcome api.CheckOutcome
		value   string
	}{
		"at the maximum":           {atMost, []float64{1}, api.CheckPassed, "1"},
		"at the minimum":           {atLeast, []float64{1}, api.CheckPassed, "1"},
		"a hair above":             {atMost, []float64{1.0000001}, api.CheckFailed, "1.0000001"},
		"below":                    {atLeast, []float64{0.123456789}, api.CheckFailed, "0.123457"},
		"nearest to either limit":  {between, []float64{3, 4.5, 2}, api.CheckPassed, "4.5"},
		"furthest past either":     {between, []float64{6, -3, 3}, api.CheckFailed, "-3"},
		"one bad series of many":   {atMost, []float64{0, 2, 0}, api.CheckFailed, "2"},
		"infinity above a maximum": {between, []float64{inf}, api.CheckFailed, "+Inf"},
		"infinity below a minimum": {atLeast, []float64{-inf}, api.CheckFailed, "-Inf"},
		"infinity on an open side": {atLeast, []float64{inf}, api.CheckPassed, "+Inf"},
		"no series":                {atMost, nil, api.CheckInconclusive, ""},
		"NaN":                      {atMost, []float64{nan}, api.CheckInconclusive, ""},
		"NaN beside a good series": {atMost, []float64{nan, 0}, api.CheckInconclusive, "0"},
		"NaN beside a bad series":  {atMost, []float64{nan, 2}, api.CheckFailed, "2"},
		"no limit":                 {api.Check{}, []float64{0}, api.CheckFailed, "0"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			c.check.Samples = 1
			result := judge(&c.check, api.CheckResult{}, c.values, nil)
			g.Expect(result).To(And(HaveField("Outcome", c.outcome), HaveField("Value", c.value)))
			g.Expect(result.PassedSamples == 1).To(Equal(c.outcome == api.CheckPassed))
			g.Expect(result.Message != "").To(Equal(c.outcome == api.CheckInconclusive))
		})
	}
}

func TestPassedSamplesOutlastAGap(t *testing.T) {
	g, check := NewWithT(t), &api.Check{Max: new(1.0), Samples: 2}
	result := judge(check, api.CheckResult{}, []float64{0.5}, nil)
	g.Expect(result).To(Equal(api.CheckResult{Outcome: api.CheckMeasuring, PassedSamples: 1, Value: "0.5"}))
	result = judge(check, result, nil, errors.New("down"))
	g.Expect(result).To(Equal(api.CheckResult{Outcome: api.CheckInconclusive, PassedSamples: 1, Value: "0.5", Message: "down"}))
	result = judge(check, result, []float64{0}, nil)
	g.Expect(result).To(Equal(api.CheckResult{Outcome: api.CheckPassed, PassedSamples: 2, Value: "0"}))
}

// The hub would refuse the whole report for a longer one.
func TestAMessageFitsItsField(t *testing.T) {
	result := judge(&api.Check{}, api.CheckResult{}, nil, errors.New(strings.Repeat("long\n", 500)))
	NewWithT(t).Expect(len(result.Message)).To(BeNumerically("<=", 512))
}
