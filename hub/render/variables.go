package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/placeholder"
)

// This file says where a revision uses its variables, and checks that. values.go fills them in.

// variableUse is the variables that a revision uses on every cluster, and those that each override adds.
type variableUse struct {
	always    sets.Set[string]
	overrides []sets.Set[string]
	// err is the first mistake in a use.
	err error
}

func (r *Revision) variableUse(resources []*resource) *variableUse {
	use := &variableUse{always: sets.New[string]()}
	if len(r.Variables) == 0 {
		return use
	}
	find := func(names sets.Set[string], where string, document []byte, isManifest bool) {
		uses, err := placeholder.Uses(document)
		for _, u := range uses {
			names.Insert(u.Name)
			if mistake := r.checkUse(u, isManifest); mistake != nil && err == nil {
				err = placeholder.At(u.Path, mistake)
			}
		}
		if err != nil && use.err == nil {
			use.err = fmt.Errorf("%s: %w", where, err)
		}
	}
	own := Revision{Image: r.Image, Template: r.Template, Labels: r.Labels, Annotations: r.Annotations, Selector: r.Selector}
	find(use.always, "spec", canonical.JSON(own), false)
	for _, res := range resources {
		find(use.always, res.origin, res.written, true)
	}
	for _, name := range slices.Sorted(maps.Keys(r.ConfigMaps)) {
		find(use.always, "ConfigMap "+name, canonical.JSON(r.ConfigMaps[name]), false)
	}
	for _, o := range r.Overrides {
		names, where, patches := sets.New[string](), "the override for "+describe(o), o.Resources
		o.Resources = nil
		find(names, where, canonical.JSON(o), false)
		for _, patch := range patches {
			find(names, where, patch.Raw, true)
		}
		use.overrides = append(use.overrides, names)
	}
	return use
}

// on reports whether a cluster with some overrides needs a variable's value.
func (use *variableUse) on(overrides uint64, name string) bool {
	for i, names := range use.overrides {
		if overrides&(1<<i) != 0 && names.Has(name) {
			return true
		}
	}
	return use.always.Has(name)
}

func (r *Revision) checkUse(u placeholder.Use, inManifest bool) error {
	i := slices.IndexFunc(r.Variables, func(v api.Variable) bool { return v.Name == u.Name })
	switch {
	case i < 0:
		var names []string
		for _, v := range r.Variables {
			names = append(names, v.Name)
		}
		return fmt.Errorf("the variable %s is not declared: add it to spec.variables, which has %s",
			u.Name, strings.Join(names, ", "))
	case slices.ContainsFunc(u.Path, func(key string) bool { return strings.HasPrefix(key, "$") }):
		return errors.New("a patch's directive cannot be a variable")
	case r.Variables[i].ClusterName:
		return nil
	case inManifest && identifies(u.Path):
		return fmt.Errorf("the variable %s would choose an object, and a changed value would delete it: "+
			"only one with clusterName may", u.Name)
	case choosesSecret(u.Path):
		return fmt.Errorf("the variable %s would choose a Secret, and a cluster could then ask for another's: "+
			"only one with clusterName may", u.Name)
	}
	return nil
}

// identifies reports whether a path in a manifest leads to part of its identity.
func identifies(path []string) bool {
	return slices.Contains([]string{"apiVersion", "kind", "metadata.name", "metadata.namespace"}, strings.Join(path, "."))
}

// choosesSecret reports whether a path leads to the name of a Secret, by the conventions of Kubernetes' APIs.
func choosesSecret(path []string) bool {
	if len(path) < 2 {
		return false
	}
	parent, key := strings.ToLower(path[len(path)-2]), strings.ToLower(path[len(path)-1])
	if slices.Contains([]string{"data", "labels", "annotations", "matchlabels"}, parent) {
		return false
	}
	return strings.HasSuffix(key, "secretname") || strings.Contains(parent, "secret") && (key == "name" || key == "namespace")
}

// sample stands for every variable where a revision is checked with no cluster in mind. It fits names, labels and
// tags, and is no number, quantity or base64.
const sample = "xvarx"

func sampleValue(string) string { return sample }

// withoutSample returns an error of a rendering with samples, in the words of the Bar.
func withoutSample(err error) error {
	if err == nil || !strings.Contains(err.Error(), sample) {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), sample, "${{ vars.* }}"))
}

// sampled returns a resource with samples for its variables. It keeps what was written.
func (r *resource) sampled() *resource {
	if r.hasVariables || !placeholder.In(r.written) {
		return r
	}
	read := readResource(r.origin, placeholder.Fill(r.written, sampleValue), nil)
	read.written, read.hasVariables = r.written, true
	if _, mistyped := kinds.Decode(read.current); read.err != nil && mistyped != nil {
		read.err = fmt.Errorf("%w (a variable is text, so it cannot stand for a number, a quantity or base64)", read.err)
	}
	return read
}

// filled returns a copy of a value with its variables filled in, or the value itself if it has none.
func filled[T any](value T, valueOf func(name string) string) T {
	document, _ := json.Marshal(value) // It has come from JSON.
	if !placeholder.In(document) {
		return value
	}
	var result T
	_ = json.Unmarshal(placeholder.Fill(document, valueOf), &result) // Only the text in its strings has changed.
	return result
}
