package grant

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/protection"
)

// Change is a tenant as a command leaves it.
type Change struct {
	before *State
	name   string
	// levels has the BarGrant's entries.
	levels      map[string]api.GrantLevel
	podSecurity string
	// secrets is the BarGrant's field. bindsReader is true if the RoleBinding that goes with it is to
	// be in order, and dropsReader if it is to be deleted.
	secrets, bindsReader, dropsReader bool
	// protect, bindsPolicy and dropsPolicy are the same for the protection and its binding. awaitsPolicy is
	// true if the command asks for it, and so waits until it is in force.
	protect, bindsPolicy, dropsPolicy, awaitsPolicy bool
	// sets are those that the command is about.
	sets []string
	// makes is true for a grant, which creates what is missing and binds its sets.
	makes bool
	// taken is the least level that a revocation takes away.
	taken    api.GrantLevel
	bindings []PlacedBinding
	notes    []string
}

func newChange(namespace string, s *State) *Change {
	c := &Change{before: s, name: namespace, levels: map[string]api.GrantLevel{}, bindsReader: s.letsHubRead()}
	c.bindsPolicy = s.Protection.binds(namespace)
	if s.Grant != nil {
		c.secrets, c.protect = s.Grant.Spec.Secrets, s.Grant.Spec.Protect
		for _, set := range s.Grant.Spec.ClusterSets {
			c.levels[set.Name] = set.Level
		}
	}
	if s.Namespace != nil {
		c.podSecurity = s.Namespace.Labels[kinds.PodSecurityLabel]
	}
	return c
}

func (c *Change) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// Notes are what an administrator should weigh, each a few sentences.
func (c *Change) Notes() []string { return c.notes }

// ExportNotes are Notes for a change that is printed and not written, where a deletion cannot be shown.
func (c *Change) ExportNotes() []string {
	notes := slices.Clone(c.notes)
	if c.dropsReader {
		notes = append(notes, fmt.Sprintf("Also delete RoleBinding %s in namespace %s, "+
			"by which the hub controller can still read its Secrets.", api.SecretReaderRole, c.name))
	}
	if c.dropsPolicy {
		notes = append(notes, fmt.Sprintf("Also delete ValidatingAdmissionPolicyBinding %s, "+
			"by which the API server still asks for approvers.", api.ProtectionBinding(c.name)))
	}
	return notes
}

// bound reports whether a set is bound to the namespace after the change.
func (c *Change) bound(set string) bool {
	return slices.Contains(c.before.Bound, set) || c.makes && slices.Contains(c.sets, set)
}

// Objects returns the tenant's objects as manifests, in the order in which they are written. The BarGrant
// comes before the sets' bindings, so that no Bar reaches a cluster ahead of its level. It comes after the
// RoleBinding, so that the hub is not refused the Secrets that it has been granted, and after the policy's
// binding, so that the hub takes no name for verified that was not.
func (c *Change) Objects() []client.Object {
	var objects []client.Object
	if c.makes || c.before.Namespace != nil {
		objects = append(objects, c.namespace())
	}
	if c.secrets && c.bindsReader {
		objects = append(objects, c.reader())
	}
	if c.protect && c.bindsPolicy {
		objects = append(objects, protection.Binding(c.name))
	}
	if c.makes || c.before.Grant != nil {
		objects = append(objects, c.grant())
	}
	if !c.makes {
		return objects
	}
	binding := metav1.TypeMeta{APIVersion: clusterv1beta2.GroupName + "/v1beta2", Kind: "ManagedClusterSetBinding"}
	for _, set := range c.sets {
		objects = append(objects, &clusterv1beta2.ManagedClusterSetBinding{
			TypeMeta:   binding,
			ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: set},
			Spec:       clusterv1beta2.ManagedClusterSetBindingSpec{ClusterSet: set},
		})
	}
	return objects
}

func (c *Change) namespace() *corev1.Namespace {
	namespace := &corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: kinds.Namespace},
		ObjectMeta: metav1.ObjectMeta{Name: c.name},
	}
	if c.podSecurity != "" {
		namespace.Labels = map[string]string{kinds.PodSecurityLabel: c.podSecurity}
	}
	return namespace
}

