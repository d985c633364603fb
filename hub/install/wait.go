package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/barkeep-dev/barkeep/internal/text"
)

const (
	// Polls start quick, for what takes a moment, and slow down for what takes minutes.
	minPoll, maxPoll = 100 * time.Millisecond, 2 * time.Second
	// routineWait is how long a cause may last before it is shown. Most pass by themselves, and their advice would only worry.
	routineWait = 10 * time.Second
)

// blockers are what a step still waits for: for each cause, the names of those that it holds up.
type blockers map[string][]string

func (b blockers) add(name, cause string) {
	if cause = text.Message(cause); cause != "" && !slices.Contains(b[cause], name) {
		b[cause] = append(b[cause], name)
	}
}

func (b blockers) lines() []string {
	var lines []string
	for _, cause := range slices.Sorted(maps.Keys(b)) {
		lines = append(lines, text.Names(slices.Sorted(slices.Values(b[cause])))+": "+cause)
	}
	return lines
}

// refusal is an error that trying again does not cure.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func permanent(err error) bool {
	// An object that does not fit its schema fails an apply with a bare 500, which only its text tells from an outage.
	misfit := err != nil && strings.Contains(err.Error(), "failed to create typed ")
	return misfit || errors.As(err, &refusal{}) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) ||
		apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// lingering follows how long each cause of a wait has lasted.
type lingering struct {
	since map[string]time.Time
	told  sets.Set[string]
}

// overdue takes the present causes, and returns those that have just become worth a line.
func (l *lingering) overdue(causes []string, now time.Time) []string {
	var due []string
	since, told := map[string]time.Time{}, sets.New[string]()
	for _, cause := range causes {
		if since[cause] = cmp.Or(l.since[cause], now); now.Sub(since[cause]) >= routineWait {
			if told.Insert(cause); !l.told.Has(cause) {
				due = append(due, cause)
			}
		}
	}
	l.since, l.told = since, told
	return due
}

// until repeats a step until nothing blocks it. If ctx ends first, the error names what still did.
func (h *Hub) until(ctx context.Context, title string, step func(blockers) error) error {
	h.say("%s", title)
	var waiting []string
	var seen lingering
	for pause := minPoll; ; pause = min(pause*5/4, maxPoll) {
		blocked := blockers{}
		err := step(blocked)
		switch {
		case err == nil && len(blocked) == 0:
			return nil
		case permanent(err):
			return err
		case err == nil:
			waiting = blocked.lines()
		case ctx.Err() == nil:
			waiting = []string{text.Message(err.Error())}
		}
		for _, line := range seen.overdue(waiting, time.Now()) {
			h.say("  Still waiting: %s", line)
		}
		select {
		case <-ctx.Done():
			heading := fmt.Sprintf("%v while %s%s; run the command again to carry on", context.Cause(ctx), strings.ToLower(title[:1]), title[1:])
			return errors.New(strings.Join(append([]string{heading}, waiting...), "\n  "))
		case <-time.After(pause):
		}
	}
}
