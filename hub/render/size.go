package render

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// MaxSize bounds the manifests of one Bar on one cluster, in bytes as their author counts them.
const MaxSize = 512 << 10

// MaxRevisionSize bounds a revision, in bytes as its author counts them.
const MaxRevisionSize = 1 << 20

// maxObjects is the most manifests that a BarWork holds.
const maxObjects = 128

// maxStoredSize bounds manifests and revisions as the JSON that an API server stores. etcd takes
// 1,536 KiB by default, and the rest is for the object's metadata, status and inventory.
const maxStoredSize = 1408 << 10

// whyLarger explains a stored size.
const whyLarger = "since JSON takes six bytes for each <, > and &"

func checkSize(objects []Object) error {
	if len(objects) > maxObjects {
		return fmt.Errorf("the Bar renders to %d objects, over the limit of %d: refer to fewer ConfigMaps", len(objects), maxObjects)
	}
	stored, heaviest := total(objects, func(obj Object) int { return len(obj.JSON) })
	if stored <= MaxSize {
		return nil
	}
	size, largest := total(objects, Object.size)
	switch {
	case size > MaxSize:
		return fmt.Errorf("the rendered size is %d KiB, over the limit of %d KiB: start by shrinking %s, which is %d KiB",
			kib(size), MaxSize>>10, largest.ObjectRef, largest.size()>>10)
	case stored > maxStoredSize:
		return fmt.Errorf("the rendered size is %d KiB, but %d KiB as stored, %s, and at most %d KiB can be stored: "+
			"shrink %s, or move its text to binaryData", kib(size), kib(stored), whyLarger, maxStoredSize>>10, heaviest.ObjectRef)
	}
	return nil
}

func total(objects []Object, measure func(Object) int) (sum int, largest Object) {
	sizes := make([]int, len(objects))
	for i, obj := range objects {
		sizes[i] = measure(obj)
		sum += sizes[i]
	}
	return sum, objects[slices.Index(sizes, slices.Max(sizes))]
}

func checkRevisionSize(r *Revision) error {
	stored := canonical.JSON(r)
	size := unescapedSize(stored)
	for _, config := range r.ConfigMaps {
		size -= config.base64Overhead()
	}
	switch {
	case size > MaxRevisionSize:
		return fmt.Errorf("with its overrides and ConfigMaps the Bar is %d KiB, over the limit of %d KiB: make them smaller",
			kib(size), MaxRevisionSize>>10)
	case len(stored) > maxStoredSize:
		return fmt.Errorf("with its overrides and ConfigMaps the Bar is %d KiB, but %d KiB as stored, %s, "+
			"and at most %d KiB can be stored: make them smaller", kib(size), kib(len(stored)), whyLarger, maxStoredSize>>10)
	}
	return nil
}

// size counts a manifest as its author would: text and binary files by their own bytes.
func (o Object) size() int {
	var config Config
	if o.Kind == kinds.ConfigMap {
		_ = json.Unmarshal(o.JSON, &config) // It has been checked against its type.
	}
	return unescapedSize(o.JSON) - config.base64Overhead()
}

func (c Config) base64Overhead() int {
	overhead := 0
	for _, data := range c.BinaryData {
		overhead += base64.StdEncoding.EncodedLen(len(data)) - len(data)
	}
	return overhead
}

// unescapedSize returns the length of valid JSON, with each escape counted as the character that it stands for.
func unescapedSize(data []byte) int {
	size := 0
	for i := 0; i < len(data); {
		switch {
		case data[i] != '\\':
			size, i = size+1, i+1
		case data[i+1] != 'u':
			size, i = size+1, i+2
		default:
			code, _ := strconv.ParseUint(string(data[i+2:i+6]), 16, 16)
			size, i = size+utf8.RuneLen(rune(code)), i+6
		}
	}
	return size
}

// kib rounds up, so that a size over a limit never reads as equal to it.
func kib(size int) int { return (size + 1023) >> 10 }
