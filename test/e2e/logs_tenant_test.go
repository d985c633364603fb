package e2e

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// logTenant returns someone whose only right is to get pods/log in the test's namespace.
func (e *env) logTenant() person {
	e.t.Helper()
	p := e.signIn(e.ns + "-logs")
	e.create(hub, &rbacv1.Role{
		ObjectMeta: e.meta(p.name),
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods/log"}, Verbs: []string{"get"}}},
	})
	e.bindLogTenant(p, "Role", p.name)
	e.Eventually(func() error { return p.Create(e.ctx, e.requestFor("cluster1"), client.DryRunAll) }).Should(Succeed())
	return p
}

func (e *env) bindLogTenant(p person, kind, role string) {
	e.t.Helper()
	e.create(hub, &rbacv1.RoleBinding{
		ObjectMeta: e.meta(p.name + "-" + role),
		RoleRef:    rbacv1.RoleRef{Kind: kind, Name: role}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: p.name}},
	})
}

func podLogRequest(namespace, cluster string, bar *api.BarRef) *api.PodLogRequest {
	return &api.PodLogRequest{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: strings.ToLower(rand.Text())},
		Spec:       api.PodLogRequestSpec{Cluster: cluster, LogRequestSpec: api.LogRequestSpec{Bar: bar}},
	}
}

// requestFor returns a request for the logs of the test's Bar web.
func (e *env) requestFor(cluster string) *api.PodLogRequest {
	return podLogRequest(e.ns, cluster, &api.BarRef{Namespace: e.ns, Name: "web"})
}

// answerTo makes a request as a person, and waits for its answer.
func (e *env) answerTo(p person, request *api.PodLogRequest) api.PodLogRequestStatus {
	e.t.Helper()
	e.Expect(p.Create(e.ctx, request)).To(Succeed())
	e.Eventually(func() (bool, error) {
		err := p.Get(e.ctx, client.ObjectKeyFromObject(request), request)
		return request.Status.Answered, err
	}).Should(BeTrue())
	return request.Status
}

// refusedWith matches an answer that has a refusal and no lines.
func refusedWith(words string) OmegaMatcher {
	return And(HaveField("Refusal", ContainSubstring(words)), HaveField("Logs", BeEmpty()))
}

// relayed returns the LogRequests that are open for the test's namespace on a cluster.
func (e *env) relayed(g Gomega, c *sandbox.Cluster) (names []string) {
	var list api.LogRequestList
	g.Expect(hub.Client.List(e.ctx, &list, client.InNamespace(c.Name))).To(Succeed())
	for _, request := range list.Items {
		if request.Spec.Bar != nil && request.Spec.Bar.Namespace == e.ns {
			names = append(names, request.Name)
		}
	}
	return names
}

func TestATenantReadsTheirOwnLogs(t *testing.T) {
	e := shared(t)
	e.runOn(picked, cluster1, cluster2)
	tenant := e.logTenant()
	one, two := e.say(cluster1, "", numbered(0, 2000)...), e.say(cluster2, "", "last words")
	e.Expect(e.barkeep("logs", "web", "--cluster=cluster1", "--pod", one, "--since=1h", tenant.as())).
		To(Equal(strings.Join(numbered(0, 2000), "\n")+"\n"), "a log of several pages")

	follow, out := e.follow("logs", "web", "--cluster=cluster1", "--tail=1", "--follow", tenant.as())
	e.Eventually(out).Should(gbytes.Say("line 1999"))
	e.say(cluster1, "", "news")
	e.Eventually(out).Should(gbytes.Say(`\[` + one + `\] news`))

	e.Expect(cluster2.SetPodFault(e.ctx, e.ns, two, sandbox.PodCrashing)).To(Succeed())
	e.waitProblem("web", api.ReasonCrashLoopBackOff, "cluster2")
	e.Expect(e.barkeep("logs", "web", "--cluster=cluster2", "--previous", tenant.as())).To(ContainSubstring("last words"))
	e.Expect(e.refusalOf("logs", "web", tenant.as())).To(ContainSubstring("name a cluster with --cluster"), "they may not read the Bar")
	e.bindLogTenant(tenant, "ClusterRole", "barkeep-view")
	e.Eventually(func() result { return e.run(e.command("logs", "-n", e.ns, "web", "--previous", tenant.as())) }).
		Should(Satisfy(func(r result) bool {
			return r.status == 0 && strings.Contains(r.stdout, "[cluster2/"+two+"] last words\n")
		}))

	t.Log("Whoever loses the right stops following")
	e.delete(hub, &rbacv1.Role{ObjectMeta: e.meta(tenant.name)})
	e.Eventually(func() string {
		e.say(cluster1, "", "so that the open request is answered")
		return string(out.Contents())
	}).Should(ContainSubstring("you may not get pods/log"))
	e.Expect(follow.Wait()).To(MatchError("exit status 1"))
	e.Eventually(e.relayed).WithArguments(cluster1).Should(BeEmpty())
}

