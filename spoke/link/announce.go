package link

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/features"
	"github.com/barkeep-dev/barkeep/internal/version"
)

// announceTimeout bounds one attempt to announce the agent, and is the pause before the next.
const announceTimeout = 5 * time.Second

// ownStatus is what this release says of itself in its BarAgent.
func ownStatus() api.BarAgentStatus {
	return api.BarAgentStatus{Version: version.Get(), Features: features.All()}
}

func announced(agent *api.BarAgent) bool {
	own := ownStatus()
	return agent.Status.Version == own.Version && slices.Equal(agent.Status.Features, own.Features)
}

// announce writes the agent's version and features to its BarAgent, unless they are there.
func (r *reconciler) announce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, announceTimeout)
	defer cancel()
	agent := &api.BarAgent{}
	if err := r.hub.Get(ctx, client.ObjectKey{Namespace: r.ClusterName, Name: api.AddonName}, agent); err != nil {
		return fmt.Errorf("reading the BarAgent: %w", err)
	}
	if announced(agent) {
		return nil
	}
	// The whole status is replaced, so that no field of a newer release outlasts a downgrade.
	patch, err := json.Marshal([]map[string]any{{"op": "add", "path": "/status", "value": ownStatus()}})
	if err != nil {
		return err
	}
	if err := r.hub.Status().Patch(ctx, agent, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		return fmt.Errorf("writing the BarAgent's status: %w", err)
	}
	return nil
}

// keepAnnounced announces the agent whenever the hub makes a new BarAgent, until ctx ends.
func (r *reconciler) keepAnnounced(ctx context.Context, agents cache.Cache) error {
	due, err := watchUnannounced(ctx, agents)
	if err != nil {
		return err
	}
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-due:
		case <-retry:
		}
		retry = nil
		if err := r.announce(ctx); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot tell the hub what this agent can do; Bars that need a new feature wait")
			retry = time.After(announceTimeout)
		}
	}
}

// watchUnannounced signals when a BarAgent appears without this agent's status, or loses its status.
// An edit to another status is let be: two pods of different releases would overwrite each other without end.
func watchUnannounced(ctx context.Context, agents cache.Cache) (<-chan struct{}, error) {
	informer, err := agents.GetInformer(ctx, &api.BarAgent{}, cache.BlockUntilSynced(false))
	if err != nil {
		return nil, err
	}
	due := make(chan struct{}, 1)
	signalIf := func(needed bool) {
		if needed && len(due) == 0 { // The informer is the only sender.
			due <- struct{}{}
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { signalIf(!announced(obj.(*api.BarAgent))) },
		UpdateFunc: func(_, obj any) { signalIf(obj.(*api.BarAgent).Status.Version == "") },
	})
	return due, err
}
