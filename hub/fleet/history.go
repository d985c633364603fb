package fleet

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// Revision is one entry of a Bar's history.
type Revision struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	// Images is empty if the stored revision cannot be read.
	Images []string `json:"images,omitempty"`
	// Changed names the fields and ConfigMaps that differ from the entry before.
	Changed []string `json:"changed,omitempty"`
	// Current is the one that clusters are being brought to, and InSpec the one that the spec asks for.
	Current bool `json:"current,omitempty"`
	InSpec  bool `json:"inSpec,omitempty"`
	// Probation is true if it has passed every stage, and can still be rolled back.
	Probation bool `json:"probation,omitempty"`
	// RolledOut is true if it has been rolled out in full and was healthy.
	RolledOut      bool   `json:"rolledOut,omitempty"`
	BlockedBecause string `json:"blockedBecause,omitempty"`
}

// Revisions describes a Bar's history, oldest first.
func Revisions(bar *api.Bar, history revision.History) []Revision {
	state, all := &bar.Status.Rollout, make([]Revision, len(history))
	var before map[string]json.RawMessage
	for i := range history {
		entry, r := &history[i], &all[i]
		*r = Revision{Name: entry.Hash(), Created: entry.CreationTimestamp.Time, RolledOut: entry.RolledOut()}
		r.Current, r.InSpec = r.Name == state.Revision, r.Name == state.SpecRevision
		r.Probation = r.Current && state.Probation != nil
		r.RolledOut = r.RolledOut || r.Probation || r.InSpec && r.Name == state.LastGoodRevision
		if r.Name == state.BlockedRevision {
			r.BlockedBecause = state.BlockedBecause
		}
		content, err := entry.Decode()
		if err != nil {
			before = nil
			continue
		}
		r.Images = Images(content.Image, content.Template)
		after := partsOf(content)
		if before != nil {
			r.Changed = slices.DeleteFunc(sets.List(sets.KeySet(before).Union(sets.KeySet(after))), func(part string) bool {
				return bytes.Equal(before[part], after[part])
			})
		}
		before = after
	}
	return all
}

// partsOf splits a revision into its fields, with each ConfigMap as a part of its own.
func partsOf(content *render.Revision) map[string]json.RawMessage {
	parts := map[string]json.RawMessage{}
	_ = json.Unmarshal(canonical.JSON(content), &parts) // It is an object, just encoded.
	delete(parts, "configMaps")
	for name, config := range content.ConfigMaps {
		parts["ConfigMap/"+name] = canonical.JSON(config)
	}
	return parts
}
