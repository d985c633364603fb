apiVersion: apps/v1
kind: Deployment
metadata:
  name: barkeep-hub
  namespace: barkeep-system
  labels:
    app.kubernetes.io/name: barkeep-hub
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: barkeep-hub
  template:
    metadata:
      labels:
        app.kubernetes.io/name: barkeep-hub
    spec:
      serviceAccountName: barkeep-hub
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: barkeep-hub
      # A second spread constraint would switch off the first on nodes that have no zone.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: topology.kubernetes.io/zone
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: barkeep-hub
      containers:
      - name: hub
        image: ghcr.io/barkeep-dev/barkeep:v0.2.0
        command: [/barkeep]
        args: [hub, "--health-address=:8081", "--metrics-address=:8443"]
        env:
        - name: POD_NAME
          valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}
        - name: POD_NAMESPACE
          valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}
        ports:
        - {name: health, containerPort: 8081}
        - {name: metrics, containerPort: 8443}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 20
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
        resources:
          requests: {cpu: 100m, memory: 128Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
