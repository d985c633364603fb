package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// heartbeat watches the builds over the same period.
func (s *scaleFleet) heartbeat(ctx context.Context) ([]report.Row, error) {
	leaders, err := s.leaders(ctx)
	for _, c := range s.builds() {
		err = errors.Join(err, c.quiet(ctx, longRest, s.deadline))
	}
	if err != nil {
		return nil, err
	}
	start := time.Now()
	hubCPU, serverCPU := map[role]meter{}, map[role]meter{}
	for _, c := range s.builds() {
		hubCPU[c.role], serverCPU[c.role] = cpuMeter(leaders[c.role]), cpuMeter(c.fleet.Hub.APIServerPID())
	}
	pause(ctx, s.idle)
	// Every meter is read before the first audit log, which takes a while.
	hub, err1 := readAll(hubCPU)
	server, err2 := readAll(serverCPU)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return s.compare(1, func(c *contender) ([]report.Row, error) { return s.idleRows(c, start, hub[c.role], server[c.role]) })
}

// idleRows returns a build's rows for the idle period from start, given the CPU time of its hub and its API server.
func (s *scaleFleet) idleRows(c *contender, start time.Time, hub, server float64) ([]report.Row, error) {
	all, err1 := c.fleet.Hub.Writes(start)
	others, err2 := c.writes(start)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	beats := slices.DeleteFunc(all, func(w sandbox.Write) bool { return w.Name != api.HeartbeatLease || w.Time.After(start.Add(s.idle)) })
	perSecond := func(total float64) report.Figure { return report.Of(total / s.idle.Seconds()) }
	return []report.Row{
		{Title: "Heartbeats of a settled fleet", Unit: "a second", Barkeep: perSecond(float64(len(beats)))},
		{Title: "Its other writes in " + s.idle.String(), Barkeep: report.Of(float64(len(others))), Max: new(0.0)},
		{Title: "Hub controller's CPU meanwhile", Unit: "millicores", Barkeep: perSecond(1000 * hub)},
		{Title: "API server's CPU meanwhile", Unit: "millicores", Barkeep: perSecond(1000 * server)},
	}, nil
}

// storage measures JSON, managed fields included, since that is how the API server stores a custom resource.
func (s *scaleFleet) storage(ctx context.Context) ([]report.Row, error) {
	return s.compare(1, func(c *contender) ([]report.Row, error) { return s.storageTurn(ctx, c) })
}

func (s *scaleFleet) storageTurn(ctx context.Context, c *contender) ([]report.Row, error) {
	w := workload{name: "stored-" + s.size.String(), replicas: 1, canary: true}
	var rows []report.Row
	for _, title := range []string{"A new BarWork of a one-container Deployment, as the JSON that etcd holds per revision", "The same after an edit"} {
		work := &unstructured.Unstructured{}
		work.SetGroupVersionKind(api.GroupVersion.WithKind("BarWork"))
		if _, _, err := c.deliver(ctx, w); err != nil {
			return rows, err
		}
		if err := errors.Join(c.settle(ctx, shortRest, w.name), c.hub.Get(ctx, c.firstWork(w.name), work)); err != nil {
			return rows, err
		}
		work.SetResourceVersion("")
		data, err := work.MarshalJSON()
		if err != nil {
			return rows, err
		}
		rows = append(rows, report.Row{Title: title, Unit: report.Bytes, Barkeep: report.Of(float64(len(data)))})
	}
	return rows, nil
}

// flip has the first cluster report a failure or a recovery for some Bars, and waits for their summaries.
func (s *scaleFleet) flip(ctx context.Context, c *contender, failed bool, names ...string) (report.Sample, error) {
	start := time.Now()
	facts := c.facts(summed, names...)
	for i, name := range names {
		work := &api.BarWork{}
		if err := c.hub.Get(ctx, c.firstWork(name), work); err != nil {
			return report.Sample{}, err
		}
		if err := c.agents.report(ctx, work, failed); err != nil {
			return report.Sample{}, err
		}
		facts[i].count -= oneIf(failed)
	}
	return c.elapsed(ctx, start, s.deadline, facts...), nil
}

func (s *scaleFleet) oneReport(ctx context.Context) ([]report.Row, error) {
	leaders, err := s.leaders(ctx)
	if err != nil {
		return nil, err
	}
	times, cpu, meters := figures{}, figures{}, map[role]meter{}
	for build, pid := range leaders {
		meters[build] = cpuMeter(pid)
	}
	// An even number leaves the cluster healthy.
	for run := range s.runs + s.runs%2 {
		for _, c := range s.builds() {
			if times[c.role].Expired() {
				continue
			}
			took, err := s.flip(ctx, c, run%2 == 0, s.bars[0])
			if err != nil {
				return nil, err
			}
			times.add(c, took)
		}
	}
	seconds, err := readAll(meters)
	for build, total := range seconds {
		cpu[build] = report.Of(total / float64(len(times[build])))
	}
	summary := report.Row{Title: "One cluster's change of status to the Bar's summary", Unit: report.Seconds, Max: new(1.0)}
	cost := report.Row{Title: "Hub CPU time for that change, mean, heartbeats included", Unit: report.Seconds}
	return append([]report.Row{times.in(summary)}, s.withGrowth(cpu.in(cost))...), err
}

