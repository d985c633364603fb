package delivery_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/workqueue"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/internal/envelope"
)

var (
	onlySeed  = flag.Int("seed", -1, "simulate only the history with this seed")
	histories = flag.Int("histories", 500, "how many histories to simulate")
)

// patience is how many histories a planted bug may get through.
const patience = 1000

// collectRarely saves a fifth of a simulation's time, whose heap is small and almost all garbage.
func collectRarely(t *testing.T) {
	before := debug.SetGCPercent(800)
	t.Cleanup(func() { debug.SetGCPercent(before) })
}

// outcome is how one history has gone.
type outcome struct {
	seen   map[string]bool
	faults map[string]int
	diary  []string
	err    error
}

// runHistories runs the seeds that the flags ask for, and counts in how many histories each thing was seen.
func runHistories(t *testing.T, run func(seed int) outcome) map[string]int {
	collectRarely(t)
	counts, failed := map[string]int{}, 0
	first, end := 0, *histories
	if *onlySeed >= 0 {
		first, end = *onlySeed, *onlySeed+1
	}
	outcomes := make([]outcome, end-first)
	workqueue.ParallelizeUntil(t.Context(), runtime.GOMAXPROCS(0), len(outcomes), func(i int) {
		outcomes[i] = run(first + i)
		if outcomes[i].err == nil {
			outcomes[i].diary = nil
		}
	})
	for i, o := range outcomes {
		for what := range o.seen {
			counts[what]++
		}
		if o.err == nil {
			for kind, n := range o.faults {
				struck[kind] += n
			}
			continue
		}
		t.Errorf("-seed %d: %v", first+i, o.err)
		if failed++; failed == 1 {
			t.Log(strings.Join(o.diary, "\n"))
		} else if failed == 20 {
			t.FailNow()
		}
	}
	t.Log(counts)
	return counts
}

// TestSimulatedHistoriesKeepThePromises steps the whole plan against simulated clusters, while people
// edit and steer the Bar, clusters are relabelled and cut off, writes fail and the hub crashes.
// Every other history has Secrets too, whose values, labels, grant and keys change.
// Half have variables, windows, freezes, pins and restarts, on clocks that change to or from summer time.
// A third have checks, and most of those a dependency or a protected namespace.
// A referee that shares no code with the plan checks every write and every status.
func TestSimulatedHistoriesKeepThePromises(t *testing.T) {
	seen := runHistories(t, func(seed int) outcome {
		s := newSimulation(seed, seed%4 >= 2)
		if seed%3 == 0 {
			s.useGates()
		}
		err := s.run()
		if s.amendments > 0 {
			s.reasons[amended] = true
		}
		return outcome{s.reasons, s.server.struck.counts, s.diary, err}
	})
	for _, reason := range []string{
		api.ReasonRolledBack, api.ReasonRollingBack, api.ReasonHalted, api.ReasonSuspended, api.ReasonSoaking, api.ReasonStageIdle,
		api.ReasonAwaitingApproval, api.ReasonTooManyRemovals, api.ReasonAwaitingReplacement, api.ReasonOverrideFailed,
		api.ReasonSendFailed, api.ReasonAgentTooOld, api.ReasonNoPods, api.ReasonRequestRefused, api.ReasonRepeatsFailure,
		api.ReasonSecretMissing, api.ReasonSecretsNotGranted, api.ReasonSecretNotSent, api.ReasonSecretUnreadable,
		api.ReasonAwaitingKey, haltedByValue,
		api.ReasonAwaitingWindow, api.ReasonPinned, api.ReasonVariableFailed, api.ReasonUnknownTimeZone, api.ReasonStageUnreachable,
		lateAgent, missedByItsClock, openedByRequest, springForward, fallBack,
		api.ReasonAwaitingDependency, api.ReasonDependencyMissing, api.ReasonDependencyCycle, api.ReasonChecking,
		api.ReasonCheckInconclusive, rolledBackByCheck, haltedWithoutData, resendChecked, uncheckedStage, amended,
	} {
		if *onlySeed < 0 && seen[reason] == 0 {
			t.Errorf("no history came to %s, so nothing is shown about it", reason)
		}
	}
}

