package history

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// newFeatureStory is newStory, for the rules of applications.
func newFeatureStory() *story {
	s := newStory()
	s.Applications = true
	return s.reportHealthy()
}

func (s *story) reportHealthy() *story {
	for _, w := range s.works {
		w.Status = api.WorkStatus{ObservedGeneration: w.Generation, Outcome: api.OutcomeHealthy}
		s.add(Hub, w)
	}
	return s
}

func (s *story) request(key, value string) *story {
	metav1.SetMetaDataAnnotation(&s.bar.ObjectMeta, key, value)
	return s.add(Hub, &s.bar)
}

// with gives the pods that are sent or started next an annotation.
func (s *story) with(key, value string) *story {
	s.notes = map[string]string{key: value}
	return s
}

func (s *story) scale(cluster string, replicas int32) *story {
	s.replicas = replicas
	return s.deliver("v1", cluster)
}

func (s *story) annotateCluster(name, key, value string) *story {
	return s.add(Hub, &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{key: value}}})
}

// breach is a story, and the one objection that it must meet. With no check it must meet none.
type breach struct {
	*story
	check  Check
	detail string
}

func expectBreaches(t *testing.T, find func(*History) []Violation, cases map[string]breach) {
	t.Helper()
	for name, c := range cases {
		want := BeEmpty()
		if c.check != "" {
			want = HaveEach(And(HaveField("Check", c.check), HaveField("Detail", ContainSubstring(c.detail))))
		}
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(find(&c.History)).To(want) })
	}
}

func unsettled(h *History) []Violation { return h.Unsettled(0) }

// A story's works are issued in the first minutes of 1970.
func window(start string) func(*api.BarSpec) {
	return func(spec *api.BarSpec) {
		spec.Windows = []api.Window{{Start: start, Duration: metav1.Duration{Duration: 2 * time.Hour}}}
	}
}

func freeze(spec *api.BarSpec) {
	spec.Freezes = []api.Freeze{{From: metav1.Unix(0, 0), Until: metav1.Unix(3600, 0)}}
}

func TestAChangeThatSkipsAWindowOrAPinIsNamed(t *testing.T) {
	release := func(s *story) *story { return s.ask("v2").send("v2", "canary") }
	expired := func() *story {
		s := newFeatureStory().edit(freeze).claim(2)
		s.works["canary"].Spec.NotAfter = new(metav1.Unix(0, 0))
		return release(s)
	}
	expectBreaches(t, (*History).Broken, map[string]breach{
		"expired when it is sent":         {story: expired()},
		"taken though expired":            {expired().receive("canary"), Holds, "after its window"},
		"in a window from the day before": {story: release(newFeatureStory().edit(window("23:00")))},
		"before the hub sees a freeze":    {story: newFeatureStory().ask("v2").edit(freeze).send("v2", "canary")},
		"scaling in a freeze":             {story: newFeatureStory().edit(freeze).claim(2).scale("prod", 2)},
		"beside a pinned cluster":         {story: release(newFeatureStory().request(api.AnnotationPin, "prod"))},

		"outside the window": {release(newFeatureStory().edit(window("12:00"))), Holds, "outside the windows"},
		"in a freeze":        {release(newFeatureStory().edit(freeze)), Holds, "freeze"},
		"a restart in a freeze": {
			newFeatureStory().edit(freeze).claim(2).with(api.AnnotationRestartedBy, "x").send("v1", "prod"), Holds, "freeze",
		},
		"to a pinned cluster": {release(newFeatureStory().request(api.AnnotationPin, "canary")), Holds, "pinned"},
	})
}

func TestAChangeThatSkipsAGateIsNamed(t *testing.T) {
	dependent := func() *story {
		db := &api.Bar{ObjectMeta: metav1.ObjectMeta{Name: "db", UID: "db"}, Spec: api.BarSpec{Version: "2", Image: "db:2"}}
		return newFeatureStory().add(Hub, db).edit(func(spec *api.BarSpec) {
			spec.Template, spec.DependsOn = template("v2"), []api.Dependency{{Name: "db", Version: "2"}}
		})
	}
	healthy := dependent()
	db := healthy.deployment("db:2")
	db.Name, db.Status = "db", healthy.deployments["canary"].Status
	healthy.add("canary", db).byHand()
	checked := func(sampledAt map[string]int64) *story {
		s := newFeatureStory().edit(func(spec *api.BarSpec) { spec.Rollout.Stages[0].Checks = []api.Check{{}} })
		s.GoodSamples = sampledAt
		return s.ask("v2").deliver("v2", both...)
	}
	manual := func(protect bool) *story {
		s := newFeatureStory().add(Hub, &api.BarGrant{Spec: api.BarGrantSpec{Protect: protect}})
		return s.edit(func(spec *api.BarSpec) {
			spec.Rollout.Stages[0].Name, spec.Rollout.Stages[0].Approval = "first", api.ApprovalManual
		}).ask("v2")
	}
	expectBreaches(t, (*History).Broken, map[string]breach{
		"after its dependency":      {story: healthy.send("v2", "canary")},
		"after a good sample":       {story: checked(map[string]int64{"v2": 1})},
		"after an approval":         {story: manual(true).request(api.AnnotationApprove, "v2/first@1").deliver("v2", both...)},
		"past an unprotected stage": {story: manual(false).start("v2", "canary").byHand().finish("canary").send("v2", "prod")},
		"before its dependency":     {dependent().send("v2", "canary"), Holds, "dependency db"},
		"on another image's sample": {checked(map[string]int64{"v1": 1}), Holds, "no good sample"},
		"before the sample":         {checked(map[string]int64{"v2": 1000}), Holds, "no good sample"},
		"on another's approval":     {manual(false).request(api.AnnotationApprove, "v1/first").send("v2", "canary"), Holds, "no approval"},
		"past a protected stage":    {manual(true).send("v2", "prod"), Holds, "no approval"},
		"past the canary":           {newFeatureStory().ask("v2").send("v2", "prod"), Budgets, "past a stage"},
		"the dependency goes first": {dependent().deselect().add("prod", db).gone(), Deletion, "before its dependent"},
	})
}

