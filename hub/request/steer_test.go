package request

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/revision"
)

func TestARequestIsMadeOrRefusedWithTheFix(t *testing.T) {
	history := func() (h revision.History, _ error) {
		for _, name := range []string{"a", "failed", "b"} {
			meta := metav1.ObjectMeta{Name: "bar.web." + name, Annotations: map[string]string{api.AnnotationRolledOut: "1"}}
			if name == "failed" {
				meta.Annotations = nil
			}
			h = append(h, revision.Entry{ControllerRevision: appsv1.ControllerRevision{ObjectMeta: meta}})
		}
		return h, nil
	}
	type ask func(*api.Bar) (*Steering, error)
	approve := func(stage, pinned string) ask {
		return func(bar *api.Bar) (*Steering, error) { return Approve(bar, stage, pinned) }
	}
	undo := func(to string) ask { return func(bar *api.Bar) (*Steering, error) { return Undo(bar, to, history) } }
	at := func(stage string, approved ...string) api.RolloutState {
		return api.RolloutState{SpecRevision: "b", Revision: "b", LastGoodRevision: "a", Stage: stage, ApprovedStages: approved}
	}
	done := api.RolloutState{SpecRevision: "b", Revision: "b", LastGoodRevision: "b"}
	back := api.RolloutState{SpecRevision: "b", Revision: "a", LastGoodRevision: "a", BlockedRevision: "b"}

	for name, tc := range map[string]struct {
		state            api.RolloutState
		ask              ask
		stall            string
		request, refusal string
	}{
		"approve the waiting stage":      {state: at("prod"), ask: approve("", ""), request: "b/prod"},
		"approve ahead by name":          {state: at("canary"), ask: approve("prod", "b"), request: "b/prod"},
		"approve ahead by accident":      {state: at("canary"), ask: approve("", ""), refusal: "--stage prod"},
		"approve an automatic stage":     {state: at("canary"), ask: approve("canary", ""), refusal: "use prod"},
		"approve another revision":       {state: at("prod"), ask: approve("", "a"), refusal: "is at revision b"},
		"approve twice":                  {state: at("prod", "prod"), ask: approve("", ""), refusal: "no further approval"},
		"approve what is rolled out":     {state: done, ask: approve("", ""), refusal: "already rolled out"},
		"approve what is blocked":        {state: back, ask: approve("", ""), refusal: "rollout retry web"},
		"retry what is blocked":          {state: back, ask: Retry, request: "b"},
		"retry what is not":              {state: done, ask: Retry, refusal: "not blocked"},
		"retry with an invalid spec":     {state: back, ask: Retry, stall: api.ReasonInvalidSpec, refusal: "until this is fixed"},
		"undo in mid-rollout":            {state: at("prod"), ask: undo(""), request: "b/a"},
		"undo past a failed revision":    {state: done, ask: undo(""), request: "b/a"},
		"undo twice":                     {state: back, ask: undo(""), refusal: "--to-revision"},
		"undo to the spec's revision":    {state: done, ask: undo("b"), refusal: "in the spec"},
		"undo to an unknown revision":    {state: done, ask: undo("x"), refusal: `no revision "x"`},
		"undo as a way round the stages": {state: done, ask: undo("failed"), refusal: "never passed the stages"},
	} {
		t.Run(name, func(t *testing.T) {
			g, bar := NewWithT(t), &api.Bar{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
			bar.Spec.Rollout = &api.Rollout{Stages: []api.Stage{{Name: "canary"}, {Name: "prod", Approval: api.ApprovalManual}}}
			bar.Status.Rollout.RolloutState = tc.state
			bar.Status.Conditions = []metav1.Condition{{Type: api.ConditionStalled, Reason: tc.stall}}
			steering, err := tc.ask(bar)
			if tc.refusal != "" {
				g.Expect(err).To(MatchError(ContainSubstring(tc.refusal)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(steering.request.String()).To(Equal(tc.request))
		})
	}
}

// idleHub takes every write, and has no controller to act on any.
type idleHub struct{ client.Client }

func (idleHub) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return nil
}

func (idleHub) Create(context.Context, client.Object, ...client.CreateOption) error { return nil }

func (idleHub) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return nil
}

func TestARequestThatTheHubHasNotTakenIsNoSuccess(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, _, err := (&Steering{annotation: api.AnnotationRetry}).Send(ctx, idleHub{}, client.ObjectKey{Name: "web"})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("has not acted yet, and still may")))
}

// rotatingHub begins another resend just before each write.
type rotatingHub struct {
	idleHub
	bar     *api.Bar
	patches []string
}

func (h *rotatingHub) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	h.bar.DeepCopyInto(into.(*api.Bar))
	return nil
}

func (h *rotatingHub) Patch(_ context.Context, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
	data, _ := patch.Data(obj)
	h.patches = append(h.patches, string(data))
	h.bar.Status.Rollout.Serial++
	return apierrors.NewConflict(schema.GroupResource{}, "web", nil)
}

func TestAnApprovalIsForOneResend(t *testing.T) {
	g, bar := NewWithT(t), &api.Bar{ObjectMeta: metav1.ObjectMeta{Name: "web", ResourceVersion: "7"}}
	bar.Spec.Rollout = &api.Rollout{Stages: []api.Stage{{Name: "prod", Approval: api.ApprovalManual}}}
	bar.Status.Rollout.RolloutState = api.RolloutState{
		SpecRevision: "a", Revision: "a", LastGoodRevision: "a", Stage: "prod", Serial: 3, Resend: &api.Resend{},
	}
	steering, err := Approve(bar, "", "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(steering.outcome(&api.RolloutState{Revision: "a", ApprovedStages: []string{"prod"}})).
		To(Equal("Approved resend 3 of revision a for stage prod."))

	hub := &rotatingHub{bar: bar.DeepCopy()}
	_, _, err = steering.Send(t.Context(), hub, client.ObjectKey{Name: "web"})
	g.Expect(err).To(MatchError(ContainSubstring("serial 4, not 3")))
	steering.AtSerial(2)
	_, _, err = steering.Send(t.Context(), hub, client.ObjectKey{Name: "web"})
	g.Expect(err).To(MatchError(ContainSubstring("serial 4, not 2")))
	g.Expect(hub.patches).To(ConsistOf(ContainSubstring(`"resourceVersion":"7"`)))
}
