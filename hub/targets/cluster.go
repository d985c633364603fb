// Package targets decides which clusters a Bar belongs on, and which it may be removed from. It does no I/O.
package targets

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Cluster is what Barkeep needs to know of a ManagedCluster and its addon.
type Cluster struct {
	Name   string
	Labels map[string]string
	// Annotations and Claims are the ManagedCluster's.
	Annotations map[string]string
	Claims      []clusterv1.ManagedClusterClaim
	// HasAddon is true while the ManagedClusterAddOn exists.
	HasAddon bool
	// Leaving is true while the cluster is being detached or the addon removed.
	Leaving bool
	// Connected is true while the agent's reports hold. Otherwise Reason and Message say why not.
	Connected       bool
	Reason, Message string
	// ConnectedSince is when it last became Connected, and SilentSince when it ceased to be. One of them is zero.
	ConnectedSince, SilentSince time.Time
	// Unavailable is true when OCM has lost the cluster, which drops it from most Placements.
	Unavailable bool
	// Features are what the agent says it can read.
	Features []api.Feature
	// Keys are those that it says it can open envelopes with, the current one first.
	Keys []api.AgentKey
}

// Claim returns the value of one of the cluster's claims.
func (c *Cluster) Claim(name string) (value string, found bool) {
	for _, claim := range c.Claims {
		if claim.Name == name {
			return claim.Value, true
		}
	}
	return "", false
}

// Trim leaves of a ManagedCluster what NewCluster reads. Of a value that is too long for a variable it
// leaves enough to tell so.
func Trim(c *clusterv1.ManagedCluster) {
	c.ManagedFields, c.Spec = nil, clusterv1.ManagedClusterSpec{Taints: c.Spec.Taints}
	c.Status = clusterv1.ManagedClusterStatus{Conditions: c.Status.Conditions, ClusterClaims: c.Status.ClusterClaims}
	delete(c.Annotations, corev1.LastAppliedConfigAnnotation)
	for key, value := range c.Annotations {
		if len(value) > api.MaxValueSize+1 {
			c.Annotations[key] = strings.Clone(value[:api.MaxValueSize+1])
		}
	}
}

// Drained reports whether the replicas of spread Bars are to leave the cluster.
func (c *Cluster) Drained() bool {
	value := c.Annotations[api.AnnotationDrain]
	return value != "" && value != "false"
}

// Reachable reports whether nothing about the cluster's own state could explain its deselection.
func (c *Cluster) Reachable() bool { return c.Connected && !c.Unavailable }

// NewCluster describes a cluster. addon is nil where there is none.
func NewCluster(cluster *clusterv1.ManagedCluster, addon *addonv1alpha1.ManagedClusterAddOn) Cluster {
	c := Cluster{Name: cluster.Name, Labels: cluster.Labels, HasAddon: addon != nil}
	c.Annotations, c.Claims = cluster.Annotations, cluster.Status.ClusterClaims
	if available := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1.ManagedClusterConditionAvailable); available != nil {
		c.Unavailable = available.Status != metav1.ConditionTrue
	}
	for _, taint := range cluster.Spec.Taints {
		if taint.Key == clusterv1.ManagedClusterTaintUnreachable || taint.Key == clusterv1.ManagedClusterTaintUnavailable {
			c.Unavailable = true
		}
	}
	if addon == nil {
		c.Reason, c.Message = api.ReasonAddonMissing, "the cluster does not have the addon: add it with `barkeep enable`"
		return c
	}
	c.Leaving = cluster.DeletionTimestamp != nil || addon.DeletionTimestamp != nil
	switch connected := meta.FindStatusCondition(addon.Status.Conditions, api.ConditionAgentConnected); {
	case c.Leaving:
		c.Reason, c.Message = api.ReasonUninstalling, "the addon is being removed from the cluster"
	case connected == nil:
		c.Reason, c.Message = api.ReasonNeverConnected, "the agent has not been heard from yet"
	case connected.Status != metav1.ConditionTrue:
		c.Reason, c.Message, c.SilentSince = connected.Reason, connected.Message, connected.LastTransitionTime.Time
	default:
		c.Connected, c.ConnectedSince = true, connected.LastTransitionTime.Time
	}
	return c
}

// NewClusters describes each of the clusters, by name. Addons other than Barkeep's are ignored.
func NewClusters(clusters []clusterv1.ManagedCluster, addons []addonv1alpha1.ManagedClusterAddOn) map[string]*Cluster {
	byCluster := make(map[string]*addonv1alpha1.ManagedClusterAddOn, len(addons))
	for i := range addons {
		if addons[i].Name == api.AddonName {
			byCluster[addons[i].Namespace] = &addons[i]
		}
	}
	all := make(map[string]*Cluster, len(clusters))
	for i := range clusters {
		all[clusters[i].Name] = new(NewCluster(&clusters[i], byCluster[clusters[i].Name]))
	}
	return all
}
