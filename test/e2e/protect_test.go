package e2e

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/protection"
	"github.com/barkeep-dev/barkeep/internal/scheme"
)

// person is a user of the hub, with credentials of their own.
type person struct {
	client.Client
	name string
}

// as is the flag by which a command acts as the person.
func (p person) as() string { return "--as=" + p.name }

// team is a test with an editor, who may also edit Placements, and an approver.
type team struct {
	*env
	editor, approver person
}

func (e *env) signIn(name string, groups ...string) person {
	e.t.Helper()
	config, err := e.hub.ConfigFor(name, groups...)
	e.Expect(err).NotTo(HaveOccurred())
	c, err := client.New(config, client.Options{Scheme: scheme.New(), Mapper: e.hub.Client.RESTMapper()})
	e.Expect(err).NotTo(HaveOccurred())
	return person{c, name}
}

// newTeam begins a shared test in a namespace that is not protected yet.
func newTeam(t *testing.T) *team {
	t.Helper()
	e := shared(t)
	m := &team{env: e, editor: e.signIn(e.ns + "-editor"), approver: e.signIn(e.ns + "-approver")}
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1\n"
	e.apply(hub, rbac+`kind: Role
metadata: {name: placer}
rules: [{apiGroups: [cluster.open-cluster-management.io], resources: [placements], verbs: ["*"]}]`)
	e.apply(hub, rbac+`kind: Role
metadata: {name: passer}
rules: [{apiGroups: [barkeep.dev], resources: [bars], verbs: [approve]}]`)
	for _, b := range []struct{ kind, role, users, may string }{
		{"ClusterRole", "edit", "editor approver", "patch bars.barkeep.dev $NS"},
		{"Role", "placer", "editor", "patch placements.cluster.open-cluster-management.io $NS"},
		{"Role", "passer", "approver", "approve bars.barkeep.dev $NS"},
	} {
		for user := range strings.FieldsSeq(b.users) {
			e.apply(hub, rbac+"kind: RoleBinding\nmetadata: {name: "+user+"-"+b.role+"}\nsubjects: [{kind: User, name: $NS-"+user+"}]\n"+
				"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: "+b.kind+", name: "+b.role+"}")
			e.Eventually(e.may).WithArguments(hub, e.ns+"-"+user, b.may).Should(BeTrue())
		}
	}
	return m
}

// protect protects the namespace with the command, and returns what that prints.
func (m *team) protect(more ...string) string {
	m.t.Helper()
	m.t.Cleanup(func() { _ = hub.Client.Delete(m.ctx, protection.Binding(m.ns)) })
	return m.barkeep(append([]string{"grant", m.ns, "--protect"}, more...)...)
}

// merging returns a JSON merge patch that is written as YAML.
func (m *team) merging(patch string) client.Patch {
	m.t.Helper()
	data, err := yaml.YAMLToJSON([]byte(m.expand(patch)))
	m.Expect(err).NotTo(HaveOccurred())
	return client.RawPatch(types.MergePatchType, data)
}

// edit merges YAML into an object as the editor.
func (m *team) edit(obj client.Object, patch string) {
	m.t.Helper()
	m.Expect(m.editor.Patch(m.ctx, obj, m.merging(patch))).To(Succeed())
}

func (m *team) named(bar string) *api.Bar { return m.asTenant().Bar(bar) }

// deniedFor matches the policy's refusal, and no failure to evaluate it.
func deniedFor(words string) OmegaMatcher {
	return MatchError(And(ContainSubstring("denied request: the namespace is protected"), ContainSubstring(words)))
}

func TestProtectionComesAndGoesWithItsGrant(t *testing.T) {
	m := newTeam(t)
	m.applyBar("web", picked)
	m.applyBar("gated", picked+stages("", "approval: Manual"))
	remove := func() error { return m.editor.Delete(m.ctx, m.named("web"), client.DryRunAll) }
	expectStatus := func(enforced bool, notices OmegaMatcher) {
		t.Helper()
		m.waitBar("web", func(g Gomega, bar *api.Bar) {
			g.Expect(bar.Status.Protected).To(Equal(enforced))
			g.Expect(bar.Status.Notices).To(notices)
		})
	}
	missing := ContainElement(HaveField("Reason", api.ReasonProtectionMissing))

	exported := m.protect("--export")
	m.Expect(remove()).To(Succeed())
	out := m.protect()
	m.Expect(remove()).To(deniedFor("deleting a Bar"), "it is in force when the command returns")
	m.Expect(out).To(And(ContainSubstring("Give one to web."), Not(ContainSubstring("dry run"))))
	diff := m.tryKubectl(hub, exported, "diff", "--server-side", "--namespace=", "-f", "-")
	m.Expect(diff.status).To(BeZero(), "the export differs from what was made: %s%s", diff.stdout, diff.stderr)
	expectStatus(true, Not(missing))

	t.Log("The commands that it prints make an approver")
	for _, part := range strings.Split(out, "`") {
		if words := strings.Fields(part); len(words) > 0 && words[0] == "kubectl" {
			m.mustKubectl(hub, words[1:]...)
		}
	}
	promoted := m.signIn(m.editor.name, "GROUP")
	m.Eventually(func() error { return promoted.Delete(m.ctx, m.named("web"), client.DryRunAll) }).Should(Succeed())

	t.Log("An altered or missing binding is noticed, and mended")
	m.patch(hub, protection.Binding(m.ns), "spec: {validationActions: [Audit]}")
	expectStatus(false, missing)
	m.protect()
	expectStatus(true, Not(missing))
	m.delete(hub, protection.Binding(m.ns))
	expectStatus(false, missing)
	m.Eventually(remove).Should(Succeed())
	m.protect()
	m.Expect(m.barkeep("revoke", m.ns)).To(ContainSubstring("are protected"))
	expectStatus(true, Not(missing))
	m.Expect(remove()).To(deniedFor("deleting a Bar"))

	m.barkeep("revoke", m.ns, "--protect")
	m.waitGone(hub, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: api.ProtectionBinding(m.ns)}})
	expectStatus(false, Not(missing))
	m.Eventually(remove).Should(Succeed())
}

func TestAProtectedNamespaceCanBeDeleted(t *testing.T) {
	m := newTeam(t)
	m.protect()
	m.runOn(picked, cluster3)
	m.patch(hub, m.named("web"), "metadata: {finalizers: [example.com/hold, "+api.Finalizer+"]}")

	// The sandbox's namespace controller may do anything, so the test also asks as the account that a real one has.
	controller := m.signIn("system:serviceaccount:kube-system:namespace-controller")
	sweep := func() error {
		return controller.DeleteAllOf(m.ctx, &api.Bar{}, client.InNamespace(m.ns), client.DryRunAll)
	}
	m.Expect(sweep()).To(deniedFor("deleting a Bar"))
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: m.ns}}
	m.delete(hub, namespace)
	m.Eventually(sweep).Should(Succeed())
	m.Eventually(func() []string { return m.bar("web").Finalizers }).Should(ConsistOf("example.com/hold"))
	m.patch(hub, m.named("web"), "metadata: {finalizers: null}")
	m.waitGone(hub, namespace)
}
