package e2e

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/hanging"
)

func TestATenantStuckOnAWebhookDelaysNoOther(t *testing.T) {
	const (
		stuckBars      = 24
		defaultWorkers = 8
		longestTimeout = 30 * time.Second
	)
	e := shared(t)
	e.runOn(picked, cluster2)

	stuck := newEnv(t, fleet)
	stuck.label("in", cluster2)
	stuck.create(cluster2, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: stuck.ns}})
	webhook, err := hanging.Start(e.ctx, cluster2.Client, stuck.ns, longestTimeout)
	e.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { e.Expect(webhook.Close(e.ctx)).To(Succeed()) })
	for i := range stuckBars {
		stuck.applyBar(fmt.Sprint("stuck", i), picked+"replicas: 0")
	}
	e.Eventually(func(g Gomega) {
		var arrived api.AppliedBarList
		g.Expect(cluster2.Client.List(e.ctx, &arrived, client.MatchingLabels{api.LabelNamespace: stuck.ns})).To(Succeed())
		g.Expect(arrived.Items).To(HaveLen(stuckBars))
		g.Expect(len(webhook.Held())).To(BeNumerically(">=", defaultWorkers))
	}).Should(Succeed())

	held := webhook.Held()
	e.expectRestored(cluster2, &appsv1.Deployment{ObjectMeta: e.meta("web")})
	e.Expect(webhook.Held()).To(ContainElements(held), "the repair waited until a stuck request had timed out")

	e.editBar("web", "image: nginx:1.28")
	e.waitDeployment(cluster2, "web", func(g Gomega, d *appsv1.Deployment) {
		g.Expect(d.Spec.Template.Spec.Containers[0].Image).To(Equal("nginx:1.28"))
	})
	e.Expect(webhook.Held()).To(ContainElements(held), "the edit waited until a stuck request had timed out")
}
