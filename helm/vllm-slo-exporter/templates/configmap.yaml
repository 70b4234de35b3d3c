apiVersion: v1
kind: ConfigMap
{{ include "vllm-slo-exporter.metadata" (dict "root" .) }}
data:
  {{- $config := deepCopy (default dict .Values.config) }}
  {{- range $name, $content := .Values.sloFiles }}
  {{- $file := printf "slos-%s" $name }}
  {{- $_ := set $config "slo_files" (append (concat list (default list $config.slo_files)) $file) }}
  {{ $file }}: {{ ternary $content (toYaml $content) (kindIs "string" $content) | toJson }}
  {{- end }}
  config.yaml: |
    {{- toYaml $config | nindent 4 }}
