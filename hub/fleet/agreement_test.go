package fleet

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/features"
)

// stage is a hub that runs the real plan for one Bar, on more clusters than a status can name.
type stage struct {
	Gomega
	bar       *api.Bar
	clusters  map[string]*targets.Cluster
	selection *Selection
	works     work.Set
	secrets   delivery.Secrets
	siblings  delivery.Siblings
	memory    delivery.Memory
	plan      *delivery.Plan
}

func newStage(t *testing.T) *stage {
	s := &stage{Gomega: NewWithT(t), clusters: map[string]*targets.Cluster{}, works: work.Set{}}
	s.bar = &api.Bar{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	s.selection = &Selection{
		Sets: []clusterv1beta2.ManagedClusterSet{{ObjectMeta: metav1.ObjectMeta{Name: "all"}}},
		Bindings: []clusterv1beta2.ManagedClusterSetBinding{{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "all"}, Spec: clusterv1beta2.ManagedClusterSetBindingSpec{ClusterSet: "all"},
		}},
	}
	for i := range 60 {
		name := fmt.Sprintf("c%02d", i)
		labels := map[string]string{clusterv1beta2.ClusterSetLabel: "all", "in": fmt.Sprint(i < 40)}
		s.clusters[name] = &targets.Cluster{Name: name, Labels: labels, HasAddon: true, Connected: true, Features: features.All()}
	}
	s.edit(`{image: "nginx:1", clusterSelector: {matchLabels: {in: "true"}},
  overrides: [{clusterSelector: {matchLabels: {size: big}}, image: "nginx:big"}]}`)
	s.reconcile(true)
	s.reconcile(true)
	s.Expect(s.bar.Status.Compliant).To(Equal(api.Compliant))
	return s
}

func (s *stage) edit(spec string) {
	s.Expect(yaml.UnmarshalStrict([]byte(spec), &s.bar.Spec)).To(Succeed())
	s.bar.Generation++
}

// each changes the clusters with numbers from first up to, but not including, end.
func (s *stage) each(first, end int, change func(*targets.Cluster)) {
	for i := first; i < end; i++ {
		change(s.clusters[fmt.Sprintf("c%02d", i)])
	}
}

func labelled(key, value string) func(*targets.Cluster) {
	return func(c *targets.Cluster) { c.Labels[key] = value }
}

// reconcile plans, makes the sends and stores the status. Agents report on what is sent if they are prompt.
func (s *stage) reconcile(prompt bool) {
	timing := delivery.StillTiming(now)
	if s.memory.DeselectedSince != nil {
		timing.Calm, timing.Heard = now.Add(-2*timing.RemovalDelay), func(string) time.Time { return now }
	}
	s.plan = delivery.New(&delivery.Snapshot{
		Bar: s.bar, Catalog: delivery.NewCatalog(s.bar, render.NewRevision(&s.bar.Spec, nil), ""),
		World: s.selection.worldOf(s.bar, s.clusters), Works: s.works, Secrets: s.secrets, Timing: timing,
		Siblings: s.siblings, Memory: s.memory,
	})
	var out work.Outcome
	for name, change := range s.plan.Changes() {
		if change.Put == nil {
			continue
		}
		w := &api.BarWork{Spec: change.Put.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: name, Name: change.Put.Spec.Source.WorkName(), Generation: 1,
			Annotations: map[string]string{api.AnnotationClusterSet: change.Put.ClusterSet},
		}}
		for key, value := range change.Put.Notes {
			w.Annotations[key] = value
		}
		work.Condense(w)
		if prompt {
			w.Status = api.WorkStatus{ObservedGeneration: 1, Outcome: api.OutcomeHealthy, Hash: w.Spec.Hash}
		}
		s.works[name], out.Done = w, append(out.Done, name)
	}
	s.plan.Record(out)
	s.bar.Status = summary.Status(s.bar, s.plan.Summary())
}

// input returns what a reader with every right has.
func (s *stage) input() *Input {
	basis := Basis{Features: map[string][]api.Feature{}}
	in := &Input{Now: now, Bars: []api.Bar{*s.bar}, Clusters: map[string]*targets.Cluster{}, Selection: s.selection}
	for name, c := range s.clusters {
		read := *c
		in.Clusters[name], basis.Features[name], read.Features = &read, c.Features, nil
	}
	for _, w := range s.works {
		in.Works = append(in.Works, *w)
	}
	in.Bases = map[types.NamespacedName]Basis{{Namespace: "shop", Name: "web"}: basis}
	return in
}

type situation struct {
	reason string
	change func(*stage)
}

