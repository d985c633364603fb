package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// scaleMeasures are in the order in which they are taken at each size. fanout is last because it
// stops Barkeep for the turns of the others.
var scaleMeasures = []measure[*scaleFleet]{
	{"heartbeat", "Load of a settled fleet", (*scaleFleet).heartbeat},
	{"storage", "Bytes in etcd per BarWork", (*scaleFleet).storage},
	{"report", "Hub CPU time for one cluster's change of status", (*scaleFleet).oneReport},
	{"cli", "Time of `barkeep status` and of the dashboard's first snapshot", (*scaleFleet).cli},
	{"starve", "A small edit during another Bar's rollout", (*scaleFleet).starve},
	{"failing", "Size of a Bar's status with every cluster failing", (*scaleFleet).allFailing},
	{"restart", "BarWorks that a restarted hub rewrites", (*scaleFleet).restart},
	{"fanout", "One edit to every cluster and back: time, writes, the hub's CPU time and memory", (*scaleFleet).fanout},
}

const simulated = "The hub's API server, etcd and the contenders' hub controllers are real. **The clusters and their agents are simulated:** " +
	"one process answers each new spec of a BarWork or ManifestWork at once with one status write, and renews Barkeep's Leases every 30 s. " +
	"It holds one watch per kind, where real agents hold one each and a connection. Nothing is applied anywhere. " +
	"OCM's registration, addon and placement controllers do not run; its real work agent would write more often. " +
	"Only one contender runs at a time. CPU time and memory are the leading hub controller's. A name ends in CLUSTERSxBARS."

// scaleFleet is a hub whose simulated fleet grows.
type scaleFleet struct {
	*arena
	size       size
	heartbeats *heartbeats
	// bars are the workloads that go to every cluster. The measures edit the first.
	bars []string
	// earlier are the figures of the size before, by title.
	earlier map[string]sized
}

// sized is a figure at one size.
type sized struct {
	size  size
	value float64
}

