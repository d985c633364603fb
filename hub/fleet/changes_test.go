package fleet

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func workOf(namespace string) *api.BarWork {
	return &api.BarWork{Spec: api.WorkSpec{Source: api.Source{Kind: api.SourceBar, Namespace: namespace, Name: "web"}}}
}

func TestASnapshotOutlastsOnlyTheChangesOfOtherTenants(t *testing.T) {
	_, first := sharedHub(t, tenantWith("shop", 1), tenantWith("bank", 0), tenantWith("mill", 0))
	readers := map[string]mayList{
		"all": {"*": everywhere}, "shop": {"bars": {"shop"}}, "bank": {"bars": {"bank"}}, "both": {"bars": {"bank", "shop"}},
	}
	for name, tc := range map[string]struct {
		event func(*changes)
		kept  []string
	}{
		"a tenant's BarWork":     {func(c *changes) { c.note(workOf("shop")) }, []string{"bank"}},
		"a third tenant's":       {func(c *changes) { c.note(workOf("mill")) }, []string{"shop", "bank", "both"}},
		"one that changes hands": {func(c *changes) { c.noteUpdate(workOf("shop"), workOf("bank")) }, nil},
		"a cluster":              {func(c *changes) { c.note(&clusterv1.ManagedCluster{}) }, nil},
		"a missed deletion":      {func(c *changes) { c.note(toolscache.DeletedFinalStateUnknown{}) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			g, next := NewWithT(t), *first
			var changed changes
			tc.event(&changed)
			for _, rights := range readers {
				g.Expect(first.For(t.Context(), rights)).NotTo(BeNil())
			}
			next.snapshots = first.snapshotsDespite(changed.take())
			for reader, rights := range readers {
				before, _ := first.For(t.Context(), rights)
				after, err := next.For(t.Context(), rights)
				g.Expect(after == before, err).To(Equal(slices.Contains(tc.kept, reader)), reader)
			}
			g.Expect(changed.take().empty()).To(BeTrue())
		})
	}
}

func TestOnlyAPlainRenewalOfALeaseWaits(t *testing.T) {
	for name, tc := range map[string]struct {
		edit  func(before, after *coordinationv1.Lease)
		waits bool
	}{
		"a renewal":      {func(_, _ *coordinationv1.Lease) {}, true},
		"the first":      {func(before, _ *coordinationv1.Lease) { before.Spec.RenewTime = nil }, false},
		"a release":      {func(_, after *coordinationv1.Lease) { after.Spec.RenewTime = nil }, false},
		"another holder": {func(_, after *coordinationv1.Lease) { after.Spec.HolderIdentity = new("other") }, false},
		"another version": {func(_, after *coordinationv1.Lease) {
			after.Annotations = map[string]string{api.AnnotationVersion: "v2"}
		}, false},
	} {
		before, after := leaseRenewed(now), leaseRenewed(now.Add(time.Second))
		tc.edit(before, after)
		var changed changes
		changed.noteUpdate(before, after)
		NewWithT(t).Expect(changed.take().empty()).To(Equal(tc.waits), name)
	}
}

func TestTheWholeFleetsListsAreSharedOnlyWithThoseWhoMayReadThem(t *testing.T) {
	heartbeat := leaseRenewed(now)
	heartbeat.Namespace, heartbeat.Name = "c0000", api.HeartbeatLease
	heartbeat.Annotations = map[string]string{api.AnnotationVersion: "v1"}
	ofIngress := workOf("shop")
	ofIngress.Spec.Source.Kind = api.SourceIngress
	ofIngress.Namespace, ofIngress.Name = "c0000", ofIngress.Spec.Source.WorkName()
	c, moment := sharedHub(t, tenantWith("shop", 1), []client.Object{heartbeat, ofIngress})
	all := c.kube
	resources := []string{"barworks", "managedclusters", "managedclusteraddons", "leases", "ingresses"}
	for _, withheld := range resources {
		rights := mayList{"bars": everywhere}
		for _, resource := range resources {
			if resource != withheld {
				rights[resource] = everywhere
			}
		}
		g := NewWithT(t)
		c.kube = restricted{all, rights}
		own, err := timeless(c.Read(t.Context(), Scope{}))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(timeless(moment.For(t.Context(), rights))).To(MatchJSON(own), "without "+withheld)
	}
}
