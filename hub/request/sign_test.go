package request

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// refusingHub forbids every patch for a cause. It tells the user's name unless that is empty.
type refusingHub struct {
	idleHub
	user, cause, patch string
}

func (h *refusingHub) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	if h.user == "" {
		return apierrors.NewServiceUnavailable("not now")
	}
	obj.(*authenticationv1.SelfSubjectReview).Status.UserInfo.Username = h.user
	return nil
}

func (h *refusingHub) Patch(_ context.Context, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
	data, _ := patch.Data(obj)
	h.patch = string(data)
	return apierrors.NewForbidden(schema.GroupResource{Resource: "bars"}, "web", errors.New(h.cause))
}

func TestARequestBearsItsUsersNameOrNoneAndARefusalNamesItsRemedy(t *testing.T) {
	const policy = "ValidatingAdmissionPolicy 'barkeep-protect' with binding 'barkeep-protect.shop' denied request: ask an approver"
	for name, tc := range map[string]struct{ user, cause, signed, message string }{
		"the policy":     {"ada", policy, `"ada"`, "^ask an approver$"},
		"no name":        {"", policy, "null", "^ask an approver; .*kubectl auth whoami"},
		"no role":        {"ada", `User "ada" cannot patch resource "bars"`, `"ada"`, "ask for the role barkeep-edit"},
		"another policy": {"ada", "ValidatingAdmissionPolicy 'own' with binding 'own' denied request: no", `"ada"`, "^setting .*'own'"},
	} {
		t.Run(name, func(t *testing.T) {
			g, hub := NewWithT(t), &refusingHub{user: tc.user, cause: tc.cause}
			_, _, err := (&Steering{annotation: api.AnnotationRetry}).Send(t.Context(), hub, client.ObjectKey{Name: "web"})
			g.Expect(err).To(MatchError(MatchRegexp(tc.message)))
			g.Expect(hub.patch).To(And(ContainSubstring(`"barkeep.dev/requested-by":`+tc.signed), ContainSubstring(api.AnnotationRetry)))
		})
	}
}
