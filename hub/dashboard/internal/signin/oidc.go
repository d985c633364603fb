package signin

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-logr/logr"
	"golang.org/x/oauth2"

	"github.com/barkeep-dev/barkeep/internal/text"
)

const (
	callbackPath  = "/auth/callback"
	attemptCookie = "barkeep-sign-in"
	// attemptLifetime is how long someone has at the provider.
	attemptLifetime = 10 * time.Minute
	tryAgain        = "Go back to the dashboard, and sign in again."
)

// attempt ties a return from the provider to the browser that was sent there. It is kept in that
// browser, so whoever is not signed in takes none of the server's memory.
type attempt struct{ state, nonce, verifier string }

func (a attempt) String() string { return a.state + "." + a.nonce + "." + a.verifier }

func parseAttempt(value string) (a attempt, ok bool) {
	parts := strings.Split(value, ".")
	if len(parts) != 3 {
		return attempt{}, false
	}
	return attempt{parts[0], parts[1], parts[2]}, true
}

// toProvider begins the authorization code flow, with PKCE.
func (d *Desk) toProvider(w http.ResponseWriter, r *http.Request) {
	at, err := d.Provider.discover(r.Context())
	if err != nil {
		providerFailed(w, r, err)
		return
	}
	a := attempt{state: rand.Text(), nonce: rand.Text(), verifier: oauth2.GenerateVerifier()}
	d.setCookie(w, r, attemptCookie, a.String(), attemptLifetime)
	http.Redirect(w, r, at.config.AuthCodeURL(a.state, oidc.Nonce(a.nonce), oauth2.S256ChallengeOption(a.verifier)), http.StatusSeeOther)
}

// fromProvider ends it.
func (d *Desk) fromProvider(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	a, ok := parseAttempt(d.readCookie(r, attemptCookie))
	if !ok || a.state != query.Get("state") {
		http.Error(w, "This sign-in did not begin in this browser at this address, or took too long. "+tryAgain, http.StatusForbidden)
		return
	}
	d.dropCookie(w, r, attemptCookie)
	if query.Has("error") {
		why := text.Message(text.Line(cmp.Or(query.Get("error_description"), query.Get("error"))))
		http.Error(w, "The provider has refused: "+why+"\n"+tryAgain, http.StatusForbidden)
		return
	}
	tokens, err := d.Provider.redeem(r.Context(), query.Get("code"), a)
	if err != nil {
		providerFailed(w, r, err)
		return
	}
	if d.open(w, r, tokens, "Its API server must trust the dashboard's OIDC issuer, with the client's ID as an audience.") {
		http.Redirect(w, r, "/", http.StatusSeeOther)
	}
}

// providerFailed keeps the cause for the log, since whoever asks is not signed in.
func providerFailed(w http.ResponseWriter, r *http.Request, err error) {
	logr.FromContextOrDiscard(r.Context()).Error(err, "Cannot sign in with OIDC")
	http.Error(w, "Signing in with the provider has failed, and the dashboard's log says why. "+tryAgain, http.StatusBadGateway)
}
