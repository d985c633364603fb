package e2e

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// recovery is a fleet of one cluster, on which the Bar web reads a password.
type recovery struct {
	*env
	cluster *sandbox.Cluster
}

// TestSecretsOutlastWhatHappensToBarkeep has a fleet of its own. No step may restart a pod.
func TestSecretsOutlastWhatHappensToBarkeep(t *testing.T) {
	disruptive(t)
	t.Parallel()
	f := harness.Start(t, func(dir string) sandbox.Options { return options(dir, 1) })
	r := &recovery{env: newEnv(t, f), cluster: f.Spokes[0]}
	r.asTenant().GrantSecrets()
	r.putSecret("db", "password", "first")
	r.runOn(readsPassword+"clusterSelector: {matchLabels: {$NS: in}}\nrollout: {}", r.cluster)
	r.putSecret("db", "password", "second") // The pods now carry a token.
	r.waitPassword("web", "second", r.cluster)
	r.Eventually(r.podUIDs).WithArguments(r.cluster).Should(HaveLen(1))
	pods := r.podUIDs(r.cluster)

	for _, step := range []struct {
		name string
		run  func()
	}{
		{"a deleted Secret is restored with the hub away and the agent restarted", r.restoreOffline},
		{"the agent's key is rotated", r.rotateKey},
		{"a cluster with no key waits", r.awaitKey},
		{"the agent is installed again", r.reinstall},
		{"the hub is restored", r.restoreHub},
		{"a hub that manages itself keeps its source", r.manageHub},
	} {
		passed := t.Run(step.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
			defer cancel()
			r.t, r.WithT, r.ctx = t, NewWithT(t), ctx
			step.run()
			r.waitPassword("web", "second", r.cluster)
			r.Expect(r.podUIDs(r.cluster)).To(Equal(pods))
		})
		if !passed {
			break
		}
	}
}

func (r *recovery) agentKeys() *corev1.Secret {
	namespace := reread(r.env, r, r.hub, barkeepAddonOf(r.cluster.Name)).Status.Namespace
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: api.AgentKeysName}}
}

// waitResealed waits until the cluster holds an envelope other than an earlier one, and shows that it opens.
func (r *recovery) waitResealed(earlier api.Envelope) {
	r.t.Helper()
	r.Eventually(func(g Gomega) []api.Envelope { return reread(r.env, g, r.cluster, r.appliedBar("web")).Spec.Secrets }).
		Should(ConsistOf(Not(And(HaveField("KeyID", earlier.KeyID), HaveField("Version", earlier.Version)))))
	r.waitPassword("web", "second", r.cluster)
	r.expectRestored(r.cluster, get[corev1.Secret](r.env, r, r.cluster, "db"))
}

// restoreOffline rotates the key too, so that the envelope needs one that is no longer the current one.
func (r *recovery) restoreOffline() {
	earlier := r.envelopeOn(r.cluster)
	r.cluster.Partition()
	r.expectRestored(r.cluster, reread(r.env, r, r.cluster, r.agentKeys()))
	r.cluster.StopBarkeep()
	r.delete(r.cluster, r.secret("db"))
	r.Expect(r.cluster.StartBarkeep()).To(Succeed())
	r.Eventually(func(g Gomega) []string { return r.passwords(g, r.cluster) }).Should(HaveEach("second"))
	r.Expect(r.cluster.Heal()).To(Succeed())
	r.waitResealed(earlier)
}

func (r *recovery) rotateKey() {
	earlier := r.envelopeOn(r.cluster)
	r.delete(r.cluster, r.agentKeys())
	r.waitResealed(earlier)
	r.Expect(r.envelopeOn(r.cluster).Version).To(Equal(earlier.Version))
}

func (r *recovery) awaitKey() {
	r.cluster.StopBarkeep()
	noKeys := client.RawPatch(types.MergePatchType, []byte(`{"status": {"keys": null}}`))
	r.Expect(r.hub.Client.Status().Patch(r.ctx, barAgentOf(r.cluster), noKeys)).To(Succeed())
	r.applyBar("new", "image: nginx\nreplicas: 0\nsecrets: [{name: db}]\nclusterSelector: {}")
	r.Expect(r.waitProblem("new", api.ReasonAwaitingKey, r.cluster.Name)).To(MatchRegexp("Secret db .*no key yet.*agent's log"))
	r.Expect(r.cluster.StartBarkeep()).To(Succeed())
	r.waitReady("new", 1)
	r.delete(r.hub, r.bar("new"))
	r.waitRemoved(r.cluster, "new")
}

func (r *recovery) reinstall() {
	earlier, keys := r.envelopeOn(r.cluster), r.agentKeys()
	r.barkeep("disable", r.cluster.Name)
	r.waitGone(r.cluster, keys)
	r.Expect(r.passwords(r, r.cluster)).To(HaveEach("second"))
	r.barkeep("enable", r.cluster.Name)
	r.waitResealed(earlier)
}

