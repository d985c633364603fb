package e2e

import (
	"strconv"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/test/internal/identity"
)

// browseHosted opens a page of a dashboard in a new browser, which takes the provider's certificate.
func (e *env) browseHosted(chromium string, s *site, page string) *browser {
	e.t.Helper()
	b := e.browse(chromium, s.url+"/#"+e.expand(page))
	_, err := chromedp.Call(b.tab, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	e.Expect(err).NotTo(HaveOccurred())
	return b
}

// tabTo presses Tab until an element has the focus.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	b.see(selector, Not(BeEmpty()))
	script := "document.activeElement.matches(" + strconv.Quote(selector) + ")"
	b.Eventually(func() (bool, error) {
		focused, err := chromedp.Run(b.tab, chromedp.Evaluate[bool](script))
		if !focused {
			b.do(chromedp.KeyEvent(kb.Tab))
		}
		return focused, err
	}).WithPolling(time.Millisecond).Should(BeTrue(), "Tab does not lead to %s", selector)
}

// enter goes to an element by keyboard, types there, and presses Enter.
func (b *browser) enter(selector, text string) {
	b.t.Helper()
	b.tabTo(selector)
	b.do(chromedp.KeyEvent(text + kb.Enter))
}

// paste is enter for a text that nobody would type.
func (b *browser) paste(selector, text string) {
	b.t.Helper()
	b.tabTo(selector)
	_, err := chromedp.Call(b.tab, input.InsertText, input.InsertTextParams{Text: text})
	b.Expect(err).NotTo(HaveOccurred())
	b.do(chromedp.KeyEvent(kb.Enter))
}

// signInAs signs in from the page that asks for it. The hub must trust the provider by now.
func (b *browser) signInAs(m member) {
	b.t.Helper()
	if m.token != "" {
		b.paste("#sign-in input[name=token]", m.token)
	} else {
		b.enter("a#oidc", "")
		b.enter("input#username", m.name+kb.Tab+identity.Password)
	}
	b.see("#user", Equal(m.name))
}

// open goes to another page of the dashboard.
func (b *browser) open(page string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void]("location.hash = " + strconv.Quote(b.expand(page))))
}

func (b *browser) signOut() {
	b.t.Helper()
	b.enter("button#sign-out", "")
	b.see("form#sign-in", Not(BeEmpty()))
}
