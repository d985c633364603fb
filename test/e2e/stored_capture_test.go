package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/manifests"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// Every release is captured with the same keys, since all are restored onto one fleet. Each has 32 bytes.
const (
	sampleVersionKey = "a sample version key, not secret"
	sampleAgentKey   = "a sample agent's key, not secret"
	// sampleKeyMade is the name of the agent's key, which says when it was made. It is never due for rotation.
	sampleKeyMade = "22000101T000000.000000Z"
)

// capture runs source.yaml, and stores what comes of it.
func (s *storage) capture() {
	s.Expect(s.dir).NotTo(BeADirectory(), "a release is captured once")
	s.useSampleKeys()
	s.startSource("release", samples(`errors{cluster="cluster1"} 0.05`))
	s.kubectlApply(hub, s.barkeep("grant", s.ns, "--cluster-wide", "--secrets", "--protect", "--export"))
	source, err := os.ReadFile(filepath.Join(storedDir, "source.yaml"))
	s.Expect(err).NotTo(HaveOccurred())
	created := s.tryKubectl(hub, strings.ReplaceAll(string(source), "$FILLER", strings.Repeat("sample-", 4700)), "create", "-f", "-")
	s.Expect(created.status).To(BeZero(), created.stderr)
	for _, name := range []string{"web", "probe", "orders", "wiki", "till", "search", "kiosk", "reports"} {
		s.waitTrusted(name)
	}
	s.patch(cluster1, s.deployment(cluster1, "web"), "metadata: {labels: {added: sample}}")
	s.waitAdditions(cluster1, "metadata.labels.added")
	s.changeOrders()
	s.pruneWiki()
	s.pinTill()
	s.rollSearchBack()
	s.checkCheckout()
	s.holdKioskAndReports()
	s.waitTrusted("wiki")
	s.waitHeartbeats(2) // Reports that change no outcome are written with a delay.
	s.storeAll()
}

func (s *storage) useSampleKeys() {
	versionKey := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "barkeep-system", Name: api.VersionKeyName},
		Immutable:  new(true), Data: map[string][]byte{"key": []byte(sampleVersionKey)},
	}
	s.whileStopped(func() {
		s.Expect(client.IgnoreNotFound(hub.Client.Delete(s.ctx, versionKey))).To(Succeed())
		s.create(hub, versionKey)
		keys := reread(s.env, s, cluster1, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.agentNamespace(), Name: api.AgentKeysName}})
		keys.Data = map[string][]byte{sampleKeyMade: []byte(sampleAgentKey)}
		s.Expect(cluster1.Client.Update(s.ctx, keys)).To(Succeed())
		s.delete(hub, barAgentOf(cluster1)) // It has the earlier key.
	})
}

func (s *storage) agentNamespace() string {
	return reread(s.env, s, hub, barkeepAddonOf(cluster1.Name)).Status.Namespace
}

// waitTrusted waits until a Bar is ready, and its revision is the last good one.
func (s *storage) waitTrusted(name string) {
	s.waitReady(name, 1)
	s.waitBar(name, func(g Gomega, bar *api.Bar) {
		g.Expect(bar.Status.Rollout.LastGoodRevision).To(Equal(bar.Status.Rollout.SpecRevision))
	})
}

// changeWork waits until an action has changed a Bar's work, and the cluster is healthy on that.
func (s *storage) changeWork(name string, action func()) {
	before := reread(s.env, s, hub, s.work(cluster1, name)).Spec.Hash
	action()
	s.Eventually(func(g Gomega) api.WorkStatus { return reread(s.env, g, hub, s.work(cluster1, name)).Status }).
		Should(And(HaveField("Hash", Not(Equal(before))), HaveField("Outcome", api.OutcomeHealthy)), name)
	s.waitTrusted(name)
}

func (s *storage) changeOrders() {
	s.changeWork("orders", func() { s.patch(hub, s.secret("db"), "stringData: {password: sample-second}") })
	s.changeWork("orders", func() { s.barkeep("rollout", "restart", "orders") })
	s.changeWork("orders", func() { s.patch(hub, s.secret("licence"), "metadata: {labels: {barkeep.dev/sync: 'false'}}") })
}

func (s *storage) pruneWiki() {
	s.patch(hub, &corev1.ConfigMap{ObjectMeta: s.meta("wiki-manifests")}, "data: {claim.yaml: null}")
	s.Eventually(func(g Gomega) any { return reread(s.env, g, hub, s.work(cluster1, "wiki")).Status.Kept }).Should(HaveLen(1))
}

func (s *storage) pinTill() {
	s.changeWork("till", func() { s.editBar("till", "image: till:2") })
	s.barkeep("rollout", "pin", "till", "--cluster", cluster1.Name, "--reason", "stock-taking")
	s.editBar("till", "image: till:3")
	s.waitProblem("till", api.ReasonPinned, cluster1.Name)
}

