package e2e

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	model "github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const everywhere = "image: nginx:1.27\nclusterSelector: {}\n"

// stages puts cluster1 in the stage canary and the others in prod, each with some more fields.
func stages(canary, prod string) string {
	return "rollout:\n  maxConcurrent: 100%\n  stages:\n  - {name: canary, clusterSelector: {matchLabels: {ring: canary}}, " + canary + "}\n" +
		"  - {name: prod, clusterSelector: {}, " + prod + "}\n"
}

// runEverywhere runs the Bar web on all clusters, and returns its revision.
func (e *env) runEverywhere(spec string) string {
	e.t.Helper()
	e.applyBar("web", spec)
	return e.waitReady("web", 3).Status.Rollout.Revision
}

// sent returns the revision of the Bar web that each cluster was last sent.
func (e *env) sent() (revisions []string) {
	e.t.Helper()
	for _, c := range fleet.Spokes {
		revisions = append(revisions, reread(e, e, hub, e.work(c, "web")).Spec.Revision)
	}
	return revisions
}

// waitBack waits until the Bar web is rolled back and healthy again.
func (e *env) waitBack(to string) *api.Bar {
	e.t.Helper()
	return e.waitBar("web", func(g Gomega, bar *api.Bar) {
		g.Expect(ready(bar).Reason).To(Equal(api.ReasonRolledBack))
		g.Expect(bar.Status.Rollout.Revision).To(Equal(to))
		g.Expect(*bar.Status.Clusters).To(Equal(api.ClusterCounts{Total: 3, Updated: 3, Ready: 3}))
	})
}

const syncedSettings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {barkeep.dev/sync: 'true'}}, data: {mode: %s}}"

// release is a Bar with a synced ConfigMap and a Service, as it would be kept in Git.
func release(image string, port, replicas int) string {
	return fmt.Sprintf(`template: {spec: {containers: [{name: app, image: %q, envFrom: [{configMapRef: {name: settings}}]}]}}
replicas: %d
clusterSelector: {}
resources: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: %d}]}}]
`, image, replicas, port) + stages("", "")
}

// running describes what a cluster has of a release.
func (e *env) running(c *sandbox.Cluster) string {
	e.t.Helper()
	d := e.deployment(c, "web")
	app := d.Spec.Template.Spec.Containers[0]
	config := get[corev1.ConfigMap](e, e, c, app.EnvFrom[0].ConfigMapRef.Name)
	return fmt.Sprint(app.Image, " ", config.Data["mode"], " :", get[corev1.Service](e, e, c, "web").Spec.Ports[0].Port, " x", *d.Spec.Replicas)
}

func TestABrokenReleaseReachesOnlyTheCanaryAndStaysRolledBack(t *testing.T) {
	e := shared(t)
	e.apply(hub, fmt.Sprintf(syncedSettings, "old"))
	good := e.runEverywhere(release("nginx:1.27", 80, 1))
	pods, sentAt := e.podUIDs(cluster2, cluster3), work.SentAt(reread(e, e, hub, e.work(cluster2, "web")))

	// Suspending makes one revision of the two edits, however slow this machine is.
	e.applyBar("web", release("example.com/broken:1", 81, 1)+"suspend: true")
	e.apply(hub, fmt.Sprintf(syncedSettings, "new"))
	e.Expect(e.outcomeOf(1, "rollout", "status", "web").stdout).To(ContainSubstring("spec.suspend"))
	e.applyBar("web", release("example.com/broken:1", 81, 1))
	e.Expect(e.outcomeOf(1, "rollout", "status", "web").stdout).To(MatchRegexp("RolledBack: .*canary on cluster1: CrashLoopBackOff"))
	bar := e.waitBack(good)
	e.Expect(e.argoHealth(bar)).To(Equal("Degraded"))
	e.Expect(e.running(cluster1)).To(Equal("nginx:1.27 old :80 x1"))
	e.Expect(e.podUIDs(cluster2, cluster3)).To(Equal(pods))

	// Neither applying it again nor scaling it releases it.
	e.applyBar("web", release("example.com/broken:1", 81, 1))
	e.applyBar("web", release("example.com/broken:1", 81, 2))
	e.Expect(e.waitBack(good).Status.Rollout.BlockedRevision).To(Equal(bar.Status.Rollout.BlockedRevision))
	for _, c := range fleet.Spokes {
		e.Expect(e.running(c)).To(Equal("nginx:1.27 old :80 x2"))
	}
	retry := e.run(e.command("rollout", "retry", "web", "--namespace", e.ns))
	e.Expect(retry.stdout + retry.stderr).To(MatchRegexp("(rolling out|blocked) again"))
	e.waitBack(good)
	e.Expect(work.SentAt(reread(e, e, hub, e.work(cluster2, "web")))).To(Equal(sentAt), "cluster2 was never sent another revision")

	e.applyBar("web", release("nginx:1.28", 81, 2))
	e.Expect(e.barkeep("rollout", "status", "web")).To(HaveSuffix("3 of 3 clusters ready\n"))
	for _, c := range fleet.Spokes {
		e.Expect(e.running(c)).To(Equal("nginx:1.28 new :81 x2"))
	}
	e.Expect(e.refusalOf("rollout", "retry", "web")).To(ContainSubstring("nothing to retry"))
	e.Expect(e.barkeep("rollout", "history", "web")).To(MatchRegexp(`broken:1 .*blocked\n(?s:.*)is blocked because it failed in stage canary`))
	e.Expect(e.barkeep("rollout", "undo", "web")).To(ContainSubstring("back to revision "+good), "not to the broken one in between")
	e.waitBack(good)
	e.Expect(e.running(cluster3)).To(Equal("nginx:1.27 old :80 x2"))
}

