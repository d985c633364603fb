package dashboard

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

func TestAPageIsSharedOnlyForOneSnapshotAndAddress(t *testing.T) {
	g, made := NewWithT(t), 0
	pages := &openPages{content: func(s *fleet.Snapshot, r *http.Request) any {
		made++
		return map[string]string{"of": s.Bars[0].Name + " " + r.URL.String()}
	}}
	var held []*openPage
	open := func(s *fleet.Snapshot, address string) string {
		page := pages.hold(s, httptest.NewRequestWithContext(t.Context(), http.MethodGet, address, nil))
		held = append(held, page)
		first, err := fields{}.turnTo(page, frame{User: "ada"})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(first).To(HaveKey("user"))
		g.Expect(page.fields()).To(HaveLen(1), "one viewer's frame got into the shared page")
		return string(first["of"])
	}
	web, till := build(synthetic(1, "web")), build(synthetic(1, "till"))

	g.Expect([]string{open(web, "/a"), open(web, "/a")}).To(HaveEach(`"web /a"`))
	g.Expect(made).To(Equal(1))
	g.Expect(open(till, "/a")).To(Equal(`"till /a"`))
	g.Expect(open(web, "/b")).To(Equal(`"web /b"`))
	g.Expect(open(web, "/a?page=2")).To(Equal(`"web /a?page=2"`))

	for _, page := range held[1:] {
		pages.release(page)
	}
	g.Expect(pages.pages).To(HaveLen(1))
	pages.release(held[0])
	g.Expect(pages.pages).To(BeEmpty())
}
