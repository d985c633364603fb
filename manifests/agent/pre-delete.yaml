# OCM runs this when the addon is deleted, and waits for it with no time limit. It has no TTL,
# which could hide its success.
apiVersion: batch/v1
kind: Job
metadata:
  name: barkeep-pre-delete
  namespace: open-cluster-management-agent-addon
  annotations:
    addon.open-cluster-management.io/addon-pre-delete: ""
spec:
  backoffLimit: 20
  template:
    metadata:
      labels:
        app.kubernetes.io/name: barkeep-pre-delete
    spec:
      serviceAccountName: barkeep-agent
      # The klusterlet copies this one into the namespace, if it has one.
      imagePullSecrets:
      - name: open-cluster-management-image-pull-credentials
      restartPolicy: OnFailure
      # An AddOnDeploymentConfig's tolerations do not reach a Job, and one that cannot be scheduled
      # blocks the removal.
      tolerations:
      - {operator: Exists, effect: NoSchedule}
      - {operator: Exists, effect: NoExecute, tolerationSeconds: 300}
      # They also let it onto nodes that are down, which look the emptiest. The agent's is known to work.
      affinity:
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: barkeep-agent
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: pre-delete
        # Nor do its registries reach a Job, so the agent gives the pod its own image. The variable
        # names a mirror that works with no agent.
        image: "{{HOOK_IMAGE_PREFIX}}ghcr.io/barkeep-dev/barkeep:v0.2.0"
        command: [/barkeep]
        args: [agent, pre-delete]
        # The AddOnTemplate adds CLUSTER_WIDE and HOOK_IMAGE_PREFIX to these.
        env:
        - name: POD_NAMESPACE
          valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
        resources:
          requests: {cpu: 10m, memory: 32Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