func TestRolloutStatusWaitsForAnEditOfTheConfigAlone(t *testing.T) {
	e := shared(t)
	e.apply(hub, fmt.Sprintf(syncedSettings, "old"))
	e.runEverywhere(release("nginx:1.27", 80, 1))
	e.apply(hub, fmt.Sprintf(syncedSettings, "new"))
	e.barkeep("rollout", "status", "web")
	e.Expect(e.running(cluster3)).To(Equal("nginx:1.27 new :80 x1"))
	e.Expect(jsonOf[[]model.Revision](e, "rollout", "history", "web")).To(HaveExactElements(
		HaveField("Changed", BeEmpty()), HaveField("Changed", ConsistOf("ConfigMap/settings"))))
}

func TestAnApprovalIsForOneRevisionAndActsOnce(t *testing.T) {
	e := shared(t)
	first := e.runEverywhere(everywhere)
	awaiting := func(image string) string {
		e.applyBar("web", "clusterSelector: {}\nimage: "+image+"\n"+stages("", "approval: Manual"))
		e.Expect(e.waitReason("web", api.ReasonAwaitingApproval)).To(ContainSubstring("barkeep rollout approve web --namespace " + e.ns))
		return e.bar("web").Status.Rollout.Revision
	}
	second := awaiting("nginx:1.28")
	e.Expect(e.argoHealth(e.bar("web"))).To(Equal("Suspended"))
	e.Expect(e.outcomeOf(2, "rollout", "status", "web", "--watch=false").stdout).To(MatchRegexp(`canary .* 1/1 +Passed\nprod .* 0/2 +approval +AwaitingApproval`))
	e.Expect(e.outcomeOf(2, "rollout", "status", "web", "--timeout=1s").stderr).To(ContainSubstring("unfinished after 1s"))
	e.Expect(e.refusalOf("rollout", "approve", "web", "--revision", first)).To(ContainSubstring("is at revision " + second))
	e.Expect(e.refusalOf("rollout", "approve", "web", e.grantee("barkeep-view"))).To(ContainSubstring("barkeep-edit"))
	e.Expect(e.sent()).To(Equal([]string{second, first, first}))
	e.Expect(e.barkeep("rollout", "approve", "web", e.grantee("barkeep-edit"))).To(ContainSubstring("for stage prod"))
	approval := e.waitReady("web", 3).Annotations[api.AnnotationApprove]

	third := awaiting("nginx:1.29")
	e.Expect(e.sent()).To(Equal([]string{third, second, second}))
	e.barkeep("rollout", "approve", "web")
	e.waitReady("web", 3)

	// Git goes back to the second revision, and its approval comes back with it.
	awaiting("nginx:1.28")
	e.patch(hub, e.bar("web"), "{metadata: {annotations: {barkeep.dev/approve: '"+approval+"'}}, spec: {replicas: 1}}")
	e.waitReason("web", api.ReasonAwaitingApproval)
	e.Expect(e.sent()).To(Equal([]string{second, third, third}))
}

