package e2e

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/barkeep-dev/barkeep/manifests"
	"github.com/barkeep-dev/barkeep/test/internal/identity"
)

// site is a hosted dashboard. Its transport trusts the certificates that it takes to sign in there.
type site struct {
	url       string
	transport *http.Transport
	// probes has a probe for each request whose address has the parameter of that name.
	probes sync.Map
}

// probe is what the proxy in front of the dashboard saw of a request.
type probe struct {
	hadCookie bool
	status    int
}

func newSite(address string, authority []byte) *site {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	return &site{url: address, transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
}

var teamDashboard struct {
	sync.Mutex
	*site
}

// hosted returns the shared fleet's dashboard: the shipped pod, behind a proxy, with an OIDC provider.
// The first call installs it for good, so only tests that run side by side may ask for it.
func (e *env) hosted() *site {
	e.t.Helper()
	teamDashboard.Lock()
	defer teamDashboard.Unlock()
	if teamDashboard.site != nil {
		return teamDashboard.site
	}
	provider, front := identity.Start(), httptest.NewUnstartedServer(nil)
	s := newSite("http://"+front.Listener.Addr().String(), provider.Authority())
	provider.Register(s.url + "/auth/callback")
	e.Expect(fleet.TrustIssuer(provider.URL, identity.ClientID, provider.Authority())).To(Succeed())
	e.create(hub, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "barkeep-system", Name: "barkeep-dashboard-oidc"},
		StringData: map[string]string{
			"url": s.url, "issuer": provider.URL, "ca.crt": string(provider.Authority()), "scopes": "email offline_access",
			"client-id": identity.ClientID, "client-secret": identity.ClientSecret + "\n",
		},
	})
	exported := e.run(e.command("install", "--dashboard", "--export")).stdout
	applied := e.tryKubectl(hub, exported, "apply", "--server-side", "--namespace=", "-f", "-", "-l", manifests.LabelOption+"=dashboard")
	e.Expect(applied.status).To(BeZero(), applied.stderr)
	pod, err := fleet.Dashboard(e.ctx)
	e.Expect(err).NotTo(HaveOccurred())

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: pod.Address})
	proxy.ModifyResponse = func(r *http.Response) error {
		if name := r.Request.URL.Query().Get("probe"); name != "" {
			s.probes.Store(name, probe{len(r.Request.Cookies()) > 0, r.StatusCode})
		}
		return nil
	}
	front.Config.Handler = proxy
	front.Start()
	teamDashboard.site = s
	return s
}

// tokenFor returns a token of a ServiceAccount.
func (e *env) tokenFor(account metav1.ObjectMeta) string {
	e.t.Helper()
	request := &authenticationv1.TokenRequest{}
	e.Expect(hub.Client.SubResource("token").Create(e.ctx, &corev1.ServiceAccount{ObjectMeta: account}, request)).To(Succeed())
	return request.Status.Token
}

// member is someone with rights in a test's namespace. Without a token, they sign in with OIDC.
type member struct{ name, token string }

// byToken returns a new ServiceAccount that has a ClusterRole in the namespace.
func (e *env) byToken(name, role string) member {
	e.t.Helper()
	e.create(hub, &corev1.ServiceAccount{ObjectMeta: e.meta(name)})
	m := member{"system:serviceaccount:" + e.ns + ":" + name, e.tokenFor(e.meta(name))}
	e.entitle(m, name, role)
	return m
}

// byOIDC returns a user of the provider who has a ClusterRole in the namespace.
func (e *env) byOIDC(name, role string) member {
	e.t.Helper()
	m := member{name: name + "@" + e.ns + ".example"}
	e.entitle(m, name, role)
	return m
}

func (e *env) entitle(m member, binding, role string) {
	e.t.Helper()
	e.create(hub, &rbacv1.RoleBinding{
		ObjectMeta: e.meta(binding), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: m.name}},
	})
	e.Eventually(e.may).WithArguments(hub, m.name, "list bars.barkeep.dev $NS").Should(BeTrue())
}

// visitor makes requests by hand. Unlike a browser, it keeps sending a cookie that has expired or was dropped.
type visitor struct {
	*env
	*site
	cookie *http.Cookie
}

// reply is a response with its first event, or else all its text.
type reply struct {
	Status  int
	Text    string
	cookies []*http.Cookie
}

