package render

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/internal/canonical"
)

func TestOnlyABarThatWasRenderedWronglyGetsANewRevision(t *testing.T) {
	_, configMaps := fixture(t)
	for name, bar := range releasedBars(t) {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			original, anew := capture(&bar.Spec, configMaps), NewRevision(&bar.Spec, configMaps)
			g.Expect(anew.Hash() != original.Hash()).To(Equal(strings.HasPrefix(name, "wrong-")))
			g.Expect(anew.OriginalHash()).To(Equal(original.Hash()))
			stored := parse[Revision](t, string(canonical.JSON(anew)))
			g.Expect(transcript(bar, stored)).To(Equal(transcript(bar, anew)))
		})
	}
}

func TestTheCorrectionComesWithTheNextEdit(t *testing.T) {
	g, bar := NewWithT(t), releasedBars(t)["wrong-order-of-variables"]
	running := capture(&bar.Spec, nil).Hash()
	known := func(hash string) bool { return hash == running }
	bar.Spec.Replicas = new(int32(5))
	g.Expect(RevisionFor(&bar.Spec, nil, known).Hash()).To(Equal(running), "scaling is no edit")
	bar.Spec.MinReadySeconds++
	g.Expect(RevisionFor(&bar.Spec, nil, known).MergeRules).To(Equal(CorrectedRules))
}
