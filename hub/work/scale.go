package work

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// scale gives a BarWork the replica counts of another spec, and keeps the rest of its manifests.
func (s *Store) scale(ctx context.Context, existing *api.BarWork, like *api.WorkSpec) (*api.BarWork, error) {
	work := &api.BarWork{}
	if err := s.fresh.Live.Get(ctx, client.ObjectKeyFromObject(existing), work); err != nil {
		return nil, fmt.Errorf("reading the BarWork for %s: %w", existing.Namespace, err)
	}
	if err := copyReplicas(&work.Spec, like); err != nil {
		return nil, fmt.Errorf("scaling the BarWork for %s: %w", existing.Namespace, err)
	}
	work.Spec.PodSecurity = like.PodSecurity        // Agents take the latest work's level for the namespace's.
	work.ResourceVersion = existing.ResourceVersion // The version that the decision rests on.
	work.Spec.Hash, work.Spec.IssuedAt = canonical.WorkHash(work.Spec), s.after(work.Spec.IssuedAt)
	return s.wrote(work, s.client.Update(ctx, work))
}

func copyReplicas(to, from *api.WorkSpec) error {
	targets, errTo := decode(to)
	sources, errFrom := decode(from)
	if err := errors.Join(errTo, errFrom); err != nil {
		return err
	}
	for i, target := range targets {
		same := func(other *unstructured.Unstructured) bool {
			return other.GetKind() == target.GetKind() && other.GetName() == target.GetName()
		}
		j := slices.IndexFunc(sources, same)
		if j < 0 || !kinds.IsWorkload(target.GetKind()) {
			continue
		}
		unstructured.RemoveNestedField(target.Object, "spec", "replicas")
		if replicas, set, _ := unstructured.NestedInt64(sources[j].Object, "spec", "replicas"); set {
			if err := unstructured.SetNestedField(target.Object, replicas, "spec", "replicas"); err != nil {
				return err
			}
		}
		to.Manifests[i].Raw = canonical.JSON(target.Object)
	}
	return nil
}

func decode(spec *api.WorkSpec) ([]*unstructured.Unstructured, error) {
	objects := make([]*unstructured.Unstructured, len(spec.Manifests))
	for i, manifest := range spec.Manifests {
		objects[i] = &unstructured.Unstructured{}
		if err := objects[i].UnmarshalJSON(manifest.Raw); err != nil {
			return nil, err
		}
	}
	return objects, nil
}
