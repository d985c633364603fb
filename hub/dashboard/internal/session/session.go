// Package session keeps the people who are signed in to the hosted dashboard.
//
// The hub's API server is the only judge of who someone is and what they may do. A session holds the
// person's token, and all that is done for them goes out with that token and no other credential.
package session

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/internal/scheme"
)

// fieldManager is the field manager of what people do through the dashboard.
const fieldManager = "barkeep-dashboard"

// ErrRejected means that the API server knows nobody by a token.
var ErrRejected = errors.New("the hub does not accept the token")

// Session is one person in one browser.
type Session struct {
	// Name is the one by which the API server knows the person.
	Name string
	// Client has the person's rights.
	Client client.WithWatch
	// Rights answers what those are.
	Rights *Rights
	// Requests counts those that are being answered, and LogStreams the logs among them.
	Requests, LogStreams atomic.Int32

	id    string
	began time.Time
	life  context.Context
	end   context.CancelFunc
}

// End signs the person out.
func (s *Session) End() { s.end() }

// Bind returns a context that also ends when the session does.
func (s *Session) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// Hub makes clients for people. They share its connections.
type Hub struct {
	config    *rest.Config
	transport http.RoundTripper
	scheme    *runtime.Scheme
	mapper    meta.RESTMapper
}

// NewHub takes the API server's address and authority from a config, and none of its credentials.
func NewHub(config *rest.Config, mapper meta.RESTMapper) (*Hub, error) {
	h := &Hub{config: rest.AnonymousClientConfig(config), scheme: scheme.New(), mapper: mapper}
	var err error
	h.transport, err = rest.TransportFor(h.config)
	return h, err
}

// open makes a session that lasts until its lifetime is over, or the API server rejects its token.
func (h *Hub) open(ctx context.Context, tokens oauth2.TokenSource, lifetime time.Duration) (*Session, error) {
	s := &Session{began: time.Now()}
	s.life, s.end = context.WithTimeout(context.WithoutCancel(ctx), lifetime)
	transport := endOnRejection{next: &oauth2.Transport{Source: tokens, Base: h.transport}, session: s}
	options := client.Options{HTTPClient: &http.Client{Transport: transport}, Scheme: h.scheme, Mapper: h.mapper, FieldOwner: fieldManager}
	var err error
	if s.Client, err = client.NewWithWatch(h.config, options); err == nil {
		s.Name, err = whoIs(ctx, s.Client)
	}
	if err != nil {
		s.End()
		return nil, err
	}
	s.Rights = &Rights{review: reviewAs(s.Client), clock: clock.RealClock{}}
	return s, nil
}

func whoIs(ctx context.Context, c client.Writer) (string, error) {
	review := &authenticationv1.SelfSubjectReview{}
	switch err := c.Create(ctx, review); {
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return "", ErrRejected
	case err != nil:
		return "", fmt.Errorf("asking the hub whose token it is: %w", err)
	}
	return review.Status.UserInfo.Username, nil
}

// endOnRejection ends a session once its token has expired or been revoked.
type endOnRejection struct {
	next    http.RoundTripper
	session *Session
}

func (t endOnRejection) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		t.session.End()
	}
	return response, err
}
