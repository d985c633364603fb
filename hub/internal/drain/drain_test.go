package drain

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

var (
	now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	web = api.Source{Kind: api.SourceBar, Namespace: "shop", Name: "web"}
)

// scene is a Bar that runs four replicas on each of its clusters. The first is the one to drain.
type scene struct {
	Holding
	here string
}

func newScene(clusters ...string) *scene {
	s := &scene{here: clusters[0], Holding: Holding{Bar: &api.Bar{}, Works: work.Set{}}}
	s.Bar.Namespace, s.Bar.Name = web.Namespace, web.Name
	s.Bar.Spec = api.BarSpec{ClusterSelector: &metav1.LabelSelector{}, Replicas: new(int32(4 * len(clusters))), Spread: &api.Spread{}}
	set, binding := clusterv1beta2.ManagedClusterSet{}, clusterv1beta2.ManagedClusterSetBinding{}
	set.Name, binding.Name, binding.Spec.ClusterSet = "all", "all", "all"
	set.Spec.ClusterSelector = clusterv1beta2.ManagedClusterSelector{
		SelectorType: clusterv1beta2.LabelSelector, LabelSelector: &metav1.LabelSelector{},
	}
	binding.Status.Conditions = []metav1.Condition{{Type: clusterv1beta2.ClusterSetBindingBoundType, Status: metav1.ConditionTrue}}
	s.World = &targets.World{
		Clusters: map[string]*targets.Cluster{},
		Sets:     []clusterv1beta2.ManagedClusterSet{set}, Bindings: []clusterv1beta2.ManagedClusterSetBinding{binding},
	}
	for _, name := range clusters {
		s.World.Clusters[name] = &targets.Cluster{Name: name, HasAddon: true, Connected: true, Labels: map[string]string{"name": name}}
		s.run(name, 4, 4)
	}
	return s.observe()
}

