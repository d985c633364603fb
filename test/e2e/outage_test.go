package e2e

import (
	"regexp"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

func TestAClusterCutOffFromTheHubLooksAfterItselfAndCatchesUp(t *testing.T) {
	e := alone(t)
	const moving = "image: nginx:1.27\nmaxRemovals: 100%\nclusterSelector: {matchLabels: {$NS: in}}"
	e.label("in", cluster3)
	e.applyBar("web", web)
	e.applyBar("failing", "image: example.com/broken:1\nclusterSelector: {matchLabels: {$NS: in}}")
	uids := map[string]types.UID{}
	for _, name := range []string{"deleted", "recreated", "deselected"} {
		e.applyBar(name, moving)
		e.waitReady(name, 1)
		uids[name] = e.deployment(cluster3, name).UID
	}
	e.waitReady("web", 3)
	e.waitProblem("failing", api.ReasonCrashLoopBackOff, "cluster3")

	t.Log("The cluster repairs itself, after a restart of its agent too")
	cluster3.Partition()
	e.editBar("deselected", "clusterSelector: {matchLabels: {$NS: out}}")
	e.delete(hub, e.bar("deleted"))
	e.delete(hub, e.bar("recreated"))
	e.expectRestored(cluster3, e.deployment(cluster3, "web"))
	cluster3.StopBarkeep()
	e.delete(cluster3, &corev1.Service{ObjectMeta: e.meta("web")})
	e.Expect(cluster3.StartBarkeep()).To(Succeed())
	e.Eventually(func(g Gomega) { get[corev1.Service](e, g, cluster3, "web") }).Should(Succeed())
	e.expectRestored(cluster3, e.deployment(cluster3, "web"))

	t.Log("The hub takes it for neither healthy nor failed")
	e.Expect(e.waitProblem("web", api.ReasonAgentSilent, "cluster3")).To(ContainSubstring("since 20"))
	bar := e.waitBar("web", func(g Gomega, bar *api.Bar) {
		g.Expect(*bar.Status.Clusters).To(Equal(api.ClusterCounts{Total: 3, Updated: 3, Ready: 2, Unknown: 1}))
	})
	e.Expect(bar.Status.Compliant).To(Equal(api.Unknown))
	e.Expect(ready(bar).Status).To(Equal(metav1.ConditionTrue))
	e.waitReason("failing", api.ReasonNoReachableTargets)
	e.Expect(e.bar("failing").Status.Problems).To(ConsistOf(HaveField("Reason", api.ReasonAgentSilent)))

	t.Log("Deleted Bars leave their orders behind, and a new Bar replaces one")
	for _, name := range []string{"deleted", "recreated"} {
		e.waitGone(hub, &api.Bar{ObjectMeta: e.meta(name)})
		e.Expect(reread(e, e, hub, e.work(cluster3, name)).Spec.State).To(Equal(api.StateDeleted))
	}
	e.applyBar("recreated", moving)
	e.waitProblem("recreated", api.ReasonAgentSilent, "cluster3")
	e.expectNoOrder("deselected", cluster3)
	e.editBar("deselected", "clusterSelector: {matchLabels: {$NS: in}}")

	t.Log("On its return only what was ordered away goes")
	e.Expect(cluster3.Heal()).To(Succeed())
	e.waitRemoved(cluster3, "deleted")
	e.waitReady("web", 3)
	for _, name := range []string{"recreated", "deselected"} {
		e.waitReady(name, 1)
		e.Expect(e.deployment(cluster3, name).UID).To(Equal(uids[name]), name)
	}
}

func TestAnOrderThatACrashInterruptedIsFinishedWithoutTheHub(t *testing.T) {
	e := alone(t)
	e.runOn(picked+"resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}]", cluster2)

	// This is what an agent leaves that dies halfway through an order.
	cluster2.StopBarkeep()
	cluster2.Partition()
	e.delete(hub, e.bar("web"))
	e.patch(cluster2, e.appliedBar("web"), "spec: {state: Deleted}")
	e.delete(cluster2, e.deployment(cluster2, "web"))
	restarted := time.Now()
	e.Expect(cluster2.StartBarkeep()).To(Succeed())
	e.waitGone(cluster2, e.appliedBar("web"))
	e.waitGone(cluster2, &corev1.ConfigMap{ObjectMeta: e.meta("web")})

	e.Expect(cluster2.Heal()).To(Succeed())
	e.waitRemoved(cluster2, "web")
	e.Expect(cluster2.Writes(restarted)).NotTo(ContainElement(And(HaveField("Namespace", e.ns), HaveField("Resource", "deployments"))))
}

// barkeepWrites returns what Barkeep has written since a time, but for Leases and the leavings of other tests.
func (e *env) barkeepWrites(since time.Time) (lines []string) {
	e.t.Helper()
	testNamespace := regexp.MustCompile(`test\d+`)
	for _, c := range e.fleet.Clusters() {
		writes, err := c.Writes(since)
		e.Expect(err).NotTo(HaveOccurred())
		for _, w := range writes {
			if ns := testNamespace.FindString(w.String()); w.User != sandbox.AdminUser && w.Resource != "leases" && (ns == "" || ns == e.ns) {
				lines = append(lines, c.Name+": "+w.String())
			}
		}
	}
	return lines
}

// waitHeartbeats waits until every agent has renewed its Lease so many more times.
func (e *env) waitHeartbeats(n int) {
	e.t.Helper()
	seen := map[string][]string{}
	e.Eventually(func(g Gomega) {
		for _, c := range e.fleet.Spokes {
			lease := reread(e, g, e.hub, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: api.HeartbeatLease}})
			seen[c.Name] = slices.Compact(append(seen[c.Name], lease.ResourceVersion))
		}
		for _, versions := range seen {
			g.Expect(len(versions)).To(BeNumerically(">", n))
		}
	}).Should(Succeed())
}

