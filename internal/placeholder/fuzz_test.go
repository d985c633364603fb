package placeholder_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/internal/placeholder"
)

// A document is filled as its strings are, and with exactly the variables that Uses names.
func FuzzFill(f *testing.F) {
	f.Add(`a ${{ vars.x }} $${{ vars.y }} ${{vars.z}}`, `", "b": "${{ vars.x }}`)
	f.Add("\\${{ vars.x }}<\n$$${{ vars.x }}", `\`)
	f.Add(`${{ vars.x } ${{ vars. }}`, "$1")
	f.Fuzz(func(t *testing.T, written, value string) {
		g := NewWithT(t)
		written, value = string([]rune(written)), string([]rune(value)) // As JSON brings them.
		document, _ := json.Marshal(map[string]string{"a": written})
		uses, err := placeholder.Uses(document)
		g.Expect(err == nil).To(Equal(placeholder.CheckText(written) == nil))
		if err != nil {
			return
		}
		var asked []placeholder.Use
		filled := placeholder.Fill(document, func(name string) string {
			asked = append(asked, placeholder.Use{Name: name, Path: []string{"a"}})
			return value
		})
		g.Expect(asked).To(Equal(uses))
		var got map[string]string
		g.Expect(json.Unmarshal(filled, &got)).To(Succeed())
		g.Expect(got).To(Equal(map[string]string{"a": placeholder.FillText(written, func(string) string { return value })}))
	})
}
