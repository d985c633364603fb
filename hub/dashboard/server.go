// Package dashboard shows the fleet read model in a browser: a Server to one person on their own
// machine, and a Hosted one to everyone who signs in.
//
// The server filters, sorts and pages, so what it sends hardly grows with the fleet. The scripts in
// web/ only draw it.
package dashboard

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// Server serves the dashboard on a person's own machine. Show must have been called before Serve.
type Server struct {
	// Client has the user's rights. It reads revisions and asks for logs.
	Client client.WithWatch
	// Hub names the hub on the page.
	Hub string
	// Announce is given the first sign-in link, and another whenever one has been used.
	Announce func(link string)

	snapshot   atomic.Pointer[fleet.Snapshot]
	logStreams atomic.Int32
}

// Show replaces what open pages show.
func (s *Server) Show(snapshot *fleet.Snapshot) { s.snapshot.Store(snapshot) }

// Serve answers on a listener from Listen until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	owner := viewer{
		hub: s.Hub, client: s.Client, logStreams: &s.logStreams,
		snapshot: func(context.Context) (*fleet.Snapshot, error) { return s.snapshot.Load(), nil },
	}
	mux := newMux(func(h handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h(owner, w, r) })
	})
	return serveUntil(ctx, listener, newGuard(listener.Addr().String(), s.Announce).protect(mux))
}
