package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// Tenant acts for one test in one namespace of a fleet. It holds no state, so it can be made anew
// for each call. In the YAML that its methods take, $NS is the namespace.
type Tenant struct {
	*WithT
	T     *testing.T
	Ctx   context.Context
	Fleet *sandbox.Fleet
	NS    string
}

// Meta names an object in the tenant's namespace.
func (n Tenant) Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: n.NS, Name: name}
}

// Bar returns a Bar with only its name set.
func (n Tenant) Bar(name string) *api.Bar { return &api.Bar{ObjectMeta: n.Meta(name)} }

// Work returns a Bar's BarWork for a cluster, with only its name set.
func (n Tenant) Work(c *sandbox.Cluster, bar string) *api.BarWork {
	return &api.BarWork{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: "bar." + n.NS + "." + bar}}
}

// AppliedBar returns a Bar's AppliedBar, with only its name set.
func (n Tenant) AppliedBar(bar string) *api.AppliedBar {
	return &api.AppliedBar{ObjectMeta: metav1.ObjectMeta{Name: "bar." + n.NS + "." + bar}}
}

// Expand replaces $NS in a text.
func (n Tenant) Expand(text string) string { return strings.ReplaceAll(text, "$NS", n.NS) }

// MoveIn creates the namespace on the hub, and binds the set global to it.
func (n Tenant) MoveIn() {
	n.T.Helper()
	n.Create(n.Fleet.Hub, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.NS}})
	n.Bind("global")
}

// Bind binds a cluster set to the namespace.
func (n Tenant) Bind(set string) {
	n.T.Helper()
	n.Create(n.Fleet.Hub, &clusterv1beta2.ManagedClusterSetBinding{
		ObjectMeta: n.Meta(set), Spec: clusterv1beta2.ManagedClusterSetBindingSpec{ClusterSet: set},
	})
}

// Read returns an object as it is now.
func Read[T client.Object](n Tenant, g Gomega, c *sandbox.Cluster, obj T) T {
	n.T.Helper()
	g.Expect(c.Client.Get(n.Ctx, client.ObjectKeyFromObject(obj), obj)).To(Succeed())
	return obj
}

// Create creates an object.
func (n Tenant) Create(c *sandbox.Cluster, obj client.Object) {
	n.T.Helper()
	n.Expect(c.Client.Create(n.Ctx, obj)).To(Succeed())
}

// Delete deletes an object, which must exist.
func (n Tenant) Delete(c *sandbox.Cluster, obj client.Object) {
	n.T.Helper()
	n.Expect(c.Client.Delete(n.Ctx, obj)).To(Succeed())
}

// Patch applies a JSON merge patch that is written as YAML.
func (n Tenant) Patch(c *sandbox.Cluster, obj client.Object, patch string) {
	n.T.Helper()
	data, err := yaml.YAMLToJSON([]byte(n.Expand(patch)))
	n.Expect(err).NotTo(HaveOccurred())
	n.Expect(c.Client.Patch(n.Ctx, obj, client.RawPatch(types.MergePatchType, data))).To(Succeed())
}

// TryApply applies one manifest in the namespace, as `kubectl apply --server-side` would.
func (n Tenant) TryApply(c *sandbox.Cluster, manifest string) error {
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(n.Expand(manifest)), obj); err != nil {
		return err
	}
	obj.SetNamespace(n.NS)
	config := client.ApplyConfigurationFromUnstructured(obj)
	return c.Client.Apply(n.Ctx, config, client.FieldOwner("e2e"), client.ForceOwnership)
}

// Apply is TryApply for a manifest that must be accepted.
func (n Tenant) Apply(c *sandbox.Cluster, manifest string) {
	n.T.Helper()
	n.Expect(n.TryApply(c, manifest)).To(Succeed())
}

// BarManifest returns a Bar with the given spec, which is YAML with no indentation.
func BarManifest(name, spec string) string {
	return fmt.Sprintf("apiVersion: barkeep.dev/v1alpha1\nkind: Bar\nmetadata: {name: %s}\n%s", name, underSpec(spec))
}

func underSpec(fields string) string { return "spec:\n  " + strings.ReplaceAll(fields, "\n", "\n  ") }

// ApplyBar creates a Bar or replaces its spec.
func (n Tenant) ApplyBar(name, spec string) {
	n.T.Helper()
	n.Apply(n.Fleet.Hub, BarManifest(name, spec))
}

// EditBar merges YAML into a Bar's spec.
func (n Tenant) EditBar(name, spec string) {
	n.T.Helper()
	n.Patch(n.Fleet.Hub, n.Bar(name), underSpec(spec))
}

// Pods returns the namespace's pods on a cluster that are not being deleted.
func (n Tenant) Pods(c *sandbox.Cluster) []corev1.Pod {
	n.T.Helper()
	var list corev1.PodList
	n.Expect(c.Client.List(n.Ctx, &list, client.InNamespace(n.NS))).To(Succeed())
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}
