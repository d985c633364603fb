package keyring

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"
)

// The keys that are read from a Secret are read again after they have been stored.
func FuzzRing(f *testing.F) {
	f.Add("20260101T000000.000001Z", make([]byte, 32))
	f.Add("20260101T000000,000000Z", bytes.Repeat([]byte{0xff}, 32))
	f.Add("README", []byte("a"))
	f.Fuzz(func(t *testing.T, name string, stored []byte) {
		g := NewWithT(t)
		r := parse(map[string][]byte{name: stored, start.Format(nameLayout): bytes.Repeat([]byte{1}, 32)})
		again := parse(r.data())
		g.Expect(again).To(And(Not(BeEmpty()), HaveLen(len(r))))
		for i, k := range r {
			g.Expect(again[i].Public).To(Equal(k.Public))
			g.Expect(again[i].made).To(BeTemporally("==", k.made))
		}
	})
}
