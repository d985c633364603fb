# Captured from v0.2.0. DO NOT EDIT. Every key and password in it is a sample.
---
apiVersion: v1
data:
  22000101T000000.000000Z: YSBzYW1wbGUgYWdlbnQncyBrZXksIG5vdCBzZWNyZXQ=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T10:35:16Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"04d2b627-aec2-4b69-9027-45892ce03520"}: {}
      f:type: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:16Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:22000101T000000.000000Z: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-31T10:35:16Z"
  name: barkeep-agent-keys
  namespace: open-cluster-management-agent-addon
  ownerReferences:
  - apiVersion: v1
    kind: ServiceAccount
    name: barkeep-agent
    uid: 04d2b627-aec2-4b69-9027-45892ce03520
  uid: a1bfc1ad-401e-42a3-96ea-02605aabacfa
type: Opaque
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    barkeep.dev/pod-security: baseline
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    kubernetes.io/metadata.name: stored-v0-2-0
    pod-security.kubernetes.io/enforce: baseline
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/pod-security: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
          f:pod-security.kubernetes.io/enforce: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:23Z"
  name: stored-v0-2-0
  uid: d7911573-f208-435c-b64f-a0bbc90a4641
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    barkeep.dev/hash: 3616c5e9551c5ed9
    barkeep.dev/on-remove: Delete
    barkeep.dev/pod-security: baseline
  creationTimestamp: "2026-12-31T10:35:24Z"
  labels:
    barkeep.dev/bar: wiki
    barkeep.dev/namespace: stored-v0-2-0
    kubernetes.io/metadata.name: stored-v0-2-0-extra
    pod-security.kubernetes.io/enforce: baseline
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
          f:barkeep.dev/on-remove: {}
        f:labels:
          f:barkeep.dev/bar: {}
          f:barkeep.dev/namespace: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:25Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:barkeep.dev/pod-security: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
          f:pod-security.kubernetes.io/enforce: {}
    manager: barkeep
    operation: Update
    time: "2026-12-31T10:35:24Z"
  name: stored-v0-2-0-extra
  uid: 52f7af44-9c2e-45bf-9935-ef0ff1605012
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    barkeep.dev/hash: 2f7db9f4fd9fb4ea
  creationTimestamp: "2026-12-31T10:35:25Z"
  labels:
    barkeep.dev/bar: wiki
    barkeep.dev/namespace: stored-v0-2-0
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
          f:barkeep.dev/namespace: {}
      f:rules: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:25Z"
  name: stored-v0-2-0
  uid: 43a3eef1-6473-4c1c-9f89-0657cc83e249
