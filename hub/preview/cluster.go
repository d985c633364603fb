package preview

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
)

// Cluster is what one cluster would have of a Bar.
type Cluster struct {
	Name string `json:"name"`
	// Absent says why it would get nothing.
	Absent string `json:"absent,omitempty"`
	// Assumed is true if the user may not read the cluster, which is then taken to only just match the Bar.
	Assumed  bool   `json:"assumed,omitempty"`
	Revision string `json:"revision,omitempty"`
	// Values are those of the variables that the Bar uses there.
	Values map[string]string `json:"values,omitempty"`
	// Manifests are all that it would be sent. Secrets that travel are not among them.
	Manifests []any `json:"manifests,omitempty"`
}

// checkCluster returns an error if the cluster that the user asks about is known not to exist.
func (e *edit) checkCluster() error {
	if e.cluster != "" && e.world != nil && e.world.Clusters[e.cluster] == nil {
		return fmt.Errorf("the hub has no cluster %q: `kubectl get managedclusters` lists them", e.cluster)
	}
	return nil
}

// focus narrows a preview to the cluster that the user asks about, and adds what that would have.
func (e *edit) focus(out *Bar, g *grouper, plan *delivery.Plan) {
	out.Cluster = &Cluster{Name: e.cluster, Assumed: e.world == nil}
	out.Gained, out.Lost = only(e.cluster, out.Gained), only(e.cluster, out.Lost)
	out.Groups = narrow(out.Groups, e.cluster, func(g *Group) *[]string { return &g.Clusters })
	out.Counts = narrow(out.Counts, e.cluster, func(c *Count) *[]string { return &c.Clusters })
	out.Values = narrow(out.Values, e.cluster, func(c *ValueChange) *[]string { return &c.Clusters })
	out.Schedule = narrow(out.Schedule, e.cluster, func(t *Timing) *[]string { return &t.Clusters })
	out.Needs = narrow(out.Needs, e.cluster, func(n *Need) *[]string { return &n.Clusters })
	c, plainly := e.madeUp(e.cluster, satisfying(e.after.Spec.ClusterSelector)), withoutStandIns(e.revision)
	if e.world != nil {
		c, out.Cluster.Absent = e.world.Clusters[e.cluster], absence(plan, e.cluster)
	}
	r := plan.Render(plan.Rollout.Revision, c)
	if out.Cluster.Absent != "" || r == nil {
		return
	}
	out.Cluster.Revision, out.Cluster.Values = plan.Rollout.Revision, plan.Values(plan.Rollout.Revision, c)
	maps.DeleteFunc(out.Cluster.Values, func(_, value string) bool { return plainly(value) != value })
	manifests, _ := g.manifests.of(&r.Spec) // The cluster's group has any error.
	for _, m := range manifests {
		fields := mapStrings(m.fields(), plainly)
		if object, ok := fields.(map[string]any); ok && e.world == nil && isSpread(e.after) && e.isOwnDeployment(m.ObjectRef) {
			unstructured.RemoveNestedField(object, "spec", "replicas") // A made-up cluster has no share.
		}
		out.Cluster.Manifests = append(out.Cluster.Manifests, fields)
	}
}

// absence says why a cluster is no target. It is empty if it is one.
func absence(plan *delivery.Plan, cluster string) string {
	i := slices.IndexFunc(plan.Slots, func(s delivery.Slot) bool { return s.Name == cluster })
	switch {
	case i >= 0 && plan.Slots[i].Standing == delivery.Target:
		return ""
	case i >= 0 && plan.Slots[i].Standing == delivery.WithoutAddon:
		return "it is selected, but does not have the addon"
	case plan.Doubt != nil:
		return plan.Doubt.Message
	}
	return "the Bar does not select it, or it is in no cluster set that is bound to the namespace"
}

func only(cluster string, clusters []string) []string {
	if slices.Contains(clusters, cluster) {
		return []string{cluster}
	}
	return nil
}

// narrow returns the rows that are about a cluster, as about it alone.
func narrow[Row any](rows []Row, cluster string, clustersOf func(*Row) *[]string) (kept []Row) {
	for _, row := range rows {
		clusters := clustersOf(&row)
		if *clusters = only(cluster, *clusters); *clusters != nil {
			kept = append(kept, row)
		}
	}
	return kept
}

func (p *page) cluster(c *Cluster) {
	if c.Absent != "" {
		p.linef(1, "Not for %s: %s", c.Name, c.Absent)
	}
	if len(c.Values) > 0 {
		p.linef(1, "Values on %s:", c.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Values)) {
		p.linef(2, "%s: %s", name, show(c.Values[name]))
	}
}
