package checks

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/promql"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// The bounds on what checks ask of a cluster's sources.
const (
	queryTimeout = 10 * time.Second
	maxReply     = 1 << 20
	// agentRate and tenantRate are in queries a second.
	agentRate  = 10
	tenantRate = 2
	burst      = 8
)

// Client asks a cluster's metric sources. It is safe for concurrent use.
type Client struct {
	sources     Sources
	secrets     client.Reader
	credentials client.ObjectKey
	timeout     time.Duration
	limit       *rate.Limiter
	// tenantLimits maps a namespace to its *rate.Limiter.
	tenantLimits sync.Map
}

// NewClient returns a Client for the agent in a namespace. It reads the credentials anew for each query.
func NewClient(sources Sources, secrets client.Reader, namespace string) *Client {
	return &Client{
		sources: sources, secrets: secrets, timeout: queryTimeout, limit: rate.NewLimiter(agentRate, burst),
		credentials: client.ObjectKey{Namespace: namespace, Name: api.MetricCredentialsName},
	}
}

// fault is a failed query. Its text is for the tenant. The cause may hold an address or another tenant's labels,
// and is for the agent's log.
type fault struct {
	message string
	cause   error
}

func (f *fault) Error() string { return f.message }

// query returns the value of each series that a check finds. The scope must name its tenant.
func (c *Client) query(ctx context.Context, check *api.Check, scope promql.Scope) ([]float64, error) {
	source, err := c.sources.find(check.Source)
	if err != nil {
		return nil, err
	}
	scope.Label = source.tenantLabel
	query, err := promql.Narrow(check.Query, scope)
	if err != nil {
		return nil, err
	}
	own, _ := c.tenantLimits.LoadOrStore(scope.Tenant, rate.NewLimiter(tenantRate, burst))
	if err := errors.Join(own.(*rate.Limiter).Wait(ctx), c.limit.Wait(ctx)); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	server, err := c.connect(ctx, source)
	if err != nil {
		return nil, &fault{"the agent cannot use its credentials for source " + source.name + ": its log says why", err}
	}
	value, warnings, err := server.Query(ctx, query, time.Time{}, promv1.WithTimeout(c.timeout))
	switch {
	case err != nil:
		return nil, &fault{"source " + source.name + " " + describe(err), err}
	case len(warnings) > 0:
		return nil, &fault{
			"source " + source.name + " warns that its answer may be incomplete: the agent's log has the warning", errors.New(warnings[0]),
		}
	}
	return numbers(value)
}

// connect returns a client for one query. It follows no redirect, and uses no proxy, which is there for the hub.
func (c *Client) connect(ctx context.Context, s source) (promv1.API, error) {
	secret := &corev1.Secret{}
	if err := c.secrets.Get(ctx, c.credentials, secret); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", c.credentials, err)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca, found := secret.Data[s.name+".ca.crt"]; found {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, fmt.Errorf("the key %s.ca.crt of Secret %s holds no certificate in PEM format", s.name, c.credentials)
		}
	}
	var roundTripper http.RoundTripper = limitedReplies{&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	if token := strings.TrimSpace(string(secret.Data[s.name+".token"])); token != "" {
		roundTripper = transport.NewBearerAuthRoundTripper(token, roundTripper)
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	server, err := promapi.NewClient(promapi.Config{Address: s.address, Client: &http.Client{Transport: roundTripper, CheckRedirect: stay}})
	return promv1.NewAPI(server), err
}

// limitedReplies fails the reading of a reply that is longer than maxReply.
type limitedReplies struct{ http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (l limitedReplies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxReply)
	}
	return response, err
}

// httpStatus matches what the client library makes of a status code. Other messages are the server's own.
var httpStatus = regexp.MustCompile(`^(client|server) error: \d+$`)

// describe completes a sentence about a source whose query has failed.
func describe(err error) string {
	_, tooLong := errors.AsType[*http.MaxBytesError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	refusal, answered := errors.AsType[*promv1.Error](err)
	switch {
	case tooLong:
		return "has answered with more than 1 MiB: aggregate the series, as with sum() or max()"
	case untrusted:
		return "has a certificate that the agent does not trust: have the cluster's administrator give it the CA"
	case errors.Is(err, context.DeadlineExceeded), answered && refusal.Type == promv1.ErrTimeout:
		return "has not answered within " + queryTimeout.String()
	case !answered:
		return "cannot be reached: the agent's log says why"
	case refusal.Type == promv1.ErrBadData:
		return "refuses the query: " + text.Clip(refusal.Msg, 200)
	case httpStatus.MatchString(refusal.Msg):
		return "has answered with " + refusal.Msg + ": have the cluster's administrator check it, its address and its token"
	case refusal.Type == promv1.ErrBadResponse:
		return "does not answer as Prometheus does: have the cluster's administrator check its address"
	}
	return "cannot run the query: the agent's log says why"
}

func numbers(value model.Value) ([]float64, error) {
	if scalar, isScalar := value.(*model.Scalar); isScalar {
		return []float64{float64(scalar.Value)}, nil
	}
	vector, _ := value.(model.Vector) // Anything else has no series to judge.
	all := make([]float64, len(vector))
	for i, sample := range vector {
		if sample == nil || sample.Histogram != nil {
			return nil, errors.New("the query returns a histogram: make a number of it, as with histogram_quantile()")
		}
		all[i] = float64(sample.Value)
	}
	return all, nil
}
