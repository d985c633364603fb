package delivery

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/targets"
)

// The API server keeps an editor from a protected Bar's gates. This file closes the ways round them
// that need no edit of a gate.

// Protected reports whether the Bar's namespace has a grant that protects it.
func (s *Snapshot) Protected() bool {
	if s.World == nil || s.World.GrantUnknown {
		return s.Bar.Status.Protected
	}
	return s.World.Grant != nil && s.World.Grant.Spec.Protect
}

// enforced reports whether the API server enforces that protection.
func (s *Snapshot) enforced() bool { return s.Protected() && !s.PolicyMissing }

func (p *Plan) protectionNotice() string {
	if !p.Protected() || p.enforced() {
		return ""
	}
	return fmt.Sprintf("the namespace is to be protected, but the admission policy %s or its binding is missing or altered, "+
		"so any editor can approve: have an administrator run `barkeep grant %s --protect`", api.ProtectionPolicy, p.Bar.Namespace)
}

// GuardsSecrets reports whether a Bar has Secrets whose new values may need an approval.
func GuardsSecrets(bar *api.Bar) bool {
	return len(bar.Status.Secrets) > 0 && len(rollout.Unapproved(bar.Spec.Rollout, &api.RolloutState{})) > 0
}

// sharedValuesApproved keeps a Bar from changing a Secret on a cluster with no approval, where another Bar
// needs one for that. Among Bars that share a Secret, the value that is sent last wins.
func sharedValuesApproved(p *Plan, s *Slot, intent Intent) Hold {
	if len(p.Siblings) == 0 || len(p.Secrets.Sources) == 0 || !p.Protected() {
		return Hold{}
	}
	if approvedItself := len(approvalsFor(p.Bar, s.Cluster)) > 0; intent.Why != Reseal && (!takesTurn(intent) || approvedItself) {
		return Hold{}
	}
	for _, e := range p.envelopes(s, intent) {
		if had := s.envelope(e.SecretRef); had != nil && had.Version == e.Version || p.isUrgent(e) {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(p.Siblings)) {
			other := p.Siblings[name]
			// A dependent may be waiting for this Bar, so its approval is enough.
			if other.guards(s.Cluster, &e) && (!p.isNeededBy(other) || !other.approves(s.Cluster, &e)) {
				return Hold{Reason: api.ReasonAwaitingDependency,
					Message: fmt.Sprintf("waiting for %s, which shares Secret %s and needs approval for its new value", name, e.Name)}
			}
		}
	}
	return Hold{}
}

func (p *Plan) isNeededBy(other *Sibling) bool {
	return p.Siblings.path(other.Bar, p.Bar.Name, sets.New[string]()) != nil
}

// guards reports whether a sibling has another value of a Secret on a cluster, where it needs approval for a new one.
func (s *Sibling) guards(c *targets.Cluster, e *api.Envelope) bool {
	there := Slot{Has: s.Works[c.Name]}
	had := there.envelope(e.SecretRef)
	return there.holdsBar() && had != nil && had.Version != e.Version && len(approvalsFor(s.Bar, c)) > 0
}

// approves reports whether a sibling has the approvals that it needs for a value on a cluster.
func (s *Sibling) approves(c *targets.Cluster, e *api.Envelope) bool {
	sawValue := slices.ContainsFunc(s.Status.Secrets, func(seen api.SecretStatus) bool { return seen.Name == e.Name && seen.Version == e.Version })
	return sawValue && !meta.IsStatusConditionTrue(s.Status.Conditions, api.ConditionStalled) &&
		sets.New(s.Status.Rollout.ApprovedStages...).HasAll(approvalsFor(s.Bar, c)...)
}

// approvalsFor returns the Manual stages that a change must pass or enter to reach a cluster.
func approvalsFor(bar *api.Bar, c *targets.Cluster) []string {
	if bar.Spec.Rollout == nil {
		return nil
	}
	stages, indexOf := rollout.Stages(bar.Spec.Rollout)
	return rollout.Unapproved(&api.Rollout{Stages: stages[:indexOf(c.Labels)+1]}, &api.RolloutState{})
}

// joinsUnapproved reports whether a cluster that joins would get values that have yet to be approved for it.
// The hub has no earlier ones to give it.
func (p *Plan) joinsUnapproved(s *Slot, intent Intent) bool {
	if intent.Why != Join || !p.Protected() || len(p.envelopes(s, intent)) == 0 {
		return false
	}
	inQuestion := slices.Contains([]rollout.Phase{rollout.PhaseStaging, rollout.PhaseResending, rollout.PhaseHalted}, rollout.PhaseOf(p.state))
	return inQuestion && !sets.New(p.state.ApprovedStages...).Insert(p.state.PassedStages...).HasAll(approvalsFor(p.Bar, s.Cluster)...)
}
