package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BarAgent says what a cluster's agent can do. It lives on the hub, in that cluster's namespace,
// under the name barkeep. The hub creates it, and only that agent writes its status.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=barkeep
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Features",type=string,JSONPath=`.status.features`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type BarAgent struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// status is the agent's own account of itself. An agent of release 0.1 leaves it empty.
	// +optional
	Status BarAgentStatus `json:"status,omitzero"`
}

// BarAgentList is a list of BarAgents.
//
// +kubebuilder:object:root=true
type BarAgentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []BarAgent `json:"items"`
}

// BarAgentStatus is an agent's own account of itself.
type BarAgentStatus struct {
	// version is the agent's version.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Version string `json:"version,omitempty"`

	// features are what the agent can read in a BarWork, beyond what release 0.1 could.
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	// +optional
	Features []Feature `json:"features,omitempty"`

	// keys are those that the agent can open envelopes with. The hub seals with the first.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Keys []AgentKey `json:"keys,omitempty"`
}

// Feature names something in a BarWork that not every agent can read.
// +kubebuilder:validation:MaxLength=64
type Feature string

// The features.
const (
	// FeatureDriftPolicy is a BarWork's spec.driftPolicy.
	FeatureDriftPolicy Feature = "DriftPolicy"
	// FeatureApplications is a BarWork's spec.level, and all that only a work with a level can hold.
	FeatureApplications Feature = "Applications"
	// FeatureSecrets is a BarWork's spec.secrets.
	FeatureSecrets Feature = "Secrets"
	// FeatureWindows is a BarWork's spec.notAfter.
	FeatureWindows Feature = "Windows"
	// FeatureGates is a BarWork's spec.trial and spec.protected.
	FeatureGates Feature = "Gates"
)
