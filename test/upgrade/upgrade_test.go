//go:build upgrade

// Package upgrade takes fleets from the latest release to this build, and back. Each build installs its
// own CRDs and RBAC. `make test-upgrade` runs it, but for the test that needs Helm: `make test-release` runs that.
package upgrade

import (
	"flag"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	patience     = 90 * time.Second
	removalDelay = time.Second
)

var (
	releasedFlag = flag.String("released", "", "the build of barkeep to upgrade from, with its source in src beside it")
	currentFlag  = harness.BarkeepFlag()
)

// upgrade is a fleet on its way from one build to the next. Both tenants begin with testdata/bars.yaml.
type upgrade struct {
	*WithT
	t                       *testing.T
	fleet                   *sandbox.Fleet
	hub, cluster1, cluster2 *sandbox.Cluster
	// released and current are the absolute paths of the two builds.
	released, current string
	// idle changes nothing until every agent is upgraded. busy works throughout.
	idle, busy harness.Tenant
	// before is what idle had under the release.
	before footprint
}

// TestUpgrade upgrades the hub of a busy fleet first, and then one agent at a time.
func TestUpgrade(t *testing.T) {
	u := start(t)
	u.take(t, []step{
		{"the release installs itself", u.installRelease},
		{"the release runs Bars and stops in mid-rollout", func() { u.runBars(u.idle, u.busy) }},
		{"upgrading the hub changes nothing", u.upgradeHub},
		{"old agents take edits", u.editUnderOldAgents},
		{"old agents repair", u.repairUnderOldAgents},
		{"the old CLI steers a rollout", u.steerWithOldCLI},
		{"the old CLI prunes", u.pruneWithOldCLI},
		{"old agents remove", u.removeUnderOldAgents},
		{"Exact waits for old agents and fails no rollout", u.holdExact},
		{"a Bar that waits with Exact can be deleted", u.deleteExact},
		{"upgrading the first agent changes nothing", func() { u.upgradeAgent(u.cluster1) }},
		{"Exact reaches only the upgraded agent", u.expectExactOnFirst},
		{"upgrading the last agent changes nothing", func() { u.upgradeAgent(u.cluster2) }},
		{"Exact reaches every agent", u.expectExactEverywhere},
		{"the rollout that waited throughout finishes", u.finishRollout},
	})
}

type step struct {
	name string
	run  func()
}

// take runs steps until one fails. Each builds on the last.
func (u *upgrade) take(t *testing.T, steps []step) {
	for _, step := range steps {
		passed := t.Run(step.name, func(t *testing.T) {
			u.enter(t)
			step.run()
		})
		if !passed {
			break
		}
	}
}

// start starts a fleet without Barkeep, whose pods will run the release.
func start(t *testing.T) *upgrade {
	if *releasedFlag == "" {
		t.Fatal("there is no build to upgrade from: run `make test-upgrade`, or pass -released FILE")
	}
	harness.SetPatience(patience, 200*time.Millisecond)
	u := &upgrade{released: absolute(t, *releasedFlag), current: absolute(t, *currentFlag)}
	u.fleet = harness.Start(t, func(dir string) sandbox.Options {
		return sandbox.Options{
			Dir: dir, Clusters: 2, SkipInstall: true, Barkeep: u.released, OCMBin: sandbox.OCMBinFromEnv(),
		}
	})
	u.hub, u.cluster1, u.cluster2 = u.fleet.Hub, u.fleet.Spokes[0], u.fleet.Spokes[1]
	return u
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	abs, err := filepath.Abs(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return abs
}

// enter has failures reported to a step.
func (u *upgrade) enter(t *testing.T) {
	u.t, u.WithT = t, NewWithT(t)
	tenant := func(ns string) harness.Tenant {
		return harness.Tenant{WithT: u.WithT, T: t, Ctx: t.Context(), Fleet: u.fleet, NS: ns}
	}
	u.idle, u.busy = tenant("idle"), tenant("busy")
}
