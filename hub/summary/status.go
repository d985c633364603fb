package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/reasons"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Bounds that keep a Bar's status small however large the fleet.
const (
	maxProblems  = 10
	MaxNames     = 10
	maxCondition = 700
)

// Cause is a reason with its message. The zero value is none.
type Cause struct{ Reason, Message string }

// Input is all that a Bar's status is made from.
type Input struct {
	// Rows are the clusters that count towards the totals.
	Rows []Row
	// Notes are clusters that are only named: those without the addon, or on their way out.
	Notes []Row
	// Stall is what needs a person. Wait is what keeps the Bar from Ready whatever the rows say.
	Stall, Wait  Cause
	Rollout      api.RolloutStatus
	Held         *api.HeldRemovals
	Notices      []api.Notice
	Secrets      []api.SecretStatus
	Dependencies []api.DependencyStatus
	Checks       []api.CheckStatus
	Spread       *api.SpreadStatus
	Protected    bool
	Now          time.Time
}

// Status returns the Bar's next status. The same input gives the same status, whatever the time.
func Status(bar *api.Bar, in *Input) api.BarStatus {
	counts, worst := count(in.Rows, in.Rollout.Revision)
	status := api.BarStatus{
		ObservedGeneration: bar.Generation,
		Compliant:          worst,
		Clusters:           &counts,
		Summary:            fmt.Sprintf("%d/%d", counts.Ready, counts.Total),
		Withheld:           withheld(in.Rows, in.Rollout.Revision),
		Problems:           problems(notable(in.Rows, in.Notes)),
		Notices:            in.Notices,
		Secrets:            in.Secrets,
		Dependencies:       in.Dependencies,
		Checks:             in.Checks,
		Protected:          in.Protected,
		HeldRemovals:       in.Held,
		Rollout:            in.Rollout,
		Conditions:         slices.Clone(bar.Status.Conditions),
	}
	if status.Spread = in.Spread; in.Spread != nil {
		status.Replicas = in.Spread.Ready
	}
	ready, cause := readiness(in, &status)
	switch {
	case in.Stall.Reason != "":
		status.Compliant = api.NonCompliant
	case in.Wait.Reason != "" && worst != api.NonCompliant:
		status.Compliant = api.Pending
	}
	setConditions(&status, ready, cause, in.Stall.Reason != "", in.Now)
	return status
}

// Unknown returns the status of a Bar that the hub cannot look at. It vouches for no cluster.
func Unknown(bar *api.Bar, cause Cause, now time.Time) api.BarStatus {
	total := ptr.Deref(bar.Status.Clusters, api.ClusterCounts{}).Total
	status := api.BarStatus{
		ObservedGeneration: bar.Generation,
		Compliant:          api.Unknown,
		Clusters:           &api.ClusterCounts{Total: total, Unknown: total},
		Summary:            fmt.Sprintf("0/%d", total),
		Notices:            bar.Status.Notices,
		Rollout:            bar.Status.Rollout,
		Conditions:         slices.Clone(bar.Status.Conditions),
	}
	if spread := bar.Status.Spread; spread != nil {
		status.Spread = &api.SpreadStatus{Total: spread.Total, ClusterCount: spread.ClusterCount, Moves: spread.Moves}
	}
	setConditions(&status, metav1.ConditionUnknown, cause, false, now)
	return status
}

func setConditions(status *api.BarStatus, ready metav1.ConditionStatus, cause Cause, stalled bool, now time.Time) {
	set := func(conditionType string, value metav1.ConditionStatus, present bool) {
		if !present {
			meta.RemoveStatusCondition(&status.Conditions, conditionType)
			return
		}
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: conditionType, Status: value, Reason: cause.Reason, Message: text.Clip(cause.Message, maxCondition),
			ObservedGeneration: status.ObservedGeneration, LastTransitionTime: metav1.NewTime(now),
		})
	}
	set(api.ConditionReady, ready, true)
	set(api.ConditionStalled, metav1.ConditionTrue, stalled)
	set(api.ConditionReconciling, metav1.ConditionTrue, !stalled && ready != metav1.ConditionTrue)
}

func count(rows []Row, revision string) (api.ClusterCounts, api.Compliance) {
	var counts api.ClusterCounts
	worst := api.Compliant
	for _, row := range rows {
		counts.Total++
		if row.Revision != "" && row.Revision == revision {
			counts.Updated++
		}
		switch {
		case row.Compliance == api.NonCompliant:
			counts.Failed++
		case row.Compliance == api.Unknown:
			counts.Unknown++
		case row.Healthy:
			counts.Ready++
		}
		switch row.Reason {
		case api.ReasonAwaitingWindow:
			counts.AwaitingWindow++
		case api.ReasonAwaitingDependency:
			counts.AwaitingDependency++
		case api.ReasonPinned:
			counts.Pinned++
		}
		if Severity(row.Compliance) > Severity(worst) {
			worst = row.Compliance
		}
	}
	if len(rows) == 0 {
		worst = api.Unknown
	}
	return counts, worst
}

