package faults

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
)

// The objects of an application. common is the sibling's too, and mover moves there.
const (
	claim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	database = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, annotations: {barkeep.dev/step: "-2"}},
spec: {selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {
containers: [{name: db, image: %q}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}}}`
	migration = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {barkeep.dev/step: "-1"}},
spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: %q}]}}}}`
	frontend = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
spec: {selector: {matchLabels: {app: web}},
template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: %q}]}}}}`
	clusterRole = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s},
rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]}`
	// ballast makes the work one that is compressed.
	ballast = `{apiVersion: v1, kind: ConfigMap, metadata: {name: ballast}, data: {x: %s}}`
	common  = `{apiVersion: v1, kind: ConfigMap, metadata: {name: common}, data: {x: common}}`
	mover   = `{apiVersion: v1, kind: ConfigMap, metadata: {name: mover}, data: {x: mover}}`
)

// applicationLife runs on the canary alone.
var applicationLife = &life{
	title: "An application: create, edit, roll back, move an object, remove", agent: "cluster1", begin: (*env).newOwner,
	steps: []*operation{
		{name: "create", act: (*tenant).createApplication},
		{name: "edit", act: func(n *tenant) { n.applyApplication("db:2", "migrate:2", "nginx:2", mover) }},
		{name: "rollback", act: func(n *tenant) { n.applyApplication("db:2", "migrate:3", "example.com/broken:3", mover) }},
		{name: "move", act: func(n *tenant) {
			n.applyApplication("db:2", "migrate:2", "nginx:2")
			n.applySibling(common, mover)
		}},
		{name: "removal", act: (*tenant).deleteBar},
	},
	check: (*tenant).expectObjectsKept,
}

// newOwner returns a tenant who may run a whole application, and has none yet.
func (e *env) newOwner(about string) *tenant {
	n := e.newTenant(about)
	n.hasApplication = true
	n.createGrant(api.BarGrantSpec{ClusterSets: []api.SetGrant{{Name: "global", Level: api.LevelCluster}}})
	return n
}

func (n *tenant) createApplication() {
	n.applyApplication("db:1", "migrate:1", "nginx:1", mover)
	n.applySibling(common)
}

func (n *tenant) sibling() *api.Bar { return &api.Bar{ObjectMeta: n.meta("sibling")} }

func (n *tenant) holding(objects ...string) api.BarSpec {
	spec := api.BarSpec{ClusterSelector: canaryOnly}
	for _, obj := range objects {
		raw, err := yaml.YAMLToJSON([]byte(obj))
		n.Expect(err).NotTo(HaveOccurred())
		spec.Resources = append(spec.Resources, api.Manifest{RawExtension: runtime.RawExtension{Raw: raw}})
	}
	return spec
}

func (n *tenant) applyApplication(db, migrate, web string, more ...string) {
	n.spec = n.holding(append(more, claim, common,
		fmt.Sprintf(database, db), fmt.Sprintf(migration, migrate), fmt.Sprintf(frontend, web),
		fmt.Sprintf(clusterRole, n.ns), fmt.Sprintf(ballast, strings.Repeat("x", 32<<10)))...)
	n.spec.Rollout = oneByOne
	n.apply()
}

func (n *tenant) applySibling(objects ...string) { n.applyBar(n.sibling(), new(n.holding(objects...))) }

// expectObjectsKept checks that neither the claim nor a shared object has been replaced, nor the object that moves.
func (n *tenant) expectObjectsKept(op *operation, victim string) {
	// An agent waits only a few seconds for a hub that has sent one half of a move.
	if op.name == "move" && victim == hub.Name {
		delete(n.uids, "mover")
	}
	for _, obj := range []client.Object{
		&corev1.ConfigMap{ObjectMeta: n.meta("common")}, &corev1.ConfigMap{ObjectMeta: n.meta("mover")},
		&corev1.PersistentVolumeClaim{ObjectMeta: n.meta("data")},
	} {
		uid := read(n.env, n, cluster1, obj).GetUID()
		n.uids[obj.GetName()] = cmp.Or(n.uids[obj.GetName()], uid)
		n.Expect(uid).To(Equal(n.uids[obj.GetName()]), "%s: %s was replaced", n.about, obj.GetName())
	}
	n.expectImpersonated()
}

// expectImpersonated checks that the agent wrote none of an application's own objects with its own rights.
func (n *tenant) expectImpersonated() {
	resources := []string{"clusterroles", "deployments", "jobs", "persistentvolumeclaims", "statefulsets"}
	writes := slices.DeleteFunc(faults.Writes(n.ns),
		func(r proxy.Request) bool { return !slices.Contains(resources, r.Resource) })
	n.Expect(writes).To(And(Not(BeEmpty()), HaveEach(HaveField("As", api.LevelCluster.User()))), n.ns)
}

func TestAnApplicationSurvivesACrashAtAnyWrite(t *testing.T) {
	beginFull(t).crashThroughout(applicationLife)
}

func TestAnApplicationSurvivesACrashInEachPartOfItsLife(t *testing.T) {
	e, points := begin(t), map[*operation][]point{}
	for i, write := range []proxy.Request{
		{Verb: "patch", Resource: "persistentvolumeclaims"}, {Verb: "delete", Resource: "jobs"},
		{Verb: "patch", Resource: "deployments"}, {Verb: "patch", Resource: "configmaps"},
		{Verb: "delete", Resource: "statefulsets"},
	} {
		write.From, write.To = cluster1.Name, cluster1.Name
		op := applicationLife.steps[i]
		points[op] = []point{{op, proxy.KillAfter, write, 1}}
	}
	e.Expect(e.crashThrough(applicationLife, points)).To(BeEmpty(), "points that were not reached")
}
