package dashboard

import (
	"bufio"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// site is a running Server with no hub behind it.
type site struct {
	*WithT
	*Server
	t       *testing.T
	address string
	links   chan string
}

func serve(t *testing.T) *site {
	t.Helper()
	s := &site{WithT: NewWithT(t), t: t, links: make(chan string, 8)}
	s.Server = &Server{Announce: func(link string) { s.links <- link }}
	s.Show(build(synthetic(2, "web")))
	listener, err := Listen("localhost:0")
	s.Expect(err).NotTo(HaveOccurred())
	s.address = "http://" + listener.Addr().String()
	ended := make(chan error)
	go func() { ended <- s.Serve(t.Context(), listener) }()
	t.Cleanup(func() { s.Expect(<-ended).To(Succeed()) })
	return s
}

// answer is a response whose body is closed when the test ends.
type answer struct{ *http.Response }

// send makes a request with headers given as name, value, and follows no redirect.
func (s *site) send(method, url string, headers ...string) answer {
	s.t.Helper()
	r, err := http.NewRequestWithContext(s.t.Context(), method, url, nil)
	s.Expect(err).NotTo(HaveOccurred())
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
	s.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(func() { _ = response.Body.Close() })
	return answer{response}
}

func (s *site) signIn() string {
	s.t.Helper()
	cookie := s.send(http.MethodGet, <-s.links).Cookies()[0]
	return cookie.Name + "=" + cookie.Value
}

func TestOnlyLoopbackCountsAsLoopback(t *testing.T) {
	for host, want := range map[string]bool{
		"127.0.0.1": true, "::1": true, "LOCALHOST": true,
		"": false, "0.0.0.0": false, "::": false, "192.0.2.1": false, "localhost.example": false, "127.0.0.1.example": false,
	} {
		NewWithT(t).Expect(isLoopback(host)).To(Equal(want), host)
	}
}

func TestListenNamesTheFix(t *testing.T) {
	s := serve(t)
	for address, want := range map[string]string{":0": "not on loopback", "8642": "a host and a port", strings.TrimPrefix(s.address, "http://"): "another port"} {
		s.Expect(Listen(address)).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestALinkSignsOneBrowserIn(t *testing.T) {
	s := serve(t)
	link := <-s.links
	s.Expect(s.send(http.MethodGet, s.address).Header.Get("Refresh")).NotTo(BeEmpty(), "a shared link waits for the sign-in")
	s.Expect(s.send(http.MethodGet, link+"x").StatusCode).To(Equal(http.StatusUnauthorized))
	s.Expect(s.send(http.MethodGet, link, "Host", "other.example").StatusCode).To(Equal(http.StatusForbidden))

	first := s.send(http.MethodGet, link)
	s.Expect(first.Header.Get("Location")).To(Equal("/"))
	s.Expect(first.Cookies()).To(ConsistOf(And(HaveField("HttpOnly", true), HaveField("SameSite", http.SameSiteLaxMode))))
	s.Expect(link).NotTo(ContainSubstring(first.Cookies()[0].Value))
	s.Expect(s.send(http.MethodGet, link).StatusCode).To(Equal(http.StatusUnauthorized))
	s.Expect(s.send(http.MethodGet, link, "Cookie", s.signIn()).StatusCode).To(Equal(http.StatusSeeOther))
}

func TestNothingIsServedWithoutTheCookie(t *testing.T) {
	s := serve(t)
	cookie := s.signIn()
	for _, path := range []string{"/", "/app.js", "/api/", "/api/bars/shop/web", "/api/bars/shop/web/revisions", "/api/clusters/c0000", "/api/clusters/c0000/log"} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			s.Expect(s.send(method, s.address+path).StatusCode).To(Equal(http.StatusUnauthorized), path)
			s.Expect(s.send(method, s.address+path+"?token=", "Cookie", cookie+"x").StatusCode).To(Equal(http.StatusUnauthorized), path)
		}
	}
}

func TestASignedInBrowserIsStillGuarded(t *testing.T) {
	s := serve(t)
	cookie := s.signIn()
	status := func(method, path string, headers ...string) int {
		return s.send(method, s.address+path, append(headers, "Cookie", cookie)...).StatusCode
	}
	s.Expect(s.send(http.MethodGet, s.address, "Cookie", cookie).Header.Get("Content-Security-Policy")).To(HavePrefix("default-src 'none'"))
	s.Expect(status(http.MethodGet, "/", "Host", "localhost:9000")).To(Equal(http.StatusOK))
	s.Expect(status(http.MethodGet, "/", "Host", "[::1]:9000")).To(Equal(http.StatusOK))
	s.Expect(status(http.MethodGet, "/api/", "Host", "other.example")).To(Equal(http.StatusForbidden))
	s.Expect(status(http.MethodDelete, "/api/bars/shop/web")).To(Equal(http.StatusMethodNotAllowed))
	s.Expect(status(http.MethodGet, "/api/clusters/c0000/log")).To(Equal(http.StatusNotFound))
	s.Expect(status(http.MethodPost, "/api/clusters/c0000/log", "Sec-Fetch-Site", "same-site")).To(Equal(http.StatusForbidden))
	s.Expect(status(http.MethodPost, "/api/clusters/Not_A_Name/log")).To(Equal(http.StatusBadRequest))
	s.logStreams.Store(maxLogStreams)
	s.Expect(status(http.MethodPost, "/api/clusters/c0000/log")).To(Equal(http.StatusTooManyRequests))
}

func TestAStreamSendsEverythingAndThenWhatChanges(t *testing.T) {
	s := serve(t)
	events := bufio.NewReader(s.send(http.MethodGet, s.address+"/api/", "Cookie", s.signIn()).Body)
	next := func() (string, error) { return events.ReadString('\n') }
	s.Expect(next()).To(And(ContainSubstring(`"states":"CC"`), ContainSubstring(`"names"`)))

	in := synthetic(2, "web")
	crash(in, "web", "c0001", "c0001")
	s.Show(build(in))
	s.Eventually(next, "1m").Should(And(ContainSubstring(`"states":"CN"`), Not(ContainSubstring(`"names"`))))
}

func TestThePageMakesNoMarkupFromTextAndNamesNoOtherSite(t *testing.T) {
	g := NewWithT(t)
	names, err := fs.Glob(embedded, "web/*")
	g.Expect(names, err).To(ContainElement("web/app.js"))
	for _, name := range names {
		data, err := embedded.ReadFile(name)
		g.Expect(strings.ReplaceAll(string(data), "http://www.w3.org/2000/svg", ""), err).NotTo(MatchRegexp(`innerHTML|outerHTML|AdjacentHTML|https?://`), name)
	}
}
