// Package fleet is the one read model of the command line, the dashboard and the metrics.
//
// Build turns hub objects into a Snapshot and does no I/O. A Client reads or watches those objects
// with a person's rights, and ReadCache takes them from the hub controller's cache. Text in a
// Snapshot comes from users and clusters: escape it for wherever it is shown.
package fleet

import (
	"cmp"
	"slices"
	"sort"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Reasons that only a reader can give. Under either, nothing in a Snapshot is Compliant.
const (
	// ReasonHubStopped means that the hub controller's leader Lease has lapsed or is missing.
	ReasonHubStopped = "HubStopped"
	// ReasonConnectionLost means that a watch has lost the hub's API server.
	ReasonConnectionLost = "ConnectionLost"
)

// Snapshot is the fleet at one moment. It shares memory with its inputs and must not be changed.
type Snapshot struct {
	// Time is when it was taken, by the API server's clock where that is known.
	Time time.Time `json:"time"`
	// Stale is set when what follows may no longer be true.
	Stale *Notice `json:"stale,omitempty"`
	// Gaps say what could not be read, and so is missing.
	Gaps []Gap `json:"gaps,omitempty"`
	// Bars are in order of namespace and name, Clusters of name, and Orphans of source and cluster.
	Bars     []Bar     `json:"bars"`
	Clusters []Cluster `json:"clusters"`
	Orphans  []Orphan  `json:"orphans"`
}

// Notice is a reason code with its explanation.
type Notice struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Gap is a part of the fleet that the reader could not see.
type Gap struct {
	Part    Part   `json:"part"`
	Message string `json:"message"`
}

// Part names something that a Snapshot may lack.
type Part string

// The parts.
const (
	// PartNamespaces is the Bars of other namespaces.
	PartNamespaces Part = "Namespaces"
	// PartRows is a row for every cluster of a Bar, and the orphans.
	PartRows Part = "Rows"
	// PartIngresses is the orphans that come from Ingresses.
	PartIngresses Part = "Ingresses"
	// PartClusters is the list of clusters, without which there are no rows either.
	PartClusters Part = "Clusters"
	// PartSets is the cluster sets and their bindings, and PartPlacements the Placements and their decisions.
	// They say which clusters a Bar is joining or leaving.
	PartSets       Part = "Sets"
	PartPlacements Part = "Placements"
	// PartHeartbeats is each agent's version and when it was last heard.
	PartHeartbeats Part = "Heartbeats"
	// PartController is whether the hub controller is running.
	PartController Part = "Controller"
)

// Bar is one Bar with its clusters.
type Bar struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	Created   time.Time `json:"created"`
	// Version is the spec's.
	Version string `json:"version,omitempty"`
	// WorkloadKind is empty for a Bar with no workload of its own.
	WorkloadKind api.WorkloadKind `json:"workloadKind"`
	// Images are those that the spec asks for, before overrides: its own workload's, and then those of Workloads.
	Images []string `json:"images"`
	// Resources counts spec.resources, and Workloads are those of them that run pods.
	Resources int        `json:"resources,omitempty"`
	Workloads []Workload `json:"workloads,omitempty"`
	// ResourcesFrom names the ConfigMaps that hold more objects. Only the Bar's revisions tell of those.
	ResourcesFrom []string `json:"resourcesFrom,omitempty"`
	// StoredBytes is the size of the manifests in its BarWorks, which the hub's storage budget limits.
	StoredBytes int64 `json:"storedBytes,omitempty"`

	Inform    bool `json:"inform,omitempty"`
	Suspended bool `json:"suspended,omitempty"`
	Deleting  bool `json:"deleting,omitempty"`
	// Protected is true while the API server keeps its gates for approvers.
	Protected bool `json:"protected,omitempty"`
	// DriftPolicy says whether what others add to its objects stands.
	DriftPolicy api.DriftPolicy `json:"driftPolicy,omitempty"`
	// Order is what a cluster is told when the Bar is removed from it.
	Order api.WorkState `json:"order"`

	// Observed is false while the status is about an earlier spec.
	Observed   bool           `json:"observed"`
	Compliance api.Compliance `json:"compliance"`
	// Ready, Reason and Message are the Ready condition's.
	Ready   metav1.ConditionStatus `json:"ready"`
	Reason  string                 `json:"reason"`
	Message string                 `json:"message"`
	// Stalled is true while the Bar needs a person.
	Stalled      bool              `json:"stalled,omitempty"`
	Counts       api.ClusterCounts `json:"counts"`
	Problems     []api.Problem     `json:"problems,omitempty"`
	HeldRemovals *api.HeldRemovals `json:"heldRemovals,omitempty"`
	Rollout      Rollout           `json:"rollout"`
	// Notices are what a person should know, though no cluster is held or failing for it.
	Notices []api.Notice `json:"notices,omitempty"`

	// Replicas is set if the Bar is spread.
	Replicas *Replicas `json:"replicas,omitempty"`

	// Windows sums up the clusters that wait for a window, if any do.
	Windows string `json:"windows,omitempty"`
	// Pins are those that have not ended, in cluster order.
	Pins []Pin `json:"pins,omitempty"`

	// Dependencies are in the order of the spec.
	Dependencies []Dependency `json:"dependencies,omitempty"`

	// Secrets are those that travel with it or that it lists, in name order.
	Secrets []Secret `json:"secrets,omitempty"`

	// Rows are in cluster order.
	Rows []Row `json:"rows"`
	// Unlisted is how many of Counts.Total have no row, because the reader cannot tell which they are.
	Unlisted int `json:"unlisted,omitempty"`
	// Unplaced are problems that hold for more clusters than Rows show. Count is how many more.
	Unplaced []api.Problem `json:"unplaced,omitempty"`
	// IdleOverrides are the names in overrides that are none of the Bar's clusters, if those are all known.
	IdleOverrides []string `json:"idleOverrides,omitempty"`
	// StrayPorts are the ports that its Services target and no container declares.
	StrayPorts []string `json:"strayPorts,omitempty"`

	// withheld is the status's count of healthy clusters that have the revision and lack a change.
	withheld int32
}

