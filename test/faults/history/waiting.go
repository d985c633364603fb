package history

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// These stand in for Unsettled while a fleet cannot have all that was asked for.

// NotShowing objects unless a Bar's status is about its spec and has a reason, for itself or for a cluster,
// and any revocation has arrived.
func (h *History) NotShowing(name, reason string) []Violation {
	s, _ := h.replay()
	bar := s.bars[name]
	if bar == nil || bar.Status.ObservedGeneration != bar.Generation {
		return []Violation{{Convergence, "the hub has not seen the spec of " + name}}
	}
	if above := s.aboveGrant(); len(above) > 0 {
		return []Violation{{Convergence, above[0]}}
	}
	ready := meta.FindStatusCondition(bar.Status.Conditions, api.ConditionReady)
	if ready.Reason == reason || slices.ContainsFunc(bar.Status.Problems, func(p api.Problem) bool { return p.Reason == reason }) {
		return nil
	}
	return []Violation{{Convergence, fmt.Sprintf("%s is %s, not %s: %s", name, ready.Reason, reason, ready.Message)}}
}

// Unrepaired returns what a cluster lacks of the specs that its agent has taken, whatever the hub has sent since.
func (h *History) Unrepaired(cluster string) []Violation {
	s, _ := h.replay()
	on := s.sites[cluster]
	var found []Violation
	for _, applied := range on.applied {
		for p := range stepsIn(&applied.Spec) {
			if obj := on.objects[p.ref()]; applied.Spec.State == api.StatePresent && (obj == nil || partOf(obj) != p) {
				found = append(found, Violation{Repair, fmt.Sprintf("%s lacks %s", cluster, p)})
			}
		}
	}
	return found
}

// NotFailedOver objects unless a cluster runs the whole total of a spread Bar, and the others have kept their pods.
func (h *History) NotFailedOver(name, to string) []Violation {
	s, _ := h.replay()
	total := *s.bars[name].Spec.Replicas
	_, available := s.counts(name, nil)
	if d := s.sites[to].deployment(name); d == nil || shapeOf(d).replicas != total || !rolledOut(d) || available <= total {
		return []Violation{{Total, fmt.Sprintf("%s does not run %d pods beside those of the silent clusters", to, total)}}
	}
	return nil
}

// Rollouts counts the specs that have become Ready or been rolled back. It shows whether Barkeep makes progress.
func (h *History) Rollouts() int {
	ended := sets.New[generation]()
	for _, e := range h.Events {
		if bar, ok := e.Object.(*api.Bar); ok {
			ready := meta.FindStatusCondition(bar.Status.Conditions, api.ConditionReady)
			if ready != nil && (ready.Reason == api.ReasonHealthy || ready.Reason == api.ReasonRolledBack) {
				ended.Insert(generation{bar.UID, bar.Status.ObservedGeneration})
			}
		}
	}
	return ended.Len()
}
