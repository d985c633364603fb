package action

import (
	"context"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
)

var (
	web          = client.ObjectKey{Namespace: "shop", Name: "web"}
	older, newer = render.NewRevision(&api.BarSpec{Image: "nginx:1.27"}, nil), render.NewRevision(&api.BarSpec{Image: "nginx:1.28"}, nil)
)

// oneBar is a hub with a Bar and its history, and no controller.
type oneBar struct {
	client.Client
	bar           api.Bar
	historyHidden bool
	patches       []string
}

// waiting returns a hub on which the newer revision waits for the approval of prod, and c1 is pinned.
func waiting() *oneBar {
	h := &oneBar{}
	h.bar.ObjectMeta = metav1.ObjectMeta{Namespace: web.Namespace, Name: web.Name, UID: "first"}
	h.bar.Annotations = map[string]string{api.AnnotationPin: "[{cluster: c1, reason: count}]"}
	h.bar.Spec.Rollout = &api.Rollout{Stages: []api.Stage{
		{Name: "prod", Approval: api.ApprovalManual}, {Name: "rest", Approval: api.ApprovalManual},
	}}
	h.bar.Status.Clusters = &api.ClusterCounts{Total: 3, Pinned: 1}
	h.bar.Status.Rollout = api.RolloutStatus{
		RolloutState: api.RolloutState{SpecRevision: newer.Hash(), Revision: newer.Hash(), LastGoodRevision: older.Hash(), Stage: "prod"},
		Stages:       []api.StageStatus{{Name: "prod", Total: 2}, {Name: "rest", Total: 1}},
	}
	return h
}

func (h *oneBar) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	h.bar.DeepCopyInto(into.(*api.Bar))
	return nil
}

func (h *oneBar) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	if h.historyHidden {
		return apierrors.NewForbidden(schema.GroupResource{}, "", nil)
	}
	list := into.(*appsv1.ControllerRevisionList)
	for i, r := range []*render.Revision{older, newer} {
		list.Items = append(list.Items, appsv1.ControllerRevision{
			ObjectMeta: metav1.ObjectMeta{Name: "bar.web." + r.Hash()}, Data: runtime.RawExtension{Raw: r.Encode()}, Revision: int64(i),
		})
	}
	return nil
}

func (h *oneBar) Patch(_ context.Context, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
	data, err := patch.Data(obj)
	h.patches = append(h.patches, string(data))
	return err
}

func undone(h *oneBar) {
	h.bar.Status.Rollout.RolloutState = api.RolloutState{
		SpecRevision: newer.Hash(), BlockedRevision: newer.Hash(), Revision: older.Hash(), LastGoodRevision: older.Hash(),
	}
}

func suspended(h *oneBar) {
	h.bar.Spec.Suspend = true
	h.bar.Status.Rollout.Revision = older.Hash()
}

