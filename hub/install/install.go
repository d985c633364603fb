package install

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
	"github.com/barkeep-dev/barkeep/manifests"
)

// fieldManager owns what an installation sets. What others add, such as an install strategy, stays.
const fieldManager = "barkeep-install"

// Install installs a bundle, or upgrades to it. The addon comes last, so that an image which does
// not run on the hub never reaches a cluster.
func (h *Hub) Install(ctx context.Context, b *Bundle) error {
	if err := h.checkPlatform(ctx); err != nil {
		return err
	}
	if err := h.checkOptions(b.Options); err != nil {
		return err
	}
	for _, option := range b.Options {
		if err := h.checkNamespaces(ctx, option); err != nil {
			return err
		}
	}
	objects, err := h.withoutUnserved(b.Objects)
	if err != nil {
		return err
	}
	crds, rest := split(objects, kindCRD)
	addon, controller := split(rest, kindTemplate, kindAddon)
	if b.Image == manifests.Image {
		h.say("Warning: %s", unpublished())
	}
	if err := h.until(ctx, "Applying the CRDs", func(w blockers) error { return h.apply(ctx, crds, w) }); err != nil {
		return err
	}
	if err := h.deploy(ctx, b, controller); err != nil {
		return err
	}
	// Not sooner: the hub controller that this one replaced may have used them.
	if err := h.removeOptions(ctx, b.Options); err != nil {
		return err
	}
	title := "Applying the addon, with template " + b.Template
	if err := h.until(ctx, title, func(w blockers) error { return h.apply(ctx, addon, w) }); err != nil {
		return err
	}
	return h.pruneTemplates(ctx, b.Template)
}

// deploy applies what runs on the hub, and waits for it.
func (h *Hub) deploy(ctx context.Context, b *Bundle, objects []*unstructured.Unstructured) error {
	title := "Applying the hub controller, with image " + b.Image
	for _, option := range b.Options {
		title += ", --" + string(option)
	}
	deployments, _ := split(objects, kindDeployment)
	err := h.until(ctx, title, func(w blockers) error {
		for _, deployment := range deployments {
			if err := h.retryPulls(ctx, deployment); err != nil {
				return err
			}
		}
		return h.apply(ctx, objects, w)
	})
	if err != nil {
		return err
	}
	for _, wait := range []struct{ title, name string }{
		{"Waiting for the hub controller", hubDeployment},
		{"Waiting for the dashboard", dashboardDeployment},
	} {
		i, pulls := indexOfDeployment(deployments, wait.name), &pullWatch{image: b.Image}
		if i < 0 {
			continue
		}
		if err := h.until(ctx, wait.title, func(w blockers) error { return h.checkRollout(ctx, deployments[i], pulls, w) }); err != nil {
			return err
		}
	}
	return nil
}

// apply applies objects in order, and stops at one that an uninstall is still deleting.
func (h *Hub) apply(ctx context.Context, objects []*unstructured.Unstructured, blocked blockers) error {
	for _, obj := range objects {
		live := obj.DeepCopy()
		if err := h.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(live), client.FieldOwner(fieldManager), client.ForceOwnership); err != nil {
			return fmt.Errorf("applying %s: %w", nameOf(obj), err)
		}
		if live.GetDeletionTimestamp() != nil {
			blocked.add(nameOf(obj), "still being deleted; if that does not end, finish it with `barkeep uninstall`")
			return nil
		}
		established := func(c map[string]any) bool { return c["type"] == "Established" && c["status"] == "True" }
		if obj.GetKind() == kindCRD && !slices.ContainsFunc(items(live.Object, "status", "conditions"), established) {
			blocked.add(nameOf(obj), "not served yet")
		}
	}
	return nil
}

// pruneTemplates deletes the templates of earlier installations that nothing refers to. Without its
// template, a cluster's addon could never be removed.
func (h *Hub) pruneTemplates(ctx context.Context, current string) error {
	all, err := h.templates(ctx)
	if err != nil {
		return err
	}
	management, err := h.management(ctx)
	if err != nil {
		return err
	}
	addons, err := h.addons(ctx)
	if err != nil {
		return err
	}
	users := templateUsers(management, addons)
	for i := range all {
		switch name := all[i].Name; {
		case name == current || !shipped(name):
		case len(users[name]) > 0:
			h.say("Keeping template %s for %s; a later install removes it once it is unused", name, text.Names(users[name]))
		default:
			h.say("Removing the unused template %s", name)
			if err := h.delete(ctx, &all[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// templates lists the addon's AddOnTemplates, whoever made them.
func (h *Hub) templates(ctx context.Context) ([]addonv1alpha1.AddOnTemplate, error) {
	var list addonv1alpha1.AddOnTemplateList
	if err := h.Client.List(ctx, &list); ignoreAbsent(err) != nil {
		return nil, fmt.Errorf("listing AddOnTemplates: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(t addonv1alpha1.AddOnTemplate) bool { return t.Spec.AddonName != api.AddonName }), nil
}
