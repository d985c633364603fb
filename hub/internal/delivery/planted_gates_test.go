package delivery_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
)

func inHub(bug func(*delivery.Snapshot)) func(*simulation) {
	return func(s *simulation) { s.tamper = bug }
}

func inAgents(bug func(*cluster)) func(*simulation) {
	return func(s *simulation) {
		for _, c := range s.clusters {
			bug(c)
		}
	}
}

func inStages(bug func(*api.Rollout, *api.Stage)) func(*simulation) {
	return inHub(func(s *delivery.Snapshot) {
		for i := 0; s.Bar.Spec.Rollout != nil && i < len(s.Bar.Spec.Rollout.Stages); i++ {
			bug(s.Bar.Spec.Rollout, &s.Bar.Spec.Rollout.Stages[i])
		}
	})
}

func inDependency(bug func(*delivery.Snapshot, *api.BarWork)) func(*simulation) {
	return inHub(func(s *delivery.Snapshot) {
		for _, other := range s.Siblings {
			for _, w := range other.Works {
				bug(s, w)
			}
		}
	})
}

// misread has the hub take one outcome of a check for another.
func misread(outcome, as api.CheckOutcome) func(*simulation) {
	return inHub(func(s *delivery.Snapshot) {
		for name, w := range s.Works {
			s.Works[name] = w.DeepCopy()
			for i := 0; w.Status.Trial != nil && i < len(w.Status.Trial.Checks); i++ {
				if result := &s.Works[name].Status.Trial.Checks[i]; result.Outcome == outcome {
					result.Outcome = as
				}
			}
		}
	})
}

// waitsIf has the hub send nothing while a dependency is not healthy, if the Bar asks for something.
func waitsIf(asks func(*api.Bar) bool) func(*simulation) {
	return inDependency(func(s *delivery.Snapshot, w *api.BarWork) {
		s.Bar.Spec.Suspend = s.Bar.Spec.Suspend || asks(s.Bar) && w.Status.Outcome != api.OutcomeHealthy
	})
}

// gateBugs are those that only dependencies, checks and protection can show, with what the referee must say of each.
var gateBugs = []struct {
	name, finding string
	// from is where the search begins. A seed that is known to show the bug saves time.
	from  int
	plant func(*simulation)
}{
	{"dependencies are ignored", "dependency is not healthy", 8, inHub(func(s *delivery.Snapshot) { s.Siblings = nil })},
	{"any version will do", "dependency is not healthy", 62,
		inDependency(func(s *delivery.Snapshot, _ *api.BarWork) { s.Bar.Spec.DependsOn[0].Version = "" })},
	{"a dependency's earlier health counts", "dependency is not healthy", 26,
		inDependency(func(_ *delivery.Snapshot, w *api.BarWork) { w.Status.ObservedGeneration = w.Generation })},
	{"scaling waits for a dependency", "not been scaled", 136, waitsIf(func(bar *api.Bar) bool { return bar.Spec.Replicas != nil })},
	{"an undo waits for a dependency", "not been rolled back", 296,
		waitsIf(func(bar *api.Bar) bool { return bar.Annotations[api.AnnotationUndo] != "" })},
	{"protection is ignored", "without approval", 12, inHub(func(s *delivery.Snapshot) { s.World.Grant = nil })},
	{"checks are ignored", "lack theirs", 0, inStages(func(_ *api.Rollout, stage *api.Stage) { stage.Checks = nil })},
	{"every failure is tolerated", "lack theirs", 46,
		inStages(func(policy *api.Rollout, _ *api.Stage) { policy.MaxFailures = new(intstr.FromInt(9)) })},
	{"no data fails", "no evidence", 2, misread(api.CheckInconclusive, api.CheckFailed)},
	{"a failed sample goes unseen", "the rollout goes on", 0, misread(api.CheckFailed, api.CheckMeasuring)},
	{"no data passes", "lack theirs", 2, inAgents(func(c *cluster) { c.makesUpData = true })},
	{"an earlier trial's samples count", "lack theirs", 0, inAgents(func(c *cluster) { c.keepsResults = true })},
}

func TestTheSimulationCatchesPlantedBugsInGates(t *testing.T) {
	for _, bug := range gateBugs {
		caught := false
		// Even seeds have no Secrets to slow them down.
		for seed := bug.from; seed < 2*patience && !caught; seed += 2 {
			s := newSimulation(seed, false)
			s.useGates()
			bug.plant(s)
			if err := s.run(); err != nil && strings.Contains(err.Error(), bug.finding) {
				t.Logf("%s: seed %d: %.100v", bug.name, seed, err)
				caught = true
			}
		}
		if !caught {
			t.Errorf("the simulation passes with the bug %q", bug.name)
		}
	}
}
