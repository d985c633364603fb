package delivery_test

import (
	"math"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/liveness"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// This file models what spread Bars depend on: heartbeats, room for pods, and the time that those take to start.

const (
	heartbeat = grace / liveness.Misses
	plenty    = math.MaxInt32
	// huge is an image whose pods fit on no node.
	huge = "huge"
)

// joinSite is join for a cluster with a link and nodes.
func (f *fleet) joinSite(labels ...string) *cluster {
	c := f.join(labels...)
	c.labels["name"] = c.name
	c.link, c.nodes = &link{beatAt: f.now}, &nodes{room: plenty}
	return c
}

// cut starts a partition, which the hub notices only by the heartbeats that it misses.
func (f *fleet) cut(names ...string) {
	for _, name := range names {
		c := f.cluster(name)
		c.link.follow(c.cutOff, f.now, f.listening.Add(grace))
		c.cutOff = true
	}
}

// reconnect ends a partition. The agent reports, and sends a heartbeat at once.
func (f *fleet) reconnect(names ...string) {
	for _, name := range names {
		if c := f.cluster(name); c.cutOff {
			c.link.follow(true, f.now, f.listening.Add(grace))
			c.cutOff, c.link.beatAt = false, f.now
			f.act(c)
		}
	}
}

// orNextChange returns a time, or if that is sooner, when a pod turns available or a silence shows.
func (f *fleet) orNextChange(next time.Time) time.Time {
	for _, c := range f.clusters {
		switch {
		case c.link == nil:
		case c.cutOff:
			next = queue.Soonest(next, c.link.due)
		case c.nodes.started(f.now) < int32(len(c.nodes.startAt)):
			next = queue.Soonest(next, c.nodes.startAt[c.nodes.started(f.now)])
		}
	}
	return next
}

// link is an agent's heartbeats, and the real judge's verdict on them.
type link struct {
	// beatAt is the last that got through.
	beatAt  time.Time
	verdict *metav1.Condition
	// due is when the verdict changes if nothing is heard.
	due time.Time
}

// heard returns the last heartbeat, unless that came before the hub started.
func (l *link) heard(calm time.Time) time.Time {
	if l.beatAt.After(calm.Add(-grace)) {
		return l.beatAt
	}
	return time.Time{}
}

func (l *link) follow(cutOff bool, now, calm time.Time) {
	for cutOff && !l.due.IsZero() && l.due.Before(now) {
		l.judge(l.due, calm)
	}
	if !cutOff {
		l.beatAt = l.beatAt.Add(now.Sub(l.beatAt).Truncate(heartbeat))
	}
	l.judge(now, calm)
}

func (l *link) judge(now, calm time.Time) {
	pulse := liveness.Pulse{Heard: l.heard(calm), Stamped: l.beatAt, Watched: calm.Add(-grace)}
	verdict, due := liveness.Judge(l.verdict, pulse, grace, now, calm)
	if l.verdict != nil && l.verdict.Status == verdict.Status {
		verdict.LastTransitionTime = l.verdict.LastTransitionTime
	}
	l.verdict, l.due = &verdict, due
}

func (l *link) describe(c *targets.Cluster) {
	since := l.verdict.LastTransitionTime.Time
	if c.Connected = l.verdict.Status == metav1.ConditionTrue; c.Connected {
		c.ConnectedSince = since
		return
	}
	c.Reason, c.Message, c.ConnectedSince, c.SilentSince = l.verdict.Reason, l.verdict.Message, time.Time{}, since
}

// nodes run a Deployment's pods. Those of an earlier template go only as others turn available.
type nodes struct {
	// room is how many pods fit, and startup how long each takes.
	room    int32
	startup time.Duration
	// trouble, if set, is the reason why no pod runs here.
	trouble string

	runs parsedWorkload
	// startAt holds when each pod that has a node starts, in order, and old counts the available ones of earlier templates.
	startAt []time.Time
	old     int32
	// reported is how many the agent last said were available.
	reported int32
}

func (n *nodes) started(now time.Time) int32 {
	if i := slices.IndexFunc(n.startAt, now.Before); i >= 0 {
		return int32(i)
	}
	return int32(len(n.startAt))
}

// failure returns why pods of the current template fail once they have started, or "".
func (n *nodes) failure() string {
	if n.runs.is(crashes) || strings.HasPrefix(n.runs.template.store, poison) {
		return api.ReasonCrashLoopBackOff
	}
	return n.trouble
}

// updated returns how many pods of the current template are available.
func (n *nodes) updated(now time.Time) int32 {
	if n.failure() != "" || n.runs.is(hangs) {
		return 0
	}
	return n.started(now)
}

func (n *nodes) available(now time.Time) int32 {
	if n.trouble != "" {
		return 0
	}
	return min(n.old+n.updated(now), n.runs.pods, n.room)
}

// run starts and ends pods. Those of an earlier template go first, and then those that are not available.
func (n *nodes) run(next parsedWorkload, now time.Time) {
	if next.template != n.runs.template {
		n.old, n.startAt = n.available(now), nil
	}
	n.old = max(0, n.old-max(0, n.runs.pods-next.pods))
	n.runs = next
	placed := min(next.pods, n.room)
	if next.is(huge) {
		placed = 0
	}
	for int32(len(n.startAt)) < placed {
		n.startAt = append(n.startAt, now.Add(n.startup))
	}
	n.startAt = n.startAt[:placed]
	n.old = min(n.old, min(next.pods, n.room)-n.updated(now))
}

// report runs a workload, and returns what the agent says of it.
func (n *nodes) report(w *api.BarWork, run parsedWorkload, now time.Time) api.WorkStatus {
	n.run(run, now)
	n.reported = n.available(now)
	pods := &api.PodCounts{Desired: run.pods, Updated: run.pods - n.old, Available: n.reported}
	status := api.WorkStatus{ObservedGeneration: w.Generation, Hash: w.Spec.Hash, Pods: pods}
	if w.Spec.Level != "" {
		status.OwnPods = pods
	}
	if w.Status.SettledRevision == w.Spec.Revision {
		status.SettledRevision = w.Spec.Revision
	}
	switch {
	case w.Spec.State != api.StatePresent:
		status.Outcome = api.OutcomeRemoved
	case n.failure() != "" && n.started(now) > 0:
		status.Outcome, status.Reason = api.OutcomeFailed, n.failure()
	case int32(len(n.startAt)) < run.pods:
		status.Outcome, status.Reason = api.OutcomeFailed, api.ReasonUnschedulable
	case n.updated(now) < run.pods:
		status.Outcome, status.Reason = api.OutcomeProgressing, api.ReasonProgressing
	default:
		status.Outcome, status.Reason, status.SettledRevision = api.OutcomeHealthy, api.ReasonHealthy, w.Spec.Revision
	}
	return status
}