// restoreHub leaves the hub what a backup of the tenant's own objects holds: no BarWork, status or version key.
func (r *recovery) restoreHub() {
	r.putSecret("tls", "tls.key", "key")
	r.applyBar("site", "image: nginx\nreplicas: 0\nclusterSelector: {}\n"+withService("site"))
	r.apply(r.hub, `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: shop}, spec: {ingressClassName: barkeep,
tls: [{secretName: tls}], defaultBackend: {service: {name: site, port: {number: 80}}}}}`)
	r.mustKubectl(r.cluster, "wait", "--for=create", "secret/tls", "ingress/shop-barkeep")
	earlier, spec := r.envelopeOn(r.cluster), r.bar("web").Spec
	r.hub.StopBarkeep()
	ingress := &networkingv1.Ingress{ObjectMeta: r.meta("shop")}
	r.patch(r.hub, ingress, "metadata: {finalizers: null}")
	r.delete(r.hub, ingress)
	r.delete(r.hub, r.ingressWork(r.cluster))
	r.patch(r.hub, r.bar("web"), "metadata: {finalizers: null}")
	r.delete(r.hub, r.bar("web"))
	r.patch(r.hub, r.work(r.cluster, "web"), "metadata: {finalizers: null}")
	r.delete(r.hub, r.work(r.cluster, "web"))
	r.delete(r.hub, barAgentOf(r.cluster))
	r.delete(r.hub, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "barkeep-system", Name: api.VersionKeyName}})
	r.delete(r.hub, r.secret("db"))

	r.putSecret("db", "password", "second")
	r.create(r.hub, &api.Bar{ObjectMeta: r.meta("web"), Spec: spec})
	r.Expect(r.hub.StartBarkeep()).To(Succeed())
	r.waitResealed(earlier)

	// The Ingress has not been restored, and the cluster's copy of it still needs its certificate.
	r.Eventually(func(g Gomega) any { return reread(r.env, g, r.cluster, r.appliedBar("site")).Spec.Secrets }).Should(BeEmpty())
	r.Consistently(func(g Gomega) { get[corev1.Secret](r.env, g, r.cluster, "tls") }, 4*heartbeat).Should(Succeed())
}

func (r *recovery) manageHub() {
	if sandbox.OCMBinFromEnv() != "" {
		r.t.Skip("the sandbox registers its hub only with the stand-in for OCM")
	}
	r.Expect(r.fleet.ManageHub(r.ctx)).To(Succeed())
	e, began := newEnv(r.t, r.fleet), time.Now()
	e.asTenant().GrantSecrets()
	e.putSecret("db", "password", "first")
	e.runOn(readsPassword+"conflictPolicy: Adopt\ndriftPolicy: Exact\nclusterSelector: {matchLabels: {$NS: in}}", e.hub)
	pods := e.podUIDs(e.hub)

	e.putSecret("db", "password", "first", "unread", "x")
	e.waitBar("web", func(g Gomega, bar *api.Bar) {
		version := get[corev1.Secret](e, g, e.hub, "db").ResourceVersion
		g.Expect(bar.Status.Secrets).To(ConsistOf(And(HaveField("ObservedResourceVersion", version), HaveField("Lagging", BeZero()))))
	})
	e.Expect(e.deployment(e.hub, "web").Generation).To(BeEquivalentTo(1))

	e.putSecret("db", "password", "second")
	e.Eventually(e.podUIDs).WithArguments(e.hub).Should(And(HaveLen(1), Not(Equal(pods))))
	e.waitPassword("web", "second", e.hub)

	e.delete(e.hub, e.secret("db"))
	e.waitNotice(api.ReasonSecretNotSent)
	e.Expect(e.hub.RestartPod(r.agentPodOnHub())).To(Succeed())
	e.Consistently(func() error { return e.hub.Client.Get(e.ctx, e.key("db"), &corev1.Secret{}) }, 2*heartbeat).
		Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	e.putSecret("db", "password", "third")
	e.waitPassword("web", "third", e.hub)

	e.patch(e.hub, e.secret("db"), "metadata: {labels: {barkeep.dev/sync: null}}")
	e.waitNotice(api.ReasonSecretNotSent)
	e.delete(e.hub, e.bar("web"))
	e.waitRemoved(e.hub, "web")
	e.Expect(e.passwords(e, e.hub)).To(HaveEach("third"))
	e.Expect(e.hub.Writes(began)).NotTo(ContainElement(And(
		HaveField("Namespace", e.ns), HaveField("Resource", "secrets"), HaveField("User", Not(Equal(sandbox.AdminUser))))))
}

func (r *recovery) agentPodOnHub() string {
	for _, p := range r.hub.Processes() {
		if p.Namespace != "barkeep-system" {
			return p.Pod
		}
	}
	return ""
}
