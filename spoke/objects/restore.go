package objects

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// An object that a watch has seen go is restored with one request, and is not read first. A watch also
// loses an object whose label is taken off, and another may have been made since. So that request can only create.

// noVersion is a resourceVersion that no object has. With it an apply creates an object, or fails with a conflict.
const noVersion = "1"

// AfterDeletion is Inspect for an object that a watch has just seen go. It returns nil if the object must be
// read all the same: where more than a plain repair may follow from its absence.
func (c *Cluster) AfterDeletion(ctx context.Context, m *Manifest, entry api.InventoryEntry) *Item {
	traits := m.Traits()
	plainRepair := entry.Hash == m.Hash && !entry.Shared && entry.Kept == "" && traits.Change != kinds.RunsOnce && !traits.Intercepts
	if !plainRepair || kinds.Is(m.ObjectRef, kinds.Secret) || c.admit(ctx, m) != nil {
		return nil
	}
	if !apierrors.IsNotFound(c.Cache.Get(ctx, m.key(), m.empty())) {
		return nil
	}
	entry.Step = m.Step
	return &Item{Manifest: m, State: Missing, Entry: entry, unread: true}
}

// restore creates the object of an item from AfterDeletion. It returns nil if there is one already.
func (c *Cluster) restore(ctx context.Context, item *Item, podSecurity string) (kinds.Object, error) {
	onlyCreates := *item.Manifest
	onlyCreates.resourceVersion = noVersion
	created, err := c.create(ctx, &onlyCreates, podSecurity)
	if apierrors.IsConflict(err) {
		item.stillThere = true
		return nil, nil
	}
	return created, err
}

// StillThere reports whether Apply has found that an item from AfterDeletion exists. It must then be inspected.
func (i *Item) StillThere() bool { return i.stillThere }
