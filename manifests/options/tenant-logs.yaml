# Whoever may get pods/log in a namespace may read the pod logs of its Bars. RBAC cannot say that, so it
# lets everyone ask, and the policy turns the others away. The hub relays nothing unless the policy is in force.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: barkeep-tenant-logs
spec:
  failurePolicy: Fail
  # This is applied as a whole, so without its defaults a second applier would meet a conflict.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - {apiGroups: [barkeep.dev], apiVersions: ["*"], resources: [podlogrequests], operations: [CREATE], scope: "*"}
  validations:
  - expression: >-
      authorizer.group('').resource('pods').subresource('log').namespace(request.namespace).check('get').allowed()
    messageExpression: "'you may not get pods/log in namespace ' + request.namespace + ': ask for the role view there'"
    reason: Forbidden
  - expression: "!has(object.metadata.generateName) && size(object.metadata.name) >= 26"
    message: "whoever knows a PodLogRequest's name may read it: name it with 26 or more random characters"
    reason: Forbidden
  # Whoever may only view a namespace gets no way to keep data in it.
  - expression: >-
      !has(object.metadata.finalizers) && !has(object.metadata.ownerReferences) &&
      !has(object.metadata.annotations) && !has(object.metadata.labels)
    message: "a PodLogRequest takes no finalizers, owners, annotations or labels: leave them out, and use `kubectl create`"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: barkeep-tenant-logs
spec:
  policyName: barkeep-tenant-logs
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: barkeep-log-relay
rules:
- apiGroups: [barkeep.dev]
  resources: [logrequests]
  verbs: [create, get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: barkeep-log-relay
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: barkeep-log-relay}
subjects:
- {kind: ServiceAccount, name: barkeep-hub, namespace: barkeep-system}
---
# With no list or watch, a request is open only to whoever named it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: barkeep-tenant-logs
rules:
- apiGroups: [barkeep.dev]
  resources: [podlogrequests]
  verbs: [create, get, delete]
---
# This is created last and deleted first, so that it never stands without the policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: barkeep-tenant-logs
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: barkeep-tenant-logs}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: system:authenticated}
