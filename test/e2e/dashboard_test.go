package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// green selects all that tells of good health.
const green = ":is(.mark, .cell, .pulse).Compliant:not(.legend *)"

// dashboard starts `barkeep dashboard`, and returns its sign-in link.
func (e *env) dashboard(args ...string) (*exec.Cmd, string) {
	e.t.Helper()
	cmd, stdout, stderr := e.command(append([]string{"dashboard", "--address=127.0.0.1:0"}, args...)...), gbytes.NewBuffer(), gbytes.NewBuffer()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	e.Expect(cmd.Start()).To(Succeed())
	e.Eventually(stdout).Should(gbytes.Say(`^http://127\.0\.0\.1:\d+/\?token=\w+\n`), func() string { return string(stderr.Contents()) })
	return cmd, strings.TrimSpace(string(stdout.Contents()))
}

// cuttable returns the address of a way to the hub as a user, and a switch that cuts it.
func (e *env) cuttable(user string) (string, func(cut bool)) {
	e.t.Helper()
	config, err := e.hub.ConfigFor(user)
	e.Expect(err).NotTo(HaveOccurred())
	target, err := url.Parse(config.Host)
	e.Expect(err).NotTo(HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(config)
	e.Expect(err).NotTo(HaveOccurred())
	var down atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	cut := func(cut bool) {
		down.Store(cut)
		server.CloseClientConnections()
	}
	e.t.Cleanup(func() {
		cut(true)
		server.Close()
	})
	return server.URL, cut
}

func TestTheDashboardLeadsFromRedToTheReasonAndTheLog(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	e.applyBar("web", "image: nginx:1.27\nclusterSelector: {}")
	_, link := e.dashboard("--namespace", e.ns)
	b := e.browse(chromium, link)
	b.see(".cell.Compliant", Equal("Healthy\nHealthy\nHealthy"))
	b.do(chromedp.Evaluate[chromedp.Void](`document.body.classList.add('never-reloaded')`))

	const markup = `<img/src=x><em>loud</em>`
	e.editBar("web", "overrides: [{clusters: [cluster2], image: 'example.com/app:"+markup+"'}]")
	b.see(".cell.NonCompliant", Equal(api.ReasonOverrideFailed))
	b.see(".problems", ContainSubstring(markup))
	b.see("main img, main em", BeEmpty())
	e.editBar("web", "overrides: [{clusters: [cluster2], image: example.com/broken:1}]")
	b.see(".cell.NonCompliant", Equal(api.ReasonCrashLoopBackOff))
	b.see(".column", Equal("cluster2\ncluster1\ncluster3"))

	b.click(".cell.NonCompliant")
	b.see("#chosen", And(ContainSubstring("On cluster2"), ContainSubstring(api.ReasonCrashLoopBackOff), ContainSubstring("Following")))
	b.see("#log", ContainSubstring("simulated by the sandbox"))
	for _, pod := range e.pods(cluster2) {
		if strings.Contains(pod.Spec.Containers[0].Image, "broken") {
			e.Expect(cluster2.AppendLog(e.ctx, e.ns, pod.Name, "web", "panic: "+markup)).To(Succeed())
		}
	}
	b.see("#log", ContainSubstring("panic: "+markup))
	b.see("main img, main em", BeEmpty())
	b.see("#revisions", And(ContainSubstring("nginx:1.27"), ContainSubstring("changed overrides")))
	e.expectRestored(cluster1, &appsv1.Deployment{ObjectMeta: e.meta("web")})
	b.see(".split", MatchRegexp(`(?s)Drift.*cluster1.*Deployment/web`))

	b.click("#chosen h2 a")
	b.see("main", MatchRegexp(`(?s)^cluster2.*Connected.*Last heard\s+\d+s ago.*web.*CrashLoopBackOff.*Agent log`))
	b.see("#log time", Not(BeEmpty()))

	b.click("#trail a")
	b.see(".map", Not(BeEmpty()))
	b.do(chromedp.KeyEvent("/" + kb.Backspace + "\t\tring=canary")) // chromedp types the slash even though the page has taken the key.
	b.see(".column", Equal("cluster1"))
	e.Expect(chromedp.Run(b.tab, chromedp.Location())).To(HaveSuffix("/#/?labels=ring%3Dcanary"))
	b.do(chromedp.KeyEvent("\t\t" + kb.ArrowRight + kb.Enter))
	b.see(".never-reloaded #chosen", ContainSubstring("On cluster1"))
}

func TestTheDashboardReadsAnotherContainerAndThePreviousRun(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	e.runOn("clusterSelector: {matchLabels: {$NS: in}}\ntemplate: {spec: {containers: [{name: app, image: a}, {name: proxy, image: b}]}}", cluster1)
	pod := e.say(cluster1, "app", "app speaks")
	e.say(cluster1, "proxy", "proxy speaks")
	_, link := e.dashboard("--namespace", e.ns)
	b := e.browse(chromium, link+"#/bars/"+e.ns+"/web?cluster=cluster1")
	b.see("#log", ContainSubstring("app speaks"))
	b.resize(390, 800)
	b.holds(onScreen("#log .pod + span") + ` && document.querySelector('#log .pod + span').offsetWidth > 300`)

	b.click("input[name=container]")
	b.do(chromedp.KeyEvent("prox" + kb.Enter))
	b.see("#log .failure", ContainSubstring("one of app, proxy"))
	b.do(chromedp.KeyEvent("y" + kb.Enter))
	b.see("#log", And(ContainSubstring("proxy speaks"), Not(ContainSubstring("app speaks"))))

	b.click("input[name=previous]")
	b.see("#log .failure", ContainSubstring("no previous run"))
	e.Expect(cluster1.SetPodFault(e.ctx, e.ns, pod, sandbox.PodCrashing)).To(Succeed())
	b.see(".verdict", ContainSubstring(api.ReasonCrashLoopBackOff))
	b.click("#log button")
	b.see("#log", And(ContainSubstring("proxy speaks"), ContainSubstring("End of the log")))
}

func TestTheDashboardTellsATenantWhatIsMissingAndShowsALostConnection(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	e.applyBar("good", "image: nginx:1.27\nclusterSelector: {}")
	e.applyBar("bad", "image: example.com/missing:1\nclusterSelector: {matchLabels: {ring: canary}}")
	server, cut := e.cuttable(strings.TrimPrefix(e.grantee("barkeep-view"), "--as="))
	cmd, link := e.dashboard("--server", server, "--namespace", e.ns)

	// A shared link leads to its page through the sign-in.
	b := e.browse(chromium, link+"#/bars/"+e.ns+"/bad?cluster=cluster1")
	b.see(".verdict", ContainSubstring(api.ReasonImagePullBackOff))
	b.click(".gaps summary")
	b.see(".gaps", And(ContainSubstring("may not read BarWorks"), ContainSubstring("may not read ManagedCluster")))
	b.see("#log", ContainSubstring("barkeep-log-reader"))
	b.see("#revisions", ContainSubstring("may not read the Bar's history"))
	b.click(".choose input")
	b.do(chromedp.KeyEvent("cluster2" + kb.Enter))
	b.see("#chosen", And(ContainSubstring("On cluster2"), ContainSubstring("Pod log")))
	b.click("#trail a")
	b.see(".map .name > span:not(.mark)", Equal(e.expand("$NS/bad\n$NS/good")))
	b.see(green, Equal("Live\nCompliant"))

	cut(true)
	b.see("#alerts", ContainSubstring("Connection to the hub lost"))
	b.see(green, BeEmpty())
	cut(false)
	b.see(green, Equal("Live\nCompliant"))

	e.Expect(cmd.Process.Signal(os.Interrupt)).To(Succeed())
	e.Expect(cmd.Wait()).To(Succeed())
	b.see("#alerts", ContainSubstring("Connection to the dashboard lost"))
	b.see(".Compliant", BeEmpty())
}

func TestTheDashboardShowsNoGreenWhileTheHubControllerIsDown(t *testing.T) {
	chromium, e := findChromium(t), alone(t)
	e.runOn(picked, cluster1)
	_, link := e.dashboard("--namespace", e.ns)
	b := e.browse(chromium, link)
	b.see(".cell.Compliant", Equal("Healthy"))
	_, link = e.dashboard("--namespace", e.ns, e.grantee("barkeep-view"))
	tenant := e.browse(chromium, link)
	tenant.see(green, Equal("Live\nCompliant"))

	// The Lease is shortened to save time. It still lapses with no event to tell of it.
	hub.StopBarkeep()
	e.patch(hub, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "barkeep-system", Name: api.LeaderLease}}, "spec: {leaseDurationSeconds: 1}")
	for _, each := range []*browser{b, tenant} {
		each.see("#alerts", ContainSubstring("The hub controller is not running. No hub controller"))
		each.see(green, BeEmpty())
	}
	e.Expect(hub.StartBarkeep()).To(Succeed())
	b.see(".cell.Compliant", Equal("Healthy"))
	b.see("#alerts", Not(ContainSubstring("not running")))
}

