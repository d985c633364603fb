package pins_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/hub/internal/pins"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Pins that can be read can be written again, as `barkeep rollout pin` does with those of other clusters.
func FuzzPins(f *testing.F) {
	f.Add("shop1, shop2")
	f.Add("- {cluster: shop1, reason: <audit>, until: 2030-01-02T15:04:05.5+01:00}")
	f.Add(`[{cluster: a, until: "2030-01-02T15:04:05+24:00"}, {cluster: b}]`)
	f.Add(`[{cluster: a, reason: "\x7f \x85 \x9f \ufeff \ufffe \uffff"}]`)
	f.Fuzz(func(t *testing.T, value string) {
		g := NewWithT(t)
		all, err := of(value)
		if err != nil {
			g.Expect(err.Error()).To(Equal(text.Line(err.Error())))
			return
		}
		again, err := of(pins.Format(all))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again).To(HaveLen(len(all)))
		for i, pin := range all {
			g.Expect(again[i]).To(And(HaveField("Cluster", pin.Cluster), HaveField("Reason", pin.Reason)))
			g.Expect(again[i].Until).To(BeTemporally("==", pin.Until))
			g.Expect(pin.String()).To(Equal(text.Line(pin.String())))
		}
	})
}
