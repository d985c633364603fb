// Command bench measures Barkeep on a sandbox, beside an earlier build, bare API writes, OCM's ManifestWorkReplicaSet and Karmada.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// options are the command line.
type options struct {
	measures                                []string
	dir, ocmBin, karmadaBin, baselineBin    string
	peerDefaults, profile                   bool
	deadline, driftDeadline, idle           time.Duration
	runs, driftRuns, bulkRuns, scaleRuns    int
	spokes, workloads, unrelated, peerDrift int
	peerClusters, starveRuns, tenantRuns    int
	sizes                                   []size
	appsDir                                 string
	appRuns                                 int
	appIdle                                 time.Duration
	appClusters                             []int
	secretClusters, secretRuns, unlabelled  int
	termsClusters, termsRuns                int
	dependsClusters, dependsRuns            int
	failoverBars, failoverRuns              int
	dashboardClusters, viewers              int
	dashboardPeriod                         time.Duration
	scale                                   scaleOptions
}

// size is one step in the growth of the simulated fleet.
type size struct{ clusters, bars int }

func main() {
	debug.SetGCPercent(400) // The harness shares its cores with what it measures.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var o options
	var sizes []string
	cmd := &cobra.Command{
		Use:  "bench [MEASURE...]",
		Long: "Measure Barkeep on a sandbox. With no names, take every measure.\n" + describeMeasures(),
		Example: `  # Everything, beside ManifestWorkReplicaSet and Karmada
  bench --ocm-bin DIR --karmada-bin DIR

  # Everything, beside another build
  bench --baseline FILE

  # Whole applications
  bench apps --apps DIR

  # One measure, with profiles
  bench fanout --sizes 1000x1 --profile`,
		SilenceUsage: true, SilenceErrors: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(args, sizes); err != nil {
				return err
			}
			return run(cmd.Context(), &o, cmd.OutOrStdout())
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.dir, "dir", ".bench", "Directory for logs, profiles and results.jsonl, to which every run appends")
	f.StringVar(&o.ocmBin, "ocm-bin", "", "Directory of OCM's programs; with it the peer is measured too")
	f.StringVar(&o.karmadaBin, "karmada-bin", "", "Directory of Karmada's programs, CRDs and webhook configuration; with it Karmada is measured too")
	f.StringVar(&o.baselineBin, "baseline", "", "Another barkeep program, of which every measure is taken too")
	f.BoolVar(&o.peerDefaults, "peer-defaults", false, "Leave the peer and Karmada their default limits of 50 and 40 requests a second")
	f.BoolVar(&o.profile, "profile", false, "Save CPU and heap profiles of the hub, one agent and their API servers for each measure; this skews the figures")
	f.DurationVar(&o.deadline, "deadline", 5*time.Minute, "Longest wait for anything but the peer's repair")
	f.DurationVar(&o.driftDeadline, "drift-deadline", 7*time.Minute, "Longest wait for the peer's repair")
	f.DurationVar(&o.idle, "idle", 10*time.Second, "How long heartbeat watches the settled fleet")
	f.IntVar(&o.spokes, "clusters", 2, "Real clusters")
	f.IntVar(&o.runs, "runs", 20, "Repetitions of edit, ready, repair, report and the small edit of starve")
	f.IntVar(&o.driftRuns, "drift-runs", 100, "Repetitions of drift for all but the peer")
	f.IntVar(&o.peerDrift, "peer-drift", 10, "Deployments of the peer that drift deletes, all at once")
	f.IntVar(&o.workloads, "workloads", 500, "Workloads in bulk")
	f.IntVar(&o.bulkRuns, "bulk-runs", 1, "Repetitions of bulk")
	f.IntVar(&o.tenantRuns, "tenant-runs", 10, "Edits and repairs in tenants, alone and under each load")
	f.IntVar(&o.unrelated, "unrelated", 5000, "Objects of each of three kinds in unrelated")
	f.StringSliceVar(&sizes, "sizes", defaultSizes, "Steps in which the simulated fleet grows, as CLUSTERSxBARS")
	f.IntVar(&o.scaleRuns, "scale-runs", 3, "Repetitions of fanout, cli and restart")
	f.IntVar(&o.starveRuns, "starve-runs", 1, "Rollouts during which starve keeps making small edits")
	f.IntVar(&o.peerClusters, "peer-clusters", 1000, "Largest simulated fleet on which the peer is measured")
	f.StringVar(&o.appsDir, "apps", "", "Directory with a YAML file for each application, "+largeApp+" among them")
	f.IntVar(&o.appRuns, "app-runs", 5, "Rounds of arrival, each on a new fleet")
	f.DurationVar(&o.appIdle, "app-idle", 35*time.Second, "How long settled watches the agent, each of two times")
	f.IntSliceVar(&o.appClusters, "app-clusters", []int{100, 300, 1000}, "Numbers of simulated clusters in large")
	f.IntVar(&o.secretClusters, "secret-clusters", 1000, "Simulated clusters in secrets")
	f.IntVar(&o.secretRuns, "secret-runs", 5, "Rotations and edits in secrets")
	f.IntVar(&o.unlabelled, "unlabelled", 10000, "Hub Secrets without the sync label in secrets")
	f.IntVar(&o.termsClusters, "terms-clusters", 1000, "Simulated clusters in terms")
	f.IntVar(&o.termsRuns, "terms-runs", 4, "Edits of each Bar in terms")
	f.IntVar(&o.dependsClusters, "depends-clusters", 1000, "Simulated clusters in depends")
	f.IntVar(&o.dependsRuns, "depends-runs", 20, "Clusters that turn healthy one at a time in depends")
	f.IntVar(&o.failoverBars, "failover-bars", 200, "Spread Bars on the cluster that failover loses")
	f.IntVar(&o.failoverRuns, "failover-runs", 2, "Losses of that cluster")
	f.IntVar(&o.dashboardClusters, "dashboard-clusters", 1000, "Simulated clusters in dashboard, each with 10 BarWorks")
	f.IntVar(&o.viewers, "viewers", 50, "People who are signed in during dashboard, each with three pages open")
	f.DurationVar(&o.dashboardPeriod, "dashboard-period", 30*time.Second, "How long dashboard samples the settled fleet, and then the changing one")
	o.scale.addFlags(cmd)
	return cmd
}

