package delivery

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// checkCycle stalls a Bar that depends on itself, directly or not.
func (p *Plan) checkCycle() {
	if cycle := p.Siblings.path(p.Bar, p.Bar.Name, sets.New[string]()); cycle != nil && !p.stalled() {
		p.Stall = cause(api.ReasonDependencyCycle, "the Bars depend on each other in a circle (%s): take one out of its spec.dependsOn",
			strings.Join(cycle, " -> "))
	}
}

// dependenciesMet holds a change until the Bars that it depends on are healthy on the cluster.
func dependenciesMet(p *Plan, s *Slot, intent Intent) Hold {
	unmet := p.unmet(s, intent)
	if len(unmet) == 0 {
		return Hold{}
	}
	return Hold{Reason: api.ReasonAwaitingDependency, Message: "waiting for " + p.chain(unmet[0], s.Cluster, sets.New(p.Bar.Name))}
}

// unmet returns the dependencies that an intent must wait for. The spec's versions are about the spec's revision,
// so an earlier one, as a cluster gets that joins in mid-rollout, takes any.
func (p *Plan) unmet(s *Slot, intent Intent) []api.Dependency {
	changes := takesTurn(intent) || intent.Why == Scale && p.startsEnforcing(s)
	if !changes || p.Siblings == nil || p.Bar.Spec.RemediationAction == api.Inform {
		return nil
	}
	var unmet []api.Dependency
	for _, d := range p.Bar.Spec.DependsOn {
		if intent.Revision != p.state.SpecRevision {
			d.Version = ""
		}
		if p.lack(d, s.Cluster) != "" {
			unmet = append(unmet, d)
		}
	}
	return unmet
}

// lack completes a sentence on why a dependency is not met on a cluster. It returns "" if it is met.
func (p *Plan) lack(d api.Dependency, c *targets.Cluster) string {
	other := p.Siblings[d.Name]
	switch {
	case other == nil:
		return "does not exist: create that Bar, or correct spec.dependsOn"
	case other.DeletionTimestamp != nil:
		return "is being deleted"
	}
	there := Slot{Cluster: c, Has: other.Works[c.Name]}
	if !there.holdsBar() {
		return "has not been sent to the cluster"
	}
	version := there.note(api.AnnotationBarVersion)
	switch row := summary.Assess(c, there.Has, there.revision()); {
	case d.Version != "" && version == "":
		return "has no spec.version there"
	case d.Version != "" && version != d.Version:
		return "is at version " + text.Line(version) + " there"
	case d.Version != "" && there.late():
		return "waits for its window"
	case row.Compliance == api.NonCompliant:
		return "is failing there with " + row.Reason
	case there.askedForChecks(other.Spec.Rollout) && there.verdict().Outcome == api.CheckFailed:
		return "has failed a check there"
	case !row.Healthy:
		return "is not healthy there yet"
	case d.Version != "" && there.askedForChecks(other.Spec.Rollout) && there.verdict().Outcome != api.CheckPassed:
		return "has yet to pass its checks there" // A rollback may still take that version away.
	}
	return ""
}

// standstill completes a sentence on why a sibling's spec goes nowhere until a person acts. It is "" if it does go on.
func (s *Sibling) standstill() string {
	if stall := meta.FindStatusCondition(s.Status.Conditions, api.ConditionStalled); stall != nil && stall.Status == metav1.ConditionTrue {
		return "is stalled as " + stall.Reason
	}
	if rollout.Blocked(&s.Status.Rollout.RolloutState) {
		return "whose rollout has failed or been undone"
	}
	return ""
}

// chain names a dependency that is not met on a cluster, and follows what that one waits for in turn.
func (p *Plan) chain(d api.Dependency, c *targets.Cluster, seen sets.Set[string]) string {
	name := d.Name
	if d.Version != "" {
		name += " at version " + text.Line(d.Version)
	}
	seen.Insert(d.Name)
	if other := p.Siblings[d.Name]; other != nil && other.awaitsSpec(c) {
		if why := other.standstill(); why != "" {
			return fmt.Sprintf("%s, which %s, and %s", name, p.lack(d, c), why)
		}
		for _, next := range other.Spec.DependsOn {
			if !seen.Has(next.Name) && p.lack(next, c) != "" {
				return name + ", which waits for " + p.chain(next, c, seen)
			}
		}
	}
	return name + ", which " + p.lack(d, c)
}

