package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/history"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// waveSize is the most scenarios that share one death.
const waveSize = 64

// operation is something that a person does, in whose course Barkeep is to crash.
type operation struct {
	name string
	// agent names the cluster whose agent crashes. The other's would repeat its writes, or make none.
	agent        string
	prepare, act func(*tenant)
	// inPlace is true if no pod may be replaced.
	inPlace bool
	// once, if set, follows the last tenant's act. It concerns them all, so no other operation may run beside it.
	once func(*env)
	// The rest are for a step in a life. first, if set, comes before any tenant's act, and waits is as a tenant's.
	first func(*env)
	waits func(*history.History) []history.Violation
}

func (o *operation) finish(e *env) {
	if o.once != nil {
		o.once(e)
	}
}

var deletion = &operation{name: "delete", agent: "cluster2", prepare: (*tenant).apply, act: (*tenant).deleteBar}

var operations = []*operation{
	{name: "create", agent: "cluster1", prepare: func(*tenant) {}, act: (*tenant).apply},
	{name: "update", agent: "cluster1", prepare: applyStaged, act: (*tenant).editConfig},
	{name: "rollback", agent: "cluster1", prepare: applyStaged, act: (*tenant).releaseBroken},
	{name: "deselect", agent: "cluster2", prepare: (*tenant).apply, act: func(n *tenant) { n.selectClusters(canaryOnly) }},
	deletion,
	{name: "adopt", agent: "cluster2", prepare: runByHand, act: (*tenant).apply, inPlace: true},
}

func applyStaged(n *tenant) {
	n.spec.Rollout = canaryFirst
	n.apply()
}

// runByHand puts what the Bar asks for on each cluster, as someone did before Barkeep.
func runByHand(n *tenant) {
	n.destroy(hub, n.config())
	n.spec.ConflictPolicy, n.spec.Template.Spec.Volumes = api.ConflictAdopt, nil
	for _, c := range fleet.Spokes {
		d, service := n.deployment(), n.service()
		d.Spec = appsv1.DeploymentSpec{Replicas: new(*n.spec.Replicas), Selector: n.spec.Selector.DeepCopy(), Template: *n.spec.Template.DeepCopy()}
		service.Spec = corev1.ServiceSpec{Selector: map[string]string{"app": "web"}, Ports: []corev1.ServicePort{{Port: 80}}}
		n.create(c, n.namespace())
		n.create(c, d)
		n.create(c, service)
	}
	for _, c := range fleet.Spokes {
		n.Eventually(func(g Gomega) int32 { return read(n.env, g, c, n.deployment()).Status.AvailableReplicas }).ShouldNot(BeZero())
	}
}

// point is a crash before or after the nth write of one kind in an operation. Controllers run side by
// side, so a write's place among all of them would differ from run to run.
type point struct {
	*operation
	kind  proxy.Kind
	write proxy.Request
	nth   int
}

func (p point) String() string {
	return fmt.Sprintf("%s, %s write %d of `%s`", p.name, p.kind, p.nth, signature(p.write))
}

func signature(r proxy.Request) string {
	r.Namespace = strings.TrimPrefix(r.Namespace, r.Tenant)
	return r.String()
}

// trap returns the fault that holds a tenant at the point.
func (p point) trap(n *tenant) *proxy.Fault {
	return &proxy.Fault{Kind: p.kind, Skip: p.nth - 1, Shared: true, Match: func(r proxy.Request) bool {
		return r.Write && r.Tenant == n.ns && signature(r) == signature(p.write)
	}}
}

// stage brings a new tenant to the start of each point's operation.
func (e *env) stage(points []point) []*tenant {
	var all []*tenant
	for _, p := range points {
		n := e.newTenant(p.String())
		p.prepare(n)
		all = append(all, n)
	}
	e.settleFor(time.Second, all...)
	return all
}