// TestTheSimulationCatchesPlantedBugs hides something from the plan, which the referee must notice.
func TestTheSimulationCatchesPlantedBugs(t *testing.T) {
	collectRarely(t)
	withoutNote := func(key string) func(*delivery.Snapshot) {
		return func(s *delivery.Snapshot) {
			for _, w := range s.Works {
				delete(w.Annotations, key)
			}
		}
	}
	for name, bug := range map[string]func(*delivery.Snapshot){
		"suspend is ignored":            func(s *delivery.Snapshot) { s.Bar.Spec.Suspend = false },
		"a stall is ignored":            func(s *delivery.Snapshot) { s.Stall.Reason = "" },
		"stages are ignored":            func(s *delivery.Snapshot) { s.Bar.Spec.Rollout = nil },
		"maxRemovals is ignored":        func(s *delivery.Snapshot) { s.Bar.Spec.MaxRemovals = new(intstr.FromInt32(99)) },
		"there is no removal delay":     func(s *delivery.Snapshot) { s.Timing.RemovalDelay = 0 },
		"failed writes are forgotten":   func(s *delivery.Snapshot) { s.Memory.Failing = nil },
		"newcomers are like the others": withoutNote(api.AnnotationNewcomer),
		"losing every pod goes unseen":  withoutNote(api.AnnotationHadPods),
		"every value is urgent": func(s *delivery.Snapshot) {
			for name, source := range s.Secrets.Sources {
				s.Secrets.Sources[name] = new(*source)
				s.Secrets.Sources[name].Urgent = true
			}
		},
		"a missing Secret is disowned": func(s *delivery.Snapshot) {
			if s.Secrets.Sources != nil && s.Secrets.Sources[referenced] == nil {
				s.Secrets.Sources[referenced] = &envelope.Source{Disowned: true}
			}
		},
		"an agent has only its latest key": func(s *delivery.Snapshot) {
			for _, c := range s.World.Clusters {
				c.Keys = c.Keys[:min(len(c.Keys), 1)]
			}
		},
		"silent clusters are connected": func(s *delivery.Snapshot) {
			for _, c := range s.World.Clusters {
				c.Connected = true
			}
		},
		"every agent can read everything": func(s *delivery.Snapshot) {
			for _, c := range s.World.Clusters {
				c.Features = []api.Feature{api.FeatureDriftPolicy}
			}
		},
	} {
		caught := false
		for seed := 0; seed < patience && !caught; seed++ {
			s := newSimulation(seed, false)
			s.tamper = bug
			caught = s.run() != nil
		}
		if !caught {
			t.Errorf("the simulation passes with the bug %q", name)
		}
	}
}

