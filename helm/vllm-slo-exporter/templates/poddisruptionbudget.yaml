{{- if gt (int .Values.replicaCount) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "vllm-slo-exporter.metadata" (dict "root" .) }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "vllm-slo-exporter.selectorLabels" . | nindent 6 }}
{{- end }}
