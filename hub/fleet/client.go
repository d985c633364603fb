package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// probeTimeout is how long the API server has to answer a probe, unless the config says otherwise.
const probeTimeout = 8 * time.Second

// ErrNotInstalled means that the API server does not serve Bars.
var ErrNotInstalled = errors.New("Barkeep is not installed") //nolint:staticcheck // A proper noun.

// Client reads a hub with the rights of a person.
type Client struct {
	kube client.WithWatch
	// prober makes requests to probeURL that have a time limit.
	prober   *http.Client
	probeURL *url.URL
	// skew is how far the API server's clock is ahead of this machine's.
	skew atomic.Int64
}

// Connect checks, within seconds, that the hub answers and has Barkeep installed.
func Connect(ctx context.Context, config *rest.Config) (*Client, error) {
	timeout := cmp.Or(config.Timeout, probeTimeout)
	probing := rest.CopyConfig(config)
	// Limited below the credential plugins, which may take their time to ask for a login.
	probing.Wrap(func(next http.RoundTripper) http.RoundTripper { return headersOnly{next, timeout} })
	prober, err := rest.HTTPClientFor(probing)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	c := &Client{prober: prober, probeURL: server.JoinPath("apis", api.GroupVersion.Group, api.GroupVersion.Version)}
	if err := c.probe(ctx); err != nil {
		return nil, err
	}
	if c.kube, err = newStreamingClient(config); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Client) probe(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.probeURL.String(), nil)
	if err != nil {
		return err
	}
	response, err := c.prober.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // The rest would repeat the address.
	}
	if err != nil {
		return fmt.Errorf("cannot reach the hub at %s: %w", c.probeURL.Host, err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return fmt.Errorf("%w at %s: check that the kubeconfig is the hub's, or run `barkeep install`", ErrNotInstalled, c.probeURL.Host)
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("the hub at %s does not accept your credentials: log in again, or check the kubeconfig", c.probeURL.Host)
	default:
		return fmt.Errorf("the hub at %s answers with status %d", c.probeURL.Host, response.StatusCode)
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		// The header has whole seconds, so a smaller difference is none.
		c.skew.Store(int64(time.Until(date).Truncate(2 * time.Second)))
	}
	return nil
}

// Host returns the address of the hub's API server.
func (c *Client) Host() string { return c.probeURL.Host }

// RESTMapper returns what the client has discovered of the hub's API.
func (c *Client) RESTMapper() meta.RESTMapper { return c.kube.RESTMapper() }

// Now returns the time by the API server's clock, so that a workstation's wrong one lapses no Lease.
func (c *Client) Now() time.Time { return time.Now().Add(time.Duration(c.skew.Load())) }

// Since is time.Since by that clock.
func (c *Client) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// headersOnly is a transport that gives each request a time limit and drops the response's body.
type headersOnly struct {
	next    http.RoundTripper
	timeout time.Duration
}

func (t headersOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), t.timeout)
	defer cancel()
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("no answer within %s", t.timeout)
	}
	if err != nil {
		return nil, err
	}
	_ = response.Body.Close() // Nothing was to be read from it.
	response.Body = http.NoBody
	return response, nil
}
