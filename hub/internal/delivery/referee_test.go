package delivery_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// referee checks the promises, from the clusters themselves and its own account of what has happened.
type referee struct {
	*fleet
	err error

	approved map[attempt]bool
	pruned   sets.Set[string]
	// established are the clusters that held the Bar, or were being sent it, when none was last leaving.
	established     sets.Set[string]
	deselectedSince map[string]time.Time
	// ranPods are the Bar's images on which pods have been healthy, and unstaged the revisions that went out with no policy.
	ranPods, unstaged sets.Set[string]
	// emptied holds, by cluster, a revision that took its DaemonSet from some pods to none.
	emptied map[string]string
	// good are the revisions that have been the last good one.
	good sets.Set[string]
	// images holds each revision's image, and goodImage that of the last good one.
	images    map[string]string
	goodImage string

	// permits are those of the change to its pods that each cluster was last sent.
	permits map[string][]permit
	// nowFor is the revision that a person has opened the windows for.
	nowFor string
	// oldStamps are those from before the last request to restart, and failures the causes that have been judged.
	oldStamps, failures sets.Set[string]

	// resent holds, by cluster, the serial of the last resend that changed its pods.
	resent map[string]int32
}

// attempt is one stage of one rollout.
type attempt struct {
	revision string
	serial   int32
	stage    string
}

func newReferee(f *fleet) *referee {
	return &referee{
		fleet: f, approved: map[attempt]bool{}, pruned: sets.New[string](), established: sets.New[string](),
		deselectedSince: map[string]time.Time{}, emptied: map[string]string{}, images: map[string]string{},
		ranPods: sets.New[string](), unstaged: sets.New[string](), good: sets.New[string](),
		permits: map[string][]permit{}, oldStamps: sets.New[string](), failures: sets.New[string](),
		resent: map[string]int32{},
	}
}

func (r *referee) selected(c *cluster) bool {
	zone, narrowed := r.bar.Spec.ClusterSelector.MatchLabels["zone"]
	return !narrowed || c.labels["zone"] == zone
}

func (r *referee) holds(c *cluster) bool     { return r.server.specs[c.name].State == api.StatePresent }
func (r *referee) departing(c *cluster) bool { return r.holds(c) && !r.selected(c) }
func (r *referee) revision(c *cluster) string {
	return r.server.specs[c.name].Revision
}

func (r *referee) count(match func(*cluster) bool) int {
	return len(slices.DeleteFunc(slices.Clone(r.clusters), func(c *cluster) bool { return !match(c) }))
}

// observe brings the referee's account up to date.
func (r *referee) observe(changes work.Changes) {
	anyDeparting := r.count(r.departing) > 0
	for _, c := range r.clusters {
		joins := changes[c.name].Put != nil && !anyDeparting
		if !r.holds(c) && !joins {
			r.established.Delete(c.name)
		} else if !anyDeparting {
			r.established.Insert(c.name)
		}
		if _, known := r.deselectedSince[c.name]; !r.departing(c) {
			delete(r.deselectedSince, c.name)
		} else if !known {
			r.deselectedSince[c.name] = r.now
		}
		if r.healthy(c) && r.sent(c).pods > 0 {
			r.ranPods.Insert(r.images[r.revision(c)])
		}
		if w := r.server.works[c.name]; r.late(c) && w.Status.RunningOutcome == api.OutcomeHealthy && w.Status.Pods.Desired > 0 {
			r.ranPods.Insert(r.images[c.applied.Revision])
		}
	}
	r.images[r.catalog.Hash] = r.bar.Spec.Image
	if r.bar.Spec.Rollout == nil {
		r.unstaged.Insert(r.plan.Rollout.Revision)
	}
}

func (r *referee) checkWrites(changes work.Changes) {
	r.observe(changes)
	r.err = errors.Join(r.err, r.checkGates(changes), r.checkGood())
	for _, c := range r.clusters {
		var err error
		switch change := changes[c.name]; {
		case change.Put != nil:
			err = errors.Join(r.checkSend(c, &change.Put.Spec), r.checkPace(c, changes))
		case change.ScaleLike != nil:
			spec := r.server.specs[c.name]
			err = r.checkSend(c, &spec)
		case change.SetState == api.StateDeleted:
			err = r.checkOrder(c, changes)
		case change.Delete && r.holds(c):
			err = errors.New("its BarWork is deleted with no order")
		}
		if err = errors.Join(err, r.checkEnvelopes(c, changes)); err != nil {
			r.err = errors.Join(r.err, fmt.Errorf("%s: %w", c.name, err))
		}
	}
}

