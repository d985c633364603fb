//go:build upgrade

package upgrade

import (
	"cmp"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
)

const anywhere = "clusterSelector: {}\n"

// expressible has the specs of busy's Bars that the release can run, by name.
var expressible = map[string]string{
	"rewritten": anywhere + "image: nginx:1.27",
	"restarted": anywhere + "image: nginx:1.27",
	"reader":    anywhere + `template: {spec: {containers: [{name: app, image: "nginx:1.27", envFrom: [{secretRef: {name: db}}]}]}}`,
}

// replacedByGoingBack are the Bars whose pod templates have something that only this build puts there.
var replacedByGoingBack = []string{"restarted", "reader"}

const statefulSet = `resources:
- {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
   template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "postgres:17"}]}}}}`

// useNewFeatures gives the tenant busy one Bar for each case that the manual's way back names.
func (a *admin) useNewFeatures() {
	n := a.busy
	a.shell("barkeep grant " + n.NS + " --level Namespace --secrets")
	n.PutSecret("db", "password", "first")
	n.ApplyBar("db", anywhere+statefulSet)
	for name, spec := range expressible {
		if name == "rewritten" {
			spec += "\n" + exact + "version: '7'\ndependsOn: [{name: db}]\nuninstallPolicy: Delete"
		}
		n.ApplyBar(name, spec)
	}
	waitExpressible(n)
	before := podsOf(n)
	n.PutSecret("db", "password", "second")
	n.MustRun(a.current, "rollout", "restart", "restarted")
	waitReplaced(n, before)
	a.shell("barkeep grant " + n.NS + " --protect")
}

func waitExpressible(n harness.Tenant) {
	n.T.Helper()
	for name := range expressible {
		n.WaitReady(name, 2)
	}
}

// podsOf returns the UIDs of a tenant's pods on all clusters, by their app or else their Bar.
func podsOf(n harness.Tenant) map[string][]types.UID {
	n.T.Helper()
	pods := map[string][]types.UID{}
	for _, c := range n.Fleet.Spokes {
		for _, pod := range n.Pods(c) {
			name := cmp.Or(pod.Labels["app"], pod.Labels[api.LabelBar])
			pods[name] = append(pods[name], pod.UID)
		}
	}
	return pods
}

// waitReplaced waits until the Bars of replacedByGoingBack have only new pods. The others must have those that they had.
func waitReplaced(n harness.Tenant, before map[string][]types.UID) {
	n.T.Helper()
	check := func(g Gomega) {
		now := podsOf(n)
		for name, pods := range before {
			if slices.Contains(replacedByGoingBack, name) {
				g.Expect(now[name]).To(And(HaveLen(len(pods)), Not(ContainElement(BeElementOf(pods)))), name)
			} else {
				g.Expect(now[name]).To(Equal(pods), name)
			}
		}
	}
	n.Eventually(check).Should(Succeed())
	waitExpressible(n)
	check(n)
}

// goBack takes the steps of "Going back".
func (a *admin) goBack() {
	idlePods, busyPods := podsOf(a.idle), podsOf(a.busy)
	a.Expect(busyPods).To(HaveLen(len(expressible) + 1))

	a.busy.ApplyBar("rewritten", expressible["rewritten"])
	a.idle.EditBar("blocked", "image: nginx:1.27")
	a.shell("barkeep rollout status rewritten -n busy; barkeep rollout status blocked -n idle")
	if a.byChart {
		a.shell(a.documented("helm uninstall"))
	}
	a.shell(a.documented("barkeep uninstall"))
	a.setUpRelease()
	a.applyManifestsAgain()

	waitReplaced(a.busy, busyPods)
	a.Expect(podsOf(a.idle)).To(Equal(idlePods))
	for _, c := range a.fleet.Spokes {
		a.idle.ExpectRestored(c, &corev1.Service{ObjectMeta: a.idle.Meta("plain")})
		a.idle.ExpectRestored(c, ingressCopy(a.idle))
		sent := harness.Read(a.busy, a, c, &corev1.Secret{ObjectMeta: a.busy.Meta("db")})
		a.Expect(sent.Data).To(HaveKeyWithValue("password", []byte("second")))
	}
}

// applyManifestsAgain applies the Bars as they were last rolled out, and waits until the release has idle's.
func (a *admin) applyManifestsAgain() {
	for name, spec := range expressible {
		a.busy.ApplyBar(name, spec)
	}
	for _, manifest := range a.documents("bars.yaml") {
		if strings.Contains(manifest, "{name: staged}") {
			manifest = strings.ReplaceAll(manifest, "nginx:1.27", "nginx:1.28")
		}
		a.idle.Apply(a.hub, manifest)
	}
	a.idle.WaitReason("staged", api.ReasonAwaitingApproval)
	a.idle.MustRun(a.released, "rollout", "approve", "staged")
	for name := range a.before.Rollouts {
		a.idle.WaitReady(name, 2)
	}
}
