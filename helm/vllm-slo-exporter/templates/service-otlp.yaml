{{- /* One Service over two replicas would give each only half of the spans. */ -}}
{{- if (.Values.otlp).enabled }}
{{- $name := include "vllm-slo-exporter.fullname" . }}
{{- range $replica := until (int .Values.replicaCount) }}
---
apiVersion: v1
kind: Service
{{ include "vllm-slo-exporter.metadata" (dict "root" $ "name" (include "vllm-slo-exporter.otlpService" (dict "root" $ "replica" $replica))) }}
spec:
  selector:
    {{- include "vllm-slo-exporter.selectorLabels" $ | nindent 4 }}
    statefulset.kubernetes.io/pod-name: {{ printf "%s-%d" $name $replica | quote }}
  ports:
    - name: otlp
      port: {{ default 4317 $.Values.otlp.port }}
      targetPort: otlp
{{- end }}
{{- end }}
