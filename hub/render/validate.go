package render

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// first returns the first error by its text, which does not depend on the order of a map.
func first(errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return slices.MinFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
}

func validateSelector(selector *metav1.LabelSelector, path string) error {
	return first(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, field.NewPath(path)))
}

func validateMeta(meta metav1.Object, path string) error {
	labelsPath, annotationsPath := field.NewPath(path, "labels"), field.NewPath(path, "annotations")
	errs := metavalidation.ValidateLabels(meta.GetLabels(), labelsPath)
	errs = append(errs, apivalidation.ValidateAnnotations(meta.GetAnnotations(), annotationsPath)...)
	for key := range maps.Keys(meta.GetLabels()) {
		if key == api.LabelBar || key == api.LabelIngress {
			errs = append(errs, field.Forbidden(labelsPath.Key(key), "Barkeep sets this label itself: remove it"))
		}
	}
	return first(errs)
}

// validateTemplate catches the commonest mistakes that the pod schema lets through, so that they
// stall the Bar on the hub rather than fail on every cluster.
func validateTemplate(template *corev1.PodTemplateSpec) error {
	if len(template.Spec.Containers) == 0 {
		return errors.New("spec.template.spec.containers is empty: add a container")
	}
	for _, c := range kinds.Containers(&template.Spec) {
		if problems := validation.IsDNS1123Label(c.Name); len(problems) > 0 {
			return fmt.Errorf("spec.template: container name %q is not valid: %s", c.Name, problems[0])
		}
		if c.Image == "" {
			return fmt.Errorf("spec.template: container %q has no image: give it one, or check its name", c.Name)
		}
		if _, err := reference.ParseNormalizedNamed(c.Image); err != nil { // As the kubelet reads it.
			return fmt.Errorf("container %q has the image %q, which no node could pull (%w): write it like registry.example/app:1.2", c.Name, c.Image, err)
		}
	}
	if policy := template.Spec.RestartPolicy; policy != "" && policy != corev1.RestartPolicyAlways {
		return fmt.Errorf("spec.template.spec.restartPolicy is %q, but a workload's pods always restart: remove it", policy)
	}
	path := field.NewPath("spec", "template", "metadata")
	return first(append(
		metavalidation.ValidateLabels(template.Labels, path.Child("labels")),
		apivalidation.ValidateAnnotations(template.Annotations, path.Child("annotations"))...))
}
