package governance

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

const (
	// grace is how long a cluster's own addon is given to write the right status. A dispute's patience starts
	// at that, and doubles, up to maxGrace, each time that the addon puts a wrong one back.
	grace    = 5 * time.Second
	maxGrace = time.Hour
	// maxCorrections is the most statuses that one pass writes.
	maxCorrections = 200
	// hubEvent is the event name by which a status shows that the hub wrote it.
	hubEvent = "barkeep-hub"
)

// shown is what a replicated Policy's status says.
type shown struct {
	state api.Compliance
	// byHub is true if the hub wrote it, and byCluster if anyone else did.
	byHub, byCluster bool
	// message is kept only if byHub.
	message string
}

func shownIn(status *policyStatus) shown {
	if d := status.Details; len(d) == 1 && len(d[0].History) == 1 && d[0].History[0].EventName == hubEvent {
		return shown{state: status.Compliant, byHub: true, message: d[0].History[0].Message}
	}
	return shown{state: status.Compliant, byCluster: status.Compliant != "" || len(status.Details) > 0}
}

// message is the verdict as the framework words one.
func (v verdict) message() string { return string(v.state) + "; " + v.cause }

func (v verdict) status(policy string, now time.Time) policyStatus {
	return policyStatus{Compliant: v.state, Details: []templateStatus{{
		TemplateMeta: nameOnly{resultName(policy)}, Compliant: v.state,
		History: []historyEntry{{LastTimestamp: metav1.NewTime(now), Message: v.message(), EventName: hubEvent}},
	}}}
}

// wrong reports whether the hub should replace a status. Of a cluster's own, it only takes back good news.
func (s shown) wrong(v verdict) bool {
	if s.byCluster {
		return s.state == api.Compliant && v.state != api.Compliant
	}
	return s.state != v.state || s.message != v.message()
}

// dispute is what the hub remembers of a status that is wrong, or that it has corrected.
type dispute struct {
	state api.Compliance
	// since is when the status was first seen to be wrong, or zero if it is not.
	since time.Time
	// patience is how long it may be wrong.
	patience time.Duration
}

// corrections is the plan for a Bar's replicated Policies.
type corrections struct {
	// clusters are those whose status is to be written now.
	clusters []string
	disputes map[string]dispute
	// next is when to look again, or zero.
	next time.Time
}

func planCorrections(all verdicts, replicas map[string]shown, before map[string]dispute, now time.Time) corrections {
	plan := corrections{disputes: map[string]dispute{}}
	for cluster, s := range replicas {
		v, d := all[cluster], before[cluster]
		if d.state != v.state {
			d.state, d.patience = v.state, grace
		}
		if !s.wrong(v) {
			if d.patience > grace {
				plan.disputes[cluster] = dispute{state: d.state, patience: d.patience}
			}
			continue
		}
		if d.since.IsZero() {
			d.since = now
		}
		plan.disputes[cluster] = d
		if due := d.since.Add(d.patience); s.byHub || !now.Before(due) {
			plan.clusters = append(plan.clusters, cluster)
		} else {
			plan.next = queue.Soonest(plan.next, due)
		}
	}
	falselyCompliant := func(cluster string) int {
		if replicas[cluster].state == api.Compliant && all[cluster].state != api.Compliant {
			return 1
		}
		return 0
	}
	slices.SortFunc(plan.clusters, func(a, b string) int { return cmp.Or(falselyCompliant(b)-falselyCompliant(a), cmp.Compare(a, b)) })
	if len(plan.clusters) > maxCorrections {
		plan.clusters, plan.next = plan.clusters[:maxCorrections], now
	}
	return plan
}

// wrote notes that a cluster's status was replaced.
func (c *corrections) wrote(cluster string, replaced shown) {
	d := c.disputes[cluster]
	d.since = time.Time{}
	if replaced.byCluster {
		d.patience = min(2*d.patience, maxGrace)
	}
	c.disputes[cluster] = d
}
