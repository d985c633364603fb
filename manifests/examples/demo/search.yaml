# Six replicas in all, divided among the clusters. The others make up for one that falls silent.
# The waits are short, so that they can be watched. Silence still takes three heartbeats to show.
apiVersion: barkeep.dev/v1alpha1
kind: Bar
metadata:
  name: search
spec:
  image: nginx:1.27
  clusterSelector: {}
  replicas: 6
  spread:
    failoverAfter: 10s
    failbackAfter: 20s