func TestAChangeOfPodsWithNoCauseIsNamed(t *testing.T) {
	restart := func(s *story, mark string) *story {
		return s.with(api.AnnotationRestartedBy, mark).deliver("v1", "prod")
	}
	asked := func() *story { return newFeatureStory().request(api.AnnotationRestart, "1") }
	rotated := func() *story { return newFeatureStory().secret("prod", "1").secret("prod", "2").restart("prod", "a") }
	value := func(s *story, value string) *story { return s.with(VariableKey, value).deliver("v1", "prod") }
	expectBreaches(t, (*History).Broken, map[string]breach{
		"a restart":                {story: restart(asked(), "a")},
		"a new value":              {story: value(value(newFeatureStory(), NoValue), "prod.1")},
		"a rotation":               {story: rotated()},
		"two restarts for a value": {rotated().restart("prod", "b"), Values, "has not changed"},
		"a Secret goes back":       {rotated().secret("prod", "1"), Values, "went back"},
		"a restart unasked":        {restart(newFeatureStory(), "a"), Restarts, "more often"},
		"two restarts for one":     {restart(restart(asked(), "a"), "b"), Restarts, "more often"},
		"a restart taken back":     {restart(restart(asked(), "a").request(api.AnnotationRestart, "2"), ""), Restarts, "more often"},
		"a stray annotation":       {newFeatureStory().with("x", "y").start("v1", "prod"), Restarts, "for nothing"},
		"another's value":          {value(newFeatureStory(), "canary.1"), Variables, "not its own"},
		"the variable's name":      {value(newFeatureStory(), "${{ vars.store }}"), Variables, "not its own"},
		"an old value comes in":    {value(value(newFeatureStory(), "prod.2"), "prod.1"), Variables, "went back"},
	})
	variable := func(spec *api.BarSpec) { spec.Variables = []api.Variable{{Annotation: "store"}} }
	unsent := newFeatureStory().edit(variable).with(VariableKey, NoValue).deliver("v1", both...).reportHealthy().claim(2)
	expectBreaches(t, unsettled, map[string]breach{
		"all has arrived":       {story: newFeatureStory()},
		"a restart is lost":     {asked(), Convergence, "has not restarted"},
		"a value is not sent":   {unsent.annotateCluster("prod", "store", "prod.1"), Convergence, "prod does not have the value prod.1"},
		"a Secret is not there": {newFeatureStory().secret(Hub, "1"), Convergence, "Secret's value 1"},
	})
}

func spreadOver(total int32) func(*api.BarSpec) {
	return func(spec *api.BarSpec) { spec.Spread, spec.Replicas = &api.Spread{}, &total }
}

func TestASpreadBarThatLosesItsTotalIsNamed(t *testing.T) {
	spread := func() *story {
		s := newFeatureStory()
		s.bar.Spec.Replicas = new(int32(2))
		return s.add(Hub, &s.bar).edit(spreadOver(2)).claim(2)
	}
	unproven := spread()
	unproven.replicas = 2
	drained := func() *story { return spread().annotateCluster("prod", api.AnnotationDrain, "true") }
	expectBreaches(t, (*History).Broken, map[string]breach{
		"a move":                    {story: spread().scale("canary", 2).scale("prod", 0)},
		"a lower total":             {story: spread().edit(spreadOver(1)).scale("prod", 0)},
		"a fall with no rise":       {spread().scale("prod", 0), Total, "only 1"},
		"a fall before pods are up": {unproven.send("v1", "canary").scale("prod", 0), Total, "only 1"},
	})
	expectBreaches(t, unsettled, map[string]breach{
		"a drain":            {story: drained().scale("canary", 2).scale("prod", 0).reportHealthy()},
		"a drain is ignored": {drained(), Convergence, "runs 1"},
		"nothing fails back": {spread().scale("canary", 2).reportHealthy(), Convergence, "3 ordered"},
	})
	expectBreaches(t, func(h *History) []Violation { return h.NotFailedOver("web", "canary") }, map[string]breach{
		"a failover":                    {story: spread().scale("canary", 2)},
		"no failover":                   {spread(), Total, "does not run 2"},
		"the silent one is scaled down": {spread().scale("canary", 2).scale("prod", 0), Total, "silent"},
	})
}

