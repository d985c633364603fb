package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

func TestARollbackTakesEachClusterToTheNewestRevisionThatRendersForIt(t *testing.T) {
	e := shared(t)
	first := e.runEverywhere(everywhere + stages("", ""))
	e.editBar("web", `image: nginx:1.28
overrides: [{clusters: [cluster3], template: {spec: {containers: [{name: wbe, args: [-v]}]}}}]`)
	e.waitProblem("web", api.ReasonOverrideFailed, "cluster3")
	second := e.waitBar("web", func(g Gomega, bar *api.Bar) {
		g.Expect(bar.Status.Rollout.LastGoodRevision).To(Equal(bar.Status.Rollout.SpecRevision))
	}).Status.Rollout.SpecRevision

	e.editBar("web", "overrides: [{clusters: [cluster3], image: example.com/broken:1}]")
	e.waitReason("web", api.ReasonRolledBack)
	e.Eventually(e.sent).Should(Equal([]string{second, second, first}))
	e.Eventually(func(g Gomega) []string { return e.imagesOn(g, "web", fleet.Spokes...) }).
		Should(Equal([]string{"nginx:1.28", "nginx:1.28", "nginx:1.27"}))
}

// stalls are the ways to stall a Bar that is made by release, by the reason that they give.
var stalls = map[string]func(*env){
	api.ReasonConfigMapMissing: func(e *env) { e.delete(hub, &corev1.ConfigMap{ObjectMeta: e.meta("settings")}) },
	api.ReasonInvalidSpec:      func(e *env) { e.editBar("web", "containerName: nope") },
}

// expectBackWhileStalled waits until every cluster has the first release again, and checks that the stall stands.
func (e *env) expectBackWhileStalled(first, stall string) {
	e.t.Helper()
	e.Eventually(e.sent).Should(HaveEach(first))
	e.Eventually(func(g Gomega) []string { return e.imagesOn(g, "web", fleet.Spokes...) }).Should(HaveEach("nginx:1.27"))
	e.Expect(e.running(cluster1)).To(Equal("nginx:1.27 old :80 x1"))
	e.Expect(ready(e.bar("web")).Reason).To(Equal(stall))
}

func TestAStalledBarStillRollsBackAFailingRevision(t *testing.T) {
	t.Parallel()
	for reason, stall := range stalls {
		t.Run(reason, func(t *testing.T) {
			e := shared(t)
			e.apply(hub, fmt.Sprintf(syncedSettings, "old"))
			good := e.runEverywhere(release("nginx:1.27", 80, 1))
			e.applyBar("web", strings.Replace(release("nginx:1.28", 80, 1), stages("", ""), stages("soak: 24h", ""), 1))
			e.waitReason("web", api.ReasonSoaking)
			stall(e)
			e.waitReason("web", reason)

			e.Expect(cluster1.SetPodFault(e.ctx, e.ns, e.pods(cluster1)[0].Name, sandbox.PodCrashing)).To(Succeed())
			e.expectBackWhileStalled(good, reason)
		})
	}
}

func TestAStalledBarCanBeUndone(t *testing.T) {
	t.Parallel()
	for reason, stall := range stalls {
		t.Run(reason, func(t *testing.T) {
			e := shared(t)
			e.apply(hub, fmt.Sprintf(syncedSettings, "old"))
			first := e.runEverywhere(release("nginx:1.27", 80, 1))
			e.runEverywhere(release("nginx:1.28", 80, 1))
			stall(e)
			e.waitReason("web", reason)

			e.barkeep("rollout", "undo", "web")
			e.expectBackWhileStalled(first, reason)
		})
	}
}

func TestAnUndoToARevisionThatFailedIsRefusedAndSaysWhy(t *testing.T) {
	e := shared(t)
	good := e.runEverywhere(everywhere)
	e.editBar("web", "image: example.com/broken:1\n"+stages("", "approval: Manual"))
	failed := e.waitBack(good).Status.Rollout.BlockedRevision
	e.editBar("web", "image: nginx:1.28")
	e.waitReason("web", api.ReasonAwaitingApproval)
	spec, sentAt := e.bar("web").Status.Rollout.SpecRevision, e.sentTimes(fleet.Spokes...)

	e.mustKubectl(hub, "annotate", "bar", "web", api.AnnotationUndo+"="+spec+"/"+failed)
	e.Consistently(e.sent, heartbeat).Should(Equal([]string{spec, good, good}))
	e.Expect(e.waitNotice(api.ReasonRequestRefused)).To(ContainSubstring(failed))
	e.waitBarEvent("Warning", api.ReasonRequestRefused, failed)
	e.waitReason("web", api.ReasonAwaitingApproval)
	e.Expect(e.sentTimes(fleet.Spokes...)).To(Equal(sentAt))
}

func TestAnUndoAnnotationAfterAWholeRolloutReturnsToTheRevisionBefore(t *testing.T) {
	e := shared(t)
	first := e.runEverywhere(everywhere + stages("", ""))
	e.editBar("web", "image: nginx:1.28")
	second := e.waitReady("web", 3).Status.Rollout.Revision

	e.mustKubectl(hub, "annotate", "bar", "web", api.AnnotationUndo+"="+second)
	e.Expect(e.waitBack(first).Status.Rollout.BlockedRevision).To(Equal(second))
	e.Expect(e.imagesOn(e, "web", fleet.Spokes...)).To(HaveEach("nginx:1.27"))
}

func TestAnUndoWhileSuspendedIsReportedAsPending(t *testing.T) {
	e := shared(t)
	first := e.runEverywhere(everywhere)
	second := e.runEverywhere("clusterSelector: {}\nimage: nginx:1.28")
	e.setSuspended("web", true)

	e.barkeep("rollout", "undo", "web")
	e.Expect(e.waitReason("web", api.ReasonRollingBack)).
		To(And(ContainSubstring("suspend"), Not(ContainSubstring("was rolled back"))))
	e.Expect(e.sent()).To(HaveEach(second))

	e.setSuspended("web", false)
	e.waitBack(first)
}

func TestAnEditThatStillHoldsWhatFailedIsPointedOut(t *testing.T) {
	e := shared(t)
	manifest := func(image, tier, canary string) string {
		override := "overrides: [{clusters: [cluster3], template: {metadata: {labels: {tier: " + tier + "}}}}]\n"
		return barManifest("web", "clusterSelector: {}\nimage: "+image+"\n"+override+stages(canary, ""))
	}
	e.kubectlApply(hub, manifest("nginx:1.27", "front", ""))
	good := e.waitReady("web", 3).Status.Rollout.Revision
	e.kubectlApply(hub, manifest("example.com/broken:1", "front", ""))
	e.waitBack(good)

	// The approval keeps the new revision from failing in its turn.
	unrelated, mended := manifest("example.com/broken:1", "back", "approval: Manual"), manifest("nginx:1.28", "back", "")
	e.part("by diff", func(e *env) {
		r := e.pipe(unrelated, "diff", "-f", "-")
		e.Expect(r.stdout + r.stderr).To(ContainSubstring("still holds"))
		r = e.pipe(mended, "diff", "-f", "-")
		e.Expect(r.stdout + r.stderr).NotTo(ContainSubstring("still holds"))
	})
	e.part("in status", func(e *env) {
		e.kubectlApply(hub, unrelated)
		e.waitNotice(api.ReasonRepeatsFailure)
		e.kubectlApply(hub, mended)
		e.Expect(e.waitReady("web", 3).Status.Notices).To(BeEmpty())
	})
}
