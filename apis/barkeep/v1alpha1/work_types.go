package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BarWork is one Bar or Ingress as rendered for one cluster. It lives on the hub, in that
// cluster's namespace. The hub writes its spec and the cluster's agent its status.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=barkeep
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.spec.state`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.spec.revision`
// +kubebuilder:printcolumn:name="Reported",type=string,JSONPath=`.status.outcome`,description="The agent's last report, which may be old."
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type BarWork struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is what the hub asks of the cluster.
	// +required
	Spec WorkSpec `json:"spec"`

	// status is the agent's last report. It holds only while the agent is heard from.
	// +optional
	Status WorkStatus `json:"status,omitzero"`
}

// BarWorkList is a list of BarWorks.
//
// +kubebuilder:object:root=true
type BarWorkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []BarWork `json:"items"`
}

// WorkSpec is what the hub asks of one cluster. It has exactly one of manifests and compressed.
type WorkSpec struct {
	// source is the hub object that this was rendered from.
	// +required
	Source Source `json:"source"`

	// state is Present, or an order: Deleted removes the objects, Released leaves them unmanaged.
	// +required
	State WorkState `json:"state"`

	// issuedAt is when the hub wrote this spec, by the hub's clock. An agent refuses an order that
	// is older than the spec it holds.
	// +required
	IssuedAt metav1.MicroTime `json:"issuedAt"`

	// notAfter is when the cluster's window closes, or a past time once the change is recalled. An agent that
	// first sees this spec later leaves it alone if it would change running pods. It is outside the hash.
	// +optional
	NotAfter *metav1.Time `json:"notAfter,omitempty"`

	// trial has the checks to run once the cluster is healthy on this spec. It is outside the hash.
	// +optional
	Trial *Trial `json:"trial,omitempty"`

	// protected is true if the spec was sent from a protected namespace. The agent then changes no object
	// for it that another Bar writes. It is outside the hash.
	// +optional
	Protected bool `json:"protected,omitempty"`

	// hash is a digest of this spec without state, issuedAt, rollback and hash, and uncompressed.
	// Of an envelope it covers the name, the version and the key's id.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Hash string `json:"hash,omitempty"`

	// revision is the revision of the Bar that the manifests come from.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Revision string `json:"revision,omitempty"`

	// manifests are the objects to apply, in order.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Manifests []Manifest `json:"manifests,omitempty"`

	// compressed takes the place of many or large manifests. It is their JSON array, in gzip format.
	// +kubebuilder:validation:MaxLength=1048576
	// +optional
	Compressed []byte `json:"compressed,omitempty"`

	// secrets are the Secrets that travel with the manifests, sealed for this cluster.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Secrets []Envelope `json:"secrets,omitempty"`

	// keepSecrets no longer travel, and are handed back to the cluster: their copies stay. It is outside the hash.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	KeepSecrets []SecretRef `json:"keepSecrets,omitempty"`

	// level is what the source's namespace is granted on this cluster. It is omitted, and None, for a
	// work that release 0.1 could have made.
	// +optional
	Level GrantLevel `json:"level,omitempty"`

	// healthChecks are the Bar's.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	HealthChecks []HealthCheck `json:"healthChecks,omitempty"`

	// rollback is true if the cluster came to this revision by a rollback. The agent then starts no Job,
	// and leaves CustomResourceDefinitions and claims as they are.
	// +optional
	Rollback bool `json:"rollback,omitempty"`

	// attempt changes with each retry of the Bar. A Job that failed under another is run again.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Attempt string `json:"attempt,omitempty"`

	// podSecurity is the Pod Security level to enforce in the namespace if the agent creates or
	// created it. When omitted it is baseline.
	// +kubebuilder:validation:Enum=privileged;baseline;restricted
	// +optional
	PodSecurity string `json:"podSecurity,omitempty"`

	// remediationAction is the Bar's. When omitted it is Enforce.
	// +optional
	RemediationAction RemediationAction `json:"remediationAction,omitempty"`

	// conflictPolicy is the Bar's. When omitted it is Fail.
	// +optional
	ConflictPolicy ConflictPolicy `json:"conflictPolicy,omitempty"`

	// driftPolicy is the Bar's. When omitted it is Declared.
	// +optional
	DriftPolicy DriftPolicy `json:"driftPolicy,omitempty"`

	// deletionPolicy is the Bar's, kept for when the Bar is lost. When omitted it is Delete.
	// +optional
	DeletionPolicy RemovalPolicy `json:"deletionPolicy,omitempty"`

	// uninstallPolicy is the Bar's. When omitted it is Keep.
	// +optional
	UninstallPolicy RemovalPolicy `json:"uninstallPolicy,omitempty"`
}

// Source names the hub object that a BarWork was rendered from.
type Source struct {
	// kind is Bar or Ingress.
	// +required
	Kind SourceKind `json:"kind"`

	// namespace is its namespace on the hub, and below the level Cluster the only one that the manifests may use.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +required
	Namespace string `json:"namespace"`

	// name is its name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`
}

// SourceKind is a kind of hub object that Barkeep delivers.
// +kubebuilder:validation:Enum=Bar;Ingress
type SourceKind string

// The source kinds.
const (
	SourceBar     SourceKind = "Bar"
	SourceIngress SourceKind = "Ingress"
)

// WorkState says whether a work's objects should be on the cluster.
// +kubebuilder:validation:Enum=Present;Deleted;Released
type WorkState string

