package bar

import (
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/work"
)

func TestOnlyAStatusWithoutNewsWaits(t *testing.T) {
	status := func(generation int64, reason string, problems ...api.Problem) api.BarStatus {
		return api.BarStatus{ObservedGeneration: generation, Problems: problems, Conditions: []metav1.Condition{{Type: api.ConditionReady, Reason: reason}}}
	}
	none, underWay := api.BarStatus{ObservedGeneration: -1}, status(2, api.ReasonProgressing)
	for name, tc := range map[string]struct {
		stored, next  api.BarStatus
		planned, done int
		want          time.Duration
	}{
		"a new Bar under way":        {stored: none, next: underWay, want: firstStatusDelay},
		"a new Bar that is ready":    {stored: none, next: status(2, api.ReasonHealthy)},
		"a new Bar with a problem":   {stored: none, next: status(2, api.ReasonProgressing, api.Problem{Reason: api.ReasonConflict})},
		"a write that failed":        {stored: none, next: underWay, planned: 1},
		"an edit that was just sent": {stored: status(1, api.ReasonHealthy), next: underWay, planned: 1, done: 1, want: debounce},
		"an edit sent earlier":       {stored: status(1, api.ReasonHealthy), next: underWay},
		"a status about this spec":   {stored: status(2, api.ReasonHealthy), next: underWay, planned: 1, done: 1},
	} {
		t.Run(name, func(t *testing.T) {
			bar := &api.Bar{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Spec: api.BarSpec{Image: "nginx"}, Status: tc.stored}
			out := work.Outcome{Done: make([]string, tc.done)}
			NewWithT(t).Expect(patience(bar, render.NewRevision(&bar.Spec, nil), tc.planned, out, &tc.next)).To(Equal(tc.want))
		})
	}
}

func TestTheWaitGrowsWithTheBacklogUpToItsLimit(t *testing.T) {
	g, b, start, web := NewWithT(t), &backlog{}, time.Unix(1000, 0), client.ObjectKey{Name: "web"}
	g.Expect(b.hold(web, start, time.Second)).To(Equal(start.Add(debounce)))
	for i := range 100 {
		b.hold(client.ObjectKey{Name: strconv.Itoa(i)}, start, time.Second)
	}
	g.Expect(b.hold(web, start.Add(debounce), time.Second)).To(Equal(start.Add(time.Second)))
	g.Expect(b.hold(web, start.Add(time.Second), time.Second)).To(BeZero())
	g.Expect(b.since).NotTo(HaveKey(web))
}
