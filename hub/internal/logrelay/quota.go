package logrelay

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// The limits of one namespace.
const (
	// maxOpen is how many requests may await an answer, and maxOpenOnCluster how many of one agent.
	maxOpen          = 20
	maxOpenOnCluster = 4
	// perSecond is how many are passed on each second, after a burst of maxOpen.
	perSecond = 5
)

// ticket is a request's place among the open ones of its namespace.
type ticket struct {
	// uid tells the request from a later one of the same name.
	uid     types.UID
	cluster string
	// due is when it may be passed on.
	due time.Time
}

// relayed names the LogRequest that is made for it.
func (t ticket) relayed() types.NamespacedName {
	return types.NamespacedName{Namespace: t.cluster, Name: "relay-" + string(t.uid)}
}

// quota keeps each namespace within its limits. It is safe for concurrent use.
type quota struct {
	mu      sync.Mutex
	tenants map[string]tenant
}

type tenant struct {
	open map[string]ticket
	pace *rate.Limiter
}

// find returns the ticket that was given out under a request's name.
func (q *quota) find(request types.NamespacedName) (ticket, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	held, found := q.tenants[request.Namespace].open[request.Name]
	return held, found
}

// take gives a request a ticket, or says which limit its namespace is at.
func (q *quota) take(request *api.PodLogRequest, now time.Time) (ticket, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	t, cluster := q.tenant(request.Namespace, now), request.Spec.Cluster
	onCluster := 0
	for _, other := range t.open {
		if other.cluster == cluster {
			onCluster++
		}
	}
	switch {
	case len(t.open) >= maxOpen:
		return ticket{}, fmt.Errorf("namespace %s has %d logs open, which is its limit: close one", request.Namespace, maxOpen)
	case onCluster >= maxOpenOnCluster:
		return ticket{}, fmt.Errorf("namespace %s has %d logs open on this cluster, which is its limit: close one",
			request.Namespace, maxOpenOnCluster)
	case t.pace.TokensAt(now) <= -maxOpen:
		// A request that is deleted while it waits has used its turn. Without this, enough of them would put the next off for hours.
		return ticket{}, fmt.Errorf("namespace %s asks for more than %d pages a second, which is its limit: ask again",
			request.Namespace, perSecond)
	}
	delay := t.pace.ReserveN(now, 1).DelayFrom(now)
	t.open[request.Name] = ticket{uid: request.UID, cluster: cluster, due: now.Add(delay)}
	return t.open[request.Name], nil
}

// release takes a request's ticket back.
func (q *quota) release(request types.NamespacedName) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.tenants[request.Namespace].open, request.Name)
}

// tenant returns what a namespace has used. With each new one it forgets those that have all of their allowance.
func (q *quota) tenant(namespace string, now time.Time) tenant {
	if t, found := q.tenants[namespace]; found {
		return t
	}
	if q.tenants == nil {
		q.tenants = map[string]tenant{}
	}
	maps.DeleteFunc(q.tenants, func(_ string, t tenant) bool { return len(t.open) == 0 && t.pace.TokensAt(now) >= maxOpen })
	q.tenants[namespace] = tenant{open: map[string]ticket{}, pace: rate.NewLimiter(perSecond, maxOpen)}
	return q.tenants[namespace]
}
