package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestADaemonSetThatLosesAllItsPodsFailsTheCanary(t *testing.T) {
	e := shared(t)
	good := e.runEverywhere(`workloadKind: DaemonSet
clusterSelector: {}
template: {spec: {containers: [{name: web, image: "exporter:1"}]}}
` + stages("", ""))
	pods, sentAt := e.podUIDs(cluster2, cluster3), e.sentTimes(cluster2, cluster3)

	e.editBar("web", "template: {spec: {nodeSelector: {typo: x}}}")
	e.Expect(ready(e.waitBack(good)).Message).To(ContainSubstring(api.ReasonNoPods))
	e.Expect(e.pods(cluster1)).To(HaveLen(3))
	e.Expect(e.sentTimes(cluster2, cluster3)).To(Equal(sentAt))
	e.Expect(e.podUIDs(cluster2, cluster3)).To(Equal(pods))
}

func TestACanaryWithNoPodsVouchesForNothing(t *testing.T) {
	e := shared(t)
	good := e.runEverywhere(everywhere + "overrides: [{clusters: [cluster1], replicas: 1}]\n" + stages("", ""))
	sentAt := e.sentTimes(cluster2, cluster3)
	e.editBar("web", "overrides: [{clusters: [cluster1], replicas: 0}]")
	e.waitReplicas(cluster1, 0)

	e.editBar("web", "image: example.com/broken:1")
	e.Expect(e.waitReason("web", api.ReasonStageIdle)).To(ContainSubstring("canary"))
	e.Consistently(func() []string { return e.sent()[1:] }, heartbeat).Should(HaveEach(good))

	e.editBar("web", "overrides: [{clusters: [cluster1], replicas: 1}]")
	e.Expect(ready(e.waitBack(good)).Message).To(ContainSubstring("cluster1"))
	e.Expect(e.sentTimes(cluster2, cluster3)).To(Equal(sentAt))
}

func TestARevisionThatRanNoPodCanStillBeRolledBack(t *testing.T) {
	e := shared(t)
	good := e.runEverywhere(everywhere + "replicas: 1\n" + stages("", ""))
	e.editBar("web", "replicas: 0")
	e.waitReady("web", 3)

	e.editBar("web", "image: example.com/broken:1")
	e.waitReady("web", 3)
	e.Expect(e.imagesOn(e, "web", fleet.Spokes...)).To(HaveEach("example.com/broken:1"))
	e.Consistently(func() string { return e.bar("web").Status.Rollout.LastGoodRevision }, heartbeat).Should(Equal(good))

	e.editBar("web", "replicas: 1")
	e.waitBack(good)
	e.Expect(e.imagesOn(e, "web", fleet.Spokes...)).To(HaveEach("nginx:1.27"))
}

// refuseWork makes the hub's API server refuse every change to the BarWork of web for cluster1.
func (e *env) refuseWork() {
	e.t.Helper()
	e.createForTest(hub, `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $NS}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [barkeep.dev]
      apiVersions: ["*"]
      resources: [barworks]
      resourceNames: [bar.$NS.web]
      operations: [UPDATE]
  validations: [{expression: "request.namespace != 'cluster1'", message: this work is frozen}]`)
	e.createForTest(hub, `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $NS}
spec: {policyName: $NS, validationActions: [Deny]}`)
	probe := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"probe": "x"}}}`))
	e.Eventually(func() error {
		return hub.Client.Patch(e.ctx, e.work(cluster1, "web"), probe, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("this work is frozen")))
}

func TestAWorkThatCannotBeWrittenFailsTheRolloutAtItsDeadline(t *testing.T) {
	e := shared(t)
	good := e.runEverywhere(everywhere)
	pods := e.podUIDs(fleet.Spokes...)
	e.refuseWork()

	e.editBar("web", "image: nginx:1.28\nrollout: {maxConcurrent: 1, progressDeadline: 3s}")
	e.Expect(ready(e.waitBack(good)).Message).To(ContainSubstring("cluster1"))
	e.Expect(e.podUIDs(fleet.Spokes...)).To(Equal(pods))
}

func TestAddingARolloutPolicyChangesNoWorkload(t *testing.T) {
	e := shared(t)
	e.runEverywhere(everywhere)
	e.editBar("web", "image: nginx:1.28\noverrides: [{clusters: [cluster3], image: example.com/broken:1}]")
	e.waitProblem("web", api.ReasonCrashLoopBackOff, "cluster3")
	current := e.waitBar("web", func(g Gomega, bar *api.Bar) {
		g.Expect(*bar.Status.Clusters).To(Equal(api.ClusterCounts{Total: 3, Updated: 3, Ready: 2, Failed: 1}))
	}).Status.Rollout.Revision
	pods := e.podUIDs(fleet.Spokes...)

	e.editBar("web", "rollout: {}")
	e.waitBar("web", func(Gomega, *api.Bar) {})
	e.Consistently(e.sent, 2*heartbeat).Should(HaveEach(current))
	e.Expect(ready(e.bar("web")).Reason).To(Equal(api.ReasonClustersFailing))
	e.Expect(e.podUIDs(fleet.Spokes...)).To(Equal(pods))
}
