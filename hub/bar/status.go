package bar

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/queue"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// store writes the revision and then the status that names it, each only if it has changed.
func (r *Reconciler) store(ctx context.Context, s *snapshot, status api.BarStatus) error {
	if s.stall.Reason == "" && !s.recorded {
		if err := s.history.Record(ctx, r.Client, s.bar, s.revision, s.hash); err != nil {
			return err
		}
		s.recorded = true
	}
	if err := s.history.MarkRolledOut(ctx, r.Client, &s.bar.Status.Rollout.RolloutState, &status.Rollout.RolloutState); err != nil {
		return err
	}
	return r.writeStatus(ctx, s.bar, status)
}

// writeStatus fails if the Bar has changed since it was read, so no decision rests on a stale one.
func (r *Reconciler) writeStatus(ctx context.Context, bar *api.Bar, status api.BarStatus) error {
	if equality.Semantic.DeepEqual(bar.Status, status) {
		return nil
	}
	updated := bar.DeepCopy()
	status.DeepCopyInto(&updated.Status)
	err := r.Client.Status().Patch(ctx, updated, client.MergeFromWithOptions(bar, client.MergeFromWithOptimisticLock{}))
	if r.bars.Wrote(updated, err) != nil {
		return fmt.Errorf("writing status: %w", err)
	}
	r.recordTransition(ctx, updated, &bar.Status)
	bar.Status, bar.ResourceVersion = updated.Status, updated.ResourceVersion
	return nil
}

// describe puts a plan, and how much of it has been carried out, into the terms of a status.
func describe(s *snapshot, p *plan, out work.Outcome) *summary.Input {
	in := &summary.Input{Rollout: p.decision.RolloutStatus, Held: p.held, Now: s.timing.Now}
	assess := func(c *targets.Cluster) summary.Row { return summary.Assess(c, s.works[c.Name], p.decision.Revision) }
	holds := func(c *targets.Cluster) bool {
		w := s.works[c.Name]
		return w != nil && w.Spec.State == api.StatePresent
	}

	unsent := p.outdated.Clone().Delete(out.Done...)
	targeted := make(map[string]bool, len(p.selection.Targets))
	for _, t := range p.selection.Targets {
		targeted[t.Name] = true
		in.Rows = append(in.Rows, targetRow(s, p, t.Cluster, assess(t.Cluster), unsent.Has(t.Name), out.Failed[t.Name]))
	}
	for _, t := range p.selection.Away {
		row := assess(t.Cluster)
		if t.Connected {
			row = row.With(api.Unknown, api.ReasonClusterUnavailable, "OCM has lost the cluster, so it is not taken as deselected")
		}
		in.Rows = append(in.Rows, row)
	}
	for _, f := range p.selection.Frozen {
		if holds(f.Cluster) {
			row := assess(f.Cluster)
			if row.Compliance == api.Compliant {
				row.Compliance = api.Pending
			}
			in.Rows = append(in.Rows, row.With(row.Compliance, f.Doubt.Reason, "frozen: "+f.Doubt.Message))
		}
	}
	for _, c := range p.selection.WithoutAddon {
		in.Notes = append(in.Notes, assess(c))
	}
	for _, c := range p.selection.Deselected {
		if holds(c) {
			in.Notes = append(in.Notes, assess(c).With(api.Pending, api.ReasonDeselected, "no longer selected; its removal has not been ordered yet"))
		}
	}
	for name := range s.works {
		if c := s.world.Clusters[name]; c != nil && !targeted[name] && !holds(c) {
			in.Notes = append(in.Notes, assess(c).Ordered())
		}
	}
	in.Stall, in.Wait = stall(s, p), wait(s, p, unsent.Len())
	return in
}

func targetRow(s *snapshot, p *plan, c *targets.Cluster, row summary.Row, unsent bool, sendErr error) summary.Row {
	if s.stall.Reason != "" {
		return row
	}
	switch out := s.output(p.decision.Revision, c); {
	case out != nil && out.Err != nil:
		return row.With(api.NonCompliant, api.ReasonOverrideFailed, out.Err.Error())
	case sendErr != nil && !queue.Raced(sendErr):
		return row.With(api.Pending, api.ReasonSendFailed, sendErr.Error())
	case unsent && row.Compliance == api.Compliant:
		return row.With(api.Pending, api.ReasonWaiting, "a change has not been sent yet")
	}
	return row
}

// stall returns the first thing that needs a person.
func stall(s *snapshot, p *plan) summary.Cause {
	const confirm = "run `barkeep prune %s`"
	state, selection, args := &p.decision.RolloutState, &p.selection, text.BarArgs(s.bar.Namespace, s.bar.Name)
	cause := func(reason, format string, args ...any) summary.Cause {
		return summary.Cause{Reason: reason, Message: fmt.Sprintf(format, args...)}
	}
	const way = "change the spec, or run `barkeep rollout retry %s`"
	switch doubt := selection.Doubt; {
	case s.stall.Reason != "":
		return s.stall
	case state.SpecRevision == state.BlockedRevision && state.Revision == state.BlockedRevision:
		return cause(api.ReasonHalted, "revision %s is halted because %s; "+way, state.BlockedRevision, state.BlockedBecause, args)
	case state.SpecRevision == state.BlockedRevision:
		return cause(api.ReasonRolledBack, "revision %s was rolled back to %s because %s; "+way, state.BlockedRevision, state.Revision, state.BlockedBecause, args)
	case p.held != nil && p.removals.TooMany:
		return cause(api.ReasonTooManyRemovals, "the Bar would be removed from %s, but maxRemovals allows %s at once: restore the selection, or "+confirm,
			text.NamesOf(p.held.Clusters, int(p.held.Count)), text.Count(p.removals.Allowed, "cluster"), args)
	case doubt != nil && doubt.Reason == api.ReasonDecisionsIncomplete:
	case p.held != nil && len(selection.Frozen) > 0:
		doubt = &selection.Frozen[0].Doubt
		return cause(doubt.Reason, "%s. Frozen until then: %s; to remove the Bar there, "+confirm,
			doubt.Message, text.NamesOf(p.held.Clusters, int(p.held.Count)), args)
	case doubt != nil:
		return summary.Cause(*doubt)
	}
	return summary.Cause{}
}

// wait returns what keeps the Bar from Ready even if every cluster is healthy.
func wait(s *snapshot, p *plan, unsent int) summary.Cause {
	switch selection := &p.selection; {
	case s.bar.Spec.Suspend && unsent > 0:
		return summary.Cause{Reason: api.ReasonSuspended, Message: "suspended, with changes for " + text.Count(unsent, "cluster") + " not sent"}
	case selection.Doubt != nil && (len(selection.Frozen) > 0 || len(selection.Targets) == 0):
		return summary.Cause(*selection.Doubt)
	}
	return summary.Cause{Reason: p.decision.Reason, Message: p.decision.Message}
}
