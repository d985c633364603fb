package signin

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	. "github.com/onsi/gomega"
	"golang.org/x/oauth2"
	clocktesting "k8s.io/utils/clock/testing"
)

// issuer is a provider that answers each request for tokens as it was last told to.
type issuer struct {
	*httptest.Server
	key *ecdsa.PrivateKey

	mu sync.Mutex
	// grant is nil while the provider is down. redeemed has the code or refresh token of each request.
	grant    map[string]string
	redeemed []string
}

func startIssuer(t *testing.T) *issuer {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	discovery := &oidctest.Server{
		Algorithms: []string{oidc.ES256}, PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "1", Algorithm: oidc.ES256}},
	}
	mux := http.NewServeMux()
	i := &issuer{Server: httptest.NewUnstartedServer(mux), key: key}
	mux.Handle("/", discovery)
	mux.HandleFunc("/token", i.token)
	discovery.SetIssuer("https://" + i.Listener.Addr().String())
	i.StartTLS()
	t.Cleanup(i.Close)
	return i
}

func (i *issuer) token(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.redeemed = append(i.redeemed, r.FormValue("code")+r.FormValue("refresh_token"))
	if i.grant == nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(i.grant)
}

func (i *issuer) authority() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.Certificate().Raw}))
}

// sign returns an ID token that is due to be refreshed. Some claims, as JSON, replace the usual ones.
func (i *issuer) sign(claims string) string {
	all := map[string]any{"iss": i.URL, "aud": "kubernetes", "sub": "ann", "nonce": "n", "exp": time.Now().Add(refreshEarly).Unix()}
	_ = json.Unmarshal([]byte(claims), &all)
	data, _ := json.Marshal(all)
	return oidctest.SignIDToken(i.key, "1", oidc.ES256, string(data))
}

// grants sets what requests get from now on, and returns the ID token.
func (i *issuer) grants(idToken, refreshToken string) string {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.grant = map[string]string{"access_token": "of no use to the hub", "id_token": idToken, "refresh_token": refreshToken}
	return idToken
}

func (i *issuer) goDown() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.grant = nil
}

func (i *issuer) requests() []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.redeemed
}

func (i *issuer) signIn(t *testing.T, clock *clocktesting.FakeClock) (oauth2.TokenSource, error) {
	t.Helper()
	p, err := ReadProvider(folder(map[string]string{"issuer": i.URL, "ca.crt": i.authority()}, strings.Clone))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	p.clock = clock
	return p.redeem(t.Context(), "code", attempt{nonce: "n"})
}

func TestOnlyTheIDTokenOfThisSignInIsTaken(t *testing.T) {
	g, i, clock := NewWithT(t), startIssuer(t), clocktesting.NewFakeClock(time.Now())
	stranger := startIssuer(t)
	for want, token := range map[string]string{
		"another sign-in":    i.sign(`{"nonce": "other"}`),
		"audience":           i.sign(`{"aud": "other"}`),
		"expired":            i.sign(`{"exp": 1}`),
		"different provider": i.sign(`{"iss": "https://other.example.com"}`),
		"signature":          stranger.sign(fmt.Sprintf(`{"iss": %q}`, i.URL)),
		"malformed":          "",
	} {
		i.grants(token, "")
		g.Expect(i.signIn(t, clock)).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestIDTokensAreRefreshed(t *testing.T) {
	g, i, clock := NewWithT(t), startIssuer(t), clocktesting.NewFakeClock(time.Now())
	i.grants(i.sign("{}"), "first")
	tokens, err := i.signIn(t, clock)
	g.Expect(err).NotTo(HaveOccurred())
	expectAfter := func(d time.Duration, want, why string) {
		t.Helper()
		clock.Step(d)
		g.Expect(tokens.Token()).To(HaveField("AccessToken", want), why)
	}

	current := i.grants(i.sign("{}"), "second")
	expectAfter(0, current, "the next token")
	i.grants(i.sign(`{"sub": "bob"}`), "")
	expectAfter(refreshPause, current, "the session stays the same person's")
	i.goDown()
	expectAfter(refreshPause, current, "the provider is down")
	expectAfter(0, current, "it is not asked again at once")
	lasting := i.grants(i.sign(fmt.Sprintf(`{"exp": %d}`, time.Now().Add(time.Hour).Unix())), "third")
	expectAfter(refreshPause, lasting, "the provider is back")
	expectAfter(refreshPause, lasting, "a token that lasts is not refreshed")
	g.Expect(i.requests()).To(HaveExactElements("code", "first", "second", "second", "second"))
}

func TestWithoutARefreshTokenTheFirstIDTokenStays(t *testing.T) {
	g, i := NewWithT(t), startIssuer(t)
	first := i.grants(i.sign("{}"), "")
	tokens, err := i.signIn(t, clocktesting.NewFakeClock(time.Now()))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(tokens.Token()).To(HaveField("AccessToken", first))
	g.Expect(i.requests()).To(HaveExactElements("code"))
}
