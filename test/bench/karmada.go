package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	// karmadaNamespace holds the workloads. Karmada itself reserves names that begin with "karmada-".
	karmadaNamespace = "karmada"
	// workNamespacePrefix, followed by a cluster's name, is the namespace of that cluster's Works.
	workNamespacePrefix = "karmada-es-"
	// policyLabel names the PropagationPolicy that selects a template.
	policyLabel = "policy"
)

// karmadaMeasures are those in which Karmada competes.
var karmadaMeasures = []string{"edit", "ready", "drift", "bulk"}

func (o *options) wantsKarmada() bool {
	return o.karmadaBin != "" && slices.ContainsFunc(karmadaMeasures, func(name string) bool { return o.wants(realGroup, name) })
}

// karmadaDriver delivers workloads as Deployments on Karmada's hub, which two standing policies propagate.
type karmadaDriver struct{ c *contender }

// newKarmada starts a fleet for Karmada alone. Its hub controllers watch every kind and its agents every
// Deployment, so on a shared fleet they would spend time and memory on the other contenders' workloads.
func (b *bench) newKarmada(ctx context.Context) (*contender, error) {
	fleet, err := sandbox.Start(ctx, sandbox.Options{
		Dir: filepath.Join(b.dir, realGroup+"-"+string(karmada)), Clusters: b.spokes, Measured: true, Progress: os.Stderr,
		SkipInstall: true, KarmadaBin: b.karmadaBin, KarmadaDefaultLimits: b.peerDefaults,
	})
	if err != nil {
		return nil, err
	}
	c, err := b.connectKarmada(ctx, fleet)
	if err != nil {
		fleet.Close()
		return nil, fmt.Errorf("preparing Karmada (logs are in %s): %w", fleet.LogDir(), err)
	}
	return c, nil
}

func karmadaScheme() (*runtime.Scheme, error) {
	scheme, version := runtime.NewScheme(), schema.GroupVersion{Group: "work.karmada.io", Version: "v1alpha1"}
	scheme.AddKnownTypeWithName(version.WithKind("Work"), &karmadaWork{})
	scheme.AddKnownTypeWithName(version.WithKind("WorkList"), &karmadaWorkList{})
	metav1.AddToGroupVersion(scheme, version)
	return scheme, errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme))
}

func (b *bench) connectKarmada(ctx context.Context, fleet *sandbox.Fleet) (*contender, error) {
	scheme, err := karmadaScheme()
	if err != nil {
		return nil, err
	}
	c, err := b.newContender(ctx, fleet, scheme, karmada, karmadaNamespace)
	if err != nil {
		return nil, err
	}
	d := karmadaDriver{c}
	c.driver = d
	return c, errors.Join(
		d.createPolicy(ctx, everywherePlacement, c.clusters), d.createPolicy(ctx, canaryPlacement, c.clusters[:1]),
		c.watchSpokes(ctx, nil), watch(ctx, c.hub, &karmadaWork{}, "", d.seeWork),
		// A template's status is the last thing that Karmada writes. It counts only as activity.
		watch(ctx, c.hub, &appsv1.Deployment{}, c.namespace, func(template *appsv1.Deployment, _ bool) { c.see(template.Name) }))
}

// createPolicy has each of some clusters get a whole copy of every template that names the policy.
func (d karmadaDriver) createPolicy(ctx context.Context, name string, clusters []string) error {
	return d.c.hub.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "policy.karmada.io/v1alpha1", "kind": "PropagationPolicy",
		"metadata": map[string]any{"namespace": d.c.namespace, "name": name},
		"spec": map[string]any{
			"resourceSelectors": []any{map[string]any{
				"apiVersion": "apps/v1", "kind": "Deployment",
				"labelSelector": metav1.LabelSelector{MatchLabels: map[string]string{policyLabel: name}},
			}},
			"placement": map[string]any{"clusterAffinity": map[string]any{"clusterNames": clusters}},
		},
	}})
}

func (d karmadaDriver) put(ctx context.Context, w workload) error {
	template := w.deployment(d.c.namespace)
	template.Labels = map[string]string{policyLabel: everywherePlacement}
	if w.canary {
		template.Labels[policyLabel] = canaryPlacement
	}
	return d.c.hub.put(ctx, template, mergePatch("spec", template.Spec), w.version == 1)
}

func (d karmadaDriver) remove(ctx context.Context, w workload) error {
	return d.c.hub.Delete(ctx, &appsv1.Deployment{ObjectMeta: named(d.c.namespace, w.name)})
}

func (d karmadaDriver) seeWork(work *karmadaWork, gone bool) {
	manifests := work.Spec.Workload.Manifests
	if len(manifests) == 0 || manifests[0].Kind != "Deployment" {
		return
	}
	cluster, name := strings.TrimPrefix(work.Namespace, workNamespacePrefix), manifests[0].Name
	status := fact{stage: reported, cluster: cluster, name: name}
	if current, healthy := work.health(); current && !gone {
		status.version, status.count = versionOf(&manifests[0].Spec.Template), oneIf(healthy)
	}
	d.c.see(work.Name, status)
}
