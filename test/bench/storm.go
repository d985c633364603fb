package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/barkeep-dev/barkeep/test/bench/report"
)

const (
	// filesPerAgent allows for each of an agent's watches dialling at once, before they share one connection again.
	filesPerAgent = 3
	// spareFiles are for everything else that the harness or the API server has open.
	spareFiles = 500
)

// stormFleet is a scaleFleet whose first clusters have agents with connections of their own.
type stormFleet struct {
	*scaleFleet
	*traffic
	agents []*connectedAgent
}

// storm is taken at the last size only, since it leaves API Priority and Fairness on.
func (s *scaleFleet) storm(ctx context.Context) (rows []report.Row, _ error) {
	if s.size != s.sizes[len(s.sizes)-1] {
		return nil, nil
	}
	s.finishProfiles()
	s.stop()
	defer debug.SetGCPercent(debug.SetGCPercent(100)) // The agents' memory is the harness's.
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(logr.NewContext(ctx, logr.Discard()))
	defer cancel()
	if err := s.withDeadline(ctx, s.fleet.Hub.EnableFairness); err != nil {
		return nil, err
	}
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	f := &stormFleet{scaleFleet: s, traffic: &traffic{line: newTimeline()}}
	for _, part := range []func() ([]report.Row, error){
		func() ([]report.Row, error) { return f.serverAtRest(ctx, "with one shared connection") },
		func() ([]report.Row, error) { return f.connectAgents(ctx, &running) },
		func() ([]report.Row, error) { return f.serverAtRest(ctx, "with the agents connected") },
		func() ([]report.Row, error) { return f.calmEdit(ctx) },
		func() ([]report.Row, error) {
			return f.weather(ctx, "The agents' own connections cut", f.cutConnections)
		},
		func() ([]report.Row, error) {
			return f.weather(ctx, "API server killed and restarted", f.restartServer)
		},
	} {
		more, err := part()
		if rows = append(rows, more...); err != nil {
			return rows, err
		}
	}
	return rows, nil
}

func (s *scaleFleet) withDeadline(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.deadline)
	defer cancel()
	return do(ctx)
}

func (f *stormFleet) serverAtRest(ctx context.Context, when string) ([]report.Row, error) {
	pid := f.fleet.Hub.APIServerPID()
	cpu := cpuMeter(pid)
	pause(ctx, f.idle)
	seconds, err1 := cpu()
	used, err2 := usageOf(pid)
	return []report.Row{
		bytesRow("API server's anonymous memory "+when, used.anonymous),
		{Title: "Its settled CPU " + when, Unit: "millicores", Barkeep: report.Of(1000 * seconds / f.idle.Seconds())},
	}, errors.Join(err1, err2)
}

// connectAgents takes clusters from the shared connection, a few at a time, up to --storm-agents and the limit on open files.
func (f *stormFleet) connectAgents(ctx context.Context, running *sync.WaitGroup) ([]report.Row, error) {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return nil, err
	}
	room := (int(min(files.Cur, 1<<30)) - spareFiles) / filesPerAgent
	for _, cluster := range f.build.clusters[:max(1, min(f.size.clusters, f.scale.stormAgents, room))] {
		agent, err := newConnectedAgent(f.fleet.Hub, cluster, f.traffic, f.beats.note)
		if err != nil {
			return nil, err
		}
		f.agents = append(f.agents, agent)
	}
	f.progress("Connecting %d agents; the limit on open files allows %d", len(f.agents), room)
	start, costs := time.Now(), breakdown(f.fleet)
	err := each(ctx, f.agents, func(connecting context.Context, a *connectedAgent) error {
		f.beats.silent.Store(a.cluster, true)
		f.build.agents.replaced.Store(a.cluster, true)
		began := time.Now()
		running.Go(func() { a.run(ctx) })
		return poll(connecting, f.deadline, "connecting "+a.cluster, func() bool { return f.beats.renewedSince(began, []string{a.cluster}) })
	})
	if err == nil {
		err = errors.Join(f.line.await(ctx, start, f.deadline, f.watches()...), f.steady(ctx))
	}
	f.progress("Connected. %s", costs())
	title := fmt.Sprintf("Agents with their own connection, identity and watches, of %d", f.size.clusters)
	return []report.Row{countRow(title, len(f.agents), nil)}, err
}

