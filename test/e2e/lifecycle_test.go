package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// life is a fleet that starts without Barkeep. It runs the Bars web, which is kept at an uninstall,
// and doomed, which is not. One agent has a certificate for the hub, and the other a token.
type life struct {
	*env
	one, two *sandbox.Cluster
	// kept are the pods of web. Nothing that is done to Barkeep may replace them.
	kept []types.UID
}

// TestLifeCycle takes a fleet of its own from install to uninstall. Each step builds on the last.
func TestLifeCycle(t *testing.T) {
	disruptive(t)
	t.Parallel()
	dir, err := os.MkdirTemp("", "barkeep-life-")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	o := options(dir, 2)
	o.SkipInstall, o.Drivers = true, map[string]sandbox.Driver{"cluster2": sandbox.DriverToken}
	f, err := sandbox.Start(t.Context(), o)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		if f.Close(); t.Failed() {
			t.Log("The fleet's logs are in", f.LogDir())
		} else if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	l := &life{env: newEnv(t, f), one: f.Spokes[0], two: f.Spokes[1]}
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"install is repeatable", l.install},
		{"an image that cannot be pulled is named at once", l.installMissingImage},
		{"the hub controller is spread, and has a budget", l.spreadAndBudget},
		{"options come with their flags, and go without", l.options},
		{"enable lets a placed Bar turn Ready", l.enable},
		{"the annotation stops repairs until it is removed", l.standDown},
		{"new credentials are picked up", l.rotateCredentials},
		{"a changed hub kubeconfig is picked up", l.moveHub},
		{"reports that are turned off are deleted", l.reportsOff},
		{"an upgrade with a deployment config restarts no workload", l.upgrade},
		{"disable ends with no hub, no agent and a hook that ran before", l.disable},
		{"disable ends behind a mirror that replaces the host", l.disableBehindMirrors},
		{"enabling by Placement takes the kept pods back", l.enableByPlacement},
		{"deleting a ManagedCluster completes", l.detach},
		{"uninstall leaves only the kept workloads", l.uninstall},
	} {
		if !t.Run(step.name, func(t *testing.T) { l.t, l.WithT, l.ctx = t, NewWithT(t), t.Context(); step.run() }) {
			break
		}
	}
}

// manage runs one of the commands that wait, which must succeed.
func (l *life) manage(args ...string) result {
	l.t.Helper()
	r := l.run(l.command(append(args, "--timeout", (2 * patience).String())...))
	l.t.Logf("barkeep %v\n%s%s", args, r.stderr, r.stdout)
	l.Expect(r.status).To(BeZero())
	return r
}

// refused runs a command that must fail, and returns what it says.
func (l *life) refused(args ...string) string {
	l.t.Helper()
	r := l.run(l.command(args...))
	l.Expect(r.status).To(Equal(1), "barkeep %v: %s", args, r.stderr)
	l.Expect(r.stdout).To(BeEmpty())
	return r.stderr
}

func barkeepAddonOf(cluster string) *addonv1alpha1.ManagedClusterAddOn {
	return &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: metav1.ObjectMeta{Namespace: cluster, Name: api.AddonName}}
}

// agent returns the Deployment of a cluster's agent.
func (l *life) agent(g Gomega, c *sandbox.Cluster) *appsv1.Deployment {
	l.t.Helper()
	namespace := reread(l.env, g, l.hub, barkeepAddonOf(c.Name)).Status.Namespace
	return reread(l.env, g, c, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: api.AgentName}})
}

func (l *life) webPods() (uids []types.UID) {
	l.t.Helper()
	for _, c := range l.fleet.Spokes {
		for _, pod := range l.pods(c) {
			if pod.Labels[api.LabelBar] == "web" {
				uids = append(uids, pod.UID)
			}
		}
	}
	return uids
}

// expectOnlyKept checks that web runs on untouched, and that doomed is gone from some clusters.
func (l *life) expectOnlyKept(clusters ...*sandbox.Cluster) {
	l.t.Helper()
	l.Expect(l.webPods()).To(ConsistOf(l.kept))
	for _, c := range clusters {
		l.Expect(l.mustKubectl(c, "get", "deployments,services", "-o", "name")).To(Equal("deployment.apps/web\n"), c.Name)
		l.Eventually(c.Processes).Should(BeEmpty())
	}
}

