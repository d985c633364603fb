// Package signin serves the routes by which people sign in to the hosted dashboard, and out.
package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"

	"github.com/barkeep-dev/barkeep/hub/dashboard/internal/session"
)

const (
	sessionCookie = "barkeep-session"
	maxToken      = 16 << 10
	// timeout is how long the API server and the provider together have for one step.
	timeout = 15 * time.Second
)

// Desk signs people in.
type Desk struct {
	Sessions *session.Store
	// Provider is nil if people can sign in only with a token.
	Provider *Provider
	// Plain reports whether a request is from a browser on the server's own machine, as through a port-forward.
	// Any other gets cookies that work only over HTTPS.
	Plain func(*http.Request) bool
	// Welcome, if set, is the last step of signing in.
	Welcome func(context.Context, *session.Session)
}

// AddTo adds the routes below /auth/ to a mux. sameOrigin guards those that only the page itself may use.
func (d *Desk) AddTo(mux *http.ServeMux, sameOrigin func(http.Handler) http.Handler) {
	mux.Handle("GET /auth/methods", sameOrigin(http.HandlerFunc(d.methods)))
	mux.Handle("POST /auth/token", sameOrigin(http.HandlerFunc(d.withToken)))
	mux.Handle("POST /auth/sign-out", sameOrigin(http.HandlerFunc(d.signOut)))
	if d.Provider != nil {
		mux.Handle("GET /auth/oidc", sameOrigin(http.HandlerFunc(d.toProvider)))
		mux.HandleFunc("GET "+callbackPath, d.fromProvider)
	}
}

// SessionOf returns the session that a request comes from, or nil.
func (d *Desk) SessionOf(r *http.Request) *session.Session {
	return d.Sessions.Find(d.readCookie(r, sessionCookie))
}

func (d *Desk) methods(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]bool{"oidc": d.Provider != nil}) // It fails only if the page has gone.
}

// withToken signs in with the Kubernetes token that is the request's body.
func (d *Desk) withToken(w http.ResponseWriter, r *http.Request) {
	// Whoever is not signed in cannot hold a connection open. This fails only if that has gone.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(2 * timeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxToken))
	words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(string(body)), "Bearer "))
	if err != nil || len(words) != 1 || !httpguts.ValidHeaderFieldValue(words[0]) {
		message := fmt.Sprintf("That is not a token: paste one word of up to %d KiB, as `kubectl create token` prints it.", maxToken>>10)
		http.Error(w, message, http.StatusBadRequest)
		return
	}
	tokens := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: words[0]})
	if d.open(w, r, tokens, "It may have expired, or be for another cluster.") {
		w.WriteHeader(http.StatusNoContent)
	}
}

// open starts a session in place of the browser's last one. If it cannot, it answers the request.
func (d *Desk) open(w http.ResponseWriter, r *http.Request, tokens oauth2.TokenSource, ifRejected string) bool {
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	id, opened, err := d.Sessions.Open(ctx, tokens)
	switch {
	case errors.Is(err, session.ErrRejected):
		http.Error(w, "The hub does not accept the token. "+ifRejected, http.StatusUnauthorized)
		return false
	case err != nil:
		http.Error(w, "You are not signed in: "+err.Error(), http.StatusServiceUnavailable)
		return false
	}
	if last := d.SessionOf(r); last != nil {
		last.End()
	}
	if d.Welcome != nil {
		d.Welcome(ctx, opened)
	}
	logr.FromContextOrDiscard(ctx).Info("Signed in", "user", opened.Name)
	d.setCookie(w, r, sessionCookie, id, d.Sessions.Lifetime)
	return true
}

func (d *Desk) signOut(w http.ResponseWriter, r *http.Request) {
	if current := d.SessionOf(r); current != nil {
		current.End()
	}
	d.dropCookie(w, r, sessionCookie)
	w.WriteHeader(http.StatusNoContent)
}

// cookie returns a cookie with no value. The prefix keeps a neighbouring domain from planting one.
func (d *Desk) cookie(r *http.Request, name string) *http.Cookie {
	// Strict would turn away a link that is followed from a chat, and the return from the provider.
	c := &http.Cookie{Name: name, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if !d.Plain(r) {
		c.Name, c.Secure = "__Host-"+name, true
	}
	return c
}

func (d *Desk) setCookie(w http.ResponseWriter, r *http.Request, name, value string, lifetime time.Duration) {
	c := d.cookie(r, name)
	c.Value, c.MaxAge = value, int(lifetime.Seconds())
	http.SetCookie(w, c)
}

func (d *Desk) dropCookie(w http.ResponseWriter, r *http.Request, name string) {
	d.setCookie(w, r, name, "", -time.Second)
}

func (d *Desk) readCookie(r *http.Request, name string) string {
	c, err := r.Cookie(d.cookie(r, name).Name)
	if err != nil {
		return ""
	}
	return c.Value
}
