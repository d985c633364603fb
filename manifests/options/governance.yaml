# Where the hub controller keeps a Policy for each Bar. A Policy runs with every right on its clusters,
# so these are in no tenant's namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: barkeep-policies
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: barkeep-hub-governance
  namespace: barkeep-policies
rules:
- apiGroups: [policy.open-cluster-management.io]
  resources: [policies]
  verbs: [get, create, update, delete]
- apiGroups: [policy.open-cluster-management.io]
  resources: [placementbindings]
  verbs: [get, list, watch, create, update]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [placements]
  verbs: [create, update]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [placementdecisions]
  verbs: [create, update, delete]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [placementdecisions/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: barkeep-hub-governance
  namespace: barkeep-policies
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: barkeep-hub-governance}
subjects:
- {kind: ServiceAccount, name: barkeep-hub, namespace: barkeep-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: barkeep-hub-governance
rules:
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [policies.policy.open-cluster-management.io]
  verbs: [list, watch]
# Each Policy's copies are in the clusters' namespaces. A cluster that is cut off cannot withdraw its Compliant.
- apiGroups: [policy.open-cluster-management.io]
  resources: [policies]
  verbs: [list, watch]
- apiGroups: [policy.open-cluster-management.io]
  resources: [policies/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: barkeep-hub-governance
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: barkeep-hub-governance}
subjects:
- {kind: ServiceAccount, name: barkeep-hub, namespace: barkeep-system}
