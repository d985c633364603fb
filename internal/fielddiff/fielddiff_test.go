package fielddiff

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestBetween(t *testing.T) {
	for name, tc := range map[string]struct {
		before, after string
		want          []string
	}{
		"equal":           {"{a: [1]}", "{a: [1]}", nil},
		"keys":            {"{a: 1, b: {c: 1}}", "{a: 2, d: {e: 1}}", []string{"a", "b", "d"}},
		"labels":          {"{m: {}}", "{m: {labels: {a: b}}}", []string{"m.labels.a"}},
		"an empty map":    {"{}", "{emptyDir: {}}", []string{"emptyDir"}},
		"items by index":  {"{a: [p, q]}", "{a: [p, r]}", []string{"a[1]"}},
		"a longer list":   {"{a: [p]}", "{a: [p, q]}", []string{"a"}},
		"items by name":   {"{a: [{name: p, v: 1}]}", "{a: [{name: o}, {name: p, v: 2}]}", []string{"a[o]", "a[p].v"}},
		"reordered names": {"{a: [{name: p}, {name: q}]}", "{a: [{name: q}, {name: p}]}", []string{"a"}},
		"repeated names":  {"{a: [{name: p, v: 1}, {name: p}]}", "{a: [{name: p, v: 2}, {name: p}]}", []string{"a[0].v"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var before, after any
			g.Expect(yaml.Unmarshal([]byte(tc.before), &before)).To(Succeed())
			g.Expect(yaml.Unmarshal([]byte(tc.after), &after)).To(Succeed())
			var paths []string
			for _, change := range Between(before, after) {
				paths = append(paths, change.Path)
			}
			g.Expect(paths).To(Equal(tc.want))
		})
	}
}
