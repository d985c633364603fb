package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"k8s.io/utils/clock"
)

const (
	// refreshEarly is how long before an ID token expires the next is asked for.
	refreshEarly = 30 * time.Second
	// refreshPause is the least time between two tries. Without it, each request would wait for a provider that is down.
	refreshPause = 5 * time.Second
)

// Provider is an OpenID Connect provider that the hub's API server trusts. Its ID tokens are people's credentials there.
type Provider struct {
	issuer string
	client *http.Client
	clock  clock.PassiveClock
	// config lacks the endpoints, which discovery gives.
	config     oauth2.Config
	discovered atomic.Pointer[endpoints]
}

type endpoints struct {
	config   oauth2.Config
	verifier *oidc.IDTokenVerifier
}

// discover is put off until someone signs in, so that tokens work while the provider is down.
func (p *Provider) discover(ctx context.Context) (*endpoints, error) {
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.issuer)
	if err != nil {
		return nil, fmt.Errorf("reaching the provider: %w", err)
	}
	found := &endpoints{config: p.config, verifier: provider.Verifier(&oidc.Config{ClientID: p.config.ClientID})}
	found.config.Endpoint = provider.Endpoint()
	p.discovered.Store(found)
	return found, nil
}

// redeem exchanges the code of a sign-in for the person's ID tokens.
func (p *Provider) redeem(ctx context.Context, code string, a attempt) (oauth2.TokenSource, error) {
	at, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	grant, err := at.config.Exchange(ctx, code, oauth2.VerifierOption(a.verifier))
	if err != nil {
		return nil, fmt.Errorf("exchanging the code: %w", err)
	}
	token, claims, err := at.idToken(ctx, grant)
	if err != nil {
		return nil, err
	}
	if claims.Nonce != a.nonce {
		return nil, errors.New("the ID token is of another sign-in")
	}
	later := &refresher{at: at, provider: p, subject: claims.Subject, last: token, refreshToken: grant.RefreshToken}
	return oauth2.ReuseTokenSourceWithExpiry(token, later, refreshEarly), nil
}

// idToken verifies the ID token in a grant, and returns it as a bearer token.
func (e *endpoints) idToken(ctx context.Context, grant *oauth2.Token) (*oauth2.Token, *oidc.IDToken, error) {
	raw, _ := grant.Extra("id_token").(string)
	claims, err := e.verifier.Verify(ctx, raw)
	if err != nil {
		return nil, nil, fmt.Errorf("verifying the ID token: %w", err)
	}
	return &oauth2.Token{AccessToken: raw, Expiry: claims.Expiry}, claims, nil
}

// refresher gets a person's next ID token. Calls of Token must not overlap.
type refresher struct {
	at           *endpoints
	provider     *Provider
	subject      string
	last         *oauth2.Token
	refreshToken string
	// tried is when the last try ended.
	tried time.Time
}

// Token returns the last token again if there is no next. The API server then ends the session when that expires.
func (r *refresher) Token() (*oauth2.Token, error) {
	if r.refreshToken == "" || r.provider.clock.Since(r.tried) < refreshPause {
		return r.last, nil
	}
	ctx := oidc.ClientContext(context.Background(), r.provider.client)
	if grant, err := r.at.config.TokenSource(ctx, &oauth2.Token{RefreshToken: r.refreshToken}).Token(); err == nil {
		r.refreshToken = grant.RefreshToken
		if token, claims, err := r.at.idToken(ctx, grant); err == nil && claims.Subject == r.subject {
			r.last = token
		}
	}
	r.tried = r.provider.clock.Now()
	return r.last, nil
}
