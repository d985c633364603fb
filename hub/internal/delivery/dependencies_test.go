package delivery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/work"
)

func TestAWaitForADependencyIsPutIntoWords(t *testing.T) {
	there := func(s standing) func(*fleet) { return func(f *fleet) { f.everywhere(f.addBar("schema"), s) } }
	for want, arrange := range map[string]func(*fleet){
		"does not exist: create that Bar, or correct spec.dependsOn": func(*fleet) {},

		"is being deleted":                       func(f *fleet) { f.addBar("schema").DeletionTimestamp = &metav1.Time{Time: epoch} },
		"has not been sent to the cluster":       there(standing{version: "7", outcome: api.OutcomeHealthy, ordered: true}),
		"has no spec.version there":              there(healthyAt("")),
		"is at version 6 there":                  there(healthyAt("6")),
		"is not healthy there yet":               there(standing{version: "7"}),
		"is failing there with CrashLoopBackOff": there(standing{version: "7", outcome: api.OutcomeFailed}),
		"has failed a check there": func(f *fleet) {
			f.everywhere(f.checkedBar("schema"), standing{version: "7", outcome: api.OutcomeHealthy, check: api.CheckFailed})
		},
		"has yet to pass its checks there": func(f *fleet) {
			f.everywhere(f.checkedBar("schema"), standing{version: "7", outcome: api.OutcomeHealthy, check: api.CheckMeasuring})
		},
		"is at version 6 there, and whose rollout has failed or been undone": func(f *fleet) {
			schema := f.addBar("schema")
			schema.Spec.Version, schema.Status.Rollout.RolloutState = "7", api.RolloutState{SpecRevision: "r7", BlockedRevision: "r7"}
			f.everywhere(schema, healthyAt("6"))
		},
		"has not been sent to the cluster, and is stalled as DependencyCycle": func(f *fleet) {
			f.addBar("schema").Status.Conditions = []metav1.Condition{
				{Type: api.ConditionStalled, Status: metav1.ConditionTrue, Reason: api.ReasonDependencyCycle},
			}
		},
		"waits for postgres, which is not healthy there yet": func(f *fleet) {
			f.everywhere(f.addBar("operator"), healthyAt(""))
			f.everywhere(f.addBar("postgres"), standing{})
			f.addBar("schema", "operator", "postgres")
		},
		"waits for postgres, which has not been sent to the cluster": func(f *fleet) {
			f.addBar("postgres", "schema") // A cycle that this Bar is no part of.
			f.addBar("schema", "postgres")
		},
	} {
		t.Run(want, func(t *testing.T) {
			f, g := running(t, 0)
			f.dependOn(api.Dependency{Name: "schema", Version: "7"})
			arrange(f)
			f.ship("app:2")
			f.wait(2 * deadline)
			chain := "schema at version 7, which " + want
			g.Expect(f.ready()).To(says(api.ReasonAwaitingDependency, "stage canary, on c1: waiting for "+chain))
			g.Expect(f.bar.Status.Dependencies).To(Equal([]api.DependencyStatus{
				{Dependency: f.bar.Spec.DependsOn[0], Waiting: 3, Clusters: []string{"c1", "c2", "c3"}, Message: chain},
			}))
			g.Expect(f.bar.Status.Compliant).To(Equal(api.Pending))
			g.Expect(f.images()).To(HaveEach("app:1"))

			f.everywhere(f.addBar("schema"), healthyAt("7"))
			f.wait(0)
			g.Expect(f.images()).To(HaveEach("app:2"))
			g.Expect(f.bar.Status.Dependencies).To(Equal([]api.DependencyStatus{{Dependency: f.bar.Spec.DependsOn[0]}}))
		})
	}
}

