// Package install puts Barkeep on a hub and its agent on clusters, and takes them off again. Every
// operation can be repeated, and carries on from wherever an earlier one stopped.
package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/internal/text"
)

// Hub is an OCM hub as its administrator sees it. Its operations wait until their context ends.
type Hub struct {
	// Client reads from the API server.
	Client client.Client
	// Discovery tells the hub's version of Kubernetes. When it is nil, that is not checked.
	Discovery discovery.ServerVersionInterface
	// Progress receives a line for each step, and for whatever holds a step up for long.
	Progress func(line string)
}

func (h *Hub) say(format string, args ...any) { h.Progress(text.Line(fmt.Sprintf(format, args...))) }

// checkOCM returns an error unless the cluster serves the APIs of an OCM hub that has addon templates.
func (h *Hub) checkOCM() error {
	for _, needed := range []struct {
		kind    schema.GroupVersionKind
		missing string
	}{
		{schema.GroupVersionKind{Group: clusterv1.GroupName, Version: "v1", Kind: "ManagedCluster"},
			"this cluster is not an Open Cluster Management hub: it has no ManagedCluster API; point --kubeconfig or --context at the hub, or make one with `clusteradm init`"},
		{addonKind(kindTemplate), "this hub has no AddOnTemplate API: Barkeep needs Open Cluster Management 1.0 or later, with its addon manager"},
	} {
		served, err := h.serves(needed.kind)
		if err != nil {
			return err
		}
		if !served {
			return refuse("%s", needed.missing)
		}
	}
	return nil
}

// serves reports whether the hub has a kind.
func (h *Hub) serves(kind schema.GroupVersionKind) (bool, error) {
	_, err := h.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if ignoreAbsent(err) != nil {
		return false, fmt.Errorf("reaching the hub: %w", err)
	}
	return err == nil, nil
}

func addonKind(kind string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: addonv1alpha1.GroupName, Version: "v1alpha1", Kind: kind}
}

// ignoreAbsent drops the error for an object, or a whole kind, that does not exist.
func ignoreAbsent(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// listMetadata lists the objects of a kind, which need not exist.
func (h *Hub) listMetadata(ctx context.Context, kind schema.GroupVersionKind, opts ...client.ListOption) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := h.Client.List(ctx, list, opts...); ignoreAbsent(err) != nil {
		return nil, fmt.Errorf("listing %s objects: %w", kind.Kind, err)
	}
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(kind)
	}
	return list.Items, nil
}

// delete asks once for an object's deletion. It goes in the background: an addon that was deleted
// in the foreground would lose its agent before its hook had run.
func (h *Hub) delete(ctx context.Context, obj client.Object) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	if err := h.Client.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationBackground)); ignoreAbsent(err) != nil {
		return fmt.Errorf("deleting %s: %w", nameOf(obj), err)
	}
	return nil
}

// release takes those of the finalizers that it has off an object.
func (h *Hub) release(ctx context.Context, obj client.Object, finalizers ...string) error {
	kept := slices.DeleteFunc(slices.Clone(obj.GetFinalizers()), func(f string) bool { return slices.Contains(finalizers, f) })
	if len(kept) == len(obj.GetFinalizers()) {
		return nil
	}
	patch := client.MergeFromWithOptions(obj.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	obj.SetFinalizers(kept)
	if err := h.Client.Patch(ctx, obj, patch); ignoreAbsent(err) != nil {
		return fmt.Errorf("removing the finalizer of %s: %w", nameOf(obj), err)
	}
	return nil
}

func nameOf(obj client.Object) string {
	name := strings.TrimPrefix(obj.GetNamespace()+"/"+obj.GetName(), "/")
	return strings.TrimSpace(obj.GetObjectKind().GroupVersionKind().Kind + " " + name)
}
