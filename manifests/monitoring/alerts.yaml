# bar_namespace says which Bar is meant. An alert keeps the label namespace too, for routes that match on it.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: barkeep
spec:
  groups:
  - name: barkeep
    rules:
    - alert: BarkeepHubDown
      expr: absent(barkeep_bars)
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: 'No hub controller reports, so no other Barkeep alert can fire.'
        description: 'Run: kubectl get pods --namespace barkeep-system'
    - alert: BarkeepBarFailing
      expr: max by (namespace, bar_namespace, bar) (barkeep_bar_clusters_failed) > 0
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: 'Bar {{ $labels.bar_namespace }}/{{ $labels.bar }} is non-compliant on {{ $value }} of its clusters.'
        description: 'Run: barkeep status {{ $labels.bar }} --namespace {{ $labels.bar_namespace }}'
    - alert: BarkeepBarStalled
      expr: max by (namespace, bar_namespace, bar) (barkeep_bar_stalled) == 1
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: 'Bar {{ $labels.bar_namespace }}/{{ $labels.bar }} is stalled and needs a person.'
        description: 'Run: barkeep status {{ $labels.bar }} --namespace {{ $labels.bar_namespace }}'
    - alert: BarkeepHubError
      expr: count by (namespace, bar_namespace, bar) (barkeep_bar_ready{reason="HubError"}) > 0
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: 'The hub cannot read or write what Bar {{ $labels.bar_namespace }}/{{ $labels.bar }} needs.'
        description: 'Run: barkeep status {{ $labels.bar }} --namespace {{ $labels.bar_namespace }}'
    - alert: BarkeepRolloutStuck
      expr: |-
        max by (namespace, bar_namespace, bar) (barkeep_bar_rollout_state{state=~"Progressing|RollingBack"}) == 1
        unless on (bar_namespace, bar) (barkeep_bar_stalled == 1 or barkeep_bar_ready{reason=~"Suspended|NoTargets|HubError"})
        unless on (bar_namespace, bar) changes(barkeep_bar_clusters_updated[15m]) > 0
        unless on (bar_namespace, bar) (barkeep_bar_resend > 0 and changes(barkeep_bar_clusters_ready[15m]) > 0)
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: 'The rollout of Bar {{ $labels.bar_namespace }}/{{ $labels.bar }} has stopped moving.'
        description: 'Run: barkeep status {{ $labels.bar }} --namespace {{ $labels.bar_namespace }}'
    - alert: BarkeepApprovalWaiting
      expr: max by (namespace, bar_namespace, bar) (barkeep_bar_rollout_state{state="AwaitingApproval"}) == 1
      for: 4h
      labels: {severity: info}
      annotations:
        summary: 'The rollout of Bar {{ $labels.bar_namespace }}/{{ $labels.bar }} waits for approval.'
        description: 'Run: barkeep rollout approve {{ $labels.bar }} --namespace {{ $labels.bar_namespace }}'
    - alert: BarkeepCheckInconclusive
      expr: count by (namespace, bar_namespace, bar) (barkeep_bar_ready{reason="CheckInconclusive"}) > 0
      for: 3m
      labels: {severity: warning}
      annotations:
        summary: 'A check of Bar {{ $labels.bar_namespace }}/{{ $labels.bar }} has no data, and the rollout halts if that lasts.'
        description: 'Run: barkeep status {{ $labels.bar }} --namespace {{ $labels.bar_namespace }}'
    - alert: BarkeepDependencyWaiting
      expr: |-
        max by (namespace, bar_namespace, bar) (barkeep_bar_clusters_awaiting_dependency) > 0
        unless on (bar_namespace, bar) changes(barkeep_bar_clusters_awaiting_dependency[15m]) > 0
      for: 4h
      labels: {severity: info}
      annotations:
        summary: 'Bar {{ $labels.bar_namespace }}/{{ $labels.bar }} waits for another Bar on {{ $value }} of its clusters.'
        description: 'Run: barkeep status {{ $labels.bar }} --namespace {{ $labels.bar_namespace }}'
    - alert: BarkeepSecretLagging
      expr: |-
        max by (namespace, bar_namespace, bar) (
          barkeep_bar_clusters_secret_lagging - barkeep_bar_clusters_secret_held or barkeep_bar_clusters_secret_lagging
        ) > 0
        unless on (bar_namespace, bar) barkeep_bar_rollout_state{state=~"Soaking|Checking"} == 1
        unless on (bar_namespace, bar) barkeep_bar_rollout_state{state="AwaitingWindow"} == 1
      for: 1h
      labels: {severity: warning}
      annotations:
        summary: 'A Secret of Bar {{ $labels.bar_namespace }}/{{ $labels.bar }} is not current on {{ $value }} of its clusters.'
        description: 'Run: barkeep secrets --namespace {{ $labels.bar_namespace }}'
    - alert: BarkeepReplicasShort
      expr: max by (namespace, bar_namespace, bar) (barkeep_bar_replicas - barkeep_bar_replicas_ready) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: 'Bar {{ $labels.bar_namespace }}/{{ $labels.bar }} is short of {{ $value }} of its replicas.'
        description: 'Run: barkeep status {{ $labels.bar }} --namespace {{ $labels.bar_namespace }}'
    - alert: BarkeepAgentSilent
      expr: max by (cluster) (barkeep_cluster_connected) == 0
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: 'The agent on {{ $labels.cluster }} is not heard from.'
        description: 'Run: kubectl describe managedclusteraddon barkeep --namespace {{ $labels.cluster }}'
    - alert: BarkeepDriftRecurring
      expr: |-
        sum by (namespace, bar_namespace, bar) (increase(barkeep_bar_drift_repairs_total[30m]))
        > 5 * clamp_min(max by (namespace, bar_namespace, bar) (barkeep_bar_clusters), 1)
      for: 15m
      labels: {severity: info}
      annotations:
        summary: 'Something keeps changing the objects of Bar {{ $labels.bar_namespace }}/{{ $labels.bar }}.'
        description: 'Run: barkeep status {{ $labels.bar }} --namespace {{ $labels.bar_namespace }}'
    - alert: BarkeepStorageBudgetNear
      expr: |-
        max by (namespace, bar_namespace, bar) (barkeep_bar_stored_bytes)
        / on () group_left () (max(barkeep_storage_budget_bytes) > 0) > 0.8
      for: 30m
      labels: {severity: info}
      annotations:
        summary: 'Bar {{ $labels.bar_namespace }}/{{ $labels.bar }} takes {{ $value | humanizePercentage }} of its storage budget, and stalls past it.'
        description: 'Run: barkeep status {{ $labels.bar }} --namespace {{ $labels.bar_namespace }}'