func (l *life) install() {
	l.Expect(l.refused("enable", "cluster1")).To(ContainSubstring("run `barkeep install` first"))
	for _, command := range []string{"install", "uninstall"} {
		l.Expect(l.refused(command, "--kubeconfig", l.one.Kubeconfig)).To(ContainSubstring("not an Open Cluster Management hub"))
	}
	installed := l.manage("install")
	l.Expect(installed.stderr).To(MatchRegexp(`^Warning: .* is not published.*make image-push IMAGE=`))
	l.Expect(installed.stdout).To(ContainSubstring("Barkeep is installed"))
	l.Eventually(l.hub.Processes).Should(HaveExactElements(HaveField("Ready", true), HaveField("Ready", true)))

	generations := func() string {
		return l.mustKubectl(l.hub, "get", "deployments,addontemplates,clustermanagementaddons", "--all-namespaces",
			"-o", "custom-columns=UID:.metadata.uid,GENERATION:.metadata.generation")
	}
	before := generations()
	l.manage("install")
	l.Expect(generations()).To(Equal(before))

	diff := l.tryKubectl(l.hub, l.barkeep("install", "--export"), "diff", "--server-side", "--namespace=", "-f", "-")
	l.Expect(diff.status).To(BeZero(), "the export differs from what was installed: %s%s", diff.stdout, diff.stderr)
	l.mustKubectl(l.hub, "apply", "--dry-run=server", "--namespace=", "-k", "../../manifests")
}

func (l *life) enable() {
	l.Expect(l.refused("enable", "cluster1", "typo")).To(ContainSubstring(`there is no ManagedCluster "typo"`))
	l.Expect(l.mustKubectl(l.hub, "get", "managedclusteraddons", "--all-namespaces", "-o", "name")).To(BeEmpty())
	l.enableMissingImage()

	l.Expect(l.manage("enable", "cluster2", "cluster1", "-o", "json").stdout).To(MatchJSON(`{"enabled": ["cluster1", "cluster2"]}`))
	for _, c := range l.fleet.Spokes {
		l.Expect(l.agent(l, c).Status.Replicas).To(BeEquivalentTo(1))
		l.mustKubectl(l.hub, "wait", "--namespace", c.Name, "managedclusteraddon/barkeep", "--for=condition=Available")
	}
	l.apply(l.hub, `
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: {name: everywhere}
spec:
  tolerations:
  - {key: cluster.open-cluster-management.io/unreachable, operator: Exists}
  - {key: cluster.open-cluster-management.io/unavailable, operator: Exists}`)
	const placed = "image: nginx:1.27\nplacementRef: {name: everywhere}\n"
	l.applyBar("web", placed)
	l.applyBar("doomed", placed+"uninstallPolicy: Delete\nresources: [{apiVersion: v1, kind: Service, metadata: {name: doomed}, spec: {ports: [{port: 80}]}}]")
	l.waitReady("web", 2)
	l.waitReady("doomed", 2)
	l.kept = l.webPods()
	l.Expect(l.kept).To(HaveLen(2))
}

// disable has the hook run for the third time on one cluster, and with neither hub nor agent on the other.
func (l *life) disable() {
	for range 2 {
		r := l.run(l.command("agent", "pre-delete", "--kubeconfig", l.one.Kubeconfig, "--namespace", l.agent(l, l.one).Namespace))
		l.Expect(r.status).To(BeZero(), r.stderr)
		l.Expect(r.stderr).To(ContainSubstring("Ready to be uninstalled"))
	}
	l.two.Partition()
	l.two.StopBarkeep()
	l.manage("disable", "cluster1", "cluster2")
	l.expectOnlyKept(l.one, l.two)
	l.waitProblem("web", api.ReasonAddonMissing, "cluster1", "cluster2")
	l.manage("disable", "cluster1")
	l.Expect(l.two.Heal()).To(Succeed())
	l.Expect(l.two.StartBarkeep()).To(Succeed())
}

