{{- if .Values.rbac.create }}
{{- /* These may lie outside the release's namespace, so their name holds it. */}}
{{- $name := printf "%s:%s" .Release.Namespace (include "vllm-slo-exporter.fullname" .) }}
{{- range include "vllm-slo-exporter.watchedNamespaces" . | splitList " " | compact }}
{{- $kind := eq . "*" | ternary "ClusterRole" "Role" }}
{{- $metadata := include "vllm-slo-exporter.metadata" (dict "root" $ "name" $name "namespace" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "vllm-slo-exporter.serviceAccountName" $ | quote }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
