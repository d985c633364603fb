package e2e

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// withService is the part of a Bar's spec that gives it one Service.
func withService(name string) string {
	return fmt.Sprintf("resources: [{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ports: [{port: 80}]}}]\n", name)
}

// routeTo applies the Ingress shop, with one path to a Service.
func (e *env) routeTo(service string) {
	e.t.Helper()
	e.apply(hub, `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: shop}, spec: {ingressClassName: barkeep,
rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: `+service+`, port: {number: 80}}}}]}}]}}`)
}

// waitRoutedTo waits until the copies of shop lead to a Service, and returns their UIDs.
func (e *env) waitRoutedTo(service string, clusters ...*sandbox.Cluster) (uids []types.UID) {
	e.t.Helper()
	e.Eventually(func(g Gomega) {
		uids = nil
		for _, c := range clusters {
			copied := get[networkingv1.Ingress](e, g, c, "shop-barkeep")
			g.Expect(copied.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name).To(Equal(service), c.Name)
			uids = append(uids, copied.UID)
		}
	}).Should(Succeed())
	return uids
}

func TestAMistypedBackendDeletesNoIngress(t *testing.T) {
	e := shared(t)
	e.runOn(picked+withService("web"), cluster1, cluster2)
	e.routeTo("web")
	uids := e.waitRoutedTo("web", cluster1, cluster2)

	e.routeTo("wbe")
	e.waitBarEvent(corev1.EventTypeWarning, api.ReasonBackendNotFound, "Service/wbe")
	e.Expect(reread(e, e, hub, e.ingressWork(cluster1)).Spec.State).To(Equal(api.StatePresent))
	e.waitBarEvent(corev1.EventTypeWarning, api.ReasonBackendNotFound, "last working paths: cluster1, cluster2")
	e.Expect(e.waitRoutedTo("web", cluster1, cluster2)).To(Equal(uids))

	t.Log("What was kept still leaves with its Bar")
	e.delete(hub, e.bar("web"))
	e.waitGone(cluster1, &networkingv1.Ingress{ObjectMeta: e.meta("shop-barkeep")})
	e.waitGone(cluster2, &networkingv1.Ingress{ObjectMeta: e.meta("shop-barkeep")})
}

func (e *env) ingressWork(c *sandbox.Cluster) *api.BarWork {
	return &api.BarWork{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: "ingress." + e.ns + ".shop"}}
}

func TestAnIngressFollowsARenamedServiceThroughItsRollback(t *testing.T) {
	e := shared(t)
	e.runOn(picked+withService("web"), cluster1, cluster2)
	e.routeTo("web")
	uids := e.waitRoutedTo("web", cluster1, cluster2)

	e.routeTo("web2")
	e.applyBar("web", picked+withService("web2")+stages("soak: 1h", ""))
	e.waitRoutedTo("web2", cluster1)
	e.Expect(reread(e, e, hub, e.ingressWork(cluster2)).Spec.State).To(Equal(api.StatePresent))

	e.editBar("web", "image: example.com/broken:1")
	e.waitReason("web", api.ReasonRolledBack)
	e.Expect(e.waitRoutedTo("web", cluster1, cluster2)).To(Equal(uids))
}

func TestDeletingAnIngressWithOrphanLeavesItsCopies(t *testing.T) {
	e := shared(t)
	e.runOn(picked+withService("web"), cluster1)
	e.routeTo("web")
	e.waitRoutedTo("web", cluster1)

	e.mustKubectl(hub, "delete", "ingress", "shop", "--cascade=orphan")
	e.waitGone(hub, e.ingressWork(cluster1))
	get[networkingv1.Ingress](e, e, cluster1, "shop-barkeep")
}
