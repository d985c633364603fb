package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BarStatus summarizes a Bar's clusters.
type BarStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// compliant is the worst state of any cluster: NonCompliant, then Pending, Unknown, Compliant.
	// A stalled Bar is NonCompliant, and one with no clusters is Unknown.
	// +optional
	Compliant Compliance `json:"compliant,omitempty"`

	// clusters counts the clusters by state.
	// +optional
	Clusters *ClusterCounts `json:"clusters,omitempty"`

	// summary is clusters.ready and clusters.total in the form 2/3.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Summary string `json:"summary,omitempty"`

	// withheld is how many clusters are healthy on rollout.revision and still wait for a change, as under suspend.
	// +optional
	Withheld int32 `json:"withheld,omitempty"`

	// problems groups the clusters that need attention by reason, worst first.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	Problems []Problem `json:"problems,omitempty"`

	// notices are what a person should know, though no cluster is held or failing for it.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Notices []Notice `json:"notices,omitempty"`

	// secrets are those that travel with the Bar, by name.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Secrets []SecretStatus `json:"secrets,omitempty"`

	// dependencies are those in spec.dependsOn, with the clusters that wait for each.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Dependencies []DependencyStatus `json:"dependencies,omitempty"`

	// checks are those that clusters have been asked to run for the latest change, in the order of the stages.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Checks []CheckStatus `json:"checks,omitempty"`

	// spread says where the replicas are, if spec.spread divides them.
	// +optional
	Spread *SpreadStatus `json:"spread,omitempty"`

	// replicas is spread.ready, for the scale subresource.
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// protected is true while the API server keeps this Bar's gates for those who may approve it.
	// +optional
	Protected bool `json:"protected,omitempty"`

	// heldRemovals describes the clusters that keep the Bar only until `barkeep prune` confirms.
	// +optional
	HeldRemovals *HeldRemovals `json:"heldRemovals,omitempty"`

	// rollout says which revision the clusters are being brought to, and how far that is.
	// +optional
	Rollout RolloutStatus `json:"rollout,omitzero"`

	// conditions are Ready, and Reconciling or Stalled while one of them holds. Ready is True when
	// at least one cluster is reachable and every reachable one is healthy on the spec's revision.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Compliance is the state of a Bar on one cluster or on all, in the words of OCM's policies.
// +kubebuilder:validation:Enum=Compliant;NonCompliant;Pending;Unknown
type Compliance string

// The compliance states.
const (
	// Compliant is healthy on exactly what was sent, according to an agent that is heard from.
	Compliant Compliance = "Compliant"
	// NonCompliant is failing, paused, or under Inform different from the Bar.
	NonCompliant Compliance = "NonCompliant"
	// Pending is on its way.
	Pending Compliance = "Pending"
	// Unknown is not heard from.
	Unknown Compliance = "Unknown"
)

// ClusterCounts counts a Bar's clusters.
type ClusterCounts struct {
	// total is the targets, plus the clusters that keep the Bar because they are frozen or unreachable.
	// +required
	Total int32 `json:"total"`

	// updated clusters have been sent status.rollout.revision.
	// +required
	Updated int32 `json:"updated"`

	// ready clusters are healthy on what they were sent, which may be an earlier revision.
	// +required
	Ready int32 `json:"ready"`

	// failed clusters are NonCompliant.
	// +required
	Failed int32 `json:"failed"`

	// unknown clusters are not heard from.
	// +required
	Unknown int32 `json:"unknown"`

	// awaitingWindow clusters are not failing, and have a change that waits for a window.
	// +optional
	AwaitingWindow int32 `json:"awaitingWindow,omitempty"`

	// awaitingDependency clusters are not failing, and have a change that waits for another Bar.
	// +optional
	AwaitingDependency int32 `json:"awaitingDependency,omitempty"`

	// pinned clusters are heard from, not failing, and held by a pin.
	// +optional
	Pinned int32 `json:"pinned,omitempty"`
}

// Problem is one reason for which clusters need attention.
type Problem struct {
	// reason is a code such as ImagePullBackOff or AgentSilent.
	// +kubebuilder:validation:MaxLength=64
	// +required
	Reason string `json:"reason"`

	// message is the detail. Where the clusters differ in it, it begins with the one that it is about.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`

	// retrying is true if on all these clusters the kubelet tries again, and the failure has not lasted.
	// +optional
	Retrying bool `json:"retrying,omitempty"`

	// count is the number of clusters with this reason.
	// +required
	Count int32 `json:"count"`

	// clusters are the first ten of them by name.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=atomic
	// +optional
	Clusters []string `json:"clusters,omitempty"`
}

// Notice is one thing that a person should know about a Bar.
type Notice struct {
	// reason is a code such as RequestRefused.
	// +kubebuilder:validation:MaxLength=64
	// +required
	Reason string `json:"reason"`

	// message explains it.
	// +kubebuilder:validation:MaxLength=1024
	// +required
	Message string `json:"message"`
}

// HeldRemovals describes removals that wait for a person.
type HeldRemovals struct {
	// count is the number of clusters.
	// +required
	Count int32 `json:"count"`

	// clusters are the first ten of them by name.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=atomic
	// +optional
	Clusters []string `json:"clusters,omitempty"`

	// token stands for exactly these removals. Set as the annotation barkeep.dev/prune, it confirms them.
	// +kubebuilder:validation:MaxLength=64
	// +required
	Token string `json:"token"`
}
