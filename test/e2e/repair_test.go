package e2e

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/spoke/objects"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`

	// withCompanions is a Bar with one companion of each kind, and no clusters yet.
	withCompanions = `image: nginx:1.27
resources:
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {mode: fast}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 1}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {podSelector: {}}}
- ` + autoscaler + "\n"
)

// tamper changes an object with a JSON patch, as a person with kubectl would.
func (e *env) tamper(c *sandbox.Cluster, obj client.Object, operations string) {
	e.t.Helper()
	patch := client.RawPatch(types.JSONPatchType, []byte("["+operations+"]"))
	e.Expect(c.Client.Patch(e.ctx, obj, patch, client.FieldOwner("meddler"))).To(Succeed())
}

func setOp(path, value string) string {
	return fmt.Sprintf(`{"op": "replace", "path": %q, "value": %s}`, path, value)
}

// scale sets a Deployment's count as an autoscaler does.
func (e *env) scale(c *sandbox.Cluster, replicas int32) {
	e.t.Helper()
	scale := &autoscalingv1.Scale{ObjectMeta: e.meta("web"), Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
	_, err := c.Clientset.AppsV1().Deployments(e.ns).UpdateScale(e.ctx, "web", scale, metav1.UpdateOptions{FieldManager: "scaler"})
	e.Expect(err).NotTo(HaveOccurred())
}

func (e *env) waitReplicas(c *sandbox.Cluster, want int32) {
	e.t.Helper()
	e.waitDeployment(c, "web", func(g Gomega, d *appsv1.Deployment) {
		g.Expect([]int32{*d.Spec.Replicas, d.Status.Replicas, d.Status.AvailableReplicas}).To(HaveEach(want))
	})
}

func TestEveryKindIsRestoredAfterDeletionOrLosingItsLabel(t *testing.T) {
	e := shared(t)
	e.runOn(withCompanions+"clusterSelector: {matchLabels: {$NS: in}}", cluster1)
	e.applyBar("nodes", picked+"workloadKind: DaemonSet")
	e.waitReady("nodes", 1)

	m := e.meta("web")
	for _, obj := range []client.Object{
		&appsv1.Deployment{ObjectMeta: m}, &appsv1.DaemonSet{ObjectMeta: e.meta("nodes")},
		&corev1.Service{ObjectMeta: m}, &corev1.ServiceAccount{ObjectMeta: m}, &corev1.ConfigMap{ObjectMeta: m},
		&policyv1.PodDisruptionBudget{ObjectMeta: m}, &networkingv1.NetworkPolicy{ObjectMeta: m}, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: m},
	} {
		e.expectRestored(cluster1, obj)
		e.tamper(cluster1, obj, `{"op": "remove", "path": "/metadata/labels/barkeep.dev~1bar"}`)
		e.Eventually(func(g Gomega) map[string]string { return reread(e, g, cluster1, obj).GetLabels() }).
			Should(HaveKeyWithValue(api.LabelBar, obj.GetName()), "%T", obj)
	}
	e.waitReady("web", 1)
	e.waitReady("nodes", 1)

	t.Log("Companions that leave the Bar leave the cluster")
	e.editBar("web", "resources: null")
	e.waitGone(cluster1, &corev1.Service{ObjectMeta: m})
	e.waitGone(cluster1, &corev1.ConfigMap{ObjectMeta: m})

	t.Log("So is the whole namespace restored")
	e.expectRestored(cluster1, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}})
	e.waitReplicas(cluster1, 1)
}