func (s *storage) rollSearchBack() {
	waitFailures := func(count int) {
		s.waitBar("search", func(g Gomega, bar *api.Bar) {
			other := func(r api.Record) bool { return r.Action != api.ActionFail }
			g.Expect(slices.DeleteFunc(bar.Status.Rollout.Records, other)).To(HaveLen(count))
			g.Expect(ready(bar).Reason).To(Equal(api.ReasonRolledBack))
			g.Expect(bar.Status.Summary).To(Equal("1/1"))
		})
	}
	s.changeWork("search", func() { s.editBar("search", "replicas: 2") })
	s.editBar("search", "image: example.com/broken:1")
	waitFailures(1)
	s.barkeep("rollout", "retry", "search")
	waitFailures(2)
}

func (s *storage) checkCheckout() {
	s.waitReason("checkout", api.ReasonAwaitingApproval)
	s.barkeep("rollout", "approve", "checkout", "--stage", "canary")
	s.waitBar("checkout", func(g Gomega, bar *api.Bar) {
		g.Expect(bar.Status.Rollout.Stage).To(Equal("prod"))
		g.Expect(ready(bar).Reason).To(Equal(api.ReasonAwaitingApproval))
	})
}

func (s *storage) holdKioskAndReports() {
	s.editBar("kiosk", `freezes: [{from: "2000-01-01T00:00:00Z", until: "2200-01-01T00:00:00Z"}]`)
	s.waitReady("kiosk", 1)
	s.patch(hub, s.secret("door"), "stringData: {code: sample-second}")
	s.waitBar("kiosk", func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.Clusters.AwaitingWindow).To(BeEquivalentTo(1)) })
	s.editBar("reports", "image: reports:2\ndependsOn: [{name: orders, version: '8'}]")
	s.waitBar("reports", func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.Clusters.AwaitingDependency).To(BeEquivalentTo(1)) })
}

// storeAll writes a file for each cluster. Owners come before what refers to their UIDs.
func (s *storage) storeAll() {
	ofNamespace := " -A -l " + api.LabelNamespace + "=" + s.ns
	s.Eventually(func() string {
		return s.mustKubectl(hub, strings.Fields("get barworks -o jsonpath={.items[*].status.outcome}"+ofNamespace+","+api.LabelIngress)...)
	}).Should(BeEquivalentTo(api.OutcomeHealthy))
	s.Expect(os.Mkdir(s.dir, 0o755)).To(Succeed())
	s.store(hub,
		"secret/"+api.VersionKeyName+" -n barkeep-system", "baragents -n "+cluster1.Name,
		"bargrant/$NS rolebinding/"+api.SecretReaderRole, "configmaps -l "+api.LabelSync, "secrets",
		"bars,controllerrevisions,ingresses", "barworks"+ofNamespace,
		"validatingadmissionpolicybinding/"+api.ProtectionBinding(s.ns))
	s.store(cluster1,
		"secret/"+api.AgentKeysName+" -n "+s.agentNamespace(),
		"namespace/$NS namespace/$NS-extra clusterrole/$NS crd/pages.$NS.example.com",
		"secrets,persistentvolumeclaims,ingresses", "secrets,pages.$NS.example.com -n $NS-extra",
		"configmaps,serviceaccounts,roles,services,poddisruptionbudgets,jobs,deployments,daemonsets,statefulsets -l "+api.LabelBar,
		"appliedbars"+ofNamespace)
}

// store writes what some arguments of `kubectl get` find.
func (s *storage) store(c *sandbox.Cluster, queries ...string) {
	out := "# Captured from " + manifests.Release + ". DO NOT EDIT. Every key and password in it is a sample.\n"
	for _, query := range queries {
		printed := s.mustKubectl(c, strings.Fields("get -o json --show-managed-fields "+s.expand(query))...)
		found, err := runtime.Decode(unstructured.UnstructuredJSONScheme, []byte(printed))
		s.Expect(err).NotTo(HaveOccurred())
		list, ok := found.(*unstructured.UnstructuredList)
		if !ok {
			list = &unstructured.UnstructuredList{Items: []unstructured.Unstructured{*found.(*unstructured.Unstructured)}}
		}
		for _, obj := range list.Items {
			if obj.GetGeneration() > 1 {
				s.Expect(spareFields).To(HaveKey(obj.GetKind()), "it could not be restored with its generation")
			}
			dropAssigned(&obj)
			data, err := yaml.Marshal(obj.Object)
			s.Expect(err).NotTo(HaveOccurred())
			out += "---\n" + string(data)
		}
	}
	s.Expect(os.WriteFile(filepath.Join(s.dir, c.Name+".yaml"), []byte(out), 0o644)).To(Succeed())
}

// dropAssigned removes what an API server has assigned, and another would refuse.
func dropAssigned(obj *unstructured.Unstructured) {
	obj.SetResourceVersion("")
	switch obj.GetKind() {
	case "Service":
		unstructured.RemoveNestedField(obj.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(obj.Object, "spec", "clusterIPs")
	case "Job":
		unstructured.RemoveNestedField(obj.Object, "spec", "selector")
		for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid"} {
			unstructured.RemoveNestedField(obj.Object, "spec", "template", "metadata", "labels", label)
		}
	}
}
