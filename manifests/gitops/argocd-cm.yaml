# Teaches Argo CD the health of a Bar. It is a patch, so do not apply it:
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file argocd-cm.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.barkeep.dev_Bar: |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready = conditions.Ready
    if ready == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "the hub has not reported on the latest edit yet"}
    end

    -- These have no deadline. Checking and CheckInconclusive end by themselves, so they are Progressing.
    local waits = {AwaitingApproval = true, AwaitingWindow = true, AwaitingDependency = true, Suspended = true, StageIdle = true}
    local health = "Progressing"
    if conditions.Stalled ~= nil or ready.reason == "ClustersFailing" or ready.reason == "RollingBack" then
      health = "Degraded"
    elseif waits[ready.reason] then
      health = "Suspended"
    elseif ready.status == "True" then
      health = "Healthy"
    elseif ready.status == "Unknown" then
      health = "Unknown"
    end
    local message = ready.message
    for _, notice in ipairs(status.notices or {}) do
      message = message .. "; " .. notice.reason .. ": " .. notice.message
    end
    return {status = health, message = message}