func TestEachClusterWaitsForItsOwnDependencies(t *testing.T) {
	f, g := running(t, 0)
	f.edit(func(spec *api.BarSpec) { spec.Rollout = nil })
	f.dependOn(api.Dependency{Name: "a"}, api.Dependency{Name: "b"})
	f.wait(0)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonHealthy), "nothing is to change")
	g.Expect(f.bar.Status.Notices).To(ConsistOf(says(api.ReasonDependencyMissing, "has no Bar a, b")))

	f.addBar("a").on = map[string]standing{"c1": healthyAt(""), "c2": healthyAt("")}
	f.addBar("b").on = map[string]standing{"c1": healthyAt("")}
	f.edit(func(spec *api.BarSpec) { spec.Replicas = new(int32(4)) })
	f.ship("app:2")
	g.Expect([]workload{f.sent(f.clusters[0]), f.sent(f.clusters[1])}).To(Equal([]workload{{"app:2", 4}, {"app:1", 4}}))
	g.Expect(f.ready()).To(says(api.ReasonAwaitingDependency, "on c2: waiting for b"))
	g.Expect(f.bar.Status.Clusters.AwaitingDependency).To(BeEquivalentTo(2))
	g.Expect(f.bar.Status.Dependencies).To(HaveExactElements(
		HaveField("Clusters", ConsistOf("c3")), HaveField("Clusters", ConsistOf("c2", "c3"))))

	f.edit(func(spec *api.BarSpec) { spec.RemediationAction = api.Inform })
	f.wait(0)
	g.Expect(f.images()).To(HaveEach("app:2"), "to compare changes nothing")
}

func TestAClusterThatJoinsOnAnEarlierRevisionTakesAnyVersion(t *testing.T) {
	f, g := running(t, 0)
	f.join()
	f.everywhere(f.addBar("schema"), healthyAt("6"))
	f.dependOn(api.Dependency{Name: "schema", Version: "7"})
	f.ship("app:2")
	g.Expect(f.images()).To(HaveEach("app:1"))
}

func TestADependencyThatLeavesItsVersionIsToldOf(t *testing.T) {
	f, g := running(t, 0)
	schema := f.addBar("schema")
	f.everywhere(schema, healthyAt("7"))
	f.dependOn(api.Dependency{Name: "schema", Version: "7"})
	f.wait(0)
	g.Expect(f.bar.Status.Notices).To(BeEmpty())
	schema.on["c2"] = healthyAt("6")
	f.wait(0)
	g.Expect(f.bar.Status.Notices).To(ConsistOf(says(api.ReasonDependencyMissing, "on c2 the Bar runs beside another version of schema than 7")))
}

func TestACycleStallsAndIsNamed(t *testing.T) {
	for first, want := range map[string]string{"web": "(web -> web)", "a": "(web -> a -> b -> web)"} {
		f, g := running(t, 0)
		f.everywhere(f.addBar("a", "absent", "b"), healthyAt(""))
		f.everywhere(f.addBar("b", "a", "web"), healthyAt(""))
		f.dependOn(api.Dependency{Name: first})
		f.ship("app:2")
		g.Expect(f.ready()).To(says(api.ReasonDependencyCycle, want))
		g.Expect(f.images()).To(HaveEach("app:1"))
		f.dependOn()
		f.wait(0)
		g.Expect(f.images()).To(HaveEach("app:2"))
	}
}

func TestADeselectedClusterKeepsABarForItsDependents(t *testing.T) {
	for name, release := range map[string]func(*fleet){
		"the dependent has gone": func(f *fleet) { f.others["app"].on["c3"] = standing{ordered: true, outcome: api.OutcomeRemoved} },
		"it is pruned":           func(f *fleet) { f.bar.Annotations[api.AnnotationPrune] = f.bar.Status.HeldRemovals.Token },
		"it keeps its objects":   func(f *fleet) { f.edit(func(spec *api.BarSpec) { spec.DeletionPolicy = api.RemovalKeep }) },
	} {
		t.Run(name, func(t *testing.T) {
			f, g := running(t, 0)
			f.everywhere(f.addBar("app", "web"), healthyAt(""))
			f.cluster("c1").labels["stay"], f.cluster("c2").labels["stay"] = "yes", "yes"
			f.edit(func(spec *api.BarSpec) { spec.ClusterSelector = matching("stay", "yes") })
			f.wait(time.Hour)
			f.others["app"].on["c3"] = standing{ordered: true}
			f.wait(time.Hour)
			g.Expect(f.bar.Status.Problems).To(ConsistOf(says(api.ReasonAwaitingDependents, "kept for app, which depends on it")))
			release(f)
			f.wait(0)
			g.Expect(f.images()).To(Equal([]string{"app:1", "app:1", ""}))
		})
	}
}

