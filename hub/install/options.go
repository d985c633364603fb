package install

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/manifests"
)

// governancePolicy is the kind that the option Governance has the hub controller write.
var governancePolicy = schema.GroupVersionKind{Group: "policy.open-cluster-management.io", Version: "v1", Kind: "Policy"}

// chosen returns the optional parts that are asked for.
func (o Options) chosen() []manifests.Option {
	wanted := map[manifests.Option]bool{
		manifests.Dashboard: o.Dashboard, manifests.TenantLogs: o.TenantLogs, manifests.Governance: o.Governance,
	}
	return slices.DeleteFunc(manifests.Options(), func(option manifests.Option) bool { return !wanted[option] })
}

// hubObjects returns the shipped objects with those of some options. These come before the hub
// controller, which may need the rights that they give.
func hubObjects(options []manifests.Option) ([]*unstructured.Unstructured, error) {
	objects, err := manifests.Hub()
	if err != nil {
		return nil, err
	}
	for _, option := range options {
		added, err := option.Objects()
		if err != nil {
			return nil, err
		}
		objects = slices.Insert(objects, indexOfDeployment(objects, hubDeployment), added...)
	}
	return objects, nil
}

// indexOfDeployment returns -1 if the objects have no Deployment of that name.
func indexOfDeployment(objects []*unstructured.Unstructured, name string) int {
	return slices.IndexFunc(objects, func(obj *unstructured.Unstructured) bool {
		return obj.GetKind() == kindDeployment && obj.GetName() == name
	})
}

// checkOptions refuses an option that would be unsafe on this hub, and warns of one that would do nothing yet.
func (h *Hub) checkOptions(options []manifests.Option) error {
	if slices.Contains(options, manifests.TenantLogs) {
		served, err := h.serves(admissionv1.SchemeGroupVersion.WithKind(kindPolicy))
		if err != nil {
			return err
		}
		if !served {
			return refuse("this hub has no %s API, which keeps tenants to their own logs: "+
				"upgrade it to Kubernetes %s or later, or leave out --%s", kindPolicy, oldestHub, manifests.TenantLogs)
		}
	}
	if !slices.Contains(options, manifests.Governance) {
		return nil
	}
	served, err := h.serves(governancePolicy)
	if err == nil && !served {
		h.say("Warning: this hub has no Policy API, so no Bar shows as a Policy yet: " +
			"add OCM's policy framework with `clusteradm install hub-addon --names governance-policy-framework`")
	}
	return err
}

// checkNamespaces refuses to take over a namespace that no install has made, since it would go with the option.
func (h *Hub) checkNamespaces(ctx context.Context, option manifests.Option) error {
	objects, err := option.Objects()
	if err != nil {
		return err
	}
	namespaces, _ := split(objects, kindNamespace)
	for _, namespace := range namespaces {
		live, err := h.live(ctx, namespace)
		if err != nil {
			return err
		}
		if live != nil && live.GetLabels()[manifests.LabelOption] != string(option) {
			return refuse("the namespace %[1]s exists, and an install without --%[2]s would later delete it with all that it holds: "+
				"if that is right, run `kubectl label namespace %[1]s %[3]s=%[2]s`", live.GetName(), option, manifests.LabelOption)
		}
	}
	return nil
}

// removeOptions deletes what the hub has of each option but those to keep, and says so.
func (h *Hub) removeOptions(ctx context.Context, keep []manifests.Option) error {
	for _, option := range manifests.Options() {
		if slices.Contains(keep, option) {
			continue
		}
		objects, err := h.installed(ctx, option)
		if err != nil {
			return err
		}
		if len(objects) == 0 {
			continue
		}
		slices.Reverse(objects)
		title := fmt.Sprintf("Removing what an earlier --%s installed", option)
		if err := h.until(ctx, title, func(b blockers) error { return h.removeInOrder(ctx, objects, b) }); err != nil {
			return err
		}
	}
	return nil
}

// installed returns those of an option's objects that the hub has. A namespace counts only if it has the
// option's label: somebody may have made one of that name for things of their own.
func (h *Hub) installed(ctx context.Context, option manifests.Option) ([]*unstructured.Unstructured, error) {
	objects, err := option.Objects()
	if err != nil {
		return nil, err
	}
	var found []*unstructured.Unstructured
	for _, obj := range objects {
		live, err := h.live(ctx, obj)
		if err != nil {
			return nil, err
		}
		if live != nil && (obj.GetKind() != kindNamespace || live.GetLabels()[manifests.LabelOption] == string(option)) {
			found = append(found, obj)
		}
	}
	return found, nil
}

// removeInOrder deletes each object only once those before it are gone.
func (h *Hub) removeInOrder(ctx context.Context, objects []*unstructured.Unstructured, blocked blockers) error {
	for _, obj := range objects {
		if err := h.delete(ctx, obj); err != nil {
			return err
		}
		live, err := h.live(ctx, obj)
		if err != nil {
			return err
		}
		if live != nil {
			blocked.add(nameOf(obj), deletionBlocker(live))
			return nil
		}
	}
	return nil
}

// live returns the hub's copy of an object, or nil if it has none.
func (h *Hub) live(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := obj.DeepCopy()
	switch err := h.Client.Get(ctx, client.ObjectKeyFromObject(obj), live); {
	case err == nil:
		return live, nil
	case ignoreAbsent(err) != nil:
		return nil, fmt.Errorf("reading %s: %w", nameOf(obj), err)
	}
	return nil, nil
}
