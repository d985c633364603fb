package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/manifests"
)

// UninstallOptions say how far an uninstall may go.
type UninstallOptions struct {
	// DeleteBars confirms that the hub's Bars may be lost with their CRD.
	DeleteBars bool
	// Force is nil to wait for every cluster.
	Force *Force
}

// Uninstall removes Barkeep from every cluster and then from the hub, and returns the clusters that
// it gave up on. The agents go while their templates exist, and the Bars only when nothing is left
// that could take their deletion for an order.
func (h *Hub) Uninstall(ctx context.Context, o UninstallOptions) ([]string, error) {
	objects, err := manifests.Hub()
	if err != nil {
		return nil, err
	}
	if err := h.checkWasHub(ctx, objects); err != nil {
		return nil, err
	}
	warning, err := h.checkBars(ctx, o)
	if warning != "" {
		h.say("%s", warning)
	}
	if err != nil {
		return nil, err
	}
	if err := h.stopPlacing(ctx); err != nil {
		return nil, err
	}
	abandoned, err := h.removeAddons(ctx, "Disabling the addon on every cluster", o.Force, everywhere)
	if err != nil {
		return abandoned, err
	}
	if _, err := h.checkBars(ctx, o); err != nil { // That may have taken minutes.
		return abandoned, err
	}
	return abandoned, h.clearHub(ctx, objects)
}

// clearHub removes Barkeep from a hub that has no agents left.
func (h *Hub) clearHub(ctx context.Context, objects []*unstructured.Unstructured) error {
	addon, rest := split(objects, kindAddon)
	deployments, rest := split(rest, kindDeployment)
	crds, rest := split(rest, kindCRD)
	slices.Reverse(rest)
	step := func(title string, run func(blockers) error) func() error {
		return func() error { return h.until(ctx, title, run) }
	}
	for _, run := range []func() error{
		step("Removing the addon and its templates", func(b blockers) error { return h.removeAddon(ctx, addon, b) }),
		step("Stopping the hub controller", func(b blockers) error { return h.stop(ctx, deployments, b) }),
		func() error { return h.removeOptions(ctx, nil) },
		// Not before: an editor could pass a gate while the hub controller runs.
		step("Ending the protection of namespaces", func(blockers) error { return h.unprotect(ctx) }),
		step("Removing the CRDs", func(b blockers) error { return h.removeCRDs(ctx, crds, b) }),
		step("Releasing Ingresses, and removing revisions, Leases and RoleBindings", func(blockers) error { return h.sweep(ctx) }),
		step("Removing the hub controller's roles, policy and namespace", func(b blockers) error { return h.remove(ctx, rest, b) }),
	} {
		if err := run(); err != nil {
			return err
		}
	}
	return nil
}

// checkWasHub refuses a cluster with neither OCM nor any of the objects, where success would only
// hide that it is the wrong one. Barkeep can still be removed after OCM has been.
func (h *Hub) checkWasHub(ctx context.Context, objects []*unstructured.Unstructured) error {
	notHub := h.checkOCM()
	if !errors.As(notHub, &refusal{}) {
		return notHub
	}
	for _, obj := range objects {
		if err := h.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj.DeepCopy()); err == nil || ignoreAbsent(err) != nil {
			return err
		}
	}
	return notHub
}

