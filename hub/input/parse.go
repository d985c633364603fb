package input

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	"golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// toUTF8 decodes UTF-16, with or without a byte-order mark, and refuses what is then not UTF-8.
func toUTF8(data []byte) ([]byte, error) {
	var err error
	switch head := string(data[:min(len(data), 2)]); {
	case len(head) < 2:
	case head == "\x1f\x8b":
		return nil, errors.New("this is a gzip archive: unpack it first")
	case head == "\xfe\xff" || head[0] == 0:
		data, err = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data)
	case head == "\xff\xfe" || head[1] == 0:
		data, err = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data)
	}
	if err != nil {
		return nil, err
	}
	number := 0
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 or UTF-16 text: save the file as UTF-8", number)
		}
	}
	// Files that were joined have a mark at the start of each.
	return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\n\ufeff"), []byte("\n")), nil
}

// parse adds the objects of one file.
func (r *reader) parse(name string, data []byte) error {
	if err := checkDensity(data); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	next := r.yamlDocuments(data)
	if isJSON(data) {
		next = jsonDocuments(data)
	} else if err := checkAliases(data, r.limit); err != nil {
		return fmt.Errorf("%s: %w%s", name, redact(err, data), hint(data, err))
	}
	for number := 1; ; number++ {
		origin := fmt.Sprintf("%s, document %d", name, number)
		value, err := next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w%s", origin, redact(err, data), hint(data, err))
		}
		if err := r.add(origin, value); err != nil {
			return err
		}
	}
}

// slips are the common causes of a syntax error that the parser's message does not give away.
var slips = []struct {
	pattern *regexp.Regexp
	fix     string
}{
	{regexp.MustCompile(`\{\{.*\.(Values|Release)`),
		"is a Helm template: pass the chart to `barkeep convert --chart`, or pipe in the output of `helm template`"},
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence: remove it"},
	{regexp.MustCompile(`(?m)^ *//`), "is a // comment: remove it"},
	{regexp.MustCompile(`(?m)^ *\t`), "is indented with a tab: in YAML, use spaces"},
	{regexp.MustCompile(`\x{a0}`), "has a no-break space: use a plain one"},
}

func hint(data []byte, err error) string {
	for _, slip := range slips {
		if at := slip.pattern.FindIndex(data); at != nil && strings.HasPrefix(err.Error(), "yaml: ") {
			return fmt.Sprintf("; line %d %s", 1+bytes.Count(data[:at[0]], []byte("\n")), slip.fix)
		}
	}
	return ""
}

// isJSON reports whether data is JSON values, one after another. YAML takes neither that nor all of JSON's escapes.
func isJSON(data []byte) bool {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		if err := decoder.Decode(&json.RawMessage{}); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

func jsonDocuments(data []byte) func() (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	return func() (value any, err error) {
		var raw json.RawMessage
		if err = decoder.Decode(&raw); err == nil {
			err = kinds.Strict(raw, &value)
		}
		return value, err
	}
}

// yamlDocuments reads YAML with kubectl's parser, but as one stream, so that errors give the file's own line numbers.
func (r *reader) yamlDocuments(data []byte) func() (any, error) {
	decoder := yamlv2.NewDecoder(bytes.NewReader(data))
	return func() (value any, err error) {
		var doc document
		if err := decoder.Decode(&doc); err != nil {
			return nil, err
		}
		if r.expanded += weight(doc.value); r.expanded > r.limit {
			return nil, ErrTooLarge
		}
		encoded, err := toJSON(doc.value)
		if err == nil {
			err = utiljson.Unmarshal(encoded, &value)
		}
		return value, err
	}
}

// document is a YAML document in which no key is written twice. The parser's own strict mode would
// also refuse a key that overrides a merged one.
type document struct{ value any }

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *document) UnmarshalYAML(unmarshal func(any) error) error {
	if err := unmarshal(&d.value); err != nil {
		return err
	}
	if _, isMap := d.value.(map[any]any); !isMap {
		return nil
	}
	var written yamlv2.MapSlice
	if err := unmarshal(&written); err != nil {
		return err
	}
	switch path := strings.TrimPrefix(repeatedKey(written), "."); path {
	case "":
		return nil
	case "apiVersion", "kind":
		return fmt.Errorf("%s is set twice: put a line with --- between manifests", path)
	default:
		return fmt.Errorf("%s is set twice: remove one", path)
	}
}

