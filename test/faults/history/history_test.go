package history

import (
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// story writes a history step by step. In it a revision is named for its image.
type story struct {
	History
	bar         api.Bar
	works       map[string]*api.BarWork
	deployments map[string]*appsv1.Deployment
	// notes and replicas go into the Deployments that are sent or started next.
	notes    map[string]string
	replicas int32
}

var both = []string{"canary", "prod"}

// newStory begins with a staged Bar that is Ready with the image v1 on two clusters.
func newStory() *story {
	s := &story{works: map[string]*api.BarWork{}, deployments: map[string]*appsv1.Deployment{}, replicas: 1}
	s.bar.Name = "web"
	s.Clusters, s.End = map[string]map[string]string{"canary": {"ring": "canary"}, "prod": {}}, time.Now()
	s.bar.Spec = api.BarSpec{ClusterSelector: &metav1.LabelSelector{}, Rollout: &api.Rollout{
		MaxConcurrent: new(intstr.FromInt32(1)),
		Stages:        []api.Stage{{ClusterSelector: metav1.LabelSelector{MatchLabels: s.Clusters["canary"]}}},
	}}
	return s.ask("v1").decide("v1").deliver("v1", both...).ready("v1")
}

func (s *story) add(cluster string, obj client.Object) *story {
	s.Events = append(s.Events, Event{Version: int64(len(s.Events)), Cluster: cluster, Object: obj.DeepCopyObject().(client.Object)})
	return s
}

func (s *story) gone() *story   { s.Events[len(s.Events)-1].Gone = true; return s }
func (s *story) byHand() *story { s.Events[len(s.Events)-1].ByHand = true; return s }

func (s *story) edit(change func(*api.BarSpec)) *story {
	change(&s.bar.Spec)
	s.bar.Generation++
	return s.add(Hub, &s.bar)
}

func template(image string) *corev1.PodTemplateSpec {
	return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: image}}}}
}

func (s *story) ask(image string) *story {
	return s.edit(func(spec *api.BarSpec) { spec.Template = template(image) })
}

func (s *story) selectOnly(labels map[string]string) *story {
	return s.edit(func(spec *api.BarSpec) { spec.ClusterSelector = &metav1.LabelSelector{MatchLabels: labels} })
}

func (s *story) deselect() *story { return s.selectOnly(s.Clusters["canary"]) }

func (s *story) status(ready metav1.ConditionStatus, reason string, clusters int32) *story {
	s.bar.Status.ObservedGeneration, s.bar.Status.Clusters = s.bar.Generation, &api.ClusterCounts{Total: clusters, Ready: clusters}
	s.bar.Status.Conditions = []metav1.Condition{{Type: api.ConditionReady, Status: ready, Reason: reason}}
	return s.add(Hub, &s.bar)
}

func (s *story) claim(clusters int32) *story {
	return s.status(metav1.ConditionTrue, api.ReasonHealthy, clusters)
}

func (s *story) decide(revision string) *story {
	s.bar.Status.Rollout.Revision = revision
	return s.status(metav1.ConditionFalse, api.ReasonRollingOut, 2)
}

func (s *story) ready(revision string) *story {
	s.bar.Status.Rollout.LastGoodRevision = revision
	return s.claim(2)
}

func (s *story) rollBack() *story {
	r := &s.bar.Status.Rollout
	r.BlockedRevision, r.Revision = r.Revision, r.LastGoodRevision
	return s.status(metav1.ConditionFalse, api.ReasonRolledBack, 2)
}

func (s *story) issue(cluster string, change func(*api.WorkSpec)) *story {
	if s.works[cluster] == nil {
		s.works[cluster] = &api.BarWork{ObjectMeta: metav1.ObjectMeta{Namespace: cluster}, Spec: api.WorkSpec{Source: api.Source{Name: "web"}}}
	}
	w := s.works[cluster]
	change(&w.Spec)
	w.Generation++
	w.Spec.IssuedAt = metav1.NewMicroTime(time.Unix(int64(len(s.Events)), 0))
	return s.add(Hub, w)
}

func (s *story) deployment(image string) *appsv1.Deployment {
	d := &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Name: "web", Labels: map[string]string{api.LabelBar: "web"}},
		Spec:       appsv1.DeploymentSpec{Replicas: new(s.replicas), Template: *template(image)},
	}
	d.Spec.Template.Annotations = s.notes
	return d
}

