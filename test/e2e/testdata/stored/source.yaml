# What a release's stored objects are captured from. Each Bar has a Service of its own name.
# $NS is the namespace. stored_capture_test.go fills in $FILLER, and takes the steps that the comments describe.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, labels: {barkeep.dev/sync: "true"}}
data: {mode: open}
binaryData: {logo: AAEC}
---
# Somebody adds a label to its Deployment.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: web}
spec:
  replicas: 2
  containerName: app
  labels: {team: storefront}
  annotations: {example.com/owner: storefront}
  selector: {matchLabels: {app: web}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 50%, maxUnavailable: 0}}
  minReadySeconds: 1
  revisionHistoryLimit: 3
  template:
    spec:
      serviceAccountName: web
      initContainers:
      - {name: migrate, image: "registry.example:5000/migrate:2", envFrom: [{configMapRef: {name: settings}}]}
      containers:
      - name: app
        image: nginx:1.27
        ports: [{containerPort: 8080}]
        readinessProbe: {httpGet: {port: 8080}}
        resources: {requests: {cpu: "0.1", memory: 64Mi}}
      volumes:
      - {name: scratch, emptyDir: {}}
      - {name: settings, configMap: {name: settings}}
  resources:
  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80, targetPort: 8080}]}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1}}
  clusterSelector: {matchLabels: {ring: canary}}
  overrides:
  - clusterSelector: {matchLabels: {env: prod}}
    replicas: 1
    image: nginx:1.27-alpine
    registries: [{source: docker.io, mirror: mirror.example/hub}]
  - clusters: [cluster1]
    template: {spec: {containers: [{name: app, env: [{name: ZONE, value: north}]}]}}
    resources: [{kind: Service, metadata: {name: web}, spec: {sessionAffinity: ClientIP}}]
  rollout:
    stages: [{name: canary, clusterSelector: {matchLabels: {ring: canary}}, soak: 1s, approval: Automatic}]
    maxConcurrent: 50%
    maxFailures: 0
    progressDeadline: 5m
    onFailure: Halt
  conflictPolicy: Adopt
  maxRemovals: 1
  uninstallPolicy: Delete
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: probe}
spec:
  image: busybox:1.37
  workloadKind: DaemonSet
  clusterSelector: {matchLabels: {ring: canary}}
  resources:
  - {apiVersion: v1, kind: Service, metadata: {name: probe}, spec: {ports: [{port: 9100}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, annotations: {example.com/timeout: "5"}}
spec:
  ingressClassName: barkeep
  rules:
  - host: shop.example.com
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: v1
kind: Secret
metadata: {name: db, labels: {barkeep.dev/sync: "true"}}
stringData: {user: sample, password: sample-first}
---
# It is handed back to the cluster.
apiVersion: v1
kind: Secret
metadata: {name: licence, labels: {barkeep.dev/sync: "true"}}
stringData: {key: sample}
---
# Its password is changed, and it is restarted.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: orders}
spec:
  template:
    spec:
      containers: [{name: app, image: "orders:1", envFrom: [{secretRef: {name: db}}, {secretRef: {name: licence}}]}]
  resources:
  - {apiVersion: v1, kind: Service, metadata: {name: orders}, spec: {ports: [{port: 80}]}}
  version: "7"
  progressDeadlineSeconds: 900
  driftPolicy: Exact
  clusterSelector: {matchLabels: {ring: canary}}
  rollout: {maxUnreachable: 10%}
---
# The key claim.yaml is taken out, and the claim is kept. The filler has the work and the revision compressed.
apiVersion: v1
kind: ConfigMap
metadata: {name: wiki-manifests, labels: {barkeep.dev/sync: "true"}}
data:
  claim.yaml: |
    {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: uploads},
     spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  pages.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: pages}, data: {index: $FILLER}}
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: wiki, annotations: {kubernetes.io/change-cause: A sample}}
spec:
  resourcesFrom: [{configMap: wiki-manifests}]
  resources:
  - {apiVersion: v1, kind: Service, metadata: {name: wiki}, spec: {selector: {app: wiki}, ports: [{port: 80}]}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: common}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: $NS-extra, annotations: {barkeep.dev/on-remove: Delete}}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: $NS}
    rules: [{apiGroups: [$NS.example.com], resources: [pages], verbs: [get]}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: pages.$NS.example.com}
    spec:
      group: $NS.example.com
      scope: Namespaced
      names: {kind: Page, plural: pages}
      versions:
      - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - {apiVersion: $NS.example.com/v1, kind: Page, metadata: {name: home, namespace: $NS-extra}, spec: {title: Home}}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: migrate, annotations: {barkeep.dev/step: "-1"}}
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: "wiki:1"}]}}}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: wiki, annotations: {barkeep.dev/on-change: Recreate}}
    spec:
      selector: {matchLabels: {app: wiki}}
      template:
        metadata: {labels: {app: wiki}}
        spec: {containers: [{name: app, image: "wiki:1", envFrom: [{configMapRef: {name: pages}}]}]}
  secrets: [{name: db, namespace: $NS-extra}]
  healthChecks:
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, current: size(rules) == 1, inProgress: size(rules) == 0, failed: size(rules) > 1}
  restartOnConfigChange: true
  dependsOn: [{name: orders, version: "7"}]
  clusterSelector: {matchLabels: {ring: canary}}
