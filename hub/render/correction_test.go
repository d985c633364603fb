package render

import (
	"os"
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

// Revisions with the corrected rules are stored too, so a change to these files restarts pods at an upgrade.
func TestCorrectedRevisionsArePinned(t *testing.T) {
	for name, bar := range releasedBars(t) {
		revision := NewRevision(&bar.Spec, nil)
		if revision.MergeRules == OriginalRules {
			continue
		}
		g, path, got := NewWithT(t), "testdata/corrected/"+name+".golden", transcript(bar, revision)
		if *update {
			g.Expect(os.WriteFile(path, []byte(got), 0o644)).To(Succeed())
		}
		want, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(got).To(Equal(string(want)), path)
	}
}
