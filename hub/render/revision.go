// Package render turns a Bar into the manifests for one cluster. It does no I/O and never changes its input.
package render

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/healthcheck"
)

// Revision is every input to rendering except replica counts. Its JSON is a stored format, and
// its hash must stay the same from release to release.
type Revision struct {
	WorkloadKind         api.WorkloadKind        `json:"workloadKind,omitempty"`
	Image                string                  `json:"image,omitempty"`
	Template             *corev1.PodTemplateSpec `json:"template,omitempty"`
	ContainerName        string                  `json:"containerName,omitempty"`
	Labels               map[string]string       `json:"labels,omitempty"`
	Annotations          map[string]string       `json:"annotations,omitempty"`
	Selector             *metav1.LabelSelector   `json:"selector,omitempty"`
	UpdateStrategy       *api.UpdateStrategy     `json:"updateStrategy,omitempty"`
	MinReadySeconds      int32                   `json:"minReadySeconds,omitempty"`
	RevisionHistoryLimit *int32                  `json:"revisionHistoryLimit,omitempty"`
	Resources            []api.Manifest          `json:"resources,omitempty"`
	Overrides            []api.Override          `json:"overrides,omitempty"`
	ConfigMaps           map[string]Config       `json:"configMaps,omitempty"`
	// MergeRules says how overrides are merged. A stored revision keeps its rules, and so its manifests.
	MergeRules MergeRules `json:"mergeRules,omitempty"`

	// ResourcesFrom is the content of spec.resourcesFrom: each object in canonical JSON, sorted by kind and name.
	ResourcesFrom           []api.Manifest    `json:"resourcesFrom,omitempty"`
	HealthChecks            []api.HealthCheck `json:"healthChecks,omitempty"`
	RestartOnConfigChange   bool              `json:"restartOnConfigChange,omitempty"`
	ProgressDeadlineSeconds *int32            `json:"progressDeadlineSeconds,omitempty"`
	// Secrets only names those that the Bar lists. No value is part of a revision.
	Secrets []api.SecretRef `json:"secrets,omitempty"`
	// Variables only says where values come from. No value is part of a revision.
	Variables []api.Variable `json:"variables,omitempty"`
	Version   string         `json:"version,omitempty"`

	// The rest is known only of a revision that was made from a spec, and is not stored.

	// sourceNames are the ConfigMaps in resourcesFrom. Holding sources keeps them from being parsed again.
	sourceNames []string
	sources     []*source
	// err is why resourcesFrom could not be read. Such a revision renders nothing.
	err error
	// read holds Resources and then ResourcesFrom, as they were read.
	read []*resource
}

// MergeRules names a way to merge overrides.
type MergeRules int32

const (
	// OriginalRules are those of release 0.1: a plain strategic merge patch.
	OriginalRules MergeRules = iota
	// CorrectedRules merge lists by all their keys and in the Bar's order, and keep one of several alternatives.
	CorrectedRules
)

// NewRevision captures a spec with those of the namespace's ConfigMaps that it refers to and that
// are labelled for sync. Validate reports a source that could not be read.
// The result shares memory with both. For a Bar that exists, use RevisionFor.
func NewRevision(spec *api.BarSpec, configMaps []corev1.ConfigMap) *Revision {
	return RevisionFor(spec, configMaps, func(string) bool { return false })
}

// RevisionFor is NewRevision for a Bar that may have run under release 0.1. known reports whether the
// Bar's status, history or works name a hash. A known revision keeps the original rules, so that the
// correction comes with an edit and never with an upgrade. So does one that no correction could change.
func RevisionFor(spec *api.BarSpec, configMaps []corev1.ConfigMap, known func(hash string) bool) *Revision {
	r := capture(spec, configMaps)
	if correctionMatters(r) && !known(r.Hash()) {
		r.MergeRules = CorrectedRules
		r.captureConfig(configMaps)
	}
	return r
}

func capture(spec *api.BarSpec, configMaps []corev1.ConfigMap) *Revision {
	r := &Revision{
		WorkloadKind:         cmp.Or(spec.WorkloadKind, api.Deployment),
		Image:                spec.Image,
		Template:             spec.Template,
		ContainerName:        spec.ContainerName,
		Labels:               spec.Labels,
		Annotations:          spec.Annotations,
		Selector:             spec.Selector,
		UpdateStrategy:       spec.UpdateStrategy,
		MinReadySeconds:      spec.MinReadySeconds,
		RevisionHistoryLimit: spec.RevisionHistoryLimit,
		Resources:            spec.Resources,
		ConfigMaps:           map[string]Config{},

		HealthChecks:            spec.HealthChecks,
		RestartOnConfigChange:   spec.RestartOnConfigChange,
		ProgressDeadlineSeconds: spec.ProgressDeadlineSeconds,
		Secrets:                 spec.Secrets,
		Variables:               spec.Variables,
		Version:                 spec.Version,
	}
	r.read = r.resources()
	sourced, err := r.captureSources(spec.ResourcesFrom, configMaps)
	r.read, r.err = append(r.read, sourced...), err
	for _, res := range sourced {
		r.ResourcesFrom = append(r.ResourcesFrom, manifestOf(res.written))
	}
	r.read = r.resources()
	for _, o := range spec.Overrides {
		if o.Image != "" || o.Template != nil || len(o.Registries)+len(o.Resources) > 0 {
			o.Replicas = nil
			r.Overrides = append(r.Overrides, o)
		}
	}
	r.captureConfig(configMaps)
	return r
}

