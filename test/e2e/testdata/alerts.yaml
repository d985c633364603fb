# Cases for `promtool test rules`. rules.yaml is the spec of the shipped PrometheusRule.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: a change of leader is no outage
  interval: 1m
  input_series:
  - {series: 'barkeep_bars{pod="a"}', values: 2x5 stale}
  - {series: 'barkeep_bars{pod="b"}', values: _x8 2x10 stale}
  alert_rule_test:
  - {alertname: BarkeepHubDown, eval_time: 15m}
  - alertname: BarkeepHubDown
    eval_time: 30m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: 'No hub controller reports, so no other Barkeep alert can fire.'
        description: 'Run: kubectl get pods --namespace barkeep-system'
- name: a short failure passes
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_clusters_failed{namespace="shop",bar_namespace="shop",bar="web"}', values: 2x20}
  - {series: 'barkeep_bar_clusters_failed{namespace="shop",bar_namespace="shop",bar="blip"}', values: 1x5 0x15}
  alert_rule_test:
  - {alertname: BarkeepBarFailing, eval_time: 9m}
  - alertname: BarkeepBarFailing
    eval_time: 11m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: warning}
      exp_annotations:
        summary: 'Bar shop/web is non-compliant on 2 of its clusters.'
        description: 'Run: barkeep status web --namespace shop'
- name: a change of leader does not reset the wait
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_stalled{namespace="shop",bar_namespace="shop",bar="web",pod="a"}', values: 1x2 stale}
  - {series: 'barkeep_bar_stalled{namespace="shop",bar_namespace="shop",bar="web",pod="b"}', values: _x3 1x10}
  - {series: 'barkeep_bar_stalled{namespace="shop",bar_namespace="shop",bar="fine"}', values: 0x10}
  alert_rule_test:
  - {alertname: BarkeepBarStalled, eval_time: 4m}
  - alertname: BarkeepBarStalled
    eval_time: 6m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: warning}
      exp_annotations:
        summary: 'Bar shop/web is stalled and needs a person.'
        description: 'Run: barkeep status web --namespace shop'
- name: one that moves, is suspended or is stalled is not stuck
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="web",state="Progressing"}', values: 1x60}
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="moving",state="Progressing"}', values: 1x60}
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="suspended",state="Progressing"}', values: 1x60}
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="stalled",state="Progressing"}', values: 1x60}
  - {series: 'barkeep_bar_clusters_updated{namespace="shop",bar_namespace="shop",bar="web"}', values: 3x60}
  - {series: 'barkeep_bar_clusters_updated{namespace="shop",bar_namespace="shop",bar="moving"}', values: 0+1x60}
  - {series: 'barkeep_bar_ready{namespace="shop",bar_namespace="shop",bar="suspended",reason="Suspended"}', values: 0x60}
  - {series: 'barkeep_bar_stalled{namespace="shop",bar_namespace="shop",bar="stalled"}', values: 1x60}
  alert_rule_test:
  - {alertname: BarkeepRolloutStuck, eval_time: 29m}
  - alertname: BarkeepRolloutStuck
    eval_time: 31m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: warning}
      exp_annotations:
        summary: 'The rollout of Bar shop/web has stopped moving.'
        description: 'Run: barkeep status web --namespace shop'
- name: a resend that moves is not stuck, and a rollback that does not is
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="web",state="RollingBack"}', values: 1x60}
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="resent",state="Progressing"}', values: 1x60}
  - {series: 'barkeep_bar_resend{namespace="shop",bar_namespace="shop",bar="resent"}', values: 2x60}
  - {series: 'barkeep_bar_clusters_ready{namespace="shop",bar_namespace="shop",bar="resent"}', values: 0+1x60}
  alert_rule_test:
  - alertname: BarkeepRolloutStuck
    eval_time: 31m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: warning}
      exp_annotations:
        summary: 'The rollout of Bar shop/web has stopped moving.'
        description: 'Run: barkeep status web --namespace shop'
- name: a passing error of the hub's is no alert
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_ready{namespace="shop",bar_namespace="shop",bar="web",reason="HubError"}', values: 0x20}
  - {series: 'barkeep_bar_ready{namespace="shop",bar_namespace="shop",bar="blip",reason="HubError"}', values: 0x3 stale}
  alert_rule_test:
  - alertname: BarkeepHubError
    eval_time: 11m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: warning}
      exp_annotations:
        summary: 'The hub cannot read or write what Bar shop/web needs.'
        description: 'Run: barkeep status web --namespace shop'
