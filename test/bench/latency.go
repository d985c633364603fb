package main

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// inTurns gives each contender a workload, and samples them alternately, so that noise falls on all
// alike. A contender drops out when a wait expires.
func inTurns(ctx context.Context, contenders []*contender, w workload, runs int, sample func(*contender) (report.Figure, error)) (figures, error) {
	for _, c := range contenders {
		if err := c.ensure(ctx, w, w.name); err != nil {
			return nil, err
		}
	}
	all := figures{}
	for range runs {
		for _, c := range contenders {
			if all[c.role].Expired() {
				continue
			}
			samples, err := sample(c)
			all.add(c, samples...)
			if err == nil && !samples.Expired() {
				err = c.settle(ctx, shortRest, w.name)
			}
			if err != nil {
				return all, err
			}
		}
	}
	return all, nil
}

func (r *realFleet) edit(ctx context.Context) ([]report.Row, error) {
	w := workload{name: "edit"}
	times, err := inTurns(ctx, r.contenders(), w, r.runs, func(c *contender) (samples report.Figure, err error) {
		_, start, err := c.deliver(ctx, w)
		if err != nil {
			return nil, err
		}
		for _, f := range c.facts(applied, w.name) {
			samples = append(samples, c.elapsed(ctx, start, r.deadline, f))
		}
		return samples, nil
	})
	row := report.Row{Title: "Hub edit to spoke spec", Unit: report.Seconds, MaxRatio: 1, MaxKarmadaRatio: 1, MaxFloorRatio: 1.2}
	return []report.Row{times.in(row)}, err
}

func (r *realFleet) ready(ctx context.Context) ([]report.Row, error) {
	w := workload{name: "ready", replicas: 1, canary: true}
	summary := figures{}
	times, err := inTurns(ctx, r.contenders(), w, r.runs, func(c *contender) (report.Figure, error) {
		start, readyAt, err := r.recoverPod(ctx, c, w.name)
		if err != nil {
			return nil, err
		}
		// The wait is from the start, since on a busy machine the pod's watch can be the slower one.
		sinceReady := func(s stage) report.Sample {
			took := c.elapsed(ctx, start, r.deadline, c.facts(s, w.name)...)
			took.Value = max(0, took.Value-readyAt.Sub(start).Seconds())
			return took
		}
		if c.isBuild() {
			summary.add(c, sinceReady(summed))
		}
		return report.Figure{sinceReady(reported)}, nil
	})
	return []report.Row{
		times.in(report.Row{Title: "Pod ready to per-cluster status on the hub", Unit: report.Seconds, MaxRatio: 1}),
		summary.in(report.Row{Title: "Pod ready to the Bar's summary, p99", Unit: report.Seconds, Quantile: 0.99, Max: new(1.0)}),
	}, err
}

// recoverPod makes a workload's pod unready until the hub knows, and then ready. It returns when
// that was asked for, and when it was seen.
func (r *realFleet) recoverPod(ctx context.Context, c *contender, name string) (start, readyAt time.Time, _ error) {
	spoke := c.spokes[c.clusters[0]]
	var pods corev1.PodList
	if err := spoke.List(ctx, &pods, client.InNamespace(c.namespace), client.MatchingLabels{nameLabel: name}); err != nil || len(pods.Items) == 0 {
		return start, readyAt, errors.Join(err, errors.New("the workload has no pod"))
	}
	set := func(fault sandbox.PodFault, then fact) error {
		ctx, cancel := context.WithTimeout(ctx, r.deadline)
		defer cancel()
		start = time.Now()
		if err := spoke.cluster.SetPodFault(ctx, c.namespace, pods.Items[0].Name, fault); err != nil {
			return err
		}
		return c.await(ctx, start, r.deadline, then)
	}
	unhealthy, ready := c.facts(reported, name)[0], fact{stage: podReady, cluster: c.clusters[0], name: name, count: 1}
	unhealthy.count = 0
	err := errors.Join(set(sandbox.PodUnready, unhealthy), c.quiet(ctx, shortRest, r.deadline), set(sandbox.PodHealthy, ready))
	return start, c.when(ready), err
}

// drift deletes each Deployment only once: an agent that must restore one again and again backs off.
func (r *realFleet) drift(ctx context.Context) ([]report.Row, error) {
	times, names := figures{}, numbered("drift", r.driftRuns)
	rows := func() []report.Row {
		return []report.Row{
			times.in(report.Row{Title: "Deleted Deployment restored", Unit: report.Seconds, MaxKarmadaRatio: 1}),
			times.in(report.Row{Title: "Deleted Deployment restored, p99", Unit: report.Seconds, Quantile: 0.99, MaxRatio: 1.0 / 2000}),
		}
	}
	repairers := present(r.floor, r.barkeep, r.baseline, r.karmada)
	for _, c := range repairers {
		if err := c.ensure(ctx, workload{canary: true}, names...); err != nil {
			return rows(), err
		}
	}
	for _, name := range names {
		for _, c := range repairers {
			if times[c.role].Expired() {
				continue
			}
			start, err := c.deleteDeployment(ctx, name)
			if err != nil {
				return rows(), err
			}
			times.add(c, c.elapsed(ctx, start, r.deadline, c.facts(applied, name)...))
			// A shorter rest would let a hub's gathered status writes fall into the next contender's sample.
			if err := c.quiet(ctx, shortRest, r.deadline); err != nil {
				return rows(), err
			}
		}
	}
	var err error
	if r.peerRepairs != nil {
		r.progress("Waiting for the peer's repairs")
		times[peer], err = r.peerRepairs(ctx)
	}
	for _, c := range present(r.barkeep, r.baseline, r.karmada) {
		err = errors.Join(err, c.clear(ctx, names)) // What is left would count towards the agents' memory in bulk.
	}
	return rows(), err
}

// startPeerDrift deletes several of the peer's Deployments at once, and returns a function that
// waits for them. The peer restores each at its next resync, minutes after it was applied.
func (r *realFleet) startPeerDrift(ctx context.Context) func(context.Context) (report.Figure, error) {
	c, names := r.peer.c, numbered("drift", r.peerDrift)
	err := errors.Join(c.ensure(ctx, workload{canary: true}, names...), c.quiet(ctx, longRest, r.deadline))
	starts := make([]time.Time, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		starts[i], err = c.deleteDeployment(ctx, names[i])
	}
	return func(ctx context.Context) (times report.Figure, _ error) {
		if err != nil {
			return nil, err
		}
		var restored []string
		for i, name := range names {
			if times = append(times, c.elapsed(ctx, starts[i], r.driftDeadline, c.facts(applied, name)...)); !times[i].More {
				restored = append(restored, name)
			}
		}
		return times, c.clear(ctx, restored)
	}
}
