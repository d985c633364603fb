package input

import (
	"bytes"
	"encoding/json"
	"fmt"

	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"
)

const (
	// maxObjectSize is the most that Kubernetes stores of one object by default.
	maxObjectSize = 1536 << 10
	// manyValues is about as many as parse in a moment. Each takes the parser hundreds of bytes.
	manyValues = 100_000
)

// checkDensity refuses a file of bare data before the parser spends gigabytes on it. Every manifest
// has a name, so a stretch without that word lies within two of them at most.
func checkDensity(data []byte) error {
	line := 1
	for stretch := range bytes.SplitSeq(data, []byte("name")) {
		lines := bytes.Count(stretch, []byte("\n"))
		if values := lines + bytes.Count(stretch, []byte(",")); len(stretch) > 2*maxObjectSize && values > manyValues {
			return fmt.Errorf("from line %d on, it has %d KiB of values and no name, which is more than any manifest holds: "+
				"leave the file out", line, len(stretch)>>10)
		}
		line += lines
	}
	return nil
}

// toJSON encodes a parsed YAML document as kubectl would send it.
func toJSON(value any) ([]byte, error) {
	if plain, ok := withStringKeys(value); ok {
		return json.Marshal(plain)
	}
	// The library knows how to spell other keys. It takes only text, which costs a second parse.
	text, err := yamlv2.Marshal(value)
	if err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(text)
}

// withStringKeys returns a copy of a value that encoding/json can take, or false if some key is no string.
func withStringKeys(value any) (_ any, ok bool) {
	switch value := value.(type) {
	case map[any]any:
		fields := make(map[string]any, len(value))
		for key, child := range value {
			name, isString := key.(string)
			if fields[name], ok = withStringKeys(child); !ok || !isString {
				return nil, false
			}
		}
		return fields, true
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], ok = withStringKeys(item); !ok {
				return nil, false
			}
		}
		return items, true
	}
	return value, true
}
