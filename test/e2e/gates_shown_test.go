package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	model "github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/internal/protection"
)

const (
	shownSchema = "{image: 'nginx:1.27', clusterSelector: {}, version: '7', dependsOn: [{name: postgres}]}"
	shownOrders = `image: nginx:1.27
version: <b>2.4</b>
clusterSelector: {}
dependsOn: [{name: schema, version: "7"}]
rollout:
  stages:
  - {name: prod, clusterSelector: {}, approval: Manual}
  - {name: lab, clusterSelector: {}, checks: [{name: errors, source: prometheus, query: up, max: 0.01}]}`
	shownChain = "schema at version 7, which waits for postgres, which does not exist"
)

// previewingEditor returns the flag to act as an editor of Bars who may also list ConfigMaps, as `barkeep diff` needs.
func (e *env) previewingEditor() string {
	e.t.Helper()
	e.mustKubectl(hub, "create", "role", "configs", "--verb=list", "--resource=configmaps", "--namespace", e.ns)
	e.mustKubectl(hub, "create", "rolebinding", "configs", "--role=configs", "--user", e.ns+"-barkeep-edit", "--namespace", e.ns)
	return e.grantee("barkeep-edit")
}

func TestReadersShowDependenciesAndWhoDidWhat(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	editor := e.previewingEditor()
	run := func(status int, stdin string, args ...string) string {
		t.Helper()
		r := e.pipe(stdin, args...)
		e.Expect(r.status).To(Equal(status), "barkeep %v: %s%s", args, r.stdout, r.stderr)
		return r.stdout + r.stderr
	}
	both := barManifest("schema", shownSchema) + "\n---\n" + barManifest("orders", shownOrders)
	e.Expect(run(1, both, "diff", "-f", "-")).To(And(
		ContainSubstring("cluster1, cluster2, cluster3 not yet: waiting for "+shownChain), ContainSubstring("has no Bar postgres")))
	e.Expect(run(1, both, "diff", "-f", "-", editor)).To(And(ContainSubstring("not read enough"), Not(ContainSubstring("waiting for"))))
	e.kubectlApply(hub, both)
	e.mustKubectl(hub, "annotate", "bar", "orders", api.AnnotationChangeCause+"=new cart", "--namespace", e.ns)
	cycle := barManifest("postgres", "{image: 'nginx:1.27', clusterSelector: {}, dependsOn: [{name: orders}]}")
	e.Expect(run(2, cycle, "diff", "-f", "-", editor)).To(ContainSubstring("postgres -> orders -> schema -> postgres"))

	e.waitReason("orders", api.ReasonAwaitingApproval)
	run(0, "", "rollout", "approve", "orders")
	e.waitReason("orders", api.ReasonAwaitingDependency)
	for _, args := range [][]string{{"status", "orders"}, {"status", "orders", editor}} {
		e.Expect(run(0, "", args...)).To(And(
			MatchRegexp(`cluster1, cluster2, cluster3 .*Pending .*AwaitingDependency: waiting for `+shownChain),
			MatchRegexp(`Version: +<b>2.4</b>`), MatchRegexp(`errors +lab +at most 0.01 +0/3 +NotBegun`)))
	}
	e.Expect(run(2, "", "rollout", "status", "orders", "--timeout", "2s", editor)).To(MatchRegexp("still waits for another Bar.*" + shownChain))
	_, link := e.dashboard("--namespace", e.ns)
	b := e.browse(chromium, link)
	b.see(".problems", ContainSubstring(api.ReasonAwaitingDependency))
	b.do(chromedp.Evaluate[chromedp.Void](e.expand(`location.hash = '#/bars/$NS/orders'`)))
	b.see("#dependencies", ContainSubstring("cluster1 waits for "+shownChain))
	b.see("#checks", ContainSubstring("at most 0.01"))
	b.see(".stages", And(ContainSubstring("3 awaiting a dependency"), ContainSubstring("1 check")))

	e.applyBar("postgres", "{image: 'nginx:1.27', clusterSelector: {}}")
	e.waitReady("orders", 3)
	run(0, "", "rollout", "pin", "orders", "--cluster", "cluster1", "--reason", "audit")
	e.Expect(jsonOf[[]model.Revision](e, "rollout", "history", "orders")).To(HaveExactElements(And(
		HaveField("Version", "<b>2.4</b>"), HaveField("Cause", "new cart"), HaveField("Outcome", model.OutcomeRolledOut),
		HaveField("Records", HaveExactElements(HaveField("Action", api.ActionApprove), HaveField("Action", api.ActionPin))))))
	e.Expect(run(0, "", "rollout", "history", "orders")).To(MatchRegexp(`20\S+Z +\w+ +approved for stage prod by `))
	b.see("#revisions", And(ContainSubstring("version <b>2.4</b>"), ContainSubstring("new cart"), ContainSubstring("pins set to cluster1")))
}

func TestDiffTellsAnEditorWhatProtectionRefuses(t *testing.T) {
	e := shared(t)
	const spec = "image: nginx:1.27\nclusterSelector: {matchLabels: {nowhere: 'true'}}\n"
	e.kubectlApply(hub, barManifest("web", spec))
	editor, binding := e.previewingEditor(), protection.Binding(e.ns)
	grant := &api.BarGrant{ObjectMeta: metav1.ObjectMeta{Name: e.ns}, Spec: api.BarGrantSpec{Protect: true}}
	e.create(hub, binding)
	e.create(hub, grant)
	t.Cleanup(func() {
		e.delete(hub, grant)
		e.delete(hub, binding)
	})
	e.Eventually(func() string {
		return e.pipe(barManifest("web", spec+"suspend: true"), "diff", "-f", "-", editor).stderr
	}).Should(ContainSubstring("cannot be previewed: the namespace is protected, so a change to spec.suspend needs the verb approve"))
	e.Expect(e.pipe(barManifest("web", spec+"version: '2'"), "diff", "-f", "-", editor).stdout).To(ContainSubstring(`+ spec.version: "2"`))
	e.Eventually(func() string { return e.barkeep("status", "web", editor) }).Should(ContainSubstring("Protected:"))
}
