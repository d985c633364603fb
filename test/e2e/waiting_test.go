package e2e

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	model "github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/summary"
)

// resendable has a synced ConfigMap, so that a reader needs the stored revision to render it.
const resendable = `
clusterSelector: {matchExpressions: [{key: $NS, operator: Exists}]}
template: {spec: {containers: [{name: web, image: "nginx:1.27", envFrom: [{configMapRef: {name: settings}}]}]}}
overrides: [{clusterSelector: {matchLabels: {$NS: big}}, image: "nginx:1.28"}]`

func TestAClusterThatWaitsForAResendIsNotShownAsCompliant(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	e.label("small", cluster1, cluster2)
	e.apply(hub, syncedConfig("settings", "old"))
	e.applyBar("web", resendable)
	e.waitReady("web", 2)
	e.editBar("web", "rollout: {stages: [{name: all, clusterSelector: {}, approval: Manual}]}")
	e.waitReady("web", 2)
	e.label("big", cluster2)
	e.waitReason("web", api.ReasonAwaitingApproval)

	e.Expect(jsonOf[model.Bar](e, "status", "web").Rows).To(HaveExactElements(
		HaveField("Compliance", api.Compliant), And(HaveField("Compliance", api.Pending), HaveField("Reason", api.ReasonWaiting))))
	e.Expect(e.outcomeOf(2, "rollout", "status", "web", "--watch=false").stdout).To(ContainSubstring("resend 1 is under way"))
	_, link := e.dashboard("--namespace", e.ns)
	b := e.browse(chromium, link+"#/bars/"+e.ns+"/web")
	b.see(".tiles", ContainSubstring("resend 1"))
	b.see(".rows", MatchRegexp(`(?s)cluster2\s+Pending.*cluster1\s+Compliant`))

	e.barkeep("rollout", "approve", "web")
	e.outcomeOf(0, "rollout", "status", "web")
	e.Expect(e.deployment(cluster2, "web").Spec.Template.Spec.Containers[0].Image).To(Equal("nginx:1.28"))
}

func TestArgoCDTakesARollbackForAFailureFromItsStart(t *testing.T) {
	e := shared(t)
	for reason, want := range map[string]string{
		api.ReasonRollingBack: "Degraded", api.ReasonStageIdle: "Suspended", api.ReasonHubError: "Progressing",
	} {
		bar := &api.Bar{}
		bar.Generation = 1
		bar.Status = summary.Status(bar, &summary.Input{
			Wait: summary.Cause{Reason: reason}, Notices: []api.Notice{{Reason: api.ReasonRequestRefused, Message: "no such stage"}},
		})
		e.Expect(e.argoHealth(bar)).To(Equal(want), reason)
	}
}
