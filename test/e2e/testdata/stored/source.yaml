# What a release's stored objects are captured from. Each Bar has a Service of its own name.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, labels: {barkeep.dev/sync: "true"}}
data: {mode: open}
binaryData: {logo: AAEC}
---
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
