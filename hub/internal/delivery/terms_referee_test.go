package delivery_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// permit is the terms on which a change was sent. It is judged by those, since a later edit of the
// windows cannot reach an agent before the change does.
type permit struct {
	timetable
	// free is true for a change that needs no window.
	free bool
}

// retreats reports whether a spec gives a late cluster the revision that it runs.
func (r *referee) retreats(c *cluster, spec *api.WorkSpec) bool {
	return r.late(c) && spec.Revision == c.applied.Revision
}

// checkStored judges a spec as it replaces another in the API server.
func (r *referee) checkStored(c *cluster, before, after *api.WorkSpec) error {
	if after.State != api.StatePresent {
		if r.pinned(c) {
			return errors.New("it is ordered away while it is pinned")
		}
		return nil
	}
	joins := before.State != api.StatePresent
	rollsBack := after.Revision != before.Revision && r.good.Has(after.Revision) && r.plan.Rollout.BlockedRevision != "" &&
		(before.Revision == r.plan.Rollout.BlockedRevision || !r.server.history.Precedes(before.Revision, after.Revision))
	forced := func(name string) bool { return r.vault.urgent(name) || r.shut(c, name) }
	// An urgent value takes along a resend that the agent was late for, since they share one work.
	urgent := slices.ContainsFunc(allSecrets, func(name string) bool {
		return forced(name) && bringsValue(&c.applied, after, name)
	}) && (templateOf(after) == templateOf(&c.applied) || r.retreats(c, after))
	if joins || podsDiffer(before, after) && (templateOf(before) != templateOf(after) || !forced(referenced)) {
		r.permits[c.name] = nil
	}
	idle := c.applied.State == api.StatePresent && workloadOf(&c.applied).pods == 0
	free := rollsBack && !r.retreats(c, after) || urgent || idle || r.nowFor == after.Revision
	r.permits[c.name] = append(r.permits[c.name], permit{r.timetable(c), free})

	newValue := func(name string) bool { return bringsValue(before, after, name) && !forced(name) && name != routed }
	value := templateOf(after).store
	switch {
	case c.oldAgent && after.NotAfter != nil:
		return errors.New("it is sent a window that its agent cannot keep")
	case joins && before.State != "":
	case r.pinned(c) && !r.retreats(c, after) &&
		(after.Revision != before.Revision || templateOf(after) != templateOf(before) || slices.ContainsFunc(allSecrets, newValue)):
		return errors.New("its revision or values change while it is pinned")
	case len(r.bar.Spec.Variables) == 0, !joins && templateOf(after) == templateOf(before):
	case !c.hasValue() || value != c.annotations[store]:
		return fmt.Errorf("it is sent the value %.20q, and has %.20q", value, c.annotations[store])
	}
	return nil
}

// checkStart: no change to running pods starts outside a window, by the true time or the cluster's.
func (r *referee) checkStart(c *cluster) error {
	allows := func(p permit) bool { return p.free || p.open(r.now) || p.open(r.now.Add(c.skew)) }
	if !slices.ContainsFunc(r.permits[c.name], allows) {
		return fmt.Errorf("%s changes its pods outside a window, at %s", c.name, r.now)
	}
	return nil
}

// mayWait reports whether a window is a reason for a cluster to wait at some time.
func (r *referee) mayWait(c *cluster, at time.Time) bool {
	table := r.timetable(c)
	return !table.open(at) || c.skew > 0 && !table.open(at.Add(c.skew))
}

// awaiting returns the clusters that the plan holds for their windows.
func (r *referee) awaiting() []*cluster {
	var all []*cluster
	for i := range r.plan.Slots {
		if s := &r.plan.Slots[i]; s.Hold.Reason == api.ReasonAwaitingWindow {
			all = append(all, r.cluster(s.Name))
		}
	}
	return all
}

// checkSleep: the hub sleeps through no window that a cluster waits for, nor past the end of a pin.
// until is zero if it would sleep for good.
func (r *referee) checkSleep(until time.Time) error {
	oversleeps := func(due time.Time) bool { return !due.IsZero() && (until.IsZero() || until.After(due)) }
	for _, c := range r.awaiting() {
		if opens := r.timetable(c).next(r.now, true); oversleeps(opens) {
			return fmt.Errorf("%s waits for a window that opens at %s, and the hub sleeps until %s", c.name, opens, until)
		}
	}
	for _, c := range r.clusters {
		if r.pinned(c) && oversleeps(r.pins[c.name]) {
			return fmt.Errorf("the pin on %s ends, and the hub sleeps until %s", c.name, until)
		}
	}
	return r.checkScaled()
}

// unhindered reports whether nothing but windows, pins and stages can keep a change from a cluster.
func (r *referee) unhindered(c *cluster) bool {
	unsealable := r.vault.inUse() && (len(c.published) == 0 || slices.ContainsFunc(allSecrets, func(name string) bool {
		return r.shut(c, name) || r.vault.value(name) == ""
	}))
	valued := c.hasValue() || len(r.bar.Spec.Variables) == 0
	return r.selected(c) && r.holds(c) && !c.cutOff && !c.oldAgent && valued && c.name != "c2" && !unsealable &&
		!r.server.refuses[c.name] && !r.bar.Spec.Suspend && !r.stalled()
}

// checkScaled: scaling goes on while a cluster waits or is pinned.
func (r *referee) checkScaled() error {
	spec := &r.bar.Spec
	for _, c := range r.clusters {
		if spec.Replicas == nil || spec.Overrides[2].Replicas != nil || !r.unhindered(c) {
			continue
		}
		// Behind a resend that its agent was late for, the count waits too.
		stuck := r.late(c) && r.revision(c) == c.applied.Revision
		if r.sent(c).pods != *spec.Replicas || !stuck && workloadOf(&c.applied).pods != *spec.Replicas {
			return fmt.Errorf("%s has not been scaled", c.name)
		}
	}
	return nil
}

