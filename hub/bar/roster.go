package bar

import (
	"context"
	"maps"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/world"
)

// roster describes every cluster, with its agent's features, once for all Bars. The zero value is ready to use.
type roster struct {
	mu sync.Mutex
	// clusters is nil until it is first read. It is replaced, never changed, since plans keep it.
	clusters map[string]*targets.Cluster
	// outdated are the clusters that have had an event since.
	outdated sets.Set[string]
}

// follow returns a predicate that passes every event, and marks its cluster as outdated. It must come first
// in each watch of a cluster's objects, so that the reconcile which an event asks for sees that event.
func (r *roster) follow(clusterOf func(client.Object) string) predicate.Predicate {
	return predicate.NewPredicateFuncs(func(obj client.Object) bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.clusters != nil {
			r.outdated.Insert(clusterOf(obj))
		}
		return true
	})
}

// read returns the clusters by name. The result must not be changed.
func (r *roster) read(ctx context.Context, cache client.Reader) (map[string]*targets.Cluster, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.clusters == nil {
		return r.readAll(ctx, cache)
	}
	clusters, copied := r.clusters, false
	for name := range r.outdated {
		c, err := world.Cluster(ctx, cache, name)
		if err != nil {
			return nil, err
		}
		if reflect.DeepEqual(c, clusters[name]) {
			continue
		}
		if !copied {
			clusters, copied = maps.Clone(clusters), true
		}
		if c == nil {
			delete(clusters, name)
		} else {
			clusters[name] = c
		}
	}
	r.clusters, r.outdated = clusters, sets.New[string]()
	return clusters, nil
}

func (r *roster) readAll(ctx context.Context, cache client.Reader) (map[string]*targets.Cluster, error) {
	clusters, err := world.Clusters(ctx, cache)
	if err != nil {
		return nil, err
	}
	if err := world.Features(ctx, cache, clusters); err != nil {
		return nil, err
	}
	r.clusters, r.outdated = clusters, sets.New[string]()
	return clusters, nil
}
