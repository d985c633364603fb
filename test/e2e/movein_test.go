package e2e

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// application returns the manifests to move in. BARKEEP_E2E_MANIFESTS may name any file, by its
// absolute path, that converts with nothing left out and names no namespace.
func application() string {
	return cmp.Or(os.Getenv("BARKEEP_E2E_MANIFESTS"), "testdata/library.yaml")
}

// pipe runs barkeep in the test's namespace with something on stdin.
func (e *env) pipe(stdin string, args ...string) result {
	e.t.Helper()
	cmd := e.command(append(args, "--namespace", e.ns)...)
	cmd.Stdin = strings.NewReader(e.expand(stdin))
	return e.run(cmd)
}

func (e *env) kubectlApply(c *sandbox.Cluster, manifests string, args ...string) {
	e.t.Helper()
	r := e.tryKubectl(c, manifests, append([]string{"apply", "-f", "-"}, args...)...)
	e.Expect(r.status).To(BeZero(), r.stderr)
}

// waitAllReady waits until every Bar of the test is ready on so many clusters, and returns them.
func (e *env) waitAllReady(clusters int) []api.Bar {
	e.t.Helper()
	var bars api.BarList
	e.Expect(hub.Client.List(e.ctx, &bars, client.InNamespace(e.ns))).To(Succeed())
	e.Expect(bars.Items).NotTo(BeEmpty())
	for _, bar := range bars.Items {
		e.waitReady(bar.Name, clusters)
	}
	return bars.Items
}

// inventory lists the test's objects on a cluster, of the kinds that a Bar can hold.
func (e *env) inventory(c *sandbox.Cluster, args ...string) string {
	e.t.Helper()
	return e.mustKubectl(c, append([]string{"get", "deploy,ds,svc,sa,cm,hpa,pdb,netpol"}, args...)...)
}

func (e *env) createNamespace(c *sandbox.Cluster) {
	e.t.Helper()
	e.create(c, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}})
}

func TestConvertedManifestsRunEverywhere(t *testing.T) {
	e := shared(t)
	e.kubectlApply(hub, e.barkeep("convert", "-f", application(), "--cluster-selector", "env=prod"))
	bars := e.waitAllReady(3)
	t.Logf("%d Bars are ready on 3 clusters", len(bars))

	want := strings.Fields(e.mustKubectl(hub, "create", "--dry-run=client", "-o", "name", "-f", application()))
	for _, c := range fleet.Spokes {
		have := strings.Fields(e.inventory(c, "-o", "name", "-l", api.LabelBar))
		for _, name := range want {
			if config, synced := strings.CutPrefix(name, "configmap/"); synced {
				e.Expect(have).To(ContainElement(MatchRegexp("^configmap/.*%s", config)))
			} else {
				e.Expect(have).To(ContainElement(name))
			}
		}
	}
}

func TestRunningManifestsAreAuditedAndAdoptedWithNoRestart(t *testing.T) {
	t.Parallel()
	for name, how := range map[string]struct {
		apply    []string
		exported bool
	}{
		"client-side apply":   {},
		"server-side apply":   {apply: []string{"--server-side"}},
		"kubectl get -o yaml": {exported: true},
	} {
		t.Run(name, func(t *testing.T) {
			e := shared(t)
			e.label("in", cluster1)
			e.createNamespace(cluster1)
			e.mustKubectl(cluster1, append([]string{"apply", "-f", application()}, how.apply...)...)
			e.mustKubectl(cluster1, "rollout", "restart", "deployments")
			manifests, err := os.ReadFile(application())
			e.Expect(err).NotTo(HaveOccurred())
			if how.exported {
				manifests = []byte(e.inventory(cluster1, "-o", "yaml"))
			}
			moveIn := func(flag string) []api.Bar {
				r := e.pipe(string(manifests), "convert", "-f", "-", "--cluster-selector", e.ns+"=in", flag)
				e.Expect(r.status).To(BeZero(), r.stderr)
				e.kubectlApply(hub, r.stdout)
				return e.waitAllReady(1)
			}

			moveIn("--inform")
			e.Expect(e.inventory(cluster1, "-o", "name", "-l", api.LabelBar)).To(BeEmpty())
			pods := e.podUIDs(cluster1)
			bars := moveIn("--adopt")
			e.Expect(e.podUIDs(cluster1)).To(Equal(pods))
			e.Expect(strings.Fields(e.inventory(cluster1, "-o", "name", "-l", "!"+api.LabelBar))).To(HaveEach(
				BeElementOf("serviceaccount/default", "configmap/kube-root-ca.crt")))
			t.Logf("%d Bars took over %d pods", len(bars), len(pods))
			e.expectRemovedFieldGoes(bars)
		})
	}
}

// expectRemovedFieldGoes removes env from the first adopted Deployment that has it.
func (e *env) expectRemovedFieldGoes(bars []api.Bar) {
	e.t.Helper()
	for _, bar := range bars {
		if bar.Spec.WorkloadKind == api.Deployment && len(bar.Spec.Template.Spec.Containers[0].Env) > 0 {
			e.tamper(hub, &bar, `{"op": "remove", "path": "/spec/template/spec/containers/0/env"}`)
			e.waitReady(bar.Name, 1)
			e.Expect(e.deployment(cluster1, bar.Name).Spec.Template.Spec.Containers[0].Env).To(BeEmpty())
			return
		}
	}
	e.t.Fatal("no Deployment's first container has env")
}

