package checks

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/promql"
)

// credentials is the agent's Secret, which does not exist while it has no data.
type credentials struct {
	client.Reader
	data map[string][]byte
	err  error
}

func (c *credentials) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if c.err == nil && (c.data == nil || key.String() != "agent/"+api.MetricCredentialsName) {
		return apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	}
	obj.(*corev1.Secret).Data = c.data
	return c.err
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func reply(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}

func success(kind, result string) string {
	return fmt.Sprintf(`{"status": "success", "data": {"resultType": %q, "result": %s}}`, kind, result)
}

func scalar(value string) http.HandlerFunc { return reply(200, success("scalar", `[1, "`+value+`"]`)) }

// clientOf returns a Client whose one source, prom, has an address with any options.
func clientOf(t *testing.T, address string, secret *credentials) *Client {
	sources, err := ParseSources("prom=" + address)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return NewClient(sources, secret, "agent")
}

func ask(ctx context.Context, c *Client, tenant string) ([]float64, error) {
	return c.query(ctx, &api.Check{Source: "prom", Query: "rate(errors[1m])"}, promql.Scope{Tenant: tenant})
}

func TestAQueryIsSentForItsTenantAndReturnsEverySeries(t *testing.T) {
	g := NewWithT(t)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		g.Expect(r.URL.Path).To(Equal("/prefix/api/v1/query"))
		g.Expect(r.FormValue("query")).To(Equal(`rate(errors{team="shop"}[1m])`))
		g.Expect(r.FormValue("timeout")).To(Equal("10s"))
		g.Expect(r.Form).NotTo(HaveKey("time"), "the source's clock counts")
		g.Expect(r.Header).NotTo(HaveKey("Authorization"))
		fmt.Fprint(w, success("vector", `[{"metric": {"a": "1"}, "value": [1, "0.5"]}, {"metric": {}, "value": [1, "2"]}]`))
	})
	c := clientOf(t, server.URL+"/prefix tenantLabel=team", &credentials{data: map[string][]byte{"other.token": []byte("foreign")}})
	g.Expect(ask(t.Context(), c, "shop")).To(Equal([]float64{0.5, 2}))
}

func TestTheTokenAndTheCAAreReadForEachQuery(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer new" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, success("scalar", `[1, "7"]`))
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	secret := &credentials{}
	c := clientOf(t, server.URL, secret)
	failure := func() error {
		_, err := ask(t.Context(), c, "shop")
		return err
	}
	g.Expect(failure()).To(MatchError(ContainSubstring("does not trust")))
	secret.data = map[string][]byte{"prom.ca.crt": []byte("no PEM"), "prom.token": []byte("old")}
	g.Expect(failure()).To(MatchError(ContainSubstring("cannot use its credentials")))
	secret.data["prom.ca.crt"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	g.Expect(failure()).To(MatchError(ContainSubstring("401")))
	secret.data["prom.token"] = []byte("new\n")
	g.Expect(ask(t.Context(), c, "shop")).To(Equal([]float64{7}))
	secret.err = errors.New("forbidden")
	g.Expect(failure()).To(MatchError(ContainSubstring("cannot use its credentials")))
}

func TestAFailureIsNamedWithNoAddressOrForeignLabel(t *testing.T) {
	const private = `{namespace=\"bank\"} at 127.0.0.1`
	refusal := func(code int, kind string) http.HandlerFunc {
		return reply(code, `{"status": "error", "errorType": "`+kind+`", "error": "`+private+`"}`)
	}
	var followed atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { followed.Store(true) })
	histogram := success("vector", `[{"metric": {}, "histogram": [1, {"count": "1", "sum": "1", "buckets": [[0, "0", "1", "1"]]}]}]`)
	warning := `{"warnings": ["` + private + `"], ` + success("scalar", `[1, "0"]`)[1:]
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"a broken connection":  {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "cannot be reached"},
		"a redirect":           {http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP, "does not answer as Prometheus does"},
		"a page":               {reply(200, private), "does not answer as Prometheus does"},
		"a long answer":        {reply(200, strings.Repeat(" ", maxReply)+success("scalar", `[1, "0"]`)), "more than 1 MiB"},
		"a warning":            {reply(200, warning), "may be incomplete"},
		"a histogram":          {reply(200, histogram), "histogram_quantile"},
		"a server's error":     {reply(502, private), "502"},
		"one in its own words": {refusal(422, "server_error"), "cannot run the query"},
		"a failed evaluation":  {refusal(422, "execution"), "cannot run the query"},
		"its own timeout":      {refusal(422, "timeout"), "has not answered within 10s"},
		"an unknown function":  {reply(400, `{"status": "error", "errorType": "bad_data", "error": "no rate"}`), "refuses the query: no rate"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := ask(t.Context(), clientOf(t, serve(t, c.handler).URL, &credentials{}), "shop")
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(c.want), Not(MatchRegexp(`bank|127\.0`)))))
		})
	}
	NewWithT(t).Expect(followed.Load()).To(BeFalse())
}

func TestAQueryEndsAtItsTimeout(t *testing.T) {
	for name, begun := range map[string]bool{"before the answer": false, "within the answer": true} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, func(w http.ResponseWriter, r *http.Request) {
				_ = r.ParseForm() // The server notices a closed connection only once it has read the request.
				if begun {
					w.(http.Flusher).Flush()
				}
				<-r.Context().Done()
			})
			c := clientOf(t, server.URL, &credentials{})
			c.timeout = 100 * time.Millisecond
			_, err := ask(t.Context(), c, "shop")
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring("has not answered within")))
		})
	}
}

func TestATenantPastItsRateHoldsUpNoOther(t *testing.T) {
	g := NewWithT(t)
	c := clientOf(t, serve(t, scalar("1")).URL, &credentials{})
	c.tenantLimits.Store("busy", rate.NewLimiter(rate.Every(time.Hour), 1))
	// A limiter fails at once if the wait would outlast the deadline.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	g.Expect(ask(ctx, c, "busy")).To(HaveLen(1))
	g.Expect(ask(ctx, c, "busy")).Error().To(HaveOccurred())
	g.Expect(ask(ctx, c, "shop")).To(HaveLen(1))

	c.limit = rate.NewLimiter(rate.Every(time.Hour), 1)
	g.Expect(ask(ctx, c, "shop")).To(HaveLen(1))
	g.Expect(ask(ctx, c, "third")).Error().To(HaveOccurred(), "the agent's own limit holds for all")
}
