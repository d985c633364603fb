package main

import (
	"encoding/json"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// karmadaWork holds the fields of Karmada's Work that the benchmark reads. A Work carries one object to one
// cluster. It is typed, as the other contenders' objects are, so that watching it costs the harness no more.
type karmadaWork struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Workload struct {
			Manifests []appsv1.Deployment `json:"manifests"`
		} `json:"workload"`
	} `json:"spec"`
	Status struct {
		ManifestStatuses []struct {
			Health string `json:"health"`
			Status struct {
				TemplateGeneration int `json:"resourceTemplateGeneration"`
			} `json:"status"`
		} `json:"manifestStatuses"`
	} `json:"status"`
}

type karmadaWorkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []karmadaWork `json:"items"`
}

func (w *karmadaWork) DeepCopyObject() runtime.Object { return copyAsJSON(w) }

func (l *karmadaWorkList) DeepCopyObject() runtime.Object { return copyAsJSON(l) }

func copyAsJSON[T any](in *T) *T {
	out := new(T)
	data, _ := json.Marshal(in) // API types always encode, and decode what they have encoded.
	_ = json.Unmarshal(data, out)
	return out
}

// templateGeneration is the annotation in which a manifest names the generation of its template on the hub.
const templateGeneration = "resourcetemplate.karmada.io/generation"

// health returns whether the Work's status is about its present manifest, and whether it calls that healthy.
func (w *karmadaWork) health() (current, healthy bool) {
	if len(w.Status.ManifestStatuses) == 0 {
		return false, false
	}
	status := w.Status.ManifestStatuses[0]
	current = strconv.Itoa(status.Status.TemplateGeneration) == w.Spec.Workload.Manifests[0].Annotations[templateGeneration]
	return current, status.Health == "Healthy"
}
