package e2e

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/request"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const sixToDrain = "image: nginx:1.27\nclusterSelector: {}\nreplicas: 6\n"

// drainable begins a test that drains cluster1, which moves every spread Bar there. It returns a way to read the annotations.
func drainable(t *testing.T) (*env, func() map[string]string) {
	e := alone(t)
	cluster := func() *clusterv1.ManagedCluster {
		return &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: cluster1.Name}}
	}
	t.Cleanup(func() { e.patch(hub, cluster(), "metadata: {annotations: {"+api.AnnotationDrain+": null}}") })
	return e, func() map[string]string { return reread(e, e, hub, cluster()).Annotations }
}

// exits runs barkeep, and checks its exit status.
func (e *env) exits(status int, args ...string) result {
	e.t.Helper()
	r := e.run(e.command(args...))
	e.t.Logf("barkeep %v\n%s%s", args, r.stderr, r.stdout)
	e.Expect(r.status).To(Equal(status))
	return r
}

// availableNow returns a Deployment's available pods on each cluster, without waiting.
func (e *env) availableNow(name string, clusters ...*sandbox.Cluster) (counts []int32) {
	for _, c := range clusters {
		counts = append(counts, e.deployment(c, name).Status.AvailableReplicas)
	}
	return counts
}

func TestDrainEndsWhenReplicasRunElsewhereOrCannot(t *testing.T) {
	e, annotations := drainable(t)
	e.applyBar("web", sixToDrain+"spread: {}")
	e.applyBar("tight", sixToDrain+"spread: {weights: [{clusterSelector: {}, max: 2}]}")
	e.applyBar("plain", "image: nginx:1.27\nclusterSelector: {}\nreplicas: 1")
	for _, name := range []string{"web", "tight", "plain"} {
		e.waitReady(name, 3)
	}

	t.Log("Mistakes and a dry run change nothing")
	e.Expect(e.exits(1, "drain", "cluster9").stderr).To(ContainSubstring(`no cluster "cluster9"`))
	e.Expect(e.exits(1, "drain", "cluster1", e.grantee("barkeep-edit")).stderr).To(ContainSubstring("you may not read"))
	e.Expect(e.exits(0, "undrain", "cluster1").stderr).To(ContainSubstring("is not drained"))
	e.Expect(e.exits(0, "__complete", "drain", "clu").stdout).To(ContainSubstring("cluster2\n"))
	e.Expect(e.exits(0, "drain", "cluster1", "--dry-run").stdout).To(And(
		ContainSubstring("/web: 2 of 2 replicas would leave cluster1\n  cluster2 from 2 to 3\n  cluster3 from 2 to 3\n"),
		ContainSubstring("/tight: 0 of 2 replicas would leave cluster1\n  there is nowhere to go for 2 replicas"),
	))
	e.Expect(annotations()).NotTo(HaveKey(api.AnnotationDrain))

	t.Log("A timeout ends the wait, and not the request")
	e.Expect(e.exits(2, "drain", "cluster1", "--timeout=1ms").stderr).To(ContainSubstring("stays in force"))
	e.Expect(annotations()).To(HaveKey(api.AnnotationDrain))

	t.Log("What can move does, and the rest is named")
	r := e.exits(1, "drain", "cluster1")
	e.Expect(e.availableNow("web", fleet.Spokes...)).To(Equal([]int32{0, 3, 3}))
	e.Expect(e.availableNow("tight", fleet.Spokes...)).To(Equal([]int32{2, 2, 2}))
	e.Expect(r.stdout).To(And(ContainSubstring("/plain: it has no spread"), ContainSubstring("/tight: there is nowhere to go")))
	e.Expect(r.stderr).To(And(ContainSubstring("/web Done: 0 wanted"), ContainSubstring("stays in force")))
	e.Expect(annotations()).To(HaveKey(api.AnnotationDrain))

	t.Log("With room, a second drain ends")
	e.editBar("tight", "spread: {weights: null}")
	r = e.exits(0, "drain", "cluster1", "-o", "json")
	e.Expect(e.availableNow("tight", fleet.Spokes...)).To(Equal([]int32{0, 3, 3}))
	e.Expect(r.stderr).To(ContainSubstring("already drained"))
	var report request.DrainReport
	e.Expect(json.Unmarshal([]byte(r.stdout), &report)).To(Succeed())
	e.Expect(report.Names("Done")).To(ContainElements(e.ns+"/tight", e.ns+"/web"))

	e.exits(0, "undrain", "cluster1")
	e.Expect(e.availableNow("web", cluster1)).To(Equal([]int32{2}))
	e.Expect(annotations()).NotTo(HaveKey(api.AnnotationDrain))
}

func TestDrainWaitsForNoSilentClusterAndNoStoppedHub(t *testing.T) {
	e, annotations := drainable(t)
	e.applyBar("web", sixToDrain+"spread: {}")
	e.waitReady("web", 3)
	cluster1.Partition()
	e.waitProblem("web", api.ReasonAgentSilent, cluster1.Name)
	e.Expect(e.exits(0, "drain", "cluster1").stdout).To(ContainSubstring("its pods may still run"))
	e.Expect(e.availableNow("web", fleet.Spokes...)).To(Equal([]int32{2, 3, 3}))

	hub.StopBarkeep()
	e.Eventually(func() string { return e.run(e.command("drain", "cluster1", "--dry-run")).stderr }).Should(ContainSubstring("not running"))
	e.Expect(e.exits(1, "undrain", "cluster1").stderr).To(ContainSubstring("nothing was changed, since the hub controller is not running"))
	e.Expect(annotations()).To(HaveKey(api.AnnotationDrain))
}
