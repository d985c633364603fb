package objects

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/fresh"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// Cluster is the cluster that an agent looks after, as one level may see it.
type Cluster struct {
	// Cache holds the AppliedBars, and objects with Barkeep's labels after Trim. A miss in it proves nothing.
	Cache client.Reader
	// Applied knows of the specs that the link has written and Cache may lack. It may be nil.
	Applied *fresh.Reader
	// Client reads a work's objects from the API server, and writes them as api.FieldManager.
	Client client.Client
	// Level is that of Client's user.
	Level api.GrantLevel
	// Agent acts as the agent itself, on AppliedBars and on missing namespaces. When nil, Client does.
	Agent client.Client
	// Catalog is needed to adopt or compare a kind that has no Go type, and to delete a Namespace. It may be nil.
	Catalog Catalog
	// MinPodSecurity is the least Pod Security level of a new namespace, or empty for none.
	MinPodSecurity string
}

// Catalog tells about a cluster's kinds.
type Catalog interface {
	// Schema returns the API server's schema of a group and version.
	Schema(context.Context, schema.GroupVersion) (managedfields.TypeConverter, error)
	// NamespacedKinds returns every kind that a namespace can hold.
	NamespacedKinds() ([]schema.GroupVersionKind, error)
}

func (c *Cluster) agent() client.Client {
	if c.Agent != nil {
		return c.Agent
	}
	return c.Client
}

// listWorks returns all the AppliedBars, each with its latest spec. They must not be changed.
func (c *Cluster) listWorks(ctx context.Context) ([]api.AppliedBar, error) {
	var unseen []client.ObjectKey
	if c.Applied != nil {
		unseen = c.Applied.AllUnseen()
	}
	var works api.AppliedBarList
	if err := cmp.Or[client.Reader](c.Cache, c.agent()).List(ctx, &works, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing AppliedBars: %w", err)
	}
	for _, key := range unseen {
		works.Items = slices.DeleteFunc(works.Items, func(work api.AppliedBar) bool { return work.Name == key.Name })
		var latest api.AppliedBar
		switch err := c.Applied.Get(ctx, key, &latest); {
		case err == nil:
			works.Items = append(works.Items, latest)
		case !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("reading the AppliedBar %s: %w", key.Name, err)
		}
	}
	return works.Items, nil
}

// Read returns a manifest's object from the API server, whoever owns it, or nil if there is none.
func (c *Cluster) Read(ctx context.Context, m *Manifest) (kinds.Object, error) {
	if err := c.admit(ctx, m); err != nil {
		return nil, err
	}
	return c.fetch(ctx, m.ObjectRef, m.GroupVersionKind(), m.empty())
}

// Find is Read for an object that has no manifest. It does not find a source, so that none is ever removed.
func (c *Cluster) Find(ctx context.Context, source api.Source, ref api.ObjectRef) (kinds.Object, error) {
	obj, err := c.Locate(source, ref)
	if err != nil {
		return nil, err
	}
	found, err := c.fetch(ctx, ref, obj.GetObjectKind().GroupVersionKind(), obj)
	if isSource(found) {
		return nil, nil
	}
	return found, err
}

func (c *Cluster) fetch(
	ctx context.Context, ref api.ObjectRef, kind schema.GroupVersionKind, obj kinds.Object,
) (kinds.Object, error) {
	err := c.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, c.explain(ref, kind, fmt.Errorf("reading %s: %w", ref, err))
	}
	obj.GetObjectKind().SetGroupVersionKind(kind)
	return obj, nil
}