// checkTermsStatus: what status says of windows, pins and values is true.
func (r *referee) checkTermsStatus() error {
	status, counts := &r.bar.Status, r.bar.Status.Clusters
	for _, c := range r.awaiting() {
		if !r.mayWait(c, r.now) {
			return fmt.Errorf("%s waits for a window that is open", c.name)
		}
	}
	closed := func(c *cluster) bool { return r.selected(c) && !c.offline && (r.mayWait(c, r.now) || r.late(c)) }
	mustWait := func(c *cluster) bool {
		outdated := r.sent(c).image != r.wanted(c) || r.sentTemplate(c).store != c.annotations[store]
		return r.unhindered(c) && r.healthy(c) && outdated && !r.pinned(c) && r.nowFor == "" && r.sent(c).pods > 0 &&
			r.dependencyMet(c, true) &&
			!r.timetable(c).open(r.now) && c.annotations[api.AnnotationTimeZone] != unknownZone && status.Rollout.BlockedRevision == ""
	}
	plainlyPinned := func(c *cluster) bool { return r.pinned(c) && r.unhindered(c) && r.healthy(c) && r.sent(c).pods > 0 }
	serving := func(c *cluster) bool {
		return !c.offline && (r.healthy(c) || r.late(c) && r.server.works[c.name].Status.RunningOutcome == api.OutcomeHealthy)
	}
	updated := func(c *cluster) bool { return r.holds(c) && r.revision(c) == status.Rollout.Revision }
	for _, count := range []struct {
		name              string
		said, least, most int
	}{
		{"awaitingWindow", int(counts.AwaitingWindow), r.count(mustWait), r.count(closed)},
		{"pinned", int(counts.Pinned), r.count(plainlyPinned), r.count(r.pinned)},
		{"ready", int(counts.Ready), 0, r.count(serving)},
		{"updated", int(counts.Updated), r.count(func(c *cluster) bool { return updated(c) && r.selected(c) && !r.late(c) }),
			r.count(func(c *cluster) bool { return updated(c) || r.late(c) })},
	} {
		if count.said < count.least || count.said > count.most {
			return fmt.Errorf("status counts %d as %s, and there are from %d to %d", count.said, count.name, count.least, count.most)
		}
	}
	if r.ready().Status == "True" && !r.bar.Spec.Suspend {
		r.nowFor = ""
	}
	return errors.Join(r.checkBlame(), r.checkSilence())
}

// checkBlame: a missing value or an unknown zone is held against no other cluster.
func (r *referee) checkBlame() error {
	for _, problem := range r.bar.Status.Problems {
		for _, name := range problem.Clusters {
			c := r.cluster(name)
			if problem.Reason == api.ReasonVariableFailed && c.hasValue() ||
				problem.Reason == api.ReasonUnknownTimeZone && c.annotations[api.AnnotationTimeZone] != unknownZone {
				return fmt.Errorf("%s is said to have %s", name, problem.Reason)
			}
		}
	}
	return nil
}

// checkSilence: no rollout fails for a wait, a pin or a missing value, nor for silence within maxUnreachable.
func (r *referee) checkSilence() error {
	because, known := r.state().BlockedBecause, r.failures
	if resend := r.state().Resend; resend != nil && resend.HaltedBecause != "" {
		because = resend.HaltedBecause
	}
	if known.Has(because) {
		return nil
	}
	known.Insert(because)
	for _, reason := range []string{api.ReasonAwaitingWindow, api.ReasonPinned, api.ReasonVariableFailed, api.ReasonUnknownTimeZone} {
		if strings.Contains(because, reason) {
			return fmt.Errorf("the rollout has failed because %s", because)
		}
	}
	policy := r.bar.Spec.Rollout
	if policy == nil || policy.MaxUnreachable == nil || !strings.Contains(because, "not heard from") {
		return nil
	}
	for stage := range len(policy.Stages) + 1 {
		if r.count(func(c *cluster) bool { return c.offline && r.stageOf(c) == stage }) > policy.MaxUnreachable.IntValue() {
			return nil
		}
	}
	return fmt.Errorf("silence is within maxUnreachable, and %s", because)
}

func (f *fleet) sentTemplate(c *cluster) template {
	spec := f.server.specs[c.name]
	return templateOf(&spec)
}

// noteRestart notes the stamps that the request must replace.
func (r *referee) noteRestart() {
	for _, c := range r.clusters {
		r.oldStamps.Insert("", r.sentTemplate(c).stamp)
	}
}

// checkTermsAtRest: nothing waits for a window for good, and a cluster that is held holds no other.
func (r *referee) checkTermsAtRest() error {
	reason := r.ready().Reason
	if reason == api.ReasonAwaitingWindow || reason == api.ReasonRollingOut || reason == api.ReasonSoaking {
		return fmt.Errorf("the rollout does not end: %s", r.ready().Message)
	}
	if reason != api.ReasonHealthy && reason != api.ReasonClustersFailing {
		return nil
	}
	for _, c := range r.clusters {
		runs := templateOf(&c.applied)
		current := runs.image == r.wanted(c) && runs.store == c.annotations[store] && !r.oldStamps.Has(runs.stamp)
		if !current && r.unhindered(c) && !r.pinned(c) && c.annotations[api.AnnotationTimeZone] != unknownZone {
			return fmt.Errorf("%s is left with %s, the value %q and the stamp %q", c.name, runs.image, runs.store, runs.stamp)
		}
	}
	return nil
}
