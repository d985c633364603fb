package delivery_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/rollout"
)

// judgedInTrouble marks a history in which the referee could judge the counts while faults lasted.
const judgedInTrouble = "judged in trouble"

// TestSpreadHistoriesKeepTheTotal steps the whole plan for a spread Bar, while clusters are cut off, fill up and are
// drained, writes fail, the hub crashes, and people scale the Bar, change its clusters and ship good and bad images.
func TestSpreadHistoriesKeepTheTotal(t *testing.T) {
	seen := runHistories(t, func(seed int) outcome {
		s := newSpreadHistory(seed)
		err := s.run()
		return outcome{s.seen, s.server.struck.counts, s.diary, err}
	})
	for _, what := range []any{
		api.MoveFailover, api.MoveFailback, api.MoveSpill, api.MoveDrain, api.MoveRebalance, api.ShareSilent, api.ShareDoubted,
		api.ShareLost, api.ShareRecovering, api.ShareHeld, api.ShareFull, api.ShareKept, api.ReasonReplicasUnplaced,
		api.ReasonSharesOffTotal, api.ReasonAwaitingReplacement, api.ReasonRolledBack, api.ReasonSendFailed, judgedInTrouble,
	} {
		if *onlySeed < 0 && seen[fmt.Sprint(what)] == 0 {
			t.Errorf("no history came to %s, so nothing is shown about it", what)
		}
	}
}

// TestSpreadHistoriesCatchPlantedBugs misleads the plan, which the referee must notice by the rule that is named.
func TestSpreadHistoriesCatchPlantedBugs(t *testing.T) {
	collectRarely(t)
	for name, tc := range map[string]struct {
		bug  func(*delivery.Snapshot)
		rule string
	}{
		"ordered pods count as available": {func(s *delivery.Snapshot) { s.Timing.Still = true }, "that leaves"},
		"overdue heartbeats are proof": {func(s *delivery.Snapshot) {
			s.Timing.Heard = func(string) time.Time { return s.Timing.Now }
		}, "that leaves"},
		"the total is always shrinking": {inLastDecision(func(status *api.SpreadStatus) { status.Shrinking = true }), "that leaves"},
		"silent clusters are connected": {func(s *delivery.Snapshot) {
			for _, c := range s.World.Clusters {
				c.Connected = true
			}
		}, "it is silent"},
		"max is ignored": {func(s *delivery.Snapshot) {
			for i := range s.Bar.Spec.Spread.Weights {
				s.Bar.Spec.Spread.Weights[i].Max = nil
			}
		}, "its max is"},
		"weights are ignored": {func(s *delivery.Snapshot) {
			for i := range s.Bar.Spec.Spread.Weights {
				s.Bar.Spec.Spread.Weights[i].Weight = nil
			}
		}, "is owed"},
		"failoverAfter is ignored": {func(s *delivery.Snapshot) { s.Bar.Spec.Spread.FailoverAfter = &metav1.Duration{} }, "lost after"},
		"nothing fails back": {inLastDecision(func(status *api.SpreadStatus) {
			for i := range status.Clusters {
				status.Clusters[i].HealthySince = nil
			}
		}), "does not end"},
		"nothing spills": {inLastDecision(func(status *api.SpreadStatus) {
			for i := range status.Clusters {
				status.Clusters[i].FullSince = new(metav1.NewTime(epoch.Add(100 * day)))
			}
		}), "with room for"},
	} {
		caught := false
		for seed := 0; seed < patience && !caught; seed++ {
			s := newSpreadHistory(seed)
			s.tamper = tc.bug
			err := s.run()
			caught = err != nil && strings.Contains(err.Error(), tc.rule)
		}
		if !caught {
			t.Errorf("the simulation passes with the bug %q", name)
		}
	}
}

func inLastDecision(bug func(*api.SpreadStatus)) func(*delivery.Snapshot) {
	return func(s *delivery.Snapshot) {
		if s.Memory.Spread != nil {
			s.Memory.Spread = s.Memory.Spread.DeepCopy()
			bug(s.Memory.Spread)
		}
	}
}

type spreadHistory struct {
	*fleet
	rand    *rand.Rand
	referee *tally
	serial  int
	diary   []string
	// seen are the reasons and causes that the status has shown.
	seen map[string]bool
}

