// Package bundle stores many or large manifests compressed, and states how many and how large they may be.
package bundle

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// The limits of one Bar on one cluster.
const (
	MaxObjects        = 1000
	MaxSize           = 8 << 20
	MaxCompressedSize = 768 << 10
)

// A work within these limits keeps its manifests readable.
const (
	maxInlineObjects = 128
	maxInlineSize    = 32 << 10
)

// LargeSize is the stored size from which every write of a work is a burden on etcd.
const LargeSize = 16 << 10

// ErrTooLarge is the cause of every error about a limit.
var ErrTooLarge = errors.New("over the limit")

// Compress returns data in gzip format.
func Compress(data []byte) []byte {
	var archive bytes.Buffer
	w := gzip.NewWriter(&archive)
	_, _ = w.Write(data) // Writing to memory cannot fail.
	_ = w.Close()
	return archive.Bytes()
}

// Expand returns the content of a gzip archive. It checks the whole archive, and that the content is
// within limit bytes, before it keeps any of it.
func Expand(archive []byte, limit int) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("not a gzip archive: %w", err)
	}
	size, err := io.Copy(io.Discard, io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("the gzip archive is damaged: %w", err)
	}
	if size > int64(limit) {
		return nil, fmt.Errorf("the archive's content is %w of %d KiB", ErrTooLarge, limit>>10)
	}
	if err := r.Reset(bytes.NewReader(archive)); err != nil {
		return nil, err
	}
	content := make([]byte, size)
	_, err = io.ReadFull(r, content)
	return content, err
}

// Manifests returns a work's manifests, whether it is compressed or not.
func Manifests(spec *api.WorkSpec) ([]api.Manifest, error) {
	if len(spec.Compressed) == 0 {
		return spec.Manifests, nil
	}
	content, err := Expand(spec.Compressed, MaxSize)
	if err != nil {
		return nil, fmt.Errorf("spec.compressed: %w", err)
	}
	var manifests []api.Manifest
	if err := json.Unmarshal(content, &manifests); err != nil {
		return nil, fmt.Errorf("spec.compressed: %w", err)
	}
	if len(manifests) > MaxObjects {
		return nil, fmt.Errorf("spec.compressed: %d objects are %w of %d", len(manifests), ErrTooLarge, MaxObjects)
	}
	return manifests, nil
}

// Pack compresses a work's manifests if they are many or large. It refuses those past the limits.
func Pack(spec *api.WorkSpec) error {
	count, size := len(spec.Manifests), StoredSize(spec)
	if count <= maxInlineObjects && size <= maxInlineSize || len(spec.Compressed) > 0 {
		return nil
	}
	if count > MaxObjects {
		return fmt.Errorf("%d objects are %w of %d", count, ErrTooLarge, MaxObjects)
	}
	raws := make([][]byte, count)
	for i, manifest := range spec.Manifests {
		raws[i] = manifest.Raw
	}
	content := fmt.Appendf(nil, "[%s]", bytes.Join(raws, []byte(",")))
	if len(content) > MaxSize {
		return tooLarge("the manifests", len(content), MaxSize)
	}
	archive := Compress(content)
	if len(archive) > MaxCompressedSize {
		return tooLarge("the compressed manifests", len(archive), MaxCompressedSize)
	}
	spec.Manifests, spec.Compressed = nil, archive
	return nil
}

func tooLarge(what string, size, limit int) error {
	return fmt.Errorf("%s are %d KiB, %w of %d KiB", what, (size+1023)>>10, ErrTooLarge, limit>>10)
}

// StoredSize returns the size of a work's manifests, compressed if they are, and of its envelopes.
func StoredSize(spec *api.WorkSpec) int {
	size := len(spec.Compressed) + sealedSize(spec)
	for _, manifest := range spec.Manifests {
		size += len(manifest.Raw)
	}
	return size
}

// Fingerprint identifies a work's manifests as they are stored, without decoding them.
func Fingerprint(spec *api.WorkSpec) [sha256.Size]byte {
	sum := sha256.New()
	for _, manifest := range spec.Manifests {
		sum.Write(manifest.Raw)
		sum.Write([]byte{','})
	}
	sum.Write([]byte{0})
	sum.Write(spec.Compressed)
	return [sha256.Size]byte(sum.Sum(nil))
}

// Large reports whether a work is one whose status should be written seldom.
func Large(spec *api.WorkSpec) bool { return len(spec.Compressed)+sealedSize(spec) > LargeSize }

func sealedSize(spec *api.WorkSpec) int {
	size := 0
	for i := range spec.Secrets {
		size += len(spec.Secrets[i].Ciphertext)
	}
	return size
}
