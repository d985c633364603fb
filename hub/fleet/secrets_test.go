package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/envelope"
)

func (s *stage) putSecret(version string) {
	s.secrets = delivery.Secrets{Access: delivery.AccessGranted, Sources: map[string]*envelope.Source{"db": {Version: version}}}
}

// withSecret returns a stage whose 40 clusters have the first value of the Secret db.
func withSecret(t *testing.T) *stage {
	s := newStage(t)
	s.each(0, 60, func(c *targets.Cluster) { c.Keys = []api.AgentKey{{ID: c.Name}} })
	s.putSecret("v1")
	s.edit("secrets: [{name: db}]")
	s.reconcile(true)
	s.reconcile(true)
	s.Expect(s.bar.Status.Compliant).To(Equal(api.Compliant))
	return s
}

// copyGroups returns the state, reason and count of each group of the Bar's one Secret.
func copyGroups(in *Input) (groups []string) {
	for _, g := range Build(in).SecretReport("db").Secrets[0].Groups {
		groups = append(groups, fmt.Sprint(g.State, " ", g.Reason, " ", g.Count))
	}
	return groups
}

func TestAClusterThatWaitsForAValueIsNotCurrent(t *testing.T) {
	for name, tc := range map[string]struct {
		change  func(*stage)
		want    []string
		lagging int32
	}{
		"suspended": {func(s *stage) { s.edit("suspend: true") }, []string{"Outdated Waiting 40"}, 40},
		"staged": {func(s *stage) {
			s.edit("rollout: {maxConcurrent: 3}")
			s.reconcile(true)
		}, []string{"Outdated Waiting 37", "Sent Progressing 3"}, 40},
		"silent": {func(s *stage) {
			s.each(0, 15, func(c *targets.Cluster) { c.Connected, c.Reason = false, api.ReasonAgentSilent })
			s.putSecret("v2")
			s.reconcile(true)
		}, []string{"Outdated AgentSilent 15", "Current  25"}, 15},
	} {
		t.Run(name, func(t *testing.T) {
			s := withSecret(t)
			s.Expect(copyGroups(s.input())).To(Equal([]string{"Current  40"}))
			tc.change(s)
			s.putSecret("v2")
			s.reconcile(false)
			b := Build(s.input()).Bars[0]
			for _, want := range s.plan.Summary().Rows {
				got := b.Row(want.Cluster)
				s.Expect([]any{got.Compliance, got.Reason, got.Message}).
					To(Equal([]any{want.Compliance, want.Reason, want.Message}), want.Cluster)
			}
			s.Expect(copyGroups(s.input())).To(Equal(tc.want))
			s.Expect([]int32{b.SecretLaggards(), b.Secrets[0].Lagging}).To(HaveEach(tc.lagging))
		})
	}
}

func TestARolloutNamesTheSecretThatItBrings(t *testing.T) {
	s := withSecret(t)
	s.edit("rollout: {maxConcurrent: 3}")
	s.reconcile(true)
	s.Expect(Build(s.input()).Bars[0].Rollout.NewValues).To(BeEmpty())
	s.putSecret("v2")
	s.reconcile(true)
	s.Expect(Build(s.input()).Bars[0].Rollout).To(And(
		HaveField("NewValues", ConsistOf("db")), HaveField("Resend", BeNumerically(">", 0))))

	t.Log("A tenant has the counts, and ten names.")
	in := s.input()
	in.Works, in.Gaps = nil, []Gap{{Part: PartRows}}
	s.Expect(copyGroups(in)).To(Equal([]string{"Lagging  27", "Lagging RollingOut 10", "Current  3"}))

	in = s.input()
	in.Lost = errors.New("no connection")
	s.Expect(copyGroups(in)).To(ContainElement("Unknown  3"))
}

func TestASecretThatCannotBeSentIsShownWithTheFix(t *testing.T) {
	s := withSecret(t)
	s.secrets = delivery.Secrets{Access: delivery.AccessDenied}
	s.reconcile(true)
	s.Expect(copyGroups(s.input())).To(Equal([]string{"Kept SecretNotSent 40"}))
	s.bar.Spec.Secrets = append(s.bar.Spec.Secrets, api.SecretRef{Name: "tls"}) // No cluster has had it.
	report := Build(s.input()).SecretReport("")
	s.Expect(report.Secrets).To(And(HaveLen(2), HaveEach(HaveField("Unsent", true))))
	s.Expect(report.Obstacles).To(ConsistOf(HaveField("Message", ContainSubstring("barkeep grant shop --secrets"))))
	s.Expect(Build(s.input()).SecretReport("d").Obstacles).To(BeEmpty())
}

