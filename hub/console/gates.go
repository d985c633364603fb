package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// versionNote returns a Bar's spec.version, and says if the clusters are not being brought to it.
func versionNote(b *fleet.Bar) string {
	if r := &b.Rollout; b.Version != "" && r.BlockedRevision != "" && r.BlockedRevision == r.SpecRevision {
		return b.Version + " (in the spec, whose revision is blocked)"
	}
	return b.Version
}

func protectionNote(b *fleet.Bar) string {
	if !b.Protected {
		return ""
	}
	return "only an approver may pass or change its gates"
}

// emptyStagesNote says what becomes of the gates of a stage with no cluster.
func emptyStagesNote(b *fleet.Bar) string {
	// The hub keeps to the protection even while the API server does not enforce it.
	if b.Protected || slices.ContainsFunc(b.Notices, func(n api.Notice) bool { return n.Reason == api.ReasonProtectionMissing }) {
		return "no cluster counts there, so if it has any gate it waits for an approval"
	}
	return "no cluster counts there, so no soak, check or approval"
}

// dependencies lists what a Bar depends on, with the clusters that wait and the chain of what they wait for.
func (p *page) dependencies(all []fleet.Dependency) {
	var rows [][]string
	for _, d := range all {
		status := "holds no cluster back"
		switch {
		case d.Unknown:
			status = "not known"
		case d.Message != "":
			status = waitsFor(d)
		}
		rows = append(rows, []string{d.Name, d.Version, text.NamesOf(d.Clusters, int(d.Waiting)), status})
	}
	p.table([]string{"DEPENDS ON", "VERSION", "WAITING", "STATUS"}, rows)
}

// waitsFor returns a dependency's chain. That is about one cluster, and the others may be further along it.
func waitsFor(d fleet.Dependency) string {
	switch {
	case d.Waiting == 0 || len(d.Clusters) == 0:
		return "a change would wait for " + d.Message
	case d.Waiting == 1:
		return "waiting for " + d.Message
	}
	return d.Clusters[0] + ": waiting for " + d.Message
}

// dependencyNotes tells of each dependency that clusters wait for, unless the rollout's own message does.
func dependencyNotes(progress *fleet.Progress) (notes []string) {
	for _, d := range progress.Dependencies {
		if d.Waiting > 0 && !strings.Contains(progress.Message, d.Message) {
			notes = append(notes, fmt.Sprintf("on %s: waiting for %s", text.NamesOf(d.Clusters, int(d.Waiting)), d.Message))
		}
	}
	return notes
}

// checks lists each check by the cluster that is furthest from passing it.
func (p *page) checks(all []api.CheckStatus) {
	var rows [][]string
	for _, c := range all {
		passed := ""
		if c.Clusters > 0 && c.Outcome != fleet.CheckUnknown {
			passed = fraction(c.PassedClusters, c.Clusters)
		}
		rows = append(rows, []string{
			c.Name, c.Stage, c.Value, c.Limit, samples(c.CheckResult, c.Samples), passed, c.Cluster, explained(string(c.Outcome), c.Message),
		})
	}
	p.table([]string{"CHECK", "STAGE", "VALUE", "LIMIT", "SAMPLES", "PASSED ON", "WORST ON", "OUTCOME"}, rows)
}

func samples(r api.CheckResult, needed int32) string {
	if r.Outcome == fleet.CheckUnknown {
		return ""
	}
	return fraction(r.PassedSamples, needed)
}

// finding is a check's result on one cluster.
type finding struct {
	cluster string
	fleet.Check
}

