package e2e

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	model "github.com/barkeep-dev/barkeep/hub/fleet"
)

// outcomeOf runs a command in the test's namespace that must end with a status.
func (e *env) outcomeOf(status int, args ...string) result {
	e.t.Helper()
	r := e.run(e.command(append(args, "--namespace", e.ns)...))
	e.Expect(r.status).To(Equal(status), "barkeep %v: %s%s", args, r.stdout, r.stderr)
	return r
}

// refusalOf runs a command that must fail, and returns its error.
func (e *env) refusalOf(args ...string) string { e.t.Helper(); return e.outcomeOf(1, args...).stderr }

// follow starts a command in the test's namespace, and returns its output as it comes.
func (e *env) follow(args ...string) (*exec.Cmd, *gbytes.Buffer) {
	e.t.Helper()
	cmd, out := e.command(append(args, "--namespace", e.ns)...), gbytes.NewBuffer()
	cmd.Stdout, cmd.Stderr = out, out
	e.Expect(cmd.Start()).To(Succeed())
	e.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() }) // It may have ended already.
	return cmd, out
}

func jsonOf[T any](e *env, args ...string) (value T) {
	e.t.Helper()
	e.Expect(json.Unmarshal([]byte(e.barkeep(append(args, "-o", "json")...)), &value)).To(Succeed())
	return value
}

// grantee returns the flag to act as a user who has one ClusterRole in the test's namespace.
func (e *env) grantee(role string) string {
	e.t.Helper()
	user := e.ns + "-" + role
	e.create(hub, &rbacv1.RoleBinding{
		ObjectMeta: e.meta(user), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	})
	e.Eventually(func() int {
		return e.tryKubectl(hub, "", "auth", "can-i", "list", "bars.barkeep.dev", "--as", user).status
	}).Should(BeZero())
	return "--as=" + user
}

func TestStatusShowsEachClusterAndFollowsChanges(t *testing.T) {
	e := shared(t)
	e.applyBar("web", web)
	e.waitReady("web", 3)
	e.Expect(e.barkeep("status")).To(MatchRegexp(e.ns + ` +web +3/3 +Compliant`))
	e.Expect(e.barkeep("status", "web")).To(MatchRegexp(`cluster1, cluster2, cluster3 +Compliant +6/6`))
	e.Expect(e.refusalOf("status", "wbe")).To(ContainSubstring(`no Bar "wbe"`))
	e.Expect(e.refusalOf("status", "-o", "xml")).To(ContainSubstring("json or yaml"))
	e.Expect(e.run(e.command("version")).stdout).To(HavePrefix("barkeep "))

	watch, out := e.follow("status", "web", "--watch")
	e.Eventually(out).Should(gbytes.Say(`Compliance: +Compliant`))
	e.editBar("web", "overrides: [{clusters: [cluster2], image: example.com/missing:1}]")
	e.Eventually(out).Should(gbytes.Say(`cluster2 +NonCompliant .*ImagePullBackOff.*\ncluster1, cluster3 +Compliant`))
	e.Expect(watch.Process.Signal(os.Interrupt)).To(Succeed())
	e.Expect(watch.Wait()).To(Succeed())

	e.Expect(jsonOf[model.Bar](e, "status", "web").Rows).To(HaveExactElements(
		HaveField("Compliance", api.Compliant), HaveField("Reason", api.ReasonImagePullBackOff), HaveField("Compliance", api.Compliant)))
	e.Expect(e.outcomeOf(1, "rollout", "status", "web").stdout).To(ContainSubstring("ImagePullBackOff on cluster2"))
	e.Expect(e.argoHealth(e.bar("web"))).To(Equal("Degraded"))
}

func TestAWatchShowsNothingGreenWhileItHasLostTheHub(t *testing.T) {
	e := shared(t)
	e.runOn(picked, cluster1)
	target, err := url.Parse(hub.Config.Host)
	e.Expect(err).NotTo(HaveOccurred())
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = log.New(io.Discard, "", 0)
	forward.Transport, err = rest.TransportFor(hub.Config)
	e.Expect(err).NotTo(HaveOccurred())
	var down atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)

	_, out := e.follow("status", "web", "--watch", "--server", proxy.URL)
	e.Eventually(out).Should(gbytes.Say(`cluster1 +Compliant`))
	down.Store(true)
	e.Eventually(out).Should(gbytes.Say(`(?s)WARNING: .*status 502.*cluster1 +Unknown`))
	e.editBar("web", "replicas: 2")
	down.Store(false)
	e.Eventually(out).Should(gbytes.Say(`cluster1 +Compliant +2/2`))
}

