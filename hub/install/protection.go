package install

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/barkeep-dev/barkeep/internal/protection"
)

// withoutUnserved leaves the admission policy out on a hub that cannot hold one.
func (h *Hub) withoutUnserved(objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	served, err := h.serves(admissionv1.SchemeGroupVersion.WithKind(kindPolicy))
	if err != nil {
		return nil, err
	}
	if !served {
		h.say("Warning: this hub has no %s API, so `barkeep grant --protect` will not work: "+
			"install again once it runs Kubernetes %s or later", kindPolicy, oldestHub)
		_, objects = split(objects, kindPolicy)
	}
	return objects, nil
}

// unprotect deletes the bindings that `barkeep grant --protect` has made.
func (h *Hub) unprotect(ctx context.Context) error {
	bindings, err := h.listMetadata(ctx, admissionv1.SchemeGroupVersion.WithKind(kindPolicy+"Binding"))
	for i := range bindings {
		if namespace, ours := protection.NamespaceOf(bindings[i].Name); ours && namespace != "" {
			err = errors.Join(err, h.delete(ctx, &bindings[i]))
		}
	}
	return err
}
