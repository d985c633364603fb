package spread

import (
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Decide works out each cluster's share, what it should run in view of the others, and how far it may go there now.
func Decide(in Input) Decision {
	d := &decider{in: in, fleet: sync.OnceValue(in.Fleet)}
	d.Status = api.SpreadStatus{Total: in.Total, ClusterCount: int32(len(in.Clusters)), Moves: in.Before.Moves}
	d.share()
	if !in.Inform {
		for _, m := range d.members {
			d.followLink(m)
			d.followRoom(m)
		}
		d.aim()
		d.raise()
		d.lower()
	}
	d.report()
	return d.Decision
}

type decider struct {
	Decision
	in      Input
	fleet   func() []Pulse
	members []*member
}

// member is a cluster in the course of a decision.
type member struct {
	*Cluster
	claim Claim
	// before is its entry in the last status, and entry the next.
	before, entry api.Share
	// target is what it should run. Its entry's Wanted may lag behind that.
	target int32
	// doubted is true if its silence may be the hub's, and full if its pods have found no node for long enough.
	doubted, full bool
}

// ordered returns what the cluster has been told to run. One that has been told nothing will be told its share,
// unless it is drained.
func (m *member) ordered() int32 {
	switch {
	case m.Holds:
		return m.Count
	case m.Drained:
		return 0
	}
	return m.entry.Share
}

// fixed reports whether the cluster keeps its order, whatever it should run.
func (m *member) fixed() bool { return m.Link != Up || m.Held }

// share gives each cluster its share of the total, and sends it there unless a later step knows better.
func (d *decider) share() {
	earlier := map[string]api.Share{}
	for _, entry := range d.in.Before.Clusters {
		earlier[entry.Name] = entry
	}
	claimOf := Claims(d.in.Bar, d.in.Spec)
	for i := range d.in.Clusters {
		c := &d.in.Clusters[i]
		d.members = append(d.members, &member{Cluster: c, claim: claimOf(c.Name, c.Labels), before: earlier[c.Name]})
	}
	shares := d.divide(func(*member) int32 { return NoMax })
	for i, m := range d.members {
		m.entry, m.target = api.Share{Name: m.Name, Share: shares[i], Wanted: shares[i]}, shares[i]
	}
	if len(d.members) > 0 {
		d.Status.Excess, d.Status.Shortfall = max(0, sum(shares)-d.in.Total), max(0, d.in.Total-sum(shares))
		d.Weightless = !slices.ContainsFunc(d.members, func(m *member) bool { return m.claim.Weight > 0 })
	}
}

// divide is Divide, with each member's maximum lowered to a limit.
func (d *decider) divide(limit func(*member) int32) []int32 {
	claims := make([]Claim, len(d.members))
	for i, m := range d.members {
		claims[i] = m.claim
		claims[i].Max = min(m.claim.Max, limit(m))
	}
	return Divide(d.in.Total, claims)
}

// needed returns how many pods must be available: the total, or as much of it as the maximums hold.
func (d *decider) needed() int32 { return d.in.Total - d.Status.Shortfall }

// reached reports whether a time has come, and if not, asks to be woken then.
func (d *decider) reached(t time.Time) bool {
	if !d.in.Now.Before(t) {
		return true
	}
	if d.Next.IsZero() || t.Before(d.Next) {
		d.Next = t
	}
	return false
}

// awaitHeartbeat asks to be woken soon, since a heartbeat wakes no Bar.
func (d *decider) awaitHeartbeat() { d.reached(d.in.Now.Add(max(d.in.Timeout/30, time.Second/4))) }

// overdue returns how long after a heartbeat the next one should have come, with time to spare.
func (d *decider) overdue() time.Duration { return d.in.Timeout / 2 }

// stamp rounds up to the whole second that the API stores, so that storing a time shortens no wait.
func stamp(t time.Time) *metav1.Time {
	return &metav1.Time{Time: t.Add(time.Second - 1).Truncate(time.Second)}
}

func sum(counts []int32) (total int32) {
	for _, n := range counts {
		total += n
	}
	return total
}