// visit signs someone in. That takes a while if the hub has only just been told of the provider.
func (e *env) visit(s *site, m member) *visitor {
	e.t.Helper()
	v := &visitor{env: e, site: s}
	e.Eventually(func() (r reply) {
		if m.token != "" {
			r = v.ask("POST /auth/token", m.token+"\n")
		} else {
			var callback string
			v.cookie, callback = v.logInAtProvider(m)
			r = v.ask("GET "+callback, "")
		}
		for _, cookie := range r.cookies {
			if strings.HasSuffix(cookie.Name, "barkeep-session") {
				v.cookie = cookie
			}
		}
		return r
	}).WithPolling(heartbeat / 4).Should(HaveField("Status", BeElementOf(http.StatusNoContent, http.StatusSeeOther)))
	return v
}

// logInAtProvider goes as far as the provider's redirect, and returns the dashboard's cookie and the path to return to.
func (v *visitor) logInAtProvider(m member) (*http.Cookie, string) {
	v.t.Helper()
	jar, _ := cookiejar.New(nil) // It cannot fail.
	web := &http.Client{Transport: v.transport, Jar: jar, Timeout: patience, CheckRedirect: func(r *http.Request, _ []*http.Request) error {
		if strings.HasPrefix(r.URL.String(), v.url+"/") {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	form, err := web.Get(v.url + "/auth/oidc")
	v.Expect(form, err).To(HaveHTTPStatus(http.StatusOK))
	defer form.Body.Close()
	at := form.Request.URL
	back, err := web.PostForm(at.String(), url.Values{
		"id": {at.Query().Get("authRequestID")}, "username": {m.name}, "password": {identity.Password},
	})
	v.Expect(back, err).To(HaveHTTPStatus(http.StatusFound))
	defer back.Body.Close()
	return jar.Cookies(at)[0], strings.TrimPrefix(back.Header.Get("Location"), v.url)
}

// send makes a request that is given as a method and a path, and follows no redirect.
func (v *visitor) send(ctx context.Context, request, body string) *http.Response {
	v.t.Helper()
	method, path, _ := strings.Cut(v.expand(request), " ")
	r, err := http.NewRequestWithContext(ctx, method, v.url+path, strings.NewReader(body))
	v.Expect(err).NotTo(HaveOccurred())
	if v.cookie != nil {
		r.AddCookie(v.cookie)
	}
	response, err := v.transport.RoundTrip(r)
	v.Expect(err).NotTo(HaveOccurred())
	return response
}

func (v *visitor) ask(request, body string) reply {
	v.t.Helper()
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	response := v.send(ctx, request, body)
	defer response.Body.Close()
	var text []byte
	var err error
	if response.Header.Get("Content-Type") == "text/event-stream" {
		text, err = bufio.NewReader(response.Body).ReadBytes('\n')
	} else {
		text, err = io.ReadAll(response.Body)
	}
	v.Expect(err).NotTo(HaveOccurred(), request)
	return reply{response.StatusCode, string(bytes.TrimPrefix(text, []byte("data: "))), response.Cookies()}
}

// listen returns all that a request is answered with, as it comes. The buffer is closed when the server ends it.
func (v *visitor) listen(request string) *gbytes.Buffer {
	v.t.Helper()
	response, heard := v.send(v.ctx, request, ""), gbytes.NewBuffer() //nolint:bodyclose // The goroutine closes it.
	go func() {
		defer response.Body.Close()
		_, _ = io.Copy(heard, response.Body) // The test's end cuts it off.
		_ = heard.Close()
	}()
	return heard
}

// agreed returns an order for the Bar web as the page sends it once its preview is confirmed.
func (v *visitor) agreed(order map[string]any) string {
	v.t.Helper()
	asked, _ := json.Marshal(order)
	r := v.ask("POST /api/bars/$NS/web/preview", string(asked))
	v.Expect(json.Unmarshal([]byte(r.Text), &order)).To(Succeed(), r.Text)
	confirmed, _ := json.Marshal(order)
	return string(confirmed)
}

// apiRoutes returns every route below /api/ that the dashboard's source has, for a Bar and a cluster.
func (e *env) apiRoutes(namespace, bar, cluster string) (routes []string) {
	e.t.Helper()
	fill := strings.NewReplacer("{namespace}/{name}", namespace+"/"+bar, "{name}", cluster, "{$}", "")
	files, _ := filepath.Glob("../../hub/dashboard/*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		e.Expect(err).NotTo(HaveOccurred())
		for _, found := range regexp.MustCompile(`"([A-Z]+ /api/\S*)"`).FindAllStringSubmatch(string(source), -1) {
			routes = append(routes, fill.Replace(found[1]))
		}
	}
	e.Expect(len(routes)).To(BeNumerically(">=", 7))
	return routes
}

func answers(status int, words string) OmegaMatcher {
	return And(HaveField("Status", status), HaveField("Text", ContainSubstring(words)))
}
