package delivery_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// tally is the referee of a spread Bar. It goes by the clusters' own pods and heartbeats, and shares no code with the plan.
type tally struct {
	*fleet
	err error
	// shrunk is true from when the total is lowered until every pod that is ordered is available.
	shrunk    bool
	lastTotal int32
	pruned    sets.Set[string]
	// lost are the clusters that the last plan took for that.
	lost sets.Set[string]
}

// watchCounts has a referee see each of a fleet's writes.
func watchCounts(f *fleet) *tally {
	r := &tally{fleet: f, pruned: sets.New[string](), lost: sets.New[string]()}
	f.inspect = func(changes work.Changes) { r.err = errors.Join(r.err, r.checkWrites(changes), r.checkLosses()) }
	return r
}

func hasLabels(c *cluster, labels map[string]string) bool {
	for key, value := range labels {
		if c.labels[key] != value {
			return false
		}
	}
	return true
}

func (r *tally) total() int32 { return *r.bar.Spec.Replicas }
func (r *tally) selected(c *cluster) bool {
	return hasLabels(c, r.bar.Spec.ClusterSelector.MatchLabels)
}
func (r *tally) holds(c *cluster) bool   { return r.server.specs[c.name].State == api.StatePresent }
func (r *tally) drained(c *cluster) bool { return c.annotations[api.AnnotationDrain] == "true" }

// silence returns for how long no heartbeat has got through a cluster's partition.
func (r *tally) silence(c *cluster) time.Duration {
	if !c.cutOff {
		return 0
	}
	return r.now.Sub(c.link.beatAt)
}

func (r *tally) terms(c *cluster) (weight, least, most int32) {
	for _, w := range r.bar.Spec.Spread.Weights {
		if hasLabels(c, w.ClusterSelector.MatchLabels) {
			return ptr.Deref(w.Weight, 1), w.Min, ptr.Deref(w.Max, plenty)
		}
	}
	return 1, 0, plenty
}

// needed returns the total, or as much of it as the selected clusters' maximums hold.
func (r *tally) needed() int32 {
	var room int32
	for _, c := range r.clusters {
		if _, _, most := r.terms(c); r.selected(c) {
			room += min(most, r.total())
		}
	}
	return min(room, r.total())
}

// after returns a cluster's count once a change is made.
func (r *tally) after(c *cluster, change work.Change) int32 {
	switch {
	case change.Put != nil:
		return workloadOf(&change.Put.Spec).pods
	case change.ScaleLike != nil:
		return workloadOf(change.ScaleLike).pods
	case change.SetState != "", change.Delete:
		return 0
	}
	return r.sent(c).pods
}

// vouchedFor returns the available pods of a cluster whose heartbeat is not overdue. Until it is, no hub can know
// what has become of those behind a partition.
func (r *tally) vouchedFor(c *cluster) int32 {
	switch {
	case !c.cutOff:
		return c.nodes.available(r.now)
	case r.silence(c) <= heartbeat*3/2:
		return c.nodes.reported
	}
	return 0
}

func (r *tally) checkWrites(changes work.Changes) error {
	r.shrunk, r.lastTotal = r.shrunk || r.total() < r.lastTotal, r.total()
	var staying int32
	atRest := true
	for _, c := range r.clusters {
		staying += min(r.vouchedFor(c), r.after(c, changes[c.name]))
		atRest = atRest && r.healthy(c) == r.holds(c)
	}
	var errs []error
	for _, c := range r.clusters {
		if err := r.checkWrite(c, changes[c.name], staying); err != nil {
			errs = append(errs, fmt.Errorf("%s goes from %d to %d: %w", c.name, r.sent(c).pods, r.after(c, changes[c.name]), err))
		}
	}
	r.shrunk = r.shrunk && (!atRest || len(changes) > 0 || r.bar.Spec.Suspend)
	return errors.Join(errs...)
}

// checkWrite: up at once within the bounds, and down only on proof.
func (r *tally) checkWrite(c *cluster, change work.Change, staying int32) error {
	from, to := r.sent(c).pods, r.after(c, change)
	_, _, most := r.terms(c)
	switch removed := change.SetState != ""; {
	case from == to, removed && r.pruned.Has(c.name), r.bar.Spec.RemediationAction == api.Inform:
	case r.bar.Spec.Suspend:
		return errors.New("the Bar is suspended")
	case r.holds(c) && r.silence(c) >= grace:
		return errors.New("it is silent")
	case to > from && to > most:
		return fmt.Errorf("its max is %d", most)
	case to > from && r.drained(c):
		return errors.New("it is drained")
	case to > from:
	case removed && staying < r.total():
		return fmt.Errorf("its removal leaves %d of %d available", staying, r.total())
	case r.shrunk && to >= c.nodes.reported:
	case staying < r.needed():
		return fmt.Errorf("that leaves %d of %d available", staying, r.needed())
	}
	return nil
}

