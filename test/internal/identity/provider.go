// Package identity runs an OpenID Connect provider on loopback: that of ZITADEL's library, with its own
// login form. Any email address is a user, and all have the same password.
package identity

import (
	"context"
	"encoding/pem"
	"log/slog"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/op"
)

const (
	// ClientID and ClientSecret are those of the provider's one client.
	ClientID     = "kubernetes"
	ClientSecret = "client-secret"
	// Password is every user's.
	Password = "password"
	// TokenLifetime is that of an ID token. The scope offline_access gives a refresh token with it.
	TokenLifetime = 30 * time.Second
)

// Provider is a running provider. Its URL is the issuer.
type Provider struct {
	*httptest.Server
	store *store
}

// Start starts a provider with TLS. It makes the default logger leave out all but warnings and errors.
func Start() *Provider {
	clients := map[string]*storage.Client{ClientID: storage.WebClient(ClientID, ClientSecret)}
	p := &Provider{Server: httptest.NewUnstartedServer(nil), store: &store{Storage: storage.NewStorageWithClients(users{}, clients)}}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	p.Config.Handler = exampleop.SetupServer("https://"+p.Listener.Addr().String(), p.store, log, false)
	p.StartTLS()
	return p
}

// Authority returns the certificate by which the provider is trusted, as PEM.
func (p *Provider) Authority() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.Certificate().Raw})
}

// Register adds a redirect address to the client.
func (p *Provider) Register(redirect string) {
	p.store.mu.Lock()
	defer p.store.mu.Unlock()
	p.store.redirects = append(p.store.redirects, redirect)
}

// store is the library's, with a client whose redirect addresses can be added to.
type store struct {
	*storage.Storage
	mu        sync.Mutex
	redirects []string
}

func (s *store) GetClientByClientID(ctx context.Context, id string) (op.Client, error) {
	if id != ClientID {
		return s.Storage.GetClientByClientID(ctx, id)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return client{storage.WebClient(ClientID, ClientSecret, slices.Clone(s.redirects)...)}, nil
}

// client gets short-lived ID tokens that hold the email address.
type client struct{ *storage.Client }

func (client) IDTokenLifetime() time.Duration { return TokenLifetime }

func (client) IDTokenUserinfoClaimsAssertion() bool { return true }

type users struct{}

func (users) GetUserByID(email string) *storage.User {
	return &storage.User{ID: email, Username: email, Email: email, EmailVerified: true, Password: Password}
}

func (u users) GetUserByUsername(email string) *storage.User { return u.GetUserByID(email) }

func (users) ExampleClientID() string { return storage.ServiceUserID }
