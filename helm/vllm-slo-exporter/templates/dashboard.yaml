{{- if .Values.dashboard.enabled }}
{{- $name := printf "%s-dashboard" (include "vllm-slo-exporter.fullname" .) }}
apiVersion: v1
kind: ConfigMap
{{ include "vllm-slo-exporter.metadata" (pick .Values.dashboard "namespace" "labels" "annotations" | merge (dict "root" . "name" $name)) }}
data:
  vllm-slo-exporter.json: |
    {{- .Files.Get "files/dashboard.json" | required "files/dashboard.json must link to monitoring/dashboard.json" | trimSuffix "\n" | nindent 4 }}
{{- end }}
