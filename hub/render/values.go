package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/placeholder"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// ErrValue is the cause of a rendering's error when a cluster has no value for a variable, or one that does not fit.
var ErrValue = errors.New("the variable")

// valueEnd follows each value in a Variant. No value may hold it.
const valueEnd = "\x00"

// valueOn returns a variable's value on a cluster. Its error completes a sentence about the variable.
func valueOn(c *targets.Cluster, v api.Variable) (string, error) {
	var value, source, fix string
	var found bool
	switch {
	case v.Label != "":
		value, found = c.Labels[v.Label]
		source, fix = "label "+v.Label, "set that on the ManagedCluster"
	case v.Annotation != "":
		value, found = c.Annotations[v.Annotation]
		source, fix = "annotation "+v.Annotation, "set that on the ManagedCluster"
	case v.Claim != "":
		value, found = c.Claim(v.Claim)
		source, fix = "claim "+v.Claim, "create that ClusterClaim on the cluster"
	default:
		return c.Name, nil
	}
	switch {
	case !found && v.Default == nil:
		return "", fmt.Errorf("has no value, since the cluster has no %s: %s, or give the variable a default", source, fix)
	case !found:
		value, source = *v.Default, "default"
	}
	if len(value) > api.MaxValueSize || strings.Contains(value, valueEnd) {
		return "", fmt.Errorf("cannot take the %s: a value has at most %d bytes, and no NUL", source, api.MaxValueSize)
	}
	return value, nil
}

// takeValues gives a variant, whose overrides are known, the values that it needs.
func (r *Renderer) takeValues(v *Variant, c *targets.Cluster) {
	var values strings.Builder
	for _, variable := range r.revision.Variables {
		if r.use.on(v.overrides, variable.Name) {
			value, err := valueOn(c, variable)
			if err != nil {
				v.lacks = variable.Name + " " + err.Error()
				return
			}
			values.WriteString(value)
		}
		values.WriteString(valueEnd)
	}
	v.values = values.String()
}

// HasValues reports whether the variant has values of variables, and so may be one cluster's alone.
func (v Variant) HasValues() bool { return v.values != "" }

// Values returns a variant's values by name, for the variables that it uses.
func (r *Renderer) Values(v Variant) map[string]string {
	values := map[string]string{}
	for i, value := range strings.Split(v.values, valueEnd) {
		if v.HasValues() && i < len(r.revision.Variables) && r.use.on(v.overrides, r.revision.Variables[i].Name) {
			values[r.revision.Variables[i].Name] = value
		}
	}
	return values
}

// withValues returns a revision and its resources with a variant's values, or with samples if it has none.
func (r *Revision) withValues(resources []*resource, v Variant) (*Revision, []*resource) {
	if len(r.Variables) == 0 {
		return r, resources
	}
	valueOf := sampleValue
	if v.HasValues() {
		values := strings.Split(v.values, valueEnd)
		valueOf = func(name string) string {
			if i := slices.IndexFunc(r.Variables, func(v api.Variable) bool { return v.Name == name }); i >= 0 {
				return values[i]
			}
			return "" // Validate reports it.
		}
		resources = slices.Clone(resources)
		for i, res := range resources {
			if res.hasVariables {
				resources[i] = readResource(res.origin, placeholder.Fill(res.written, valueOf), nil)
			}
		}
	}
	own := *r
	own.Image, own.Template, own.Selector = filled(r.Image, valueOf), filled(r.Template, valueOf), filled(r.Selector, valueOf)
	own.Labels, own.Annotations = filled(r.Labels, valueOf), filled(r.Annotations, valueOf)
	own.ConfigMaps, own.Overrides = filled(r.ConfigMaps, valueOf), slices.Clone(r.Overrides)
	for i, o := range r.Overrides {
		if v.overrides&(1<<i) != 0 {
			own.Overrides[i] = filled(o, valueOf)
		}
	}
	return &own, resources
}

// blame returns a variant's error as that of its values, unless it comes with samples too.
func (r *Renderer) blame(v Variant, err error) error {
	if !v.HasValues() {
		return err
	}
	values := r.Values(v)
	v.values = ""
	if _, _, general := build(r.bar, r.revision, r.resources, v); general != nil {
		return withoutSample(general)
	}
	var named []string
	for _, variable := range r.revision.Variables {
		if value, used := values[variable.Name]; used {
			named = append(named, fmt.Sprintf("%s is %q", variable.Name, text.Clip(value, 64)))
		}
	}
	return fmt.Errorf("%w %s, which does not fit: %w", ErrValue, strings.Join(named, " and "), err)
}
