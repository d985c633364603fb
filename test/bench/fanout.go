package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/barkeep-dev/barkeep/test/bench/report"
)

const maxFanoutOverFloor, maxHubMemory = 1.25, 250e6

// fanoutFigures are one contender's.
type fanoutFigures struct{ times, summary, beats, writes, cpu, memory, peak report.Figure }

// fanoutRivals are the figures that Barkeep's are set beside.
type fanoutRivals struct{ loadedFloor, bareFloor, peer fanoutFigures }

func (s *scaleFleet) fanout(ctx context.Context) ([]report.Row, error) {
	leader, err := s.leaderPID(ctx)
	if err != nil {
		return nil, err
	}
	own, err := s.editsAndCosts(ctx, s.build, leader)
	s.finishProfiles()
	var rivals fanoutRivals
	if err == nil && s.build.role == barkeep {
		rivals, err = s.rivalsTurns(ctx)
	}
	return s.fanoutRows(own, rivals), err
}

func (s *scaleFleet) fanoutRows(own fanoutFigures, r fanoutRivals) []report.Row {
	const edit = "One edit to every cluster, and reported by each"
	var overPeer float64
	if s.size.clusters <= s.peerClusters {
		overPeer = 0.5
	}
	if s.build.role == baseline {
		own.beats = nil // They describe the load, in which more is not worse.
	}
	cpu := report.Row{Title: "Hub CPU time for that edit, mean", Unit: report.Seconds, Barkeep: mean(own.cpu), Peer: mean(r.peer.cpu)}
	memory := report.Row{Title: "Hub's anonymous memory", Unit: report.Bytes, Barkeep: own.memory, Peer: r.peer.memory, Max: new(maxHubMemory)}
	return slices.Concat([]report.Row{
		{
			Title: edit + "; the floor with the same heartbeats", Unit: report.Seconds,
			Barkeep: own.times, Floor: r.loadedFloor.times, MaxFloorRatio: maxFanoutOverFloor,
		},
		{Title: "Heartbeats meanwhile", Unit: "a second", Barkeep: own.beats, Floor: r.loadedFloor.beats},
		{
			Title: edit + "; the floor and the peer without heartbeats", Unit: report.Seconds,
			Barkeep: own.times, Peer: r.peer.times, Floor: r.bareFloor.times, MaxRatio: overPeer, MaxFloorRatio: maxFanoutOverFloor,
		},
		{Title: "The same, to the Bar's summary", Unit: report.Seconds, Barkeep: own.summary},
		{Title: "Hub writes per cluster for that edit", Barkeep: own.writes, Peer: r.peer.writes, Max: new(3.0)},
	},
		s.withGrowth(cpu, "that CPU time", inProportion),
		s.withGrowth(memory, "that memory", inProportion),
		[]report.Row{{Title: "Hub's peak resident memory, program included", Unit: report.Bytes, Barkeep: own.peak, Peer: r.peer.peak}},
	)
}

// rivalsTurns stops Barkeep, and has the floor and the peer make the same edits.
func (s *scaleFleet) rivalsTurns(ctx context.Context) (r fanoutRivals, err error) {
	s.stop()
	r.loadedFloor, r.bareFloor, err = s.floorTurn(ctx)
	if err == nil && s.peer != nil && s.size.clusters <= s.peerClusters {
		r.peer, err = s.peerTurn(ctx)
	}
	return r, err
}

// floorTurn edits the floor's workload with the fleet's heartbeats and without, in turn.
func (s *scaleFleet) floorTurn(ctx context.Context) (loaded, bare fanoutFigures, _ error) {
	defer s.beats.paused.Store(true)
	copies := &workCopier{c: s.floor, original: s.build, name: s.bars[0]}
	s.floor.driver, s.floor.clusters = copies, s.build.clusters
	if err := copies.fill(ctx); err != nil {
		return loaded, bare, err
	}
	for run := 0; run < s.scaleRuns && !loaded.times.Expired() && !bare.times.Expired(); run++ {
		for _, f := range []*fanoutFigures{&loaded, &bare} {
			if err := copies.prepare(ctx); err != nil {
				return loaded, bare, err
			}
			s.beats.paused.Store(f == &bare)
			if err := s.fanoutEdit(ctx, s.floor, f); err != nil {
				return loaded, bare, err
			}
		}
	}
	return loaded, bare, nil
}

func (s *scaleFleet) peerTurn(ctx context.Context) (fanoutFigures, error) {
	s.progress("Bringing the peer to %s", s.size)
	defer s.peer.manager.Stop()
	s.peer.c.clusters = s.build.clusters
	var err error
	for _, name := range s.peer.c.names() {
		if !slices.Contains(s.bars, name) {
			err = errors.Join(err, s.peer.remove(ctx, s.peer.c.forget(name)))
		}
	}
	err = errors.Join(err, s.peer.start(ctx))
	if err == nil {
		err = s.peer.c.ensure(ctx, workload{replicas: 1}, s.bars...)
	}
	if err != nil {
		return fanoutFigures{}, err
	}
	return s.editsAndCosts(ctx, s.peer.c, s.peer.manager.PID())
}

// editsAndCosts has a contender edit the first workload, and records what that costs its hub controller.
func (s *scaleFleet) editsAndCosts(ctx context.Context, c *contender, pid int) (f fanoutFigures, err error) {
	if err := c.quiet(ctx, longRest, s.deadline); err != nil {
		return f, err
	}
	began, err := startAudit(c.fleet)
	if err != nil {
		return f, err
	}
	for range s.scaleRuns {
		cpu := cpuMeter(pid)
		err1 := s.fanoutEdit(ctx, c, &f)
		seconds, err2 := cpu()
		if err := errors.Join(err1, err2); err != nil || f.times.Expired() {
			return f, err
		}
		f.cpu = append(f.cpu, report.Sample{Value: seconds})
	}
	used, err1 := usageOf(pid)
	writes, err2 := c.writes(began)
	if err := errors.Join(err1, err2); err != nil {
		return f, err
	}
	s.progress("%s wrote %s", c.role, tally(writes))
	f.writes = report.Of(float64(len(writes)) / float64(s.scaleRuns*s.size.clusters))
	f.memory, f.peak = report.Of(used.anonymous), report.Of(used.peak)
	return f, nil
}

// fanoutEdit times one edit, and waits until the contender has come to rest.
func (s *scaleFleet) fanoutEdit(ctx context.Context, c *contender, f *fanoutFigures) error {
	name, costs, beats := s.bars[0], breakdown(c.fleet), s.beats.count.Load()
	_, start, err := c.deliver(ctx, workload{name: name, replicas: 1})
	if err != nil {
		return err
	}
	took := c.elapsed(ctx, start, s.deadline, c.facts(reported, name)...)
	f.times = append(f.times, took)
	f.beats = append(f.beats, report.Sample{Value: float64(s.beats.count.Load()-beats) / time.Since(start).Seconds()})
	if took.More {
		return nil
	}
	if c.isBuild() {
		f.summary = append(f.summary, c.elapsed(ctx, start, s.deadline, c.facts(summed, name)...))
	}
	err = c.settle(ctx, longRest, name)
	s.progress("%s took %.1f s. %s", c.role, took.Value, costs())
	return err
}
