# The hosted dashboard. It reads the fleet once for everyone, and shows each person their part.
# It can change nothing and impersonate nobody: what a person does goes out with their own token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: barkeep-dashboard
  namespace: barkeep-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: barkeep-dashboard
rules:
- apiGroups: [barkeep.dev]
  resources: [bars, barworks]
  verbs: [list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [list, watch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [managedclusters, managedclustersets, managedclustersetbindings, placements, placementdecisions]
  verbs: [list, watch]
- apiGroups: [addon.open-cluster-management.io]
  resources: [managedclusteraddons]
  resourceNames: [barkeep]
  verbs: [list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [barkeep-heartbeat]
  verbs: [list, watch]
# To tell which clusters the hub is holding a change back from.
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [list]
- apiGroups: [barkeep.dev]
  resources: [baragents]
  verbs: [list]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: barkeep-dashboard
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: barkeep-dashboard}
subjects:
- {kind: ServiceAccount, name: barkeep-dashboard, namespace: barkeep-system}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: barkeep-dashboard
  namespace: barkeep-system
  labels:
    app.kubernetes.io/name: barkeep-dashboard
spec:
  # Sessions are in its memory, so a second replica would not know the first one's.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: barkeep-dashboard
  template:
    metadata:
      labels:
        app.kubernetes.io/name: barkeep-dashboard
    spec:
      serviceAccountName: barkeep-dashboard
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: dashboard
        image: ghcr.io/barkeep-dev/barkeep:v0.2.0
        command: [/barkeep]
        args: [dashboard-server, "--address=:8080", "--health-address=:8081", --oidc-dir=/etc/barkeep/oidc, --tls-dir=/etc/barkeep/tls]
        ports:
        - {name: web, containerPort: 8080}
        - {name: health, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 20
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
        resources:
          requests: {cpu: 50m, memory: 128Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: oidc, mountPath: /etc/barkeep/oidc, readOnly: true}
        - {name: tls, mountPath: /etc/barkeep/tls, readOnly: true}
      volumes:
      - name: oidc
        secret: {secretName: barkeep-dashboard-oidc, optional: true}
      - name: tls
        secret: {secretName: barkeep-dashboard-tls, optional: true}
---
apiVersion: v1
kind: Service
metadata:
  name: barkeep-dashboard
  namespace: barkeep-system
  labels:
    app.kubernetes.io/name: barkeep-dashboard
spec:
  selector:
    app.kubernetes.io/name: barkeep-dashboard
  ports:
  - {name: web, port: 8080, targetPort: web}
