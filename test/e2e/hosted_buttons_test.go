package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

func button(action string) string { return "button[data-action=" + action + "]" }

// confirm reads a preview, agrees to it by keyboard, and waits for the outcome.
func (b *browser) confirm(preview, outcome string) {
	b.t.Helper()
	b.see("dialog#confirm", MatchRegexp("(?s)"+preview))
	b.enter("dialog#confirm button.confirm", "")
	b.see("#outcome", ContainSubstring(outcome))
}

// changesBy returns the writes to the test's Bars that the hub has taken from a user.
func (e *env) changesBy(user string, since time.Time) []sandbox.Write {
	e.t.Helper()
	writes, err := hub.Writes(since)
	e.Expect(err).NotTo(HaveOccurred())
	return slices.DeleteFunc(writes, func(w sandbox.Write) bool {
		return w.User != user || w.Namespace != e.ns || w.Resource != "bars" || w.Code != http.StatusOK
	})
}

func TestHostedApprovalIsTheApproversAlone(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	s, began := e.hosted(), time.Now()
	viewer, editor, approver := e.byToken("viewer", "view"), e.byToken("editor", "edit"), e.byOIDC("approver", "edit")
	e.mustKubectl(hub, "create", "role", "approver", "--verb=approve", "--resource=bars.barkeep.dev")
	e.mustKubectl(hub, "create", "rolebinding", "approves", "--role=approver", "--user="+approver.name)
	e.runEverywhere(everywhere)
	e.editBar("web", stages("", "approval: Manual"))
	(&team{env: e}).protect()
	propose := func(image string) string {
		e.editBar("web", "image: "+image)
		e.waitImages(image, "nginx:1.27", "nginx:1.27")
		e.waitReason("web", api.ReasonAwaitingApproval)
		return e.waitBar("web", func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.Protected).To(BeTrue()) }).Status.Rollout.Revision
	}
	revision := propose("nginx:1.28")

	b, byHand := e.browseHosted(chromium, s, "/"), e.visit(s, approver)
	e.Eventually(byHand.ask).WithArguments("GET /api/bars/$NS/web", "").Should(answers(http.StatusOK, `"protected":true`))
	for _, m := range []member{viewer, editor} {
		b.signInAs(m)
		b.open("/bars/$NS/web?cluster=cluster1")
		b.see("#revisions", ContainSubstring(revision))
		b.see("button[data-action]", BeEmpty())
		b.signOut()
		v := e.visit(s, m)
		for _, action := range []string{"approve", "undo", "suspend", "pin"} {
			order := byHand.agreed(map[string]any{"action": action, "cluster": "cluster1", "reason": "why"})
			e.Expect(v.ask("POST /api/bars/$NS/web/act", order)).To(answers(http.StatusForbidden, "you may not change this Bar"))
		}
	}

	t.Log("What was shown is all that can be approved")
	b.open("/bars/$NS/web")
	b.signInAs(approver)
	b.enter(button("approve"), "")
	b.see("dialog#confirm", MatchRegexp(`(?s)%s for stage prod.*2 clusters.*nginx:1\.28`, revision))
	revision = propose("nginx:1.29")
	b.enter("dialog#confirm button.confirm", "")
	b.see("dialog#confirm .failure", ContainSubstring("nothing was done"))
	b.do(chromedp.KeyEvent(kb.Escape))
	e.Expect(e.changesBy(approver.name, began)).To(BeEmpty())

	b.enter(button("approve"), "")
	b.confirm(revision+` for stage prod.*nginx:1\.29`, "Approved revision "+revision)
	e.waitImages("nginx:1.29", "nginx:1.29", "nginx:1.29")
	e.Expect(e.bar("web").Status.Rollout.Records).To(ConsistOf(And(
		HaveField("Action", api.ActionApprove), HaveField("Revision", revision), HaveField("By", approver.name), HaveField("Verified", true),
	)))
	b.see("#revisions", ContainSubstring("for stage prod by "+approver.name))

	b.useTheOtherButtons()
	e.Eventually(e.changesBy).WithArguments(approver.name, began).Should(And(HaveLen(7), HaveEach(HaveField("As", ""))))
	e.Expect(e.bar("web").Status.Rollout.Records).To(And(HaveLen(5), HaveEach(HaveField("By", approver.name))))
	for _, user := range []string{viewer.name, editor.name, dashboardUser} {
		e.Expect(e.changesBy(user, began)).To(BeEmpty(), user)
	}
}

