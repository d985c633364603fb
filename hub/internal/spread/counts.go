package spread

import (
	"slices"
)

// This file decides what each cluster should run, and moves it there: up at once, and down only on proof.

// aim sets the targets.
func (d *decider) aim() {
	d.Status.Unplaced = d.place(func(*member) bool { return false })
	if slices.ContainsFunc(d.members, (*member).recovering) {
		d.placeWithRecovering()
	}
	for _, m := range d.members {
		if m.entry.Lost && !m.Drained {
			m.target = max(m.target, m.entry.Share) // It shows its health on its own share.
		}
	}
}

// placeWithRecovering counts the recovering clusters in: those that are healthy, or all if the others lack room.
// The others keep what they have taken over.
func (d *decider) placeWithRecovering() {
	healthy := func(m *member) bool { return m.entry.HealthySince != nil }
	kept := make([]int32, len(d.members))
	for i, m := range d.members {
		kept[i] = min(m.Count, m.target)
		if m.recovering() && !healthy(m) && !m.Drained {
			kept[i] = min(m.Count, m.claim.Max, d.in.Total) // Without its failing pods it would seem healthy, and get them again.
		}
	}
	if d.Status.Unplaced = d.place(healthy); d.Status.Unplaced > 0 {
		d.Status.Unplaced = d.place(func(*member) bool { return true })
	}
	for i, m := range d.members {
		m.target = max(m.target, kept[i])
	}
}

func (m *member) recovering() bool { return m.entry.Lost && m.Link == Up }

// place sets the targets, and returns how many replicas have no place. A full cluster keeps the target that
// it could not meet: its pending pods show when it has room again, and ask its autoscaler for a node.
// trusted picks the recovering clusters that count.
func (d *decider) place(trusted func(*member) bool) int32 {
	spilled := map[*member]bool{}
	for {
		parts := d.divide(func(m *member) int32 {
			if spilled[m] {
				return m.entry.Fits
			}
			return m.limit(trusted(m))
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
func (m *member) limit(trusted bool) int32 {
	switch {
	case m.Drained, m.Link == Never, m.Held && !m.Holds:
		return 0
	case m.entry.Lost && (m.Link != Up || !trusted):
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
		proven, free := d.proven(m), m.expendable(d.proven(m))
		switch {
		case d.in.Frozen:
		case covered && proven <= spare:
			m.entry.Wanted = m.target
		case covered:
			m.entry.Wanted = max(m.target, m.Count-free-spare)
		case shrinking && m.Pods != nil:
			m.entry.Wanted = max(m.target, m.Count-m.expendable(m.available())) // A person has asked for fewer, and these serve nobody.
		}
		spare -= min(proven, max(0, m.Count-free-m.entry.Wanted))
		d.Status.Shrinking = d.Status.Shrinking || shrinking && m.Count > max(m.target, m.available())
	}
}

// expendable returns by how much a count can fall and end none of some available pods. Kubernetes ends
// the others first, but only within one ReplicaSet. In the middle of an update it may end any.
func (m *member) expendable(available int32) int32 {
	if available > 0 && m.Pods != nil && m.Pods.Updated < m.Pods.Desired {
		return 0
	}
	return max(0, m.Count-available)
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
