package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Fleet renders every Bar, the clusters that are not heard from, and the BarWorks with no source.
func Fleet(s *fleet.Snapshot, style Style) string {
	p := &page{Style: style}
	p.staleness(s)
	var rows [][]string
	for i := range s.Bars {
		b := &s.Bars[i]
		rows = append(rows, []string{b.Namespace, b.Name, fraction(b.Counts.Ready, b.Counts.Total), string(b.Compliance), b.Rollout.Revision, headline(s, b)})
	}
	p.table([]string{"NAMESPACE", "BAR", "READY", "COMPLIANCE", "REVISION", "STATUS"}, rows)
	p.clusters(s)
	p.orphans(s.Orphans)
	return p.String()
}

// Bar renders one Bar of a snapshot, by cluster.
func Bar(s *fleet.Snapshot, b *fleet.Bar, style Style) string {
	p := &page{Style: style}
	p.staleness(s)
	p.gap()
	facts := [][]string{
		{"Bar:", b.Namespace + "/" + b.Name},
		{"Workload:", workload(b)},
		{"Compliance:", string(b.Compliance)},
		{"Status:", headline(s, b)},
		{"Revision:", b.Rollout.Revision},
	}
	if held := b.HeldRemovals; held != nil {
		facts = append(facts, []string{"Held:", fmt.Sprintf("removal from %s waits for `barkeep prune %s`", text.NamesOf(held.Clusters, int(held.Count)), text.BarArgs(b.Namespace, b.Name))})
	}
	if empty := emptyStages(b); len(empty) > 0 {
		facts = append(facts, []string{"Empty stages:", text.Names(empty) + " (no cluster counts there, so no soak or approval: check the selectors and their order)"})
	}
	if len(b.IdleOverrides) > 0 {
		facts = append(facts, []string{"Idle overrides:", text.Names(b.IdleOverrides) + " (not among this Bar's clusters: check the spelling)"})
	}
	if len(b.StrayPorts) > 0 {
		facts = append(facts, []string{"Stray ports:", text.Names(b.StrayPorts) + " (declared by no container: check the targetPort)"})
	}
	p.columns(slices.DeleteFunc(facts, func(fact []string) bool { return fact[1] == "" }))

	var rows [][]string
	for _, like := range unfold(style, b.Fold()) {
		rows = append(rows, clusterRow(s, like))
	}
	for _, problem := range b.Unplaced {
		rows = append(rows, []string{text.Count(problem.Count, "other"), "", "", "", "", explained(problem.Reason, problem.Message)})
	}
	p.table([]string{"CLUSTERS", "STAGE", "COMPLIANCE", "PODS", "REVISION", "STATUS"}, rows)
	if !b.Inform && slices.ContainsFunc(b.Rows, servesOldPods) {
		p.gap()
		p.line("PODS counts the available pods of any revision, so they may be old ones.")
	}
	if b.Unlisted > 0 {
		p.gap()
		p.line("Counted but not named: %s of %d.", text.Count(b.Unlisted, "cluster"), b.Counts.Total)
	}
	return p.String()
}

// servesOldPods reports whether a failing cluster has available pods that may be of an earlier revision.
func servesOldPods(row fleet.Row) bool {
	pods := row.Pods
	return row.Compliance == api.NonCompliant && pods != nil && pods.Available > 0 && (pods.Available >= pods.Desired || pods.Updated < pods.Desired)
}

// emptyStages names the stages that have no cluster, if every cluster is known.
func emptyStages(b *fleet.Bar) []string {
	var names []string
	var placed int32
	for _, stage := range b.Rollout.Stages {
		if placed += stage.Total; stage.Total == 0 {
			names = append(names, stage.Name)
		}
	}
	if placed == 0 || placed < b.Counts.Total {
		return nil
	}
	return names
}

// Gaps says what a snapshot lacks, and why.
func Gaps(s *fleet.Snapshot) string {
	p := &page{}
	for _, gap := range s.Gaps {
		p.line("note: %s", gap.Message)
	}
	return p.String()
}

func (p *page) staleness(s *fleet.Snapshot) {
	if s.Stale != nil {
		p.line("WARNING: %s", s.Stale.Message)
	}
}

func headline(s *fleet.Snapshot, b *fleet.Bar) string {
	if s.Stale != nil && b.Reason == s.Stale.Reason {
		return b.Reason // The warning above has the message.
	}
	return explained(b.Reason, b.Message)
}

func workload(b *fleet.Bar) string {
	description := string(b.WorkloadKind) + " of " + strings.Join(b.Images, ", ")
	if b.Rollout.State == fleet.RolloutRolledBack {
		description += " (in the spec, but rolled back)"
	}
	if b.Inform {
		description += " (Inform: nothing is changed)"
	}
	if b.Suspended {
		description += " (suspended)"
	}
	return description
}

// clusterRow sums up rows that are alike. The message is the first one's.
func clusterRow(s *fleet.Snapshot, like []fleet.Row) []string {
	first := &like[0]
	var total api.PodCounts
	pods := ""
	for i := range like {
		if counts := like[i].Pods; counts != nil {
			total.Available, total.Desired = total.Available+counts.Available, total.Desired+counts.Desired
			pods = fraction(total.Available, total.Desired)
		}
	}
	status := explained(first.Reason, first.Message)
	switch {
	case first.Reason == api.ReasonHealthy:
		status = first.Reason
	case slices.ContainsFunc(like, func(row fleet.Row) bool { return row.Message != first.Message }):
		status = explained(first.Reason, "on "+first.Cluster+", "+first.Message)
	}
	if len(like) == 1 {
		status += lastHeard(s.Cluster(first.Cluster))
	}
	names := text.Names(pluck(like, func(row fleet.Row) string { return row.Cluster }))
	return []string{names, first.Stage, string(first.Compliance), pods, first.Revision, status}
}

func lastHeard(c *fleet.Cluster) string {
	if c == nil || c.Reason != api.ReasonAgentSilent || c.LastHeard.IsZero() || strings.Contains(c.Message, timestamp(c.LastHeard)) {
		return ""
	}
	return " (last heard " + timestamp(c.LastHeard) + ")"
}

func (p *page) clusters(s *fleet.Snapshot) {
	state := func(c fleet.Cluster) string { return cmp.Or(c.Reason, "Connected") }
	var rows [][]string
	for _, like := range unfold(p.Style, group(s.Clusters, func(c fleet.Cluster) [2]string { return [2]string{state(c), c.AgentVersion} })) {
		first := like[0]
		status := state(first)
		if s.Stale == nil || first.Reason != s.Stale.Reason {
			status = explained(status, first.Message)
		}
		if len(like) == 1 {
			status += lastHeard(&first)
		}
		rows = append(rows, []string{text.Names(pluck(like, func(c fleet.Cluster) string { return c.Name })), first.AgentVersion, status})
	}
	p.table([]string{"CLUSTERS", "AGENT", "STATUS"}, rows)
}

func (p *page) orphans(orphans []fleet.Orphan) {
	type likeness struct {
		source  api.Source
		message string
	}
	var rows [][]string
	for _, like := range unfold(p.Style, group(orphans, func(o fleet.Orphan) likeness { return likeness{o.Source, o.Message} })) {
		source := like[0].Source
		rows = append(rows, []string{source.Namespace, string(source.Kind) + "/" + source.Name, text.Names(pluck(like, clusterOf)), like[0].Advice()})
	}
	p.table([]string{"NAMESPACE", "MISSING", "CLUSTERS", "STATUS"}, rows)
}

func clusterOf(o fleet.Orphan) string { return o.Cluster }
