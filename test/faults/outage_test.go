package faults

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

func leaseOf(c *sandbox.Cluster) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: api.HeartbeatLease}}
}

// waitHeartbeats waits until an agent has renewed its Lease so many more times.
func (e *env) waitHeartbeats(c *sandbox.Cluster, n int) {
	e.t.Helper()
	versions := sets.New[string]()
	e.Eventually(func(g Gomega) int { return versions.Insert(read(e, g, hub, leaseOf(c)).ResourceVersion).Len() }).Should(BeNumerically(">", n))
}

// backUp returns what a backup tool would save of a tenant's Bar: the objects, with no status or identity.
func (n *tenant) backUp() []client.Object {
	bar := read(n.env, n, hub, n.bar())
	saved := []client.Object{&api.Bar{ObjectMeta: n.meta(bar.Name), Spec: bar.Spec}}
	for _, c := range fleet.Spokes {
		work, copied := read(n.env, n, hub, n.work(c)), n.work(c)
		copied.Labels, copied.Annotations, copied.Spec = work.Labels, work.Annotations, work.Spec
		saved = append(saved, copied)
	}
	return saved
}

// loseHub stops the hub controller and takes away, with no finalizer run, all that Barkeep has on the hub.
func (e *env) loseHub() {
	hub.StopBarkeep()
	for _, n := range e.tenants {
		e.Expect(hub.Client.Patch(e.ctx, n.bar(), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))).To(Succeed())
		n.deleteBar()
		e.Expect(hub.Client.DeleteAllOf(e.ctx, &appsv1.ControllerRevision{}, client.InNamespace(n.ns))).To(Succeed())
		for _, c := range fleet.Spokes {
			n.destroy(hub, n.work(c))
		}
	}
	for _, c := range fleet.Spokes {
		e.Expect(hub.Client.Delete(e.ctx, leaseOf(c))).To(Succeed())
		e.Expect(hub.Client.Delete(e.ctx, &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: api.AgentName}})).To(Succeed())
	}
}

func TestAHubRestoredEmptyTakesItsWorkloadsBackWithNoRestart(t *testing.T) {
	e := beginFull(t)
	n := e.running(canaryFirst)
	untouched := n.expectUntouched()
	e.loseHub()
	e.Expect(hub.StartBarkeep()).To(Succeed())
	e.waitHeartbeats(cluster1, 1)
	e.waitHeartbeats(cluster2, 1)
	n.destroy(cluster2, n.service())
	e.Eventually(func(g Gomega) { read(e, g, cluster2, n.service()) }).Should(Succeed())

	n.apply()
	e.settle(n)
	untouched(e)
}

func TestAHubRestoredFromAnOldBackupDeletesNothing(t *testing.T) {
	e := beginFull(t)
	same, edited, ordered := e.running(canaryFirst), e.running(nil), e.running(nil)
	stall := e.inject(&proxy.Fault{Kind: proxy.StallWatch, Match: calls(cluster2, "barworks", "watch")})
	ordered.selectClusters(canaryOnly)
	e.Eventually(func(g Gomega) api.WorkState { return read(e, g, hub, ordered.work(cluster2)).Spec.State }).Should(Equal(api.StateDeleted))
	backups := map[*tenant][]client.Object{same: same.backUp(), edited: edited.backUp(), ordered: ordered.backUp()}
	stall.Clear()
	e.settleFor(0, ordered)

	edited.release()
	ordered.selectClusters(everywhere)
	e.settleFor(0, edited, ordered)
	checks := []func(Gomega){same.expectUntouched(), ordered.expectUntouched()}
	e.loseHub()
	for n, objects := range backups {
		for _, obj := range objects {
			n.create(hub, obj)
			n.awaitVersion(obj)
		}
	}
	e.Expect(hub.StartBarkeep()).To(Succeed())
	e.Eventually(func(g Gomega) []api.Problem { return read(e, g, hub, ordered.bar()).Status.Problems }).
		Should(ContainElement(HaveField("Reason", api.ReasonStaleOrder)))

	ordered.selectClusters(everywhere)
	e.settle(same, edited, ordered)
	for _, check := range checks {
		check(e)
	}
}

