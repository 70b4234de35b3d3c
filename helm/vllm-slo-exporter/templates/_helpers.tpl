{{- define "vllm-slo-exporter.name" -}}
{{ default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* At most 52 characters: a StatefulSet adds 11 to its name to make a label value. */}}
{{- define "vllm-slo-exporter.fullname" -}}
{{- $name := include "vllm-slo-exporter.name" . -}}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{ default $joined .Values.fullnameOverride | replace "." "-" | trunc 52 | trimSuffix "-" }}
{{- end }}

{{/* Immutable fields use these, so they must never hold a version. */}}
{{- define "vllm-slo-exporter.selectorLabels" -}}
app.kubernetes.io/name: {{ include "vllm-slo-exporter.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "vllm-slo-exporter.labels" -}}
{{ include "vllm-slo-exporter.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* An object's metadata. Takes `root`, and optionally `name`, `namespace`, `labels` and `annotations`. */}}
{{- define "vllm-slo-exporter.metadata" -}}
metadata:
  name: {{ default (include "vllm-slo-exporter.fullname" .root) .name | quote }}
  {{- if ne (toString .namespace) "*" }}
  namespace: {{ default .root.Release.Namespace .namespace | quote }}
  {{- end }}
  labels:
    {{- merge (include "vllm-slo-exporter.labels" .root | fromYaml) (default dict .labels) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "vllm-slo-exporter.serviceAccountName" -}}
{{- $fallback := .Values.serviceAccount.create | default false | ternary (include "vllm-slo-exporter.fullname" .) "default" -}}
{{ default $fallback .Values.serviceAccount.name }}
{{- end }}

{{/* The Service that takes spans. Takes `root` and `replica`. */}}
{{- define "vllm-slo-exporter.otlpService" -}}
{{ include "vllm-slo-exporter.fullname" .root }}-otlp{{ if .replica }}-{{ .replica }}{{ end }}
{{- end }}

{{- define "vllm-slo-exporter.image" -}}
{{- if .Values.image.digest -}}
{{ .Values.image.repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ .Values.image.repository }}:{{ default .Chart.AppVersion .Values.image.tag }}
{{- end }}
{{- end }}

{{/* The namespaces whose pods the configuration reads, between spaces; "*" alone stands for all. */}}
{{- define "vllm-slo-exporter.watchedNamespaces" -}}
{{- $namespaces := list -}}
{{- range dig "discovery" "kubernetes" list (default dict .Values.config) -}}
{{- $namespaces = concat $namespaces (default (list $.Release.Namespace) .namespaces) -}}
{{- end -}}
{{ has "*" $namespaces | ternary "*" ($namespaces | uniq | sortAlpha | join " ") }}
{{- end }}

{{/* The kubelet has no password or client certificate, so behind those it only connects. */}}
{{- define "vllm-slo-exporter.probe" -}}
{{- if .root.Values.webConfigSecret -}}
tcpSocket: {port: http}
{{- else -}}
httpGet: {path: {{ .path }}, port: http}
{{- end }}
timeoutSeconds: 5
{{- end }}
