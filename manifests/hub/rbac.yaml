apiVersion: v1
kind: ServiceAccount
metadata:
  name: barkeep-hub
  namespace: barkeep-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: barkeep-hub
rules:
- apiGroups: [barkeep.dev]
  resources: [bars]
  verbs: [get, list, watch, patch]
- apiGroups: [barkeep.dev]
  resources: [bars/status]
  verbs: [patch]
- apiGroups: [barkeep.dev]
  resources: [bargrants]
  verbs: [get, list, watch]
- apiGroups: [barkeep.dev]
  resources: [barworks]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [barkeep.dev]
  resources: [baragents]
  verbs: [get, list, watch, create, delete]
- apiGroups: [barkeep.dev]
  resources: [logrequests]
  verbs: [list, watch, delete]
- apiGroups: [barkeep.dev]
  resources: [podlogrequests]
  verbs: [get, list, watch, delete]
- apiGroups: [barkeep.dev]
  resources: [podlogrequests/status]
  verbs: [update]
# To tell whether a namespace's protection is in force.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  verbs: [list, watch]
# To tell the deletion of a Bar from the deletion of its CRD.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [bars.barkeep.dev, barworks.barkeep.dev]
  verbs: [get]
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [""]
  resources: [configmaps, namespaces]
  verbs: [list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [get, list, watch, patch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses/status]
  verbs: [patch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [managedclusters, managedclustersets, managedclustersetbindings, placements, placementdecisions]
  verbs: [get, list, watch]
- apiGroups: [addon.open-cluster-management.io]
  resources: [managedclusteraddons]
  verbs: [get, list, watch]
- apiGroups: [addon.open-cluster-management.io]
  resources: [managedclusteraddons/status]
  resourceNames: [barkeep]
  verbs: [patch]
# Each agent's Lease and RoleBinding, in its cluster's namespace. A create cannot be limited by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [barkeep-heartbeat]
  verbs: [get, list, watch, patch, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings]
  verbs: [create]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings]
  resourceNames: [barkeep-agent]
  verbs: [get, list, watch, update, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [barkeep-hub-access]
  verbs: [bind]
# Each cluster's report, in each API whose CRD is installed.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [policyreports.wgpolicyk8s.io, reports.openreports.io]
  verbs: [list, watch]
- apiGroups: [wgpolicyk8s.io]
  resources: [policyreports]
  verbs: [create]
- apiGroups: [wgpolicyk8s.io]
  resources: [policyreports]
  resourceNames: [barkeep]
  verbs: [get, list, watch, update, delete]
- apiGroups: [openreports.io]
  resources: [reports]
  verbs: [create]
- apiGroups: [openreports.io]
  resources: [reports]
  resourceNames: [barkeep]
  verbs: [get, list, watch, update, delete]
# To check who reads /metrics.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: barkeep-hub
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: barkeep-hub}
subjects:
- {kind: ServiceAccount, name: barkeep-hub, namespace: barkeep-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: barkeep-hub-leader
  namespace: barkeep-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [barkeep-hub]
  verbs: [get, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
# The key under which Secrets get their versions. A create cannot be limited by name.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [barkeep-version-key]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: barkeep-hub-leader
  namespace: barkeep-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: barkeep-hub-leader}
subjects:
- {kind: ServiceAccount, name: barkeep-hub, namespace: barkeep-system}
---
# `barkeep grant --secrets` binds this in a tenant's namespace. The hub controller cannot bind it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: barkeep-secret-reader
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [list, watch]
