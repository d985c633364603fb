// Package checks runs a stage's checks against the cluster's own metric sources.
package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/promql"
	"github.com/barkeep-dev/barkeep/spoke/metrics"
)

// Runner runs the trials of an agent's works. It is safe for concurrent use.
type Runner struct {
	ctx    context.Context
	client *Client
	clock  clock.Clock
	notify func(work string)

	mu   sync.Mutex
	runs map[string]*run
}

// NewRunner returns a Runner whose trials end with ctx. It calls notify after each sample.
func NewRunner(ctx context.Context, client *Client, clk clock.Clock, notify func(work string)) *Runner {
	return &Runner{ctx: ctx, client: client, clock: clk, notify: notify, runs: map[string]*run{}}
}

// run is one trial. The Runner's lock guards its results.
type run struct {
	api.Trial
	work, tenant string
	// began is when the cluster was first seen to be healthy. Nothing from before that counts.
	began   time.Time
	results []api.CheckResult
	stop    context.CancelFunc
}

// Follow brings a work's trial in line with its spec, and returns how far that is, or nil if none has begun.
// It begins once the work is healthy. told is what the hub has been told, whose samples stand if they are this trial's.
func (r *Runner) Follow(spec *api.WorkSpec, healthy bool, told *api.TrialStatus) *api.TrialStatus {
	work, trial := spec.Source.WorkName(), spec.Trial
	if trial == nil || spec.State != api.StatePresent {
		r.Forget(work)
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if other := r.runs[work]; other != nil && other.ID != trial.ID {
		other.stop()
		delete(r.runs, work)
	}
	if told != nil && (told.ID != trial.ID || len(told.Checks) != len(trial.Checks)) {
		told = nil
	}
	if r.runs[work] == nil {
		if !healthy {
			return interrupted(told)
		}
		r.runs[work] = r.begin(&run{Trial: *trial, work: work, tenant: spec.Source.Namespace, began: r.clock.Now()}, told)
	}
	return &api.TrialStatus{ID: trial.ID, Checks: slices.Clone(r.runs[work].results)}
}

// unhealthy is the message of a check that an agent has found unfinished, and cannot go on with yet.
const unhealthy = "it goes on once the cluster is healthy again"

// interrupted returns a report, which may be nil, for a trial that takes no samples.
func interrupted(told *api.TrialStatus) *api.TrialStatus {
	if told = told.DeepCopy(); told == nil {
		return nil
	}
	for i, result := range told.Checks {
		if result.Outcome == api.CheckMeasuring {
			told.Checks[i].Outcome, told.Checks[i].Message = api.CheckInconclusive, unhealthy
		}
	}
	return told
}

// Forget ends a work's trial, if it has one.
func (r *Runner) Forget(work string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if run := r.runs[work]; run != nil {
		run.stop()
		delete(r.runs, work)
	}
}

func (r *Runner) begin(run *run, told *api.TrialStatus) *run {
	var ctx context.Context
	ctx, run.stop = context.WithCancel(r.ctx)
	run.results = make([]api.CheckResult, len(run.Checks))
	for i := range run.Checks {
		check := &run.Checks[i]
		facts, _ := promql.Inspect(check.Query) // The first sample reports a mistake.
		run.results[i] = api.CheckResult{Name: check.Name, Outcome: api.CheckMeasuring}
		if told != nil {
			run.results[i] = told.Checks[i]
		} else if facts.Range > check.SampleInterval() {
			run.results[i].Message = fmt.Sprintf("the first sample waits for %s of data from the revision", facts.Range)
		}
		if run.results[i].Message == unhealthy {
			run.results[i].Outcome, run.results[i].Message = api.CheckMeasuring, ""
		}
		go r.sample(ctx, run, i, run.results[i], max(facts.Range, check.SampleInterval()))
	}
	return run
}

// sample takes the samples of one check, the first after a pause, until its result is final.
func (r *Runner) sample(ctx context.Context, run *run, i int, result api.CheckResult, pause time.Duration) {
	check := &run.Checks[i]
	log := ctrl.LoggerFrom(ctx).WithValues("work", run.work, "check", check.Name)
	for ; !result.Outcome.Final(); pause = check.SampleInterval() {
		select {
		case <-ctx.Done():
			return
		case <-r.clock.After(pause):
		}
		values, err := r.client.query(ctx, check, promql.Scope{Values: run.Values, Age: r.clock.Since(run.began), Tenant: run.tenant})
		if ctx.Err() != nil {
			return
		}
		before := result
		result = judge(check, result, values, err)
		metrics.Sampled(result.Outcome)
		if result.Outcome != before.Outcome || result.Message != before.Message {
			entry := []any{"outcome", result.Outcome, "value", result.Value, "message", result.Message}
			if fault, isFault := errors.AsType[*fault](err); isFault {
				entry = append(entry, "cause", fault.cause.Error())
			}
			log.Info("Check changed", entry...)
		}
		r.mu.Lock()
		run.results[i] = result
		r.mu.Unlock()
		r.notify(run.work)
	}
}
