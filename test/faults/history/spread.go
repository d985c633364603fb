package history

import (
	"fmt"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// totals checks each fall of a spread Bar's count. It holds whether a Bar's total has been lowered and the
// counts have yet to follow, since pods that the hub does not know to be available then go at once.
type totals map[string]bool

func (lowered totals) see(s *applications, e Event) (Check, string) {
	if bar, ok := e.Object.(*api.Bar); ok && bar.Spec.Spread != nil && s.bars[bar.Name] != nil {
		if ordered, _ := s.counts(bar.Name, nil); *bar.Spec.Replicas < *s.bars[bar.Name].Spec.Replicas {
			lowered[bar.Name] = true
		} else if bar.Status.ObservedGeneration == bar.Generation && ordered <= *bar.Spec.Replicas {
			lowered[bar.Name] = false
		}
	}
	_, work := s.newSpec(e)
	if work == nil || work.Spec.State != api.StatePresent {
		return "", ""
	}
	name := work.Spec.Source.Name
	_, before := s.counts(name, nil)
	_, after := s.counts(name, work)
	short := every(s.views[name], func(bar *api.Bar) bool { return bar.Spec.Spread != nil && after < *bar.Spec.Replicas })
	if short && after < before && !lowered[name] {
		return Total, fmt.Sprintf("a count fell, and leaves only %d pods available", after)
	}
	return "", ""
}

// counts returns how many pods a Bar's works order, and how many of those are available. instead, if set, replaces one work.
func (s *applications) counts(bar string, instead *api.BarWork) (ordered, available int32) {
	for name, on := range s.sites {
		work := on.works[bar]
		if instead != nil && instead.Namespace == name {
			work = instead
		}
		if work == nil {
			continue
		}
		count := ownWorkload(&work.Spec).Spec.Replicas
		ordered += count
		if d := on.deployment(bar); d != nil {
			available += min(count, d.Status.AvailableReplicas)
		}
	}
	return ordered, available
}

func (on *site) drained() bool { return on.annotations[api.AnnotationDrain] == "true" }

// lackOfShare says how a cluster differs from its share. Tests give all clusters the same weight.
func (s *applications) lackOfShare(on *site, bar *api.Bar) string {
	if bar.Spec.Spread == nil {
		return ""
	}
	var open int32
	for _, other := range s.sites {
		if other.selectedBy(bar) && !other.drained() {
			open++
		}
	}
	total := *bar.Spec.Replicas
	least, most := total/open, (total+open-1)/open
	if on.drained() {
		least, most = 0, 0
	}
	ordered, available := s.counts(bar.Name, nil)
	if runs := shapeOf(on.deployment(bar.Name)).replicas; runs < least || runs > most || ordered != total || available != total {
		return fmt.Sprintf("runs %d, and the fleet has %d available of %d ordered, for a total of %d", runs, available, ordered, total)
	}
	return ""
}
