package preview

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// describe puts a plan's slots into the terms of a preview. held are its BarWorks with their manifests.
func (e *edit) describe(out *Bar, g *grouper, plan *delivery.Plan, held work.Set) {
	earlier, edited := e.earlierOutputs(plan), e.sources.edited().Len() > 0
	for i := range plan.Slots {
		switch s := &plan.Slots[i]; {
		case s.Standing == delivery.Deselected:
			out.Lost = append(out.Lost, s.Name)
		case s.Wants.Rendering == nil:
			if w := held[s.Name]; edited && s.Standing == delivery.Target && w != nil {
				if same := plan.Render(w.Spec.Revision, s.Cluster); same != nil {
					g.add(s.Name, &w.Spec, same.Output, circumstances{earlier: same.Output})
				}
			}
		case s.Wants.Why == delivery.Join:
			g.add(s.Name, nil, s.Wants.Rendering.Output, circumstances{})
			if s.Wants.Rendering.Err == nil {
				out.Gained = append(out.Gained, s.Name)
			}
		default:
			w := held[s.Name]
			rollback := s.Wants.Why == delivery.RollBack || w.Spec.Rollback && w.Spec.Revision == s.Wants.Revision
			c := circumstances{awaitsRestart(w), rollback, earlier(s.Cluster, w.Spec.Revision)}
			g.add(s.Name, &w.Spec, s.Wants.Rendering.Output, c)
		}
	}
	out.Groups = g.groups
	e.describeCounts(out, plan, held)
	e.schedule(out, plan)
	e.describeValues(out, plan)
	out.noteNeeds(g, plan, held, earlier)
	out.noteRemovals(plan)
	out.noteKept(g, plan, held)
	out.noteClusters(plan)
	out.noteNotices(plan)
}

// noteNeeds finds the clusters that lack the grant for what they are to have.
func (b *Bar) noteNeeds(g *grouper, plan *delivery.Plan, held work.Set, earlier outputOf) {
	levelOf := targets.Levels(plan.World)
	var tooOld []string
	for i := range plan.Slots {
		s := &plan.Slots[i]
		if s.Standing != delivery.Target {
			continue
		}
		d := destination{name: s.Name, set: s.Set}
		var had *render.Output
		if w := held[s.Name]; w != nil {
			d.held, d.next, d.refuses = &w.Spec, &w.Spec, lacksGrant(w)
			had = earlier(s.Cluster, w.Spec.Revision)
		}
		if r := plan.Render(plan.Rollout.Revision, s.Cluster); r != nil {
			d.secrets = g.cargo.load(g.sources, s.Name, had, r.Output)
		}
		if len(d.secrets) > 0 && !slices.Contains(s.Features, api.FeatureSecrets) && s.Hold.Reason != api.ReasonAgentTooOld {
			tooOld = append(tooOld, s.Name)
		}
		if r := s.Wants.Rendering; r != nil && r.Err == nil {
			d.next = &r.Spec
		}
		if !plan.World.GrantUnknown {
			d.granted = levelOf(s.Cluster)
		}
		if d.next != nil {
			b.noteNeed(g.manifests, d)
		}
	}
	if len(tooOld) > 0 {
		b.notef("sent nothing until the agent is upgraded, since it is too old for Secrets: %s", text.Names(tooOld))
	}
}

// noteKept names what stays on the clusters that the Bar loses, though the rest is deleted.
func (b *Bar) noteKept(g *grouper, plan *delivery.Plan, held work.Set) {
	if delivery.RemovalPolicy(plan.Bar) == api.RemovalKeep {
		return
	}
	kept, seen := sets.New[string](), sets.New[string]()
	for _, name := range b.Lost {
		spec := &held[name].Spec
		if seen.Has(spec.Hash) {
			continue
		}
		seen.Insert(spec.Hash)
		manifests, _ := g.manifests.of(spec) // Of a BarWork that cannot be read, nothing can be said.
		for _, m := range manifests {
			if removal(m).Action == Keep {
				kept.Insert(m.String())
			}
		}
	}
	if kept.Len() > 0 {
		b.notef("kept on the clusters that it loses: %s", list(sets.List(kept)))
	}
}

// noteRemovals says what becomes of the clusters that the Bar loses.
func (b *Bar) noteRemovals(plan *delivery.Plan) {
	if plan.Removals.TooMany && plan.HeldRemovals != nil {
		b.notef("maxRemovals allows %s to be lost at once: nothing is removed until `barkeep prune %s`",
			text.Count(plan.Removals.Allowed, "cluster"), text.BarArgs(b.Namespace, b.Name))
		if newcomersWouldTip(plan) {
			b.notef("the clusters that it gains do not enlarge maxRemovals")
		}
	}
	if len(b.Lost) > 0 && delivery.RemovalPolicy(plan.Bar) == api.RemovalKeep {
		b.notef("on the clusters that it loses, the workload stays, unmanaged")
	}
}

// newcomersWouldTip reports whether one who took maxRemovals as a share of all the clusters, old and
// new, would expect the removals to pass.
func newcomersWouldTip(plan *delivery.Plan) bool {
	var all, leaving int
	for i := range plan.Slots {
		switch plan.Slots[i].Standing {
		case delivery.Deselected, delivery.Away:
			leaving++
			all++
		case delivery.Target, delivery.Frozen:
			all++
		}
	}
	return leaving <= targets.Budget(plan.Bar.Spec.MaxRemovals, "50%", all, false)
}

// noteClusters names the clusters that the lists of those gained, lost and changed do not explain.
func (b *Bar) noteClusters(plan *delivery.Plan) {
	if plan.Doubt != nil {
		b.notef("%s", plan.Doubt.Message)
	} else if !slices.ContainsFunc(plan.Slots, func(s delivery.Slot) bool { return s.Standing == delivery.Target }) {
		b.notef("no cluster is a target")
	}
	groups := map[string][]string{}
	for i := range plan.Slots {
		if what := caveat(&plan.Slots[i]); what != "" {
			groups[what] = append(groups[what], plan.Slots[i].Name)
		}
	}
	for _, what := range slices.Sorted(maps.Keys(groups)) {
		b.notef("%s: %s", what, text.Names(groups[what]))
	}
}

func caveat(s *delivery.Slot) string {
	switch {
	case s.Standing == delivery.WithoutAddon:
		return "selected, but without the addon"
	case s.Standing == delivery.Deselected && s.Pin != nil:
		return "kept while pinned"
	case s.Standing == delivery.Away:
		return "lost once reachable again"
	case s.Standing == delivery.Frozen:
		return "frozen as they are"
	case s.Hold.Check == delivery.CheckTotalCovered:
		return "kept until the other clusters have all the replicas"
	case s.Hold.Reason == api.ReasonAwaitingReplacement:
		return "kept until a replacement is healthy"
	case s.Hold.Reason == api.ReasonAgentTooOld:
		return "sent nothing until the agent is upgraded, since it is too old for this Bar"
	case s.Has != nil && s.Has.Status.RunningRevision != "" && s.Wants.Rendering != nil:
		return "compared with what was last sent, not all of which is applied, so more may change and pods may restart"
	}
	return ""
}

// noteNotices passes on the plan's notices, but for the refusal of a request that came before the edit.
func (b *Bar) noteNotices(plan *delivery.Plan) {
	for _, notice := range plan.Notices {
		if notice.Reason != api.ReasonRequestRefused || !slices.Contains(plan.Bar.Status.Notices, notice) {
			b.notef("%s", notice.Message)
		}
	}
}