// findPoints runs operations with no fault, and returns the crash points of each cluster's process.
func (e *env) findPoints(operations []*operation, kinds ...proxy.Kind) map[string][]point {
	var runs []point
	for _, op := range operations {
		runs = append(runs, point{operation: op})
	}
	all, before := e.stage(runs), map[*tenant]int{}
	for i, n := range all {
		n.about, before[n] = runs[i].name+" with no fault", len(faults.Writes(n.ns))
		runs[i].act(n)
	}
	operations[0].finish(e)
	e.settle(all...)
	points := map[string][]point{}
	for i, n := range all {
		seen := map[string]int{}
		for _, write := range faults.Writes(n.ns)[before[n]:] {
			if seen[signature(write)]++; write.From == hub.Name || write.From == runs[i].agent {
				for _, kind := range kinds {
					points[write.From] = append(points[write.From], point{runs[i].operation, kind, write, seen[signature(write)]})
				}
			}
		}
	}
	e.retire()
	return points
}

// crash holds one process at each of the points, kills it once, and checks how it recovers. It
// returns the points that were not reached, as when two status writes happen to become one.
func (e *env) crash(points []point) (missed []point) {
	all := e.stage(points)
	var traps []*proxy.Fault
	var checks []func(Gomega)
	for i, n := range all {
		if traps = append(traps, e.inject(points[i].trap(n))); points[i].inPlace {
			checks = append(checks, n.expectUntouched())
		}
		points[i].act(n)
	}
	points[0].finish(e)
	for i, n := range all {
		e.Eventually(func() bool {
			_, unsettled := n.unsettled(quiet)
			return traps[i].Struck() != nil || len(unsettled) == 0
		}).Should(BeTrue(), "%s has neither got to its crash point nor settled", n.about)
	}
	for i, trap := range traps {
		if trap.Struck() == nil {
			trap.Clear()
			missed = append(missed, points[i])
		}
	}
	e.restart(fleet.Cluster(points[0].write.From))
	e.lift()
	e.settle(all...)
	for _, check := range checks {
		check(e)
	}
	e.retire()
	return missed
}

func TestACrashAtAnyWriteBreaksNoPromise(t *testing.T) {
	const scenarios = "A Deployment: create, update, roll back, deselect, delete, adopt"
	if *full {
		begin(t).crashEverywhere(scenarios, operations, kills, fleet.Clusters(), 3)
	} else {
		begin(t).crashEverywhere(scenarios, []*operation{deletion}, kills[1:], fleet.Clusters()[:1], 1)
	}
}

var kills = []proxy.Kind{proxy.KillBefore, proxy.KillAfter}

// crashEverywhere crashes each victim's process at every write of some operations. It counts the points under a title.
func (e *env) crashEverywhere(title string, ops []*operation, kinds []proxy.Kind, victims []*sandbox.Cluster, attempts int) {
	t := e.t
	found, crashed := e.findPoints(ops, kinds...), map[string]int{}
	for _, c := range victims {
		left := found[c.Name]
		for _, p := range left {
			crashed[p.name]++
		}
		for attempt := 0; attempt < attempts && len(left) > 0; attempt++ {
			var missed []point
			for wave := range slices.Chunk(left, waveSize) {
				missed = append(missed, e.crash(wave)...)
			}
			t.Logf("%s: crashed at %d of %d points", c.Name, len(left)-len(missed), len(left))
			left = missed
		}
		for _, p := range left {
			t.Logf("Not reached again: %s", p)
			crashed[p.name]--
			// How often a status is written, or a write repeated, depends on timing.
			incidental := p.nth > 1 || p.write.Resource == "bars/status" || p.write.Resource == "appliedbars/status"
			e.Expect(incidental || attempts == 1).To(BeTrue(), "never reached: %s", p)
		}
	}
	e.Expect(crashed).To(And(HaveLen(len(ops)), HaveEach(BeNumerically(">", 0))))
	for _, points := range crashed {
		figures.addPoints(title, points)
	}
}