// checkLosses: a cluster is lost only after failoverAfter, and only if the hub has since heard another.
func (r *tally) checkLosses() error {
	before, wait := r.lost, 2*time.Minute
	if after := r.bar.Spec.Spread.FailoverAfter; after != nil {
		wait = after.Duration
	}
	r.lost = sets.New[string]()
	for _, share := range r.plan.Spread.Status.Clusters {
		if !share.Lost {
			continue
		}
		r.lost.Insert(share.Name)
		c := r.cluster(share.Name)
		witness := func(o *cluster) bool { return o.link.beatAt.Sub(c.link.beatAt) > heartbeat }
		switch {
		case before.Has(c.name), r.share(c.name).Lost:
		case r.silence(c) < wait:
			return fmt.Errorf("%s is taken for lost after %s", c.name, r.silence(c))
		case !slices.ContainsFunc(r.clusters, witness):
			return fmt.Errorf("%s is taken for lost, and the hub has heard nobody since", c.name)
		}
	}
	return nil
}

// checkCovered: at rest, the clusters that are heard from run the total, or all that they can take.
// It reports whether nothing that moves no replicas, such as a crash, was in the way of judging that.
func (r *tally) checkCovered() (bool, error) {
	var available, room int32
	for _, c := range r.clusters {
		broken := c.nodes.trouble != "" || r.selected(c) && !r.sent(c).is("app") || r.server.refuses[c.name]
		if broken || r.bar.Spec.Suspend || r.share(c.name).Reason == api.ShareDoubted {
			return false, nil
		}
		if c.cutOff {
			continue
		}
		available += c.nodes.available(r.now)
		if _, _, most := r.terms(c); r.selected(c) && !r.drained(c) {
			room += min(most, c.nodes.room, r.total())
		}
	}
	if available < min(room, r.total()) {
		return true, fmt.Errorf("%d of %d are available, with room for %d", available, r.total(), room)
	}
	return true, nil
}

// checkHome: each cluster runs its share, and the shares are Webster's.
func (r *tally) checkHome() error {
	var sum, minimums int32
	for _, c := range r.clusters {
		count, share := r.sent(c).pods, r.share(c.name)
		weight, least, most := r.terms(c)
		switch {
		case r.holds(c) != r.selected(c):
			return fmt.Errorf("%s is selected: %t, and holds the Bar: %t", c.name, r.selected(c), r.holds(c))
		case !r.selected(c):
			continue
		case count != share.Share || count != c.nodes.available(r.now) || share.Reason != "" || share.Losses > 0:
			return fmt.Errorf("%s ends with %d: %+v", c.name, count, share)
		case count > most, count < least && r.total() > 0:
			return fmt.Errorf("%s ends with %d, outside its bounds", c.name, count)
		}
		sum, minimums = sum+count, minimums+least
		for _, o := range r.clusters {
			otherWeight, _, otherMost := r.terms(o)
			other := r.sent(o).pods
			if r.selected(o) && count > least && other < otherMost && weight*(2*other+1) < otherWeight*(2*count-1) {
				return fmt.Errorf("%s ends with a replica that %s is owed", c.name, o.name)
			}
		}
	}
	if want := max(r.needed(), minimums*min(r.total(), 1)); sum != want {
		return fmt.Errorf("the counts end at %d, not %d", sum, want)
	}
	return nil
}

// checkSilent: a settled fleet is not written to, by a hub that has restarted either.
func (r *tally) checkSilent() error {
	r.now = r.now.Add(day)
	if r.step() || !r.plan.Next().IsZero() {
		return errors.New("a settled Bar is written to, or asks to be woken")
	}
	settled := maps.Clone(r.server.works)
	r.restartHub()
	for range 2 {
		if r.step() || !maps.Equal(settled, r.server.works) {
			return errors.New("a restarted hub writes")
		}
		r.now = r.now.Add(grace)
	}
	return r.err
}
