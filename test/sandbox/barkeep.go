package sandbox

import (
	"context"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/hub/install"
)

const (
	addonName     = "barkeep"
	hubNamespace  = "barkeep-system"
	hubDeployment = "barkeep-hub"
)

// installBarkeep applies what `barkeep install --allow-cluster-wide --tenant-logs` of this source tree does,
// whichever build the pods run.
func (f *Fleet) installBarkeep(ctx context.Context) error {
	bundle, err := install.NewBundle(install.Options{
		AllowClusterWide: true, TenantLogs: true, Dashboard: f.opts.Dashboard, Governance: f.opts.Governance,
	})
	if err != nil {
		return err
	}
	return f.Hub.install(ctx, bundle.Objects)
}

// install applies objects in order, and waits until the cluster's CRDs are served.
func (c *Cluster) install(ctx context.Context, objects []*unstructured.Unstructured) error {
	for _, obj := range objects {
		err := c.system.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("barkeep"), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	return until(ctx, "the CRDs", func() error {
		var crds apiextensionsv1.CustomResourceDefinitionList
		if err := c.system.client.List(ctx, &crds); err != nil {
			return err
		}
		for _, crd := range crds.Items {
			kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
			if _, err := c.system.client.RESTMapper().RESTMapping(kind, crd.Spec.Versions[0].Name); err != nil {
				return err
			}
		}
		return nil
	})
}

// configureAgents sets Options.AgentVariables, as docs/configuration.md says to.
func (f *Fleet) configureAgents(ctx context.Context) error {
	config := &addonv1alpha1.AddOnDeploymentConfig{ObjectMeta: metav1.ObjectMeta{Namespace: hubNamespace, Name: "agents"}}
	for name, value := range f.opts.AgentVariables {
		config.Spec.CustomizedVariables = append(config.Spec.CustomizedVariables, addonv1alpha1.CustomizedVariable{Name: name, Value: value})
	}
	if err := f.Hub.system.client.Create(ctx, config); err != nil {
		return err
	}
	management := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": addonv1alpha1.GroupVersion.String(), "kind": "ClusterManagementAddOn", "metadata": map[string]any{"name": addonName},
		"spec": map[string]any{"supportedConfigs": []any{map[string]any{
			"group": addonv1alpha1.GroupName, "resource": "addondeploymentconfigs",
			"defaultConfig": map[string]any{"namespace": config.Namespace, "name": config.Name},
		}}},
	}}
	return f.Hub.system.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(management), client.FieldOwner("agent-config"))
}

func (c *Cluster) addon() *addonv1alpha1.ManagedClusterAddOn {
	return &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: addonName}}
}

func (f *Fleet) enableEverywhere(ctx context.Context) error {
	return each(ctx, f.Spokes, (*Cluster).EnableAddon)
}

// EnableAddon creates this spoke's ManagedClusterAddOn unless it exists.
func (c *Cluster) EnableAddon(ctx context.Context) error {
	return client.IgnoreAlreadyExists(c.fleet.Hub.system.client.Create(ctx, c.addon()))
}

// WaitForAgent waits until this spoke's addon is Available and the hub has heard from its agent.
func (c *Cluster) WaitForAgent(ctx context.Context) error {
	err := until(ctx, "the agent", func() error {
		addon := c.addon()
		if err := c.fleet.Hub.system.client.Get(ctx, client.ObjectKeyFromObject(addon), addon); err != nil {
			return err
		}
		for _, condition := range []string{addonv1alpha1.ManagedClusterAddOnConditionAvailable, "AgentConnected"} {
			if !meta.IsStatusConditionTrue(addon.Status.Conditions, condition) {
				return fmt.Errorf("the addon is not %s", condition)
			}
		}
		return nil
	})
	return c.withLogs(err)
}

func (f *Fleet) waitForBarkeep(ctx context.Context) error {
	err := until(ctx, "the hub controller", func() error {
		for _, p := range f.Hub.Processes() {
			if p.Ready {
				return nil
			}
		}
		return errors.New("no pod is ready")
	})
	if err == nil {
		_, err = f.Leader(ctx)
	}
	if err != nil || f.opts.SkipEnable {
		return f.Hub.withLogs(err)
	}
	return each(ctx, f.Spokes, (*Cluster).WaitForAgent)
}

// withLogs adds the last words of the cluster's Barkeep processes to an error.
func (c *Cluster) withLogs(err error) error {
	if err == nil {
		return nil
	}
	for _, p := range c.Processes() {
		err = fmt.Errorf("%w\n%s ends with:\n%s", err, p.LogPath, tail(p.LogPath))
	}
	return err
}