// foreignWeb is a Deployment and a Service that someone else runs.
const foreignWeb = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1.27
        env: [{name: MODE, value: old}, {name: GONE, value: soon}]
        livenessProbe: {httpGet: {port: 80}}
        readinessProbe: {httpGet: {port: 80}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{name: http, port: 80}]}
`

// unlikeForeignWeb differs from foreignWeb in ways that cannot stand side by side with it.
const unlikeForeignWeb = `clusterSelector: {matchLabels: {$NS: in}}
selector: {matchLabels: {app: web}}
updateStrategy: {type: Recreate}
template:
  spec:
    containers:
    - name: web
      image: nginx:1.27
      env: [{name: MODE, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
      readinessProbe: {tcpSocket: {port: 80}}
resources:
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: 8080}]}}
`

func (e *env) differences(c *sandbox.Cluster) []api.Difference {
	e.t.Helper()
	return reread(e, e, hub, e.work(c, "web")).Status.Differences
}

func TestInformNamesWhatDiffersAndAdoptLeavesExactlyTheBar(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--server-side=false", "--server-side=true"} {
		t.Run(flag, func(t *testing.T) {
			e := shared(t)
			e.label("in", cluster2, cluster3)
			e.createNamespace(cluster2)
			e.kubectlApply(cluster2, foreignWeb, flag)
			e.applyBar("web", unlikeForeignWeb+"remediationAction: Inform")
			e.Expect(e.waitProblem("web", api.ReasonDiffers, "cluster2", "cluster3")).To(HavePrefix("cluster2: enforcing would restart pods; Deployment/web differs in"))

			const container = "spec.template.spec.containers[web]."
			workload := e.differences(cluster2)[0]
			e.Expect(workload.RestartsPods).To(BeTrue())
			e.Expect(workload.Fields).To(ContainElements(container+"env[GONE]", container+"env[MODE].value", container+"livenessProbe"))
			e.Expect(e.differences(cluster3)).To(HaveEach(And(HaveField("Missing", true), HaveField("RestartsPods", false))))
			e.Expect(cluster3.Client.Get(e.ctx, client.ObjectKey{Name: e.ns}, &corev1.Namespace{})).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
			e.Expect(e.deployment(cluster2, "web").Labels).To(BeEmpty())

			e.applyBar("web", unlikeForeignWeb+"conflictPolicy: Adopt")
			e.waitReady("web", 2)
			adopted, created := e.deployment(cluster2, "web"), e.deployment(cluster3, "web")
			e.Expect(adopted.Spec).To(Equal(created.Spec))
			e.expectRollouts(cluster2, "web", 2)
			e.Expect(get[corev1.Service](e, e, cluster2, "web").Spec.Ports).To(ConsistOf(HaveField("TargetPort", intstr.FromInt32(8080))))
		})
	}
}

// expectRollouts checks how many pod templates a Deployment has had.
func (e *env) expectRollouts(c *sandbox.Cluster, name string, n int) {
	e.t.Helper()
	e.Expect(e.deployment(c, name).Annotations).To(HaveKeyWithValue("deployment.kubernetes.io/revision", fmt.Sprint(n)), c.Name)
}

func TestInformRepairsAndDeletesNothing(t *testing.T) {
	e := shared(t)
	e.runOn(picked+"replicas: 1", cluster2)
	e.editBar("web", "remediationAction: Inform")
	e.waitReady("web", 1)
	e.scale(cluster2, 2)
	e.Expect(e.waitProblem("web", api.ReasonDiffers, "cluster2")).To(Equal("enforcing would restart no pods; Deployment/web differs in spec.replicas"))

	e.delete(hub, e.bar("web"))
	e.waitGone(cluster2, e.appliedBar("web"))
	e.Expect(e.deployment(cluster2, "web").Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
}

func TestWhatCannotBeAdoptedIsNamedAndKeepsItsCompanions(t *testing.T) {
	e := shared(t)
	e.label("in", cluster3)
	e.createNamespace(cluster3)
	e.kubectlApply(cluster3, foreignWeb)
	spec := strings.Replace(unlikeForeignWeb, "selector: {matchLabels: {app: web}}\n", "", 1)
	e.applyBar("web", spec+"remediationAction: Inform")
	e.Expect(e.waitProblem("web", api.ReasonDiffers, "cluster3")).To(HavePrefix("enforcing would fail; Deployment/web selects its pods by app=web"))

	e.applyBar("web", spec+"conflictPolicy: Adopt")
	e.Expect(e.waitProblem("web", api.ReasonConflict, "cluster3")).To(ContainSubstring("spec.selector"))
	e.delete(hub, e.bar("web"))
	e.waitGone(cluster3, e.appliedBar("web"))
	e.Expect(e.deployment(cluster3, "web").Spec.Strategy.Type).To(Equal(appsv1.RollingUpdateDeploymentStrategyType))
	e.Expect(get[corev1.Service](e, e, cluster3, "web").Spec.Ports).To(ConsistOf(HaveField("Port", int32(80))))
}
