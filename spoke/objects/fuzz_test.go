package objects

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/bundle"
)

// A work reads the same compressed or not. One without a level holds only objects of its source's namespace.
func FuzzParse(f *testing.F) {
	const service = `{"apiVersion":"v1","kind":"Service","metadata":{"name":"a","namespace":"shop"}}`
	f.Add([]byte("["+service+"]"), false)
	f.Add([]byte("["+service+`,{"apiVersion":"a.b/v1","kind":"C","metadata":{"name":"c","annotations":{"barkeep.dev/step":"-1"}}}]`), true)
	f.Add([]byte("[null,"+service+"]"), true)
	f.Fuzz(func(t *testing.T, list []byte, levelled bool) {
		g := NewWithT(t)
		plain := api.WorkSpec{Source: api.Source{Kind: api.SourceBar, Namespace: "shop", Name: "fuzzed"}}
		if levelled {
			plain.Level = api.LevelCluster
		}
		packed := plain
		packed.Compressed = bundle.Compress(list)
		defer Unload(packed.Source.WorkName())
		got, err := Parse(&packed)
		if json.Unmarshal(list, &plain.Manifests) != nil || len(plain.Manifests) > bundle.MaxObjects {
			g.Expect(err).To(HaveOccurred())
			return
		}
		want, wantErr := Parse(&plain)
		g.Expect(err == nil).To(Equal(wantErr == nil))
		g.Expect(got).To(HaveLen(len(want)))
		for i, m := range got {
			g.Expect(m.ObjectRef).To(Equal(want[i].ObjectRef))
			g.Expect(m.Hash).To(Equal(want[i].Hash))
			g.Expect(levelled || m.Object.GetNamespace() == "shop").To(BeTrue())
		}
	})
}
