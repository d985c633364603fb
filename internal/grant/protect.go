package grant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/protection"
)

// A namespace is protected only if the BarGrant says so and a binding has the API server enforce the policy there.

const (
	// An API server takes about a second to load a binding.
	enforcementPoll    = 200 * time.Millisecond
	enforcementTimeout = time.Minute
)

// Protection is what a hub has of a namespace's protection.
type Protection struct {
	// Binding is nil if there is none, or if Hidden says that it may not be read.
	Binding *admissionv1.ValidatingAdmissionPolicyBinding
	Hidden  bool
	// Unserved is true on a hub that has no admission policies at all, and LacksPolicy on one without Barkeep's.
	Unserved, LacksPolicy bool
	// Ungated are the Bars that have no Manual stage, in name order. ReadUngated sets them.
	Ungated []string
}

// read reads the binding and looks for its policy. Someone who only gives levels may see neither.
func (p *Protection) read(ctx context.Context, hub client.Reader, namespace string) (err error) {
	name := api.ProtectionBinding(namespace)
	p.Binding, err = find(ctx, hub, name, &admissionv1.ValidatingAdmissionPolicyBinding{})
	p.Unserved, p.Hidden = meta.IsNoMatchError(err), apierrors.IsForbidden(err)
	switch {
	case p.Unserved:
		return nil
	case err != nil && !p.Hidden:
		return fmt.Errorf("reading ValidatingAdmissionPolicyBinding %s: %w", name, err)
	}
	err = hub.Get(ctx, client.ObjectKey{Name: api.ProtectionPolicy}, &admissionv1.ValidatingAdmissionPolicy{})
	p.LacksPolicy = apierrors.IsNotFound(err)
	if err != nil && !p.LacksPolicy && !apierrors.IsForbidden(err) {
		return fmt.Errorf("reading ValidatingAdmissionPolicy %s: %w", api.ProtectionPolicy, err)
	}
	return nil
}

// ReadUngated finds the Bars that an editor can change with no approval, if the user may list them.
func (p *Protection) ReadUngated(ctx context.Context, hub client.Reader, namespace string) error {
	var bars api.BarList
	if err := hub.List(ctx, &bars, client.InNamespace(namespace)); err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("listing Bars: %w", err)
	}
	manual := func(stage api.Stage) bool { return stage.Approval == api.ApprovalManual }
	for i := range bars.Items {
		if rollout := bars.Items[i].Spec.Rollout; rollout == nil || !slices.ContainsFunc(rollout.Stages, manual) {
			p.Ungated = append(p.Ungated, bars.Items[i].Name)
		}
	}
	slices.Sort(p.Ungated)
	return nil
}

// binds reports whether the namespace's binding is in order.
func (p *Protection) binds(namespace string) bool {
	return p.Binding != nil && protection.Enforces(p.Binding, namespace)
}

// protects reports whether the namespace is protected after the change, as far as can be seen.
func (c *Change) protects() bool {
	p := &c.before.Protection
	return c.protect && !p.LacksPolicy && (c.bindsPolicy || p.Hidden)
}

func (c *Change) giveProtection(r Request) error {
	switch p := &c.before.Protection; {
	case !r.Protect:
	case p.Unserved:
		return errors.New("this hub cannot protect a namespace, since it has no ValidatingAdmissionPolicy API: " +
			"upgrade it to Kubernetes 1.30 or later, and run `barkeep install` again")
	case p.LacksPolicy:
		return errors.New("this hub cannot protect a namespace, since it has no ValidatingAdmissionPolicy " + api.ProtectionPolicy +
			": upgrade it with `barkeep install`, or with its chart")
	case p.Binding != nil && p.Binding.DeletionTimestamp != nil:
		return fmt.Errorf("ValidatingAdmissionPolicyBinding %s is being deleted: wait until it is gone", p.Binding.Name)
	default:
		c.protect, c.bindsPolicy, c.awaitsPolicy = true, true, true
	}
	return nil
}

// noteProtectionGiven says what is left to do in a namespace that is to be protected.
func (c *Change) noteProtectionGiven(r Request) {
	if c.protect && !c.protects() {
		c.note("%s is not protected, since the admission policy %s or its binding is missing or altered. "+
			"To mend that, run `barkeep grant %[1]s --protect`.", c.name, api.ProtectionPolicy)
	}
	if !r.Protect {
		return
	}
	c.note("Only someone with the verb approve on Bars can create or delete one in %s, change its gates or pass them. "+
		"To make approvers of editors, run `kubectl create role approver --namespace %[1]s --verb=approve --resource=bars.barkeep.dev` "+
		"and `kubectl create rolebinding approvers --namespace %[1]s --role=approver --group=GROUP`. "+
		"The first warns that the verb is not a standard one, and works.", c.name)
	if ungated := c.before.Protection.Ungated; len(ungated) > 0 {
		c.note("An editor can still run any pod through a Bar that has no stage with `approval: Manual`. Give one to %s.",
			strings.Join(ungated, ", "))
	}
}

// takeProtection ends the protection only if the request names it: that gives editors rights, where the rest takes them away.
func (c *Change) takeProtection(r Request) {
	if !r.Protect {
		return
	}
	p := &c.before.Protection
	c.dropsPolicy = p.Binding != nil || p.Hidden
	if c.protect || p.Binding != nil {
		c.note("Whoever can edit Bars in %s can now approve them, and take their gates away.", c.name)
	} else {
		c.note("%s was not protected.", c.name)
	}
	c.protect, c.bindsPolicy = false, false
}

// awaitEnforcement returns once the API server refuses, in a dry run, a Bar that bears someone else's name.
// The policy allows that to nobody.
func (c *Change) awaitEnforcement(ctx context.Context, hub client.Client) error {
	forged := &api.Bar{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: c.name, GenerateName: "dry-run-", Annotations: map[string]string{api.AnnotationRequestedBy: "barkeep:nobody"},
		},
		Spec: api.BarSpec{Image: "none", ClusterSelector: &metav1.LabelSelector{}},
	}
	var refusal error
	err := wait.PollUntilContextTimeout(ctx, enforcementPoll, enforcementTimeout, true, func(ctx context.Context) (bool, error) {
		refusal = hub.Create(ctx, forged.DeepCopy(), client.DryRunAll)
		return refusal != nil && ctx.Err() == nil, nil
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("the API server does not enforce the policy %s in %s, though it is bound: check that its admission plugin "+
			"ValidatingAdmissionPolicy is on, restore the policy with `barkeep install`, and grant again", api.ProtectionPolicy, c.name)
	}
	if _, denied := protection.Denial(refusal); !denied {
		c.note("A dry run could not show that the API server has begun to enforce it, which takes a few seconds: %v.", refusal)
	}
	return nil
}
