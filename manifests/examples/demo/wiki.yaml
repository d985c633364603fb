# A whole application with a Secret: a database, and a site that starts once that is healthy.
# The password is only in the hub's Secret wiki-db, which `make demo` makes. docs/secrets.md has the commands.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  name: wiki
spec:
  clusterSelector: {}
  resources:
  - apiVersion: v1
    kind: Service
    metadata:
      name: wiki-db
      annotations: {barkeep.dev/step: "-1"}
    spec:
      selector: {app: wiki-db}
      ports: [{name: postgres, port: 5432}]
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: wiki-db
      annotations: {barkeep.dev/step: "-1"}
    spec:
      serviceName: wiki-db
      selector:
        matchLabels: {app: wiki-db}
      template:
        metadata:
          labels: {app: wiki-db}
        spec:
          containers:
          - name: postgres
            image: postgres:17
            ports: [{name: postgres, containerPort: 5432}]
            env:
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: wiki-db, key: password}
            volumeMounts: [{name: data, mountPath: /var/lib/postgresql/data, subPath: data}]
      volumeClaimTemplates:
      - metadata: {name: data}
        spec:
          accessModes: [ReadWriteOnce]
          resources:
            requests: {storage: 1Gi}
  - apiVersion: v1
    kind: Service
    metadata: {name: wiki}
    spec:
      selector: {app: wiki}
      ports: [{port: 80, targetPort: http}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: wiki}
    spec:
      selector:
        matchLabels: {app: wiki}
      template:
        metadata:
          labels: {app: wiki}
        spec:
          containers:
          - name: wiki
            image: nginx:1.27
            ports: [{name: http, containerPort: 80}]
            env:
            - {name: DATABASE_HOST, value: wiki-db}
            - name: DATABASE_PASSWORD
              valueFrom:
                secretKeyRef: {name: wiki-db, key: password}
