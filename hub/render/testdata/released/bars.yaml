# Bar specs as release 0.1 took them. Overrides pick the clusters a, b and ab, which is both.
short: {image: "nginx:1.27"}
short-with-everything:
  image: nginx:1.27
  containerName: app
  replicas: 3
  labels: {tier: web}
  annotations: {note: "a <b> & c"}
  selector: {matchLabels: {app: web}}
  updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 25%}}
  minReadySeconds: 600
  revisionHistoryLimit: 0
  remediationAction: Inform
  conflictPolicy: Adopt
  deletionPolicy: Keep
  uninstallPolicy: Delete
daemonset:
  workloadKind: DaemonSet
  updateStrategy: {type: OnDelete}
  template:
    spec:
      serviceAccount: agent
      hostNetwork: true
      tolerations: [{operator: Exists}]
      containers: [{name: agent, image: agent, resources: {limits: {cpu: "0.5", memory: 1024Mi}}}]
  overrides:
  - {clusters: [a, ab], template: {spec: {nodeSelector: {disk: ssd}, tolerations: [{key: gpu, operator: Exists}]}}}
  - {clusters: [b, ab], template: {spec: {nodeSelector: {zone: b}, hostNetwork: false}}}
companions:
  image: nginx
  resources:
  - {apiVersion: v1, kind: Service, metadata: {name: web, labels: {a: b}}, spec: {ports: [{port: 80}], type: null}}
  - {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {type: ExternalName, externalName: db.example}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, automountServiceAccountToken: false}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: page}, data: {index: "<p>a & b</p>"}}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1}}
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {podSelector: {}, ingress: [{}]}}
  - apiVersion: autoscaling/v1
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5, targetCPUUtilizationPercentage: 60}
  overrides:
  - clusters: [a, ab]
    resources:
    - {kind: Service, metadata: {name: web, labels: {a: null}}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}
    - {kind: ConfigMap, metadata: {name: page}, data: {extra: x}}
  - clusters: [b, ab]
    resources:
    - {kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 2}}
    - {kind: PodDisruptionBudget, metadata: {name: web}, spec: {selector: {matchLabels: {x: z}}}}
    - {kind: NetworkPolicy, metadata: {name: web}, spec: {ingress: []}}
synced-config:
  template:
    spec:
      containers:
      - name: web
        image: nginx
        env: [{name: MODE, valueFrom: {configMapKeyRef: {name: settings, key: mode}}}]
        envFrom: [{configMapRef: {name: local}}]
      volumes: [{name: all, projected: {sources: [{configMap: {name: settings}}]}}]
  overrides:
  - {clusters: [a, ab], template: {spec: {containers: [{name: web, envFrom: [{configMapRef: {name: assets}}]}]}}}
images-and-counts:
  replicas: 2
  template: {spec: {initContainers: [{name: init, image: quay.io/init}], containers: [{name: web, image: nginx}]}}
  overrides:
  - {clusterSelector: {}, replicas: 4}
  - {clusters: [a, ab], image: "nginx:2", replicas: 0, registries: [{source: docker.io, mirror: one.example}]}
  - {clusters: [b, ab], registries: [{source: quay.io, mirror: two.example/q}]}
changed-items:
  template: &pod
    metadata: {labels: {tier: web}}
    spec:
      initContainers: [{name: first, image: one}, {name: second, image: two}]
      containers:
      - name: web
        image: nginx
        args: [-v, a, -v, b]
        env: [{name: HOST, value: db}, {name: PORT, value: "5432"}]
        ports: [{name: dns, containerPort: 53}]
        resources: {limits: {cpu: "1", memory: 64Mi}}
        readinessProbe: {httpGet: {port: 80}, periodSeconds: 5}
        lifecycle: {preStop: {exec: {command: [stop]}}}
      volumes: [{name: data, emptyDir: {}}]
      topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule, maxSkew: 1}]
  overrides:
  - {clusters: [a, ab], template: {spec: {containers: [{name: web, env: [{name: PORT, value: "1"}], args: [c]}]}}}
  - {clusters: [b, ab], template: {spec: {containers: [{name: web, ports: [{containerPort: 53, hostPort: 53}]}]}}}
removed-fields:
  template: *pod
  overrides:
  - {clusters: [a, ab], template: {spec: {containers: [{name: web, resources: {limits: {cpu: null}}, lifecycle: null}]}}}
  - clusters: [b, ab]
    template: {spec: {containers: [{name: web, resources: {limits: {memory: {$patch: delete}}}, args: {$patch: delete}}]}}
