package render

import (
	"bytes"
	"encoding/json"
	"fmt"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/barkeep-dev/barkeep/internal/bundle"
	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// maxSmallRevision is the size up to which any revision is stored as readable JSON.
const maxSmallRevision = 32 << 10

// envelope is the stored form of a large revision.
type envelope struct {
	// Compressed is the revision's JSON, in gzip format.
	Compressed []byte `json:"compressed,omitempty"`
}

// json is canonical.JSON of the revision, without parsing again what came from resourcesFrom.
func (r *Revision) json() []byte {
	if len(r.ResourcesFrom) == 0 && r.err == nil {
		return canonical.JSON(r)
	}
	rest := *r
	rest.ResourcesFrom = nil
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(canonical.JSON(&rest), &fields) // It is an object, just encoded.

	raws := make([][]byte, len(r.ResourcesFrom))
	for i, manifest := range r.ResourcesFrom {
		raws[i] = manifest.Raw
	}
	// Sources that could not be read leave an empty list, so that the result has no valid revision's name.
	fields["resourcesFrom"] = fmt.Appendf(nil, "[%s]", bytes.Join(raws, []byte(",")))
	return encode(fields)
}

// Encode returns the revision's stored form, which is JSON. A large one is compressed, unless
// release 0.1 could have stored it.
func (r *Revision) Encode() []byte {
	data := r.json()
	if r.storedReadable(data) {
		return data
	}
	return canonical.JSON(envelope{Compressed: bundle.Compress(data)})
}

// storedReadable reports whether the revision, whose JSON is given, is stored without compression.
func (r *Revision) storedReadable(data []byte) bool {
	if len(data) <= maxSmallRevision {
		return true
	}
	if !r.HasWorkload() || len(r.ResourcesFrom)+len(r.HealthChecks) > 0 {
		return false
	}
	for _, res := range r.resources() {
		if !res.plain() {
			return false
		}
	}
	return r.fitsPlain(data)
}

// DecodeRevision returns the revision that Encode stored.
func DecodeRevision(stored []byte) (*Revision, error) {
	r, err := decodeRevision(stored)
	if err != nil {
		return nil, err
	}
	// Revision.json joins these as they are, so each must be an object.
	for i, manifest := range r.ResourcesFrom {
		if !bytes.HasPrefix(manifest.Raw, []byte("{")) {
			return nil, fmt.Errorf("resourcesFrom[%d] is not a manifest", i)
		}
	}
	return r, nil
}

func decodeRevision(stored []byte) (*Revision, error) {
	var outer struct {
		envelope
		Revision
	}
	if err := utiljson.Unmarshal(stored, &outer); err != nil {
		return nil, err
	}
	r := &outer.Revision
	if len(outer.Compressed) == 0 {
		// A backup may have spelled the JSON another way.
		for i, manifest := range r.ResourcesFrom {
			r.ResourcesFrom[i].Raw = canonical.JSON(manifest)
		}
		return r, nil
	}
	data, err := bundle.Expand(outer.Compressed, bundle.MaxSize)
	if err != nil {
		return nil, err
	}
	r = &Revision{}
	return r, utiljson.Unmarshal(data, r)
}
