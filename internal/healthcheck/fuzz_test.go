package healthcheck

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Whatever the expression, its error or its result is one short line that holds none of the object's values.
func FuzzExpression(f *testing.F) {
	f.Add(`status.conditions.exists(c, c.type == "Ready" && c.status == "True")`)
	f.Add(`status[data.password] || int(data.password) > 0`)
	f.Add("data.password.matches('(') \x1b")
	f.Add("type(data.password.split('')[99]) == string // \u202e")
	const password = "hunter2hunter2"
	obj := &unstructured.Unstructured{Object: map[string]any{
		"data":   map[string]any{"password": password},
		"status": map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True"}}},
	}}
	f.Fuzz(func(t *testing.T, expression string) {
		g := NewWithT(t)
		var message string
		if set, err := Compile([]api.HealthCheck{current(expression)}); err != nil {
			message = err.Error()
			g.Expect(message).To(HavePrefix("spec.healthChecks[0].current: "))
		} else {
			message = set.For(widget).Evaluate(obj).Message
		}
		g.Expect(message).To(Equal(text.Line(message)))
		g.Expect(len(message)).To(BeNumerically("<", 1024))
		if !strings.Contains(expression, password) {
			g.Expect(message).NotTo(ContainSubstring(password))
		}
	})
}
