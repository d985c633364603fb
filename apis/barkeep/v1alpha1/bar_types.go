package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Bar is a workload, or a whole application, that runs on a set of managed clusters. Its objects go
// in the namespace of the same name there, unless they name another.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas
// +kubebuilder:resource:categories=barkeep
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Clusters",type=string,JSONPath=`.status.summary`,description="Ready clusters out of all."
// +kubebuilder:printcolumn:name="Compliance",type=string,JSONPath=`.status.compliant`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.rollout.revision`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",message="name the Bar with a DNS label: up to 63 lower-case letters, digits and dashes, no dots"
type Bar struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec says what to run, where, and how to roll out changes.
	// +required
	Spec BarSpec `json:"spec"`

	// status summarizes the clusters. Its size does not depend on how many there are.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status BarStatus `json:"status,omitzero"`
}

// BarList is a list of Bars.
//
// +kubebuilder:object:root=true
type BarList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Bar `json:"items"`
}

// BarSpec says what to run, where, and how to roll out changes.
//
// +kubebuilder:validation:XValidation:rule="has(self.image) || has(self.template) ? has(self.image) != has(self.template) : has(self.resources) && size(self.resources) > 0 || has(self.resourcesFrom) && size(self.resourcesFrom) > 0",message="set exactly one of image (the short form) and template (a whole pod template), or neither and give resources or resourcesFrom"
// +kubebuilder:validation:XValidation:rule="has(self.image) || has(self.template) || !(has(self.replicas) || has(self.containerName) || has(self.labels) || has(self.annotations) || has(self.updateStrategy) || has(self.minReadySeconds) || has(self.revisionHistoryLimit) || has(self.progressDeadlineSeconds))",message="without image or template the Bar has no workload of its own: set replicas, labels, strategy and the like in the manifests in resources"
// +kubebuilder:validation:XValidation:rule="has(self.image) || has(self.template) || !has(self.overrides) || self.overrides.all(o, !has(o.image) && !has(o.template) && !has(o.replicas))",message="without image or template the Bar has no workload of its own: in overrides, use resources in place of image, template and replicas"
// +kubebuilder:validation:XValidation:rule="!has(self.progressDeadlineSeconds) || self.workloadKind != 'DaemonSet' && (!has(self.minReadySeconds) || self.progressDeadlineSeconds > self.minReadySeconds)",message="progressDeadlineSeconds is for a Deployment, and must be greater than minReadySeconds"
// +kubebuilder:validation:XValidation:rule="has(self.clusterSelector) != has(self.placementRef)",message="set exactly one of clusterSelector and placementRef; clusterSelector: {} picks every permitted cluster"
// +kubebuilder:validation:XValidation:rule="self.workloadKind != 'DaemonSet' || !has(self.replicas)",message="a DaemonSet runs one pod per node: remove replicas"
// +kubebuilder:validation:XValidation:rule="self.workloadKind != 'DaemonSet' || !has(self.overrides) || self.overrides.all(o, !has(o.replicas))",message="a DaemonSet runs one pod per node: remove replicas from overrides"
// +kubebuilder:validation:XValidation:rule="!has(self.updateStrategy) || !has(self.updateStrategy.type) || self.updateStrategy.type != (self.workloadKind == 'DaemonSet' ? 'Recreate' : 'OnDelete')",message="use updateStrategy.type RollingUpdate, or Recreate for a Deployment, or OnDelete for a DaemonSet"
// +kubebuilder:validation:XValidation:rule="has(self.selector) == has(oldSelf.selector)",message="selector cannot be added or removed: create a Bar with another name"
// +kubebuilder:validation:XValidation:rule="!has(self.spread) || self.workloadKind != 'DaemonSet'",message="a DaemonSet runs one pod per node: remove spread"
// +kubebuilder:validation:XValidation:rule="!has(self.spread) || self.workloadKind == 'DaemonSet' || has(self.replicas) && self.replicas <= 100000",message="spread divides replicas of the Bar's own Deployment: set replicas to the fleet's total, up to 100000"
// +kubebuilder:validation:XValidation:rule="!has(self.spread) || !has(self.overrides) || self.overrides.all(o, !has(o.replicas))",message="spread sets each cluster's count: remove replicas from overrides, and use min and max in spread.weights"
type BarSpec struct {
	// image is the short form: a pod with one container that runs this image.
	// Set image or template, or neither if all workloads are in resources.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Image string `json:"image,omitempty"`

	// template is a whole pod template; see `kubectl explain deployment.spec.template`.
	// Set image or template, or neither if all workloads are in resources.
	// +optional
	Template *corev1.PodTemplateSpec `json:"template,omitempty"`

	// containerName is the container that image means, here and in overrides.
	// When omitted it is the only container, or else the one named like the Bar.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	ContainerName string `json:"containerName,omitempty"`

	// replicas is the number of pods on each cluster, or with spread on all together. A change applies everywhere
	// at once, outside any rollout. When omitted the Deployment starts at 1 and the count is left to others.
	// Where a HorizontalPodAutoscaler targets the Deployment, it is only the starting count.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// spread divides replicas among the clusters, and moves them off one that is lost, full or drained.
	// When omitted each cluster runs that many.
	// +optional
	Spread *Spread `json:"spread,omitempty"`

	// labels go on the workload, and in the short form on its pods too.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// annotations go on the workload, and in the short form on its pods too.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// workloadKind is Deployment (the default) or DaemonSet. It cannot be changed.
	// +kubebuilder:default=Deployment
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="workloadKind cannot be changed: create a Bar with another name"
	// +optional
	WorkloadKind WorkloadKind `json:"workloadKind,omitempty"`

	// selector is the workload's pod selector. It cannot be changed. When omitted, Barkeep labels
	// the pods with barkeep.dev/bar and selects those. Set it to adopt an existing workload.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="selector cannot be changed: create a Bar with another name"
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// updateStrategy is how pods are replaced within one cluster. When omitted it is a rolling update.
	// +optional
	UpdateStrategy *UpdateStrategy `json:"updateStrategy,omitempty"`

	// minReadySeconds is how long a new pod must be ready before it counts. When omitted it is 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=86400
	// +optional
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`

	// revisionHistoryLimit is how many old ReplicaSets or DaemonSet revisions each cluster keeps.
	// When omitted it is Kubernetes' default.
	// +kubebuilder:validation:Minimum=0
	// +optional
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`

	// progressDeadlineSeconds is how long the Deployment may make no progress before it has failed.
	// When omitted it is Kubernetes' default.
	// +kubebuilder:validation:Minimum=1
	// +optional
	ProgressDeadlineSeconds *int32 `json:"progressDeadlineSeconds,omitempty"`

	// resources are manifests of any kind that the namespace's grant allows, more workloads included.
	// A Service or PodDisruptionBudget without a selector gets that of the Bar's own workload.
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:XEmbeddedResource
	// +listType=atomic
	// +optional
	Resources []Manifest `json:"resources,omitempty"`

	// resourcesFrom names ConfigMaps that hold more resources. A revision holds their content.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	ResourcesFrom []ResourceSource `json:"resourcesFrom,omitempty"`

	// secrets are hub Secrets that travel with the Bar even if none of its objects refers to them.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Secrets []SecretRef `json:"secrets,omitempty"`

	// healthChecks say when objects of a kind are healthy, in place of the built-in rules.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	HealthChecks []HealthCheck `json:"healthChecks,omitempty"`

	// restartOnConfigChange restarts the pods that use a ConfigMap in resources when that changes.
	// When omitted they keep running.
	// +optional
	RestartOnConfigChange bool `json:"restartOnConfigChange,omitempty"`

	// version is your own name for this release. It is part of the revision, shows in its history,
	// and is what other Bars can depend on.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Version string `json:"version,omitempty"`

	// dependsOn are the Bars that must be healthy on a cluster before this one changes there.
	// Repairs, rollbacks and scaling do not wait for them. When they are removed together, this one goes first.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	DependsOn []Dependency `json:"dependsOn,omitempty"`

	// clusterSelector picks ManagedClusters by label, within the cluster sets bound to this
	// namespace. An empty selector picks all of those. Set either clusterSelector or placementRef.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`

	// placementRef names a Placement in this namespace whose decisions are the clusters.
	// Set either clusterSelector or placementRef.
	// +optional
	PlacementRef *PlacementRef `json:"placementRef,omitempty"`

	// overrides vary the workload by cluster. They apply in order, so a later one wins.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Overrides []Override `json:"overrides,omitempty"`

	// variables give each cluster its own text, wherever a string of the workload, the resources or a
	// synced ConfigMap has ${{ vars.NAME }}. When omitted no text is replaced.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	// +optional
	Variables []Variable `json:"variables,omitempty"`

	// windows are when a change to running pods may start. Repairs, rollbacks and scaling need none.
	// When omitted it may start at any time.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// freezes are when no such change starts, whatever the windows.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Freezes []Freeze `json:"freezes,omitempty"`

	// rollout sends a change stage by stage and stops it when it fails.
	// When omitted a change goes everywhere at once.
	// +optional
	Rollout *Rollout `json:"rollout,omitempty"`

	// remediationAction is Enforce (the default), or Inform to change nothing on the clusters and
	// report how they differ.
	// +optional
	RemediationAction RemediationAction `json:"remediationAction,omitempty"`

	// conflictPolicy says what to do with an object of the same name that Barkeep did not create:
	// Fail (the default) reports it and leaves it alone, Adopt takes it over.
	// +optional
	ConflictPolicy ConflictPolicy `json:"conflictPolicy,omitempty"`

	// driftPolicy says what to do with fields that others add to the Bar's objects on a cluster:
	// Declared (the default) lets them stand and reports them, Exact removes them.
	// +optional
	DriftPolicy DriftPolicy `json:"driftPolicy,omitempty"`

	// suspend stops the hub from sending changes and from removing deselected clusters.
	// Agents go on repairing what they have, and deleting the Bar still removes it.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// maxRemovals is how many clusters may be deselected at once, as a count or a percentage of
	// those that hold the Bar, rounded down. Past it nothing is removed until `barkeep prune`.
	// When omitted it is 50%.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^(100|[1-9]?[0-9])%$')",message="use a count such as 2 or a percentage from 0% to 100%"
	// +optional
	MaxRemovals *intstr.IntOrString `json:"maxRemovals,omitempty"`

	// deletionPolicy says what happens on a cluster when the Bar is deleted or the cluster is
	// deselected: Delete (the default) removes the workload, Keep leaves it running unmanaged.
	// +optional
	DeletionPolicy RemovalPolicy `json:"deletionPolicy,omitempty"`

	// uninstallPolicy says what happens on a cluster when the addon is removed from it:
	// Keep (the default) leaves the workload running, Delete removes it.
	// +optional
	UninstallPolicy RemovalPolicy `json:"uninstallPolicy,omitempty"`
}

