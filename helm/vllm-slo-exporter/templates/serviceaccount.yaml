{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
{{ include "vllm-slo-exporter.metadata" (dict "root" . "name" (include "vllm-slo-exporter.serviceAccountName" .) "annotations" .Values.serviceAccount.annotations) }}
automountServiceAccountToken: false
{{- end }}
