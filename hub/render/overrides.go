package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render/internal/patch"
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
func podSpecs(template *corev1.PodTemplateSpec, overrides []api.Override, rules MergeRules) []*corev1.PodSpec {
	var all []*corev1.PodSpec
	if template != nil {
		all = append(all, &template.Spec)
	}
	for _, o := range overrides {
		if o.Template != nil {
			var changes corev1.PodTemplateSpec
			_ = json.Unmarshal(rules.readable(o.Template.Raw), &changes) // A bad patch is reported where it applies.
			all = append(all, &changes.Spec)
		}
	}
	return all
}

// readable returns a patch in the form in which its Go type is to decode it. Under the original rules
// decoding stops at the removal of a quantity or a port, and so misses what follows.
func (rules MergeRules) readable(changes []byte) []byte {
	if rules == OriginalRules {
		return changes
	}
	return patch.WithoutRemovals(changes)
}

func (rules MergeRules) apply(document patch.Document, changes []byte) (patch.Document, error) {
	if rules == OriginalRules {
		return document.Original(changes)
	}
	return document.Corrected(changes)
}

func (rules MergeRules) check(document patch.Document) error {
	if rules == OriginalRules {
		return nil
	}
	return document.Check()
}

// override applies the variant's overrides in order, and then their mirrors.
func (w *workload) override(overrides []api.Override, variant Variant) error {
	p := &patcher{workload: w, rules: w.revision.MergeRules, patched: map[int]patch.Document{}}
	var mirrors []api.RegistryMirror
	for i, o := range overrides {
		if variant.overrides&(1<<i) == 0 {
			continue
		}
		if err := p.apply(o); err != nil {
			return fmt.Errorf("the override for %s: %w", describe(o), err)
		}
		mirrors = append(mirrors, o.Registries...)
	}
	if err := p.finish(); err != nil {
		return fmt.Errorf("after its overrides, %w", err)
	}
	return mirrorAll(kinds.Containers(&w.template.Spec), mirrors)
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

// patcher applies overrides to a workload. It decodes each object once, however many patch it.
type patcher struct {
	workload *workload
	rules    MergeRules
	// template is nil until an override patches it, and patched holds companions by their index.
	template *patch.Document
	patched  map[int]patch.Document
}

func (p *patcher) apply(o api.Override) error {
	if o.Template != nil {
		if err := p.patchTemplate(o.Template.Raw); err != nil {
			return fmt.Errorf("template: %w", err)
		}
	}
	if o.Image != "" && !p.setImage(o.Image) {
		return errors.New("image: it is unclear which container is meant: set spec.containerName")
	}
	for i, changes := range o.Resources {
		if err := p.patchCompanion(changes.Raw); err != nil {
			return fmt.Errorf("resources[%d]: %w", i, err)
		}
	}
	return nil
}

func (p *patcher) patchTemplate(changes []byte) (err error) {
	if p.template == nil {
		p.template = new(patch.Template(&p.workload.template))
	}
	*p.template, err = p.rules.apply(*p.template, changes)
	return err
}

// setImage reports whether the container that image means is there.
func (p *patcher) setImage(image string) (found bool) {
	if p.template != nil {
		*p.template, found = p.template.WithImage(p.workload.container, image)
		return found
	}
	container := p.workload.find(p.workload.container)
	if container != nil {
		container.Image = image
	}
	return container != nil
}

func (p *patcher) patchCompanion(changes []byte) error {
	ref, err := refOf(p.rules.readable(changes))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(p.workload.companions, func(c companion) bool { return c.ref == ref })
	if i < 0 {
		return fmt.Errorf("spec.resources has no %s to patch: check the kind and the name", ref)
	}
	document, open := p.patched[i]
	if !open {
		if document, err = p.workload.companions[i].document(); err != nil {
			return err
		}
	}
	p.patched[i], err = p.rules.apply(document, changes)
	return err
}

// finish checks what has been patched, and puts it back into the workload.
func (p *patcher) finish() error {
	w := p.workload
	if p.template != nil {
		w.template = corev1.PodTemplateSpec{}
		if err := cmp.Or(kinds.Strict(p.template.JSON(), &w.template), p.rules.check(*p.template)); err != nil {
			return fmt.Errorf("the pod template: %w", err)
		}
	}
	for i, c := range w.companions {
		if document, open := p.patched[i]; open {
			if err := p.rules.check(document); err != nil {
				return fmt.Errorf("%s: %w", c.ref, err)
			}
			w.companions[i].json = document.JSON()
		}
	}
	return nil
}
