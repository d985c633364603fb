package render

import (
	"encoding/json"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// Scaled returns a variant with another count for the Bar's own workload.
func (r *Renderer) Scaled(v Variant, replicas int32) Variant {
	if r.revision.HasWorkload() {
		v.replicas, v.hasReplicas = replicas, true
	}
	return v
}

// validateUnscaled checks that none of a spread Bar's objects sets the count of its Deployment.
func validateUnscaled(bar *api.Bar, objects []Object) error {
	for _, obj := range objects {
		// KEDA's ScaledObject names its target as an HPA does, and may leave the kind out.
		if bar.Spec.Spread == nil || obj.Namespace != "" || obj.Kind != kinds.HorizontalPodAutoscaler && obj.Kind != "ScaledObject" {
			continue
		}
		var scaler struct {
			Spec struct {
				ScaleTargetRef autoscalingv2.CrossVersionObjectReference
			}
		}
		_ = json.Unmarshal(obj.JSON, &scaler) // One that is malformed scales nothing.
		if target := scaler.Spec.ScaleTargetRef; target.Name == bar.Name && slices.Contains([]string{"", string(api.Deployment)}, target.Kind) {
			return fmt.Errorf("spec.spread and %s would both set the Deployment's count: remove one of them", obj.ObjectRef)
		}
	}
	return nil
}
