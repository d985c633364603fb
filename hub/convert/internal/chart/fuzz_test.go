package chart

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Helm's headers change only where an object is said to come from.
func FuzzHelmOutput(f *testing.F) {
	f.Add("app/templates/a.yaml", "{apiVersion: v1, kind: A, metadata: {name: a}}\n---\n{apiVersion: v1, kind: B, metadata: {name: b}}")
	f.Add("\x1b[2J", "a: [")
	f.Fuzz(func(t *testing.T, name, template string) {
		if strings.ContainsAny(name, "\r\n") || strings.Contains(template, "# Source: ") || text.Line(name) == "helm's output" {
			return
		}
		want, wantErr := input.Parse(text.Line(name), []byte(template), input.MaxSize)
		got, err := parse([]byte("---\n# Source: " + name + "\n" + template))
		g := NewWithT(t)
		g.Expect(err == nil).To(Equal(wantErr == nil), "%v", err)
		if err == nil {
			g.Expect(got).To(Equal(want))
		}
	})
}
