{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "vllm-slo-exporter.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) }}
spec:
  groups:
    {{- (.Files.Get "files/alerts.yaml" | fromYaml).groups | required "files/alerts.yaml must link to monitoring/alerts.yaml" | toYaml | nindent 4 }}
{{- end }}
