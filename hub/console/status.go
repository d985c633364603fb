package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/summary"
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
	facts := slices.Concat([][]string{{"Bar:", b.Namespace + "/" + b.Name}}, contents(b), [][]string{
		{"Version:", versionNote(b)},
		{"Protected:", protectionNote(b)},
		{"Compliance:", complianceNote(b)},
		{"Status:", headline(s, b)},
		{"Replicas:", replicasNote(b.Replicas)},
		{"Windows:", windowsNote(b.Windows, b.Message)},
		{"Revision:", b.Rollout.Revision},
		{"Rollout:", rolloutNote(&b.Rollout)},
	})
	for _, notice := range b.Notices {
		facts = append(facts, []string{"Notice:", explained(notice.Reason, notice.Message)})
	}
	if b.HeldRemovals != nil {
		facts = append(facts, []string{"Held:", heldNote(b)})
	}
	if empty := emptyStages(b); len(empty) > 0 && !b.Deleting {
		facts = append(facts, []string{"Empty stages:", text.Names(empty) + " (" + emptyStagesNote(b) + ": check the selectors and their order)"})
	}
	if len(b.IdleOverrides) > 0 {
		facts = append(facts, []string{"Idle overrides:", text.Names(b.IdleOverrides) + " (not among this Bar's clusters: check the spelling)"})
	}
	if len(b.StrayPorts) > 0 {
		facts = append(facts, []string{"Stray ports:", text.Names(b.StrayPorts) + " (declared by no container: check the targetPort)"})
	}
	p.columns(slices.DeleteFunc(facts, func(fact []string) bool { return fact[1] == "" }))

	p.clustersOf(s, b)
	p.shares(b.Replicas)
	p.moves(b.Replicas)
	p.dependencies(b.Dependencies)
	p.checks(b.Rollout.Checks)
	p.findings(b)
	p.pins(b.Pins)
	p.secrets(b)
	p.objects(b)
	p.kept(b)
	p.additions(b)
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

// complianceNote is a Bar's compliance. It says why one that is Ready can be Unknown.
func complianceNote(b *fleet.Bar) string {
	if b.Compliance == api.Unknown && b.Ready == metav1.ConditionTrue {
		return string(b.Compliance) + " (Healthy speaks only for the clusters that are heard from)"
	}
	return string(b.Compliance)
}

// heldNote says what a Bar's held removals wait for.
func heldNote(b *fleet.Bar) string {
	line := fmt.Sprintf("removal from %s waits for `barkeep prune %s`",
		text.NamesOf(b.HeldRemovals.Clusters, int(b.HeldRemovals.Count)), text.BarArgs(b.Namespace, b.Name))
	for _, p := range b.Problems {
		switch p.Reason {
		case api.ReasonAwaitingReplacement:
			line += ", or for a replacement to be healthy"
			if b.Replicas != nil {
				line += " and the other clusters to have all the replicas"
			}
		case api.ReasonAwaitingDependents:
			line += ", or for what depends on it to leave"
		}
	}
	return line
}

func (p *page) clustersOf(s *fleet.Snapshot, b *fleet.Bar) {
	var rows [][]string
	for _, like := range unfold(p.Style, b.Fold()) {
		rows = append(rows, clusterRow(s, like))
	}
	for _, problem := range b.Unplaced {
		status := explained(problem.Reason, problem.Message)
		rows = append(rows, []string{text.Count(problem.Count, "other"), "", "", "", "", "", "", status})
	}
	p.table([]string{"CLUSTERS", "STAGE", "LEVEL", "COMPLIANCE", "PODS", "REVISION", "AT STEP", "STATUS"}, rows)
}

// additions lists each field that others have added, with the clusters on which it stands.
func (p *page) additions(b *fleet.Bar) {
	type sighting struct {
		cluster string
		api.Addition
	}
	var all []sighting
	for i := range b.Rows {
		for _, addition := range b.Rows[i].Additions {
			all = append(all, sighting{b.Rows[i].Cluster, addition})
		}
	}
	var rows [][]string
	for _, like := range unfold(p.Style, group(all, func(s sighting) api.Addition { return s.Addition })) {
		names := text.Names(pluck(like, func(s sighting) string { return s.cluster }))
		rows = append(rows, []string{names, like[0].Writer, like[0].String(), like[0].Path})
	}
	p.table([]string{"CLUSTERS", "ADDED BY", "OBJECT", "FIELD"}, rows)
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

// withdrawal says, in parentheses, if what the spec holds has been taken off the clusters.
func withdrawal(b *fleet.Bar) string {
	switch r := &b.Rollout; {
	case r.State == fleet.RolloutRollingBack:
		return " (in the spec, but being rolled back)"
	case r.State == fleet.RolloutRolledBack, r.Resend > 0 && r.Revision != r.SpecRevision:
		return " (in the spec, but rolled back)"
	}
	return ""
}

// treatment says, in parentheses, why the clusters may not simply run what the spec holds.
func treatment(b *fleet.Bar) string {
	description := ""
	if b.DriftPolicy == api.DriftExact && !b.Inform {
		description += " (Exact: what others add is removed)"
	}
	if b.Inform {
		description += " (Inform: nothing is changed)"
	}
	if b.Suspended {
		description += " (suspended)"
	}
	return description
}

// clusterRow sums up rows that are alike.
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
	status := first.Reason
	if first.Reason != api.ReasonHealthy {
		status = explained(first.Reason, messageOf(like, func(row fleet.Row) (string, string) { return row.Cluster, row.Message }))
	}
	if windows := fleet.AwaitedWindows(like); windows != "" && len(like) > 1 {
		status = explained(first.Reason, windows)
	}
	revision := first.Revision
	if first.SentRevision != "" {
		revision += " (sent " + first.SentRevision + ")"
	}
	if len(like) == 1 {
		status += lastHeard(s.Cluster(first.Cluster))
	}
	names := text.Names(pluck(like, func(row fleet.Row) string { return row.Cluster }))
	return []string{
		names, first.Stage, string(first.Level), string(first.Compliance), pods, revision, stepName(first.Step), status,
	}
}

// messageOf returns the message that all of a group have, or else quotes the first cluster that has one.
func messageOf[T any](like []T, describe func(T) (cluster, message string)) string {
	_, shared := describe(like[0])
	if !slices.ContainsFunc(like, func(item T) bool { _, message := describe(item); return message != shared }) {
		return shared
	}
	cluster, message := describe(like[slices.IndexFunc(like, func(item T) bool { _, message := describe(item); return message != "" })])
	return summary.Quote(cluster, message)
}

func lastHeard(c *fleet.Cluster) string {
	if c == nil || c.Reason != api.ReasonAgentSilent || c.LastHeard.IsZero() || strings.Contains(c.Message, timestamp(c.LastHeard)) {
		return ""
	}
	return " (last heard " + timestamp(c.LastHeard) + ")"
}

func (p *page) clusters(s *fleet.Snapshot) {
	state := func(c fleet.Cluster) string { return cmp.Or(c.Reason, "Connected") }
	likeness := func(c fleet.Cluster) [3]any { return [3]any{state(c), c.AgentVersion, c.Drained} }
	var rows [][]string
	for _, like := range unfold(p.Style, group(s.Clusters, likeness)) {
		first := like[0]
		status := state(first)
		if s.Stale == nil || first.Reason != s.Stale.Reason {
			status = explained(status, messageOf(like, func(c fleet.Cluster) (string, string) { return c.Name, c.Message }))
		}
		if len(like) == 1 {
			status += lastHeard(&first)
		}
		if first.Drained {
			status += " (drained)"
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
