package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

const dashboardUser = "system:serviceaccount:barkeep-system:barkeep-dashboard"

// expectTurnedAway tries every route, and names the Bar web.
func (v *visitor) expectTurnedAway(why string) {
	v.t.Helper()
	for _, route := range v.apiRoutes(v.ns, "web", "cluster1") {
		v.Expect(v.ask(route, `{"action": "suspend"}`)).To(answers(http.StatusUnauthorized, "not signed in"), "%s: %s", why, route)
	}
}

func (v *visitor) with(cookie *http.Cookie) *visitor { return &visitor{v.env, v.site, cookie} }

func TestHostedSessionsCannotBeForgedOrOutliveTheirGrounds(t *testing.T) {
	e := shared(t)
	s, bob, ann := e.hosted(), e.byToken("bob", "edit"), e.byOIDC("ann", "view")
	v, revoked := e.visit(s, bob), e.visit(s, e.byToken("gone", "view"))
	e.Expect(revoked.ask("GET /api/", "")).To(answers(http.StatusOK, ":gone"))
	e.delete(hub, &corev1.ServiceAccount{ObjectMeta: e.meta("gone")})

	e.Expect(v.cookie).To(And(HaveField("HttpOnly", true), HaveField("SameSite", http.SameSiteLaxMode)))
	v.with(nil).expectTurnedAway("no cookie")
	for _, value := range []string{"", rand.Text(), v.cookie.Value[1:], bob.token, bob.name} {
		v.with(&http.Cookie{Name: v.cookie.Name, Value: value}).expectTurnedAway("a forged cookie")
	}
	for body, status := range map[string]int{
		"": http.StatusBadRequest, "two words": http.StatusBadRequest, strings.Repeat("x", 17<<10): http.StatusBadRequest,
		bob.token + "x": http.StatusUnauthorized, "Bearer " + bob.token + "\r\n": http.StatusNoContent,
	} {
		e.Expect(v.with(nil).ask("POST /auth/token", body).Status).To(Equal(status))
	}

	page := v.listen("GET /api/")
	e.Eventually(page).Should(gbytes.Say(bob.name))
	e.Expect(v.ask("POST /auth/sign-out", "").cookies).To(ConsistOf(HaveField("MaxAge", -1)))
	e.Eventually(page.Closed).Should(BeTrue())
	v.expectTurnedAway("signed out")

	e.Expect(e.visit(s, ann).ask("GET /api/", "")).To(answers(http.StatusOK, ann.name))
	v.expectCallbackWorksOnce(ann)

	e.Eventually(revoked.ask).WithArguments("GET /api/bars/$NS/web/revisions", "").Should(answers(http.StatusUnauthorized, ""))
	revoked.expectTurnedAway("a revoked token")
}

// expectCallbackWorksOnce returns from the provider in the wrong ways, in the right one, and again.
func (v *visitor) expectCallbackWorksOnce(m member) {
	v.t.Helper()
	expectRefused := func(cookie *http.Cookie, path string, status int) {
		v.t.Helper()
		r := v.with(cookie).ask("GET "+path, "")
		v.Expect(r).To(answers(status, "sign in again"))
		v.Expect(r.cookies).NotTo(ContainElement(HaveField("Name", "barkeep-session")))
	}
	attempt, callback := v.logInAtProvider(m)
	another, anotherCallback := v.logInAtProvider(m)
	state := regexp.MustCompile(`state=\w+`)
	expectRefused(nil, callback, http.StatusForbidden)
	expectRefused(another, callback, http.StatusForbidden)
	expectRefused(attempt, state.ReplaceAllString(callback, "state=wrong"), http.StatusForbidden)
	expectRefused(attempt, state.ReplaceAllString(anotherCallback, state.FindString(callback)), http.StatusBadGateway)
	expectRefused(attempt, "/auth/callback?error=access_denied&"+state.FindString(callback), http.StatusForbidden)
	v.Expect(v.with(attempt).ask("GET "+callback, "").Status).To(Equal(http.StatusSeeOther))
	expectRefused(attempt, callback, http.StatusBadGateway)
}

