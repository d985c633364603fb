package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// metricCheck returns a check that passes with so many samples of at most 0.1, a second apart.
func metricCheck(name, source, query string, samples int) string {
	return fmt.Sprintf("{name: %s, source: %s, query: %q, max: 0.1, samples: %d, interval: 1s}", name, source, query, samples)
}

// canaryChecks returns a rollout whose first stage, which is cluster1, has some checks.
func canaryChecks(checks ...string) string {
	return stages("checks: ["+strings.Join(checks, ", ")+"]", "")
}

// waitChecks waits until the checks in the status of the Bar web match, one by one.
func (e *env) waitChecks(each ...any) {
	e.t.Helper()
	e.waitBar("web", func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.Checks).To(HaveExactElements(each...)) })
}

func checkFound(outcome api.CheckOutcome, value string) types.GomegaMatcher {
	return And(HaveField("Outcome", outcome), HaveField("Value", value))
}

func checkLacks(why string) types.GomegaMatcher {
	return And(checkFound(api.CheckInconclusive, ""), HaveField("PassedSamples", BeZero()), HaveField("Message", ContainSubstring(why)))
}

// expectOnlyCanarySent checks that no other cluster has had the Bar web.
func (e *env) expectOnlyCanarySent() {
	e.t.Helper()
	var works api.BarWorkList
	e.Expect(hub.Client.List(e.ctx, &works, client.MatchingLabels{api.LabelNamespace: e.ns})).To(Succeed())
	e.Expect(works.Items).To(ConsistOf(HaveField("Namespace", cluster1.Name)))
}

// canaryImage returns what cluster1 runs as the Bar web, or "".
func (e *env) canaryImage() string {
	deployment := &appsv1.Deployment{}
	if cluster1.Client.Get(e.ctx, e.key("web"), deployment) != nil {
		return ""
	}
	return deployment.Spec.Template.Spec.Containers[0].Image
}

func TestAReadyRevisionThatAnswersWithErrorsStopsAtTheCanary(t *testing.T) {
	e := shared(t)
	const faulty = "nginx:1.28"
	var served, failed atomic.Int64
	e.startSource("release", func() string {
		if e.canaryImage() == faulty {
			failed.Add(5)
		}
		// rate() extrapolates less for a counter that is near zero, which would skew the ratio.
		return fmt.Sprintf("requests_total %d\nerrors_total %d", 1000+served.Add(10), 1000+failed.Load())
	})
	good := e.runEverywhere(everywhere)
	others := e.sentTimes(cluster2, cluster3)

	e.editBar("web", "image: "+faulty+"\n"+canaryChecks(metricCheck("errors", "release", "rate(errors_total[3s]) / rate(requests_total[3s])", 2)))
	bar := e.waitBack(good)
	e.Expect(ready(bar).Message).To(ContainSubstring("check errors found 0.5, and must be at most 0.1"))
	e.Expect(bar.Status.Checks).To(ConsistOf(And(checkFound(api.CheckFailed, "0.5"), HaveField("Cluster", cluster1.Name))))
	e.Expect(e.imagesOn(e, "web", fleet.Spokes...)).To(HaveEach("nginx:1.27"))
	e.Expect(e.sentTimes(cluster2, cluster3)).To(Equal(others))

	e.editBar("web", "image: nginx:1.29")
	bar = e.waitReady("web", 3)
	e.Expect(bar.Status.Checks).To(ConsistOf(And(checkFound(api.CheckPassed, "0"), HaveField("PassedSamples", int32(2)))))
	e.Expect(e.imagesOn(e, "web", fleet.Spokes...)).To(HaveEach("nginx:1.29"))
}

func TestAStageHoldsWithoutDataAndHaltsAtTheDeadline(t *testing.T) {
	e := shared(t)
	source := e.startSource("outage", samples("other 0"))
	first := e.runEverywhere(everywhere)
	source.stop()
	e.editBar("web", "image: nginx:1.28\n"+canaryChecks(metricCheck("errors", "outage", "errors", 1)))
	e.waitChecks(checkLacks("source outage cannot be reached"))
	e.Expect(e.waitReason("web", api.ReasonCheckInconclusive)).NotTo(ContainSubstring("127.0.0.1"))
	source.start()
	e.waitChecks(checkLacks("no series"))
	e.Expect(e.sent()).To(HaveExactElements(Not(Equal(first)), first, first))
	source.page.Store(samples("errors 0"))
	second := e.waitReady("web", 3).Status.Rollout.Revision

	t.Log("At the deadline it halts, rolls nothing back, and waits for a retry")
	source.page.Store(samples("errors NaN"))
	e.editBar("web", "image: nginx:1.29")
	e.waitChecks(checkLacks("NaN"))
	e.editBar("web", "rollout: {progressDeadline: 5s}")
	e.Expect(e.waitReason("web", api.ReasonHalted)).To(And(ContainSubstring("no result on cluster1"), ContainSubstring("NaN")))
	e.editBar("web", "rollout: {progressDeadline: 10m}")
	source.page.Store(samples("errors 0"))
	e.waitChecks(checkFound(api.CheckPassed, "0"))
	e.waitReason("web", api.ReasonHalted)
	e.Expect(e.sent()).To(HaveExactElements(Not(Equal(second)), second, second))
	e.barkeep("rollout", "retry", "web")
	e.waitReady("web", 3)
	e.Expect(e.imagesOn(e, "web", fleet.Spokes...)).To(HaveEach("nginx:1.29"))
}

