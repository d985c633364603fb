package checks

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// judge returns a check's result after one more sample, which has a value for each series or else an error.
// One series past a limit fails it, whatever the others are.
func judge(check *api.Check, result api.CheckResult, values []float64, err error) api.CheckResult {
	inconclusive := func(why string) api.CheckResult {
		result.Outcome, result.Message = api.CheckInconclusive, text.Message(why)
		return result
	}
	const undefined = "the query returns NaN, as a ratio does while there are no requests"
	known := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	switch {
	case err != nil:
		return inconclusive(err.Error())
	case len(values) == 0:
		return inconclusive("the query finds no series with a sample since the cluster turned healthy")
	case len(known) == 0:
		return inconclusive(undefined)
	}
	worst := slices.MaxFunc(known, func(a, b float64) int { return cmp.Compare(check.Excess(a), check.Excess(b)) })
	result.Value, result.Message = format(check, worst), ""
	switch {
	case check.Excess(worst) > 0:
		result.Outcome = api.CheckFailed
		return result
	case len(known) < len(values):
		return inconclusive(undefined)
	}
	result.PassedSamples++
	result.Outcome = api.CheckMeasuring
	if result.PassedSamples >= check.SampleCount() {
		result.Outcome = api.CheckPassed
	}
	return result
}

// format returns a value in six digits, or in all if those would put it on the other side of a limit.
func format(check *api.Check, value float64) string {
	short := strconv.FormatFloat(value, 'g', 6, 64)
	rounded, _ := strconv.ParseFloat(short, 64) // It has just been formatted.
	if (check.Excess(rounded) > 0) != (check.Excess(value) > 0) {
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	return short
}
