package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

var dependsMeasures = []measure[*dependsFleet]{
	{"depends", "From a dependency turning healthy on a cluster to its dependent's start there", (*dependsFleet).measure},
}

const aboutDepends = "The hub's API server, etcd and the hub controller are real. " +
	"**The clusters and their agents are simulated.** A time runs from the start of a cluster's report that the dependency " +
	"is healthy until a watch shows the dependent's new BarWork for it. Nothing is applied, and the baseline is not measured."

// The Bar dependent waits for each version of the Bar dependency.
const dependency, dependent = "schema", "orders"

// dependsFleet is a termsFleet whose clusters report on the dependency only when told to. Its works are that Bar's.
type dependsFleet struct {
	*termsFleet
	// healthyAt maps a cluster to when it began its latest report on the dependency.
	healthyAt sync.Map
}

func (b *bench) runDepends(ctx context.Context) error {
	for _, m := range wanted(b.options, "", dependsMeasures) {
		b.out.Table("Dependencies", aboutDepends)
		err := b.onFleet(ctx, m.name, sandbox.Options{}, func(ctx context.Context, fleet *appFleet) error {
			f := &dependsFleet{termsFleet: newTermsFleet(fleet, b.dependsClusters)}
			return b.take(ctx, f.fleet, m.name, func(ctx context.Context) ([]report.Row, error) { return m.take(f, ctx) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *dependsFleet) measure(ctx context.Context) ([]report.Row, error) {
	if err := f.simulate(ctx, f.seeWork); err != nil {
		return nil, err
	}
	// The first delivery is not timed, so that both Bars are everywhere for what is.
	if _, _, err := f.allAtOnce(ctx); err != nil {
		return nil, err
	}
	single, err := f.oneAtATime(ctx)
	if err != nil {
		return nil, err
	}
	title := fmt.Sprintf("A dependency healthy on one cluster of %d, to its dependent's start there", len(f.clusters))
	rows := []report.Row{
		{Title: title, Unit: report.Seconds, Barkeep: single},
		{Title: "The slowest of those", Unit: report.Seconds, Barkeep: single, Quantile: 1, Max: new(1.0)},
	}
	own, whole, err := f.allAtOnce(ctx)
	if err != nil {
		return rows, err
	}
	return append(rows,
		report.Row{Title: "The same for each cluster, when all turn healthy at once", Unit: report.Seconds, Barkeep: own},
		report.Row{Title: "From the first of those reports to the last start", Unit: report.Seconds, Barkeep: report.Figure{whole}},
	), nil
}

func (f *dependsFleet) seeWork(work *api.BarWork, gone bool) {
	if gone || len(work.Spec.Manifests) == 0 {
		return
	}
	name := work.Spec.Source.Name
	if name == dependency {
		f.works.Store(work.Namespace, work)
	} else if work.Status.ObservedGeneration != work.Generation {
		f.agents.answerBarWork(work)
	}
	f.line.see(work.Name, fact{stage: sent, cluster: work.Namespace, name: name, version: versionIn(work.Spec.Manifests[0].Raw)})
}

// sentTo returns the facts that some clusters have been sent a Bar's latest version.
func (f *dependsFleet) sentTo(name string, clusters ...string) (facts []fact) {
	for _, cluster := range clusters {
		facts = append(facts, fact{stage: sent, cluster: cluster, name: name, version: f.versions[name]})
	}
	return facts
}

// release gives both Bars a new version, and returns when the dependent waits on every cluster.
func (f *dependsFleet) release(ctx context.Context) error {
	first, second := f.next(dependency, false), f.next(dependent, false)
	first.Spec.Version = strconv.Itoa(f.versions[dependency])
	second.Spec.DependsOn = []api.Dependency{{Name: dependency, Version: first.Spec.Version}}
	if err := errors.Join(f.put(ctx, first), f.put(ctx, second)); err != nil {
		return err
	}
	if err := f.line.await(ctx, time.Time{}, f.deadline, f.sentTo(dependency, f.clusters...)...); err != nil {
		return err
	}
	return f.rest(ctx, dependent, func(s *api.BarStatus) int32 { return s.Clusters.AwaitingDependency })
}

// turnHealthy has a cluster report that the dependency is healthy.
func (f *dependsFleet) turnHealthy(ctx context.Context, cluster string) error {
	if f.line.all(f.sentTo(dependent, cluster)) {
		return fmt.Errorf("%s was sent the dependent before its dependency was healthy there", cluster)
	}
	work, _ := f.works.Load(cluster)
	f.healthyAt.Store(cluster, time.Now())
	return f.agents.report(ctx, work.(*api.BarWork), false)
}

// delay returns the time from a cluster's report until it is sent the dependent.
func (f *dependsFleet) delay(ctx context.Context, cluster string) report.Sample {
	start, _ := f.healthyAt.Load(cluster)
	return f.line.elapsed(ctx, start.(time.Time), f.deadline, f.sentTo(dependent, cluster)...)
}

// oneAtATime times clusters from across the fleet, each while the hub is at rest. The others go on waiting.
func (f *dependsFleet) oneAtATime(ctx context.Context) (times report.Figure, _ error) {
	if err := f.release(ctx); err != nil {
		return nil, err
	}
	runs := min(f.dependsRuns, len(f.clusters))
	for i := range runs {
		cluster := f.clusters[i*len(f.clusters)/runs]
		if err := f.turnHealthy(ctx, cluster); err != nil {
			return nil, err
		}
		times = append(times, f.delay(ctx, cluster))
		if err := f.line.quiet(ctx, longRest, f.deadline); err != nil {
			return nil, err
		}
	}
	return times, nil
}

// allAtOnce has every cluster report, and returns each one's own time and that of the whole.
func (f *dependsFleet) allAtOnce(ctx context.Context) (own report.Figure, whole report.Sample, _ error) {
	if err := f.release(ctx); err != nil {
		return nil, whole, err
	}
	start := time.Now()
	if err := each(ctx, f.clusters, f.turnHealthy); err != nil {
		return nil, whole, err
	}
	whole = f.line.elapsed(ctx, start, f.deadline, f.sentTo(dependent, f.clusters...)...)
	for _, cluster := range f.clusters {
		own = append(own, f.delay(ctx, cluster))
	}
	return own, whole, f.rest(ctx, dependent, func(s *api.BarStatus) int32 { return min(s.Clusters.Ready, s.Clusters.Updated) })
}
