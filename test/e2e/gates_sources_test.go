package e2e

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// The agents of the shared fleet have one metric source for each test that needs one. Addresses must be known
// before they start, so each leads to a proxy, which passes queries on to that test's Prometheus.

const (
	// walledSource has a tenantLabel, and takes a CA and a token.
	walledSource = "walled"
	walledToken  = "for-the-agent"
)

var (
	// backends maps the name of a source to its *metricSource.
	backends    sync.Map
	walledProxy *httptest.Server
)

// startMetricProxies returns the value of METRIC_SOURCES. The proxies last as long as the process.
func startMetricProxies() string {
	walledProxy = httptest.NewUnstartedServer(http.HandlerFunc(forwardQuery))
	walledProxy.Config.ErrorLog = log.New(io.Discard, "", 0) // An agent without the CA breaks off the handshake.
	walledProxy.StartTLS()
	entries := []string{walledSource + "=" + walledProxy.URL + "/" + walledSource + " tenantLabel=namespace"}
	plain := httptest.NewServer(http.HandlerFunc(forwardQuery))
	for _, name := range []string{"release", "outage", "history", "restart"} {
		entries = append(entries, name+"="+plain.URL+"/"+name)
	}
	return strings.Join(entries, ", ")
}

// forwardQuery breaks the connection if the source's Prometheus does not answer.
func forwardQuery(w http.ResponseWriter, r *http.Request) {
	name, _, _ := strings.Cut(r.URL.Path[1:], "/")
	if name == walledSource && r.Header.Get("Authorization") != "Bearer "+walledToken {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	backend, found := backends.Load(name)
	if !found {
		panic(http.ErrAbortHandler)
	}
	source := backend.(*metricSource)
	source.queries.Add(1)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: string(source.address())})
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	http.StripPrefix("/"+name, proxy).ServeHTTP(w, r)
}

// metricSource is a Prometheus that scrapes one page, behind one of the agents' sources.
type metricSource struct {
	e          *env
	name, dir  string
	exporter   *httptest.Server
	page, host atomic.Value
	// queries counts those of the agents.
	queries atomic.Int32
	// stop kills Prometheus.
	stop func()
}

// startSource serves a source until the test ends. page is called for each scrape, and returns its samples.
func (e *env) startSource(name string, page func() string) *metricSource {
	e.t.Helper()
	needPrometheus(e.t)
	s := &metricSource{e: e, name: name, dir: e.t.TempDir()}
	s.page.Store(page)
	s.exporter = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		_, _ = io.WriteString(w, e.expand(s.page.Load().(func() string)())+"\n") // Prometheus may have been stopped.
	}))
	e.t.Cleanup(s.exporter.Close)
	s.start()
	return s
}

func samples(lines ...string) func() string {
	return func() string { return strings.Join(lines, "\n") }
}

func (s *metricSource) address() prometheus { return s.host.Load().(prometheus) }

// start runs Prometheus, and waits for its first scrape.
func (s *metricSource) start() {
	s.e.t.Helper()
	target := map[string]any{"targets": []string{s.exporter.Listener.Addr().String()}}
	address, stop := s.e.runPrometheus(s.dir, map[string]any{
		"global":         map[string]string{"scrape_interval": "500ms"},
		"scrape_configs": []any{map[string]any{"job_name": "app", "static_configs": []any{target}}},
	})
	s.host.Store(address)
	s.stop = stop
	backends.Store(s.name, s)
	s.e.Eventually(func(g Gomega) map[string]string { return address.query(g, "up") }).Should(ConsistOf("1"))
}

// putSourceCredentials gives the canary's agent the CA of walledSource, and a token.
func (e *env) putSourceCredentials(token string) *corev1.Secret {
	e.t.Helper()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: walledProxy.Certificate().Raw})
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster1.Processes()[0].Namespace, Name: api.MetricCredentialsName},
		StringData: map[string]string{walledSource + ".ca.crt": string(ca), walledSource + ".token": token},
	}
	e.create(cluster1, secret)
	e.t.Cleanup(func() { e.delete(cluster1, secret) })
	return secret
}
