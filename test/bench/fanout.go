package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/barkeep-dev/barkeep/test/bench/report"
)

// fanoutFigures are those of the rows of fanout.
type fanoutFigures struct{ times, summary, writes, cpu, memory, peak figures }

func (s *scaleFleet) fanout(ctx context.Context) ([]report.Row, error) {
	f := fanoutFigures{figures{}, figures{}, figures{}, figures{}, figures{}, figures{}}
	leaders, err := s.leaders(ctx)
	if err != nil {
		return nil, err
	}
	err = s.fanoutHeat(ctx, s.builds(), leaders, f)
	s.finishProfiles()
	s.pauseBuilds()
	err = errors.Join(err, s.floorTurn(ctx, f))
	if s.peer != nil && s.size.clusters <= s.peerClusters {
		err = errors.Join(err, s.peerTurn(ctx, f))
	}
	return slices.Concat([]report.Row{
		f.times.in(report.Row{Title: "One edit to every cluster, and reported by each", Unit: report.Seconds, MaxRatio: 0.5}),
		f.summary.in(report.Row{Title: "The same, to the Bar's summary", Unit: report.Seconds}),
		f.writes.in(report.Row{Title: "Hub writes per cluster for that edit", Max: new(3.0)}),
	},
		s.withGrowth(f.cpu.in(report.Row{Title: "Hub CPU time for that edit, mean", Unit: report.Seconds})),
		s.withGrowth(f.memory.in(report.Row{Title: "Hub's anonymous memory", Unit: report.Bytes, Max: new(300e6)})),
		[]report.Row{f.peak.in(report.Row{Title: "Hub's peak resident memory, program included", Unit: report.Bytes})},
	), err
}

func (s *scaleFleet) floorTurn(ctx context.Context, f fanoutFigures) error {
	// Nothing but an edit takes the floor's workload to new clusters.
	_, _, err := s.floor.deliver(ctx, workload{name: s.bars[0], replicas: 1})
	if err == nil {
		err = s.floor.settle(ctx, shortRest, s.bars[0])
	}
	if err != nil {
		return err
	}
	return s.fanoutHeat(ctx, []*contender{s.floor}, nil, f)
}

func (s *scaleFleet) peerTurn(ctx context.Context, f fanoutFigures) error {
	s.progress("Bringing the peer to %s", s.size)
	defer s.peer.manager.Stop()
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
		return err
	}
	return s.fanoutHeat(ctx, []*contender{s.peer.c}, map[role]int{peer: s.peer.manager.PID()}, f)
}

// fanoutHeat has some contenders edit the first workload in turn. pids are their hub controllers; the floor has none.
func (s *scaleFleet) fanoutHeat(ctx context.Context, heat []*contender, pids map[role]int, f fanoutFigures) error {
	for _, c := range heat {
		if err := c.quiet(ctx, longRest, s.deadline); err != nil {
			return err
		}
	}
	began, seconds := time.Now(), map[role]float64{}
	err := alternate(heat, s.scaleRuns, func(c *contender, _ int) error {
		if f.times[c.role].Expired() {
			return nil
		}
		cpu := cpuMeter(pids[c.role])
		if err := s.fanoutEdit(ctx, c, f); err != nil || c.role == floor {
			return err
		}
		used, err := cpu()
		seconds[c.role] += used
		return err
	})
	for _, c := range heat {
		if err == nil && c.role != floor && !f.times[c.role].Expired() {
			f.cpu.add(c, report.Sample{Value: seconds[c.role] / float64(s.scaleRuns)})
			err = s.fanoutCosts(c, pids[c.role], began, f)
		}
	}
	return err
}

// fanoutEdit times one edit, and waits until the contender has come to rest.
func (s *scaleFleet) fanoutEdit(ctx context.Context, c *contender, f fanoutFigures) error {
	name, costs := s.bars[0], breakdown(c.fleet)
	_, start, err := c.deliver(ctx, workload{name: name, replicas: 1})
	if err != nil {
		return err
	}
	took := c.elapsed(ctx, start, s.deadline, c.facts(reported, name)...)
	f.times.add(c, took)
	if took.More {
		return nil
	}
	if c.isBuild() {
		f.summary.add(c, c.elapsed(ctx, start, s.deadline, c.facts(summed, name)...))
	}
	err = c.settle(ctx, longRest, name)
	s.progress("%s took %.1f s. %s", c.role, took.Value, costs())
	return err
}

// fanoutCosts records a contender's writes since its heat began, and its hub controller's memory.
func (s *scaleFleet) fanoutCosts(c *contender, pid int, began time.Time, f fanoutFigures) error {
	used, err1 := usageOf(pid)
	writes, err2 := c.writes(began)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	s.progress("%s wrote %s", c.role, tally(writes))
	f.writes.add(c, report.Sample{Value: float64(len(writes)) / float64(s.scaleRuns*s.size.clusters)})
	f.memory.add(c, report.Sample{Value: used.anonymous})
	f.peak.add(c, report.Sample{Value: used.peak})
	return nil
}
