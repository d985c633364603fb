package delivery_test

import (
	"slices"
	"strings"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// erring is an image, or the start of a Secret's value, with which pods are Ready and answer with errors.
const erring = "erring"

// The ways in which a cluster's metric source gives no data.
const (
	sourceDown  = "connection refused"
	sourceEmpty = "no series"
)

// sampler is the part of an agent that runs trials.
type sampler struct {
	// noData is why the source gives none, or "".
	noData string
	// starved is true if the latest query found none.
	starved bool
	// run is lost when the agent restarts.
	run *trialRun
	// samples are all that it has taken, for the referee.
	samples []sample
	// makesUpData and keepsResults are bugs to plant.
	makesUpData, keepsResults bool
}

type trialRun struct {
	api.Trial
	began   time.Time
	due     []time.Time
	results []api.CheckResult
}

// sample is one answer of a source, with what the cluster ran at the time.
type sample struct {
	check    api.Check
	began    time.Time
	revision string
	template template
	failed   bool
}

// follow takes the samples that are due, and returns the agent's report on its BarWork's trial.
func (c *cluster) follow(w *api.BarWork, healthy bool, now time.Time) *api.TrialStatus {
	trial, told := w.Spec.Trial, w.Status.Trial
	if trial == nil || c.run != nil && c.run.ID != trial.ID {
		c.run = nil
	}
	if trial == nil || c.oldAgent {
		return nil
	}
	if told != nil && told.ID != trial.ID && (!c.keepsResults || len(told.Checks) != len(trial.Checks)) {
		told = nil
	}
	if c.run == nil && !healthy {
		return told
	}
	if c.run == nil {
		c.run = beginTrial(trial, told, now)
	}
	for i, check := range c.run.Checks {
		if result := &c.run.results[i]; !result.Outcome.Final() && !now.Before(c.run.due[i]) {
			c.takeSample(check, result)
			c.run.due[i] = now.Add(check.SampleInterval())
		}
	}
	return &api.TrialStatus{ID: trial.ID, Checks: slices.Clone(c.run.results)}
}

func beginTrial(trial *api.Trial, told *api.TrialStatus, now time.Time) *trialRun {
	run := &trialRun{Trial: *trial, began: now}
	for _, check := range trial.Checks {
		run.due = append(run.due, now.Add(check.SampleInterval()))
		run.results = append(run.results, api.CheckResult{Name: check.Name, Outcome: api.CheckMeasuring})
	}
	if told != nil {
		run.results = slices.Clone(told.Checks)
	}
	return run
}

func (c *cluster) takeSample(check api.Check, result *api.CheckResult) {
	c.starved = c.noData != ""
	if c.starved && !c.makesUpData {
		result.Outcome, result.Message = api.CheckInconclusive, c.noData
		return
	}
	runs := workloadOf(&c.applied)
	failed := runs.pods > 0 && (runs.is(erring) || strings.HasPrefix(c.values[referenced], erring))
	if c.noData == "" {
		c.samples = append(c.samples, sample{check, c.run.began, c.applied.Revision, templateOf(&c.applied), failed})
	}
	if failed {
		result.Outcome, result.Value, result.Message = api.CheckFailed, "0.5", ""
		return
	}
	result.Outcome, result.Value, result.Message = api.CheckMeasuring, "0", ""
	if result.PassedSamples++; result.PassedSamples >= check.SampleCount() {
		result.Outcome = api.CheckPassed
	}
}

// sampling reports whether the agent has a check that is not over.
func (s *sampler) sampling() bool {
	return s.run != nil && slices.ContainsFunc(s.run.results, func(r api.CheckResult) bool { return !r.Outcome.Final() })
}

// orNextSample returns the sooner of a time, which may be zero, and the next sample that will tell the hub something new.
func (f *fleet) orNextSample(next time.Time) time.Time {
	for _, c := range f.clusters {
		if c.run == nil || c.cutOff || f.server.works[c.name] == nil {
			continue
		}
		for i, result := range c.run.results {
			repeats := c.noData != "" && result.Message == c.noData
			if due := c.run.due[i]; !result.Outcome.Final() && !repeats && (next.IsZero() || due.Before(next)) {
				next = due
			}
		}
	}
	return next
}

// results returns what a cluster has reported on the trial that it was last sent.
func (f *fleet) results(c *cluster) []api.CheckResult {
	w := f.server.works[c.name]
	if w == nil || w.Spec.Trial == nil || w.Status.Trial == nil || w.Status.Trial.ID != w.Spec.Trial.ID {
		return nil
	}
	return w.Status.Trial.Checks
}
