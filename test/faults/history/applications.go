package history

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// judge has the rules for the objects of an application.
func (s *applications) judge(e Event) (Check, string) {
	if bar, ok := e.Object.(*api.Bar); ok {
		return Truth, s.untrue(bar)
	}
	if _, isRecord := e.Object.(*api.AppliedBar); isRecord || e.Cluster == Hub || e.ByHand {
		return "", ""
	}
	on, p := s.sites[e.Cluster], partOf(e.Object)
	before := on.objects[p.ref()]
	leaving := e.Gone || e.Object.GetDeletionTimestamp() != nil
	switch first, ran := on.started[p]; {
	case leaving && p.kind == kindClaim:
		return Data, "a claim was deleted"
	case leaving && (before == nil || before.GetDeletionTimestamp() == nil):
		return Deletion, on.needlessDeletion(p)
	case leaving:
	case ran && first != e.Object.GetUID() && before == nil:
		return Jobs, "a Job was made again"
	case p.image != "" && (before == nil || partOf(before) != p):
		return Steps, on.outOfTurn(p)
	}
	return "", ""
}

// needlessDeletion objects to the deletion of what any Bar still asks of the agent, and so to a shared
// object's loss of its UID. A Job may make way for another content.
func (on *site) needlessDeletion(p part) string {
	bar, held := on.holder(func(asked steps) bool {
		_, same := asked[p]
		return same || p.kind != kindJob && asked.has(p.ref())
	})
	if held {
		return "an object was deleted that Bar " + bar + " holds"
	}
	return ""
}

// outOfTurn objects to a new image, unless it belongs to a spec whose earlier steps have all been healthy.
func (on *site) outOfTurn(p part) string {
	wrong := "no spec asked for it"
	for _, asked := range on.received {
		step, among := asked[p]
		if !among {
			continue
		}
		wrong = ""
		for other, its := range asked {
			if its < step && !on.proven.Has(other) {
				wrong = fmt.Sprintf("%s of step %d has never been healthy", other, its)
			}
		}
		if wrong == "" {
			break
		}
	}
	return wrong
}

// untrue objects to a Ready status unless every part that it is about has been healthy on as many clusters as it counts.
func (s *applications) untrue(bar *api.Bar) string {
	if !meta.IsStatusConditionTrue(bar.Status.Conditions, api.ConditionReady) {
		return ""
	}
	asked, witnesses := sets.KeySet(s.asked[generation{bar.UID, bar.Status.ObservedGeneration}]), int32(0)
	for _, on := range s.sites {
		if on.proven.IsSuperset(asked) {
			witnesses++
		}
	}
	// A pinned cluster is ready on the revision that it keeps.
	if counts := ptr.Deref(bar.Status.Clusters, api.ClusterCounts{}); witnesses < max(counts.Ready, 1)-counts.Pinned {
		return fmt.Sprintf("Ready on %d clusters, but all its parts have been healthy on %d", counts.Ready, witnesses)
	}
	return ""
}

// unconverged returns what has been asked for and not done. An image that fails must have been stopped by its rollout.
func (s *applications) unconverged() []string {
	var wrong []string
	for name, bar := range s.bars {
		asked, want := s.asked[generation{bar.UID, bar.Generation}], api.ReasonHealthy
		if asked.fails() {
			want = api.ReasonRolledBack
		}
		switch ready := meta.FindStatusCondition(bar.Status.Conditions, api.ConditionReady); {
		case bar.DeletionTimestamp != nil:
			wrong = append(wrong, name+" is still being deleted")
		case ready == nil || bar.Status.ObservedGeneration != bar.Generation:
			wrong = append(wrong, "the hub has not seen the spec of "+name)
		case asked.fails() && bar.Status.Rollout.LastGoodRevision == "" && ready.Reason == api.ReasonHalted:
			continue
		case ready.Reason != want:
			wrong = append(wrong, fmt.Sprintf("%s is %s, not %s: %s", name, ready.Reason, want, ready.Message))
		}
		for cluster, on := range s.sites {
			if !on.selectedBy(bar) {
				continue
			}
			lack := on.lack(bar, asked)
			if lack == "" {
				lack = cmp.Or(s.lackOfValues(on, bar), s.lackOfShare(on, bar), s.lackOfRoute(on, bar))
			}
			if lack != "" {
				wrong = append(wrong, fmt.Sprintf("for %s, %s %s", name, cluster, lack))
			}
		}
	}
	wrong = append(wrong, s.aboveGrant()...)
	slices.Sort(wrong)
	return wrong
}

// lack says how a cluster differs from a Bar, or from the revision that it was rolled back to.
func (on *site) lack(bar *api.Bar, asked steps) string {
	work, applied := on.works[bar.Name], on.applied[bar.Name]
	switch {
	case work == nil || work.Spec.State != api.StatePresent || work.Spec.Revision != bar.Status.Rollout.Revision:
		return "has not been sent the revision"
	case applied == nil || !applied.Spec.IssuedAt.Equal(&work.Spec.IssuedAt):
		return "has not recorded what it was sent"
	case work.Status.ObservedGeneration != work.Generation || work.Status.Outcome != api.OutcomeHealthy:
		return "has not reported that it is healthy"
	case asked.fails():
		asked = stepsIn(&work.Spec)
	}
	for p := range asked {
		obj := on.objects[p.ref()]
		running := obj != nil && partOf(obj) == p && healthy(obj)
		if !running && (p.kind != kindJob || !on.proven.Has(p)) {
			return "does not run " + p.String()
		}
	}
	return ""
}

// leaks returns what exists although no Bar asks for it. Claims are meant to stay.
func (s *applications) leaks() []string {
	var wrong []string
	if len(s.bars) == 0 && s.revisions.Len() > 0 {
		wrong = append(wrong, fmt.Sprint("the hub has the revisions ", sets.List(s.revisions)))
	}
	for name, on := range s.sites {
		for bar := range sets.KeySet(on.works).Union(sets.KeySet(on.applied)) {
			if !on.selectedBy(s.barBehind(bar)) {
				wrong = append(wrong, fmt.Sprintf("%s has a work of %s", name, bar))
			}
		}
		for ref, obj := range on.objects {
			source := cmp.Or(obj.GetLabels()[api.LabelBar], obj.GetLabels()[api.LabelIngress])
			owner := on.works[source]
			held := owner != nil && stepsIn(&owner.Spec).has(ref)
			if source != "" && kindOf(obj) != kindClaim && !held {
				wrong = append(wrong, fmt.Sprintf("%s has %s, whose Bar does not hold it", name, ref))
			}
		}
	}
	slices.Sort(wrong)
	return wrong
}
