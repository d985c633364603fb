package main

import (
	"context"
	"errors"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// workCopier is the floor's driver on simulated clusters. It writes copies of one of Barkeep's
// BarWorks, with the requests that the hub controller uses.
type workCopier struct {
	c, original *contender
	name        string
	model       api.BarWork
	// versions holds the resourceVersion of each cluster's copy.
	versions map[string]string
}

// prepare reads what the hub controller would have in its cache. It comes before every edit, outside the time.
func (d *workCopier) prepare(ctx context.Context) error {
	copies := &metav1.PartialObjectMetadataList{}
	copies.SetGroupVersionKind(floorVersion.WithKind("BarWorkList"))
	err := errors.Join(d.original.hub.Get(ctx, d.original.firstWork(d.name), &d.model), d.c.hub.List(ctx, copies))
	d.versions = map[string]string{}
	for i := range copies.Items {
		d.versions[copies.Items[i].Namespace] = copies.Items[i].ResourceVersion
	}
	return err
}

// fill brings the workload to the clusters that do not have it.
func (d *workCopier) fill(ctx context.Context) error {
	if err := d.prepare(ctx); err != nil {
		return err
	}
	if w, exists := d.c.latest(d.name); exists {
		lacking := slices.DeleteFunc(slices.Clone(d.c.clusters), func(cluster string) bool { return d.versions[cluster] != "" })
		if err := d.write(ctx, w, lacking); err != nil {
			return err
		}
	}
	return d.c.ensure(ctx, workload{replicas: 1}, d.name)
}

func (d *workCopier) put(ctx context.Context, w workload) error {
	if err := (barDriver{d.c}).put(ctx, w); err != nil {
		return err
	}
	return d.write(ctx, w, d.c.clusters)
}

func (d *workCopier) remove(ctx context.Context, w workload) error {
	return discard(ctx, d.c.hub, w.bar(d.c.namespace), d.c.clusters)
}

func (d *workCopier) write(ctx context.Context, w workload, clusters []string) error {
	like := d.model.DeepCopy()
	like.TypeMeta = metav1.TypeMeta{}
	like.ObjectMeta = metav1.ObjectMeta{Name: d.c.source(w.name).WorkName(), Labels: like.Labels, Annotations: like.Annotations}
	like.Spec.Source, like.Spec.IssuedAt = d.c.source(w.name), metav1.NowMicro()
	like.Spec.Manifests[0].Raw = imageVersion.ReplaceAll(like.Spec.Manifests[0].Raw, []byte(image+strconv.Itoa(w.version)))
	return each(ctx, clusters, func(ctx context.Context, cluster string) error {
		work := like.DeepCopy()
		work.Namespace, work.ResourceVersion = cluster, d.versions[cluster]
		if work.ResourceVersion == "" {
			return d.c.hub.Create(ctx, work)
		}
		work.ManagedFields = []metav1.ManagedFieldsEntry{{}} // Ends their tracking, as the hub controller does.
		return d.c.hub.Update(ctx, work)
	})
}