func (s *story) send(image, cluster string) *story {
	raw, _ := json.Marshal(s.deployment(image))
	return s.issue(cluster, func(spec *api.WorkSpec) {
		spec.State, spec.Revision, spec.Manifests = api.StatePresent, image, []api.Manifest{{RawExtension: runtime.RawExtension{Raw: raw}}}
	})
}

func (s *story) order(state api.WorkState) *story {
	return s.issue("prod", func(spec *api.WorkSpec) { spec.State = state })
}

func (s *story) receive(cluster string) *story {
	applied := &api.AppliedBar{Spec: s.works[cluster].Spec}
	applied.Generation, applied.Status.ObservedGeneration = s.works[cluster].Generation, s.works[cluster].Generation
	return s.add(cluster, applied)
}

func (s *story) start(image, cluster string) *story {
	s.deployments[cluster] = s.deployment(image)
	return s.add(cluster, s.deployments[cluster])
}

func (s *story) finish(cluster string) *story {
	s.deployments[cluster].Status = appsv1.DeploymentStatus{Replicas: s.replicas, UpdatedReplicas: s.replicas, AvailableReplicas: s.replicas}
	return s.add(cluster, s.deployments[cluster])
}

func (s *story) deliver(image string, clusters ...string) *story {
	for _, c := range clusters {
		s.send(image, c).receive(c).start(image, c).finish(c)
	}
	return s
}

func (s *story) destroy() *story { return s.add("prod", s.deployments["prod"]).gone() }

// forget ends a removal from prod.
func (s *story) forget() *story { return s.receive("prod").gone().add(Hub, s.works["prod"]).gone() }

