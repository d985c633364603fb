package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TenantLogsPolicy is the ValidatingAdmissionPolicy that decides who may make a PodLogRequest.
const TenantLogsPolicy = "barkeep-tenant-logs"

// PodLogRequest asks for one page of a Bar's pods' logs on one cluster. Whoever may get pods/log in the
// Bar's namespace may create one there, on a hub with tenant logs. Anyone who knows its name may read
// it, so the name must be random. The hub answers once, and deletes it a minute after its creation.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Bar",type=string,JSONPath=`.spec.bar.name`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Answered",type=boolean,JSONPath=`.status.answered`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PodLogRequest struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec says which lines are wanted. Its bar is required, and must be of the request's namespace.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a PodLogRequest is answered once: create another"
	// +required
	Spec PodLogRequestSpec `json:"spec"`

	// status is the agent's answer, or the hub's refusal.
	// +optional
	Status PodLogRequestStatus `json:"status,omitzero"`
}

// PodLogRequestList is a list of PodLogRequests.
//
// +kubebuilder:object:root=true
type PodLogRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []PodLogRequest `json:"items"`
}

// PodLogRequestSpec says which lines are wanted, and from where.
type PodLogRequestSpec struct {
	// cluster is the managed cluster to read from. The Bar must have been sent there.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +required
	Cluster string `json:"cluster"`

	LogRequestSpec `json:",inline"`
}

// PodLogRequestStatus is the answer to a PodLogRequest.
type PodLogRequestStatus struct {
	LogRequestStatus `json:",inline"`

	// transient is true if the refusal may pass: the cluster is offline, or the namespace is at its limit.
	// +optional
	Transient bool `json:"transient,omitempty"`
}