func newSpreadHistory(seed int) *spreadHistory {
	r := rand.New(rand.NewPCG(uint64(seed), 2))
	s := &spreadHistory{rand: r, seen: map[string]bool{}, fleet: newFleet(api.BarSpec{
		Image: "app:0", WorkloadKind: api.Deployment, ClusterSelector: pick(r, &metav1.LabelSelector{}, matching("zone", "a")),
		Replicas: new(pick[int32](r, 1, 5, 12, 12)), MaxRemovals: new(intstr.FromString("100%")),
		Spread: &api.Spread{FailoverAfter: pick(r, nil, nil, &metav1.Duration{Duration: 5 * time.Minute})},
	})}
	s.bar.Spec.Spread.Weights = s.randomWeights()
	if r.IntN(3) > 0 {
		s.bar.Spec.Rollout = &api.Rollout{
			MaxConcurrent: new(intstr.FromInt(pick(r, 1, 9))), OnFailure: pick(r, api.Rollback, api.Rollback, api.Halt),
			Stages: []api.Stage{{
				Name: "canary", ClusterSelector: *matching("size", "small"), Soak: &metav1.Duration{Duration: pick(r, 0, 2*time.Minute)},
				Approval: pick(r, api.ApprovalAutomatic, api.ApprovalAutomatic, api.ApprovalManual),
			}},
		}
	}
	for range 2 + r.IntN(4) {
		c := s.joinSite("size", pick(r, "small", "large", "large"), "zone", pick(r, "a", "a", "b"))
		c.link.beatAt = s.now.Add(-time.Duration(r.IntN(30)) * time.Second)
		c.nodes.startup = pick(r, 0, 10*time.Second, 50*time.Second)
	}
	s.clusters[0].labels["zone"], s.clusters[0].labels["size"] = "a", "large" // One is always selected, and has a weight.
	s.referee = watchCounts(s.fleet)
	return s
}

func (s *spreadHistory) randomWeights() []api.Weight {
	r := s.rand
	small := api.Weight{ClusterSelector: *matching("size", "small"), Weight: new(r.Int32N(3)), Min: pick[int32](r, 0, 0, 1, 2)}
	small.Max = pick(r, nil, new(int32(2)), new(int32(4)))
	return []api.Weight{small, {Weight: new(1 + r.Int32N(3)), Max: pick(r, nil, nil, new(int32(6)))}}[:r.IntN(3)]
}

func (s *spreadHistory) notef(format string, args ...any) {
	s.diary = append(s.diary, s.now.Format(time.TimeOnly)+" "+fmt.Sprintf(format, args...))
}

func (s *spreadHistory) run() error {
	s.pass(false)
	if s.rand.IntN(8) > 0 {
		s.settle()
	}
	for i := s.rand.IntN(14); i > 0 && s.referee.err == nil; i-- {
		s.upset()
		for range 1 + s.rand.IntN(3) {
			s.pass(s.rand.IntN(12) == 0)
			s.now = s.now.Add(pick[time.Duration](s.rand, 1, 10, 20, 40, 70, 130, 320) * time.Second)
			for _, c := range s.clusters {
				if s.rand.IntN(4) > 0 {
					s.act(c)
				}
			}
		}
	}
	if s.rand.IntN(2) == 0 {
		s.settle()
		judged, err := s.referee.checkCovered()
		if s.referee.err = errors.Join(s.referee.err, err); judged {
			s.seen[judgedInTrouble] = true
		}
	}
	s.mend()
	if s.settle(); s.prune() {
		s.settle()
	}
	if s.ready().Reason == api.ReasonStageIdle { // A canary has lost its share after its turn.
		s.edit(func(spec *api.BarSpec) {
			spec.Spread.Weights = []api.Weight{{Min: 1}}
			spec.Replicas = new(int32(12))
		})
		s.notef("the canary is given a min")
		s.settle()
	}
	if err := cmp.Or(s.referee.err, s.referee.checkHome()); err != nil {
		return err
	}
	if ready := s.ready(); ready.Status != metav1.ConditionTrue {
		return fmt.Errorf("it ends as %s: %s", ready.Reason, ready.Message)
	}
	return s.referee.checkSilent()
}

// pass is one reconcile, and reports whether it wrote anything.
func (s *spreadHistory) pass(crash bool) bool {
	wrote := s.reconcile(crash)
	if crash {
		s.notef("the hub crashes")
		return true
	}
	status := &s.bar.Status
	s.seen[s.ready().Reason] = true
	for _, p := range status.Problems {
		s.seen[p.Reason] = true
	}
	for _, n := range status.Notices {
		s.seen[n.Reason] = true
	}
	for _, share := range status.Spread.Clusters {
		s.seen[string(share.Reason)] = true
	}
	for _, move := range status.Spread.Moves {
		s.seen[string(move.Cause)] = true
	}
	if wrote && *onlySeed >= 0 {
		s.notef("  %s %s %s %v %s", s.counts(), s.availability(), s.shareReasons(), s.images(), s.ready().Message)
	}
	return wrote
}

