package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// settlingTime is how long no BarWork must have changed for the applications to count as settled.
const settlingTime = 10 * time.Second

// settled puts every application on one cluster, and watches its agent once nothing changes any more:
// first while some pods wait for Secrets, and then with those Secrets.
func (b *bench) settled(ctx context.Context) (rows []report.Row, _ error) {
	options := sandbox.Options{Clusters: 1, AuditReads: true}
	err := b.onFleet(ctx, "settled", options, func(ctx context.Context, f *appFleet) error {
		spoke := f.fleet.Spokes[0]
		if err := f.runCopy(ctx, spoke); err != nil {
			return err
		}
		empty, err1 := usageOf(agentPID(spoke))
		apps, works, err2 := f.deliverAll(ctx)
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		waiting, err := f.requestsAtRest(ctx, works)
		if err := errors.Join(err, spoke.SupplySecrets(ctx)); err != nil {
			return err
		}
		pause(ctx, settlingTime)
		requests, err1 := f.requestsAtRest(ctx, works)
		used, err2 := usageOf(agentPID(spoke))
		absent, err3 := f.absent(ctx, apps)
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
		f.progress("Objects that have not arrived: %v", absent)
		anonymous := bytesRow(fmt.Sprintf("Agent's anonymous memory with %d applications", len(apps)), used.anonymous)
		resident := bytesRow("Its resident memory, program included", used.resident)
		anonymous.Max, resident.Max = new(60e6), new(60e6)
		rows = []report.Row{
			anonymous, resident, bytesRow("Its resident memory before the first application", empty.resident),
			countRow("Its requests in "+f.appIdle.String()+", but for watches and heartbeats", requests, new(0.0)),
			countRow("The same while pods wait for Secrets that their applications make", waiting, new(0.0)),
			countRow("Objects that have not arrived, but for Secrets with data", len(absent), new(0.0)),
		}
		return nil
	})
	return rows, err
}

// copyOfBarkeep returns the path of a copy of the program, as an image holds it. Far more of a file's pages
// count as resident while the page cache still has them as the linker wrote them. The caller removes it.
func (f *appFleet) copyOfBarkeep(ctx context.Context) (string, error) {
	program := filepath.Join(f.fleet.LogDir(), "barkeep")
	if output, err := exec.CommandContext(ctx, "cp", f.fleet.BarkeepBinary(), program).CombinedOutput(); err != nil {
		return program, fmt.Errorf("copying barkeep: %w: %s", err, output)
	}
	return program, nil
}

// runCopy restarts an agent from a copy of its program.
func (f *appFleet) runCopy(ctx context.Context, spoke *sandbox.Cluster) error {
	program, err := f.copyOfBarkeep(ctx)
	defer func() { _ = os.Remove(program) }()
	if err != nil {
		return err
	}
	if err := spoke.SwitchBarkeep(program); err != nil {
		return err
	}
	return f.atRest(ctx)
}

// requestsAtRest waits until the BarWorks have settled, and then counts the agent's requests for a while.
func (f *appFleet) requestsAtRest(ctx context.Context, works *timeline) (int, error) {
	if err := works.quiet(ctx, settlingTime, f.deadline); err != nil {
		return 0, err
	}
	start := time.Now()
	pause(ctx, f.appIdle)
	requests, err := f.agentRequests(start)
	f.progress("Requests of the settled agent: [%s]", tally(requests))
	return len(requests), err
}

// deliverAll applies every application, and waits until each has been reported on. Not all turn healthy:
// some wait for a Secret, or for a server that simulated pods do not run. The timeline is their BarWorks'.
func (f *appFleet) deliverAll(ctx context.Context) ([]*application, *timeline, error) {
	paths, err := filepath.Glob(filepath.Join(f.appsDir, "*.yaml"))
	if err != nil {
		return nil, nil, err
	}
	var apps []*application
	var grants [][]string
	var answered []fact
	for _, path := range paths {
		app, err := f.convert(ctx, filepath.Base(path), canaryLabels)
		if err != nil {
			return nil, nil, err
		}
		apps, grants = append(apps, app), append(grants, app.grant)
		answered = append(answered, fact{stage: reported, name: app.name, count: 1})
	}
	line := newTimeline()
	err = watch(ctx, f.hub, &api.BarWork{}, "", func(work *api.BarWork, _ bool) {
		current := work.Status.ObservedGeneration == work.Generation
		line.see(work.Name, fact{stage: reported, name: work.Spec.Source.Name, count: oneIf(current)})
	})
	if err := errors.Join(err, f.grant(ctx, grants...)); err != nil {
		return nil, nil, err
	}
	for _, app := range apps {
		if err := f.apply(ctx, f.fleet.Hub, app.namespace, app.converted); err != nil {
			return nil, nil, err
		}
	}
	return apps, line, line.await(ctx, time.Time{}, f.deadline, answered...)
}

// agentRequests returns what the agent has asked of its cluster and of the hub, as itself or as a user
// that it impersonates. Watches are left out, and heartbeats: a check of /readyz and the renewal of Leases.
func (f *appFleet) agentRequests(since time.Time) ([]sandbox.Write, error) {
	local, err1 := f.fleet.Spokes[0].Requests(since)
	remote, err2 := f.fleet.Hub.Requests(since)
	return slices.DeleteFunc(append(local, remote...), func(r sandbox.Write) bool {
		heartbeat := r.Path == "/readyz" || r.Resource == "leases" && (r.Verb == "patch" || r.Verb == "update")
		return !strings.HasSuffix(r.User, ":barkeep-agent") || r.Verb == "watch" || heartbeat
	}), errors.Join(err1, err2)
}

// absent returns the names of the applications' objects that the cluster does not have.
func (f *appFleet) absent(ctx context.Context, apps []*application) ([]string, error) {
	cluster := f.fleet.Spokes[0].Client
	var names []string
	for _, app := range apps {
		objects, err := app.objects(cluster)
		if err != nil {
			return nil, err
		}
		for _, obj := range objects {
			name := exists(obj.Kind, obj).name
			if err := cluster.Get(ctx, client.ObjectKeyFromObject(obj), obj); apierrors.IsNotFound(err) {
				names = append(names, name)
			} else if err != nil {
				return nil, err
			}
		}
	}
	return names, nil
}
