apiVersion: v1
kind: ServiceAccount
metadata:
  name: barkeep-agent
  namespace: open-cluster-management-agent-addon
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: barkeep-agent
rules:
- apiGroups: [barkeep.dev]
  resources: [appliedbars]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [barkeep.dev]
  resources: [appliedbars/status]
  verbs: [patch]
# The kinds that a Bar or an Ingress can hold.
- apiGroups: [apps]
  resources: [deployments, daemonsets]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [""]
  resources: [services, serviceaccounts, configmaps]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies, ingresses]
  verbs: [get, list, watch, create, update, patch, delete]
# To make missing namespaces, and keep the Pod Security level of those in step with the hub's.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch, create, patch]
# To find out why a workload is not healthy.
- apiGroups: [apps]
  resources: [replicasets, controllerrevisions]
  verbs: [list]
- apiGroups: [""]
  resources: [pods, events]
  verbs: [list]
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
# To answer LogRequests.
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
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
  name: barkeep-agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: barkeep-agent}
subjects:
- {kind: ServiceAccount, name: barkeep-agent, namespace: open-cluster-management-agent-addon}
