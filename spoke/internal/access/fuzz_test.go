package access

import (
	"encoding/json"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/barkeep-dev/barkeep/internal/text"
)

// A value is not passed on, wherever in its refusal a server puts it.
func FuzzRedact(f *testing.F) {
	f.Add(`admission webhook "a.example" denied the request: `, "")
	f.Add(`data[`, "]: field is immutable")
	f.Add(`exceeded quota: `, `"`)
	const password = "Hunter2"
	f.Fuzz(func(t *testing.T, before, after string) {
		said := before + password + after
		err := redact(&apierrors.StatusError{ErrStatus: metav1.Status{
			Code: http.StatusForbidden, Message: said, Reason: metav1.StatusReason(said),
			Details: &metav1.StatusDetails{Name: said, Kind: said, Causes: []metav1.StatusCause{{Field: said, Message: said}}},
		}})
		g := NewWithT(t)
		g.Expect(json.Marshal(err)).To(And(ContainSubstring("403 Forbidden"), Not(ContainSubstring(password))))
		g.Expect(err.Error()).To(Equal(text.Line(err.Error())))
	})
}