type simulation struct {
	*fleet
	rand    *rand.Rand
	referee *referee
	serial  int
	// zone is that of most clusters, in a history with variables, windows and pins.
	zone string
	// gated is true in a history with checks, dependencies and protection.
	gated bool
	// oversleeps is a bug to plant: how much later than it asks the plan is woken.
	oversleeps time.Duration
	// diary is what has happened, and reasons are those that the status has shown.
	diary   []string
	reasons map[string]bool
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func matching(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}

func newSimulation(seed int, withTerms bool) *simulation {
	r := rand.New(rand.NewPCG(uint64(seed), 1))
	s := &simulation{rand: r, reasons: map[string]bool{}, fleet: newFleet(api.BarSpec{
		Image: "app:0", WorkloadKind: pick(r, api.Deployment, api.Deployment, api.DaemonSet),
		ClusterSelector: pick(r, &metav1.LabelSelector{}, matching("zone", "a")),
		// Each of the three overrides has a job: another image, failing to render, and a replica count.
		Overrides: []api.Override{
			{ClusterSelector: matching("special", "yes"), Image: pick(r, "special:0", "special:0", crashes+":0")},
			{Clusters: []string{"c2"}},
			{ClusterSelector: matching("ring", "0")},
		},
	})}
	if r.IntN(5) > 0 {
		s.bar.Spec.Rollout = s.randomPolicy()
	}
	if seed%2 == 1 {
		s.useSecrets()
	}
	for range 2 + r.IntN(6) {
		s.join("ring", strconv.Itoa(r.IntN(3)), "zone", pick(r, "a", "a", "b")).oldAgent = r.IntN(8) == 0
	}
	if withTerms {
		s.useTerms()
	}
	s.referee = newReferee(s.fleet)
	s.inspect = s.referee.checkWrites
	s.onStart = func(c *cluster) { s.referee.err = errors.Join(s.referee.err, s.referee.checkStart(c)) }
	s.server.onStore = func(name string, before, after *api.WorkSpec) {
		if err := s.referee.checkStored(s.cluster(name), before, after); err != nil {
			s.referee.err = errors.Join(s.referee.err, fmt.Errorf("%s: %w", name, err))
		}
	}
	return s
}

func (s *simulation) randomPolicy() *api.Rollout {
	r := s.rand
	policy := &api.Rollout{
		MaxConcurrent: new(intstr.FromInt(pick(r, 1, 2, 9))),
		MaxFailures:   new(intstr.FromInt(pick(r, 0, 0, 0, 1))),
		OnFailure:     pick(r, api.Rollback, api.Rollback, api.Halt),
	}
	for ring := range r.IntN(3) {
		policy.Stages = append(policy.Stages, api.Stage{
			Name: "s" + strconv.Itoa(ring), ClusterSelector: *matching("ring", strconv.Itoa(ring)),
			Soak:     &metav1.Duration{Duration: pick(r, 0, time.Minute, time.Hour)},
			Approval: pick(r, api.ApprovalAutomatic, api.ApprovalManual),
		})
	}
	return policy
}

func (s *simulation) notef(format string, args ...any) {
	s.diary = append(s.diary, s.now.Format(time.Stamp)+" "+fmt.Sprintf(format, args...))
}

func (s *simulation) run() error {
	if s.rand.IntN(8) > 0 {
		if err := s.settle(); err != nil {
			return err
		}
	}
	for range s.rand.IntN(25) {
		if s.upset(); s.referee.err != nil {
			return s.referee.err
		}
		for range 1 + s.rand.IntN(3) {
			s.now = s.now.Add(time.Duration(s.rand.IntN(20)) * time.Second)
			for _, c := range s.clusters {
				if s.rand.IntN(4) > 0 {
					s.act(c)
				}
			}
			if _, err := s.pass(s.rand.IntN(15) == 0); err != nil {
				return err
			}
		}
	}
	return s.end()
}

// end mends one kind of trouble after another, and checks where the fleet comes to rest.
func (s *simulation) end() error {
	s.mend()
	if err := s.settle(); err != nil {
		return err
	}
	if s.gated {
		if err := s.mendGates(); err != nil {
			return err
		}
	}
	if s.zone != "" {
		if err := s.restOnTerms(); err != nil {
			return err
		}
		s.mendTerms()
		if err := errors.Join(s.settle(), s.restOnTerms()); err != nil {
			return err
		}
	}
	return errors.Join(s.referee.checkGatesEnded(), s.referee.checkEnding())
}

// pass is one reconcile under the referee's eyes.
func (s *simulation) pass(crash bool) (bool, error) {
	wrote := s.reconcile(crash)
	if crash {
		s.notef("the hub crashes")
		return true, s.referee.err
	}
	status := &s.bar.Status
	ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady)
	s.reasons[ready.Reason] = true
	for _, p := range status.Problems {
		s.reasons[p.Reason] = true
	}
	for _, n := range status.Notices {
		s.reasons[n.Reason] = true
	}
	if strings.Contains(status.Rollout.BlockedBecause, api.ReasonNoPods) {
		s.reasons[api.ReasonNoPods] = true
	}
	if resend := status.Rollout.Resend; resend != nil && resend.HaltedBecause != "" && s.referee.count((*cluster).poisoned) > 0 {
		s.reasons[haltedByValue] = true
	}
	if wrote && *onlySeed >= 0 {
		var holds []any
		for _, c := range s.clusters {
			holds = append(holds, "\n      ", c.name, c.labels, s.sent(c), s.sentValues(c), s.healthy(c),
				s.sentTemplate(c).store, s.server.specs[c.name].Revision, s.server.specs[c.name].NotAfter, "late", s.late(c), c.applied.Revision,
				s.results(c))
		}
		s.notef("  %s %s good=%s %s: %s %v", rollout.PhaseOf(s.state()), s.state().Revision, s.state().LastGoodRevision, ready.Reason, ready.Message, holds)
	}
	err := errors.Join(s.referee.err, s.referee.checkStatus(), s.referee.checkSecretStatus())
	if s.zone != "" {
		s.noteTerms()
		err = errors.Join(err, s.referee.checkTermsStatus())
	}
	if s.gated {
		s.noteGates()
		err = errors.Join(err, s.referee.checkGatesStatus())
	}
	return wrote, err
}