// checkOrder: nothing is deleted by accident.
func (r *referee) checkOrder(c *cluster, changes work.Changes) error {
	inBudget := func(c *cluster) bool { return r.established.Has(c.name) || r.departing(c) }
	unready := r.count(func(c *cluster) bool { return r.selected(c) && !r.established.Has(c.name) && !r.healthy(c) })
	serves := func(c *cluster) bool { return r.departing(c) && !c.offline && r.healthy(c) && r.sent(c).pods > 0 }
	kept := r.count(func(c *cluster) bool { return r.departing(c) && changes[c.name].SetState == "" })
	switch {
	case r.selected(c):
		return errors.New("a selected cluster is ordered away")
	case r.pruned.Has(c.name):
	case c.offline, r.bar.Spec.Suspend, r.stalled():
		return errors.New("it is ordered away while it is silent, or the Bar is suspended or stalled")
	case r.now.Sub(r.deselectedSince[c.name]) < removalDelay:
		return errors.New("it is ordered away before the delay is over")
	case r.count(r.departing) > r.count(inBudget)/2:
		return errors.New("it is ordered away beyond maxRemovals")
	case serves(c) && kept < unready:
		return errors.New("it is ordered away before its replacement is healthy")
	}
	return nil
}

// checkSend: the holds apply to every send.
func (r *referee) checkSend(c *cluster, spec *api.WorkSpec) error {
	state, w := &r.plan.Rollout, r.server.works[c.name]
	goesBack := r.holds(c) && spec.Revision != r.revision(c) && r.good.Has(spec.Revision) && state.BlockedRevision != ""
	if r.sent(c).pods > 0 && r.healthy(c) && workloadOf(spec).pods == 0 && r.bar.Spec.WorkloadKind == api.DaemonSet && !r.server.refuses[c.name] {
		r.emptied[c.name] = spec.Revision
	}
	switch {
	case r.bar.Spec.Suspend:
		return errors.New("it is sent a change while the Bar is suspended")
	case c.oldAgent && spec.DriftPolicy != "":
		return errors.New("it is sent a field that its agent cannot read")
	case r.retreats(c, spec):
	case spec.Revision == state.BlockedRevision && spec.Revision != r.revision(c):
		return errors.New("it is sent the blocked revision")
	case goesBack:
	case !r.selected(c):
		return errors.New("it is sent a change though it is not selected")
	case r.stalled():
		return errors.New("it is sent a change while the Bar is stalled")
	case c.offline && r.holds(c) && w.Status.ObservedGeneration == w.Generation:
		return errors.New("a change is left in wait for it while it is silent")
	}
	return nil
}

func (r *referee) stageOf(c *cluster) int {
	ring, _ := strconv.Atoi(c.labels["ring"])
	return min(ring, len(r.bar.Spec.Rollout.Stages))
}

// untried reports whether a write replaces a cluster's pods with some that are not known to be good there.
func (r *referee) untried(c *cluster, change work.Change) bool {
	if change.Put == nil || !r.holds(c) || !r.replacesPods(c, &change.Put.Spec) {
		return false
	}
	revision := change.Put.Spec.Revision
	passed := r.good.Has(revision) || r.unstaged.Has(revision) || r.plan.Rollout.Probation != nil
	return revision == r.revision(c) && r.healthy(c) || revision != r.revision(c) && !passed
}

func (r *referee) replacesPods(c *cluster, spec *api.WorkSpec) bool {
	had, next := r.sentTemplate(c), templateOf(spec)
	return (had.image != next.image || had.store != next.store || had.stamp != next.stamp) && !r.retreats(c, spec)
}

// checkPace: a bad change stops early.
func (r *referee) checkPace(c *cluster, changes work.Changes) error {
	if r.bar.Spec.Rollout == nil || !r.untried(c, changes[c.name]) {
		return nil
	}
	return r.checkTurn(c, changes, r.untried)
}

// checkTurn holds a write against the stages. staged picks the writes that count towards maxConcurrent.
func (r *referee) checkTurn(c *cluster, changes work.Changes, staged func(*cluster, work.Change) bool) error {
	policy, state, i := r.bar.Spec.Rollout, &r.plan.Rollout, r.stageOf(c)
	// A write that keeps failing has had its turn already.
	sending := r.count(func(o *cluster) bool {
		_, again := r.memory.Failing[o.name]
		return r.stageOf(o) == i && staged(o, changes[o.name]) && !again
	})
	switch {
	case sending > policy.MaxConcurrent.IntValue():
		return fmt.Errorf("%d clusters of its stage are sent a change at once", sending)
	case r.state().Revision != changes[c.name].Put.Spec.Revision:
		return errors.New("it is sent a revision that has not been stored")
	case state.Stage != "" && i > r.stageIndex(state.Stage):
		return fmt.Errorf("it is sent a change while the rollout is in stage %s", state.Stage)
	case i < len(policy.Stages) && policy.Stages[i].Approval == api.ApprovalManual &&
		!r.approved[attempt{state.Revision, state.Serial, policy.Stages[i].Name}]:
		return errors.New("it is sent a change without approval")
	}
	return nil
}