var situations = map[string]situation{
	"a withheld resend": {api.ReasonWaiting, func(s *stage) {
		s.edit("rollout: {maxConcurrent: 1}")
		s.each(5, 25, labelled("size", "big"))
	}},
	"a suspended resend": {api.ReasonWaiting, func(s *stage) {
		s.edit("suspend: true")
		s.each(5, 25, labelled("size", "big"))
	}},
	"a suspended scale": {api.ReasonWaiting, func(s *stage) { s.edit("{suspend: true, replicas: 7}") }},
	"suspended newcomers": {api.ReasonWaiting, func(s *stage) {
		s.edit("suspend: true")
		s.each(40, 60, labelled("in", "true"))
		s.each(45, 50, labelled(clusterv1beta2.ClusterSetLabel, "other"))
	}},
	"old agents": {api.ReasonAgentTooOld, func(s *stage) {
		s.edit("driftPolicy: Exact")
		s.each(5, 25, func(c *targets.Cluster) { c.Features = nil })
	}},
	"a broken override": {api.ReasonOverrideFailed, func(s *stage) {
		s.edit("overrides: [{clusterSelector: {matchLabels: {size: big}}, template: {spec: {typo: 1}}}]")
		s.each(5, 25, labelled("size", "big"))
	}},
	"a release outside the windows": {api.ReasonAwaitingWindow, func(s *stage) {
		s.closeWindows()
		s.edit(`image: "nginx:2"`)
	}},
	"a resend outside the windows": {api.ReasonAwaitingWindow, func(s *stage) {
		s.closeWindows()
		s.each(5, 25, labelled("size", "big"))
	}},
	"a change that needs no window": {api.ReasonWaiting, func(s *stage) {
		s.closeWindows()
		s.edit(`{rollout: {maxConcurrent: 1}, resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: notes}}]}`)
	}},
	"pins that hold nothing back": {api.ReasonPinned, func(s *stage) { s.pin(5, 25) }},
	"pins through a release": {api.ReasonPinned, func(s *stage) {
		s.pin(5, 25)
		s.edit(`image: "nginx:2"`)
	}},
	"pins through a resend of some": {api.ReasonPinned, func(s *stage) {
		s.pin(5, 25)
		s.each(12, 22, labelled("size", "big"))
	}},
	"a release that waits for a dependency": {api.ReasonAwaitingDependency, func(s *stage) {
		s.dependOn(25, 40)
		s.edit(`image: "nginx:2"`)
	}},
	"a resend that waits for a dependency": {api.ReasonAwaitingDependency, func(s *stage) {
		s.dependOn(0, 0)
		s.each(5, 25, labelled("size", "big"))
	}},
	"newcomers that wait for a dependency": {api.ReasonAwaitingDependency, func(s *stage) {
		s.dependOn(0, 40)
		s.each(40, 60, labelled("in", "true"))
	}},
	"a dependency, then a window": {api.ReasonAwaitingDependency, func(s *stage) {
		s.dependOn(0, 0)
		s.closeWindows()
		s.edit(`image: "nginx:2"`)
	}},
	"a few kept for a dependent": {api.ReasonAwaitingDependents, func(s *stage) { s.leaveUnder(8) }},
	"many kept for a dependent":  {api.ReasonAwaitingDependents, func(s *stage) { s.leaveUnder(20) }},
	"too many removals":          {api.ReasonDeselected, func(s *stage) { s.each(5, 35, labelled("in", "false")) }},
	"removals from the set":      {api.ReasonDeselected, func(s *stage) { s.each(5, 35, labelled(clusterv1beta2.ClusterSetLabel, "other")) }},
	"replacements": {api.ReasonAwaitingReplacement, func(s *stage) {
		s.each(5, 23, labelled("in", "false"))
		s.each(40, 55, labelled("in", "true"))
	}},
	"a lost binding": {api.ReasonClusterSetNotBound, func(s *stage) { s.selection.Bindings = nil }},
	"unavailable clusters": {api.ReasonClusterUnavailable, func(s *stage) {
		s.each(5, 25, func(c *targets.Cluster) { c.Labels["in"], c.Unavailable = "false", true })
	}},
	"no addon": {api.ReasonAddonMissing, func(s *stage) {
		s.each(40, 55, func(c *targets.Cluster) {
			c.Labels["in"], c.HasAddon, c.Connected, c.Reason = "true", false, false, api.ReasonAddonMissing
		})
	}},
}

