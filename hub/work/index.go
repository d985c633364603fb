package work

import (
	"context"
	"errors"
	"fmt"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

const nameIndex = "name"

// ShareWith has List return a cache's own BarWorks in place of copies, which for a large fleet
// take longer to make than its plan. It must be the cache that the Store's client reads, and not have started.
func (s *Store) ShareWith(ctx context.Context, informers cache.Informers) error {
	informer, err := informers.GetInformer(ctx, &api.BarWork{})
	if err != nil {
		return fmt.Errorf("caching BarWorks: %w", err)
	}
	shared, ok := informer.(toolscache.SharedIndexInformer)
	if !ok {
		return errors.New("the cache of BarWorks must cover all namespaces")
	}
	s.index = shared.GetIndexer()
	return shared.AddIndexers(toolscache.Indexers{nameIndex: func(obj any) ([]string, error) {
		return []string{obj.(*api.BarWork).Name}, nil
	}})
}

// cached returns the BarWorks of one name as the cache has them.
func (s *Store) cached(ctx context.Context, name string) (Set, error) {
	if s.index == nil {
		return Read(ctx, s.client, name)
	}
	found, err := s.index.ByIndex(nameIndex, name)
	if err != nil {
		return nil, fmt.Errorf("listing BarWorks: %w", err)
	}
	works := make(Set, len(found))
	for _, obj := range found {
		work := obj.(*api.BarWork)
		works[work.Namespace] = work
	}
	return works, nil
}
