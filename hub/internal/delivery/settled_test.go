package delivery_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// amended is what a history has seen once a summary was amended to another status.
const amended = "an amended status"

// checkAmendment does what the reconciler does for a settled Bar, and panics unless that comes to
// the same as the latest plan, which is for the whole fleet. So every test and history checks it.
func (f *fleet) checkAmendment() {
	settled := f.settled
	f.settled = nil
	if f.tamper != nil {
		return
	}
	if settled == nil || !settled.Amend(frozen(f.plan.Snapshot)) {
		if f.plan.Settled() != nil {
			f.settled = delivery.New(frozen(f.plan.Snapshot)).Settled()
		}
		return
	}
	f.settled = settled
	want, got := summary.Status(f.bar, f.plan.Summary()), summary.Status(f.bar, settled.Summary)
	next := f.plan.Next()
	oversleeps := !next.IsZero() && (settled.Next.IsZero() || settled.Next.After(next))
	if diff := cmp.Diff(want, got); diff != "" || oversleeps || len(f.plan.Changes()) > 0 {
		panic(fmt.Sprintf("the whole plan has %d writes and wakes at %v, and the amended one at %v; their statuses (-whole +amended):\n%s",
			len(f.plan.Changes()), next, settled.Next, diff))
	}
	if !cmp.Equal(got, f.bar.Status) {
		f.amendments++
	}
}

// frozen returns a snapshot that the simulation, which changes its objects in place, cannot change.
func frozen(s *delivery.Snapshot) *delivery.Snapshot {
	still := *s
	still.Works = work.Set{}
	for name, w := range s.Works {
		still.Works[name] = w.DeepCopy()
	}
	world := *s.World
	still.World, world.Clusters = &world, maps.Clone(world.Clusters)
	for name, c := range world.Clusters {
		world.Clusters[name] = new(*c)
		world.Clusters[name].Labels, world.Clusters[name].Annotations = maps.Clone(c.Labels), maps.Clone(c.Annotations)
	}
	still.Siblings = maps.Clone(s.Siblings)
	for name, sibling := range still.Siblings {
		still.Siblings[name] = &delivery.Sibling{Bar: sibling.DeepCopy(), Works: sibling.Works}
	}
	return &still
}

func TestOnlyNewsOfAFewClustersAmendsASettledBar(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*fleet)
		amends bool
	}{
		"nothing": {func(*fleet) {}, true},
		"a failure": {func(f *fleet) {
			status := &f.server.works["c2"].Status
			status.Outcome, status.Reason = api.OutcomeFailed, api.ReasonApplyFailed
		}, true},
		"a label that changes nothing": {func(f *fleet) { f.cluster("c2").labels["colour"] = "red" }, true},
		"news of most clusters": {func(f *fleet) {
			f.server.works["c1"].Status.Message, f.server.works["c2"].Status.Message = "news", "news"
		}, false},
		"an edit":                {func(f *fleet) { f.edit(func(spec *api.BarSpec) { spec.Suspend = true }) }, false},
		"a request":              {func(f *fleet) { f.bar.Annotations[api.AnnotationRetry] = "1" }, false},
		"a grant":                {func(f *fleet) { f.protected = true }, false},
		"a new cluster":          {func(f *fleet) { f.join() }, false},
		"a deleted BarWork":      {func(f *fleet) { delete(f.server.works, "c2") }, false},
		"a BarWork that's wrong": {func(f *fleet) { f.server.works["c2"].Spec.Hash = "edited" }, false},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := running(t, time.Second)
			f.wait(time.Minute)
			settled := delivery.New(frozen(f.snapshot())).Settled()
			g.Expect(settled).NotTo(BeNil())

			test.change(f)
			latest := frozen(f.snapshot())
			g.Expect(settled.Amend(latest)).To(Equal(test.amends))
			if test.amends {
				g.Expect(settled.Summary).To(Equal(delivery.New(latest).Summary()))
			}
		})
	}
}

func TestAWaitThatAFailureHasHiddenShowsOnceThatIsOver(t *testing.T) {
	f, g := running(t, 0)
	f.edit(func(spec *api.BarSpec) { spec.Rollout = nil })
	f.everywhere(f.addBar("schema"), healthyAt(""))
	f.dependOn(api.Dependency{Name: "schema"})
	f.wait(time.Minute)
	f.join()
	f.wait(time.Minute)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonAwaitingDependency))

	failing := frozen(f.snapshot())
	failing.Works["c2"].Status.Outcome, failing.Works["c2"].Status.Reason = api.OutcomeFailed, api.ReasonApplyFailed
	plan := delivery.New(failing)
	g.Expect(plan.Summary().Wait).To(BeZero())
	g.Expect(plan.Settled()).To(BeNil())
}

func TestABarWhoseRevisionIsNotStoredHasNotSettled(t *testing.T) {
	f, g := running(t, time.Second)
	f.wait(time.Minute)
	f.server.history = nil
	g.Expect(delivery.New(f.snapshot()).Settled()).To(BeNil())
}
