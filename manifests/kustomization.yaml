apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- crds/barkeep.dev_baragents.yaml
- crds/barkeep.dev_bargrants.yaml
- crds/barkeep.dev_bars.yaml
- crds/barkeep.dev_barworks.yaml
- crds/barkeep.dev_logrequests.yaml
- crds/barkeep.dev_podlogrequests.yaml
- hub/namespace.yaml
- hub/rbac.yaml
- hub/agent-role.yaml
- hub/user-roles.yaml
- hub/protection.yaml
- hub/deployment.yaml
- hub/disruption-budget.yaml
- addon/addon.yaml
