package e2e

import (
	"context"
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// env is one test's view of a fleet. In the YAML that its methods take, $NS is the test's namespace.
type env struct {
	*WithT
	t     *testing.T
	ctx   context.Context
	fleet *sandbox.Fleet
	hub   *sandbox.Cluster
	// ns exists on the hub and is bound to the set global.
	ns string
}

var namespaces atomic.Int32

var onlyDisruptions = flag.Bool("disruptions", false, "run only the tests that -short leaves out")

// disruptive marks a test that disturbs the fleet, or needs one of its own. Those take most of the suite's time.
func disruptive(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("`make test-disruptions` runs this")
	}
}

// shared begins a test that disturbs nothing outside its namespace.
func shared(t *testing.T) *env {
	t.Helper()
	if *onlyDisruptions {
		t.Skip("`make test` runs this")
	}
	t.Parallel()
	return newEnv(t, fleet)
}

// alone begins a test that has the fleet to itself. Afterwards everything is running and connected again.
func alone(t *testing.T) *env {
	t.Helper()
	disruptive(t)
	e := newEnv(t, fleet)
	t.Cleanup(func() {
		e.Expect(harness.Mend(e.ctx, fleet)).To(Succeed())
		for _, c := range fleet.Spokes {
			e.Expect(c.WaitForAgent(e.ctx)).To(Succeed())
		}
	})
	return e
}

func newEnv(t *testing.T, f *sandbox.Fleet) *env {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 5*patience)
	t.Cleanup(cancel)
	e := &env{WithT: NewWithT(t), t: t, ctx: ctx, fleet: f, hub: f.Hub, ns: fmt.Sprintf("test%d", namespaces.Add(1))}
	t.Logf("namespace %s", e.ns)
	e.asTenant().MoveIn()
	// Bars left behind would slow down the tests that follow.
	t.Cleanup(func() { _ = e.hub.Client.DeleteAllOf(ctx, &api.Bar{}, client.InNamespace(e.ns)) })
	return e
}

// asTenant returns the shared harness for the test as it is now: a test of several steps replaces t and ctx.
func (e *env) asTenant() harness.Tenant {
	return harness.Tenant{WithT: e.WithT, T: e.t, Ctx: e.ctx, Fleet: e.fleet, NS: e.ns}
}

func (e *env) meta(name string) metav1.ObjectMeta {
	return e.asTenant().Meta(name)
}

func (e *env) key(name string) client.ObjectKey { return client.ObjectKey{Namespace: e.ns, Name: name} }

func (e *env) expand(text string) string { return e.asTenant().Expand(text) }

func (e *env) create(c *sandbox.Cluster, obj client.Object) {
	e.t.Helper()
	e.asTenant().Create(c, obj)
}

func (e *env) delete(c *sandbox.Cluster, obj client.Object) {
	e.t.Helper()
	e.asTenant().Delete(c, obj)
}

// patch applies a JSON merge patch that is written as YAML.
func (e *env) patch(c *sandbox.Cluster, obj client.Object, patch string) {
	e.t.Helper()
	e.asTenant().Patch(c, obj, patch)
}

// tryApply applies one manifest in the test's namespace, as `kubectl apply --server-side` would.
func (e *env) tryApply(c *sandbox.Cluster, manifest string) error {
	return e.asTenant().TryApply(c, manifest)
}

func (e *env) apply(c *sandbox.Cluster, manifest string) {
	e.t.Helper()
	e.asTenant().Apply(c, manifest)
}

func (e *env) bind(set string) {
	e.t.Helper()
	e.asTenant().Bind(set)
}

// label sets the label $NS on clusters, or with an empty value removes it.
func (e *env) label(value string, clusters ...*sandbox.Cluster) {
	e.t.Helper()
	if value == "" {
		value = "null"
	}
	for _, c := range clusters {
		e.patch(e.hub, &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: c.Name}}, "metadata: {labels: {$NS: "+value+"}}")
	}
}