// dashboardKubeconfig returns the path of a kubeconfig for the dashboard's ServiceAccount.
func (e *env) dashboardKubeconfig() string {
	e.t.Helper()
	e.hosted()
	path, token := filepath.Join(e.t.TempDir(), "kubeconfig"), e.tokenFor(metav1.ObjectMeta{Namespace: "barkeep-system", Name: "barkeep-dashboard"})
	e.Expect(hub.WriteKubeconfig(path, &rest.Config{Host: hub.Config.Host, BearerToken: token})).To(Succeed())
	return path
}

func TestHostedHTTPSWorksWhileTheProviderIsDownAndItsSessionsExpire(t *testing.T) {
	e := shared(t)
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	e.Expect(err).NotTo(HaveOccurred())
	provider := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(provider.Close)
	authority, err := cert.EncodeCertificates(provider.Certificate())
	e.Expect(err).NotTo(HaveOccurred())
	dir := t.TempDir()
	for name, content := range map[string]string{
		"tls.crt": string(certificate), "tls.key": string(key),
		"issuer": provider.URL, "ca.crt": string(authority), "client-id": "kubernetes", "url": "https://127.0.0.1",
	} {
		e.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	log, server := gbytes.NewBuffer(), e.command("dashboard-server", "--kubeconfig", e.dashboardKubeconfig(),
		"--address=127.0.0.1:0", "--tls-dir", dir, "--oidc-dir", dir, "--session-lifetime=2s")
	server.Stderr = log
	e.Expect(server.Start()).To(Succeed())
	serving := regexp.MustCompile(`Serving the dashboard" address=(\S+)\n`)
	e.Eventually(log).Should(gbytes.Say(serving.String()))
	s := newSite("https://"+string(serving.FindSubmatch(log.Contents())[1]), certificate)

	bob, v := e.byToken("bob", "view"), &visitor{env: e, site: s}
	e.Expect(v.ask("GET /auth/oidc", "")).To(answers(http.StatusBadGateway, "log says why"))
	e.Eventually(log).Should(gbytes.Say("reaching the provider"))
	e.Eventually(func() reply {
		v = e.visit(s, bob)
		return v.ask("GET /api/", "")
	}).Should(answers(http.StatusOK, bob.name))
	e.Expect(v.cookie).To(And(HaveField("Name", "__Host-barkeep-session"), HaveField("Secure", true), HaveField("Path", "/")))
	e.Eventually(v.listen("GET /api/").Closed).Should(BeTrue())
	v.expectTurnedAway("an expired session")

	e.Expect(string(log.Contents())).To(And(ContainSubstring(bob.name), Not(ContainSubstring(bob.token)), Not(ContainSubstring(v.cookie.Value))))
	s.transport.CloseIdleConnections()
	e.Expect(server.Process.Signal(os.Interrupt)).To(Succeed())
	e.Expect(server.Wait()).To(Succeed())
}

func TestHostedDashboardItselfCanChangeNothing(t *testing.T) {
	e := shared(t)
	e.hosted()
	own := e.signIn(dashboardUser, "system:serviceaccounts", "system:serviceaccounts:barkeep-system")
	for _, namespace := range []string{e.ns, "cluster1", "barkeep-system"} {
		review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
		e.Expect(own.Create(e.ctx, review)).To(Succeed())
		// Everyone may ask about themselves, and for a log. A policy decides on the latter.
		rules := slices.DeleteFunc(review.Status.ResourceRules, func(rule authorizationv1.ResourceRule) bool {
			return regexp.MustCompile(`^\[(selfsubject\w+ ?|podlogrequests)+\]$`).MatchString(fmt.Sprint(rule.Resources))
		})
		e.Expect(rules).To(HaveEach(And(
			HaveField("Verbs", HaveEach(BeElementOf("get", "list", "watch"))),
			HaveField("Resources", Not(ContainElement(BeElementOf("*", "secrets", "configmaps", "logrequests")))),
		)))
	}
	request := &api.PodLogRequest{ObjectMeta: e.meta(strings.ToLower(rand.Text())), Spec: api.PodLogRequestSpec{
		Cluster: "cluster1", LogRequestSpec: api.LogRequestSpec{Bar: &api.BarRef{Namespace: e.ns, Name: "web"}},
	}}
	e.Expect(own.Create(e.ctx, request)).To(MatchError(ContainSubstring("may not get pods/log")))
}
