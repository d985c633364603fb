package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"
)

func TestStatusDiffAndTheDashboardShowASpreadBarsCounts(t *testing.T) {
	chromium := findChromium(t)
	e := shared(t)
	const spec = "image: nginx:1.27\nclusterSelector: {}\nspread: {}\n"
	e.applyBar("web", spec+"replicas: 3")
	e.waitReady("web", 3)
	editor := e.grantee("edit")
	for _, who := range [][]string{nil, {editor}} {
		r := e.pipe(barManifest("web", spec+"replicas: 6"), append([]string{"diff", "-f", "-"}, who...)...)
		e.Expect(r.stdout).To(And(ContainSubstring("cluster1, cluster2, cluster3: 1 -> 2"), ContainSubstring("start no rollout")), r.stderr)
	}

	e.editBar("web", "replicas: 6")
	e.Eventually(func() string { return e.pipe("", "status", "web", editor).stdout }).Should(And(
		MatchRegexp(`Replicas: +6 of 6 ready`), MatchRegexp(`cluster1, cluster2, cluster3 +2 +2 +2\n`),
		MatchRegexp(`Rebalance +cluster1 from 1 to 2`)))

	_, link := e.dashboard("--namespace", e.ns)
	b := e.browse(chromium, link)
	b.see(".plates", ContainSubstring("cluster1"))
	b.do(chromedp.Evaluate[chromedp.Void](e.expand(`location.hash = '#/bars/$NS/web'`)))
	b.see(".tiles", MatchRegexp(`(?i)Replicas ready\s+6 / 6`))
	b.see("#shares", MatchRegexp(`cluster2\s+2\s+2\s+2`))
	b.see("#moves", ContainSubstring("cluster1 from 1 to 2"))
}