// Rollout says which revision a Bar's clusters are being brought to.
type Rollout struct {
	State            RolloutState `json:"state"`
	Revision         string       `json:"revision,omitempty"`
	SpecRevision     string       `json:"specRevision,omitempty"`
	LastGoodRevision string       `json:"lastGoodRevision,omitempty"`
	BlockedRevision  string       `json:"blockedRevision,omitempty"`
	BlockedBecause   string       `json:"blockedBecause,omitempty"`
	// Phase is the hub's own word for where it stands: one of package rollout's phases.
	Phase string `json:"phase,omitempty"`
	// Resend is the serial of a rollout that brings no new revision, while that is under way or halted.
	Resend        int32  `json:"resend,omitempty"`
	HaltedBecause string `json:"haltedBecause,omitempty"`
	// Restarting is true while a restart is known to be on its way to some clusters, or halted.
	Restarting bool `json:"restarting,omitempty"`
	// OpenFor is the revision for which windows and freezes are lifted.
	OpenFor string `json:"openFor,omitempty"`
	// Approval says which stage waits for approval and how to give it, whatever else the Bar's reason is about.
	Approval string `json:"approval,omitempty"`
	// NewValues names the Secrets whose values have yet to reach some clusters, while no new revision has.
	NewValues []string `json:"newValues,omitempty"`
	// HasSecrets is true if Secrets travel with the Bar, so that a resend may be about one.
	HasSecrets bool `json:"-"`
	// Probation is true while Revision has passed every stage, and can still be rolled back.
	Probation bool `json:"probation,omitempty"`
	// Stage is the one that the rollout is in or waits to enter.
	Stage        string       `json:"stage,omitempty"`
	StartedAt    *metav1.Time `json:"startedAt,omitempty"`
	WaitingUntil *metav1.Time `json:"waitingUntil,omitempty"`
	// Stages is empty for a Bar without spec.rollout.
	Stages []Stage `json:"stages,omitempty"`
	// Checks are those of all stages, each by the cluster that is furthest from passing it.
	Checks []api.CheckStatus `json:"checks,omitempty"`
	// LastRecord is the latest request or failure.
	LastRecord *api.Record `json:"lastRecord,omitempty"`
}

