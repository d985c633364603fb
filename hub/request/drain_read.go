package request

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/internal/drain"
	"github.com/barkeep-dev/barkeep/hub/internal/pages"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/hub/world"
)

const (
	hubNamespace = "barkeep-system"
	// barsAtOnce is for how many Bars the BarWorks are read at a time.
	barsAtOnce = 8
)

// ErrHubStopped means that no hub controller would act on a request.
var ErrHubStopped = errors.New("the hub controller is not running")

var errNoCluster = errors.New("there is no cluster")

// CheckHub returns ErrHubStopped if that is so, and another error if it cannot tell.
func (d *Drain) CheckHub(ctx context.Context) error {
	now, lease := d.Clock.Now(), &coordinationv1.Lease{}
	err := d.Client.Get(ctx, client.ObjectKey{Namespace: hubNamespace, Name: api.LeaderLease}, lease)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("a stopped hub controller would go unnoticed: %w", err)
	}
	if fleet.Build(&fleet.Input{Leader: lease, Now: now}).Stale != nil {
		return fmt.Errorf("%w: see `kubectl get pods --namespace %s`", ErrHubStopped, hubNamespace)
	}
	return nil
}

func (d *Drain) read(ctx context.Context) (*drain.Input, error) {
	in, err := d.readInput(ctx)
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("you may not read all that a drain concerns, in every namespace: ask the hub's administrator: %w", err)
	}
	return in, err
}

func (d *Drain) readInput(ctx context.Context) (*drain.Input, error) {
	clusters, err := world.Clusters(ctx, d.Client)
	if err != nil {
		return nil, err
	}
	in := &drain.Input{Cluster: clusters[d.Cluster], Now: d.Clock.Now()}
	if in.Cluster == nil {
		return nil, fmt.Errorf("%w %q: `kubectl get managedclusters` lists them", errNoCluster, d.Cluster)
	}
	if in.Held, err = d.readHoldings(ctx); err != nil {
		return nil, err
	}
	if err := d.addWorlds(ctx, in.Held); err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(barsAtOnce)
	for i := range in.Held {
		if h := &in.Held[i]; h.Moves() {
			group.Go(func() (err error) {
				h.Works, err = work.Read(ctx, d.Client, h.Work.Name)
				return err
			})
		}
	}
	return in, group.Wait()
}

// readHoldings returns the Bars that have a BarWork on the cluster.
func (d *Drain) readHoldings(ctx context.Context) ([]drain.Holding, error) {
	var held []drain.Holding
	_, err := pages.Each(ctx, d.Client, &api.BarWorkList{}, []client.ListOption{client.InNamespace(d.Cluster)}, func(obj runtime.Object) {
		w := obj.(*api.BarWork)
		work.Trim(w)
		if w.Spec.Source.Kind == api.SourceBar && w.Name == w.Spec.Source.WorkName() {
			held = append(held, drain.Holding{Work: w})
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing BarWorks: %w", err)
	}
	bars := map[client.ObjectKey]*api.Bar{}
	_, err = pages.Each(ctx, d.Client, &api.BarList{}, nil, func(obj runtime.Object) {
		bar := obj.(*api.Bar)
		bars[client.ObjectKeyFromObject(bar)] = bar
	})
	if err != nil {
		return nil, fmt.Errorf("listing Bars: %w", err)
	}
	for i := range held {
		source := held[i].Work.Spec.Source
		held[i].Bar = bars[client.ObjectKey{Namespace: source.Namespace, Name: source.Name}]
	}
	return held, nil
}

// addWorlds reads one world for each namespace and Placement.
func (d *Drain) addWorlds(ctx context.Context, held []drain.Holding) (err error) {
	worlds := map[client.ObjectKey]*targets.World{}
	for i := range held {
		h := &held[i]
		if !h.Moves() {
			continue
		}
		key := client.ObjectKey{Namespace: h.Bar.Namespace}
		if ref := h.Bar.Spec.PlacementRef; ref != nil {
			key.Name = ref.Name
		}
		if worlds[key] == nil {
			if worlds[key], err = world.Read(ctx, d.Client, h.Bar); err != nil {
				return err
			}
		}
		h.World = worlds[key]
	}
	return nil
}
