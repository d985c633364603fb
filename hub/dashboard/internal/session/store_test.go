package session

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/oauth2"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
)

// newStore has an API server that takes each token for a name, until all are revoked.
// The dashboard's own credentials would show in that name.
func newStore(t *testing.T, lifetime time.Duration) (store *Store, revoked *atomic.Bool) {
	t.Helper()
	revoked = &atomic.Bool{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if revoked.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		name := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + r.Header.Get("Impersonate-User")
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"status": {"userInfo": {"username": %q}}}`, name)
	}))
	t.Cleanup(server.Close)
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"), meta.RESTScopeRoot)
	mapper.Add(authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectAccessReview"), meta.RESTScopeRoot)
	own := &rest.Config{Host: server.URL, BearerToken: "dashboard", Impersonate: rest.ImpersonationConfig{UserName: "admin"}}
	hub, err := NewHub(own, mapper)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return &Store{Hub: hub, Lifetime: lifetime}, revoked
}

func token(value string) oauth2.TokenSource {
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: value})
}

func signIn(t *testing.T, store *Store, name string) *Session {
	t.Helper()
	_, session, err := store.Open(t.Context(), token(name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(session.End)
	return session
}

func TestASessionHasOnlyThePersonsTokenAndEndsWithIt(t *testing.T) {
	g := NewWithT(t)
	store, revoked := newStore(t, time.Hour)
	ann := signIn(t, store, "ann")
	g.Expect(ann.Name).To(Equal("ann"))
	g.Expect(store.Find(ann.id)).To(BeIdenticalTo(ann))
	g.Expect(store.Find("")).To(BeNil())
	stream, cancel := ann.Bind(t.Context())
	defer cancel()

	revoked.Store(true)
	g.Expect(ann.Rights.Has(t.Context(), shop)).Error().To(HaveOccurred())
	g.Expect(store.Find(ann.id)).To(BeNil())
	g.Eventually(stream.Done(), "1m").Should(BeClosed())
	g.Expect(store.Open(t.Context(), token("ann"))).Error().To(MatchError(ErrRejected))
}

func TestASessionOutlastsItsRequestButNotItsLifetime(t *testing.T) {
	g := NewWithT(t)
	store, _ := newStore(t, time.Hour)
	request, cancel := context.WithCancel(t.Context())
	id, _, err := store.Open(request, token("ann"))
	cancel()
	g.Expect(store.Find(id), err).NotTo(BeNil())

	store.Lifetime = time.Millisecond
	g.Eventually(store.Find, "1m").WithArguments(signIn(t, store, "bob").id).Should(BeNil())
}

func TestAPersonsEleventhSessionEndsTheirFirst(t *testing.T) {
	g := NewWithT(t)
	store, _ := newStore(t, time.Hour)
	bob, first, second := signIn(t, store, "bob"), signIn(t, store, "ann"), signIn(t, store, "ann")
	for range 8 {
		signIn(t, store, "ann")
	}
	g.Expect(store.Find(first.id)).NotTo(BeNil())
	signIn(t, store, "ann")
	g.Expect(store.Find(first.id)).To(BeNil())
	g.Expect(first.life.Done()).To(BeClosed())
	g.Expect([]*Session{store.Find(second.id), store.Find(bob.id)}).NotTo(ContainElement(BeNil()))
}

func TestAFullStoreTurnsAwayNewcomersAndSignsNobodyOut(t *testing.T) {
	g := NewWithT(t)
	store, _ := newStore(t, time.Hour)
	ann := signIn(t, store, "ann")
	for i := range maxSessions - 1 {
		g.Expect(store.add(&Session{Name: fmt.Sprint(i), life: t.Context()})).To(Succeed())
	}
	open := func() error {
		_, _, err := store.Open(t.Context(), token("bob"))
		return err
	}
	g.Expect(open()).To(MatchError(ErrFull))
	g.Expect(store.Find(ann.id)).NotTo(BeNil())
	ann.End()
	g.Eventually(open, "1m").Should(Succeed())
}

func TestOneNamespacesAccountsCannotFillTheStore(t *testing.T) {
	g := NewWithT(t)
	store, _ := newStore(t, time.Hour)
	neighbour := signIn(t, store, "system:serviceaccount:shop-2:ci")
	for i := range maxPerNamespace + 5 {
		signIn(t, store, fmt.Sprint("system:serviceaccount:shop:ci", i))
	}
	store.mu.Lock()
	defer store.mu.Unlock()
	g.Expect(store.sessions).To(And(HaveLen(maxPerNamespace+1), HaveKey(neighbour.id)))
}
