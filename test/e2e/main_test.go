// Package e2e tests Barkeep as people use it, on a sandbox fleet of real API servers.
//
// All tests share one hub with three clusters, each test in a namespace of its own. Those that begin
// with shared run side by side. Those that begin with alone may disturb the fleet: they run first,
// one at a time, and put it back as it was.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	heartbeat    = 2 * time.Second
	removalDelay = 2 * time.Second
	// patience is the deadline of every wait. It is far more than any needs on an idle machine.
	patience = time.Minute
)

var barkeepBuild = flag.String("barkeep", "", "test this build of barkeep instead of bin/barkeep")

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
	log.SetLogger(logr.Discard())
	gomega.SetDefaultEventuallyTimeout(patience)
	gomega.SetDefaultEventuallyPollingInterval(150 * time.Millisecond)
	gomega.SetDefaultConsistentlyPollingInterval(150 * time.Millisecond)
	os.Exit(run(m))
}

func run(m *testing.M) int {
	dir, err := os.MkdirTemp("", "barkeep-e2e-")
	if err == nil {
		fleet, err = sandbox.Start(context.Background(), options(dir, 3))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	hub, cluster1, cluster2, cluster3 = fleet.Hub, fleet.Spokes[0], fleet.Spokes[1], fleet.Spokes[2]
	status := m.Run()
	fleet.Close()
	if status != 0 {
		fmt.Fprintln(os.Stderr, "The fleet's logs are in", fleet.LogDir())
	} else if err := os.RemoveAll(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return status
}

// options describes a fleet with timers short enough to wait for.
func options(dir string, clusters int) sandbox.Options {
	return sandbox.Options{
		Dir: dir, Clusters: clusters, Barkeep: *barkeepBuild, OCMBin: sandbox.OCMBinFromEnv(),
		HubArgs: []string{"--heartbeat-interval=" + heartbeat.String(), "--removal-delay=" + removalDelay.String()},
	}
}