func (s *scaleFleet) starve(ctx context.Context) ([]report.Row, error) {
	small := workload{name: "small", replicas: 1, canary: true}
	editSmall := func(c *contender) (report.Figure, error) {
		_, start, err := c.deliver(ctx, small)
		if err != nil {
			return nil, err
		}
		return report.Figure{c.elapsed(ctx, start, s.deadline, c.facts(sent, small.name)...)}, nil
	}
	alone, err1 := inTurns(ctx, s.builds(), small, s.runs, editSmall)
	behind, err2 := inTurns(ctx, s.builds(), small, s.starveRuns, func(c *contender) (times report.Figure, _ error) {
		big, start, err := c.deliver(ctx, workload{name: s.bars[0], replicas: 1})
		if err == nil {
			err = c.await(ctx, start, s.deadline, c.facts(sent, big.name)[0])
		}
		for done := false; !done && err == nil; done = c.all(c.facts(reported, big.name)) || time.Since(start) > s.deadline {
			var took report.Figure
			took, err = editSmall(c)
			times = append(times, took...)
			pause(ctx, shortRest)
		}
		return times, errors.Join(err, c.settle(ctx, shortRest, big.name))
	})
	return []report.Row{
		alone.in(report.Row{Title: "Edit of a one-cluster Bar to its BarWork", Unit: report.Seconds}),
		behind.in(report.Row{Title: "The same while another Bar goes to every cluster, worst", Unit: report.Seconds, Quantile: 1, Max: new(1.0)}),
	}, errors.Join(err1, err2)
}

func (s *scaleFleet) allFailing(ctx context.Context) ([]report.Row, error) {
	return s.compare(1, func(c *contender) ([]report.Row, error) { return s.failingTurn(ctx, c) })
}

func (s *scaleFleet) failingTurn(ctx context.Context, c *contender) ([]report.Row, error) {
	bar := &api.Bar{}
	c.agents.broken.Store(true)
	w, start, err := c.deliver(ctx, workload{name: s.bars[0], replicas: 1})
	if err == nil {
		err = c.await(ctx, start, s.deadline, fact{stage: failing, name: w.name, version: w.version, count: s.size.clusters})
	}
	c.agents.broken.Store(false)
	err = errors.Join(err, c.hub.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: w.name}, bar))
	status, encodeErr := json.Marshal(bar.Status)
	_, _, healErr := c.deliver(ctx, w)
	if err := errors.Join(err, encodeErr, healErr); err != nil {
		return nil, err
	}
	return []report.Row{{
		Title: "Bar's status with every cluster failing, for up to 100 reasons at full length", Unit: report.Bytes,
		Barkeep: report.Of(float64(len(status))), Max: new(32.0 * 1024),
	}}, c.settle(ctx, shortRest, w.name)
}

// restart changes a status of every Bar, so that its summary shows when the new leader has been through it.
func (s *scaleFleet) restart(ctx context.Context) ([]report.Row, error) {
	s.finishProfiles()
	return s.compare(s.scaleRuns, func(c *contender) ([]report.Row, error) { return s.restartTurn(ctx, c) })
}

func (s *scaleFleet) restartTurn(ctx context.Context, c *contender) ([]report.Row, error) {
	limited, cancel := context.WithTimeout(ctx, s.deadline)
	defer cancel()
	start := time.Now()
	if err := c.fleet.Hub.RestartBarkeep(limited); err != nil {
		return nil, err
	}
	took, err1 := s.flip(ctx, c, true, s.bars...)
	_, err2 := s.flip(ctx, c, false, s.bars...)
	err3 := c.quiet(ctx, longRest, s.deadline)
	writes, err4 := c.writes(start)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	rewrites := slices.DeleteFunc(writes, func(w sandbox.Write) bool { return w.Resource != "barworks" || w.User != hubUser })
	return []report.Row{
		{Title: fmt.Sprintf("Killed leader to fresh summaries of %d Bars", len(s.bars)), Unit: report.Seconds, Barkeep: report.Figure{took}},
		{
			Title: "BarWorks that it rewrote", Quantile: 1, Max: new(0.0),
			Barkeep: report.Figure{{Value: float64(len(rewrites)), More: took.More}},
		},
	}, nil
}
