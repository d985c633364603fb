// Package promql reads a check's query, and narrows it to one cluster, one tenant and one revision.
// It works on the parsed query, so no value can change what the query does.
package promql

import (
	"fmt"
	"math"
	"regexp"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/barkeep-dev/barkeep/internal/placeholder"
)

// MaxRange is how far back a query may look without an offset.
const MaxRange = 24 * time.Hour

// Facts is what a query needs.
type Facts struct {
	// Variables are those that it uses, in name order.
	Variables []string
	// Range is how far back it looks from the present. A selector with an offset or an @ asks for the past, and adds nothing.
	Range time.Duration
}

// Inspect checks a query, and returns what it needs.
func Inspect(query string) (Facts, error) {
	expr, err := parse(query)
	if err != nil {
		return Facts{}, err
	}
	names := sets.New[string]()
	n := &narrowing{value: func(name string) string { names.Insert(name); return "" }}
	if n.narrow(expr, 0, false); n.longest > MaxRange {
		return Facts{}, fmt.Errorf("it looks back %s, and would wait as long for its first sample: use a range of at most 24h", n.longest)
	}
	return Facts{Variables: sets.List(names), Range: n.longest}, nil
}

// Scope is what a query is narrowed to.
type Scope struct {
	// Values are the cluster's, by variable.
	Values map[string]string
	// Age is how old a sample may be. The caller must wait until it is at least the query's Range.
	Age time.Duration
	// Label, if set, must have the value Tenant in every series that the query reads.
	Label, Tenant string
}

// Narrow returns the query to send.
func Narrow(query string, scope Scope) (string, error) {
	expr, err := parse(query)
	if err != nil {
		return "", err
	}
	n := &narrowing{Scope: scope, value: func(name string) string {
		value, found := scope.Values[name]
		if !found {
			err = fmt.Errorf("the variable %s has no value on this cluster: set it on the ManagedCluster, or give it a default", name)
		}
		return value
	}}
	narrowed := n.narrow(expr, 0, false).String()
	return narrowed, err
}

// tokens splits a query into strings, comments and the text between them.
var tokens = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`|#.*|([^\"'`#]+)")

// parse reads a query. A placeholder outside a string is read as a string of its own.
func parse(query string) (parser.Expr, error) {
	if err := placeholder.CheckText(query); err != nil {
		return nil, err
	}
	quote := func(name string) string { return `"${{ vars.` + name + ` }}"` }
	query = tokens.ReplaceAllStringFunc(query, func(token string) string {
		if between := tokens.FindStringSubmatch(token)[1]; between != "" {
			return placeholder.FillText(token, quote)
		}
		return token
	})
	expr, err := parser.NewParser(parser.Options{}).ParseExpr(query)
	if err != nil {
		return nil, fmt.Errorf("it is not valid PromQL: %w", err)
	}
	if kind := expr.Type(); kind != parser.ValueTypeVector && kind != parser.ValueTypeScalar {
		return nil, fmt.Errorf("it returns a %s, which no limit applies to: make it return numbers, as rate(errors[1m]) does",
			parser.DocumentedType(kind))
	}
	return expr, nil
}

// narrowing is one walk through a query.
type narrowing struct {
	Scope
	value func(name string) string
	// longest is the longest range so far.
	longest time.Duration
}

// narrow returns an expression within the scope. It changes the one that it is given. back is how far the subqueries
// around it look back, and past is true if one of them has an offset or an @.
func (n *narrowing) narrow(expr parser.Expr, back time.Duration, past bool) parser.Expr {
	switch e := expr.(type) {
	case *parser.StringLiteral:
		e.Val = placeholder.FillText(e.Val, n.value)
	case *parser.VectorSelector:
		if n.selector(e, back, past) {
			return n.recent(e, back > 0)
		}
	case *parser.MatrixSelector:
		n.selector(e.VectorSelector.(*parser.VectorSelector), further(back, e.Range), past)
	case *parser.SubqueryExpr:
		e.Expr = n.narrow(e.Expr, further(back, e.Range), past || e.OriginalOffset != 0 || e.Timestamp != nil)
	case *parser.Call:
		for i, arg := range e.Args {
			// The time of a sample is what timestamp asks for, however old that is.
			_, plain := arg.(*parser.VectorSelector)
			e.Args[i] = n.narrow(arg, back, past || plain && e.Func.Name == "timestamp")
		}
	case *parser.AggregateExpr:
		e.Expr, e.Param = n.narrow(e.Expr, back, past), n.narrow(e.Param, back, past)
	case *parser.BinaryExpr:
		e.LHS, e.RHS = n.narrow(e.LHS, back, past), n.narrow(e.RHS, back, past)
	case *parser.ParenExpr:
		e.Expr = n.narrow(e.Expr, back, past)
	case *parser.UnaryExpr:
		e.Expr = n.narrow(e.Expr, back, past)
	}
	return expr
}

// further adds two ranges. A sum that would overflow is the longest duration, so that it stays over the limit.
func further(back, more time.Duration) time.Duration { return back + min(more, math.MaxInt64-back) }

// selector gives a selector its values and its tenant, and reports whether it is about the present.
func (n *narrowing) selector(s *parser.VectorSelector, back time.Duration, past bool) bool {
	for i, m := range s.LabelMatchers {
		value := n.value
		if m.Type == labels.MatchRegexp || m.Type == labels.MatchNotRegexp {
			value = func(name string) string { return regexp.QuoteMeta(n.value(name)) }
		}
		s.LabelMatchers[i] = &labels.Matcher{Type: m.Type, Name: m.Name, Value: placeholder.FillText(m.Value, value)}
	}
	if n.Label != "" {
		s.LabelMatchers = append(s.LabelMatchers, &labels.Matcher{Type: labels.MatchEqual, Name: n.Label, Value: n.Tenant})
	}
	if past || s.OriginalOffset != 0 || s.Timestamp != nil {
		return false
	}
	n.longest = max(n.longest, back)
	return true
}

// recent returns a selector without the samples that are too old. Prometheus would go back five minutes for one.
// The age is taken by its clock, so that the agent's need not agree.
func (n *narrowing) recent(s *parser.VectorSelector, inSubquery bool) parser.Expr {
	now := call("time")
	if inSubquery {
		// There time() is that of each step. This subquery has one step, at the time of the whole query.
		present := &parser.SubqueryExpr{Expr: call("vector", now), Range: time.Millisecond, Step: time.Millisecond, StartOrEnd: parser.END}
		now = call("scalar", call("max_over_time", present))
	}
	age := &parser.BinaryExpr{Op: parser.SUB, LHS: now, RHS: call("timestamp", s)}
	young := &parser.BinaryExpr{Op: parser.LTE, LHS: age, RHS: &parser.NumberLiteral{Val: n.Age.Truncate(time.Millisecond).Seconds()}}
	return &parser.ParenExpr{Expr: &parser.BinaryExpr{Op: parser.LAND, LHS: s, RHS: young}}
}

func call(function string, args ...parser.Expr) parser.Expr {
	return &parser.Call{Func: parser.MustGetFunction(function), Args: args}
}
