package e2e

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	// pickedPod is a Bar that ends where its pod's spec begins.
	pickedPod = "clusterSelector: {matchLabels: {$NS: in}}\ntemplate:\n  spec: "
	denyAll   = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {podSelector: {}}}"
	allowAll  = `{"op": "add", "path": "/spec/ingress", "value": [{}]}`
	addSpy    = `{"op": "add", "path": "/spec/template/spec/containers/-",
  "value": {"name": "spy", "image": "spy:1", "securityContext": {"runAsUser": 0}}}`
)

// waitReport waits until the Bar web's status for a cluster is about its latest spec, and passes a check.
func (e *env) waitReport(c *sandbox.Cluster, check func(Gomega, api.WorkStatus)) {
	e.t.Helper()
	e.Eventually(func(g Gomega) {
		work := reread(e, g, hub, e.work(c, "web"))
		g.Expect(work.Status.ObservedGeneration).To(Equal(work.Generation))
		check(g, work.Status)
	}).Should(Succeed())
}

// waitAdditions waits until the Bar web is healthy on a cluster with exactly these paths added.
func (e *env) waitAdditions(c *sandbox.Cluster, paths ...string) {
	e.t.Helper()
	e.waitReport(c, func(g Gomega, status api.WorkStatus) {
		var have []string
		for _, a := range status.Additions {
			have = append(have, a.Path)
		}
		g.Expect(have).To(ConsistOf(paths))
		g.Expect(status.Outcome).To(Equal(api.OutcomeHealthy))
		g.Expect(status.Reason == api.ReasonAdditions).To(Equal(len(paths) > 0), status.Reason)
	})
}

func (e *env) waitWebImage(c *sandbox.Cluster, image string) {
	e.t.Helper()
	e.waitDeployment(c, "web", func(g Gomega, d *appsv1.Deployment) {
		g.Expect(d.Spec.Template.Spec.Containers[0].Image).To(Equal(image))
	})
}

func TestARepairTakesOutWhatTheSameWriteBroughtIn(t *testing.T) {
	e := shared(t)
	e.runOn(pickedPod+`{volumes: [{name: data, emptyDir: {}}], containers: [
    {name: web, image: "nginx:1.27", args: [--old], env: [{name: OLD, value: "1"}], securityContext: {runAsUser: 1}},
    {name: sidecar, image: "sidecar:1"}]}`, cluster1)
	e.applyBar("web", pickedPod+`{containers: [{name: web, image: "nginx:1.27"}]}`)
	e.waitReady("web", 1)
	want := e.deployment(cluster1, "web").Spec
	expectRepaired := func() {
		t.Helper()
		e.waitDeployment(cluster1, "web", func(g Gomega, d *appsv1.Deployment) { g.Expect(d.Spec).To(BeComparableTo(want)) })
	}

	e.mustKubectl(cluster1, "rollout", "undo", "deployment/web")
	expectRepaired()
	e.waitAdditions(cluster1)

	t.Log("What the same manager added in an earlier write stands")
	web := &appsv1.Deployment{ObjectMeta: e.meta("web")}
	e.tamper(cluster1, web, `{"op": "add", "path": "/metadata/labels/team", "value": "a"}`)
	e.waitAdditions(cluster1, "metadata.labels.team")
	e.tamper(cluster1, web, setOp("/spec/template/spec/containers/0/image", `"other:1"`)+","+addSpy)
	expectRepaired()
	e.waitAdditions(cluster1, "metadata.labels.team")

	t.Log("A container that takes the place of the Bar's goes")
	e.tamper(cluster1, web, setOp("/spec/template/spec/containers/0/name", `"renamed"`))
	expectRepaired()
}

func TestAnObjectThatWasReplacedByForceIsTakenBack(t *testing.T) {
	e := shared(t)
	const service = "\nresources: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]"
	e.runOn(pickedPod+`{containers: [{name: web, image: "nginx:1.27", args: [--old]}]}`+service+", sessionAffinity: ClientIP}}]", cluster2)
	exported := e.mustKubectl(cluster2, "get", "deployment/web", "service/web", "-o", "yaml")
	e.patch(cluster2, e.appliedBar("web"), "metadata: {annotations: {barkeep.dev/paused-until: '2999-01-01T00:00:00Z'}}")
	e.waitProblem("web", api.ReasonPaused, "cluster2")
	r := e.tryKubectl(cluster2, exported, "replace", "--force", "-f", "-")
	e.Expect(r.status).To(BeZero(), r.stderr)
	address := get[corev1.Service](e, e, cluster2, "web").Spec.ClusterIP
	e.patch(cluster2, e.appliedBar("web"), "metadata: {annotations: null}")
	e.waitReady("web", 1)

	e.applyBar("web", pickedPod+`{containers: [{name: web, image: "nginx:1.27"}]}`+service+"}}]")
	e.waitReady("web", 1)
	e.Expect(e.deployment(cluster2, "web").Spec.Template.Spec.Containers[0].Args).To(BeEmpty())
	e.Expect(get[corev1.Service](e, e, cluster2, "web").Spec).
		To(And(HaveField("SessionAffinity", corev1.ServiceAffinityNone), HaveField("ClusterIP", address)))
	e.waitAdditions(cluster2)
}

