package render

import (
	"errors"
	"fmt"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render/internal/patch"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// companion is one of a Bar's resources. It stays JSON, checked against its type but not passed
// through it, so that Barkeep owns exactly the fields that were written, empty ones too.
type companion struct {
	ref  api.ObjectRef
	json []byte
}

func refOf(manifest []byte) (api.ObjectRef, error) {
	var head metav1.PartialObjectMetadata
	if err := json.Unmarshal(manifest, &head); err != nil {
		return api.ObjectRef{}, err
	}
	if head.Kind == "" || head.Name == "" {
		return api.ObjectRef{}, errors.New("set kind and metadata.name")
	}
	return api.ObjectRef{Kind: head.Kind, Name: head.Name}, nil
}

func newCompanions(resources []api.Manifest) ([]companion, error) {
	var companions []companion
	for i, manifest := range resources {
		c, err := newCompanion(manifest.Raw)
		if err == nil && slices.ContainsFunc(companions, func(other companion) bool { return other.ref == c.ref }) {
			err = fmt.Errorf("%s is listed twice: remove one", c.ref)
		}
		if err != nil {
			return nil, fmt.Errorf("spec.resources[%d]: %w", i, err)
		}
		companions = append(companions, c)
	}
	return companions, nil
}

func newCompanion(manifest []byte) (companion, error) {
	ref, err := refOf(manifest)
	if err != nil {
		return companion{}, err
	}
	if kind, _ := kinds.Named(ref.Kind); !kind.Companion {
		return companion{}, fmt.Errorf("kind %s cannot travel with a Bar: use Service, ServiceAccount, ConfigMap, "+
			"HorizontalPodAutoscaler, PodDisruptionBudget or NetworkPolicy", ref.Kind)
	}
	if problems := validation.IsDNS1123Subdomain(ref.Name); len(problems) > 0 {
		return companion{}, fmt.Errorf("metadata.name %q is not valid: %s", ref.Name, problems[0])
	}
	if ref.Kind == kinds.HorizontalPodAutoscaler {
		manifest, err = upgradeAutoscaler(manifest)
	}
	return companion{ref: ref, json: manifest}, err
}

// upgradeAutoscaler rewrites an autoscaling/v1 manifest as v2, and returns any other as it is.
func upgradeAutoscaler(manifest []byte) ([]byte, error) {
	var old autoscalingv1.HorizontalPodAutoscaler
	if err := kinds.Strict(manifest, &old); old.APIVersion != autoscalingv1.SchemeGroupVersion.String() {
		return manifest, nil
	} else if err != nil {
		return nil, err
	}
	hpa := autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: autoscalingv2.SchemeGroupVersion.String(), Kind: old.Kind},
		ObjectMeta: old.ObjectMeta,
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(old.Spec.ScaleTargetRef),
			MinReplicas:    old.Spec.MinReplicas,
			MaxReplicas:    old.Spec.MaxReplicas,
		},
	}
	if cpu := old.Spec.TargetCPUUtilizationPercentage; cpu != nil {
		hpa.Spec.Metrics = []autoscalingv2.MetricSpec{{
			Type: autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricSource{
				Name:   corev1.ResourceCPU,
				Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: cpu},
			},
		}}
	}
	return canonical.JSON(hpa), nil
}

// document opens the companion for patches.
func (c companion) document() (patch.Document, error) {
	kind, _ := kinds.Named(c.ref.Kind)
	return patch.Manifest(c.json, kind.New())
}

// object checks the companion and completes it with the namespace and the workload's selector.
func (c companion) object(namespace string, selector *metav1.LabelSelector) (Object, error) {
	typed, err := kinds.Decode(c.json)
	if err != nil {
		return Object{}, err
	}
	if ns := typed.GetNamespace(); ns != "" && ns != namespace {
		return Object{}, fmt.Errorf("metadata.namespace is %q, but this Bar may change only namespace %q: remove it", ns, namespace)
	}
	if len(typed.GetOwnerReferences())+len(typed.GetFinalizers()) > 0 {
		return Object{}, errors.New("ownerReferences and finalizers cannot travel: remove them")
	}
	if err := validateMeta(typed, "metadata"); err != nil {
		return Object{}, err
	}

	var fields map[string]any
	if err := json.Unmarshal(c.json, &fields); err != nil {
		return Object{}, err
	}
	dropNulls(fields)
	delete(fields, "status")
	fields["metadata"] = metav1.ObjectMeta{Name: c.ref.Name, Namespace: namespace, Labels: typed.GetLabels(), Annotations: typed.GetAnnotations()}
	switch typed := typed.(type) {
	case *corev1.Service:
		if takesSelector(typed) {
			if len(selector.MatchExpressions) > 0 {
				return Object{}, errors.New("a Service cannot take the matchExpressions of the workload's selector: give it spec.selector")
			}
			setSelector(fields, selector.MatchLabels)
		}
	case *policyv1.PodDisruptionBudget:
		if typed.Spec.Selector == nil {
			setSelector(fields, selector)
		}
	}
	return Object{ObjectRef: c.ref, JSON: canonical.JSON(fields)}, nil
}

func takesSelector(service *corev1.Service) bool {
	return len(service.Spec.Selector) == 0 && service.Spec.Type != corev1.ServiceTypeExternalName
}

func setSelector(fields map[string]any, selector any) {
	spec, ok := fields["spec"].(map[string]any)
	if !ok {
		spec = map[string]any{}
		fields["spec"] = spec
	}
	spec["selector"] = selector
}

// dropNulls removes keys that YAML left without a value.
func dropNulls(v any) {
	switch v := v.(type) {
	case map[string]any:
		for key, value := range v {
			if value == nil {
				delete(v, key)
			}
			dropNulls(value)
		}
	case []any:
		for _, item := range v {
			dropNulls(item)
		}
	}
}
