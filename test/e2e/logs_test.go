package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// say adds lines to the log of the test's first pod on a cluster, and returns the pod's name.
func (e *env) say(c *sandbox.Cluster, container string, lines ...string) string {
	e.t.Helper()
	pod := e.pods(c)[0].Name
	e.Expect(c.AppendLog(e.ctx, e.ns, pod, container, lines...)).To(Succeed())
	return pod
}

func numbered(from, to int) (lines []string) {
	for i := from; i < to; i++ {
		lines = append(lines, fmt.Sprintf("line %04d %s", i, strings.Repeat(".", 200)))
	}
	return lines
}

func TestLogsComeThroughTheHub(t *testing.T) {
	e := shared(t)
	e.runOn("clusterSelector: {matchLabels: {$NS: in}}\ntemplate: {spec: {containers: [{name: app, image: a}, {name: proxy, image: b}]}}", cluster1, cluster2)
	one, two := e.say(cluster1, "app", "first", "\x1b[2Jsecond\tline"), e.say(cluster2, "app", "other")
	e.say(cluster1, "proxy", numbered(0, 3000)...)
	logs := func(args ...string) string { return e.barkeep(append([]string{"logs"}, args...)...) }

	e.Expect(logs("--cluster=cluster1", "web")).To(Equal(fmt.Sprintf("[%s] first\n[%[1]s] \ufffd[2Jsecond\tline\n", one)))
	e.Expect(strings.Split(logs("--cluster=cluster1,cluster2", "web", "--tail=1"), "\n")).
		To(ConsistOf(HavePrefix("[cluster1/"+one+"] \ufffd"), "[cluster2/"+two+"] other", ""))
	e.Expect(logs("--cluster=cluster1", "web", "--pod", one, "-c", "proxy", "--since=1h")).
		To(Equal(strings.Join(numbered(0, 3000), "\n")+"\n"), "a log of several pages")
	e.Expect(logs("--cluster=cluster2", "--tail=5000")).To(ContainSubstring("bar=" + e.ns + "/web"))

	e.Expect(e.refusalOf("logs", "web")).To(ContainSubstring("name a cluster with --cluster, since none is failing"))
	e.Expect(cluster2.SetPodFault(e.ctx, e.ns, two, sandbox.PodCrashing)).To(Succeed())
	e.waitProblem("web", api.ReasonCrashLoopBackOff, "cluster2")
	e.Expect(logs("--cluster=cluster2", "web", "--previous")).To(ContainSubstring("other"))
	failing := e.outcomeOf(0, "logs", "web", "--previous", "--pod", two)
	e.Expect(failing.stdout).To(And(HavePrefix("[cluster2] "), ContainSubstring("other")))
	e.Expect(failing.stderr).To(HavePrefix("The Bar fails on 1 cluster. Reading cluster2."))

	for want, args := range map[string][]string{
		"runs no workload":      {"--cluster=cluster3", "web"},
		"no such cluster":       {"--cluster=nowhere"},
		"one of app, proxy":     {"--cluster=cluster1", "web", "-c", "prxy"},
		"no previous run":       {"--cluster=cluster1", "web", "--previous"},
		"give the name alone":   {"--cluster=cluster1", "shop/web"},
		"name a Bar":            {},
		`no Bar "wbe"`:          {"wbe"},
		"use 0 to 10000":        {"--cluster=cluster1", "--tail=10001"},
		"barkeep-log-reader in": {"--cluster=cluster1", "--as=" + e.ns},
	} {
		r := e.run(e.command(append([]string{"logs", "-n", e.ns}, args...)...))
		e.Expect(r.status).To(Equal(1))
		e.Expect(r.stderr).To(ContainSubstring(want))
	}
	e.create(hub, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: "cluster1", Name: e.ns},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "barkeep-log-reader"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: e.ns}},
	})
	e.Eventually(func() string {
		return e.run(e.command("logs", "-n", e.ns, "--cluster=cluster1", "web", "--as="+e.ns)).stdout
	}).Should(ContainSubstring("first"))
}

func TestASelectorDoesNotOpenOtherPodsLogs(t *testing.T) {
	e := shared(t)
	e.runOn(picked+"selector: {matchLabels: {app: shared}}", cluster1)
	e.say(cluster1, "", "mine")
	stranger := &corev1.Pod{ObjectMeta: e.meta("stranger"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "a"}}}}
	stranger.Labels = map[string]string{"app": "shared"}
	e.create(cluster1, stranger)
	e.Eventually(func() error { return cluster1.AppendLog(e.ctx, e.ns, "stranger", "", "secret") }).Should(Succeed())
	e.Expect(e.barkeep("logs", "--cluster=cluster1", "web")).To(And(ContainSubstring("mine"), Not(ContainSubstring("secret"))))
	r := e.outcomeOf(1, "logs", "--cluster=cluster1", "web", "--pod=stranger")
	e.Expect(r.stdout).To(BeEmpty())
	e.Expect(r.stderr).To(ContainSubstring("no pod stranger"))
}

func TestFollowingALogSurvivesAPartitionAndARestart(t *testing.T) {
	e := alone(t)
	e.runOn(picked, cluster1)
	pod, tenant := e.say(cluster1, "", numbered(0, 10)...), e.logTenant()
	followers := map[*exec.Cmd]*gbytes.Buffer{}
	for _, as := range []string{"--as=", tenant.as()} {
		stdout, follow := gbytes.NewBuffer(), e.command("logs", "-n", e.ns, "--cluster=cluster1", "web", "--pod", pod, "--follow", as)
		follow.Stdout, followers[follow] = stdout, stdout
		e.Expect(follow.Start()).To(Succeed())
	}
	expectLines := func(n int) {
		t.Helper()
		for follow, stdout := range followers {
			e.Eventually(func() string { return string(stdout.Contents()) }).
				Should(Equal(strings.Join(numbered(0, n), "\n")+"\n"), follow.String())
		}
	}
	expectLines(10)

	cluster1.Partition()
	e.say(cluster1, "", numbered(10, 2000)...)
	e.waitProblem("web", api.ReasonAgentSilent, "cluster1")
	const offline = "cluster1: the cluster is offline"
	e.Expect(e.refusalOf("logs", "--cluster=cluster1")).To(ContainSubstring(offline))
	e.Expect(e.refusalOf("logs", "--cluster=cluster1", "web", tenant.as())).To(ContainSubstring(offline))
	e.Expect(cluster1.RestartBarkeep(e.ctx)).To(Succeed())
	e.Expect(cluster1.Heal()).To(Succeed())
	expectLines(2000)

	e.Expect(hub.RestartBarkeep(e.ctx)).To(Succeed())
	e.say(cluster1, "", numbered(2000, 2001)...)
	expectLines(2001)
	for follow := range followers {
		e.Expect(follow.Process.Signal(os.Interrupt)).To(Succeed())
		e.Expect(follow.Wait()).To(Succeed())
	}
}

func TestAForgottenLogRequestExpires(t *testing.T) {
	// It is made before the tests that run alone, so that its minute passes while they do.
	request := &api.LogRequest{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "forgotten-"}}
	NewWithT(t).Expect(hub.Client.Create(t.Context(), request)).To(Succeed())
	tenants := podLogRequest("default", "cluster1", nil)
	NewWithT(t).Expect(hub.Client.Create(t.Context(), tenants)).To(Succeed())
	e := shared(t)
	for _, forgotten := range []client.Object{request, tenants} {
		e.Eventually(func() error { return hub.Client.Get(e.ctx, client.ObjectKeyFromObject(forgotten), forgotten) }).
			WithTimeout(time.Minute + patience).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	}
}