// withheld counts the clusters that wait, though their BarWorks alone would show them as Compliant.
func withheld(rows []Row, revision string) (n int32) {
	for i := range rows {
		if row := &rows[i]; row.Healthy && row.Revision == revision && waits(row) {
			n++
		}
	}
	return n
}

func waits(row *Row) bool {
	holds := []string{api.ReasonWaiting, api.ReasonAwaitingWindow, api.ReasonAwaitingDependency, api.ReasonPinned}
	return slices.Contains(holds, row.Reason) && row.Compliance == api.Pending
}

func readiness(in *Input, status *api.BarStatus) (metav1.ConditionStatus, Cause) {
	counts := status.Clusters
	progress := fmt.Sprintf("%d of %s ready", counts.Ready, text.Count(counts.Total, "cluster"))
	if counts.Pinned > 0 {
		progress += fmt.Sprintf(", %d pinned", counts.Pinned)
	}
	short := in.Spread != nil && in.Spread.Ready < in.Spread.Total
	if short {
		progress += fmt.Sprintf(", with %d of %s", in.Spread.Ready, text.Count(in.Spread.Total, "replica"))
	}
	// A pin is meant, and may last for weeks. So a healthy cluster that it holds does not keep the Bar from Ready.
	underWay := func(row Row) bool {
		return row.Compliance == api.Pending && (row.Reason != api.ReasonPinned || !row.Healthy)
	}
	switch {
	case in.Stall.Reason != "":
		return metav1.ConditionFalse, in.Stall
	case counts.Total == 0 && len(status.Problems) > 0:
		return metav1.ConditionFalse, Cause{api.ReasonNoTargets, "no cluster to run on; " + Describe(status.Problems[0])}
	case counts.Total == 0 && (in.Wait.Reason == "" || in.Wait.Reason == api.ReasonRollingOut):
		return metav1.ConditionFalse, Cause{api.ReasonNoTargets, "no cluster in the sets bound to this namespace is selected"}
	case in.Wait.Reason != "":
		return metav1.ConditionFalse, in.Wait
	case counts.Failed > 0:
		return metav1.ConditionFalse, Cause{api.ReasonClustersFailing, Describe(status.Problems[0])}
	case slices.ContainsFunc(in.Rows, underWay):
		return metav1.ConditionFalse, Cause{api.ReasonProgressing, progress}
	case counts.Unknown == counts.Total:
		return metav1.ConditionUnknown, Cause{api.ReasonNoReachableTargets, "no cluster is heard from"}
	case short && in.Spread.Unplaced > 0:
		return metav1.ConditionFalse, Cause{api.ReasonReplicasUnplaced, fmt.Sprintf("%s; %d more have nowhere to go", progress, in.Spread.Unplaced)}
	case counts.Unknown > 0:
		return metav1.ConditionTrue, Cause{api.ReasonHealthy, fmt.Sprintf("%s, %d not heard from", progress, counts.Unknown)}
	}
	return metav1.ConditionTrue, Cause{api.ReasonHealthy, progress}
}

// Describe puts a problem on one line.
func Describe(p api.Problem) string {
	return fmt.Sprintf("%s on %s: %s", p.Reason, text.NamesOf(p.Clusters, int(p.Count)), p.Message)
}

// Quote attributes a message to one cluster, for a group whose clusters do not all have it.
func Quote(cluster, message string) string { return text.Message(cluster + ": " + message) }

// notable returns the rows that show a problem, in name order. Plain progress is none.
func notable(lists ...[]Row) []Row {
	var found []Row
	for _, rows := range lists {
		for i := range rows {
			if row := &rows[i]; row.Compliance == api.NonCompliant || !reasons.Of(row.Reason).Routine {
				found = append(found, *row)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Row) int { return cmp.Compare(a.Cluster, b.Cluster) })
	return found
}

// problems groups rows by reason, the worst and then the commonest first.
func problems(rows []Row) []api.Problem {
	groups, severity := map[string]api.Problem{}, map[string]int{}
	mixed, quoted := map[string]bool{}, map[string]Row{}
	for _, row := range rows {
		p, seen := groups[row.Reason]
		if !seen {
			p = api.Problem{Reason: row.Reason, Message: row.Message, Retrying: true}
		}
		// Of the clusters that wait for a window, the next one speaks for all.
		if first := quoted[row.Reason]; !seen || !row.Until.IsZero() && (first.Until.IsZero() || row.Until.Before(first.Until)) {
			quoted[row.Reason] = row
		}
		p.Retrying = p.Retrying && row.Retrying
		p.Count++
		if len(p.Clusters) < MaxNames {
			p.Clusters = append(p.Clusters, row.Cluster)
		}
		groups[row.Reason] = p
		severity[row.Reason] = max(severity[row.Reason], Severity(row.Compliance))
		mixed[row.Reason] = mixed[row.Reason] || row.Message != p.Message
	}
	for reason, p := range groups {
		if mixed[reason] {
			p.Message = Quote(quoted[reason].Cluster, quoted[reason].Message)
			groups[reason] = p
		}
	}
	sorted := slices.SortedFunc(maps.Values(groups), func(a, b api.Problem) int {
		return cmp.Or(severity[b.Reason]-severity[a.Reason], cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason))
	})
	return sorted[:min(len(sorted), maxProblems)]
}