func TestATenantSeesTheirOwnBarsAndIsToldWhatIsMissing(t *testing.T) {
	e := shared(t)
	e.applyBar("web", web+"overrides: [{clusters: [cluster2], image: example.com/missing:1}]")
	e.waitProblem("web", api.ReasonImagePullBackOff, "cluster2")
	tenant := e.grantee("barkeep-view")

	r := e.outcomeOf(0, "status", "web", tenant)
	e.Expect(r.stdout).To(And(MatchRegexp(`cluster2 +NonCompliant +ImagePullBackOff`), ContainSubstring("not named: 2 clusters of 3")))
	e.Expect(r.stderr).To(And(ContainSubstring("may not read BarWorks"), Not(ContainSubstring("hub controller"))))
	r = e.outcomeOf(0, "status", "--all-namespaces", tenant)
	e.Expect(r.stdout).To(MatchRegexp(`^NAMESPACE.*\n` + e.ns + ` +web .*\n$`))
	e.Expect(r.stderr).To(ContainSubstring("only those in " + e.ns))
	e.Expect(e.run(e.command("status", "--namespace=default", tenant)).stderr).To(ContainSubstring("barkeep-view"))

	e.editBar("web", "overrides: null")
	e.Expect(e.barkeep("rollout", "status", "web", tenant)).To(ContainSubstring("3 of 3 clusters ready"))
}

func TestPruneShowsHeldRemovalsAndThenConfirmsThem(t *testing.T) {
	e := shared(t)
	e.runOn(picked, fleet.Spokes...)
	e.Expect(e.outcomeOf(0, "prune", "web").stderr).To(ContainSubstring("Nothing to prune"))
	e.label("", cluster2, cluster3)
	e.waitBar("web", func(g Gomega, bar *api.Bar) {
		g.Expect(bar.Status.HeldRemovals).To(HaveValue(HaveField("Clusters", HaveLen(2))))
	})

	e.Expect(e.barkeep("prune", "web", "--dry-run")).To(HaveSuffix("deleted from 2 clusters:\n  cluster2 cluster3\n"))
	e.Expect(e.outcomeOf(0, "prune", "--yes").stderr).To(ContainSubstring("barkeep prune web"))
	e.Expect(e.bar("web").Annotations).NotTo(HaveKey(api.AnnotationPrune))

	e.barkeep("prune", "web", e.grantee("barkeep-edit"))
	e.waitRemoved(cluster2, "web")
	e.waitRemoved(cluster3, "web")
	e.waitReady("web", 1)
}

func TestABarWorkWithNoBarIsListedAndPruned(t *testing.T) {
	e := shared(t)
	e.runOn(picked, cluster2)
	backup := reread(e, e, hub, e.work(cluster2, "web"))
	e.mustKubectl(hub, "delete", "bar", "web")
	e.waitRemoved(cluster2, "web")
	backup.ObjectMeta = metav1.ObjectMeta{Namespace: backup.Namespace, Name: backup.Name, Labels: backup.Labels}
	backup.Spec.IssuedAt = metav1.NowMicro()
	e.create(hub, backup)
	e.Eventually(func() int { return len(e.pods(cluster2)) }).Should(Equal(1))

	e.Expect(e.barkeep("status")).To(MatchRegexp(`MISSING.*\n` + e.ns + ` +Bar/web +cluster2 .*barkeep prune web`))
	r := e.outcomeOf(1, "prune")
	e.Expect(r.stdout).To(ContainSubstring("cluster2"))
	e.Expect(r.stderr).To(ContainSubstring("--yes"))
	e.Expect(reread(e, e, hub, backup).Spec.State).To(Equal(api.StatePresent))

	e.barkeep("prune", "--yes")
	e.waitRemoved(cluster2, "web")
	e.Expect(e.refusalOf("prune", "web")).To(ContainSubstring(`no Bar "web"`))
}
