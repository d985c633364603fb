// Package sandbox runs a fleet on one machine, without containers or root: a hub and its managed
// clusters, each a real Kubernetes control plane with simulated nodes, and Barkeep on them as
// shipped. OCM's part is played by its own programs or by a stand-in.
package sandbox

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/barkeep-dev/barkeep/test/sandbox/internal/proc"
)

// HubName is the name of the hub among a fleet's clusters.
const HubName = "hub"

// Fleet is a running sandbox.
type Fleet struct {
	// Hub is the hub cluster.
	Hub *Cluster
	// Spokes are the managed clusters: cluster1, cluster2 and so on.
	Spokes []*Cluster

	opts    Options
	etcdURL string
	group   *proc.Group
	ports   proc.Ports
	log     logr.Logger
	logFile io.Closer

	// endStandIn is nil unless the stand-in has been started.
	endStandIn context.CancelFunc

	// life ends with the fleet. It bounds the background work, which tasks counts.
	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup
	// crashed ends, with the cause, when a part of the sandbox itself stops unasked.
	crashed context.Context
	crash   context.CancelCauseFunc
}

// Start brings a fleet up and returns when it is ready: unless opts leave Barkeep or its addon
// out, that is when the hub controller has heard from every agent. ctx bounds only the start;
// the fleet runs until Close is called or this process ends.
func Start(ctx context.Context, opts Options) (*Fleet, error) {
	f, err := newFleet(opts)
	if err != nil {
		return nil, err
	}
	ctx, cancelTimeout := context.WithTimeout(ctx, f.opts.StartTimeout)
	defer cancelTimeout()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(f.crashed, func() { cancel(context.Cause(f.crashed)) })()

	if err := f.start(ctx); err != nil {
		f.Close()
		return nil, fmt.Errorf("starting the sandbox (logs are in %s): %w", f.LogDir(), err)
	}
	return f, nil
}

func newFleet(opts Options) (*Fleet, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}
	f := &Fleet{opts: opts}
	if err := claimDir(opts.Dir); err != nil {
		return nil, err
	}
	logFile, err := appendTo(filepath.Join(f.LogDir(), "sandbox.log"))
	if err != nil {
		return nil, err
	}
	if f.group, err = proc.NewGroup(); err != nil {
		_ = logFile.Close()
		return nil, err
	}
	f.log, f.logFile = logr.FromSlogHandler(slog.NewTextHandler(logFile, nil)), logFile
	// Left unset, controller-runtime prints a stack trace. A logger that was set earlier stays.
	ctrllog.SetLogger(logr.Discard())
	f.life, f.end = context.WithCancel(logr.NewContext(context.Background(), f.log))
	f.crashed, f.crash = context.WithCancelCause(context.Background())
	return f, nil
}

func (f *Fleet) start(ctx context.Context) error {
	realOCM, karmada := f.opts.OCMBin != "", f.opts.KarmadaBin != ""
	steps := []struct {
		skip  bool
		title string
		run   func(context.Context) error
	}{
		{false, fmt.Sprintf("Starting etcd and the API servers (a hub and %d managed)", f.opts.Clusters), f.startAPIServers},
		{realOCM || karmada, "Installing OCM's CRDs", f.installOCMCRDs},
		{!realOCM, "Installing OCM's CRDs", f.installRealOCMCRDs},
		{!karmada, "Installing Karmada's CRDs", f.installKarmadaCRDs},
		// Before the controller managers, whose garbage collector is slow to notice new kinds.
		{f.opts.SkipInstall, "Installing Barkeep on the hub", f.installBarkeep},
		{f.opts.Clusters == 0, "Installing storage classes and CRDs on the managed clusters", f.equipSpokes},
		{false, "Starting controller managers, schedulers and nodes", f.startNodes},
		{realOCM || karmada, "Starting a stand-in for OCM (not the real thing)", f.startStandIn},
		{!realOCM, "Starting OCM from " + f.opts.OCMBin + " and registering the clusters", f.startRealOCM},
		{!karmada, "Starting Karmada from " + f.opts.KarmadaBin + " and registering the clusters", f.startKarmada},
		{karmada, "Binding the cluster set global to the namespace default", f.bindDefault},
		{f.opts.SkipInstall || len(f.opts.AgentVariables) == 0, "Configuring the agents", f.configureAgents},
		{f.opts.SkipInstall || f.opts.SkipEnable, "Enabling the addon", f.enableEverywhere},
		{f.opts.SkipInstall, "Waiting for Barkeep", f.waitForBarkeep},
		{!f.opts.Dashboard, "Waiting for the dashboard", f.waitForDashboard},
	}
	for _, step := range steps {
		if step.skip {
			continue
		}
		f.log.Info(step.title)
		_, _ = fmt.Fprintln(f.opts.Progress, step.title)
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close kills every process of the fleet and waits for them. The logs stay.
func (f *Fleet) Close() {
	f.end()
	f.group.Close()
	f.tasks.Wait()
	f.ports.Close()
	_ = os.RemoveAll(f.stateDir())
	_ = f.logFile.Close()
}

// Clusters returns the hub and the spokes.
func (f *Fleet) Clusters() []*Cluster { return append([]*Cluster{f.Hub}, f.Spokes...) }

// Cluster returns the hub or spoke of that name, or nil.
func (f *Fleet) Cluster(name string) *Cluster {
	for _, c := range f.Clusters() {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// BarkeepBinary returns the path of the barkeep program that the fleet runs, except on the
// clusters that were given another.
func (f *Fleet) BarkeepBinary() string { return f.opts.Barkeep }

// Tool returns the path of a program that `make tools` provides, such as kubectl.
func (f *Fleet) Tool(name string) string { return f.opts.tool(name) }

// EtcdMetricsURL returns where the etcd that the clusters share serves its metrics.
func (f *Fleet) EtcdMetricsURL() string { return f.etcdURL + "/metrics" }

// LogDir returns the directory that holds the log of every process.
func (f *Fleet) LogDir() string { return filepath.Join(f.opts.Dir, "logs") }

func (f *Fleet) stateDir() string { return filepath.Join(f.opts.Dir, "state") }

// background runs task until the fleet ends.
func (f *Fleet) background(name string, task func(context.Context) error) {
	f.tasks.Go(func() {
		if err := task(f.life); err != nil && f.life.Err() == nil {
			f.log.Error(err, "A part of the sandbox stopped", "part", name)
			f.crash(fmt.Errorf("%s: %w", name, err))
		}
	})
}

// each runs do on the clusters in parallel.
func each(ctx context.Context, clusters []*Cluster, do func(*Cluster, context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range clusters {
		group.Go(func() error {
			if err := do(c, ctx); err != nil {
				return fmt.Errorf("%s: %w", c.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// until retries try until it succeeds. If ctx ends first, the error says what was still wrong.
func until(ctx context.Context, what string, try func() error) error {
	var last error
	for {
		err := try()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s (%w): %w", what, last, context.Cause(ctx))
		case <-time.After(150 * time.Millisecond):
		}
	}
}
