package v1alpha1

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// BarGrant says what the Bars of one hub namespace may do on the clusters. It is named for that
// namespace, and is cluster-scoped so that no tenant can write it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=barkeep
// +kubebuilder:printcolumn:name="Sets",type=string,JSONPath=`.spec.clusterSets`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",message="name the BarGrant for the namespace that it is given to"
type BarGrant struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is what is granted.
	// +required
	Spec BarGrantSpec `json:"spec"`
}

// BarGrantList is a list of BarGrants.
//
// +kubebuilder:object:root=true
type BarGrantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []BarGrant `json:"items"`
}

// BarGrantSpec is what a namespace is granted.
type BarGrantSpec struct {
	// clusterSets gives a level for each cluster set. A cluster has the highest level of the sets that
	// it is in, or else None. A set must also be bound to the namespace for its Bars to go there.
	// +kubebuilder:validation:MaxItems=256
	// +listType=map
	// +listMapKey=name
	// +optional
	ClusterSets []SetGrant `json:"clusterSets,omitempty"`

	// secrets lets the namespace's Secrets that are labelled for sync travel with its Bars. The hub also
	// needs the RoleBinding that `barkeep grant --secrets` makes.
	// +optional
	Secrets bool `json:"secrets,omitempty"`

	// protect keeps the gates of the namespace's Bars for those who have the verb approve on them. The API
	// server enforces it through the ValidatingAdmissionPolicyBinding that `barkeep grant --protect` makes.
	// +optional
	Protect bool `json:"protect,omitempty"`
}

// SetGrant is the level on the clusters of one set.
type SetGrant struct {
	// name is the ManagedClusterSet's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`

	// level is None, Namespace or Cluster.
	// +required
	Level GrantLevel `json:"level"`
}

// GrantLevel is how much a Bar may do on a cluster.
// +kubebuilder:validation:Enum=None;Namespace;Cluster
type GrantLevel string

// The levels, from the lowest. An unset level counts as None.
const (
	// LevelNone allows workloads and their usual companions, in the Bar's namespace.
	LevelNone GrantLevel = "None"
	// LevelNamespace adds what the cluster's admin role allows in that namespace.
	LevelNamespace GrantLevel = "Namespace"
	// LevelCluster allows anything, anywhere.
	LevelCluster GrantLevel = "Cluster"
)

// Covers reports whether a level allows all that another does.
func (l GrantLevel) Covers(other GrantLevel) bool {
	above := []GrantLevel{LevelNamespace, LevelCluster}
	return slices.Index(above, l) >= slices.Index(above, other)
}

// AtMost returns the lower of two levels.
func (l GrantLevel) AtMost(ceiling GrantLevel) GrantLevel {
	if ceiling.Covers(l) {
		return cmp.Or(l, LevelNone)
	}
	return cmp.Or(ceiling, LevelNone)
}

// LevelUserPrefix begins the name of each level's user.
const LevelUserPrefix = "barkeep:"

// User returns the user as whom an agent acts at this level.
func (l GrantLevel) User() string {
	return LevelUserPrefix + strings.ToLower(string(cmp.Or(l, LevelNone)))
}

// GrantCommand returns the command that gives a namespace a level. set may be empty.
func GrantCommand(namespace, set string, level GrantLevel) string {
	command := "barkeep grant " + namespace
	if set != "" {
		command += " --cluster-set " + set
	}
	switch level {
	case LevelCluster:
		command += " --cluster-wide"
	case LevelNamespace:
		command += " --level Namespace"
	}
	return command
}