// findings lists the checks by cluster, unless one cluster's are all there is. Those with the same outcome share a row.
func (p *page) findings(b *fleet.Bar) {
	if !slices.ContainsFunc(b.Rollout.Checks, func(c api.CheckStatus) bool { return c.Clusters > 1 }) {
		return
	}
	var all []finding
	for i := range b.Rows {
		for _, check := range b.Rows[i].Checks {
			all = append(all, finding{b.Rows[i].Cluster, check})
		}
	}
	position := func(f finding) int {
		return slices.IndexFunc(b.Rollout.Checks, func(c api.CheckStatus) bool { return c.Stage == f.Stage && c.Name == f.Name })
	}
	groups := group(all, func(f finding) [4]string { return [4]string{f.Stage, f.Name, f.Limit, string(f.Outcome)} })
	slices.SortStableFunc(groups, func(x, y []finding) int { return position(x[0]) - position(y[0]) })
	var rows [][]string
	for _, like := range unfold(p.Style, groups) {
		first := like[0]
		fewest := slices.MinFunc(like, func(x, y finding) int { return cmp.Compare(x.PassedSamples, y.PassedSamples) })
		message := messageOf(like, func(f finding) (string, string) { return f.cluster, f.Message })
		rows = append(rows, []string{
			text.Names(pluck(like, func(f finding) string { return f.cluster })), first.Name, valueRange(like), first.Limit,
			samples(fewest.CheckResult, first.Samples), explained(string(first.Outcome), message),
		})
	}
	p.table([]string{"CLUSTERS", "CHECK", "VALUE", "LIMIT", "SAMPLES", "OUTCOME"}, rows)
}

// valueRange returns the lowest and the highest of some findings' values.
func valueRange(like []finding) string {
	values := slices.DeleteFunc(pluck(like, func(f finding) string { return f.Value }), func(value string) bool { return value == "" })
	if len(values) == 0 {
		return ""
	}
	byNumber := func(a, b string) int {
		x, _ := strconv.ParseFloat(a, 64) // Anything else is 0.
		y, _ := strconv.ParseFloat(b, 64)
		return cmp.Compare(x, y)
	}
	low, high := slices.MinFunc(values, byNumber), slices.MaxFunc(values, byNumber)
	if low == high {
		return low
	}
	return low + " to " + high
}

// checkNotes words the checks that have begun in the stage that a rollout is in, or outside one in any stage.
func checkNotes(r *fleet.Rollout) (notes []string) {
	for _, c := range r.Checks {
		if c.Outcome == fleet.CheckNotBegun || r.Stage != "" && r.Stage != c.Stage {
			continue
		}
		found := "no value"
		if c.Value != "" {
			found = c.Value + " on " + c.Cluster
		}
		note := fmt.Sprintf("%s %s with %s, must be %s", c.Name, c.Outcome, found, c.Limit)
		if c.Outcome == api.CheckMeasuring {
			note += ", " + fraction(c.PassedSamples, c.Samples) + " samples"
		}
		notes = append(notes, note)
	}
	return notes
}

// records lists the requests and failures of some revisions, oldest first.
func (p *page) records(revisions []fleet.Revision) {
	var all []fleet.Record
	for i := range revisions {
		all = append(all, revisions[i].Records...)
	}
	slices.SortStableFunc(all, func(a, b fleet.Record) int { return a.Time.Compare(b.Time.Time) })
	var rows [][]string
	for _, r := range all {
		rows = append(rows, []string{timestamp(r.Time.Time), r.Revision, r.Description})
	}
	p.table([]string{"TIME", "REVISION", "WHAT HAPPENED"}, rows)
}

// Unfinished says what a rollout still waits for after some time, and what a person can do about it.
func Unfinished(progress *fleet.Progress, after time.Duration) string {
	const longer = "pass a longer --timeout"
	if progress == nil {
		return fmt.Sprintf("the rollout is unfinished after %s, and goes on: %s", after, longer)
	}
	bar := text.BarArgs(progress.Namespace, progress.Name)
	still := func(what, advice string) string {
		return text.Line(fmt.Sprintf("the rollout still waits for %s after %s, and will go on by itself: %s", what, after, advice))
	}
	switch progress.Reason {
	case api.ReasonAwaitingWindow:
		return still("a window", fmt.Sprintf("%s, or run `barkeep rollout approve %s --now`", longer, bar))
	case api.ReasonAwaitingDependency:
		return still("another Bar", progress.Message)
	case api.ReasonChecking:
		return still("its checks", fmt.Sprintf("%s (%s)", longer, strings.Join(checkNotes(&progress.Rollout), "; ")))
	case api.ReasonCheckInconclusive:
		return still("data for its checks", progress.Message)
	}
	return text.Line(fmt.Sprintf("the rollout is unfinished after %s, and goes on: %s. It is at %s",
		after, longer, explained(progress.Reason, progress.Message)))
}