// watches returns the facts that every agent has all of its watches, since the latest storm began.
func (f *stormFleet) watches() (facts []fact) {
	for _, a := range f.agents {
		for _, resource := range []string{barWorks, logRequests, barAgents} {
			facts = append(facts, fact{stage: watching, cluster: a.cluster, name: resource, version: int(f.storms.Load())})
		}
	}
	return facts
}

// edit times one edit until every cluster has reported on it. Connected agents say so themselves,
// since the harness's own watch may be backing off.
func (f *stormFleet) edit(ctx context.Context) (report.Figure, error) {
	c := f.build
	_, start, err := c.deliver(ctx, workload{name: f.bars[0], replicas: 1})
	if err != nil {
		return nil, err
	}
	facts := c.facts(reported, f.bars[0])
	both := report.Figure{
		f.line.elapsed(ctx, start, f.deadline, facts[:len(f.agents)]...),
		c.elapsed(ctx, start, f.deadline, facts[len(f.agents):]...),
	}
	return report.Figure{both.Quantile(1)}, f.steady(ctx)
}

func (f *stormFleet) calmEdit(ctx context.Context) ([]report.Row, error) {
	costs := breakdown(f.fleet)
	took, err := f.edit(ctx)
	f.progress("Edited. %s", costs())
	return []report.Row{{Title: "One edit to every cluster, and reported by each", Unit: report.Seconds, Barkeep: took}}, err
}

func (f *stormFleet) cutConnections(context.Context) error {
	for _, a := range f.agents {
		a.dialer.CloseAll()
	}
	return nil
}

func (f *stormFleet) restartServer(ctx context.Context) error {
	f.fleet.Hub.StopAPIServer()
	return f.withDeadline(ctx, f.fleet.Hub.StartAPIServer)
}

// weather begins a storm, and makes an edit as soon as the API server is ready.
func (f *stormFleet) weather(ctx context.Context, name string, begin func(context.Context) error) ([]report.Row, error) {
	f.progress("%s", name)
	start, err := startAudit(f.fleet)
	requests, refused := f.requests.Load(), f.refused.Load()
	f.storms.Add(1)
	if err := errors.Join(err, begin(ctx)); err != nil {
		return nil, err
	}
	ready := time.Now()
	edited, err1 := f.edit(ctx)
	watched := f.line.elapsed(ctx, start, f.deadline, f.watches()...)
	watched.Value -= watchProof.Seconds()
	// A cluster can be judged silent until it has been heard from again.
	err2 := poll(ctx, f.deadline, "a round of heartbeats", func() bool { return f.beats.renewedSince(ready, f.build.clusters) })
	err3 := f.steady(ctx)
	harm, err4 := f.harm(start)
	peak, err5 := usageOf(f.fleet.Hub.APIServerPID())
	rows := slices.Concat([]report.Row{
		{Title: "to a ready API server", Unit: report.Seconds, Barkeep: report.Of(ready.Sub(start).Seconds())},
		{Title: "to every agent watching again", Unit: report.Seconds, Barkeep: report.Figure{watched}},
		{Title: "an edit made once the API server is ready, to every cluster's report", Unit: report.Seconds, Barkeep: edited},
		countRow("the agents' requests", int(f.requests.Load()-requests), nil),
		countRow("those refused with 429", int(f.refused.Load()-refused), nil),
		bytesRow("API server's peak resident memory since its start", peak.peak),
	}, harm)
	for i := range rows {
		rows[i].Title = name + ": " + rows[i].Title
	}
	return rows, errors.Join(err1, err2, err3, err4, err5)
}

// harm returns rows for what the hub controller has written in a storm, beyond one edit.
func (f *stormFleet) harm(start time.Time) ([]report.Row, error) {
	writes, err := f.build.writes(start)
	if err != nil {
		return nil, err
	}
	doubted, written, rewritten := sets.New[string](), sets.New[string](), 0
	for _, w := range writes {
		if w.User != hubUser || w.Code >= 300 {
			continue
		}
		if w.Resource == barWorks {
			rewritten += oneIf(written.Has(w.Namespace))
			written.Insert(w.Namespace)
		}
		if w.Resource == "managedclusteraddons" { // Every cluster was connected, so any new verdict is another.
			doubted.Insert(w.Namespace)
		}
	}
	f.progress("Writes meanwhile: %s", tally(writes))
	return []report.Row{
		countRow("clusters judged silent, or in doubt", doubted.Len(), new(0.0)),
		countRow("BarWorks written beyond one for each cluster", rewritten, new(0.0)),
	}, nil
}