func TestAnOverrideForOneClusterWaitsForNoOtherStage(t *testing.T) {
	e := shared(t)
	e.runEverywhere(everywhere)
	pods := e.podUIDs(cluster1, cluster2)
	e.editBar("web", stages("soak: 24h, approval: Manual", "")+"overrides: [{clusters: [cluster3], image: nginx:1.28}]")
	e.barkeep("rollout", "status", "web", "--timeout", patience.String())
	e.Expect(e.deployment(cluster3, "web").Spec.Template.Spec.Containers[0].Image).To(Equal("nginx:1.28"))
	e.Expect(e.podUIDs(cluster1, cluster2)).To(Equal(pods))
}

func TestTheLastRevisionsHealthDoesNotPassACanaryThatNeverGetsReady(t *testing.T) {
	e := shared(t)
	good := e.runEverywhere(everywhere)
	pods := e.podUIDs(cluster2, cluster3)
	e.editBar("web", "annotations: {sandbox.barkeep.dev/fault: Unready}\n"+stages("", "")+"  progressDeadline: 3s")
	e.Expect(ready(e.waitBack(good)).Message).To(ContainSubstring("canary on cluster1: not healthy within 3s"))
	e.Expect(e.podUIDs(cluster2, cluster3)).To(Equal(pods))
}

func TestACanaryThatTurnsUnhealthyInItsSoakHasFailed(t *testing.T) {
	e := shared(t)
	good := e.runEverywhere(everywhere)
	e.editBar("web", "image: nginx:1.28\n"+stages("soak: 24h", ""))
	e.Expect(e.waitReason("web", api.ReasonSoaking)).To(ContainSubstring("soaks until"))
	e.Expect(e.argoHealth(e.bar("web"))).To(Equal("Progressing"))
	e.Expect(cluster1.SetPodFault(e.ctx, e.ns, e.pods(cluster1)[0].Name, sandbox.PodCrashing)).To(Succeed())
	e.Expect(ready(e.waitBack(good)).Message).To(ContainSubstring("canary on cluster1"))
}

func TestARolloutHaltsAtItsFailureLimitAndCanThenBeUndone(t *testing.T) {
	e := shared(t)
	good := e.runEverywhere(everywhere)
	e.editBar("web", "image: example.com/missing:1\nrollout: {maxConcurrent: 1, maxFailures: 1, onFailure: Halt}")
	e.Expect(e.waitReason("web", api.ReasonHalted)).To(ContainSubstring("cluster1, cluster2: ImagePullBackOff"))
	bad := e.bar("web").Status.Rollout.BlockedRevision
	e.Expect(e.sent()).To(Equal([]string{bad, bad, good}))
	e.Expect(e.refusalOf("rollout", "retry", "web")).To(ContainSubstring("blocked again"))
	e.Expect(e.sent()).To(Equal([]string{bad, bad, good}))

	e.barkeep("rollout", "undo", "web")
	e.waitBack(good)
}

func TestUndoNeedsNoRolloutAndHistoryIsBounded(t *testing.T) {
	e := shared(t)
	first := e.runEverywhere(everywhere)
	e.Expect(e.refusalOf("rollout", "undo", "web")).To(ContainSubstring("no earlier revision"))
	second := e.runEverywhere("clusterSelector: {}\nimage: nginx:1.28")
	e.runEverywhere("clusterSelector: {}\nimage: nginx:1.29")

	e.barkeep("rollout", "undo", "web")
	e.waitBack(second)
	e.barkeep("rollout", "undo", "web", "--to-revision", first)
	e.applyBar("web", "clusterSelector: {}\nimage: nginx:1.29")
	e.Expect(e.waitBack(first).Spec.Image).To(Equal("nginx:1.29"))
	e.Expect(e.deployment(cluster2, "web").Spec.Template.Spec.Containers[0].Image).To(Equal("nginx:1.27"))
	e.barkeep("rollout", "retry", "web")
	good := e.waitReady("web", 3).Status.Rollout.Revision

	for i := range revision.Limit + 2 {
		e.editBar("web", fmt.Sprintf("suspend: true\nimage: nginx:2.%d", i))
		e.waitReason("web", api.ReasonSuspended)
	}
	e.Expect(e.argoHealth(e.bar("web"))).To(Equal("Suspended"))
	e.Eventually(func() []model.Revision { return jsonOf[[]model.Revision](e, "rollout", "history", "web") }).
		Should(And(HaveLen(revision.Limit+1), ContainElement(HaveField("Name", good))))
	e.waitGone(hub, &appsv1.ControllerRevision{ObjectMeta: e.meta("bar.web." + first)})
}

