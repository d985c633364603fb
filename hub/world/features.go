package world

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
)

// Features fills in what each cluster's agent says it can read, and its keys. An agent that has said nothing has no features.
func Features(ctx context.Context, reader client.Reader, clusters map[string]*targets.Cluster) error {
	var agents api.BarAgentList
	if err := reader.List(ctx, &agents, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing BarAgents: %w", err)
	}
	for i := range agents.Items {
		agent := &agents.Items[i]
		if c := clusters[agent.Namespace]; c != nil {
			addFeatures(c, agent)
		}
	}
	return nil
}

func addFeatures(c *targets.Cluster, agent *api.BarAgent) {
	if agent.Name == api.AddonName && agent.DeletionTimestamp == nil {
		c.Features, c.Keys = agent.Status.Features, agent.Status.Keys
	}
}
