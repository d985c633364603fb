package protection

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Denial returns the policy's own words, if an error is its refusal. The API server names a policy only in its text.
func Denial(err error) (message string, denied bool) {
	if !apierrors.IsForbidden(err) {
		return "", false
	}
	by, message, found := strings.Cut(err.Error(), " denied request: ")
	if !found || !strings.Contains(by, "ValidatingAdmissionPolicy '"+api.ProtectionPolicy+"'") {
		return "", false
	}
	return message, true
}
