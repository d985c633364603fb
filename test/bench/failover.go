package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

var failoverMeasures = []measure[*failoverFleet]{
	{"failover", "From failoverAfter running out to the orders for the replacements", (*failoverFleet).measure},
}

const aboutFailover = "The hub's API server, etcd and the hub controller are real. " +
	"**The clusters and their agents are simulated**, with a heartbeat every second. A time runs from the lost cluster's last " +
	"heartbeat plus `failoverAfter` until a watch shows the other clusters' new BarWorks. Agents hold their reports back meanwhile. " +
	"The floor makes only those writes. Nothing is applied, and the baseline is not measured."

const (
	failoverHeartbeat = time.Second
	// failoverAfter leaves the hub time to record the silence first, as it has at the defaults.
	failoverAfter = 7 * time.Second
	// loneFailovers is how many Bars fail over one by one, a second apart.
	loneFailovers = 5
	// A Bar has homeShare replicas on each of three clusters, and coveringShare on each of the two that survive.
	homeShare, coveringShare = 4, 6
)

// failoverFleet has two clusters that survive, and one to lose for each part of the measure.
// The count of its facts is a BarWork's replicas, and its works are all BarWorks by key.
type failoverFleet struct {
	*termsFleet
	survivors []string
	// mute is true while the agents hold their reports back.
	mute atomic.Bool
}

