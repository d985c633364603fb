package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	model "github.com/barkeep-dev/barkeep/hub/fleet"
)

// shownBar reads the Secret db, and gives a change to cluster1 before it asks for approval.
const shownBar = `clusterSelector: {}
template: {spec: {containers: [{name: web, image: "nginx:1.27", envFrom: [{secretRef: {name: db}}]}]}}
rollout:
  stages:
  - {name: canary, clusterSelector: {matchLabels: {$NS: canary}}}
  - {name: prod, clusterSelector: {}, approval: Manual}
`

func shownSecret(value string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: db, labels: {barkeep.dev/sync: 'true'}}, " +
		"stringData: {password: " + value + "}}"
}

// runShown grants Secrets with the command, and brings the first value to every cluster.
func (e *env) runShown(value string) {
	e.t.Helper()
	e.t.Cleanup(func() { _ = e.tryKubectl(hub, "", "delete", "bargrant", e.ns) })
	e.Expect(e.outcomeOf(0, "grant", e.ns, "--secrets").stderr).To(ContainSubstring("rolebinding/barkeep-secret-reader created"))
	e.label("canary", cluster1)
	e.kubectlApply(hub, shownSecret(value))
	e.kubectlApply(hub, barManifest("web", shownBar))
	e.waitReason("web", api.ReasonAwaitingApproval)
	e.barkeep("rollout", "approve", "web")
	e.waitReady("web", 3)
}

func TestPeopleSeeARotationAndNeverAValue(t *testing.T) {
	e := shared(t)
	const first, second = "first-marked-value", "second-marked-value"
	var all strings.Builder
	run := func(status int, stdin string, args ...string) string {
		t.Helper()
		r := e.pipe(stdin, args...)
		e.Expect(r.status).To(Equal(status), "%v: %s%s", args, r.stdout, r.stderr)
		all.WriteString(r.stdout + r.stderr)
		return r.stdout + r.stderr
	}
	diff := func(status int, manifests string, args ...string) string {
		t.Helper()
		return run(status, manifests, append([]string{"diff", "-f", "-"}, args...)...)
	}
	both := shownSecret(first) + "\n---\n" + barManifest("web", shownBar)
	e.Expect(diff(1, both)).To(And(
		ContainSubstring("create Secret/db (it starts to travel)"), ContainSubstring("`barkeep grant %s --secrets`", e.ns)))
	e.runShown(first)
	e.Expect(run(0, "", "grant", e.ns, "--secrets")).NotTo(MatchRegexp("created|configured"))
	e.Expect(diff(0, both)).To(BeEmpty())
	e.Expect(diff(1, shownSecret(second))).To(ContainSubstring("cluster3: pods restart\n    update Secret/db"))
	diff(2, shownSecret("*"+second))
	diff(2, strings.Replace(shownSecret(second), "stringData", "data", 1))
	diff(2, barManifest("web", shownBar+"resources: ["+shownSecret(second)+"]"))
	viewer, editor := e.grantee("barkeep-view"), e.grantee("barkeep-edit")

	e.kubectlApply(hub, shownSecret(second))
	run(2, "", "rollout", "status", "web", "--watch=false") // The last rollout's success does not count.
	e.waitReason("web", api.ReasonAwaitingApproval)
	e.Expect(run(0, "", "secrets")).To(MatchRegexp(`db +web +1/3 +cluster1 +cluster2, cluster3 +AwaitingApproval`))
	e.Expect(run(0, "", "secrets", "db")).To(MatchRegexp(`cluster2, cluster3 +Outdated .*\n.* cluster1 +Current`))
	for _, tenant := range []string{viewer, editor} {
		e.Expect(run(0, "", "secrets", tenant)).To(MatchRegexp(`db +web +1/3 +cluster2, cluster3 +AwaitingApproval`))
	}
	e.Expect(run(1, "", "secrets", "typo")).To(ContainSubstring("no Bar carries a Secret typo"))
	e.Expect(run(0, "", "status", "web")).To(And(
		MatchRegexp(`cluster2, cluster3 +prod +Pending`), ContainSubstring("it brings a change to Secret db")))
	e.Expect(run(2, "", "rollout", "status", "web", "--watch=false")).To(ContainSubstring("a change to Secret db"))
	e.Expect(run(0, "", "rollout", "history", "web")).To(ContainSubstring("rolling out a change to Secret db"))
	run(0, "", "status", "-o", "json")
	run(0, "", "secrets", "-o", "yaml")
	diff(1, shownSecret(first), "-o", "json")
	sealed := base64.StdEncoding.EncodeToString(reread(e, e, hub, e.work(cluster1, "web")).Spec.Secrets[0].Ciphertext)

	e.barkeep("rollout", "approve", "web")
	e.Expect(run(0, "", "rollout", "status", "web")).To(ContainSubstring("3 of 3 clusters ready"))

	e.Expect(run(0, "", "revoke", e.ns)).To(ContainSubstring("Clusters keep the values that they have"))
	e.waitGone(hub, &rbacv1.RoleBinding{ObjectMeta: e.meta(api.SecretReaderRole)})
	e.Eventually(func() model.SecretReport { return jsonOf[model.SecretReport](e, "secrets") }).Should(And(
		HaveField("Secrets", ConsistOf(HaveField("Groups", ConsistOf(HaveField("State", model.CopyKept))))),
		HaveField("Obstacles", ConsistOf(HaveField("Message", ContainSubstring("--secrets"))))))
	for _, hidden := range []string{first, second} {
		e.Expect(all.String()).NotTo(Or(
			ContainSubstring(hidden), ContainSubstring(base64.RawStdEncoding.EncodeToString([]byte(hidden)))))
	}
	e.Expect(all.String()).NotTo(ContainSubstring(sealed[:24]))
}

func TestTheDashboardShowsWhoLagsForASecret(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	e.runShown("one")
	_, link := e.dashboard("--namespace", e.ns)
	b := e.browse(chromium, link)
	b.see(".cell.Compliant", Not(BeEmpty()))
	b.do(chromedp.Evaluate[chromedp.Void](e.expand(`location.hash = '#/bars/$NS/web'`)))
	b.see("#secrets", MatchRegexp(`db\s+3 current\s+0 lagging`))
	e.kubectlApply(hub, shownSecret("two"))
	b.see("#secrets", MatchRegexp(`db\s+1 current\s+2 lagging\s+Outdated\s+cluster2\s+cluster3\s+AwaitingApproval`))
	b.see(".tiles", ContainSubstring("change to Secret db"))
	b.click("#secrets a.chip")
	b.see("#chosen", MatchRegexp(`(?s)On cluster2.*Secret/db: Outdated`))
}
