# Captured from v0.1.0. DO NOT EDIT.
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
    barkeep.dev/hash: 669908ec4fe84949
  creationTimestamp: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
  name: web-settings-eaa89a54e9
  namespace: stored-v0-1-0
  uid: 6fffd082-3658-4076-8f97-dfb7b2c87025
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    barkeep.dev/hash: 1311ede14aa9229b
  creationTimestamp: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
  name: web
  namespace: stored-v0-1-0
  uid: d02c5c9a-2bb1-405c-9ea3-b7ca46e64d65
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    barkeep.dev/hash: 96c58c962ee6afc4
  creationTimestamp: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
  name: probe
  namespace: stored-v0-1-0
  uid: 22ee3a4c-678a-425e-aa6a-b10390548792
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
    barkeep.dev/hash: fc4f096a3d165df4
  creationTimestamp: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
  name: web
  namespace: stored-v0-1-0
  uid: 3ca2a6c5-6466-4742-a21e-3f5c133e99c2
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
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    barkeep.dev/hash: 85ef357368e489ae
  creationTimestamp: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
  name: web
  namespace: stored-v0-1-0
  uid: a2ef4e8a-c3f7-4b77-accd-605757bb6158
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
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    barkeep.dev/hash: 1f320d3c417105ca
    deployment.kubernetes.io/revision: "1"
    example.com/owner: storefront
  creationTimestamp: "2026-12-25T06:13:36Z"
  generation: 1
  labels:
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
    time: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:37Z"
  name: web
  namespace: stored-v0-1-0
  uid: 60122e9f-380d-4ab5-8571-b5b2c5876aca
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
  - lastTransitionTime: "2026-12-25T06:13:37Z"
    lastUpdateTime: "2026-12-25T06:13:37Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T06:13:36Z"
    lastUpdateTime: "2026-12-25T06:13:37Z"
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
    barkeep.dev/hash: a95fa43ba1366fa5
    deprecated.daemonset.template.generation: "1"
  creationTimestamp: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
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
    time: "2026-12-25T06:13:36Z"
  name: probe
  namespace: stored-v0-1-0
  uid: e2a63bad-f87c-4d14-9a14-d86ab91d5561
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
apiVersion: barkeep.dev/v1alpha1
kind: AppliedBar
metadata:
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
    time: "2026-12-25T06:13:36Z"
  name: bar.stored-v0-1-0.probe
  uid: b9b24ebd-6f64-434a-8faf-6b74bf5147c4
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
  inventory:
  - fieldsHash: c370880cab17a5fe
    hash: 96c58c962ee6afc4
    kind: Service
    name: probe
    uid: 22ee3a4c-678a-425e-aa6a-b10390548792
  - fieldsHash: 90b6e6402088a420
    generation: 1
    hash: a95fa43ba1366fa5
    kind: DaemonSet
    name: probe
    uid: e2a63bad-f87c-4d14-9a14-d86ab91d5561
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
    time: "2026-12-25T06:13:37Z"
  name: bar.stored-v0-1-0.web
  uid: ceceb1f9-5600-4c1d-ad70-ab66cb668a41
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
  inventory:
  - fieldsHash: 2c47f971f6c0bf73
    hash: 1311ede14aa9229b
    kind: ServiceAccount
    name: web
    uid: d02c5c9a-2bb1-405c-9ea3-b7ca46e64d65
  - fieldsHash: ba506d85821cc15e
    hash: 669908ec4fe84949
    kind: ConfigMap
    name: web-settings-eaa89a54e9
    uid: 6fffd082-3658-4076-8f97-dfb7b2c87025
  - fieldsHash: 88015ef852a045d8
    hash: fc4f096a3d165df4
    kind: Service
    name: web
    uid: 3ca2a6c5-6466-4742-a21e-3f5c133e99c2
  - fieldsHash: 98deaad217e9d578
    generation: 1
    hash: 1f320d3c417105ca
    kind: Deployment
    name: web
    uid: 60122e9f-380d-4ab5-8571-b5b2c5876aca
  - fieldsHash: b5dd8d3b4bf88d5c
    generation: 1
    hash: 85ef357368e489ae
    kind: PodDisruptionBudget
    name: web
    uid: a2ef4e8a-c3f7-4b77-accd-605757bb6158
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
    barkeep.dev/hash: 808f84e37040b94c
    example.com/timeout: "5"
  creationTimestamp: "2026-12-25T09:45:57Z"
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
    time: "2026-12-25T09:45:57Z"
  name: shop-barkeep
  namespace: stored-v0-1-0
  uid: eaf1ad98-8760-49b3-b221-83c87d9f7cec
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
apiVersion: barkeep.dev/v1alpha1
kind: AppliedBar
metadata:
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
        f:inventory: {}
        f:message: {}
        f:observedGeneration: {}
        f:outcome: {}
        f:reason: {}
    manager: barkeep
    operation: Update
    subresource: status
    time: "2026-12-25T09:45:57Z"
  name: ingress.stored-v0-1-0.shop
  uid: 25d13b40-3c06-415d-936a-b626603cd7c6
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
  inventory:
  - fieldsHash: 18853d634c0187af
    generation: 1
    hash: 808f84e37040b94c
    kind: Ingress
    name: shop-barkeep
    uid: eaf1ad98-8760-49b3-b221-83c87d9f7cec
  message: applied
  observedGeneration: 1
  outcome: Healthy
  reason: Healthy
