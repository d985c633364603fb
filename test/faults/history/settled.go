package history

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func (s *state) targets(c *cluster) bool { return wants(s.bar, c) && !c.uninstalled }

// unconverged returns what has been asked for and not done. A good image must be Ready everywhere,
// and one that crashes must have been stopped by its rollout.
func (s *state) unconverged() []string {
	if s.bar == nil {
		return nil
	}
	status := &s.bar.Status
	ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady)
	want := api.ReasonHealthy
	switch fails := shapeAskedBy(s.bar).fails(); {
	case s.bar.DeletionTimestamp != nil:
		return []string{"the Bar is still being deleted"}
	case ready == nil || status.ObservedGeneration != s.bar.Generation:
		return []string{"the hub has not seen the Bar's spec"}
	case fails && status.Rollout.LastGoodRevision == "" && ready.Reason == api.ReasonHalted:
		return nil
	case fails:
		want = api.ReasonRolledBack
	}
	if ready.Reason != want {
		return []string{fmt.Sprintf("the Bar is %s, not %s: %s", ready.Reason, want, ready.Message)}
	}
	var wrong []string
	var targets int32
	for name, c := range s.clusters {
		if !s.targets(c) {
			continue
		}
		targets++
		if lack := s.lack(c); lack != "" {
			wrong = append(wrong, name+" "+lack)
		}
	}
	if n := status.Clusters; n.Ready != targets || n.Total != targets {
		wrong = append(wrong, fmt.Sprintf("the Bar counts %+v, but has %d targets", *n, targets))
	}
	return wrong
}

// lack says how a target differs from the Bar, or from the revision that it was rolled back to.
func (s *state) lack(c *cluster) string {
	switch {
	case c.work == nil || c.work.Spec.State != api.StatePresent || c.work.Spec.Revision != s.bar.Status.Rollout.Revision:
		return "has not been sent the revision"
	case c.applied == nil || !c.applied.Spec.IssuedAt.Equal(&c.work.Spec.IssuedAt):
		return "has not recorded what it was sent"
	}
	refs, release := manifestsOf(&c.work.Spec)
	if missing := refs.Difference(sets.KeySet(c.objects)); missing.Len() > 0 {
		return fmt.Sprint("lacks ", missing.UnsortedList())
	}
	asked := shapeAskedBy(s.bar)
	config, _ := c.objects[api.ObjectRef{Kind: "ConfigMap", Name: configOf(c.deployment)}].(*corev1.ConfigMap)
	switch {
	case releaseOf(c.deployment) != release || !rolledOut(c.deployment):
		return "has not rolled out " + release
	case s.secret != nil && (c.value != valueOf(s.secret) || c.podsValue != c.value):
		return fmt.Sprintf("has the value %d and pods that read %d, not %d", c.value, c.podsValue, valueOf(s.secret))
	case asked.fails():
	case shapeOf(c.deployment) != asked:
		return fmt.Sprintf("runs %v, not %v", shapeOf(c.deployment), asked)
	case s.config != nil && (config == nil || !maps.Equal(config.Data, s.config.Data)):
		return "does not have the hub's config"
	}
	return ""
}

// leaks returns what exists although nothing asks for it and no one was told to keep it.
func (s *state) leaks() []string {
	var wrong []string
	if s.bar == nil && s.revisions.Len() > 0 {
		wrong = append(wrong, fmt.Sprint("the hub has the revisions ", sets.List(s.revisions)))
	}
	for name, c := range s.clusters {
		var asked sets.Set[api.ObjectRef]
		switch {
		case s.targets(c) && c.work != nil:
			asked, _ = manifestsOf(&c.work.Spec)
			if s.bar.Status.Rollout.BlockedRevision == c.work.Spec.Revision {
				continue // Halted half-way, it still needs what its old pods use.
			}
		case c.work != nil:
			wrong = append(wrong, name+" has a BarWork")
		case c.applied != nil:
			wrong = append(wrong, name+" has an AppliedBar")
		}
		for ref, obj := range c.objects {
			if obj.GetLabels()[api.LabelBar] != "" && !asked.Has(ref) && !c.released.Has(obj.GetUID()) {
				wrong = append(wrong, fmt.Sprintf("%s has %s", name, ref))
			}
		}
	}
	return wrong
}
