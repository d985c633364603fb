package cluster

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// ensureBarAgent keeps the BarAgent in which a cluster's agent says what it can do. The hub may not
// write its status, so it deletes one that is stale, and the deletion's event brings a new one.
// heardVersion is the version in a heartbeat that has just arrived, or empty.
func (r *Reconciler) ensureBarAgent(ctx context.Context, addon *addonv1alpha1.ManagedClusterAddOn, heardVersion string) error {
	want, have := &api.BarAgent{ObjectMeta: ownedBy(addon, api.AddonName)}, &api.BarAgent{}
	err := r.Client.Get(ctx, client.ObjectKeyFromObject(want), have)
	switch {
	case apierrors.IsNotFound(err):
		err = client.IgnoreAlreadyExists(r.Client.Create(ctx, want))
	case err == nil && isStale(have, addon, heardVersion):
		// The cache may not show what an upgraded agent wrote just before its heartbeat.
		unchanged := client.Preconditions{UID: &have.UID, ResourceVersion: &have.ResourceVersion}
		err = client.IgnoreNotFound(r.Client.Delete(ctx, have, unchanged))
	}
	if err != nil {
		return fmt.Errorf("keeping the BarAgent: %w", err)
	}
	return nil
}

// isStale reports whether a BarAgent describes an agent other than the present one: that of an earlier
// addon, or one that was replaced by release 0.1, which writes no BarAgent.
func isStale(agent *api.BarAgent, addon *addonv1alpha1.ManagedClusterAddOn, heardVersion string) bool {
	if agent.DeletionTimestamp != nil {
		return false
	}
	replaced := heardVersion != "" && agent.Status.Version != "" && agent.Status.Version != heardVersion
	return replaced || !metav1.IsControlledBy(agent, addon)
}
