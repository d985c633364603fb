# What needs the verb approve on Bars in a protected namespace. It does nothing until
# `barkeep grant --protect` binds it to one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: barkeep-protect
  # The Bars outlast the hub controller.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  failurePolicy: Fail
  # This is applied as a whole, so without its defaults a second applier would meet a conflict.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - {apiGroups: [barkeep.dev], apiVersions: ["*"], resources: [bars, bars/scale], operations: [CREATE, UPDATE, DELETE], scope: "*"}
    - {apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE, UPDATE], scope: "*"}
  variables:
  # The object is a Bar, a Scale or a Secret.
  - name: next
    expression: dyn(object)
  - name: last
    expression: dyn(oldObject)
  - name: isBar
    expression: request.kind.kind == 'Bar'
  - name: isEdit
    expression: variables.isBar && request.operation == 'UPDATE'
  - name: isApprover
    expression: >-
      authorizer.group('barkeep.dev').resource('bars').namespace(request.namespace)
      .name(request.kind.kind == 'Secret' || !has(request.name) ? '' : request.name).check('approve').allowed()
  - name: notes
    expression: "object == null ? {} : variables.next.metadata.?annotations.orValue({})"
  - name: lastNotes
    expression: "oldObject == null ? {} : variables.last.metadata.?annotations.orValue({})"

  # A variable that a check uses could point it at another series.
  - name: checksUseVariables
    expression: >-
      variables.last.spec.?rollout.?stages.orValue([]).exists(s, s.?checks.orValue([]).exists(c, c.query.contains('vars.')))
  # What a revision holds, and the replica count. A field that is not listed is protected.
  - name: editable
    expression: >-
      ['image', 'template', 'containerName', 'labels', 'annotations', 'updateStrategy', 'minReadySeconds',
      'revisionHistoryLimit', 'progressDeadlineSeconds', 'resources', 'resourcesFrom', 'secrets', 'healthChecks',
      'restartOnConfigChange', 'overrides', 'version', 'replicas'] + (variables.checksUseVariables ? [] : ['variables'])
  - name: protectedFields
    expression: >-
      variables.next.spec.filter(k, !(k in variables.editable) && !(k in variables.last.spec && variables.last.spec[k] == variables.next.spec[k]))
      + variables.last.spec.filter(k, !(k in variables.editable) && !(k in variables.next.spec))

  # For the new spec and the old: where a count is zero, and the overrides that could hide one.
  - name: zeros
    expression: >-
      [variables.next.spec, variables.last.spec].map(spec, [[dyn(spec.?replicas.orValue(1) == 0)]] +
      spec.?overrides.orValue([]).filter(o, has(o.replicas))
      .map(o, [dyn(o.replicas == 0), dyn(o.?clusters.orValue([])), dyn(o.?clusterSelector.orValue({}))]))

  # A request that acts once may be taken off again by anyone, as GitOps tools do. A pin may not.
  - name: oneOffs
    expression: "['approve', 'retry', 'undo', 'restart', 'now', 'prune'].map(name, 'barkeep.dev/' + name)"
  - name: requests
    expression: >-
      variables.oneOffs.filter(k, !(variables.notes[?k].orValue('') in ['', variables.lastNotes[?k].orValue('')]))
      + ['barkeep.dev/pin'].filter(k, variables.notes[?k].orValue('') != variables.lastNotes[?k].orValue(''))
  - name: name
    expression: variables.notes[?'barkeep.dev/requested-by'].orValue('')

  # For the new Secret and the old.
  - name: urgent
    expression: >-
      [variables.next, variables.last].map(s, s != null && 'barkeep.dev/sync' in s.metadata.?labels.orValue({}) &&
      [s.metadata.?annotations.orValue({}), s.metadata.labels].exists(marks, marks[?'barkeep.dev/urgent'].orValue('') == 'true'))

  validations:
  - expression: >-
      !variables.isBar || variables.isEdit || variables.isApprover ||
      request.operation == 'DELETE' && has(namespaceObject.metadata.deletionTimestamp)
    message: "the namespace is protected, so creating or deleting a Bar needs the verb approve on Bars: ask an approver"
    reason: Forbidden
  - expression: "!variables.isEdit || size(variables.protectedFields) == 0 || variables.isApprover"
    messageExpression: >-
      'the namespace is protected, so a change to spec.' + variables.protectedFields[0] + ' needs the verb approve on Bars: ask an approver'
    reason: Forbidden
  - expression: >-
      !variables.isEdit ||
      variables.next.metadata.?ownerReferences.orValue([]).all(o, o in variables.last.metadata.?ownerReferences.orValue([])) ||
      variables.isApprover
    message: "the namespace is protected, so giving a Bar an owner needs the verb approve on Bars: ask an approver"
    reason: Forbidden
  - expression: >-
      !(request.kind.kind == 'Scale' && variables.next.?spec.?replicas.orValue(0) == 0 ||
      variables.isEdit && variables.zeros[0].exists(z, z[0]) && variables.zeros[0] != variables.zeros[1]) || variables.isApprover
    message: "the namespace is protected, so a change to where a Bar has zero replicas needs the verb approve on Bars: ask an approver"
    reason: Forbidden
  - expression: "!variables.isEdit || size(variables.requests) == 0 || variables.isApprover"
    messageExpression: >-
      'the namespace is protected, so the request ' + variables.requests[0] + ' needs the verb approve on Bars: ask an approver'
    reason: Forbidden
  - expression: >-
      !variables.isBar || object == null || size(variables.requests) == 0 || variables.name == request.userInfo.username
    messageExpression: >-
      'the namespace is protected, so a request must name who makes it: set the annotation barkeep.dev/requested-by to ' +
      request.userInfo.username + ' along with it'
    reason: Forbidden
  - expression: >-
      !variables.isBar || object == null || variables.name == variables.lastNotes[?'barkeep.dev/requested-by'].orValue('') ||
      variables.name == '' && variables.oneOffs.all(k, variables.notes[?k].orValue('') == '') ||
      variables.name == request.userInfo.username && variables.isApprover
    message: >-
      the namespace is protected, so only an approver may change the annotation barkeep.dev/requested-by,
      and only to their own user name: leave it as it is
    reason: Forbidden
  - expression: >-
      request.kind.kind != 'Secret' || !variables.urgent[0] || variables.isApprover || variables.urgent[1] &&
      variables.next.?data.orValue({}) == variables.last.?data.orValue({}) && variables.notes == variables.lastNotes &&
      variables.next.metadata.labels == variables.last.metadata.labels
    message: >-
      the namespace is protected, so a Secret that is marked barkeep.dev/urgent needs the verb approve on Bars:
      take the mark off, or ask an approver
    reason: Forbidden
