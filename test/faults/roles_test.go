package faults

import (
	"fmt"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// role is a kind of tenant in a random run.
type role struct {
	name  string
	begin func(e *env, about string) *tenant
	// edit makes one random change, on the hub or on the cluster that it is given.
	edit func(*mix, *tenant, *sandbox.Cluster)
	// end, if set, takes away whatever the Bar would wait for.
	end func(*mix, *tenant)
	// needsNewAgent is true if cluster2 can run the Bar only with an agent of this release.
	needsNewAgent bool
}

// plainRoles are one Deployment each, with every kind of rollout, and with and without a Secret.
var plainRoles = []*role{
	plain(nil, false, api.RemovalKeep), plain(nil, true, ""),
	plain(canaryFirst, false, ""), plain(canaryFirst, true, ""),
	plain(oneByOne, false, ""), plain(oneByOne, true, ""),
}

var featureRoles = []*role{
	{name: "application", begin: then((*env).newOwner, (*tenant).createApplication), edit: (*mix).editApplication},
	{name: "DaemonSet", begin: then((*env).newRouted, (*tenant).releaseAndRoute), edit: (*mix).editRouted},
	{name: "walls", begin: then((*env).newWalled, grantAndApply), edit: (*mix).editWalled, end: func(_ *mix, n *tenant) {
		n.setLevel(api.LevelCluster)
	}},
	{name: "terms", begin: (*env).newShop, edit: (*mix).editTerms, needsNewAgent: true, end: func(_ *mix, n *tenant) {
		n.pin("")
		n.setWindow(-time.Hour)
		n.apply()
	}},
	{name: "gates", begin: (*env).newGated, edit: (*mix).editGates, needsNewAgent: true, end: func(_ *mix, n *tenant) {
		n.releaseDependency()
	}},
	{name: "spread", begin: (*env).newSpread, edit: (*mix).editSpread, needsNewAgent: true, end: func(m *mix, _ *tenant) {
		m.drain(false)
	}},
}

// then returns a way to begin in which the new tenant also does something.
func then(begin func(*env, string) *tenant, do func(*tenant)) func(*env, string) *tenant {
	return func(e *env, about string) *tenant {
		n := begin(e, about)
		do(n)
		return n
	}
}

func grantAndApply(n *tenant) {
	n.setLevel(api.LevelCluster)
	n.apply()
}

func plain(rollout *api.Rollout, hasSecret bool, policy api.RemovalPolicy) *role {
	return &role{name: "Deployment", edit: (*mix).editPlain, begin: then((*env).newTenant, func(n *tenant) {
		n.spec.Rollout, n.spec.DeletionPolicy = rollout, policy
		if hasSecret {
			n.addSecret()
		}
		n.apply()
	})}
}

// maxDamage is how often a tenant's objects are damaged in a run. More would make the test a rival writer, to be waited out.
const maxDamage = 4

func (m *mix) mayDamage(n *tenant) bool {
	m.damaged[n]++
	return m.damaged[n] <= maxDamage
}

// damage deletes one of some objects on a cluster.
func (m *mix) damage(n *tenant, c *sandbox.Cluster, objects ...client.Object) {
	if obj := pick(m, objects...); m.mayDamage(n) {
		n.destroy(c, obj)
	}
}

func (m *mix) editPlain(n *tenant, c *sandbox.Cluster) {
	switch roll := m.rand.IntN(100); {
	case n.value > 0 && m.rand.IntN(2) == 0:
		m.editSecret(n, c)
	case roll < 20:
		n.release()
	case roll < 30 && n.spec.Rollout != nil:
		n.releaseBroken()
	case roll < 40:
		n.setImage("nginx:0")
	case roll < 52:
		n.editConfig()
	case roll < 60:
		n.spec.Replicas = new(pick[int32](m, 1, 2))
		n.apply()
	case roll < 78:
		n.selectClusters(pick(m, everywhere, canaryOnly))
	case roll < 86:
		n.deleteBar() // The next edit brings it back, unless it is still on its way out.
	case roll < 95:
		m.damage(n, c, n.service(), n.deployment())
	case m.mayDamage(n):
		n.drift(c)
	}
}

func (m *mix) editSecret(n *tenant, c *sandbox.Cluster) {
	switch roll := m.rand.IntN(10); {
	case roll < 2:
		m.damage(n, c, n.secret())
	case roll < 3 && m.mayLoseKeys:
		m.rotateKey(c)
	default:
		n.rotateSecret()
	}
}

func (m *mix) editApplication(n *tenant, _ *sandbox.Cluster) {
	n.edits++
	image := func(name string) string { return fmt.Sprint(name, ":", n.edits+1) }
	objects := pick(m, nil, []string{mover})
	switch roll := m.rand.IntN(100); {
	case roll < 40:
		n.applyApplication(pick(m, "db:1", image("db")), image("migrate"), image("nginx"), objects...)
	case roll < 55:
		n.applyApplication("db:1", image("migrate"), image("example.com/broken"), objects...)
	case roll < 80:
		n.applySibling(append(objects, common)...)
	case roll < 87:
		n.deleteBar()
	default:
		m.damage(n, cluster1, n.deployment(), n.clusterRole())
	}
}

func (m *mix) editRouted(n *tenant, c *sandbox.Cluster) {
	switch roll := m.rand.IntN(100); {
	case roll < 25:
		n.release()
	case roll < 50:
		n.route()
	case roll < 70:
		n.selectClusters(pick(m, everywhere, canaryOnly))
	case roll < 78:
		n.destroy(hub, n.ingress())
	case roll < 85:
		n.deleteBar()
	default:
		m.damage(n, c, n.daemonSet(), &networkingv1.Ingress{ObjectMeta: n.meta("front-barkeep")})
	}
}

func (m *mix) editWalled(n *tenant, _ *sandbox.Cluster) {
	switch roll := m.rand.IntN(100); {
	case roll < 45:
		n.setLevel(pick(m, api.LevelNone, api.LevelNamespace, api.LevelCluster, api.LevelCluster))
	case roll < 65:
		n.release()
	case roll < 80:
		n.rotateSecret()
	default:
		m.damage(n, cluster1, n.clusterRole())
	}
}

func (m *mix) editTerms(n *tenant, c *sandbox.Cluster) {
	switch roll := m.rand.IntN(100); {
	case roll < 20:
		n.changeVariable(c)
	case roll < 32:
		n.requestRestart()
	case roll < 47:
		n.pin(pick(m, c.Name, ""))
	case roll < 67:
		n.setWindow(pick(m, -time.Hour, -time.Hour, 12*time.Hour))
		n.apply()
	case roll < 72:
		n.setFreeze()
		n.apply()
	case roll < 78:
		n.releaseBroken()
	default:
		n.release()
	}
}

func (m *mix) editGates(n *tenant, _ *sandbox.Cluster) {
	switch roll := m.rand.IntN(100); {
	case roll < 15:
		n.needNextVersion()
	case roll < 45:
		n.releaseDependency()
	case roll < 55:
		n.release()
	case roll < 67:
		n.releaseErring()
	default:
		n.approve()
	}
}

func (m *mix) editSpread(n *tenant, _ *sandbox.Cluster) {
	switch roll := m.rand.IntN(100); {
	case roll < 35:
		// Up to three replicas, a rolling update takes away no pod before its successor is available.
		n.spec.Replicas = new(pick[int32](m, 1, 2, 3))
		n.apply()
	case roll < 60:
		n.release()
	default:
		m.drain(m.rand.IntN(2) == 0)
	}
}