// useTheOtherButtons begins with nginx:1.29 everywhere, and nginx:1.27 before that.
func (b *browser) useTheOtherButtons() {
	b.t.Helper()
	b.waitReady("web", 3)
	b.enter(button("suspend"), "")
	b.confirm("no change to its 3 clusters", "The Bar is suspended")
	b.Expect(b.bar("web").Spec.Suspend).To(BeTrue())
	b.enter(button("resume"), "")
	b.confirm("3 clusters again", "The Bar is resumed")

	b.open("/bars/$NS/web?cluster=cluster2")
	b.enter(button("pin"), "")
	b.enter("dialog#confirm input[name=reason]", "stock count")
	b.confirm("keeps the revision that it has", "cluster2 is pinned")
	b.enter(button("undo"), "")
	b.confirm(`nginx:1\.27.*pinned cluster keeps`, "going back to revision")
	b.waitImages("nginx:1.27", "nginx:1.29", "nginx:1.27")
	b.enter(button("unpin"), "")
	b.confirm("catches up", "no longer pinned")
	b.waitImages("nginx:1.27", "nginx:1.27", "nginx:1.27")
	b.enter(button("retry"), "")
	b.confirm(`approvals again.*nginx:1\.29`, "rolling out again")
	b.waitImages("nginx:1.29", "nginx:1.27", "nginx:1.27")
}

func TestHostedDashboardTakesNoRequestFromAnotherSite(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	s, editor := e.hosted(), e.byToken("editor", "edit")
	e.applyBar("web", picked)
	e.waitReason("web", api.ReasonNoTargets)
	byHand := e.visit(s, editor)
	e.Eventually(byHand.ask).WithArguments("GET /api/bars/$NS/web", "").Should(answers(http.StatusOK, `"mayAct":true`))
	order := byHand.agreed(map[string]any{"action": "suspend"})
	b := e.browseHosted(chromium, s, "/bars/$NS/web")
	b.signInAs(editor)

	// Another port is another origin, to which the browser still lends the cookie.
	routes := append(e.apiRoutes(e.ns, "web", "cluster1"), "POST /auth/token", "POST /auth/sign-out", "GET /auth/oidc")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<html><a href="%s/api/">The fleet</a><script>`, s.url)
		for i, route := range routes {
			method, path, _ := strings.Cut(route, " ")
			fmt.Fprintf(w, "fetch('%s%s?probe=%s-%d', {method: '%s', mode: 'no-cors', credentials: 'include', body: %s});\n",
				s.url, path, e.ns, i, method, map[string]string{http.MethodGet: "null", http.MethodPost: fmt.Sprintf("%q", order)}[method])
		}
		fmt.Fprint(w, "</script>")
	}))
	t.Cleanup(other.Close)
	b.do(chromedp.Navigate(other.URL))
	for i, route := range routes {
		e.Eventually(func() any {
			seen, _ := s.probes.Load(fmt.Sprintf("%s-%d", e.ns, i))
			return seen
		}).Should(Equal(probe{hadCookie: true, status: http.StatusForbidden}), route)
	}
	b.enter("a", "")
	b.see("body", ContainSubstring("no request from another site"))
	e.Expect(e.bar("web").Spec.Suspend).To(BeFalse())

	t.Log("The session is unharmed, and the order was a good one")
	b.do(chromedp.Navigate(s.url))
	b.see("#user", Equal(editor.name))
	e.Expect(byHand.ask("POST /api/bars/$NS/web/act", order)).To(answers(http.StatusOK, "suspended"))
}
