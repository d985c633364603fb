// Package faults tests Barkeep's promises while its processes die and its requests go wrong.
//
// All tests share one hub with two clusters, and take turns. Each scenario has a namespace of its
// own, whose whole history is recorded and checked. Without -full, only a short fixed set runs.
package faults

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/barkeep-dev/barkeep/test/faults/history"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	heartbeat    = harness.Heartbeat
	timeout      = 3 * heartbeat
	removalDelay = time.Second
	// quiet is how long Barkeep must write nothing for a namespace to count as settled.
	quiet = heartbeat + 500*time.Millisecond
)

var (
	full      = flag.Bool("full", false, "run every crash point, every outage, and random runs at full length")
	seed      = flag.Uint64("seed", 1, "the seed of the first random run")
	minFaults = flag.Int("faults", 1, "make random runs until so many faults have struck")
	released  = flag.String("released", "", "a build of release 0.1, to run as an old agent in some scenarios")
	barkeep   = harness.BarkeepFlag()
	// The default outlasts client-go's longest backoff.
	patience = flag.Duration("patience", 90*time.Second, "the deadline of every wait")

	fleet                   *sandbox.Fleet
	hub, cluster1, cluster2 *sandbox.Cluster

	tenants = regexp.MustCompile(`tenant\d{4}`)
	faults  = &proxy.Proxy{Tenants: tenants, Reveals: history.Reveals}
	// The labels are those that the sandbox gives.
	recorder = history.NewRecorder(tenants, map[string]map[string]string{
		"cluster1": {"env": "prod", "ring": "canary"},
		"cluster2": {"env": "prod"},
	})
)

func TestMain(m *testing.M) {
	flag.Parse()
	harness.SetPatience(*patience, 100*time.Millisecond)
	// It fails only for a pod that has gone, whose process is dead already.
	faults.Kill = func(r proxy.Request) { _ = fleet.Cluster(r.From).RestartPod(r.Pod) }
	status := harness.Main(m, options, useFleet)
	if *full {
		fmt.Print(figures)
	}
	os.Exit(status)
}

func useFleet(ctx context.Context, f *sandbox.Fleet) {
	fleet, hub = f, f.Hub
	cluster1, cluster2 = f.Spokes[0], f.Spokes[1]
	for _, c := range f.Clusters() {
		recorder.Follow(ctx, c.Name, c.Client)
	}
}

func options(dir string) sandbox.Options {
	// Each scenario that is held at its crash point takes up a worker.
	workers := fmt.Sprint("--workers=", 2*waveSize)
	return sandbox.Options{
		Dir: dir, Clusters: 2, Barkeep: *barkeep, Governance: *full,
		// As variables, these do not keep an old agent from starting.
		AgentVariables: map[string]string{"FAIL_AFTER": "1s", "RECOVER_AFTER": "0s", "METRIC_SOURCES": startMetricSource()},
		AgentArgs:      []string{workers},
		HubArgs:        append(harness.HubArgs(*barkeep, removalDelay), workers),
		Intercept: func(r sandbox.Route, next http.Handler) http.Handler {
			return faults.Wrap(r.From, r.To, r.Pod, next)
		},
	}
}
