package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/scheme"
)

// mayList has, for each resource that someone may list, the namespaces in which they may. "" stands for all.
type mayList map[string][]string

func (m mayList) allows(resource, namespace string) bool {
	granted := slices.Concat(m[resource], m["*"])
	return resource == "namespaces" || slices.Contains(granted, "") || slices.Contains(granted, namespace)
}

func (m mayList) Has(_ context.Context, rights ...Right) (has []bool, _ error) {
	for _, right := range rights {
		has = append(has, right.Verb == "list" && m.allows(right.Resource, right.Namespace))
	}
	return has, nil
}

// restricted is a hub as someone with few rights finds it.
type restricted struct {
	client.WithWatch
	rights mayList
}

func (r restricted) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	kind, err := apiutil.GVKForObject(list, r.Scheme())
	if err != nil {
		return err
	}
	kind.Kind = kind.Kind[:len(kind.Kind)-len("List")]
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	if !r.rights.allows(resource.Resource, (&client.ListOptions{}).ApplyOptions(options).Namespace) {
		return apierrors.NewForbidden(schema.GroupResource{}, "", nil)
	}
	return r.WithWatch.List(ctx, list, options...)
}

// tenantWith returns a namespace whose Bar web crashes on some of three clusters, and whose Bar gone has left a BarWork.
func tenantWith(namespace string, crashes int) []client.Object {
	in := healthy(3)
	crash(in, crashes)
	in.Bars[0].Namespace = namespace
	objects := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, &in.Bars[0]}
	in.Works = append(in.Works, *in.Works[0].DeepCopy())
	in.Works[3].Spec.Source.Name = "gone"
	for i := range in.Works {
		w := &in.Works[i]
		w.Spec.Source.Namespace = namespace
		w.Name, w.Labels = w.Spec.Source.WorkName(), map[string]string{api.LabelNamespace: namespace}
		objects = append(objects, w)
	}
	return objects
}

// sharedHub returns a client for a hub with three clusters and some tenants, and the first Moment that it shares.
func sharedHub(t *testing.T, tenants ...[]client.Object) (*Client, *Moment) {
	t.Helper()
	g := NewWithT(t)
	c, err := connectTo(t, time.Minute, func(http.ResponseWriter, *http.Request) {})
	g.Expect(err).NotTo(HaveOccurred())
	builder := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(slices.Concat(tenants...)...)
	for _, obj := range []client.Object{&addonv1alpha1.ManagedClusterAddOn{}, leaseRenewed(now)} {
		builder.WithIndex(obj, work.NameField, func(obj client.Object) []string { return []string{obj.GetName()} })
	}
	leader := leaseRenewed(time.Now().Add(time.Hour))
	leader.Namespace, leader.Name = hubNamespace, api.LeaderLease
	builder.WithObjects(leader)
	for name := range healthy(3).Clusters {
		builder.WithObjects(
			&clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: name}},
			&addonv1alpha1.ManagedClusterAddOn{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: api.AddonName}},
		)
	}
	c.kube = builder.Build()

	var first *Moment
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	g.Expect(c.Share(ctx, func(m *Moment) {
		if first == nil {
			first = m
		}
		stop()
	})).To(Succeed())
	return c, first
}

// timeless returns a Snapshot as JSON, without its time.
func timeless(s *Snapshot, err error) (string, error) {
	if err != nil {
		return "", err
	}
	plain := *s
	plain.Time = time.Time{}
	data, err := json.Marshal(plain)
	return string(data), err
}

var (
	everywhere = []string{""}
	// shopReaders may list the Bars of shop, and more or less of the rest.
	shopReaders = map[string]mayList{
		"a tenant":            {"*": {"shop"}, "leases": {hubNamespace}},
		"a viewer of Bars":    {"bars": {"shop"}},
		"who sees clusters":   {"bars": {"shop"}, "managedclusters": everywhere, "managedclusteraddons": everywhere, "leases": everywhere},
		"who sees BarWorks":   {"bars": {"shop"}, "barworks": everywhere},
		"who sees every kind": {"bars": {"shop"}, "barworks": everywhere, "managedclusters": everywhere, "managedclusteraddons": everywhere},
	}
)

