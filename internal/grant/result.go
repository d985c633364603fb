package grant

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Result is all that a tenant has after a command.
type Result struct {
	Namespace   string      `json:"namespace"`
	PodSecurity string      `json:"podSecurity,omitempty"`
	ClusterSets []SetResult `json:"clusterSets"`
	// Secrets is true if the namespace's labelled Secrets travel with its Bars.
	Secrets bool `json:"secrets,omitempty"`
	// Protected is true if only approvers can pass the gates of the namespace's Bars.
	Protected bool `json:"protected,omitempty"`
	// Bindings are set after a revocation.
	Bindings []PlacedBinding `json:"bindings,omitempty"`
	Notes    []string        `json:"notes,omitempty"`
}

// SetResult is a tenant's standing on one cluster set.
type SetResult struct {
	Name  string         `json:"name"`
	Level api.GrantLevel `json:"level"`
	// Bound is false for a set that only the BarGrant names. Its level still counts on the clusters that
	// the tenant reaches through another set.
	Bound    bool     `json:"bound"`
	Clusters []string `json:"clusters,omitempty"`
}

// Result describes the tenant after the change.
func (c *Change) Result() *Result {
	r := &Result{
		Namespace: c.name, PodSecurity: c.podSecurity, ClusterSets: []SetResult{}, Bindings: c.bindings, Notes: c.notes,
		Secrets: c.sendsSecrets(), Protected: c.protects(),
	}
	for _, name := range sets.List(sets.KeySet(c.levels).Insert(c.before.Bound...)) {
		r.ClusterSets = append(r.ClusterSets, SetResult{
			Name: name, Level: cmp.Or(c.levels[name], api.LevelNone),
			Bound: c.bound(name), Clusters: c.before.Sets[name].Clusters,
		})
	}
	return r
}

// String returns the result for people, with no line break at its end.
func (r *Result) String() string {
	rows := [][]string{{"NAMESPACE", "CLUSTER SET", "LEVEL", "POD SECURITY", "CLUSTERS"}}
	podSecurity := cmp.Or(r.PodSecurity, "not set")
	for _, set := range r.ClusterSets {
		clusters := cmp.Or(text.Names(set.Clusters), "none")
		if !set.Bound {
			clusters += " (the set is not bound)"
		}
		rows = append(rows, []string{r.Namespace, set.Name, string(set.Level), podSecurity, clusters})
	}
	paragraphs := []string{table(rows)}
	if len(r.ClusterSets) == 0 {
		paragraphs[0] = fmt.Sprintf("No cluster set is bound to %s.", r.Namespace)
	}
	if r.Secrets {
		paragraphs = append(paragraphs, fmt.Sprintf("Secrets are granted to %s.", r.Namespace))
	}
	if r.Protected {
		paragraphs = append(paragraphs, fmt.Sprintf("The Bars of %s are protected.", r.Namespace))
	}
	for _, note := range r.Notes {
		paragraphs = append(paragraphs, text.Line(note))
	}
	if len(r.Bindings) > 0 {
		paragraphs = append(paragraphs, "Wherever these bindings of its Bars were applied, they still give rights. "+
			"To end those, delete them on each cluster:", bindingTable(r.Bindings))
	}
	return strings.Join(paragraphs, "\n\n")
}

func bindingTable(bindings []PlacedBinding) string {
	rows := [][]string{{"KIND", "NAMESPACE", "NAME", "ROLE", "BAR", "CLUSTERS"}}
	for _, b := range bindings {
		rows = append(rows, []string{
			b.Kind, cmp.Or(b.Namespace, "-"), b.Name, cmp.Or(b.Role, "-"), b.Bar, text.Names(b.Clusters),
		})
	}
	return table(rows)
}

// table aligns cells. Tenants choose some of them, so each is made safe for a terminal.
func table(rows [][]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = text.Line(row[i])
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // A Builder never fails.
	return strings.TrimSuffix(out.String(), "\n")
}
