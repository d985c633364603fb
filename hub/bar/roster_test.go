package bar

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/event"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/scheme"
)

func TestARosterThatFollowsEventsEqualsANewOneAndLeavesEarlierReadsAlone(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	cache := fake.NewClientBuilder().WithScheme(scheme.New()).
		WithIndex(&addonv1alpha1.ManagedClusterAddOn{}, work.NameField, func(obj client.Object) []string { return []string{obj.GetName()} }).
		Build()
	inCluster := metav1.ObjectMeta{Namespace: "c1", Name: api.AddonName}
	cluster := &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: "c1"}}
	addon := &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: inCluster}
	agent := &api.BarAgent{ObjectMeta: inCluster, Status: api.BarAgentStatus{Features: []api.Feature{"Any"}}}

	var r roster
	before, err := r.read(ctx, cache)
	g.Expect(err).NotTo(HaveOccurred())
	for i, obj := range []client.Object{cluster, addon, agent, agent, addon, cluster} {
		if i < 3 {
			g.Expect(cache.Create(ctx, obj)).To(Succeed())
		} else {
			g.Expect(cache.Delete(ctx, obj)).To(Succeed())
		}
		r.follow(func(client.Object) string { return "c1" }).Generic(event.GenericEvent{Object: obj})
		after, err := r.read(ctx, cache)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(new(roster).read(ctx, cache)).To(Equal(after), "step %d", i)
		g.Expect(after).NotTo(Equal(before), "step %d", i)
		before = after
	}
}
