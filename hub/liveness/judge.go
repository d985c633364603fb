package liveness

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Judge returns what the AgentConnected condition should be, and when that changes if nothing is
// heard. current is nil if there is none yet.
func Judge(current *metav1.Condition, pulse Pulse, timeout time.Duration, now, calm time.Time) (metav1.Condition, time.Time) {
	verdict := func(status metav1.ConditionStatus, reason, message string) metav1.Condition {
		return metav1.Condition{Type: api.ConditionAgentConnected, Status: status, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(now)}
	}
	expiry := cmp.Or(pulse.Heard, pulse.Watched).Add(timeout)
	// Only a hub that has listened for a whole timeout can blame the silence on the agent.
	graceEnd := expiry
	if calm.After(expiry) {
		graceEnd = calm
	}
	last := cmp.Or(pulse.Heard, pulse.Stamped, pulse.Watched)
	silence := "the agent has not been heard from since " + last.UTC().Format(time.RFC3339)
	switch {
	case pulse.Uninstalling:
		return verdict(metav1.ConditionFalse, api.ReasonUninstalling,
			"the agent has stood down and repairs nothing: its Deployment is annotated "+api.AnnotationUninstalling+"=true, or is gone"), time.Time{}
	case !pulse.Heard.IsZero() && now.Before(expiry):
		return verdict(metav1.ConditionTrue, api.ReasonHeartbeatReceived, "the agent is heard from"), expiry
	case current == nil:
		return verdict(metav1.ConditionFalse, api.ReasonNeverConnected, "the agent has not been heard from yet"), time.Time{}
	case current.Status == metav1.ConditionFalse:
		return *current, time.Time{}
	case !now.Before(graceEnd):
		return verdict(metav1.ConditionFalse, api.ReasonAgentSilent, silence), time.Time{}
	case current.Status != metav1.ConditionTrue:
		return *current, graceEnd
	}
	if overdue := pulse.overdue(timeout, graceEnd); now.Before(overdue) {
		return *current, overdue
	}
	doubt := silence + "; the hub has only just started or reconnected"
	return verdict(metav1.ConditionUnknown, api.ReasonAwaitingHeartbeat, doubt), graceEnd
}

// overdue returns when a stored verdict that the agent is connected stops holding, at the latest at graceEnd.
// A verdict that another process reached is believed only until the next heartbeat should have come.
func (p Pulse) overdue(timeout time.Duration, graceEnd time.Time) time.Time {
	if !p.Heard.IsZero() {
		return p.Heard.Add(timeout)
	}
	interval := timeout / Misses
	// The API server's stamp is in whole seconds, and a renewal takes time to arrive.
	slack := 2*time.Second + interval/6
	if due := p.Stamped.Add(interval + slack); !p.Stamped.IsZero() && due.Before(graceEnd) {
		return due
	}
	return graceEnd
}
