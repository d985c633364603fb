package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// realMeasures are in the order in which they are taken. The peer's repairs are pending from before
// the first until drift: they are a few writes, which move no median and no memory of Barkeep's.
// tenants is last because it stops Barkeep.
var realMeasures = []measure[*realFleet]{
	{"edit", "Hub edit to spoke spec", (*realFleet).edit},
	{"ready", "Pod ready to status on the hub", (*realFleet).ready},
	{"unrelated", "The agent's memory beside objects that are not Barkeep's", (*realFleet).unrelatedObjects},
	{"drift", "Deleted Deployment restored; the peer takes minutes", (*realFleet).drift},
	{"bulk", "Many workloads at once, and as one application: time, hub writes and the agent's memory", (*realFleet).bulk},
	{"tenants", "An edit and a repair beside another tenant's stuck or large Bars", (*realFleet).tenants},
}

// arena is a fleet and its contenders.
type arena struct {
	*bench
	fleet          *sandbox.Fleet
	barkeep, floor *contender
	// baseline is nil without --baseline. It has a fleet of its own.
	baseline *contender
	// peer is nil without OCM's programs.
	peer *peerDriver
	// karmada is nil without Karmada's programs, and beside simulated clusters. It has a fleet of its own.
	karmada *contender
}

// newArena starts a fleet. Its watches last as long as ctx, which the caller ends before closing the fleet.
func (b *bench) newArena(ctx context.Context, name string, o sandbox.Options) (*arena, error) {
	o.Dir, o.Measured, o.Progress = filepath.Join(b.dir, name), true, os.Stderr
	fleet, err := sandbox.Start(ctx, o)
	if err != nil {
		return nil, err
	}
	fleet.StopStandIn() // It would go on polling the spokes.
	a := &arena{bench: b, fleet: fleet}
	var errs [4]error
	a.barkeep, errs[0] = b.newBarkeep(ctx, fleet, barkeep)
	a.floor, errs[1] = b.newFloor(ctx, fleet)
	if b.ocmBin != "" {
		a.peer, errs[2] = b.newPeer(ctx, fleet)
	}
	if b.baselineBin != "" {
		a.baseline, errs[3] = b.newBaseline(ctx, o)
	}
	if err := errors.Join(errs[:]...); err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

func (a *arena) close() {
	a.fleet.Close()
	for _, c := range present(a.baseline, a.karmada) {
		c.fleet.Close()
	}
}

// present returns those of some contenders that take part in this run.
func present(contenders ...*contender) []*contender {
	return slices.DeleteFunc(contenders, func(c *contender) bool { return c == nil })
}

// builds returns Barkeep and the baseline, if there is one.
func (a *arena) builds() []*contender { return present(a.barkeep, a.baseline) }

// heats returns the groups of contenders that alternate, in the order of their turns. The peer is
// last, since it keeps polling what it has delivered.
func (a *arena) heats() [][]*contender {
	heats := [][]*contender{{a.floor}, a.builds()}
	if a.karmada != nil {
		heats = append(heats, []*contender{a.karmada})
	}
	if a.peer != nil {
		heats = append(heats, []*contender{a.peer.c})
	}
	return heats
}

func (a *arena) contenders() []*contender { return slices.Concat(a.heats()...) }

// realFleet is a hub with real clusters.
type realFleet struct {
	*arena
	// peerRepairs waits for the peer to restore its deleted Deployments.
	peerRepairs func(context.Context) (report.Figure, error)
}

func (b *bench) runReal(ctx context.Context) error {
	measures := wanted(b.options, realGroup, realMeasures)
	if len(measures) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The sandbox has OCM poll every second, which under Watch would only cost the peer time. 10s is its default.
	args := append(b.peerLimits("kube-api", "hub-kube-api"), "--status-sync-interval=10s")
	a, err := b.newArena(ctx, realGroup, sandbox.Options{Clusters: b.spokes, OCMBin: b.ocmBin, WorkAgentArgs: args})
	if err != nil {
		return err
	}
	defer func() { cancel(); a.close() }()
	r := &realFleet{arena: a}
	if b.wantsKarmada() {
		if a.karmada, err = b.newKarmada(ctx); err != nil {
			return err
		}
		b.out.WithKarmada = true
		defer func() { b.out.WithKarmada = false }()
	}
	if a.peer != nil {
		if err := a.peer.start(ctx); err != nil {
			return err
		}
		if b.wants(realGroup, "drift") {
			r.peerRepairs = r.startPeerDrift(ctx)
		}
	}
	b.out.Table(fmt.Sprintf("A hub and %d clusters", b.spokes),
		"The API servers, Kubernetes' controllers, and the contenders' hub controllers and agents are real. Nodes and pods are simulated by kwok.")
	for _, m := range measures {
		if err := b.take(ctx, a.fleet, m.name, func(ctx context.Context) ([]report.Row, error) { return m.take(r, ctx) }); err != nil {
			return err
		}
	}
	return nil
}
