// Package placeholder finds and fills ${{ vars.NAME }} in the strings of a JSON document. All other text passes
// byte for byte, and $${{ vars.NAME }} stands for the placeholder's own text.
package placeholder

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// pattern also matches a placeholder that is not closed, so that it can be reported.
var pattern = regexp.MustCompile(`\$?\$\{\{ *vars\.([-A-Za-z0-9_]*)( *\}\})?`)

const escape = "$$"

// In reports whether a document has anything to fill.
func In(document []byte) bool {
	return bytes.Contains(document, []byte("${{")) && pattern.Match(document)
}

// Fill returns a document with values in place of its placeholders. A value is encoded as part of the
// string that it goes into, and is not looked at again, so it can change no structure.
func Fill(document []byte, value func(name string) string) []byte {
	return fill(document, func(name string) []byte {
		quoted, _ := json.Marshal(value(name)) // Any string can be encoded.
		return quoted[1 : len(quoted)-1]
	})
}

// FillText is Fill for plain text.
func FillText(text string, value func(name string) string) string {
	return string(fill([]byte(text), func(name string) []byte { return []byte(value(name)) }))
}

func fill(text []byte, value func(name string) []byte) []byte {
	return pattern.ReplaceAllFunc(text, func(found []byte) []byte {
		if bytes.HasPrefix(found, []byte(escape)) {
			return found[1:]
		}
		return value(string(pattern.FindSubmatch(found)[1]))
	})
}

// CheckText refuses plain text with a placeholder that is not closed.
func CheckText(text string) error {
	f := &finder{}
	f.walk(text, nil)
	return f.err
}

// Use is one placeholder.
type Use struct {
	Name string
	// Path is the keys that lead to its string. Lists add none.
	Path []string
}

// Uses returns a document's placeholders. It refuses one that is not closed, or that is in a key.
func Uses(document []byte) ([]Use, error) {
	if !In(document) {
		return nil, nil
	}
	var tree any
	if err := json.Unmarshal(document, &tree); err != nil {
		return nil, err
	}
	f := &finder{}
	f.walk(tree, nil)
	return f.uses, f.err
}

type finder struct {
	uses []Use
	err  error
}

func (f *finder) walk(value any, path []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if pattern.MatchString(key) {
				f.fail(path, "the key %q has a variable: only values can", key)
			}
			f.walk(value[key], append(slices.Clip(path), key))
		}
	case []any:
		for _, item := range value {
			f.walk(item, path)
		}
	case string:
		for _, match := range pattern.FindAllStringSubmatch(value, -1) {
			switch {
			case strings.HasPrefix(match[0], escape):
			case match[1] == "" || match[2] == "":
				f.fail(path, "%q begins no variable: write ${{ vars.NAME }}, or $${{ for that text itself", match[0])
			default:
				f.uses = append(f.uses, Use{Name: match[1], Path: path})
			}
		}
	}
}

func (f *finder) fail(path []string, format, text string) {
	if f.err == nil {
		f.err = At(path, fmt.Errorf(format, text))
	}
}

// At puts a path, if there is one, before an error.
func At(path []string, err error) error {
	if len(path) == 0 {
		return err
	}
	return fmt.Errorf("%s: %w", strings.Join(path, "."), err)
}
