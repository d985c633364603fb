package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

func TestOverridesVaryByClusterAndFailOnlyWhereTheyApply(t *testing.T) {
	e := shared(t)
	e.applyBar("web", `clusterSelector: {}
replicas: 2
template:
  spec:
    initContainers: [{name: setup, image: "localhost:5000/setup:1"}]
    containers: [{name: web, image: "nginx:1.27", env: [{name: KEPT, value: "yes"}]}]
resources:
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
overrides:
- {clusterSelector: {matchLabels: {size: small}}, replicas: 3, image: "nginx:1.27-alpine"}
- clusters: [cluster3]
  replicas: 1
  registries: [{source: docker.io, mirror: mirror.example}, {source: "localhost:5000", mirror: mirror.example/local}]
- clusterSelector: {matchLabels: {ring: canary}}
  template: {spec: {containers: [{name: web, env: [{name: RING, value: canary}]}]}}
  resources: [{kind: Service, metadata: {name: web}, spec: {sessionAffinity: ClientIP}}]
- clusterSelector: {matchLabels: {$NS: typo}}
  template: {spec: {containers: [{name: wbe, args: [-v]}]}}`)
	e.waitReady("web", 3)
	canary, plain, small := e.deployment(cluster1, "web").Spec, e.deployment(cluster2, "web").Spec, e.deployment(cluster3, "web").Spec
	e.Expect([]int32{*canary.Replicas, *plain.Replicas, *small.Replicas}).To(Equal([]int32{2, 2, 1}))
	e.Expect(canary.Template.Spec.Containers[0].Env).To(ConsistOf(HaveField("Name", "KEPT"), HaveField("Name", "RING")))
	e.Expect(plain.Template.Spec.Containers[0].Env).To(HaveLen(1))
	e.Expect(small.Template.Spec.Containers[0].Image).To(Equal("mirror.example/library/nginx:1.27-alpine"))
	e.Expect(small.Template.Spec.InitContainers[0].Image).To(Equal("mirror.example/local/setup:1"))
	e.Expect(get[corev1.Service](e, e, cluster1, "web").Spec.SessionAffinity).To(Equal(corev1.ServiceAffinityClientIP))
	e.Expect(get[corev1.Service](e, e, cluster2, "web").Spec.SessionAffinity).To(Equal(corev1.ServiceAffinityNone))

	t.Log("A cluster that comes to match a bad override keeps what it has, while the others move on.")
	pods := e.podUIDs(cluster2)
	e.label("typo", cluster2)
	e.Expect(e.waitProblem("web", api.ReasonOverrideFailed, "cluster2")).To(ContainSubstring(`"wbe"`))
	e.editBar("web", "labels: {release: next}")
	e.Eventually(func(g Gomega) {
		g.Expect(get[api.Bar](e, g, hub, "web").Status.Clusters).To(HaveValue(Equal(api.ClusterCounts{Total: 3, Updated: 2, Ready: 2, Failed: 1})))
	}).Should(Succeed())
	e.Expect(e.deployment(cluster1, "web").Labels).To(HaveKey("release"))
	e.Expect(e.deployment(cluster2, "web").Labels).NotTo(HaveKey("release"))
	e.label("", cluster2)
	e.waitReady("web", 3)
	e.Expect(e.podUIDs(cluster2)).To(Equal(pods))
}

func TestLikelyTyposThatBreakNoPodArePointedOut(t *testing.T) {
	e := shared(t)
	e.label("in", cluster1)
	manifest := barManifest("web", `clusterSelector: {matchLabels: {$NS: in}}
template: {spec: {containers: [{name: web, image: "nginx:1.27", ports: [{name: http, containerPort: 80}]}]}}
resources: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80, targetPort: htpp}]}}]
overrides: [{clusters: [clutser1], replicas: 2}]`)
	e.Expect(e.pipe(manifest, "diff", "-f", "-").stdout).To(ContainSubstring("no container declares port htpp of Service web"))
	e.kubectlApply(hub, manifest)
	e.waitReady("web", 1)
	e.Expect(e.barkeep("status", "web")).To(And(MatchRegexp("Idle overrides: +clutser1 "), MatchRegexp("Stray ports: +htpp of Service web ")))

	e.kubectlApply(hub, strings.NewReplacer("htpp", "http", "clutser1", "cluster1").Replace(manifest))
	e.waitReady("web", 1)
	e.Expect(e.barkeep("status", "web")).NotTo(MatchRegexp("Idle overrides|Stray ports"))
}

// configured refers to a ConfigMap in each way that a pod can, and to one that is not synced.
const configured = `clusterSelector: {matchLabels: {$NS: in}}
template:
  spec:
    initContainers: [{name: setup, image: busybox, envFrom: [{configMapRef: {name: init}}]}]
    containers:
    - name: web
      image: nginx:1.27
      env: [{name: KEY, valueFrom: {configMapKeyRef: {name: env, key: key}}}]
      envFrom: [{configMapRef: {name: env-from}}, {configMapRef: {name: local}}]
    volumes:
    - {name: plain, configMap: {name: volume}}
    - {name: projected, projected: {sources: [{configMap: {name: projected}}]}}`

func syncedConfig(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {barkeep.dev/sync: 'true'}}, data: {key: %s}}", name, value)
}

