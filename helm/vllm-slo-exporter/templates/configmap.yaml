apiVersion: v1
kind: ConfigMap
{{ include "vllm-slo-exporter.metadata" (dict "root" .) }}
data:
  config.yaml: |
    {{- default dict .Values.config | toYaml | nindent 4 }}
