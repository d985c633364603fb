// Package pause reads the annotation by which a cluster's administrator lifts the enforcement of one work.
package pause

import (
	"fmt"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// State is what the annotation means at one time.
type State struct {
	// Paused is true while nothing of the work may be repaired, updated or removed.
	Paused bool
	// Until is when the pause ends. It is zero if there is no pause, or it has no end.
	Until time.Time
	// Message describes the pause, for a status.
	Message string
}

// Of returns whether an AppliedBar is paused. A value that is no time pauses it with no end: whoever
// set it wants the agent's hands off, and the message says what is wrong with it.
func Of(applied *api.AppliedBar, now time.Time) State {
	value := applied.Annotations[api.AnnotationPausedUntil]
	if value == "" {
		return State{}
	}
	until, err := time.Parse(time.RFC3339, value)
	switch {
	case err != nil:
		return State{Paused: true, Message: fmt.Sprintf("enforcement is paused with no end: %s on the AppliedBar is %q; "+
			"remove it, or use a time such as 2030-01-02T15:04:05Z", api.AnnotationPausedUntil, text.Clip(value, 64))}
	case now.Before(until):
		message := "enforcement is paused on the cluster until " + until.UTC().Format(time.RFC3339)
		return State{Paused: true, Until: until, Message: message}
	}
	return State{}
}