// stopPlacing keeps OCM from putting back the addons that are about to be deleted.
func (h *Hub) stopPlacing(ctx context.Context) error {
	management, err := h.management(ctx)
	if err != nil || !byPlacements(management) {
		return err
	}
	h.say("Setting the addon's install strategy to Manual")
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"installStrategy":{"type":"Manual"}}}`))
	if err := h.Client.Patch(ctx, management, patch); ignoreAbsent(err) != nil {
		return fmt.Errorf("setting the install strategy: %w", err)
	}
	return nil
}

// remove deletes objects, and counts as blockers those that it finds.
func (h *Hub) remove(ctx context.Context, objects []*unstructured.Unstructured, blocked blockers) error {
	for _, obj := range objects {
		live, err := h.live(ctx, obj)
		if err != nil {
			return err
		}
		if live == nil {
			continue
		}
		blocked.add(nameOf(obj), deletionBlocker(live))
		if err := h.delete(ctx, live); err != nil {
			return err
		}
	}
	return nil
}

// deletionBlocker says what holds an object. Namespaces and CRDs tell of it in their conditions.
func deletionBlocker(obj *unstructured.Unstructured) string {
	for _, c := range items(obj.Object, "status", "conditions") {
		kinds := []any{"NamespaceDeletionDiscoveryFailure", "NamespaceDeletionContentFailure", "NamespaceFinalizersRemaining", "Terminating"}
		if c["status"] == "True" && slices.Contains(kinds, c["type"]) {
			return fmt.Sprint(c["message"])
		}
	}
	if finalizers := obj.GetFinalizers(); len(finalizers) > 0 {
		return fmt.Sprintf("held by the finalizers %v", finalizers)
	}
	return "being deleted"
}

func (h *Hub) removeAddon(ctx context.Context, management []*unstructured.Unstructured, blocked blockers) error {
	// An addon that was enabled meanwhile needs its template in order to go.
	addons, err := h.addons(ctx)
	if err != nil {
		return err
	}
	for name, addon := range addons {
		blocked.add(name, "the addon was enabled again, and is being removed")
		if err := h.delete(ctx, addon); err != nil {
			return err
		}
	}
	if len(blocked) > 0 {
		return nil
	}
	if err := h.remove(ctx, management, blocked); err != nil {
		return err
	}
	all, err := h.templates(ctx)
	for i := range all {
		blocked.add(kindTemplate+" "+all[i].Name, "being deleted")
		err = errors.Join(err, h.delete(ctx, &all[i]))
	}
	return err
}

// stop deletes Deployments and waits for their pods, which would put finalizers back.
func (h *Hub) stop(ctx context.Context, deployments []*unstructured.Unstructured, blocked blockers) error {
	for _, deployment := range deployments {
		pods, err := h.podsOf(ctx, deployment)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			blocked.add("Pod "+pod.Namespace+"/"+pod.Name, "has not ended yet")
		}
	}
	return h.remove(ctx, deployments, blocked)
}

// removeCRDs deletes the CRDs before it lets go of their objects: a hub controller that runs
// elsewhere gives no orders once it sees that.
func (h *Hub) removeCRDs(ctx context.Context, crds []*unstructured.Unstructured, blocked blockers) error {
	if err := h.remove(ctx, crds, blocked); err != nil {
		return err
	}
	for _, crd := range crds {
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		held, err := h.releaseAll(ctx, api.GroupVersion.WithKind(kind))
		if err != nil {
			return err
		}
		for i := range held {
			blocked.add(nameOf(&held[i]), fmt.Sprintf("held by the finalizers %v", held[i].Finalizers))
		}
	}
	return nil
}

// releaseAll takes Barkeep's finalizer off every object of a kind, and returns those that have others.
func (h *Hub) releaseAll(ctx context.Context, kind schema.GroupVersionKind) ([]metav1.PartialObjectMetadata, error) {
	objects, err := h.listMetadata(ctx, kind)
	for i := range objects {
		err = errors.Join(err, h.release(ctx, &objects[i], api.Finalizer))
	}
	return slices.DeleteFunc(objects, func(obj metav1.PartialObjectMetadata) bool { return len(obj.Finalizers) == 0 }), err
}

// sweep removes what the hub controller and grants put into other namespaces. The garbage collector
// would get to some of it, but not to the revisions of a Bar whose kind is gone.
func (h *Hub) sweep(ctx context.Context) error {
	if _, err := h.releaseAll(ctx, networkingv1.SchemeGroupVersion.WithKind("Ingress")); err != nil {
		return err
	}
	var errs []error
	for kind, ours := range map[schema.GroupVersionKind]client.ListOption{
		appsv1.SchemeGroupVersion.WithKind("ControllerRevision"): client.HasLabels{api.LabelRevisionOf},
		coordinationv1.SchemeGroupVersion.WithKind("Lease"):      client.MatchingFields{metav1.ObjectNameField: api.HeartbeatLease},
	} {
		objects, err := h.listMetadata(ctx, kind, ours)
		errs = append(errs, err)
		for i := range objects {
			errs = append(errs, h.delete(ctx, &objects[i]))
		}
	}
	return errors.Join(append(errs,
		h.unbind(ctx, api.AgentName, api.HubAccessRole), h.unbind(ctx, api.SecretReaderRole, api.SecretReaderRole))...)
}

// unbind deletes, in every namespace, the RoleBinding of a name if it is for a role.
func (h *Hub) unbind(ctx context.Context, name, role string) error {
	var bindings rbacv1.RoleBindingList
	if err := h.Client.List(ctx, &bindings, client.MatchingFields{metav1.ObjectNameField: name}); err != nil {
		return fmt.Errorf("listing RoleBindings: %w", err)
	}
	var errs []error
	for i := range bindings.Items {
		if bindings.Items[i].RoleRef.Name == role {
			errs = append(errs, h.delete(ctx, &bindings.Items[i]))
		}
	}
	return errors.Join(errs...)
}
