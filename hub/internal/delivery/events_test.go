package delivery_test

import (
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
)

// unrenderable is an override's patch to a companion that the Bar does not have.
var unrenderable = []api.Manifest{{RawExtension: runtime.RawExtension{Raw: []byte(`{"kind":"Service","metadata":{"name":"absent"}}`)}}}

// upset makes one thing happen that the plan does not control.
func (s *simulation) upset() {
	if s.gated && s.rand.IntN(5) < 2 {
		s.upsetGates()
		return
	}
	if s.zone != "" && s.rand.IntN(2) == 0 {
		s.upsetTerms()
		return
	}
	if s.vault.inUse() && s.rand.IntN(2) == 0 {
		s.upsetSecrets()
		return
	}
	switch n := s.rand.IntN(10); {
	case n < 4:
		s.editBar()
	case n < 7:
		s.upsetCluster(pick(s.rand, s.clusters...))
	default:
		s.steer()
	}
}

func (s *simulation) editBar() {
	r := s.rand
	s.serial++
	s.edit(func(spec *api.BarSpec) {
		switch r.IntN(12) {
		case 0:
			spec.ClusterSelector = pick(r, &metav1.LabelSelector{}, matching("zone", "a"), matching("zone", "b"))
		case 1:
			spec.Overrides[1].Resources = pick(r, nil, unrenderable)
		case 2, 3:
			if spec.WorkloadKind == api.Deployment {
				spec.Replicas = new(pick[int32](r, 0, 2, 2, 3))
				spec.Overrides[2].Replicas = pick(r, nil, new(int32(0)))
			}
		case 4:
			spec.Suspend = !spec.Suspend
		case 5:
			spec.DriftPolicy = pick(r, api.DriftDeclared, api.DriftExact)
		case 6:
			if spec.Rollout == nil {
				spec.Rollout = s.randomPolicy()
			}
		default:
			spec.Image = fmt.Sprint(pick(r, "app", "app", "app", crashes, crashes, hangs, nowhere), ":", s.serial)
		}
		s.notef("edit: %s in %v, suspend %t, %s, staged %t, renders %t", spec.Image, spec.ClusterSelector.MatchLabels,
			spec.Suspend, spec.DriftPolicy, spec.Rollout != nil, spec.Overrides[1].Resources == nil)
	})
}

func (s *simulation) upsetCluster(c *cluster) {
	switch s.rand.IntN(7) {
	case 0, 1:
		c.setOffline(!c.offline)
	case 2:
		c.labels["zone"] = pick(s.rand, "a", "b")
	case 3, 4:
		c.labels["special"] = pick(s.rand, "yes", "yes", "no")
	case 5:
		s.server.refuses[c.name] = s.rand.IntN(2) == 0
	case 6:
		c.full = s.rand.IntN(2) == 0
	}
	s.notef("%s: %v, offline %t, full %t, refused %t", c.name, c.labels, c.offline, c.full, s.server.refuses[c.name])
}

func (s *simulation) steer() {
	switch s.rand.IntN(10) {
	case 0:
		to := ""
		if len(s.server.history) > 0 && s.rand.IntN(2) == 0 {
			entry := pick(s.rand, s.server.history...)
			to = entry.Hash()
		}
		s.request(api.AnnotationUndo, s.state().SpecRevision, to)
	case 1:
		s.request(api.AnnotationRetry, s.state().SpecRevision, "")
	case 2:
		s.prune()
	case 3:
		s.configLost = !s.configLost
		s.notef("config lost: %t", s.configLost)
	case 4, 5:
		s.now = s.now.Add(pick(s.rand, time.Minute, deadline, time.Hour))
	default:
		s.approve()
	}
}

func (s *simulation) request(annotation, revision, argument string) {
	s.serial++
	s.bar.Annotations[annotation] = rollout.Request{Revision: revision, Argument: argument, Nonce: strconv.Itoa(s.serial)}.String()
	s.notef("%s=%s", annotation, s.bar.Annotations[annotation])
}

// approve lets the rollout into the stage that waits, and reports whether one did.
func (s *simulation) approve() bool {
	if s.plan == nil || s.plan.Rollout.Reason != api.ReasonAwaitingApproval {
		return false
	}
	s.request(api.AnnotationApprove, s.state().Revision, s.state().Stage)
	s.referee.approved[attempt{s.state().Revision, s.state().Serial, s.state().Stage}] = true
	return true
}

// prune confirms the held removals, and reports whether there were any that had not been.
func (s *simulation) prune() bool {
	held := s.bar.Status.HeldRemovals
	if held == nil || s.bar.Annotations[api.AnnotationPrune] == held.Token {
		return false
	}
	s.bar.Annotations[api.AnnotationPrune] = held.Token
	s.referee.pruned.Insert(held.Clusters...)
	s.notef("prune %v", held.Clusters)
	return true
}