func route(name, host string) *networkingv1.Ingress {
	rule := networkingv1.IngressRule{Host: host}
	rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{
		{Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web"}}},
	}}
	return &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{rule}}}
}

func TestAnOrderOrARouteWithNoCauseIsNamed(t *testing.T) {
	routed := func() *story { return newFeatureStory().add(Hub, route("front", "new")) }
	unroute := &api.BarWork{ObjectMeta: metav1.ObjectMeta{Namespace: "prod"}}
	unroute.Spec = api.WorkSpec{Source: api.Source{Kind: api.SourceIngress, Name: "front"}, State: api.StateDeleted}
	ordered := func() *story { return newFeatureStory().deselect().order(api.StateDeleted) }
	// The agent has the spec that takes the order back, and has not reported on it.
	late := ordered().receive("prod").order(api.StatePresent).receive("prod")
	late.Events[len(late.Events)-1].Object.(*api.AppliedBar).Status.ObservedGeneration--
	expectBreaches(t, (*History).Broken, map[string]breach{
		"a removal":                    {story: ordered().receive("prod").destroy()},
		"an order taken back too late": {story: late.destroy()},
		"the Ingress is deleted":       {story: routed().add(Hub, route("front", "new")).gone().add(Hub, unroute)},
		"its Bar leaves":               {story: routed().deselect().add(Hub, unroute)},
		"an order out of the blue":     {newFeatureStory().order(api.StateDeleted), Deletion, "no edit"},
		"two orders for one edit":      {ordered().order(api.StatePresent).order(api.StateDeleted), Deletion, "no edit"},
		"an order that was taken back": {ordered().receive("prod").order(api.StatePresent).receive("prod").destroy(), Deletion, "holds"},
		"an agent forgets the Bar":     {newFeatureStory().receive("prod").gone(), Deletion, "no order"},
		"a route is dropped":           {routed().add(Hub, unroute), Deletion, "no edit"},
	})
	served := func() *story { return routed().add("canary", route("front-barkeep", "new")) }
	stray := route("front-barkeep", "old")
	stray.Labels = map[string]string{api.LabelIngress: "front"}
	expectBreaches(t, unsettled, map[string]breach{
		"both serve the host":   {story: served().add("prod", route("front-barkeep", "new"))},
		"one has the old host":  {served().add("prod", route("front-barkeep", "old")), Convergence, "prod does not serve new"},
		"a copy is left behind": {newFeatureStory().add("prod", stray), Leaks, "Ingress/front-barkeep"},
	})
}

func TestADaemonSetIsHealthyOnlyWithEveryPodUpdatedAndAvailable(t *testing.T) {
	for status, want := range map[[3]int32]bool{{2, 2, 2}: true, {2, 1, 2}: false, {2, 2, 1}: false, {0, 0, 0}: false} {
		d := &appsv1.DaemonSet{}
		d.Status.DesiredNumberScheduled, d.Status.UpdatedNumberScheduled, d.Status.NumberAvailable = status[0], status[1], status[2]
		NewWithT(t).Expect(healthy(d)).To(Equal(want), "%v", status)
	}
}

func TestWhatAWaitingFleetLacksIsNamed(t *testing.T) {
	expectBreaches(t, func(h *History) []Violation { return h.Unrepaired("prod") }, map[string]breach{
		"a repair":                     {story: newStory().destroy().byHand().start("v1", "prod")},
		"a spec that has not got here": {story: newStory().ask("v2").send("v2", "prod")},
		"a deletion stands":            {newStory().destroy().byHand(), Repair, "lacks Deployment/web"},
		"drift stands":                 {newStory().start("drift", "prod").byHand(), Repair, "lacks Deployment/web v1"},
	})
	expectBreaches(t, func(h *History) []Violation { return h.NotShowing("web", api.ReasonRollingOut) }, map[string]breach{
		"the reason":              {story: newStory().ask("v2").decide("v2")},
		"another reason":          {newStory(), Convergence, "is Healthy"},
		"that of an earlier spec": {newStory().decide("v1").ask("v2"), Convergence, "not seen"},
	})
	NewWithT(t).Expect(newStory().ask("v2").decide("v2").ask("v3").ready("v3").claim(2).Rollouts()).To(Equal(2))
}