- name: a soak is no wait for approval
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="web",state="AwaitingApproval"}', values: 1x250}
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="slow",state="Soaking"}', values: 1x250}
  alert_rule_test:
  - {alertname: BarkeepApprovalWaiting, eval_time: 3h}
  - alertname: BarkeepApprovalWaiting
    eval_time: 4h1m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: info}
      exp_annotations:
        summary: 'The rollout of Bar shop/web waits for approval.'
        description: 'Run: barkeep rollout approve web --namespace shop'
- name: a restart passes
  interval: 1m
  input_series:
  - {series: 'barkeep_cluster_connected{cluster="edge-7"}', values: 0x20}
  - {series: 'barkeep_cluster_connected{cluster="edge-8"}', values: 0x3 1x17}
  alert_rule_test:
  - {alertname: BarkeepAgentSilent, eval_time: 9m}
  - alertname: BarkeepAgentSilent
    eval_time: 11m
    exp_alerts:
    - exp_labels: {cluster: edge-7, severity: warning}
      exp_annotations:
        summary: 'The agent on edge-7 is not heard from.'
        description: 'Run: kubectl describe managedclusteraddon barkeep --namespace edge-7'
- name: the limit grows with the number of clusters
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_drift_repairs_total{namespace="shop",bar_namespace="shop",bar="web"}', values: 0+1x60}
  - {series: 'barkeep_bar_drift_repairs_total{namespace="shop",bar_namespace="shop",bar="wide"}', values: 0+1x60}
  - {series: 'barkeep_bar_clusters{namespace="shop",bar_namespace="shop",bar="web"}', values: 1x60}
  - {series: 'barkeep_bar_clusters{namespace="shop",bar_namespace="shop",bar="wide"}', values: 100x60}
  alert_rule_test:
  - {alertname: BarkeepDriftRecurring, eval_time: 15m}
  - alertname: BarkeepDriftRecurring
    eval_time: 40m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: info}
      exp_annotations:
        summary: 'Something keeps changing the objects of Bar shop/web.'
        description: 'Run: barkeep status web --namespace shop'
- name: only a Bar near the storage budget is pointed out
  interval: 1m
  input_series:
  - {series: 'barkeep_storage_budget_bytes{pod="a"}', values: 1000x40}
  - {series: 'barkeep_bar_stored_bytes{namespace="shop",bar_namespace="shop",bar="web"}', values: 900x40}
  - {series: 'barkeep_bar_stored_bytes{namespace="shop",bar_namespace="shop",bar="small"}', values: 700x40}
  alert_rule_test:
  - {alertname: BarkeepStorageBudgetNear, eval_time: 29m}
  - alertname: BarkeepStorageBudgetNear
    eval_time: 31m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: info}
      exp_annotations:
        summary: 'Bar shop/web takes 90% of its storage budget, and stalls past it.'
        description: 'Run: barkeep status web --namespace shop'
- name: Bars of one name stay apart where Prometheus overwrites the label namespace
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_rollout_state{namespace="barkeep-system",bar_namespace="shop",bar="web",state="Progressing"}', values: 1x60}
  - {series: 'barkeep_bar_stalled{namespace="barkeep-system",bar_namespace="blog",bar="web"}', values: 1x60}
  alert_rule_test:
  - alertname: BarkeepRolloutStuck
    eval_time: 31m
    exp_alerts:
    - exp_labels: {namespace: barkeep-system, bar_namespace: shop, bar: web, severity: warning}
      exp_annotations:
        summary: 'The rollout of Bar shop/web has stopped moving.'
        description: 'Run: barkeep status web --namespace shop'
- name: a rotation that ends or soaks is left alone
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_clusters_secret_lagging{namespace="shop",bar_namespace="shop",bar="web"}', values: 40x10 2x60}
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="web",state="Soaking"}', values: 0x70}
  - {series: 'barkeep_bar_clusters_secret_lagging{namespace="shop",bar_namespace="shop",bar="quick"}', values: 40x30 0x40}
  - {series: 'barkeep_bar_clusters_secret_lagging{namespace="shop",bar_namespace="shop",bar="careful"}', values: 40x70}
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="careful",state="Soaking"}', values: 1x70}
  alert_rule_test:
  - {alertname: BarkeepSecretLagging, eval_time: 59m}
  - alertname: BarkeepSecretLagging
    eval_time: 61m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: warning}
      exp_annotations:
        summary: 'A Secret of Bar shop/web is not current on 2 of its clusters.'
        description: 'Run: barkeep secrets --namespace shop'