func (b *bench) runFailover(ctx context.Context) error {
	for _, m := range wanted(b.options, "", failoverMeasures) {
		b.out.Table("Failover", aboutFailover)
		o := sandbox.Options{HubArgs: []string{"--heartbeat-interval=" + failoverHeartbeat.String()}}
		err := b.onFleet(ctx, m.name, o, func(ctx context.Context, fleet *appFleet) error {
			f := &failoverFleet{termsFleet: newTermsFleet(fleet, 4)}
			f.survivors, f.interval = f.clusters[:2], failoverHeartbeat
			return b.take(ctx, f.fleet, m.name, func(ctx context.Context) ([]report.Row, error) { return m.take(f, ctx) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *failoverFleet) measure(ctx context.Context) ([]report.Row, error) {
	if err := f.simulate(ctx, f.seeWork); err != nil {
		return nil, err
	}
	lone, err := f.oneByOne(ctx, f.clusters[2])
	if err != nil {
		return nil, err
	}
	rows := []report.Row{
		{Title: "From the end of one Bar's failoverAfter to its replacements' BarWorks", Unit: report.Seconds, Barkeep: lone},
		{Title: "The slowest of those", Unit: report.Seconds, Barkeep: lone, Quantile: 1, Max: new(1.0)},
	}
	times, err := f.together(ctx, f.clusters[3])
	if err != nil {
		return rows, err
	}
	title := fmt.Sprintf("The same for %d Bars at once, to the last of %d BarWorks", f.failoverBars, f.failoverBars*len(f.survivors))
	return append(rows,
		times.in(report.Row{Title: title, Unit: report.Seconds}),
		report.Row{Title: "That over the floor", Unit: "x", Barkeep: growth(times[floor], times[barkeep]), Max: new(1.5)},
	), nil
}

// replicasIn returns the count in a BarWork's Deployment, or 0.
func replicasIn(work *api.BarWork) int32 {
	var deployment struct{ Spec struct{ Replicas int32 } }
	_ = json.Unmarshal(work.Spec.Manifests[0].Raw, &deployment) // No wait ends on a count of 0.
	return deployment.Spec.Replicas
}

func orderIn(work *api.BarWork) fact {
	return fact{stage: sent, cluster: work.Namespace, name: work.Spec.Source.Name, count: int(replicasIn(work))}
}

func (f *failoverFleet) seeWork(work *api.BarWork, gone bool) {
	if gone || len(work.Spec.Manifests) == 0 {
		return
	}
	f.works.Store(client.ObjectKeyFromObject(work), work)
	f.line.see(work.Name, orderIn(work))
	if !f.mute.Load() {
		f.answer(work)
	}
}

// answer reports that all of a BarWork's replicas are available, unless its status says so already.
func (f *failoverFleet) answer(work *api.BarWork) {
	if work.Status.ObservedGeneration == work.Generation {
		return
	}
	f.agents.responder.after(0, client.ObjectKeyFromObject(work), func(ctx context.Context) error {
		return f.agents.write(ctx, work, healthyStatus(work, replicasIn(work)))
	})
}

// replacements returns the facts that the survivors have been told to make up for the lost cluster.
func (f *failoverFleet) replacements(bars ...string) (facts []fact) {
	for _, bar := range bars {
		for _, cluster := range f.survivors {
			facts = append(facts, fact{stage: sent, cluster: cluster, name: bar, count: coveringShare})
		}
	}
	return facts
}

// survivorsWorks returns the survivors' latest BarWorks of some Bars.
func (f *failoverFleet) survivorsWorks(bars []string) (works []*api.BarWork) {
	f.works.Range(func(_, value any) bool {
		if work := value.(*api.BarWork); slices.Contains(f.survivors, work.Namespace) && slices.Contains(bars, work.Spec.Source.Name) {
			works = append(works, work)
		}
		return true
	})
	return works
}

// create spreads a Bar over the survivors and one more cluster.
func (f *failoverFleet) create(ctx context.Context, name, third string, after time.Duration) error {
	bar := workload{name: name, version: 1, replicas: 3 * homeShare}.bar(termsNamespace)
	bar.Spec.Spread = &api.Spread{FailoverAfter: &metav1.Duration{Duration: after}, FailbackAfter: &metav1.Duration{}}
	bar.Spec.ClusterSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{
		Key: storeLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{storeOf(f.survivors[0]), storeOf(f.survivors[1]), storeOf(third)},
	}}
	return f.hub.Create(ctx, bar)
}

// atHome waits until every cluster of some Bars runs its share, and the hub is at rest.
func (f *failoverFleet) atHome(ctx context.Context, bars []string) error {
	away := func(s api.Share) bool { return s.Wanted != homeShare || s.Ready != homeShare || s.Reason != "" }
	for _, name := range bars {
		err := f.until(ctx, name+" to run its shares", func(ctx context.Context) (bool, error) {
			var bar api.Bar
			err := f.hub.Get(ctx, client.ObjectKey{Namespace: termsNamespace, Name: name}, &bar)
			spread := bar.Status.Spread
			return spread != nil && len(spread.Clusters) == 3 && !slices.ContainsFunc(spread.Clusters, away), err
		})
		if err != nil {
			return err
		}
	}
	return f.atRest(ctx)
}

// lose silences a cluster until the Bars' replacements are ordered, and returns when its last heartbeat began.
func (f *failoverFleet) lose(ctx context.Context, cluster string, bars []string) (time.Time, error) {
	start := time.Now()
	f.mute.Store(true)
	f.beats.silent.Store(cluster, true)
	if err := f.line.await(ctx, start, f.deadline, f.replacements(bars...)...); err != nil {
		return time.Time{}, err
	}
	var lease coordinationv1.Lease
	if err := f.hub.Get(ctx, client.ObjectKey{Namespace: cluster, Name: api.HeartbeatLease}, &lease); err != nil {
		return time.Time{}, err
	}
	return lease.Spec.RenewTime.Time, nil
}

// unmute has the agents report on what they have been sent meanwhile.
func (f *failoverFleet) unmute() {
	f.mute.Store(false)
	f.works.Range(func(_, work any) bool { f.answer(work.(*api.BarWork)); return true })
}

// lateness returns how long after they were due the last of some Bars' replacements were ordered.
func (f *failoverFleet) lateness(ctx context.Context, due time.Time, bars ...string) (report.Sample, error) {
	facts := f.replacements(bars...)
	for _, order := range facts {
		if at := f.line.when(order); !at.After(due) {
			return report.Sample{}, fmt.Errorf("%s was scaled on %s %s before failoverAfter ran out", order.name, order.cluster, due.Sub(at))
		}
	}
	return f.line.elapsed(ctx, due, f.deadline, facts...), nil
}

// oneByOne loses a cluster for good. Each Bar has another failoverAfter, so the hub is at rest for each.
func (f *failoverFleet) oneByOne(ctx context.Context, lost string) (times report.Figure, _ error) {
	bars := numbered("lone", loneFailovers)
	after := func(i int) time.Duration { return failoverAfter + time.Duration(i-2)*time.Second }
	for i, name := range bars {
		if err := f.create(ctx, name, lost, after(i)); err != nil {
			return nil, err
		}
	}
	if err := f.atHome(ctx, bars); err != nil {
		return nil, err
	}
	heard, err := f.lose(ctx, lost, bars)
	if err != nil {
		return nil, err
	}
	f.unmute()
	for i, name := range bars {
		took, err := f.lateness(ctx, heard.Add(after(i)), name)
		if err != nil {
			return nil, err
		}
		times = append(times, took)
	}
	return times, nil
}

// together loses a cluster that many Bars are on, and brings it back, in turns with the floor.
func (f *failoverFleet) together(ctx context.Context, lost string) (figures, error) {
	bars, times := numbered("many", f.failoverBars), figures{}
	bare, err := newFailoverFloor(ctx, f.appFleet)
	err = errors.Join(err, each(ctx, bars, func(ctx context.Context, name string) error { return f.create(ctx, name, lost, failoverAfter) }))
	for run := 0; run < f.failoverRuns && err == nil; run++ {
		f.beats.silent.Delete(lost)
		f.unmute()
		err = f.round(ctx, lost, bars, bare, times)
	}
	return times, err
}

// round adds one sample of Barkeep, and one of the floor for the writes that it made.
func (f *failoverFleet) round(ctx context.Context, lost string, bars []string, bare *failoverFloor, times figures) error {
	if err := f.atHome(ctx, bars); err != nil {
		return err
	}
	before, costs := f.survivorsWorks(bars), breakdown(f.fleet)
	heard, err := f.lose(ctx, lost, bars)
	if err != nil {
		return err
	}
	took, err := f.lateness(ctx, heard.Add(failoverAfter), bars...)
	if err != nil {
		return err
	}
	f.progress("%s took %.2f s. Since the loss: %s", barkeep, took.Value, costs())
	least, err := bare.repeat(ctx, before, f.survivorsWorks(bars))
	if err != nil {
		return err
	}
	f.progress("%s took %.2f s", floor, least.Value)
	times[barkeep], times[floor] = append(times[barkeep], took), append(times[floor], least)
	return nil
}
