package bundle_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/internal/bundle"
)

// An archive gives what gzip reads in it, and only if that is whole and within the limit.
func FuzzExpand(f *testing.F) {
	archive := bundle.Compress([]byte("some manifests"))
	f.Add(archive, uint16(14))
	f.Add(archive, uint16(13))
	f.Add(archive[:len(archive)-1], uint16(14))
	f.Add(slices.Concat(archive, archive), uint16(100))
	f.Fuzz(func(t *testing.T, archive []byte, limit uint16) {
		g := NewWithT(t)
		var want []byte
		r, damage := gzip.NewReader(bytes.NewReader(archive))
		if damage == nil {
			want, damage = io.ReadAll(r)
		}
		got, err := bundle.Expand(archive, int(limit))
		g.Expect(err == nil).To(Equal(damage == nil && len(want) <= int(limit)), "%v", err)
		if err == nil {
			g.Expect(string(got)).To(Equal(string(want)))
		}
	})
}