// runConfigured runs the Bar web from configured. Each ConfigMap's key holds its name.
func (e *env) runConfigured(c *sandbox.Cluster) {
	e.t.Helper()
	for _, name := range []string{"init", "env", "env-from", "volume", "projected", "unused"} {
		e.apply(hub, syncedConfig(name, name))
	}
	e.apply(hub, "{apiVersion: v1, kind: ConfigMap, metadata: {name: local}, data: {key: local}}")
	e.runOn(configured, c)
}

// waitConfig waits until web's copies on a cluster hold exactly these values, and it is ready with them.
func (e *env) waitConfig(c *sandbox.Cluster, values ...string) {
	e.t.Helper()
	var copies corev1.ConfigMapList
	e.Eventually(func(g Gomega) (have []string) {
		g.Expect(c.Client.List(e.ctx, &copies, client.InNamespace(e.ns), client.MatchingLabels{api.LabelBar: "web"})).To(Succeed())
		for _, cm := range copies.Items {
			g.Expect(cm.Immutable).To(HaveValue(BeTrue()))
			have = append(have, cm.Data["key"]+string(cm.BinaryData["blob"]))
		}
		return have
	}).Should(ConsistOf(values))
	e.waitReady("web", 1)
	want := []string{"local"}
	for _, cm := range copies.Items {
		want = append(want, cm.Name)
	}
	var have []string
	for _, name := range kinds.ConfigMapRefs(&e.deployment(c, "web").Spec.Template.Spec) {
		have = append(have, *name)
	}
	e.Expect(have).To(ContainElements(want))
}

func TestEachRealConfigChangeRestartsPodsOnce(t *testing.T) {
	e := shared(t)
	e.runConfigured(cluster2)
	e.waitConfig(cluster2, "init", "env", "env-from", "volume", "projected")
	e.expectRollouts(cluster2, "web", 1)

	t.Log("Neither metadata nor a ConfigMap that is unused or unlabelled counts; binaryData does. The old copy goes.")
	e.patch(hub, &corev1.ConfigMap{ObjectMeta: e.meta("env")}, "metadata: {labels: {team: a}, annotations: {note: b}}")
	e.patch(hub, &corev1.ConfigMap{ObjectMeta: e.meta("local")}, "data: {key: edited}")
	e.apply(hub, syncedConfig("unused", "edited"))
	e.patch(hub, &corev1.ConfigMap{ObjectMeta: e.meta("volume")}, "binaryData: {blob: /w==}")
	e.waitConfig(cluster2, "init", "env", "env-from", "volume\xff", "projected")
	e.expectRollouts(cluster2, "web", 2)

	t.Log("A ConfigMap that vanishes stalls the Bar on what it has.")
	pods := e.podUIDs(cluster2)
	e.delete(hub, &corev1.ConfigMap{ObjectMeta: e.meta("init")})
	e.Expect(e.waitReason("web", api.ReasonConfigMapMissing)).To(ContainSubstring("ConfigMap init"))
	e.apply(hub, syncedConfig("init", "init"))
	e.waitConfig(cluster2, "init", "env", "env-from", "volume\xff", "projected")
	e.Expect(e.podUIDs(cluster2)).To(Equal(pods))

	t.Log("An old copy stays for as long as a pod needs it.")
	e.editBar("web", "overrides: [{clusters: [cluster2], image: example.com/missing:1}]")
	e.apply(hub, syncedConfig("env", "new"))
	e.waitProblem("web", api.ReasonImagePullBackOff, "cluster2")
	for _, pod := range e.pods(cluster2) {
		get[corev1.ConfigMap](e, e, cluster2, pod.Spec.Containers[0].Env[0].ValueFrom.ConfigMapKeyRef.Name)
	}
	e.editBar("web", "overrides: null")
	e.waitConfig(cluster2, "init", "new", "env-from", "volume\xff", "projected")
}

func TestAHubRestartRestartsNoPodAndMissesNoConfigChange(t *testing.T) {
	e := alone(t)
	e.apply(hub, syncedConfig("steady", "same"))
	e.runConfigured(cluster2)
	e.applyBar("steady", "clusterSelector: {matchLabels: {$NS: in}}\n"+
		"template: {spec: {containers: [{name: a, image: nginx, envFrom: [{configMapRef: {name: steady}}]}]}}")
	e.waitReady("steady", 1)

	hub.StopBarkeep()
	e.apply(hub, syncedConfig("projected", "edited"))
	e.editBar("steady", "replicas: 1") // Its status then shows that the new hub has looked at it.
	e.Expect(hub.StartBarkeep()).To(Succeed())
	e.waitConfig(cluster2, "init", "env", "env-from", "volume", "edited")
	e.waitReady("steady", 1)
	e.expectRollouts(cluster2, "web", 2)
	e.expectRollouts(cluster2, "steady", 1)
}

func TestTheShopExampleRuns(t *testing.T) {
	e := shared(t)
	e.mustKubectl(hub, "apply", "-f", "../../manifests/examples/shop.yaml")
	e.waitReady("shop", 3)
	e.Expect(e.deployment(cluster3, "shop").Spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
	e.Eventually(func(g Gomega) { get[networkingv1.Ingress](e, g, cluster1, "shop-barkeep") }).Should(Succeed())
	e.Expect(e.barkeep("diff", "-f", "../../manifests/examples/shop.yaml")).To(BeEmpty())
}