func manifestOf(raw []byte) api.Manifest {
	var manifest api.Manifest
	manifest.Raw = raw
	return manifest
}

// HasWorkload reports whether the Bar has a workload of its own, from image or template.
func (r *Revision) HasWorkload() bool { return r.Image != "" || r.Template != nil }

// resources returns Resources and then ResourcesFrom, and reads those that have not been read.
func (r *Revision) resources() []*resource {
	all := make([]*resource, len(r.Resources)+len(r.ResourcesFrom))
	for i, manifest := range slices.Concat(r.Resources, r.ResourcesFrom) {
		switch {
		case i < len(r.read) && bytes.Equal(r.read[i].written, manifest.Raw):
			all[i] = r.read[i]
		case i < len(r.Resources):
			all[i] = readResource(fmt.Sprintf("spec.resources[%d]", i), manifest.Raw, nil)
		default:
			all[i] = readResource("spec.resourcesFrom", manifest.Raw, nil)
		}
		if len(r.Variables) > 0 {
			all[i] = all[i].sampled()
		}
	}
	return all
}

// Objects returns the manifests in resources and resourcesFrom as they were written, namespaces included.
func (r *Revision) Objects() []Object {
	var objects []Object
	for _, manifest := range slices.Concat(r.Resources, r.ResourcesFrom) {
		if head, err := headOf(manifest.Raw); err == nil {
			ref := api.NewObjectRef(head.GroupVersionKind().GroupKind(), head.Namespace, head.Name, "")
			objects = append(objects, Object{ObjectRef: ref, JSON: manifest.Raw})
		}
	}
	return objects
}

// Hash returns the revision's name. It is the start of canonical.Hash.
func (r *Revision) Hash() string {
	sum := sha256.Sum256(r.json())
	return hex.EncodeToString(sum[:5])
}

// OriginalHash returns the name that the revision has under the original rules. Two revisions of
// the same spec and config have the same one, whatever their rules.
func (r *Revision) OriginalHash() string {
	original := *r
	original.MergeRules, original.ConfigMaps = OriginalRules, maps.Clone(r.ConfigMaps)
	refs := original.configUse(OriginalRules).possible()
	maps.DeleteFunc(original.ConfigMaps, func(name string, _ Config) bool { return !refs.Has(name) })
	return original.Hash()
}

// Validate checks what the CRD's schema cannot, for a cluster that no override matches.
func Validate(bar *api.Bar, r *Revision) error {
	if err := cmp.Or(validateSelectors(&bar.Spec), validateChecks(&bar.Spec)); err != nil {
		return err
	}
	if _, err := healthcheck.Compile(r.HealthChecks); err != nil {
		return err
	}
	if err := r.variableUse(r.resources()).err; err != nil {
		return err
	}
	objects, err := Manifests(bar, r, Variant{})
	if err != nil {
		return withoutSample(err)
	}
	if _, err := secretNeeds(r.Secrets, objects, bar.Namespace); err != nil {
		return err
	}
	return cmp.Or(validateUnscaled(bar, objects), checkRevisionSize(r))
}

func validateSelectors(spec *api.BarSpec) error {
	selectors := map[string]*metav1.LabelSelector{"spec.clusterSelector": spec.ClusterSelector}
	for i, o := range spec.Overrides {
		selectors[fmt.Sprintf("spec.overrides[%d].clusterSelector", i)] = o.ClusterSelector
	}
	if spec.Spread != nil {
		for i, weight := range spec.Spread.Weights {
			selectors[fmt.Sprintf("spec.spread.weights[%d].clusterSelector", i)] = &weight.ClusterSelector
		}
	}
	if spec.Rollout != nil {
		for i, stage := range spec.Rollout.Stages {
			selectors[fmt.Sprintf("spec.rollout.stages[%d].clusterSelector", i)] = &stage.ClusterSelector
		}
	}
	for _, path := range slices.Sorted(maps.Keys(selectors)) {
		if err := validateSelector(selectors[path], path); err != nil {
			return err
		}
	}
	return nil
}
