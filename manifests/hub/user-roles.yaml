# Whoever may view or edit a namespace's workloads may do the same with its Bars.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: barkeep-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [barkeep.dev]
  resources: [bars]
  verbs: [get, list, watch]
# BarGrants are cluster-scoped, so this counts only where a ClusterRoleBinding gives the role.
- apiGroups: [barkeep.dev]
  resources: [bargrants]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: barkeep-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [barkeep.dev]
  resources: [bars]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [barkeep.dev]
  resources: [bars/scale]
  verbs: [get, update, patch]
---
# Bound in a cluster's namespace, this reads the logs of that cluster's agent and of all its Bars.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: barkeep-log-reader
rules:
- apiGroups: [barkeep.dev]
  resources: [logrequests]
  verbs: [create, watch, delete]
- apiGroups: [addon.open-cluster-management.io]
  resources: [managedclusteraddons]
  resourceNames: [barkeep]
  verbs: [get]
---
# A status is current only while the hub controller holds this Lease, so whoever reads a Bar must be able to tell.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: barkeep-leader-view
  namespace: barkeep-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [barkeep-hub]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: barkeep-leader-view
  namespace: barkeep-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: barkeep-leader-view}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: system:authenticated}
