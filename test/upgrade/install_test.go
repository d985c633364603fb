//go:build upgrade

package upgrade

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// manage runs one of the commands that change the installation, and returns its output.
func (u *upgrade) manage(build string, args ...string) string {
	u.t.Helper()
	r := u.busy.Run(u.busy.Command(build, append(args, "--timeout", patience.String())...))
	u.Expect(r.Status).To(BeZero(), "%s %v: %s", build, args, r.Stderr)
	return r.Stdout
}

// install has a build install itself, and returns the name of its AddOnTemplate.
func (u *upgrade) install(build string, flags ...string) string {
	u.t.Helper()
	args := append([]string{"install", "--output=json"}, flags...)
	for _, arg := range harness.HubArgs(build, removalDelay) {
		args = append(args, "--hub-arg="+arg)
	}
	var installed struct {
		Template string `json:"template"`
	}
	u.Expect(json.Unmarshal([]byte(u.manage(build, args...)), &installed)).To(Succeed())
	u.Expect(installed.Template).NotTo(BeEmpty())
	return installed.Template
}

func addonOf(c *sandbox.Cluster) *addonv1alpha1.ManagedClusterAddOn {
	return &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: api.AddonName}}
}

// installRelease also pins each cluster to the release's template. The cluster then keeps that agent,
// with its CRD and RBAC, when the hub is upgraded.
func (u *upgrade) installRelease() {
	template := u.install(u.released)
	u.manage(u.released, "enable", u.cluster1.Name, u.cluster2.Name)
	pin := fmt.Sprintf("spec: {configs: [{group: %s, resource: addontemplates, name: %s}]}",
		addonv1alpha1.GroupName, template)
	for _, c := range u.fleet.Spokes {
		u.busy.Patch(u.hub, addonOf(c), pin)
	}
}

// waitRunning waits until all of a cluster's Barkeep processes are ready, and of one build.
func (u *upgrade) waitRunning(c *sandbox.Cluster, build string) {
	u.t.Helper()
	u.Eventually(c.Processes).Should(HaveEach(And(HaveField("Binary", build), HaveField("Ready", true))), c.Name)
}

func (u *upgrade) upgradeHub() {
	busyBefore := footprintOf(u.busy)
	agents := [][]sandbox.Process{u.cluster1.Processes(), u.cluster2.Processes()}

	u.Expect(u.hub.UseBarkeep(u.current)).To(Succeed())
	// Another image replaces the pods, even if the manifests still name the release.
	u.install(u.current, "--image=registry.example/barkeep:next")
	u.waitRunning(u.hub, u.current)
	_, err := u.fleet.Leader(u.t.Context())
	u.Expect(err).NotTo(HaveOccurred())

	// A new Bar that turns Ready shows that the new leader is at work.
	probe := u.busy
	probe.NS = "probe"
	probe.MoveIn()
	probe.ApplyBar("web", "image: nginx:1.27\nclusterSelector: {}")
	probe.WaitReady("web", 2)

	// For three heartbeats a new leader acts on no timer.
	u.expectIdleUntouched(3*harness.Heartbeat + removalDelay)
	expectSettled(u.busy)
	u.Expect(footprintOf(u.busy)).To(BeComparableTo(busyBefore))
	for i, c := range u.fleet.Spokes {
		u.Expect(c.Processes()).To(HaveExactElements(HaveField("PID", agents[i][0].PID)), "%s's agent restarted", c.Name)
	}
}

// upgradeAgent moves a cluster to the hub's template, and so to its CRD, its RBAC and a new pod.
func (u *upgrade) upgradeAgent(c *sandbox.Cluster) {
	u.Expect(c.UseBarkeep(u.current)).To(Succeed())
	u.busy.Patch(u.hub, addonOf(c), "spec: {configs: null}")
	u.waitRunning(c, u.current)
	u.Expect(c.WaitForAgent(u.t.Context())).To(Succeed())

	// The repair shows that the new agent is at work, from a record that the old one wrote.
	u.idle.ExpectRestored(c, &corev1.Service{ObjectMeta: u.idle.Meta("plain")})
	u.expectIdleUntouched(2 * harness.Heartbeat)
}
