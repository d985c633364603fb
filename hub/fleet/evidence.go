package fleet

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/internal/reasons"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// maxProblems is how many problems a status has room for. With that many, some may be left out.
const maxProblems = 10

// evidence is all that a reader has of one Bar.
type evidence struct {
	bar   *api.Bar
	works work.Set
	// clusters is nil for a reader who may not list them or the BarWorks.
	clusters map[string]*targets.Cluster
	// selection is nil for a reader who may not read it.
	selection *Selection
	basis     Basis
	now       time.Time
}

// marks works out what the hub's plan says of the clusters beyond what their BarWorks show. It repeats
// the plan's own steps as far as the reader can, and takes the rest from the Bar's status.
func (e *evidence) marks() Marks {
	marks := Marks{}
	if e.bar.DeletionTimestamp != nil {
		return marks
	}
	surveyable := e.selection.covers(e.bar)
	switch {
	case !needsSurvey(e.bar, e.works):
	case surveyable:
		e.survey(marks, e.selection.worldOf(e.bar, e.clusters))
	default:
		e.deduceDepartures(marks)
		e.deduceUnsent(marks)
	}
	compared := !mayWithhold(e.bar) || e.compare(marks)
	e.markPins(marks, compared)
	e.takeNamed(marks, surveyable)
	if !compared {
		e.withdraw(marks, "", "the hub may be holding a change back from it, which you may not read enough to tell")
	}
	e.placeDependentWaits(marks)
	e.placeDependencyWaits(marks)
	for _, p := range e.unplaced(marks) {
		if standing := standingOf(p.Reason); !surveyable && standing != delivery.Target && standing != delivery.WithoutAddon {
			e.withdraw(marks, lastNamed(e.bar, p.Reason), amongUnnamed(p.Reason))
		}
	}
	return marks
}

// needsSurvey reports whether a Bar's clusters may be other than just those that hold it.
func needsSurvey(bar *api.Bar, works work.Set) bool {
	holders := int32(0)
	for _, w := range works {
		if w.Spec.State == api.StatePresent {
			holders++
		}
	}
	problems := bar.Status.Problems
	return holders != total(bar) || len(problems) >= maxProblems || slices.ContainsFunc(problems, planned)
}

func total(bar *api.Bar) int32 { return countsOf(bar).Total }

// planned reports whether a problem is a verdict of the hub's plan that no BarWork shows.
// NoPods is the plan's too, but a slot works it out from its BarWork.
func planned(p api.Problem) bool {
	origin := reasons.Of(p.Reason).Origin
	return (origin == reasons.Plan || origin == reasons.Selection) && p.Reason != api.ReasonNoPods
}

// survey marks the clusters that are leaving, and the selected ones that have been sent nothing.
func (e *evidence) survey(marks Marks, world *targets.World) {
	for _, s := range delivery.Observe(e.bar, world, e.works, e.now) {
		if s.Has == nil {
			marks[s.Name] = Notice{}
		} else if s.Held() && !reasons.Of(s.Hold.Reason).Routine {
			marks[s.Name] = Notice{s.Hold.Reason, s.Hold.Message}
		}
	}
}

// mayBeSelected returns a test that every selected cluster passes, whatever sets and Placements say.
func (e *evidence) mayBeSelected() func(*targets.Cluster) bool {
	selector, err := metav1.LabelSelectorAsSelector(e.bar.Spec.ClusterSelector)
	if err != nil || e.bar.Spec.ClusterSelector == nil {
		selector = labels.Everything()
	}
	return func(c *targets.Cluster) bool { return total(e.bar) > 0 && selector.Matches(labels.Set(c.Labels)) }
}

// deduceDepartures is for a reader who cannot survey. If the status has one reason for all that are
// leaving, that is the reason of each reachable cluster that holds the Bar and cannot be selected.
func (e *evidence) deduceDepartures(marks Marks) {
	leaving := slices.DeleteFunc(slices.Clone(e.bar.Status.Problems), func(p api.Problem) bool {
		standing := standingOf(p.Reason)
		return standing != delivery.Deselected && standing != delivery.Frozen
	})
	if len(leaving) != 1 || observedReady(e.bar) == nil {
		return
	}
	selected := e.mayBeSelected()
	for name := range e.works {
		if c := e.clusters[name]; e.holds(name) && c.Reachable() && !selected(c) {
			marks[name] = Notice{leaving[0].Reason, messageFor(name, leaving[0])}
		}
	}
}