func (s *story) uninstall(policy api.RemovalPolicy) *story {
	s.issue("prod", func(spec *api.WorkSpec) { spec.UninstallPolicy = policy }).receive("prod")
	return s.add(Hub, &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", DeletionTimestamp: &metav1.Time{}}})
}

func keep(spec *api.BarSpec) { spec.DeletionPolicy = api.RemovalKeep }

const broken = "example.com/broken:1"

func TestGoodHistoriesPass(t *testing.T) {
	for name, s := range map[string]*story{
		"a first delivery": newStory(),
		"an update":        newStory().ask("v2").decide("v2").deliver("v2", both...).ready("v2"),
		"a rollback":       newStory().ask(broken).decide(broken).send(broken, "canary").receive("canary").start(broken, "canary").rollBack().deliver("v1", "canary"),
		"a removal":        newStory().deselect().order(api.StateDeleted).receive("prod").destroy().forget().claim(1),
		"a release":        newStory().edit(keep).deselect().order(api.StateReleased).forget().claim(1),
		"an uninstall":     newStory().uninstall(api.RemovalDelete).destroy().forget().claim(1),
		"a repair":         newStory().start("drift", "prod").byHand().start("v1", "prod").finish("prod"),
		"a restoration":    newStory().destroy().byHand().start("v1", "prod").finish("prod"),
	} {
		g := NewWithT(t)
		g.Expect(s.Broken()).To(BeEmpty(), name)
		g.Expect(s.Unsettled(time.Second)).To(BeEmpty(), name)
	}
}

func TestEachBrokenPromiseIsNamed(t *testing.T) {
	updating := func() *story { return newStory().ask("v2").decide("v2") }
	unstaged := newStory().edit(func(spec *api.BarSpec) { spec.Rollout.Stages = nil })
	travelled := newStory()
	old := &api.AppliedBar{Spec: travelled.works["canary"].Spec}
	for name, c := range map[string]struct {
		*story
		check  Check
		detail string
	}{
		"a deletion out of the blue":   {newStory().destroy(), Deletion, "no order"},
		"a deletion before its order":  {newStory().deselect().destroy().order(api.StateDeleted), Deletion, "no order"},
		"a deletion on a release":      {newStory().deselect().order(api.StateReleased).destroy(), Deletion, "no order"},
		"an order that was taken back": {newStory().deselect().order(api.StateDeleted).selectOnly(nil).order(api.StatePresent).receive("prod").destroy(), Deletion, "no order"},
		"an order from a backup":       {newStory().order(api.StateDeleted).byHand().destroy(), Deletion, "no order"},
		"an uninstall that is to keep": {newStory().uninstall(api.RemovalKeep).destroy(), Deletion, "no order"},
		"an order with no cause":       {newStory().order(api.StateDeleted), Deletion, "meant for"},
		"an order with a past cause":   {newStory().deselect().selectOnly(nil).claim(2).order(api.StateDeleted), Deletion, "meant for"},
		"an order against the policy":  {newStory().edit(keep).deselect().order(api.StateDeleted), Deletion, "Keep"},

		"the last revision's health":  {newStory().ask("v2").claim(2), Truth, "Ready on 2"},
		"one cluster too many":        {updating().deliver("v2", "canary").claim(2), Truth, "[canary]"},
		"health from before a change": {updating().deliver("v2", "canary").ask("v1").claim(2), Truth, "[prod]"},
		"Ready on nothing":            {newStory().claim(0), Truth, "Ready on 0"},

		"a template changed unasked": {newStory().start("v2", "prod"), Restarts, "no new revision"},
		"two changes for one":        {updating().deliver("v2", "canary").start("v3", "canary"), Restarts, "no new revision"},
		"a revision with no edit":    {updating().deliver("v2", "canary").decide("v3").send("v3", "canary").decide("v4").send("v4", "canary"), Restarts, "no edit"},
		"a step back in time":        {travelled.ask("v2").decide("v2").deliver("v2", "canary").add("canary", old), Restarts, "went back"},

		"a stage skipped":          {updating().send("v2", "canary").send("v2", "prod"), Budgets, "past a stage"},
		"too many at once":         {unstaged.ask("v2").decide("v2").send("v2", "canary").send("v2", "prod"), Budgets, "2 clusters"},
		"a decision not stored":    {newStory().ask("v2").send("v2", "canary"), Budgets, "stored"},
		"a blocked revision again": {updating().rollBack().send("v2", "canary"), Budgets, "blocked"},
	} {
		NewWithT(t).Expect(c.Broken()).To(ConsistOf(And(HaveField("Check", c.check), HaveField("Detail", ContainSubstring(c.detail)))), name)
	}
}

func TestARevisionThatNeverRanIsNotGood(t *testing.T) {
	s := newStory().ask("v2").decide("v2").send("v2", "canary")
	s.bar.Status.Rollout.LastGoodRevision = "v2"
	NewWithT(t).Expect(s.decide("v2").Broken()).To(ConsistOf(HaveField("Check", Budgets)))
}

func TestAFleetThatHasNotSettledIsNamed(t *testing.T) {
	noisy, deleted := newStory(), newStory()
	noisy.LastWrite = noisy.End.Add(-time.Millisecond)
	deleted.add(Hub, &appsv1.ControllerRevision{}).add(Hub, &deleted.bar).gone()
	stray := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "old", Labels: map[string]string{api.LabelBar: "web"}}}
	for name, c := range map[string]struct {
		*story
		check  Check
		detail string
	}{
		"a recent write":           {noisy, Silence, "wrote"},
		"an old copy of config":    {newStory().add("prod", stray), Leaks, "ConfigMap/old"},
		"a workload left behind":   {newStory().deselect().order(api.StateDeleted).forget().claim(1), Leaks, "prod has Deployment"},
		"a BarWork left behind":    {newStory().deselect().claim(1), Leaks, "BarWork"},
		"a revision left behind":   {deleted, Leaks, "revisions"},
		"an edit that is not seen": {newStory().ask("v2"), Convergence, "not seen"},
		"drift that stands":        {newStory().start("drift", "prod").byHand().finish("prod"), Convergence, "prod has not rolled out"},
		"a workload not restored":  {newStory().destroy().byHand(), Convergence, "prod lacks"},
		"a bad image not undone":   {newStory().ask(broken).decide(broken), Convergence, "not RolledBack"},
		"config that is not sent":  {newStory().add(Hub, &corev1.ConfigMap{}), Convergence, "config"},
	} {
		NewWithT(t).Expect(c.Unsettled(time.Second)).To(ContainElement(And(HaveField("Check", c.check), HaveField("Detail", ContainSubstring(c.detail)))), name)
	}
}
