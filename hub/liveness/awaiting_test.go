package liveness

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	testclock "k8s.io/utils/clock/testing"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// takeOver returns a hub that finds an agent stored as connected, whose last renewal the API server took some time ago.
func takeOver(ago time.Duration) *hub {
	h := &hub{clock: testclock.NewFakeClock(time.Unix(1e9, 0)), condition: connected()}
	h.Timeout, h.Clock, h.Probe = timeout, h.clock, func(context.Context) error { return h.apiErr }
	h.renew(4e9)
	h.lease.ManagedFields = []metav1.ManagedFieldsEntry{
		{Time: new(metav1.NewTime(h.clock.Now())), FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:leaseDurationSeconds":{}}}`)},
		{Time: new(metav1.NewTime(h.clock.Now().Add(-ago))), FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:renewTime":{}}}`)},
	}
	TrimLease(&h.lease)
	return h
}

func TestAStoredVerdictStandsOnlyUntilAHeartbeatIsOverdue(t *testing.T) {
	for ago, stands := range map[time.Duration]time.Duration{0: 30 * time.Second, 20 * time.Second: 10 * time.Second, -time.Hour: 30 * time.Second} {
		g, h := NewWithT(t), takeOver(ago)
		g.Expect(h.after(stands)).To(Equal(api.ReasonHeartbeatReceived), "%s", ago)
		g.Expect(h.after(10*time.Second)).To(Equal(api.ReasonAwaitingHeartbeat), "%s", ago)
	}
}

func TestAnOverdueAgentIsUnknownAtOnceAndSilentOnlyAfterTheGrace(t *testing.T) {
	g, h := NewWithT(t), takeOver(time.Hour)
	g.Expect(h.after(0)).To(Equal(api.ReasonAwaitingHeartbeat))
	g.Expect(h.condition.Status).To(Equal(metav1.ConditionUnknown))
	g.Expect(h.after(timeout - 10*time.Second)).To(Equal(api.ReasonAwaitingHeartbeat))
	g.Expect(h.after(10 * time.Second)).To(Equal(api.ReasonAgentSilent))
}

func TestAnAgentIsAwaitedAfterTheHubsOwnAbsence(t *testing.T) {
	g, h := NewWithT(t), takeOver(time.Hour)
	h.after(0)
	h.renew(1)
	g.Expect(h.after(timeout - 10*time.Second)).To(Equal(api.ReasonHeartbeatReceived))
	h.clock.Step(time.Hour)
	g.Expect(h.after(0)).To(Equal(api.ReasonAwaitingHeartbeat))
	g.Expect(h.Listening()).To(Equal(h.clock.Now()))
	g.Expect(h.after(timeout)).To(Equal(api.ReasonAgentSilent))
}
