package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

var dashboardMeasures = []measure[*dashboardFleet]{
	{"dashboard", "Time to a page's data and to a change on it, and the server's watches, memory and CPU", (*dashboardFleet).measure},
}

const aboutDashboard = "The hub's API server, etcd, the hub controller and the dashboard's server are real. " +
	"**The clusters and their agents are simulated**, and the viewers read event streams with no browser. " +
	"Each viewer holds the overview, a Bar's page and a cluster's. While the fleet is changing, one Bar is rolled out " +
	"to every cluster again and again. Nothing is applied, and the baseline is not measured."

const (
	// teams is the number of tenants' namespaces. Each has one Bar, which goes to every cluster.
	teams = 10
	// watchedClusters is how many clusters have viewers on their pages. They are the ones that fail.
	watchedClusters = 5

	maxToData, maxToChange = 0.3, 1.0 // in seconds
	maxServerMemory        = 200e6
)

// dashboardFleet is a termsFleet with a hosted dashboard. A Bar has the name of its namespace.
type dashboardFleet struct {
	*termsFleet
	bars   []string
	server *dashboardServer
	people []*viewer
	// pages records what the viewers' streams have shown, and when the Bars' statuses had the same.
	pages *timeline
	// failures counts the reports of failure so far, and opened the pages that were opened to be timed.
	failures, opened int
	// abort ends the measure with a cause.
	abort context.CancelCauseFunc
}