- name: clusters that await a window or are pinned raise nothing
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="night",state="AwaitingWindow"}', values: 1x70}
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="night",state="Progressing"}', values: 0x70}
  - {series: 'barkeep_bar_clusters_updated{namespace="shop",bar_namespace="shop",bar="night"}', values: 0x70}
  - {series: 'barkeep_bar_clusters_secret_lagging{namespace="shop",bar_namespace="shop",bar="night"}', values: 400x70}
  - {series: 'barkeep_bar_clusters_secret_held{namespace="shop",bar_namespace="shop",bar="night"}', values: 212x70}
  - {series: 'barkeep_bar_clusters_secret_lagging{namespace="shop",bar_namespace="shop",bar="pinned"}', values: 2x70}
  - {series: 'barkeep_bar_clusters_secret_held{namespace="shop",bar_namespace="shop",bar="pinned"}', values: 2x70}
  - {series: 'barkeep_bar_clusters_secret_lagging{namespace="shop",bar_namespace="shop",bar="web"}', values: 3x70}
  - {series: 'barkeep_bar_clusters_secret_held{namespace="shop",bar_namespace="shop",bar="web"}', values: 2x70}
  alert_rule_test:
  - {alertname: BarkeepRolloutStuck, eval_time: 65m}
  - {alertname: BarkeepApprovalWaiting, eval_time: 65m}
  - alertname: BarkeepSecretLagging
    eval_time: 65m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: warning}
      exp_annotations:
        summary: 'A Secret of Bar shop/web is not current on 1 of its clusters.'
        description: 'Run: barkeep secrets --namespace shop'
- name: a check with no data is flagged, and one that is measuring is not
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_ready{namespace="shop",bar_namespace="shop",bar="web",reason="CheckInconclusive"}', values: 0x60}
  - {series: 'barkeep_bar_ready{namespace="shop",bar_namespace="shop",bar="fine",reason="Checking"}', values: 0x60}
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="fine",state="Checking"}', values: 1x70}
  - {series: 'barkeep_bar_clusters_secret_lagging{namespace="shop",bar_namespace="shop",bar="fine"}', values: 1x70}
  alert_rule_test:
  - {alertname: BarkeepCheckInconclusive, eval_time: 2m}
  - {alertname: BarkeepRolloutStuck, eval_time: 50m}
  - {alertname: BarkeepSecretLagging, eval_time: 65m}
  - alertname: BarkeepCheckInconclusive
    eval_time: 4m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: warning}
      exp_annotations:
        summary: 'A check of Bar shop/web has no data, and the rollout halts if that lasts.'
        description: 'Run: barkeep status web --namespace shop'
- name: a wait for another Bar is told of only if it stands still
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_clusters_awaiting_dependency{namespace="shop",bar_namespace="shop",bar="web"}', values: 2x250}
  - {series: 'barkeep_bar_clusters_awaiting_dependency{namespace="shop",bar_namespace="shop",bar="moving"}', values: 900-1x250}
  - {series: 'barkeep_bar_rollout_state{namespace="shop",bar_namespace="shop",bar="web",state="AwaitingDependency"}', values: 1x250}
  alert_rule_test:
  - {alertname: BarkeepDependencyWaiting, eval_time: 3h}
  - {alertname: BarkeepRolloutStuck, eval_time: 3h}
  - alertname: BarkeepDependencyWaiting
    eval_time: 245m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: info}
      exp_annotations:
        summary: 'Bar shop/web waits for another Bar on 2 of its clusters.'
        description: 'Run: barkeep status web --namespace shop'
- name: replicas that stay short are flagged, and a failover or a surplus is not
  interval: 1m
  input_series:
  - {series: 'barkeep_bar_replicas{namespace="shop",bar_namespace="shop",bar="web"}', values: 12x30}
  - {series: 'barkeep_bar_replicas_ready{namespace="shop",bar_namespace="shop",bar="web"}', values: 8x5 9x25}
  - {series: 'barkeep_bar_replicas{namespace="shop",bar_namespace="shop",bar="moved"}', values: 12x30}
  - {series: 'barkeep_bar_replicas_ready{namespace="shop",bar_namespace="shop",bar="moved"}', values: 8x4 12x5 16x20}
  - {series: 'barkeep_bar_replicas{namespace="shop",bar_namespace="shop",bar="uncounted"}', values: 12x30}
  alert_rule_test:
  - {alertname: BarkeepReplicasShort, eval_time: 14m}
  - alertname: BarkeepReplicasShort
    eval_time: 20m
    exp_alerts:
    - exp_labels: {namespace: shop, bar_namespace: shop, bar: web, severity: warning}
      exp_annotations:
        summary: 'Bar shop/web is short of 3 of its replicas.'
        description: 'Run: barkeep status web --namespace shop'
