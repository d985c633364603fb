package v1alpha1

// Condition types.
const (
	// ConditionReady is always present on a Bar.
	ConditionReady = "Ready"
	// ConditionReconciling is present on a Bar while it is on its way to Ready.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is present on a Bar while it needs a person.
	ConditionStalled = "Stalled"
	// ConditionAgentConnected, on a ManagedClusterAddOn, says whether the agent's reports hold.
	ConditionAgentConnected = "AgentConnected"
)

// Reasons about a Bar as a whole.
const (
	ReasonHealthy             = "Healthy"
	ReasonProgressing         = "Progressing"
	ReasonClustersFailing     = "ClustersFailing"
	ReasonNoTargets           = "NoTargets"
	ReasonNoReachableTargets  = "NoReachableTargets"
	ReasonSuspended           = "Suspended"
	ReasonDeleting            = "Deleting"
	ReasonInvalidSpec         = "InvalidSpec"
	ReasonConfigMapMissing    = "ConfigMapMissing"
	ReasonClusterSetNotBound  = "ClusterSetNotBound"
	ReasonPlacementMissing    = "PlacementMissing"
	ReasonDecisionsIncomplete = "DecisionsIncomplete"
	ReasonTooManyRemovals     = "TooManyRemovals"
	ReasonHubError            = "HubError"
	ReasonInvalidPin          = "InvalidPin"
	ReasonDependencyCycle     = "DependencyCycle"
	ReasonSecretMissing       = "SecretMissing"
	ReasonSecretRefused       = "SecretRefused"
	ReasonSecretsNotGranted   = "SecretsNotGranted"
	ReasonStorageBudget       = "StorageBudget"
)

// Reasons of a Bar's notices.
const (
	ReasonRequestRefused    = "RequestRefused"
	ReasonSecretNotSent     = "SecretNotSent"
	ReasonSecretShared      = "SecretShared"
	ReasonSecretUrgent      = "SecretUrgent"
	ReasonPinUnused         = "PinUnused"
	ReasonRepeatsFailure    = "RepeatsFailure"
	ReasonDependencyMissing = "DependencyMissing"
	ReasonProtectionMissing = "ProtectionMissing"
	ReasonSharesOffTotal    = "SharesOffTotal"
	ReasonReplicasUnplaced  = "ReplicasUnplaced"
	ReasonSilenceDoubted    = "SilenceDoubted"
	ReasonStageWithoutShare = "StageWithoutShare"
)

// ReasonReplicasMoved is that of the Event for a move of a spread Bar's replicas.
const ReasonReplicasMoved = "ReplicasMoved"

// Reasons about a rollout.
const (
	ReasonRollingOut        = "RollingOut"
	ReasonSoaking           = "Soaking"
	ReasonChecking          = "Checking"
	ReasonCheckInconclusive = "CheckInconclusive"
	ReasonAwaitingApproval  = "AwaitingApproval"
	ReasonStageUnreachable  = "StageUnreachable"
	ReasonStageIdle         = "StageIdle"
	ReasonRollingBack       = "RollingBack"
	ReasonRolledBack        = "RolledBack"
	ReasonHalted            = "Halted"
	ReasonRolledOut         = "RolledOut"
)

// Reasons about one cluster that the hub gives.
const (
	ReasonWaiting             = "Waiting"
	ReasonAddonMissing        = "AddonMissing"
	ReasonOverrideFailed      = "OverrideFailed"
	ReasonSendFailed          = "SendFailed"
	ReasonDeselected          = "Deselected"
	ReasonClusterUnavailable  = "ClusterUnavailable"
	ReasonAwaitingReplacement = "AwaitingReplacement"
	ReasonAgentTooOld         = "AgentTooOld"
	ReasonAwaitingWindow      = "AwaitingWindow"
	ReasonAwaitingDependency  = "AwaitingDependency"
	ReasonAwaitingDependents  = "AwaitingDependents"
	ReasonUnknownTimeZone     = "UnknownTimeZone"
	ReasonPinned              = "Pinned"
	ReasonVariableFailed      = "VariableFailed"
	ReasonAwaitingKey         = "AwaitingKey"
	ReasonNoPods              = "NoPods"
	ReasonRemoving            = "Removing"
)

// ReasonBackendNotFound is the reason of an Event on an Ingress that routes to no Bar's Service.
const ReasonBackendNotFound = "BackendNotFound"

// ReasonAddressesConflict is the reason of an Event on an Ingress whose addresses no DNS name can hold together.
const ReasonAddressesConflict = "AddressesConflict"

// ReasonRequested is the reason of an Event on a Bar whose request the hub has acted on.
const ReasonRequested = "Requested"

// ReasonKept is the reason of an Event on a Bar whose removal has left objects on a cluster.
const ReasonKept = "Kept"

// Reasons of ConditionAgentConnected.
const (
	ReasonHeartbeatReceived = "HeartbeatReceived"
	ReasonNeverConnected    = "NeverConnected"
	ReasonAwaitingHeartbeat = "AwaitingHeartbeat"
	ReasonAgentSilent       = "AgentSilent"
	ReasonUninstalling      = "Uninstalling"
)

// Reasons that an agent gives. It also passes on a container's own, such as InvalidImageName.
const (
	ReasonImagePullBackOff         = "ImagePullBackOff"
	ReasonCrashLoopBackOff         = "CrashLoopBackOff"
	ReasonUnschedulable            = "Unschedulable"
	ReasonFailedCreate             = "FailedCreate"
	ReasonFailedMount              = "FailedMount"
	ReasonContainerExited          = "ContainerExited"
	ReasonReadinessLost            = "ReadinessLost"
	ReasonProgressDeadlineExceeded = "ProgressDeadlineExceeded"
	ReasonNodesNotReady            = "NodesNotReady"
	ReasonApplyFailed              = "ApplyFailed"
	ReasonRejected                 = "Rejected"
	ReasonConflict                 = "Conflict"
	ReasonRivalWriter              = "RivalWriter"
	ReasonDrifted                  = "Drifted"
	ReasonAdditions                = "Additions"
	ReasonFieldsDropped            = "FieldsDropped"
	ReasonPaused                   = "Paused"
	ReasonDiffers                  = "Differs"
	ReasonRemovalFailed            = "RemovalFailed"
	ReasonRemoved                  = "Removed"
	ReasonUnsupported              = "Unsupported"
	ReasonNamespaceRefused         = "NamespaceRefused"
	ReasonStaleOrder               = "StaleOrder"
	ReasonGrantMissing             = "GrantMissing"
	ReasonUnknownKind              = "UnknownKind"
	ReasonSharedConflict           = "SharedConflict"
	ReasonJobFailed                = "JobFailed"
	ReasonObjectFailed             = "ObjectFailed"
	ReasonSecretUnreadable         = "SecretUnreadable"
	ReasonUnassessed               = "Unassessed"
	ReasonClaimPending             = "ClaimPending"
)
