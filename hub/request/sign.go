package request

import (
	"context"
	"errors"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/internal/protection"
)

// signature returns the value of barkeep.dev/requested-by for a merge patch: the name by which the API server
// knows the user. If it will not tell, the value is nil, which removes the name of whoever asked before.
func signature(ctx context.Context, c client.Writer) any {
	review := &authenticationv1.SelfSubjectReview{}
	if err := c.Create(ctx, review); err != nil || review.Status.UserInfo.Username == "" {
		return nil
	}
	return review.Status.UserInfo.Username
}

// explain words the failure to set an annotation. signed says whether the user's name went with it.
func explain(err error, annotation string, signed bool) error {
	switch denial, denied := protection.Denial(err); {
	case denied && !signed:
		return fmt.Errorf("%s; the hub did not tell your name, so check that `kubectl auth whoami` works", denial)
	case denied:
		return errors.New(denial)
	case apierrors.IsForbidden(err) && !strings.Contains(err.Error(), " denied "): // No role helps against a policy or a webhook.
		return fmt.Errorf("you may not change this Bar: ask for the role barkeep-edit: %w", err)
	}
	return fmt.Errorf("setting %s: %w", annotation, err)
}