func (b *bench) runScale(ctx context.Context) error {
	measures := wanted(b.options, scaleGroup, scaleMeasures)
	if len(measures) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a, err := b.newArena(ctx, scaleGroup, sandbox.Options{})
	if err != nil {
		return err
	}
	defer func() { cancel(); a.fleet.Close() }()
	a.fleet.StopStandIn()
	s := &scaleFleet{arena: a, earlier: map[string]sized{}}
	if s.heartbeats, err = startHeartbeats(ctx, a.barkeep.hub); err != nil {
		return err
	}
	b.out.Table("A hub and simulated clusters", simulated)
	for _, next := range b.sizes {
		b.progress("Growing to %d clusters with %d Bars", next.clusters, next.bars)
		if err := s.grow(ctx, next); err != nil {
			return errors.Join(ctx.Err(), b.write("growing to "+next.String(), nil, err))
		}
		for _, m := range measures {
			if err := b.take(ctx, a.fleet, m.name+" "+next.String(), func(ctx context.Context) ([]report.Row, error) { return m.take(s, ctx) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// grow brings the fleet to a size, with a new hub controller that delivers to the new clusters.
func (s *scaleFleet) grow(ctx context.Context, next size) error {
	s.pauseBarkeep()
	clusters, bars := numbered("sim", next.clusters), numbered("app", next.bars)
	for _, name := range s.bars[min(len(s.bars), next.bars):] {
		if err := s.discard(ctx, name); err != nil {
			return err
		}
	}
	err := each(ctx, clusters[s.size.clusters:], func(ctx context.Context, name string) error {
		if name == clusters[0] {
			return register(ctx, s.barkeep.hub, name, canaryLabels)
		}
		return register(ctx, s.barkeep.hub, name, nil)
	})
	s.size, s.bars = next, bars
	for _, c := range s.contenders() {
		c.clusters = clusters
	}
	s.heartbeats.paused.Store(false)
	if err := errors.Join(err, s.fleet.Hub.StartBarkeep()); err != nil {
		return err
	}
	return s.barkeep.ensure(ctx, workload{replicas: 1}, bars...)
}

func (s *scaleFleet) pauseBarkeep() {
	s.fleet.Hub.StopBarkeep()
	s.heartbeats.paused.Store(true)
}

// discard deletes a Bar and its BarWorks while the hub controller is stopped, in a third of the writes of a removal.
func (s *scaleFleet) discard(ctx context.Context, name string) error {
	c := s.barkeep
	c.forget(name)
	bar := &api.Bar{ObjectMeta: named(c.namespace, name)}
	return errors.Join(c.hub.Patch(ctx, bar, mergePatch("metadata", map[string]any{"finalizers": nil})), c.hub.Delete(ctx, bar),
		each(ctx, c.clusters, func(ctx context.Context, cluster string) error {
			return c.hub.Delete(ctx, &api.BarWork{ObjectMeta: named(cluster, c.source(name).WorkName())})
		}))
}

// growthAllowance is how much faster than the fleet a cost may grow: 12x for 10x.
const growthAllowance = 1.2

// withGrowth returns a row, and one that compares it with the size before if that had as many Bars.
func (s *scaleFleet) withGrowth(row report.Row) []report.Row {
	if len(row.Barkeep) == 0 {
		return []report.Row{row}
	}
	before, now := s.earlier[row.Title], sized{s.size, row.Barkeep.Quantile(0.5).Value}
	s.earlier[row.Title] = now
	if before.size.bars != now.size.bars || before.value <= 0 {
		return []report.Row{row}
	}
	return []report.Row{row, {
		Title: fmt.Sprintf("Its growth from %d clusters", before.size.clusters), Unit: "x", Barkeep: report.Of(now.value / before.value),
		Max: new(growthAllowance * float64(now.size.clusters) / float64(before.size.clusters)),
	}}
}

// fanoutFigures are those of the rows of fanout.
type fanoutFigures struct{ times, summary, writes, cpu, memory, peak figures }

func (s *scaleFleet) fanout(ctx context.Context) ([]report.Row, error) {
	f := fanoutFigures{figures{}, figures{}, figures{}, figures{}, figures{}, figures{}}
	leader, err := s.leader(ctx, s.fleet)
	if err != nil {
		return nil, err
	}
	err = s.fanoutTurn(ctx, s.barkeep, leader.PID, f)
	s.finishProfiles()
	s.pauseBarkeep()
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
	return s.fanoutTurn(ctx, s.floor, 0, f)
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
	return s.fanoutTurn(ctx, s.peer.c, s.peer.manager.PID(), f)
}

// fanoutTurn edits the first workload. pid is the contender's hub controller, unless it is the floor.
func (s *scaleFleet) fanoutTurn(ctx context.Context, c *contender, pid int, f fanoutFigures) error {
	if err := c.quiet(ctx, longRest, s.deadline); err != nil {
		return err
	}
	name, began, cpu, costs := s.bars[0], time.Now(), cpuMeter(pid), breakdown(s.fleet)
	for range s.scaleRuns {
		_, start, err := c.deliver(ctx, workload{name: name, replicas: 1})
		if err != nil {
			return err
		}
		if f.times.add(c, c.elapsed(ctx, start, s.deadline, c.facts(reported, name)...)); f.times[c.role].Expired() {
			return nil
		}
		if c.role == barkeep {
			f.summary.add(c, c.elapsed(ctx, start, s.deadline, c.facts(summed, name)...))
		}
		if err := c.settle(ctx, longRest, name); err != nil {
			return err
		}
	}
	s.progress("%s took %.1f s. In all its runs, %s", c.role, f.times[c.role].Quantile(0.5).Value, costs())
	if c.role == floor {
		return nil
	}
	seconds, err1 := cpu()
	used, err2 := usageOf(pid)
	writes, err3 := c.writes(began)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	s.progress("%s wrote %s", c.role, tally(writes))
	f.writes.add(c, report.Sample{Value: float64(len(writes)) / float64(s.scaleRuns*s.size.clusters)})
	f.cpu.add(c, report.Sample{Value: seconds / float64(s.scaleRuns)})
	f.memory.add(c, report.Sample{Value: used.anonymous})
	f.peak.add(c, report.Sample{Value: used.peak})
	return nil
}
