package reasons

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestTheTableHasEveryReasonOfTheAPI(t *testing.T) {
	g := NewWithT(t)
	file, err := parser.ParseFile(token.NewFileSet(), "../../../apis/barkeep/v1alpha1/reasons.go", nil, 0)
	g.Expect(err).NotTo(HaveOccurred())
	var declared []string
	for node := range ast.Preorder(file) {
		if constant, ok := node.(*ast.ValueSpec); ok && strings.HasPrefix(constant.Names[0].Name, "Reason") {
			declared = append(declared, strings.Trim(constant.Values[0].(*ast.BasicLit).Value, `"`))
		}
	}
	g.Expect(slices.Collect(maps.Keys(table))).To(ConsistOf(declared))
}

func TestEveryMeaningIsWholeAndConsistent(t *testing.T) {
	g := NewWithT(t)
	for reason, m := range table {
		g.Expect([]any{m.Origin, m.Compliance, m.Rollout}).NotTo(ContainElement(BeZero()), reason)
		if m.Rollout == FailsAtOnce || m.Rollout == FailsAtDeadline {
			g.Expect(m.Compliance).To(Equal(api.NonCompliant), "%s fails a rollout", reason)
		}
		if m.Rollout == Passes {
			g.Expect(m.Compliance).To(Equal(api.Compliant), "%s passes a stage", reason)
		}
	}
	g.Expect(Of("InvalidImageName")).To(Equal(broken), "a container's own reason")
}
