package e2e

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/world"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

func barAgentOf(c *sandbox.Cluster) *api.BarAgent {
	return &api.BarAgent{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: api.AddonName}}
}

// waitAnnounced waits until a cluster has a BarAgent other than the given one, which its agent has filled in.
func (e *env) waitAnnounced(c *sandbox.Cluster, other types.UID) (agent *api.BarAgent) {
	e.t.Helper()
	e.Eventually(func(g Gomega) {
		agent = reread(e, g, hub, barAgentOf(c))
		g.Expect(agent.UID).NotTo(Equal(other))
		g.Expect(agent.Status.Features).To(ContainElement(api.FeatureDriftPolicy))
	}).Should(Succeed())
	return agent
}

func TestAnAgentSaysWhatItCanDo(t *testing.T) {
	e := alone(t)
	first := e.waitAnnounced(cluster1, "")
	e.Expect(first.OwnerReferences).To(ConsistOf(HaveField("Kind", "ManagedClusterAddOn")))
	clusters, err := world.Clusters(e.ctx, hub.Client)
	e.Expect(err).NotTo(HaveOccurred())
	e.Expect(world.Features(e.ctx, hub.Client, clusters)).To(Succeed())
	e.Expect(clusters[cluster1.Name].Features).To(Equal(first.Status.Features))

	t.Log("A deleted BarAgent is made and filled in again")
	e.delete(hub, first)
	second := e.waitAnnounced(cluster1, first.UID)

	t.Log("One that gives another version than the heartbeats is replaced")
	stale := client.RawPatch(types.MergePatchType, []byte(`{"status": {"version": "v9.0.0"}}`))
	e.Expect(hub.Client.Status().Patch(e.ctx, barAgentOf(cluster1), stale)).To(Succeed())
	e.Expect(e.waitAnnounced(cluster1, second.UID).Status).To(Equal(first.Status))

	t.Log("An agent that connects while there is none goes on without")
	hub.StopBarkeep()
	e.delete(hub, barAgentOf(cluster1))
	e.Expect(cluster1.RestartBarkeep(e.ctx)).To(Succeed())
	e.waitHeartbeats(1)
	e.Expect(hub.StartBarkeep()).To(Succeed())
	e.waitAnnounced(cluster1, "")
}

func TestAnAgentWorksUnderAHubThatGivesItNoBarAgent(t *testing.T) {
	e := alone(t)
	role := reread(e, e, hub, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: api.HubAccessRole}})
	shipped := slices.Clone(role.Rules)
	t.Cleanup(func() {
		role.Rules = shipped
		e.Expect(hub.Client.Update(e.ctx, role)).To(Succeed())
		e.Expect(cluster1.RestartBarkeep(e.ctx)).To(Succeed()) // Sooner than the backoff of its watch.
	})
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return strings.HasPrefix(rule.Resources[0], "baragents")
	})
	e.Expect(hub.Client.Update(e.ctx, role)).To(Succeed())

	e.Expect(cluster1.RestartBarkeep(e.ctx)).To(Succeed())
	e.runOn(picked, cluster1)
	e.waitHeartbeats(1)
}

func TestOnlyItsOwnAgentWritesABarAgentsStatus(t *testing.T) {
	e := shared(t)
	e.waitAnnounced(cluster1, "")
	config, err := cluster1.AgentHubConfig(e.ctx)
	e.Expect(err).NotTo(HaveOccurred())
	agent, err := client.New(config, client.Options{Scheme: sandbox.Scheme})
	e.Expect(err).NotTo(HaveOccurred())
	config, err = hub.ConfigFor("system:serviceaccount:barkeep-system:barkeep-hub")
	e.Expect(err).NotTo(HaveOccurred())
	controller, err := client.New(config, client.Options{Scheme: sandbox.Scheme})
	e.Expect(err).NotTo(HaveOccurred())
	nothing := client.RawPatch(types.MergePatchType, []byte(`{}`))

	e.Expect(agent.Status().Patch(e.ctx, barAgentOf(cluster1), nothing)).To(Succeed())
	e.Expect(controller.List(e.ctx, &api.BarAgentList{})).To(Succeed())
	for action, err := range map[string]error{
		"an agent writes another's":   agent.Status().Patch(e.ctx, barAgentOf(cluster2), nothing),
		"an agent reads another's":    agent.Get(e.ctx, client.ObjectKeyFromObject(barAgentOf(cluster2)), &api.BarAgent{}),
		"an agent edits its metadata": agent.Patch(e.ctx, barAgentOf(cluster1), nothing),
		"an agent deletes its own":    agent.Delete(e.ctx, barAgentOf(cluster1)),
		"the hub controller writes":   controller.Status().Patch(e.ctx, barAgentOf(cluster1), nothing),
	} {
		e.Expect(err).To(MatchError(apierrors.IsForbidden, "IsForbidden"), action)
	}
}
