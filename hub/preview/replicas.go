package preview

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/fielddiff"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Count is how many of a spread Bar's replicas each of some clusters runs, before and after.
type Count struct {
	Clusters []string `json:"clusters"`
	Before   int32    `json:"before"`
	After    int32    `json:"after"`
	// Why is set if After is not their share.
	Why string `json:"why,omitempty"`
}

func (c Count) changes() bool { return c.Before != c.After }

func (b *Bar) addCount(cluster string, c Count) {
	i := slices.IndexFunc(b.Counts, func(o Count) bool { return o.Before == c.Before && o.After == c.After && o.Why == c.Why })
	if i < 0 {
		i, b.Counts = len(b.Counts), append(b.Counts, c)
	}
	b.Counts[i].Clusters = append(b.Counts[i].Clusters, cluster)
}

// recounts reports whether some cluster's count would change, or may.
func (b *Bar) recounts() bool { return b.CountsUnknown || slices.ContainsFunc(b.Counts, Count.changes) }

func isSpread(bar *api.Bar) bool { return bar != nil && bar.Spec.Spread != nil }

// everSpread reports whether the Bar is spread before the edit or after it.
func (e *edit) everSpread() bool { return isSpread(e.before) || isSpread(e.after) }

// redivides reports whether the edit changes what a spread Bar's shares depend on.
func (e *edit) redivides() bool {
	if !isSpread(e.before) || !isSpread(e.after) {
		return e.everSpread()
	}
	was, is := &e.before.Spec, &e.after.Spec
	return e.reselects() || !ptr.Equal(was.Replicas, is.Replicas) || !equality.Semantic.DeepEqual(was.Spread.Weights, is.Spread.Weights)
}

func (e *edit) reselects() bool {
	was, is := &e.before.Spec, &e.after.Spec
	return !equality.Semantic.DeepEqual([]any{was.ClusterSelector, was.PlacementRef}, []any{is.ClusterSelector, is.PlacementRef})
}

// describeCounts adds where the plan's counts will end, if the edit divides anew or some count changes.
func (e *edit) describeCounts(out *Bar, plan *delivery.Plan, held work.Set) {
	if plan.Spread == nil {
		return
	}
	for i := range plan.Slots {
		s, c := &plan.Slots[i], Count{}
		if w := held[s.Name]; w != nil && w.Spec.State == api.StatePresent {
			c.Before = work.Count(w)
		}
		switch share := spread.Find(&plan.Spread.Status, s.Name); {
		case share != nil:
			c.After = share.Wanted
			if share.Wanted != share.Share {
				c.Why = fmt.Sprintf("%s, with a share of %d", share.Reason, share.Share)
			}
			out.addCount(s.Name, c)
		case s.Standing == delivery.Deselected && delivery.RemovalPolicy(plan.Bar) != api.RemovalKeep:
			out.addCount(s.Name, c)
		}
	}
	if !e.redivides() && !out.recounts() {
		out.Counts = nil
	}
}

// storedCounts returns the spread in the Bar's status, if that is about the Bar as it is now. Otherwise it is nil.
func (e *edit) storedCounts() *api.SpreadStatus {
	if !isSpread(e.before) || e.before.Status.ObservedGeneration != e.before.Generation {
		return nil
	}
	return e.before.Status.Spread
}

// takeStoredCounts gives a plan that has no BarWorks the counts that the hub has really ordered, where status lists them.
func (e *edit) takeStoredCounts(plan *delivery.Plan) {
	if plan.Spread == nil {
		return
	}
	for i := range plan.Spread.Status.Clusters {
		share := &plan.Spread.Status.Clusters[i]
		if stored := spread.Find(e.storedCounts(), share.Name); stored != nil {
			share.Wanted = stored.Wanted
		}
	}
}

// historyFor returns the history for a plan of the Bar. A spread Bar's clusters are scaled on the revision that they
// hold, so the one that the Bar now asks for stands in if it was not read.
func (e *edit) historyFor(bar *api.Bar) revision.History {
	if !isSpread(bar) || e.earlier == nil || e.history.Find(e.earlier.Hash()) != nil {
		return e.history
	}
	var entry revision.Entry
	entry.Name, entry.Data.Raw = e.earlier.Hash(), canonical.JSON(e.earlier)
	return append(slices.Clone(e.history), entry)
}

// sampleCounts is describeCounts for a user who may not see the clusters.
func (e *edit) sampleCounts(out *Bar) {
	if !e.redivides() {
		return
	}
	names := e.sharers()
	if len(names) == 0 {
		out.CountsUnknown = true
		out.notef("you may not read the clusters, so it is not known how their counts change")
		return
	}
	plan := e.plan(e.after, e.revision, e.madeUpWorld(names...), nil)
	for _, share := range plan.Spread.Status.Clusters {
		out.addCount(share.Name, Count{Before: spread.Find(e.storedCounts(), share.Name).Wanted, After: share.Share})
	}
	for _, notice := range plan.Notices {
		if notice.Reason == api.ReasonSharesOffTotal {
			out.notef("%s", notice.Message)
		}
	}
}

