# The image of the hub controller, the dashboard, the agent and the pre-delete hook.
image:
  repository: ghcr.io/barkeep-dev/barkeep
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., to pin the tag.
  digest: ""
# As in a pod: [{name: registry}]. Create each in barkeep-system, and in the agent's namespace on each cluster.
imagePullSecrets: []

# true lets agents act as cluster-admin for the tenants that are given `barkeep grant --cluster-wide`.
# Unset means false, except that it is refused on a hub which allows that now.
allowClusterWide: null

# true lets whoever may get pods/log in a namespace read the pod logs of its Bars.
tenantLogs: false
# true shows each Bar as an OCM Policy, in the namespace barkeep-policies.
governance: false

# The hosted dashboard. It takes none of the hub controller's values.
dashboard:
  enabled: false
  # Flags of `barkeep dashboard-server`, such as --session-lifetime=8h.
  extraArgs: []
  # These replace the shipped requests, which are 50m of CPU and 128Mi.
  resources: {}
  nodeSelector: {}
  tolerations: []

# The hub controller. What is left empty stays as shipped.
replicas: 2
# Flags of `barkeep hub`, such as --removal-delay=5m.
extraArgs: []
# These replace the shipped requests, which are 100m of CPU and 128Mi.
resources: {}
nodeSelector: {}
tolerations: []
# This is merged over the shipped preference for different zones.
affinity: {}
priorityClassName: ""

addon:
  # Placements on whose clusters OCM enables the addon: [{namespace: barkeep-system, name: barkeep}].
  # With none, use `barkeep enable`.
  placements: []
  # The agents' default AddOnDeploymentConfig: {namespace: barkeep-system, name: agents}.
  deploymentConfig: {}