// The work states. Deleted and Released are orders.
const (
	StatePresent  WorkState = "Present"
	StateDeleted  WorkState = "Deleted"
	StateReleased WorkState = "Released"
)

// Outcome is what has come of a spec on a cluster.
// +kubebuilder:validation:Enum=Healthy;Progressing;Failed;Refused;Removed
type Outcome string

// The outcomes.
const (
	// OutcomeHealthy is applied and fully rolled out.
	OutcomeHealthy Outcome = "Healthy"
	// OutcomeProgressing is on its way, with no known obstacle.
	OutcomeProgressing Outcome = "Progressing"
	// OutcomeFailed has an obstacle. The agent keeps trying.
	OutcomeFailed Outcome = "Failed"
	// OutcomeRefused means that the agent changed nothing and keeps to the spec it had.
	OutcomeRefused Outcome = "Refused"
	// OutcomeRemoved confirms an order.
	OutcomeRemoved Outcome = "Removed"
)

// WorkStatus is an agent's report on one spec.
type WorkStatus struct {
	// observedGeneration is the generation of the spec that this report is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// hash is the agent's own digest of the spec that it applied.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Hash string `json:"hash,omitempty"`

	// outcome is Healthy, Progressing, Failed, Refused, or Removed once an order is carried out.
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`

	// reason is a code for the outcome, such as ImagePullBackOff.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9]*$`
	// +optional
	Reason string `json:"reason,omitempty"`

	// message explains the reason.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`

	// retrying is true while a failure is one that the kubelet tries again, such as a failed pull,
	// and has not lasted. It fails no rollout yet.
	// +optional
	Retrying bool `json:"retrying,omitempty"`

	// settledRevision is the revision in force, if it has been healthy on this cluster at any time.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	SettledRevision string `json:"settledRevision,omitempty"`

	// runningRevision is the revision that the cluster's workload is on, while that is not the spec's.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	RunningRevision string `json:"runningRevision,omitempty"`

	// runningOutcome is how the cluster is doing on what it runs, if the spec came after its window.
	// +optional
	RunningOutcome Outcome `json:"runningOutcome,omitempty"`

	// pods counts the pods of all the workloads but Jobs.
	// +optional
	Pods *PodCounts `json:"pods,omitempty"`

	// ownPods counts those of the Deployment that is named like the Bar, if the work states a level.
	// A work that states none has no other workload.
	// +optional
	OwnPods *PodCounts `json:"ownPods,omitempty"`

	// step is the step that later ones wait for, while some do.
	// +optional
	Step *int32 `json:"step,omitempty"`

	// objects lists the first objects that are failing, on their way, waiting or unassessed, worst first.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Objects []ObjectStatus `json:"objects,omitempty"`

	// objectCount is how many such objects there are.
	// +optional
	ObjectCount int32 `json:"objectCount,omitempty"`

	// trial is how far the spec's trial is.
	// +optional
	Trial *TrialStatus `json:"trial,omitempty"`

	// pendingSecrets are all the envelopes whose values are not in force.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	PendingSecrets []PendingSecret `json:"pendingSecrets,omitempty"`

	// kept lists the first objects that the agent has let go of and not deleted.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Kept []KeptObject `json:"kept,omitempty"`

	// keptCount is how many such objects there are.
	// +optional
	KeptCount int32 `json:"keptCount,omitempty"`

	// differences lists, under Inform, the first objects that enforcing would create or change.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Differences []Difference `json:"differences,omitempty"`

	// additions lists the first fields that others have added to the objects, and that stand.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Additions []Addition `json:"additions,omitempty"`

	// addresses are the IP addresses and host names of an Ingress.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	Addresses []string `json:"addresses,omitempty"`

	// repairs is how many times drift has been repaired.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Repairs int32 `json:"repairs,omitempty"`

	// lastRepair describes the latest repair.
	// +optional
	LastRepair *Repair `json:"lastRepair,omitempty"`
}

// PodCounts counts a workload's pods.
type PodCounts struct {
	// desired is how many there should be.
	// +required
	Desired int32 `json:"desired"`

	// updated is how many have the current template.
	// +required
	Updated int32 `json:"updated"`

	// available is how many are ready, of any template.
	// +required
	Available int32 `json:"available"`
}

// Difference is how one object differs from its manifest.
type Difference struct {
	ObjectRef `json:",inline"`

	// missing is true when the object does not exist.
	// +optional
	Missing bool `json:"missing,omitempty"`

	// fields are the paths of the first fields that differ.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=128
	// +listType=atomic
	// +optional
	Fields []string `json:"fields,omitempty"`

	// restartsPods is true when enforcing would replace running pods.
	// +optional
	RestartsPods bool `json:"restartsPods,omitempty"`
}

// Addition is a field that someone has added to an object, and that its manifest does not set.
type Addition struct {
	ObjectRef `json:",inline"`

	// path is the field's path.
	// +kubebuilder:validation:MaxLength=256
	// +required
	Path string `json:"path"`

	// writer is the field manager that added it.
	// +kubebuilder:validation:MaxLength=128
	// +required
	Writer string `json:"writer"`
}

// Repair describes one repair of drift.
type Repair struct {
	ObjectRef `json:",inline"`

	// time is when it was made, by the cluster's clock.
	// +required
	Time metav1.Time `json:"time"`

	// drift says what had happened to the object, and who did it if that is known.
	// +kubebuilder:validation:MaxLength=1024
	// +required
	Drift string `json:"drift"`
}
