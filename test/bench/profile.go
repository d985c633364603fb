package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// profiled is a program that serves profiles.
type profiled struct {
	client *http.Client
	url    string
}

// profiledIn returns the controllers and the API servers of the hub and of the first spoke.
func (b *bench) profiledIn(ctx context.Context, fleet *sandbox.Fleet) map[string]profiled {
	programs := map[string]profiled{}
	if leader, err := b.leader(ctx, fleet); err == nil && leader.PID != 0 {
		programs["hub"] = profiled{http.DefaultClient, "http://" + leader.PprofAddress}
	}
	if len(fleet.Spokes) > 0 {
		for _, p := range fleet.Spokes[0].Processes() {
			programs["agent"] = profiled{http.DefaultClient, "http://" + p.PprofAddress}
		}
	}
	for _, c := range fleet.Clusters()[:min(2, len(fleet.Clusters()))] {
		if client, err := rest.HTTPClientFor(c.Config); err == nil {
			programs[c.Name+"-apiserver"] = profiled{client, c.Config.Host}
		}
	}
	return programs
}

// profiling holds, by fleet, the function that ends its latest profiles.
var profiling sync.Map

// startProfiles takes profiles until stop is called, if that is asked for. It ends the fleet's
// earlier ones, since a program serves one CPU profile at a time.
func (b *bench) startProfiles(ctx context.Context, fleet *sandbox.Fleet, name string) (stop func()) {
	if !b.profile {
		return func() {}
	}
	if earlier, ok := profiling.Load(fleet); ok {
		earlier.(func())()
	}
	stop = b.profileAll(ctx, b.profiledIn(ctx, fleet), name)
	profiling.Store(fleet, stop)
	return stop
}

// profileAll takes profiles of some programs until stop is called.
func (b *bench) profileAll(ctx context.Context, programs map[string]profiled, name string) (stop func()) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	for process, program := range programs {
		dir := filepath.Join(b.dir, "profiles", strings.ReplaceAll(name, " ", "-"), process)
		running.Go(func() {
			if err := program.save(ctx, dir, &stopped); err != nil && ctx.Err() == nil {
				b.progress("The profiles in %s are incomplete: %v", dir, err)
			}
		})
	}
	return func() {
		stopped.Store(true)
		running.Wait()
	}
}

// save saves the CPU profile in pieces, which pprof merges, because a request must state
// its length beforehand. The heap profile comes last.
func (p profiled) save(ctx context.Context, dir string, stopped *atomic.Bool) error {
	err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700))
	for i := 1; err == nil && !stopped.Load(); i++ {
		err = p.download(ctx, "/debug/pprof/profile?seconds=5", filepath.Join(dir, fmt.Sprintf("cpu-%03d.prof", i)))
	}
	return errors.Join(err, p.download(ctx, "/debug/pprof/heap?gc=1", filepath.Join(dir, "heap.prof")))
}

func (p profiled) download(ctx context.Context, route, path string) error {
	data, err := readPage(ctx, p.client, p.url+route)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