func (b *bench) runDashboard(ctx context.Context) error {
	for _, m := range wanted(b.options, "", dashboardMeasures) {
		b.out.Table("The hosted dashboard", aboutDashboard)
		err := b.onFleet(ctx, m.name, sandbox.Options{AuditReads: true}, func(ctx context.Context, fleet *appFleet) error {
			f := &dashboardFleet{termsFleet: newTermsFleet(fleet, b.dashboardClusters), bars: numbered("team", teams), pages: newTimeline()}
			return b.take(ctx, f.fleet, m.name, func(ctx context.Context) ([]report.Row, error) { return m.take(f, ctx) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *dashboardFleet) measure(ctx context.Context) (rows []report.Row, err error) {
	if err := f.populate(ctx); err != nil {
		return nil, err
	}
	if f.server, err = f.startServer(ctx); err != nil {
		return nil, err
	}
	defer f.server.stop()
	viewing, abort := context.WithCancelCause(ctx)
	f.abort = abort
	defer abort(nil)
	for _, part := range []func(context.Context) ([]report.Row, error){f.admit, f.whileSettled, f.whileChanging} {
		more, err := part(viewing)
		if rows = append(rows, more...); err != nil || viewing.Err() != nil {
			return rows, errors.Join(context.Cause(viewing), err)
		}
	}
	abort(nil)
	costs, err := f.serverCosts(ctx)
	return append(rows, costs...), err
}

// populate sends every Bar to every cluster, and gives the viewers their rights.
func (f *dashboardFleet) populate(ctx context.Context) error {
	if err := errors.Join(f.simulate(ctx, f.seeWork), watch(ctx, f.hub, &api.Bar{}, "", f.seeBar)); err != nil {
		return err
	}
	f.progress("Sending %d Bars", len(f.bars))
	for _, name := range f.bars {
		if err := errors.Join(f.hub.createTenant(ctx, name), f.rollOut(ctx, name)); err != nil {
			return err
		}
	}
	return errors.Join(f.enrol(ctx), f.line.quiet(ctx, longRest, f.deadline))
}

func (f *dashboardFleet) seeBar(bar *api.Bar, _ bool) {
	for _, problem := range bar.Status.Problems {
		for _, number := range failuresIn([]byte(problem.Message)) {
			f.pages.see(fmt.Sprint(number), fact{stage: summed, version: number})
		}
	}
}

// rollOut gives a Bar its next version, and returns when every cluster has reported on it.
func (f *dashboardFleet) rollOut(ctx context.Context, name string) error {
	f.versions[name]++
	bar := workload{name: name, version: f.versions[name], replicas: 1}.bar(name)
	if err := f.put(ctx, bar); err != nil {
		return err
	}
	return f.line.await(ctx, time.Time{}, f.deadline, f.everywhere(name, f.versions[name])...)
}

// admit has the viewers sign in and open their pages, one after another.
func (f *dashboardFleet) admit(ctx context.Context) ([]report.Row, error) {
	f.progress("Signing in %d viewers", len(f.people))
	var first report.Figure
	for i, v := range f.people {
		_, took, err := v.firstPage(ctx)
		if err != nil {
			return nil, err
		}
		first = append(first, took)
		for _, s := range v.streams {
			if err := s.hold(ctx, f.pages, f.abort); err != nil {
				return nil, err
			}
		}
		if i == 0 {
			pause(ctx, longRest)
			f.server.aloneUntil = time.Now()
		}
	}
	title := fmt.Sprintf("The first page after signing in, to its data, at %d BarWorks", len(f.clusters)*len(f.bars))
	return withSlowest(title, first, maxToData), nil
}

// withSlowest returns a row for the median of some times, and one that holds the slowest to a target.
func withSlowest(title string, times report.Figure, target float64) []report.Row {
	if len(times) == 0 {
		return nil
	}
	return []report.Row{
		{Title: title, Unit: report.Seconds, Barkeep: times},
		{Title: "The slowest of those", Unit: report.Seconds, Barkeep: times, Quantile: 1, Max: &target},
	}
}

func (f *dashboardFleet) whileSettled(ctx context.Context) ([]report.Row, error) {
	f.progress("Sampling the settled fleet")
	idle := f.server.cpuRow(fmt.Sprintf("Server's CPU with %d viewers and only heartbeats", len(f.people)))
	pause(ctx, f.idle)
	cpu, err1 := idle()
	rows, err2 := f.sample(ctx, "Settled")
	return append(rows, cpu), errors.Join(err1, err2)
}

func (f *dashboardFleet) whileChanging(ctx context.Context) ([]report.Row, error) {
	f.progress("Sampling the changing fleet")
	rolling, stop := context.WithCancel(ctx)
	var rollouts errgroup.Group
	rollouts.Go(func() error {
		for {
			if err := f.rollOut(rolling, f.bars[teams-1]); rolling.Err() != nil {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
	busy := f.server.cpuRow("Server's CPU meanwhile")
	rows, err1 := f.sample(ctx, "Changing")
	cpu, err2 := busy()
	stop()
	return append(rows, cpu), errors.Join(err1, err2, rollouts.Wait())
}

// dashboardTimes are the samples of one period. Those of a failure are each of the last stream to show it.
type dashboardTimes struct{ page, signIn, first, fromReport, fromStatus, whole report.Figure }

// sample takes turns at reporting a failure, opening pages and signing in, for one period.
func (f *dashboardFleet) sample(ctx context.Context, state string) ([]report.Row, error) {
	var t dashboardTimes
	for start := time.Now(); time.Since(start) < f.dashboardPeriod; {
		if err := errors.Join(f.timeFailure(ctx, &t), f.timePages(ctx, &t)); err != nil {
			return nil, err
		}
	}
	return slices.Concat(
		withSlowest(state+": a newly opened page to its data", t.page, maxToData),
		[]report.Row{{Title: state + ": signing in", Unit: report.Seconds, Barkeep: t.signIn}},
		withSlowest(state+": the first page of a new session", t.first, maxToData),
		withSlowest(state+": a cluster's report to the last page that shows its BarWork", t.fromReport, maxToChange),
		withSlowest(state+": the Bar's new status to the last page that shows only that", t.fromStatus, maxToChange),
		[]report.Row{{Title: state + ": the report to the last page of all, through the hub controller", Unit: report.Seconds, Barkeep: t.whole}},
	), nil
}

// stagger keeps samples from falling into step with the server's timers.
func stagger(ctx context.Context) { pause(ctx, rand.N(shortRest)) }

// timePages has the next viewer open one page of each kind that nobody else has open, and then sign in anew.
func (f *dashboardFleet) timePages(ctx context.Context, t *dashboardTimes) error {
	f.opened++
	v := f.people[f.opened%len(f.people)]
	for _, path := range v.paths(f.clusters[rand.N(len(f.clusters))]) {
		stagger(ctx)
		took, err := v.timePage(ctx, fmt.Sprintf("%s?visit=%d", path, f.opened))
		if err != nil {
			return err
		}
		t.page = append(t.page, took)
	}
	again := *v
	signIn, first, err := again.firstPage(ctx)
	t.signIn, t.first = append(t.signIn, signIn), append(t.first, first)
	return errors.Join(err, again.post(ctx, "/auth/sign-out", ""))
}

// timeFailure has a cluster report that a Bar fails, waits until every stream that should show it has, and ends the failure.
func (f *dashboardFleet) timeFailure(ctx context.Context, t *dashboardTimes) error {
	f.failures++
	bar, cluster := f.bars[f.failures%(teams-1)], f.clusters[f.failures%min(watchedClusters, len(f.clusters))]
	source := api.Source{Kind: api.SourceBar, Namespace: bar, Name: bar}
	work := &api.BarWork{ObjectMeta: named(cluster, source.WorkName())}
	if err := f.hub.Get(ctx, client.ObjectKeyFromObject(work), work); err != nil {
		return err
	}
	status := healthyStatus(work, 1)
	status.Outcome, status.Reason, status.Pods.Available = api.OutcomeFailed, api.ReasonCrashLoopBackOff, 0
	status.Message = fmt.Sprintf("%s%d of %s", failureMark, f.failures, bar)
	direct, indirect := f.audience(bar, cluster)
	inStatus := fact{stage: summed, version: f.failures}
	stagger(ctx)
	start := time.Now()
	if err := f.agents.write(ctx, work, status); err != nil {
		return err
	}
	if err := f.pages.await(ctx, start, f.deadline, slices.Concat(direct, indirect, []fact{inStatus})...); err != nil {
		return err
	}
	last := func(facts ...fact) float64 { return f.pages.elapsed(ctx, start, f.deadline, facts...).Value }
	if len(direct) > 0 {
		t.fromReport = append(t.fromReport, report.Sample{Value: last(direct...)})
	}
	t.fromStatus = append(t.fromStatus, report.Sample{Value: max(0, last(indirect...)-last(inStatus))})
	t.whole = append(t.whole, report.Sample{Value: max(last(direct...), last(indirect...))})
	return f.agents.report(ctx, work, false)
}

// audience returns the facts that the latest failure has shown wherever it should: on the pages
// that are made from its BarWork, and on those that have it from the Bar's status.
func (f *dashboardFleet) audience(bar, cluster string) (direct, indirect []fact) {
	for _, v := range f.people {
		if v.rank != administrator && v.bar != bar {
			continue
		}
		for _, s := range v.streams {
			switch {
			case s.path != overviewPath && s.path != barPath(bar) && s.path != clusterPath(cluster):
			case s.path == overviewPath || v.rank == tenant:
				indirect = append(indirect, s.shows(f.failures))
			default:
				direct = append(direct, s.shows(f.failures))
			}
		}
	}
	return direct, indirect
}