func TestTheDashboardKeepsASilentClustersDriftAndResumesItsLog(t *testing.T) {
	chromium, e := findChromium(t), alone(t)
	e.runOn(picked, cluster1, cluster2)
	e.mustKubectl(cluster1, "set", "env", "deployment/web", "DEBUG=1", "--namespace", e.ns)
	_, link := e.dashboard("--namespace", e.ns)
	b := e.browse(chromium, link+"#/bars/"+e.ns+"/web")
	b.see("#drift", ContainSubstring("DEBUG"))
	e.waitReady("web", 2)

	cluster1.Partition()
	b.see("#drift", MatchRegexp(`(?s)cluster1.*last known.*DEBUG`))
	b.see(".title", And(MatchRegexp(`(?s)Unknown.*AgentSilent`), Not(ContainSubstring("Healthy"))))
	b.click("#drift a")
	b.see("#log", ContainSubstring("offline"))
	e.say(cluster1, "", "written meanwhile")
	e.Expect(cluster1.Heal()).To(Succeed())
	b.see("#log", MatchRegexp(`(?s)offline.*written meanwhile`))
	b.see("#drift", And(ContainSubstring("DEBUG"), Not(ContainSubstring("last known"))))
}

func TestTheDashboardPrintsNoLinkIfItCannotServe(t *testing.T) {
	e := shared(t)
	for flag, want := range map[string]string{"--address=:0": "not on loopback", "--as=nobody": "barkeep-view"} {
		r := e.outcomeOf(1, "dashboard", "--address=127.0.0.1:0", flag)
		e.Expect(r.stderr).To(ContainSubstring(want))
		e.Expect(r.stdout).To(BeEmpty())
	}
}
