# Captured from v0.2.0. DO NOT EDIT. Every key and password in it is a sample.
---
apiVersion: v1
data:
  key: YSBzYW1wbGUgdmVyc2lvbiBrZXksIG5vdCBzZWNyZXQ=
immutable: true
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T10:35:16Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:key: {}
      f:immutable: {}
      f:type: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-31T10:35:16Z"
  name: barkeep-version-key
  namespace: barkeep-system
  uid: bf428034-e19d-4602-b1ab-6fccfd1a7d71
type: Opaque
---
apiVersion: barkeep.dev/v1alpha1
kind: BarAgent
metadata:
  creationTimestamp: "2026-12-31T10:35:17Z"
  generation: 1
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"5dbc7b1a-c042-489c-964c-35fe0f526a0c"}: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:17Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:features:
          .: {}
          v:"Applications": {}
          v:"DriftPolicy": {}
          v:"Gates": {}
          v:"Secrets": {}
          v:"Windows": {}
        f:keys: {}
        f:version: {}
    manager: barkeep-agent
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:17Z"
  name: barkeep
  namespace: cluster1
  ownerReferences:
  - apiVersion: addon.open-cluster-management.io/v1alpha1
    controller: true
    kind: ManagedClusterAddOn
    name: barkeep
    uid: 5dbc7b1a-c042-489c-964c-35fe0f526a0c
  uid: c42b2f2c-0d04-41cb-8ad1-074130d3a605
status:
  features:
  - DriftPolicy
  - Applications
  - Secrets
  - Windows
  - Gates
  keys:
  - id: f80268066a5f6067
    publicKey: yS4UjjJR1iBWRHPv2QreLZNZQH+9aYoCtBf85eFYOwY=
  version: 71e789d-dirty
---
apiVersion: barkeep.dev/v1alpha1
kind: BarGrant
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"barkeep.dev/v1alpha1","kind":"BarGrant","metadata":{"annotations":{},"name":"stored-v0-2-0"},"spec":{"clusterSets":[{"level":"Cluster","name":"global"}],"protect":true,"secrets":true}}
  creationTimestamp: "2026-12-31T10:35:22Z"
  generation: 1
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:clusterSets:
          .: {}
          k:{"name":"global"}:
            .: {}
            f:level: {}
            f:name: {}
        f:protect: {}
        f:secrets: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-31T10:35:22Z"
  name: stored-v0-2-0
  uid: f095d32a-6268-46bd-8079-9ac488d7bca0
spec:
  clusterSets:
  - level: Cluster
    name: global
  protect: true
  secrets: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"annotations":{},"name":"barkeep-secret-reader","namespace":"stored-v0-2-0"},"roleRef":{"apiGroup":"rbac.authorization.k8s.io","kind":"ClusterRole","name":"barkeep-secret-reader"},"subjects":[{"kind":"ServiceAccount","name":"barkeep-hub","namespace":"barkeep-system"}]}
  creationTimestamp: "2026-12-31T10:35:22Z"
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:roleRef: {}
      f:subjects: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-31T10:35:22Z"
  name: barkeep-secret-reader
  namespace: stored-v0-2-0
  uid: caf10287-a5c9-470d-8a2f-8ec576eb757e
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: barkeep-secret-reader
subjects:
- kind: ServiceAccount
  name: barkeep-hub
  namespace: barkeep-system
---
apiVersion: v1
binaryData:
  logo: AAEC
data:
  mode: open
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/sync: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:binaryData:
        .: {}
        f:logo: {}
      f:data:
        .: {}
        f:mode: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/sync: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  name: settings
  namespace: stored-v0-2-0
  uid: d3d0c46e-0003-4976-ab5b-5d65bd7fa198
---
apiVersion: v1
data:
  pages.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: pages}, data: {index: sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-}}
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/sync: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:pages.yaml: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/sync: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  name: wiki-manifests
  namespace: stored-v0-2-0
  uid: 8c6e5947-2712-4729-945e-2eec2af21dba
---
apiVersion: v1
data:
  password: c2FtcGxlLXNlY29uZA==
  user: c2FtcGxl
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/sync: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:user: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/sync: {}
      f:type: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:password: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-31T10:35:27Z"
  name: db
  namespace: stored-v0-2-0
  uid: 80ae8762-7ff2-4fb7-87e9-a75649dbbd46
type: Opaque
---
apiVersion: v1
data:
  code: c2FtcGxlLXNlY29uZA==
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/sync: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/sync: {}
      f:type: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:code: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-31T10:35:41Z"
  name: door
  namespace: stored-v0-2-0
  uid: 1c2147c6-ec48-4e98-b094-72b204d86381
type: Opaque
---
apiVersion: v1
data:
  key: c2FtcGxl
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/sync: "false"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:key: {}
      f:metadata:
        f:labels: {}
      f:type: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:barkeep.dev/sync: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-31T10:35:28Z"
  name: licence
  namespace: stored-v0-2-0
  uid: e0d7ccaa-dcbf-450a-8e3d-bf8db705a0b2
