package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/barkeep-dev/barkeep/test/internal/identity"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// lodger is a tenant with one Bar on one cluster. The Bar's name is also in its image and its log.
type lodger struct {
	*visitor
	member
	barName, revision string
	cluster           *sandbox.Cluster
}

func (e *env) lodge(s *site, m member, bar string, c *sandbox.Cluster) *lodger {
	e.t.Helper()
	e.label("in", c)
	e.applyBar(bar, "image: example.com/"+bar+":1\nclusterSelector: {matchLabels: {$NS: in}}")
	revision := e.waitReady(bar, 1).Status.Rollout.Revision
	e.say(c, "", bar+" speaks")
	return &lodger{e.visit(s, m), m, bar, revision, c}
}

func (l *lodger) page() string {
	return "/bars/" + l.ns + "/" + l.barName + "?cluster=" + l.cluster.Name
}

func (l *lodger) logRoute() string {
	return "POST /api/clusters/" + l.cluster.Name + "/log?namespace=" + l.ns + "&bar=" + l.barName
}

// noTraceOf matches a text with nothing of another tenant, and no name of any other test's namespace.
func (l *lodger) noTraceOf(other *lodger) OmegaMatcher {
	namespaces := func(text string) []string { return regexp.MustCompile(`\btest\d+\b`).FindAllString(text, -1) }
	return And(
		Not(MatchRegexp(other.barName+"|"+other.revision+"|"+other.cluster.Name)),
		WithTransform(namespaces, Or(BeEmpty(), HaveEach(l.ns))),
	)
}

func (e *env) administrator() member {
	e.t.Helper()
	m := e.byToken("admin", "view")
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: e.ns + "-admin"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: m.name}},
	}
	e.create(hub, binding)
	e.t.Cleanup(func() { _ = hub.Client.Delete(e.ctx, binding) })
	e.Eventually(e.may).WithArguments(hub, m.name, "list barworks.barkeep.dev").Should(BeTrue())
	return m
}

func TestHostedTenantsGetNothingOfEachOther(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	s, second, admin := e.hosted(), newEnv(t, fleet), e.administrator()
	bob := second.lodge(s, second.byToken("bob", "edit"), "ledger", cluster2)
	ann := e.lodge(s, e.byOIDC("ann", "view"), "storefront", cluster1)

	t.Log("A shared link leads to its page through the provider")
	b := e.browseHosted(chromium, s, ann.page())
	b.signInAs(ann.member)
	e.Expect(chromedp.Run(b.tab, chromedp.Location())).To(HaveSuffix("/#" + ann.page()))
	b.expectOnlyOwn(ann, bob)
	b.paste("#sign-in input[name=token]", "no-such-token")
	b.see("#sign-in .failure", ContainSubstring("does not accept the token"))
	b.signInAs(bob.member)
	b.expectOnlyOwn(bob, ann)

	b.signInAs(admin)
	for _, l := range []*lodger{ann, bob} {
		b.open(l.page())
		b.see("#log", ContainSubstring(l.barName+" speaks"))
	}
	b.open("/clusters/cluster2")
	b.see("#log time", Not(BeEmpty()))
	b.see(".gaps", BeEmpty())

	ann.expectNoRouteTo(bob)
	bob.expectNoRouteTo(ann)
	overseer := e.visit(s, admin)
	ann.expectNoEventOf(bob, overseer, "annex")
	bob.expectNoEventOf(ann, overseer, "branch")
}

// expectOnlyOwn looks round as a tenant who is signed in, and signs out.
func (b *browser) expectOnlyOwn(own, other *lodger) {
	b.t.Helper()
	b.open(own.page())
	b.see("#log", ContainSubstring(own.barName+" speaks"))
	b.see("#revisions", ContainSubstring(own.revision))
	b.see("body", own.noTraceOf(other))
	b.open("/")
	b.see(".map .name > span:not(.mark)", Equal(own.ns+"/"+own.barName))
	b.see("body", own.noTraceOf(other))
	b.signOut()
	b.see("body", Not(ContainSubstring(own.barName)))
}

// everyAnswer asks every route about a Bar and a cluster, with and without filters.
// It leaves out the time, and the names that were asked about.
func (l *lodger) everyAnswer(namespace, bar, cluster string) (all []reply) {
	l.t.Helper()
	asked := regexp.MustCompile(`"time":"[^"]*"|\b(` + namespace + "|" + bar + "|" + cluster + `)\b`)
	for _, route := range l.apiRoutes(namespace, bar, cluster) {
		for _, query := range []string{
			"", "bars=" + bar, "bars=" + namespace + "/", "clusters=" + cluster, "cluster=" + cluster, "labels=" + namespace,
			"state=Compliant&page=2&barPage=2&problemPage=2", "namespace=" + namespace + "&bar=" + bar,
			"namespace=" + namespace + "&bar=" + bar + "&previous=true", "namespace=$NS&bar=" + bar, "namespace=&bar=" + bar,
		} {
			r := l.ask(route+"?"+query, `{"action": "suspend"}`)
			l.Expect(r.Text).NotTo(ContainSubstring(`"entries"`), "%s?%s gives a log", route, query)
			all = append(all, reply{Status: r.Status, Text: asked.ReplaceAllString(route+"?"+l.expand(query)+": "+r.Text, "*")})
		}
	}
	return all
}