// barManifest returns a Bar with the given spec, which is YAML with no indentation.
func barManifest(name, spec string) string {
	return harness.BarManifest(name, spec)
}

// applyBar creates a Bar or replaces its spec.
func (e *env) applyBar(name, spec string) {
	e.t.Helper()
	e.asTenant().ApplyBar(name, spec)
}

// editBar merges YAML into a Bar's spec.
func (e *env) editBar(name, spec string) {
	e.t.Helper()
	e.asTenant().EditBar(name, spec)
}

// get reads a namespaced object of the test's.
func get[T any, P interface {
	*T
	client.Object
}](e *env, g Gomega, c *sandbox.Cluster, name string) P {
	e.t.Helper()
	obj := P(new(T))
	g.Expect(c.Client.Get(e.ctx, e.key(name), obj)).To(Succeed())
	return obj
}

func (e *env) bar(name string) *api.Bar { e.t.Helper(); return get[api.Bar](e, e, e.hub, name) }

func (e *env) deployment(c *sandbox.Cluster, name string) *appsv1.Deployment {
	e.t.Helper()
	return get[appsv1.Deployment](e, e, c, name)
}

// work returns a Bar's BarWork for a cluster, with only its name set.
func (e *env) work(c *sandbox.Cluster, bar string) *api.BarWork {
	return e.asTenant().Work(c, bar)
}

// waitBar waits until a Bar's status is about its latest spec and passes a check.
func (e *env) waitBar(name string, check func(Gomega, *api.Bar)) *api.Bar {
	e.t.Helper()
	return e.asTenant().WaitBar(name, check)
}

// waitReady waits until a Bar is Ready and Compliant on so many clusters.
func (e *env) waitReady(name string, clusters int) *api.Bar {
	e.t.Helper()
	return e.asTenant().WaitReady(name, clusters)
}

// waitReason waits until a Bar's Ready condition has a reason, and returns its message.
func (e *env) waitReason(name, reason string) string {
	e.t.Helper()
	return e.asTenant().WaitReason(name, reason)
}

// waitProblem waits until a Bar has a problem on exactly these clusters, and returns its message.
func (e *env) waitProblem(name, reason string, clusters ...string) string {
	e.t.Helper()
	return e.asTenant().WaitProblem(name, reason, clusters...)
}

// waitGone waits until an object does not exist.
func (e *env) waitGone(c *sandbox.Cluster, obj client.Object) {
	e.t.Helper()
	e.asTenant().WaitGone(c, obj)
}

func ready(bar *api.Bar) metav1.Condition {
	return harness.Ready(bar)
}

// pods returns the test's pods on a cluster that are not being deleted.
func (e *env) pods(c *sandbox.Cluster) []corev1.Pod {
	e.t.Helper()
	return e.asTenant().Pods(c)
}

// podUIDs returns the sorted UIDs of the test's pods on some clusters. They change if any pod is replaced.
func (e *env) podUIDs(clusters ...*sandbox.Cluster) []types.UID {
	e.t.Helper()
	var uids []types.UID
	for _, c := range clusters {
		for _, pod := range e.pods(c) {
			uids = append(uids, pod.UID)
		}
	}
	slices.Sort(uids)
	return uids
}

// result is how a command ended.
type result struct {
	stdout, stderr string
	status         int
}

// command prepares barkeep to run as the hub's administrator.
func (e *env) command(args ...string) *exec.Cmd {
	return e.asTenant().Command(e.fleet.BarkeepBinary(), args...)
}

// run runs a command to its end.
func (e *env) run(cmd *exec.Cmd) result {
	e.t.Helper()
	r := e.asTenant().Run(cmd)
	return result{r.Stdout, r.Stderr, r.Status}
}

// barkeep runs a command in the test's namespace that must succeed, and returns its output.
func (e *env) barkeep(args ...string) string {
	e.t.Helper()
	return e.asTenant().MustRun(e.fleet.BarkeepBinary(), args...)
}