func TestEditsAreUndoneEvenIfTheyClashWithWhatTheyReplaced(t *testing.T) {
	e := shared(t)
	e.runOn(`clusterSelector: {matchLabels: {$NS: in}}
replicas: 2
template:
  spec:
    volumes: [{name: data, emptyDir: {}}]
    containers:
    - name: web
      image: nginx:1.27
      env: [{name: MODE, value: fast}]
      volumeMounts: [{name: data, mountPath: /data}]
      readinessProbe: {httpGet: {port: 80}}
resources:
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {mode: fast}}`, cluster2)
	e.apply(cluster2, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {
  volumes: [{name: certs, emptyDir: {}}], containers: [{name: proxy, image: "proxy:1", volumeMounts: [{name: certs, mountPath: /certs}]}]}}}}`)

	const pod, container = "/spec/template/spec", "/spec/template/spec/containers/0"
	want := e.deployment(cluster2, "web").Spec
	for _, edit := range []string{
		setOp("/spec/replicas", "0"),
		setOp(container+"/image", `"other:1"`),
		`{"op": "remove", "path": "` + container + `/env"}`,
		setOp(container+"/env/0", `{"name": "MODE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}`),
		setOp(container+"/readinessProbe", `{"exec": {"command": ["true"]}}`),
		setOp(pod+"/volumes/0", `{"name": "data", "secret": {"secretName": "other"}}`),
	} {
		e.tamper(cluster2, &appsv1.Deployment{ObjectMeta: e.meta("web")}, edit)
		e.waitDeployment(cluster2, "web", func(g Gomega, d *appsv1.Deployment) { g.Expect(d.Spec).To(BeComparableTo(want), edit) })
	}

	service := get[corev1.Service](e, e, cluster2, "web")
	e.tamper(cluster2, service.DeepCopy(), setOp("/spec/ports/0/port", "81"))
	e.tamper(cluster2, &corev1.ConfigMap{ObjectMeta: e.meta("web")}, setOp("/data/mode", `"slow"`))
	e.Eventually(func(g Gomega) {
		g.Expect(get[corev1.Service](e, g, cluster2, "web").Spec).To(Equal(service.Spec))
		g.Expect(get[corev1.ConfigMap](e, g, cluster2, "web").Data).To(HaveKeyWithValue("mode", "fast"))
		status := reread(e, g, hub, e.work(cluster2, "web")).Status
		g.Expect(status.Repairs).To(BeNumerically(">=", 8))
		g.Expect(status.Reason).To(Equal(api.ReasonAdditions), "the sidecar stands, and edits of different fields make no rival")
	}).Should(Succeed())

	e.applyBar("nodes", picked+"workloadKind: DaemonSet")
	e.waitReady("nodes", 1)
	e.tamper(cluster2, &appsv1.DaemonSet{ObjectMeta: e.meta("nodes")}, setOp(container+"/image", `"other:1"`))
	e.Eventually(func(g Gomega) string {
		return get[appsv1.DaemonSet](e, g, cluster2, "nodes").Spec.Template.Spec.Containers[0].Image
	}).Should(Equal("nginx:1.27"))
}

