package delivery

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// dependents returns, in name order, the siblings that must leave a cluster before a Bar does. In a cycle none can.
func (s Siblings) dependents(bar *api.Bar) []*Sibling {
	var all []*Sibling
	for _, name := range slices.Sorted(maps.Keys(s)) {
		other := s[name]
		abandoned := other.DeletionTimestamp != nil && !slices.Contains(other.Finalizers, api.Finalizer)
		if DependsOn(other.Bar, bar.Name) && !abandoned && s.path(bar, name, sets.New[string]()) == nil {
			all = append(all, other)
		}
	}
	return all
}

// firstOn returns the first of some dependents that is still on a cluster, or nil. An order that waits for
// a silent cluster does not count: the agent carries out the orders that it finds in sequence.
func firstOn(dependents []*Sibling, c *targets.Cluster) *Sibling {
	for _, dependent := range dependents {
		w := dependent.Works[c.Name]
		if w == nil || w.Spec.RemediationAction == api.Inform {
			continue
		}
		answered := work.Answered(w, api.OutcomeRemoved) || work.Answered(w, api.OutcomeRefused)
		if w.Spec.State == api.StatePresent || c.Connected && !answered {
			return dependent
		}
	}
	return nil
}

// dependentsGone takes a Bar off a cluster only after those that depend on it.
func dependentsGone(p *Plan, s *Slot, _ Intent) Hold {
	if p.order(s) != api.StateDeleted {
		return Hold{}
	}
	dependent := firstOn(p.dependents(), s.Cluster)
	if dependent == nil {
		return Hold{}
	}
	return Hold{
		Reason: api.ReasonAwaitingDependents,
		Message: fmt.Sprintf("no longer selected, but kept for %s, which depends on it: to remove it now, run `barkeep prune %s`",
			dependent.Name, text.BarArgs(p.Bar.Namespace, p.Bar.Name)),
		Prunable: true,
	}
}

// dependsOn returns the note that goes with a Bar's orders.
func dependsOn(bar *api.Bar) string {
	names := make([]string, len(bar.Spec.DependsOn))
	for i, d := range bar.Spec.DependsOn {
		names[i] = d.Name
	}
	return strings.Join(names, ",")
}

// Deletion is all that decides the next orders of a Bar that is being deleted.
type Deletion struct {
	Bar      *api.Bar
	Policy   api.RemovalPolicy
	Works    work.Set
	Siblings Siblings
	Clusters map[string]*targets.Cluster
	Now      time.Time
	// Grace is how long after the Bar a dependent may be deleted, and still go first.
	Grace time.Duration
}

// Withdrawal is the next step of a Deletion.
type Withdrawal struct {
	Changes work.Changes
	// Waits says which dependents hold some orders back, if any do.
	Waits string
	// Next is when to look again even if nothing happens, or zero.
	Next time.Time
}

// Withdraw orders the Bar away from each cluster that no dependent is on. Bars that are deleted together are
// deleted one after another, so it also waits a while for the dependents that have not been.
func (d *Deletion) Withdraw() Withdrawal {
	graceEnd := d.Bar.DeletionTimestamp.Add(d.Grace)
	dependents := slices.DeleteFunc(d.Siblings.dependents(d.Bar), func(s *Sibling) bool {
		return s.DeletionTimestamp == nil && !d.Now.Before(graceEnd)
	})
	out := Withdrawal{Changes: d.Works.Withdraw(d.Policy)}
	leaving, staying := sets.New[string](), sets.New[string]()
	for name, change := range out.Changes {
		if change.SetState != api.StateDeleted {
			continue
		}
		switch dependent := firstOn(dependents, cmp.Or(d.Clusters[name], &targets.Cluster{Name: name})); {
		case dependent == nil:
			change.DependsOn = dependsOn(d.Bar)
			out.Changes[name] = change
			continue
		case dependent.DeletionTimestamp == nil:
			staying.Insert(dependent.Name)
		default:
			leaving.Insert(dependent.Name)
		}
		delete(out.Changes, name)
	}
	if staying.Len() > 0 {
		out.Next = graceEnd
		out.Waits = fmt.Sprintf("it stays until %s for what depends on it (%s): delete that too, or set spec.deletionPolicy to Keep",
			graceEnd.UTC().Format(time.RFC3339), text.Names(sets.List(staying)))
	} else if leaving.Len() > 0 {
		out.Waits = "what depends on it goes first: " + text.Names(sets.List(leaving))
	}
	return out
}
