package spread

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// This file decides which clusters are lost, and which are full.

const (
	defaultFailoverAfter = 2 * time.Minute
	defaultFailbackAfter = 5 * time.Minute
	// maxDoublings bounds how often the wait for a failback doubles.
	maxDoublings = 5
	// forgetAfter is for how many of those waits a cluster must last before its losses are forgotten.
	forgetAfter = 12
	// spillAfter is how long pods may find no node before others take their place. Those beside them start meanwhile.
	spillAfter = 30 * time.Second
)

func (d *decider) failoverAfter() time.Duration {
	return cmp.Or(d.in.Spec.FailoverAfter, &metav1.Duration{Duration: defaultFailoverAfter}).Duration
}

func (d *decider) failbackAfter(losses int32) time.Duration {
	first := cmp.Or(d.in.Spec.FailbackAfter, &metav1.Duration{Duration: defaultFailbackAfter}).Duration
	return first << min(max(losses-1, 0), maxDoublings)
}

// followLink takes a cluster from silent to lost, and by way of recovering back.
func (d *decider) followLink(m *member) {
	e := &m.entry
	e.Lost, e.Losses, e.HealthySince = m.before.Lost, m.before.Losses, m.before.HealthySince
	switch {
	case m.Link == Up && e.Lost:
		d.recover(m)
	case m.Link == Up && e.HealthySince != nil:
		if d.reached(e.HealthySince.Add(forgetAfter * d.failbackAfter(e.Losses))) {
			e.Losses, e.HealthySince = 0, nil
		}
	case m.Link != Down:
	case e.Lost && e.HealthySince != nil:
		e.Losses, e.HealthySince = e.Losses+1, nil
	case !e.Lost && m.ordered() > 0 && d.silentForLong(m):
		e.Lost, e.Losses, e.HealthySince = true, e.Losses+1, nil
	}
}

// recover ends a loss once the cluster has been healthy for long enough. A change that is on its way stops no clock.
func (d *decider) recover(m *member) {
	e := &m.entry
	healthy := m.Healthy || m.Unschedulable && m.available() >= e.Share // It may lack room for other clusters' replicas.
	if healthy {
		e.HealthySince = cmp.Or(e.HealthySince, stamp(d.in.Now))
	} else if m.Failing {
		e.HealthySince = nil
	}
	if e.HealthySince == nil {
		return
	}
	if due := e.HealthySince.Add(d.failbackAfter(e.Losses)); !d.reached(due) {
		e.Until = stamp(due)
	} else if healthy {
		e.Lost = false
	}
}

// silentForLong reports whether a cluster has been silent for failoverAfter, while the hub could hear others.
func (d *decider) silentForLong(m *member) bool {
	if d.in.Foresee { // Only the hub hears heartbeats.
		m.doubted, m.entry.Until = m.before.Reason == api.ShareDoubted, m.before.Until
		return false
	}
	since, vouched := d.blamedSince(m)
	if m.doubted = !vouched; m.doubted {
		return false
	}
	due := slices.MaxFunc([]time.Time{since.Add(d.failoverAfter()), d.in.Calm}, time.Time.Compare)
	if d.reached(due) {
		return true
	}
	m.entry.Until = stamp(due)
	return false
}

// blamedSince returns from when a silence is the cluster's own. That takes witnesses: of the clusters that
// were there when it began, half must have been heard from since. It returns false if too few have.
func (d *decider) blamedSince(m *member) (time.Time, bool) {
	began, peers := d.lastHeard(m.Pulse), 0
	earlier := began.Add(-d.overdue())
	if m.Heard.IsZero() {
		earlier = earlier.Add(-d.in.Timeout) // A restart may have put off the verdict that began goes by.
	}
	var witnesses []time.Time
	for _, p := range d.fleet() {
		if p.Link == Never || p.Link == Down && d.lastHeard(p).Before(earlier) {
			continue
		}
		peers++
		// Only a heartbeat that this hub has heard makes a witness. That of lastHeard may be too late.
		switch later := p.Heard.After(began.Add(d.overdue())); {
		case later && p.Link == Up && p.Since.After(began):
			witnesses = append(witnesses, p.Since) // It was away too. The cluster gets its time to follow.
		case later:
			witnesses = append(witnesses, began)
		case p.Link == Up:
			d.awaitHeartbeat()
		}
	}
	quorum := max(1, (peers+1)/2)
	if len(witnesses) < quorum {
		return time.Time{}, false
	}
	slices.SortFunc(witnesses, time.Time.Compare)
	return witnesses[quorum-1], true
}

// lastHeard returns an agent's last heartbeat. For one that fell silent before the hub started, it goes by when that showed.
func (d *decider) lastHeard(p Pulse) time.Time {
	if p.Heard.IsZero() && p.Link == Down {
		return p.Since.Add(-d.in.Timeout)
	}
	return p.Heard
}

// followRoom notes how many pods a cluster has room for, while some find no node. Pods that crash change nothing.
func (d *decider) followRoom(m *member) {
	e := &m.entry
	e.FullSince, e.Fits = m.before.FullSince, m.before.Fits
	switch {
	case m.Link != Up, m.Pods == nil:
	case m.Pods.Available >= m.Count:
		e.FullSince, e.Fits = nil, 0
	case m.Unschedulable:
		e.FullSince, e.Fits = cmp.Or(e.FullSince, stamp(d.in.Now)), m.Pods.Available
	case e.FullSince != nil && d.in.Now.Before(d.spillAt(m)):
		e.FullSince, e.Fits = nil, 0
	case e.FullSince != nil:
		e.Fits = max(e.Fits, m.Pods.Available)
	}
	if m.full = e.FullSince != nil && d.reached(d.spillAt(m)); e.FullSince != nil && !m.full && e.Until == nil {
		e.Until = stamp(d.spillAt(m))
	}
}

func (d *decider) spillAt(m *member) time.Time {
	return m.entry.FullSince.Add(min(spillAfter, d.failoverAfter()))
}
