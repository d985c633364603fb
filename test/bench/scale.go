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

// scaleMeasures are in the order in which they are taken at each size. fanout stops Barkeep
// for the turns of the others, and only storm starts it again.
var scaleMeasures = []measure[*scaleFleet]{
	{"heartbeat", "Load of a settled fleet", (*scaleFleet).heartbeat},
	{"storage", "Bytes in etcd per BarWork", (*scaleFleet).storage},
	{"report", "Hub CPU time for one cluster's change of status", (*scaleFleet).oneReport},
	{"cli", "Time of `barkeep status` and of the dashboard's first snapshot", (*scaleFleet).cli},
	{"starve", "A small edit during another Bar's rollout", (*scaleFleet).starve},
	{"failing", "Size of a Bar's status with every cluster failing", (*scaleFleet).allFailing},
	{"restart", "BarWorks that a restarted hub rewrites", (*scaleFleet).restart},
	{"fanout", "One edit to every cluster and back: time, writes, the hub's CPU time and memory", (*scaleFleet).fanout},
	{"storm", "At the last size, agents with their own connections, which all reconnect at once", (*scaleFleet).storm},
}

// onBarkeepsHub are the measures for which the baseline takes no turn on its own fleet.
var onBarkeepsHub = []string{"cli", "storm"}

const simulated = "The hub's API server, etcd and the contenders' hub controllers are real. **The clusters and their agents are simulated:** " +
	"one process answers each new spec of a BarWork or ManifestWork at once with one status write, and renews Barkeep's Leases every 30 s. " +
	"It holds one watch per kind, where real agents hold one each and a connection. Nothing is applied anywhere. " +
	"In storm up to --storm-agents of them have those too, and their own identities, and API Priority and Fairness is on. " +
	"OCM's registration, addon and placement controllers do not run; its real work agent would write more often. " +
	"At each size the baseline, Barkeep, the floor and the peer take whole turns, while the others' controllers and heartbeats are stopped. " +
	"The baseline's commands read Barkeep's hub. " +
	"CPU time and memory are the leading hub controller's, which is new if restart is taken. A name ends in CLUSTERSxBARS."

// scaleFleet is a hub whose simulated fleet grows. Each build has one.
type scaleFleet struct {
	*arena
	build *contender
	beats *heartbeats
	size  size
	// bars are the workloads that go to every cluster. The measures edit the first.
	bars []string
	// smallest holds each figure whose growth is shown, from the first size with as many Bars.
	smallest map[series]sized
}

// taken is the result of a measure.
type taken struct {
	rows []report.Row
	err  error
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
	defer func() { cancel(); a.close() }()
	fleets := map[role]*scaleFleet{}
	for _, c := range a.builds() {
		s := &scaleFleet{arena: a, build: c, smallest: map[series]sized{}}
		if s.beats, err = startHeartbeats(ctx, c.hub); err != nil {
			return err
		}
		s.stop()
		fleets[c.role] = s
	}
	b.out.Table("A hub and simulated clusters", simulated)
	for _, next := range b.sizes {
		var theirs map[string]taken
		if s := fleets[baseline]; s != nil {
			theirs, err = s.baselineTurn(ctx, next, measures)
		}
		if err == nil {
			err = fleets[barkeep].grow(ctx, next)
		}
		if err != nil {
			return errors.Join(ctx.Err(), b.write("growing to "+next.String(), nil, err))
		}
		if err := fleets[barkeep].barkeepTurn(ctx, measures, theirs); err != nil {
			return err
		}
	}
	return nil
}

// baselineTurn takes those measures at one size that need the baseline's own hub, and returns the results by name.
func (s *scaleFleet) baselineTurn(ctx context.Context, next size, measures []measure[*scaleFleet]) (map[string]taken, error) {
	measures = slices.DeleteFunc(slices.Clone(measures), func(m measure[*scaleFleet]) bool { return slices.Contains(onBarkeepsHub, m.name) })
	if len(measures) == 0 || next.clusters > s.scale.baselineClusters {
		return nil, nil
	}
	defer s.stop()
	if err := s.grow(ctx, next); err != nil {
		return nil, err
	}
	s.finishProfiles = func() {} // The baseline is not profiled.
	results := map[string]taken{}
	for _, m := range measures {
		s.progress("%s %s of the baseline", m.name, next)
		rows, err := m.take(s, ctx)
		if err != nil {
			err = fmt.Errorf("%s: %w", baseline, err)
		}
		results[m.name] = taken{rows, err}
	}
	return results, ctx.Err()
}

