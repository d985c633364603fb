package delivery_test

import (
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

// gateBugs are those that only dependencies, checks and protection can show.
var gateBugs = map[string]func(*simulation){
	"dependencies are ignored": inHub(func(s *delivery.Snapshot) { s.Siblings = nil }),
	"any version will do":      inDependency(func(s *delivery.Snapshot, _ *api.BarWork) { s.Bar.Spec.DependsOn[0].Version = "" }),
	"a dependency's earlier health counts": inDependency(func(_ *delivery.Snapshot, w *api.BarWork) {
		w.Status.ObservedGeneration = w.Generation
	}),
	"rollbacks and scaling wait for a dependency": inDependency(func(s *delivery.Snapshot, w *api.BarWork) {
		s.Bar.Spec.Suspend = s.Bar.Spec.Suspend || w.Status.Outcome != api.OutcomeHealthy
	}),
	"protection is ignored":            inHub(func(s *delivery.Snapshot) { s.World.Grant = nil }),
	"checks are ignored":               inStages(func(_ *api.Rollout, stage *api.Stage) { stage.Checks = nil }),
	"every failure is tolerated":       inStages(func(policy *api.Rollout, _ *api.Stage) { policy.MaxFailures = new(intstr.FromInt(9)) }),
	"one sample is enough":             misread(api.CheckMeasuring, api.CheckPassed),
	"no data fails":                    misread(api.CheckInconclusive, api.CheckFailed),
	"a failed sample goes unseen":      misread(api.CheckFailed, api.CheckMeasuring),
	"no data passes":                   inAgents(func(c *cluster) { c.makesUpData = true }),
	"an earlier trial's samples count": inAgents(func(c *cluster) { c.keepsResults = true }),
}

func TestTheSimulationCatchesPlantedBugsInGates(t *testing.T) {
	for name, plant := range gateBugs {
		caught := false
		// These histories have neither Secrets nor windows to slow them down.
		for seed := 0; seed < 12*patience && !caught; seed += 12 {
			s := newSimulation(seed, false)
			s.useGates()
			plant(s)
			if err := s.run(); err != nil {
				t.Logf("%s: seed %d: %.100v", name, seed, err)
				caught = true
			}
		}
		if !caught {
			t.Errorf("the simulation passes with the bug %q", name)
		}
	}
}
