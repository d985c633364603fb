package dashboard

import (
	"net/http"
	"sync"
	"weak"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// openPages has the pages of one view that streams are showing, so that each is made once. It is safe for concurrent use.
type openPages struct {
	content view

	mu    sync.Mutex
	pages map[pageKey]*openPage
}

// pageKey is all that a page is made from. Only viewers who may see the same have the same Snapshot.
type pageKey struct {
	// snapshot is weak, so that a stream that lags keeps only its page in memory.
	snapshot weak.Pointer[fleet.Snapshot]
	address  string
}

type openPage struct {
	pageKey
	// fields makes the content on its first call. Streams share the result, and must not change it.
	fields  func() (fields, error)
	holders int
}

// isOf reports whether a page, which may be nil, is made from a Snapshot.
func (p *openPage) isOf(snapshot *fleet.Snapshot) bool {
	return p != nil && p.snapshot.Value() == snapshot
}

// hold returns the page that a request is for, and keeps it for others until it is released.
func (o *openPages) hold(snapshot *fleet.Snapshot, r *http.Request) *openPage {
	key := pageKey{weak.Make(snapshot), r.URL.RequestURI()}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.pages == nil {
		o.pages = map[pageKey]*openPage{}
	}
	if o.pages[key] == nil {
		o.pages[key] = &openPage{pageKey: key, fields: sync.OnceValues(func() (fields, error) { return fieldsOf(o.content(snapshot, r)) })}
	}
	o.pages[key].holders++
	return o.pages[key]
}

// release ends one hold on a page, which may be nil.
func (o *openPages) release(page *openPage) {
	if page == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	page.holders--
	if page.holders == 0 {
		delete(o.pages, page.pageKey)
	}
}
