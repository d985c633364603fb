package install

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestOnlyACauseThatLastsIsShownAndOnlyOnce(t *testing.T) {
	g, l, start := NewWithT(t), &lingering{}, time.Unix(1000, 0)
	g.Expect(l.overdue([]string{"stuck", "passing"}, start)).To(BeEmpty())
	g.Expect(l.overdue([]string{"stuck"}, start.Add(time.Second))).To(BeEmpty())
	g.Expect(l.overdue([]string{"stuck", "passing"}, start.Add(routineWait))).To(ConsistOf("stuck"))
	g.Expect(l.overdue([]string{"stuck", "passing"}, start.Add(2*routineWait))).To(ConsistOf("passing"))
}

func TestAWaitThatEndsNamesWhatBlockedIt(t *testing.T) {
	g := NewWithT(t)
	h := &Hub{Progress: func(string) {}}
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	err := h.until(ctx, "Enabling", func(blocked blockers) error {
		blocked.add("b", "offline")
		blocked.add("a", "offline")
		blocked.add("c", "")
		cancel(errors.New("timed out"))
		return nil
	})
	g.Expect(err).To(MatchError("timed out while enabling; run the command again to carry on\n  a, b: offline"))
	g.Expect(h.until(t.Context(), "Enabling", func(blockers) error { return refuse("no") })).To(MatchError("no"))
}

func TestAStepIsRepeatedOnlyIfThatCanHelp(t *testing.T) {
	for message, want := range map[string]int{
		"etcdserver: leader changed": 2,
		"failed to create typed patch object (/barkeep): .spec.agentSpec: field not declared in schema": 1,
	} {
		g, hub, tries := NewWithT(t), &Hub{Progress: func(string) {}}, 0
		err := hub.until(t.Context(), "Applying", func(blockers) error {
			if tries++; tries > 1 {
				return nil
			}
			return apierrors.NewInternalError(errors.New(message))
		})
		g.Expect(tries).To(Equal(want), message)
		g.Expect(err != nil).To(Equal(want == 1), message)
	}
}
