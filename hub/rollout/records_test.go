package rollout_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
)

// visit is one look of the hub at a Bar, after someone has made some requests.
type visit struct {
	by            string
	requests      map[string]string
	open, stalled bool
}

// awaitingApproval returns a Bar on its way from the revision old to new.
func awaitingApproval() *api.Bar {
	bar := &api.Bar{Spec: api.BarSpec{Rollout: &api.Rollout{Stages: []api.Stage{{Name: "prod", Approval: api.ApprovalManual}}}}}
	bar.Annotations = map[string]string{}
	bar.Status.Rollout.RolloutState = api.RolloutState{SpecRevision: "new", Revision: "new", LastGoodRevision: "old"}
	bar.Status.HeldRemovals = &api.HeldRemovals{Count: 1, Clusters: []string{"west"}, Token: "token"}
	return bar
}

func (v visit) to(bar *api.Bar) {
	maps.Copy(bar.Annotations, v.requests)
	if v.by != "" {
		bar.Annotations[api.AnnotationRequestedBy] = v.by
	}
	history := rollout.History{Stored: func(string) bool { return true }, Now: epoch, Protected: !v.open}
	if v.stalled {
		bar.Status.Rollout.RolloutState = rollout.SteerStalled(bar, history)
	} else {
		bar.Status.Rollout.RolloutState = rollout.SteerWith(bar, "new", history)
	}
}

func TestRecordsSayWhoDidWhat(t *testing.T) {
	type ask = map[string]string
	approve, pin := ask{api.AnnotationApprove: "new"}, ask{api.AnnotationPin: `[{"cluster":"east"}]`}
	const approved, pinned = "approved for stage prod by ", "pins set to east by "
	for name, tc := range map[string]struct {
		visits []visit
		want   []string
	}{
		"once, however often it is seen": {[]visit{{by: "ann", requests: approve}, {}, {by: "bob"}}, []string{approved + "ann"}},
		"without protection":             {[]visit{{by: "ann", requests: approve, open: true}}, []string{approved + "ann (unverified)"}},
		"without a name":                 {[]visit{{requests: approve}}, []string{approved + "someone unnamed"}},
		"a refused request":              {[]visit{{by: "ann", requests: ask{api.AnnotationApprove: "other"}}}, nil},
		"one after another": {[]visit{
			{by: "ann", requests: pin}, {by: "bob", requests: ask{api.AnnotationPin: ""}}, {by: "cy", requests: ask{api.AnnotationUndo: "new"}},
			{by: "di", requests: ask{api.AnnotationRetry: "new"}}, {by: "ed", requests: ask{api.AnnotationPrune: "token"}}, {},
		}, []string{pinned + "ann", "pins ended by bob", "undone to old by cy", "retried by di", "pruned from west by ed"}},
		"two at once": {
			[]visit{{by: "bob", requests: ask{api.AnnotationApprove: "new", api.AnnotationPin: pin[api.AnnotationPin]}}},
			[]string{approved + "bob (unverified)", pinned + "bob (unverified)"},
		},
		"one that waits under a stall": {
			[]visit{{by: "ann", requests: approve, stalled: true}, {stalled: true}, {}}, []string{approved + "ann"},
		},
		"one that is overtaken there": {
			[]visit{{by: "ann", requests: approve, stalled: true}, {by: "bob", requests: pin, stalled: true}, {}},
			[]string{pinned + "bob (unverified)", approved + "bob (unverified)"},
		},
		"one that waits from before the protection": {
			[]visit{{by: "ann", requests: approve, stalled: true, open: true}, {}}, []string{approved + "ann (unverified)"},
		},
	} {
		bar := awaitingApproval()
		for _, v := range tc.visits {
			v.to(bar)
		}
		var got []string
		for _, r := range bar.Status.Rollout.Records {
			got = append(got, rollout.Describe(r))
		}
		NewWithT(t).Expect(got).To(Equal(tc.want), name)
	}
}

func TestRecordsAreBoundedAndThoseOfRevisionsInUseGoLast(t *testing.T) {
	g, bar := NewWithT(t), awaitingApproval()
	state := &bar.Status.Rollout.RolloutState
	state.Records = []api.Record{{Action: api.ActionApprove, Revision: "old"}, {Action: api.ActionFail, Revision: "gone"}}
	restart := func(i int) {
		visit{by: strings.Repeat("é", 300), requests: map[string]string{api.AnnotationRestart: fmt.Sprint(i)}}.to(bar)
	}
	for i := range api.MaxRecords - 1 {
		restart(i)
	}
	g.Expect(state.Records).To(HaveLen(api.MaxRecords))
	g.Expect(state.Records[:2]).To(HaveExactElements(HaveField("Revision", "old"), HaveField("Revision", "new")))
	restart(-1)
	g.Expect(state.Records).To(And(HaveLen(api.MaxRecords), HaveEach(HaveField("Action", api.ActionRestart))))
	g.Expect(len(state.Records[0].By)).To(BeNumerically("<=", 256))
}
