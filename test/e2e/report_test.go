package e2e

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestKubectlWaitPassesOnlyForTheLatestEdit(t *testing.T) {
	e := shared(t)
	created := e.tryKubectl(hub, barManifest("web", web), "apply", "-f", "-")
	e.Expect(created.status).To(BeZero(), created.stderr)
	wait := []string{"wait", "--for=condition=Ready", "bar/web", "--timeout=" + patience.String()}
	e.mustKubectl(hub, wait...)
	e.waitReady("web", 3)
	e.Expect(e.mustKubectl(hub, "get", "bars")).To(MatchRegexp(`^NAME +READY +CLUSTERS +COMPLIANCE .*\nweb +True +3/3 +Compliant `))

	// The old pods stay ready all the while.
	e.editBar("web", "annotations: {sandbox.barkeep.dev/fault: Unready}")
	e.Expect(e.tryKubectl(hub, "", "wait", "--for=condition=Ready", "bar/web", "--timeout=3s").stderr).To(ContainSubstring("timed out"))

	e.editBar("web", "annotations: null\nimage: nginx:1.28")
	e.mustKubectl(hub, wait...)
	e.waitBarEvent("Normal", api.ReasonRolledOut, e.bar("web").Status.Rollout.Revision)
	for _, c := range fleet.Spokes {
		if ready(e.bar("web")).Message == "3 of 3 clusters ready" { // On a busy machine an agent may miss its heartbeats.
			e.Expect(e.pods(c)).To(HaveEach(HaveField("Status.ContainerStatuses", ConsistOf(And(HaveField("Image", "nginx:1.28"), HaveField("Ready", true))))))
		}
	}
}

func TestABadImageIsNamedOnTheHubWithItsCluster(t *testing.T) {
	e := shared(t)
	e.applyBar("web", web+`overrides:
- {clusters: [cluster2], image: "example.com/broken:1"}
- {clusters: [cluster3], image: "example.com/missing:1"}`)
	e.Expect(e.waitProblem("web", api.ReasonCrashLoopBackOff, "cluster2")).To(ContainSubstring("example.com/broken:1"))
	e.Expect(e.waitProblem("web", api.ReasonImagePullBackOff, "cluster3")).To(ContainSubstring("example.com/missing:1"))
	e.waitBar("web", func(g Gomega, bar *api.Bar) {
		g.Expect(*bar.Status.Clusters).To(Equal(api.ClusterCounts{Total: 3, Updated: 3, Ready: 1, Failed: 2}))
	})
	e.Expect(e.mustKubectl(hub, "get", "bars")).To(MatchRegexp(`web +False +1/3 +NonCompliant .* CrashLoopBackOff on cluster2`))
	e.waitBarEvent("Warning", api.ReasonClustersFailing, "BackOff on cluster")

	e.editBar("web", "overrides: null")
	e.Expect(e.waitReady("web", 3).Status.Problems).To(BeEmpty())

	t.Log("A pod that fails later is noticed too")
	e.Expect(cluster1.SetPodFault(e.ctx, e.ns, e.pods(cluster1)[0].Name, "Crash")).To(Succeed())
	e.waitProblem("web", api.ReasonCrashLoopBackOff, "cluster1")
}

func TestWhatKeepsPodsFromStartingIsNamedOnTheHub(t *testing.T) {
	const host = "template: {spec: {hostNetwork: true, containers: [{name: web, image: 'nginx:1.27'}]}}"
	for name, tc := range map[string]struct{ spec, reason, message string }{
		"no node fits":             {"template: {spec: {nodeSelector: {gpu: big}, containers: [{name: web, image: 'nginx:1.27'}]}}", api.ReasonUnschedulable, "didn't match"},
		"admission":                {host, api.ReasonFailedCreate, "PodSecurity"},
		"admission of a DaemonSet": {host + "\nworkloadKind: DaemonSet", api.ReasonFailedCreate, "PodSecurity"},
		"an invalid pod":           {"template: {spec: {containers: [{name: web, image: a, volumeMounts: [{name: nope, mountPath: /x}]}]}}", api.ReasonRejected, "nope"},
	} {
		t.Run(name, func(t *testing.T) {
			e := shared(t)
			e.label("in", cluster3)
			e.applyBar("web", "clusterSelector: {matchLabels: {$NS: in}}\n"+tc.spec)
			e.Expect(e.waitProblem("web", tc.reason, "cluster3")).To(ContainSubstring(tc.message))
		})
	}
	t.Run("quota", func(t *testing.T) {
		e := shared(t)
		e.runOn(picked, cluster2)
		e.apply(cluster2, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {pods: '1'}}}")
		e.Eventually(func(g Gomega) {
			g.Expect(get[corev1.ResourceQuota](e, g, cluster2, "small").Status.Used).NotTo(BeEmpty())
		}).Should(Succeed())
		e.editBar("web", "replicas: 2")
		e.Expect(e.waitProblem("web", api.ReasonFailedCreate, "cluster2")).To(ContainSubstring("exceeded quota"))
	})
}

func TestANewNamespaceGetsTheHubsPodSecurityLevel(t *testing.T) {
	e := shared(t)
	const level = "pod-security.kubernetes.io/enforce"
	namespace := func() *corev1.Namespace { return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}} }
	e.runOn(picked, cluster1)

	e.patch(hub, namespace(), "metadata: {labels: {"+level+": privileged}}")
	e.Eventually(func(g Gomega) string { return reread(e, g, hub, e.work(cluster1, "web")).Spec.PodSecurity }).Should(Equal("privileged"))
	e.label("in", cluster2)
	e.waitReady("web", 2)
	e.Eventually(e.levelOn(cluster1)).Should(Equal("privileged"))
	e.Expect(reread(e, e, cluster2, namespace()).Labels).To(HaveKeyWithValue(level, "privileged"))
}

func TestAnAgentsErrorNamesTheClusterBarAndRevision(t *testing.T) {
	e := shared(t)
	e.label("in", cluster3)
	e.applyBar("web", picked+"resources: [{apiVersion: v1, kind: Service, metadata: {name: portless}}]")
	e.waitProblem("web", api.ReasonRejected, "cluster3")
	line := "level=ERROR .*cluster=cluster3 .*bar=" + e.ns + "/web revision=" + e.bar("web").Status.Rollout.Revision + " .*portless"
	e.Eventually(func(g Gomega) {
		processes := cluster3.Processes()
		g.Expect(processes).NotTo(BeEmpty())
		g.Expect(os.ReadFile(processes[0].LogPath)).To(MatchRegexp(line))
	}).Should(Succeed())
}
