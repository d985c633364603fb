package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

// findChromium skips the test if there is no browser, except in CI, where it fails it.
func findChromium(t *testing.T) string {
	t.Helper()
	if named := os.Getenv("BARKEEP_CHROMIUM"); named != "" {
		path, err := exec.LookPath(named)
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), "BARKEEP_CHROMIUM must name a program")
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const missing = "this test needs Chromium: put it on PATH, or name it in BARKEEP_CHROMIUM"
	if os.Getenv("CI") == "true" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

// browser is a headless Chromium with one tab.
type browser struct {
	*env
	tab context.Context
}

// browse opens an address in a new browser. chromedp turns its sandbox off only for root.
func (e *env) browse(chromium, address string) *browser {
	e.t.Helper()
	ctx, stop := chromedp.NewExecAllocator(e.ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WindowSize(1400, 1000), chromedp.StartTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	e.t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(ctx)
	e.t.Cleanup(closeTab)
	b := &browser{e, tab}
	b.do(chromedp.Navigate(address))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.Expect(chromedp.Do(b.tab, steps...)).To(Succeed())
}

// see waits until the text of the elements that a selector picks, a line for each, matches.
func (b *browser) see(selector string, matcher types.GomegaMatcher) {
	b.t.Helper()
	script := fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText || e.ariaLabel || e.tagName).join('\n')`, b.expand(selector))
	b.Eventually(func() (string, error) { return chromedp.Run(b.tab, chromedp.Evaluate[string](script)) }).Should(matcher, func() string {
		page, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.innerText"))
		return fmt.Sprintln(selector, "on the page:", cmp.Or(page, fmt.Sprint(err)))
	})
}

// click waits for an element and clicks it with the mouse.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.see(selector, Not(BeEmpty()))
	b.do(chromedp.Click(chromedp.CSS(b.expand(selector))))
}

// evaluate runs a script in the page.
func (b *browser) evaluate(script string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](script))
}

// holds waits until a condition is true in the page.
func (b *browser) holds(condition string) {
	b.t.Helper()
	b.Eventually(func() (bool, error) { return chromedp.Run(b.tab, chromedp.Evaluate[bool](condition)) }).Should(BeTrue(), condition)
}

func (b *browser) resize(width, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
}
