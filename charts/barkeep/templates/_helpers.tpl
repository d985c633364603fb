{{/* Each of these changes the first item of its list in place, and prints nothing. */}}

{{- define "barkeep.pod" }}
  {{- $pod := index . 0 }}{{ $with := index . 1 }}
  {{- range $pod.containers }}
    {{- $_ := set . "image" (replace $with.shipped $with.image .image) }}
  {{- end }}
  {{- with $with.secrets }}
    {{- $_ := set $pod "imagePullSecrets" (concat ($pod.imagePullSecrets | default list) . | uniq) }}
  {{- end }}
{{- end }}

{{- define "barkeep.workload" }}
  {{- $pod := index . 0 }}{{ $values := index . 1 }}{{ $container := first $pod.containers }}
  {{- $_ := set $container "args" (concat $container.args ($values.extraArgs | default list)) }}
  {{- with $values.resources }}{{ $_ := set $container "resources" . }}{{ end }}
  {{- range $field := list "nodeSelector" "tolerations" "priorityClassName" }}
    {{- with get $values $field }}{{ $_ := set $pod $field . }}{{ end }}
  {{- end }}
{{- end }}

{{- define "barkeep.controller" }}
  {{- $spec := index . 0 }}{{ $values := index . 1 }}
  {{- $pod := $spec.template.spec }}{{ $container := first $pod.containers }}
  {{- $_ := set $spec "replicas" $values.replicas }}
  {{- if $values.governance }}{{ $_ := set $container "args" (append $container.args "--governance") }}{{ end }}
  {{- with $values.affinity }}{{ $_ := set $pod "affinity" (merge (deepCopy .) $pod.affinity) }}{{ end }}
  {{- include "barkeep.workload" (list $pod $values) }}
{{- end }}

{{- define "barkeep.addon" }}
  {{- $spec := index . 0 }}{{ $template := index . 1 }}{{ $addon := index . 2 }}
  {{- range $spec.supportedConfigs }}
    {{- if eq .resource "addontemplates" }}
      {{- $_ := set . "defaultConfig" (dict "name" $template) }}
    {{- else if $addon.deploymentConfig }}
      {{- $_ := set . "defaultConfig" $addon.deploymentConfig }}
    {{- end }}
  {{- end }}
  {{- with $addon.placements }}
    {{- $_ := set $spec "installStrategy" (dict "type" "Placements" "placements" .) }}
  {{- end }}
{{- end }}

{{- define "barkeep.clusterWide" }}
  {{- $workload := index . 0 }}
  {{- range $workload.manifests }}
    {{- range dig "spec" "template" "spec" "containers" list . }}
      {{- $_ := set . "env" (append .env (dict "name" "CLUSTER_WIDE_ALLOWED" "value" "true")) }}
    {{- end }}
  {{- end }}
  {{- $_ := set $workload "manifests" (concat (index . 1) $workload.manifests) }}
{{- end }}

{{/* This one fails if the hub allows cluster-wide grants, so that no upgrade ends them by omission. */}}
{{- define "barkeep.refuseToGuess" }}
  {{- $api := "addon.open-cluster-management.io/v1alpha1" }}
  {{- range dig "spec" "supportedConfigs" list (lookup $api "ClusterManagementAddOn" "" "barkeep") }}
    {{- if and (eq .resource "addontemplates") .defaultConfig }}
      {{- if lookup $api "AddOnTemplate" "" .defaultConfig.name | toJson | contains "CLUSTER_WIDE_ALLOWED" }}
        {{- fail "this hub allows cluster-wide grants: set allowClusterWide to true to keep that, or to false to end it" }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