func TestFieldsThatTheBarDoesNotSetStand(t *testing.T) {
	e := shared(t)
	e.runOn(picked, cluster3)
	e.apply(cluster3, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {team: a}},
  spec: {template: {spec: {containers: [{name: proxy, image: "proxy:1"}]}}}}`)
	e.mustKubectl(cluster3, "rollout", "restart", "deployment/web")
	e.scale(cluster3, 2)

	e.editBar("web", "image: nginx:1.28")
	e.waitReady("web", 1)
	d := e.deployment(cluster3, "web")
	e.Expect(d.Labels).To(HaveKeyWithValue("team", "a"))
	e.Expect(d.Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
	e.Expect(d.Spec.Template.Annotations).To(HaveKey("kubectl.kubernetes.io/restartedAt"))
	e.Expect(d.Spec.Template.Spec.Containers).To(ConsistOf(HaveField("Image", "nginx:1.28"), HaveField("Image", "proxy:1")))
	e.Expect(reread(e, e, hub, e.work(cluster3, "web")).Status.Repairs).To(BeZero())
}

func TestReplicasAreHandedOverWithNoDip(t *testing.T) {
	for name, handOver := range map[string]func(*env){
		"to the Bar's own autoscaler": func(e *env) { e.editBar("web", "resources: ["+autoscaler+"]") },
		"to nobody in particular":     func(e *env) { e.editBar("web", "replicas: null") },
		"to the cluster's autoscaler": func(e *env) {
			before := e.deployment(cluster1, "web").Annotations[api.AnnotationHash]
			e.apply(cluster1, autoscaler)
			e.waitDeployment(cluster1, "web", func(g Gomega, d *appsv1.Deployment) { g.Expect(d.Annotations[api.AnnotationHash]).NotTo(Equal(before)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := shared(t)
			e.runOn(picked+"replicas: 3", cluster1)
			pods := e.podUIDs(cluster1)

			handOver(e)
			e.waitReady("web", 1)
			e.Expect(e.podUIDs(cluster1)).To(Equal(pods))
			e.scale(cluster1, 4)
			e.editBar("web", "minReadySeconds: 1")
			e.waitReady("web", 1)
			e.waitReplicas(cluster1, 4)
			e.Expect(e.podUIDs(cluster1)).To(ContainElements(pods))

			t.Log("With no autoscaler the Bar's count is enforced again")
			e.editBar("web", "replicas: 2\nresources: null")
			e.Expect(client.IgnoreNotFound(cluster1.Client.Delete(e.ctx, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: e.meta("web")}))).To(Succeed())
			e.waitReplicas(cluster1, 2)
		})
	}
}

func TestTheStrategyChangesToRecreateAndBackWithNoRestart(t *testing.T) {
	e := shared(t)
	e.runOn(picked, cluster2)
	pods := e.podUIDs(cluster2)
	for _, step := range [][2]string{
		{"{type: Recreate}", "Recreate"}, {"null", "RollingUpdate"},
		{"{rollingUpdate: {maxSurge: 2}}", "RollingUpdate"}, {"{type: Recreate, rollingUpdate: null}", "Recreate"},
		{"{type: null, rollingUpdate: {maxSurge: 2}}", "RollingUpdate"},
	} {
		e.editBar("web", "updateStrategy: "+step[0])
		e.waitReady("web", 1)
		e.Expect(e.deployment(cluster2, "web").Spec.Strategy.Type).To(BeEquivalentTo(step[1]), step[0])
	}
	e.Expect(e.podUIDs(cluster2)).To(Equal(pods))
}

func TestARivalWriterIsNamedAndRepairedLessOften(t *testing.T) {
	e := shared(t)
	e.runOn(picked+"labels: {tier: front}", cluster3)
	undo := func() {
		e.tamper(cluster3, &appsv1.Deployment{ObjectMeta: e.meta("web")}, setOp("/metadata/labels/tier", `"back"`))
	}
	e.Eventually(func() string { undo(); return ready(e.bar("web")).Message }).
		Should(And(ContainSubstring(api.ReasonRivalWriter), ContainSubstring("meddler"), ContainSubstring("metadata.labels.tier")))

	repairs := func() int32 { return reread(e, e, cluster3, e.appliedBar("web")).Status.Repairs }
	before := repairs()
	e.Consistently(func() int32 { undo(); return repairs() }, 2*time.Second).Should(BeNumerically("<=", before+3))

	e.editBar("web", "labels: null")
	e.waitReady("web", 1)
}

func TestPausedUntilLiftsEnforcementAndShowsOnTheHub(t *testing.T) {
	e := shared(t)
	e.runOn(picked+"replicas: 1", cluster1)
	pause := func(until string) {
		e.patch(cluster1, e.appliedBar("web"), "metadata: {annotations: {barkeep.dev/paused-until: '"+until+"'}}")
	}

	pause("2999-01-01T00:00:00Z")
	e.Expect(e.waitProblem("web", api.ReasonPaused, "cluster1")).To(ContainSubstring("2999"))
	e.Expect(e.bar("web").Status.Compliant).To(Equal(api.NonCompliant))
	e.scale(cluster1, 2)
	e.waitReplicas(cluster1, 2)

	pause("tomorrow")
	e.waitBar("web", func(g Gomega, bar *api.Bar) { g.Expect(ready(bar).Message).To(ContainSubstring(`"tomorrow"`)) })
	e.waitReplicas(cluster1, 2)

	pause(time.Now().Add(2 * time.Second).Format(time.RFC3339))
	e.waitReplicas(cluster1, 1)
	e.waitReady("web", 1)
}

func TestAnObjectThatMissedTheInventoryIsStillPruned(t *testing.T) {
	e := shared(t)
	e.runOn(picked+"resources: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}]", cluster1)
	// As after a crash between creating the objects and listing them. The pause keeps it that way.
	e.patch(cluster1, e.appliedBar("web"), "metadata: {annotations: {barkeep.dev/paused-until: '2999-01-01T00:00:00Z'}}")
	e.Eventually(func(g Gomega) {
		g.Expect(reread(e, g, cluster1, e.appliedBar("web")).Status.Reason).To(Equal(api.ReasonPaused))
	}).Should(Succeed())
	e.mustKubectl(cluster1, "patch", "appliedbar", e.appliedBar("web").Name, "--subresource=status", "--type=merge", `--patch={"status":{"inventory":null}}`)
	pods := e.podUIDs(cluster1)

	e.editBar("web", "resources: null")
	e.Eventually(func(g Gomega) {
		g.Expect(reread(e, g, cluster1, e.appliedBar("web")).Spec.Manifests).To(HaveLen(1))
	}).Should(Succeed())
	e.patch(cluster1, e.appliedBar("web"), "metadata: {annotations: null}")
	e.waitGone(cluster1, &corev1.Service{ObjectMeta: e.meta("web")})
	e.waitReady("web", 1)
	e.Expect(e.podUIDs(cluster1)).To(Equal(pods))
}

func TestWhatWasNeverCreatedLeavesTheInventory(t *testing.T) {
	e := shared(t)
	e.runOn(picked+"replicas: 1", cluster1)
	e.patch(cluster1, e.appliedBar("web"), "metadata: {annotations: {barkeep.dev/paused-until: '2999-01-01T00:00:00Z'}}")
	e.waitProblem("web", api.ReasonPaused, "cluster1")
	for i, name := range []string{"first", "second"} {
		e.editBar("web", "resources: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: "+name+"}}]")
		e.Eventually(func(g Gomega) {
			status := reread(e, g, cluster1, e.appliedBar("web")).Status
			g.Expect(status.ObservedGeneration).To(BeEquivalentTo(i + 2))
			g.Expect(status.Inventory).To(HaveExactElements(HaveField("Kind", "Deployment")))
		}).Should(Succeed())
	}
}

func TestSomeoneElsesObjectIsReportedAndLeftAlone(t *testing.T) {
	e := shared(t)
	e.create(cluster2, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}})
	e.apply(cluster2, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: theirs}},
  template: {metadata: {labels: {app: theirs}}, spec: {containers: [{name: web, image: "theirs:1"}]}}}}`)

	e.applyBar("web", web)
	e.Expect(e.waitProblem("web", api.ReasonConflict, "cluster2")).To(And(ContainSubstring("Deployment/web"), ContainSubstring("Adopt")))
	e.waitBar("web", func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.Summary).To(Equal("2/3")) })
	e.delete(hub, e.bar("web"))
	e.waitGone(hub, &api.Bar{ObjectMeta: e.meta("web")})
	theirs := e.deployment(cluster2, "web")
	e.Expect(theirs.Generation).To(BeEquivalentTo(1))

	e.applyBar("web", web)
	e.waitProblem("web", api.ReasonConflict, "cluster2")
	e.delete(cluster2, theirs)
	e.waitReady("web", 3)
}