func TestASettledFleetWritesOnlyLeasesEvenAcrossRestartsAndFailover(t *testing.T) {
	e := alone(t)
	e.applyBar("web", withCompanions+"clusterSelector: {}")
	e.applyBar("nodes", "image: exporter:1\nworkloadKind: DaemonSet\nclusterSelector: {}")
	e.applyBar("failing", "image: example.com/missing:1\nclusterSelector: {}")
	e.waitReady("web", 3)
	e.waitReady("nodes", 3)
	e.waitProblem("failing", api.ReasonImagePullBackOff, "cluster1", "cluster2", "cluster3")
	e.waitHeartbeats(1)
	pods, settled := e.podUIDs(fleet.Spokes...), time.Now()

	e.waitHeartbeats(2)
	e.Expect(e.barkeepWrites(settled)).To(BeEmpty())

	// An agent that is slow to start is rightly reported silent, so the hub is down meanwhile.
	hub.StopBarkeep()
	for _, c := range fleet.Spokes {
		e.Expect(c.RestartBarkeep(e.ctx)).To(Succeed())
	}
	e.waitHeartbeats(1)
	e.Expect(hub.StartBarkeep()).To(Succeed())
	e.waitHeartbeats(2)

	leader, err := fleet.Leader(e.ctx)
	e.Expect(err).NotTo(HaveOccurred())
	e.delete(hub, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "barkeep-system", Name: leader.Pod}})
	e.Eventually(func() (sandbox.Process, error) { return fleet.Leader(e.ctx) }).ShouldNot(HaveField("Pod", leader.Pod))
	e.waitHeartbeats(2)
	e.Expect(e.barkeepWrites(settled)).To(BeEmpty())
	e.Expect(e.podUIDs(fleet.Spokes...)).To(Equal(pods))

	e.editBar("failing", "image: nginx:1.27")
	e.waitReady("failing", 3)
}

func TestDeletingBarkeepsCRDsDeletesNoWorkload(t *testing.T) {
	e := alone(t)
	e.runOn(picked, cluster1, cluster2)
	pods := e.podUIDs(cluster1)
	crdOf := func(plural string) *apiextensionsv1.CustomResourceDefinition {
		return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: plural + ".barkeep.dev"}}
	}
	// Each CRD comes back by plain `kubectl apply`, which keeps a copy of it in an annotation of limited size.
	install := func(c *sandbox.Cluster, plural string) {
		e.mustKubectl(c, "apply", "-f", "../../manifests/crds/barkeep.dev_"+plural+".yaml")
		e.Eventually(func(g Gomega) bool { // `kubectl wait` fails while a new CRD's conditions are null.
			return apihelpers.IsCRDConditionTrue(reread(e, g, c, crdOf(plural)), apiextensionsv1.Established)
		}).Should(BeTrue())
	}
	remove := func(c *sandbox.Cluster, plural string) {
		crd := crdOf(plural)
		uid := reread(e, e, c, crd).UID
		e.delete(c, crd)
		e.Eventually(func() bool { // OCM may put it back at any time.
			err := c.Client.Get(e.ctx, client.ObjectKeyFromObject(crd), crd)
			return apierrors.IsNotFound(err) || err == nil && crd.UID != uid
		}).Should(BeTrue())
	}

	remove(hub, "bars")
	install(hub, "bars")
	e.expectNoOrder("web", cluster1, cluster2)

	t.Log("With its BarWorks gone too, the hub is as if restored empty")
	remove(hub, "barworks")
	install(hub, "barworks")
	e.expectRestored(cluster2, e.deployment(cluster2, "web"))
	remove(cluster1, "appliedbars")
	install(cluster1, "appliedbars")

	e.runOn(picked, cluster1, cluster2)
	e.Expect(e.podUIDs(cluster1)).To(Equal(pods))
	e.expectRestored(cluster1, e.deployment(cluster1, "web"))
}

