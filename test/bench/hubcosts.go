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

func (s *scaleFleet) heartbeat(ctx context.Context) ([]report.Row, error) {
	c := s.build
	leader, err := s.leaderPID(ctx)
	if err := errors.Join(err, c.quiet(ctx, longRest, s.deadline)); err != nil {
		return nil, err
	}
	start, err := startAudit(c.fleet)
	beats, hubCPU, serverCPU := s.beats.count.Load(), cpuMeter(leader), cpuMeter(c.fleet.Hub.APIServerPID())
	pause(ctx, s.idle)
	beats = s.beats.count.Load() - beats
	hub, err1 := hubCPU()
	server, err2 := serverCPU()
	others, err3 := c.writes(start)
	if err := errors.Join(err, err1, err2, err3); err != nil {
		return nil, err
	}
	perSecond := func(total float64) report.Figure { return report.Of(total / s.idle.Seconds()) }
	return []report.Row{
		{Title: "Heartbeats of a settled fleet", Unit: "a second", Barkeep: perSecond(float64(beats))},
		{Title: "Its other writes in " + s.idle.String(), Barkeep: report.Of(float64(len(others))), Max: new(0.0)},
		{Title: "Hub controller's CPU meanwhile", Unit: "millicores", Barkeep: perSecond(1000 * hub)},
		{Title: "API server's CPU meanwhile", Unit: "millicores", Barkeep: perSecond(1000 * server)},
	}, nil
}

// storage measures JSON, managed fields included, since that is how the API server stores a custom resource.
func (s *scaleFleet) storage(ctx context.Context) ([]report.Row, error) {
	c := s.build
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
func (s *scaleFleet) flip(ctx context.Context, failed bool, names ...string) (report.Sample, error) {
	c, start := s.build, time.Now()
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

// flipsFor bounds a series of flips, so that a cluster whose heartbeats are paused meanwhile misses only one.
const flipsFor = heartbeatInterval / 2

// flips has the first cluster fail and recover again and again. It returns each change's time, and the hub's CPU time for each.
func (s *scaleFleet) flips(ctx context.Context, leader int) (times, cpu report.Figure, _ error) {
	began := time.Now()
	for run := 0; run < s.runs && time.Since(began) < flipsFor && !times.Expired(); run++ {
		for _, failed := range []bool{true, false} {
			used := cpuMeter(leader)
			took, err1 := s.flip(ctx, failed, s.bars[0])
			seconds, err2 := used()
			if err := errors.Join(err1, err2); err != nil {
				return nil, nil, err
			}
			times, cpu = append(times, took), append(cpu, report.Sample{Value: seconds})
		}
	}
	return times, cpu, nil
}

// mean returns a figure of one sample, or none if f has none.
func mean(f report.Figure) report.Figure {
	if len(f) == 0 {
		return nil
	}
	var sum float64
	for _, sample := range f {
		sum += sample.Value
	}
	return report.Of(sum / float64(len(f)))
}

// reportGrowth is the limit to the growth of one report's cost, which is set for one pair of sizes.
func reportGrowth(from, to int) *float64 {
	if from == 100 && to == 3500 {
		return new(3.0)
	}
	return inProportion(from, to)
}

func (s *scaleFleet) oneReport(ctx context.Context) ([]report.Row, error) {
	leader, err := s.leaderPID(ctx)
	if err != nil {
		return nil, err
	}
	times, with, err1 := s.flips(ctx, leader)
	s.beats.paused.Store(true)
	_, without, err2 := s.flips(ctx, leader)
	s.beats.paused.Store(false)
	seconds := func(title string, f report.Figure) report.Row {
		return report.Row{Title: title, Unit: report.Seconds, Barkeep: f}
	}
	return slices.Concat(
		[]report.Row{{Title: "One cluster's change of status to the Bar's summary", Unit: report.Seconds, Barkeep: times, Max: new(1.0)}},
		s.withGrowth(seconds("Hub CPU time for that change, mean, heartbeats included", mean(with)), "that with heartbeats", reportGrowth),
		s.withGrowth(seconds("The same with the heartbeats paused, mean", mean(without)), "that without heartbeats", reportGrowth),
		[]report.Row{seconds("The same, change by change", without)},
	), errors.Join(err1, err2)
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
	alone, err1 := inTurns(ctx, []*contender{s.build}, small, s.runs, editSmall)
	behind, err2 := inTurns(ctx, []*contender{s.build}, small, s.starveRuns, func(c *contender) (times report.Figure, _ error) {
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
		{Title: "Edit of a one-cluster Bar to its BarWork", Unit: report.Seconds, Barkeep: alone[s.build.role]},
		{
			Title: "The same while another Bar goes to every cluster, worst", Unit: report.Seconds,
			Barkeep: behind[s.build.role], Quantile: 1, Max: new(1.0),
		},
	}, errors.Join(err1, err2)
}

func (s *scaleFleet) allFailing(ctx context.Context) ([]report.Row, error) {
	c, bar := s.build, &api.Bar{}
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
	var times, rewrites report.Figure
	for run := 0; run < s.scaleRuns && !times.Expired(); run++ {
		took, written, err := s.restartOnce(ctx)
		if err != nil {
			return nil, err
		}
		times, rewrites = append(times, took), append(rewrites, report.Sample{Value: float64(written), More: took.More})
	}
	return []report.Row{
		{Title: fmt.Sprintf("Killed leader to fresh summaries of %d Bars", len(s.bars)), Unit: report.Seconds, Barkeep: times},
		{Title: "BarWorks that it rewrote", Quantile: 1, Max: new(0.0), Barkeep: rewrites},
	}, nil
}

// restartOnce returns the time to fresh summaries, and the number of the hub's writes to BarWorks.
func (s *scaleFleet) restartOnce(ctx context.Context) (report.Sample, int, error) {
	limited, cancel := context.WithTimeout(ctx, s.deadline)
	defer cancel()
	c := s.build
	start, err := startAudit(c.fleet)
	if err := errors.Join(err, c.fleet.Hub.RestartBarkeep(limited)); err != nil {
		return report.Sample{}, 0, err
	}
	took, err1 := s.flip(ctx, true, s.bars...)
	_, err2 := s.flip(ctx, false, s.bars...)
	err3 := c.quiet(ctx, longRest, s.deadline)
	writes, err4 := c.writes(start)
	rewrites := slices.DeleteFunc(writes, func(w sandbox.Write) bool { return w.Resource != "barworks" || w.User != hubUser })
	return took, len(rewrites), errors.Join(err1, err2, err3, err4)
}
