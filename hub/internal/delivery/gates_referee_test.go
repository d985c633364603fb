package delivery_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// checkGates judges a plan's decisions and writes against dependencies, checks and protection.
func (r *referee) checkGates(changes work.Changes) error {
	before, after := &r.plan.Bar.Status.Rollout.RolloutState, &r.plan.Rollout.RolloutState
	var err error
	if policy := r.bar.Spec.Rollout; policy != nil {
		err = errors.Join(r.checkEvidence(before, after), r.checkHalt(before, after))
		for i, stage := range policy.Stages {
			if passes(stage.Name, before, after) {
				err = errors.Join(err, r.checkApproved(i, after), r.checkSamples(i, before, after))
			} else if judging(after) && !slices.Contains(after.PassedStages, stage.Name) {
				err = errors.Join(err, r.checkFailures(i, changes))
			}
		}
	}
	for _, c := range r.clusters {
		if fault := r.checkGatedWrite(c, changes[c.name]); fault != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", c.name, fault))
		}
	}
	return err
}

// judging reports whether a state is on its way through the stages.
func judging(s *api.RolloutState) bool { return s.Stage != "" }

func halted(s *api.RolloutState) bool {
	return s.Revision == s.BlockedRevision || s.Resend != nil && s.Resend.HaltedBecause != ""
}

// passes reports whether a stage passes between two states. The last of a rollout may leave no trace but its end.
func passes(stage string, before, after *api.RolloutState) bool {
	same := before.Revision == after.Revision && before.SpecRevision == after.SpecRevision && before.Serial == after.Serial
	had := slices.Contains(before.PassedStages, stage)
	if slices.Contains(after.PassedStages, stage) {
		return !had || !same || !before.StartedAt.Equal(after.StartedAt)
	}
	return same && !had && judging(before) && !judging(after) && !halted(after) && after.Resend == nil &&
		(before.Resend != nil || after.LastGoodRevision == after.Revision)
}

// dependencyMet reports whether the Bar's dependency is healthy on a cluster, and if that matters at its version.
func (r *referee) dependencyMet(c *cluster, atVersion bool) bool {
	for _, d := range r.bar.Spec.DependsOn {
		other := r.others[d.Name]
		if other == nil || other.DeletionTimestamp != nil || c.offline {
			return false
		}
		there := other.on[c.name]
		if there.outcome != api.OutcomeHealthy || there.ordered || atVersion && d.Version != "" && d.Version != there.version {
			return false
		}
	}
	return true
}

// checkGatedWrite: a change waits for its dependency, and under protection a cluster that joins for its stage's approval.
func (r *referee) checkGatedWrite(c *cluster, change work.Change) error {
	if c.offline && (change.SetTrial != nil || change.EndTrial) {
		return errors.New("its trial is changed while it is silent, which would let a change lie in wait")
	}
	if change.Put == nil {
		return nil
	}
	state, spec := &r.plan.Rollout, &change.Put.Spec
	if c.oldAgent && change.Put.Parcel.Trial != nil {
		return errors.New("it is sent checks that its agent cannot run")
	}
	good := r.good.Has(spec.Revision) || spec.Revision == state.LastGoodRevision
	goesBack := r.holds(c) && r.revises(c, change) && good && state.BlockedRevision != "" &&
		(r.revision(c) == state.BlockedRevision || !r.server.history.Precedes(r.revision(c), spec.Revision))
	resends := r.holds(c) && !r.revises(c, change) && (r.replacesPods(c, spec) || len(r.stagedValues(c, change)) > 0)
	if resends && state.Resend != nil && !r.server.refuses[c.name] {
		r.resent[c.name] = state.Serial
	}
	changes := !r.holds(c) || resends || r.revises(c, change) && !goesBack && !r.retreats(c, spec)
	if changes && !r.dependencyMet(c, spec.Revision == r.catalog.Hash) {
		return errors.New("it is sent a change, and its dependency is not healthy there at the version")
	}
	if r.protected && !r.holds(c) && len(spec.Secrets) > 0 && judging(&state.RolloutState) && r.unapproved(r.stageOf(c), &state.RolloutState) {
		return errors.New("it joins with Secrets that its stage has not been approved for")
	}
	return nil
}

func (r *referee) unapproved(i int, state *api.RolloutState) bool {
	stages := r.bar.Spec.Rollout.Stages
	return i < len(stages) && stages[i].Approval == api.ApprovalManual && !r.approved[attempt{state.Revision, state.Serial, stages[i].Name}]
}