---
# It takes one change in its window, and is pinned before the next. The windows never close, so any date will do.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: till}
spec:
  image: till:1
  annotations: {example.com/place: "${{ vars.cluster }} ${{ vars.ring }} ${{ vars.store }} ${{ vars.region }}"}
  resources:
  - {apiVersion: v1, kind: Service, metadata: {name: till}, spec: {ports: [{port: 80}]}}
  variables:
  - {name: cluster, clusterName: true}
  - {name: ring, label: ring}
  - {name: store, annotation: example.com/store, default: sample}
  - {name: region, claim: region.example.com, default: north}
  windows:
  - {start: "00:00", duration: 24h}
  - {days: [Sat, Sun], start: "01:00", duration: 3h, timeZone: Europe/Lisbon}
  freezes: [{from: "2200-11-25T00:00:00Z", until: "2200-12-02T00:00:00Z"}]
  clusterSelector: {matchLabels: {ring: canary}}
---
# It is scaled, and then rolled back twice from an image that crashes. It shares an object with wiki.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: search}
spec:
  image: search:1
  replicas: 1
  spread:
    weights: [{clusterSelector: {matchLabels: {ring: canary}}, weight: 2, min: 1, max: 2}]
    failoverAfter: 10m
    failbackAfter: 20m
  resources:
  - {apiVersion: v1, kind: Service, metadata: {name: search}, spec: {ports: [{port: 80}]}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: common}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: search}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: index},
     spec: {template: {spec: {restartPolicy: Never, containers: [{name: index, image: "index:1"}]}}}}
  clusterSelector: {matchLabels: {ring: canary}}
  rollout: {}
---
# It is approved for the canary, passes its check there, and waits at the last stage.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: checkout}
spec:
  image: checkout:1
  resources:
  - {apiVersion: v1, kind: Service, metadata: {name: checkout}, spec: {ports: [{port: 80}]}}
  variables: [{name: cluster, clusterName: true}]
  clusterSelector: {matchLabels: {ring: canary}}
  rollout:
    stages:
    - name: canary
      clusterSelector: {matchLabels: {ring: canary}}
      approval: Manual
      checks: [{name: errors, source: release, query: 'errors{cluster="${{ vars.cluster }}"}', min: 0, max: 0.1, samples: 1, interval: 1s}]
    - {name: prod, clusterSelector: {}, approval: Manual}
---
apiVersion: v1
kind: Secret
metadata: {name: door, labels: {barkeep.dev/sync: "true"}}
stringData: {code: sample-first}
---
# It is frozen until 2200, and a new value of its Secret waits for that.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: kiosk}
spec:
  template: {spec: {containers: [{name: app, image: "kiosk:1", envFrom: [{secretRef: {name: door}}]}]}}
  resources:
  - {apiVersion: v1, kind: Service, metadata: {name: kiosk}, spec: {ports: [{port: 80}]}}
  clusterSelector: {matchLabels: {ring: canary}}
  rollout: {}
---
# Its next revision waits for a version of orders that never comes.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: reports}
spec:
  image: reports:1
  resources:
  - {apiVersion: v1, kind: Service, metadata: {name: reports}, spec: {ports: [{port: 80}]}}
  clusterSelector: {matchLabels: {ring: canary}}
  rollout: {}
