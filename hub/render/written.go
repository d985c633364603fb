package render

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/placeholder"
)

// Written is a string that uses variables, as its author wrote it.
type Written string

// With returns the string as a cluster gets it.
func (w Written) With(value func(name string) string) string { return string(filled(w, value)) }

// Written returns the revision's strings that use variables, in order.
func (r *Revision) Written() []Written {
	if r == nil || len(r.Variables) == 0 {
		return nil
	}
	found := sets.New[Written]()
	var walk func(value any)
	walk = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, item := range value {
				walk(item)
			}
		case []any:
			for _, item := range value {
				walk(item)
			}
		case string:
			if placeholder.In([]byte(value)) {
				found.Insert(Written(value))
			}
		}
	}
	documents := [][]byte{canonical.JSON(r)}
	for _, res := range r.resources() {
		documents = append(documents, res.written)
	}
	for _, document := range documents {
		var tree any
		if placeholder.In(document) && json.Unmarshal(document, &tree) == nil {
			walk(tree)
		}
	}
	return sets.List(found)
}