// WorkloadKind is the kind of object that runs a Bar's pods.
// +kubebuilder:validation:Enum=Deployment;DaemonSet
type WorkloadKind string

// The workload kinds.
const (
	Deployment WorkloadKind = "Deployment"
	DaemonSet  WorkloadKind = "DaemonSet"
)

// RemediationAction says whether an agent changes its cluster or only compares.
// +kubebuilder:validation:Enum=Enforce;Inform
type RemediationAction string

// The remediation actions.
const (
	Enforce RemediationAction = "Enforce"
	Inform  RemediationAction = "Inform"
)

// ConflictPolicy says what to do with an object that Barkeep did not create.
// +kubebuilder:validation:Enum=Fail;Adopt
type ConflictPolicy string

// The conflict policies.
const (
	ConflictFail  ConflictPolicy = "Fail"
	ConflictAdopt ConflictPolicy = "Adopt"
)

// DriftPolicy says what to do with fields that others add to an object.
// +kubebuilder:validation:Enum=Declared;Exact
type DriftPolicy string

// The drift policies.
const (
	DriftDeclared DriftPolicy = "Declared"
	DriftExact    DriftPolicy = "Exact"
)

// RemovalPolicy says what becomes of a workload that Barkeep stops managing.
// +kubebuilder:validation:Enum=Delete;Keep
type RemovalPolicy string

