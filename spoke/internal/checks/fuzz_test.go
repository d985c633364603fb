package checks

import (
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// The sources that are kept are HTTP addresses with no password, and read the same when they are written out.
func FuzzSources(f *testing.F) {
	f.Add(" a=http://a.example:9090 ,, b=https://b.example/prom tenantLabel=namespace\r\nc=http://c.example")
	f.Add("a=http://a.example,tenantLabel=ns,b=http://me:secret@b.example,c=http://c.example,c=x")
	f.Fuzz(func(t *testing.T, value string) {
		g := NewWithT(t)
		sources, _ := ParseSources(value)
		var entries []string
		for name, s := range sources.byName {
			g.Expect(s.address).To(MatchRegexp(`^(?i)https?://[^/?#@]+([/?#]|$)`))
			entry := name + "=" + s.address
			if s.tenantLabel != "" {
				entry += " tenantLabel=" + s.tenantLabel
			}
			entries = append(entries, entry)
		}
		g.Expect(ParseSources(strings.Join(entries, ","))).To(Equal(Sources{byName: sources.byName}))
	})
}

// A sample fails exactly if a value is past a limit, and the value that is shown is past it too.
func FuzzLimits(f *testing.F) {
	f.Add(0.0, 0.01, 0.010000001, math.NaN())
	f.Add(-math.MaxFloat64, math.MaxFloat64, math.Inf(1), 0.0)
	f.Add(1.0000001, 2.0, 1.0000002, 2.0)
	f.Fuzz(func(t *testing.T, lowest, highest, a, b float64) {
		if _, err := json.Marshal([]float64{lowest, highest}); err != nil {
			return // No Bar has such a limit.
		}
		g, past := NewWithT(t), func(value float64) bool { return value < lowest || value > highest }
		result := judge(&api.Check{Min: &lowest, Max: &highest}, api.CheckResult{}, []float64{a, b}, nil)
		g.Expect(result.Outcome == api.CheckFailed).To(Equal(past(a) || past(b)))
		g.Expect(result.PassedSamples == 1).To(Equal(!past(a) && !past(b) && !math.IsNaN(a) && !math.IsNaN(b)))
		if shown, err := strconv.ParseFloat(result.Value, 64); err == nil {
			g.Expect(past(shown)).To(Equal(result.Outcome == api.CheckFailed))
		}
	})
}

// recorded answers without a connection.
type recorded struct{ http.Handler }

func (r recorded) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	r.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

// Whatever a source answers, it gives numbers only with a status of success, and otherwise one short line.
func FuzzReply(f *testing.F) {
	f.Add(uint16(0), success("vector", `[{"metric": {"a": "b"}, "value": [1, "0.5"]}, null]`))
	f.Add(uint16(0), success("scalar", `[1, "NaN"]`))
	f.Add(uint16(200), `{"status": "error", "errorType": "bad_data", "error": "\u001b[2J\n"}`)
	f.Add(uint16(302), "<html>")
	f.Fuzz(func(t *testing.T, status uint16, body string) {
		g, code := NewWithT(t), http.StatusOK+int(status%400)
		server, err := promapi.NewClient(promapi.Config{Address: "http://source.invalid", RoundTripper: recorded{reply(code, body)}})
		g.Expect(err).NotTo(HaveOccurred())
		value, _, err := promv1.NewAPI(server).Query(t.Context(), "up", time.Time{})
		if err != nil {
			g.Expect(describe(err)).To(Equal(text.Message(describe(err))))
		} else if values, _ := numbers(value); len(values) > 0 {
			g.Expect(code).To(BeNumerically("<", http.StatusMultipleChoices))
		}
	})
}
