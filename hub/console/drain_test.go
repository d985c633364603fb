package console

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/hub/internal/drain"
)

func TestDrainProgressTellsEachChangeOnceAndAsText(t *testing.T) {
	g, progress := NewWithT(t), DrainProgress{}
	r := &drain.Report{Cluster: "edge", Bars: []drain.Bar{
		{Namespace: "shop", Name: "api", State: drain.Blocked, Message: "stalled\x1b[2J\nhere"},
		{Namespace: "shop", Name: "web", State: drain.Moving, Total: 6, Count: 2, ReadyHere: 2, ReadyElsewhere: 4},
	}}
	g.Expect(progress.Changes(r) + DrainPreview(r) + DrainResult(r, false)).NotTo(Or(ContainSubstring("\x1b"), ContainSubstring("\nhere")))
	g.Expect(progress.Changes(r)).To(BeEmpty())
	r.Bars[1].ReadyElsewhere = 5
	g.Expect(progress.Changes(r)).To(Equal("shop/web Moving: 2 wanted and 2 ready on edge, 5/6 ready elsewhere\n"))
}