// checkApproved: under protection no Manual stage passes unapproved, and nor does one with checks and no cluster.
func (r *referee) checkApproved(i int, state *api.RolloutState) error {
	stage := r.bar.Spec.Rollout.Stages[i]
	empty := r.count(func(c *cluster) bool { return r.stageOf(c) == i && (r.selected(c) || r.holds(c)) }) == 0
	unchecked := empty && len(stage.Checks) > 0 && !r.approved[attempt{state.Revision, state.Serial, stage.Name}]
	if r.protected && (r.unapproved(i, state) || unchecked) {
		return fmt.Errorf("stage %s is protected, and passes without approval", stage.Name)
	}
	return nil
}

// onTrial reports whether a cluster of a stage has been sent the rollout's change, and nothing newer is due there.
func (r *referee) onTrial(c *cluster, stage int, before, after *api.RolloutState) bool {
	if r.stageOf(c) != stage || !r.selected(c) || !r.holds(c) || r.revision(c) != after.Revision || r.late(c) {
		return false
	}
	sent, image, special := r.sentTemplate(c), r.images[after.Revision], c.labels["special"] == "yes"
	lags := func(name string) bool {
		has := r.sentValues(c)[name]
		needed := has != "" || name == referenced || name == listed && len(r.bar.Spec.Secrets) > 0
		return needed && r.vault.value(name) != "" && r.vault.value(name) != has
	}
	relabelled := special != (sent.image != image) || sent.store != c.annotations[store]
	if relabelled || r.oldStamps.Has(sent.stamp) || slices.ContainsFunc(allSecrets, lags) {
		return false
	}
	if before.Resend != nil && before.Revision == after.Revision || after.Resend != nil {
		return r.resent[c.name] == after.Serial
	}
	good := after.LastGoodRevision
	if good == after.Revision {
		good = before.LastGoodRevision
	}
	return !special && image != r.images[good]
}

// proven reports whether a cluster's source has given enough good samples for each check, on what the cluster was last sent
// and since a rollout began.
func (r *referee) proven(c *cluster, checks []api.Check, state *api.RolloutState) bool {
	return !slices.ContainsFunc(checks, func(check api.Check) bool {
		var good int32
		for _, s := range c.samples {
			ours := s.revision == r.revision(c) && s.template == r.sentTemplate(c) && !s.began.Before(state.StartedAt.Time)
			if ours && !s.failed && reflect.DeepEqual(s.check, check) {
				good++
			}
		}
		return good < check.Samples
	})
}

// checkSamples: no stage with checks passes without its clusters' own samples, but for what its budgets excuse.
func (r *referee) checkSamples(i int, before, after *api.RolloutState) error {
	policy, state := r.bar.Spec.Rollout, after
	if state.StartedAt == nil {
		state = before
	}
	checks := policy.Stages[i].Checks
	if len(checks) == 0 || state.StartedAt == nil {
		return nil
	}
	lacks := func(c *cluster) bool { return r.onTrial(c, i, before, after) && !r.proven(c, checks, state) }
	proofs := r.count(func(c *cluster) bool { return r.stageOf(c) == i && r.holds(c) && r.proven(c, checks, state) })
	needed := r.count(func(c *cluster) bool {
		idle := r.sent(c).pods == 0 || r.server.works[c.name].Status.Pods != nil && r.server.works[c.name].Status.Pods.Desired == 0
		return lacks(c) && !idle && (!c.offline || policy.MaxUnreachable == nil)
	})
	if needed > policy.MaxFailures.IntValue() || r.count(lacks) > 0 && proofs == 0 {
		return fmt.Errorf("stage %d passes with samples from %d clusters, and %d lack theirs", i, proofs, r.count(lacks))
	}
	return nil
}

func (r *referee) failedCheck(c *cluster) bool {
	return slices.ContainsFunc(r.results(c), func(result api.CheckResult) bool { return result.Outcome == api.CheckFailed })
}

// checkFailures: a rollout does not go on with more failed samples than maxFailures, unless it takes them anew.
func (r *referee) checkFailures(i int, changes work.Changes) error {
	before, after := &r.plan.Bar.Status.Rollout.RolloutState, &r.plan.Rollout.RolloutState
	policy := r.bar.Spec.Rollout
	failed := r.count(func(c *cluster) bool {
		_, written := changes[c.name]
		return r.failedCheck(c) && r.onTrial(c, i, before, after) && !written && !c.offline
	})
	stopped := r.bar.Spec.Suspend || r.plan.Stall.Reason != ""
	if failed > policy.MaxFailures.IntValue() && len(policy.Stages[i].Checks) > 0 && !stopped {
		return fmt.Errorf("a check has failed on %d clusters of stage %d, and the rollout goes on", failed, i)
	}
	return nil
}