rules:
- apiGroups:
  - stored-v0-2-0.example.com
  resources:
  - pages
  verbs:
  - get
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    barkeep.dev/hash: 0fe012f4d6ecc8af
  creationTimestamp: "2026-12-31T10:35:25Z"
  generation: 1
  labels:
    barkeep.dev/bar: wiki
    barkeep.dev/namespace: stored-v0-2-0
  managedFields:
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
          f:barkeep.dev/namespace: {}
      f:spec:
        f:group: {}
        f:names:
          f:kind: {}
          f:plural: {}
        f:scope: {}
        f:versions: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:25Z"
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:acceptedNames:
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:conditions:
          k:{"type":"Established"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"NamesAccepted"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
    manager: kube-apiserver
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:25Z"
  name: pages.stored-v0-2-0.example.com
  uid: 19eacfdc-727d-450b-b5fb-d7bf0a11261c
spec:
  conversion:
    strategy: None
  group: stored-v0-2-0.example.com
  names:
    kind: Page
    listKind: PageList
    plural: pages
    singular: page
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
status:
  acceptedNames:
    kind: Page
    listKind: PageList
    plural: pages
    singular: page
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:25Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-31T10:35:25Z"
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: "True"
    type: Established
  storedVersions:
  - v1
---
apiVersion: v1
data:
  password: c2FtcGxlLXNlY29uZA==
  user: c2FtcGxl
kind: Secret
metadata:
  annotations:
    barkeep.dev/hash: 79cfb4847d374147
    barkeep.dev/sealed-by: orders 2026-12-31T10:35:28.180068Z
    barkeep.dev/tokens: all=QU3I5L44CG,ff2bea1004=TORJBIK6PX
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: orders
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:password: {}
        f:user: {}
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
          f:barkeep.dev/sealed-by: {}
          f:barkeep.dev/tokens: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:type: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:28Z"
  name: db
  namespace: stored-v0-2-0
  uid: 5774a71d-82f4-4496-ad69-f1f705885517
type: Opaque
---
apiVersion: v1
data:
  code: c2FtcGxlLWZpcnN0
kind: Secret
metadata:
  annotations:
    barkeep.dev/hash: a2c98d1abbd4acfa
    barkeep.dev/sealed-by: kiosk 2026-12-31T10:35:23.541396Z
    barkeep.dev/tokens: all=BOLDVJP4QE
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: kiosk
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:code: {}
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
          f:barkeep.dev/sealed-by: {}
          f:barkeep.dev/tokens: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:type: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: door
  namespace: stored-v0-2-0
  uid: 859087b7-9278-4d1f-bcdc-8a5373f55c25
type: Opaque
---
apiVersion: v1
data:
  key: c2FtcGxl
kind: Secret
metadata:
  annotations:
    barkeep.dev/hash: 9836d3057cbf4792
    barkeep.dev/sealed-by: orders 2026-12-31T10:35:23.309243Z
    barkeep.dev/tokens: all=GGPUZECSHI
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: orders
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:key: {}
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
          f:barkeep.dev/sealed-by: {}
          f:barkeep.dev/tokens: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:type: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: licence
  namespace: stored-v0-2-0
  uid: 92fce40d-0c40-4ce0-a324-8f30e8d2b37d
type: Opaque
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    barkeep.dev/hash: 625c2e9168296f11
  creationTimestamp: "2026-12-31T10:35:25Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    barkeep.dev/bar: wiki
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:accessModes: {}
        f:resources:
          f:requests:
            f:storage: {}
        f:storageClassName: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:25Z"
  name: uploads
  namespace: stored-v0-2-0
  uid: 7f24f3cf-4e3d-4ca3-832d-9ef9e10564c8
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: none
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    barkeep.dev/hash: 6f2f81e9e193db09
    example.com/timeout: "5"
  creationTimestamp: "2026-12-31T10:35:24Z"
  generation: 1
  labels:
    barkeep.dev/ingress: shop
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
          f:example.com/timeout: {}
        f:labels:
          f:barkeep.dev/ingress: {}
      f:spec:
        f:rules: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:24Z"
  name: shop-barkeep
  namespace: stored-v0-2-0
  uid: ccac7753-daeb-4bd8-bd9d-d5429c7a516f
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
status:
  loadBalancer: {}
---
apiVersion: v1
data:
  password: c2FtcGxlLXNlY29uZA==
  user: c2FtcGxl
kind: Secret
metadata:
  annotations:
    barkeep.dev/hash: 79cfb4847d374147
    barkeep.dev/sealed-by: wiki 2026-12-31T10:35:28.17938Z
    barkeep.dev/tokens: all=3O4465F5YU,ff2bea1004=C2R76DTX7O
  creationTimestamp: "2026-12-31T10:35:24Z"
  labels:
    barkeep.dev/bar: wiki
    barkeep.dev/namespace: stored-v0-2-0
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:password: {}
        f:user: {}
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
          f:barkeep.dev/sealed-by: {}
          f:barkeep.dev/tokens: {}
        f:labels:
          f:barkeep.dev/bar: {}
          f:barkeep.dev/namespace: {}
      f:type: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:28Z"
  name: db
  namespace: stored-v0-2-0-extra
  uid: bdeee86c-4dcf-4019-b39e-6e48e94d8a72
type: Opaque
---
apiVersion: stored-v0-2-0.example.com/v1
kind: Page
metadata:
  annotations:
    barkeep.dev/hash: f8dc7152979c4984
  creationTimestamp: "2026-12-31T10:35:25Z"
  generation: 1
  labels:
    barkeep.dev/bar: wiki
    barkeep.dev/namespace: stored-v0-2-0
  managedFields:
  - apiVersion: stored-v0-2-0.example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
          f:barkeep.dev/namespace: {}
      f:spec:
        .: {}
        f:title: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:25Z"
  name: home
  namespace: stored-v0-2-0-extra
  uid: 12f9cc6f-23d4-484d-8b2e-96a74c3c4f41
spec:
  title: Home
---
apiVersion: v1
data:
  index: sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-sample-
kind: ConfigMap
metadata:
  annotations:
    barkeep.dev/hash: a8e7b937fb24e7f5
  creationTimestamp: "2026-12-31T10:35:25Z"
  labels:
    barkeep.dev/bar: wiki
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:index: {}
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:25Z"
  name: pages
  namespace: stored-v0-2-0
  uid: d05c42dd-0fb2-4d9b-98fb-4354ffd4bcdf
---
apiVersion: v1
binaryData:
  logo: AAEC
data:
  mode: open
immutable: true
kind: ConfigMap
metadata:
  annotations:
    barkeep.dev/hash: 39d496d2759cdb70
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: web
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:binaryData:
        f:logo: {}
      f:data:
        f:mode: {}
      f:immutable: {}
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: web-settings-eaa89a54e9
  namespace: stored-v0-2-0
  uid: 68caf266-fed8-4424-b140-14725947863e
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    barkeep.dev/hash: cea84cd191a4bacf
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: search
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: common
  namespace: stored-v0-2-0
  uid: 05447ba1-dbbc-4fe2-ae3c-31e588eb78b4
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    barkeep.dev/hash: 24594726b9450228
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: web
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: web
  namespace: stored-v0-2-0
  uid: e832b623-c1fc-4dfa-b824-5260562bf7fb
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    barkeep.dev/hash: 48c02f9828be8f41
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: search
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: search
  namespace: stored-v0-2-0
  uid: c642a309-d6a3-4daa-a73e-8cd174871047
rules: null
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    barkeep.dev/hash: dd8267a694d2e2a6
  creationTimestamp: "2026-12-31T10:35:39Z"
  labels:
    barkeep.dev/bar: checkout
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
        f:selector: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:39Z"
  name: checkout
  namespace: stored-v0-2-0
  uid: 66c38d8d-85e9-4463-9d2b-a06dd22e26d6
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    barkeep.dev/bar: checkout
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    barkeep.dev/hash: 99f251212ab03c82
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: kiosk
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
        f:selector: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: kiosk
  namespace: stored-v0-2-0
  uid: 34851071-782b-409c-8444-b2f71c555833
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    barkeep.dev/bar: kiosk
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    barkeep.dev/hash: 16d441f556203203
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: orders
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
        f:selector: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: orders
  namespace: stored-v0-2-0
  uid: e6022695-6015-441e-9fa7-f55ce1d28b34
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    barkeep.dev/bar: orders
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    barkeep.dev/hash: 8fd7e423b0d8994e
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: probe
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:ports:
          k:{"port":9100,"protocol":"TCP"}:
            .: {}
            f:port: {}
        f:selector: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: probe
  namespace: stored-v0-2-0
  uid: 6044f9a2-2c46-463f-94b4-6ca5d01ab615
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 9100
    protocol: TCP
    targetPort: 9100
  selector:
    barkeep.dev/bar: probe
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    barkeep.dev/hash: 78a93de0fd33d3a4
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: reports
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
        f:selector: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: reports
  namespace: stored-v0-2-0
  uid: 7f45e159-4406-4235-950d-93290612adce
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    barkeep.dev/bar: reports
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    barkeep.dev/hash: 75c4ac3bfba389bb
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: search
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
        f:selector: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: search
  namespace: stored-v0-2-0
  uid: d3de6709-cc7d-44df-a808-d679dab764e8
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    barkeep.dev/bar: search
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    barkeep.dev/hash: 24a7bc3e4f6989ab
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: till
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
        f:selector: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: till
  namespace: stored-v0-2-0
  uid: 142dc694-6a34-489e-9fbd-3513e4dda80c
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    barkeep.dev/bar: till
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    barkeep.dev/hash: 20e21906b0f8a5db
  creationTimestamp: "2026-12-31T10:35:23Z"
  labels:
    barkeep.dev/bar: web
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
            f:targetPort: {}
        f:selector: {}
        f:sessionAffinity: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: web
  namespace: stored-v0-2-0
  uid: 553ace42-1647-4efd-af7e-40ec698e55cf
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 8080
  selector:
    app: web
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP:
      timeoutSeconds: 10800
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    barkeep.dev/hash: da21d9011314719a
  creationTimestamp: "2026-12-31T10:35:25Z"
  labels:
    barkeep.dev/bar: wiki
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
        f:selector: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:25Z"
  name: wiki
  namespace: stored-v0-2-0
  uid: f04e4997-e40a-4a09-a2cf-6e0d2d0ba0f7
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    app: wiki
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    barkeep.dev/hash: 13fba64fd3b394e0
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 1
  labels:
    barkeep.dev/bar: web
  managedFields:
  - apiVersion: policy/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:minAvailable: {}
        f:selector: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  name: web
  namespace: stored-v0-2-0
  uid: d41620cd-17dc-4a6e-a84d-8f98e8ad13ff
spec:
  minAvailable: 1
  selector:
    matchLabels:
      app: web
status:
  currentHealthy: 0
  desiredHealthy: 0
  disruptionsAllowed: 0
  expectedPods: 0
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    barkeep.dev/hash: 6d20d7ffad3ddeac
    barkeep.dev/job-content: 938d83705da712a9
    barkeep.dev/job-pods: ca90d14c2b3c8396
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 1
  labels:
    barkeep.dev/bar: search
  managedFields:
  - apiVersion: batch/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
          f:barkeep.dev/job-content: {}
          f:barkeep.dev/job-pods: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:template:
          f:spec:
            f:containers:
              k:{"name":"index"}:
                .: {}
                f:image: {}
                f:name: {}
            f:restartPolicy: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  - apiVersion: batch/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:completionTime: {}
        f:conditions: {}
        f:ready: {}
        f:startTime: {}
        f:succeeded: {}
        f:terminating: {}
        f:uncountedTerminatedPods: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:24Z"
  name: index
  namespace: stored-v0-2-0
  uid: b03ebd57-8f97-46b2-b015-31d9d98f5fec
spec:
  backoffLimit: 6
  completionMode: NonIndexed
  completions: 1
  manualSelector: false
  parallelism: 1
  podReplacementPolicy: TerminatingOrFailed
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/job-name: index
        job-name: index
    spec:
      containers:
      - image: index:1
        imagePullPolicy: IfNotPresent
        name: index
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Never
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  completionTime: "2026-12-31T10:35:24Z"
  conditions:
  - lastProbeTime: "2026-12-31T10:35:24Z"
    lastTransitionTime: "2026-12-31T10:35:24Z"
    message: Reached expected number of succeeded pods
    reason: CompletionsReached
    status: "True"
    type: SuccessCriteriaMet
  - lastProbeTime: "2026-12-31T10:35:24Z"
    lastTransitionTime: "2026-12-31T10:35:24Z"
    message: Reached expected number of succeeded pods
    reason: CompletionsReached
    status: "True"
    type: Complete
  ready: 0
  startTime: "2026-12-31T10:35:23Z"
  succeeded: 1
  terminating: 0
  uncountedTerminatedPods: {}
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    barkeep.dev/hash: 4cff9cb4ef3419d3
    barkeep.dev/job-content: 730f301af0ceb129
    barkeep.dev/job-pods: a4643f584a1646fa
    barkeep.dev/step: "-1"
  creationTimestamp: "2026-12-31T10:35:24Z"
  generation: 1
  labels:
    barkeep.dev/bar: wiki
  managedFields:
  - apiVersion: batch/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
          f:barkeep.dev/job-content: {}
          f:barkeep.dev/job-pods: {}
          f:barkeep.dev/step: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:template:
          f:spec:
            f:containers:
              k:{"name":"migrate"}:
                .: {}
                f:image: {}
                f:name: {}
            f:restartPolicy: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:24Z"
  - apiVersion: batch/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:completionTime: {}
        f:conditions: {}
        f:ready: {}
        f:startTime: {}
        f:succeeded: {}
        f:terminating: {}
        f:uncountedTerminatedPods: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:25Z"
  name: migrate
  namespace: stored-v0-2-0
  uid: e7eebed5-5850-436c-ac61-66069bb7fde7
spec:
  backoffLimit: 6
  completionMode: NonIndexed
  completions: 1
  manualSelector: false
  parallelism: 1
  podReplacementPolicy: TerminatingOrFailed
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/job-name: migrate
        job-name: migrate
    spec:
      containers:
      - image: wiki:1
        imagePullPolicy: IfNotPresent
        name: migrate
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Never
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  completionTime: "2026-12-31T10:35:25Z"
  conditions:
  - lastProbeTime: "2026-12-31T10:35:25Z"
    lastTransitionTime: "2026-12-31T10:35:25Z"
    message: Reached expected number of succeeded pods
    reason: CompletionsReached
    status: "True"
    type: SuccessCriteriaMet
  - lastProbeTime: "2026-12-31T10:35:25Z"
    lastTransitionTime: "2026-12-31T10:35:25Z"
    message: Reached expected number of succeeded pods
    reason: CompletionsReached
    status: "True"
    type: Complete
  ready: 0
  startTime: "2026-12-31T10:35:24Z"
  succeeded: 1
  terminating: 0
  uncountedTerminatedPods: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    barkeep.dev/hash: 61d0524fa46b8af3
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-31T10:35:39Z"
  generation: 1
  labels:
    barkeep.dev/bar: checkout
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:selector: {}
        f:strategy:
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              f:barkeep.dev/bar: {}
          f:spec:
            f:containers:
              k:{"name":"checkout"}:
                .: {}
                f:image: {}
                f:name: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:39Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:39Z"
  name: checkout
  namespace: stored-v0-2-0
  uid: d3a39a14-0649-47bd-a037-d7013726b9b0
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      barkeep.dev/bar: checkout
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        barkeep.dev/bar: checkout
    spec:
      containers:
      - image: checkout:1
        imagePullPolicy: IfNotPresent
        name: checkout
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:39Z"
    lastUpdateTime: "2026-12-31T10:35:39Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T10:35:39Z"
    lastUpdateTime: "2026-12-31T10:35:39Z"
    message: ReplicaSet "checkout-fccbfbbcc" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    barkeep.dev/hash: 334999379a88a956
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 1
  labels:
    barkeep.dev/bar: kiosk
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:selector: {}
        f:strategy:
          f:type: {}
        f:template:
          f:metadata:
            f:annotations:
              f:barkeep.dev/secret-token: {}
            f:labels:
              f:barkeep.dev/bar: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:envFrom: {}
                f:image: {}
                f:name: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:24Z"
  name: kiosk
  namespace: stored-v0-2-0
  uid: de8866a7-7a2f-4440-879b-3a1f73c13f65
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      barkeep.dev/bar: kiosk
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        barkeep.dev/secret-token: 82babc6382641d90
      labels:
        barkeep.dev/bar: kiosk
    spec:
      containers:
      - envFrom:
        - secretRef:
            name: door
        image: kiosk:1
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    lastUpdateTime: "2026-12-31T10:35:23Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    lastUpdateTime: "2026-12-31T10:35:23Z"
    message: ReplicaSet "kiosk-66cb54c79c" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    barkeep.dev/hash: 7460fa4ee43e625f
    deployment.kubernetes.io/revision: "3"
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 3
  labels:
    barkeep.dev/bar: orders
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:progressDeadlineSeconds: {}
        f:selector: {}
        f:strategy:
          f:type: {}
        f:template:
          f:metadata:
            f:annotations:
              f:barkeep.dev/restarted-by: {}
              f:barkeep.dev/secret-token: {}
            f:labels:
              f:barkeep.dev/bar: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:envFrom: {}
                f:image: {}
                f:name: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:28Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:28Z"
  name: orders
  namespace: stored-v0-2-0
  uid: 4ff609c9-52b6-43f1-afd1-9b95798fcc3f
spec:
  progressDeadlineSeconds: 900
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      barkeep.dev/bar: orders
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        barkeep.dev/restarted-by: 49a4c0f65e
        barkeep.dev/secret-token: 09fb3683ff7a06e5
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
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    lastUpdateTime: "2026-12-31T10:35:23Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    lastUpdateTime: "2026-12-31T10:35:28Z"
    message: ReplicaSet "orders-54b5b57565" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 3
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    barkeep.dev/hash: e10b348d7ba409d8
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 1
  labels:
    barkeep.dev/bar: reports
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:selector: {}
        f:strategy:
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              f:barkeep.dev/bar: {}
          f:spec:
            f:containers:
              k:{"name":"reports"}:
                .: {}
                f:image: {}
                f:name: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:23Z"
  name: reports
  namespace: stored-v0-2-0
  uid: b8dce996-2745-42da-80e9-766cdfcc1cfc
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      barkeep.dev/bar: reports
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        barkeep.dev/bar: reports
    spec:
      containers:
      - image: reports:1
        imagePullPolicy: IfNotPresent
        name: reports
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    lastUpdateTime: "2026-12-31T10:35:23Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    lastUpdateTime: "2026-12-31T10:35:23Z"
    message: ReplicaSet "reports-65886546c8" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    barkeep.dev/hash: 933fac733c88683e
    deployment.kubernetes.io/revision: "5"
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 6
  labels:
    barkeep.dev/bar: search
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:replicas: {}
        f:selector: {}
        f:strategy:
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              f:barkeep.dev/bar: {}
          f:spec:
            f:containers:
              k:{"name":"search"}:
                .: {}
                f:image: {}
                f:name: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:39Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:39Z"
  name: search
  namespace: stored-v0-2-0
  uid: ca078e7c-417d-47e5-9d7b-d416dc7f4676
spec:
  progressDeadlineSeconds: 600
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      barkeep.dev/bar: search
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        barkeep.dev/bar: search
    spec:
      containers:
      - image: search:1
        imagePullPolicy: IfNotPresent
        name: search
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 2
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:35Z"
    lastUpdateTime: "2026-12-31T10:35:35Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    lastUpdateTime: "2026-12-31T10:35:39Z"
    message: ReplicaSet "search-5749b5955c" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 6
  readyReplicas: 2
  replicas: 2
  updatedReplicas: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    barkeep.dev/hash: a3f8b1bd7a04623c
    deployment.kubernetes.io/revision: "2"
    example.com/place: cluster1 canary sample north
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 2
  labels:
    barkeep.dev/bar: till
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
          f:example.com/place: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:selector: {}
        f:strategy:
          f:type: {}
        f:template:
          f:metadata:
            f:annotations:
              f:example.com/place: {}
            f:labels:
              f:barkeep.dev/bar: {}
          f:spec:
            f:containers:
              k:{"name":"till"}:
                .: {}
                f:image: {}
                f:name: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:35Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:35Z"
  name: till
  namespace: stored-v0-2-0
  uid: a7d41336-d344-49c3-8cb7-299379efc3b2
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      barkeep.dev/bar: till
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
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
        imagePullPolicy: IfNotPresent
        name: till
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    lastUpdateTime: "2026-12-31T10:35:23Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    lastUpdateTime: "2026-12-31T10:35:35Z"
    message: ReplicaSet "till-6cf7b85f95" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 2
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    barkeep.dev/hash: fda9bb33317ef07f
    deployment.kubernetes.io/revision: "1"
    example.com/owner: storefront
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 1
  labels:
    added: sample
    barkeep.dev/bar: web
    team: storefront
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
          f:example.com/owner: {}
        f:labels:
          f:barkeep.dev/bar: {}
          f:team: {}
      f:spec:
        f:minReadySeconds: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:strategy:
          f:rollingUpdate:
            f:maxSurge: {}
            f:maxUnavailable: {}
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:env:
                  k:{"name":"ZONE"}:
                    .: {}
                    f:name: {}
                    f:value: {}
                f:image: {}
                f:name: {}
                f:ports:
                  k:{"containerPort":8080,"protocol":"TCP"}:
                    .: {}
                    f:containerPort: {}
                    f:protocol: {}
                f:readinessProbe:
                  f:httpGet:
                    f:port: {}
                f:resources:
                  f:requests:
                    f:cpu: {}
                    f:memory: {}
            f:initContainers:
              k:{"name":"migrate"}:
                .: {}
                f:envFrom: {}
                f:image: {}
                f:name: {}
            f:serviceAccount: {}
            f:serviceAccountName: {}
            f:volumes:
              k:{"name":"scratch"}:
                .: {}
                f:emptyDir: {}
                f:name: {}
              k:{"name":"settings"}:
                .: {}
                f:configMap:
                  f:name: {}
                f:name: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:24Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:added: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-31T10:35:27Z"
  name: web
  namespace: stored-v0-2-0
  uid: 5d8d43ea-89ba-482a-b812-f527387b89e5
spec:
  minReadySeconds: 1
  progressDeadlineSeconds: 600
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
        imagePullPolicy: IfNotPresent
        name: app
        ports:
        - containerPort: 8080
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /
            port: 8080
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      initContainers:
      - envFrom:
        - configMapRef:
            name: web-settings-eaa89a54e9
        image: registry.example:5000/migrate:2
        imagePullPolicy: IfNotPresent
        name: migrate
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      serviceAccount: web
      serviceAccountName: web
      terminationGracePeriodSeconds: 30
      volumes:
      - emptyDir: {}
        name: scratch
      - configMap:
          defaultMode: 420
          name: web-settings-eaa89a54e9
        name: settings
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-31T10:35:24Z"
    lastUpdateTime: "2026-12-31T10:35:24Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T10:35:23Z"
    lastUpdateTime: "2026-12-31T10:35:24Z"
    message: ReplicaSet "web-767dd9f9" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    barkeep.dev/hash: 71b83961d403f208
    deprecated.daemonset.template.generation: "1"
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 1
  labels:
    barkeep.dev/bar: probe
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:selector: {}
        f:template:
          f:metadata:
            f:labels:
              f:barkeep.dev/bar: {}
          f:spec:
            f:containers:
              k:{"name":"probe"}:
                .: {}
                f:image: {}
                f:name: {}
        f:updateStrategy:
          f:type: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:23Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:currentNumberScheduled: {}
        f:desiredNumberScheduled: {}
        f:numberAvailable: {}
        f:numberReady: {}
        f:observedGeneration: {}
        f:updatedNumberScheduled: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:23Z"
  name: probe
  namespace: stored-v0-2-0
  uid: 35ff6f70-17d1-4adf-b65d-4939bb11c2e9
spec:
  revisionHistoryLimit: 10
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
        imagePullPolicy: IfNotPresent
        name: probe
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
status:
  currentNumberScheduled: 3
  desiredNumberScheduled: 3
  numberAvailable: 3
  numberMisscheduled: 0
  numberReady: 3
  observedGeneration: 1
  updatedNumberScheduled: 3
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    barkeep.dev/hash: f299aa77596fe53c
    barkeep.dev/on-change: Recreate
  creationTimestamp: "2026-12-31T10:35:25Z"
  generation: 1
  labels:
    barkeep.dev/bar: wiki
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:barkeep.dev/hash: {}
          f:barkeep.dev/on-change: {}
        f:labels:
          f:barkeep.dev/bar: {}
      f:spec:
        f:selector: {}
        f:template:
          f:metadata:
            f:annotations:
              f:barkeep.dev/config-hash: {}
            f:labels:
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:envFrom: {}
                f:image: {}
                f:name: {}
    manager: barkeep
    operation: Apply
    time: "2026-12-31T10:35:25Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:availableReplicas: {}
        f:collisionCount: {}
        f:currentReplicas: {}
        f:currentRevision: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updateRevision: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:25Z"
  name: wiki
  namespace: stored-v0-2-0
  uid: 81209392-59f9-40c2-b580-784654964bbf
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: OrderedReady
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: wiki
  serviceName: ""
  template:
    metadata:
      annotations:
        barkeep.dev/config-hash: 1aa5610d8d23df8f
      labels:
        app: wiki
    spec:
      containers:
      - envFrom:
        - configMapRef:
            name: pages
        image: wiki:1
        imagePullPolicy: IfNotPresent
        name: app
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      partition: 0
    type: RollingUpdate
status:
  availableReplicas: 1
  collisionCount: 0
  currentReplicas: 1
  currentRevision: wiki-66c86dbcf5
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updateRevision: wiki-66c86dbcf5
  updatedReplicas: 1
---
apiVersion: barkeep.dev/v1alpha1
kind: AppliedBar
metadata:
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
    time: "2026-12-31T10:35:39Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:appliedRevision: {}
        f:hash: {}
        f:inventory: {}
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
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:39Z"
  name: bar.stored-v0-2-0.checkout
  uid: eb75c36e-dd08-4152-b517-9464f6de1334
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
status:
  appliedRevision: 857c21dfb2
  hash: 597c76f4cf2b83aa
  inventory:
  - fieldsHash: fa3f0355f8d25595
    hash: dd8267a694d2e2a6
    kind: Service
    name: checkout
    shapeHash: dd8267a694d2e2a6
    uid: 66c38d8d-85e9-4463-9d2b-a06dd22e26d6
    valuesHash: 8f787a4a67572eb3
  - fieldsHash: 955543dd581ed91b
    generation: 1
    hash: 61d0524fa46b8af3
    kind: Deployment
    name: checkout
    shapeHash: d7751f29f6cb1794
    uid: d3a39a14-0649-47bd-a037-d7013726b9b0
    valuesHash: 10d5d7bde781f9e4
  message: 1 pod available
  observedGeneration: 1
  outcome: Healthy
  pods:
    available: 1
    desired: 1
    updated: 1
  reason: Healthy
  settledRevision: 857c21dfb2
---
apiVersion: barkeep.dev/v1alpha1
kind: AppliedBar
metadata:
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
        f:appliedRevision: {}
        f:hash: {}
        f:inventory: {}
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
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:24Z"
  name: bar.stored-v0-2-0.kiosk
  uid: ea5213cc-4928-4ec8-8536-70a3c0c163fd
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
  appliedRevision: cecc5f90ca
  hash: 7647c983911c2d28
  inventory:
  - fieldsHash: a2aa6ba22b4f1230
    hash: a2c98d1abbd4acfa
    kind: Secret
    name: door
    shapeHash: 03ab8f7788122603
    tokens: all=BOLDVJP4QE
    uid: 859087b7-9278-4d1f-bcdc-8a5373f55c25
    valuesHash: version 1344
  - fieldsHash: fa3f0355f8d25595
    hash: 99f251212ab03c82
    kind: Service
    name: kiosk
    shapeHash: 99f251212ab03c82
    uid: 34851071-782b-409c-8444-b2f71c555833
    valuesHash: bd166d05726035b0
  - fieldsHash: f5f3c87729c515aa
    generation: 1
    hash: 334999379a88a956
    kind: Deployment
    name: kiosk
    shapeHash: 4ad568366007d9a6
    tokens: 82babc6382641d90
    uid: de8866a7-7a2f-4440-879b-3a1f73c13f65
    valuesHash: ed0182d0eb586803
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
kind: AppliedBar
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 4
  labels:
    barkeep.dev/bar: orders
    barkeep.dev/namespace: stored-v0-2-0
  name: bar.stored-v0-2-0.orders
  uid: e924c34d-a333-4c23-ba8d-04782cdcbcaa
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
  appliedRevision: 7cff3f5819
  hash: 955214a1aba12946
  inventory:
  - fieldsHash: 1107ad2766a2d3dc
    hash: 79cfb4847d374147
    kind: Secret
    name: db
    shapeHash: 03ab8f7788122603
    tokens: all=QU3I5L44CG,ff2bea1004=TORJBIK6PX
    uid: 5774a71d-82f4-4496-ad69-f1f705885517
    valuesHash: version 1582
  - kept: InUse
    kind: Secret
    name: licence
    tokens: all=GGPUZECSHI
    uid: 92fce40d-0c40-4ce0-a324-8f30e8d2b37d
  - fieldsHash: fa3f0355f8d25595
    hash: 16d441f556203203
    kind: Service
    name: orders
    shapeHash: 16d441f556203203
    uid: e6022695-6015-441e-9fa7-f55ce1d28b34
    valuesHash: 6305e3cbf653ad32
  - fieldsHash: 60c46fba7eed662e
    generation: 3
    hash: 7460fa4ee43e625f
    kind: Deployment
    name: orders
    shapeHash: 644701273f639645
    tokens: 09fb3683ff7a06e5
    uid: 4ff609c9-52b6-43f1-afd1-9b95798fcc3f
    valuesHash: 17c0d6370268504d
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
kind: AppliedBar
metadata:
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
        f:appliedRevision: {}
        f:hash: {}
        f:inventory: {}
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
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:23Z"
  name: bar.stored-v0-2-0.probe
  uid: a7def3e7-aae1-4879-9dc1-e94d13deba14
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
  appliedRevision: 81cb54604c
  hash: 57630d04a8d7492b
  inventory:
  - fieldsHash: c370880cab17a5fe
    hash: 8fd7e423b0d8994e
    kind: Service
    name: probe
    shapeHash: 8fd7e423b0d8994e
    uid: 6044f9a2-2c46-463f-94b4-6ca5d01ab615
    valuesHash: 5a3d07db64c1b58f
  - fieldsHash: 90b6e6402088a420
    generation: 1
    hash: 71b83961d403f208
    kind: DaemonSet
    name: probe
    shapeHash: a8a28eaad1a3c3ad
    uid: 35ff6f70-17d1-4adf-b65d-4939bb11c2e9
    valuesHash: a66ad8cb80778ba7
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
kind: AppliedBar
metadata:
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
        f:appliedRevision: {}
        f:hash: {}
        f:inventory: {}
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
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:23Z"
  name: bar.stored-v0-2-0.reports
  uid: 6ded9dbe-e86a-493c-bd39-694a89ec2c4d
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
  appliedRevision: bdc63ebe6a
  hash: 43bb2a5813165be1
  inventory:
  - fieldsHash: fa3f0355f8d25595
    hash: 78a93de0fd33d3a4
    kind: Service
    name: reports
    shapeHash: 78a93de0fd33d3a4
    uid: 7f45e159-4406-4235-950d-93290612adce
    valuesHash: f143a971d25f1a32
  - fieldsHash: 42c87d6245cf6d04
    generation: 1
    hash: e10b348d7ba409d8
    kind: Deployment
    name: reports
    shapeHash: 4af2b972a7090f0e
    uid: b8dce996-2745-42da-80e9-766cdfcc1cfc
    valuesHash: 6728de105d249673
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
kind: AppliedBar
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 6
  labels:
    barkeep.dev/bar: search
    barkeep.dev/namespace: stored-v0-2-0
  name: bar.stored-v0-2-0.search
  uid: 1efc0544-235e-4867-a77b-272bd98b70cd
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
  appliedRevision: 51176258dd
  hash: cd02172833d91590
  inventory:
  - fieldsHash: 2c47f971f6c0bf73
    hash: cea84cd191a4bacf
    kind: ServiceAccount
    name: common
    shapeHash: 3be34f0c3136d29d
    uid: 05447ba1-dbbc-4fe2-ae3c-31e588eb78b4
    valuesHash: 1251c38ea38e219b
  - fieldsHash: 2c47f971f6c0bf73
    group: rbac.authorization.k8s.io
    hash: 48c02f9828be8f41
    kind: Role
    name: search
    shapeHash: 53e8ea77422c2216
    uid: c642a309-d6a3-4daa-a73e-8cd174871047
    valuesHash: 3805c42e4ed96358
  - fieldsHash: fa3f0355f8d25595
    hash: 75c4ac3bfba389bb
    kind: Service
    name: search
    shapeHash: 75c4ac3bfba389bb
    uid: d3de6709-cc7d-44df-a808-d679dab764e8
    valuesHash: 0b90eb5a9be8032c
  - fieldsHash: 3fa7c4c12bd9f331
    generation: 6
    hash: 933fac733c88683e
    kind: Deployment
    name: search
    shapeHash: 46c698abaafc716a
    uid: ca078e7c-417d-47e5-9d7b-d416dc7f4676
    valuesHash: 5c76755f87551afa
  - fieldsHash: 0a230b2712b862b7
    generation: 1
    group: batch
    hash: 6d20d7ffad3ddeac
    kind: Job
    name: index
    ran: 7977d8472
    shapeHash: f32f4c4ddc5a1f96
    uid: b03ebd57-8f97-46b2-b015-31d9d98f5fec
    valuesHash: 98c89c513fbef662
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
kind: AppliedBar
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 2
  labels:
    barkeep.dev/bar: till
    barkeep.dev/namespace: stored-v0-2-0
  name: bar.stored-v0-2-0.till
  uid: c7fb843c-e3a9-4e7f-86e9-cb5d84a6075d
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
  protected: true
  revision: a103193ca9
  source:
    kind: Bar
    name: till
    namespace: stored-v0-2-0
  state: Present
status:
  appliedRevision: a103193ca9
  hash: d0428d70d56728f5
  inventory:
  - fieldsHash: fa3f0355f8d25595
    hash: 24a7bc3e4f6989ab
    kind: Service
    name: till
    shapeHash: 24a7bc3e4f6989ab
    uid: 142dc694-6a34-489e-9fbd-3513e4dda80c
    valuesHash: 1cf75b1cfb47b07d
  - fieldsHash: 0ee6c160d172986e
    generation: 2
    hash: a3f8b1bd7a04623c
    kind: Deployment
    name: till
    shapeHash: 39259968965e683d
    uid: a7d41336-d344-49c3-8cb7-299379efc3b2
    valuesHash: b3891f4081b8209f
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
kind: AppliedBar
metadata:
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
        f:appliedRevision: {}
        f:hash: {}
        f:inventory: {}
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
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:27Z"
  name: bar.stored-v0-2-0.web
  uid: 67001f59-52a2-4668-8990-0b4913b556f0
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
  appliedRevision: 5b3b733a53
  hash: 42653d05648af1ff
  inventory:
  - fieldsHash: 2c47f971f6c0bf73
    hash: 24594726b9450228
    kind: ServiceAccount
    name: web
    shapeHash: 3be34f0c3136d29d
    uid: e832b623-c1fc-4dfa-b824-5260562bf7fb
    valuesHash: 03fa47cbddbd5e79
  - fieldsHash: ba506d85821cc15e
    hash: 39d496d2759cdb70
    kind: ConfigMap
    name: web-settings-eaa89a54e9
    shapeHash: 030980e0fc6b56c5
    uid: 68caf266-fed8-4424-b140-14725947863e
    valuesHash: a72e0a91134a7067
  - fieldsHash: 88015ef852a045d8
    hash: 20e21906b0f8a5db
    kind: Service
    name: web
    shapeHash: 20e21906b0f8a5db
    uid: 553ace42-1647-4efd-af7e-40ec698e55cf
    valuesHash: 38d362170cc3de51
  - fieldsHash: 98deaad217e9d578
    generation: 1
    hash: fda9bb33317ef07f
    kind: Deployment
    name: web
    shapeHash: 63b3b098aa1d235a
    standing: 13bc198
    uid: 5d8d43ea-89ba-482a-b812-f527387b89e5
    valuesHash: 03182c2f0a4eac9b
  - fieldsHash: b5dd8d3b4bf88d5c
    generation: 1
    hash: 13fba64fd3b394e0
    kind: PodDisruptionBudget
    name: web
    shapeHash: bb50228f19d7b808
    uid: d41620cd-17dc-4a6e-a84d-8f98e8ad13ff
    valuesHash: 111d67220048be75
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
kind: AppliedBar
metadata:
  creationTimestamp: "2026-12-31T10:35:23Z"
  generation: 3
  labels:
    barkeep.dev/bar: wiki
    barkeep.dev/namespace: stored-v0-2-0
  name: bar.stored-v0-2-0.wiki
  uid: 00f0cfec-cfe6-47cb-8012-d7e43e6552d2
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
  appliedRevision: b193f333a6
  hash: f75f0cfaa3d79b44
  inventory:
  - fieldsHash: 8bbc0f0223da775e
    generation: 1
    group: apiextensions.k8s.io
    hash: 0fe012f4d6ecc8af
    kind: CustomResourceDefinition
    name: pages.stored-v0-2-0.example.com
    shapeHash: 058d5b02d6e24911
    uid: 19eacfdc-727d-450b-b5fb-d7bf0a11261c
    valuesHash: d801531153fbab0b
  - fieldsHash: 2cc2fdf505da64c5
    hash: 3616c5e9551c5ed9
    kind: Namespace
    name: stored-v0-2-0-extra
    shapeHash: edf69c9d123afd9a
    uid: 52f7af44-9c2e-45bf-9935-ef0ff1605012
    valuesHash: a58196b0879d28cf
  - hash: cea84cd191a4bacf
    kind: ServiceAccount
    name: common
    shared: true
    uid: 05447ba1-dbbc-4fe2-ae3c-31e588eb78b4
  - fieldsHash: a66582086931dac6
    group: rbac.authorization.k8s.io
    hash: 2f7db9f4fd9fb4ea
    kind: ClusterRole
    name: stored-v0-2-0
    shapeHash: fa08f791853d325d
    uid: 43a3eef1-6473-4c1c-9f89-0657cc83e249
    valuesHash: cab4ce64b1b54dad
  - fieldsHash: 7a096f7756acee89
    hash: 79cfb4847d374147
    kind: Secret
    name: db
    namespace: stored-v0-2-0-extra
    shapeHash: 03ab8f7788122603
    step: -1
    tokens: all=3O4465F5YU,ff2bea1004=C2R76DTX7O
    uid: bdeee86c-4dcf-4019-b39e-6e48e94d8a72
    valuesHash: version 1576
  - fieldsHash: a75c626f20f16619
    hash: a8e7b937fb24e7f5
    kind: ConfigMap
    name: pages
    shapeHash: 030980e0fc6b56c5
    uid: d05c42dd-0fb2-4d9b-98fb-4354ffd4bcdf
    valuesHash: cbcb9accd84137d0
  - kept: Data
    kind: PersistentVolumeClaim
    name: uploads
    uid: 7f24f3cf-4e3d-4ca3-832d-9ef9e10564c8
  - fieldsHash: fa3f0355f8d25595
    hash: da21d9011314719a
    kind: Service
    name: wiki
    shapeHash: da21d9011314719a
    uid: f04e4997-e40a-4a09-a2cf-6e0d2d0ba0f7
    valuesHash: 8f2db8e7405d27d8
  - fieldsHash: 2e0fb05e85fb7534
    generation: 1
    group: apps
    hash: f299aa77596fe53c
    kind: StatefulSet
    name: wiki
    shapeHash: 4abc08823939739b
    uid: 81209392-59f9-40c2-b580-784654964bbf
    valuesHash: 109448549b5ac6e2
  - fieldsHash: 22d74b176f095489
    generation: 1
    group: batch
    hash: 4cff9cb4ef3419d3
    kind: Job
    name: migrate
    ran: aff374f06
    shapeHash: f32f4c4ddc5a1f96
    step: -1
    uid: e7eebed5-5850-436c-ac61-66069bb7fde7
    valuesHash: 6e4c89d53e946d17
  - fieldsHash: 807e7308b7a31139
    generation: 1
    group: stored-v0-2-0.example.com
    hash: f8dc7152979c4984
    kind: Page
    name: home
    namespace: stored-v0-2-0-extra
    shapeHash: 8bbbede63344badf
    uid: 12f9cc6f-23d4-484d-8b2e-96a74c3c4f41
    valuesHash: ba148c564d56c0ba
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
kind: AppliedBar
metadata:
  creationTimestamp: "2026-12-31T10:35:24Z"
  generation: 1
  labels:
    barkeep.dev/ingress: shop
    barkeep.dev/namespace: stored-v0-2-0
  managedFields:
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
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
    time: "2026-12-31T10:35:24Z"
  - apiVersion: barkeep.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:hash: {}
        f:inventory: {}
        f:message: {}
        f:observedGeneration: {}
        f:outcome: {}
        f:reason: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-31T10:35:24Z"
  name: ingress.stored-v0-2-0.shop
  uid: 6146f5de-9cde-4d84-9b67-32aaaf602e38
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
  inventory:
  - fieldsHash: 18853d634c0187af
    generation: 1
    hash: 6f2f81e9e193db09
    kind: Ingress
    name: shop-barkeep
    shapeHash: 50812874614fdb78
    uid: ccac7753-daeb-4bd8-bd9d-d5429c7a516f
    valuesHash: 2f9128fd2cbf9c57
  message: applied
  observedGeneration: 1
  outcome: Healthy
  reason: Healthy
