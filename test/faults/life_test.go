package faults

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/test/faults/proxy"
)

// life is what happens to one kind of tenant, step by step.
type life struct {
	title string
	// agent names the cluster whose agent crashes, besides the hub controller.
	agent string
	begin func(e *env, about string) *tenant
	steps []*operation
	// check, if set, follows each step. victim is the cluster whose process was held for that tenant, or "".
	check func(n *tenant, op *operation, victim string)
}

// take has some tenants take a step.
func (e *env) take(op *operation, all ...*tenant) {
	if op.first != nil {
		op.first(e)
	}
	for _, n := range all {
		n.waits, n.approvesAll = op.waits, false
		if op.act != nil {
			op.act(n)
		}
	}
}

// pointsIn takes a tenant through a life with no fault, and returns each step's crash points.
func (e *env) pointsIn(l *life) map[*operation][]point {
	n, points := l.begin(e, "with no fault"), map[*operation][]point{}
	e.settle(n)
	for _, op := range l.steps {
		before, seen := len(faults.Writes(n.ns)), map[string]int{}
		n.about = op.name + " with no fault"
		e.take(op, n)
		e.settle(n)
		for _, write := range faults.Writes(n.ns)[before:] {
			if write.From != hub.Name && write.From != l.agent {
				continue
			}
			seen[signature(write)]++
			for _, kind := range kills {
				points[op] = append(points[op], point{op, kind, write, seen[signature(write)]})
			}
		}
		e.Expect(points[op]).NotTo(BeEmpty(), "%s has no write", op.name)
	}
	e.retire()
	return points
}

// ambush is a tenant on the way to a crash point.
type ambush struct {
	point
	tenant *tenant
	trap   *proxy.Fault
}

func (a ambush) holdsAgent() bool { return a.trap.Struck() != nil && a.write.From != hub.Name }

// awaitAmbushes waits until every tenant is held or has settled. An agent whose report is held stops
// its heartbeat, and with it the hub's rollouts, so while one is held it is enough that nothing is written.
func (e *env) awaitAmbushes(all []ambush) {
	for _, a := range all {
		e.Eventually(func() bool {
			if a.trap.Struck() != nil {
				return true
			}
			h, unsettled := a.tenant.unsettled(quiet)
			idle := h.End.Sub(h.LastWrite) > quiet
			return len(unsettled) == 0 || idle && slices.ContainsFunc(all, ambush.holdsAgent)
		}).Should(BeTrue(), func() string {
			h, unsettled := a.tenant.unsettled(quiet)
			return fmt.Sprintf("%s has neither got to its crash point nor settled: %v\n%s", a.point, unsettled, h)
		})
	}
}

// crashIn has every tenant take a step, and holds each of the first at one point. It kills
// the agent as often as that is held, and then the hub controller. It returns the points that were not reached.
func (e *env) crashIn(op *operation, points []point, all []*tenant) (missed []point) {
	var pending []ambush
	for i, n := range all {
		n.about = op.name + " with no fault of its own"
		if i < len(points) {
			n.about = points[i].String()
			pending = append(pending, ambush{points[i], n, e.inject(points[i].trap(n))})
		}
	}
	e.take(op, all...)
	for e.awaitAmbushes(pending); slices.ContainsFunc(pending, ambush.holdsAgent); e.awaitAmbushes(pending) {
		held := slices.DeleteFunc(slices.Clone(pending), func(a ambush) bool { return !a.holdsAgent() })
		e.restart(fleet.Cluster(held[0].write.From))
		for _, a := range held {
			a.trap.Clear()
		}
		pending = slices.DeleteFunc(pending, func(a ambush) bool { return slices.Contains(held, a) })
	}
	for _, a := range pending {
		if a.trap.Struck() == nil {
			a.trap.Clear()
			missed = append(missed, a.point)
		}
	}
	if len(missed) < len(pending) {
		e.restart(hub)
	}
	e.lift()
	e.settle(all...)
	return missed
}

// crashThrough gives each point of a step to another tenant, so that no step is staged twice.
func (e *env) crashThrough(l *life, points map[*operation][]point) (missed []point) {
	var all []*tenant
	for _, op := range l.steps {
		for len(all) < len(points[op]) {
			all = append(all, l.begin(e, "before the first step"))
		}
	}
	e.settleFor(0, all...)
	for _, op := range l.steps {
		began := time.Now()
		left := e.crashIn(op, points[op], all)
		e.t.Logf("%s: missed %d of %d points in %.0f s", op.name, len(left), len(points[op]), time.Since(began).Seconds())
		missed = append(missed, left...)
		for i, n := range all {
			victim := ""
			if i < len(points[op]) {
				victim = points[op][i].write.From
			}
			if l.check != nil {
				l.check(n, op, victim)
			}
		}
	}
	return missed
}

// crashThroughout crashes the hub controller and one agent before and after every write of a life.
func (e *env) crashThroughout(l *life) {
	points, total := e.pointsIn(l), 0
	for _, ofStep := range points {
		total += len(ofStep)
	}
	missed := e.crashThrough(l, points)
	figures.addPoints(l.title, total-len(missed))
	e.Expect(len(missed)).To(BeNumerically("<", total/3), "too many points were not reached again")
	for _, p := range missed {
		e.t.Logf("Not reached again: %s", p)
		// How often a status or an Event is written, or a write repeated, depends on timing.
		incidental := p.nth > 1 || p.write.Resource == "events" || strings.HasSuffix(p.write.Resource, "/status")
		e.Expect(incidental).To(BeTrue(), "never reached: %s", p)
	}
}
