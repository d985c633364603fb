package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/world"
)

// Read takes one Snapshot. Only the right to list Bars is needed; the lack of any other is a Gap.
func (c *Client) Read(ctx context.Context, scope Scope) (*Snapshot, error) {
	return c.ReadChosen(ctx, scope, Choice{})
}

// ReadChosen is Read of only some of a scope's Bars. Each cluster's compliance is then that of those Bars.
func (c *Client) ReadChosen(ctx context.Context, scope Scope, choice Choice) (*Snapshot, error) {
	sources, gaps, err := c.sources(ctx, scope)
	if err != nil {
		return nil, err
	}
	in, err := c.readInput(ctx, sources, gaps)
	if err != nil {
		return nil, err
	}
	in = choice.narrow(in)
	if err := in.addBases(ctx, c.kube, utilcache.NewExpiring()); err != nil {
		return nil, err
	}
	return Build(in), nil
}

// readInput lists the sources side by side.
func (c *Client) readInput(ctx context.Context, sources []source, gaps []Gap) (*Input, error) {
	// Taken first: were it taken last, a slow read would make the leader Lease look lapsed.
	now := c.Now()
	readings := make([]reading, len(sources))
	group, listing := errgroup.WithContext(ctx)
	for i := range sources {
		group.Go(func() (err error) {
			if readings[i].objects, _, err = sources[i].list(listing, c.kube); err != nil {
				readings[i].gap, err = sources[i].explain(err)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	in := newInput(readings, gaps)
	in.Now = now
	return in, nil
}

// ReadCache takes a Snapshot of the whole fleet from the hub controller's cache.
func ReadCache(ctx context.Context, cache client.Reader, now time.Time) (*Snapshot, error) {
	var (
		bars      api.BarList
		ingresses networkingv1.IngressList
		works     api.BarWorkList
		leases    coordinationv1.LeaseList
	)
	for _, list := range []client.ObjectList{&bars, &ingresses, &works, &leases} {
		if err := cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("reading %T: %w", list, err)
		}
	}
	clusters, err := world.Clusters(ctx, cache)
	if err != nil {
		return nil, err
	}
	in := &Input{Bars: bars.Items, Ingresses: ingresses.Items, Works: works.Items, Clusters: clusters, Heartbeats: leases.Items, Now: now}
	if in.Selection, err = readSelection(ctx, cache, ""); err != nil {
		return nil, err
	}
	if err := in.addBases(ctx, cache, utilcache.NewExpiring()); err != nil {
		return nil, err
	}
	return Build(in), nil
}

// reading is what came of one source: its objects, or else a gap.
type reading struct {
	objects []runtime.Object
	gap     *Gap
}

func newInput(readings []reading, gaps []Gap) *Input {
	in := &Input{Gaps: slices.Clone(gaps)}
	lacks, selection := in.lacks, &Selection{}
	var clusters []clusterv1.ManagedCluster
	var addons []addonv1alpha1.ManagedClusterAddOn
	for _, r := range readings {
		if r.gap != nil && !lacks(r.gap.Part) {
			in.Gaps = append(in.Gaps, *r.gap)
		}
		for _, obj := range r.objects {
			switch obj := obj.(type) {
			case *api.Bar:
				in.Bars = append(in.Bars, *obj)
			case *networkingv1.Ingress:
				in.Ingresses = append(in.Ingresses, *obj)
			case *api.BarWork:
				in.held = append(in.held, obj)
			case *clusterv1.ManagedCluster:
				clusters = append(clusters, *obj)
			case *addonv1alpha1.ManagedClusterAddOn:
				addons = append(addons, *obj)
			case *coordinationv1.Lease:
				if obj.Name == api.LeaderLease {
					in.Leader = obj
				} else {
					in.Heartbeats = append(in.Heartbeats, *obj)
				}
			default:
				selection.add(obj)
			}
		}
	}
	if !lacks(PartSets) {
		in.Selection, selection.WithoutPlacements = selection, lacks(PartPlacements)
	}
	if !slices.ContainsFunc(in.held, func(w *api.BarWork) bool { return w.Spec.Source.Kind == api.SourceIngress }) {
		in.Gaps = slices.DeleteFunc(in.Gaps, func(gap Gap) bool { return gap.Part == PartIngresses }) // Nothing is lost.
	}
	if in.Leader == nil && !lacks(PartController) {
		in.Leader = &coordinationv1.Lease{}
	}
	if !lacks(PartClusters) {
		in.Clusters = targets.NewClusters(clusters, addons)
	}
	return in
}
