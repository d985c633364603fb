# Captured from v0.1.0. DO NOT EDIT.
---
apiVersion: v1
binaryData:
  logo: AAEC
data:
  mode: open
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
  name: settings
  namespace: stored-v0-1-0
  uid: 25cc4036-56e6-4719-a7d2-12b18b3b3570
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  creationTimestamp: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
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
        f:rollout:
          .: {}
          f:lastGoodRevision: {}
          f:revision: {}
          f:specRevision: {}
        f:summary: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-25T06:13:37Z"
  name: probe
  namespace: stored-v0-1-0
  uid: 46d0fbed-6525-4502-ae9c-d576878002f0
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
  - lastTransitionTime: "2026-12-25T06:13:37Z"
    message: 1 of 1 cluster ready
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Ready
  observedGeneration: 1
  rollout:
    lastGoodRevision: 81cb54604c
    revision: 81cb54604c
    specRevision: 81cb54604c
  summary: 1/1
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  creationTimestamp: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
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
        f:rollout:
          .: {}
          f:lastGoodRevision: {}
          f:revision: {}
          f:specRevision: {}
        f:summary: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-25T06:13:39Z"
  name: web
  namespace: stored-v0-1-0
  uid: 65751353-e014-48c3-a50c-ba40d2ff95c4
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
  - lastTransitionTime: "2026-12-25T06:13:39Z"
    message: 1 of 1 cluster ready
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Ready
  observedGeneration: 1
  rollout:
    lastGoodRevision: 5b3b733a53
    revision: 5b3b733a53
    specRevision: 5b3b733a53
  summary: 1/1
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
  creationTimestamp: "2026-12-25T06:13:36Z"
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
          k:{"uid":"46d0fbed-6525-4502-ae9c-d576878002f0"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-25T06:13:36Z"
  name: bar.probe.81cb54604c
  namespace: stored-v0-1-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: probe
    uid: 46d0fbed-6525-4502-ae9c-d576878002f0
  uid: e7bfa53d-aeb0-4fb1-8e03-c91c1ff649f0
revision: 1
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
  creationTimestamp: "2026-12-25T06:13:36Z"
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
          k:{"uid":"65751353-e014-48c3-a50c-ba40d2ff95c4"}: {}
      f:revision: {}
    manager: barkeep
    operation: Update
    time: "2026-12-25T06:13:36Z"
  name: bar.web.5b3b733a53
  namespace: stored-v0-1-0
  ownerReferences:
  - apiVersion: barkeep.dev/v1alpha1
    controller: true
    kind: Bar
    name: web
    uid: 65751353-e014-48c3-a50c-ba40d2ff95c4
  uid: 792f5edd-c178-4f35-911f-ddf93867dfe2
revision: 1
---
apiVersion: barkeep.dev/v1alpha1
kind: BarWork
metadata:
  annotations:
    barkeep.dev/cluster-set: global
    barkeep.dev/sent-at: "2026-12-25T06:13:36.382684Z"
    barkeep.dev/services: probe
  creationTimestamp: "2026-12-25T06:13:36Z"
  generation: 1
  labels:
    barkeep.dev/bar: probe
    barkeep.dev/namespace: stored-v0-1-0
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
        f:revision: {}
        f:source:
          .: {}
          f:kind: {}
          f:name: {}
          f:namespace: {}
        f:state: {}
    manager: barkeep
    operation: Update
    time: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
  name: bar.stored-v0-1-0.probe
  namespace: cluster1
  uid: 2094a9a8-2a86-4df8-885d-567f6866324b
spec:
  hash: c75476d2c1da1934
  issuedAt: "2026-12-25T06:13:36.382684Z"
  manifests:
  - apiVersion: v1
    kind: Service
    metadata:
      name: probe
      namespace: stored-v0-1-0
    spec:
      ports:
      - port: 9100
      selector:
        barkeep.dev/bar: probe
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: probe
      namespace: stored-v0-1-0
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
  revision: 81cb54604c
  source:
    kind: Bar
    name: probe
    namespace: stored-v0-1-0
  state: Present
status:
  hash: c75476d2c1da1934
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
    barkeep.dev/sent-at: "2026-12-25T06:13:36.457956Z"
    barkeep.dev/services: web
  creationTimestamp: "2026-12-25T06:13:36Z"
  generation: 1
  labels:
    barkeep.dev/bar: web
    barkeep.dev/namespace: stored-v0-1-0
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
        f:conflictPolicy: {}
        f:hash: {}
        f:issuedAt: {}
        f:manifests: {}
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
    time: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:37Z"
  name: bar.stored-v0-1-0.web
  namespace: cluster1
  uid: e92f442c-c2d9-4be6-9691-bf5000866585
spec:
  conflictPolicy: Adopt
  hash: 99283c7a0d4908bd
  issuedAt: "2026-12-25T06:13:36.457956Z"
  manifests:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: web
      namespace: stored-v0-1-0
  - apiVersion: v1
    binaryData:
      logo: AAEC
    data:
      mode: open
    immutable: true
    kind: ConfigMap
    metadata:
      name: web-settings-eaa89a54e9
      namespace: stored-v0-1-0
  - apiVersion: v1
    kind: Service
    metadata:
      name: web
      namespace: stored-v0-1-0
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
      namespace: stored-v0-1-0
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
      namespace: stored-v0-1-0
    spec:
      minAvailable: 1
      selector:
        matchLabels:
          app: web
  revision: 5b3b733a53
  source:
    kind: Bar
    name: web
    namespace: stored-v0-1-0
  state: Present
  uninstallPolicy: Delete
status:
  hash: 99283c7a0d4908bd
  message: 1 pod available
  observedGeneration: 1
  outcome: Healthy
  pods:
    available: 1
    desired: 1
    updated: 1
  reason: Healthy
  settledRevision: 5b3b733a53
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    example.com/timeout: "5"
  creationTimestamp: "2026-12-25T09:45:56Z"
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
    time: "2026-12-25T09:45:56Z"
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
    time: "2026-12-25T09:45:56Z"
  name: shop
  namespace: stored-v0-1-0
  uid: 394c45a5-a555-4058-920f-4c9b85d8f2c7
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
    barkeep.dev/sent-at: "2026-12-25T09:45:57.314508Z"
    barkeep.dev/services: web
  creationTimestamp: "2026-12-25T09:45:57Z"
  generation: 1
  labels:
    barkeep.dev/ingress: shop
    barkeep.dev/namespace: stored-v0-1-0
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
    time: "2026-12-25T09:45:57Z"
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
    time: "2026-12-25T09:45:57Z"
  name: ingress.stored-v0-1-0.shop
  namespace: cluster1
  uid: 02aa195d-e1df-48ec-b900-772ccd51c0e9
spec:
  hash: ce7098f15bd380be
  issuedAt: "2026-12-25T09:45:57.314508Z"
  manifests:
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      annotations:
        example.com/timeout: "5"
      name: shop-barkeep
      namespace: stored-v0-1-0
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
    namespace: stored-v0-1-0
  state: Present
status:
  hash: ce7098f15bd380be
  message: applied
  observedGeneration: 1
  outcome: Healthy
  reason: Healthy
