package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// In a chain, web depends on app, and app on db.
var dependentsFirst, dependenciesFirst = []string{"web", "app", "db"}, []string{"db", "app", "web"}

// runChain runs a chain on some clusters, which it picks. It applies the dependents first.
func (e *env) runChain(clusters ...*sandbox.Cluster) {
	e.t.Helper()
	const link = picked + "maxRemovals: 100%\n"
	e.label("in", clusters...)
	e.applyBar("web", link+"dependsOn: [{name: app}]\n"+
		"resources: [{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: route}, spec: {hostnames: [a.example]}}]")
	e.applyBar("app", link+"dependsOn: [{name: db}]")
	e.applyBar("db", link)
	e.waitChain(len(clusters))
}

func (e *env) waitChain(clusters int) {
	e.t.Helper()
	for _, name := range dependenciesFirst {
		e.waitReady(name, clusters)
	}
}

func (e *env) deleteBars(names ...string) {
	e.t.Helper()
	for _, name := range names {
		e.delete(hub, e.asTenant().Bar(name))
	}
}

// expectNotSent checks that some clusters have no BarWork of a Bar.
func (e *env) expectNotSent(bar string, clusters ...*sandbox.Cluster) {
	e.t.Helper()
	for _, c := range clusters {
		work := e.work(c, bar)
		e.Expect(hub.Client.Get(e.ctx, client.ObjectKeyFromObject(work), work)).To(MatchError(apierrors.IsNotFound, "IsNotFound"), c.Name)
	}
}

// expectChainLeavesInReverse checks that remove takes a chain off a cluster, dependents first. A finalizer
// holds web's custom resource there for a while, as an operator's would.
func (e *env) expectChainLeavesInReverse(c *sandbox.Cluster, remove func()) {
	e.t.Helper()
	since := time.Now()
	deletions := func() []string { return e.asTenant().Deletions(c, since, "httproutes", "deployments") }
	e.mustKubectl(c, "patch", "httproute", "route", "--type=merge", "--patch=metadata: {finalizers: [example.com/cleanup]}")
	remove()
	e.Eventually(deletions).ShouldNot(BeEmpty())
	e.Consistently(deletions, removalDelay+time.Second, time.Second).Should(Equal([]string{"route"}))
	e.mustKubectl(c, "patch", "httproute", "route", "--type=merge", "--patch=metadata: {finalizers: null}")
	for _, name := range dependentsFirst {
		e.waitRemoved(c, name)
	}
	e.Eventually(deletions).Should(Equal([]string{"route", "web", "app", "db"}))
}

func TestAChainArrivesInOrderWithNoErrorAndLeavesAClusterInReverse(t *testing.T) {
	e := shared(t)
	arrivals := e.asTenant().Arrivals()
	bars := harness.History[*api.Bar](e.asTenant(), &api.BarList{}, client.InNamespace(e.ns))
	e.runChain(cluster1)
	e.label("in", cluster2)
	e.waitChain(2)
	for _, c := range []*sandbox.Cluster{cluster1, cluster2} {
		e.Eventually(arrivals).WithArguments(c).Should(Equal([]string{"db sent", "db healthy", "app sent", "app healthy", "web sent", "web healthy"}))
	}
	e.Expect(bars()).To(ContainElement(HaveField("Status.Dependencies", ContainElement(HaveField("Clusters", []string{"cluster2"})))))

	e.expectChainLeavesInReverse(cluster2, func() { e.label("", cluster2) })
	e.waitChain(1)
	for _, bar := range bars() {
		e.Expect(bar.Status.Compliant).NotTo(Equal(api.NonCompliant), "%s: %+v", bar.Name, bar.Status)
		e.Expect(meta.FindStatusCondition(bar.Status.Conditions, api.ConditionStalled)).To(BeNil(), bar.Name)
	}
	var events corev1.EventList
	e.Expect(hub.Client.List(e.ctx, &events, client.InNamespace(e.ns))).To(Succeed())
	e.Expect(events.Items).NotTo(ContainElement(HaveField("Type", corev1.EventTypeWarning)))
}

