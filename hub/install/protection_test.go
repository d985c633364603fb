package install

import (
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// servingHub only tells which kinds it serves.
type servingHub struct {
	client.Client
	kinds meta.RESTMapper
}

func (h servingHub) RESTMapper() meta.RESTMapper { return h.kinds }

func TestAHubWithoutAdmissionPoliciesGetsAllTheRest(t *testing.T) {
	g, kinds := NewWithT(t), meta.NewDefaultRESTMapper(nil)
	kinds.Add(schema.GroupVersionKind{Group: admissionv1.GroupName, Version: "v1beta1", Kind: kindPolicy}, meta.RESTScopeRoot)
	var said []string
	h := &Hub{Client: servingHub{kinds: kinds}, Progress: func(line string) { said = append(said, line) }}
	b, err := NewBundle(Options{})
	g.Expect(err).NotTo(HaveOccurred())
	policies, rest := split(b.Objects, kindPolicy)
	g.Expect(policies).To(HaveLen(1))
	g.Expect(h.withoutUnserved(b.Objects)).To(Equal(rest))

	kinds.Add(admissionv1.SchemeGroupVersion.WithKind(kindPolicy), meta.RESTScopeRoot)
	g.Expect(h.withoutUnserved(b.Objects)).To(Equal(b.Objects))
	g.Expect(said).To(ConsistOf(ContainSubstring("`barkeep grant --protect` will not work")))
}
