package queue

import (
	"slices"
	"sort"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// turns is the order in which due requests start. Of the tenants that are within their share, the
// one whose next request has the highest priority goes first, and equals take turns.
//
// It implements workqueue.Queue, so it is never given a request that it holds or that is in progress.
type turns struct {
	share  int
	tenant func(reconcile.Request) string

	mu      sync.Mutex
	stopped bool
	// due and inProgress hold priorities. A request that is added while in progress is in both.
	due, inProgress map[reconcile.Request]int
	// lanes has an entry for each tenant with a request that waits or is in progress.
	lanes map[string]*lane
	// line holds the lanes that can start a request. The one that has waited longest is first.
	line []*lane
}

// lane is one tenant's requests.
type lane struct {
	// waiting is ordered by falling priority, and then by arrival.
	waiting []reconcile.Request
	busy    int
	inLine  bool
}

func newTurns(share int, tenant func(reconcile.Request) string) *turns {
	return &turns{
		share:      share,
		tenant:     tenant,
		due:        map[reconcile.Request]int{},
		inProgress: map[reconcile.Request]int{},
		lanes:      map[string]*lane{},
	}
}

// expect records the priority of a request that is about to be added to the work queue.
func (t *turns) expect(request reconcile.Request, priority int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.due[request] = priority
}

// raise reports whether a request is due, and if so gives it at least the priority.
func (t *turns) raise(request reconcile.Request, priority int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	current, isDue := t.due[request]
	if !isDue || priority <= current {
		return isDue
	}
	t.due[request] = priority
	if l := t.lanes[t.tenant(request)]; l != nil {
		if i := slices.Index(l.waiting, request); i >= 0 {
			l.waiting = slices.Delete(l.waiting, i, i+1)
			t.insert(l, request)
		}
	}
	return true
}

// Touch does nothing: a request that is added again keeps its place, unless raise moves it.
func (*turns) Touch(reconcile.Request) {}

// Push puts a request in its tenant's lane.
func (t *turns) Push(request reconcile.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	tenant := t.tenant(request)
	l := t.lanes[tenant]
	if l == nil {
		l = &lane{}
		t.lanes[tenant] = l
	}
	t.insert(l, request)
	t.lineUp(l)
}

// Len returns how many tenants can start a request. The work queue's Get blocks while that is zero.
func (t *turns) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped {
		return 0
	}
	return len(t.line)
}

// Pop starts the next request, and sends its tenant to the end of the line.
func (t *turns) Pop() reconcile.Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	first := 0
	for i, l := range t.line {
		if t.due[l.waiting[0]] > t.due[t.line[first].waiting[0]] {
			first = i
		}
	}
	l := t.line[first]
	t.line = slices.Delete(t.line, first, first+1)
	l.inLine = false

	request := l.waiting[0]
	l.waiting = l.waiting[1:]
	l.busy++
	t.inProgress[request] = t.due[request]
	delete(t.due, request)
	t.lineUp(l)
	return request
}

// finish gives a request's place back to its tenant.
func (t *turns) finish(request reconcile.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, started := t.inProgress[request]; !started {
		return
	}
	delete(t.inProgress, request)
	tenant := t.tenant(request)
	l := t.lanes[tenant]
	l.busy--
	t.lineUp(l)
	if l.busy == 0 && len(l.waiting) == 0 {
		delete(t.lanes, tenant)
	}
}

func (t *turns) insert(l *lane, request reconcile.Request) {
	priority := t.due[request]
	i := sort.Search(len(l.waiting), func(i int) bool { return t.due[l.waiting[i]] < priority })
	l.waiting = slices.Insert(l.waiting, i, request)
}

// lineUp puts a lane at the end of the line, if it can start a request and is not in line yet.
func (t *turns) lineUp(l *lane) {
	if !l.inLine && len(l.waiting) > 0 && l.busy < t.share {
		l.inLine = true
		t.line = append(t.line, l)
	}
}

func (t *turns) priorityInProgress(request reconcile.Request) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.inProgress[request]
}

func (t *turns) dueCount() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.due)
}

// stop lets no more requests start.
func (t *turns) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopped = true
}