// settle gives every approval until nothing is left to happen. Time passes only as far as the plan or a cluster asks.
func (s *spreadHistory) settle() {
	for range 600 {
		busy := s.pass(false)
		for _, c := range s.clusters {
			busy = s.act(c) || busy
		}
		next := s.orNextChange(s.plan.Next())
		switch {
		case s.referee.err != nil:
			return
		case busy:
		case s.plan.Rollout.Reason == api.ReasonAwaitingApproval && !s.bar.Spec.Suspend:
			s.serial++
			request := rollout.Request{Revision: s.state().Revision, Argument: s.state().Stage, Nonce: strconv.Itoa(s.serial)}
			s.bar.Annotations[api.AnnotationApprove] = request.String()
		case next.IsZero(), next.Sub(s.now) > 50*day:
			return
		default:
			s.now = slices.MaxFunc([]time.Time{next, s.now}, time.Time.Compare)
		}
	}
	s.referee.err = fmt.Errorf("it does not end: %s %v, %s", s.counts(), s.shareReasons(), s.ready().Message)
}

// prune confirms the removals that wait because the maximums of the other clusters cannot hold the total.
func (s *spreadHistory) prune() bool {
	held := s.bar.Status.HeldRemovals
	if held == nil || s.referee.needed() == s.referee.total() {
		return false
	}
	s.bar.Annotations[api.AnnotationPrune] = held.Token
	s.referee.pruned.Insert(held.Clusters...)
	return true
}

func (s *spreadHistory) upset() {
	switch n := s.rand.IntN(20); {
	case n < 6:
		s.editBar()
	case n < 17:
		s.upsetCluster(pick(s.rand, s.clusters...))
	case n == 17:
		s.restartHub()
		s.notef("the hub restarts")
	default:
		change, what := s.cut, "cut off"
		if slices.ContainsFunc(s.clusters, func(c *cluster) bool { return c.cutOff }) {
			change, what = s.reconnect, "back"
		}
		for _, c := range s.clusters[s.rand.IntN(2):] {
			change(c.name)
			s.notef("%s is %s", c.name, what)
		}
	}
}

func (s *spreadHistory) editBar() {
	r := s.rand
	s.serial++
	s.edit(func(spec *api.BarSpec) {
		switch r.IntN(11) {
		case 0, 1, 2:
			spec.Replicas = new(pick[int32](r, 0, 1, 3, 7, 12, 20))
		case 3, 4:
			spec.ClusterSelector = pick(r, &metav1.LabelSelector{}, matching("zone", "a"))
		case 5:
			spec.Spread.Weights = s.randomWeights()
		case 6:
			spec.Suspend = !spec.Suspend
		case 7:
			s.bar.Annotations[api.AnnotationRestart] = strconv.Itoa(s.serial)
		default:
			spec.Image = fmt.Sprint(pick(r, "app", "app", "app", crashes, hangs, huge), ":", s.serial)
		}
		s.notef("edit: %d of %s in %v, suspend %t, %d weights, restart %q", *spec.Replicas, spec.Image,
			spec.ClusterSelector.MatchLabels, spec.Suspend, len(spec.Spread.Weights), s.bar.Annotations[api.AnnotationRestart])
	})
}

func (s *spreadHistory) upsetCluster(c *cluster) {
	r := s.rand
	switch n := r.IntN(12); {
	case n < 5 && c.cutOff:
		s.reconnect(c.name)
	case n < 5:
		s.cut(c.name)
	case n < 7:
		c.nodes.room = pick[int32](r, 0, 2, 4, plenty)
	case n < 9:
		c.annotations[api.AnnotationDrain] = strconv.FormatBool(!s.referee.drained(c))
	case n == 9:
		s.server.refuses[c.name] = !s.server.refuses[c.name]
	case n == 10:
		c.nodes.trouble = pick(r, "", api.ReasonCrashLoopBackOff)
	case c != s.clusters[0]:
		c.labels["zone"] = pick(r, "a", "b")
	}
	s.act(c) // No hub can know of pods that are gone before the agent says so.
	s.notef("%s: %v, cut off %t, room %d, drained %t, refused %t, trouble %q", c.name, c.labels, c.cutOff, c.nodes.room,
		s.referee.drained(c), s.server.refuses[c.name], c.nodes.trouble)
}

// mend ends every fault, and ships a good image unless the Bar is on one and nothing has failed.
func (s *spreadHistory) mend() {
	s.notef("all is mended")
	clear(s.server.refuses)
	for _, c := range s.clusters {
		c.nodes.room, c.nodes.trouble = plenty, ""
		delete(c.annotations, api.AnnotationDrain)
		s.reconnect(c.name)
		s.act(c)
	}
	if s.bar.Spec.Suspend {
		s.edit(func(spec *api.BarSpec) { spec.Suspend = false })
	}
	s.settle()
	failed := slices.Contains([]string{api.ReasonHalted, api.ReasonRolledBack}, s.ready().Reason)
	if failed || !strings.HasPrefix(s.bar.Spec.Image, "app:") {
		s.edit(func(spec *api.BarSpec) { spec.Image = "app:last" })
	}
}
