package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// matcher says whether an override applies to a cluster.
type matcher func(cluster string, clusterLabels map[string]string) bool

func matchers(overrides []api.Override) []matcher {
	all := make([]matcher, len(overrides))
	for i, o := range overrides {
		selector, err := metav1.LabelSelectorAsSelector(o.ClusterSelector)
		if err != nil {
			selector = labels.Nothing() // Validate reports it.
		}
		names := sets.New(o.Clusters...)
		all[i] = func(cluster string, clusterLabels map[string]string) bool {
			return names.Has(cluster) || selector.Matches(labels.Set(clusterLabels))
		}
	}
	return all
}

// podSpecs returns the template's pod, if there is one, and what each override merges into it.
func podSpecs(template *corev1.PodTemplateSpec, overrides []api.Override) []*corev1.PodSpec {
	var all []*corev1.PodSpec
	if template != nil {
		all = append(all, &template.Spec)
	}
	for _, o := range overrides {
		if o.Template != nil {
			var patch corev1.PodTemplateSpec
			_ = json.Unmarshal(o.Template.Raw, &patch) // A bad patch is reported where it applies.
			all = append(all, &patch.Spec)
		}
	}
	return all
}

// override applies the variant's overrides in order, and then their mirrors.
func (w *workload) override(overrides []api.Override, variant Variant) error {
	var mirrors []api.RegistryMirror
	for i, o := range overrides {
		if variant.overrides&(1<<i) == 0 {
			continue
		}
		if err := w.apply(o); err != nil {
			return fmt.Errorf("the override for %s: %w", describe(o), err)
		}
		mirrors = append(mirrors, o.Registries...)
	}
	for _, c := range kinds.Containers(&w.template.Spec) {
		image, err := mirror(c.Image, mirrors)
		if err != nil {
			return fmt.Errorf("registries: container %q: %w", c.Name, err)
		}
		c.Image = image
	}
	return nil
}

// describe names an override by what it selects. Its index in a revision need not be the spec's.
func describe(o api.Override) string {
	switch {
	case len(o.Clusters) == 1:
		return "cluster " + o.Clusters[0]
	case len(o.Clusters) > 1:
		return "clusters " + o.Clusters[0] + ", ..."
	case o.ClusterSelector.Size() == 0:
		return "all clusters"
	}
	return metav1.FormatLabelSelector(o.ClusterSelector)
}

func (w *workload) apply(o api.Override) error {
	if o.Template != nil {
		var patched corev1.PodTemplateSpec
		if _, err := merge(canonical.JSON(w.template), o.Template.Raw, &patched); err != nil {
			return fmt.Errorf("template: %w", err)
		}
		w.template = patched
	}
	if o.Image != "" {
		container := w.find(w.container)
		if container == nil {
			return errors.New("image: it is unclear which container is meant: set spec.containerName")
		}
		container.Image = o.Image
	}
	for i, patch := range o.Resources {
		if err := w.patchCompanion(patch.Raw); err != nil {
			return fmt.Errorf("resources[%d]: %w", i, err)
		}
	}
	return nil
}

func (w *workload) patchCompanion(patch []byte) error {
	ref, err := refOf(patch)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(w.companions, func(c companion) bool { return c.ref == ref })
	if i < 0 {
		return fmt.Errorf("spec.resources has no %s to patch: check the kind and the name", ref)
	}
	kind, _ := kinds.Named(ref.Kind)
	w.companions[i].json, err = merge(w.companions[i].json, patch, kind.New())
	return err
}

// merge applies a strategic merge patch, and decodes the result strictly into a value of its type.
func merge(original, patch []byte, into any) (merged []byte, err error) {
	// strategicpatch asserts types without checking, such as that a merge key is comparable.
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("not a valid strategic merge patch: %v", r)
		}
	}()
	if merged, err = strategicpatch.StrategicMergePatch(original, patch, into); err != nil {
		return nil, err
	}
	return merged, kinds.Strict(merged, into)
}