func TestRowsAreTheHubsOwn(t *testing.T) {
	for name, tc := range situations {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			tc.change(s)
			s.reconcile(false)
			hub := s.plan.Summary()
			b := Build(s.input()).Bars[0]
			s.Expect(Build(s.asRead()).Bars[0].Rows).To(Equal(b.Rows), "a person sees what the hub's cache gives")
			s.Expect(b.Rows).To(And(HaveLen(len(hub.Rows)+len(hub.Notes)), ContainElement(HaveField("Reason", tc.reason))))
			s.Expect(b.Unplaced).To(BeEmpty())
			s.Expect(b.Unlisted).To(BeZero())
			for i, want := range append(hub.Rows, hub.Notes...) {
				got := b.Row(want.Cluster)
				s.Expect([]any{got.Compliance, got.Reason, got.Message, got.Counted}).
					To(Equal([]any{want.Compliance, want.Reason, want.Message, i < len(hub.Rows)}), want.Cluster)
			}
		})
	}
}

func TestAReaderWithFewerRightsGuessesNothing(t *testing.T) {
	for name, tc := range situations {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			tc.change(s)
			s.reconcile(false)
			full, in := Build(s.input()).Bars[0], s.input()
			in.Selection, in.Bases = nil, nil
			expectNoGuess := func() {
				for _, got := range Build(in).Bars[0].Rows {
					want := full.Row(got.Cluster)
					s.Expect(want).NotTo(BeNil(), got.Cluster)
					s.Expect(got.Reason).To(BeElementOf(want.Reason, api.ReasonWaiting), got.Cluster)
					s.Expect(got.Compliance).To(BeElementOf(want.Compliance, api.Pending), got.Cluster)
				}
			}
			expectNoGuess()
			in.Bars[0].Spec.Image = "nginx:0" // The spec no longer gives the revision, as with a synced ConfigMap.
			expectNoGuess()
		})
	}
}

func TestARowShowsWhatRunsAndWhatOthersAdded(t *testing.T) {
	g, in := NewWithT(t), healthy(2)
	added := []api.Addition{{Path: "spec.ingress", Writer: "kubectl-edit"}}
	in.Works[0].Status = api.WorkStatus{Outcome: api.OutcomeFailed, Reason: api.ReasonPaused, RunningRevision: "r0"}
	in.Works[1].Status.Additions = added
	g.Expect(Build(in).Bars[0].Rows).To(HaveExactElements(
		And(HaveField("Revision", "r0"), HaveField("SentRevision", "r1")),
		And(HaveField("Revision", "r1"), HaveField("SentRevision", ""), HaveField("Additions", added))))
}

func TestEachPhaseHasItsStateAndVerdict(t *testing.T) {
	back := api.RolloutState{Revision: "r1", LastGoodRevision: "r1", SpecRevision: "r2", BlockedRevision: "r2"}
	good := api.RolloutState{Revision: "r1", LastGoodRevision: "r1", SpecRevision: "r1"}
	probation, resend, halted := api.RolloutState{Revision: "r1", SpecRevision: "r1", Probation: &api.Probation{}}, good, good
	resend.Serial, resend.Resend = 3, &api.Resend{}
	halted.Serial, halted.Resend = 3, &api.Resend{HaltedBecause: "it failed"}
	for name, tc := range map[string]struct {
		state       api.RolloutState
		stall, wait string
		want        RolloutState
		verdict     Verdict
	}{
		"probation":              {probation, "", "", RolloutComplete, Succeeded},
		"a resend":               {resend, "", "", RolloutProgressing, Waiting},
		"a soaking resend":       {resend, "", api.ReasonSoaking, RolloutSoaking, Waiting},
		"a halted resend":        {halted, api.ReasonHalted, "", RolloutHalted, Failed},
		"a rollback being sent":  {back, "", api.ReasonRollingBack, RolloutRollingBack, Waiting},
		"a rollback that's held": {back, api.ReasonRollingBack, "", RolloutRollingBack, Failed},
		"rolled back":            {back, api.ReasonRolledBack, "", RolloutRolledBack, Failed},
		"an error of the hub's":  {good, "", api.ReasonHubError, RolloutComplete, Waiting},
	} {
		t.Run(name, func(t *testing.T) {
			g, in := NewWithT(t), healthy(1)
			in.Bars[0].Status = summary.Status(&in.Bars[0], &summary.Input{
				Rows: []summary.Row{summary.Assess(in.Clusters["c0000"], &in.Works[0], "r1")}, Rollout: api.RolloutStatus{RolloutState: tc.state},
				Stall: summary.Cause{Reason: tc.stall}, Wait: summary.Cause{Reason: tc.wait},
			})
			s := Build(in)
			g.Expect(s.Bars[0].Rollout.State).To(Equal(tc.want))
			g.Expect(s.Bars[0].Rollout.Resend).To(Equal(tc.state.Serial))
			g.Expect(s.Progress(&s.Bars[0]).Verdict).To(Equal(tc.verdict))
		})
	}
}
