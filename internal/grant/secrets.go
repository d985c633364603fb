package grant

import (
	"context"
	"errors"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Secrets travel only if the BarGrant says so and a RoleBinding lets the hub controller read them.

var (
	readerRole = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: api.SecretReaderRole}
	hubAccount = rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: "barkeep-system", Name: "barkeep-hub"}
)

// readReader reads the RoleBinding and looks for its role. Someone who only gives levels may see neither.
func (s *State) readReader(ctx context.Context, hub client.Reader, namespace string) error {
	binding := &rbacv1.RoleBinding{}
	switch err := hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: api.SecretReaderRole}, binding); {
	case err == nil:
		s.Reader = binding
	case apierrors.IsForbidden(err):
		s.ReaderHidden = true
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("reading RoleBinding %s/%s: %w", namespace, api.SecretReaderRole, err)
	}
	err := hub.Get(ctx, client.ObjectKey{Name: api.SecretReaderRole}, &rbacv1.ClusterRole{})
	s.LacksReaderRole = apierrors.IsNotFound(err)
	if err != nil && !s.LacksReaderRole && !apierrors.IsForbidden(err) {
		return fmt.Errorf("reading ClusterRole %s: %w", api.SecretReaderRole, err)
	}
	return nil
}

// bindsReader reports whether the namespace has the RoleBinding, and not a namesake for another role.
func (s *State) bindsReader() bool { return s.Reader != nil && s.Reader.RoleRef == readerRole }

// letsHubRead reports whether that RoleBinding names the hub controller.
func (s *State) letsHubRead() bool {
	return s.bindsReader() && slices.Contains(s.Reader.Subjects, hubAccount)
}

// sendsSecrets reports whether the namespace's Secrets travel after the change, as far as can be seen.
func (c *Change) sendsSecrets() bool { return c.secrets && (c.bindsReader || c.before.ReaderHidden) }

func (c *Change) giveSecrets(r Request) error {
	switch s := c.before; {
	case !r.Secrets:
	case s.LacksReaderRole:
		return errors.New("this hub cannot send Secrets, since it has no ClusterRole " + api.SecretReaderRole +
			": upgrade it with `barkeep install`, or with its chart")
	case s.Reader != nil && !s.bindsReader():
		return fmt.Errorf("RoleBinding %s is for another role, which cannot be changed: "+
			"run `kubectl delete rolebinding %[1]s --namespace %s`, and grant again", api.SecretReaderRole, c.name)
	case s.Reader != nil && s.Reader.DeletionTimestamp != nil:
		return fmt.Errorf("RoleBinding %s is being deleted: wait until it is gone", api.SecretReaderRole)
	default:
		c.secrets, c.bindsReader = true, true
	}
	return nil
}

// noteSecretsGiven says what a namespace with Secrets gives away, even if an earlier grant gave them:
// this one may send them to more clusters.
func (c *Change) noteSecretsGiven() {
	switch {
	case c.sendsSecrets():
		c.note("The hub controller may read every Secret in %s, and sends those that are labelled %s=true. "+
			"Whoever can edit Bars there can have those sent to any cluster of %s, and read them from a pod. "+
			"So can the administrators of those clusters.",
			c.name, api.LabelSync, text.Names(sets.List(sets.New(c.before.Bound...).Insert(c.sets...))))
	case c.secrets:
		c.note("No Secret of %s travels, since the RoleBinding %s is missing or altered. "+
			"To mend it, run `barkeep grant %[1]s --secrets`.", c.name, api.SecretReaderRole)
	}
}

// takeSecrets ends the grant of Secrets if the request names them, or names nothing at all.
func (c *Change) takeSecrets(r Request) {
	if !r.Secrets && !r.namesNoRight() {
		if c.secrets && r.PodSecurity == "" {
			c.note("The Secrets of %s still travel to every bound set. To end that, run `barkeep revoke %[1]s --secrets`.", c.name)
		}
		return
	}
	granted := c.secrets
	c.dropsReader = c.before.bindsReader() || c.before.ReaderHidden && (granted || r.Secrets)
	c.secrets, c.bindsReader = false, false
	switch {
	case granted:
		c.note("No Secret of %s is sent any more, to any set, and a Bar that lists one in spec.secrets stalls. "+
			"Clusters keep the values that they have, so change those at their issuer if they must stop working. "+
			"`barkeep secrets --namespace %[1]s` says where they are.", c.name)
	case r.Secrets:
		c.note("%s had no grant of Secrets.", c.name)
	}
}

func (c *Change) reader() *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kindRoleBinding},
		ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: api.SecretReaderRole},
		RoleRef:    readerRole,
		Subjects:   []rbacv1.Subject{hubAccount},
	}
}
