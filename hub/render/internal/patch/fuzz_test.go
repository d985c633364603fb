package patch

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// Any patch gives by the original rules what the library gives, and by the corrected ones too unless they are said to differ.
func FuzzPatch(f *testing.F) {
	for seed := range uint64(4) {
		_, patches := scenario(NewWithT(f), seed)
		f.Add(seed, patches[0])
	}
	f.Fuzz(func(t *testing.T, seed uint64, written []byte) {
		var changes object
		if utiljson.Unmarshal(written, &changes) != nil || changes == nil {
			return // The CRD admits only objects.
		}
		g := NewWithT(t)
		base, _ := scenario(g, seed)
		d, patches := Template(base), [][]byte{canonical.JSON(changes)}
		before, want := d.JSON(), releasedOrFailed(base, patches)
		g.Expect(applied(d, patches, Document.Original)).To(Equal(want), "%s\n%s", before, patches)
		if got := applied(d, patches, Document.Corrected); !d.RulesDiffer(patches) && want != failed {
			g.Expect(got).To(Equal(want), "%s\n%s", before, patches)
		}
		g.Expect(d.JSON()).To(Equal(before), "the base has changed")
	})
}

// releasedOrFailed is released for patches at which the library may panic.
func releasedOrFailed(template *corev1.PodTemplateSpec, patches [][]byte) (result string) {
	defer func() {
		if recover() != nil {
			result = failed
		}
	}()
	return released(template, patches)
}
