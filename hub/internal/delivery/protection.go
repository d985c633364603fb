package delivery

import (
	"fmt"
	"maps"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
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

// sharedValuesApproved keeps a Bar that needs no approval on a cluster from changing a Secret there for one
// that does. Among Bars that share a Secret, the value that is sent last wins.
func sharedValuesApproved(p *Plan, s *Slot, intent Intent) Hold {
	if len(p.Secrets.Sources) == 0 || !p.Protected() || !takesTurn(intent) && intent.Why != Reseal || isManual(p.stageOf(s.Cluster)) {
		return Hold{}
	}
	for _, e := range p.envelopes(s, intent) {
		if had := s.envelope(e.SecretRef); had != nil && had.Version == e.Version || p.isUrgent(e) {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(p.Siblings)) {
			if p.Siblings[name].guards(s.Cluster, &e) {
				return Hold{Reason: api.ReasonAwaitingDependency,
					Message: fmt.Sprintf("waiting for %s, which shares Secret %s and needs approval for its new value", name, e.Name)}
			}
		}
	}
	return Hold{}
}

// guards reports whether a sibling has another value of a Secret on a cluster, where it needs approval for a new one.
func (s *Sibling) guards(c *targets.Cluster, e *api.Envelope) bool {
	there := Slot{Has: s.Works[c.Name]}
	if s.Spec.Rollout == nil || !there.holdsBar() {
		return false
	}
	if had := work.FindEnvelope(there.Has.Spec.Secrets, e.SecretRef); had == nil || had.Version == e.Version {
		return false
	}
	stages, indexOf := rollout.Stages(s.Spec.Rollout)
	return isManual(&stages[indexOf(c.Labels)])
}

func isManual(stage *api.Stage) bool { return stage != nil && stage.Approval == api.ApprovalManual }

// joinsUnapproved reports whether a cluster that joins would get values that its stage has yet to be approved for.
// The hub has no earlier ones to give it.
func (p *Plan) joinsUnapproved(s *Slot, intent Intent) bool {
	if intent.Why != Join || !p.Protected() || len(p.envelopes(s, intent)) == 0 {
		return false
	}
	stage := p.stageOf(s.Cluster)
	inQuestion := slices.Contains([]rollout.Phase{rollout.PhaseStaging, rollout.PhaseResending, rollout.PhaseHalted}, rollout.PhaseOf(p.state))
	return inQuestion && isManual(stage) && !slices.Contains(p.state.ApprovedStages, stage.Name)
}