func TestSamplesFromBeforeTheRevisionDoNotCount(t *testing.T) {
	e := shared(t)
	// Samples that bring their own time are not marked stale, so Prometheus goes on finding the last ones.
	var arrived atomic.Bool
	source := e.startSource("history", func() string {
		now := time.Now().UnixMilli()
		if arrived.Load() || e.canaryImage() != "" {
			arrived.Store(true)
			return ""
		}
		return fmt.Sprintf("good 0 %d\nbad 1 %d", now, now)
	})
	var checks []string
	var lacking []any
	for kind, query := range map[string]string{
		"instant": "%s", "range": "max_over_time(%s[6s])", "subquery": "max_over_time(%s[6s:500ms])",
	} {
		for _, metric := range []string{"good", "bad"} {
			checks = append(checks, metricCheck(metric+"-"+kind, "history", fmt.Sprintf(query, metric), 1))
			lacking = append(lacking, checkLacks("no series"))
		}
	}
	e.applyBar("web", everywhere+canaryChecks(checks...))
	e.waitChecks(lacking...)
	e.Expect(source.address().query(e, "good or on(__name__) bad", "__name__")).To(Equal(map[string]string{"good": "0", "bad": "1"}))
	e.expectOnlyCanarySent()

	source.page.Store(samples("good 0", "bad 0"))
	e.Expect(e.waitReady("web", 3).Status.Checks).To(HaveEach(checkFound(api.CheckPassed, "0")))
}

func TestAQueryHasItsClustersValuesAndOnlyItsTenantsSeries(t *testing.T) {
	e := shared(t)
	const store = `O'Neil "A.1"} or errors{a="\`
	e.startSource(walledSource, samples(
		fmt.Sprintf(`errors{namespace="$NS", store=%q} 0.05`, store),
		fmt.Sprintf(`errors{namespace="$NS", store=%q} 1`, strings.Replace(store, ".", "x", 1)),
		fmt.Sprintf(`errors{namespace="bank", store=%q} 1`, store),
	))
	e.patch(hub, managed(cluster1), fmt.Sprintf("metadata: {annotations: {$NS: %q}}", store))
	spec := everywhere + "variables: [{name: store, annotation: $NS, default: none}]\n"
	own := []string{
		metricCheck("text", walledSource, `errors{store="${{ vars.store }}"}`, 1),
		metricCheck("pattern", walledSource, `errors{store=~"${{ vars.store }}|none"}`, 1),
	}
	e.applyBar("web", spec+canaryChecks(append(own, metricCheck("foreign", walledSource, `errors{namespace="bank"}`, 1))...))
	e.waitChecks(checkLacks("does not trust"), checkLacks("does not trust"), checkLacks("does not trust"))
	secret := e.putSourceCredentials("expired")
	e.waitChecks(checkLacks("401"), checkLacks("401"), checkLacks("401"))
	e.patch(cluster1, secret, "stringData: {"+walledSource+".token: "+walledToken+"}")

	t.Log("Two checks that have passed do not pass the third")
	e.waitChecks(checkFound(api.CheckPassed, "0.05"), checkFound(api.CheckPassed, "0.05"), checkLacks("no series"))
	e.waitReason("web", api.ReasonCheckInconclusive)
	e.expectOnlyCanarySent()
	e.applyBar("web", spec+canaryChecks(own...))
	e.waitReady("web", 3)
}

func TestEveryCheckNeedsItsOwnSamplesAcrossARestartOfTheAgent(t *testing.T) {
	e := alone(t)
	source := e.startSource("restart", samples("early 0"))
	e.applyBar("web", everywhere+canaryChecks(metricCheck("early", "restart", "early", 1), metricCheck("late", "restart", "late", 2)))
	e.waitChecks(checkFound(api.CheckPassed, "0"), checkLacks("no series"))

	cluster1.StopBarkeep()
	source.page.Store(samples("early 1"))
	asked := source.queries.Load()
	e.Expect(cluster1.StartBarkeep()).To(Succeed())
	e.Eventually(source.queries.Load).Should(BeNumerically(">", asked+1))
	e.waitChecks(checkFound(api.CheckPassed, "0"), checkLacks("no series"))
	e.expectOnlyCanarySent()

	source.page.Store(samples("early 1", "late 0"))
	e.Expect(e.waitReady("web", 3).Status.Checks).To(HaveExactElements(HaveField("PassedSamples", int32(1)), HaveField("PassedSamples", int32(2))))
}

func TestAMistakenCheckIsNamedAndPassesNoStage(t *testing.T) {
	e := shared(t)
	for check, want := range map[string]string{
		"{name: a, source: release, query: up}":                 "a check needs a limit",
		"{name: a, source: release, query: up, min: 2, max: 1}": "min is above max",
		"{name: a, source: 'http://name', query: up, max: 1}":   "and no address",
	} {
		e.Expect(e.tryApply(hub, barManifest("web", everywhere+canaryChecks(check)))).To(MatchError(ContainSubstring(want)), check)
	}
	for query, want := range map[string]string{"sum(up": "not valid PromQL", `up{a="${{ vars.a }}"}`: "variable a is not declared"} {
		e.applyBar("web", everywhere+canaryChecks(metricCheck("errors", "release", query, 1)))
		e.Expect(e.waitReason("web", api.ReasonInvalidSpec)).To(And(ContainSubstring("check errors in stage canary"), ContainSubstring(want)))
		e.expectNotSent("web", fleet.Spokes...)
	}
	e.applyBar("web", everywhere+canaryChecks(metricCheck("errors", "typo", "up", 1)))
	e.waitChecks(checkLacks("no metric source typo"))
	e.Expect(e.waitReason("web", api.ReasonCheckInconclusive)).To(ContainSubstring("METRIC_SOURCES"))
	e.expectOnlyCanarySent()
}
