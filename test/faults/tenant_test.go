package faults

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/history"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

var (
	everywhere = &metav1.LabelSelector{MatchLabels: map[string]string{"env": "prod"}}
	canaryOnly = &metav1.LabelSelector{MatchLabels: map[string]string{"ring": "canary"}}

	oneByOne    = &api.Rollout{MaxConcurrent: new(intstr.FromInt32(1))}
	canaryFirst = &api.Rollout{MaxConcurrent: oneByOne.MaxConcurrent, Stages: []api.Stage{{Name: "canary", ClusterSelector: *canaryOnly}}}

	tenantCount int
)

// tenant is a person with a namespace, and in it the Bar web, which has a Service and a synced ConfigMap.
type tenant struct {
	*env
	ns, about string
	// hasApplication is true if web is more than a plain Deployment. It may then have the Bar sibling and a hub Ingress beside it.
	hasApplication bool
	// unbound names the clusters that are in no set of the namespace.
	unbound []string
	// waits, if set, describes where the Bar is to come to rest, short of what it asks for.
	waits func(*history.History) []history.Violation
	// approvesAll is true if the tenant approves whatever waits for that while the fleet settles.
	approvesAll bool
	// hasVariables is true once a ManagedCluster has a value for the tenant.
	hasVariables bool
	// value is that of the Secret that its pods read, or 0 if it has none.
	value int
	// uids holds those of the objects that must never be replaced, by name.
	uids map[string]types.UID
	// spec is what apply asks for.
	spec  api.BarSpec
	edits int
	// unseen matches the tenant's own changes that the recorder has yet to show.
	unseen []func(history.Event) bool
}

// newTenant makes a namespace and its ConfigMap, but no Bar yet.
func (e *env) newTenant(about string) *tenant { return e.newTenantOf("global", about) }

// newTenantOf is newTenant with another cluster set.
func (e *env) newTenantOf(set, about string) *tenant {
	tenantCount++
	n := &tenant{env: e, ns: fmt.Sprintf("tenant%04d", tenantCount), about: about, uids: map[string]types.UID{}}
	e.tenants = append(e.tenants, n)
	pods := map[string]string{"app": "web"}
	n.spec = api.BarSpec{
		ClusterSelector: everywhere, MaxRemovals: new(intstr.FromString("100%")),
		Replicas: new(int32(1)), Selector: &metav1.LabelSelector{MatchLabels: pods},
		Template: &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pods}, Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "web", Image: "nginx:0"}},
			Volumes: []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
				ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "config"}},
			}}},
		}},
		Resources: []api.Manifest{{RawExtension: runtime.RawExtension{
			Raw: []byte(`{"apiVersion":"v1","kind":"Service","metadata":{"name":"web"},"spec":{"ports":[{"port":80}]}}`),
		}}},
	}
	n.create(hub, n.namespace())
	n.create(hub, &clusterv1beta2.ManagedClusterSetBinding{
		ObjectMeta: n.meta(set), Spec: clusterv1beta2.ManagedClusterSetBindingSpec{ClusterSet: set},
	})
	config := n.config()
	config.Labels, config.Data = map[string]string{api.LabelSync: "true"}, map[string]string{"edit": "0"}
	n.create(hub, config)
	return n
}

// running returns a tenant whose Bar has settled on both clusters. rollout may be nil.
func (e *env) running(rollout *api.Rollout) *tenant {
	e.t.Helper()
	n := e.newTenant(e.t.Name())
	n.spec.Rollout = rollout
	n.apply()
	e.settleFor(0, n)
	return n
}

func (n *tenant) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: n.ns, Name: name}
}

// These return the tenant's objects with only their names set.

func (n *tenant) namespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.ns}}
}
func (n *tenant) bar() *api.Bar             { return &api.Bar{ObjectMeta: n.meta("web")} }
func (n *tenant) config() *corev1.ConfigMap { return &corev1.ConfigMap{ObjectMeta: n.meta("config")} }
func (n *tenant) service() *corev1.Service  { return &corev1.Service{ObjectMeta: n.meta("web")} }
func (n *tenant) deployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: n.meta("web")}
}
func (n *tenant) work(c *sandbox.Cluster) *api.BarWork {
	return &api.BarWork{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: "bar." + n.ns + ".web"}}
}

func (n *tenant) create(c *sandbox.Cluster, obj client.Object) {
	n.t.Helper()
	n.Expect(c.Client.Create(n.ctx, obj)).To(Succeed())
	recorder.Wrote(obj)
}

func (n *tenant) awaitVersion(obj client.Object) {
	uid, version := obj.GetUID(), obj.GetResourceVersion()
	n.unseen = append(n.unseen, func(e history.Event) bool {
		return e.Object.GetUID() == uid && e.Object.GetResourceVersion() == version
	})
}

