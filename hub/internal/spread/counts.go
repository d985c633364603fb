package spread

import (
	"slices"
)

// This file decides what each cluster should run, and moves it there: up at once, and down only on proof.

// aim sets the targets. Clusters that are recovering count only if the others have no room.
func (d *decider) aim() {
	d.Status.Unplaced = d.place(false)
	if d.Status.Unplaced > 0 {
		d.placeAsLastResort()
	}
	for _, m := range d.members {
		if m.entry.Lost && !m.Drained {
			m.target = max(m.target, m.entry.Share) // It shows its health on its own share.
		}
	}
}

// placeAsLastResort adds to the targets, and takes from none. A full cluster that lost its pending pods here
// would seem to have room, and be given them again.
func (d *decider) placeAsLastResort() {
	before := make([]int32, len(d.members))
	for i, m := range d.members {
		before[i] = m.target
	}
	d.Status.Unplaced = d.place(true)
	for i, m := range d.members {
		m.target = max(m.target, before[i])
	}
}

// place sets the targets, and returns how many replicas have no place. A full cluster keeps the target that
// it could not meet: its pending pods show when it has room again, and ask its autoscaler for a node.
func (d *decider) place(lastResort bool) int32 {
	spilled := map[*member]bool{}
	for {
		parts := d.divide(func(m *member) int32 {
			if spilled[m] {
				return m.entry.Fits
			}
			return m.limit(lastResort)
		})
		before := len(spilled)
		for i, m := range d.members {
			if spilled[m] {
				continue
			}
			if m.target = parts[i]; m.full && m.target > m.entry.Fits {
				spilled[m] = true
			}
		}
		if len(spilled) == before {
			return max(0, d.needed()-sum(parts))
		}
	}
}

// limit returns the most replicas that a cluster can be relied on for.
func (m *member) limit(lastResort bool) int32 {
	switch {
	case m.Drained, m.Link == Never, m.Held && !m.Holds:
		return 0
	case m.entry.Lost && (m.Link != Up || !lastResort):
		return 0
	case m.fixed():
		return m.ordered()
	}
	return NoMax
}

// raise gives each cluster what it lacks of its target. One that is fixed keeps its order, since it may be serving.
func (d *decider) raise() {
	for _, m := range d.members {
		switch {
		case m.fixed(), m.Holds && d.in.Frozen:
			m.entry.Wanted = m.ordered()
		case m.Holds:
			m.entry.Wanted = max(m.Count, m.target)
		default:
			m.entry.Wanted = m.target
		}
	}
}

// lower takes counts towards their targets, as far as the pods that stay are proven to cover the total.
func (d *decider) lower() {
	spare, unproven := -d.needed(), false
	for _, m := range d.members {
		spare += d.proven(m)
		unproven = unproven || d.proven(m) < m.available()
	}
	if unproven {
		d.awaitHeartbeat()
	}
	covered := spare >= 0
	d.Covered = covered && d.Status.Shortfall == 0
	shrinking := d.in.Total < d.in.Before.Total || d.in.Before.Shrinking
	for _, m := range d.drainedFirst() {
		if m.fixed() || !m.Holds || m.Count <= m.target {
			continue
		}
		// Kubernetes ends the pods that are not available first.
		switch proven := d.proven(m); {
		case d.in.Frozen:
		case covered:
			m.entry.Wanted = max(m.target, proven-spare)
			spare -= max(0, proven-m.entry.Wanted)
		case shrinking && m.Pods != nil:
			m.entry.Wanted = max(m.target, m.available()) // A person has asked for fewer, and these serve nobody.
		}
		d.Status.Shrinking = d.Status.Shrinking || shrinking && m.Count > max(m.target, m.available())
	}
}

// available returns how many of the pods that a cluster is to keep it has reported as available.
func (m *member) available() int32 {
	if m.Link != Up || m.Pods == nil {
		return 0
	}
	return min(m.Pods.Available, m.Count)
}

// proven is available, if a heartbeat has lately confirmed it. Silence takes a while to show.
func (d *decider) proven(m *member) int32 {
	switch {
	case d.in.Foresee && m.Link == Up && m.full:
		return min(m.entry.Wanted, m.entry.Fits)
	case d.in.Foresee && m.Link == Up && (m.Holds || !m.Held):
		return m.entry.Wanted
	case d.in.Now.Sub(m.Heard) > d.overdue():
		return 0
	}
	return m.available()
}

func (d *decider) drainedFirst() []*member {
	drained := slices.DeleteFunc(slices.Clone(d.members), func(m *member) bool { return !m.Drained })
	return append(drained, slices.DeleteFunc(slices.Clone(d.members), func(m *member) bool { return m.Drained })...)
}
