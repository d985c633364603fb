package delivery_test

import (
	"testing"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
)

// TestTheSimulationCatchesPlantedBugsInTerms plants bugs that only windows, pins and variables can show.
func TestTheSimulationCatchesPlantedBugsInTerms(t *testing.T) {
	collectRarely(t)
	annotate := func(key, value string) func(*simulation) {
		return inHub(func(s *delivery.Snapshot) {
			for _, c := range s.World.Clusters {
				c.Annotations[key] = value
			}
		})
	}
	for name, plant := range map[string]func(*simulation){
		"windows are ignored": inHub(func(s *delivery.Snapshot) { s.Bar.Spec.Windows = nil }),
		"freezes are ignored": inHub(func(s *delivery.Snapshot) { s.Bar.Spec.Freezes = nil }),
		"pins are ignored":    inHub(func(s *delivery.Snapshot) { delete(s.Bar.Annotations, api.AnnotationPin) }),
		"restarts are lost":   inHub(func(s *delivery.Snapshot) { delete(s.Bar.Annotations, api.AnnotationRestart) }),
		"maxUnreachable is ignored": inHub(func(s *delivery.Snapshot) {
			if s.Bar.Spec.Rollout != nil {
				s.Bar.Spec.Rollout.MaxUnreachable = nil
			}
		}),
		"there is no summer time": inHub(func(s *delivery.Snapshot) {
			for _, c := range s.World.Clusters {
				if c.Annotations[api.AnnotationTimeZone] == "Europe/Lisbon" {
					c.Annotations[api.AnnotationTimeZone] = "UTC"
				}
			}
		}),
		"all clusters share a value": annotate(store, "c1"),
		"the hub wakes late":         func(s *simulation) { s.oversleeps = time.Minute },
		"agents ignore notAfter": func(s *simulation) {
			for _, c := range s.clusters {
				c.ignoresWindows = true
			}
		},
	} {
		caught := false
		for seed := 2; seed < patience && !caught; seed += 4 {
			s := newSimulation(seed, true)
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