// awaitsSpec reports whether a cluster has yet to be sent a sibling's spec, as far as its version tells.
func (s *Sibling) awaitsSpec(c *targets.Cluster) bool {
	there := Slot{Has: s.Works[c.Name]}
	return s.DeletionTimestamp == nil && (!there.holdsBar() || there.note(api.AnnotationBarVersion) != s.Spec.Version)
}

// dependencyStatuses counts, for each dependency, the clusters that are heard from and wait for it.
func (p *Plan) dependencyStatuses() []api.DependencyStatus {
	if p.Siblings == nil {
		return p.Bar.Status.Dependencies
	}
	var all []api.DependencyStatus
	for _, d := range p.Bar.Spec.DependsOn {
		all = append(all, api.DependencyStatus{Dependency: d})
		if p.Siblings[d.Name] == nil && d.Name != p.Bar.Name {
			all[len(all)-1].Message = d.Name + ", which " + p.lack(d, nil)
		}
	}
	for i := range p.Slots {
		s := &p.Slots[i]
		if s.Hold.Check != CheckDependencies || !s.Connected {
			continue
		}
		for _, d := range p.unmet(s, s.Wants) {
			status := &all[slices.IndexFunc(all, func(status api.DependencyStatus) bool { return status.Name == d.Name })]
			if status.Waiting++; status.Waiting == 1 {
				status.Message = text.Message(p.chain(d, s.Cluster, sets.New(p.Bar.Name)))
			}
			if len(status.Clusters) < summary.MaxNames {
				status.Clusters = append(status.Clusters, s.Name)
			}
		}
	}
	return all
}

// waitForDependencies returns what a Bar waits for if its rollout waits for nothing else. It tells of the first cause.
func (p *Plan) waitForDependencies() summary.Cause {
	var names []string
	var first Hold
	for i := range p.Slots {
		s := &p.Slots[i]
		if s.Hold.Reason == api.ReasonAwaitingDependency && s.Connected && (names == nil || s.Hold.Message == first.Message) {
			names, first = append(names, s.Name), s.Hold
		}
	}
	if len(names) == 0 || p.Rollout.Reason != "" {
		return summary.Cause{}
	}
	return cause(api.ReasonAwaitingDependency, "on %s: %s", text.Names(names), first.Message)
}

// missingDependencyNotice tells of the dependencies that do not exist, even if no change waits for them yet.
func (p *Plan) missingDependencyNotice() string {
	var missing []string
	for _, d := range p.Bar.Spec.DependsOn {
		if p.Siblings != nil && p.Siblings[d.Name] == nil && d.Name != p.Bar.Name {
			missing = append(missing, d.Name)
		}
	}
	if len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf("namespace %s has no Bar %s, and changes wait until it does: create it, or correct spec.dependsOn",
		p.Bar.Namespace, text.Names(missing))
}

// lostVersionNotice tells of clusters that run the spec beside another version than it depends on, as after a rollback of that.
func (p *Plan) lostVersionNotice() string {
	for _, d := range p.Bar.Spec.DependsOn {
		other := p.Siblings[d.Name]
		if other == nil || d.Version == "" {
			continue
		}
		var names []string
		for i := range p.Slots {
			s := &p.Slots[i]
			there := Slot{Has: other.Works[s.Name]}
			if s.revision() == p.state.SpecRevision && there.holdsBar() && there.note(api.AnnotationBarVersion) != d.Version {
				names = append(names, s.Name)
			}
		}
		if len(names) > 0 {
			return fmt.Sprintf("on %s the Bar runs beside another version of %s than %s: bring that back, undo this Bar, or correct spec.dependsOn",
				text.Names(names), d.Name, text.Line(d.Version))
		}
	}
	return ""
}
