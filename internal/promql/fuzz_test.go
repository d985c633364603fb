package promql_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/barkeep-dev/barkeep/internal/promql"
)

// An accepted query looks back as far as Inspect says, and needs no other variables than it names.
func FuzzInspect(f *testing.F) {
	f.Add(`max_over_time(rate(a{b="${{ vars.v }}"}[5m])[1h:1m]) / rate(c[30d] offset 1h)`)
	f.Add(`max_over_time(rate(a[200y])[200y:1y])`)
	f.Add(`max_over_time(max_over_time(a[200y:1y])[200y:1y])`)
	f.Fuzz(func(t *testing.T, query string) {
		facts, err := promql.Inspect(query)
		if err != nil {
			return
		}
		g, values := NewWithT(t), map[string]string{}
		for _, name := range facts.Variables {
			values[name] = "x"
		}
		g.Expect(promql.Narrow(query, promql.Scope{Values: values})).Error().NotTo(HaveOccurred())
		g.Expect(facts.Range).To(BeNumerically("<=", promql.MaxRange))
		// Of timestamp, only the time of a sample is asked.
		if expr, err := parser.NewParser(parser.Options{}).ParseExpr(query); err == nil && !strings.Contains(query, "timestamp") {
			g.Expect(facts.Range.Seconds()).To(BeNumerically("~", max(0, secondsBack(expr)), 1e-6))
		}
	})
}

// secondsBack adds up the ranges around each selector that is about the present, and returns the greatest sum.
func secondsBack(node parser.Node) float64 {
	const past = -1e300
	back, deepest := 0.0, past
	switch e := node.(type) {
	case *parser.VectorSelector:
		if e.OriginalOffset == 0 && e.Timestamp == nil {
			return 0
		}
	case *parser.MatrixSelector:
		back = e.Range.Seconds()
	case *parser.SubqueryExpr:
		if back = e.Range.Seconds(); e.OriginalOffset != 0 || e.Timestamp != nil {
			return past
		}
	}
	for _, child := range parser.Children(node) {
		deepest = max(deepest, secondsBack(child))
	}
	return back + deepest
}
