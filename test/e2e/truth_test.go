package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	model "github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const pickedWithService = picked +
	"resources: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}]"

func TestStatusFollowsTheClustersWhileTheHubCannotStoreARevision(t *testing.T) {
	e := shared(t)
	e.apply(hub, fmt.Sprintf(syncedSettings, "old"))
	e.runEverywhere(release("nginx:1.27", 80, 1))
	sample := &appsv1.ControllerRevision{ObjectMeta: e.meta("sample"), Data: runtime.RawExtension{Raw: []byte("{}")}}
	quota := e.exhaustQuota(hub, "controllerrevisions.apps", sample)

	e.apply(hub, fmt.Sprintf(syncedSettings, "new"))
	e.Expect(e.waitReason("web", api.ReasonHubError)).To(ContainSubstring("quota"))
	e.Expect(e.bar("web").Status.Compliant).NotTo(Equal(api.Compliant))

	pod := e.pods(cluster2)[0].Name
	e.Expect(cluster2.SetPodFault(e.ctx, e.ns, pod, sandbox.PodCrashing)).To(Succeed())
	e.waitProblem("web", api.ReasonCrashLoopBackOff, "cluster2")
	e.Expect(e.bar("web").Status.Clusters.Failed).To(BeEquivalentTo(1))
	e.delete(cluster2, &corev1.Pod{ObjectMeta: e.meta(pod)})
	e.waitBar("web", func(g Gomega, bar *api.Bar) {
		g.Expect(bar.Status.Clusters.Failed).To(BeZero())
		g.Expect(ready(bar).Reason).To(Equal(api.ReasonHubError))
	})

	e.delete(hub, quota)
	e.waitReady("web", 3)
	e.Expect(e.running(cluster3)).To(Equal("nginx:1.27 new :80 x1"))
}

func TestAPausedClustersRowShowsTheRevisionThatRuns(t *testing.T) {
	e := shared(t)
	e.runOn(picked, cluster1, cluster2)
	first := e.bar("web").Status.Rollout.Revision
	e.patch(cluster1, e.appliedBar("web"), "metadata: {annotations: {barkeep.dev/paused-until: '2999-01-01T00:00:00Z'}}")
	e.waitProblem("web", api.ReasonPaused, "cluster1")
	rows := func() []model.Row { return jsonOf[model.Bar](e, "status", "web").Rows }

	e.editBar("web", "image: nginx:1.28")
	second := e.waitBar("web", func(g Gomega, bar *api.Bar) {
		g.Expect(e.imagesOn(g, "web", cluster1, cluster2)).To(Equal([]string{"nginx:1.27", "nginx:1.28"}))
		sent := reread(e, g, hub, e.work(cluster1, "web"))
		g.Expect(sent.Spec.Revision).To(Equal(bar.Status.Rollout.Revision))
		g.Expect(sent.Status.ObservedGeneration).To(Equal(sent.Generation))
	}).Status.Rollout.Revision
	e.Expect(rows()).To(HaveExactElements(HaveField("Revision", first), HaveField("Revision", second)))

	e.patch(cluster1, e.appliedBar("web"), "metadata: {annotations: null}")
	e.waitReady("web", 2)
	e.Expect(rows()).To(HaveEach(HaveField("Revision", second)))
}

func TestAGroupedMessageNamesTheClusterThatItQuotes(t *testing.T) {
	e := shared(t)
	e.label("in", cluster1, cluster2)
	e.createNamespace(cluster1)
	e.kubectlApply(cluster1, foreignWeb)

	// cluster1 has another Deployment, and cluster2 has none, so no pod would restart there.
	e.applyBar("web", unlikeForeignWeb+"remediationAction: Inform")
	const quoted = "cluster1: enforcing would restart pods"
	e.Expect(e.waitProblem("web", api.ReasonDiffers, "cluster1", "cluster2")).To(HavePrefix(quoted))
	e.Expect(ready(e.bar("web")).Message).To(ContainSubstring(quoted))
	e.Expect(e.barkeep("status")).To(ContainSubstring(quoted))
	e.Expect(e.barkeep("status", "web")).To(ContainSubstring(quoted))
}

func TestARivalThatKeepsDeletingIsNamedAndRepairedLessOften(t *testing.T) {
	e := shared(t)
	e.runOn(pickedWithService, cluster3)
	deletions := 0
	remove := func() int {
		err := cluster3.Client.Delete(e.ctx, &corev1.Service{ObjectMeta: e.meta("web")})
		e.Expect(client.IgnoreNotFound(err)).To(Succeed())
		if err == nil {
			deletions++
		}
		return deletions
	}
	e.Eventually(func() string { remove(); return ready(e.bar("web")).Message }).
		Should(And(ContainSubstring(api.ReasonRivalWriter), ContainSubstring("Service/web")))
	e.Consistently(remove, 2*time.Second).Should(BeNumerically("<=", deletions+3))

	e.Eventually(func(g Gomega) { get[corev1.Service](e, g, cluster3, "web") }).Should(Succeed())
}

// holdNewServices makes an admission webhook hold the creation of Services in the test's namespace,
// until the returned function is called. It answers dry runs at once.
func (e *env) holdNewServices(c *sandbox.Cluster) (letGo func()) {
	e.t.Helper()
	open := make(chan struct{})
	var called atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		called.Store(true)
		if !*review.Request.DryRun {
			<-open
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(w).Encode(review) // The API server may have given up.
	}))
	letGo = sync.OnceFunc(func() { close(open) })
	e.t.Cleanup(server.Close)
	e.t.Cleanup(letGo)

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	e.createForTest(c, fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $NS}
webhooks:
- name: slow.example.com
  clientConfig: {url: %q, caBundle: %q}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [services], operations: [CREATE]}]
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30`, server.URL, base64.StdEncoding.EncodeToString(authority)))
	e.Eventually(func(g Gomega) bool {
		sample := &corev1.Service{ObjectMeta: e.meta("sample"), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
		g.Expect(c.Client.Create(e.ctx, sample, client.DryRunAll)).To(Succeed())
		return called.Load()
	}).Should(BeTrue())
	return letGo
}

func TestDriftIsReportedWhileItsRepairIsHeldUp(t *testing.T) {
	e := shared(t)
	e.runOn(pickedWithService, cluster2)
	letGo := e.holdNewServices(cluster2)

	e.delete(cluster2, &corev1.Service{ObjectMeta: e.meta("web")})
	e.Expect(e.waitProblem("web", api.ReasonDrifted, "cluster2")).To(ContainSubstring("Service/web"))
	e.Expect(e.bar("web").Status.Compliant).NotTo(Equal(api.Compliant))

	letGo()
	e.waitReady("web", 1)
	get[corev1.Service](e, e, cluster2, "web")
}