func (c *Change) grant() *api.BarGrant {
	grant := &api.BarGrant{
		TypeMeta:   metav1.TypeMeta{APIVersion: api.GroupVersion.String(), Kind: "BarGrant"},
		ObjectMeta: metav1.ObjectMeta{Name: c.name},
		Spec:       api.BarGrantSpec{Secrets: c.secrets, Protect: c.protect},
	}
	for _, name := range sorted(c.levels) {
		grant.Spec.ClusterSets = append(grant.Spec.ClusterSets, api.SetGrant{Name: name, Level: c.levels[name]})
	}
	return grant
}

// Write makes the change, and tells progress of each object. It fails with Conflict or AlreadyExists if an
// object has changed since it was read, so that two commands at once lose nothing of each other's.
func (c *Change) Write(ctx context.Context, hub client.Client, progress func(line string)) error {
	for _, obj := range c.Objects() {
		name := nameOf(obj)
		old, updated := c.update(obj)
		var err error
		outcome := "unchanged"
		switch {
		case old == nil:
			outcome, err = "created", hub.Create(ctx, obj)
		case !equality.Semantic.DeepEqual(old, updated):
			patch := client.MergeFromWithOptions(old, client.MergeFromWithOptimisticLock{})
			outcome, err = "configured", hub.Patch(ctx, updated, patch)
		}
		if err != nil {
			return fmt.Errorf("writing %s: %w", name, err)
		}
		progress(name + " " + outcome)
		if _, binds := obj.(*admissionv1.ValidatingAdmissionPolicyBinding); binds && c.awaitsPolicy {
			if err := c.awaitEnforcement(ctx, hub); err != nil {
				return err
			}
		}
	}
	for _, obj := range c.dropped() {
		name := nameOf(obj)
		if err := hub.Delete(ctx, obj); err == nil {
			progress(name + " deleted")
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting %s: %w", name, err)
		}
	}
	return nil
}

func nameOf(obj client.Object) string {
	return strings.ToLower(obj.GetObjectKind().GroupVersionKind().Kind) + "/" + obj.GetName()
}

// dropped returns the objects that the change deletes, once the BarGrant no longer counts on them.
func (c *Change) dropped() []client.Object {
	var objects []client.Object
	if c.dropsReader {
		objects = append(objects, c.reader())
	}
	if c.dropsPolicy {
		objects = append(objects, protection.Binding(c.name))
	}
	return objects
}

// update returns the stored object, and a copy with what a manifest says. Both are nil if there is none.
func (c *Change) update(manifest client.Object) (old, updated client.Object) {
	switch want := manifest.(type) {
	case *corev1.Namespace:
		if c.before.Namespace != nil {
			namespace := c.before.Namespace.DeepCopy()
			for key, value := range want.Labels {
				metav1.SetMetaDataLabel(&namespace.ObjectMeta, key, value)
			}
			return c.before.Namespace, namespace
		}
	case *api.BarGrant:
		if c.before.Grant != nil {
			// The entries keep their places, so that the same command changes nothing of a written file.
			grant := c.before.Grant.DeepCopy()
			grant.Spec.Secrets, grant.Spec.Protect = want.Spec.Secrets, want.Spec.Protect
			for _, set := range want.Spec.ClusterSets {
				i := slices.IndexFunc(grant.Spec.ClusterSets, func(s api.SetGrant) bool { return s.Name == set.Name })
				if i < 0 {
					grant.Spec.ClusterSets = append(grant.Spec.ClusterSets, set)
				} else {
					grant.Spec.ClusterSets[i] = set
				}
			}
			return c.before.Grant, grant
		}
	case *rbacv1.RoleBinding:
		if c.before.Reader != nil {
			binding := c.before.Reader.DeepCopy()
			if !c.before.letsHubRead() {
				binding.Subjects = append(binding.Subjects, hubAccount)
			}
			return c.before.Reader, binding
		}
	case *admissionv1.ValidatingAdmissionPolicyBinding:
		if p := &c.before.Protection; p.Binding != nil {
			binding := p.Binding.DeepCopy()
			if !p.binds(c.name) {
				binding.Spec = want.Spec
			}
			return p.Binding, binding
		}
	case *clusterv1beta2.ManagedClusterSetBinding:
		if slices.Contains(c.before.Bound, want.Name) {
			return want, want
		}
	}
	return nil, nil
}
