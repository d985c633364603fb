package objects

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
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
