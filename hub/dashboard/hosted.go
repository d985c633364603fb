package dashboard

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/barkeep-dev/barkeep/hub/dashboard/internal/session"
	"github.com/barkeep-dev/barkeep/hub/dashboard/internal/signin"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// maxRequests is how many requests one session may have under way. Each open page is one.
const maxRequests = 32

// HostedOptions configures a Hosted dashboard.
type HostedOptions struct {
	// OIDC holds the settings of a provider, a file for each. With nil or no files, people sign in with tokens.
	OIDC fs.FS
	// SessionLifetime is the longest that someone stays signed in.
	SessionLifetime time.Duration
}

// Hosted serves the dashboard to everyone who signs in. It watches the fleet once, with its own rights,
// and shows each person the part that the API server says they may read.
type Hosted struct {
	fleet  *fleet.Client
	desk   *signin.Desk
	moment atomic.Pointer[fleet.Moment]
}

// NewHosted connects to a hub with the dashboard's own credentials.
func NewHosted(ctx context.Context, config *rest.Config, o HostedOptions) (*Hosted, error) {
	desk := &signin.Desk{Plain: func(r *http.Request) bool { return r.TLS == nil && namesLoopback(r) }}
	var err error
	if o.OIDC != nil {
		if desk.Provider, err = signin.ReadProvider(o.OIDC); err != nil {
			return nil, fmt.Errorf("the settings for OIDC: %w", err)
		}
	}
	client, err := fleet.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	hub, err := session.NewHub(config, client.RESTMapper())
	if err != nil {
		return nil, err
	}
	desk.Sessions = &session.Store{Hub: hub, Lifetime: o.SessionLifetime}
	h := &Hosted{fleet: client, desk: desk}
	desk.Welcome = h.prepareFor
	return h, nil
}

// prepareFor asks for the rights of someone who is signing in, so that their first page need not.
func (h *Hosted) prepareFor(ctx context.Context, person *session.Session) {
	if moment := h.moment.Load(); moment != nil {
		_, _ = moment.For(ctx, person.Rights) // If it fails, the page tries again and says why.
	}
}

// Watch follows the fleet until ctx ends. It fails only if the fleet cannot be read a first time.
func (h *Hosted) Watch(ctx context.Context) error {
	return h.fleet.Share(ctx, h.moment.Store)
}

// Ready reports whether the fleet has been read.
func (h *Hosted) Ready() bool { return h.moment.Load() != nil }

// Serve answers on a listener until ctx ends.
func (h *Hosted) Serve(ctx context.Context, listener net.Listener) error {
	mux := newMux(h.admit)
	mux.Handle("POST /api/bars/{namespace}/{name}/preview", sameOrigin(h.admit(viewer.preview)))
	mux.Handle("POST /api/bars/{namespace}/{name}/act", sameOrigin(h.admit(viewer.act)))
	h.desk.AddTo(mux, sameOrigin)
	return serveUntil(ctx, listener, mux)
}

// admit runs a handler for the person who is signed in, for no longer than they are.
func (h *Hosted) admit(next handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		person := h.desk.SessionOf(r)
		if person == nil {
			http.Error(w, "You are not signed in.", http.StatusUnauthorized)
			return
		}
		if !h.Ready() {
			http.Error(w, "The dashboard has not read the fleet yet.", http.StatusServiceUnavailable)
			return
		}
		defer person.Requests.Add(-1)
		if person.Requests.Add(1) > maxRequests {
			http.Error(w, fmt.Sprintf("This browser has %d pages and logs open: close some.", maxRequests), http.StatusTooManyRequests)
			return
		}
		ctx, cancel := person.Bind(r.Context())
		defer cancel()
		next(viewer{
			name: person.Name, client: person.Client, rights: person.Rights, logStreams: &person.LogStreams,
			snapshot: func(ctx context.Context) (*fleet.Snapshot, error) { return h.moment.Load().For(ctx, person.Rights) },
		}, w, r.WithContext(ctx))
	})
}
