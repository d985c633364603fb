package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/barkeep-dev/barkeep/manifests"
	"github.com/barkeep-dev/barkeep/test/bench/report"
)

const (
	hubNamespace, dashboardAccount = "barkeep-system", "barkeep-dashboard"
	serviceAccountPrefix           = "system:serviceaccount:"
)

// dashboardServer is a running `barkeep dashboard-server`.
type dashboardServer struct {
	url string
	pid int
	// It had at most one viewer from started to aloneUntil.
	started, aloneUntil time.Time
	// stop ends the process and waits for it. It can be called again.
	stop func()
}

// dashboardKubeconfig installs the dashboard's ServiceAccount and RBAC, and returns the path of a kubeconfig with its token.
func (f *dashboardFleet) dashboardKubeconfig(ctx context.Context) (string, error) {
	objects, err := manifests.Dashboard.Objects()
	if err != nil {
		return "", err
	}
	for _, obj := range objects {
		if obj.GetKind() != "Deployment" {
			err = errors.Join(err, f.hub.Create(ctx, obj))
		}
	}
	if err != nil {
		return "", err
	}
	config, path := rest.AnonymousClientConfig(f.fleet.Hub.Config), filepath.Join(f.fleet.LogDir(), "dashboard.kubeconfig")
	if config.BearerToken, err = tokenOf(ctx, f.hub, hubNamespace, dashboardAccount); err != nil {
		return "", err
	}
	return path, f.fleet.Hub.WriteKubeconfig(path, config)
}

// startServer runs the server on loopback, and returns when it has read the fleet.
func (f *dashboardFleet) startServer(ctx context.Context) (*dashboardServer, error) {
	kubeconfig, err1 := f.dashboardKubeconfig(ctx)
	program, err2 := f.copyOfBarkeep(ctx)
	defer func() { _ = os.Remove(program) }()
	addresses, err3 := freeAddresses(3)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(f.fleet.LogDir(), "dashboard.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	web, health, pprof := addresses[0], addresses[1], addresses[2]
	cmd := exec.CommandContext(ctx, program, "dashboard-server", "--kubeconfig="+kubeconfig,
		"--address="+web, "--health-address="+health, "--pprof-address="+pprof)
	cmd.Stderr = log
	s := &dashboardServer{url: "http://" + web, started: time.Now()}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	endProfiles := func() {}
	s.pid, s.stop = cmd.Process.Pid, sync.OnceFunc(func() {
		endProfiles()
		_, _ = cmd.Process.Kill(), cmd.Wait() // It can only say that it was killed.
	})
	if err := f.until(ctx, "the dashboard to read the fleet", isReady("http://"+health+"/readyz")); err != nil {
		s.stop()
		return nil, err
	}
	if f.profile {
		endProfiles = f.profileAll(ctx, map[string]profiled{"server": {http.DefaultClient, "http://" + pprof}}, "dashboard")
	}
	return s, nil
}

// freeAddresses returns some addresses on loopback that nothing listens on.
func freeAddresses(n int) (addresses []string, _ error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // All are held until the end, so that they differ.
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

// isReady returns the condition that a probe succeeds.
func isReady(url string) func(context.Context) (bool, error) {
	return func(ctx context.Context) (bool, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return false, err
		}
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK, nil
	}
}

// cpuRow returns a function that gives the server's mean use of CPU since this call.
func (s *dashboardServer) cpuRow(title string) func() (report.Row, error) {
	start, used := time.Now(), cpuMeter(s.pid)
	return func() (report.Row, error) {
		seconds, err := used()
		return report.Row{Title: title, Unit: "millicores", Barkeep: report.Of(1000 * seconds / time.Since(start).Seconds())}, err
	}
}

// serverCosts reads the server's memory, and then stops it: the audit log has a watch only once that has ended.
func (f *dashboardFleet) serverCosts(ctx context.Context) ([]report.Row, error) {
	used, err := usageOf(f.server.pid)
	if err != nil {
		return nil, err
	}
	rows := []report.Row{
		{Title: "Server's peak resident memory, program included", Unit: report.Bytes, Barkeep: report.Of(used.peak), Max: new(maxServerMemory)},
		{Title: "Its anonymous memory at the end", Unit: report.Bytes, Barkeep: report.Of(used.anonymous)},
	}
	ended, err1 := f.audited(ctx)
	f.server.stop()
	all, err2 := f.audited(ctx)
	if err := errors.Join(err1, err2); err != nil {
		return rows, err
	}
	if all.watches == 0 {
		return rows, errors.New("the audit log has none of the dashboard's watches")
	}
	// One set is one watch for each list.
	oneSet := new(float64(all.lists.Len()))
	return append(rows,
		report.Row{Title: "Watches that it had opened on the hub with one viewer", Barkeep: report.Of(all.alone), Max: oneSet},
		report.Row{Title: fmt.Sprintf("Those that it held at the end, with %d", len(f.people)), Barkeep: report.Of(all.watches - ended.watches), Max: oneSet},
		report.Row{Title: "Those that had ended before, and were opened again", Barkeep: report.Of(ended.watches)},
		report.Row{Title: "Its access reviews a second, sign-ins included", Barkeep: report.Of(all.reviews / time.Since(f.server.started).Seconds())},
	), nil
}

// dashboardRequests counts what was asked of the hub as the server or as a viewer.
type dashboardRequests struct {
	// alone are those of the watches that were opened while there was one viewer.
	watches, alone, reviews float64
	// lists are what was watched.
	lists sets.Set[string]
}

// audited counts the requests that have ended.
func (f *dashboardFleet) audited(ctx context.Context) (dashboardRequests, error) {
	pause(ctx, 2*longRest)
	requests, err := f.fleet.Hub.Requests(f.server.started)
	counts := dashboardRequests{lists: sets.New[string]()}
	for _, r := range requests {
		account := strings.TrimPrefix(r.User, serviceAccountPrefix)
		switch {
		case account != hubNamespace+":"+dashboardAccount && !strings.HasPrefix(account, viewersNamespace+":"):
		case r.Resource == "selfsubjectaccessreviews":
			counts.reviews++
		case r.Verb == "watch":
			counts.watches++
			counts.alone += float64(oneIf(r.Time.Before(f.server.aloneUntil)))
			counts.lists.Insert(r.Path)
		}
	}
	return counts, err
}