// RolloutState is how far a rollout is.
type RolloutState string

// The rollout states.
const (
	RolloutComplete           RolloutState = "Complete"
	RolloutProgressing        RolloutState = "Progressing"
	RolloutSoaking            RolloutState = "Soaking"
	RolloutChecking           RolloutState = "Checking"
	RolloutAwaitingDependency RolloutState = "AwaitingDependency"
	RolloutAwaitingApproval   RolloutState = "AwaitingApproval"
	RolloutAwaitingWindow     RolloutState = "AwaitingWindow"
	RolloutRollingBack        RolloutState = "RollingBack"
	RolloutRolledBack         RolloutState = "RolledBack"
	RolloutHalted             RolloutState = "Halted"
)

// Stage is one stage of a Bar. Its counts are the hub's during a rollout, and otherwise those of the rows.
type Stage struct {
	api.StageStatus `json:",inline"`
	// State is empty when no rollout is under way.
	State StageState       `json:"state,omitempty"`
	Soak  *metav1.Duration `json:"soak,omitempty"`
	// Manual is true if the stage needs approval, and Approved if this rollout has it. A protected Bar's
	// stage also needs one in place of a soak or checks that have no cluster to run on.
	Manual   bool `json:"manual,omitempty"`
	Approved bool `json:"approved,omitempty"`
}

// StageState is where a rollout stands in relation to a stage.
type StageState string

// The stage states.
const (
	StagePassed  StageState = "Passed"
	StageCurrent StageState = "Current"
	StageAhead   StageState = "Ahead"
)

// Row is one Bar on one cluster.
type Row struct {
	Cluster    string         `json:"cluster"`
	Compliance api.Compliance `json:"compliance"`
	Reason     string         `json:"reason"`
	Message    string         `json:"message,omitempty"`
	// Counted is false for a cluster outside the Bar's totals: one without the addon, or on its way out.
	Counted bool `json:"counted"`
	// Ready is true if the cluster is healthy on what it was sent, which may be an earlier revision.
	Ready bool `json:"ready"`
	// Revision is the one that the cluster was last sent, unless its agent says that it runs another.
	// Then it is that one, and SentRevision is the one that was sent. SentAt is when.
	Revision     string    `json:"revision,omitempty"`
	SentRevision string    `json:"sentRevision,omitempty"`
	SentAt       time.Time `json:"sentAt,omitzero"`
	Stage        string    `json:"stage,omitempty"`
	// Window is the one that the cluster waits for, if the reader can tell when it opens.
	Window *Opening `json:"window,omitempty"`
	// Pods, Differences and Additions are set only while the agent's report holds.
	Pods        *api.PodCounts   `json:"pods,omitempty"`
	Differences []api.Difference `json:"differences,omitempty"`
	Additions   []api.Addition   `json:"additions,omitempty"`
	Repairs     int32            `json:"repairs,omitempty"`
	LastRepair  *api.Repair      `json:"lastRepair,omitempty"`
	// LastDrift is set while a cluster that has reported drift is not heard from.
	LastDrift *Drift `json:"lastDrift,omitempty"`
	// Level is the grant that the cluster was sent. It is empty for a Bar that has never needed one.
	Level api.GrantLevel `json:"level,omitempty"`
	// Secrets are those that the cluster has been sent or should have.
	Secrets []SecretCopy `json:"secrets,omitempty"`
	// Checks are those that the cluster has begun for the latest change, while it is heard from.
	Checks []Check `json:"checks,omitempty"`

	// The rest is set only while the agent's report holds. Step is the step that later ones wait for.
	Step *int32 `json:"step,omitempty"`
	// Objects are the first of the ObjectCount objects that are failing, on their way, waiting or unassessed.
	Objects     []api.ObjectStatus `json:"objects,omitempty"`
	ObjectCount int32              `json:"objectCount,omitempty"`
	// Kept are the first of the KeptCount objects that the agent has let go of and not deleted.
	Kept      []api.KeptObject `json:"kept,omitempty"`
	KeptCount int32            `json:"keptCount,omitempty"`
}