func TestADependentWaitsForTheVersionOnEachCluster(t *testing.T) {
	e := shared(t)
	e.applyBar("schema", everywhere+"version: '6'")
	first := e.runEverywhere(everywhere + "dependsOn: [{name: schema, version: '6'}]")

	t.Log("The earlier version's health does not do")
	e.editBar("web", "image: nginx:1.28\ndependsOn: [{name: schema, version: '7'}]")
	e.Expect(e.waitReason("web", api.ReasonAwaitingDependency)).To(ContainSubstring("schema at version 7, which is at version 6 there"))
	e.Expect(e.sent()).To(HaveEach(first))

	e.editBar("schema", "image: nginx:1.28\nversion: '7'\n"+stages("", "approval: Manual"))
	e.waitBar("web", func(g Gomega, bar *api.Bar) {
		g.Expect(bar.Status.Dependencies).To(ConsistOf(HaveField("Clusters", []string{"cluster2", "cluster3"})))
		g.Expect(e.imagesOn(g, "web", fleet.Spokes...)).To(Equal([]string{"nginx:1.28", "nginx:1.27", "nginx:1.27"}))
	})
	t.Log("A repair does not wait")
	e.expectRestored(cluster2, e.deployment(cluster2, "web"))
	e.waitReason("schema", api.ReasonAwaitingApproval)
	e.barkeep("rollout", "approve", "schema")
	e.waitReady("web", 3)
	e.Expect(e.imagesOn(e, "web", fleet.Spokes...)).To(HaveEach("nginx:1.28"))
}

func TestBarsThatAreDeletedTogetherGoDependentsFirst(t *testing.T) {
	t.Parallel()
	for name, order := range map[string][]string{"dependents first": dependentsFirst, "dependencies first": dependenciesFirst} {
		t.Run(name, func(t *testing.T) {
			e := shared(t)
			e.runChain(cluster3)
			e.expectChainLeavesInReverse(cluster3, func() { e.deleteBars(order...) })
		})
	}
}

func TestAClusterThatWasCutOffForTheDeletionRemovesDependentsFirst(t *testing.T) {
	e := alone(t)
	e.runChain(cluster3)
	e.expectChainLeavesInReverse(cluster3, func() {
		cluster3.Partition()
		e.deleteBars(dependenciesFirst...)
		for _, name := range dependentsFirst {
			e.waitGone(hub, e.asTenant().Bar(name))
		}
		e.Expect(cluster3.Heal()).To(Succeed())
	})
}

func TestADependencyThatGoesAloneLeavesItsDependentsRunning(t *testing.T) {
	e := shared(t)
	e.runChain(cluster2)
	uid := e.deployment(cluster2, "app").UID
	// The time of a deletion is stored in whole seconds.
	deleted := time.Now().Truncate(time.Second)
	e.deleteBars("db")
	e.waitRemoved(cluster2, "db")
	e.Expect(cluster2.Writes(deleted)).To(ContainElement(And(
		HaveField("Verb", "delete"), HaveField("Namespace", e.ns), HaveField("Name", "db"),
		HaveField("Time", BeTemporally(">=", deleted.Add(removalDelay))),
	)))
	e.waitBar("app", func(g Gomega, bar *api.Bar) {
		g.Expect(bar.Status.Notices).To(ConsistOf(HaveField("Reason", api.ReasonDependencyMissing)))
	})
	e.waitReady("app", 1)
	e.Expect(e.deployment(cluster2, "app").UID).To(Equal(uid))

	t.Log("A deselected one stays until its dependent is no longer enforced there")
	e.editBar("app", "clusterSelector: {matchLabels: {$NS: out}}")
	e.Expect(e.waitProblem("app", api.ReasonAwaitingDependents, "cluster2")).To(ContainSubstring("kept for web"))
	e.expectNoOrder("app", cluster2)
	e.editBar("web", "remediationAction: Inform")
	e.waitRemoved(cluster2, "app")
}

func TestACycleAndAnAbsentDependencyAreNamedAndPassNoStage(t *testing.T) {
	e := shared(t)
	e.applyBar("web", everywhere+stages("", "")+"dependsOn: [{name: db}]")
	e.Expect(e.waitReason("web", api.ReasonAwaitingDependency)).To(ContainSubstring("db, which does not exist"))
	e.Expect(e.waitNotice(api.ReasonDependencyMissing)).To(ContainSubstring("no Bar db"))

	e.applyBar("db", everywhere+"dependsOn: [{name: web}]")
	e.Expect(e.waitReason("web", api.ReasonDependencyCycle)).To(ContainSubstring("web -> db -> web"))
	e.Expect(e.waitReason("db", api.ReasonDependencyCycle)).To(ContainSubstring("db -> web -> db"))
	e.Expect(e.bar("web").Status.Rollout.PassedStages).To(BeEmpty())
	e.expectNotSent("web", fleet.Spokes...)
	e.expectNotSent("db", fleet.Spokes...)

	e.applyBar("db", everywhere)
	e.Expect(e.waitReady("web", 3).Status.Notices).To(BeEmpty())
}