func TestAPreviewSaysWhatWouldChangeOrWhyNothingWould(t *testing.T) {
	far := time.Date(2999, 1, 2, 3, 4, 0, 0, time.UTC)
	for name, tc := range map[string]struct {
		order         Order
		state         func(*oneBar)
		says, refusal string
	}{
		"approve": {order: Order{Action: "approve"}, says: "Approve revision NEWER for stage prod.*2 clusters.*nginx:1.28"},
		"approve unread": {
			order: Order{Action: "approve"}, state: func(h *oneBar) { h.historyHidden = true }, says: "2 clusters.*cannot be read with your rights",
		},
		"approve a resend": {
			order: Order{Action: "approve"}, state: func(h *oneBar) { h.bar.Status.Rollout.Resend = &api.Resend{} }, says: "resend.*revision stays",
		},
		"undo":    {order: Order{Action: "undo"}, says: "Undo to revision OLDER.*3 clusters.*nginx:1.27.*pinned cluster.*NEWER is blocked"},
		"retry":   {order: Order{Action: "retry"}, state: undone, says: "Retry revision NEWER.*approvals again.*nginx:1.28"},
		"suspend": {order: Order{Action: "suspend"}, says: "no change to its 3 clusters.*GitOps"},
		"resume":  {order: Order{Action: "resume"}, state: suspended, says: "3 clusters again.*nginx:1.28"},
		"pin":     {order: Order{Action: "pin", Cluster: "c2", Reason: "why", Until: far}, says: "Pin cluster c2.*until 2999-01-02T03:04"},
		"unpin":   {order: Order{Action: "unpin", Cluster: "c1"}, says: "Unpin cluster c1.*revision NEWER"},
		"suspend while the hub controller is behind": {
			order: Order{Action: "suspend"}, state: func(h *oneBar) { h.bar.Generation++ }, says: "Suspend",
		},

		"no action":                 {order: Order{Action: "delete"}, refusal: "use approve"},
		"approve what is blocked":   {order: Order{Action: "approve"}, state: undone, refusal: "retry"},
		"retry what is not blocked": {order: Order{Action: "retry"}, refusal: "not blocked"},
		"undo to nothing":           {order: Order{Action: "undo", Revision: "x"}, refusal: `no revision "x"`},
		"suspend twice":             {order: Order{Action: "suspend"}, state: suspended, refusal: "already"},
		"resume what runs":          {order: Order{Action: "resume"}, refusal: "not suspended"},
		"pin for no reason":         {order: Order{Action: "pin", Cluster: "c2"}, refusal: "say why"},
		"unpin what is not pinned":  {order: Order{Action: "unpin", Cluster: "c2"}, refusal: "not pinned"},
	} {
		t.Run(name, func(t *testing.T) {
			g, hub := NewWithT(t), waiting()
			if tc.state != nil {
				tc.state(hub)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			plan, err := Preview(ctx, hub, web, tc.order)
			g.Expect(hub.patches).To(BeEmpty())
			if tc.refusal != "" {
				g.Expect(err).To(MatchError(ContainSubstring(tc.refusal)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			want := strings.NewReplacer("OLDER", older.Hash(), "NEWER", newer.Hash()).Replace(tc.says)
			g.Expect(plan.Title + " " + strings.Join(plan.Changes, " ")).To(MatchRegexp(want))
		})
	}
}

func TestNothingIsDoneToABarThatHasMoved(t *testing.T) {
	for name, move := range map[string]func(*api.Bar){
		"made again":       func(bar *api.Bar) { bar.UID = "second" },
		"another revision": func(bar *api.Bar) { bar.Status.Rollout.SpecRevision, bar.Status.Rollout.Revision = "next", "next" },
		"another resend":   func(bar *api.Bar) { bar.Status.Rollout.Serial++ },
	} {
		for _, order := range []Order{{Action: "approve"}, {Action: "undo"}, {Action: "suspend"}, {Action: "unpin", Cluster: "c1"}} {
			t.Run(name+"/"+order.Action, func(t *testing.T) {
				g, hub := NewWithT(t), waiting()
				plan, err := Preview(t.Context(), hub, web, order)
				g.Expect(err).NotTo(HaveOccurred())
				order.Seen = plan.Seen
				move(&hub.bar)
				g.Expect(Do(t.Context(), hub, web, order)).Error().To(MatchError(ErrMoved))
				g.Expect(hub.patches).To(BeEmpty())
			})
		}
	}
}

func TestAnOrderNeedsItsOwnPreview(t *testing.T) {
	g, hub := NewWithT(t), waiting()
	plan, err := Preview(t.Context(), hub, web, Order{Action: "suspend"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(Do(t.Context(), hub, web, Order{Action: "suspend"})).Error().To(MatchError(ErrMoved))
	g.Expect(Do(t.Context(), hub, web, Order{Action: "approve", Seen: plan.Seen})).Error().To(MatchError(ErrMoved))

	t.Log("The next stage takes a new approval, but does not keep anyone from the brake")
	approval, err := Preview(t.Context(), hub, web, Order{Action: "approve"})
	g.Expect(err).NotTo(HaveOccurred())
	hub.bar.Status.Rollout.Stage, hub.bar.Status.Rollout.ApprovedStages = "rest", []string{"prod"}
	g.Expect(Do(t.Context(), hub, web, Order{Action: "approve", Seen: approval.Seen})).Error().To(MatchError(ErrMoved))
	g.Expect(Do(t.Context(), hub, web, Order{Action: "suspend", Seen: plan.Seen})).To(Equal("The Bar is suspended."))
	g.Expect(hub.patches).To(ConsistOf(MatchJSON(`{"metadata": {"uid": "first"}, "spec": {"suspend": true}}`)))
}

func TestTheApprovalOfAFirstRevisionNamesItsImages(t *testing.T) {
	h := waiting()
	h.bar.Status.Rollout.LastGoodRevision = ""
	NewWithT(t).Expect(Preview(t.Context(), h, web, Order{Action: "approve"})).
		To(HaveField("Changes", ContainElement("Images: nginx:1.28.")))
}
