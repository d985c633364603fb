package preview

import (
	"cmp"
	"slices"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/internal/pins"
	"github.com/barkeep-dev/barkeep/hub/internal/window"
	"github.com/barkeep-dev/barkeep/internal/fielddiff"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Timing is when some clusters would be updated.
type Timing struct {
	When When `json:"when"`
	// At is when the window opens or the pin ends, if it does.
	At       time.Time `json:"at,omitzero"`
	Message  string    `json:"message"`
	Clusters []string  `json:"clusters"`
}

// When is what a change waits for.
type When string

// What a change can wait for.
const (
	// Now waits for nothing but its turn in the stages.
	Now         When = "Now"
	InWindow    When = "InWindow"
	AfterFreeze When = "AfterFreeze"
	// Held waits for something else, such as a dependency or the end of a suspension.
	Held   When = "Held"
	Pinned When = "Pinned"
	// Never has a time zone that is unknown.
	Never When = "Never"
)

var whenOrder = []When{Now, InWindow, AfterFreeze, Held, Pinned, Never}

// schedule adds when each cluster would get its change, if the Bar has windows, freezes or pins, or waits for another.
func (e *edit) schedule(out *Bar, plan *delivery.Plan) {
	if !window.Any(&e.after.Spec) && len(e.pins()) == 0 && !slices.ContainsFunc(plan.Slots, awaitsDependency) {
		return
	}
	calendar, sent := window.New(&e.after.Spec, e.now), changed(out.Groups)
	restarting := changed(slices.DeleteFunc(slices.Clone(out.Groups), func(g Group) bool { return !g.RestartsPods }))
	for i := range plan.Slots {
		s := &plan.Slots[i]
		if _, changes := slices.BinarySearch(sent, s.Name); !changes && !awaitsDependency(*s) {
			continue
		}
		_, restarts := slices.BinarySearch(restarting, s.Name)
		// The plan knows no Secret's value, so it holds nothing where only that changes.
		onlySecrets := s.Wants.Why == 0 || s.Wants.Why == delivery.Scale || s.Wants.Why == delivery.Annotate
		state := calendar.For(s.Annotations)
		switch {
		case s.Hold.Reason == api.ReasonPinned && s.Pin != nil:
			out.addTiming(s.Name, whilePinned(*s.Pin))
		case s.Hold.Reason == api.ReasonUnknownTimeZone, s.Hold.Reason == api.ReasonAwaitingWindow && !state.Open:
			out.addTiming(s.Name, e.opening(state))
		case s.Held() && s.Hold.Check != delivery.CheckTurn:
			out.addTiming(s.Name, Timing{When: Held, Message: "not yet: " + s.Hold.Message})
		case s.Pin != nil && (s.Wants.Why == 0 || onlySecrets && restarts):
			out.addTiming(s.Name, unlessUrgent(whilePinned(*s.Pin)))
		case onlySecrets && restarts && !state.Open:
			out.addTiming(s.Name, unlessUrgent(e.opening(state)))
		default:
			out.addTiming(s.Name, e.atOnce())
		}
	}
	out.sortSchedule()
}

// scheduleSample is schedule for a user who may not see the clusters. needsWindow has the groups' clusters
// whose pods would change.
func (e *edit) scheduleSample(out *Bar, needsWindow map[string]bool, moves bool) {
	held := e.pins()
	if !window.Any(&e.after.Spec) && len(held) == 0 {
		return
	}
	state := window.New(&e.after.Spec, e.now).For(nil)
	if state.Err != nil {
		out.notef("%v", state.Err)
	}
	ownZones := slices.ContainsFunc(e.after.Spec.Windows, func(w api.Window) bool { return w.TimeZone == "" })
	for _, cluster := range changed(out.Groups) {
		if moves && slices.ContainsFunc(held, func(pin pins.Pin) bool { return pin.Cluster == cluster }) {
			continue
		}
		switch {
		case e.after.Spec.Suspend:
			out.addTiming(cluster, Timing{When: Held, Message: "not while the Bar is suspended"})
		case !needsWindow[cluster] || e.after.Spec.RemediationAction == api.Inform:
			out.addTiming(cluster, e.atOnce())
		case ownZones:
			out.addTiming(cluster, Timing{When: InWindow,
				Message: "in a window outside any freeze, by a time zone that you may not read"})
		default:
			out.addTiming(cluster, e.opening(state))
		}
	}
	for _, pin := range held {
		if moves && len(out.Groups) > 0 {
			out.addTiming(pin.Cluster, whilePinned(pin))
		}
	}
	out.sortSchedule()
}

// pins returns those that hold after the edit.
func (e *edit) pins() []pins.Pin {
	all, _ := pins.Holding(e.after, e.now) // The plan has stalled at any error.
	return all
}

func (e *edit) atOnce() Timing {
	t := Timing{When: Now, Message: "now"}
	if e.after.Spec.Rollout != nil {
		t.Message += ", as the stages allow"
	}
	if e.mayWaitUnseen() {
		t.Message += ", unless it waits for a dependency"
	}
	return t
}

func (e *edit) opening(state window.State) Timing {
	switch {
	case state.Open:
		return e.atOnce()
	case state.Until.IsZero():
		return Timing{When: Never, Message: "never: " + state.Err.Error()}
	case state.Frozen:
		return Timing{When: AfterFreeze, At: state.Until, Message: "after a freeze, at " + state.When()}
	}
	return Timing{When: InWindow, At: state.Until, Message: "in the next window, at " + state.When()}
}

func whilePinned(pin pins.Pin) Timing {
	return Timing{When: Pinned, At: pin.Until, Message: "not while " + pin.String()}
}

func unlessUrgent(t Timing) Timing {
	t.Message += " (an urgent value of a Secret goes at once)"
	return t
}

func (b *Bar) addTiming(cluster string, t Timing) {
	i := slices.IndexFunc(b.Schedule, func(other Timing) bool { return other.Message == t.Message })
	if i < 0 {
		i, b.Schedule = len(b.Schedule), append(b.Schedule, t)
	}
	b.Schedule[i].Clusters = append(b.Schedule[i].Clusters, cluster)
}

func (b *Bar) sortSchedule() {
	slices.SortStableFunc(b.Schedule, func(x, y Timing) int {
		return cmp.Or(slices.Index(whenOrder, x.When)-slices.Index(whenOrder, y.When), x.At.Compare(y.At))
	})
}

// schedule writes at most maxNames rows of each kind.
func (p *page) schedule(all []Timing) {
	shown, left := map[When]int{}, 0
	for _, t := range all {
		if shown[t.When]++; shown[t.When] > maxNames {
			left += len(t.Clusters)
		} else {
			p.linef(1, "Updates %s %s", list(t.Clusters), t.Message)
		}
	}
	if left > 0 {
		p.linef(1, "Updates %s at other times: %s", text.Count(left, "more cluster"), seeAll)
	}
}

// requests returns the changes to the annotations that decide what the clusters get, and when.
func (e *edit) requests() (changes []fielddiff.Change) {
	value := func(bar *api.Bar, key string) any {
		if bar == nil || bar.Annotations[key] == "" {
			return nil
		}
		return bar.Annotations[key]
	}
	for _, key := range []string{api.AnnotationNow, api.AnnotationPin, api.AnnotationRestart} {
		if before, after := value(e.before, key), value(e.after, key); before != after {
			changes = append(changes, fielddiff.Change{Path: key, Before: before, After: after})
		}
	}
	return changes
}
