{{- if .Values.serviceMonitor.enabled }}
{{- $endpoint := pick .Values.serviceMonitor "interval" "scrapeTimeout" | merge (dict "port" "http") }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "vllm-slo-exporter.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels:
      {{- include "vllm-slo-exporter.selectorLabels" . | nindent 6 }}
  endpoints:
    {{- mergeOverwrite $endpoint (default dict .Values.serviceMonitor.endpoint) | list | toYaml | nindent 4 }}
{{- end }}
