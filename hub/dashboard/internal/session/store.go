package session

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/oauth2"
)

const (
	// maxSessions is how many a Store holds. Past maxPerPerson, a person's oldest one ends.
	maxSessions  = 2000
	maxPerPerson = 10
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
	var own []*Session
	for _, other := range s.sessions {
		if other.Name == session.Name {
			own = append(own, other)
		}
	}
	if len(own) >= maxPerPerson {
		oldest := slices.MinFunc(own, func(a, b *Session) int { return a.began.Compare(b.began) })
		oldest.End()
		delete(s.sessions, oldest.id)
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
