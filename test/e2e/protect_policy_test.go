package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

const (
	checkedStage = `{name: canary, clusterSelector: {matchLabels: {ring: canary}}, soak: 1h,
    checks: [{name: errors, source: prometheus, query: 'errors{store="${{ vars.store }}"}', max: 1}]}`
	manualStage = "{name: prod, clusterSelector: {}, approval: Manual}"
	// everyGate is a Bar that selects no cluster, and has no replica count.
	everyGate = picked + `dependsOn: [{name: db, version: "7"}]
variables: [{name: store, label: store, default: main}]
rollout: {stages: [` + checkedStage + ", " + manualStage + "]}\n"
)

// try patches an object by dry run. In the patch, $ME is the person's name.
func (m *team) try(p person, obj client.Object, patch string) error {
	m.t.Helper()
	return p.Patch(m.ctx, obj, m.merging(strings.ReplaceAll(patch, "$ME", p.name)), client.DryRunAll)
}

// expectForApprovers checks that the policy refuses an action to the editor, with some words, and allows it to the approver.
func (m *team) expectForApprovers(words string, act func(person) error) {
	m.t.Helper()
	m.Expect(act(m.editor)).To(deniedFor(words))
	m.Expect(act(m.approver)).To(Succeed(), words)
}

// expectPatchForApprovers is expectForApprovers for a patch of the Bar web.
func (m *team) expectPatchForApprovers(words, patch string) {
	m.t.Helper()
	m.expectForApprovers(words, func(p person) error { return m.try(p, m.named("web"), patch) })
}

func TestThePolicyLeavesAnEditorOnlyWhatARevisionHolds(t *testing.T) {
	m := newTeam(t)
	m.protect()
	m.kubectlApply(hub, barManifest("web", everyGate), m.approver.as())
	m.Eventually(func() []string { return m.bar("web").Finalizers }).Should(ContainElement(api.Finalizer))
	for _, p := range []struct {
		name string
		run  func(*team)
	}{
		{"GitOps", (*team).checkGitOps}, {"fields", (*team).checkFields}, {"replicas", (*team).checkReplicas},
		{"requests", (*team).checkRequests}, {"Secrets", (*team).checkUrgency}, {"the largest Bar", (*team).checkCost},
		{"existence", (*team).checkExistence},
	} {
		m.part(p.name, func(e *env) { p.run(&team{e, m.editor, m.approver}) })
	}
}

func (m *team) checkGitOps() {
	gitOps := m.grantee("barkeep-edit")
	m.Expect(m.approver.Patch(m.ctx, m.named("web"), m.merging(`metadata: {annotations: {barkeep.dev/requested-by: $NS-approver,
barkeep.dev/approve: earlier, barkeep.dev/pin: "[{cluster: cluster1}]"}}`))).To(Succeed())
	for i, how := range []string{"--server-side=false", "--server-side=true"} {
		image := fmt.Sprint("nginx:2.", i)
		manifest := barManifest("web", strings.Replace(everyGate, "nginx:1.27", image, 1))
		r := m.tryKubectl(hub, manifest, "apply", "-f", "-", how, gitOps)
		m.Expect(r.status).To(BeZero(), r.stderr)
		m.Expect(m.bar("web").Spec.Image).To(Equal(image))
	}
}

func (m *team) checkFields() {
	staged := func(stages ...string) string { return "rollout: {stages: [" + strings.Join(stages, ", ") + "]}" }
	edited := func(old, with string) string { return strings.Replace(staged(checkedStage, manualStage), old, with, 1) }
	for _, spec := range []string{
		"rollout: null", "rollout: {maxFailures: 100%}", staged(checkedStage), staged(manualStage), staged(manualStage, checkedStage),
		edited(", approval: Manual", ""), edited("soak: 1h", "soak: 1s"), edited("max: 1", "max: 2"), edited("errors{", "up{"),
		edited("{ring: canary}", "{}"), staged("{name: canary, clusterSelector: {matchLabels: {ring: canary}}, soak: 1h}", manualStage),
		"dependsOn: null", "dependsOn: [{name: db}]", "variables: [{name: store, label: store, default: quiet}]",
		"clusterSelector: {matchLabels: {ring: canary}}", "clusterSelector: {matchLabels: null}",
		"placementRef: {name: where}, clusterSelector: null",
		"suspend: true", "remediationAction: Inform", "conflictPolicy: Adopt", "maxRemovals: 100%", "deletionPolicy: Keep",
	} {
		field, _, _ := strings.Cut(spec, ":")
		m.expectPatchForApprovers("spec."+field, "spec: {"+spec+"}")
	}
	for _, patch := range []string{
		"spec: {image: null, template: {spec: {containers: [{name: app, image: other}]}}}",
		"spec: {version: '8', minReadySeconds: 1, labels: {a: b}, secrets: [{name: db}], resourcesFrom: [{configMap: more}]}",
		"spec: {resources: [" + anAccount + "], overrides: [{clusters: [cluster1], image: other, replicas: 3}]}",
		"metadata: {labels: {a: b}, annotations: {kubernetes.io/change-cause: fix}}",
	} {
		m.Expect(m.try(m.editor, m.named("web"), patch)).To(Succeed(), patch)
	}
}

