package main

import (
	"context"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/barkeep-dev/barkeep/test/bench/report"
)

// stage is a point on a workload's way to a cluster and back.
type stage string

const (
	sent     stage = "sent"     // The cluster's work on the hub holds the version.
	applied  stage = "applied"  // The Deployment holds it. Version 0 is a deleted one.
	podReady stage = "podReady" // Count is 1 if the pod is ready.
	reported stage = "reported" // The work's status is about the version. Count is 1 if it is healthy.
	summed   stage = "summed"   // The Bar's status is about the version, and counts so many ready clusters.
	failing  stage = "failing"  // The same, counting failed ones.
	shown    stage = "shown"    // A page of the dashboard has had the report with that number.
)

// fact is a state that a watch has shown.
type fact struct {
	stage          stage
	cluster, name  string
	version, count int
}

func (f fact) String() string {
	return fmt.Sprintf("%s version %d at stage %s with count %d", path.Join(f.cluster, f.name), f.version, f.stage, f.count)
}

// timeline records when each fact last became true. Times are taken as events arrive, so it does
// not matter how soon anyone looks.
type timeline struct {
	mu      sync.Mutex
	current map[subject]fact
	since   map[fact]time.Time
	active  time.Time
}

// subject is one stage of one object.
type subject struct {
	stage           stage
	cluster, object string
}

func newTimeline() *timeline {
	return &timeline{current: map[subject]fact{}, since: map[fact]time.Time{}}
}

// see records an event about an object.
func (t *timeline) see(object string, facts ...fact) {
	now := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.active = now
	for _, f := range facts {
		if s := (subject{f.stage, f.cluster, object}); t.current[s] != f {
			t.current[s], t.since[f] = f, now
		}
	}
}

func (t *timeline) when(f fact) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.since[f]
}

// all reports whether some facts have all been seen.
func (t *timeline) all(facts []fact) bool {
	return !slices.ContainsFunc(facts, func(f fact) bool { return t.when(f).IsZero() })
}

// waitFor returns when the last of some facts became true after start. If the deadline comes
// first, it returns that and the fact that is missing.
func (t *timeline) waitFor(ctx context.Context, start, deadline time.Time, facts ...fact) (time.Time, *fact) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	last := start
	seen := func(context.Context) (bool, error) {
		for ; len(facts) > 0; facts = facts[1:] {
			at := t.when(facts[0])
			if !at.After(start) {
				return false, nil
			}
			if at.After(last) {
				last = at
			}
		}
		return true, nil
	}
	if wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, seen) != nil {
		return deadline, &facts[0]
	}
	return last, nil
}

// elapsed measures the time from start to the last of some facts.
func (t *timeline) elapsed(ctx context.Context, start time.Time, limit time.Duration, facts ...fact) report.Sample {
	at, missing := t.waitFor(ctx, start, start.Add(limit), facts...)
	return report.Sample{Value: at.Sub(start).Seconds(), More: missing != nil}
}

// await waits for facts that a measure depends on. start may be zero.
func (t *timeline) await(ctx context.Context, start time.Time, limit time.Duration, facts ...fact) error {
	if _, missing := t.waitFor(ctx, start, time.Now().Add(limit), facts...); missing != nil {
		return fmt.Errorf("seeing %s took more than %s", missing, limit)
	}
	return nil
}

// quiet waits until there has been no event for a while.
func (t *timeline) quiet(ctx context.Context, period, limit time.Duration) error {
	return poll(ctx, limit, "coming to rest", func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return time.Since(t.active) >= period
	})
}

func poll(ctx context.Context, limit time.Duration, what string, done func() bool) error {
	if wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, limit, true, func(context.Context) (bool, error) { return done(), nil }) != nil {
		return fmt.Errorf("%s took more than %s", what, limit)
	}
	return nil
}

func pause(ctx context.Context, period time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(period):
	}
}
