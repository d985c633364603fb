package main

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const hubUser = "system:serviceaccount:barkeep-system:barkeep-hub"

// barDriver delivers workloads as Bars.
type barDriver struct{ c *contender }

func (b *bench) newBarkeep(ctx context.Context, fleet *sandbox.Fleet, build role) (*contender, error) {
	c, err := b.newContender(ctx, fleet, sandbox.Scheme, build, metav1.NamespaceDefault)
	if err != nil {
		return nil, err
	}
	c.driver, c.group, c.user = barDriver{c}, api.GroupVersion.Group, hubUser
	return c, errors.Join(c.watchSpokes(ctx, nil), c.watchBarWorks(ctx), watch(ctx, c.hub, &api.Bar{}, c.namespace, c.seeBar))
}

func (w workload) bar(namespace string) *api.Bar {
	spec := w.deployment(namespace).Spec
	bar := &api.Bar{ObjectMeta: named(namespace, w.name), Spec: api.BarSpec{
		Template: &spec.Template, Selector: spec.Selector, Replicas: spec.Replicas, ClusterSelector: &metav1.LabelSelector{},
	}}
	if w.canary {
		bar.Spec.ClusterSelector.MatchLabels = canaryLabels
	}
	return bar
}

func (d barDriver) put(ctx context.Context, w workload) error {
	bar := w.bar(d.c.namespace)
	return d.c.hub.put(ctx, bar, mergePatch("spec", bar.Spec), w.version == 1)
}

func (d barDriver) remove(ctx context.Context, w workload) error {
	return d.c.hub.Delete(ctx, &api.Bar{ObjectMeta: named(d.c.namespace, w.name)})
}

func (c *contender) source(name string) api.Source {
	return api.Source{Kind: api.SourceBar, Namespace: c.namespace, Name: name}
}

// firstWork returns the key of a Bar's BarWork for the first cluster.
func (c *contender) firstWork(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: c.clusters[0], Name: c.source(name).WorkName()}
}

func (c *contender) seeBar(bar *api.Bar, _ bool) {
	ready, failed := fact{stage: summed, name: bar.Name}, fact{stage: failing, name: bar.Name}
	if counts := bar.Status.Clusters; counts != nil && bar.Status.ObservedGeneration == bar.Generation && counts.Updated == counts.Total {
		version := oneBarVersion
		if bar.Spec.Template != nil {
			version = versionOf(bar.Spec.Template)
		}
		ready.version, ready.count = version, int(counts.Ready)
		failed.version, failed.count = version, int(counts.Failed)
	}
	c.see(bar.Name, ready, failed)
}

// watchBarWorks records the BarWorks, and has them answered if the agents are simulated.
func (c *contender) watchBarWorks(ctx context.Context) error {
	return watch(ctx, c.hub, &api.BarWork{}, "", func(work *api.BarWork, gone bool) {
		spec := fact{stage: sent, cluster: work.Namespace, name: work.Spec.Source.Name}
		status := fact{stage: reported, cluster: work.Namespace, name: spec.name}
		answered := work.Status.ObservedGeneration == work.Generation
		if !gone && work.Spec.State == api.StatePresent {
			spec.version = oneBarVersion // Only that Bar's manifests are compressed.
			if len(work.Spec.Manifests) > 0 {
				spec.version = versionIn(work.Spec.Manifests[0].Raw)
			}
			if answered {
				status.version, status.count = spec.version, oneIf(work.Status.Outcome == api.OutcomeHealthy)
			}
		}
		if work.Spec.Source.Namespace != c.namespace {
			c.neighbours.see(work.Name, spec)
			return
		}
		c.see(work.Name, spec, status)
		if c.agents != nil && !gone && !answered {
			c.agents.answerBarWork(work)
		}
	})
}