func TestTheHubClearsUpAfterAnAddonOrAClusterThatIsGone(t *testing.T) {
	e := alone(t)
	// A cluster that has no agent, so nothing answers for it.
	ghost := &sandbox.Cluster{Name: "ghost-" + e.ns}
	in := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: ghost.Name, Name: name} }
	cluster := func() client.Object {
		return &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: ghost.Name, Labels: map[string]string{e.ns: "in"}}}
	}
	addon := func() client.Object { return &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: in(api.AddonName)} }
	force := func(obj client.Object) {
		e.Eventually(func() error {
			_ = hub.Client.Delete(e.ctx, obj) // The patch tells whether it is gone.
			return hub.Client.Patch(e.ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
		}).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	}
	join := func() {
		e.Expect(client.IgnoreAlreadyExists(hub.Client.Create(e.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ghost.Name}}))).To(Succeed())
		e.create(hub, cluster())
		e.create(hub, addon())
		e.waitProblem("web", api.ReasonNeverConnected, ghost.Name)
		e.Eventually(func(g Gomega) {
			reread(e, g, hub, e.work(ghost, "web"))
			reread(e, g, hub, &rbacv1.RoleBinding{ObjectMeta: in(api.AgentName)})
		}).Should(Succeed())
	}
	t.Cleanup(func() { force(addon()); force(cluster()) })
	e.applyBar("web", picked)
	e.applyBar("deleted", picked)
	join()
	e.waitProblem("deleted", api.ReasonNeverConnected, ghost.Name)
	e.delete(hub, e.bar("deleted"))
	e.waitGone(hub, &api.Bar{ObjectMeta: e.meta("deleted")})

	force(addon())
	e.waitGone(hub, &rbacv1.RoleBinding{ObjectMeta: in(api.AgentName)})
	e.waitGone(hub, &coordinationv1.Lease{ObjectMeta: in(api.HeartbeatLease)})
	e.waitGone(hub, e.work(ghost, "web"))
	e.Expect(e.waitProblem("web", api.ReasonAddonMissing, ghost.Name)).To(ContainSubstring("barkeep enable"))
	e.Expect(reread(e, e, hub, e.work(ghost, "deleted")).Spec.State).To(Equal(api.StateDeleted))

	force(cluster())
	e.waitGone(hub, e.work(ghost, "deleted"))

	t.Log("A new cluster of the same name starts afresh")
	join()
}

func TestADaemonSetIsNotBlamedForANodeThatIsDown(t *testing.T) {
	e := alone(t)
	e.runOn(picked+"workloadKind: DaemonSet", cluster2)
	t.Cleanup(func() { e.Expect(cluster2.SetNodeReady(e.ctx, "node2", true)).To(Succeed()) })

	e.Expect(cluster2.SetNodeReady(e.ctx, "node2", false)).To(Succeed())
	e.Expect(e.waitProblem("web", api.ReasonNodesNotReady, "cluster2")).To(ContainSubstring("node2"))
	e.waitReady("web", 1)
	e.editBar("web", "image: nginx:1.28")
	e.Eventually(func(g Gomega) string { return reread(e, g, hub, e.work(cluster2, "web")).Status.Message }).Should(ContainSubstring("use up maxUnavailable"))
	e.editBar("web", "updateStrategy: {rollingUpdate: {maxUnavailable: 2}}")
	e.waitReady("web", 1)
	e.Expect(get[appsv1.DaemonSet](e, e, cluster2, "web").Status.UpdatedNumberScheduled).To(BeNumerically(">=", 2))

	e.Expect(cluster2.SetNodeReady(e.ctx, "node2", true)).To(Succeed())
	e.waitBar("web", func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.Problems).To(BeEmpty()) })
	e.waitReady("web", 1)
}