func (m *team) checkReplicas() {
	scale := func(p person, replicas int32) error {
		return p.SubResource("scale").Update(m.ctx, m.named("web"), client.DryRunAll, client.WithSubResourceBody(
			&autoscalingv1.Scale{ObjectMeta: m.meta("web"), Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}))
	}
	m.expectForApprovers("zero replicas", func(p person) error { return scale(p, 0) })
	m.Expect(m.tryKubectl(hub, "", "scale", "bar", "web", "--replicas=0", m.editor.as()).stderr).To(ContainSubstring("zero replicas"))
	m.Expect(m.bar("web").Spec.Replicas).To(BeNil())
	m.mustKubectl(hub, "scale", "bar", "web", "--replicas=2", m.editor.as())
	m.Expect(m.bar("web").Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
	m.Expect(scale(m.editor, 3)).To(Succeed())

	const idle = "{clusters: [cluster3], replicas: 0}"
	m.expectPatchForApprovers("zero replicas", "spec: {replicas: 0}")
	m.expectPatchForApprovers("zero replicas", "spec: {overrides: ["+idle+"]}")
	m.editBar("web", "overrides: ["+idle+", {clusterSelector: {matchLabels: {a: b}}, replicas: 0}, {clusters: [cluster2], replicas: 1}]")
	for _, overrides := range []string{
		"{clusters: [cluster1], replicas: 0}, {clusterSelector: {matchLabels: {a: b}}, replicas: 0}, {clusters: [cluster2], replicas: 1}",
		idle + ", {clusterSelector: {}, replicas: 0}, {clusters: [cluster2], replicas: 1}",
		idle + ", {clusterSelector: {matchLabels: {a: b}}, replicas: 0}",
	} {
		m.expectPatchForApprovers("zero replicas", "spec: {overrides: ["+overrides+"]}")
	}
	m.Expect(m.try(m.editor, m.named("web"), "spec: {image: other, replicas: 5}")).To(Succeed())
}

func (m *team) checkRequests() {
	annotating := func(pairs string) string { return "metadata: {annotations: {" + pairs + "}}" }
	second := m.signIn("someone-else", "system:masters")
	for _, key := range []string{
		api.AnnotationApprove, api.AnnotationRetry, api.AnnotationUndo, api.AnnotationRestart,
		api.AnnotationNow, api.AnnotationPrune, api.AnnotationPin,
	} {
		m.expectPatchForApprovers(key, annotating(key+": new, barkeep.dev/requested-by: $ME"))
		m.Expect(m.try(m.editor, m.named("web"), annotating(key+": new"))).To(deniedFor(key), "under the approver's name")
		m.Expect(m.try(second, m.named("web"), annotating(key+": new"))).To(deniedFor("requested-by to someone-else"))
		for _, name := range []string{"null", "boss"} {
			m.Expect(m.try(m.approver, m.named("web"), annotating(key+": new, barkeep.dev/requested-by: "+name))).To(deniedFor("must name"))
		}
	}
	m.expectPatchForApprovers(api.AnnotationPin, annotating("barkeep.dev/pin: null"))
	for _, name := range []string{"null", "boss", "$ME"} {
		m.Expect(m.try(m.editor, m.named("web"), annotating("barkeep.dev/requested-by: "+name))).To(deniedFor("their own user name"))
	}
	m.Expect(m.try(m.approver, m.named("web"), annotating("barkeep.dev/requested-by: boss"))).To(deniedFor("their own user name"))
	m.Expect(m.try(m.editor, m.named("web"), annotating("barkeep.dev/approve: null, barkeep.dev/requested-by: null"))).To(Succeed())
}

func (m *team) checkExistence() {
	const words = "creating or deleting a Bar"
	m.expectForApprovers(words, func(p person) error {
		return p.Create(m.ctx, &api.Bar{ObjectMeta: m.meta("second"), Spec: m.bar("web").Spec}, client.DryRunAll)
	})
	m.expectForApprovers(words, func(p person) error { return p.Delete(m.ctx, m.named("web"), client.DryRunAll) })
	m.expectForApprovers(words, func(p person) error {
		return p.DeleteAllOf(m.ctx, &api.Bar{}, client.InNamespace(m.ns), client.DryRunAll)
	})
	m.expectPatchForApprovers("an owner", "metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: gone, uid: gone}]}")
	uid := m.bar("web").UID
	m.Expect(m.tryKubectl(hub, barManifest("web", picked), "replace", "--force", "-f", "-", m.editor.as()).stderr).To(ContainSubstring(words))
	m.Expect(m.tryKubectl(hub, barManifest("second", picked), "apply", "--server-side", "-f", "-", m.editor.as()).stderr).
		To(ContainSubstring(words))
	m.Expect(m.bar("web").UID).To(Equal(uid))

	m.apply(hub, `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: passer},
rules: [{apiGroups: [barkeep.dev], resources: [bars], resourceNames: [web], verbs: [approve]}]}`)
	m.Eventually(func() error {
		return m.approver.Create(m.ctx, &api.Bar{ObjectMeta: m.meta("second"), Spec: m.bar("web").Spec}, client.DryRunAll)
	}).Should(deniedFor(words))
	m.Expect(m.approver.Delete(m.ctx, m.named("web"), client.DryRunAll)).To(Succeed(), "a role can name single Bars")
}

func (m *team) checkUrgency() {
	const urgent, synced = "{barkeep.dev/urgent: 'true'}", "{barkeep.dev/sync: 'true'}"
	expect := func(patch string) {
		m.t.Helper()
		m.expectForApprovers(api.AnnotationUrgent, func(p person) error { return m.try(p, m.secret("db"), patch) })
	}
	m.Expect(m.editor.Create(m.ctx, m.secret("db"))).To(Succeed())
	m.edit(m.secret("db"), "metadata: {labels: "+synced+"}\nstringData: {password: first}")
	expect("metadata: {annotations: " + urgent + "}")
	expect("metadata: {labels: " + urgent + "}")
	m.patch(hub, m.secret("db"), "metadata: {annotations: "+urgent+"}")
	expect("stringData: {password: second}")
	m.expectForApprovers(api.AnnotationUrgent, func(p person) error {
		copied := get[corev1.Secret](m.env, m, hub, "db")
		copied.Name, copied.ResourceVersion = "copy", ""
		return p.Create(m.ctx, copied, client.DryRunAll)
	})
	m.Expect(m.try(m.editor, m.secret("db"), "metadata: {annotations: null}\nstringData: {password: second}")).To(Succeed())
	m.edit(m.secret("db"), "metadata: {labels: null}\nstringData: {password: second}")
	expect("metadata: {labels: " + synced + "}")
}

// checkCost has the policy judge a Bar with as many resources and overrides as one may have.
func (m *team) checkCost() {
	var resources, overrides []string
	for i := range 1000 {
		resources = append(resources, aConfigMap(fmt.Sprint("c", i), "a"))
	}
	for i := range 64 {
		clusters := fmt.Sprint("a", i)
		for j := range 100 {
			clusters += fmt.Sprint(", b", j)
		}
		overrides = append(overrides, fmt.Sprintf("{clusters: [%s], replicas: %d}", clusters, i%2))
	}
	m.applyBar("large", everyGate+"resources: ["+strings.Join(resources, ", ")+"]\noverrides: ["+strings.Join(overrides, ", ")+"]")
	m.Expect(m.try(m.editor, m.named("large"), "spec: {image: other}")).To(Succeed())
	m.expectForApprovers("spec.rollout", func(p person) error {
		return m.try(p, m.named("large"), `{spec: {rollout: null, replicas: 0},
metadata: {annotations: {barkeep.dev/retry: new, barkeep.dev/requested-by: $ME}}}`)
	})
	m.Expect(m.approver.Delete(m.ctx, m.named("large"))).To(Succeed())
	m.waitGone(hub, m.named("large"))
}
