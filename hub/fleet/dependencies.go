package fleet

import (
	"cmp"
	"fmt"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Dependency is one of spec.dependsOn, with the clusters that wait for it.
type Dependency struct {
	api.DependencyStatus `json:",inline"`
	// Unknown is true if it cannot be told which clusters wait: the status is about an earlier spec, or is stale.
	Unknown bool `json:"unknown,omitempty"`
}

func newDependencies(bar *api.Bar) []Dependency {
	var all []Dependency
	for _, wanted := range bar.Spec.DependsOn {
		d := Dependency{DependencyStatus: api.DependencyStatus{Dependency: wanted}, Unknown: true}
		i := slices.IndexFunc(bar.Status.Dependencies, func(s api.DependencyStatus) bool { return s.Dependency == wanted })
		if i >= 0 && observedReady(bar) != nil {
			d = Dependency{DependencyStatus: bar.Status.Dependencies[i]}
		}
		all = append(all, d)
	}
	return all
}

func (b *Bar) doubtDependencies() {
	for i := range b.Dependencies {
		b.Dependencies[i] = Dependency{DependencyStatus: api.DependencyStatus{Dependency: b.Dependencies[i].Dependency}, Unknown: true}
	}
}

// A reader of one Bar does not have the BarWorks of the others, so it cannot repeat the holds that they cause.
// It would give such a cluster the hold that comes next in the plan. What follows corrects that by the Bar's status.

// placeDependencyWaits marks the targets that wait for another Bar, beyond those that the status names.
func (e *evidence) placeDependencyWaits(marks Marks) {
	p := problemOf(e.bar, api.ReasonAwaitingDependency)
	p.Count, p.Message = max(p.Count, countsOf(e.bar).AwaitingDependency), cmp.Or(p.Message, "waiting for another Bar")
	if int(p.Count) <= len(p.Clusters) {
		return
	}
	var possible []string
	var counted int32
	for name, c := range e.clusters {
		mark, marked := marks[name]
		if !marked && e.works[name] == nil {
			continue
		}
		if slot := slotOf(e.bar, c, e.works[name], mark); slot.Counted() {
			counted++
		}
		if mayBeUnnamed(e.bar, name, p) && e.mayAwaitDependency(name, mark) {
			possible = append(possible, name)
		}
	}
	if counted == total(e.bar) && e.placeAll(marks, possible, p) {
		return
	}
	for _, name := range possible {
		if marks[name].Reason != "" {
			marks[name] = Notice{api.ReasonWaiting, amongUnnamed(p.Reason)}
		}
	}
}

// mayAwaitDependency is true of every cluster whose row the hub can give the reason AwaitingDependency.
func (e *evidence) mayAwaitDependency(name string, mark Notice) bool {
	c, w := e.clusters[name], e.works[name]
	heldLater := slices.Contains([]string{api.ReasonWaiting, api.ReasonAwaitingWindow, api.ReasonUnknownTimeZone}, mark.Reason)
	if !c.HasAddon || !c.Connected || mark.Reason != "" && !heldLater {
		return false
	}
	if !e.holds(name) {
		return w == nil || heldLater
	}
	switch own := newRow(e.bar, c, w, Notice{}); own.Compliance {
	case api.NonCompliant:
		return false
	case api.Compliant:
		return heldLater && e.bar.Status.Withheld > 0
	default:
		return heldLater || own.Revision != e.bar.Status.Rollout.Revision || own.SentRevision != ""
	}
}

// placeDependentWaits marks the deselected clusters that keep the Bar for one that depends on it.
func (e *evidence) placeDependentWaits(marks Marks) {
	p := problemOf(e.bar, api.ReasonAwaitingDependents)
	if p.Count == 0 {
		return
	}
	var possible []string
	for name, mark := range marks {
		switch {
		case mark.Reason != api.ReasonDeselected:
		case slices.Contains(p.Clusters, name):
			marks[name] = Notice{p.Reason, messageFor(name, p)}
		case mayBeUnnamed(e.bar, name, p):
			possible = append(possible, name)
		}
	}
	if !e.placeAll(marks, possible, p) {
		for _, name := range possible {
			marks[name] = Notice{api.ReasonDeselected, "no longer selected; " + amongUnnamed(p.Reason)}
		}
	}
}

// placeAll gives a problem to the clusters that may be its unnamed ones, if they are just as many. It reports whether it did.
func (e *evidence) placeAll(marks Marks, possible []string, p api.Problem) bool {
	if len(possible) != int(p.Count)-len(p.Clusters) || observedReady(e.bar) == nil {
		return false
	}
	for _, name := range possible {
		marks[name] = Notice{p.Reason, messageFor(name, p)}
	}
	return true
}

// mayBeUnnamed reports whether a cluster can be among those that a problem counts and does not name.
func mayBeUnnamed(bar *api.Bar, cluster string, p api.Problem) bool {
	namesIt := func(other api.Problem) bool { return slices.Contains(other.Clusters, cluster) }
	return int(p.Count) > len(p.Clusters) && cluster > lastNamed(bar, p.Reason) && !slices.ContainsFunc(bar.Status.Problems, namesIt)
}

// problemOf returns a Bar's problem with a reason. If it has none, the count is zero.
func problemOf(bar *api.Bar, reason string) api.Problem {
	if i := slices.IndexFunc(bar.Status.Problems, func(p api.Problem) bool { return p.Reason == reason }); i >= 0 {
		return bar.Status.Problems[i]
	}
	return api.Problem{Reason: reason}
}

func amongUnnamed(reason string) string {
	return fmt.Sprintf("it may be among the unnamed clusters with %s", reason)
}