// sharers returns the clusters that the total would be divided among, if the Bar's status is enough to divide it:
// it lists them all, each is on its share, and neither the selection changes nor a label matters.
func (e *edit) sharers() (names []string) {
	stored := e.storedCounts()
	if stored == nil || !isSpread(e.after) || e.after.Spec.Suspend || e.reselects() || int(stored.ClusterCount) != len(stored.Clusters) {
		return nil
	}
	if slices.ContainsFunc(e.after.Spec.Spread.Weights, func(w api.Weight) bool { return w.ClusterSelector.Size() > 0 }) {
		return nil
	}
	for _, share := range stored.Clusters {
		if share.Reason != "" {
			return nil
		}
		names = append(names, share.Name)
	}
	return names
}

// aboutShares reports whether a notice rests on which clusters a spread Bar has.
func aboutShares(n api.Notice) bool {
	return slices.Contains([]string{
		api.ReasonSharesOffTotal, api.ReasonReplicasUnplaced, api.ReasonSilenceDoubted, api.ReasonStageWithoutShare,
	}, n.Reason)
}

// isOwnDeployment reports whether an object is the Deployment that the Bar itself describes.
func (e *edit) isOwnDeployment(ref api.ObjectRef) bool {
	return ref == kinds.OwnDeployment(api.Source{Kind: api.SourceBar, Namespace: e.after.Namespace, Name: e.after.Name})
}

// withoutMadeUpCounts drops the changes to a spread Bar's count, since a made-up cluster has no share.
func (e *edit) withoutMadeUpCounts(groups []Group) (kept []Group) {
	if !e.everSpread() {
		return groups
	}
	for _, group := range groups {
		var objects []Object
		for _, obj := range group.Objects {
			if obj.Action == Update && e.isOwnDeployment(obj.ObjectRef) && touches(obj.Fields, "spec.replicas") {
				obj.Fields = slices.DeleteFunc(slices.Clone(obj.Fields), func(c fielddiff.Change) bool { return c.Path == "spec.replicas" })
				if len(obj.Fields) == 0 {
					continue
				}
			}
			objects = append(objects, obj)
		}
		onlyCounts := len(objects) == 0 && len(group.Objects) > 0 && !group.RestartsPods
		if group.Objects = objects; !onlyCounts {
			kept = append(kept, group)
		}
	}
	return kept
}

// noteMeaning warns of an edit that adds spec.spread or takes it away.
func (e *edit) noteMeaning(out *Bar) {
	total := e.after.Spec.Replicas
	switch {
	case e.before == nil, isSpread(e.before) == isSpread(e.after):
	case isSpread(e.after):
		out.notef("adding spec.spread changes the meaning of spec.replicas: %d is now the total over all clusters, not the count on each",
			ptr.Deref(total, 0))
	case total != nil:
		out.notef("removing spec.spread changes the meaning of spec.replicas: every cluster now runs %d, unless an override sets its count",
			*total)
	default:
		out.notef("without spec.spread and spec.replicas, Barkeep no longer sets the counts")
	}
}

// noteCounts says how a spread Bar's clusters get to their new counts.
func (e *edit) noteCounts(out *Bar) {
	spec := &e.after.Spec
	if e.before == nil || !isSpread(e.after) || !out.recounts() || spec.RemediationAction == api.Inform || spec.Suspend {
		return
	}
	sameContent := e.earlier.Hash() == e.revision.Hash() && len(out.Values)+len(out.Annotations)+e.sources.edited().Len() == 0
	restarts := slices.ContainsFunc(out.Groups, func(g Group) bool { return g.RestartsPods })
	if sameContent && !restarts && e.before.Spec.RemediationAction != api.Inform {
		out.notef("the new counts restart no pod and start no rollout")
	} else {
		out.notef("the new counts do not wait for the rollout: a cluster gets its count on the revision that it holds")
	}
	if out.CountsUnknown || slices.ContainsFunc(out.Counts, func(c Count) bool { return c.After < c.Before }) {
		out.notef("a count rises at once, and falls only once enough pods are available to cover the total")
	}
}

// counts writes at most maxNames rows.
func (p *page) counts(all []Count) {
	if len(all) > 0 {
		p.linef(1, "Replicas on each cluster:")
	}
	left := 0
	for i, c := range all {
		if i >= maxNames {
			left += len(c.Clusters)
			continue
		}
		var line strings.Builder
		if c.changes() {
			fmt.Fprintf(&line, "%d -> %d", c.Before, c.After)
		} else {
			fmt.Fprintf(&line, "stays at %d", c.After)
		}
		if c.Why != "" {
			fmt.Fprintf(&line, " (%s)", c.Why)
		}
		p.linef(2, "%s: %s", list(c.Clusters), line.String())
	}
	if left > 0 {
		p.linef(2, "and %s: %s", text.Count(left, "more cluster"), seeAll)
	}
}
