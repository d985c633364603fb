package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// ask runs a command that is refused to the editor, and then as the approver.
func (m *team) ask(command string) {
	m.t.Helper()
	args := strings.Fields(command)
	m.Expect(m.refusalOf(append(args, m.editor.as())...)).
		To(And(ContainSubstring("the namespace is protected"), ContainSubstring("ask an approver"), Not(ContainSubstring("barkeep-edit"))))
	m.barkeep(append(args, m.approver.as())...)
}

// waitApproval waits until a stage of a Bar needs an approval.
func (m *team) waitApproval(name, stage string) {
	m.t.Helper()
	m.waitBar(name, func(g Gomega, bar *api.Bar) {
		g.Expect(ready(bar).Reason).To(Equal(api.ReasonAwaitingApproval), ready(bar).Message)
		g.Expect(bar.Status.Rollout.Stage).To(Equal(stage))
	})
}

func TestEachRequestTakesAnApproverAndIsRecordedUnderTheirName(t *testing.T) {
	m := newTeam(t)
	m.runOn(picked, cluster1, cluster2)
	m.editBar("web", "image: nginx:1.28\n"+stages("", "approval: Manual"))
	m.waitApproval("web", "prod")
	m.barkeep("rollout", "approve", "web", m.editor.as())
	m.waitReady("web", 2)

	m.protect()
	m.waitBar("web", func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.Protected).To(BeTrue()) })
	m.edit(m.named("web"), "spec: {image: 'nginx:1.29'}")
	m.waitApproval("web", "prod")
	m.ask("rollout undo web")
	m.ask("rollout retry web")
	m.waitApproval("web", "prod")
	m.Expect(m.imagesOn(m, "web", cluster1, cluster2)).To(Equal([]string{"nginx:1.29", "nginx:1.28"}))
	m.ask("rollout pin web --cluster cluster1 --reason audit")
	m.ask("rollout unpin web --all")
	m.editBar("web", aFreeze(-time.Hour, time.Hour))
	m.ask("rollout approve web")
	m.waitReason("web", api.ReasonAwaitingWindow)
	m.ask("rollout approve web --now")
	m.waitReady("web", 2)
	m.ask("rollout restart web")
	m.editBar("web", "maxRemovals: 0")
	m.label("", cluster2)
	m.waitBar("web", func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.HeldRemovals).NotTo(BeNil()) })
	m.ask("prune web")

	var records []string
	for _, r := range m.bar("web").Status.Rollout.Records {
		records = append(records, fmt.Sprint(r.Action, " ", strings.TrimPrefix(r.By, m.ns+"-"), " ", r.Verified))
	}
	m.Expect(records).To(Equal([]string{
		"Approve editor false", "Undo approver true", "Retry approver true", "Pin approver true", "Unpin approver true",
		"Approve approver true", "Now approver true", "Restart approver true", "Prune approver true",
	}))
}

func TestNarrowingAndWideningAPlacementPassesNoGate(t *testing.T) {
	for name, tc := range map[string]struct{ stages, left, stage string }{
		"a Manual stage": {stages("", "approval: Manual"), "cluster1", "prod"},
		"a soak":         {stages("soak: 1h", ""), "cluster2", "canary"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t)
			m.label("in", cluster1, cluster2)
			m.mustKubectl(hub, "label", "managedcluster", tc.left, m.ns+"-left=in")
			m.apply(hub, placement)
			m.applyBar("web", placed)
			m.waitReady("web", 2)
			m.protect()
			m.editBar("web", tc.stages)
			m.waitBar("web", func(g Gomega, bar *api.Bar) {
				g.Expect(bar.Status.Protected).To(BeTrue())
				g.Expect(bar.Status.Rollout.LastGoodRevision).To(Equal(bar.Status.Rollout.Revision))
			})
			place := func(label string, clusters int) {
				m.edit(&clusterv1beta1.Placement{ObjectMeta: m.meta("where")},
					"spec: {predicates: [{requiredClusterSelector: {labelSelector: {matchLabels: {"+label+": in}}}}]}")
				m.waitBar("web", func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.Clusters.Total).To(BeEquivalentTo(clusters)) })
			}

			place("$NS-left", 1)
			m.edit(m.named("web"), "spec: {image: 'nginx:1.28'}")
			m.waitApproval("web", tc.stage)
			place("$NS", 2)
			m.waitBar("web", func(g Gomega, bar *api.Bar) {
				g.Expect(m.imagesOn(g, "web", cluster1, cluster2)).To(Equal([]string{"nginx:1.28", "nginx:1.27"}))
				g.Expect(bar.Status.Clusters.Ready).To(BeEquivalentTo(2))
				g.Expect(ready(bar).Reason).To(BeElementOf(api.ReasonAwaitingApproval, api.ReasonSoaking))
			})
			if tc.stage == "canary" {
				place("$NS-left", 1)
			}
			m.waitApproval("web", tc.stage)
			m.ask("rollout approve web")
			m.Eventually(func(g Gomega) []string { return m.imagesOn(g, "web", cluster2) }).Should(ConsistOf("nginx:1.28"))
		})
	}
}

func TestAnUngatedBarChangesNothingThatItSharesWithAGatedOne(t *testing.T) {
	m := newTeam(t)
	m.protect("--secrets")
	m.putSecret("db", "password", "first")
	sharing := func(image string) string {
		return "resources: [" + strings.ReplaceAll(aDeployment("api", image), "\n", " ") + "]\n"
	}
	const rest = "clusterSelector: {matchLabels: {$NS: in}}\nsecrets: [{name: db}]\n"
	m.runOn(sharing("api:1")+rest, cluster2)
	m.applyBar("other", sharing("api:1")+rest)
	m.waitReady("other", 1)
	m.editBar("web", stages("", "approval: Manual"))
	m.waitReady("web", 1)

	m.edit(m.named("other"), "spec:\n  "+sharing("api:2"))
	m.Expect(m.waitProblem("other", api.ReasonSharedConflict, "cluster2")).To(ContainSubstring("only Bar web changes Deployment/api"))
	m.Expect(m.imagesOn(m, "api", cluster2)).To(ConsistOf("api:1"))
	m.edit(m.named("other"), "spec:\n  "+sharing("api:1"))
	m.waitReady("other", 1)

	m.edit(m.secret("db"), "stringData: {password: second}")
	m.waitApproval("web", "prod")
	m.Expect(m.waitProblem("other", api.ReasonAwaitingDependency, "cluster2")).To(ContainSubstring("shares Secret db"))
	m.Expect(m.passwords(m, cluster2)).To(ConsistOf("first"))
	m.ask("rollout approve web")
	m.waitPassword("other", "second", cluster2)

	t.Log("Nor does it get a value there by letting go of the Secret, and taking it up again")
	m.edit(m.named("other"), "spec: {secrets: null}")
	m.waitReady("other", 1)
	m.edit(m.secret("db"), "stringData: {password: third}")
	m.waitApproval("web", "prod")
	m.edit(m.named("other"), "spec: {secrets: [{name: db}]}")
	m.waitProblem("other", api.ReasonAwaitingDependency, "cluster2")
	m.Expect(m.passwords(m, cluster2)).To(ConsistOf("second"))

	m.Expect(m.approver.Patch(m.ctx, m.secret("db"), m.merging("metadata: {annotations: {barkeep.dev/urgent: 'true'}}"))).To(Succeed())
	m.Eventually(func(g Gomega) []string { return m.passwords(g, cluster2) }).Should(ConsistOf("third"))
}
