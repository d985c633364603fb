package objects

import (
	"context"
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// restoreDefaultClass gives an Ingress that has just lost its class the cluster's default one, which
// admission sets on creation only. A dry run of a creation tells which that is.
func (c *Cluster) restoreDefaultClass(ctx context.Context, m *Manifest, before, after kinds.Object) (kinds.Object, error) {
	old, isIngress := before.(*networkingv1.Ingress)
	if !isIngress || old.Spec.IngressClassName == nil || after.(*networkingv1.Ingress).Spec.IngressClassName != nil {
		return after, nil
	}
	probe, err := m.body(nil)
	if err != nil {
		return nil, err
	}
	probe.SetName("")
	probe.SetGenerateName("barkeep-")
	// An ingress controller's webhook would refuse a second Ingress with the same hosts and paths.
	backend := map[string]any{"service": map[string]any{"name": "none", "port": map[string]any{"number": int64(80)}}}
	probe.Object["spec"] = map[string]any{"defaultBackend": backend}
	if err := c.Client.Create(ctx, probe, client.DryRunAll); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the default class for an Ingress", "object", m.String())
		return after, nil
	}
	class, found, _ := unstructured.NestedString(probe.Object, "spec", "ingressClassName")
	if !found {
		return after, nil
	}
	// A patch keeps the class out of the fields that the next apply would drop.
	updated := after.DeepCopyObject().(*networkingv1.Ingress)
	updated.Spec.IngressClassName = &class
	if err := c.Client.Patch(ctx, updated, client.MergeFrom(after)); err != nil {
		return nil, fmt.Errorf("giving %s the default class: %w", m.ObjectRef, err)
	}
	return updated, nil
}
