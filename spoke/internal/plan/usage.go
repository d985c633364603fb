package plan

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// Usage is the objects that a work's pods need, now or when one is next created.
type Usage sets.Set[api.ObjectRef]

// Has reports whether an object is needed.
func (u Usage) Has(ref api.ObjectRef) bool { return sets.Set[api.ObjectRef](u).Has(ref) }

// AddPods takes in the pods that have not ended.
func (u Usage) AddPods(pods []corev1.Pod) {
	for i := range pods {
		if phase := pods[i].Status.Phase; phase != corev1.PodFailed && phase != corev1.PodSucceeded {
			u.AddSpec(&pods[i].Spec)
		}
	}
}

// AddReplicaSets takes in the ReplicaSets that may still create a pod.
func (u Usage) AddReplicaSets(replicaSets []appsv1.ReplicaSet) {
	for i := range replicaSets {
		rs := &replicaSets[i]
		if ptr.Deref(rs.Spec.Replicas, 1) > 0 || rs.Status.ObservedGeneration < rs.Generation {
			u.AddSpec(&rs.Spec.Template.Spec)
		}
	}
}

// AddSpec takes in one pod's spec.
func (u Usage) AddSpec(pod *corev1.PodSpec) {
	u[api.ObjectRef{Kind: kinds.ServiceAccount, Name: pod.ServiceAccountName}] = sets.Empty{}
	for _, name := range kinds.ConfigMapRefs(pod) {
		u[api.ObjectRef{Kind: kinds.ConfigMap, Name: *name}] = sets.Empty{}
	}
}
