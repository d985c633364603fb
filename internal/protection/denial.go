package protection

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Denial returns the policy's own words, if an error is its refusal.
func Denial(err error) (message string, denied bool) { return DenialBy(api.ProtectionPolicy, err) }

// DenialBy is Denial for any admission policy. The API server names a policy only in its text.
func DenialBy(policy string, err error) (message string, denied bool) {
	if !apierrors.IsForbidden(err) {
		return "", false
	}
	by, message, found := strings.Cut(err.Error(), " denied request: ")
	if !found || !strings.Contains(by, "ValidatingAdmissionPolicy '"+policy+"'") {
		return "", false
	}
	return message, true
}