func (l *life) enableByPlacement() {
	l.patch(l.hub, &addonv1alpha1.ClusterManagementAddOn{ObjectMeta: metav1.ObjectMeta{Name: api.AddonName}},
		"spec: {installStrategy: {type: Placements, placements: [{namespace: $NS, name: everywhere}]}}")
	l.manage("enable", "cluster1,cluster2")
	l.waitReady("web", 2)
	l.waitReady("doomed", 2)
	l.Expect(l.webPods()).To(ConsistOf(l.kept))

	l.Expect(l.manage(upgradeArgs...).stderr).NotTo(ContainSubstring("Keeping template"))
	l.Expect(l.mustKubectl(l.hub, "get", "addontemplates", "-o", "name")).To(MatchRegexp(`^\S+\n$`))
	l.Expect(l.refused("disable", "cluster1")).To(ContainSubstring("by Placement " + l.ns + "/everywhere"))
}

// detach deletes one cluster that answers, and one that is gone and needs --force.
func (l *life) detach() {
	cluster := &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: l.two.Name}}
	l.delete(l.hub, cluster)

	// What a cluster leaves whose ManagedCluster was forced off the hub.
	stuck := barkeepAddonOf("lost")
	stuck.Finalizers = []string{addonv1alpha1.AddonPreDeleteHookFinalizer}
	l.create(l.hub, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "lost"}})
	l.create(l.hub, stuck)
	l.Expect(l.refused("disable", "lost", "--timeout=3s")).To(ContainSubstring("lost: the ManagedCluster does not exist, so the pre-delete hook cannot run"))
	l.Expect(l.manage("disable", "lost", "--force").stdout).To(ContainSubstring("may be left on lost"))
	l.Expect(l.hub.Client.Get(l.ctx, client.ObjectKeyFromObject(stuck), stuck)).To(MatchError(ContainSubstring("not found")))

	l.waitGone(l.hub, cluster)
	l.expectOnlyKept(l.two)
}

func (l *life) uninstall() {
	l.Expect(l.refused("uninstall")).To(And(ContainSubstring("2 Bars"), ContainSubstring("--yes")))
	l.manage(slices.Concat(upgradeArgs, everyOption)...)
	l.waitReady("web", 1)
	l.manage("grant", l.ns, "--secrets", "--protect")
	l.Eventually(l.traces).WithArguments(l.hub).
		Should(ContainElements("rolebindings "+api.SecretReaderRole, "secrets "+api.VersionKeyName))

	l.manage("uninstall", "--yes")
	l.expectOnlyKept(l.one, l.two)
	l.Eventually(l.traces).WithArguments(l.hub).Should(BeEmpty())
	for _, c := range l.fleet.Spokes {
		l.Eventually(l.traces).WithArguments(c).Should(ConsistOf("deployments web", HavePrefix("replicasets web-"), HavePrefix("pods web-")), c.Name)
	}
	l.manage("uninstall")
}

// traces returns every object on a cluster whose name, labels or finalizers mention Barkeep. Events
// and certificate requests, which expire, do not count.
func (l *life) traces(g Gomega, c *sandbox.Cluster) (found []string) {
	lists, err := c.Clientset.Discovery().ServerPreferredResources()
	g.Expect(err).NotTo(HaveOccurred())
	objects := metadata.NewForConfigOrDie(c.Config)
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if !slices.Contains(resource.Verbs, "watch") || resource.Name == "events" || resource.Name == "certificatesigningrequests" {
				continue
			}
			version := schema.FromAPIVersionAndKind(list.GroupVersion, "").GroupVersion()
			all, err := objects.Resource(version.WithResource(resource.Name)).List(l.ctx, metav1.ListOptions{})
			g.Expect(err).NotTo(HaveOccurred())
			for _, obj := range all.Items {
				if strings.Contains(fmt.Sprint(obj.Name, obj.Labels, obj.Finalizers), "barkeep") {
					found = append(found, resource.Name+" "+obj.Name)
				}
			}
		}
	}
	return found
}
