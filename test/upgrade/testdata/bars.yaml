# What runs on the fleet before the upgrade. It may use only what the latest release knows.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: plain}
spec:
  image: nginx:1.27
  clusterSelector: {}
  maxRemovals: 0
  resources:
  - {apiVersion: v1, kind: Service, metadata: {name: plain}, spec: {ports: [{port: 80}]}}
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
      - {path: /, pathType: Prefix, backend: {service: {name: plain, port: {number: 80}}}}
---
# The order of the merged variables is part of the pod template, so a change to it would replace the pods.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: overridden}
spec:
  clusterSelector: {}
  template:
    spec:
      containers:
      - name: app
        image: nginx:1.27
        env: [{name: HOST, value: example.com}, {name: MODE, value: plain}]
        resources: {requests: {cpu: "0.1", memory: 64Mi}}
  overrides:
  - clusterSelector: {matchLabels: {env: prod}}
    registries: [{source: docker.io, mirror: mirror.example/hub}]
    template: {spec: {containers: [{name: app, env: [{name: URL, value: "https://$(HOST)"}]}]}}
  - clusters: [cluster1]
    replicas: 2
    image: nginx:1.27-alpine
    template:
      spec:
        containers:
        - {name: app, env: [{name: ZONE, value: north}, {name: MODE, value: canary}]}
        - {name: sidecar, image: "busybox:1.37"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, labels: {barkeep.dev/sync: "true"}}
data: {mode: old}
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: configured}
spec:
  clusterSelector: {}
  template:
    spec:
      containers: [{name: app, image: "nginx:1.27", envFrom: [{configMapRef: {name: settings}}]}]
---
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: nodes}
spec:
  image: busybox:1.37
  workloadKind: DaemonSet
  clusterSelector: {}
---
# The test gives it another image, which then waits at the stage prod.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: staged}
spec:
  image: nginx:1.27
  clusterSelector: {}
  rollout:
    stages:
    - {name: canary, clusterSelector: {matchLabels: {ring: canary}}}
    - {name: prod, clusterSelector: {}, approval: Manual}
---
# The test gives it an image that crashes, so that it is rolled back.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata: {name: blocked}
spec:
  image: nginx:1.27
  clusterSelector: {}
  rollout: {maxConcurrent: 1}
