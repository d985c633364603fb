package main

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/bundle"
)

const (
	// oneBarName names the Bar that holds all of bulk's workloads.
	oneBarName = "application"
	// oneBarVersion is its only version, since it is never edited.
	oneBarVersion = 1
)

// bulkAsOneBar times the workloads as one application. It follows the builds' turns, so that the
// application is no part of their memory, and clears both builds, so that later measures find them alike.
func (r *realFleet) bulkAsOneBar(ctx context.Context, names []string, f bulkFigures) error {
	if len(names) > bundle.MaxObjects || f.times[barkeep].Expired() {
		r.progress("Not as one application: the workloads are too many, or did not arrive one by one")
		return nil
	}
	for _, c := range r.builds() {
		if err := c.clear(ctx, names); err != nil {
			return err
		}
	}
	for run := 0; run < r.bulkRuns && !f.oneBar[barkeep].Expired(); run++ {
		if err := r.oneBarTurn(ctx, r.barkeep, names, f.oneBar); err != nil {
			return err
		}
	}
	return nil
}

// oneBarTurn delivers the application, and removes it again.
func (r *realFleet) oneBarTurn(ctx context.Context, c *contender, names []string, times figures) error {
	bar, err := oneBar(c.namespace, names)
	if err != nil {
		return err
	}
	var facts []fact
	for _, cluster := range c.clusters {
		for _, name := range names {
			facts = append(facts, fact{stage: applied, cluster: cluster, name: name, version: oneBarVersion})
		}
		facts = append(facts, fact{stage: reported, cluster: cluster, name: bar.Name, version: oneBarVersion, count: 1})
	}
	costs, start := breakdown(c.fleet), time.Now()
	if err := c.hub.Create(ctx, bar); err != nil {
		return err
	}
	took := c.elapsed(ctx, start, r.deadline, facts...)
	times.add(c, took)
	r.progress("%s took %.1f s for one application. %s", c.role, took.Value, costs())
	if err := c.hub.Delete(ctx, bar); err != nil {
		return err
	}
	// The Bar goes once every cluster has removed its objects.
	key, kind := client.ObjectKeyFromObject(bar), metav1.TypeMeta{APIVersion: api.GroupVersion.String(), Kind: "Bar"}
	err = poll(ctx, r.deadline, "removing the application", func() bool {
		pause(ctx, shortRest)
		return apierrors.IsNotFound(c.hub.Get(ctx, key, &metav1.PartialObjectMetadata{TypeMeta: kind}))
	})
	return errors.Join(err, c.quiet(ctx, longRest, r.deadline))
}

// oneBar returns a Bar for every cluster whose resources are the workloads.
func oneBar(namespace string, names []string) (*api.Bar, error) {
	bar := &api.Bar{ObjectMeta: named(namespace, oneBarName), Spec: api.BarSpec{ClusterSelector: &metav1.LabelSelector{}}}
	for _, name := range names {
		raw, err := json.Marshal(workload{name: name, version: oneBarVersion}.deployment(namespace))
		if err != nil {
			return nil, err
		}
		bar.Spec.Resources = append(bar.Spec.Resources, api.Manifest{RawExtension: runtime.RawExtension{Raw: raw}})
	}
	return bar, nil
}
