package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Secrets renders a row for each Secret and Bar, with the worst reason for which clusters lag.
func Secrets(r *fleet.SecretReport, style Style) string {
	p := &page{Style: style}
	p.staleness(&fleet.Snapshot{Stale: r.Stale})
	var rows [][]string
	for i := range r.Secrets {
		s := &r.Secrets[i]
		rows = append(rows, append([]string{s.Namespace, s.Name, s.Bar}, spreadCells(s)...))
	}
	p.table([]string{"NAMESPACE", "SECRET", "BAR", "CURRENT", "CURRENT ON", "LAGGING", "WHY"}, rows)
	p.obstacles(r.Obstacles)
	return p.String()
}

// SecretsByCluster renders a row for each group of clusters on which a Secret stands the same way.
func SecretsByCluster(r *fleet.SecretReport, style Style) string {
	p := &page{Style: style}
	p.staleness(&fleet.Snapshot{Stale: r.Stale})
	var rows [][]string
	for i := range r.Secrets {
		s := &r.Secrets[i]
		if len(s.Groups) == 0 {
			rows = append(rows, []string{s.Namespace, s.Name, s.Bar, "none", "", whyNowhere(s)})
		}
		for _, g := range s.Groups {
			for _, clusters := range p.clusterCells(&g) {
				rows = append(rows, []string{s.Namespace, s.Name, s.Bar, clusters, string(g.State), explained(g.Reason, g.Message)})
			}
		}
	}
	p.table([]string{"NAMESPACE", "SECRET", "BAR", "CLUSTERS", "STATE", "WHY"}, rows)
	p.obstacles(r.Obstacles)
	return p.String()
}

// clusterCells names a group's clusters in one cell, or if the style asks for that, in one each.
func (p *page) clusterCells(g *fleet.CopyGroup) []string {
	if !p.Expand {
		return []string{namesOrCount(g.Clusters, g.Count)}
	}
	cells := slices.Clone(g.Clusters)
	if unnamed := g.Count - len(cells); unnamed > 0 {
		cells = append(cells, namesOrCount(nil, unnamed))
	}
	return cells
}

// secrets lists a Bar's Secrets.
func (p *page) secrets(b *fleet.Bar) {
	var rows [][]string
	for _, s := range b.Spreads() {
		rows = append(rows, append([]string{s.Name}, spreadCells(&s)...))
	}
	p.table([]string{"SECRET", "CURRENT", "CURRENT ON", "LAGGING", "WHY"}, rows)
}

// spreadCells returns how many clusters are current, which they are, which lag, and why.
func spreadCells(s *fleet.Spread) []string {
	var current, lagging, reasons []string
	var currents, laggards int
	why := whyNowhere(s)
	for _, g := range s.Groups {
		switch {
		case g.State == fleet.CopyCurrent:
			current, currents = append(current, g.Clusters...), currents+g.Count
		case g.State.Lags():
			lagging, laggards = append(lagging, g.Clusters...), laggards+g.Count
			if g.Reason == "" || slices.Contains(reasons, g.Reason) {
				continue
			}
			if reasons = append(reasons, g.Reason); len(reasons) == 1 {
				why = explained(g.Reason, g.Message)
			}
		}
	}
	if len(reasons) > 1 {
		why += "; elsewhere " + text.Names(reasons[1:])
	}
	for _, g := range s.Groups {
		if g.State == fleet.CopyLeft {
			why = strings.TrimPrefix(fmt.Sprintf("%s; left on %s: %s", why, namesOrCount(g.Clusters, g.Count), g.Message), "; ")
		}
	}
	slices.Sort(current)
	slices.Sort(lagging)
	share := fmt.Sprintf("%d/%d", currents, currents+laggards+int(s.Unknown))
	return []string{share, text.Names(current), namesOrCount(lagging, laggards), why}
}

// whyNowhere explains a listed Secret that no cluster has or should have. It is empty for any other.
func whyNowhere(s *fleet.Spread) string {
	switch {
	case len(s.Groups) > 0:
		return ""
	case s.Unsent:
		return "the hub cannot send it"
	}
	return "no cluster is being sent it"
}

func namesOrCount(names []string, total int) string {
	if len(names) == 0 && total > 0 {
		return text.Count(total, "cluster")
	}
	return text.NamesOf(names, total)
}

func (p *page) obstacles(all []fleet.Obstacle) {
	var rows [][]string
	for _, o := range all {
		rows = append(rows, []string{o.Namespace, o.Bar, explained(o.Reason, o.Message)})
	}
	p.table([]string{"NAMESPACE", "BAR", "NOT SENT"}, rows)
}

// secretChanges names the changed Secrets that a rollout sends. There must be some. A status does not say
// whether a value has changed, or only a label.
func secretChanges(names []string) string {
	if len(names) == 1 {
		return "a change to Secret " + names[0]
	}
	return "changes to the Secrets " + text.Names(names)
}

// laggards says which Secrets lag, and where. It is empty if none does.
func laggards(secrets []fleet.Secret) string {
	var all []string
	for _, s := range secrets {
		if s.Lagging > 0 && !s.Unsent {
			all = append(all, fmt.Sprintf("Secret %s lags on %s", s.Name, text.NamesOf(s.LaggingClusters, int(s.Lagging))))
		}
	}
	return strings.Join(all, "; ")
}
