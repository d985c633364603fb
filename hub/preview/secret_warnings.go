package preview

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// missingKeys warns of each secretKeyRef to a key that a travelling Secret of the input lacks.
func (s *sources) missingKeys(next *render.Output, manifests []*manifest) (warnings []string) {
	if len(s.keys) == 0 {
		return nil
	}
	needs := s.needs(next)
	for _, m := range manifests {
		for _, ref := range m.requiredKeys() {
			keys, known := s.keys[ref.Name]
			travels := s.after.Has(ref.Name) && among(needs, api.SecretRef{Name: ref.Name, Namespace: m.Namespace})
			if known && travels && !keys.Has(ref.Key) {
				warnings = append(warnings, fmt.Sprintf(
					"Secret %s has no key %s, so new pods of %s cannot start: add the key, or correct the secretKeyRef",
					ref.Name, ref.Key, m.ObjectRef))
			}
		}
	}
	return warnings
}

// requiredKeys returns a workload's secretKeyRefs that are not optional.
func (m *manifest) requiredKeys() (refs []*corev1.SecretKeySelector) {
	if m.traits.TemplatePath == nil {
		return nil
	}
	workload, err := kinds.Decode(m.raw)
	if err != nil || kinds.PodTemplate(workload) == nil {
		return nil
	}
	for _, container := range kinds.Containers(&kinds.PodTemplate(workload).Spec) {
		for _, env := range container.Env {
			if from := env.ValueFrom; from != nil && from.SecretKeyRef != nil && !ptr.Deref(from.SecretKeyRef.Optional, false) {
				refs = append(refs, from.SecretKeyRef)
			}
		}
	}
	return refs
}

// noteSharing warns where the Bar starts to bring a Secret whose current value another Bar has yet to bring.
// A cluster has one copy for both, so that Bar's pods get the value before their turn.
func (e *edit) noteSharing(out *Bar) {
	if e.after.Spec.RemediationAction == api.Inform {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(e.sources.bars)) {
		if name == out.Name {
			continue
		}
		for _, status := range e.sources.bars[name].Status.Secrets {
			if where := e.overtakes(out.Groups, &status); where != "" {
				out.notef("this Bar brings the current value of Secret %s ahead of Bar %s, whose pods that read it "+
					"restart out of turn %s: to avoid that, let its rollout finish first", status.Name, name, where)
			}
		}
	}
}

// overtakes marks the groups that bring a Secret to where another Bar lags with it. It says where that is, or "".
func (e *edit) overtakes(groups []Group, other *api.SecretStatus) string {
	_, edited := e.sources.changed[other.Name]
	if other.Version == "" || other.Lagging == 0 && !edited {
		return ""
	}
	unsure := edited || e.world == nil || int(other.Lagging) > len(other.LaggingClusters)
	starts := func(obj Object) bool {
		return obj.Action == Create && kinds.Is(obj.ObjectRef, kinds.Secret) && obj.Name == other.Name
	}
	var shared []string
	for i := range groups {
		g := &groups[i]
		lagging := slices.DeleteFunc(slices.Clone(g.Clusters), func(cluster string) bool {
			return !unsure && !slices.Contains(other.LaggingClusters, cluster)
		})
		if len(lagging) > 0 && slices.ContainsFunc(g.Objects, starts) {
			g.overtakes, shared = true, append(shared, lagging...)
		}
	}
	switch {
	case len(shared) == 0:
		return ""
	case unsure:
		return "wherever both run and it has an earlier value"
	}
	return "on " + text.Names(shared)
}
