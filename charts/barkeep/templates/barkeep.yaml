{{- /* Fills the values into the objects of manifests.yaml, which `make generate` writes. */}}
{{- $shipped := .Files.Get "manifests.yaml" | fromYaml }}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- with .Values.image.digest }}{{ $image = printf "%s@%s" $image . }}{{ end }}
{{- $pods := dict "shipped" $shipped.image "image" $image "secrets" .Values.imagePullSecrets }}
{{- $template := "" }}
{{- if not (kindIs "bool" .Values.allowClusterWide) }}{{ include "barkeep.refuseToGuess" . }}{{ end }}

{{- /* An upgrade with --reuse-values from a release without the dashboard has no such key. */}}
{{- $dashboard := .Values.dashboard | default dict }}
{{- $objects := $shipped.objects }}
{{- range $option, $on := dict "dashboard" $dashboard.enabled "tenant-logs" .Values.tenantLogs "governance" .Values.governance }}
  {{- if $on }}{{ $objects = concat $objects (get $shipped.options $option) }}{{ end }}
{{- end }}

{{- range $object := $objects }}
  {{- if eq .kind "Deployment" }}
    {{- include "barkeep.pod" (list .spec.template.spec $pods) }}
    {{- if eq .metadata.name "barkeep-dashboard" }}
      {{- include "barkeep.workload" (list .spec.template.spec $dashboard) }}
    {{- else }}
      {{- include "barkeep.controller" (list .spec $.Values) }}
    {{- end }}
  {{- else if eq .kind "AddOnTemplate" }}
    {{- range .spec.agentSpec.workload.manifests }}
      {{- with dig "spec" "template" "spec" nil . }}{{ include "barkeep.pod" (list . $pods) }}{{ end }}
    {{- end }}
    {{- if $.Values.allowClusterWide }}
      {{- include "barkeep.clusterWide" (list .spec.agentSpec.workload $shipped.clusterWide) }}
    {{- end }}
    {{- /* As `barkeep install` names it. OCM paces and tracks an upgrade by this name. */}}
    {{- $template = printf "%s-%s" .metadata.name (toJson .spec | sha256sum | trunc 8) }}
    {{- $_ := set .metadata "name" $template }}
  {{- else if eq .kind "ClusterManagementAddOn" }}
    {{- include "barkeep.addon" (list .spec $template $.Values.addon) }}
  {{- end }}

  {{- /*
    Helm deletes in no safe order: the Bars would go with their CRD, and an addon without its
    template can never be removed. So it leaves what Flux is told to, and `barkeep uninstall` removes that.
  */}}
  {{- if dig "metadata" "annotations" "kustomize.toolkit.fluxcd.io/prune" "" . }}
    {{- $_ := set .metadata "annotations" (merge (dict "helm.sh/resource-policy" "keep") (.metadata.annotations | default dict)) }}
  {{- end }}

  {{- if not (and (eq .kind "Namespace") (eq .metadata.name $.Release.Namespace)) }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}