func (l *lodger) expectNoRouteTo(other *lodger) {
	l.t.Helper()
	// The tenant's own Bar may change between two questions. A leak would be there each time.
	l.Eventually(func(g Gomega) {
		got := l.everyAnswer(other.ns, other.barName, other.cluster.Name)
		l.Expect(got).To(HaveEach(HaveField("Text", l.noTraceOf(other))))
		for i, r := range l.everyAnswer("no-namespace", "no-bar", "no-cluster") {
			g.Expect(got[i]).To(Equal(r), "what exists differs from what does not")
		}
	}).Should(Succeed())
	l.Expect(l.ask("GET /api/", "").Text).To(MatchRegexp(`"bars":{"\w+":1}`))
	l.Expect(l.ask("POST /api/clusters/"+l.cluster.Name+"/log", "").Text).To(MatchRegexp(`^{"error":.*barkeep-log-reader`), "the agent's log")
	elsewhere := strings.Replace(l.logRoute(), l.cluster.Name, other.cluster.Name, 1)
	l.Expect(l.ask(elsewhere, "").Text).To(HavePrefix(`{"error":`), "a cluster that the Bar is not on")
}

// expectNoEventOf listens to every page while another tenant's Bars come, fail and go.
func (l *lodger) expectNoEventOf(other *lodger, admin *visitor, newBar string) {
	l.t.Helper()
	pages := map[string]*gbytes.Buffer{}
	for _, route := range l.apiRoutes(other.ns, newBar, cluster3.Name) {
		if strings.HasPrefix(route, "GET ") && !strings.HasSuffix(route, "/revisions") {
			pages[route] = l.listen(route)
		}
	}
	log, witness := l.listen(l.logRoute()), admin.listen("GET /api/bars/"+other.ns+"/"+newBar)
	other.applyBar(newBar, "image: example.com/missing:1\nclusterSelector: {matchLabels: {$NS: new}}")
	other.label("new", cluster3)
	other.say(other.cluster, "", other.barName+" speaks again")
	l.Eventually(witness).Should(gbytes.Say("ImagePullBackOff"))
	l.say(l.cluster, "", "meanwhile")
	l.Eventually(log).Should(gbytes.Say("meanwhile"))
	l.Expect(string(log.Contents())).To(l.noTraceOf(other))

	for route, heard := range pages {
		events := func() int { return strings.Count(string(heard.Contents()), "data: ") }
		l.Eventually(events).Should(BeNumerically(">", events()), route)
	}
	for route, heard := range pages {
		text := string(heard.Contents())
		l.Expect(text).To(And(l.noTraceOf(other), Not(MatchRegexp(newBar+"|ImagePull|cluster3"))), route)
		l.Expect(regexp.MustCompile(`"bars":{"[^}]*}`).FindAllString(text, -1)).To(Or(BeEmpty(), HaveEach(MatchRegexp(`^"bars":{"\w+":1}`))))
	}
	other.delete(hub, other.asTenant().Bar(newBar))
	l.Eventually(other.ask).WithArguments("GET /api/", "").ShouldNot(HaveField("Text", ContainSubstring(newBar)))
}

func TestHostedPagesAndLogsEndWithTheRightButNotWithAnIDToken(t *testing.T) {
	disruptive(t) // It only takes long.
	t.Parallel()
	chromium, e := findChromium(t), newEnv(t, fleet)
	s := e.hosted()
	ann := e.lodge(s, e.byOIDC("ann", "view"), "storefront", cluster1)
	// The API server remembers a token for ten seconds.
	firstTokenGone := time.Now().Add(identity.TokenLifetime + 12*time.Second)
	b := e.browseHosted(chromium, s, ann.page())
	b.signInAs(ann.member)
	b.see("#log", ContainSubstring("storefront speaks"))
	log, revoked := ann.listen(ann.logRoute()), e.visit(s, e.byToken("bob", "view")).listen("GET /api/")
	e.Eventually(log).Should(gbytes.Say("storefront speaks"))
	e.Eventually(revoked).Should(gbytes.Say("storefront"))

	e.delete(hub, &rbacv1.RoleBinding{ObjectMeta: e.meta("ann")})
	e.delete(hub, &corev1.ServiceAccount{ObjectMeta: e.meta("bob")})
	promised := time.Now().Add(time.Minute)
	b.see("#log, #revisions, .verdict", BeEmpty())
	b.see("main", And(ContainSubstring("barkeep-view"), Not(ContainSubstring(ann.revision))))
	e.Eventually(log.Closed).Should(BeTrue())
	e.Expect(log).To(gbytes.Say(`"error":"you may not get pods/log`))
	e.Eventually(revoked.Closed).Should(BeTrue(), "the stream of a token that was revoked")
	e.Expect(time.Now()).To(BeTemporally("<", promised))

	t.Log("The right comes back to the open page, and the session outlasts its first ID token")
	e.entitle(ann.member, "ann", "view")
	history := func() reply { return ann.ask("GET /api/bars/$NS/storefront/revisions", "") }
	e.Consistently(history, max(time.Until(firstTokenGone), time.Second), time.Second).Should(answers(http.StatusOK, ann.revision))
	e.Expect(history()).To(answers(http.StatusOK, ann.revision))
	b.see("#log", ContainSubstring("storefront speaks"))
}