func TestADependentIsShownBeforeAPruneCanPassIt(t *testing.T) {
	f, g := running(t, 0)
	app := f.addBar("app", "web")
	app.on["c3"] = healthyAt("")
	f.edit(func(spec *api.BarSpec) {
		spec.ClusterSelector, spec.MaxRemovals = matching("ring", "0"), new(intstr.FromInt(0))
	})
	f.wait(time.Hour)
	g.Expect(f.bar.Status.Problems).To(And(HaveLen(2), ContainElement(says(api.ReasonAwaitingDependents, "app, which depends on it"))))
	delete(app.on, "c3")
	f.wait(time.Hour)
	g.Expect(f.images()).To(HaveEach("app:1"), "maxRemovals still holds")
}

func TestACheckThatIsGoneHoldsNoDependent(t *testing.T) {
	f, g := running(t, 0)
	f.dependOn(api.Dependency{Name: "schema"})
	f.everywhere(f.addBar("schema"), standing{outcome: api.OutcomeHealthy, check: api.CheckFailed})
	f.ship("app:2")
	g.Expect(f.images()).To(HaveEach("app:2"))
}

func TestADeletedBarLeavesAClusterAfterItsDependents(t *testing.T) {
	const goesFirst, stays = "goes first: app", "for what depends on it (app)"
	for name, tc := range map[string]struct {
		// The dependent is on c1 only.
		there                                         standing
		alone, graceOver, cycle, silent, keep, gaveUp bool
		waits                                         string
	}{
		"deleted together":              {graceOver: true, waits: goesFirst},
		"its order is not carried out":  {there: standing{ordered: true}, waits: goesFirst},
		"it has gone":                   {there: standing{ordered: true, outcome: api.OutcomeRemoved}},
		"its order is refused":          {there: standing{ordered: true, outcome: api.OutcomeRefused}},
		"its order waits in silence":    {there: standing{ordered: true}, silent: true},
		"a silent cluster has no order": {silent: true, waits: goesFirst},
		"its finalizer is gone":         {gaveUp: true},
		"alone":                         {alone: true, waits: stays},
		"alone, after the grace":        {alone: true, graceOver: true},
		"in a cycle":                    {cycle: true},
		"under Keep":                    {alone: true, keep: true},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := running(t, 0)
			app, base := f.addBar("app", "web"), f.addBar("base")
			f.dependOn(api.Dependency{Name: "base"})
			app.on["c1"], f.cluster("c1").offline, f.bar.DeletionTimestamp = tc.there, tc.silent, &metav1.Time{Time: f.now}
			if !tc.alone {
				app.DeletionTimestamp = f.bar.DeletionTimestamp
			}
			if tc.gaveUp {
				app.Finalizers = []string{"example.com/other"}
			}
			if tc.cycle {
				base.Spec.DependsOn = []api.Dependency{{Name: "app"}}
			}
			s := f.snapshot()
			d := delivery.Deletion{Bar: f.bar, Works: s.Works, Siblings: s.Siblings, Clusters: s.World.Clusters, Now: f.now, Grace: removalDelay}
			order := work.Change{SetState: api.StateDeleted, DependsOn: "base"}
			if tc.keep {
				d.Policy, order = api.RemovalKeep, work.Change{SetState: s.Works["c1"].Spec.Order(api.RemovalKeep)}
			}
			if tc.graceOver {
				d.Now = f.now.Add(removalDelay)
			}
			out, want := d.Withdraw(), work.Changes{"c2": order, "c3": order}
			if tc.waits == "" {
				want["c1"] = order
				g.Expect(out.Waits).To(BeEmpty())
			}
			g.Expect(out.Changes).To(Equal(want))
			g.Expect(out.Waits).To(ContainSubstring(tc.waits))
			g.Expect(out.Next.Equal(f.now.Add(removalDelay))).To(Equal(tc.waits == stays))
		})
	}
}
