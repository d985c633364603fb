package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/dashboard"
	model "github.com/barkeep-dev/barkeep/hub/fleet"
)

// madeUpFleet has 24 Bars on 20 clusters, and the numbered ones fail on the first. It is for tests of the page alone.
func madeUpFleet(failing ...int) *model.Snapshot {
	s := &model.Snapshot{Time: time.Now()}
	for i := range 20 {
		s.Clusters = append(s.Clusters, model.Cluster{Name: fmt.Sprintf("edge-%02d", i), HasAddon: true, Connected: true, Compliance: api.Compliant})
	}
	for i := range 24 {
		bar := model.Bar{
			Namespace: "shop", Name: fmt.Sprintf("app-%02d", i), Compliance: api.Compliant, Rollout: model.Rollout{State: model.RolloutComplete},
		}
		for _, c := range s.Clusters {
			bar.Rows = append(bar.Rows, model.Row{Cluster: c.Name, Compliance: api.Compliant, Reason: api.ReasonHealthy})
		}
		if slices.Contains(failing, i) {
			const cause = "container web of pod web-6d9f7-x2k4q exits with code 1, and has restarted 6 times: see `barkeep logs web --namespace shop`"
			bar.Compliance, bar.Rows[0].Compliance, bar.Rows[0].Reason = api.NonCompliant, api.NonCompliant, api.ReasonCrashLoopBackOff
			bar.Problems = []api.Problem{{Reason: api.ReasonCrashLoopBackOff, Message: cause, Count: 1, Clusters: []string{"edge-00"}}}
		}
		s.Bars = append(s.Bars, bar)
	}
	return s
}

// showing runs a dashboard that shows what it is given, and returns its sign-in link.
func (e *env) showing(first *model.Snapshot) (*dashboard.Server, string) {
	e.t.Helper()
	config, err := e.hub.ConfigFor("nobody")
	e.Expect(err).NotTo(HaveOccurred())
	reader, err := client.NewWithWatch(config, client.Options{Scheme: e.hub.Client.Scheme()})
	e.Expect(err).NotTo(HaveOccurred())
	links := make(chan string, 2)
	server := &dashboard.Server{Client: reader, Announce: func(link string) { links <- link }}
	server.Show(first)
	listener, err := dashboard.Listen("127.0.0.1:0")
	e.Expect(err).NotTo(HaveOccurred())
	ctx, stop := context.WithCancel(e.ctx)
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx, listener) }()
	e.t.Cleanup(func() {
		stop()
		e.Expect(<-ended).To(Succeed())
	})
	return server, <-links
}

func TestThePageKeepsFocusScrollAndFilters(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	server, link := e.showing(madeUpFleet())
	b := e.browse(chromium, link)
	b.resize(1280, 600)
	b.see(".map", Not(BeEmpty()))
	b.do(chromedp.KeyEvent(kb.Tab))
	b.see(":focus-visible", Equal("Skip to the content"))
	b.do(chromedp.KeyEvent(kb.Enter + kb.Tab + "app-" + kb.Tab + "nowhere"))
	b.see(".card:has(.filters) .empty", Equal("No Bar matches these filters."))
	b.do(chromedp.KeyEvent(kb.Tab + "a=b"))
	b.see(".card:has(.filters) .empty", ContainSubstring("The labels are those of clusters"))

	t.Log("Back undoes what is typed, also in the field that has the focus")
	b.evaluate(`location.hash = '#/?bars=app-'`)
	b.holds(`document.querySelector('[name=labels]').value === '' && document.querySelectorAll('.map .name').length === 24`)
	b.evaluate(`history.back()`)
	b.holds(`document.activeElement.value === 'a=b'`)
	b.evaluate(`history.forward()`)

	t.Log("The focus follows a row that moves")
	const name = `.map .name[href$="app-20"]`
	b.see(name, Not(BeEmpty()))
	b.evaluate(`document.querySelector('` + name + `').focus()`)
	server.Show(madeUpFleet(23))
	b.see(".map tbody tr:first-child .name", ContainSubstring("app-23"))
	b.see(":focus-visible", ContainSubstring("app-20"))

	t.Log("Back and reload return to the same place")
	b.evaluate(`scrollTo(0, 640)`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see("h1", ContainSubstring("shop/app-20"))
	b.holds(`scrollY === 0 && document.querySelector('#trail a').hash === '#/?bars=app-'`)
	const samePlace = `scrollY === 640 && document.activeElement.matches('` + name + `') && document.querySelector('[name=bars]').value === 'app-'`
	b.evaluate(`history.back()`)
	b.holds(samePlace)
	b.evaluate(`window.old = true; location.reload()`)
	b.holds(`!window.old && ` + samePlace)
}

func TestThePageCutsNothingOff(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	_, link := e.showing(madeUpFleet(3))
	b := e.browse(chromium, link)
	for _, width := range []int64{1280, 390} {
		b.resize(width, 800)
		b.see(".problems .message", HaveSuffix("barkeep logs web --namespace shop"))
		b.holds(`[document.documentElement, document.querySelector('.message')].every(e => e.scrollWidth <= e.clientWidth)`)
	}

	t.Log("A phone shows cells, and keeps the names while they scroll")
	b.holds(onScreen(".cell.NonCompliant"))
	b.evaluate(`document.querySelector('.map').parentElement.scrollLeft = 9999`)
	b.holds(onScreen(".map tbody tr > :last-child .cell") + " && " + onScreen(".map .name"))
	b.evaluate(`location.hash = '#/bars/shop/app-03'`)
	b.holds(onScreen(".rows .reason") + " && " + onScreen(".rows .chip"))
}

// onScreen is a condition that holds if an element lies between the screen's left and right edges.
func onScreen(selector string) string {
	return fmt.Sprintf(`(r => r.width > 0 && r.left >= 0 && r.right <= innerWidth)(document.querySelector(%q).getBoundingClientRect())`, selector)
}

func TestThePageSaysWhatBecameOfAnApprovalAndOfAFailedRevision(t *testing.T) {
	chromium, e := findChromium(t), shared(t)
	const spec = "clusterSelector: {}\nrollout: {stages: [{name: canary, clusterSelector: {matchLabels: {ring: canary}}}, " +
		"{name: prod, clusterSelector: {}, approval: Manual}]}\nimage: "
	e.applyBar("web", spec+"nginx:1.27")
	_, link := e.dashboard("--namespace", e.ns)
	b := e.browse(chromium, link+"#/bars/"+e.ns+"/web")
	b.see(".stages", ContainSubstring("needs approval"))
	e.barkeep("rollout", "approve", "web", "--namespace", e.ns)
	e.waitBar("web", func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.Rollout.LastGoodRevision).NotTo(BeEmpty()) })
	b.see(".tiles", ContainSubstring("Complete"))
	b.see(".stages", And(ContainSubstring("manual approval"), Not(ContainSubstring("needs approval"))))
	b.see("#revisions", ContainSubstring("approved for stage prod"))
	b.see("main button", BeEmpty())

	e.editBar("web", "image: example.com/broken:1")
	b.see(".withdrawn", MatchRegexp(`In the spec, but rolled back:\s+example.com/broken:1`))
	b.see(".card:has(.stages.back)", MatchRegexp(`(?s)Revision \w+ was rolled back because .*CrashLoopBackOff.*2 of 2 back and ready`))
}
