package preview

import (
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/hub/render"
)

// A string fits the way in which it was written, whatever its text and its value.
func FuzzFits(f *testing.F) {
	f.Add(`(a.*) ${{ vars.x }} $${{ vars.y }}\E`, "b\n[")
	f.Fuzz(func(t *testing.T, text, value string) {
		if !utf8.ValidString(text) || len(text) > 1024 {
			return
		}
		written := render.Written(text)
		filled := written.With(func(string) string { return value })
		NewWithT(t).Expect(wording{written: []render.Written{written}}.fits(filled, written)).To(BeTrue(), filled)
	})
}
