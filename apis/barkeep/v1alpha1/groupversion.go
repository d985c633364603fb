// Package v1alpha1 holds Barkeep's API: its kinds, labels, annotations and reasons.
//
// +kubebuilder:object:generate=true
// +groupName=barkeep.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate controller-gen object crd:generateEmbeddedObjectMeta=true,allowDangerousTypes=true paths=. output:crd:dir=../../../manifests/crds

// GroupVersion is the group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "barkeep.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds in this package.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&Bar{}, &BarList{},
		&BarWork{}, &BarWorkList{},
		&AppliedBar{}, &AppliedBarList{},
		&BarAgent{}, &BarAgentList{},
		&BarGrant{}, &BarGrantList{},
		&LogRequest{}, &LogRequestList{},
		&PodLogRequest{}, &PodLogRequestList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
