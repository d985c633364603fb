package delivery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/internal/features"
)

// granted gives a fleet agents of this release, and a grant whose level the test may change.
func granted(f *fleet, level *api.GrantLevel) {
	f.tamper = func(s *delivery.Snapshot) {
		s.World.Grant = &api.BarGrant{Spec: api.BarGrantSpec{ClusterSets: []api.SetGrant{
			{Name: "global", Level: *level}, {Name: "elsewhere", Level: api.LevelCluster},
		}}}
		for _, c := range s.World.Clusters {
			c.Features = features.All()
		}
	}
}

func addResource(f *fleet, manifest string) {
	f.edit(func(spec *api.BarSpec) {
		spec.Resources = append(spec.Resources, api.Manifest{})
		spec.Resources[len(spec.Resources)-1].Raw = []byte(manifest)
	})
}

const aWidget = `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"w"}}`

func eachWork(field string, value any) OmegaMatcher { return HaveEach(HaveField(field, value)) }

func TestOnlyAWorkThatNeedsALevelStatesOneAndThenKeepsIt(t *testing.T) {
	f, g := running(t, 0)
	granted(f, new(api.LevelNamespace))
	f.reconcile(false)
	g.Expect(f.server.specs).To(eachWork("Level", BeEmpty()), "a grant alone changes no work")

	addResource(f, aWidget)
	f.wait(time.Hour)
	g.Expect(f.server.specs).To(eachWork("Level", api.LevelNamespace))
	f.edit(func(spec *api.BarSpec) { spec.Resources = nil })
	f.wait(time.Hour)
	g.Expect(f.server.specs).To(eachWork("Level", api.LevelNamespace), "it takes the level to remove the Widget")
	g.Expect(f.ready().Reason).To(Equal(api.ReasonHealthy))
}

func TestALowerLevelPassesEveryHoldAndAHigherOneNone(t *testing.T) {
	for name, hold := range map[string]func(*fleet){
		"suspended": func(f *fleet) { f.edit(func(spec *api.BarSpec) { spec.Suspend = true }) },
		"stalled":   func(f *fleet) { f.configLost = true },
		"offline": func(f *fleet) {
			for _, c := range f.clusters {
				c.offline = true
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := running(t, 0)
			level := api.LevelNamespace
			granted(f, &level)
			addResource(f, aWidget)
			f.wait(time.Hour)
			hold(f)
			level = api.LevelCluster
			f.wait(time.Hour)
			g.Expect(f.server.specs).To(eachWork("Level", api.LevelNamespace))
			level = api.LevelNone
			f.reconcile(false)
			g.Expect(f.server.specs).To(eachWork("Level", api.LevelNone))
		})
	}
}

func TestOnlyAClusterThatWentBackIsToldSo(t *testing.T) {
	f, g := running(t, 0)
	granted(f, new(api.LevelNamespace))
	addResource(f, aWidget)
	f.wait(time.Hour)
	f.edit(func(spec *api.BarSpec) { spec.Image = crashes + ":1" })
	f.wait(time.Hour)
	f.edit(func(spec *api.BarSpec) { spec.Replicas = new(int32(7)) })
	f.wait(time.Hour)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonRolledBack))
	for i, c := range f.clusters {
		g.Expect(f.server.specs[c.name].Rollback).To(Equal(i == 0), c.name)
	}
	f.edit(func(spec *api.BarSpec) { spec.Image = "app:2" })
	f.wait(time.Hour)
	g.Expect(f.server.specs).To(eachWork("Rollback", false))
}

func TestTakingARetryAwayRunsNoFailedJobAgain(t *testing.T) {
	f, g := running(t, 0)
	granted(f, new(api.LevelNamespace))
	f.bar.Annotations[api.AnnotationRetry] = "earlier"
	addResource(f, `{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"migrate"},`+
		`"spec":{"template":{"spec":{"restartPolicy":"Never","containers":[{"name":"migrate","image":"app:1"}]}}}}`)
	f.wait(time.Hour)
	attempt := f.server.specs["c1"].Attempt
	g.Expect(attempt).NotTo(BeEmpty())
	f.server.works["c1"].Status.Reason = api.ReasonJobFailed

	delete(f.bar.Annotations, api.AnnotationRetry)
	f.reconcile(false)
	g.Expect(f.server.specs["c1"].Attempt).To(Equal(attempt))
	f.bar.Annotations[api.AnnotationRetry] = "again"
	f.reconcile(false)
	g.Expect(f.server.specs["c1"].Attempt).NotTo(Equal(attempt))
}

func TestTheStorageBudgetStallsAnEditAndNoUpgrade(t *testing.T) {
	f, g := running(t, 0)
	f.tamper = func(s *delivery.Snapshot) { s.StorageBudget = 100 }
	f.wait(time.Hour)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonHealthy))
	f.edit(func(spec *api.BarSpec) { spec.Image = "app:2" })
	f.wait(time.Hour)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonStorageBudget))
	g.Expect(f.images()).To(HaveEach("app:1"))
}