func (r *referee) stageIndex(name string) int {
	stages := r.bar.Spec.Rollout.Stages
	if i := slices.IndexFunc(stages, func(s api.Stage) bool { return s.Name == name }); i >= 0 {
		return i
	}
	return len(stages)
}

// checkGood: a revision is good only once pods have run on it, unless it changes nothing.
func (r *referee) checkGood() error {
	state := &r.plan.Rollout
	revision := state.LastGoodRevision
	before := r.goodImage
	r.goodImage = r.images[revision]
	if revision == "" || r.good.Has(revision) {
		return nil
	}
	r.good.Insert(revision)
	changed := r.count(func(c *cluster) bool {
		return r.selected(c) && r.images[revision] != before && c.labels["special"] != "yes"
	})
	emptied := r.count(func(c *cluster) bool {
		return r.selected(c) && r.healthy(c) && !c.offline && r.revision(c) == revision && r.emptied[c.name] == revision && r.sent(c).pods == 0
	})
	policy := r.bar.Spec.Rollout
	switch undone := state.BlockedBecause == "it was undone" && state.BlockedRevision == state.SpecRevision; {
	case undone && policy != nil && !r.ranPods.Has(r.images[revision]):
		return fmt.Errorf("an undo has taken revision %s past the stages", revision)
	case undone:
	case changed > 0 && !r.ranPods.Has(r.images[revision]):
		return fmt.Errorf("revision %s is taken for good, and no pod has run on it", revision)
	case policy != nil && !r.unstaged.Has(revision) && emptied > 0 && policy.MaxFailures.IntValue() == 0:
		return fmt.Errorf("revision %s is taken for good, and it has emptied a cluster", revision)
	}
	return nil
}

// wanted returns the image that the spec asks for on a cluster.
func (r *referee) wanted(c *cluster) string {
	if c.labels["special"] == "yes" {
		return r.bar.Spec.Overrides[0].Image
	}
	return r.bar.Spec.Image
}

// checkStatus: status never lies.
func (r *referee) checkStatus() error {
	status := &r.bar.Status
	ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady)
	for _, c := range r.clusters {
		current := r.healthy(c) && r.sent(c).image == r.wanted(c)
		switch {
		case ready.Reason == api.ReasonRolledBack && r.holds(c) && r.revision(c) == status.Rollout.BlockedRevision:
			return fmt.Errorf("the Bar is said to be rolled back, and %s holds the blocked revision", c.name)
		case !r.selected(c):
		case status.Compliant == api.Compliant && (c.offline || !current):
			return fmt.Errorf("the Bar is Compliant, and %s is not", c.name)
		case ready.Status == "True" && !c.offline && !current && !r.pinned(c):
			return fmt.Errorf("the Bar is Ready, and %s is not", c.name)
		}
	}
	return nil
}

// checkEnding: every rollout ends, a rollback leaves no cluster behind, and a settled fleet is silent.
func (r *referee) checkEnding() error {
	status := &r.bar.Status
	reason := meta.FindStatusCondition(status.Conditions, api.ConditionReady).Reason
	if reason == api.ReasonRollingOut || reason == api.ReasonSoaking {
		return fmt.Errorf("it is stuck with no time to wake at: %+v", status.Conditions)
	}
	for _, c := range r.clusters {
		switch {
		case r.server.refuses[c.name]:
		case r.departing(c):
			return fmt.Errorf("%s still holds the Bar", c.name)
		case r.bar.Spec.Replicas != nil && r.bar.Spec.Overrides[2].Replicas == nil && r.holds(c) && !c.oldAgent && c.name != "c2" &&
			r.sent(c).pods != *r.bar.Spec.Replicas:
			return fmt.Errorf("%s has not been scaled", c.name)
		case reason == api.ReasonRollingBack && r.holds(c) && r.revision(c) == status.Rollout.BlockedRevision && c.name != "c2":
			return fmt.Errorf("%s is left on the blocked revision", c.name)
		}
	}
	r.now = r.now.Add(24 * time.Hour)
	// Windows go on opening and closing, and the status of a halted rollout says so.
	if writes := r.server.writes; r.step() && (r.plan.Next().IsZero() || r.server.writes > writes) {
		return errors.New("a settled fleet is written to")
	}
	settled := maps.Clone(r.server.works)
	r.restartHub()
	r.wait(2 * grace)
	for name, w := range r.server.works {
		if w.Generation != settled[name].Generation {
			return fmt.Errorf("a restarted hub writes to %s", name)
		}
	}
	return errors.Join(r.err, r.checkSecretsAtRest())
}
