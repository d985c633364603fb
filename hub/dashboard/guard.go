package dashboard

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
)

// Listen opens host:port, which must be on loopback.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%q is not an address: give a host and a port, as in 127.0.0.1:8642", address)
	}
	if !isLoopback(host) {
		return nil, fmt.Errorf("%q is not on loopback, and the dashboard acts with your credentials: use 127.0.0.1, and `ssh -L` from other machines", address)
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1" // Whatever the resolver would make of it.
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w: choose another port, or 0 for any that is free", err)
	}
	return listener, nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// namesLoopback reports whether a request is for a loopback host. The port may be a tunnel's.
func namesLoopback(r *http.Request) bool { return isLoopback((&url.URL{Host: r.Host}).Hostname()) }

// guard admits the browsers that have opened a sign-in link. Each link works once.
type guard struct {
	address string
	// cookie is named for the port, because browsers share cookies between the ports of a host.
	cookie   http.Cookie
	announce func(link string)

	mu    sync.Mutex
	token string
}

// newGuard announces the first link. The next is announced whenever one has been used.
func newGuard(address string, announce func(link string)) *guard {
	g := &guard{address: address, announce: announce, cookie: http.Cookie{
		Name: "barkeep-" + address[strings.LastIndex(address, ":")+1:], Value: rand.Text(), Path: "/", HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // Strict would turn away a link that is followed from a chat.
	}}
	g.renew()
	return g
}

func (g *guard) renew() {
	g.token = rand.Text()
	g.announce("http://" + g.address + "/?token=" + g.token)
}

func (g *guard) redeem(token string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !same(token, g.token) {
		return false
	}
	g.renew()
	return true
}

func (g *guard) signedIn(r *http.Request) bool {
	cookie, err := r.Cookie(g.cookie.Name)
	return err == nil && same(cookie.Value, g.cookie.Value)
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (g *guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch token := r.URL.Query().Get("token"); {
		// A site whose name is made to resolve to loopback still sends that name.
		case !namesLoopback(r):
			http.Error(w, "The dashboard answers only to localhost and loopback addresses.", http.StatusForbidden)
		case token != "" && r.Method == http.MethodGet && (g.redeem(token) || g.signedIn(r)):
			http.SetCookie(w, &g.cookie)
			http.Redirect(w, r, "/", http.StatusSeeOther)
		case !g.signedIn(r):
			w.Header().Set("Refresh", "3") // A shared link opens by itself once another tab has signed in.
			http.Error(w, "This browser is not signed in. Open the latest link that `barkeep dashboard` has printed: each works once.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
