// Package liveness tracks, by the hub's own clock, when each agent was last heard from, and
// whether the hub itself has been listening for long enough to judge.
package liveness

import (
	"context"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Misses is how many heartbeats in a row an agent may miss.
const Misses = 3

// Pulse is what is known of one agent.
type Pulse struct {
	// Heard is when its Lease was last seen to change. It is zero if it has not since Watched.
	Heard time.Time
	// Watched is when its Lease was first seen.
	Watched time.Time
	// Stamped is when the API server took the last renewal before Watched, and never after Watched.
	// It is Watched for a Lease that was never renewed, and zero if the API server does not say.
	Stamped time.Time
	// Uninstalling is true if its last word was that it has stood down.
	Uninstalling bool

	lease   types.UID
	renewed time.Time // By the agent's clock, so only ever compared with itself.
}

// Monitor is safe for concurrent use.
type Monitor struct {
	// Timeout is how long an agent may be silent.
	Timeout time.Duration
	Clock   clock.PassiveClock
	// Probe checks that the hub's API server answers.
	Probe func(context.Context) error

	mu     sync.Mutex
	pulses map[string]Pulse
	// The API server has answered every probe from steady to probed.
	steady, probed time.Time
}

// Observe takes note of a cluster's Lease and returns what is now known.
func (m *Monitor) Observe(lease *coordinationv1.Lease) Pulse {
	var renewed time.Time
	if lease.Spec.RenewTime != nil {
		renewed = lease.Spec.RenewTime.Time
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	pulse, known := m.pulses[lease.Namespace]
	switch {
	case !known || pulse.lease != lease.UID:
		now := m.Clock.Now()
		pulse = Pulse{Watched: now, Stamped: stamped(lease, now), lease: lease.UID}
	case !renewed.IsZero() && !renewed.Equal(pulse.renewed):
		pulse.Heard = m.Clock.Now()
	}
	pulse.renewed, pulse.Uninstalling = renewed, lease.Annotations[api.AnnotationUninstalling] == "true"
	if m.pulses == nil {
		m.pulses = map[string]Pulse{}
	}
	m.pulses[lease.Namespace] = pulse
	return pulse
}

// Forget drops what is known of a cluster.
func (m *Monitor) Forget(cluster string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.pulses, cluster)
}

// Heard returns when a cluster's agent was last heard from, or zero.
func (m *Monitor) Heard(cluster string) time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.pulses[cluster].Heard
}

// Calm returns the time from which silence and timers mean something: one Timeout after the hub
// started or last regained its API server.
func (m *Monitor) Calm() time.Time { return m.Listening().Add(m.Timeout) }

// Listening returns since when the hub has listened without a break. During a break that is now.
func (m *Monitor) Listening() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := m.Clock.Now(); m.lapsed(now) {
		return now
	}
	return m.steady
}

// lapsed also holds after a pause of the whole process, during which no probe could fail.
func (m *Monitor) lapsed(now time.Time) bool { return now.Sub(m.probed) > m.Timeout/2 }

// Start probes the API server until ctx ends.
func (m *Monitor) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, m.probe, m.Timeout/9)
	return nil
}

func (m *Monitor) probe(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, m.Timeout/2)
	defer cancel()
	err := m.Probe(ctx)

	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.Clock.Now()
	if m.lapsed(now) {
		m.steady = now
	}
	if m.probed = now; err != nil {
		m.probed = time.Time{}
	}
}
