// Package canonical encodes values so that equal content gives equal bytes, in every release.
//
// encoding/json does not: Kubernetes' types gain fields, reorder them and change their tags, which
// would change every hash, and so every revision, at a library upgrade.
package canonical

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/bundle"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// JSON encodes an API value with sorted keys and without unset fields. A pointer to an empty value
// is set, as in `emptyDir: {}`. It panics on what cannot have come from JSON, such as a channel.
func JSON(v any) []byte { return encode(plain(reflect.ValueOf(v))) }

func encode(tree any) []byte {
	data, err := json.Marshal(tree)
	if err != nil {
		panic(fmt.Sprintf("encoding as JSON: %v", err))
	}
	return data
}

// Hash returns 16 hex digits of the SHA-256 of JSON(v).
func Hash(v any) string { return digest(JSON(v)) }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// WorkHash returns the hash of what a work asks for, whatever its state and whenever it was issued.
func WorkHash(spec api.WorkSpec) string { return WithSecrets(Hash(asked(spec)), spec.Secrets) }

// WithSecrets returns the hash of a work, given the hash that it would have without its envelopes.
// Like clusters share that one. Sealing the same version with the same key again changes neither.
func WithSecrets(hash string, envelopes []api.Envelope) string {
	if len(envelopes) == 0 {
		return hash
	}
	parts := []string{hash}
	for i := range envelopes {
		e := &envelopes[i]
		parts = append(parts, e.Namespace, e.Name, e.Version, e.KeyID)
	}
	return digest([]byte(strings.Join(parts, "\n")))
}

// WorkDigest is what can be compared of a work without its manifests.
type WorkDigest struct {
	// Hash is WorkHash.
	Hash string
	// Shape is a hash of the manifests without their replica counts, and Replicas lists those.
	// Two works of one shape differ at most in scale and in policies.
	Shape, Replicas string
	// Count is the one among those of the Bar's own Deployment, or "".
	Count string
	// Pods is a hash of all that makes running pods: pod templates, and custom resources, whose operators
	// may run some. It is empty if there is none of those.
	Pods string
	// Custom is true if there is a custom resource or a bare Pod, whose pods the agent does not count.
	Custom bool
}

// DigestWork returns a work's digest.
func DigestWork(spec api.WorkSpec) WorkDigest {
	tree := plain(reflect.ValueOf(asked(spec))).(map[string]any)
	d := WorkDigest{Hash: WithSecrets(digest(encode(tree)), spec.Secrets)}
	manifests, _ := tree["manifests"].([]any)
	home, own := spec.Source.Namespace, kinds.OwnDeployment(spec.Source)
	for _, manifest := range manifests {
		fields, _ := manifest.(map[string]any)
		if spec, _ := fields["spec"].(map[string]any); spec["replicas"] != nil {
			d.Replicas += fmt.Sprint(spec["replicas"], ",")
			if kinds.Ref(&unstructured.Unstructured{Object: fields}, home) == own {
				d.Count = fmt.Sprint(spec["replicas"])
			}
			delete(spec, "replicas")
		}
	}
	d.Shape = digest(encode(manifests))
	d.Pods, d.Custom = digestPods(manifests)
	return d
}

func digestPods(manifests []any) (hash string, custom bool) {
	var parts []any
	for _, manifest := range manifests {
		fields, _ := manifest.(map[string]any)
		obj := unstructured.Unstructured{Object: fields}
		kind := obj.GroupVersionKind().GroupKind()
		spec, _ := fields["spec"].(map[string]any)
		switch traits := kinds.TraitsOf(kind); {
		case traits.Change == kinds.ReplacesPods:
			parts = append(parts, kind.Kind, obj.GetNamespace(), obj.GetName(), spec["template"], spec["updateStrategy"], spec["paused"])
		case traits.Custom && traits.Level != api.LevelNone, kind == schema.GroupKind{Kind: "Pod"}:
			parts = append(parts, kind.Kind, obj.GetNamespace(), obj.GetName(), spec)
			custom = true
		}
	}
	if len(parts) == 0 {
		return "", false
	}
	return digest(encode(parts)), custom
}

// asked returns the fields of a work that its hash covers. One that is unset does not enter it.
func asked(spec api.WorkSpec) api.WorkSpec {
	spec.State, spec.IssuedAt, spec.Hash, spec.Rollback = "", metav1.MicroTime{}, "", false
	spec.Secrets, spec.KeepSecrets, spec.NotAfter = nil, nil, nil
	spec.Trial, spec.Protected = nil, false
	// An archive that cannot be read is hashed as it is, and so matches nothing that the hub renders.
	if manifests, err := bundle.Manifests(&spec); err == nil {
		spec.Manifests, spec.Compressed = manifests, nil
	}
	return spec
}

var marshalerType = reflect.TypeFor[json.Marshaler]()

// plain turns v into maps, slices and scalars.
func plain(v reflect.Value) any {
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		return nil
	case kind == reflect.Pointer, kind == reflect.Interface:
		return plain(v.Elem())
	case v.Type().Implements(marshalerType):
		return reparse(v.Interface())
	case kind == reflect.Struct:
		fields := map[string]any{}
		addFields(fields, v)
		return fields
	case kind == reflect.Map:
		entries := make(map[string]any, v.Len())
		for key, value := range v.Seq2() {
			entries[key.String()] = plain(value)
		}
		return entries
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return append([]byte{}, v.Bytes()...) // Never nil, which would encode as null.
	case kind == reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i))
		}
		return items
	default:
		return v.Interface()
	}
}

func addFields(fields map[string]any, v reflect.Value) {
	for i := range v.NumField() {
		field, value := v.Type().Field(i), v.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case !field.IsExported() || name == "-" || value.IsZero():
		case field.Anonymous && name == "":
			addFields(fields, value)
		default:
			if name == "" {
				name = field.Name
			}
			if encoded := plain(value); value.Kind() == reflect.Pointer || !empty(encoded) {
				fields[name] = encoded
			}
		}
	}
}

func empty(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil
}

// reparse passes a value that encodes itself through JSON, which sorts the keys of raw manifests.
func reparse(v any) any {
	data, err := json.Marshal(v)
	var out any
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		err = decoder.Decode(&out)
	}
	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", v, err))
	}
	return out
}