// The removal policies.
const (
	RemovalDelete RemovalPolicy = "Delete"
	RemovalKeep   RemovalPolicy = "Keep"
)

// Manifest is a Kubernetes object, or a patch to one, as JSON.
// +kubebuilder:validation:Type=object
// +kubebuilder:pruning:PreserveUnknownFields
type Manifest struct {
	runtime.RawExtension `json:",inline"`
}

// UpdateStrategy is a Deployment's strategy or a DaemonSet's updateStrategy.
// +kubebuilder:validation:XValidation:rule="!has(self.rollingUpdate) || !has(self.type) || self.type == 'RollingUpdate'",message="remove rollingUpdate, or set type to RollingUpdate"
type UpdateStrategy struct {
	// type is RollingUpdate (the default), Recreate for a Deployment or OnDelete for a DaemonSet.
	// +kubebuilder:validation:Enum=RollingUpdate;Recreate;OnDelete
	// +optional
	Type string `json:"type,omitempty"`

	// rollingUpdate paces a rolling update. When omitted Kubernetes' defaults apply.
	// +optional
	RollingUpdate *RollingUpdate `json:"rollingUpdate,omitempty"`
}

// RollingUpdate paces the replacement of pods within one cluster.
type RollingUpdate struct {
	// maxUnavailable is how many pods may be down during an update, as a count or a percentage.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^(100|[1-9]?[0-9])%$')",message="use a count such as 1 or a percentage from 0% to 100%"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// maxSurge is how many extra pods may run during an update, as a count or a percentage.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^[0-9]{1,4}%$')",message="use a count such as 1 or a percentage such as 25%"
	// +optional
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
}

