# The annotation barkeep.dev/uninstalling must stay out of this manifest: OCM would set it back
# in the middle of an uninstall.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: barkeep-agent
  namespace: open-cluster-management-agent-addon
  labels:
    app.kubernetes.io/name: barkeep-agent
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: barkeep-agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: barkeep-agent
    spec:
      serviceAccountName: barkeep-agent
      # The klusterlet copies this one into the namespace, if it has one.
      imagePullSecrets:
      - name: open-cluster-management-image-pull-credentials
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: agent
        image: ghcr.io/barkeep-dev/barkeep:v0.2.0
        command: [/barkeep]
        args:
        - agent
        - "--cluster-name={{CLUSTER_NAME}}"
        - "--hub-kubeconfig={{HUB_KUBECONFIG}}"
        - "--log-level={{LOG_LEVEL}}"
        - "--allow-namespace={{ALLOW_NAMESPACES}}"
        - "--pod-logs={{POD_LOGS}}"
        - "--health-address=:8081"
        - "--metrics-address=:8443"
        # The AddOnTemplate adds the variables that came after release 0.1 to these.
        env:
        - name: POD_NAMESPACE
          valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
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
          requests: {cpu: 20m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
