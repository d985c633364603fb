package kinds_test

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// An accepted annotation either asks for nothing, or is a directive's and asks for what it says.
func FuzzDirectives(f *testing.F) {
	f.Add(api.AnnotationStep, "-007")
	f.Add(api.AnnotationStep, "4294967297")
	f.Add(api.AnnotationOnRemove, "Keep")
	f.Add(api.AnnotationOnChange, "Recreate")
	f.Add("barkeep.io/Steps", "1")
	f.Fuzz(func(t *testing.T, key, value string) {
		got, err := kinds.Directives(kinds.Traits{}, map[string]string{key: value})
		if err != nil {
			return
		}
		g, want := NewWithT(t), kinds.Directive{}
		switch key {
		case api.AnnotationStep:
			g.Expect(strconv.ParseFloat(value, 64)).To(And(BeNumerically("==", got.Step), BeNumerically("~", 0, 1e6)))
			want.Step = got.Step
		case api.AnnotationOnRemove:
			g.Expect(value).To(BeElementOf("Keep", "Delete"))
			want.OnRemove = api.RemovalPolicy(value)
		case api.AnnotationOnChange:
			g.Expect(value).To(Equal("Recreate"))
			want.Recreate = true
		}
		g.Expect(got).To(Equal(want))
	})
}
