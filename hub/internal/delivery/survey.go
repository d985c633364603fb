package delivery

import (
	"cmp"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// Survey is the first step of a plan. It returns a slot, in name order, for each cluster that a Bar
// selects or that has its BarWork, with its standing and what it has. It renders nothing.
func Survey(bar *api.Bar, world *targets.World, works work.Set) ([]Slot, targets.Selection) {
	selection := targets.Resolve(bar, world, holders(world, works))
	slots := make([]Slot, 0, max(len(selection.Targets), len(works)))
	placed := make(map[string]bool, cap(slots))
	add := func(c *targets.Cluster, standing Standing, set string) *Slot {
		slots = append(slots, Slot{Cluster: c, Standing: standing, Set: set, Has: works[c.Name]})
		placed[c.Name] = true
		return &slots[len(slots)-1]
	}
	for _, t := range selection.Targets {
		add(t.Cluster, Target, t.Set)
	}
	for _, t := range selection.Away {
		add(t.Cluster, Away, t.Set)
	}
	for _, c := range selection.Deselected {
		add(c, Deselected, selection.Permitted[c.Name])
	}
	for _, f := range selection.Frozen {
		add(f.Cluster, Frozen, selection.Permitted[f.Name]).Doubt = &f.Doubt
	}
	for name, w := range works {
		if c := world.Clusters[name]; c != nil && !placed[name] && w.Spec.State != api.StatePresent {
			add(c, Ordered, "")
		}
	}
	for _, c := range selection.WithoutAddon {
		if !placed[c.Name] {
			add(c, WithoutAddon, "")
		}
	}
	for name := range works {
		if !placed[name] {
			add(cmp.Or(world.Clusters[name], &targets.Cluster{Name: name}), Detached, "")
		}
	}
	byName := func(a, b Slot) int { return cmp.Compare(a.Name, b.Name) }
	if !slices.IsSortedFunc(slots, byName) {
		slices.SortFunc(slots, byName)
	}
	return slots, selection
}

// holders returns the clusters that have the addon and hold the Bar.
func holders(world *targets.World, works work.Set) targets.Holders {
	all := make(targets.Holders, len(works))
	for name, w := range works {
		if c := world.Clusters[name]; c != nil && c.HasAddon && w.Spec.State == api.StatePresent {
			all[name] = w.Annotations[api.AnnotationClusterSet]
		}
	}
	return all
}
