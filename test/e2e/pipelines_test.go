package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	model "github.com/barkeep-dev/barkeep/hub/fleet"
)

// labelledBar returns a document with a Bar that has the label $NS.
func labelledBar(name, value, spec string) string {
	return "---\napiVersion: barkeep.dev/v1alpha1\nkind: Bar\nmetadata: {name: " + name + ", labels: {$NS: " + value + "}}\n" +
		"spec:\n  " + strings.ReplaceAll(strings.TrimSpace(spec), "\n", "\n  ") + "\n"
}

func TestAPipelineFollowsSeveralBarsThroughAnApproval(t *testing.T) {
	e := shared(t)
	viewer, editor, shop := e.grantee("barkeep-view"), e.grantee("barkeep-edit"), "-l="+e.ns+"=shop"
	diff := func(status int, manifests string, args ...string) result {
		t.Helper()
		r := e.pipe(manifests, append([]string{"diff", "-f", "-"}, args...)...)
		e.Expect(r.status).To(Equal(status), r.stdout+r.stderr)
		return r
	}
	e.label("in", cluster1)
	files := labelledBar("api", "shop", picked) + labelledBar("web", "shop", everywhere+stages("", "approval: Manual")) +
		labelledBar("other", "lab", "image: example.com/broken:1\nclusterSelector: {matchLabels: {ring: canary}}")

	e.Expect(diff(1, files, shop).stdout).To(And(ContainSubstring("/api (new)"), ContainSubstring("/web (new)"), Not(ContainSubstring("other"))))
	e.Expect(diff(3, files, shop, "--exit-code").stderr).To(And(
		ContainSubstring("/web: stage prod needs"), HaveSuffix("2 Bars would change, and 1 would wait for a person\n")))
	diff(1, files, "web", "--exit-code", "--cluster=cluster1")
	diff(4, files, "--timeout=1ns")
	e.Expect(diff(2, files, "api", "wbe").stderr).To(ContainSubstring("no Bar wbe"))
	e.Expect(diff(2, files, "-l=none").stderr).To(ContainSubstring("no Bar in the input matches"))
	e.Expect(diff(2, files, viewer).stderr).To(ContainSubstring("ask for the role barkeep-edit"))
	e.kubectlApply(hub, files)

	r := e.outcomeOf(3, "rollout", "status", shop, "--exit-code", viewer)
	e.Expect(r.stdout).To(And(MatchRegexp(e.expand(`^($NS/(api|web): .*\n)+$`)), ContainSubstring("/api: RolledOut")))
	e.Expect(r.stderr).To(ContainSubstring(e.expand("2 Bars: 1 waiting for a person ($NS/web), 1 done")))
	e.outcomeOf(3, "status", "web", "--exit-code")
	e.outcomeOf(2, "rollout", "status", "api", "web", "--timeout=1s")
	e.Expect(e.outcomeOf(0, "status", shop).stdout).To(And(MatchRegexp(`api .*\n.* web `), Not(ContainSubstring("other"))))

	_, out := e.follow("rollout", "status", shop)
	e.Eventually(out).Should(gbytes.Say("/web: AwaitingApproval"))
	e.barkeep("rollout", "approve", "web")
	e.outcomeOf(0, "status", shop, "--all-namespaces", "--wait")
	for _, command := range []string{"status -A --exit-code", "status -A " + shop, "rollout status -A " + shop} {
		e.Expect(e.refusalOf(append(strings.Fields(command), viewer)...)).To(ContainSubstring("may not read Bars in all namespaces"))
	}
	e.Eventually(out).Should(gbytes.Say("2 Bars: 2 done"))
	diff(0, files, shop, "--exit-code")
	for _, user := range []string{editor, "--as="} {
		diff(1, strings.ReplaceAll(files, "nginx:1.27", "nginx:1.27\n  replicas: 2"), shop, "--exit-code", user)
		diff(3, strings.ReplaceAll(files, "nginx:1.27", "nginx:1.28"), shop, "--exit-code", user)
	}
	e.Expect(diff(2, barManifest("web", previewed), editor).stderr).To(MatchRegexp("ConfigMap settings.*ask for the role view"))

	var tally model.Tally
	e.Expect(json.Unmarshal([]byte(e.outcomeOf(1, "rollout", "status", "other", "api", "api", "-o=json").stdout), &tally)).To(Succeed())
	e.Expect(tally.Result).To(Equal(model.ResultFailed))
	e.Expect(tally.Bars).To(HaveExactElements(HaveField("Name", "api"), HaveField("Result", model.ResultFailed)))
	e.outcomeOf(1, "status", "--exit-code")
	chosen := jsonOf[model.Snapshot](e, "status", shop)
	e.Expect(chosen.Orphans).To(BeEmpty())
	e.Expect(chosen.Cluster("cluster1").Bars).To(And(HaveLen(1), Not(HaveKey(api.NonCompliant))))
	e.Expect(e.run(e.command("__complete", "rollout", "status", "--namespace", e.ns, "api", "")).stdout).To(HavePrefix("other\nweb\n:"))
}

func TestWhatIsAbsentOrUnfinishedIsNeverDone(t *testing.T) {
	e := shared(t)
	e.kubectlApply(hub, labelledBar("web", "shop", picked)) // It has no cluster.
	shop := "-l=" + e.ns + "=shop"
	e.outcomeOf(0, "status", "web", "web")
	e.outcomeOf(2, "status", shop, "--exit-code")
	e.Expect(e.outcomeOf(2, "status", "web", "--wait", "--timeout=1s").stderr).To(ContainSubstring("unfinished after 1s"))
	for _, command := range []string{"status", "status --wait", "rollout status"} {
		e.Expect(e.refusalOf(strings.Fields(command + " -l none")...)).To(ContainSubstring(`matches "none"`))
		e.Expect(e.refusalOf(strings.Fields(command + " web wbe")...)).To(ContainSubstring(`no Bar "wbe"`))
	}

	waiting, out := e.follow("rollout", "status", shop)
	e.Eventually(out).Should(gbytes.Say("/web: "))
	e.mustKubectl(hub, "label", "bar", "web", e.ns+"-")
	e.Expect(waiting.Wait()).To(MatchError("exit status 1"))
	e.Expect(out).To(gbytes.Say("no longer matches the selector"))
}
