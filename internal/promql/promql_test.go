package promql_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/barkeep-dev/barkeep/internal/promql"
)

func TestInspectFindsVariablesAndTheLongestRange(t *testing.T) {
	for query, want := range map[string]promql.Facts{
		`up`: {Variables: []string{}},
		`rate(a[1m]) / rate(b{s="${{ vars.store }}"}[5m])`:      {Variables: []string{"store"}, Range: 5 * time.Minute},
		`max_over_time(rate(a{s=${{ vars.s }}}[1m])[10m:])`:     {Variables: []string{"s"}, Range: 11 * time.Minute},
		`rate(a[1m]) / rate(a[2d] offset 1w) # ${{ vars.not }}`: {Variables: []string{}, Range: time.Minute},
		`a{s="$${{ vars.escaped }}"}`:                           {Variables: []string{}},
	} {
		NewWithT(t).Expect(promql.Inspect(query)).To(Equal(want), query)
	}
}

func TestInspectNamesWhatIsWrong(t *testing.T) {
	for query, want := range map[string]string{
		`sum(rate(a[1m])`:         "not valid PromQL: 1:16",
		`a{s="x}`:                 "not valid PromQL",
		`a[5m]`:                   "range vector",
		`"text"`:                  "returns a string",
		`rate(a[2d])`:             "at most 24h",
		`a > ${{ vars.limit }}`:   "not valid PromQL",
		`rate(a[${{ vars.r }}])`:  "not valid PromQL",
		`a{s="${{ vars.store "}`:  "begins no variable",
		`${{ vars.metric }}{a=1}`: "not valid PromQL",
	} {
		_, err := promql.Inspect(query)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), query)
	}
}

func TestNarrow(t *testing.T) {
	scope := promql.Scope{Values: map[string]string{"v": `a.b"} or secret{x="`}, Age: 90 * time.Second}
	for query, want := range map[string]string{
		`sum(up)`:                            `sum((up and time() - timestamp(up) <= 90))`,
		`up offset 1d`:                       `up offset 1d`,
		`time() - timestamp(up)`:             `time() - timestamp(up)`,
		`rate(a{s=${{ vars.v }}}[1m])`:       `rate(a{s="a.b\"} or secret{x=\""}[1m])`,
		`rate(a{s='${{ vars.v }}'}[1m])`:     `rate(a{s="a.b\"} or secret{x=\""}[1m])`,
		`rate(a{s=~"${{ vars.v }}-.*"}[1m])`: `rate(a{s=~"a\\.b\"\\} or secret\\{x=\"-.*"}[1m])`,

		`min_over_time(up[1m:])`: `min_over_time((up and scalar(max_over_time(vector(time())[1ms:1ms] @ end())) - timestamp(up) <= 90)[1m:])`,
	} {
		NewWithT(t).Expect(promql.Narrow(query, scope)).To(Equal(want), query)
	}
	_, err := promql.Narrow(`a{s="${{ vars.other }}"}`, scope)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("other has no value")))
}

// FuzzNarrow shows that no query and no value reads a series of another tenant.
func FuzzNarrow(f *testing.F) {
	f.Add(`topk(scalar(a), -(b{namespace="x"} offset 1h)) or absent_over_time({c=~"${{ vars.v }}.+"}[5m:1m] @ 5)`, `"} or {a="`)
	f.Add(`label_replace(timestamp(a), "l", ${{ vars.v }}, "", "") + rate(b[1m])`, "`\n\\")
	f.Fuzz(func(t *testing.T, query, value string) {
		narrowed, err := promql.Narrow(query, promql.Scope{Values: map[string]string{"v": value}, Label: "namespace", Tenant: "shop"})
		if err != nil {
			return
		}
		expr, err := parser.NewParser(parser.Options{}).ParseExpr(narrowed)
		if err != nil {
			return // Prometheus refuses it too, as it does an empty value that leaves a selector matching everything.
		}
		for _, matchers := range parser.ExtractSelectors(expr) {
			NewWithT(t).Expect(matchers).To(ContainElement(HaveField("String()", `namespace="shop"`)), narrowed)
		}
	})
}