func TestTheHubsOwnOutageIsNotHeldAgainstItsAgents(t *testing.T) {
	e := beginFull(t)
	n := e.running(canaryFirst)
	e.settle(n)
	stopped := recorder.History(n.ns).Events
	hub.StopAPIServer()
	n.expectRepair(cluster1)
	e.Consistently(func(g Gomega) { read(e, g, cluster2, n.deployment()) }, timeout+heartbeat).Should(Succeed())
	started := time.Now()
	e.Expect(hub.StartAPIServer(e.ctx)).To(Succeed())
	e.waitForRecorder()

	n.release()
	e.settle(n)
	for _, event := range recorder.History(n.ns).Events[len(stopped):] {
		if addon, ok := event.Object.(*addonv1alpha1.ManagedClusterAddOn); ok {
			if c := meta.FindStatusCondition(addon.Status.Conditions, api.ConditionAgentConnected); c.Status == metav1.ConditionFalse {
				e.Expect(c.LastTransitionTime.Time).To(BeTemporally(">=", started.Add(timeout).Truncate(time.Second)), "an agent was given no time to return")
			}
		}
	}
}

func TestAClusterWhoseAPIServerIsDownIsUnknownAndCatchesUp(t *testing.T) {
	e := beginFull(t)
	n, deselected := e.running(canaryFirst), e.running(nil)
	cluster2.StopAPIServer()
	deselected.selectClusters(canaryOnly)
	e.Expect(n.waitCounts(1, 1).Status.Compliant).To(Equal(api.Unknown))
	n.release()
	n.waitImage(cluster1)
	e.Expect(read(e, e, hub, deselected.work(cluster2)).Spec.State).To(Equal(api.StatePresent))
	deselected.selectClusters(everywhere)

	cluster2.Partition() // So that the agent gets no new work before the recorder is back.
	e.Expect(cluster2.StartAPIServer(e.ctx)).To(Succeed())
	e.waitForRecorder()
	e.Expect(cluster2.Heal()).To(Succeed())
	e.settle(n, deselected)
}

func TestANewLeaderCarriesOnARolloutThatTheOldOneWasCutOffFrom(t *testing.T) {
	e := beginFull(t)
	good, bad := e.running(canaryFirst), e.running(canaryFirst)
	canary := e.inject(&proxy.Fault{Kind: proxy.StallWatch, Match: calls(cluster1, "barworks", "watch")})
	good.release()
	bad.releaseBroken()
	for _, n := range e.tenants {
		e.Eventually(func(g Gomega) int64 { return read(e, g, hub, n.work(cluster1)).Generation }).Should(BeEquivalentTo(2))
	}
	old, err := fleet.Leader(e.ctx)
	e.Expect(err).NotTo(HaveOccurred())
	e.inject(&proxy.Fault{Kind: proxy.Outage, Match: func(r proxy.Request) bool { return r.Pod == old.Pod }})
	e.Eventually(fleet.Leader).WithArguments(e.ctx).ShouldNot(HaveField("Pod", old.Pod))

	canary.Clear()
	e.settle(good, bad)
	e.Expect(read(e, e, hub, bad.work(cluster2)).Generation).To(BeEquivalentTo(1))
}

// A process cannot be given a clock of its own, so the proxy changes the one time that an agent's clock decides on the hub.
func TestAClustersClockDoesNotDecideWhetherItIsAlive(t *testing.T) {
	e := beginFull(t)
	n := e.running(nil)
	year := regexp.MustCompile(`"renewTime":"\d{4}`)
	for c, wrong := range map[*sandbox.Cluster]int{cluster1: 2004, cluster2: 2096} {
		e.inject(&proxy.Fault{Kind: proxy.Rewrite, Match: calls(c, "leases", "patch"), Edit: func(body []byte) []byte {
			return year.ReplaceAll(body, fmt.Appendf(nil, `"renewTime":"%d`, wrong))
		}})
	}
	e.waitHeartbeats(cluster1, 4)
	e.Expect(read(e, e, hub, leaseOf(cluster1)).Spec.RenewTime.UTC().Year()).To(Equal(2004))
	e.Expect(read(e, e, hub, leaseOf(cluster2)).Spec.RenewTime.UTC().Year()).To(Equal(2096))
	n.waitCounts(2, 0)
	cluster2.StopBarkeep()
	n.waitCounts(1, 1)
}

func TestAWorkloadComesBackAfterItsNamespaceIsDeleted(t *testing.T) {
	e := beginFull(t)
	n := e.running(nil)
	for _, event := range recorder.History(n.ns).Events {
		if event.Cluster == cluster1.Name && event.Object.GetNamespace() == n.ns {
			recorder.Deletes(event.Object)
			n.awaitDeletion(event.Object)
		}
	}
	before := read(e, e, cluster1, n.namespace())
	e.Expect(cluster1.Client.Delete(e.ctx, before)).To(Succeed())
	e.settle(n)
	e.Expect(read(e, e, cluster1, n.namespace())).To(And(HaveField("UID", Not(Equal(before.UID))), HaveField("Status.Phase", corev1.NamespaceActive)))
}