directives:
  template: *pod
  overrides:
  - clusters: [a, ab]
    template:
      spec:
        initContainers: [{name: first, $patch: delete}]
        containers: [{name: web, readinessProbe: {$patch: replace, exec: {command: [ok]}}}]
        volumes: [{name: data, $retainKeys: [name, secret], secret: {secretName: s}}]
  - {clusters: [b, ab], template: {spec: {containers: [{name: web, env: [{$patch: replace}, {name: ONLY, value: x}]}]}}}
switched-by-hand:
  template: *pod
  overrides:
  - clusters: [a, ab]
    template: {spec: {containers: [{name: web, env: [{name: HOST, value: null, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}]}}
one-variable-for-each:
  image: nginx
  overrides:
  - {clusters: [a, ab], template: {spec: {containers: [{name: web, env: [{name: REGION, value: a}]}]}}}
  - {clusters: [b, ab], template: {spec: {containers: [{name: web, env: [{name: REGION, value: b}]}]}}}
mistakes:
  image: nginx
  overrides:
  - {clusters: [a], template: {spec: {nodeSelectr: {a: b}}}}
  - {clusters: [b], resources: [{kind: Service, metadata: {name: web}}]}
  - {clusters: [ab], template: {spec: {containers: [{name: web, args: a}]}}}

# Release 0.1 renders the rest in ways that nobody meant.
wrong-order-of-variables:
  template: *pod
  overrides:
  - {clusters: [a, ab], template: {spec: {containers: [{name: web, env: [{name: URL, value: $(HOST)/x}]}]}}}
  - {clusters: [b, ab], template: {spec: {containers: [{name: web, env: [{name: HOST, value: x}, {name: Z, value: z}]}]}}}
wrong-order-of-containers:
  template: *pod
  overrides:
  - {clusters: [a, ab], template: {spec: {initContainers: [{name: second, args: [b]}, {name: first, args: [a]}]}}}
  - {clusters: [b, ab], template: {spec: {containers: [{name: proxy, image: envoy}]}}}
wrong-order-only-together:
  image: nginx
  overrides:
  - {clusters: [a, ab], template: {spec: {containers: [{name: web, env: [{name: HOST, value: a}]}]}}}
  - {clusters: [b, ab], template: {spec: {containers: [{name: web, env: [{name: URL, value: $(HOST)/x}]}]}}}
wrong-keys:
  template: *pod
  resources: [{apiVersion: v1, kind: Service, metadata: {name: dns}, spec: {ports: [{name: tcp, port: 53}]}}]
  overrides:
  - {clusters: [a, ab], resources: [{kind: Service, metadata: {name: dns}, spec: {ports: [{name: udp, port: 53, protocol: UDP}]}}]}
  - clusters: [b, ab]
    template:
      spec:
        containers: [{name: web, ports: [{name: udp, containerPort: 53, protocol: UDP}]}]
        topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, maxSkew: 2}]
wrong-one-of-two-ports:
  image: coredns
  resources:
  - apiVersion: v1
    kind: Service
    metadata: {name: dns}
    spec: {ports: [{name: udp, port: 53, protocol: UDP}, {name: metrics, port: 9153}, {name: tcp, port: 53}]}
  overrides:
  - {clusters: [a, ab], resources: [{kind: Service, metadata: {name: dns}, spec: {ports: [{port: 53, protocol: TCP, targetPort: 1}]}}]}
  - {clusters: [b, ab], resources: [{kind: Service, metadata: {name: dns}, spec: {ports: [{port: 53, protocol: UDP, $patch: delete}]}}]}
wrong-alternatives:
  template: *pod
  resources: [{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1}}]
  overrides:
  - clusters: [a, ab]
    template:
      spec:
        containers:
        - name: web
          env: [{name: HOST, valueFrom: {secretKeyRef: {name: s, key: host}}}]
          readinessProbe: {tcpSocket: {port: 80}}
          lifecycle: {preStop: {sleep: {seconds: 5}}}
  - clusters: [b, ab]
    template: {spec: {volumes: [{name: data, secret: {secretName: s}}]}}
    resources: [{kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 1}}]
wrong-directives:
  template: *pod
  overrides:
  - {clusters: [a, ab], template: {spec: {containers: [{name: web, readinessProbe: {$patch: delete}}]}}}
  - {clusters: [b, ab], template: {spec: {nodeSelector: {$patch: replace, disk: ssd}}}}
wrong-rare-directives:
  template: *pod
  overrides:
  - {clusters: [a, ab], template: {spec: {$setElementOrder/initContainers: [{name: second}, {name: first}]}}}
  - {clusters: [b, ab], template: {spec: {containers: [{name: web, $deleteFromPrimitiveList/args: [b]}]}}}
wrong-bare-volume:
  template: {spec: {containers: [{name: web, image: nginx}], volumes: [{name: data, emptyDir: null}]}}
