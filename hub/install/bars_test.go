package install

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/scheme"
)

func TestUninstallWarnsOfASpecThatWasRolledBack(t *testing.T) {
	bar := func(name, spec, blocked string) *api.Bar {
		b := &api.Bar{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
		b.Status.Rollout.SpecRevision, b.Status.Rollout.BlockedRevision = spec, blocked
		return b
	}
	g := NewWithT(t)
	h := &Hub{Client: fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(bar("new", "", ""), bar("mended", "b", "a"),
		bar("bad1", "a", "a"), bar("bad2", "a", "a"), bar("bad3", "a", "a"), bar("bad4", "a", "a")).Build()}
	g.Expect(h.checkBars(t.Context(), UninstallOptions{DeleteBars: true})).To(HavePrefix("Rolled back or halted: shop/bad1, shop/bad2, shop/bad3, shop/bad4. "))
}
