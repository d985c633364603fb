package grant

import (
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/barkeep-dev/barkeep/internal/protection"
)

const kindPolicyBinding = "ValidatingAdmissionPolicyBinding"

var protect = Request{Namespace: "shop", Protect: true}

// protected returns a hub on which shop has the level Namespace on prod, Secrets and protection.
func protected() *State {
	s := withSecrets()
	s.Grant.Spec.Protect, s.Protection.Binding = true, protection.Binding("shop")
	return s
}

func TestProtectionAloneWidensNoTenant(t *testing.T) {
	for name, tc := range map[string]struct {
		state *State
		want  []SetResult
	}{
		"no set is bound": {tenant(nil, ""), []SetResult{}},
		"no hub":          {Unseen(protect), []SetResult{}},
		"one is":          {tenant(levels{"prod": namespace}, ""), []SetResult{{"prod", namespace, true, []string{"b"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			c, err := Give(protect, tc.state)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(c.Result()).To(And(HaveField("ClusterSets", tc.want), HaveField("Protected", true), HaveField("Secrets", false)))
			g.Expect(kindsOf(c)[:3]).To(Equal([]string{"Namespace", kindPolicyBinding, "BarGrant"}))
			g.Expect(kindsOf(c)[3:]).To(HaveLen(len(tc.want)))
		})
	}
}

func TestOnlyAGrantOfProtectionMendsItsBindingAndNeedsThePolicy(t *testing.T) {
	g, s := NewWithT(t), protected()
	s.Protection.Binding.Spec.ValidationActions = []admissionv1.ValidationAction{admissionv1.Warn}
	c, err := Give(on(""), s)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.Result().Protected).To(BeFalse())
	g.Expect(kindsOf(c)).NotTo(ContainElement(kindPolicyBinding))
	g.Expect(c.Notes()).To(ContainElement(ContainSubstring("run `barkeep grant shop --protect`")))

	c, err = Give(protect, s)
	g.Expect(err).NotTo(HaveOccurred())
	_, updated := c.update(protection.Binding("shop"))
	g.Expect(updated).To(Equal(protection.Binding("shop")))

	s.Protection = Protection{LacksPolicy: true}
	g.Expect(Give(protect, s)).Error().To(MatchError(ContainSubstring("upgrade it with `barkeep install`")))
	s.Protection = Protection{Unserved: true}
	g.Expect(Give(protect, s)).Error().To(MatchError(ContainSubstring("Kubernetes 1.30")))
	g.Expect(Give(on(""), s)).Error().NotTo(HaveOccurred())
}

func TestProtectionEndsOnlyWhenItIsNamed(t *testing.T) {
	g := NewWithT(t)
	for _, r := range []Request{{}, {Secrets: true}, {Level: namespace}, {Sets: []string{"prod"}}, {PodSecurity: "baseline"}} {
		r.Namespace = "shop"
		for _, plan := range []planner{Give, Take} {
			c, err := plan(r, protected())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(c.grant().Spec.Protect).To(BeTrue(), "%+v", r)
			g.Expect(c.dropsPolicy).To(BeFalse(), "%+v", r)
			g.Expect(kindsOf(c)).To(ContainElement(kindPolicyBinding), "%+v", r)
		}
	}

	_, err := Take(Request{Namespace: "shop", Protect: true, Sets: []string{"prod"}}, protected())
	g.Expect(err).To(MatchError(ContainSubstring("whole namespace")))

	c, err := Take(protect, protected())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.grant().Spec).To(Equal(withSecrets().Grant.Spec))
	g.Expect(c.dropped()).To(ConsistOf(protection.Binding("shop")))
	g.Expect(c.ExportNotes()).To(ContainElement(HavePrefix("Also delete " + kindPolicyBinding)))

	c, err = Take(protect, &State{Protection: protected().Protection})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.Objects()).To(BeEmpty())
	g.Expect(c.dropped()).To(HaveLen(1), "a binding outlives its tenant")
}
