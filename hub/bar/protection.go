package bar

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/protection"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// policyMissing reports whether the API server lacks what it takes to protect a namespace.
func (r *Reconciler) policyMissing(ctx context.Context, namespace string) (bool, error) {
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{}
	err := r.Client.Get(ctx, client.ObjectKey{Name: api.ProtectionBinding(namespace)}, binding)
	if err == nil {
		err = r.Client.Get(ctx, client.ObjectKey{Name: api.ProtectionPolicy}, &admissionv1.ValidatingAdmissionPolicy{}, client.UnsafeDisableDeepCopy)
	}
	switch {
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		return true, nil
	case err != nil:
		return false, fmt.Errorf("reading the admission policy %s: %w", api.ProtectionPolicy, err)
	}
	return !protection.Enforces(binding, namespace), nil
}

// watchProtection has Bars looked at when their protection comes or goes, on a hub that has admission policies.
func (r *Reconciler) watchProtection(mgr ctrl.Manager, b *builder.Builder) error {
	kind := admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy")
	if _, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version); meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return err
	}
	protected := queue.After(debounce, func(ctx context.Context, obj client.Object) []ctrl.Request {
		if namespace, ours := protection.NamespaceOf(obj.GetName()); ours {
			return r.barsIn(ctx, namespace)
		}
		return nil
	})
	changes := builder.WithPredicates(queue.Changed(specChanged), queue.NotAtStart)
	b.Watches(&admissionv1.ValidatingAdmissionPolicy{}, protected, changes)
	b.Watches(&admissionv1.ValidatingAdmissionPolicyBinding{}, protected, changes)
	return nil
}
