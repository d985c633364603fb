package faults

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// routedLife needs nothing that an agent of release 0.1 lacks.
var routedLife = life{
	title: "A DaemonSet and its Ingress: create, update, deselect", agent: "cluster2", begin: (*env).newRouted,
	steps: []*operation{
		{name: "create", act: (*tenant).releaseAndRoute},
		{name: "update", act: (*tenant).releaseAndRoute},
		{name: "deselect", act: func(n *tenant) { n.selectClusters(canaryOnly) }},
	},
}

// newRouted returns a tenant whose Bar is to be a DaemonSet on one node, and has none yet.
func (e *env) newRouted(about string) *tenant {
	n := e.newTenant(about).withFeatures()
	n.spec.WorkloadKind, n.spec.Replicas, n.spec.Template.Spec.NodeName = api.DaemonSet, nil, "node1"
	return n
}

func (n *tenant) daemonSet() *appsv1.DaemonSet { return &appsv1.DaemonSet{ObjectMeta: n.meta("web")} }

func (n *tenant) ingress() *networkingv1.Ingress {
	return &networkingv1.Ingress{ObjectMeta: n.meta("front")}
}

func (n *tenant) releaseAndRoute() {
	n.release()
	n.route()
}

// route has the hub Ingress lead from a new host to the Bar's Service.
func (n *tenant) route() {
	n.edits++
	var ingress *networkingv1.Ingress
	service := &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}
	rule := networkingv1.IngressRule{Host: fmt.Sprintf("host%d.example.com", n.edits)}
	rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{
		{Path: "/", PathType: new(networkingv1.PathTypePrefix), Backend: networkingv1.IngressBackend{Service: service}},
	}}
	// The hub controller may write or release the Ingress at the same moment.
	n.Eventually(func() error {
		ingress = n.ingress()
		_, err := controllerutil.CreateOrPatch(n.ctx, hub.Client, ingress, func() error {
			ingress.Spec = networkingv1.IngressSpec{IngressClassName: new(api.IngressClass), Rules: []networkingv1.IngressRule{rule}}
			return nil
		})
		return err
	}).Should(Succeed())
	n.awaitVersion(ingress)
}

func barAgentOf(cluster string) *api.BarAgent {
	return &api.BarAgent{ObjectMeta: metav1.ObjectMeta{Namespace: cluster, Name: api.AddonName}}
}

// useOldAgent has cluster2 run the agent of release 0.1, until upgradeAgent or the end of the test.
func (e *env) useOldAgent() {
	cluster2.StopBarkeep()
	e.t.Cleanup(e.upgradeAgent)
	e.Expect(cluster2.UseBarkeep(*released)).To(Succeed())
	// Such an agent has never announced a feature.
	blank := client.RawPatch(types.MergePatchType, []byte(`{"status":null}`))
	e.Expect(hub.Client.Status().Patch(e.ctx, barAgentOf(cluster2.Name), blank)).To(Succeed())
	e.Expect(cluster2.StartBarkeep()).To(Succeed())
	e.waitHeartbeats(cluster2, 1)
}

func (e *env) upgradeAgent() {
	e.Expect(cluster2.Heal()).To(Succeed())
	e.Expect(cluster2.SwitchBarkeep(*barkeep)).To(Succeed())
	e.Eventually(func(g Gomega) []api.Feature { return read(e, g, hub, barAgentOf(cluster2.Name)).Status.Features }).ShouldNot(BeEmpty())
}

func TestADaemonSetAndItsIngressSurviveACrashAtAnyWrite(t *testing.T) {
	beginFull(t).crashThroughout(&routedLife)
}

func TestAnOldAgentSurvivesACrashAtAnyWrite(t *testing.T) {
	if *released == "" {
		t.Skip("`make faults` runs this, with -released")
	}
	e, old := beginFull(t), routedLife
	old.title = "A DaemonSet and its Ingress, with an agent of release 0.1"
	e.useOldAgent()
	e.crashThroughout(&old)
}