func (n *tenant) awaitDeletion(obj client.Object) {
	uid := obj.GetUID()
	n.unseen = append(n.unseen, func(e history.Event) bool { return e.Object.GetUID() == uid && e.Gone })
}

// apply creates the Bar or replaces its spec.
func (n *tenant) apply() {
	n.t.Helper()
	n.applyBar(n.bar(), &n.spec)
}

func (n *tenant) applyBar(bar *api.Bar, spec *api.BarSpec) {
	n.t.Helper()
	patch, err := json.Marshal([]map[string]any{{"op": "replace", "path": "/spec", "value": spec}})
	n.Expect(err).NotTo(HaveOccurred())
	if err = hub.Client.Patch(n.ctx, bar, client.RawPatch(types.JSONPatchType, patch)); apierrors.IsNotFound(err) {
		bar.Spec = *spec.DeepCopy()
		err = hub.Client.Create(n.ctx, bar)
	}
	n.Expect(err).NotTo(HaveOccurred())
	n.awaitVersion(bar)
}

func (n *tenant) setImage(image string) {
	n.spec.Template.Spec.Containers[0].Image = image
	n.apply()
}

func (n *tenant) release()       { n.edits++; n.setImage(fmt.Sprint("nginx:", n.edits)) }
func (n *tenant) releaseBroken() { n.edits++; n.setImage(fmt.Sprint("example.com/broken:", n.edits)) }

func (n *tenant) selectClusters(selector *metav1.LabelSelector) {
	n.spec.ClusterSelector = selector
	n.apply()
}

func (n *tenant) editConfig() {
	n.edits++
	n.edit(hub, n.config(), fmt.Sprintf(`{"data":{"edit":"%d"}}`, n.edits))
}

// merge applies a JSON merge patch to an object on the hub, if it exists.
func (n *tenant) merge(obj client.Object, patch string) {
	n.t.Helper()
	n.patch(hub, obj, client.RawPatch(types.MergePatchType, []byte(patch)))
}

// annotate sets an annotation of an object on the hub, if it exists.
func (n *tenant) annotate(obj client.Object, key, value string) {
	n.t.Helper()
	n.merge(obj, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value))
}

// edit applies a strategic merge patch to an object, if it exists.
func (n *tenant) edit(c *sandbox.Cluster, obj client.Object, patch string) {
	n.t.Helper()
	n.patch(c, obj, client.RawPatch(types.StrategicMergePatchType, []byte(patch)))
}

func (n *tenant) patch(c *sandbox.Cluster, obj client.Object, patch client.Patch) {
	n.t.Helper()
	if err := c.Client.Patch(n.ctx, obj, patch); !apierrors.IsNotFound(err) {
		n.Expect(err).NotTo(HaveOccurred())
		recorder.Wrote(obj)
		n.awaitVersion(obj)
	}
}

func (n *tenant) deleteBar() { n.t.Helper(); n.destroy(hub, n.bar()) }

// destroy deletes an object, if it exists.
func (n *tenant) destroy(c *sandbox.Cluster, obj client.Object) {
	n.t.Helper()
	err := c.Client.Get(n.ctx, client.ObjectKeyFromObject(obj), obj)
	if err == nil {
		recorder.Deletes(obj)
		n.awaitDeletion(obj)
		err = c.Client.Delete(n.ctx, obj, client.Preconditions{UID: new(obj.GetUID())})
	}
	if !apierrors.IsConflict(err) {
		n.Expect(client.IgnoreNotFound(err)).To(Succeed())
	}
}

func (n *tenant) history() *history.History {
	h := recorder.History(n.ns)
	h.Applications, h.Unbound, h.Writes = n.hasApplication, n.unbound, faults.Writes(n.ns)
	if len(h.Writes) > 0 {
		h.LastWrite = h.Writes[len(h.Writes)-1].Time
	}
	return h
}

// showing describes a Bar web that waits for a reason.
func showing(reason string) func(*history.History) []history.Violation {
	return func(h *history.History) []history.Violation { return h.NotShowing("web", reason) }
}

// unsettled returns the tenant's history, and how it falls short of having settled.
func (n *tenant) unsettled(quiet time.Duration) (*history.History, []history.Violation) {
	h := n.history()
	n.unseen = slices.DeleteFunc(n.unseen, func(seen func(history.Event) bool) bool { return slices.ContainsFunc(h.Events, seen) })
	var unsettled []history.Violation
	if n.waits == nil {
		unsettled = h.Unsettled(quiet)
	} else {
		unsettled = append(n.waits(h), h.Noisy(quiet)...)
	}
	if len(n.unseen) > 0 {
		unsettled = append(unsettled, history.Violation{Check: history.Convergence, Detail: "an edit or deletion has not taken effect"})
	}
	return h, unsettled
}
