// Package spread divides a Bar's replicas among its clusters, moves them off those that are lost, full or
// drained, and brings them back. It does no I/O.
package spread

import (
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Input is a snapshot of one spread Bar.
type Input struct {
	// Bar tells it from all others.
	Bar   string
	Total int32
	Spec  *api.Spread
	// Clusters are those that the total is divided among, in name order.
	Clusters []Cluster
	// Fleet returns the pulse of every cluster that has an agent, the Bar's or not.
	Fleet func() []Pulse
	// Before is the last decision's status. Losing it hastens a failback, and harms nothing.
	Before api.SpreadStatus

	// Inform is true if nothing is run. Each cluster is then compared with its share.
	Inform bool
	// Frozen is true if no count can be changed.
	Frozen bool
	// Foresee takes every pod that is ordered for available, so that the decision shows where the counts will end.
	Foresee bool

	Now time.Time
	// Calm is the time from which the hub acts on silence.
	Calm time.Time
	// Timeout is how long an agent may be silent before the hub takes it for that.
	Timeout time.Duration
}

// Cluster is one cluster as a decision sees it.
type Cluster struct {
	Name   string
	Labels map[string]string
	Pulse
	// Holds is true if it has been sent the Bar, and Count is what it was then told to run.
	Holds bool
	Count int32
	// Drained is true if its replicas are to go elsewhere.
	Drained bool
	// Held is true if it cannot be given another count, although it may be heard from.
	Held bool

	// The rest is from its report on exactly what it was last sent.

	// Pods are those of the Bar's own Deployment, or nil if it has not counted them.
	Pods *api.PodCounts
	// Healthy and Failing are both false while it is on its way.
	Healthy, Failing bool
	// Unschedulable is true if those pods have no other obstacle than that some find no node.
	Unschedulable bool
}

// Link is how the hub stands with an agent.
type Link int

// The links.
const (
	// Up is heard from.
	Up Link = iota
	// Awaited is not, but the hub has only just begun to listen.
	Awaited
	// Down has fallen silent.
	Down
	// Never has not been heard from yet.
	Never
)

// Pulse is what the hub has heard of an agent.
type Pulse struct {
	Link Link
	// Since is when the link became what it is.
	Since time.Time
	// Heard is its last heartbeat, or zero if there was none since the hub started.
	Heard time.Time
}

// Decision is what each cluster is to run now.
type Decision struct {
	// Status lists every cluster, in name order. See Fit.
	Status api.SpreadStatus
	// Causes has the cause of each count that is to change, by cluster.
	Causes map[string]api.MoveCause
	// Covered is true if the clusters are proven to have the whole total available. With a shortfall they never are.
	Covered bool
	// Weightless is true if there are clusters, and all are standbys.
	Weightless bool
	// Next is when to decide again even if nothing happens, or zero.
	Next time.Time
}
