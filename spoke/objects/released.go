package objects

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// An object that a Bar leaves behind keeps its label, so that a Bar of the same name takes it back.
// The label alone therefore does not show that the Bar is still there. Its AppliedBar does.

// checkOtherBar finds out how an object stands to the other Bar that its label names, if any.
func (c *Cluster) checkOtherBar(ctx context.Context, item *Item) error {
	if item.Live == nil || item.source.Kind != api.SourceBar {
		return nil
	}
	other := api.Source{Kind: api.SourceBar, Namespace: item.source.Namespace, Name: item.Live.GetLabels()[api.LabelBar]}
	if other.Name == "" || other == item.source {
		return nil
	}
	// The cache may prove that the Bar holds the object, but only the API server that it does not.
	for _, reader := range []client.Reader{c.Cache, c.Client} {
		applied := &api.AppliedBar{}
		if err := reader.Get(ctx, client.ObjectKey{Name: other.WorkName()}, applied); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("looking for Bar %s, whose label %s has: %w", other.Name, item.ObjectRef, err)
		} else if err != nil || !holds(applied, item.ObjectRef) {
			continue
		}
		if NewInventory(applied.Status.Inventory).Get(item.ObjectRef).UID == item.Live.GetUID() {
			item.State = Foreign // Even if this work has it listed too, so that the two do not fight.
		}
		return nil
	}
	item.released = true
	return nil
}

// holds reports whether an AppliedBar has an object, or asks for it.
func holds(applied *api.AppliedBar, ref api.ObjectRef) bool {
	manifests, err := Parse(&applied.Spec)
	return err != nil || NewInventory(applied.Status.Inventory).Has(ref) ||
		slices.ContainsFunc(manifests, func(m *Manifest) bool { return m.ObjectRef == ref })
}
