package objects

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/fresh"
	"github.com/barkeep-dev/barkeep/internal/scheme"
)

func TestASpecAsksForItsOwnObjectsHoweverTheirNamesAreEncoded(t *testing.T) {
	g := NewWithT(t)
	for _, name := range []string{"web", "system:reader", "a<b>&c", "caf\u00e9\u2028"} {
		raw, err := json.Marshal(rbacv1.Role{
			TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "Role"},
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
		})
		g.Expect(err).NotTo(HaveOccurred())
		spec := &api.WorkSpec{
			Source: api.Source{Kind: api.SourceBar, Namespace: "shop", Name: "web"}, Level: api.LevelNamespace,
			Manifests: []api.Manifest{{RawExtension: runtime.RawExtension{Raw: raw}}},
			Secrets:   []api.Envelope{{SecretRef: api.SecretRef{Name: "db"}}},
		}
		role := api.ObjectRef{Group: rbacv1.GroupName, Kind: "Role", Name: name}
		g.Expect(asksFor(spec, role)).To(BeTrue(), name)
		g.Expect(asksFor(spec, spec.Secrets[0].ObjectRef())).To(BeTrue())
		for _, role.Name = range []string{"other", "shop"} {
			g.Expect(asksFor(spec, role)).To(BeFalse(), role.Name)
		}
	}
}

func TestAnHeirIsFoundThatTheCacheDoesNotShowYet(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	work := func(name, holds string) *api.AppliedBar {
		raw := `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"shop","name":"` + holds + `"}}`
		return &api.AppliedBar{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: api.WorkSpec{
			Source:    api.Source{Kind: api.SourceBar, Namespace: "shop", Name: name},
			Manifests: []api.Manifest{{RawExtension: runtime.RawExtension{Raw: []byte(raw)}}},
		}}
	}
	holding := func(works ...client.Object) client.Client {
		return fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(works...).Build()
	}
	cache, live := holding(work("edited", "before")), holding(work("edited", "after"), work("new", "added"))
	c := &Cluster{Cache: cache, Applied: &fresh.Reader{Cache: cache, Live: live}}
	for _, name := range []string{"edited", "new", "gone"} {
		c.Applied.Doubt(client.ObjectKey{Name: name})
	}
	works, err := c.listWorks(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	for object, want := range map[string]string{"before": "", "after": "edited", "added": "new"} {
		found, _ := heir(works, work("leaving", object).Spec.Source, api.ObjectRef{Kind: "ConfigMap", Name: object})
		g.Expect(found.Name).To(Equal(want), object)
	}
}