func TestAReaderKeepsNoCiphertext(t *testing.T) {
	w := &api.BarWork{Spec: api.WorkSpec{Secrets: []api.Envelope{{Ciphertext: []byte("sealed")}}}}
	NewWithT(t).Expect(json.Marshal(trim(w))).NotTo(ContainSubstring("ciphertext"))
}

func TestAStatusIsBehindASecretThatItHasNotSeen(t *testing.T) {
	secret := func(name, version string, age time.Duration) metav1.PartialObjectMetadata {
		edit := metav1.ManagedFieldsEntry{Time: new(metav1.NewTime(now.Add(-age)))}
		return metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Name: name, ResourceVersion: version, ManagedFields: []metav1.ManagedFieldsEntry{edit},
		}}
	}
	b, seen := &Bar{Secrets: []Secret{{Name: "db", observed: "7"}}}, secret("db", "7", 0)
	for name, tc := range map[string]struct {
		live   []metav1.PartialObjectMetadata
		behind bool
	}{
		"seen":          {[]metav1.PartialObjectMetadata{seen, secret("other", "1", time.Hour)}, false},
		"edited":        {[]metav1.PartialObjectMetadata{secret("db", "8", time.Hour)}, true},
		"deleted":       {nil, true},
		"just labelled": {[]metav1.PartialObjectMetadata{seen, secret("other", "9", time.Second)}, true},
	} {
		NewWithT(t).Expect(b.isBehind(tc.live, now, 3*time.Second)).To(Equal(tc.behind), name)
	}
}

func TestAClusterThatHasYetToReportIsNoRotation(t *testing.T) {
	s := withSecret(t)
	s.works["c00"].Status = api.WorkStatus{}
	s.reconcile(false)
	s.Expect(s.bar.Status.Secrets[0].Lagging).To(BeEquivalentTo(1))
	s.bar.Status.Rollout.LastGoodRevision = s.bar.Status.Rollout.Revision
	tenant := s.input()
	tenant.Works, tenant.Gaps = nil, []Gap{{Part: PartRows}}
	for _, in := range []*Input{s.input(), tenant} {
		snapshot := Build(in)
		progress := snapshot.Progress(&snapshot.Bars[0])
		s.Expect(progress.Rollout.NewValues).To(BeEmpty())
		s.Expect(progress.Awaited).To(BeEmpty())
	}
}

func TestALaggingCopySaysWhatHoldsIt(t *testing.T) {
	s := withSecret(t)
	s.edit("rollout: {stages: [{name: prod, approval: Manual, clusterSelector: {}}]}")
	s.reconcile(true)
	s.putSecret("v2")
	s.reconcile(true)
	s.works["c00"].Status.PendingSecrets = []api.PendingSecret{{SecretRef: api.SecretRef{Name: "db"}, Superseded: true}}
	s.Expect(copyGroups(s.input())).To(Equal([]string{"Outdated AwaitingApproval 39", "Superseded Superseded 1"}))

	s.bar.Status.Rollout.Resend.HaltedBecause = "it failed"
	s.reconcile(true)
	s.Expect(copyGroups(s.input())).To(ContainElement("Outdated Halted 39"))
}

func TestACopyWithNoEnvelopeIsListedWhileItIsKept(t *testing.T) {
	s, ref := newStage(t), api.SecretRef{Name: "db"}.ObjectRef()
	s.works["c00"].Status.Kept = []api.KeptObject{{ObjectRef: ref, Reason: api.KeptInUse}}
	s.Expect(copyGroups(s.input())).To(Equal([]string{"Left InUse 1"}))
	s.Expect(Build(s.input()).Bars[0].SecretLaggards()).To(BeZero())
	s.Expect(WhyObjectKept(ref, api.KeptInUse)).To(ContainSubstring("keeps its last value"))
}