// checkEvidence: a revision is rolled back only if something is wrong on a cluster. A lack of data is not.
func (r *referee) checkEvidence(before, after *api.RolloutState) error {
	blocked := after.BlockedRevision
	if blocked == "" || blocked == before.BlockedRevision || blocked == after.Revision || after.BlockedBecause == "it was undone" {
		return nil
	}
	troubled := func(c *cluster) bool {
		_, unwritten := r.memory.Failing[c.name]
		failed := slices.ContainsFunc(c.samples, func(s sample) bool { return s.failed && s.revision == blocked })
		return unwritten || r.revision(c) == blocked && (failed || !r.healthy(c) || c.offline || r.sent(c).is(nowhere))
	}
	if r.count(troubled) == 0 || strings.Contains(after.BlockedBecause, "no result") {
		return fmt.Errorf("revision %s is rolled back with no evidence against it: %s", blocked, after.BlockedBecause)
	}
	return nil
}

// checkHalt: a resend fails on no cluster that is healthy on it and within its limits.
func (r *referee) checkHalt(before, after *api.RolloutState) error {
	if after.Resend == nil || halted(before) || !strings.HasPrefix(after.Resend.HaltedBecause, "it failed") {
		return nil
	}
	troubled := func(c *cluster) bool {
		_, unwritten := r.memory.Failing[c.name]
		w := r.server.works[c.name]
		return unwritten || r.holds(c) && (c.offline || w.Status.Outcome != api.OutcomeHealthy || w.Status.Hash != w.Spec.Hash ||
			r.failedCheck(c) || r.sent(c).is(nowhere))
	}
	if r.count(troubled) == 0 {
		return fmt.Errorf("a resend is halted with no evidence against it: %s", after.Resend.HaltedBecause)
	}
	return nil
}

// checkGatesStatus: what status says of dependencies and checks is true.
func (r *referee) checkGatesStatus() error {
	status := &r.bar.Status
	unmet := func(c *cluster) bool { return r.selected(c) && !c.offline && !r.dependencyMet(c, true) }
	if int(status.Clusters.AwaitingDependency) > r.count(unmet) {
		return fmt.Errorf("status counts %d as awaitingDependency, and at most %d are", status.Clusters.AwaitingDependency, r.count(unmet))
	}
	for _, d := range status.Dependencies {
		if int(d.Waiting) != len(d.Clusters) || slices.ContainsFunc(d.Clusters, func(name string) bool { return !unmet(r.cluster(name)) }) {
			return fmt.Errorf("%+v, but not all of those lack it", d)
		}
	}
	for _, check := range status.Checks {
		bears := func(s sample) bool {
			return s.check.Name == check.Name && s.failed == (check.Outcome == api.CheckFailed)
		}
		if check.Outcome.Final() && !slices.ContainsFunc(r.cluster(check.Cluster).samples, bears) {
			return fmt.Errorf("%+v, but the cluster has no such sample", check)
		}
	}
	return nil
}

// checkGatesAtRest: rollbacks and scaling wait for no gate, and no trial samples on once its rollout is over.
func (r *referee) checkGatesAtRest() error {
	state := r.state()
	rolledBack := state.BlockedRevision == state.SpecRevision && state.Revision != state.SpecRevision
	over := !judging(state) && !halted(state) && !r.bar.Spec.Suspend && r.plan.Stall.Reason == ""
	for _, c := range r.clusters {
		switch {
		case rolledBack && r.revision(c) == state.BlockedRevision && r.unhindered(c) && !r.pinned(c):
			return fmt.Errorf("%s has not been rolled back", c.name)
		case over && c.sampling() && r.holds(c) && !c.cutOff && !r.server.refuses[c.name]:
			return fmt.Errorf("%s goes on sampling for nobody", c.name)
		}
	}
	return r.checkScaled()
}

// checkGatesEnded: with data, a healthy dependency and every approval, no gate holds anything and nothing is sampled.
func (r *referee) checkGatesEnded() error {
	ready := r.ready()
	gates := []string{
		api.ReasonChecking, api.ReasonCheckInconclusive, api.ReasonAwaitingDependency, api.ReasonDependencyCycle, api.ReasonAwaitingApproval,
	}
	if slices.Contains(gates, ready.Reason) || r.count((*cluster).sampling) > 0 {
		return fmt.Errorf("a gate holds the rollout for good, or a trial never ends: %s", ready.Message)
	}
	unsent := func(c *cluster) bool {
		return r.selected(c) && !r.holds(c) && !c.oldAgent && c.name != "c2" && !r.server.refuses[c.name]
	}
	if state := r.state(); r.protected && !judging(state) && !halted(state) && r.count(unsent) > 0 {
		return fmt.Errorf("a cluster is never sent the Bar: %s", ready.Message)
	}
	return nil
}
