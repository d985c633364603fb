package link

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// checkDependents returns the answer to an order that must wait for a dependent's, or nil. The hub keeps that
// sequence itself while it hears from the cluster. This is for the orders that a cluster finds together when it returns.
// Only an earlier order is waited for, so no two can wait for each other.
func (r *reconciler) checkDependents(ctx context.Context, order *api.WorkSpec) (*answer, error) {
	if order.State != api.StateDeleted || order.Source.Kind != api.SourceBar {
		return nil, nil
	}
	var works barWorkList
	ofTenant := client.MatchingLabels{api.LabelNamespace: order.Source.Namespace}
	if err := r.works.Cache.List(ctx, &works, ofTenant, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var dependents []string
	for i := range works.Items {
		work := &works.Items[i]
		dependsOn := strings.Split(work.Annotations[api.AnnotationDependsOn], ",")
		if !slices.Contains(dependsOn, order.Source.Name) || work.says(api.OutcomeRemoved) || work.says(api.OutcomeRefused) {
			continue
		}
		if spec := work.lenient(); spec.State == api.StateDeleted && spec.IssuedAt.Before(&order.IssuedAt) {
			dependents = append(dependents, spec.Source.Name)
		}
	}
	if len(dependents) == 0 {
		return nil, nil
	}
	waiting := verdict(api.OutcomeProgressing, api.ReasonProgressing, "waiting for the removal of "+slices.Min(dependents)+", which depends on it")
	waiting.recheck = true
	return waiting, nil
}
