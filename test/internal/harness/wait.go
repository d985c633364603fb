package harness

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// Ready returns a Bar's Ready condition, which is empty if there is none.
func Ready(bar *api.Bar) metav1.Condition {
	if c := meta.FindStatusCondition(bar.Status.Conditions, api.ConditionReady); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// WaitBar waits until a Bar's status is about its latest spec and passes a check.
func (n Tenant) WaitBar(name string, check func(Gomega, *api.Bar)) *api.Bar {
	n.T.Helper()
	var bar *api.Bar
	n.Eventually(func(g Gomega) {
		bar = Read(n, g, n.Fleet.Hub, n.Bar(name))
		n.CheckInvariants(bar)
		g.Expect(bar.Status.ObservedGeneration).To(Equal(bar.Generation))
		check(g, bar)
	}).Should(Succeed(), func() string {
		status, _ := yaml.Marshal(bar)
		return string(status)
	})
	return bar
}

// WaitReady waits until a Bar is Ready and Compliant on so many clusters.
func (n Tenant) WaitReady(name string, clusters int) *api.Bar {
	n.T.Helper()
	return n.WaitBar(name, func(g Gomega, bar *api.Bar) {
		g.Expect(Ready(bar).Status).To(Equal(metav1.ConditionTrue))
		g.Expect(bar.Status.Compliant).To(Equal(api.Compliant))
		g.Expect(bar.Status.Summary).To(Equal(fmt.Sprintf("%d/%d", clusters, clusters)))
	})
}

// WaitReason waits until a Bar's Ready condition has a reason, and returns its message.
func (n Tenant) WaitReason(name, reason string) string {
	n.T.Helper()
	bar := n.WaitBar(name, func(g Gomega, bar *api.Bar) { g.Expect(Ready(bar).Reason).To(Equal(reason)) })
	return Ready(bar).Message
}

// WaitProblem waits until a Bar has a problem on exactly these clusters, and returns its message.
func (n Tenant) WaitProblem(name, reason string, clusters ...string) string {
	n.T.Helper()
	var message string
	n.WaitBar(name, func(g Gomega, bar *api.Bar) {
		i := slices.IndexFunc(bar.Status.Problems, func(p api.Problem) bool { return p.Reason == reason })
		g.Expect(i).NotTo(Equal(-1), "no problem has the reason %s", reason)
		g.Expect(bar.Status.Problems[i].Clusters).To(Equal(clusters))
		message = bar.Status.Problems[i].Message
	})
	return message
}

// WaitGone waits until an object does not exist.
func (n Tenant) WaitGone(c *sandbox.Cluster, obj client.Object) {
	n.T.Helper()
	n.Eventually(func() error { return c.Client.Get(n.Ctx, client.ObjectKeyFromObject(obj), obj) }).
		Should(MatchError(apierrors.IsNotFound, "IsNotFound"), "%s on %s", obj.GetName(), c.Name)
}

// WaitRemoved waits until nothing is left of a Bar for a cluster, there or on the hub.
func (n Tenant) WaitRemoved(c *sandbox.Cluster, bar string) {
	n.T.Helper()
	n.WaitGone(c, &appsv1.Deployment{ObjectMeta: n.Meta(bar)})
	n.WaitGone(c, n.AppliedBar(bar))
	n.WaitGone(n.Fleet.Hub, n.Work(c, bar))
}

// ExpectRestored deletes an object and waits for its successor.
func (n Tenant) ExpectRestored(c *sandbox.Cluster, obj client.Object) {
	n.T.Helper()
	uid := Read(n, n, c, obj).GetUID()
	n.Delete(c, obj)
	n.Eventually(func(g Gomega) types.UID { return Read(n, g, c, obj).GetUID() }).
		ShouldNot(Equal(uid), "%T is not restored", obj)
}