func TestTheStagedExampleTurnsReadyByItself(t *testing.T) {
	e := shared(t)
	e.apply(hub, string(e.shipped("examples/checkout.yaml")))
	e.Expect(jsonOf[model.Progress](e, "rollout", "status", "checkout").Verdict).To(Equal(model.Succeeded))
}

func TestKillingTheHubInMidSoakLosesNothing(t *testing.T) {
	e := alone(t)
	good := e.runEverywhere(everywhere)
	e.editBar("web", "image: nginx:1.28\n"+stages("soak: 1h", "approval: Manual"))
	e.waitReason("web", api.ReasonSoaking)
	e.barkeep("rollout", "approve", "web", "--stage", "prod")
	before := e.bar("web").Status.Rollout

	hub.StopBarkeep()
	// Ageing the Lease saves waiting for it to lapse.
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "barkeep-system", Name: api.LeaderLease}}
	e.patch(hub, lease, "spec: {renewTime: '2020-01-02T03:04:05.000000Z'}")
	e.Expect(e.barkeep("status", "web")).To(And(HavePrefix("WARNING: no hub controller has held the leader Lease"), Not(MatchRegexp(" Compliant +\\S"))))
	e.Expect(hub.StartBarkeep()).To(Succeed())

	// The edit shows when the new leader has looked at the Bar.
	e.editBar("web", "maxRemovals: 1")
	e.waitReason("web", api.ReasonSoaking)
	e.Expect(e.bar("web").Status.Rollout.RolloutState).To(Equal(before.RolloutState))
	e.Expect(e.sent()).To(Equal([]string{before.Revision, good, good}))

	// Nothing but its own timer tells it when the soak, now shorter, is over.
	soak := time.Since(before.SoakingSince.Time).Round(time.Second) + 3*time.Second
	e.editBar("web", stages("soak: "+soak.String(), "approval: Manual"))
	e.waitReady("web", 3)
	e.Expect(work.SentAt(reread(e, e, hub, e.work(cluster2, "web")))).To(BeTemporally(">=", before.SoakingSince.Add(soak)))
}

func TestAnOfflineClusterIsSkippedButAnOfflineCanaryIsNoPass(t *testing.T) {
	e := alone(t)
	e.applyBar("gated", everywhere)
	old := e.runEverywhere(everywhere)
	e.waitReady("gated", 3)
	cluster1.Partition()
	e.waitProblem("web", api.ReasonAgentSilent, "cluster1")
	e.Expect(e.barkeep("status", "web")).To(MatchRegexp(`cluster1 +Unknown .*heard from since`))

	e.editBar("gated", "image: nginx:1.28\n"+stages("", ""))
	e.editBar("web", "image: nginx:1.28\nrollout: {maxConcurrent: 1}")
	e.Expect(e.barkeep("rollout", "status", "web")).To(HaveSuffix("2 of 3 clusters ready, 1 not heard from\n"))
	e.Expect(e.waitReason("gated", api.ReasonStageUnreachable)).To(ContainSubstring("cluster1"))
	e.Expect(reread(e, e, hub, e.work(cluster2, "gated")).Spec.Revision).To(Equal(old))

	e.Expect(cluster1.Heal()).To(Succeed())
	e.waitReady("web", 3)
	e.waitReady("gated", 3)
	e.Expect(e.deployment(cluster1, "web").Spec.Template.Spec.Containers[0].Image).To(Equal("nginx:1.28"))
}
