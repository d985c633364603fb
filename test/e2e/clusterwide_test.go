package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// refusingConfig also moves the agent, for which OCM rewrites the subjects of every binding.
const refusingConfig = `
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: AddOnDeploymentConfig
metadata: {name: refusing}
spec:
  agentInstallNamespace: agents
  customizedVariables: [{name: CLUSTER_WIDE, value: "false"}]`

// TestTheLevelClusterNeedsTheInstallationAndTheCluster has a fleet of its own, whose second cluster refuses it.
func TestTheLevelClusterNeedsTheInstallationAndTheCluster(t *testing.T) {
	disruptive(t)
	t.Parallel()
	f := harness.Start(t, func(dir string) sandbox.Options {
		o := options(dir, 2)
		o.SkipInstall = true
		return o
	})
	l := &life{env: newEnv(t, f), one: f.Spokes[0], two: f.Spokes[1]}
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"a hub does not allow it unasked", l.installNarrow},
		{"once it is allowed, a cluster can refuse it", l.allowClusterWide},
		{"an upgrade must say whether it stays", l.endClusterWide},
		{"the hook deletes with it, and uninstall leaves none of it", l.uninstallWide},
	} {
		if !t.Run(step.name, func(t *testing.T) { l.t, l.WithT, l.ctx = t, NewWithT(t), t.Context(); step.run() }) {
			break
		}
	}
}

// agentMayBeClusterAdmin reports whether RBAC lets the first cluster's agent act at the level Cluster.
func (l *life) agentMayBeClusterAdmin() bool {
	agent := "system:serviceaccount:" + l.agent(l, l.one).Namespace + ":" + api.AgentName
	user := api.LevelCluster.User()
	return l.may(l.one, agent, "impersonate users/"+user) || l.may(l.one, user, "get secrets")
}

func (l *life) installNarrow() {
	l.Expect(l.refused("grant", l.ns)).To(ContainSubstring("run `barkeep install` first"))
	l.manage("install")
	l.apply(l.hub, refusingConfig)
	l.create(l.hub, barkeepAddonOf(l.two.Name))
	l.patch(l.hub, barkeepAddonOf(l.two.Name), "spec: {configs: [{group: addon.open-cluster-management.io, "+
		"resource: addondeploymentconfigs, namespace: $NS, name: refusing}]}")
	l.manage("enable", "cluster1", "cluster2")
	l.Expect(l.refused("grant", l.ns, "--cluster-wide")).To(ContainSubstring("barkeep install --allow-cluster-wide"))
	l.Expect(l.agentMayBeClusterAdmin()).To(BeFalse())

	l.t.Log("A BarGrant that is written by hand gives the level Namespace, and no more")
	l.asTenant().Grant(api.LevelCluster)
	l.runOn(picked+"uninstallPolicy: Delete\n"+carrying(viewerAsk.manifest), l.one, l.two)
	l.editBar("web", carrying(viewerAsk.manifest, everywhereAsk.manifest))
	l.Expect(l.waitProblem("web", api.ReasonGrantMissing, "cluster1", "cluster2")).
		To(ContainSubstring("ClusterRoleBinding"))
	l.Expect(reread(l.env, l, l.hub, l.work(l.one, "web")).Status.Message).To(ContainSubstring("--allow-cluster-wide"))
	l.kept = l.webPods()
}

func (l *life) allowClusterWide() {
	l.manage("install", "--allow-cluster-wide")
	l.manage("grant", l.ns, "--cluster-wide")
	l.Eventually(func() string { return l.waitProblem("web", api.ReasonGrantMissing, "cluster2") }).
		Should(ContainSubstring("CLUSTER_WIDE"))
	l.Eventually(l.present).WithArguments(l.one, everywhereAsk).Should(BeTrue())
	l.Expect(l.present(l.two, everywhereAsk)).To(BeFalse())
	l.Expect(l.agent(l, l.two).Namespace).To(Equal("agents"))
	l.expectRestored(l.two, &rbacv1.RoleBinding{ObjectMeta: l.meta("viewer")})
}

func (l *life) endClusterWide() {
	l.Expect(l.refused("install")).To(And(ContainSubstring("--allow-cluster-wide=false"), ContainSubstring(l.ns)))
	l.Expect(l.agentMayBeClusterAdmin()).To(BeTrue())

	l.Expect(l.manage("install", "--allow-cluster-wide=false").stderr).
		To(ContainSubstring("Ending cluster-wide grants"))
	l.Eventually(l.agentMayBeClusterAdmin).Should(BeFalse())
	l.waitAboveLevel(l.one, "ClusterRoleBinding/"+l.ns+"-all")
	l.Expect(l.present(l.one, everywhereAsk)).To(BeTrue())
	l.Expect(l.webPods()).To(ConsistOf(l.kept))
	l.manage("install")
}

func (l *life) uninstallWide() {
	l.manage("install", "--allow-cluster-wide")
	l.waitAboveLevel(l.one)
	l.manage("uninstall", "--yes")
	l.waitGone(l.one, &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: l.ns + "-all"}})
	for _, c := range l.fleet.Clusters() {
		l.Eventually(l.mustKubectl).WithArguments(c, "get", "crds,clusterroles,clusterrolebindings", "-o", "name").
			ShouldNot(ContainSubstring("barkeep"), c.Name)
	}
}