// mirrorImages has a webhook change the image on every update of the test's Deployments, and waits
// until it has changed that of web. It returns what removes the webhook.
func (e *env) mirrorImages(c *sandbox.Cluster) (remove func()) {
	e.t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte("[" + setOp("/spec/template/spec/containers/0/image", `"mirror:1"`) + "]"),
		}
		_ = json.NewEncoder(w).Encode(review) // The API server reports a failure.
	}))
	e.t.Cleanup(server.Close)
	config := &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: e.ns},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "mirror.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: e.ns}},
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments"}},
			}},
		}},
	}
	e.create(c, config)
	remove = func() { e.Expect(client.IgnoreNotFound(c.Client.Delete(e.ctx, config))).To(Succeed()) }
	e.t.Cleanup(remove)
	e.Eventually(func() string {
		d := &appsv1.Deployment{ObjectMeta: e.meta("web")}
		e.patch(c, d, "metadata: {annotations: {note: a}}")
		return d.Spec.Template.Spec.Containers[0].Image
	}).Should(Equal("mirror:1"))
	return remove
}

func TestAValueThatAWebhookChangedIsRepairedOnceTheWebhookHasGone(t *testing.T) {
	e := shared(t)
	e.runOn(picked, cluster3)
	remove := e.mirrorImages(cluster3)
	generation := e.deployment(cluster3, "web").Generation
	e.Consistently(func(g Gomega) {
		g.Expect(get[appsv1.Deployment](e, g, cluster3, "web").Generation).To(Equal(generation))
		g.Expect(reread(e, g, hub, e.work(cluster3, "web")).Status.Repairs).To(BeZero())
	}, 3*time.Second).Should(Succeed())

	remove()
	e.waitWebImage(cluster3, "nginx:1.27")
	e.waitReport(cluster3, func(g Gomega, status api.WorkStatus) {
		g.Expect(status.Repairs).To(BeEquivalentTo(1))
		g.Expect(status.LastRepair.Drift).To(ContainSubstring("image"))
	})
}

func TestAValueThatAWebhookChangedIsRepairedAfterARestart(t *testing.T) {
	e := alone(t)
	e.runOn(picked, cluster3)
	e.Eventually(func(g Gomega) api.Outcome { return reread(e, g, cluster3, e.appliedBar("web")).Status.Outcome }).
		Should(Equal(api.OutcomeHealthy))
	cluster3.StopBarkeep()
	e.mirrorImages(cluster3)()
	e.Expect(cluster3.StartBarkeep()).To(Succeed())
	e.waitWebImage(cluster3, "nginx:1.27")
}

func TestAdditionsAreShownAndExactRemovesThem(t *testing.T) {
	e := shared(t)
	e.runOn(picked+"resources:\n- "+denyAll+
		"\n- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{port: 80}]}}", cluster1)
	web, policy := &appsv1.Deployment{ObjectMeta: e.meta("web")}, &networkingv1.NetworkPolicy{ObjectMeta: e.meta("web")}
	e.mustKubectl(cluster1, "rollout", "restart", "deployment/web")
	e.scale(cluster1, 2)
	e.tamper(cluster1, web, `{"op": "add", "path": "/metadata/finalizers", "value": ["example.com/hold"]}`)
	t.Cleanup(func() { e.patch(cluster1, web, "metadata: {finalizers: null}") })
	want := e.deployment(cluster1, "web").Spec

	e.tamper(cluster1, policy, allowAll)
	e.tamper(cluster1, web, addSpy)
	e.waitAdditions(cluster1, "spec.ingress", `spec.template.spec.containers[name="spy"]`)
	e.waitReport(cluster1, func(g Gomega, status api.WorkStatus) {
		g.Expect(status.Message).To(ContainSubstring("meddler added spec.ingress to NetworkPolicy/web"))
		g.Expect(status.Repairs).To(BeZero())
	})

	e.editBar("web", "driftPolicy: Exact")
	e.waitAdditions(cluster1)
	e.Expect(reread(e, e, cluster1, web).Spec).To(BeComparableTo(want))
	e.Expect(web.Finalizers).To(HaveLen(1))
	e.Expect(get[networkingv1.NetworkPolicy](e, e, cluster1, "web").Spec.Ingress).To(BeEmpty())
	e.waitReport(cluster1, func(g Gomega, status api.WorkStatus) { g.Expect(status.Repairs).To(BeEquivalentTo(2)) })

	t.Log("A writer that keeps adding is a rival")
	e.Eventually(func() string { e.tamper(cluster1, policy, allowAll); return ready(e.bar("web")).Message }).
		Should(And(ContainSubstring(api.ReasonRivalWriter), ContainSubstring("meddler")))
}

func TestAPlatformsPullSecretsStandBesideTheBars(t *testing.T) {
	e := shared(t)
	account := func(secrets string) string {
		return picked + "resources: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}" + secrets + "}]"
	}
	waitSecrets := func(want ...string) {
		t.Helper()
		e.Eventually(func(g Gomega) (names []string) {
			for _, secret := range get[corev1.ServiceAccount](e, g, cluster2, "web").ImagePullSecrets {
				names = append(names, secret.Name)
			}
			return names
		}).Should(Equal(want))
	}
	e.runOn(account(", imagePullSecrets: [{name: a}, {name: b}]"), cluster2)
	live := &corev1.ServiceAccount{ObjectMeta: e.meta("web")}

	e.tamper(cluster2, live, `{"op": "add", "path": "/imagePullSecrets/0", "value": {"name": "platform"}}`)
	e.waitAdditions(cluster2, `imagePullSecrets[name="platform"]`)
	waitSecrets("platform", "a", "b")
	e.Expect(reread(e, e, hub, e.work(cluster2, "web")).Status.Repairs).To(BeZero())

	e.tamper(cluster2, live, `{"op": "remove", "path": "/imagePullSecrets/1"}`)
	waitSecrets("a", "b", "platform")
	e.applyBar("web", account(", imagePullSecrets: [{name: b}]"))
	waitSecrets("b", "platform")
	e.applyBar("web", account(""))
	waitSecrets("platform")
	e.editBar("web", "driftPolicy: Exact")
	waitSecrets()
}
