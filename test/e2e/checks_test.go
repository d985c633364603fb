package e2e

import (
	"slices"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// part runs one part of a test, in the same namespace, so that a failure does not hide the other parts.
func (e *env) part(name string, run func(*env)) {
	e.t.Run(name, func(t *testing.T) {
		part := *e
		part.t, part.WithT = t, NewWithT(t)
		run(&part)
	})
}

// imagesOn returns the image of a Bar's Deployment on each of some clusters.
func (e *env) imagesOn(g Gomega, bar string, clusters ...*sandbox.Cluster) (images []string) {
	e.t.Helper()
	for _, c := range clusters {
		images = append(images, get[appsv1.Deployment](e, g, c, bar).Spec.Template.Spec.Containers[0].Image)
	}
	return images
}

// sentTimes returns when each of some clusters was last sent another revision of the Bar web.
func (e *env) sentTimes(clusters ...*sandbox.Cluster) (times []time.Time) {
	e.t.Helper()
	for _, c := range clusters {
		times = append(times, work.SentAt(reread(e, e, hub, e.work(c, "web"))))
	}
	return times
}

// waitNotice waits until the Bar web has a notice, and returns its message.
func (e *env) waitNotice(reason string) string {
	e.t.Helper()
	var message string
	e.waitBar("web", func(g Gomega, bar *api.Bar) {
		i := slices.IndexFunc(bar.Status.Notices, func(n api.Notice) bool { return n.Reason == reason })
		g.Expect(i).NotTo(Equal(-1), "no notice has the reason %s", reason)
		message = bar.Status.Notices[i].Message
	})
	return message
}

// setSuspended sets a Bar's spec.suspend, and waits until the hub has seen it.
func (e *env) setSuspended(name string, suspend bool) {
	e.t.Helper()
	e.editBar(name, "suspend: "+strconv.FormatBool(suspend))
	e.waitBar(name, func(Gomega, *api.Bar) {})
}

// exhaustQuota makes a quota refuse new objects of a resource in the test's namespace, and returns the quota.
// A dry run of the sample shows when the API server has begun to enforce it.
func (e *env) exhaustQuota(c *sandbox.Cluster, resource string, sample client.Object) *corev1.ResourceQuota {
	e.t.Helper()
	e.apply(c, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: full}, spec: {hard: {count/"+resource+": '0'}}}")
	e.Eventually(func() error {
		return c.Client.Create(e.ctx, sample.DeepCopyObject().(client.Object), client.DryRunAll)
	}).Should(MatchError(ContainSubstring("exceeded quota")))
	return &corev1.ResourceQuota{ObjectMeta: e.meta("full")}
}

// createForTest creates a cluster-scoped object from YAML, and deletes it when the test ends.
func (e *env) createForTest(c *sandbox.Cluster, manifest string) {
	e.t.Helper()
	obj := &unstructured.Unstructured{}
	e.Expect(yaml.Unmarshal([]byte(e.expand(manifest)), obj)).To(Succeed())
	e.create(c, obj)
	e.t.Cleanup(func() { e.delete(c, obj) })
}