func TestAReaderGetsWhatTheyCouldReadThemselves(t *testing.T) {
	c, moment := sharedHub(t, tenantWith("shop", 1), tenantWith("bank", 2), tenantWith("mill", 0))
	all := c.kube
	readers := map[string]mayList{
		"an administrator": {"*": everywhere},
		"of all Bars":      {"bars": everywhere},
		"of two tenants":   {"bars": {"shop", "mill"}},
	}
	for _, set := range []map[string]mayList{readers, shopReaders} {
		for name, rights := range set {
			t.Run(name, func(t *testing.T) {
				g := NewWithT(t)
				c.kube = restricted{all, rights}
				own, err := timeless(c.Read(t.Context(), Scope{Fallback: "shop"}))
				g.Expect(own, err).To(ContainSubstring(`"namespace":"shop"`))
				g.Expect(timeless(moment.For(t.Context(), rights))).To(MatchJSON(own))
			})
		}
	}
}

func TestOtherTenantsLeaveNoTraceInAReadersSnapshot(t *testing.T) {
	g := NewWithT(t)
	_, alone := sharedHub(t, tenantWith("shop", 1))
	_, crowded := sharedHub(t, tenantWith("shop", 1), tenantWith("bank", 3), tenantWith("shop-2", 2))
	g.Expect(crowded.For(t.Context(), mayList{"*": everywhere})).To(And(HaveField("Bars", HaveLen(3)), HaveField("Orphans", HaveLen(3))))
	g.Expect(crowded.For(t.Context(), mayList{})).To(And(HaveField("Bars", BeEmpty()), HaveField("Clusters", BeEmpty())))
	for name, rights := range shopReaders {
		want, err := timeless(alone.For(t.Context(), rights))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(timeless(crowded.For(t.Context(), rights))).To(MatchJSON(want), name)
	}
}

type unanswered struct{}

func (unanswered) Has(context.Context, ...Right) ([]bool, error) { return nil, errors.ErrUnsupported }

func TestReadersShareASnapshotOnlyByRightsThatAreKnown(t *testing.T) {
	g := NewWithT(t)
	_, moment := sharedHub(t, tenantWith("shop", 1), tenantWith("bank", 0))
	first, err := moment.For(t.Context(), mayList{"bars": {"shop"}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(moment.For(t.Context(), mayList{"bars": {"shop", "empty"}})).To(BeIdenticalTo(first))
	g.Expect(moment.For(t.Context(), mayList{"bars": {"bank"}})).To(HaveField("Bars", ConsistOf(HaveField("Namespace", "bank"))))
	g.Expect(moment.For(t.Context(), unanswered{})).Error().To(MatchError(errors.ErrUnsupported))
}

func TestALostConnectionNamesNoOtherTenant(t *testing.T) {
	g := NewWithT(t)
	_, moment := sharedHub(t, tenantWith("shop", 1), tenantWith("bank", 0))
	moment.base.Lost = errors.New("reading namespace bank: no answer")
	g.Expect(timeless(moment.For(t.Context(), mayList{"*": everywhere}))).To(ContainSubstring("reading namespace bank"))
	for name, rights := range shopReaders {
		g.Expect(timeless(moment.For(t.Context(), rights))).To(And(ContainSubstring(ReasonConnectionLost), Not(ContainSubstring("bank"))), name)
	}
}

func TestLeftoversShowAfterATenantsLastBarHasGone(t *testing.T) {
	isBar := func(obj client.Object) bool { _, is := obj.(*api.Bar); return is }
	_, moment := sharedHub(t, slices.DeleteFunc(tenantWith("shop", 0), isBar))
	NewWithT(t).Expect(moment.For(t.Context(), shopReaders["who sees every kind"])).To(HaveField("Orphans", HaveLen(4)))
}
