package rollout

import (
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/reasons"
)

// Health is how a cluster is doing on exactly what it was last sent.
type Health int

// The kinds of health.
const (
	// Silent is not heard from.
	Silent Health = iota
	// Progressing has not reported yet, or is on its way.
	Progressing
	// Healthy is fully rolled out.
	Healthy
	// Struggling has an obstacle that often passes, such as a full cluster.
	Struggling
	// Broken has an obstacle that waiting will not remove, such as a crash loop.
	Broken
	// Retrying has an obstacle that the kubelet tries again, and that has not lasted. It holds a stage
	// up, and is no evidence against the revision yet.
	Retrying
)

// Passing reports whether a reason is that of a Struggling cluster: a rollout gives it until its
// deadline to go away.
func Passing(reason string) bool { return reasons.Of(reason).Rollout == reasons.FailsAtDeadline }

// Cluster is one cluster as the planner sees it.
type Cluster struct {
	Name   string
	Labels map[string]string
	// Holds is the revision that it was last sent to enforce, if any, and SentAt when.
	Holds  string
	SentAt time.Time
	Health Health
	// Problem says why it is not healthy.
	Problem string
	// Settled is true if it has been healthy on the revision it holds.
	Settled bool
	// WasHealthy is true if its last report, however old, was healthy on the manifests and values that it holds.
	WasHealthy bool
	// Available is true if it can take its turn now.
	Available bool
	// Closed is true if it is Available, but the revision would change its pods and its window is closed.
	Closed bool
	// Awaits says which other Bar it waits for, if it is Available and must.
	Awaits string
	// Proven is true if it has passed the checks that it was last asked to run, and Unproven if it has not.
	// Neither is if it has none.
	Proven, Unproven bool
	// Pinned is true if a pin holds it.
	Pinned bool
	// Unaffected is true if the revision renders for it as the last good one does.
	Unaffected bool

	// Idle is true if it is healthy with no pods to run, which says nothing about a revision.
	Idle bool
	// Shareless is true if it has no part of a spread Bar's replicas. No stage waits for it.
	Shareless bool
	// RunsPods is true if it has said that it has pods to run, healthy or not.
	RunsPods bool
	// Expected is true if it is not heard from, but the hub has not listened for long enough to skip it.
	Expected bool
	// Behind is true if it holds an earlier revision that was rolled out, and this one would change it.
	Behind bool
	// Stale is true if the revision that it holds now renders differently for it, replica counts
	// aside, or has a Secret with a new value.
	Stale bool
	// Resent is true if it was sent a change while it was Stale, and that has not been accepted yet.
	// Serial is the state's at that time.
	Resent bool
	Serial int32
	// Outdated is true if it has a value that the hub's Secret no longer has.
	Outdated bool
	// Ahead is true if it has a Secret's value that others wait for, whether or not it got it on a turn.
	Ahead bool
	// TriedAt is when the hub first failed to write what the rollout gives it, or zero.
	TriedAt time.Time
	// ScaledAt is when it was last given any change, if it has had a resend and is Progressing. It may have been
	// healthy on that for long, so its deadline runs from then.
	ScaledAt time.Time
}

func (c *Cluster) failing() bool {
	return c.Health == Broken || c.Health == Struggling || c.Health == Retrying
}

// Input is a snapshot of one Bar.
type Input struct {
	// Namespace and Name are the Bar's, for messages.
	Namespace, Name string
	// Spec is nil to send everywhere at once.
	Spec  *api.Rollout
	State api.RolloutState
	// Clusters are in name order.
	Clusters []Cluster
	// Secrets identifies the current values of the revision's Secrets.
	Secrets string
	// Inform is true when sending changes nothing, and so proves nothing.
	Inform bool
	// Partial is true when clusters may be missing from the list.
	Partial bool
	// Protected is true if no gate may pass for want of clusters.
	Protected bool
	// Suspended stops the rollout where it is. Stalled does too, but lets it fail and roll back.
	Suspended, Stalled bool

	Now time.Time
	// Calm is the time from which the hub trusts its timers.
	Calm time.Time
	// Heard returns when a cluster was last heard from. If it is nil, every cluster is heard just now.
	Heard func(cluster string) time.Time
	// Overslept reports whether a window has been open since some time, and the cluster reconnected after
	// it opened. If it is nil, no cluster has.
	Overslept func(cluster string, since time.Time) bool
	// Judge returns what a stage's checks have found on a cluster, for the rollout that a state describes.
	// If it is nil, no cluster has begun them.
	Judge func(cluster string, stage *api.Stage, state *api.RolloutState) Verdict
	// TrustAfter is how long a staged revision must be healthy before it is the last good one.
	TrustAfter time.Duration
}

// Decision is what to do next. Its State must be stored before Assign is acted on.
type Decision struct {
	api.RolloutStatus
	// Assign maps each cluster to the revision it should hold, or to "" if none yet.
	Assign map[string]string
	// Withheld are the Stale clusters that must keep exactly what they have.
	Withheld map[string]bool
	// Checked maps each cluster that must run checks, once it has had its turn, to the stage that has them.
	Checked map[string]*api.Stage
	// Reason and Message say what a staged rollout is waiting for. They are empty if there is none.
	Reason, Message string
	// Next is when to plan again even if nothing else happens.
	Next time.Time
}
