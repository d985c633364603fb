package history

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/bundle"
)

// The kinds that the checks single out.
const (
	kindClaim  = "PersistentVolumeClaim"
	kindJob    = "Job"
	kindSecret = "Secret"
)

// part is one object of an application, by what tests vary, so a manifest and its object agree on it.
type part struct {
	kind, name string
	// image is that of its one container, if it runs pods.
	image string
}

func (p part) String() string { return strings.TrimSpace(p.ref() + " " + p.image) }

func (p part) ref() string { return p.kind + "/" + p.name }

// steps holds the step of each part of an application.
type steps map[part]int

func (s steps) has(ref string) bool {
	for p := range s {
		if p.ref() == ref {
			return true
		}
	}
	return false
}

func (s steps) fails() bool {
	for p := range s {
		if (shape{image: p.image}).fails() {
			return true
		}
	}
	return false
}

// outline is what the checks read of a manifest of any kind.
type outline struct {
	metav1.PartialObjectMetadata
	Spec struct {
		Replicas int32
		Template corev1.PodTemplateSpec
	}
}

func outlineOf(manifest api.Manifest) *outline {
	obj := &outline{}
	_ = json.Unmarshal(manifest.Raw, obj) // The API server has taken it.
	return obj
}

// ownWorkload returns the workload in a work that has its Bar's name. It is empty if there is none.
func ownWorkload(spec *api.WorkSpec) *outline {
	for _, manifest := range spec.Manifests {
		if obj := outlineOf(manifest); obj.Name == spec.Source.Name && imageOf(&obj.Spec.Template) != "" {
			return obj
		}
	}
	return &outline{}
}

// imageAskedBy returns the image of a Bar's own workload, or "".
func imageAskedBy(bar *api.Bar) string {
	if bar.Spec.Template != nil {
		return imageOf(bar.Spec.Template)
	}
	return bar.Spec.Image
}

// stepsAskedBy returns a Bar's resources and its own workload.
func stepsAskedBy(bar *api.Bar) steps {
	all := stepsOf(bar.Spec.Resources)
	if image := imageAskedBy(bar); image != "" {
		all[part{string(cmp.Or(bar.Spec.WorkloadKind, api.Deployment)), bar.Name, image}] = 0
	}
	return all
}

func stepsOf(manifests []api.Manifest) steps {
	all := steps{}
	for _, manifest := range manifests {
		obj := outlineOf(manifest)
		step, _ := strconv.Atoi(obj.Annotations[api.AnnotationStep])
		all[part{obj.Kind, obj.Name, imageOf(&obj.Spec.Template)}] = step
	}
	return all
}

// knownSteps holds the latest results of stepsIn, by the address of the recorded spec. A history is replayed many times while it settles.
var knownSteps = lru.New(1 << 14)

// stepsIn returns the parts that a work asks for. The result is shared.
func stepsIn(spec *api.WorkSpec) steps {
	if known, ok := knownSteps.Get(spec); ok {
		return known.(steps)
	}
	all := stepsOf(expanded(spec))
	for _, e := range spec.Secrets {
		all[part{kind: kindSecret, name: e.Name}] = 0
	}
	knownSteps.Add(spec, all)
	return all
}

// expanded returns a work's manifests. One whose archive is damaged asks for nothing, and so never converges.
func expanded(spec *api.WorkSpec) []api.Manifest {
	manifests, _ := bundle.Manifests(spec)
	return manifests
}

func partOf(obj client.Object) part {
	return part{kindOf(obj), obj.GetName(), imageOf(templateOf(obj))}
}

// templateOf returns an object's pod template, which is empty if it has none.
func templateOf(obj client.Object) *corev1.PodTemplateSpec {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Template
	case *appsv1.DaemonSet:
		return &o.Spec.Template
	case *appsv1.StatefulSet:
		return &o.Spec.Template
	case *batchv1.Job:
		return &o.Spec.Template
	}
	return &corev1.PodTemplateSpec{}
}

func imageOf(template *corev1.PodTemplateSpec) string {
	if len(template.Spec.Containers) == 0 {
		return ""
	}
	return template.Spec.Containers[0].Image
}

// healthy reports whether an object's pods have rolled out or run to their end. One with no pods is healthy.
func healthy(obj client.Object) bool {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return rolledOut(o)
	case *appsv1.StatefulSet:
		n, status := ptr.Deref(o.Spec.Replicas, 1), &o.Status
		return status.ObservedGeneration == o.Generation && status.UpdatedReplicas == n && status.ReadyReplicas == n
	case *appsv1.DaemonSet:
		n, status := o.Status.DesiredNumberScheduled, &o.Status
		return status.ObservedGeneration == o.Generation && n > 0 && status.UpdatedNumberScheduled == n && status.NumberAvailable == n
	case *batchv1.Job:
		return o.Status.Succeeded > 0
	}
	return true
}
