package pause

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Only a time that has come lifts a pause, and its message is fit for a status.
func FuzzPause(f *testing.F) {
	for _, seed := range []string{"2030-01-02T15:04:05+01:00", "2020-01-02T15:04:05Z", "\x1b[2J", strings.Repeat("<", 500)} {
		f.Add(seed)
	}
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, value string) {
		g, applied := NewWithT(t), &api.AppliedBar{}
		applied.Annotations = map[string]string{api.AnnotationPausedUntil: value}
		state := Of(applied, now)
		until, err := time.Parse(time.RFC3339, value)
		g.Expect(state.Paused).To(Equal(value != "" && (err != nil || until.After(now))))
		g.Expect(state.Message).To(Equal(text.Message(state.Message)))
	})
}
