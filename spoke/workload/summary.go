package workload

import (
	"fmt"
	"slices"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/queue"
	"github.com/barkeep-dev/barkeep/spoke/health"
	"github.com/barkeep-dev/barkeep/spoke/internal/plan"
	"github.com/barkeep-dev/barkeep/spoke/objects"
)

const (
	// maxKept bounds status.kept.
	maxKept = 16
	// catchUpTime is how long a Bar has to get the change that a sibling has made to an object that they share.
	catchUpTime = 10 * time.Second
)

// summarize returns the verdict on the work, and lists its objects in the status. A work without a
// level or Secrets has one workload, which needs no naming.
func (p *pass) summarize(findings []plan.Finding, refusal health.Report) health.Report {
	named := p.bar.Spec.Level != "" || len(p.bar.Spec.Secrets) > 0
	report := plan.Summarize(findings, named)
	if named {
		p.status.Objects, p.status.ObjectCount = plan.Notable(findings)
	}
	own := kinds.OwnDeployment(p.bar.Spec.Source)
	if i := slices.IndexFunc(findings, func(f plan.Finding) bool { return f.ObjectRef == own && f.Pods != nil }); i >= 0 && p.bar.Spec.Level != "" {
		p.status.OwnPods = findings[i].Pods
	}
	if refusal.Outcome != "" {
		p.poll, refusal.Pods = true, report.Pods
		return refusal
	}
	if step := p.status.Step; step != nil {
		report.Message = fmt.Sprintf("step %d: %s", *step, report.Message)
	}
	return report
}

// withOvertaken turns good news into a conflict once a shared object has had another Bar's content for a while.
func (p *pass) withOvertaken(report health.Report, items []*objects.Item) health.Report {
	for _, item := range items {
		if item.State != objects.Overtaken {
			continue
		}
		if p.overtakenAt.IsZero() {
			p.overtakenAt = p.now
		}
		if due := p.overtakenAt.Add(catchUpTime); p.now.Before(due) && p.bar.Status.Reason != api.ReasonSharedConflict {
			p.next = queue.Soonest(p.next, due)
		} else if report.Outcome == api.OutcomeHealthy {
			p.poll = true // No event tells when the other Bar lets go of it.
			report.Outcome, report.Reason = api.OutcomeFailed, api.ReasonSharedConflict
			report.Message = fmt.Sprintf("Bar %s has changed %s, and Bar %s has other content for it: make the two equal",
				item.Holder, item.ObjectRef, p.bar.Spec.Source.Name)
			if p.bar.Spec.Protected {
				report.Message = fmt.Sprintf("in a protected namespace only Bar %s changes %s, and Bar %s has other content for it: "+
					"make the two equal", item.Holder, item.ObjectRef, p.bar.Spec.Source.Name)
			}
		}
		return report
	}
	p.overtakenAt = time.Time{}
	return report
}

// listKept puts the objects that the work has let go of in a status.
func listKept(status *api.WorkStatus, inventory objects.Inventory) {
	kept := inventory.Kept()
	status.Kept, status.KeptCount = kept[:min(len(kept), maxKept)], int32(len(kept))
}
