package uninstall

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/scheme"
)

func TestTheHookDeletesNothingOfAPausedBar(t *testing.T) {
	for name, c := range map[string]struct {
		state       api.WorkState
		pausedUntil string
		kept        bool
	}{
		"an order is pending":       {api.StateDeleted, "2999-01-01T00:00:00Z", true},
		"uninstallPolicy is Delete": {api.StatePresent, "2999-01-01T00:00:00Z", true},
		"the pause has no end":      {api.StateDeleted, "soon", true},
		"the pause is over":         {api.StateDeleted, "2001-01-01T00:00:00Z", false},
	} {
		t.Run(name, func(t *testing.T) {
			g, source := NewWithT(t), api.Source{Kind: api.SourceBar, Namespace: "shop", Name: "web"}
			web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Labels: source.WorkLabels()}}
			applied := &api.AppliedBar{Spec: api.WorkSpec{Source: source, State: c.state, UninstallPolicy: api.RemovalDelete}}
			applied.Name, applied.Annotations = source.WorkName(), map[string]string{api.AnnotationPausedUntil: c.pausedUntil}
			applied.Status.Inventory = []api.InventoryEntry{{ObjectRef: api.ObjectRef{Kind: "Deployment", Name: "web"}}}
			cluster := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(web, applied).Build()

			hook := &Hook{Client: cluster, Deployment: client.ObjectKey{Name: api.AgentName}, Timeout: time.Minute}
			g.Expect(hook.Run(t.Context())).To(Succeed())
			g.Expect(cluster.Get(t.Context(), client.ObjectKeyFromObject(web), web) == nil).To(Equal(c.kept))
			g.Expect(cluster.Get(t.Context(), client.ObjectKeyFromObject(applied), applied)).NotTo(Succeed())
		})
	}
}
