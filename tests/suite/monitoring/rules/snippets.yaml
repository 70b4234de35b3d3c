# What each `<<name>>` in alerts.yaml stands for. A rule file cannot share a part of a string by itself.
replicas: >-
  instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
  controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index

# Prometheus 2 takes the name of a YAML alias for the expression itself, so no alias can share this.
unobserved: |-
  max without (<<replicas>>, state) (
    vllm_slo_pool_state{state="unknown"}
  )
  unless
  max without (<<replicas>>, state) (
    vllm_slo_pool_state{state!="unknown"}
  )
  unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1

scope: |-
  {{ $scope := printf "cluster=%q,job=%q,namespace=%q" $labels.cluster $labels.job $labels.namespace -}}
  {{ $pool := printf "%s,pool=%q" $scope $labels.pool -}}

# Sets $exporter to external_url, or else to the address that Prometheus scrapes.
exporter: |-
  {{ $lately := "10m" -}}
  <<address>>
exporter of the last day: |-
  {{ $lately := "1d" -}}
  <<address>>
# `cluster` may be a pool's label, which the exporter's own series lack.
address: |-
  {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
  {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
    {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
  {{ end -}}

# Opens two blocks. An SLO is the alert's own if it has the same labels, so that one team is not told of
# another's. Availability sorts first.
each own SLO: |-
  {{- range $each := printf "count without (<<replicas>>) (last_over_time(vllm_slo_alert_active{%s,severity=%q}[5m]) == 1)" $pool $labels.severity | query | sortByLabel "slo" | sortByLabel "indicator" }}
  {{- $is_own := true }}
  {{- range $name, $value := $labels }}{{ if ne $value (index $each.Labels $name) }}{{ $is_own = false }}{{ end }}{{ end }}
  {{- range $name, $value := $each.Labels }}{{ if not (or (eq $name "slo" "indicator") (index $labels $name)) }}{{ $is_own = false }}{{ end }}{{ end }}
  {{- if $is_own }}

# Each of these sets $story to the labels that tell it, if there are any.
story of the alert: |-
  <<scope>>
  {{ $story := false }}
  <<each own SLO>>
    {{- range printf "topk(1, vllm_slo_alert_info{%[1]s,slo=%[2]q} or on () last_over_time(vllm_slo_alert_info{%[1]s,slo=%[2]q}[5m]))" $pool $each.Labels.slo | query }}
      {{- $story = or $story .Labels }}
    {{- end }}
  {{- end }}{{ end -}}
story of the target: |-
  <<scope>>
  {{ $target := printf "%s,target=%q" $scope $labels.target }}{{ $story := false -}}
  {{ range printf "vllm_slo_target_trouble_info{%s,pool=%q}" $target $labels.pool | query }}{{ $story = .Labels }}{{ end -}}
story of the pool: |-
  <<scope>>
  {{ $story := false -}}
  {{ range printf "vllm_slo_target_trouble_info{%s}" $pool | query | sortByLabel "target" }}{{ $story = or $story .Labels }}{{ end -}}

summary of the alert: |-
  {{ with $story }}{{ .summary }}{{ else }}{{ $labels.pool }} {{ if eq $labels.severity "undecided" }}may be{{ else }}is{{ end }} spending its error budget too fast.{{ end }}

where, since, what to do: |-
  Where: {{ with $labels.pool }}pool {{ . }}{{ else }}in no pool{{ end }}{{ with $labels.cluster }}, cluster {{ . }}{{ end }}
  {{- with $story }}{{ with .server }}, server {{ . }}{{ end }}{{ with .since }}
  Since: {{ . }}{{ end }}{{ end }}
  What to do: {{ with $story }}{{ .advice }}{{ else }}Open the status page, and follow the runbook.{{ end }}
