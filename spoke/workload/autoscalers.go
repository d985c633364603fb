package workload

import (
	"context"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/spoke/objects"
)

// yieldToAutoscalers gives up the count of each Deployment that an HPA targets, be it the Bar's own or not.
func (p *pass) yieldToAutoscalers(ctx context.Context, manifests []*objects.Manifest) error {
	for _, m := range manifests {
		if m.Kind != kinds.Deployment {
			continue
		}
		var autoscalers autoscalingv2.HorizontalPodAutoscalerList
		namespace := client.InNamespace(p.bar.Spec.Source.Namespace)
		if err := p.Cluster.Cache.List(ctx, &autoscalers, namespace, client.MatchingFields{scaleTargetField: m.Name}); err != nil {
			return fmt.Errorf("listing HorizontalPodAutoscalers: %w", err)
		}
		scales := func(other *objects.Manifest) bool { return scaleTarget(other.Object) == m.Name }
		if len(autoscalers.Items) > 0 || slices.ContainsFunc(manifests, scales) {
			m.YieldReplicas()
		}
	}
	return nil
}
