package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// RestStage names the stage of the clusters that match no other. It goes last.
const RestStage = "(rest)"

// Rollout sends a new revision stage by stage, on the health that the clusters report.
type Rollout struct {
	// stages go in order. A cluster is in the first stage that matches it; the rest go last.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	Stages []Stage `json:"stages,omitempty"`

	// maxConcurrent is how many clusters may be updating at once, as a count or a percentage of
	// the stage, rounded up. When omitted it is 25%.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 : self.matches('^(100|[1-9][0-9]?)%$')",message="use a count of at least 1 or a percentage from 1% to 100%"
	// +optional
	MaxConcurrent *intstr.IntOrString `json:"maxConcurrent,omitempty"`

	// maxFailures is how many clusters of a stage may fail without failing the rollout, as a
	// count or a percentage of the stage, rounded down. When omitted it is 0.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^(100|[1-9]?[0-9])%$')",message="use a count such as 1 or a percentage from 0% to 100%"
	// +optional
	MaxFailures *intstr.IntOrString `json:"maxFailures,omitempty"`

	// maxUnreachable is how many clusters of a stage may be silent without holding it back, as a count
	// or a percentage of the stage, rounded up. Those do not count against maxFailures. When omitted a
	// cluster that is silent on its turn is skipped, and one that falls silent after it can fail.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^(100|[1-9]?[0-9])%$')",message="use a count such as 3 or a percentage from 0% to 100%"
	// +optional
	MaxUnreachable *intstr.IntOrString `json:"maxUnreachable,omitempty"`

	// progressDeadline is how long a cluster has to become healthy after it is sent a revision.
	// When omitted it is 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$') && duration(self) >= duration('1s')",message="use a duration of at least 1s, such as 90s, 10m or 1h30m"
	// +optional
	ProgressDeadline *metav1.Duration `json:"progressDeadline,omitempty"`

	// onFailure is Rollback (the default), which returns every cluster to the last good revision,
	// or Halt, which leaves each as it is. Either way the failed revision is blocked.
	// +optional
	OnFailure FailureAction `json:"onFailure,omitempty"`
}

