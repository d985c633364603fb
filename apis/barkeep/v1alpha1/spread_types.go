package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AnnotationDrain, on a ManagedCluster, moves the replicas of spread Bars off it. Any value but "" and "false" does.
const AnnotationDrain = "barkeep.dev/drain"

// Spread divides spec.replicas among the clusters.
//
// +kubebuilder:validation:XValidation:rule="!has(self.weights) || self.weights.exists(w, !has(w.weight) || w.weight > 0) || self.weights.all(w, has(w.clusterSelector.matchLabels) && size(w.clusterSelector.matchLabels) > 0 || has(w.clusterSelector.matchExpressions) && size(w.clusterSelector.matchExpressions) > 0)",message="every cluster would have the weight 0: give some a weight of 1 or more"
type Spread struct {
	// weights give each cluster its terms. The first that matches counts. A cluster that none matches has the weight 1.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Weights []Weight `json:"weights,omitempty"`

	// failoverAfter is how long a cluster may be silent before others take its replicas. When omitted it is 2m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$')",message="use a duration such as 90s, 10m or 24h"
	// +optional
	FailoverAfter *metav1.Duration `json:"failoverAfter,omitempty"`

	// failbackAfter is how long a cluster that was lost must be healthy before the others give its replicas back.
	// It doubles with each further loss. When omitted it is 5m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$') && duration(self) <= duration('720h')",message="use a duration of up to 720h, such as 90s, 10m or 24h"
	// +optional
	FailbackAfter *metav1.Duration `json:"failbackAfter,omitempty"`
}

// Weight is the terms on which some clusters take replicas.
//
// +kubebuilder:validation:XValidation:rule="!has(self.min) || !has(self.max) || self.min <= self.max",message="min is above max: lower it, or raise max"
type Weight struct {
	// clusterSelector picks ManagedClusters by label. An empty selector picks all.
	// +required
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`

	// weight is each such cluster's part of the total. With 0 it is a standby, which takes only what
	// the others cannot. When omitted it is 1.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	Weight *int32 `json:"weight,omitempty"`

	// min is the fewest replicas that each runs, unless the total is 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	Min int32 `json:"min,omitempty"`

	// max is the most that each is given, in a failover too. When omitted there is no limit.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Max *int32 `json:"max,omitempty"`
}

// The bounds of a SpreadStatus.
const (
	MaxShares = 64
	MaxMoves  = 8
)

// SpreadStatus says where a spread Bar's replicas are.
type SpreadStatus struct {
	// total is the spec's replicas.
	// +required
	Total int32 `json:"total"`

	// ready is how many pods are available on the clusters that are heard from.
	// +required
	Ready int32 `json:"ready"`

	// excess is by how many the minimums pass the total.
	// +optional
	Excess int32 `json:"excess,omitempty"`

	// shortfall is how many of the total the maximums cannot hold.
	// +optional
	Shortfall int32 `json:"shortfall,omitempty"`

	// unplaced is how many more have nowhere to go for now, since clusters are lost, drained or full.
	// +optional
	Unplaced int32 `json:"unplaced,omitempty"`

	// shrinking is true from when the total is lowered until the pods that it frees, and that are not available, are gone.
	// +optional
	Shrinking bool `json:"shrinking,omitempty"`

	// clusters are the first by name. If not all fit, those that are off their shares come first.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Clusters []Share `json:"clusters,omitempty"`

	// clusterCount is among how many clusters the total is divided.
	// +optional
	ClusterCount int32 `json:"clusterCount,omitempty"`

	// moves are the latest changes to clusters' counts, oldest first.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	Moves []Move `json:"moves,omitempty"`
}

// Share is one cluster's part of a spread Bar.
type Share struct {
	// name is the cluster's.
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`

	// share is what it runs when all is well.
	// +required
	Share int32 `json:"share"`

	// wanted is what it is to run now.
	// +required
	Wanted int32 `json:"wanted"`

	// ready is how many pods it has available. It is 0 while the cluster is not heard from.
	// +required
	Ready int32 `json:"ready"`

	// reason is why those differ, or may soon.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Reason ShareReason `json:"reason,omitempty"`

	// until is when that ends by itself, if that is known.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`

	// lost is true from a failover until the failback.
	// +optional
	Lost bool `json:"lost,omitempty"`

	// losses is how often it has been lost lately.
	// +optional
	Losses int32 `json:"losses,omitempty"`

	// healthySince is when it turned healthy after the last of those.
	// +optional
	HealthySince *metav1.Time `json:"healthySince,omitempty"`

	// fullSince is since when some of its pods have found no node.
	// +optional
	FullSince *metav1.Time `json:"fullSince,omitempty"`

	// fits is how many it then has room for.
	// +optional
	Fits int32 `json:"fits,omitempty"`
}

// ShareReason is why a cluster is off its share.
type ShareReason string

// The reasons.
const (
	// ShareDrained has the annotation barkeep.dev/drain.
	ShareDrained ShareReason = "Drained"
	// ShareSilent is not heard from, and has not been for long.
	ShareSilent ShareReason = "Silent"
	// ShareDoubted fell silent along with most clusters, so the fault may be the hub's.
	ShareDoubted ShareReason = "Doubted"
	// ShareLost has had its replicas taken over by others.
	ShareLost ShareReason = "Lost"
	// ShareRecovering was lost, and is heard from again.
	ShareRecovering ShareReason = "Recovering"
	// ShareHeld cannot be given another count.
	ShareHeld ShareReason = "Held"
	// ShareFull has pods that find no node.
	ShareFull ShareReason = "Full"
	// ShareAutoscaled has its count set by something on the cluster.
	ShareAutoscaled ShareReason = "Autoscaled"
	// ShareCovering runs replicas of other clusters.
	ShareCovering ShareReason = "Covering"
	// ShareKept keeps an earlier count until enough pods are available elsewhere.
	ShareKept ShareReason = "Kept"
)

// Move is a change to some clusters' counts.
type Move struct {
	// time is when the hub ordered it.
	// +required
	Time metav1.MicroTime `json:"time"`

	// cause is Failover, Failback, Spill, Drain or Rebalance.
	// +kubebuilder:validation:MaxLength=32
	// +required
	Cause MoveCause `json:"cause"`

	// detail names the first clusters, with their counts before and after.
	// +kubebuilder:validation:MaxLength=1024
	// +required
	Detail string `json:"detail"`
}

// MoveCause is why counts were changed.
type MoveCause string

// The causes.
const (
	// MoveFailover makes up for a cluster that is silent or held.
	MoveFailover MoveCause = "Failover"
	// MoveFailback returns to the shares.
	MoveFailback MoveCause = "Failback"
	// MoveSpill makes up for a cluster that is full.
	MoveSpill MoveCause = "Spill"
	// MoveDrain empties a cluster.
	MoveDrain MoveCause = "Drain"
	// MoveRebalance follows a change of the total, the weights or the selection.
	MoveRebalance MoveCause = "Rebalance"
)