// mend ends what only a person can end, but for failing writes: a rollout must cope with those.
func (s *simulation) mend() {
	s.notef("all is mended")
	s.configLost = false
	s.edit(func(spec *api.BarSpec) { spec.Suspend = false })
	for _, c := range s.clusters {
		c.setOffline(false)
	}
	s.mendSecrets()
}

// settle gives every approval and confirmation, until nothing is left to happen.
func (s *simulation) settle() error { return s.advance(time.Time{}) }

// longestWait is more than any window, freeze or pin can hold a change for.
const longestWait = 8 * 24 * time.Hour

// advance runs the fleet up to a time, or with none until it has settled. Time passes only as far as the
// plan asks, so one that forgets to wake itself never ends.
func (s *simulation) advance(end time.Time) error {
	lastWrite := s.now
	for range 600 {
		writes := s.server.writes
		busy, err := s.pass(false)
		if err != nil {
			return err
		}
		if s.server.writes > writes {
			lastWrite = s.now
		}
		for _, c := range s.clusters {
			busy = s.act(c) || busy
		}
		if busy || s.approve() || s.prune() {
			continue
		}
		next := s.plan.Next()
		if !next.IsZero() {
			next = next.Add(s.oversleeps)
		}
		if s.zone != "" {
			if err := s.referee.checkSleep(next); err != nil {
				return err
			}
		}
		if s.gated {
			if err := s.referee.checkGatesAtRest(); err != nil {
				return err
			}
		}
		if next = s.orNextSample(next); next.IsZero() || !end.IsZero() && next.After(end) || s.now.Sub(lastWrite) > longestWait {
			return s.referee.err
		}
		if err := s.sleep(next); err != nil {
			return err
		}
	}
	return fmt.Errorf("it does not end: %+v", s.bar.Status.Conditions)
}

// sleep moves the clock on. A fleet that waits for a window is planned once more just before, and must write nothing.
func (s *simulation) sleep(until time.Time) error {
	if s.ready().Reason == api.ReasonAwaitingWindow && until.Sub(s.now) > tick {
		s.noteClocks(until)
		writes, state := s.server.writes, s.state().DeepCopy()
		s.now = until.Add(-time.Second)
		if _, err := s.pass(false); err != nil {
			return err
		}
		if s.server.writes > writes || !equality.Semantic.DeepEqual(state, s.state()) {
			return errors.New("a fleet that waits for a window is written to")
		}
	}
	s.now = slices.MaxFunc([]time.Time{until, s.now}, time.Time.Compare)
	return nil
}
