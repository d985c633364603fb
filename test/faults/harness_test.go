package faults

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/history"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// env is one test's turn with the fleet.
type env struct {
	*WithT
	t       *testing.T
	ctx     context.Context
	faults  []*proxy.Fault
	tenants []*tenant
}

// begin begins a test. At its end every fault is lifted and every Bar deleted, and each
// namespace's history must pass every check.
func begin(t *testing.T) *env {
	e := &env{WithT: NewWithT(t), t: t, ctx: context.Background()}
	e.waitForRecorder()
	t.Cleanup(func() {
		e.mend()
		e.retire()
	})
	return e
}

// beginFull begins a test that is not in the short set.
func beginFull(t *testing.T) *env {
	if !*full {
		t.Skip("`make faults` runs this")
	}
	return begin(t)
}

func (e *env) waitForRecorder() {
	e.t.Helper()
	e.Eventually(recorder.Following).Should(BeTrue(), "the recorder has lost a watch")
}

func (e *env) inject(f *proxy.Fault) *proxy.Fault {
	e.faults = append(e.faults, f)
	return faults.Inject(f)
}

// lift clears every fault, and returns those that struck.
func (e *env) lift() []*proxy.Fault {
	all := e.faults
	for _, f := range all {
		f.Clear()
	}
	e.faults = nil
	return slices.DeleteFunc(all, func(f *proxy.Fault) bool { return f.Struck() == nil })
}

// mend has everything running and connected again.
func (e *env) mend() {
	e.lift()
	e.Expect(harness.Mend(e.ctx, fleet)).To(Succeed())
}

// retire deletes every Bar, and checks that nothing is left of it.
func (e *env) retire() {
	e.t.Helper()
	all := e.tenants
	e.tenants = nil
	for _, n := range all {
		n.waits = nil
		n.deleteBar()
		if n.hasApplication {
			n.destroy(hub, n.sibling())
			n.destroy(hub, n.ingress())
		}
	}
	if e.t.Failed() {
		return
	}
	e.settleFor(0, all...)
	for _, n := range all {
		n.dropVariables()
	}
	// Some writes, such as those of an agent's keys and heartbeats, are about no tenant.
	e.Expect((&history.History{Writes: faults.Writes("")}).Broken()).To(BeEmpty())
}

// settle waits until the tenants have all that they asked for and Barkeep is silent, and checks their histories.
func (e *env) settle(all ...*tenant) { e.t.Helper(); e.settleFor(quiet, all...) }

func (e *env) settleFor(quiet time.Duration, all ...*tenant) {
	e.t.Helper()
	for _, n := range all {
		var h *history.History
		var unsettled []history.Violation
		// Only a settled history is known to be complete, since each kind has its own watch.
		_ = wait.PollUntilContextTimeout(e.ctx, 100*time.Millisecond, *patience, true, func(context.Context) (bool, error) {
			if n.approvesAll {
				n.approve()
			}
			h, unsettled = n.unsettled(quiet)
			return len(unsettled) == 0, nil
		})
		if wrong := append(h.Broken(), unsettled...); len(wrong) > 0 {
			var lines strings.Builder
			for _, v := range wrong {
				fmt.Fprintln(&lines, v)
			}
			e.t.Fatalf("%s (%s):\n%s\n%s", n.ns, n.about, &lines, h)
		}
	}
}

// calls matches the requests that a cluster's Barkeep pods make with one of the verbs, or with none any verb.
func calls(from *sandbox.Cluster, resource string, verbs ...string) func(proxy.Request) bool {
	return func(r proxy.Request) bool {
		return r.From == from.Name && r.Resource == resource && (len(verbs) == 0 || slices.Contains(verbs, r.Verb))
	}
}

func (e *env) waitStruck(f *proxy.Fault) {
	e.t.Helper()
	e.Eventually(f.Struck).ShouldNot(BeNil(), "the fault %q has not struck", f.Kind)
}

func (e *env) restart(clusters ...*sandbox.Cluster) {
	e.t.Helper()
	for _, c := range clusters {
		e.Expect(c.RestartBarkeep(e.ctx)).To(Succeed())
	}
}

// asTenant returns the shared harness. The recorder does not know of its writes, so use it to read and wait.
func (e *env) asTenant(ns string) harness.Tenant {
	return harness.Tenant{WithT: e.WithT, T: e.t, Ctx: e.ctx, Fleet: fleet, NS: ns}
}

// read returns an object as it is now.
func read[T client.Object](e *env, g Gomega, c *sandbox.Cluster, obj T) T {
	e.t.Helper()
	return harness.Read(e.asTenant(""), g, c, obj)
}

// waitCounts waits until a tenant's Bar counts so many clusters as ready and as unknown.
func (n *tenant) waitCounts(ready, unknown int) *api.Bar {
	n.t.Helper()
	return n.asTenant(n.ns).WaitBar("web", func(g Gomega, bar *api.Bar) {
		g.Expect(bar.Status.Clusters).To(And(HaveField("Ready", int32(ready)), HaveField("Unknown", int32(unknown))))
	})
}

// waitImage waits until a cluster has a Deployment with the image of the tenant's spec.
func (n *tenant) waitImage(c *sandbox.Cluster) {
	n.t.Helper()
	n.Eventually(func(g Gomega) string {
		return read(n.env, g, c, n.deployment()).Spec.Template.Spec.Containers[0].Image
	}).Should(Equal(n.spec.Template.Spec.Containers[0].Image), c.Name)
}

// expectRepair deletes the Deployment on a cluster and waits for its successor.
func (n *tenant) expectRepair(c *sandbox.Cluster) {
	n.t.Helper()
	n.destroy(c, n.deployment())
	n.Eventually(func(g Gomega) { read(n.env, g, c, n.deployment()) }).Should(Succeed())
}

// expectUntouched returns a check that no Deployment has since been replaced or has replaced its pods.
func (n *tenant) expectUntouched() func(Gomega) {
	versions := func(g Gomega) (all []string) {
		for _, c := range fleet.Spokes {
			d := read(n.env, g, c, n.deployment())
			all = append(all, fmt.Sprint(d.UID, d.Annotations["deployment.kubernetes.io/revision"]))
		}
		return all
	}
	before := versions(n)
	return func(g Gomega) { g.Expect(versions(g)).To(Equal(before), "the pods of %s were replaced", n.ns) }
}
