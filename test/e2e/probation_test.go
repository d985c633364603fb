package e2e

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// The shared hub trusts a revision at once, so this test has a fleet of its own.
func TestARevisionThatFailsBeforeItIsTrustedIsRolledBack(t *testing.T) {
	t.Parallel()
	f := harness.Start(t, func(dir string) sandbox.Options {
		o := options(dir, 1)
		o.HubArgs = append(o.HubArgs, "--trust-after=1h")
		return o
	})
	e, cluster := newEnv(t, f), f.Spokes[0]

	e.applyBar("web", everywhere+"rollout: {}")
	first := e.waitReady("web", 1).Status.Rollout
	e.Expect(first.LastGoodRevision).To(BeEmpty())

	t.Log("An edit that replaces a healthy revision makes that the last good one")
	e.editBar("web", "image: nginx:1.28")
	e.Expect(e.waitReady("web", 1).Status.Rollout.LastGoodRevision).To(Equal(first.Revision))

	e.Expect(cluster.SetPodFault(e.ctx, e.ns, e.pods(cluster)[0].Name, sandbox.PodCrashing)).To(Succeed())
	e.waitReason("web", api.ReasonRolledBack)
	e.Eventually(func(g Gomega) []string { return e.imagesOn(g, "web", cluster) }).Should(HaveEach("nginx:1.27"))
}
