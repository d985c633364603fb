package input

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
)

// What is read of any file has a kind and a name, and reads the same when it is written as JSON.
func FuzzParse(f *testing.F) {
	f.Add([]byte("apiVersion: v1\nkind: A\nmetadata: &m {name: a}\nspec: {<<: *m, 1: 1e3, b: !!binary /w==}\n---\n"))
	f.Add([]byte(`{"apiVersion":"v1","kind":"AList","items":[{"metadata":{"name":"a"}}]} []`))
	f.Add([]byte("\xff\xfea\x00:\x00 \x00*\x00b\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		g := NewWithT(t)
		objects, err := Parse("file", data, 1<<16)
		if err != nil {
			g.Expect(err).To(Or(MatchError(ErrTooLarge), MatchError(ContainSubstring("file"))))
			return
		}
		for _, obj := range objects {
			g.Expect([]string{obj.GetAPIVersion(), obj.GetKind(), obj.GetName()}).NotTo(ContainElement(""))
			written, err := json.Marshal(obj.Object)
			g.Expect(err).NotTo(HaveOccurred())
			again, err := Parse("file", written, MaxSize)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(again).To(HaveLen(1))
			g.Expect(json.Marshal(again[0].Object)).To(MatchJSON(written))
		}
	})
}
