package main

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/bench/report"
)

// failoverFloor repeats the hub's writes to BarWorks on a copy of their CRD.
type failoverFloor struct {
	*appFleet
	copies *access
	line   *timeline
	// versions holds each copy's resourceVersion, by key.
	versions sync.Map
}

func newFailoverFloor(ctx context.Context, fleet *appFleet) (*failoverFloor, error) {
	scheme, err := floorScheme()
	if err != nil {
		return nil, err
	}
	f := &failoverFloor{appFleet: fleet, line: newTimeline()}
	if f.copies, err = connect(fleet.fleet.Hub, scheme, fleet.deadline); err != nil {
		return nil, err
	}
	if err := copyCRD(ctx, f.copies, "barworks", &api.BarWorkList{}); err != nil {
		return nil, err
	}
	return f, watch(ctx, f.copies, &api.BarWork{}, "", func(work *api.BarWork, _ bool) { f.line.see(work.Name, orderIn(work)) })
}

// repeat makes the copies like some BarWorks, and times their change to what those became.
func (f *failoverFloor) repeat(ctx context.Context, before, after []*api.BarWork) (report.Sample, error) {
	if err := each(ctx, before, f.put); err != nil {
		return report.Sample{}, err
	}
	var facts []fact
	for _, work := range after {
		facts = append(facts, orderIn(work))
	}
	if err := f.atRest(ctx); err != nil {
		return report.Sample{}, err
	}
	start := time.Now()
	if err := each(ctx, after, f.put); err != nil {
		return report.Sample{}, err
	}
	return f.line.elapsed(ctx, start, f.deadline, facts...), nil
}

// put updates a BarWork's copy as the hub does, in one request. The first time it creates the copy, with a status.
func (f *failoverFloor) put(ctx context.Context, original *api.BarWork) error {
	key := client.ObjectKeyFromObject(original)
	work := &api.BarWork{ObjectMeta: named(key.Namespace, key.Name), Spec: original.Spec, Status: original.Status}
	work.Labels, work.Annotations = original.Labels, original.Annotations
	work = work.DeepCopy() // The reply is decoded into it, maps included.
	var err error
	if version, exists := f.versions.Load(key); exists {
		work.ResourceVersion, work.ManagedFields = version.(string), []metav1.ManagedFieldsEntry{{}}
		err = f.copies.Update(ctx, work)
	} else if err = f.copies.Create(ctx, work); err == nil {
		err = f.copies.Status().Patch(ctx, work, mergePatch("status", original.Status))
	}
	f.versions.Store(key, work.ResourceVersion)
	return err
}