// barkeepTurn takes the measures at the present size, and writes them beside the baseline's results.
func (s *scaleFleet) barkeepTurn(ctx context.Context, measures []measure[*scaleFleet], theirs map[string]taken) error {
	defer s.stop()
	for _, m := range measures {
		err := s.take(ctx, s.fleet, m.name+" "+s.size.String(), func(ctx context.Context) ([]report.Row, error) {
			rows, err := m.take(s, ctx)
			for _, row := range theirs[m.name].rows {
				rows = join(rows, row, baseline)
			}
			return rows, errors.Join(err, theirs[m.name].err)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// scaled returns the longest wait for a number of BarWorks to be delivered: one more deadline for each 10,000.
func scaled(deadline time.Duration, works int) time.Duration {
	return deadline * time.Duration(1+works/10000)
}

// grow brings the stopped fleet to a size, and starts hub controllers that deliver to the new clusters.
func (s *scaleFleet) grow(ctx context.Context, next size) error {
	c, costs := s.build, breakdown(s.build.fleet)
	s.progress("Growing %s to %d clusters with %d Bars", c.role, next.clusters, next.bars)
	clusters := numbered("sim", next.clusters)
	for _, name := range s.bars[min(len(s.bars), next.bars):] {
		c.forget(name)
		if err := discard(ctx, c.hub, &api.Bar{ObjectMeta: named(c.namespace, name)}, c.clusters); err != nil {
			return err
		}
	}
	err := each(ctx, clusters[s.size.clusters:], func(ctx context.Context, name string) error {
		if name == clusters[0] {
			return register(ctx, c.hub, name, canaryLabels)
		}
		return register(ctx, c.hub, name, nil)
	})
	if err != nil {
		return err
	}
	s.size, s.bars, c.clusters = next, numbered("app", next.bars), clusters
	c.deadline = scaled(s.deadline, next.clusters*next.bars)
	err = s.start(ctx)
	s.progress("Grown. %s", costs())
	return err
}

// start runs the heartbeats and the hub controllers, and returns when every cluster is heard from and has every Bar.
func (s *scaleFleet) start(ctx context.Context) error {
	c := s.build
	s.beats.paused.Store(false)
	began := time.Now()
	if err := c.fleet.Hub.StartBarkeep(); err != nil {
		return err
	}
	if err := c.ensure(ctx, workload{replicas: 1}, s.bars...); err != nil {
		return err
	}
	if err := poll(ctx, c.deadline, "a round of heartbeats", func() bool { return s.beats.renewedSince(began, c.clusters) }); err != nil {
		return err
	}
	return s.steady(ctx)
}

// steady waits until the Bars' summaries count every cluster as ready now, and nothing has happened for a while.
func (s *scaleFleet) steady(ctx context.Context) error {
	c := s.build
	facts := c.facts(summed, s.bars...)
	return poll(ctx, c.deadline, "every cluster being ready", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		past := func(f fact) bool { return c.current[subject{stage: summed, object: f.name}] != f }
		return time.Since(c.active) >= longRest && !slices.ContainsFunc(facts, past)
	})
}

func (s *scaleFleet) stop() {
	s.build.fleet.Hub.StopBarkeep()
	s.beats.paused.Store(true)
}

// leaderPID returns the process id of the build's leading hub controller.
func (s *scaleFleet) leaderPID(ctx context.Context) (int, error) {
	leader, err := s.leader(ctx, s.build.fleet)
	return leader.PID, err
}

// startAudit returns the time from which the hub's writes are counted, and spares reading the earlier ones.
func startAudit(fleet *sandbox.Fleet) (time.Time, error) {
	err := fleet.Hub.ForgetRequests()
	return time.Now(), err
}

// discard deletes a Bar and its BarWorks while the hub controller is stopped, in a third of the writes of a removal.
func discard(ctx context.Context, hub *access, bar *api.Bar, clusters []string) error {
	release := mergePatch("metadata", map[string]any{"finalizers": nil})
	return errors.Join(hub.Patch(ctx, bar, release), hub.Delete(ctx, bar),
		each(ctx, clusters, func(ctx context.Context, cluster string) error {
			return hub.Delete(ctx, &api.BarWork{ObjectMeta: named(cluster, workName(bar))})
		}))
}

func workName(bar *api.Bar) string {
	return api.Source{Kind: api.SourceBar, Namespace: bar.Namespace, Name: bar.Name}.WorkName()
}

// growthAllowance is how much faster than the fleet a cost may grow: 12x for 10x.
const growthAllowance = 1.2

// series names a figure across the sizes that have as many Bars.
type series struct {
	name string
	bars int
}

// sized is a figure at a number of clusters.
type sized struct {
	clusters int
	figure   report.Figure
}

// inProportion is the limit to a cost's growth between two numbers of clusters, if it may grow with the fleet.
func inProportion(from, to int) *float64 { return new(growthAllowance * float64(to) / float64(from)) }

// withGrowth returns a row, and one that compares it with the first size that had as many Bars. That row calls it name.
func (s *scaleFleet) withGrowth(row report.Row, name string, limit func(from, to int) *float64) []report.Row {
	key := series{name, s.size.bars}
	first := s.smallest[key]
	if len(first.figure) == 0 {
		s.smallest[key] = sized{s.size.clusters, row.Barkeep}
		return []report.Row{row}
	}
	return []report.Row{row, {
		Title: fmt.Sprintf("Growth of %s from %d clusters", name, first.clusters), Unit: "x",
		Barkeep: growth(first.figure, row.Barkeep), Max: limit(first.clusters, s.size.clusters),
	}}
}

// growth returns one median over another, or nil if there is no such ratio.
func growth(before, now report.Figure) report.Figure {
	if len(before) == 0 || len(now) == 0 || before.Quantile(0.5).Value <= 0 {
		return nil
	}
	return report.Of(now.Quantile(0.5).Value / before.Quantile(0.5).Value)
}