// The agent does not read an object that it has seen go, so it relies on the API server for this.
func TestRestoringADeletedObjectLeavesItsSuccessorAlone(t *testing.T) {
	e := shared(t)
	e.Expect(client.IgnoreAlreadyExists(cluster1.Client.Create(e.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}}))).To(Succeed())
	ours := fmt.Appendf(nil, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"web","namespace":%q},"data":{"mode":"ours"}}`, e.ns)
	manifests, err := objects.Parse(&api.WorkSpec{
		Source:    api.Source{Kind: api.SourceBar, Namespace: e.ns, Name: "web"},
		Manifests: []api.Manifest{{RawExtension: runtime.RawExtension{Raw: ours}}},
	})
	e.Expect(err).NotTo(HaveOccurred())
	agent := &objects.Cluster{Cache: fake.NewFakeClient(), Client: client.WithFieldOwner(cluster1.Client, api.FieldManager)}
	restore := func() *objects.Item {
		item := agent.AfterDeletion(e.ctx, manifests[0], api.InventoryEntry{UID: "deleted", Hash: manifests[0].Hash})
		e.Expect(item).NotTo(BeNil())
		e.Expect(agent.Apply(e.ctx, item, "")).Error().NotTo(HaveOccurred())
		return item
	}

	successor := &corev1.ConfigMap{ObjectMeta: e.meta("web"), Data: map[string]string{"other": "theirs"}}
	e.Expect(cluster1.Client.Create(e.ctx, successor)).To(Succeed())
	version := successor.ResourceVersion
	e.Expect(restore().StillThere()).To(BeTrue())
	e.Expect(reread(e, e, cluster1, successor).GetResourceVersion()).To(Equal(version))

	e.Expect(cluster1.Client.Delete(e.ctx, successor)).To(Succeed())
	e.Expect(restore().StillThere()).To(BeFalse())
	e.Expect(reread(e, e, cluster1, successor)).To(HaveField("Data", Equal(map[string]string{"mode": "ours"})))
}