func (o *options) complete(measures, sizes []string) error {
	o.measures = measures
	groups := []string{realGroup, scaleGroup, appsGroup}
	known := slices.Concat(namesOf(realMeasures), namesOf(scaleMeasures), namesOf(appMeasures), namesOf(secretMeasures),
		namesOf(termsMeasures), namesOf(dependsMeasures), namesOf(failoverMeasures), namesOf(dashboardMeasures), namesOf(barsMeasures))
	for _, name := range measures {
		if !slices.Contains(known, name) && !slices.Contains(groups, name) {
			return fmt.Errorf("there is no measure %q: use a group of %v, or any of %v", name, groups, known)
		}
	}
	if min(o.spokes, o.runs, o.driftRuns, o.peerDrift, o.workloads, o.bulkRuns, o.unrelated) < 1 ||
		min(o.scaleRuns, o.starveRuns, o.tenantRuns, o.appRuns, o.secretClusters, o.secretRuns, o.unlabelled) < 1 ||
		min(o.termsClusters, o.termsRuns, o.dependsClusters, o.dependsRuns, o.failoverBars, o.failoverRuns) < 1 ||
		min(o.dashboardClusters, o.viewers) < 1 ||
		min(o.scale.baselineClusters, o.scale.stormAgents, o.scale.bars, o.scale.barsPerNamespace) < 1 ||
		min(o.deadline, o.driftDeadline, o.idle, o.appIdle, o.dashboardPeriod) <= 0 {
		return errors.New("every count and duration must be above zero: to leave a measure out, name the others")
	}
	var previous size
	for _, text := range sizes {
		var s size
		_, err := fmt.Sscanf(text, "%dx%d", &s.clusters, &s.bars)
		if err != nil || s.String() != text || s.bars < 1 || s.clusters <= previous.clusters {
			return fmt.Errorf("--sizes has %q: use CLUSTERSxBARS with ever more clusters, as in 100x10,1000x10", text)
		}
		o.sizes, previous = append(o.sizes, s), s
	}
	if _, err := exec.LookPath(filepath.Join(o.ocmBin, "work")); err != nil && o.ocmBin != "" {
		return fmt.Errorf("--ocm-bin must hold OCM's programs: %w", err)
	}
	if o.karmadaBin != "" {
		if err := sandbox.CheckKarmada(o.karmadaBin); err != nil {
			return fmt.Errorf("--karmada-bin: %w", err)
		}
	}
	if err := errors.Join(checkApps(o.appsDir), checkReach(o.appClusters)); err != nil {
		return err
	}
	if o.baselineBin != "" {
		return checkBaseline(o.baselineBin)
	}
	return nil
}

func (s size) String() string { return fmt.Sprintf("%dx%d", s.clusters, s.bars) }

// wants reports whether a measure of a group is to be taken.
func (o *options) wants(group, name string) bool {
	return len(o.measures) == 0 || slices.Contains(o.measures, group) || slices.Contains(o.measures, name)
}
