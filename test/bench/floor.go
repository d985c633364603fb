package main

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// floorVersion holds copies of Barkeep's CRDs, which cost as much to write and which no controller reads.
var floorVersion = schema.GroupVersion{Group: "floor." + api.GroupVersion.Group, Version: api.GroupVersion.Version}

// floorDriver makes Barkeep's writes one after the other: Bar, BarWork, AppliedBar, Deployment; and
// from a watch on the Deployment, the statuses of AppliedBar and BarWork.
type floorDriver struct {
	c         *contender
	responder *responder
	// told holds the last status that was passed on, by cluster and name.
	told sync.Map
}

// floorScheme maps Barkeep's types to the copies.
func floorScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(floorVersion, &api.Bar{}, &api.BarList{}, &api.BarWork{}, &api.BarWorkList{}, &api.AppliedBar{}, &api.AppliedBarList{})
	metav1.AddToGroupVersion(scheme, floorVersion)
	return scheme, errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme))
}

func (b *bench) newFloor(ctx context.Context, fleet *sandbox.Fleet) (*contender, error) {
	scheme, err := floorScheme()
	if err != nil {
		return nil, err
	}
	c, err := b.newContender(ctx, fleet, scheme, floor, string(floor))
	if err != nil {
		return nil, err
	}
	err = errors.Join(copyCRD(ctx, c.hub, "bars", &api.BarList{}), copyCRD(ctx, c.hub, "barworks", &api.BarWorkList{}))
	for _, spoke := range c.spokes {
		err = errors.Join(err, copyCRD(ctx, spoke, "appliedbars", &api.AppliedBarList{}))
	}
	if err != nil {
		return nil, err
	}
	d := &floorDriver{c: c, responder: newResponder(ctx)}
	c.driver = d
	return c, errors.Join(c.watchSpokes(ctx, d.seeDeployment), c.watchBarWorks(ctx))
}

func copyCRD(ctx context.Context, a *access, plural string, list client.ObjectList) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := a.Get(ctx, client.ObjectKey{Name: plural + "." + api.GroupVersion.Group}, &crd); err != nil {
		return err
	}
	crd.ObjectMeta, crd.Spec.Group = named("", plural+"."+floorVersion.Group), floorVersion.Group
	if err := a.Create(ctx, &crd); err != nil {
		return err
	}
	return poll(ctx, a.timeout, "serving "+crd.Name, func() bool { return a.List(ctx, list) == nil })
}

func (d *floorDriver) put(ctx context.Context, w workload) error {
	c, isNew := d.c, w.version == 1
	manifest, err := json.Marshal(w.deployment(c.namespace))
	if err := errors.Join(err, barDriver{c}.put(ctx, w)); err != nil {
		return err
	}
	spec := api.WorkSpec{
		Source: c.source(w.name), State: api.StatePresent, IssuedAt: metav1.NowMicro(), Revision: strconv.Itoa(w.version),
		Manifests: []api.Manifest{{RawExtension: runtime.RawExtension{Raw: manifest}}},
	}
	// Like Barkeep's, an edit ends the tracking of managed fields.
	edit := mergeAll(map[string]any{"spec": spec, "metadata": metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{{}}}})
	return each(ctx, c.targets(w), func(ctx context.Context, cluster string) error {
		work := &api.BarWork{ObjectMeta: named(cluster, spec.Source.WorkName()), Spec: *spec.DeepCopy()}
		spoke, isReal := c.spokes[cluster]
		if err := c.hub.put(ctx, work, edit, isNew); err != nil || !isReal {
			return err
		}
		if err := spoke.put(ctx, &api.AppliedBar{ObjectMeta: named("", work.Name), Spec: work.Spec}, edit, isNew); err != nil {
			return err
		}
		deployment := w.deployment(c.namespace)
		return spoke.put(ctx, deployment, mergePatch("spec", deployment.Spec), isNew)
	})
}

func (d *floorDriver) remove(ctx context.Context, w workload) error {
	c, name := d.c, d.c.source(w.name).WorkName()
	err := barDriver{c}.remove(ctx, w)
	for cluster, spoke := range c.spokes {
		d.told.Delete(client.ObjectKey{Namespace: cluster, Name: name})
		err = errors.Join(err, c.hub.Delete(ctx, &api.BarWork{ObjectMeta: named(cluster, name)}),
			spoke.Delete(ctx, &api.AppliedBar{ObjectMeta: named("", name)}), spoke.Delete(ctx, w.deployment(c.namespace)))
	}
	return err
}

// seeDeployment restores a deleted Deployment, and passes on a change in the health of any other.
func (d *floorDriver) seeDeployment(cluster string, deployment *appsv1.Deployment, gone bool) {
	c, spoke := d.c, d.c.spokes[cluster]
	w, exists := c.latest(deployment.Name)
	key := client.ObjectKey{Namespace: cluster, Name: c.source(w.name).WorkName()}
	switch {
	case !exists:
		return
	case gone:
		d.responder.after(0, key, func(ctx context.Context) error { return spoke.Create(ctx, w.deployment(c.namespace)) })
		return
	case deployment.Status.ObservedGeneration < deployment.Generation:
		return
	}
	type news struct {
		ObservedGeneration int         `json:"observedGeneration"`
		Outcome            api.Outcome `json:"outcome"`
	}
	// Each version is one write to the spec, so it is the generation too.
	status := news{versionOf(&deployment.Spec.Template), api.OutcomeProgressing}
	if deployment.Status.AvailableReplicas == w.replicas {
		status.Outcome = api.OutcomeHealthy
	}
	if before, _ := d.told.Swap(key, status); before == status {
		return
	}
	d.responder.after(0, key, func(ctx context.Context) error {
		if err := spoke.Status().Patch(ctx, &api.AppliedBar{ObjectMeta: named("", key.Name)}, mergePatch("status", status)); err != nil {
			return err
		}
		return c.hub.Status().Patch(ctx, &api.BarWork{ObjectMeta: named(cluster, key.Name)}, mergePatch("status", status))
	})
}
