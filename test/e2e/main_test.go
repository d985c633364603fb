// Package e2e tests Barkeep as people use it, on a sandbox fleet of real API servers.
//
// All tests share one hub with three clusters, each test in a namespace of its own. Those that begin
// with shared run side by side. Those that begin with alone may disturb the fleet: they run first,
// one at a time, and put it back as it was.
package e2e

import (
	"context"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	heartbeat    = harness.Heartbeat
	removalDelay = 2 * time.Second
	// patience is the deadline of every wait. It is far more than any needs on an idle machine.
	patience = time.Minute
)

var barkeepBuild = harness.BarkeepFlag()

var (
	fleet                        *sandbox.Fleet
	hub                          *sandbox.Cluster
	cluster1, cluster2, cluster3 *sandbox.Cluster
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them fit than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	flag.Parse()
	harness.SetPatience(patience, 150*time.Millisecond)
	os.Exit(harness.Main(m, sharedOptions, useFleet))
}

func useFleet(_ context.Context, f *sandbox.Fleet) {
	fleet, hub = f, f.Hub
	cluster1, cluster2, cluster3 = f.Spokes[0], f.Spokes[1], f.Spokes[2]
}

func sharedOptions(dir string) sandbox.Options {
	o := options(dir, 3)
	o.AgentVariables = map[string]string{"METRIC_SOURCES": startMetricProxies()}
	return o
}

// options describes a fleet with timers short enough to wait for.
func options(dir string, clusters int) sandbox.Options {
	return sandbox.Options{
		Dir: dir, Clusters: clusters, Barkeep: *barkeepBuild, OCMBin: sandbox.OCMBinFromEnv(),
		HubArgs: harness.HubArgs(*barkeepBuild, removalDelay), AgentArgs: harness.AgentArgs(*barkeepBuild),
	}
}
