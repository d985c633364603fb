package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/transport"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

var barsMeasures = []measure[*barsFleet]{
	{"bars", "Very many Bars on two clusters: time, the hub's memory, and its writes after a restart", (*barsFleet).measure},
}

const aboutBars = "The hub is real, and its two clusters are simulated: each BarWork is answered with one status write. " +
	"Every Bar is one Deployment for both clusters, and is created with its finalizer, which saves the hub one write. " +
	"Memory is the leading hub controller's, after its metrics have been read. The baseline is not measured."

const (
	maxMemoryWithManyBars = 1e9
	// scrapeInterval is a quarter of Prometheus's default. A scrape of this many Bars is a load of its own.
	scrapeInterval = 15 * time.Second
)

// barsFleet is a hub with very many Bars and two simulated clusters.
type barsFleet struct {
	*appFleet
	clusters []string
	line     *timeline
}

func (b *bench) runBars(ctx context.Context) error {
	for _, m := range wanted(b.options, "", barsMeasures) {
		b.out.Table("Very many Bars", aboutBars)
		err := b.onFleet(ctx, m.name, sandbox.Options{}, func(ctx context.Context, fleet *appFleet) error {
			f := &barsFleet{appFleet: fleet, clusters: numbered("sim", 2), line: newTimeline()}
			return b.take(ctx, f.fleet, m.name, func(ctx context.Context) ([]report.Row, error) { return m.take(f, ctx) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *barsFleet) measure(ctx context.Context) ([]report.Row, error) {
	f.fleet.StopStandIn()
	if err := f.simulate(ctx); err != nil {
		return nil, err
	}
	scraper, err := f.metricsClient(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := f.deliver(ctx, scraper)
	if err != nil {
		return rows, err
	}
	f.finishProfiles()
	more, err := f.restart(ctx, scraper)
	return append(rows, more...), err
}

// simulate registers the clusters, and plays their agents until ctx ends.
func (f *barsFleet) simulate(ctx context.Context) error {
	agents := &simulatedAgents{hub: f.hub, responder: newResponder(ctx)}
	beats, err := startHeartbeats(ctx, f.hub)
	err = errors.Join(err,
		watch(ctx, f.hub, &api.BarWork{}, "", func(work *api.BarWork, gone bool) {
			if !gone && work.Status.ObservedGeneration != work.Generation {
				agents.answerBarWork(work)
			}
		}),
		watch(ctx, f.hub, &api.Bar{}, "", func(bar *api.Bar, _ bool) {
			if counts := bar.Status.Clusters; counts != nil {
				f.line.see(bar.Name, fact{stage: summed, name: bar.Name, count: int(counts.Ready)})
			}
		}),
		each(ctx, f.clusters, func(ctx context.Context, name string) error { return register(ctx, f.hub, name, nil) }))
	if err != nil {
		return err
	}
	return poll(ctx, f.deadline, "the first heartbeats", func() bool { return beats.renewedSince(time.Time{}, f.clusters) })
}

// deliver creates the Bars, and waits until each is ready on both clusters and the leader has nothing left to do.
func (f *barsFleet) deliver(ctx context.Context, scraper *http.Client) ([]report.Row, error) {
	var bars []*api.Bar
	var ready []fact
	for i, names := range slices.Collect(slices.Chunk(numbered("app", f.scale.bars), f.scale.barsPerNamespace)) {
		namespace := fmt.Sprint("team", i+1)
		if err := f.hub.createTenant(ctx, namespace); err != nil {
			return nil, err
		}
		for _, name := range names {
			bar := workload{name: name, version: 1, replicas: 1}.bar(namespace)
			bar.Finalizers = []string{api.Finalizer}
			bars, ready = append(bars, bar), append(ready, fact{stage: summed, name: name, count: len(f.clusters)})
		}
	}
	start, costs := time.Now(), breakdown(f.fleet)
	if err := each(ctx, bars, func(ctx context.Context, bar *api.Bar) error { return f.hub.Create(ctx, bar.DeepCopy()) }); err != nil {
		return nil, err
	}
	f.progress("Created the Bars. %s", costs())
	took := f.line.elapsed(ctx, start, scaled(f.deadline, len(bars)*len(f.clusters)), ready...)
	f.progress("Delivered. %s", costs())
	if took.More {
		return nil, errors.New("not every Bar became ready")
	}
	_, err1 := f.awaitIdle(ctx, scraper)
	rows, err2 := f.memoryRows(ctx, "Hub's")
	title := fmt.Sprintf("%d new Bars, to every summary counting both clusters as ready", len(bars))
	return append([]report.Row{{Title: title, Unit: report.Seconds, Barkeep: report.Figure{took}}}, rows...), errors.Join(err1, err2)
}

func (f *barsFleet) memoryRows(ctx context.Context, whose string) ([]report.Row, error) {
	leader, err1 := f.leader(ctx, f.fleet)
	used, err2 := usageOf(leader.PID)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	anonymous := bytesRow(whose+" anonymous memory", used.anonymous)
	peak := bytesRow(whose+" peak resident memory, program included", used.peak)
	anonymous.Max, peak.Max = new(maxMemoryWithManyBars), new(maxMemoryWithManyBars)
	return []report.Row{anonymous, peak}, nil
}

// restart kills the leader, and counts the writes of the next.
func (f *barsFleet) restart(ctx context.Context, scraper *http.Client) ([]report.Row, error) {
	limited, cancel := context.WithTimeout(ctx, f.deadline)
	defer cancel()
	start, err := startAudit(f.fleet)
	if err := errors.Join(err, f.fleet.Hub.RestartBarkeep(limited)); err != nil {
		return nil, err
	}
	through, err1 := f.awaitIdle(ctx, scraper)
	writes, err2 := f.fleet.Hub.Writes(start)
	memory, err3 := f.memoryRows(ctx, "Restarted hub's")
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	f.startProfiles(ctx, f.fleet, "bars restarted")() // For its heap.
	writes = slices.DeleteFunc(writes, func(w sandbox.Write) bool {
		return w.User != hubUser || w.Resource == "leases" && w.Name == api.LeaderLease
	})
	f.progress("Writes of the restarted hub: [%s]", tally(writes))
	return append([]report.Row{
		{Title: "Killed leader to the first scrape that shows every Bar reconciled", Unit: report.Seconds, Barkeep: report.Of(through.Sub(start).Seconds())},
		countRow("Its writes of any kind, but for the election's Lease", len(writes), new(0.0)),
	}, memory...), nil
}

// awaitIdle returns when the leader had reconciled every Bar and had no work in any queue. It then
// waits out the longest time for which the hub holds a status back.
func (f *barsFleet) awaitIdle(ctx context.Context, scraper *http.Client) (time.Time, error) {
	err := wait.PollUntilContextTimeout(ctx, scrapeInterval, f.deadline, true, func(ctx context.Context) (bool, error) {
		leader, err := f.leader(ctx, f.fleet)
		if err != nil {
			return false, err
		}
		page, err := readPage(ctx, scraper, "https://"+leader.MetricsAddress+"/metrics")
		reconciled := sumOf(page, `controller_runtime_reconcile_total{controller="bar",`)
		busy := sumOf(page, "workqueue_depth{") + sumOf(page, "controller_runtime_active_workers{")
		return err == nil && reconciled >= float64(f.scale.bars) && busy == 0, nil // It does not answer while it starts.
	})
	if err != nil {
		return time.Time{}, fmt.Errorf("waiting for the hub controller to go through every Bar: %w", err)
	}
	idle := time.Now()
	pause(ctx, settlingTime+longRest)
	return idle, nil
}

// metricsClient returns a client that may read the hub controller's metrics.
func (f *barsFleet) metricsClient(ctx context.Context) (*http.Client, error) {
	const name = "bench-metrics"
	err := errors.Join(f.hub.Create(ctx, &corev1.ServiceAccount{ObjectMeta: named(hubNamespace, name)}),
		f.hub.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: named("", name),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "system:monitoring"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: hubNamespace, Name: name}},
		}))
	if err != nil {
		return nil, err
	}
	token, err := tokenOf(ctx, f.hub, hubNamespace, name)
	selfSigned := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}} // It is the sandbox's own process, on loopback.
	return &http.Client{Transport: transport.NewBearerAuthRoundTripper(token, selfSigned)}, err
}
