package world

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Offline says why a cluster's agent would not answer a request, or returns "" if it may.
// The error is that of reading the cluster's addon.
func Offline(ctx context.Context, reader client.Reader, cluster string) (string, error) {
	addon := &addonv1alpha1.ManagedClusterAddOn{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: cluster, Name: api.AddonName}, addon); err != nil {
		return "", err
	}
	c := meta.FindStatusCondition(addon.Status.Conditions, api.ConditionAgentConnected)
	// An agent that has stood down still answers.
	if c == nil || c.Status == metav1.ConditionTrue || c.Reason == api.ReasonUninstalling {
		return "", nil
	}
	return "the cluster is offline: " + text.Line(c.Message), nil
}
