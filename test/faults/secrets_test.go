package faults

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/history"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
	"github.com/barkeep-dev/barkeep/test/sandbox"
	"github.com/barkeep-dev/barkeep/test/sandbox/standin"
)

const secretScenarios = "A Secret: deliver, rotate, and rotate the agent's key"

var (
	secretDelivery = &operation{name: "deliver a Secret", agent: "cluster1", prepare: (*tenant).addSecret, act: (*tenant).apply}
	secretRotation = &operation{name: "rotate a Secret", agent: "cluster1", prepare: applyWithSecret, act: (*tenant).rotateSecret}
	keyRotation    = &operation{
		name: "rotate a key", agent: "cluster1", prepare: applyWithSecret, inPlace: true,
		act: func(n *tenant) { n.awaitNewKey(cluster1) }, once: func(e *env) { e.rotateKey(cluster1) },
	}
)

func applyWithSecret(n *tenant) {
	n.addSecret()
	applyStaged(n)
}

func (n *tenant) secret() *corev1.Secret { return &corev1.Secret{ObjectMeta: n.meta("db")} }

// addSecret makes a Secret on the hub, and has the pods of the next apply read it.
func (n *tenant) addSecret() {
	n.asTenant(n.ns).GrantSecrets()
	n.value = 1
	secret := n.secret()
	secret.Labels, secret.StringData = map[string]string{api.LabelSync: "true"}, n.secretData()
	n.create(hub, secret)
	n.spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{
		SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: secret.Name}},
	}}
}

func (n *tenant) rotateSecret() {
	n.value++
	data, err := json.Marshal(n.secretData())
	n.Expect(err).NotTo(HaveOccurred())
	n.edit(hub, n.secret(), fmt.Sprintf(`{"stringData":%s}`, data))
}

// secretData has the value as a number, for the checks to compare, and in a password, for them to search for.
func (n *tenant) secretData() map[string]string {
	return map[string]string{history.SecretKey: fmt.Sprint(n.value), "password": fmt.Sprint(history.Password, n.value)}
}

// rotateKey has an agent make a new key. If it dies before it has stored that, it loses the old ones.
func (e *env) rotateKey(c *sandbox.Cluster) {
	keys := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: standin.AddonNamespace, Name: api.AgentKeysName}}
	e.Expect(client.IgnoreNotFound(c.Client.Delete(e.ctx, keys))).To(Succeed())
}

// awaitNewKey keeps the tenant from counting as settled until a cluster has its Secret under a key that is yet to be made.
func (n *tenant) awaitNewKey(c *sandbox.Cluster) {
	agent := read(n.env, n, hub, barAgentOf(c.Name))
	since := recorder.History(n.ns).Events
	n.unseen = append(n.unseen, func(e history.Event) bool {
		applied, ok := e.Object.(*api.AppliedBar)
		if !ok || e.Cluster != c.Name || e.Version <= since[len(since)-1].Version || len(applied.Spec.Secrets) == 0 {
			return false
		}
		return !slices.ContainsFunc(agent.Status.Keys, func(key api.AgentKey) bool { return key.ID == applied.Spec.Secrets[0].KeyID })
	})
}

func TestASecretSurvivesACrashAtAnyWrite(t *testing.T) {
	for _, op := range []*operation{secretDelivery, secretRotation} {
		t.Run(op.name, func(t *testing.T) {
			beginFull(t).crashEverywhere(secretScenarios, []*operation{op}, kills, fleet.Clusters(), 3)
		})
	}
}

func TestASecretSurvivesACrashAtAnyWriteOfAKeyRotation(t *testing.T) {
	e := beginFull(t)
	e.crashEverywhere(secretScenarios, []*operation{keyRotation}, kills, fleet.Clusters(), 3)

	// The agent's writes of the key itself are about no tenant.
	n := e.stage([]point{{operation: keyRotation}})[0]
	untouched := n.expectUntouched()
	for _, resource := range []string{"secrets", "baragents/status"} {
		for _, kind := range kills {
			n.about = fmt.Sprintf("%s, %s the write of %s", keyRotation.name, kind, resource)
			trap := e.inject(&proxy.Fault{Kind: kind, Match: func(r proxy.Request) bool {
				return r.Write && r.Tenant == "" && calls(cluster1, resource)(r)
			}})
			n.awaitNewKey(cluster1)
			e.rotateKey(cluster1)
			e.waitStruck(trap)
			e.settle(n)
			untouched(e)
			figures.addPoints(secretScenarios, 1)
		}
	}
}

func TestPodsStayOnANewValueThatTheAgentCouldNeitherRecordNorReadAgain(t *testing.T) {
	e := beginFull(t)
	n := e.stage([]point{{operation: secretRotation}})[0]
	generation := func(g Gomega) int64 { return read(e, g, cluster1, n.deployment()).Generation }
	before := generation(e)
	record := e.inject(&proxy.Fault{Kind: proxy.Outage, Match: calls(cluster1, "appliedbars/status")})
	n.rotateSecret()
	e.Eventually(generation).Should(BeNumerically(">", before))

	// The next agent finds a record of the earlier value, and cannot learn from the Secret that it is out of date.
	cluster1.StopBarkeep()
	record.Clear()
	e.inject(&proxy.Fault{Kind: proxy.Outage, Match: func(r proxy.Request) bool {
		return r.Tenant == n.ns && calls(cluster1, "secrets", "get", "patch")(r)
	}})
	e.Expect(cluster1.StartBarkeep()).To(Succeed())
	e.Eventually(func(g Gomega) string { return read(e, g, hub, n.work(cluster1)).Status.Message }).Should(ContainSubstring("Secret"))
	e.lift()
	e.settle(n)
}

func TestPodsRestartOnceIfTheAgentDiesAsItChangesTheirSecret(t *testing.T) {
	e := begin(t)
	write := proxy.Request{From: cluster1.Name, To: cluster1.Name, Verb: "patch", Resource: "secrets"}
	e.Expect(e.crash([]point{{secretRotation, proxy.KillAfter, write, 1}})).To(BeEmpty(), "points that were not reached")
}