type: Opaque
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  annotations:
    barkeep.dev/approve: 857c21dfb2/canary@5qr6z7
    barkeep.dev/requested-by: admin
  creationTimestamp: "2026-12-31T10:35:23Z"
  finalizers:
  - barkeep.dev/remove
  generation: 1
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"barkeep.dev/remove": {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:clusterSelector: {}
        f:image: {}
        f:resources: {}
        f:rollout:
          .: {}
          f:stages:
            .: {}
            k:{"name":"canary"}:
              .: {}
              f:approval: {}
              f:checks:
                .: {}
                k:{"name":"errors"}:
                  .: {}
                  f:interval: {}
                  f:max: {}
                  f:min: {}
                  f:name: {}
                  f:query: {}
                  f:samples: {}
                  f:source: {}
              f:clusterSelector: {}
              f:name: {}
            k:{"name":"prod"}:
              .: {}
              f:approval: {}
              f:clusterSelector: {}
              f:name: {}
        f:variables:
          .: {}
          k:{"name":"cluster"}:
            .: {}
            f:clusterName: {}
            f:name: {}
        f:workloadKind: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/approve: {}
          f:barkeep.dev/requested-by: {}
    manager: barkeep-cli
    operation: Update
    time: "2026-12-31T10:35:39Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:checks: {}
        f:clusters:
          .: {}
          f:failed: {}
          f:ready: {}
          f:total: {}
          f:unknown: {}
          f:updated: {}
        f:compliant: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Reconciling"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:protected: {}
        f:rollout:
          .: {}
          f:approvedStages: {}
          f:handledRequests: {}
          f:passedStages: {}
          f:records: {}
          f:revision: {}
          f:specRevision: {}
          f:stage: {}
          f:stages: {}
          f:startedAt: {}
        f:summary: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:40Z"
  name: checkout
  namespace: stored-v0-2-0
  uid: 9878d8b7-d918-4750-af19-c5d52fdd5373
spec:
  clusterSelector:
    matchLabels:
      ring: canary
  image: checkout:1
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: checkout
    spec:
      ports:
      - port: 80
  rollout:
    stages:
    - approval: Manual
      checks:
      - interval: 1s
        max: 0.1
        min: 0
        name: errors
        query: errors{cluster="${{ vars.cluster }}"}
        samples: 1
        source: release
      clusterSelector:
        matchLabels:
          ring: canary
      name: canary
    - approval: Manual
      clusterSelector: {}
      name: prod
  variables:
  - clusterName: true
    name: cluster
  workloadKind: Deployment
status:
  checks:
  - cluster: cluster1
    clusters: 1
    limit: from 0 to 0.1
    name: errors
    outcome: Passed
    passedClusters: 1
    passedSamples: 1
    samples: 1
    stage: canary
    value: "0.05"
  clusters:
    failed: 0
    ready: 1
    total: 1
    unknown: 0
    updated: 1
  compliant: Pending
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    message: 'stage prod needs approval for revision 857c21dfb2: run `barkeep rollout
      approve checkout --namespace stored-v0-2-0`'
    observedGeneration: 1
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    message: 'stage prod needs approval for revision 857c21dfb2: run `barkeep rollout
      approve checkout --namespace stored-v0-2-0`'
    observedGeneration: 1
    reason: AwaitingApproval
    status: "True"
    type: Reconciling
  observedGeneration: 1
  protected: true
  rollout:
    approvedStages:
    - canary
    handledRequests:
    - 0422744a35
    passedStages:
    - canary
    records:
    - action: Approve
      by: admin
      detail: canary
      revision: 857c21dfb2
      time: "2026-12-31T10:35:39Z"
      verified: true
    revision: 857c21dfb2
    specRevision: 857c21dfb2
    stage: prod
    stages:
    - failed: 0
      name: canary
      ready: 1
      skipped: 0
      total: 1
      updating: 0
    - failed: 0
      name: prod
      ready: 0
      skipped: 0
      total: 0
      updating: 0
    startedAt: "2026-12-31T10:35:23Z"
  summary: 1/1
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  finalizers:
  - barkeep.dev/remove
  generation: 2
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"barkeep.dev/remove": {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:clusterSelector: {}
        f:resources: {}
        f:rollout: {}
        f:template:
          .: {}
          f:spec:
            .: {}
            f:containers:
              .: {}
              k:{"name":"app"}:
                .: {}
                f:envFrom: {}
                f:image: {}
                f:name: {}
        f:workloadKind: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:freezes: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-31T10:35:40Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:clusters:
          .: {}
          f:awaitingWindow: {}
          f:failed: {}
          f:ready: {}
          f:total: {}
          f:unknown: {}
          f:updated: {}
        f:compliant: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Reconciling"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:problems: {}
        f:protected: {}
        f:rollout:
          .: {}
          f:lastGoodRevision: {}
          f:resend: {}
          f:revision: {}
          f:secrets: {}
          f:serial: {}
          f:specRevision: {}
          f:stage: {}
          f:stages: {}
          f:startedAt: {}
        f:secrets: {}
        f:summary: {}
        f:withheld: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:41Z"
  name: kiosk
  namespace: stored-v0-2-0
  uid: 0d55c7be-c8ac-4213-9caa-524748935cdb
spec:
  clusterSelector:
    matchLabels:
      ring: canary
  freezes:
  - from: "2000-01-01T00:00:00Z"
    until: "2200-01-01T00:00:00Z"
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: kiosk
    spec:
      ports:
      - port: 80
  rollout: {}
  template:
    spec:
      containers:
      - envFrom:
        - secretRef:
            name: door
        image: kiosk:1
        name: app
  workloadKind: Deployment
status:
  clusters:
    awaitingWindow: 1
    failed: 0
    ready: 1
    total: 1
    unknown: 0
    updated: 1
  compliant: Pending
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:41Z"
    message: 'stage (rest): 1 cluster waits for its window, at 00:00 UTC on Wed 1
      Jan 2200'
    observedGeneration: 2
    reason: AwaitingWindow
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T10:35:41Z"
    message: 'stage (rest): 1 cluster waits for its window, at 00:00 UTC on Wed 1
      Jan 2200'
    observedGeneration: 2
    reason: AwaitingWindow
    status: "True"
    type: Reconciling
  observedGeneration: 2
  problems:
  - clusters:
    - cluster1
    count: 1
    message: a freeze holds changes until 00:00 UTC on Wed 1 Jan 2200
    reason: AwaitingWindow
  protected: true
  rollout:
    lastGoodRevision: cecc5f90ca
    resend: {}
    revision: cecc5f90ca
    secrets: c0c2f8586284e412
    serial: 1
    specRevision: cecc5f90ca
    stage: (rest)
    stages:
    - awaitingWindow: 1
      failed: 0
      name: (rest)
      ready: 0
      skipped: 0
      total: 1
      updating: 0
    startedAt: "2026-12-31T10:35:41Z"
  secrets:
  - current: 0
    lagging: 1
    laggingClusters:
    - cluster1
    name: door
    observedResourceVersion: "1946"
    version: aeab3f07c9185e68112f2686
  summary: 1/1
  withheld: 1
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  annotations:
    barkeep.dev/requested-by: admin
    barkeep.dev/restart: 7cff3f5819/1@lkhphd
  creationTimestamp: "2026-12-31T10:35:23Z"
  finalizers:
  - barkeep.dev/remove
  generation: 1
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"barkeep.dev/remove": {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:clusterSelector: {}
        f:driftPolicy: {}
        f:progressDeadlineSeconds: {}
        f:resources: {}
        f:rollout:
          .: {}
          f:maxUnreachable: {}
        f:template:
          .: {}
          f:spec:
            .: {}
            f:containers:
              .: {}
              k:{"name":"app"}:
                .: {}
                f:envFrom: {}
                f:image: {}
                f:name: {}
        f:version: {}
        f:workloadKind: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/requested-by: {}
          f:barkeep.dev/restart: {}
    manager: barkeep-cli
    operation: Update
    time: "2026-12-31T10:35:28Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:clusters:
          .: {}
          f:failed: {}
          f:ready: {}
          f:total: {}
          f:unknown: {}
          f:updated: {}
        f:compliant: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:protected: {}
        f:rollout:
          .: {}
          f:handledRequests: {}
          f:lastGoodRevision: {}
          f:records: {}
          f:restart: {}
          f:revision: {}
          f:secrets: {}
          f:serial: {}
          f:specRevision: {}
        f:secrets: {}
        f:summary: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:29Z"
  name: orders
  namespace: stored-v0-2-0
  uid: 72a6ae89-8b40-4512-8033-d0445db8795d
spec:
  clusterSelector:
    matchLabels:
      ring: canary
  driftPolicy: Exact
  progressDeadlineSeconds: 900
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: orders
    spec:
      ports:
      - port: 80
  rollout:
    maxUnreachable: 10%
  template:
    spec:
      containers:
      - envFrom:
        - secretRef:
            name: db
        - secretRef:
            name: licence
        image: orders:1
        name: app
  version: "7"
  workloadKind: Deployment
status:
  clusters:
    failed: 0
    ready: 1
    total: 1
    unknown: 0
    updated: 1
  compliant: Compliant
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:29Z"
    message: 1 of 1 cluster ready
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Ready
  observedGeneration: 1
  protected: true
  rollout:
    handledRequests:
    - 49a4c0f65e
    lastGoodRevision: 7cff3f5819
    records:
    - action: Restart
      by: admin
      revision: 7cff3f5819
      time: "2026-12-31T10:35:28Z"
      verified: true
    restart: 49a4c0f65e
    revision: 7cff3f5819
    secrets: 70c79c1850290895
    serial: 2
    specRevision: 7cff3f5819
  secrets:
  - current: 1
    lagging: 0
    name: db
    observedResourceVersion: "1568"
    version: 47805caa74565c68c2ee9aa3
  summary: 1/1
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  finalizers:
  - barkeep.dev/remove
  generation: 1
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"barkeep.dev/remove": {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:clusters:
          .: {}
          f:failed: {}
          f:ready: {}
          f:total: {}
          f:unknown: {}
          f:updated: {}
        f:compliant: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:protected: {}
        f:rollout:
          .: {}
          f:lastGoodRevision: {}
          f:revision: {}
          f:specRevision: {}
        f:summary: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:clusterSelector: {}
        f:image: {}
        f:resources: {}
        f:workloadKind: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  name: probe
  namespace: stored-v0-2-0
  uid: caf2e3f0-3126-4273-a473-d3cc8a62f6e7
spec:
  clusterSelector:
    matchLabels:
      ring: canary
  image: busybox:1.37
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: probe
    spec:
      ports:
      - port: 9100
  workloadKind: DaemonSet
status:
  clusters:
    failed: 0
    ready: 1
    total: 1
    unknown: 0
    updated: 1
  compliant: Compliant
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    message: 1 of 1 cluster ready
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Ready
  observedGeneration: 1
  protected: true
  rollout:
    lastGoodRevision: 81cb54604c
    revision: 81cb54604c
    specRevision: 81cb54604c
  summary: 1/1
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  finalizers:
  - barkeep.dev/remove
  generation: 2
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"barkeep.dev/remove": {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:clusterSelector: {}
        f:resources: {}
        f:rollout: {}
        f:workloadKind: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:clusters:
          .: {}
          f:awaitingDependency: {}
          f:failed: {}
          f:ready: {}
          f:total: {}
          f:unknown: {}
          f:updated: {}
        f:compliant: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Reconciling"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:dependencies: {}
        f:observedGeneration: {}
        f:problems: {}
        f:protected: {}
        f:rollout:
          .: {}
          f:lastGoodRevision: {}
          f:revision: {}
          f:specRevision: {}
          f:stage: {}
          f:stages: {}
          f:startedAt: {}
        f:summary: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:41Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:dependsOn:
          .: {}
          k:{"name":"orders"}:
            .: {}
            f:name: {}
            f:version: {}
        f:image: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-31T10:35:41Z"
  name: reports
  namespace: stored-v0-2-0
  uid: 39ff2c09-2a36-489c-9547-c381cb4c71c7
spec:
  clusterSelector:
    matchLabels:
      ring: canary
  dependsOn:
  - name: orders
    version: "8"
  image: reports:2
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: reports
    spec:
      ports:
      - port: 80
  rollout: {}
  workloadKind: Deployment
status:
  clusters:
    awaitingDependency: 1
    failed: 0
    ready: 1
    total: 1
    unknown: 0
    updated: 0
  compliant: Pending
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:41Z"
    message: 'stage (rest), on cluster1: waiting for orders at version 8, which is
      at version 7 there'
    observedGeneration: 2
    reason: AwaitingDependency
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T10:35:41Z"
    message: 'stage (rest), on cluster1: waiting for orders at version 8, which is
      at version 7 there'
    observedGeneration: 2
    reason: AwaitingDependency
    status: "True"
    type: Reconciling
  dependencies:
  - clusters:
    - cluster1
    message: orders at version 8, which is at version 7 there
    name: orders
    version: "8"
    waiting: 1
  observedGeneration: 2
  problems:
  - clusters:
    - cluster1
    count: 1
    message: waiting for orders at version 8, which is at version 7 there
    reason: AwaitingDependency
  protected: true
  rollout:
    lastGoodRevision: bdc63ebe6a
    revision: 61f711c11c
    specRevision: 61f711c11c
    stage: (rest)
    stages:
    - awaitingDependency: 1
      failed: 0
      name: (rest)
      ready: 0
      skipped: 0
      total: 1
      updating: 0
    startedAt: "2026-12-31T10:35:41Z"
  summary: 1/1
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  annotations:
    barkeep.dev/requested-by: admin
    barkeep.dev/retry: 77301bd192@rbnzvs
  creationTimestamp: "2026-12-31T10:35:23Z"
  finalizers:
  - barkeep.dev/remove
  generation: 3
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"barkeep.dev/remove": {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:clusterSelector: {}
        f:resources: {}
        f:rollout: {}
        f:spread:
          .: {}
          f:failbackAfter: {}
          f:failoverAfter: {}
          f:weights: {}
        f:workloadKind: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:image: {}
        f:replicas: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-31T10:35:36Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/requested-by: {}
          f:barkeep.dev/retry: {}
    manager: barkeep-cli
    operation: Update
    time: "2026-12-31T10:35:37Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:clusters:
          .: {}
          f:failed: {}
          f:ready: {}
          f:total: {}
          f:unknown: {}
          f:updated: {}
        f:compliant: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Stalled"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:protected: {}
        f:replicas: {}
        f:rollout:
          .: {}
          f:blockedBecause: {}
          f:blockedRevision: {}
          f:failedOn: {}
          f:handledRequests: {}
          f:lastGoodRevision: {}
          f:records: {}
          f:revision: {}
          f:specRevision: {}
        f:spread:
          .: {}
          f:clusterCount: {}
          f:clusters: {}
          f:moves: {}
          f:ready: {}
          f:total: {}
        f:summary: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:39Z"
  name: search
  namespace: stored-v0-2-0
  uid: da1e706a-256d-474a-a9d4-ba57c11bbd4e
spec:
  clusterSelector:
    matchLabels:
      ring: canary
  image: example.com/broken:1
  replicas: 2
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: search
    spec:
      ports:
      - port: 80
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: common
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: search
  - apiVersion: batch/v1
    kind: Job
    metadata:
      name: index
    spec:
      template:
        spec:
          containers:
          - image: index:1
            name: index
          restartPolicy: Never
  rollout: {}
  spread:
    failbackAfter: 20m
    failoverAfter: 10m
    weights:
    - clusterSelector:
        matchLabels:
          ring: canary
      max: 2
      min: 1
      weight: 2
  workloadKind: Deployment
status:
  clusters:
    failed: 0
    ready: 1
    total: 1
    unknown: 0
    updated: 1
  compliant: NonCompliant
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:36Z"
    message: 'revision 77301bd192 was rolled back to 51176258dd because it failed
      in stage (rest) on cluster1: CrashLoopBackOff: Deployment/search: container
      "search" of image "example.com/broken:1" keeps crashing: exit code 1 (Error);
      change the spec, or run `barkeep rollout retry search --namespace stored-v0-2-0`'
    observedGeneration: 3
    reason: RolledBack
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T10:35:38Z"
    message: 'revision 77301bd192 was rolled back to 51176258dd because it failed
      in stage (rest) on cluster1: CrashLoopBackOff: Deployment/search: container
      "search" of image "example.com/broken:1" keeps crashing: exit code 1 (Error);
      change the spec, or run `barkeep rollout retry search --namespace stored-v0-2-0`'
    observedGeneration: 3
    reason: RolledBack
    status: "True"
    type: Stalled
  observedGeneration: 3
  protected: true
  replicas: 2
  rollout:
    blockedBecause: 'it failed in stage (rest) on cluster1: CrashLoopBackOff: Deployment/search:
      container "search" of image "example.com/broken:1" keeps crashing: exit code
      1 (Error)'
    blockedRevision: 77301bd192
    failedOn: cluster1
    handledRequests:
    - b13356c9d8
    lastGoodRevision: 51176258dd
    records:
    - action: Fail
      detail: 'it failed in stage (rest) on cluster1: CrashLoopBackOff: Deployment/search:
        container "search" of image "example.com/broken:1" keeps crashing: exit code
        1 (Error)'
      revision: 77301bd192
      time: "2026-12-31T10:35:37Z"
    - action: Retry
      by: admin
      revision: 77301bd192
      time: "2026-12-31T10:35:37Z"
      verified: true
    - action: Fail
      detail: 'it failed in stage (rest) on cluster1: CrashLoopBackOff: Deployment/search:
        container "search" of image "example.com/broken:1" keeps crashing: exit code
        1 (Error)'
      revision: 77301bd192
      time: "2026-12-31T10:35:38Z"
    revision: 51176258dd
    specRevision: 77301bd192
  spread:
    clusterCount: 1
    clusters:
    - name: cluster1
      ready: 2
      share: 2
      wanted: 2
    moves:
    - cause: Rebalance
      detail: cluster1 from 1 to 2
      time: "2026-12-31T10:35:35.792055Z"
    ready: 2
    total: 2
  summary: 1/1
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  annotations:
    barkeep.dev/pin: '[{"cluster":"cluster1","reason":"stock-taking"}]'
    barkeep.dev/requested-by: admin
  creationTimestamp: "2026-12-31T10:35:23Z"
  finalizers:
  - barkeep.dev/remove
  generation: 3
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"barkeep.dev/remove": {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:annotations:
          .: {}
          f:example.com/place: {}
        f:clusterSelector: {}
        f:freezes: {}
        f:resources: {}
        f:variables:
          .: {}
          k:{"name":"cluster"}:
            .: {}
            f:clusterName: {}
            f:name: {}
          k:{"name":"region"}:
            .: {}
            f:claim: {}
            f:default: {}
            f:name: {}
          k:{"name":"ring"}:
            .: {}
            f:label: {}
            f:name: {}
          k:{"name":"store"}:
            .: {}
            f:annotation: {}
            f:default: {}
            f:name: {}
        f:windows: {}
        f:workloadKind: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:clusters:
          .: {}
          f:failed: {}
          f:pinned: {}
          f:ready: {}
          f:total: {}
          f:unknown: {}
          f:updated: {}
        f:compliant: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:problems: {}
        f:protected: {}
        f:rollout:
          .: {}
          f:handledRequests: {}
          f:lastGoodRevision: {}
          f:records: {}
          f:revision: {}
          f:specRevision: {}
          f:unstaged: {}
        f:summary: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:35Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/pin: {}
          f:barkeep.dev/requested-by: {}
    manager: barkeep-cli
    operation: Update
    time: "2026-12-31T10:35:35Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:image: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-31T10:35:35Z"
  name: till
  namespace: stored-v0-2-0
  uid: 3511c2f5-6a00-4ee5-95b7-e931fd9fba8a
spec:
  annotations:
    example.com/place: ${{ vars.cluster }} ${{ vars.ring }} ${{ vars.store }} ${{
      vars.region }}
  clusterSelector:
    matchLabels:
      ring: canary
  freezes:
  - from: "2200-11-25T00:00:00Z"
    until: "2200-12-02T00:00:00Z"
  image: till:3
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: till
    spec:
      ports:
      - port: 80
  variables:
  - clusterName: true
    name: cluster
  - label: ring
    name: ring
  - annotation: example.com/store
    default: sample
    name: store
  - claim: region.example.com
    default: north
    name: region
  windows:
  - duration: 24h
    start: "00:00"
  - days:
    - Sat
    - Sun
    duration: 3h
    start: "01:00"
    timeZone: Europe/Lisbon
  workloadKind: Deployment
status:
  clusters:
    failed: 0
    pinned: 1
    ready: 1
    total: 1
    unknown: 0
    updated: 0
  compliant: Pending
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    message: 1 of 1 cluster ready, 1 pinned
    observedGeneration: 3
    reason: Healthy
    status: "True"
    type: Ready
  observedGeneration: 3
  problems:
  - clusters:
    - cluster1
    count: 1
    message: 'pinned: stock-taking'
    reason: Pinned
  protected: true
  rollout:
    handledRequests:
    - pins-97d8a0d827
    lastGoodRevision: a103193ca9
    records:
    - action: Pin
      by: admin
      detail: cluster1
      revision: a103193ca9
      time: "2026-12-31T10:35:35Z"
      verified: true
    revision: f2019ca0b7
    specRevision: f2019ca0b7
    unstaged: true
  summary: 1/1
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  finalizers:
  - barkeep.dev/remove
  generation: 1
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"barkeep.dev/remove": {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:annotations:
          .: {}
          f:example.com/owner: {}
        f:clusterSelector: {}
        f:conflictPolicy: {}
        f:containerName: {}
        f:labels:
          .: {}
          f:team: {}
        f:maxRemovals: {}
        f:minReadySeconds: {}
        f:overrides: {}
        f:replicas: {}
        f:resources: {}
        f:revisionHistoryLimit: {}
        f:rollout:
          .: {}
          f:maxConcurrent: {}
          f:maxFailures: {}
          f:onFailure: {}
          f:progressDeadline: {}
          f:stages:
            .: {}
            k:{"name":"canary"}:
              .: {}
              f:approval: {}
              f:clusterSelector: {}
              f:name: {}
              f:soak: {}
        f:selector: {}
        f:template:
          .: {}
          f:spec:
            .: {}
            f:containers:
              .: {}
              k:{"name":"app"}:
                .: {}
                f:image: {}
                f:name: {}
                f:ports:
                  .: {}
                  k:{"containerPort":8080,"protocol":"TCP"}:
                    .: {}
                    f:containerPort: {}
                    f:protocol: {}
                f:readinessProbe:
                  .: {}
                  f:httpGet:
                    .: {}
                    f:port: {}
                f:resources:
                  .: {}
                  f:requests:
                    .: {}
                    f:cpu: {}
                    f:memory: {}
            f:initContainers:
              .: {}
              k:{"name":"migrate"}:
                .: {}
                f:envFrom: {}
                f:image: {}
                f:name: {}
            f:serviceAccountName: {}
            f:volumes:
              .: {}
              k:{"name":"scratch"}:
                .: {}
                f:emptyDir: {}
                f:name: {}
              k:{"name":"settings"}:
                .: {}
                f:configMap: {}
                f:name: {}
        f:uninstallPolicy: {}
        f:updateStrategy:
          .: {}
          f:rollingUpdate:
            .: {}
            f:maxSurge: {}
            f:maxUnavailable: {}
          f:type: {}
        f:workloadKind: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:clusters:
          .: {}
          f:failed: {}
          f:ready: {}
          f:total: {}
          f:unknown: {}
          f:updated: {}
        f:compliant: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:problems: {}
        f:protected: {}
        f:rollout:
          .: {}
          f:lastGoodRevision: {}
          f:revision: {}
          f:specRevision: {}
        f:summary: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:28Z"
  name: web
  namespace: stored-v0-2-0
  uid: 201d175f-1ecc-4269-bd83-f49d40630d2c
spec:
  annotations:
    example.com/owner: storefront
  clusterSelector:
    matchLabels:
      ring: canary
  conflictPolicy: Adopt
  containerName: app
  labels:
    team: storefront
  maxRemovals: 1
  minReadySeconds: 1
  overrides:
  - clusterSelector:
      matchLabels:
        env: prod
    image: nginx:1.27-alpine
    registries:
    - mirror: mirror.example/hub
      source: docker.io
    replicas: 1
  - clusters:
    - cluster1
    resources:
    - kind: Service
      metadata:
        name: web
      spec:
        sessionAffinity: ClientIP
    template:
      spec:
        containers:
        - env:
          - name: ZONE
            value: north
          name: app
  replicas: 2
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: web
    spec:
      ports:
      - port: 80
        targetPort: 8080
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: web
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: web
    spec:
      minAvailable: 1
  revisionHistoryLimit: 3
  rollout:
    maxConcurrent: 50%
    maxFailures: 0
    onFailure: Halt
    progressDeadline: 5m
    stages:
    - approval: Automatic
      clusterSelector:
        matchLabels:
          ring: canary
      name: canary
      soak: 1s
  selector:
    matchLabels:
      app: web
  template:
    spec:
      containers:
      - image: nginx:1.27
        name: app
        ports:
        - containerPort: 8080
          protocol: TCP
        readinessProbe:
          httpGet:
            port: 8080
        resources:
          requests:
            cpu: "0.1"
            memory: 64Mi
      initContainers:
      - envFrom:
        - configMapRef:
            name: settings
        image: registry.example:5000/migrate:2
        name: migrate
      serviceAccountName: web
      volumes:
      - emptyDir: {}
        name: scratch
      - configMap:
          name: settings
        name: settings
  uninstallPolicy: Delete
  updateStrategy:
    rollingUpdate:
      maxSurge: 50%
      maxUnavailable: 0
    type: RollingUpdate
  workloadKind: Deployment
status:
  clusters:
    failed: 0
    ready: 1
    total: 1
    unknown: 0
    updated: 1
  compliant: Compliant
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:26Z"
    message: 1 of 1 cluster ready
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Ready
  observedGeneration: 1
  problems:
  - clusters:
    - cluster1
    count: 1
    message: e2e.test added metadata.labels.added to Deployment/web
    reason: Additions
  protected: true
  rollout:
    lastGoodRevision: 5b3b733a53
    revision: 5b3b733a53
    specRevision: 5b3b733a53
  summary: 1/1
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  annotations:
    kubernetes.io/change-cause: A sample
  creationTimestamp: "2026-12-31T10:35:23Z"
  finalizers:
  - barkeep.dev/remove
  generation: 1
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"barkeep.dev/remove": {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubernetes.io/change-cause: {}
      f:spec:
        .: {}
        f:clusterSelector: {}
        f:dependsOn:
          .: {}
          k:{"name":"orders"}:
            .: {}
            f:name: {}
            f:version: {}
        f:healthChecks: {}
        f:resources: {}
        f:resourcesFrom: {}
        f:restartOnConfigChange: {}
        f:secrets: {}
        f:workloadKind: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:clusters:
          .: {}
          f:failed: {}
          f:ready: {}
          f:total: {}
          f:unknown: {}
          f:updated: {}
        f:compliant: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:dependencies: {}
        f:observedGeneration: {}
        f:problems: {}
        f:protected: {}
        f:rollout:
          .: {}
          f:lastGoodRevision: {}
          f:revision: {}
          f:specRevision: {}
        f:secrets: {}
        f:summary: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:30Z"
  name: wiki
  namespace: stored-v0-2-0
  uid: e4b1f619-a00e-4ee8-ac63-5ab04c69b873
spec:
  clusterSelector:
    matchLabels:
      ring: canary
  dependsOn:
  - name: orders
    version: "7"
  healthChecks:
  - apiVersion: rbac.authorization.k8s.io/v1
    current: size(rules) == 1
    failed: size(rules) > 1
    inProgress: size(rules) == 0
    kind: ClusterRole
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: wiki
    spec:
      ports:
      - port: 80
      selector:
        app: wiki
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: common
  - apiVersion: v1
    kind: Namespace
    metadata:
      annotations:
        barkeep.dev/on-remove: Delete
      name: stored-v0-2-0-extra
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: stored-v0-2-0
    rules:
    - apiGroups:
      - stored-v0-2-0.example.com
      resources:
      - pages
      verbs:
      - get
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: pages.stored-v0-2-0.example.com
    spec:
      group: stored-v0-2-0.example.com
      names:
        kind: Page
        plural: pages
      scope: Namespaced
      versions:
      - name: v1
        schema:
          openAPIV3Schema:
            type: object
            x-kubernetes-preserve-unknown-fields: true
        served: true
        storage: true
  - apiVersion: stored-v0-2-0.example.com/v1
    kind: Page
    metadata:
      name: home
      namespace: stored-v0-2-0-extra
    spec:
      title: Home
  - apiVersion: batch/v1
    kind: Job
    metadata:
      annotations:
        barkeep.dev/step: "-1"
      name: migrate
    spec:
      template:
        spec:
          containers:
          - image: wiki:1
            name: migrate
          restartPolicy: Never
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      annotations:
        barkeep.dev/on-change: Recreate
      name: wiki
    spec:
      selector:
        matchLabels:
          app: wiki
      template:
        metadata:
          labels:
            app: wiki
        spec:
          containers:
          - envFrom:
            - configMapRef:
                name: pages
            image: wiki:1
            name: app
  resourcesFrom:
  - configMap: wiki-manifests
  restartOnConfigChange: true
  secrets:
  - name: db
    namespace: stored-v0-2-0-extra
  workloadKind: Deployment
status:
  clusters:
    failed: 0
    ready: 1
    total: 1
    unknown: 0
    updated: 1
  compliant: Compliant
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:30Z"
    message: 1 of 1 cluster ready
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Ready
  dependencies:
  - name: orders
    version: "7"
    waiting: 0
  observedGeneration: 1
  problems:
  - clusters:
    - cluster1
    count: 1
    message: 'Page/stored-v0-2-0-extra/home: it has no status; an entry in healthChecks
      can wait for one'
    reason: Unassessed
  protected: true
  rollout:
    lastGoodRevision: b193f333a6
    revision: b193f333a6
    specRevision: b193f333a6
  secrets:
  - current: 1
    lagging: 0
    name: db
    observedResourceVersion: "1568"
    version: 47805caa74565c68c2ee9aa3
  summary: 1/1
---
apiVersion: apps/v1
data:
  image: checkout:1
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: checkout
    spec:
      ports:
      - port: 80
  variables:
  - clusterName: true
    name: cluster
  workloadKind: Deployment
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/revision-of: checkout
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"9878d8b7-d918-4750-af19-c5d52fdd5373"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  name: bar.checkout.857c21dfb2
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: checkout
    uid: 9878d8b7-d918-4750-af19-c5d52fdd5373
  uid: 324db62e-4d9f-4541-b81d-c4dfda571f57
revision: 1
---
apiVersion: apps/v1
data:
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: kiosk
    spec:
      ports:
      - port: 80
  template:
    spec:
      containers:
      - envFrom:
        - secretRef:
            name: door
        image: kiosk:1
        name: app
  workloadKind: Deployment
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/revision-of: kiosk
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"0d55c7be-c8ac-4213-9caa-524748935cdb"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  name: bar.kiosk.cecc5f90ca
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: kiosk
    uid: 0d55c7be-c8ac-4213-9caa-524748935cdb
  uid: 0f025fc3-328f-4a39-9983-e5a5ff0093bd
revision: 1
---
apiVersion: apps/v1
data:
  progressDeadlineSeconds: 900
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: orders
    spec:
      ports:
      - port: 80
  template:
    spec:
      containers:
      - envFrom:
        - secretRef:
            name: db
        - secretRef:
            name: licence
        image: orders:1
        name: app
  version: "7"
  workloadKind: Deployment
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/revision-of: orders
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"72a6ae89-8b40-4512-8033-d0445db8795d"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  name: bar.orders.7cff3f5819
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: orders
    uid: 72a6ae89-8b40-4512-8033-d0445db8795d
  uid: a9a6e3d2-5700-49d1-b579-540c89060710
revision: 1
---
apiVersion: apps/v1
data:
  image: busybox:1.37
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: probe
    spec:
      ports:
      - port: 9100
  workloadKind: DaemonSet
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/revision-of: probe
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"caf2e3f0-3126-4273-a473-d3cc8a62f6e7"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  name: bar.probe.81cb54604c
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: probe
    uid: caf2e3f0-3126-4273-a473-d3cc8a62f6e7
  uid: 34db2a9f-4aa8-457c-bcf1-a95630c802ce
revision: 1
---
apiVersion: apps/v1
data:
  image: reports:2
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: reports
    spec:
      ports:
      - port: 80
  workloadKind: Deployment
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-31T10:35:41Z"
  labels:
    barkeep.dev/revision-of: reports
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"39ff2c09-2a36-489c-9547-c381cb4c71c7"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:41Z"
  name: bar.reports.61f711c11c
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: reports
    uid: 39ff2c09-2a36-489c-9547-c381cb4c71c7
  uid: 62a88a71-d9e8-4cf9-95e2-82b4ff3ac79c
revision: 2
---
apiVersion: apps/v1
data:
  image: reports:1
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: reports
    spec:
      ports:
      - port: 80
  workloadKind: Deployment
kind: ControllerRevision
metadata:
  annotations:
    barkeep.dev/rolled-out: "1"
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/revision-of: reports
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/rolled-out: {}
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"39ff2c09-2a36-489c-9547-c381cb4c71c7"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:41Z"
  name: bar.reports.bdc63ebe6a
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: reports
    uid: 39ff2c09-2a36-489c-9547-c381cb4c71c7
  uid: 6e90f648-6d8a-4001-b1f4-412f7df3e874
revision: 1
---
apiVersion: apps/v1
data:
  image: search:1
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: search
    spec:
      ports:
      - port: 80
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: common
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: search
  - apiVersion: batch/v1
    kind: Job
    metadata:
      name: index
    spec:
      template:
        spec:
          containers:
          - image: index:1
            name: index
          restartPolicy: Never
  workloadKind: Deployment
kind: ControllerRevision
metadata:
  annotations:
    barkeep.dev/rolled-out: "1"
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/revision-of: search
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/rolled-out: {}
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"da1e706a-256d-474a-a9d4-ba57c11bbd4e"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:36Z"
  name: bar.search.51176258dd
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: search
    uid: da1e706a-256d-474a-a9d4-ba57c11bbd4e
  uid: 20abbad4-0589-4399-adfa-0ecc6e987056
revision: 1
---
apiVersion: apps/v1
data:
  image: example.com/broken:1
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: search
    spec:
      ports:
      - port: 80
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: common
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: search
  - apiVersion: batch/v1
    kind: Job
    metadata:
      name: index
    spec:
      template:
        spec:
          containers:
          - image: index:1
            name: index
          restartPolicy: Never
  workloadKind: Deployment
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-31T10:35:36Z"
  labels:
    barkeep.dev/revision-of: search
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"da1e706a-256d-474a-a9d4-ba57c11bbd4e"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:36Z"
  name: bar.search.77301bd192
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: search
    uid: da1e706a-256d-474a-a9d4-ba57c11bbd4e
  uid: 2fb9fac5-1ba2-417c-88bb-cdea1c40f33d
revision: 2
---
apiVersion: apps/v1
data:
  annotations:
    example.com/place: ${{ vars.cluster }} ${{ vars.ring }} ${{ vars.store }} ${{
      vars.region }}
  image: till:2
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: till
    spec:
      ports:
      - port: 80
  variables:
  - clusterName: true
    name: cluster
  - label: ring
    name: ring
  - annotation: example.com/store
    default: sample
    name: store
  - claim: region.example.com
    default: north
    name: region
  workloadKind: Deployment
kind: ControllerRevision
metadata:
  annotations:
    barkeep.dev/rolled-out: "2"
  creationTimestamp: "2026-12-31T10:35:35Z"
  labels:
    barkeep.dev/revision-of: till
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/rolled-out: {}
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"3511c2f5-6a00-4ee5-95b7-e931fd9fba8a"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:35Z"
  name: bar.till.a103193ca9
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: till
    uid: 3511c2f5-6a00-4ee5-95b7-e931fd9fba8a
  uid: 27d473da-cb83-4282-abe1-a7988d679b96
revision: 2
---
apiVersion: apps/v1
data:
  annotations:
    example.com/place: ${{ vars.cluster }} ${{ vars.ring }} ${{ vars.store }} ${{
      vars.region }}
  image: till:1
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: till
    spec:
      ports:
      - port: 80
  variables:
  - clusterName: true
    name: cluster
  - label: ring
    name: ring
  - annotation: example.com/store
    default: sample
    name: store
  - claim: region.example.com
    default: north
    name: region
  workloadKind: Deployment
kind: ControllerRevision
metadata:
  annotations:
    barkeep.dev/rolled-out: "1"
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/revision-of: till
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/rolled-out: {}
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"3511c2f5-6a00-4ee5-95b7-e931fd9fba8a"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:35Z"
  name: bar.till.adfc2d5a0a
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: till
    uid: 3511c2f5-6a00-4ee5-95b7-e931fd9fba8a
  uid: 2e8bfa58-ade7-4a5f-ad50-2d5909c40369
revision: 1
---
apiVersion: apps/v1
data:
  annotations:
    example.com/place: ${{ vars.cluster }} ${{ vars.ring }} ${{ vars.store }} ${{
      vars.region }}
  image: till:3
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: till
    spec:
      ports:
      - port: 80
  variables:
  - clusterName: true
    name: cluster
  - label: ring
    name: ring
  - annotation: example.com/store
    default: sample
    name: store
  - claim: region.example.com
    default: north
    name: region
  workloadKind: Deployment
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-31T10:35:35Z"
  labels:
    barkeep.dev/revision-of: till
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"3511c2f5-6a00-4ee5-95b7-e931fd9fba8a"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:35Z"
  name: bar.till.f2019ca0b7
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: till
    uid: 3511c2f5-6a00-4ee5-95b7-e931fd9fba8a
  uid: c48fe4ad-6d40-4da4-906d-409ba257ca90
revision: 3
---
apiVersion: apps/v1
data:
  annotations:
    example.com/owner: storefront
  configMaps:
    settings:
      binaryData:
        logo: AAEC
      data:
        mode: open
  containerName: app
  labels:
    team: storefront
  minReadySeconds: 1
  overrides:
  - clusterSelector:
      matchLabels:
        env: prod
    image: nginx:1.27-alpine
    registries:
    - mirror: mirror.example/hub
      source: docker.io
  - clusters:
    - cluster1
    resources:
    - kind: Service
      metadata:
        name: web
      spec:
        sessionAffinity: ClientIP
    template:
      spec:
        containers:
        - env:
          - name: ZONE
            value: north
          name: app
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: web
    spec:
      ports:
      - port: 80
        targetPort: 8080
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: web
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: web
    spec:
      minAvailable: 1
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      app: web
  template:
    spec:
      containers:
      - image: nginx:1.27
        name: app
        ports:
        - containerPort: 8080
          protocol: TCP
        readinessProbe:
          httpGet:
            port: 8080
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
      initContainers:
      - envFrom:
        - configMapRef:
            name: settings
        image: registry.example:5000/migrate:2
        name: migrate
      serviceAccountName: web
      volumes:
      - emptyDir: {}
        name: scratch
      - configMap:
          name: settings
        name: settings
  updateStrategy:
    rollingUpdate:
      maxSurge: 50%
      maxUnavailable: 0
    type: RollingUpdate
  workloadKind: Deployment
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/revision-of: web
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"201d175f-1ecc-4269-bd83-f49d40630d2c"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  name: bar.web.5b3b733a53
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: web
    uid: 201d175f-1ecc-4269-bd83-f49d40630d2c
  uid: 1f6b4bdd-cc50-4685-a0a2-0b08d5edf4cc
revision: 1
---
apiVersion: apps/v1
data:
  compressed: H4sIAAAAAAAA/+zVz2/bNhQH8H+leKcNkFynvRQCeihcrPuVNkiA7JDl8Ew925wpkiMpxamh/32glHjxr3a3Xb6nj0WKj++RFL2llbBJq9lK1DpSdbcl9vpWQtTOUkVhzmrCbVq5oL9y0s5O1u/iRLvX3QUVpNoQxCaqKOqv8kNojcQfX71//yp3LlgbqQ/6/myn07cy9Gt7FdwySIzH46dU0FrbPHpm2pgkXDsj1N8XFCS6Nig5ke2Q09OwGwmdVkIFNZK45sRUbclyI1TRg15r6guKXlRu9i6kMV7+RdW7aZ4pihGVXMhvsPe7cX1ffH/iD0q51qbT8yvXNM7StwN95kai56Ma2FqXhr2I+XHOYS3iJ7V0r50tgzSuy3N8FCNJcpVPk8bkgtRlNy3flNNSNinwiQy+s+MnNuVkhXuT5SSGvX3esk/BtT4/7b83kQ033shEuYYOtpo8LyXm1k7CfGhZSqL7/v6oBPZaNklsfowns29jcs31U/SPstBW50pPlzJMPDmf6ItztMx1HVa/9/K4G8PGPSVzxcu8ht60gc3zdENQ5by8PAc1DcXHcefvdgkOpUW1kmZI23mxH65+uX17s2tKj0MkN/9LVD6Sm3LdziVYSRJLHyRK6KRs7dq6B1sutJg6UpVCK31OJPfW43Mx1JZTHrvvj0/Q2eL39uCp7BPrvXKNPK/TcPzPHN1/lz3pZPJrP+eRxwnNOanV3uS/uvl//6hikryn5cWLb6nRy8Dj17VLQhpvclu13bUpZxNrK2HcL90MCzdcI9UFHUcbz3zikK6c0eox7750EvKdc+KY+7hX1U3iJIvW3MjhtfPtK0Ot2A55XYsKwnuXxuFN+fJObPK6/s5zMfHoiiz21uNlLubcgDOLJrb7Kbhm+K2cXejlJftrWRx+odTn5Tu3xHmufFj7vb+QXeDjS/g5XW1r2eQjOBzjEgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAD/M9QXtNa2popmzi708pI9FdRI4poTU7Uly41QRZ6XEqnviy2x17cSonaWKuouaBfiKrfGJDbdOtM2MjOsm9PhWm8c1zHPH72o3MNKSYyXrpZI1R1dC9d/BJ3ki1VC9wUFia4NKvduKcjfrcQ0/I7JBV7mqBefdE7xuWVmOMbP44TWWaG+H+MkDumLHSuerdjmwSm0UlAUFSSHvdulWs+pGH5Hzyo35OhSl920fFNOS9mkwJQDP7iwzlX9Nq7GR/HGPTZiE/X/BAAA//+Uc8IIFokAAA==
kind: ControllerRevision
metadata:
  annotations:
    barkeep.dev/rolled-out: "1"
    kubernetes.io/change-cause: A sample
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/revision-of: wiki
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/rolled-out: {}
          f:kubernetes.io/change-cause: {}
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"e4b1f619-a00e-4ee8-ac63-5ab04c69b873"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:29Z"
  name: bar.wiki.233e6adc32
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: wiki
    uid: e4b1f619-a00e-4ee8-ac63-5ab04c69b873
  uid: 870501b2-d2f7-459f-8637-2f431e7f47e0
revision: 1
---
apiVersion: apps/v1
data:
  compressed: H4sIAAAAAAAA/+zVTW/bOBMH8K9SzOl5AMl12kshoIciwb53N0iAXrI5jKmxzLVEEiSlOA303RekHK9f273t5X/6WaRIznAo+oVWwm1cXa9ErQNVDy/ETn8RH7Q1VJFfsJpxH1fW668ctTWz9Ycw0/btcEUFqd57MZEqCvqr/M/3rYT/v/n48U3qXLJupT7q+7Ofz99L7tfm1tvGSwin4+dU0FqbNPq67UMUf2dbofGxIC/B9l7JmWhzTNth9+IHrYQK6iRyzZGpeiHDnVBFT3qtaSwoOFGp2Vkfp/nSL6o+zNNKQVpR0fr0Bju3GzeOxfcX/qSU7U08v76yXWcNfXui37mT4PgkBzbGxlyLkB4X7NciblbL8Naa0ktnh7TGjbQSJWW5XTRE66Uuh3n5rpyXsomez0TwnYqfKcrZDA8WS0Hk2r6W7Edve5eeDt+byYY718pM2Y6OSk2OGwmpdRC/yC2NRHocH09SYKdlE8Wkx3A2+j5E291tZ7+RpTY6ZXo+lbzw7HKge+eoSXkdZ3/w8lSNXLhtMLfcpD10be+5fV0uT6qsk/1zUFNOPkyVf9gFmFMLaiVdDts6MZ9uf/7y/n7XFJ/zTHbxl6h0JDflul+INxIllM5LED9I2Zu1sU+mXGpp60BV9L2MKZDUW0/PRc4thTx1P56eoIvJH9Rgm/aZ/V7ZTl73KR//C0f3n22POrbptZ/SyNOAFhzV6mDxX+zi339UIUqqaXm19y11uvE8fV27IKRzbWqrXnZtyprI2oif6qW7vHH5Gqmu6HS26cxH9vHWtlo9p+rLID7dOWeOuQsHWd1HjrLs23s5vna+fWWoFZsc150oL3xwaRzflPt3Ypf29TdeSBtOrsjiYD/2Y2kvDbiwaWKGH7zt8m9lzVI3n9ndyfL4C6Uxbd+lLU5rpcM6HvyF7CY+vYRfw9Wmlk06gvkYlwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAD4j6GxoLU2NVV0bc1SN5/ZUUGdRK45MlUvZLgTqshxI4HG8bEgLyGyj3+Yacj1ik0jVEXfS0FBlJcYqHrYDa0XVOTfwbFKDSFaL3U5zMt35byUTfRMaeIn69et5frXKaIbca197sREGv8OAAD//yp86oJXiAAA
kind: ControllerRevision
metadata:
  annotations:
    kubernetes.io/change-cause: A sample
  creationTimestamp: "2026-12-31T10:35:29Z"
  labels:
    barkeep.dev/revision-of: wiki
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:annotations:
          .: {}
          f:kubernetes.io/change-cause: {}
        f:labels:
          .: {}
          f:barkeep.dev/revision-of: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"e4b1f619-a00e-4ee8-ac63-5ab04c69b873"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:29Z"
  name: bar.wiki.b193f333a6
  namespace: stored-v0-2-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: wiki
    uid: e4b1f619-a00e-4ee8-ac63-5ab04c69b873
  uid: 8a7baa2a-6216-4226-a30e-dc2e7db05405
revision: 2
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    example.com/timeout: "5"
  creationTimestamp: "2026-12-31T10:35:23Z"
  finalizers:
  - barkeep.dev/remove
  generation: 1
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"barkeep.dev/remove": {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/timeout: {}
      f:spec:
        f:ingressClassName: {}
        f:rules: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-31T10:35:23Z"
  name: shop
  namespace: stored-v0-2-0
  uid: 9de30681-372b-46e7-bb07-71414016ccb9
spec:
  ingressClassName: barkeep
  rules:
  - host: shop.example.com
    http:
      paths:
      - backend:
          service:
            name: web
            port:
              number: 80
        path: /
        pathType: Prefix
status:
  loadBalancer: {}
---
apiVersion: barkeep.dev/v1alpha1
kind: BarWork
metadata:
  annotations:
    barkeep.dev/cluster-set: global
    barkeep.dev/sent-at: "2026-12-31T10:35:39.414242Z"
    barkeep.dev/services: checkout
  creationTimestamp: "2026-12-31T10:35:39Z"
  generation: 1
  labels:
    barkeep.dev/bar: checkout
    barkeep.dev/namespace: stored-v0-2-0
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/cluster-set: {}
          f:barkeep.dev/sent-at: {}
          f:barkeep.dev/services: {}
        f:labels:
          .: {}
          f:barkeep.dev/bar: {}
          f:barkeep.dev/namespace: {}
      f:spec:
        .: {}
        f:hash: {}
        f:issuedAt: {}
        f:manifests: {}
        f:protected: {}
        f:revision: {}
        f:source:
          .: {}
          f:kind: {}
          f:name: {}
          f:namespace: {}
        f:state: {}
        f:trial:
          .: {}
          f:checks: {}
          f:id: {}
          f:stage: {}
          f:values:
            .: {}
            f:cluster: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:39Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:hash: {}
        f:message: {}
        f:observedGeneration: {}
        f:outcome: {}
        f:pods:
          .: {}
          f:available: {}
          f:desired: {}
          f:updated: {}
        f:reason: {}
        f:settledRevision: {}
        f:trial:
          .: {}
          f:checks: {}
          f:id: {}
    manager: barkeep-agent
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:40Z"
  name: bar.stored-v0-2-0.checkout
  namespace: cluster1
  uid: 0b82a314-9592-42e5-a396-559ed01befd0
spec:
  hash: 597c76f4cf2b83aa
  issuedAt: "2026-12-31T10:35:39.414242Z"
  manifests:
  - apiVersion: v1
    kind: Service
    metadata:
      name: checkout
      namespace: stored-v0-2-0
    spec:
      ports:
      - port: 80
      selector:
        barkeep.dev/bar: checkout
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: checkout
      namespace: stored-v0-2-0
    spec:
      selector:
        matchLabels:
          barkeep.dev/bar: checkout
      strategy:
        type: RollingUpdate
      template:
        metadata:
          labels:
            barkeep.dev/bar: checkout
        spec:
          containers:
          - image: checkout:1
            name: checkout
  protected: true
  revision: 857c21dfb2
  source:
    kind: Bar
    name: checkout
    namespace: stored-v0-2-0
  state: Present
  trial:
    checks:
    - interval: 1s
      max: 0.1
      min: 0
      name: errors
      query: errors{cluster="${{ vars.cluster }}"}
      samples: 1
      source: release
    id: 5548a47de27b6552
    stage: canary
    values:
      cluster: cluster1
status:
  hash: 597c76f4cf2b83aa
  message: 1 pod available
  observedGeneration: 1
  outcome: Healthy
  pods:
    available: 1
    desired: 1
    updated: 1
  reason: Healthy
  settledRevision: 857c21dfb2
  trial:
    checks:
    - name: errors
      outcome: Passed
      passedSamples: 1
      value: "0.05"
    id: 5548a47de27b6552
---
apiVersion: barkeep.dev/v1alpha1
kind: BarWork
metadata:
  annotations:
    barkeep.dev/cluster-set: global
    barkeep.dev/sent-at: "2026-12-31T10:35:23.578081Z"
    barkeep.dev/services: kiosk
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 1
  labels:
    barkeep.dev/bar: kiosk
    barkeep.dev/namespace: stored-v0-2-0
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/cluster-set: {}
          f:barkeep.dev/sent-at: {}
          f:barkeep.dev/services: {}
        f:labels:
          .: {}
          f:barkeep.dev/bar: {}
          f:barkeep.dev/namespace: {}
      f:spec:
        .: {}
        f:hash: {}
        f:issuedAt: {}
        f:manifests: {}
        f:protected: {}
        f:revision: {}
        f:secrets: {}
        f:source:
          .: {}
          f:kind: {}
          f:name: {}
          f:namespace: {}
        f:state: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:hash: {}
        f:message: {}
        f:observedGeneration: {}
        f:outcome: {}
        f:pods:
          .: {}
          f:available: {}
          f:desired: {}
          f:updated: {}
        f:reason: {}
        f:settledRevision: {}
    manager: barkeep-agent
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:24Z"
  name: bar.stored-v0-2-0.kiosk
  namespace: cluster1
  uid: 7522f2a0-b6b8-4f41-b254-11c391aa5a5e
spec:
  hash: 7647c983911c2d28
  issuedAt: "2026-12-31T10:35:23.578081Z"
  manifests:
  - apiVersion: v1
    kind: Service
    metadata:
      name: kiosk
      namespace: stored-v0-2-0
    spec:
      ports:
      - port: 80
      selector:
        barkeep.dev/bar: kiosk
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: kiosk
      namespace: stored-v0-2-0
    spec:
      selector:
        matchLabels:
          barkeep.dev/bar: kiosk
      strategy:
        type: RollingUpdate
      template:
        metadata:
          labels:
            barkeep.dev/bar: kiosk
        spec:
          containers:
          - envFrom:
            - secretRef:
                name: door
            image: kiosk:1
            name: app
  protected: true
  revision: cecc5f90ca
  secrets:
  - ciphertext: K3ZLjQOaoaT3fFcHbdGV0GAPVr3NgDcSlsQFNAO+RUSJzE7q/TPYDnHzyg671acL0k3TJsm3drg2Go2wuBtwJ/YRlt64NFBRPflnHPA9QEbBMaSqgAREPWLkIMDzCCNi/MmLhBI8vlHDfxhEUqRKM3pYADIIB/+Q8RAlblXrJJwICfVHyR0DXGRUZ0RsTEzyFhIhr39X6D83I+KN7CjOe/BxV+6scCWcuqq71cyCUFvBYkG/n474kgRsB/OFW0jWOBP5mYjygD+LtyT/nGoaLnWSEtWEy7+Opa5hmJZd247MnjMOwSDelBYvZTvvG6INGR4TWKlbvk7sGvEygXZcPEc7A7/5bdRGQsh2X9sjren2HhIO9ioSoLIiuQFKJSNh6LyhdtR6BNbqz+62emlGFA==
    keyID: f80268066a5f6067
    name: door
    sealedAt: "2026-12-31T10:35:23.541396Z"
    version: f0360b32fc48fbae09099eeb
  source:
    kind: Bar
    name: kiosk
    namespace: stored-v0-2-0
  state: Present
status:
  hash: 7647c983911c2d28
  message: 3 objects applied, 1 pod available
  observedGeneration: 1
  outcome: Healthy
  pods:
    available: 1
    desired: 1
    updated: 1
  reason: Healthy
  settledRevision: cecc5f90ca
---
apiVersion: barkeep.dev/v1alpha1
kind: BarWork
metadata:
  annotations:
    barkeep.dev/bar-version: "7"
    barkeep.dev/cluster-set: global
    barkeep.dev/sent-at: "2026-12-31T10:35:28.60717Z"
    barkeep.dev/services: orders
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 4
  labels:
    barkeep.dev/bar: orders
    barkeep.dev/namespace: stored-v0-2-0
  name: bar.stored-v0-2-0.orders
  namespace: cluster1
  uid: 5cdb8da2-4cea-4c12-95df-09bc26cf0e15
spec:
  driftPolicy: Exact
  hash: 955214a1aba12946
  issuedAt: "2026-12-31T10:35:29.058653Z"
  keepSecrets:
  - name: licence
  manifests:
  - apiVersion: v1
    kind: Service
    metadata:
      name: orders
      namespace: stored-v0-2-0
    spec:
      ports:
      - port: 80
      selector:
        barkeep.dev/bar: orders
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: orders
      namespace: stored-v0-2-0
    spec:
      progressDeadlineSeconds: 900
      selector:
        matchLabels:
          barkeep.dev/bar: orders
      strategy:
        type: RollingUpdate
      template:
        metadata:
          annotations:
            barkeep.dev/restarted-by: 49a4c0f65e
          labels:
            barkeep.dev/bar: orders
        spec:
          containers:
          - envFrom:
            - secretRef:
                name: db
            - secretRef:
                name: licence
            image: orders:1
            name: app
  protected: true
  revision: 7cff3f5819
  secrets:
  - ciphertext: 3rWzapKKMe8MTxetlxQoVbupSvgesnDwS8VUK04BWH142+AwsCaIjX09rfea/LcKJtEYJCCxodG/24usVMpLjazTYTgZOti+w/54gJ6mbt343Q747cBKRxC1gY9f1vRzU9Vd6XU6PSf1iIi0nFGNQKzIdRzjKckiOfT4tsvdcMPT+lWL3iJtW3tWIcfC5S27p13xRQaSrWmhni6AWjjW8wIaXtA2UyaUuUJ6QokgYxWKD45XOLNlyWKq1/9bgijejq/YFr2K1zWtPu6bJGt66JgjkMOev+KQnSDRCkND/0iQgH4EknwVwARgP8ff78oXQ0mPJh5xa/opYQMWhiZDad4DH6C85XVWU/YyyBtj2u300yoDg7c3D0PCl2ig3unKo0r1ya44ny9uwaIPErIymQ==
    keyID: f80268066a5f6067
    name: db
    sealedAt: "2026-12-31T10:35:29.038815Z"
    version: 47805caa74565c68c2ee9aa3
  source:
    kind: Bar
    name: orders
    namespace: stored-v0-2-0
  state: Present
status:
  hash: 955214a1aba12946
  kept:
  - kind: Secret
    name: licence
    reason: InUse
  keptCount: 1
  message: 3 objects applied, 1 pod available
  observedGeneration: 4
  outcome: Healthy
  pods:
    available: 1
    desired: 1
    updated: 1
  reason: Healthy
  settledRevision: 7cff3f5819
---
apiVersion: barkeep.dev/v1alpha1
kind: BarWork
metadata:
  annotations:
    barkeep.dev/cluster-set: global
    barkeep.dev/sent-at: "2026-12-31T10:35:23.204889Z"
    barkeep.dev/services: probe
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 1
  labels:
    barkeep.dev/bar: probe
    barkeep.dev/namespace: stored-v0-2-0
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/cluster-set: {}
          f:barkeep.dev/sent-at: {}
          f:barkeep.dev/services: {}
        f:labels:
          .: {}
          f:barkeep.dev/bar: {}
          f:barkeep.dev/namespace: {}
      f:spec:
        .: {}
        f:hash: {}
        f:issuedAt: {}
        f:manifests: {}
        f:protected: {}
        f:revision: {}
        f:source:
          .: {}
          f:kind: {}
          f:name: {}
          f:namespace: {}
        f:state: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:hash: {}
        f:message: {}
        f:observedGeneration: {}
        f:outcome: {}
        f:pods:
          .: {}
          f:available: {}
          f:desired: {}
          f:updated: {}
        f:reason: {}
        f:settledRevision: {}
    manager: barkeep-agent
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:23Z"
  name: bar.stored-v0-2-0.probe
  namespace: cluster1
  uid: 9943450c-899f-4109-81be-0df29c473a6c
spec:
  hash: 57630d04a8d7492b
  issuedAt: "2026-12-31T10:35:23.204889Z"
  manifests:
  - apiVersion: v1
    kind: Service
    metadata:
      name: probe
      namespace: stored-v0-2-0
    spec:
      ports:
      - port: 9100
      selector:
        barkeep.dev/bar: probe
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: probe
      namespace: stored-v0-2-0
    spec:
      selector:
        matchLabels:
          barkeep.dev/bar: probe
      template:
        metadata:
          labels:
            barkeep.dev/bar: probe
        spec:
          containers:
          - image: busybox:1.37
            name: probe
      updateStrategy:
        type: RollingUpdate
  protected: true
  revision: 81cb54604c
  source:
    kind: Bar
    name: probe
    namespace: stored-v0-2-0
  state: Present
status:
  hash: 57630d04a8d7492b
  message: 3 pods available
  observedGeneration: 1
  outcome: Healthy
  pods:
    available: 3
    desired: 3
    updated: 3
  reason: Healthy
  settledRevision: 81cb54604c
---
apiVersion: barkeep.dev/v1alpha1
kind: BarWork
metadata:
  annotations:
    barkeep.dev/cluster-set: global
    barkeep.dev/sent-at: "2026-12-31T10:35:23.561211Z"
    barkeep.dev/services: reports
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 1
  labels:
    barkeep.dev/bar: reports
    barkeep.dev/namespace: stored-v0-2-0
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/cluster-set: {}
          f:barkeep.dev/sent-at: {}
          f:barkeep.dev/services: {}
        f:labels:
          .: {}
          f:barkeep.dev/bar: {}
          f:barkeep.dev/namespace: {}
      f:spec:
        .: {}
        f:hash: {}
        f:issuedAt: {}
        f:manifests: {}
        f:protected: {}
        f:revision: {}
        f:source:
          .: {}
          f:kind: {}
          f:name: {}
          f:namespace: {}
        f:state: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:hash: {}
        f:message: {}
        f:observedGeneration: {}
        f:outcome: {}
        f:pods:
          .: {}
          f:available: {}
          f:desired: {}
          f:updated: {}
        f:reason: {}
        f:settledRevision: {}
    manager: barkeep-agent
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:23Z"
  name: bar.stored-v0-2-0.reports
  namespace: cluster1
  uid: 89cd874c-0d2f-4315-8f79-d2e1e04addc9
spec:
  hash: 43bb2a5813165be1
  issuedAt: "2026-12-31T10:35:23.561211Z"
  manifests:
  - apiVersion: v1
    kind: Service
    metadata:
      name: reports
      namespace: stored-v0-2-0
    spec:
      ports:
      - port: 80
      selector:
        barkeep.dev/bar: reports
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: reports
      namespace: stored-v0-2-0
    spec:
      selector:
        matchLabels:
          barkeep.dev/bar: reports
      strategy:
        type: RollingUpdate
      template:
        metadata:
          labels:
            barkeep.dev/bar: reports
        spec:
          containers:
          - image: reports:1
            name: reports
  protected: true
  revision: bdc63ebe6a
  source:
    kind: Bar
    name: reports
    namespace: stored-v0-2-0
  state: Present
status:
  hash: 43bb2a5813165be1
  message: 1 pod available
  observedGeneration: 1
  outcome: Healthy
  pods:
    available: 1
    desired: 1
    updated: 1
  reason: Healthy
  settledRevision: bdc63ebe6a
---
apiVersion: barkeep.dev/v1alpha1
kind: BarWork
metadata:
  annotations:
    barkeep.dev/cluster-set: global
    barkeep.dev/sent-at: "2026-12-31T10:35:39.00976Z"
    barkeep.dev/services: search
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 6
  labels:
    barkeep.dev/bar: search
    barkeep.dev/namespace: stored-v0-2-0
  name: bar.stored-v0-2-0.search
  namespace: cluster1
  uid: ec5ffbee-dc08-4b04-9591-bf8f33bb298c
spec:
  attempt: f3cd14c46bb76b7f
  hash: cd02172833d91590
  issuedAt: "2026-12-31T10:35:39.009760Z"
  level: Cluster
  manifests:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: common
      namespace: stored-v0-2-0
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: search
      namespace: stored-v0-2-0
  - apiVersion: v1
    kind: Service
    metadata:
      name: search
      namespace: stored-v0-2-0
    spec:
      ports:
      - port: 80
      selector:
        barkeep.dev/bar: search
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: search
      namespace: stored-v0-2-0
    spec:
      replicas: 2
      selector:
        matchLabels:
          barkeep.dev/bar: search
      strategy:
        type: RollingUpdate
      template:
        metadata:
          labels:
            barkeep.dev/bar: search
        spec:
          containers:
          - image: search:1
            name: search
  - apiVersion: batch/v1
    kind: Job
    metadata:
      annotations:
        barkeep.dev/job-content: 938d83705da712a9
      name: index
      namespace: stored-v0-2-0
    spec:
      template:
        spec:
          containers:
          - image: index:1
            name: index
          restartPolicy: Never
  protected: true
  revision: 51176258dd
  rollback: true
  source:
    kind: Bar
    name: search
    namespace: stored-v0-2-0
  state: Present
status:
  hash: cd02172833d91590
  message: 5 objects applied, 2 pods available
  observedGeneration: 6
  outcome: Healthy
  ownPods:
    available: 2
    desired: 2
    updated: 2
  pods:
    available: 2
    desired: 2
    updated: 2
  reason: Healthy
  settledRevision: 51176258dd
---
apiVersion: barkeep.dev/v1alpha1
kind: BarWork
metadata:
  annotations:
    barkeep.dev/cluster-set: global
    barkeep.dev/recallable: "true"
    barkeep.dev/sent-at: "2026-12-31T10:35:35.008603Z"
    barkeep.dev/services: till
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 2
  labels:
    barkeep.dev/bar: till
    barkeep.dev/namespace: stored-v0-2-0
  name: bar.stored-v0-2-0.till
  namespace: cluster1
  uid: abf249e3-6f1a-4e5e-92ad-a934731fe5e0
spec:
  hash: d0428d70d56728f5
  issuedAt: "2026-12-31T10:35:35.008603Z"
  manifests:
  - apiVersion: v1
    kind: Service
    metadata:
      name: till
      namespace: stored-v0-2-0
    spec:
      ports:
      - port: 80
      selector:
        barkeep.dev/bar: till
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      annotations:
        example.com/place: cluster1 canary sample north
      name: till
      namespace: stored-v0-2-0
    spec:
      selector:
        matchLabels:
          barkeep.dev/bar: till
      strategy:
        type: RollingUpdate
      template:
        metadata:
          annotations:
            example.com/place: cluster1 canary sample north
          labels:
            barkeep.dev/bar: till
        spec:
          containers:
          - image: till:2
            name: till
  notAfter: "2200-11-25T00:00:00Z"
  protected: true
  revision: a103193ca9
  source:
    kind: Bar
    name: till
    namespace: stored-v0-2-0
  state: Present
status:
  hash: d0428d70d56728f5
  message: 1 pod available
  observedGeneration: 2
  outcome: Healthy
  pods:
    available: 1
    desired: 1
    updated: 1
  reason: Healthy
  settledRevision: a103193ca9
---
apiVersion: barkeep.dev/v1alpha1
kind: BarWork
metadata:
  annotations:
    barkeep.dev/cluster-set: global
    barkeep.dev/recallable: "true"
    barkeep.dev/sent-at: "2026-12-31T10:35:23.601998Z"
    barkeep.dev/services: web
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 1
  labels:
    barkeep.dev/bar: web
    barkeep.dev/namespace: stored-v0-2-0
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/cluster-set: {}
          f:barkeep.dev/recallable: {}
          f:barkeep.dev/sent-at: {}
          f:barkeep.dev/services: {}
        f:labels:
          .: {}
          f:barkeep.dev/bar: {}
          f:barkeep.dev/namespace: {}
      f:spec:
        .: {}
        f:conflictPolicy: {}
        f:hash: {}
        f:issuedAt: {}
        f:manifests: {}
        f:protected: {}
        f:revision: {}
        f:source:
          .: {}
          f:kind: {}
          f:name: {}
          f:namespace: {}
        f:state: {}
        f:uninstallPolicy: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:additions: {}
        f:hash: {}
        f:message: {}
        f:observedGeneration: {}
        f:outcome: {}
        f:pods:
          .: {}
          f:available: {}
          f:desired: {}
          f:updated: {}
        f:reason: {}
        f:settledRevision: {}
    manager: barkeep-agent
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:27Z"
  name: bar.stored-v0-2-0.web
  namespace: cluster1
  uid: 8b35b86e-11fd-4ce9-ad8f-5c341ff6c5c7
spec:
  conflictPolicy: Adopt
  hash: 42653d05648af1ff
  issuedAt: "2026-12-31T10:35:23.601998Z"
  manifests:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: web
      namespace: stored-v0-2-0
  - apiVersion: v1
    binaryData:
      logo: AAEC
    data:
      mode: open
    immutable: true
    kind: ConfigMap
    metadata:
      name: web-settings-eaa89a54e9
      namespace: stored-v0-2-0
  - apiVersion: v1
    kind: Service
    metadata:
      name: web
      namespace: stored-v0-2-0
    spec:
      ports:
      - port: 80
        targetPort: 8080
      selector:
        app: web
      sessionAffinity: ClientIP
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      annotations:
        example.com/owner: storefront
      labels:
        team: storefront
      name: web
      namespace: stored-v0-2-0
    spec:
      minReadySeconds: 1
      replicas: 1
      revisionHistoryLimit: 3
      selector:
        matchLabels:
          app: web
      strategy:
        rollingUpdate:
          maxSurge: 50%
          maxUnavailable: 0
        type: RollingUpdate
      template:
        metadata:
          labels:
            app: web
        spec:
          containers:
          - env:
            - name: ZONE
              value: north
            image: mirror.example/hub/library/nginx:1.27-alpine
            name: app
            ports:
            - containerPort: 8080
              protocol: TCP
            readinessProbe:
              httpGet:
                port: 8080
            resources:
              requests:
                cpu: 100m
                memory: 64Mi
          initContainers:
          - envFrom:
            - configMapRef:
                name: web-settings-eaa89a54e9
            image: registry.example:5000/migrate:2
            name: migrate
          serviceAccount: web
          serviceAccountName: web
          volumes:
          - emptyDir: {}
            name: scratch
          - configMap:
              name: web-settings-eaa89a54e9
            name: settings
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: web
      namespace: stored-v0-2-0
    spec:
      minAvailable: 1
      selector:
        matchLabels:
          app: web
  protected: true
  revision: 5b3b733a53
  source:
    kind: Bar
    name: web
    namespace: stored-v0-2-0
  state: Present
  uninstallPolicy: Delete
status:
  additions:
  - kind: Deployment
    name: web
    path: metadata.labels.added
    writer: e2e.test
  hash: 42653d05648af1ff
  message: e2e.test added metadata.labels.added to Deployment/web
  observedGeneration: 1
  outcome: Healthy
  pods:
    available: 1
    desired: 1
    updated: 1
  reason: Additions
  settledRevision: 5b3b733a53
---
apiVersion: barkeep.dev/v1alpha1
kind: BarWork
metadata:
  annotations:
    barkeep.dev/cluster-set: global
    barkeep.dev/sent-at: "2026-12-31T10:35:29.812106Z"
    barkeep.dev/services: wiki
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 3
  labels:
    barkeep.dev/bar: wiki
    barkeep.dev/namespace: stored-v0-2-0
  name: bar.stored-v0-2-0.wiki
  namespace: cluster1
  uid: 4d47a0b8-7b2e-455e-a83b-a30332199227
spec:
  compressed: H4sIAAAAAAAA/+zTT2/jNhMG8O8yZ8mxE7xvU90Wu+g/tIsgAXIJfBhRY5triSTIkdbbQN+9oBwbceIEQS+9PKefZVPkMzP0wyNxsPcSk/WOqvwgOxWXH9Nse51m1l8MCypoa11DFX3uk/ruVpLvo5EvsrLOan63oE6UG1am6pEcd0IVBV5LmiX1UZpymJeX5XwmO+5CKzPjOxoLSkFMfmMdfR+oorcXF9OuKS9+CnPDa6GCQttHbg/HTZsaH/L5X/MLgY00VNCwrzJR9XAMOJWWzEa6KbYP4j7d/H5/dXf8Sn9MO/n6mxilgnbltq8lOlFJZYiSJA5S9m7r/HdXrqy0TaJKYy9jDpJ/bfbPxVRbjrz/eTmOxYv2P+/0MfuL1rJzXln3lTxSzXErEmaNDBfelVE6P+TAX6QVldyMp1JPGlvKTiPT+wnuJA7WyCdjfO/0/ISN77pp+u4Y98VRZw6JNZsZ97rx0f49lXL2qrV9Uom3vn3ZgnMV5Upj38p+vBzsr/lC5ad3rtSyoPh0laeV+wu0nO5KPX2zFqXluDzfp0Me6xrZ5UDTziUAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA/mNoLGhrXUMVffZuZdd/caCCOlFuWJmqR3LcCVUUeC2JiukxBTb5u6Q+SlMO8/KynNM4Fo/Ewd5LTNY7qmhY0HH7O4mDNXJ+8+92a9/fu6AUxORXgo+aqHrYf6Lqej4uC0rSilEf8woO4bDn+DoUh5AuTpIpq6z69k70RTp2ziur9S7lx5rjViTMGhkuvCvNht06R70VE4VVcsp/UdDz6B2r2fzJtbTpVSUFqXShzQfllR/LaaaplhtOG6powfy//y/mzXVzedWsrlc5RvvWaYd8xjtl6yTuuy5u+CX6bvpsDnfmVlav7sqY52I7Xh8aUi3o2KB81rgcz8ynzi04GdAfvv74YL75usyJxSlV9NPVfHU1X/BqbqReXP5MxcnipJJLLhfPRtfZdcw9/uD0ns/kjY691YPDSblPUZJy1BvfWvODKvoqg0Q615+TJDPZTX/kmfHdSc9u8pFn/2sb371bXCk7jXxSotU2L/stvzmOy38CAAD//wtTGxkHiAAA
  hash: f75f0cfaa3d79b44
  healthChecks:
  - apiVersion: rbac.authorization.k8s.io/v1
    current: size(rules) == 1
    failed: size(rules) > 1
    inProgress: size(rules) == 0
    kind: ClusterRole
  issuedAt: "2026-12-31T10:35:29.812106Z"
  level: Cluster
  protected: true
  revision: b193f333a6
  secrets:
  - ciphertext: K9DvpitVhuFtJ3HQUlLgbs7BNdY+M2IVHK/ZqiYyhA1B6y8mhaTZDRUjNnMxhRTbbgUWjda4WPVVn3kP7pYGgSYvwWgWxeo5l5MVBUg0B+R7cR9QPlDtGIvSbvlay3owD7hfGrY7Gc4gPQXqlFZFANBFIliUfjUFeO5QKRtXfGoVHsvjrhRbnOYD+vFLX9WGermhI8FyHt+S+AQnXTOItMleoKAGYZj2HxTngT4jk/ry6EFJiFTop2z61jSDILMGI9/HdQkgv1oUxu6/8SnK5vCYpy7i3mpbEQyvWsnhTI4TlHzI5AfBeUC9ihCxfmqTQ83QifXpzvBr+uMftQonT6hUfba988aYMSYt1YEwgWp11NKIIfPvVAyC2qKYPoLp9mBiez15rz7FOTAH7liD0A==
    keyID: f80268066a5f6067
    name: db
    namespace: stored-v0-2-0-extra
    sealedAt: "2026-12-31T10:35:29.802656Z"
    version: 47805caa74565c68c2ee9aa3
  source:
    kind: Bar
    name: wiki
    namespace: stored-v0-2-0
  state: Present
status:
  hash: f75f0cfaa3d79b44
  kept:
  - kind: PersistentVolumeClaim
    name: uploads
    reason: Data
  keptCount: 1
  message: 'Page/stored-v0-2-0-extra/home: it has no status; an entry in healthChecks
    can wait for one'
  objectCount: 1
  objects:
  - group: stored-v0-2-0.example.com
    kind: Page
    message: it has no status; an entry in healthChecks can wait for one
    name: home
    namespace: stored-v0-2-0-extra
    outcome: Healthy
    reason: Unassessed
  observedGeneration: 3
  outcome: Healthy
  pods:
    available: 1
    desired: 1
    updated: 1
  reason: Unassessed
  settledRevision: b193f333a6
---
apiVersion: barkeep.dev/v1alpha1
kind: BarWork
metadata:
  annotations:
    barkeep.dev/sent-at: "2026-12-31T10:35:23.984917Z"
    barkeep.dev/services: web
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 1
  labels:
    barkeep.dev/ingress: shop
    barkeep.dev/namespace: stored-v0-2-0
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/sent-at: {}
          f:barkeep.dev/services: {}
        f:labels:
          .: {}
          f:barkeep.dev/ingress: {}
          f:barkeep.dev/namespace: {}
      f:spec:
        .: {}
        f:hash: {}
        f:issuedAt: {}
        f:manifests: {}
        f:source:
          .: {}
          f:kind: {}
          f:name: {}
          f:namespace: {}
        f:state: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:hash: {}
        f:message: {}
        f:observedGeneration: {}
        f:outcome: {}
        f:reason: {}
    manager: barkeep-agent
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:24Z"
  name: ingress.stored-v0-2-0.shop
  namespace: cluster1
  uid: 01c75010-0738-4755-af9b-0d3f79ded290
spec:
  hash: 54c8f3a12f84cf22
  issuedAt: "2026-12-31T10:35:23.984917Z"
  manifests:
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      annotations:
        example.com/timeout: "5"
      name: shop-barkeep
      namespace: stored-v0-2-0
    spec:
      rules:
      - host: shop.example.com
        http:
          paths:
          - backend:
              service:
                name: web
                port:
                  number: 80
            path: /
            pathType: Prefix
  source:
    kind: Ingress
    name: shop
    namespace: stored-v0-2-0
  state: Present
status:
  hash: 54c8f3a12f84cf22
  message: applied
  observedGeneration: 1
  outcome: Healthy
  reason: Healthy
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"admissionregistration.k8s.io/v1","kind":"ValidatingAdmissionPolicyBinding","metadata":{"annotations":{},"name":"barkeep-protect.stored-v0-2-0"},"spec":{"matchResources":{"matchPolicy":"Equivalent","namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"stored-v0-2-0"}},"objectSelector":{}},"policyName":"barkeep-protect","validationActions":["Deny"]}}
  creationTimestamp: "2026-12-31T10:35:22Z"
  generation: 1
  managedFields:
  - apiVersion: admissionregistration.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        f:matchResources: {}
        f:policyName: {}
        f:validationActions:
          .: {}
          v:"Deny": {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-31T10:35:22Z"
  name: barkeep-protect.stored-v0-2-0
  uid: 5fe122c9-116b-4b42-8f4c-de412a8a0eeb
spec:
  matchResources:
    matchPolicy: Equivalent
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: stored-v0-2-0
    objectSelector: {}
  policyName: barkeep-protect
  validationActions:
  - Deny