// PlacementRef names a Placement in the Bar's namespace.
type PlacementRef struct {
	// name is the Placement's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +required
	Name string `json:"name"`
}

// Override varies a Bar on some of its clusters. One that cannot be applied fails only the
// clusters that it matches, and they keep what they have.
// +kubebuilder:validation:XValidation:rule="has(self.clusterSelector) != has(self.clusters)",message="set exactly one of clusterSelector and clusters"
type Override struct {
	// clusterSelector picks clusters by label. Set either clusterSelector or clusters.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`

	// clusters picks clusters by name. Set either clusterSelector or clusters.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=set
	// +optional
	Clusters []string `json:"clusters,omitempty"`

	// replicas replaces the number of pods.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// image replaces the image of the container that containerName means.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Image string `json:"image,omitempty"`

	// registries points the images of all containers, init containers included, at mirrors.
	// They apply after every other override; the last rule that matches an image wins.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Registries []RegistryMirror `json:"registries,omitempty"`

	// template is a strategic merge patch to the pod template. Additions to a list go last, and setting
	// one of several alternatives clears the others. To remove a field, set it to `{$patch: delete}`.
	// +optional
	Template *Manifest `json:"template,omitempty"`

	// resources are patches to the Bar's resources, matched by kind and metadata.name, and by namespace
	// where given. They merge as template does; in a custom resource, a list is replaced whole.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Resources []Manifest `json:"resources,omitempty"`
}

// RegistryMirror replaces the start of an image's full name.
type RegistryMirror struct {
	// source is a registry, with or without a path: docker.io, quay.io/team, localhost:5000.
	// Short names are expanded first, so nginx is docker.io/library/nginx.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	// +required
	Source string `json:"source"`

	// mirror takes the place of source. The rest of the name, the tag and the digest stay.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	// +required
	Mirror string `json:"mirror"`
}
