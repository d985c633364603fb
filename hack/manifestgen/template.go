package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/manifests"
)

const addonGroup = "addon.open-cluster-management.io"

// placeholder matches what OCM's renderer takes for a variable. It has no escape, and renders an
// unknown variable as nothing.
var placeholder = regexp.MustCompile(`\{\{[A-Z_]*(\}\})?`)

// variables are OCM's own, and those that an AddOnDeploymentConfig may set.
var variables = []string{
	"{{CLUSTER_NAME}}", "{{HUB_KUBECONFIG}}",
	"{{FAIL_AFTER}}", "{{RECOVER_AFTER}}",
	"{{LOG_LEVEL}}", "{{ALLOW_NAMESPACES}}", "{{POD_LOGS}}", "{{MIN_POD_SECURITY}}", "{{HOOK_IMAGE_PREFIX}}",
	"{{CLUSTER_WIDE}}", "{{METRIC_SOURCES}}",
}

// writeTemplate writes the AddOnTemplate, and the ClusterManagementAddOn that points at it.
func writeTemplate() error {
	objects, err := manifests.Read(os.DirFS("."),
		"agent/namespace.yaml", "crds/barkeep.dev_appliedbars.yaml", "agent/rbac.yaml", "agent/deployment.yaml", "agent/pre-delete.yaml")
	if err != nil {
		return err
	}
	err = errors.Join(
		passByEnvironment(objects, "Deployment", "MIN_POD_SECURITY"),
		passByEnvironment(objects, "Deployment", "FAIL_AFTER"),
		passByEnvironment(objects, "Deployment", "RECOVER_AFTER"),
		passByEnvironment(objects, "Deployment", "CLUSTER_WIDE"),
		passByEnvironment(objects, "Deployment", "METRIC_SOURCES"),
		passByEnvironment(objects, "Job", "CLUSTER_WIDE"),
		passByEnvironment(objects, "Job", "HOOK_IMAGE_PREFIX"))
	if err != nil {
		return err
	}
	if err := checkPlaceholders(objects); err != nil {
		return err
	}
	name := api.AddonName + "-" + manifests.Release
	type object = map[string]any
	template := object{
		"apiVersion": addonGroup + "/v1alpha1",
		"kind":       "AddOnTemplate",
		"metadata":   object{"name": name, "annotations": keptTemplate()},
		"spec": object{
			"addonName": api.AddonName,
			"agentSpec": object{"workload": object{"manifests": objects}},
			// No hubPermissions: OCM would bind them to a group that every cluster's agent is in.
			// The hub controller binds each cluster's own identity instead.
			"registration": []object{{"type": "KubeClient"}},
		},
	}
	annotations := kept()
	annotations[addonGroup+"/lifecycle"] = "addon-manager"
	addon := object{
		"apiVersion": addonGroup + "/v1alpha1",
		"kind":       "ClusterManagementAddOn",
		"metadata":   object{"name": api.AddonName, "annotations": annotations},
		"spec": object{
			"addOnMeta": object{"displayName": "Barkeep", "description": "Runs the hub's Bars on a cluster, repairs drift and reports back."},
			"supportedConfigs": []object{
				{"group": addonGroup, "resource": "addontemplates", "defaultConfig": object{"name": name}},
				{"group": addonGroup, "resource": "addondeploymentconfigs"},
			},
		},
	}
	return writeYAML("addon/addon.yaml", template, addon)
}

// passByEnvironment hands a variable to the workload of one kind in its environment. An image of an earlier
// release ignores it there, and would refuse to start with an argument that it does not know. It is not in
// the workload's own manifest, so that replacing the arguments is all it takes to run that without OCM.
func passByEnvironment(objects []*unstructured.Unstructured, kind, variable string) error {
	for _, obj := range objects {
		found, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "template", "spec", "containers")
		containers, _ := found.([]any)
		if obj.GetKind() != kind || len(containers) == 0 {
			continue
		}
		if agent, ok := containers[0].(map[string]any); ok {
			env, _ := agent["env"].([]any)
			agent["env"] = append(env, map[string]any{"name": variable, "value": "{{" + variable + "}}"})
			return nil
		}
	}
	return fmt.Errorf("the agent's manifests have no %s to pass %s to", kind, variable)
}

func checkPlaceholders(objects []*unstructured.Unstructured) error {
	for _, obj := range objects {
		data, err := json.Marshal(obj)
		if err != nil {
			return err
		}
		for _, found := range placeholder.FindAllString(string(data), -1) {
			if !slices.Contains(variables, found) {
				return fmt.Errorf("%s %s holds %q, which OCM would take for a variable", obj.GetKind(), obj.GetName(), found)
			}
		}
	}
	return nil
}
