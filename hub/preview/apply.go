package preview

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/protection"
)

// apply puts an object into the namespace as the hub's API server would store it, asking by dry run.
func (n namespace) apply(ctx context.Context, c client.Client, obj input.Object) error {
	var stored *unstructured.Unstructured
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) { // A Bar's status changes all the time.
		stored, err = dryRun(ctx, c, obj.DeepCopy())
		return err
	})
	if err != nil {
		return err
	}
	if obj.GetKind() != kinds.ConfigMap {
		n.bars[obj.GetName()] = &api.Bar{}
		return runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, n.bars[obj.GetName()])
	}
	var configMap corev1.ConfigMap
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &configMap)
	n.configMaps[obj.GetName()] = configMap
	return err
}

func dryRun(ctx context.Context, c client.Client, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	strict := client.FieldValidation("Strict")
	obj.SetResourceVersion("")
	obj.SetUID("")
	obj.SetManagedFields(nil)
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(obj.GroupVersionKind())
	if err := c.Get(ctx, client.ObjectKeyFromObject(obj), live); apierrors.IsNotFound(err) {
		return obj, c.Create(ctx, obj, client.DryRunAll, strict)
	} else if err != nil {
		return nil, err
	}
	merged, err := merge(live, obj)
	if err != nil {
		return nil, err
	}
	return merged, c.Update(ctx, merged, client.DryRunAll, strict)
}

// merge returns live with a manifest applied. After `kubectl apply`, fields that others have set
// stand. Without its record, the manifest is taken to be all the content there is.
func merge(live, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	last := []byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	if len(last) > 0 {
		// kubectl adds this annotation too. Without it, a manifest that has none would remove all of the live ones.
		manifest = manifest.DeepCopy()
		manifest.SetAnnotations(labels.Merge(manifest.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: string(last)}))
	}
	current, errCurrent := live.MarshalJSON()
	modified, errModified := manifest.MarshalJSON()
	err := errors.Join(errCurrent, errModified)
	if len(last) == 0 && err == nil {
		content := &unstructured.Unstructured{Object: maps.Clone(live.Object)}
		content.Object["metadata"] = map[string]any{}
		content.SetLabels(live.GetLabels())
		delete(content.Object, "status")
		last, err = content.MarshalJSON()
	}
	if err != nil {
		return nil, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(last, modified, current)
	if err != nil {
		return nil, err
	}
	data, err := jsonpatch.MergePatch(current, patch)
	if err != nil {
		return nil, err
	}
	merged := &unstructured.Unstructured{}
	err = merged.UnmarshalJSON(data)
	merged.SetResourceVersion(live.GetResourceVersion())
	return merged, err
}

// explainRefusal says which role a dry run takes, if RBAC has refused it.
func explainRefusal(obj input.Object, err error) error {
	// Admission refuses with the same code, and only the message tells them apart.
	if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), " cannot ") || !strings.Contains(err.Error(), " in API group ") {
		return explainProtection(err)
	}
	role := "edit"
	if isBar(obj) {
		role = "barkeep-edit"
	}
	return fmt.Errorf("the preview is a dry run with your rights, and you may not apply %ss: ask for the role %s in namespace %s",
		obj.GetKind(), role, obj.GetNamespace())
}

// explainProtection rewords the refusal of a dry run by the policy that protects a namespace. Other errors stay as they are.
func explainProtection(err error) error {
	why, denied := protection.Denial(err)
	if !denied {
		return err
	}
	return fmt.Errorf("the hub would refuse this from you, so it cannot be previewed: %s", why)
}

// refused returns the resource that a Forbidden error is about, if it says.
func refused(err error) string {
	var status apierrors.APIStatus
	if errors.As(err, &status) && status.Status().Details != nil {
		return status.Status().Details.Kind
	}
	return ""
}