// deduceUnsent is for a reader who cannot survey. If the Bar's total takes in every cluster that
// could count, then each of those does, though it has no BarWork.
func (e *evidence) deduceUnsent(marks Marks) {
	var possible int32
	var unsent []string
	selected := e.mayBeSelected()
	for name, c := range e.clusters {
		switch {
		case e.holds(name) && standingOf(marks[name].Reason) == delivery.Deselected:
		case e.holds(name):
			possible++
		case c.HasAddon && selected(c):
			possible++
			unsent = append(unsent, name)
		}
	}
	if possible == total(e.bar) && observedReady(e.bar) != nil {
		for _, name := range unsent {
			marks[name] = Notice{}
		}
	}
}

// holds reports whether a cluster has the addon and the Bar, with no order to remove it.
func (e *evidence) holds(name string) bool {
	c, w := e.clusters[name], e.works[name]
	return c != nil && c.HasAddon && w != nil && w.Spec.State == api.StatePresent
}

// takeNamed marks the clusters that the Bar's status names. A survey is more recent than the status,
// so after one it takes only the verdicts on targets.
func (e *evidence) takeNamed(marks Marks, surveyed bool) {
	for _, p := range e.bar.Status.Problems {
		standing := standingOf(p.Reason)
		for _, name := range p.Clusters {
			mark, marked := marks[name]
			listed := marked || e.works[name] != nil
			switch {
			case e.clusters[name] == nil, shownReason(mark) == p.Reason:
			case surveyed && (!listed || standing != delivery.Target || standingOf(mark.Reason) != delivery.Target):
			case !listed && (p.Reason == api.ReasonRemoving || standing != delivery.Target && standing != delivery.WithoutAddon):
				// Its BarWork has gone since the status was written.
			case planned(p) && standing != delivery.WithoutAddon:
				marks[name] = Notice{p.Reason, messageFor(name, p)}
			case !listed:
				marks[name] = Notice{}
			}
		}
	}
}

// messageFor returns a problem's message as one of its clusters shows it. A quote of another keeps that one's name.
func messageFor(cluster string, p api.Problem) string {
	if message, own := strings.CutPrefix(p.Message, cluster+": "); own {
		return message
	}
	return p.Message
}

// withdraw keeps the unmarked clusters whose names come after a given one from showing as Compliant.
func (e *evidence) withdraw(marks Marks, after, why string) {
	for name, w := range e.works {
		if name > after && e.holds(name) && marks[name].Reason == "" && w.Spec.Revision == e.bar.Status.Rollout.Revision {
			marks[name] = Notice{api.ReasonWaiting, why}
		}
	}
}

// lastNamed returns the last cluster that a problem names. Those that it leaves out come after it.
func lastNamed(bar *api.Bar, reason string) string {
	for _, p := range bar.Status.Problems {
		if p.Reason == reason && len(p.Clusters) >= summary.MaxNames {
			return p.Clusters[len(p.Clusters)-1]
		}
	}
	return ""
}

// unplaced returns the plan's verdicts that hold for more clusters than are marked with them.
func (e *evidence) unplaced(marks Marks) []api.Problem {
	return unplaced(e.bar.Status.Problems, func(p api.Problem) int {
		if !planned(p) {
			return int(p.Count) // The BarWorks show it.
		}
		placed := 0
		for name, mark := range marks {
			if shownReason(mark) == p.Reason || p.Reason == api.ReasonAddonMissing && !e.clusters[name].HasAddon {
				placed++
			}
		}
		return max(placed, len(p.Clusters))
	})
}

// unplaced returns the problems that count more clusters than are placed, each with how many more.
func unplaced(problems []api.Problem, placed func(api.Problem) int) []api.Problem {
	var rest []api.Problem
	for _, p := range problems {
		if p.Count -= int32(placed(p)); p.Count > 0 { //nolint:gosec // A number of clusters.
			p.Clusters = nil
			rest = append(rest, p)
		}
	}
	return rest
}
