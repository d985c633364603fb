# Where the hub controller keeps a Policy for each Bar. A Policy runs with every right on its clusters,
# so these are in no tenant's namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: barkeep-policies
