package faults

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

const (
	// canaries is the cluster set that has only cluster1.
	canaries  = "canaries"
	elsewhere = `{apiVersion: v1, kind: ConfigMap, metadata: {name: elsewhere, namespace: %s-other}, data: {x: elsewhere}}`
)

var wallsLife = &life{
	title: "A grant: ask for more, grant, revoke, grant again", agent: "cluster1", begin: (*env).newWalled,
	steps: []*operation{
		{name: "ask for more than is granted", act: (*tenant).apply, waits: showing(api.ReasonGrantMissing)},
		{name: "grant", act: func(n *tenant) { n.setLevel(api.LevelCluster) }},
		{name: "revoke", act: func(n *tenant) { n.setLevel(api.LevelNone) }, waits: showing(api.ReasonGrantMissing)},
		{name: "delete what was released, and grant again", act: func(n *tenant) {
			n.destroy(cluster1, n.clusterRole())
			n.setLevel(api.LevelCluster)
		}},
	},
}

// newWalled returns a tenant that is bound only to the canaries, with no level, and has no Bar yet.
// Its Bar is to select every cluster, read a Secret, and hold objects outside the namespace.
func (e *env) newWalled(about string) *tenant {
	set := &clusterv1beta2.ManagedClusterSet{ObjectMeta: metav1.ObjectMeta{Name: canaries}}
	set.Spec.ClusterSelector = clusterv1beta2.ManagedClusterSelector{SelectorType: clusterv1beta2.LabelSelector, LabelSelector: canaryOnly}
	e.Expect(client.IgnoreAlreadyExists(hub.Client.Create(e.ctx, set))).To(Succeed())
	n := e.newTenantOf(canaries, about).withFeatures()
	n.unbound = []string{cluster2.Name}
	n.createGrant(api.BarGrantSpec{})
	n.addSecret()
	n.spec.Resources = n.holding(fmt.Sprintf(clusterRole, n.ns), fmt.Sprintf(elsewhere, n.ns)).Resources
	return n
}

func (n *tenant) grant() *api.BarGrant {
	return &api.BarGrant{ObjectMeta: metav1.ObjectMeta{Name: n.ns}}
}

func (n *tenant) clusterRole() *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: n.ns}}
}

func (n *tenant) createGrant(spec api.BarGrantSpec) {
	grant := n.grant()
	grant.Spec = spec
	n.create(hub, grant)
}

// setLevel grants a level on the canaries.
func (n *tenant) setLevel(level api.GrantLevel) {
	n.merge(n.grant(), fmt.Sprintf(`{"spec":{"clusterSets":[{"name":%q,"level":%q}]}}`, canaries, level))
}

func TestWallsAndGrantsSurviveACrashAtAnyWrite(t *testing.T) { beginFull(t).crashThroughout(wallsLife) }