// Stage is a group of clusters that takes a revision together.
type Stage struct {
	// name identifies the stage in status and in approvals.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +required
	Name string `json:"name"`

	// clusterSelector picks the stage's clusters from those that no earlier stage took.
	// +required
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`

	// soak is how long the stage must stay healthy before the next begins. When omitted it is 0.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$')",message="use a duration such as 90s, 10m or 24h"
	// +optional
	Soak *metav1.Duration `json:"soak,omitempty"`

	// approval is Automatic (the default), or Manual to wait for `barkeep rollout approve`
	// before the stage begins.
	// +optional
	Approval Approval `json:"approval,omitempty"`

	// checks must all pass on the stage's clusters before the next stage begins.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	Checks []Check `json:"checks,omitempty"`
}

// Approval says whether a stage waits for a person.
// +kubebuilder:validation:Enum=Automatic;Manual
type Approval string

// The kinds of approval.
const (
	ApprovalAutomatic Approval = "Automatic"
	ApprovalManual    Approval = "Manual"
)

// FailureAction is what a failed rollout does.
// +kubebuilder:validation:Enum=Rollback;Halt
type FailureAction string

// The failure actions.
const (
	Rollback FailureAction = "Rollback"
	Halt     FailureAction = "Halt"
)

// RolloutStatus says which revision the clusters are being brought to, and how far that is.
type RolloutStatus struct {
	RolloutState `json:",inline"`

	// stages is the progress of each stage while a staged rollout is under way.
	// +kubebuilder:validation:MaxItems=17
	// +listType=atomic
	// +optional
	Stages []StageStatus `json:"stages,omitempty"`

	// waitingUntil is when the current soak ends or the nearest progress deadline falls.
	// +optional
	WaitingUntil *metav1.Time `json:"waitingUntil,omitempty"`
}

// RolloutState is what the hub has decided. It is stored before it is acted on, so that
// another hub replica can carry on from it.
type RolloutState struct {
	// specRevision is the revision that the spec asks for.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	SpecRevision string `json:"specRevision,omitempty"`

	// revision is the revision that clusters are being brought to. It differs from specRevision
	// after a rollback or an undo.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Revision string `json:"revision,omitempty"`

	// lastGoodRevision is the latest revision that was rolled out in full and ran healthy pods.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	LastGoodRevision string `json:"lastGoodRevision,omitempty"`

	// blockedRevision failed or was undone. It is not sent again until `barkeep rollout retry`.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	BlockedRevision string `json:"blockedRevision,omitempty"`

	// blockedBecause says why blockedRevision is blocked.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	BlockedBecause string `json:"blockedBecause,omitempty"`

	// failedOn is the first cluster on which blockedRevision failed.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	FailedOn string `json:"failedOn,omitempty"`

	// serial counts the rollouts that brought no new revision, as when a cluster's labels make
	// another override apply to it.
	// +optional
	Serial int32 `json:"serial,omitempty"`

	// secrets is a digest of the versions of the Secrets that the stages are about. A new value starts them again.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Secrets string `json:"secrets,omitempty"`

	// restart is a digest of the latest request to restart. Pod templates carry it.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Restart string `json:"restart,omitempty"`

	// openFor is the revision for which windows and freezes are lifted, until it has arrived.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	OpenFor string `json:"openFor,omitempty"`

	// resend is set while such a rollout is under way or halted.
	// +optional
	Resend *Resend `json:"resend,omitempty"`

	// probation is set while revision has passed every stage, and is not yet the last good one.
	// +optional
	Probation *Probation `json:"probation,omitempty"`

	// unstaged is true if revision went out with no spec.rollout, and is not yet the last good one.
	// A spec.rollout that is added then applies from the next revision on.
	// +optional
	Unstaged bool `json:"unstaged,omitempty"`

	// stage is the stage that the rollout is in or waits to enter.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Stage string `json:"stage,omitempty"`

	// startedAt is when the staged rollout of revision began.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`

	// passedStages have finished with revision.
	// +kubebuilder:validation:MaxItems=17
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=atomic
	// +optional
	PassedStages []string `json:"passedStages,omitempty"`

	// approvedStages have been approved for this rollout.
	// +kubebuilder:validation:MaxItems=17
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=atomic
	// +optional
	ApprovedStages []string `json:"approvedStages,omitempty"`

	// soakingSince is when the stage's soak began, or was last resumed or added to soakedSeconds.
	// +optional
	SoakingSince *metav1.Time `json:"soakingSince,omitempty"`

	// soakedSeconds is how long the stage was seen to be healthy before soakingSince.
	// +optional
	SoakedSeconds int64 `json:"soakedSeconds,omitempty"`

	// unsteadySince is when clusters that had been healthy began to hold the stage back.
	// +optional
	UnsteadySince *metav1.Time `json:"unsteadySince,omitempty"`

	// inconclusiveSince is when the stage's checks began to lack data.
	// +optional
	InconclusiveSince *metav1.Time `json:"inconclusiveSince,omitempty"`

	// uncheckedStage has checks or a soak, and no cluster to try the change on. In a protected namespace it needs an approval instead.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	UncheckedStage string `json:"uncheckedStage,omitempty"`

	// records are the latest requests and failures, oldest first.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Records []Record `json:"records,omitempty"`

	// handledRequests are digests of the latest annotations that make a request, so that each
	// acts once.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=64
	// +listType=atomic
	// +optional
	HandledRequests []string `json:"handledRequests,omitempty"`

	// refusal says why the latest request was refused. The next request or revision clears it.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Refusal string `json:"refusal,omitempty"`
}

// Resend is a rollout that brings no new revision. It has none to go back to, so a failure halts it.
type Resend struct {
	// haltedBecause says why it is halted. It is empty while the rollout is under way.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	HaltedBecause string `json:"haltedBecause,omitempty"`
}

// Probation is the time in which a revision that has passed every stage can still be rolled back.
type Probation struct {
	// healthySince is when the revision's pods became healthy. It is unset while they are not.
	// +optional
	HealthySince *metav1.Time `json:"healthySince,omitempty"`

	// untried is true if no pod had run on the revision when it passed its stages.
	// +optional
	Untried bool `json:"untried,omitempty"`
}

// StageStatus counts the clusters of one stage.
type StageStatus struct {
	// name is the stage's name, or "(rest)" for the clusters that match no stage.
	// +kubebuilder:validation:MaxLength=63
	// +required
	Name string `json:"name"`

	// total is the number of clusters in the stage.
	// +required
	Total int32 `json:"total"`

	// ready clusters are healthy on the revision, or are not changed by it.
	// +required
	Ready int32 `json:"ready"`

	// updating clusters have been sent the revision and are not healthy on it.
	// +required
	Updating int32 `json:"updating"`

	// failed clusters count against maxFailures.
	// +required
	Failed int32 `json:"failed"`

	// skipped clusters cannot take their turn now and catch up later.
	// +required
	Skipped int32 `json:"skipped"`

	// awaitingWindow clusters could take their turn, but for their windows.
	// +optional
	AwaitingWindow int32 `json:"awaitingWindow,omitempty"`

	// awaitingDependency clusters could take their turn, but for another Bar.
	// +optional
	AwaitingDependency int32 `json:"awaitingDependency,omitempty"`
}
