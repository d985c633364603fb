package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/test/bench/report"
)

// bulkFigures are those of the rows of bulk.
type bulkFigures struct{ times, oneBar, summary, writes, memory figures }

func (r *realFleet) bulk(ctx context.Context) ([]report.Row, error) {
	f, names := bulkFigures{figures{}, figures{}, figures{}, figures{}, figures{}}, numbered("bulk", r.workloads)
	var err error
	turn := func(c *contender, run int) error {
		if f.times[c.role].Expired() {
			return nil
		}
		if run > 0 {
			if err := c.clear(ctx, names); err != nil {
				return err
			}
		}
		return r.bulkTurn(ctx, c, names, f)
	}
	for _, heat := range r.heats() {
		if err == nil {
			err = alternate(heat, r.bulkRuns, turn)
		}
		if err == nil && heat[0] == r.barkeep {
			err = r.bulkAsOneBar(ctx, names, f)
		}
	}
	// The application is compared with the peers' times for the separate workloads.
	f.oneBar[peer], f.oneBar[karmada] = f.times[peer], f.times[karmada]
	return []report.Row{
		f.times.in(report.Row{
			Title: fmt.Sprintf("%d workloads of zero replicas onto %d clusters, and reported by each", r.workloads, r.spokes),
			Unit:  report.Seconds, MaxRatio: 0.45,
		}),
		f.summary.in(report.Row{Title: "The same, to every Bar's summary", Unit: report.Seconds}),
		f.oneBar.in(report.Row{
			Title: "The same workloads as one Bar, beside the peers' times for them one by one",
			Unit:  report.Seconds, MaxRatio: 0.3, BaselineCannot: true,
		}),
		f.writes.in(report.Row{Title: "Hub writes per workload and cluster for separate workloads", MaxRatio: 0.65}),
		f.memory.in(report.Row{Title: fmt.Sprintf("Agent's anonymous memory with %d workloads", r.workloads), Unit: report.Bytes, MaxRatio: 0.4}),
	}, err
}

func (r *realFleet) bulkTurn(ctx context.Context, c *contender, names []string, f bulkFigures) error {
	costs, start := breakdown(c.fleet), time.Now()
	err := each(ctx, names, func(ctx context.Context, name string) error {
		_, _, err := c.deliver(ctx, workload{name: name})
		return err
	})
	if err != nil {
		return err
	}
	took := c.elapsed(ctx, start, r.deadline, append(c.facts(applied, names...), c.facts(reported, names...)...)...)
	f.times.add(c, took)
	r.progress("%s took %.1f s. %s", c.role, took.Value, costs())
	if took.More {
		return nil
	}
	if c.isBuild() {
		f.summary.add(c, c.elapsed(ctx, start, r.deadline, c.facts(summed, names...)...))
	}
	if err := c.settle(ctx, longRest, names...); err != nil || c.role == floor {
		return err
	}
	writes, err := c.finalWrites(ctx, start)
	if err != nil {
		return err
	}
	r.progress("%s wrote %s", c.role, tally(writes))
	f.writes.add(c, report.Sample{Value: float64(len(writes)) / float64(len(names)*r.spokes)})
	for _, spoke := range c.fleet.Spokes {
		used, err := usageOf(c.agentOn(spoke))
		if err != nil {
			return err
		}
		f.memory.add(c, report.Sample{Value: used.anonymous})
	}
	return nil
}

// heapNoise is how much an idle Go program's memory moves by itself.
const heapNoise = 4e6

func (r *realFleet) unrelatedObjects(ctx context.Context) ([]report.Row, error) {
	return r.compare(1, func(c *contender) ([]report.Row, error) { return r.unrelatedTurn(ctx, c) })
}

func (r *realFleet) unrelatedTurn(ctx context.Context, c *contender) ([]report.Row, error) {
	const namespace = "unrelated"
	spoke := c.spokes[c.clusters[0]]
	err := errors.Join(c.ensure(ctx, workload{replicas: 1, canary: true}, "bystander"), spoke.createNamespace(ctx, namespace),
		poll(ctx, r.deadline, "the namespace's ServiceAccount", func() bool {
			return spoke.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "default"}, &corev1.ServiceAccount{}) == nil
		}))
	if err != nil {
		return nil, err
	}
	before, err1 := usageOf(agentPID(spoke.cluster))
	err2 := each(ctx, numbered("other", r.unrelated), func(ctx context.Context, name string) error {
		// Paused and never scheduled, they keep the cluster's own controllers idle.
		deployment := workload{name: name, version: 1}.deployment(namespace)
		deployment.Spec.Paused = true
		pod := &corev1.Pod{ObjectMeta: named(namespace, name), Spec: *deployment.Spec.Template.Spec.DeepCopy()}
		pod.Spec.SchedulerName = "none"
		config := &corev1.ConfigMap{ObjectMeta: named(namespace, name), Data: map[string]string{"text": fmt.Sprintf("%1000s", name)}}
		return errors.Join(spoke.Create(ctx, deployment), spoke.Create(ctx, pod), spoke.Create(ctx, config))
	})
	// Once the agent has answered for a later Deployment, its watch has passed all of them.
	err3 := c.ensure(ctx, workload{canary: true}, "latecomer")
	after, err4 := usageOf(agentPID(spoke.cluster))
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	return []report.Row{
		{Title: "Agent's anonymous memory with few workloads", Unit: report.Bytes, Barkeep: report.Of(before.anonymous)},
		{
			Title: fmt.Sprintf("Its growth from %d each of unrelated Deployments, ConfigMaps and pods", r.unrelated),
			Unit:  report.Bytes, Barkeep: report.Of(after.anonymous - before.anonymous), Max: new(heapNoise), Noise: heapNoise,
		},
	}, nil
}
