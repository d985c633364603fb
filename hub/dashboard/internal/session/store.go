package session

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
)

const (
	// maxSessions is how many a Store holds. Past maxPerPerson, a person's oldest one ends.
	maxSessions  = 2000
	maxPerPerson = 10
	// maxPerNamespace is the same for all ServiceAccounts of a namespace, of which one tenant can make any number.
	maxPerNamespace = 100
)

// ErrFull means that no more people can sign in.
var ErrFull = fmt.Errorf("the dashboard has %d sessions, which is its limit: try again later", maxSessions)

// Store holds sessions in memory, each under a random identifier. It is safe for concurrent use.
type Store struct {
	Hub *Hub
	// Lifetime is the longest that a session lasts.
	Lifetime time.Duration

	mu       sync.Mutex
	sessions map[string]*Session
}

// Open signs in whoever the API server takes the tokens to stand for, and returns the session's identifier.
func (s *Store) Open(ctx context.Context, tokens oauth2.TokenSource) (string, *Session, error) {
	session, err := s.Hub.open(ctx, tokens, s.Lifetime)
	if err != nil {
		return "", nil, err
	}
	if err := s.add(session); err != nil {
		session.End()
		return "", nil, err
	}
	return session.id, session, nil
}

// Find returns the session with an identifier, or nil if there is none or it has ended.
func (s *Store) Find(id string) *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.sessions[id]; session != nil && session.life.Err() == nil {
		return session
	}
	return nil
}

func (s *Store) add(session *Session) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.makeRoom(maxPerPerson, func(name string) bool { return name == session.Name })
	if namespace, _, err := serviceaccount.SplitUsername(session.Name); err == nil {
		prefix := serviceaccount.MakeUsername(namespace, "")
		s.makeRoom(maxPerNamespace, func(name string) bool { return strings.HasPrefix(name, prefix) })
	}
	if len(s.sessions) >= maxSessions {
		return ErrFull
	}
	if s.sessions == nil {
		s.sessions = map[string]*Session{}
	}
	session.id = rand.Text()
	s.sessions[session.id] = session
	context.AfterFunc(session.life, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.sessions, session.id)
	})
	return nil
}

// makeRoom ends the oldest session of some people, if they have as many as the limit.
func (s *Store) makeRoom(limit int, includes func(name string) bool) {
	var theirs []*Session
	for _, session := range s.sessions {
		if includes(session.Name) {
			theirs = append(theirs, session)
		}
	}
	if len(theirs) >= limit {
		oldest := slices.MinFunc(theirs, func(a, b *Session) int { return a.began.Compare(b.began) })
		oldest.End()
		delete(s.sessions, oldest.id)
	}
}
