// Package reasons says what each reason code means for compliance and for a rollout. It does no I/O.
package reasons

import (
	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Origin is who gives a reason.
type Origin int

// The origins.
const (
	// Agent is a report in a BarWork's status, or what anyone can tell from the BarWork.
	Agent Origin = iota + 1
	// Connection is the addon's AgentConnected condition.
	Connection
	// Plan is a verdict of the hub's plan on one cluster, which its BarWork does not show.
	Plan
	// Selection is a Plan verdict on a cluster that is frozen, because the selection cannot be worked out.
	Selection
	// Whole is about a Bar or an Ingress as a whole, and never about one cluster.
	Whole
)

// Effect is what a cluster's reason does to a rollout.
type Effect int

// The effects.
const (
	// NoEffect is that of a reason that is not about one cluster's turn.
	NoEffect Effect = iota + 1
	// Passes lets the stage go on.
	Passes
	// Waits keeps the cluster's slot until it is healthy or its deadline falls.
	Waits
	// Skipped leaves out a cluster that has not had its turn. It catches up later.
	Skipped
	// FailsAtDeadline is an obstacle that often passes.
	FailsAtDeadline
	// FailsAtOnce is an obstacle that waiting will not remove. One that a kubelet tries again counts
	// only once the agent no longer marks it as retrying.
	FailsAtOnce
)

// Meaning is what a reason stands for.
type Meaning struct {
	Origin     Origin
	Compliance api.Compliance
	Rollout    Effect
	// Uncounted is true if such a cluster is named in status, but is outside the Bar's totals.
	Uncounted bool
	// Routine is true if there is nothing to point out.
	Routine bool
}

// Of returns a reason's meaning. Agents pass on a container's own reasons, so any other is a lasting failure.
func Of(reason string) Meaning {
	if meaning, known := table[reason]; known {
		return meaning
	}
	return broken
}

var (
	struggling = Meaning{Origin: Agent, Compliance: api.NonCompliant, Rollout: FailsAtDeadline}
	broken     = Meaning{Origin: Agent, Compliance: api.NonCompliant, Rollout: FailsAtOnce}
	unheard    = Meaning{Origin: Connection, Compliance: api.Unknown, Rollout: Skipped}
	frozen     = Meaning{Origin: Selection, Compliance: api.Pending, Rollout: Skipped}
	leaving    = Meaning{Origin: Plan, Compliance: api.Pending, Rollout: NoEffect, Uncounted: true}
)

func whole(compliance api.Compliance) Meaning {
	return Meaning{Origin: Whole, Compliance: compliance, Rollout: NoEffect}
}

var table = map[string]Meaning{
	api.ReasonHealthy:       {Origin: Agent, Compliance: api.Compliant, Rollout: Passes, Routine: true},
	api.ReasonAdditions:     {Origin: Agent, Compliance: api.Compliant, Rollout: Passes},
	api.ReasonFieldsDropped: {Origin: Agent, Compliance: api.Compliant, Rollout: Passes},
	api.ReasonNodesNotReady: {Origin: Agent, Compliance: api.Compliant, Rollout: Passes},
	api.ReasonUnassessed:    {Origin: Agent, Compliance: api.Compliant, Rollout: Passes},
	api.ReasonClaimPending:  {Origin: Agent, Compliance: api.Compliant, Rollout: Passes},
	api.ReasonProgressing:   {Origin: Agent, Compliance: api.Pending, Rollout: Waits, Routine: true},
	api.ReasonWaiting:       {Origin: Agent, Compliance: api.Pending, Rollout: Waits, Routine: true},
	api.ReasonDrifted:       {Origin: Agent, Compliance: api.Pending, Rollout: Waits},
	api.ReasonRemoving:      {Origin: Agent, Compliance: api.Pending, Rollout: NoEffect, Uncounted: true},
	api.ReasonRemoved:       {Origin: Agent, Compliance: api.Pending, Rollout: NoEffect, Uncounted: true},

	api.ReasonApplyFailed:              struggling,
	api.ReasonContainerExited:          struggling,
	api.ReasonFailedCreate:             struggling,
	api.ReasonFailedMount:              struggling,
	api.ReasonPaused:                   struggling,
	api.ReasonProgressDeadlineExceeded: struggling,
	api.ReasonReadinessLost:            struggling,
	api.ReasonRivalWriter:              struggling,
	api.ReasonSecretUnreadable:         struggling,
	api.ReasonSharedConflict:           struggling,
	api.ReasonUnknownKind:              struggling,
	api.ReasonUnschedulable:            struggling,

	api.ReasonConflict:         broken,
	api.ReasonCrashLoopBackOff: broken,
	api.ReasonDiffers:          broken,
	api.ReasonGrantMissing:     broken,
	api.ReasonJobFailed:        broken,
	api.ReasonObjectFailed:     broken,
	api.ReasonImagePullBackOff: broken,
	api.ReasonNamespaceRefused: broken,
	api.ReasonRejected:         broken,
	api.ReasonRemovalFailed:    broken,
	api.ReasonStaleOrder:       broken,
	api.ReasonUnsupported:      broken,

	api.ReasonHeartbeatReceived: {Origin: Connection, Compliance: api.Compliant, Rollout: NoEffect, Routine: true},
	api.ReasonAwaitingHeartbeat: {Origin: Connection, Compliance: api.Unknown, Rollout: Waits},
	api.ReasonAgentSilent:       unheard,
	api.ReasonNeverConnected:    unheard,
	api.ReasonUninstalling:      unheard,

	api.ReasonAddonMissing:        {Origin: Plan, Compliance: api.Unknown, Rollout: NoEffect, Uncounted: true},
	api.ReasonAgentTooOld:         {Origin: Plan, Compliance: api.Pending, Rollout: Skipped},
	api.ReasonAwaitingKey:         {Origin: Plan, Compliance: api.Pending, Rollout: Skipped},
	api.ReasonAwaitingWindow:      {Origin: Plan, Compliance: api.Pending, Rollout: Waits},
	api.ReasonPinned:              {Origin: Plan, Compliance: api.Pending, Rollout: Skipped},
	api.ReasonUnknownTimeZone:     {Origin: Plan, Compliance: api.NonCompliant, Rollout: Skipped},
	api.ReasonVariableFailed:      {Origin: Plan, Compliance: api.NonCompliant, Rollout: Skipped},
	api.ReasonClusterUnavailable:  {Origin: Plan, Compliance: api.Unknown, Rollout: Skipped},
	api.ReasonNoPods:              {Origin: Plan, Compliance: api.NonCompliant, Rollout: FailsAtOnce},
	api.ReasonOverrideFailed:      {Origin: Plan, Compliance: api.NonCompliant, Rollout: Skipped},
	api.ReasonSendFailed:          {Origin: Plan, Compliance: api.Pending, Rollout: Waits},
	api.ReasonAwaitingDependency:  {Origin: Plan, Compliance: api.Pending, Rollout: Waits},
	api.ReasonAwaitingDependents:  leaving,
	api.ReasonAwaitingReplacement: leaving,
	api.ReasonDeselected:          leaving,

	api.ReasonClusterSetNotBound:  frozen,
	api.ReasonDecisionsIncomplete: frozen,
	api.ReasonInvalidSpec:         frozen,
	api.ReasonPlacementMissing:    frozen,

	api.ReasonRolledOut:          whole(api.Compliant),
	api.ReasonKept:               whole(api.Compliant),
	api.ReasonRepeatsFailure:     whole(api.Compliant),
	api.ReasonRequestRefused:     whole(api.Compliant),
	api.ReasonSecretNotSent:      whole(api.Compliant),
	api.ReasonSecretShared:       whole(api.Compliant),
	api.ReasonSecretUrgent:       whole(api.Compliant),
	api.ReasonPinUnused:          whole(api.Compliant),
	api.ReasonDependencyMissing:  whole(api.Compliant),
	api.ReasonProtectionMissing:  whole(api.Compliant),
	api.ReasonSharesOffTotal:     whole(api.Compliant),
	api.ReasonReplicasUnplaced:   whole(api.Compliant),
	api.ReasonSilenceDoubted:     whole(api.Compliant),
	api.ReasonStageWithoutShare:  whole(api.Compliant),
	api.ReasonReplicasMoved:      whole(api.Compliant),
	api.ReasonRequested:          whole(api.Compliant),
	api.ReasonChecking:           whole(api.Pending),
	api.ReasonCheckInconclusive:  whole(api.Pending),
	api.ReasonDependencyCycle:    whole(api.NonCompliant),
	api.ReasonAwaitingApproval:   whole(api.Pending),
	api.ReasonDeleting:           whole(api.Pending),
	api.ReasonHubError:           whole(api.Pending),
	api.ReasonRollingOut:         whole(api.Pending),
	api.ReasonSoaking:            whole(api.Pending),
	api.ReasonStageIdle:          whole(api.Pending),
	api.ReasonStageUnreachable:   whole(api.Pending),
	api.ReasonSuspended:          whole(api.Pending),
	api.ReasonNoReachableTargets: whole(api.Unknown),
	api.ReasonNoTargets:          whole(api.Unknown),
	api.ReasonAddressesConflict:  whole(api.NonCompliant),
	api.ReasonBackendNotFound:    whole(api.NonCompliant),
	api.ReasonClustersFailing:    whole(api.NonCompliant),
	api.ReasonConfigMapMissing:   whole(api.NonCompliant),
	api.ReasonHalted:             whole(api.NonCompliant),
	api.ReasonInvalidPin:         whole(api.NonCompliant),
	api.ReasonRolledBack:         whole(api.NonCompliant),
	api.ReasonRollingBack:        whole(api.NonCompliant),
	api.ReasonSecretMissing:      whole(api.NonCompliant),
	api.ReasonSecretRefused:      whole(api.NonCompliant),
	api.ReasonSecretsNotGranted:  whole(api.NonCompliant),
	api.ReasonStorageBudget:      whole(api.NonCompliant),
	api.ReasonTooManyRemovals:    whole(api.NonCompliant),
}