// run gives a cluster a count, and its report on that.
func (s *scene) run(cluster string, count, ready int32) *scene {
	manifest := fmt.Sprintf(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web"},"spec":{"replicas":%d}}`, count)
	w := &api.BarWork{}
	w.Annotations = map[string]string{api.AnnotationClusterSet: "all"}
	w.Spec.Source, w.Spec.State, w.Spec.Manifests = web, api.StatePresent, make([]api.Manifest, 1)
	w.Spec.Manifests[0].Raw = []byte(manifest)
	work.Condense(w)
	w.Status = api.WorkStatus{Outcome: api.OutcomeHealthy, Hash: w.Spec.Hash}
	w.Status.Pods = &api.PodCounts{Desired: count, Updated: count, Available: ready}
	if count != ready {
		w.Status.Outcome = api.OutcomeProgressing
	}
	s.Works[cluster] = w
	return s
}

// observe gives the Bar the status that the hub would.
func (s *scene) observe() *scene {
	s.Bar.Status.Spread = spread.Fit(*delivery.Foresee(s.Bar, s.World, s.Works, now))
	return s
}

func (s *scene) drain(clusters ...string) *scene {
	for _, name := range clusters {
		s.World.Clusters[name].Annotations = map[string]string{api.AnnotationDrain: "true"}
	}
	return s.observe()
}

func (s *scene) silence(cluster string) *scene {
	s.World.Clusters[cluster].Connected, s.World.Clusters[cluster].Reason = false, api.ReasonAgentSilent
	return s
}

func (s *scene) limit(most int32) *scene {
	s.Bar.Spec.Spread.Weights = []api.Weight{{Max: &most}}
	return s
}

func (s *scene) stall(reason string) *scene {
	s.Bar.Status.Conditions = []metav1.Condition{{Type: api.ConditionReady, Reason: reason, Message: "mend it"}}
	return s
}

func (s *scene) doubt(cluster string) *scene {
	spread.Find(s.silence(cluster).Bar.Status.Spread, cluster).Reason = api.ShareDoubted
	return s
}

func (s *scene) moved() *scene { return s.drain("a").run("a", 0, 0).run("b", 6, 6).run("c", 6, 6) }

func (s *scene) judge(by func(*Input) *Report) *Report {
	s.Work = s.Works[s.here]
	return by(&Input{Cluster: s.World.Clusters[s.here], Held: []Holding{s.Holding}, Now: now})
}

type verdicts map[string]struct {
	change  func(*scene)
	state   State
	stuck   int32
	message string
}

func (all verdicts) check(t *testing.T, by func(*Input) *Report) {
	for name, want := range all {
		t.Run(name, func(t *testing.T) {
			s := newScene("a", "b", "c")
			want.change(s)
			got := s.judge(by).Bars[0]
			if got.State != want.state || got.Stuck != want.stuck || !strings.Contains(got.Message, want.message) {
				t.Errorf("got %+v, want %s with %d stuck and %q", got, want.state, want.stuck, want.message)
			}
		})
	}
}

func TestADrainEndsOnlyWhenTheReplicasRunElsewhere(t *testing.T) {
	verdicts{
		"not seen yet":        {func(*scene) {}, Moving, 0, "has not seen"},
		"status is old":       {func(s *scene) { s.moved().Bar.Generation++ }, Moving, 0, "has not seen"},
		"count not lowered":   {func(s *scene) { s.moved().run("a", 4, 4) }, Moving, 0, ""},
		"pods still there":    {func(s *scene) { s.moved().run("a", 0, 2) }, Moving, 0, ""},
		"own report is old":   {func(s *scene) { s.moved().Works["a"].Generation++ }, Moving, 0, ""},
		"other report is old": {func(s *scene) { s.moved().Works["b"].Generation++ }, Moving, 0, ""},
		"others not ready":    {func(s *scene) { s.moved().run("b", 6, 5) }, Moving, 0, ""},
		"another is silent":   {func(s *scene) { s.moved().silence("b") }, Moving, 0, "until b is heard from"},
		"moved":               {func(s *scene) { s.moved() }, Done, 0, ""},
		"silent, uncovered":   {func(s *scene) { s.silence("a").drain("a") }, Moving, 0, ""},
		"silent, covered":     {func(s *scene) { s.moved().run("a", 4, 4).silence("a") }, Done, 0, ""},
		"moved, suspended":    {func(s *scene) { s.moved().Bar.Spec.Suspend = true }, Done, 0, ""},
		"never had a share": {func(s *scene) {
			standby := metav1.LabelSelector{MatchLabels: map[string]string{"name": "a"}}
			s.Bar.Spec.Spread.Weights = []api.Weight{{ClusterSelector: standby, Weight: new(int32(0))}}
			s.moved().run("b", 6, 0)
		}, Done, 0, ""},
	}.check(t, Leaving)
}

func TestADrainGivesUpOnlyAfterWhatCanMoveHasMoved(t *testing.T) {
	tight := func(s *scene) *scene { return s.limit(5).drain("a").run("b", 5, 5).run("c", 5, 5) }
	verdicts{
		"others still start":  {func(s *scene) { tight(s).run("c", 5, 4) }, Moving, 2, "nowhere to go for 2 replicas"},
		"count still to fall": {func(s *scene) { tight(s) }, Moving, 2, "nowhere to go"},
		"no more room":        {func(s *scene) { tight(s).run("a", 2, 2) }, Blocked, 2, "raise a max"},
		"no room, silent":     {func(s *scene) { tight(s).silence("a") }, Blocked, 2, "raise a max"},
		"all are drained":     {func(s *scene) { s.drain("a", "b", "c") }, Blocked, 4, "nowhere to go for 4"},
		"another is doubted":  {func(s *scene) { s.silence("a").doubt("b").drain("a").run("c", 8, 8) }, Blocked, 4, "covers for b"},
		"suspended":           {func(s *scene) { s.Bar.Spec.Suspend = true }, Blocked, 4, "spec.suspend"},
		"stalled":             {func(s *scene) { s.stall(api.ReasonInvalidSpec) }, Blocked, 4, "mend it"},
		"stalled, but edited": {func(s *scene) { s.stall(api.ReasonInvalidSpec).Bar.Generation++ }, Moving, 0, "has not seen"},
		"the hub's own error": {func(s *scene) { s.stall(api.ReasonHubError).drain("a") }, Moving, 0, ""},
		"paused":              {func(s *scene) { s.moved().run("a", 4, 4).Works["a"].Status.Reason = api.ReasonPaused }, Blocked, 4, "paused"},
		"autoscaled":          {func(s *scene) { s.moved().Works["a"].Status.Pods.Desired = 3 }, Blocked, 0, "autoscaler"},
	}.check(t, Leaving)
}

func TestAPreviewSaysWhatCannotMove(t *testing.T) {
	verdicts{
		"all can":           {func(*scene) {}, Moving, 0, ""},
		"has moved":         {func(s *scene) { s.moved() }, Done, 0, ""},
		"too little room":   {func(s *scene) { s.limit(5) }, Blocked, 2, "nowhere to go for 2 replicas"},
		"no room, silent":   {func(s *scene) { s.limit(5).silence("a") }, Blocked, 2, "nowhere to go for 2 replicas"},
		"another is silent": {func(s *scene) { s.silence("b") }, Moving, 0, ""},
		"suspended":         {func(s *scene) { s.Bar.Spec.Suspend = true }, Blocked, 4, "spec.suspend"},
	}.check(t, Preview)
}

func TestAPreviewSaysWhereReplicasGoAndChangesNothing(t *testing.T) {
	g, s := NewWithT(t), newScene("a", "b", "c")
	g.Expect(s.judge(Preview).Bars[0].Gains).To(Equal([]Gain{{"b", 4, 6}, {"c", 4, 6}}))
	g.Expect(s.World.Clusters["a"].Drained()).To(BeFalse())
	g.Expect(newScene("a").judge(Preview).Bars[0].Message).To(ContainSubstring("4 replicas, since the Bar has no other cluster"))
}

func TestAnUndrainEndsWhenTheShareIsReady(t *testing.T) {
	undrained := func(s *scene) *scene {
		s.moved().World.Clusters["a"].Annotations = nil
		return s.observe()
	}
	verdicts{
		"not seen yet": {func(s *scene) { s.moved() }, Moving, 0, "has not seen"},
		"starting":     {func(s *scene) { undrained(s).run("a", 4, 3) }, Moving, 0, ""},
		"back":         {func(s *scene) { undrained(s).run("a", 4, 4) }, Done, 0, ""},
		"silent":       {func(s *scene) { undrained(s).silence("a") }, Blocked, 0, "not heard from"},
		"suspended":    {func(s *scene) { undrained(s).Bar.Spec.Suspend = true }, Blocked, 0, "spec.suspend"},
	}.check(t, Returning)
}

func TestADrainEndsForAClusterThatTheStatusHasNoRoomFor(t *testing.T) {
	g := NewWithT(t)
	drained := []string{"z"}
	for i := range api.MaxShares {
		drained = append(drained, fmt.Sprint("d", i))
	}
	s := newScene(append(drained, "last")...)
	g.Expect(s.judge(Leaving).Bars[0].Message).To(ContainSubstring("has not seen"))
	for _, name := range drained {
		s.run(name, 0, 0)
	}
	s.run("last", *s.Bar.Spec.Replicas, *s.Bar.Spec.Replicas).drain(drained...)
	g.Expect(spread.Find(s.Bar.Status.Spread, "z")).To(BeNil())
	g.Expect(s.judge(Leaving).Names(Done)).To(ConsistOf("shop/web"))
}

func TestBarsThatAreNotSpreadStay(t *testing.T) {
	g := NewWithT(t)
	for why, change := range map[string]func(*scene){
		"no spread":        func(s *scene) { s.Bar.Spec.Spread = nil },
		"only informs":     func(s *scene) { s.Bar.Spec.RemediationAction = api.Inform },
		"no longer exists": func(s *scene) { s.Bar = nil },
	} {
		s := newScene("a", "b")
		change(s)
		r := s.judge(Leaving)
		g.Expect(r.Bars).To(BeEmpty())
		g.Expect(r.Staying).To(ConsistOf(HaveField("Message", ContainSubstring(why))))
	}
}

func TestADrainNamesAClusterThatIsFailing(t *testing.T) {
	s := newScene("a", "b", "c").drain("a").run("b", 6, 0).run("c", 6, 6)
	s.Works["b"].Status.Outcome, s.Works["b"].Status.Reason = api.OutcomeFailed, api.ReasonCrashLoopBackOff
	for _, by := range []func(*Input) *Report{Preview, Leaving} {
		NewWithT(t).Expect(s.observe().judge(by).Bars).To(ConsistOf(HaveField("Message", HavePrefix("b is failing with CrashLoopBackOff"))))
	}
}

func TestOneOfTwoDoubtedClustersCanBeDrained(t *testing.T) {
	report := newScene("a", "b", "c").doubt("a").doubt("b").judge(Preview)
	NewWithT(t).Expect(report.Bars).To(ConsistOf(And(HaveField("Stuck", BeZero()), HaveField("Message", ContainSubstring("nobody covers for b")))))
}
