package checks

import (
	"context"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

const (
	interval = 30 * time.Second
	patience = time.Minute
	// moment is how long a test watches for what must not happen.
	moment = 100 * time.Millisecond
)

// rig is a Runner with one work, a clock that the test moves and a source at which all is well.
type rig struct {
	*WithT
	runner *Runner
	clock  *clocktesting.FakeClock
	spec   *api.WorkSpec
	stop   context.CancelFunc
	// queries has what the source was asked, and news the works that the Runner has told of.
	queries, news chan string
}

// newRig gives the work a check of two samples for each query.
func newRig(t *testing.T, queries ...string) *rig {
	r := &rig{WithT: NewWithT(t), clock: clocktesting.NewFakeClock(time.Now()), queries: make(chan string, 16), news: make(chan string, 16)}
	server := serve(t, func(w http.ResponseWriter, request *http.Request) {
		r.queries <- request.FormValue("query")
		scalar("0")(w, request)
	})
	var ctx context.Context
	ctx, r.stop = context.WithCancel(t.Context())
	r.runner = NewRunner(ctx, clientOf(t, server.URL, &credentials{}), r.clock, func(work string) { r.news <- work })
	r.spec = &api.WorkSpec{
		Source: api.Source{Kind: api.SourceBar, Namespace: "shop", Name: "web"}, State: api.StatePresent, Trial: &api.Trial{ID: "one"},
	}
	for _, query := range queries {
		r.spec.Trial.Checks = append(r.spec.Trial.Checks, api.Check{Name: query, Source: "prom", Query: query, Max: new(1.0), Samples: 2})
	}
	return r
}

func (r *rig) results() []api.CheckResult { return r.runner.Follow(r.spec, true, nil).Checks }

// pass moves the clock once so many timers are set.
func (r *rig) pass(d time.Duration, timers int) {
	r.Eventually(r.clock.Waiters, patience).Should(Equal(timers))
	r.clock.Step(d)
}

// sampled waits for one sample, and returns its query.
func (r *rig) sampled() string {
	r.Eventually(r.news, patience).Should(Receive(Equal("bar.shop.web")))
	return <-r.queries
}

func (r *rig) expectNoSample() { r.Consistently(r.queries, moment).ShouldNot(Receive()) }

func TestATrialBeginsWithHealthAndEndsWithItsLastSample(t *testing.T) {
	r := newRig(t, "errors")
	r.Expect(r.runner.Follow(r.spec, false, nil)).To(BeNil())
	r.pass(time.Hour, 0)
	r.Expect(r.results()).To(Equal([]api.CheckResult{{Name: "errors", Outcome: api.CheckMeasuring}}))
	r.pass(interval, 1)
	r.Expect(r.sampled()).To(HaveSuffix("<= 30)"), "only what is newer than the health counts")
	r.pass(interval, 1)
	r.Expect(r.sampled()).To(HaveSuffix("<= 60)"))
	r.Expect(r.results()).To(Equal([]api.CheckResult{{Name: "errors", Outcome: api.CheckPassed, PassedSamples: 2, Value: "0"}}))
	r.Consistently(r.clock.Waiters, moment).Should(BeZero())
}

func TestTheFirstSampleWaitsForTheRange(t *testing.T) {
	r := newRig(t, "rate(errors[5m])")
	r.Expect(r.results()[0].Message).To(ContainSubstring("waits for 5m"))
	r.pass(5*time.Minute-time.Second, 1)
	r.expectNoSample()
	r.pass(time.Second, 1)
	r.sampled()
	r.Expect(r.results()[0]).To(And(HaveField("PassedSamples", int32(1)), HaveField("Message", "")))
	r.pass(interval, 1)
	r.sampled()
}

func TestANewTrialStartsAfresh(t *testing.T) {
	r := newRig(t, "errors")
	r.results()
	r.pass(interval, 1)
	r.sampled()
	told := r.runner.Follow(r.spec, true, nil)

	r.spec.Trial.ID = "two"
	r.Expect(r.runner.Follow(r.spec, false, told)).To(BeNil())
	r.Expect(r.runner.Follow(r.spec, true, told)).To(Equal(&api.TrialStatus{
		ID: "two", Checks: []api.CheckResult{{Name: "errors", Outcome: api.CheckMeasuring}},
	}))
	r.pass(interval, 2) // The first trial has left its timer.
	r.Expect(r.sampled()).To(HaveSuffix("<= 30)"))
	r.expectNoSample()
	r.Expect(r.results()[0].PassedSamples).To(BeEquivalentTo(1))
}

func TestATrialResumesFromWhatTheHubWasTold(t *testing.T) {
	r := newRig(t, "passed", "failed", "begun")
	told := &api.TrialStatus{ID: "one", Checks: []api.CheckResult{
		{Name: "passed", Outcome: api.CheckPassed, PassedSamples: 2},
		{Name: "failed", Outcome: api.CheckFailed, Value: "9"},
		{Name: "begun", Outcome: api.CheckMeasuring, PassedSamples: 1},
	}}
	halted := r.runner.Follow(r.spec, false, told)
	r.Expect(halted.Checks).To(HaveExactElements(told.Checks[0], told.Checks[1], HaveField("Outcome", api.CheckInconclusive)))
	r.Expect(r.runner.Follow(r.spec, true, halted)).To(Equal(told))
	r.pass(interval, 1)
	r.Expect(r.sampled()).To(ContainSubstring("begun"))
	r.Expect(r.results()).To(HaveExactElements(told.Checks[0], told.Checks[1], HaveField("Outcome", api.CheckPassed)))
}

func TestATrialStops(t *testing.T) {
	for name, stop := range map[string]func(*rig){
		"when it is taken away": func(r *rig) {
			r.spec.Trial = nil
			r.Expect(r.runner.Follow(r.spec, true, nil)).To(BeNil())
		},
		"on an order": func(r *rig) {
			r.spec.State = api.StateDeleted
			r.Expect(r.runner.Follow(r.spec, true, nil)).To(BeNil())
		},
		"with its work":       func(r *rig) { r.runner.Forget("bar.shop.web") },
		"with its connection": func(r *rig) { r.stop() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "errors")
			r.results()
			r.pass(0, 1)
			stop(r)
			r.pass(time.Hour, 1)
			r.expectNoSample()
		})
	}
}
