package render

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/barkeep-dev/barkeep/internal/bundle"
)

// A file in resourcesFrom makes the same revision with gzip as without, and storing it keeps its hash.
func FuzzResourcesFrom(f *testing.F) {
	f.Add([]byte("{apiVersion: v1, kind: Service, metadata: {name: a}}\n---\n{apiVersion: a.b/v1, kind: C, metadata: {name: c}, d: 1e30}"))
	f.Add([]byte(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"<":"\u2028${{ vars.cluster }}"}}`))
	f.Add([]byte("a: &a [*a]"))
	bar := barOf(f, "resourcesFrom: [{configMap: all}]")
	revisionOf := func(key string, data []byte) *Revision {
		source := hubConfig("all", nil)
		source.BinaryData = map[string][]byte{key: data}
		return NewRevision(&bar.Spec, []corev1.ConfigMap{source})
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		g, r := NewWithT(t), revisionOf("all.yaml", data)
		g.Expect(revisionOf("all.yaml.gz", bundle.Compress(data)).Hash()).To(Equal(r.Hash()))
		if Validate(bar, r) != nil {
			return
		}
		g.Expect(r.ResourcesFrom).NotTo(BeEmpty())
		stored, err := DecodeRevision(r.Encode())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(stored.Hash()).To(Equal(r.Hash()))
	})
}

// Whatever a ControllerRevision holds, it is refused or is a revision that keeps its hash when it is stored again.
func FuzzDecodeRevision(f *testing.F) {
	bar, configMaps := fixture(f)
	for _, compress := range []bool{false, true} {
		f.Add(NewRevision(&bar.Spec, configMaps).Encode(), compress)
		f.Add([]byte(`{"resourcesFrom":[{"kind":"A", "apiVersion":"v1"}]}`), compress)
		f.Add([]byte(`{"resourcesFrom":[null,null]}`), compress)
	}
	f.Fuzz(func(t *testing.T, stored []byte, compress bool) {
		if compress {
			stored = encode(envelope{Compressed: bundle.Compress(stored)})
		}
		r, err := DecodeRevision(stored)
		if err != nil {
			return
		}
		g := NewWithT(t)
		again, err := DecodeRevision(r.Encode())
		g.Expect(err).NotTo(HaveOccurred())
		// Only the readable form is respelled, so a spelling that the hub never writes may change once.
		if compress {
			r = again
			again, err = DecodeRevision(r.Encode())
			g.Expect(err).NotTo(HaveOccurred())
		}
		g.Expect(again.Hash()).To(Equal(r.Hash()))
	})
}