// Drift is how a cluster's objects differ from the Bar's.
type Drift struct {
	Differences []api.Difference `json:"differences,omitempty"`
	Additions   []api.Addition   `json:"additions,omitempty"`
}

// Opening is when a window opens.
type Opening struct {
	At time.Time `json:"at"`
	// Local is At by the window's own clock.
	Local string `json:"local"`
	// Frozen is true if a freeze holds now.
	Frozen bool `json:"frozen,omitempty"`
}

// Cluster is one ManagedCluster and its agent.
type Cluster struct {
	Name      string            `json:"name"`
	Labels    map[string]string `json:"labels,omitempty"`
	HasAddon  bool              `json:"hasAddon"`
	Connected bool              `json:"connected"`
	// Reason and Message say why the cluster is not connected.
	Reason       string `json:"reason,omitempty"`
	Message      string `json:"message,omitempty"`
	AgentVersion string `json:"agentVersion,omitempty"`
	// Drained is true if the replicas of spread Bars are to leave it.
	Drained bool `json:"drained,omitempty"`
	// LastHeard is by the agent's clock.
	LastHeard time.Time `json:"lastHeard,omitzero"`
	// Compliance is the worst of its Bars in the snapshot, or Unknown if it is not connected.
	Compliance api.Compliance `json:"compliance"`
	// Bars counts those Bars by compliance.
	Bars map[api.Compliance]int `json:"bars,omitempty"`
}

// Orphan is a BarWork whose Bar or Ingress does not exist, or whose Ingress left the class unseen.
type Orphan struct {
	Source  api.Source `json:"source"`
	Cluster string     `json:"cluster"`
	// State is Present if the workload was left alone, and otherwise the order that is pending.
	State api.WorkState `json:"state"`
	// Prunable is true if nothing happens until `barkeep prune`, and Order is what that would order.
	Prunable bool          `json:"prunable"`
	Order    api.WorkState `json:"order"`
	Revision string        `json:"revision,omitempty"`
	Message  string        `json:"message"`
}

// Bar returns the named Bar, or nil.
func (s *Snapshot) Bar(namespace, name string) *Bar {
	return find(s.Bars, func(b *Bar) int { return cmp.Or(cmp.Compare(b.Namespace, namespace), cmp.Compare(b.Name, name)) })
}

// Cluster returns the named cluster, or nil.
func (s *Snapshot) Cluster(name string) *Cluster {
	return find(s.Clusters, func(c *Cluster) int { return cmp.Compare(c.Name, name) })
}

// Lacks reports whether a part could not be read.
func (s *Snapshot) Lacks(part Part) bool {
	return slices.ContainsFunc(s.Gaps, func(g Gap) bool { return g.Part == part })
}

// Row returns the Bar's row for a cluster, or nil.
func (b *Bar) Row(cluster string) *Row {
	return find(b.Rows, func(r *Row) int { return cmp.Compare(r.Cluster, cluster) })
}

// find searches a sorted list. order compares an item with the one that is wanted.
func find[T any](sorted []T, order func(*T) int) *T {
	if i, found := sort.Find(len(sorted), func(i int) int { return -order(&sorted[i]) }); found {
		return &sorted[i]
	}
	return nil
}
