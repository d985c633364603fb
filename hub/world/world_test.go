package world_test

import (
	"context"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/world"
	"github.com/barkeep-dev/barkeep/internal/scheme"
)

// backwards gives every list in reverse.
type backwards struct{ client.Reader }

func (b backwards) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := b.Reader.List(ctx, list, options...); err != nil {
		return err
	}
	items, err := meta.ExtractListWithAlloc(list)
	if err != nil {
		return err
	}
	slices.Reverse(items)
	return meta.SetList(list, items)
}

func TestTheOrderOfACachesListsMakesNoDifference(t *testing.T) {
	g, hub := NewWithT(t), fake.NewClientBuilder().WithScheme(scheme.New())
	for _, name := range []string{"a", "b"} {
		named := metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{clusterv1beta1.PlacementLabel: "a"}}
		hub.WithObjects(
			&clusterv1beta2.ManagedClusterSet{ObjectMeta: metav1.ObjectMeta{Name: name}},
			&clusterv1beta2.ManagedClusterSetBinding{ObjectMeta: named},
			&clusterv1beta1.Placement{ObjectMeta: named}, &clusterv1beta1.PlacementDecision{ObjectMeta: named})
	}
	cache, bar := hub.Build(), &api.Bar{}
	bar.Namespace, bar.Spec.PlacementRef = "shop", &api.PlacementRef{Name: "a"}
	want, err := world.ReadWith(t.Context(), cache, bar, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(want.Decisions).To(HaveLen(2))
	g.Expect(world.ReadWith(t.Context(), backwards{cache}, bar, nil)).To(Equal(want))
}
