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
# The agent acts for a tenant as the user of its level. cluster-wide.yaml adds the third.
- apiGroups: [""]
  resources: [users]
  resourceNames: ["barkeep:none", "barkeep:namespace"]
  verbs: [impersonate]
# The kinds that a Bar or an Ingress of release 0.1 can hold. An image of that release impersonates
# nobody, and must run under this template too.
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
  resources: [events]
  verbs: [list]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
# To delete the pod on which a StatefulSet stays stuck after a rollback.
- apiGroups: [""]
  resources: [pods]
  verbs: [delete]
# To answer LogRequests.
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [get]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list]
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [get]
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
---
# To give the pre-delete hook's pod the agent's image. A Job's pods have no name that a rule could list.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: barkeep-agent
  namespace: open-cluster-management-agent-addon
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
# Its private keys. A create cannot be limited by name.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [barkeep-agent-keys]
  verbs: [get, list, watch, update]
# The tokens and CAs of its metric sources.
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [barkeep-metric-sources]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: barkeep-agent
  namespace: open-cluster-management-agent-addon
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: barkeep-agent}
subjects:
- {kind: ServiceAccount, name: barkeep-agent, namespace: open-cluster-management-agent-addon}
---
# What a tenant with no grant may carry. It is bound in every namespace: the agent keeps a tenant to its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: barkeep-level-none
rules:
- apiGroups: [apps]
  resources: [deployments, daemonsets, statefulsets]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [batch]
  resources: [jobs, cronjobs]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [""]
  resources: [services, serviceaccounts, configmaps, persistentvolumeclaims]
  verbs: [get, list, watch, create, update, patch, delete]
# Only for those that come sealed. The agent refuses a Secret among the manifests at this level.
- apiGroups: [""]
  resources: [secrets]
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
- apiGroups: [gateway.networking.k8s.io]
  resources: [httproutes]
  verbs: [get, list, watch, create, update, patch, delete]
---
# The subjects are users because OCM writes the agent's namespace into every subject. Kubernetes
# ignores a user's namespace, but a ServiceAccount would become another one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: barkeep-level-none
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: barkeep-level-none}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: User, name: "barkeep:none"}
- {apiGroup: rbac.authorization.k8s.io, kind: User, name: "barkeep:namespace"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: barkeep-level-namespace
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: User, name: "barkeep:namespace"}
