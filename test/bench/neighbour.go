package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/hanging"
)

const (
	stuckBars = 24
	// webhookTimeout is Kubernetes' default.
	webhookTimeout = 10 * time.Second

	largeBars      = 8
	largeVariables = 3000
	// largeOverrides is the most that a Bar may have.
	largeOverrides = 64
)

// load is something that a neighbour does to Barkeep.
type load struct {
	namespace, about string
	// during calls sample while the load lasts.
	during func(n *neighbour, ctx context.Context, sample func() error) error
}

// loads are in the order in which they are put on. The last stops Barkeep.
var loads = []load{
	{"stuck", fmt.Sprintf("another tenant has %d Bars stuck on a webhook", stuckBars), (*neighbour).whileStuck},
	{"large", fmt.Sprintf("another tenant keeps editing %d of the largest Bars", largeBars), (*neighbour).whileEditing},
}

// neighbour is a second tenant of one build.
type neighbour struct {
	*bench
	c         *contender
	namespace string
}

func newNeighbour(ctx context.Context, b *bench, c *contender, namespace string) (*neighbour, error) {
	return &neighbour{bench: b, c: c, namespace: namespace}, c.hub.createTenant(ctx, namespace)
}

// createTenant creates a namespace whose Bars may go to every cluster.
func (a *access) createTenant(ctx context.Context, namespace string) error {
	const set = "global"
	binding := &clusterv1beta2.ManagedClusterSetBinding{
		ObjectMeta: named(namespace, set), Spec: clusterv1beta2.ManagedClusterSetBindingSpec{ClusterSet: set},
	}
	return errors.Join(a.createNamespace(ctx, namespace), a.Create(ctx, binding))
}

// awaitSent waits until the first cluster's BarWork for one of the neighbour's Bars holds a version.
func (n *neighbour) awaitSent(ctx context.Context, name string, version int) error {
	f := fact{stage: sent, cluster: n.c.clusters[0], name: name, version: version}
	return n.c.neighbours.await(ctx, time.Time{}, n.deadline, f)
}

// whileStuck sends Bars to the first cluster, where a webhook lets their Deployments time out.
func (n *neighbour) whileStuck(ctx context.Context, sample func() error) error {
	spoke := n.c.spokes[n.c.clusters[0]]
	if err := spoke.createNamespace(ctx, n.namespace); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, n.deadline)
	defer cancel()
	webhook, err := hanging.Start(limited, spoke, n.namespace, webhookTimeout)
	if err != nil {
		return err
	}
	err = each(ctx, numbered(n.namespace, stuckBars), func(ctx context.Context, name string) error {
		if err := n.c.hub.Create(ctx, workload{name: name, version: 1, canary: true}.bar(n.namespace)); err != nil {
			return err
		}
		return n.awaitSent(ctx, name, 1)
	})
	if err == nil {
		err = poll(ctx, n.deadline, "reaching the webhook", func() bool { return len(webhook.Held()) > 0 })
	}
	if err == nil {
		pause(ctx, longRest) // The last of the Bars reach the agent's queue.
		err = sample()
	}
	return errors.Join(err, webhook.Close(ctx), n.clear(ctx))
}

// clear deletes the neighbour's Bars, and waits until they are gone.
func (n *neighbour) clear(ctx context.Context) error {
	if err := n.c.hub.DeleteAllOf(ctx, &api.Bar{}, client.InNamespace(n.namespace)); err != nil {
		return err
	}
	return poll(ctx, n.deadline, "removing the neighbour's Bars", func() bool {
		var bars api.BarList
		return n.c.hub.List(ctx, &bars, client.InNamespace(n.namespace), client.Limit(1)) == nil && len(bars.Items) == 0
	})
}

// whileEditing keeps the hub rendering large Bars. It ends by stopping the build, which might
// otherwise go on rendering through the next build's turn.
func (n *neighbour) whileEditing(ctx context.Context, sample func() error) error {
	defer n.stopBuild()
	names := numbered(n.namespace, largeBars)
	err := each(ctx, names, func(ctx context.Context, name string) error {
		return n.c.hub.Create(ctx, largeBar(n.namespace, name, n.c.clusters))
	})
	if err != nil {
		return err
	}
	editing, stop := context.WithCancel(ctx)
	var editors errgroup.Group
	var rendered atomic.Int32
	for _, name := range names {
		editors.Go(func() error {
			if err := n.keepEditing(editing, name, &rendered); editing.Err() == nil {
				return err
			}
			return nil
		})
	}
	// The samples are to fall among the edits. A hub that needs minutes for the first version is busy enough with that.
	_ = poll(ctx, tenantPatience, "sending a large Bar", func() bool { return rendered.Load() > 0 })
	err = sample()
	stop()
	n.progress("%s sent %d versions of the large Bars meanwhile", n.c.role, rendered.Load())
	return errors.Join(err, editors.Wait(), n.checkAccepted(ctx, names[0]))
}

// keepEditing changes a Bar's image each time that the hub has sent the last version, until it fails or ctx ends.
func (n *neighbour) keepEditing(ctx context.Context, name string, rendered *atomic.Int32) error {
	const patch = `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "%s%d"}]`
	for version := 1; ; version++ {
		if err := n.awaitSent(ctx, name, version); err != nil {
			return err
		}
		rendered.Add(1)
		edit := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, patch, image, version+1))
		if err := n.c.hub.Patch(ctx, &api.Bar{ObjectMeta: named(n.namespace, name)}, edit); err != nil {
			return err
		}
	}
}

// checkAccepted returns an error for a Bar that the hub refuses, since that is no load.
func (n *neighbour) checkAccepted(ctx context.Context, name string) error {
	bar := &api.Bar{}
	if err := n.c.hub.Get(ctx, client.ObjectKey{Namespace: n.namespace, Name: name}, bar); err != nil {
		return err
	}
	if stalled := meta.FindStatusCondition(bar.Status.Conditions, api.ConditionStalled); stalled != nil {
		return fmt.Errorf("the large Bars are stalled: %s", stalled.Message)
	}
	if counts := bar.Status.Clusters; counts != nil && counts.Failed > 0 {
		return fmt.Errorf("the large Bars fail: %+v", bar.Status.Problems)
	}
	return nil
}

func (n *neighbour) stopBuild() {
	n.finishProfiles()
	for _, cluster := range n.c.fleet.Clusters() {
		cluster.StopBarkeep()
	}
}

// largeBar returns a Bar whose overrides each add a variable to thousands. Each cluster is left out
// of a different override, so that no two clusters share a rendering.
func largeBar(namespace, name string, clusters []string) *api.Bar {
	bar := workload{name: name, version: 1}.bar(namespace)
	container := &bar.Spec.Template.Spec.Containers[0]
	for _, variable := range numbered("VARIABLE_", largeVariables) {
		container.Env = append(container.Env, corev1.EnvVar{Name: variable, Value: "value"})
	}
	const patch = `{"spec": {"containers": [{"name": %q, "env": [{"name": "OVERRIDE_%d", "value": "value"}]}]}}`
	for i := range largeOverrides {
		raw := fmt.Appendf(nil, patch, container.Name, i)
		override := api.Override{Template: &api.Manifest{RawExtension: runtime.RawExtension{Raw: raw}}}
		if i < len(clusters) && len(clusters) > 1 {
			override.Clusters = slices.Delete(slices.Clone(clusters), i, i+1)
		} else {
			override.ClusterSelector = &metav1.LabelSelector{}
		}
		bar.Spec.Overrides = append(bar.Spec.Overrides, override)
	}
	return bar
}