func TestATenantReadsNobodyElsesLogs(t *testing.T) {
	e := shared(t)
	other := newEnv(t, fleet)
	e.runOn(picked, cluster2)
	other.runOn(picked, cluster2)
	other.say(cluster2, "", "theirs")
	tenant, theirBar := e.logTenant(), &api.BarRef{Namespace: other.ns, Name: "web"}

	e.Expect(other.refusalOf("logs", "web", "--cluster=cluster2", tenant.as())).
		To(ContainSubstring("you may not get pods/log in namespace " + other.ns))
	e.Expect(e.refusalOf("logs", "--cluster=cluster2", tenant.as())).To(ContainSubstring("barkeep-log-reader"), "the agent's log")
	e.Expect(e.refusalOf("logs", "web", "--cluster=cluster2", e.grantee("barkeep-view"))).To(ContainSubstring("ask for the role view"))
	for _, bar := range []*api.BarRef{theirBar, nil} {
		e.Expect(e.answerTo(tenant, podLogRequest(e.ns, "cluster2", bar))).To(refusedWith("must name a Bar of namespace " + e.ns))
	}
	lacking := e.answerTo(tenant, e.requestFor("cluster1"))
	e.Expect(lacking).To(refusedWith("the Bar is not on this cluster"))
	e.Expect(e.answerTo(tenant, e.requestFor("nowhere"))).To(Equal(lacking))

	misfit := e.requestFor("cluster2")
	misfit.Spec.Cursor = fmt.Sprintf(`{"began":"2020-01-02T03:04:05Z","pods":{"gone":{"pod":%q}}}`, strings.Repeat("p", 300))
	e.Expect(e.answerTo(tenant, misfit)).To(refusedWith("spec.cursor is not one that this agent gave"))

	for words, change := range map[string]func(*metav1.ObjectMeta){
		"random characters": func(m *metav1.ObjectMeta) { m.Name = "short" },
		"finalizers":        func(m *metav1.ObjectMeta) { m.Finalizers = []string{"example.com/keep"} },
		"annotations":       func(m *metav1.ObjectMeta) { m.Annotations = map[string]string{"a": "b"} },
		"owners": func(m *metav1.ObjectMeta) {
			m.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "a", UID: "a"}}
		},
	} {
		request := e.requestFor("cluster2")
		change(&request.ObjectMeta)
		e.Expect(tenant.Create(e.ctx, request)).To(MatchError(ContainSubstring(words)))
	}
	for _, ask := range []string{"list", "watch", "deletecollection", "patch", "update", "update --subresource=status"} {
		args := append([]string{"auth", "can-i", tenant.as()}, append(strings.Fields(ask), "podlogrequests.barkeep.dev")...)
		e.Expect(e.tryKubectl(hub, "", args...).stdout).To(HavePrefix("no"), ask)
	}
	e.Expect(tenant.List(e.ctx, &api.LogRequestList{}, client.InNamespace("cluster2"))).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
}

func TestATenantAtTheirLimitHindersNoOther(t *testing.T) {
	e := shared(t)
	other := newEnv(t, fleet)
	e.runOn(picked, cluster3)
	other.runOn(picked, cluster3)
	other.say(cluster3, "", "theirs")
	tenant, neighbour := e.logTenant(), other.logTenant()

	var open []*api.PodLogRequest
	for range 4 {
		request := e.requestFor("cluster3")
		request.Spec.TailLines, request.Spec.WaitSeconds = new(int32(0)), 30
		e.Expect(tenant.Create(e.ctx, request)).To(Succeed())
		open = append(open, request)
	}
	e.Eventually(e.relayed).WithArguments(cluster3).Should(HaveLen(4))
	e.Expect(e.answerTo(tenant, e.requestFor("cluster3"))).To(And(refusedWith("4 logs open on this cluster"), HaveField("Transient", true)))
	e.Expect(other.barkeep("logs", "web", "--cluster=cluster3", neighbour.as())).To(ContainSubstring("theirs"))

	for _, request := range open {
		e.Expect(tenant.Delete(e.ctx, request)).To(Succeed())
	}
	e.Eventually(e.relayed).WithArguments(cluster3).Should(BeEmpty())
	e.say(cluster3, "", "mine")
	e.Expect(e.barkeep("logs", "web", "--cluster=cluster3", tenant.as())).To(ContainSubstring("mine"))
}

func TestNothingIsRelayedThatThePolicyHasNotSeen(t *testing.T) {
	e := alone(t)
	e.runOn(picked, cluster1)
	e.say(cluster1, "", "private")
	tenant, stranger := e.logTenant(), e.signIn(e.ns+"-stranger")
	binding := reread(e, e, hub, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: api.TenantLogsPolicy}})
	admitted := func() error { return stranger.Create(e.ctx, e.requestFor("cluster1"), client.DryRunAll) }
	restore := func() {
		again := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: binding.Name, Labels: binding.Labels}}
		again.Spec = binding.Spec
		e.Expect(client.IgnoreAlreadyExists(hub.Client.Create(e.ctx, again))).To(Succeed())
		e.Eventually(admitted).Should(MatchError(ContainSubstring("you may not get pods/log")))
		e.Expect(hub.StartBarkeep()).To(Succeed())
		e.Eventually(func() string {
			return e.run(e.command("logs", "-n", e.ns, "web", "--cluster=cluster1", tenant.as())).stdout
		}).
			Should(ContainSubstring("private"))
	}
	t.Cleanup(restore)
	e.delete(hub, binding)
	e.Eventually(admitted).Should(Succeed())
	for _, p := range []person{stranger, tenant} {
		e.Expect(e.answerTo(p, e.requestFor("cluster1"))).To(refusedWith("tenant logs are not on"))
	}

	t.Log("Nor is a request that the hub controller first sees when the policy is back")
	hub.StopBarkeep()
	early := e.requestFor("cluster1")
	e.Expect(stranger.Create(e.ctx, early)).To(Succeed())
	restore()
	e.Eventually(func(g Gomega) api.PodLogRequestStatus { return reread(e, g, hub, early).Status }).
		Should(refusedWith("only just been turned on"))
}
