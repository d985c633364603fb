package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LogRequest asks a cluster's agent for one page of its own log or of a Bar's pods' logs. It is
// created on the hub, in that cluster's namespace. The agent answers once, and the hub deletes
// the request a minute after its creation.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Bar",type=string,JSONPath=`.spec.bar.name`
// +kubebuilder:printcolumn:name="Answered",type=boolean,JSONPath=`.status.answered`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type LogRequest struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec says which lines are wanted.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a LogRequest is answered once: create another"
	// +required
	Spec LogRequestSpec `json:"spec"`

	// status is the agent's answer.
	// +optional
	Status LogRequestStatus `json:"status,omitzero"`
}

// LogRequestList is a list of LogRequests.
//
// +kubebuilder:object:root=true
type LogRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []LogRequest `json:"items"`
}

// Limits of a LogRequest.
const (
	// DefaultTailLines is the tail of a request that states none, and MaxTailLines the longest.
	DefaultTailLines = 100
	MaxTailLines     = 10000
	// LogRequestLifetime is how long the hub keeps a request. It outlasts the longest wait that one may ask for.
	LogRequestLifetime = time.Minute
)

// LogRequestSpec says which lines are wanted.
type LogRequestSpec struct {
	// bar is the Bar whose pods to read. When omitted it is the agent's own log.
	// +optional
	Bar *BarRef `json:"bar,omitempty"`

	// pod is the one pod to read, or the start of pods' names up to a dash. When omitted it is
	// up to 20, those that are not ready first.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Pod string `json:"pod,omitempty"`

	// container is the container to read. When omitted it is an init container that has not
	// succeeded, else one that is down after a crash, else the one that kubectl would pick.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Container string `json:"container,omitempty"`

	// previous reads the container's run before its last restart.
	// +optional
	Previous bool `json:"previous,omitempty"`

	// tailLines is how many of each log's last lines to start with. When omitted it is 100.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	// +optional
	TailLines *int32 `json:"tailLines,omitempty"`

	// sinceSeconds leaves out those of them that are older than this.
	// +kubebuilder:validation:Minimum=1
	// +optional
	SinceSeconds int32 `json:"sinceSeconds,omitempty"`

	// cursor is an earlier answer's, to go on from where that ended.
	// +kubebuilder:validation:MaxLength=16384
	// +optional
	Cursor string `json:"cursor,omitempty"`

	// waitSeconds is how long the agent may wait for a new line before it answers with none.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=30
	// +optional
	WaitSeconds int32 `json:"waitSeconds,omitempty"`
}

// BarRef names a Bar.
type BarRef struct {
	// namespace is the Bar's namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +required
	Namespace string `json:"namespace"`

	// name is the Bar's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +required
	Name string `json:"name"`
}

// LogRequestStatus is an agent's answer.
type LogRequestStatus struct {
	// answered is true once the agent has answered.
	// +optional
	Answered bool `json:"answered,omitempty"`

	// refusal is why the agent does not serve this request.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Refusal string `json:"refusal,omitempty"`

	// logs are the new lines of each container, at most 256 KiB in all.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Logs []ContainerLog `json:"logs,omitempty"`

	// cursor marks the end of this answer. Only the agent can read it.
	// +kubebuilder:validation:MaxLength=16384
	// +optional
	Cursor string `json:"cursor,omitempty"`

	// more is true if lines were left for the next page.
	// +optional
	More bool `json:"more,omitempty"`
}

// ContainerLog is a piece of one container's log.
type ContainerLog struct {
	// pod is the pod's name. It is empty for a notice about the whole request.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Pod string `json:"pod,omitempty"`

	// container is the container's name.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Container string `json:"container,omitempty"`

	// notice says what is missing before these lines, or why there are none.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Notice string `json:"notice,omitempty"`

	// lines are in the order in which they were written.
	// +kubebuilder:validation:MaxItems=8192
	// +listType=atomic
	// +optional
	Lines []LogLine `json:"lines,omitempty"`
}

// LogLine is one line of a log.
type LogLine struct {
	// time is when it was written, by its node's clock.
	// +required
	Time metav1.MicroTime `json:"time"`

	// text is the line as it was written, cut after 8 KiB. It may hold control characters.
	// +kubebuilder:validation:MaxLength=8256
	// +optional
	Text string `json:"text,omitempty"`
}
