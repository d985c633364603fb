// Package features lists the parts of a BarWork that not every agent can read.
package features

import (
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// feature is one such part.
type feature struct {
	name api.Feature
	used func(*api.WorkSpec) bool
	// strip is nil for a feature without which the work would mean something else.
	strip func(*api.WorkSpec)
}

var all = []feature{{
	name:  api.FeatureDriftPolicy,
	used:  func(spec *api.WorkSpec) bool { return spec.DriftPolicy != "" },
	strip: func(spec *api.WorkSpec) { spec.DriftPolicy = "" },
}, {
	name: api.FeatureApplications,
	used: func(spec *api.WorkSpec) bool { return spec.Level != "" },
}, {
	name: api.FeatureSecrets,
	used: func(spec *api.WorkSpec) bool { return len(spec.Secrets) > 0 },
}, {
	name:  api.FeatureWindows,
	used:  func(spec *api.WorkSpec) bool { return spec.NotAfter != nil },
	strip: func(spec *api.WorkSpec) { spec.NotAfter = nil },
}, {
	name:  api.FeatureGates,
	used:  func(spec *api.WorkSpec) bool { return spec.Trial != nil || spec.Protected },
	strip: func(spec *api.WorkSpec) { spec.Trial, spec.Protected = nil, false },
}}

// All returns the features that this release's agent can read.
func All() []api.Feature {
	names := make([]api.Feature, len(all))
	for i, f := range all {
		names[i] = f.name
	}
	return names
}

// Missing returns the features that a work uses and that an agent does not have.
func Missing(spec *api.WorkSpec, has []api.Feature) []api.Feature {
	var missing []api.Feature
	for _, f := range all {
		if f.used(spec) && !slices.Contains(has, f.name) {
			missing = append(missing, f.name)
		}
	}
	return missing
}

// Strip clears the fields of a work that an agent with the given features cannot read, and that the
// work can do without.
func Strip(spec *api.WorkSpec, has []api.Feature) {
	for _, f := range all {
		if f.strip != nil && !slices.Contains(has, f.name) {
			f.strip(spec)
		}
	}
}
