package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// The shared fleet trusts a revision at once and has no patience with pods, so these have a fleet of their own.
func TestWhatTakesTimeToTell(t *testing.T) {
	disruptive(t)
	t.Parallel()
	f := harness.Start(t, func(dir string) sandbox.Options {
		o := options(dir, 1)
		o.HubArgs = append(o.HubArgs, "--trust-after=1h")
		o.AgentArgs = append(o.AgentArgs, "--fail-after=1h", "--recover-after=1h")
		return o
	})
	t.Run("a crash loop outlasts a restart of the agent", func(t *testing.T) { loopIsRemembered(newEnv(t, f), f.Spokes[0]) })
	for name, test := range map[string]func(*env, *sandbox.Cluster){
		"a revision that fails before it is trusted":  failsOnProbation,
		"a container that exits soon after it starts": exitsSoon,
		"a Secret that is late":                       lateSecret,
		"a pull that fails once":                      flakyPull,
		"one exit":                                    exitsOnce,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newEnv(t, f), f.Spokes[0])
		})
	}
}

func failsOnProbation(e *env, cluster *sandbox.Cluster) {
	e.applyBar("web", everywhere+"rollout: {}")
	first := e.waitReady("web", 1).Status.Rollout
	e.Expect(first.LastGoodRevision).To(BeEmpty())

	e.t.Log("An edit that replaces a healthy revision makes that the last good one")
	e.editBar("web", "image: nginx:1.28")
	e.Expect(e.waitReady("web", 1).Status.Rollout.LastGoodRevision).To(Equal(first.Revision))

	e.Expect(cluster.SetPodFault(e.ctx, e.ns, e.pods(cluster)[0].Name, sandbox.PodCrashing)).To(Succeed())
	e.waitReason("web", api.ReasonRolledBack)
	e.Eventually(func(g Gomega) []string { return e.imagesOn(g, "web", cluster) }).Should(HaveEach("nginx:1.27"))
}

func exitsSoon(e *env, cluster *sandbox.Cluster) {
	e.applyBar("web", everywhere+"rollout: {}")
	good := e.waitReady("web", 1).Status.Rollout.Revision
	e.editBar("web", "image: example.com/unstable:1")
	e.Expect(e.waitReason("web", api.ReasonRolledBack)).To(ContainSubstring("keeps crashing: exit code 2"))
	e.Expect(e.waitBar("web", func(Gomega, *api.Bar) {}).Status.Rollout.LastGoodRevision).To(Equal(good))

	e.t.Log("Its last lines outlast its pod")
	e.Eventually(func() any { return e.pods(cluster) }).
		Should(ConsistOf(HaveField("Spec.Containers", ConsistOf(HaveField("Image", "nginx:1.27")))))
	previous := e.outcomeOf(0, "logs", "web", "--cluster", cluster.Name, "--previous")
	e.Expect(previous.stdout).To(ContainSubstring("FATAL DATABASE_URL is not set"))
	e.Expect(previous.stderr).To(MatchRegexp("the pod is gone.*exit code 2"))
	e.Expect(e.outcomeOf(0, "logs", "web", "--cluster", cluster.Name).stderr).To(ContainSubstring("--previous"))
}

func lateSecret(e *env, cluster *sandbox.Cluster) {
	e.applyBar("web", everywhere+"rollout: {}")
	e.waitReady("web", 1)
	e.editBar("web", "image: null\ntemplate: {spec: {containers: [{name: web, image: a, envFrom: [{secretRef: {name: db}}]}]}}")
	e.Expect(e.waitProblem("web", "CreateContainerConfigError", cluster.Name)).To(ContainSubstring(`secret "db" not found`))
	waiting := e.outcomeOf(2, "rollout", "status", "web", "--watch=false")
	e.Expect(waiting.stdout).To(ContainSubstring(`secret "db" not found`))

	e.apply(cluster, "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: $NS}}")
	e.Expect(e.waitReady("web", 1).Status.Rollout.BlockedRevision).To(BeEmpty())
}

func flakyPull(e *env, _ *sandbox.Cluster) {
	e.applyBar("web", everywhere+"rollout: {}")
	e.applyBar("unstaged", everywhere)
	e.waitReady("web", 1)
	e.editBar("web", "image: example.com/flaky:1")
	e.editBar("unstaged", "image: example.com/flaky:1")
	e.outcomeOf(0, "rollout", "status", "unstaged")
	e.Expect(e.waitReady("web", 1).Status.Rollout.BlockedRevision).To(BeEmpty())
}

func exitsOnce(e *env, cluster *sandbox.Cluster) {
	e.applyBar("web", everywhere+"rollout: {}")
	e.waitReady("web", 1)
	pod := e.say(cluster, "", "first run")
	e.Expect(cluster.SetPodFault(e.ctx, e.ns, pod, sandbox.PodExited)).To(Succeed())
	e.Expect(e.waitProblem("web", api.ReasonContainerExited, cluster.Name)).To(ContainSubstring("exit code 2"))
	e.Expect(e.barkeep("logs", "web", "--cluster", cluster.Name, "--previous")).To(ContainSubstring("first run"))

	e.Expect(cluster.SetPodFault(e.ctx, e.ns, pod, sandbox.PodHealthy)).To(Succeed())
	e.Expect(e.waitReady("web", 1).Status.Rollout.BlockedRevision).To(BeEmpty())
}

func loopIsRemembered(e *env, cluster *sandbox.Cluster) {
	e.applyBar("web", everywhere)
	e.waitReady("web", 1)
	pod := e.pods(cluster)[0].Name
	waitAvailable := func(available int) api.WorkStatus {
		var work *api.BarWork
		e.Eventually(func(g Gomega) {
			work = e.work(cluster, "web")
			g.Expect(e.hub.Client.Get(e.ctx, client.ObjectKeyFromObject(work), work)).To(Succeed())
			g.Expect(work.Status.Pods).To(HaveField("Available", BeEquivalentTo(available)))
		}).Should(Succeed())
		return work.Status
	}
	setFault := func(fault sandbox.PodFault, available int) {
		e.Expect(cluster.SetPodFault(e.ctx, e.ns, pod, fault)).To(Succeed())
		waitAvailable(available)
	}
	setFault(sandbox.PodExited, 0)
	setFault(sandbox.PodHealthy, 1)
	e.say(cluster, "", "second run")
	setFault(sandbox.PodExited, 0)
	e.waitProblem("web", api.ReasonCrashLoopBackOff, cluster.Name)
	e.Expect(e.barkeep("logs", "web", "--cluster", cluster.Name, "--previous")).To(ContainSubstring("second run"))

	e.t.Log("The pod is ready between its crashes, and the Bar is not")
	setFault(sandbox.PodHealthy, 1)
	e.Expect(cluster.RestartBarkeep(e.ctx)).To(Succeed())
	// A report that counts the second pod is the new agent's.
	e.editBar("web", "replicas: 2")
	e.Expect(waitAvailable(2).Reason).To(Equal(api.ReasonCrashLoopBackOff))
}