// repeatedKey returns the path of the first key that is written twice, if any is.
func repeatedKey(value any) string {
	switch value := value.(type) {
	case yamlv2.MapSlice:
		seen := map[string]bool{}
		for _, item := range value {
			key := fmt.Sprint(item.Key)
			if seen[key] {
				return "." + key
			}
			if path := repeatedKey(item.Value); path != "" {
				return "." + key + path
			}
			seen[key] = true
		}
	case []any:
		for i, item := range value {
			if path := repeatedKey(item); path != "" {
				return fmt.Sprintf("[%d]%s", i, path)
			}
		}
	}
	return ""
}

// weight estimates the size of a value with its aliases written out.
func weight(value any) int {
	size := 1
	switch value := value.(type) {
	case string:
		size += len(value)
	case map[any]any:
		for key, item := range value {
			size += weight(key) + weight(item)
		}
	case []any:
		for _, item := range value {
			size += weight(item)
		}
	}
	return size
}

// add takes in a document: an object, a list of them, or nothing.
func (r *reader) add(origin string, value any) error {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		for i, item := range value {
			if err := r.add(fmt.Sprintf("%s, item %d", origin, i+1), item); err != nil {
				return err
			}
		}
		return nil
	case map[string]any:
		obj := Object{&unstructured.Unstructured{Object: value}, origin}
		if _, hasItems := value["items"]; hasItems && strings.HasSuffix(obj.GetKind(), "List") {
			return r.add(origin, items(obj))
		}
		nameHook(obj)
		if err := check(obj); err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
		if r.yield != nil {
			return r.yield(obj)
		}
		r.objects = append(r.objects, obj)
		return nil
	}
	return fmt.Errorf("%s: this is not a manifest: it needs apiVersion, kind and metadata", origin)
}

// items returns a list's items. Those of a typed list, such as a DeploymentList, get its kind.
func items(list Object) any {
	all, _ := list.Object["items"].([]any)
	for _, item := range all {
		if fields, ok := item.(map[string]any); ok && fields["kind"] == nil {
			fields["apiVersion"], fields["kind"] = list.GetAPIVersion(), strings.TrimSuffix(list.GetKind(), "List")
		}
	}
	return list.Object["items"]
}

// nameHook names an Argo CD hook that has only a generateName, which is how Argo CD makes one for each sync.
func nameHook(obj Object) {
	if _, isHook := obj.GetAnnotations()["argocd.argoproj.io/hook"]; isHook && obj.GetName() == "" {
		obj.SetName(strings.TrimRight(obj.GetGenerateName(), "-."))
	}
}

// ErrNoKind is the error of a document that does not say what it is.
var ErrNoKind = errors.New("this is not a manifest: set apiVersion and kind, or leave the file out")

func check(obj Object) error {
	switch {
	case strings.HasPrefix(obj.GetAPIVersion(), "kustomize.config.k8s.io/"),
		obj.GetKind() == "" && strings.Contains(obj.Origin, "kustomization.y"):
		return errors.New("this is a kustomization: pass its folder to `barkeep convert --kustomize`, " +
			"or pipe in the output of `kubectl kustomize`")
	case obj.GetKind() == "" && strings.Contains(obj.Origin, "Chart.yaml"):
		return errors.New("this is a Helm chart: pass its folder to `barkeep convert --chart`")
	case isEncrypted(obj):
		return errors.New("this is encrypted with SOPS: decrypt it first, and pipe in the output of `sops --decrypt`")
	case obj.GetAPIVersion() == "" || obj.GetKind() == "":
		return ErrNoKind
	}
	// Unstructured's getters read a value of the wrong type as none.
	data, err := json.Marshal(obj.Object["metadata"])
	var meta metav1.ObjectMeta
	if err == nil {
		err = utiljson.Unmarshal(data, &meta)
	}
	if err != nil {
		return cmp.Or(unquoted(obj), fmt.Errorf("the metadata of this %s is not valid: %w", obj.GetKind(), err))
	}
	if obj.GetName() == "" {
		return fmt.Errorf("this %s has no name: set metadata.name", obj.GetKind())
	}
	return nil
}

// isEncrypted reports whether SOPS has encrypted an object. A custom resource may be meant to travel so,
// for an operator to decrypt.
func isEncrypted(obj Object) bool {
	_, marked := obj.Object["sops"].(map[string]any)
	return marked && !strings.Contains(obj.GetAPIVersion(), ".")
}

// unquoted returns an error for a label or an annotation that YAML did not read as text, if there is one.
func unquoted(obj Object) error {
	meta, _ := obj.Object["metadata"].(map[string]any)
	for _, field := range []string{"labels", "annotations"} {
		values, _ := meta[field].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if _, isText := values[key].(string); !isText && values[key] != nil {
				return fmt.Errorf("the metadata of %s/%s is not valid: in %s, put the value of %s in quotes",
					obj.GetKind(), obj.GetName(), field, key)
			}
		}
	}
	return nil
}
