# Generated from tests/suite/monitoring/rules. Change it there.
#
# Alert rules for vllm-slo-exporter. They cover every pool and SLO without editing.
# docs/runbooks.md says what to do about each alert, and docs/prometheus.md how to load and route them.
#
# Each `without (instance, ...)` merges replicas of the exporter, by dropping the labels in which
# replicas differ. All other labels stay: an SLO's own, and whatever names a cluster.
#
# Words and figures are looked up in the annotations, not joined in the expressions, so that a missing or
# doubled series can cost a sentence but never an alert.
groups:
  - name: vllm-slo-budgets
    rules:
      # The exporter reaches the verdict. One replica's word is enough, except about availability
      # and probe success: a replica that is cut off sees an outage that users do not.
      # last_over_time keeps an alert from resolving and firing again while an exporter restarts.
      - alert: VllmSloBudgetBurnFast
        expr: |
          count without (slo, indicator) (
            max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="page", indicator!~"availability|probe_success"}[5m])
            ) == 1
            or
            min without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="page", indicator=~"availability|probe_success"}[5m])
            ) == 1
          )
        labels:
          severity: critical
        annotations: &burn
          summary: |-
            {{ $scope := printf "cluster=%q,job=%q,namespace=%q" $labels.cluster $labels.job $labels.namespace -}}
            {{ $pool := printf "%s,pool=%q" $scope $labels.pool -}}
            {{ $story := false }}
            {{- range $each := printf "count without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (last_over_time(vllm_slo_alert_active{%s,severity=%q}[5m]) == 1)" $pool $labels.severity | query | sortByLabel "slo" | sortByLabel "indicator" }}
            {{- $is_own := true }}
            {{- range $name, $value := $labels }}{{ if ne $value (index $each.Labels $name) }}{{ $is_own = false }}{{ end }}{{ end }}
            {{- range $name, $value := $each.Labels }}{{ if not (or (eq $name "slo" "indicator") (index $labels $name)) }}{{ $is_own = false }}{{ end }}{{ end }}
            {{- if $is_own }}
              {{- range printf "topk(1, vllm_slo_alert_info{%[1]s,slo=%[2]q} or on () last_over_time(vllm_slo_alert_info{%[1]s,slo=%[2]q}[5m]))" $pool $each.Labels.slo | query }}
                {{- $story = or $story .Labels }}
              {{- end }}
            {{- end }}{{ end -}}
            {{ with $story }}{{ .summary }}{{ else }}{{ $labels.pool }} {{ if eq $labels.severity "undecided" }}may be{{ else }}is{{ end }} spending its error budget too fast.{{ end }}
          description: |-
            {{ $scope := printf "cluster=%q,job=%q,namespace=%q" $labels.cluster $labels.job $labels.namespace -}}
            {{ $pool := printf "%s,pool=%q" $scope $labels.pool -}}
            {{ $story := false }}
            {{- range $each := printf "count without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (last_over_time(vllm_slo_alert_active{%s,severity=%q}[5m]) == 1)" $pool $labels.severity | query | sortByLabel "slo" | sortByLabel "indicator" }}
            {{- $is_own := true }}
            {{- range $name, $value := $labels }}{{ if ne $value (index $each.Labels $name) }}{{ $is_own = false }}{{ end }}{{ end }}
            {{- range $name, $value := $each.Labels }}{{ if not (or (eq $name "slo" "indicator") (index $labels $name)) }}{{ $is_own = false }}{{ end }}{{ end }}
            {{- if $is_own }}
              {{- range printf "topk(1, vllm_slo_alert_info{%[1]s,slo=%[2]q} or on () last_over_time(vllm_slo_alert_info{%[1]s,slo=%[2]q}[5m]))" $pool $each.Labels.slo | query }}
                {{- $story = or $story .Labels }}
              {{- end }}
            {{- end }}{{ end -}}
            {{ with $story }}{{ .summary }}{{ else }}{{ $labels.pool }} {{ if eq $labels.severity "undecided" }}may be{{ else }}is{{ end }} spending its error budget too fast.{{ end }}
            Where: {{ with $labels.pool }}pool {{ . }}{{ else }}in no pool{{ end }}{{ with $labels.cluster }}, cluster {{ . }}{{ end }}
            {{- with $story }}{{ with .server }}, server {{ . }}{{ end }}{{ with .since }}
            Since: {{ . }}{{ end }}{{ end }}
            What to do: {{ with $story }}{{ .advice }}{{ else }}Open the status page, and follow the runbook.{{ end }}
            {{- range $each := printf "count without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (last_over_time(vllm_slo_alert_active{%s,severity=%q}[5m]) == 1)" $pool $labels.severity | query | sortByLabel "slo" | sortByLabel "indicator" }}
            {{- $is_own := true }}
            {{- range $name, $value := $labels }}{{ if ne $value (index $each.Labels $name) }}{{ $is_own = false }}{{ end }}{{ end }}
            {{- range $name, $value := $each.Labels }}{{ if not (or (eq $name "slo" "indicator") (index $labels $name)) }}{{ $is_own = false }}{{ end }}{{ end }}
            {{- if $is_own }}
              {{- $slo := printf "%s,slo=%q" $pool $each.Labels.slo }}{{ $period := "its period" }}
              {{- $is_time := eq $each.Labels.indicator "availability" }}
            SLO {{ $each.Labels.slo }}
              {{- range printf "topk(1, last_over_time(vllm_slo_alert_info{%s}[5m]))" $slo | query }} promises {{ .Labels.promise }}{{ $period = .Labels.period }}{{ end }}.
              {{- range $spent := printf "round(max(last_over_time(vllm_slo_error_budget_spent_events{%s}[5m])))" $slo | query }}
                {{- range printf "round(max(last_over_time(vllm_slo_error_budget_allowed_events{%s}[5m])))" $slo | query }} It has spent
                  {{- if $is_time }} {{ humanizeDuration $spent.Value }} of the {{ humanizeDuration .Value }} of downtime
                  {{- else }} about {{ printf "%.0f" $spent.Value }} of the {{ printf "%.0f" .Value }} bad events
                  {{- end }} allowed in {{ $period }}.
                {{- end }}
              {{- end }}
              {{- range printf "topk(1, vllm_slo_description_info{%s})" $slo | query }}
                {{- with .Labels.description }} ({{ . }}){{ end }}{{ with .Labels.runbook_url }} Runbook: {{ . }}{{ end }}
              {{- end }}
            {{- end }}{{ end }}
          # The SLO's own runbook comes before the exporter's.
          runbook_url: |-
            {{ $scope := printf "cluster=%q,job=%q,namespace=%q" $labels.cluster $labels.job $labels.namespace -}}
            {{ $pool := printf "%s,pool=%q" $scope $labels.pool -}}
            {{ $story := false }}
            {{- range $each := printf "count without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (last_over_time(vllm_slo_alert_active{%s,severity=%q}[5m]) == 1)" $pool $labels.severity | query | sortByLabel "slo" | sortByLabel "indicator" }}
            {{- $is_own := true }}
            {{- range $name, $value := $labels }}{{ if ne $value (index $each.Labels $name) }}{{ $is_own = false }}{{ end }}{{ end }}
            {{- range $name, $value := $each.Labels }}{{ if not (or (eq $name "slo" "indicator") (index $labels $name)) }}{{ $is_own = false }}{{ end }}{{ end }}
            {{- if $is_own }}
              {{- range printf "topk(1, vllm_slo_alert_info{%[1]s,slo=%[2]q} or on () last_over_time(vllm_slo_alert_info{%[1]s,slo=%[2]q}[5m]))" $pool $each.Labels.slo | query }}
                {{- $story = or $story .Labels }}
              {{- end }}
            {{- end }}{{ end -}}
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ $url := "" }}{{ $section := "runbooks#vllmslobudgetburnfast" -}}
            {{ with $story }}{{ $section = .runbook -}}
              {{ range printf "topk(1, vllm_slo_description_info{%s,slo=%q})" $pool .slo | query }}{{ $url = .Labels.runbook_url }}{{ end -}}
            {{ end -}}
            {{ if $url }}{{ $url }}{{ else if $exporter }}{{ $exporter }}/{{ $section }}{{ end }}
          status_url: &status |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/{{ with $labels.pool }}?pool={{ urlquery . }}#pools{{ end }}{{ end }}

      - alert: VllmSloBudgetBurnSlow
        expr: |
          count without (slo, indicator) (
            max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="ticket", indicator!~"availability|probe_success"}[5m])
            ) == 1
            or
            min without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="ticket", indicator=~"availability|probe_success"}[5m])
            ) == 1
          )
        labels:
          severity: warning
        annotations: *burn

      - alert: VllmSloVerdictUndecided
        expr: |
          count without (slo, indicator) (
            max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="undecided", indicator!~"availability|probe_success"}[5m])
            ) == 1
            or
            min without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="undecided", indicator=~"availability|probe_success"}[5m])
            ) == 1
          )
        for: 5m
        labels:
          severity: warning
        annotations: *burn

      - alert: VllmSloSourceMetricMissing
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
            vllm_slo_source_missing
          ) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.pool }} cannot measure {{ $labels.slo }}: the metric or the spans for it are missing."
          description: |-
            For 5 minutes or more, SLO {{ $labels.slo }} has been blind to requests of pool {{ $labels.pool }}. A server lacks the metric for it, or the SLO needs spans and under half of the requests have one.
            What to do: The status page says which. `vllm-slo-exporter check` says what each server lacks, and how to send spans.
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmslosourcemetricmissing{{ end }}
          status_url: *status

  - name: vllm-slo-servers
    rules:
      # The exporter has already waited for health.stall_after. A pool with no working server left
      # pages through its availability SLO.
      - alert: VllmSloEngineStalled
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
            vllm_slo_target_stalled
          ) == 1
          unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }} seems to have hung: it has requests and makes no progress."
          description: |-
            {{ $scope := printf "cluster=%q,job=%q,namespace=%q" $labels.cluster $labels.job $labels.namespace -}}
            {{ $pool := printf "%s,pool=%q" $scope $labels.pool -}}
            {{ $target := printf "%s,target=%q" $scope $labels.target }}{{ $story := false -}}
            {{ range printf "vllm_slo_target_trouble_info{%s,pool=%q}" $target $labels.pool | query }}{{ $story = .Labels }}{{ end -}}
            {{ $labels.target }} seems to have hung: engine {{ $labels.engine }} has requests and makes no progress.
            {{- range printf "max(vllm_slo_target_requests_running{%s} + vllm_slo_target_requests_waiting)" $target | query }}
            {{- if .Value }} The server holds {{ .Value }} requests.{{ else }} They reach the server, and the engine does not take them up.{{ end }}{{ end }}
            Where: {{ with $labels.pool }}pool {{ . }}{{ else }}in no pool{{ end }}{{ with $labels.cluster }}, cluster {{ . }}{{ end }}
            {{- with $story }}{{ with .server }}, server {{ . }}{{ end }}{{ with .since }}
            Since: {{ . }}{{ end }}{{ end }}
            What to do: {{ with $story }}{{ .advice }}{{ else }}Open the status page, and follow the runbook.{{ end }}
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmsloenginestalled{{ end }}
          status_url: *status

      # The exporter has already gathered the evidence.
      - alert: VllmSloReplicaSlow
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, indicator) (
            vllm_slo_target_outlier
          ) == 1
          unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }} is far slower than the rest of {{ $labels.pool }}."
          description: |-
            {{ $scope := printf "cluster=%q,job=%q,namespace=%q" $labels.cluster $labels.job $labels.namespace -}}
            {{ $pool := printf "%s,pool=%q" $scope $labels.pool -}}
            {{ $target := printf "%s,target=%q" $scope $labels.target }}{{ $story := false -}}
            {{ range printf "vllm_slo_target_trouble_info{%s,pool=%q}" $target $labels.pool | query }}{{ $story = .Labels }}{{ end -}}
            {{ $labels.target }} is far slower than the rest of {{ $labels.pool }}.
            {{- range printf "max by (indicator) (vllm_slo_target_outlier_ratio{%s,pool=%q})" $target $labels.pool | query | sortByLabel "indicator" }}
              {{- if eq .Labels.indicator "ttft" }} A first token{{ else }} Each token{{ end }} takes {{ printf "%.1f" .Value }} times as long.
            {{- end }}
            Where: {{ with $labels.pool }}pool {{ . }}{{ else }}in no pool{{ end }}{{ with $labels.cluster }}, cluster {{ . }}{{ end }}
            {{- with $story }}{{ with .server }}, server {{ . }}{{ end }}{{ with .since }}
            Since: {{ . }}{{ end }}{{ end }}
            What to do: {{ with $story }}{{ .advice }}{{ else }}Open the status page, and follow the runbook.{{ end }}
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmsloreplicaslow{{ end }}
          status_url: *status

      # Down for every replica. One that has never reached the target does not know its pool.
      - alert: VllmSloTargetDown
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_target_state{state="down"}
          )
          unless ignoring (model_name, pool)
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_target_state{state!="down"}
          )
          unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: |-
            {{ $scope := printf "cluster=%q,job=%q,namespace=%q" $labels.cluster $labels.job $labels.namespace -}}
            {{ $pool := printf "%s,pool=%q" $scope $labels.pool -}}
            {{ $target := printf "%s,target=%q" $scope $labels.target }}{{ $story := false -}}
            {{ range printf "vllm_slo_target_trouble_info{%s,pool=%q}" $target $labels.pool | query }}{{ $story = .Labels }}{{ end -}}
            {{ with $story }}{{ .summary }}{{ else }}{{ $labels.target }} cannot be scraped{{ end }}.
          description: |-
            {{ $scope := printf "cluster=%q,job=%q,namespace=%q" $labels.cluster $labels.job $labels.namespace -}}
            {{ $pool := printf "%s,pool=%q" $scope $labels.pool -}}
            {{ $target := printf "%s,target=%q" $scope $labels.target }}{{ $story := false -}}
            {{ range printf "vllm_slo_target_trouble_info{%s,pool=%q}" $target $labels.pool | query }}{{ $story = .Labels }}{{ end -}}
            {{ with $story }}{{ .summary }}{{ else }}{{ $labels.target }} cannot be scraped{{ end }}.
            Where: {{ with $labels.pool }}pool {{ . }}{{ else }}in no pool{{ end }}{{ with $labels.cluster }}, cluster {{ . }}{{ end }}
            {{- with $story }}{{ with .server }}, server {{ . }}{{ end }}{{ with .since }}
            Since: {{ . }}{{ end }}{{ end }}
            What to do: {{ with $story }}{{ .advice }}{{ else }}Open the status page, and follow the runbook.{{ end }}
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmslotargetdown{{ end }}
          status_url: *status

      # Unknown to every replica. Such a pool burns nothing, so nothing else would page for it.
      - alert: VllmSloPoolUnobserved
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_pool_state{state="unknown"}
          )
          unless
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_pool_state{state!="unknown"}
          )
          unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1
        for: 5m
        labels:
          severity: warning
        annotations: &unobserved_text
          summary: |-
            {{ $scope := printf "cluster=%q,job=%q,namespace=%q" $labels.cluster $labels.job $labels.namespace -}}
            {{ $pool := printf "%s,pool=%q" $scope $labels.pool -}}
            {{ $story := false -}}
            {{ range printf "vllm_slo_target_trouble_info{%s}" $pool | query | sortByLabel "target" }}{{ $story = or $story .Labels }}{{ end -}}
            {{ $labels.pool }} cannot be observed{{ with $story }}: {{ .summary }}{{ end }}.
          description: |-
            {{ $scope := printf "cluster=%q,job=%q,namespace=%q" $labels.cluster $labels.job $labels.namespace -}}
            {{ $pool := printf "%s,pool=%q" $scope $labels.pool -}}
            {{ $story := false -}}
            {{ range printf "vllm_slo_target_trouble_info{%s}" $pool | query | sortByLabel "target" }}{{ $story = or $story .Labels }}{{ end -}}
            {{ $labels.pool }} cannot be observed{{ with $story }}: {{ .summary }}{{ end }}. The pool may be serving, but none of its SLOs can alert.
            Where: {{ with $labels.pool }}pool {{ . }}{{ else }}in no pool{{ end }}{{ with $labels.cluster }}, cluster {{ . }}{{ end }}
            {{- with $story }}{{ with .server }}, server {{ . }}{{ end }}{{ with .since }}
            Since: {{ . }}{{ end }}{{ end }}
            What to do: {{ with $story }}{{ .advice }}{{ else }}Open the status page, and follow the runbook.{{ end }}
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmslopoolunobserved{{ end }}
          status_url: *status

      - alert: VllmSloPoolUnobserved
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_pool_state{state="unknown"}
          )
          unless
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_pool_state{state!="unknown"}
          )
          unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1
        for: 30m
        labels:
          severity: critical
        annotations: *unobserved_text

      - alert: VllmSloDiscoveryFailing
        expr: |
          count without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
            vllm_slo_discovery_healthy == 0
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot discover vLLM servers through {{ $labels.source }}.
          description: |-
            Discovery entry {{ $labels.source }} has failed for 5 minutes or more on {{ $value }} of the exporter's replicas. The last good targets are kept, and new servers go unwatched.
            What to do: Read the error on the status page. It is usually a missing permission, a resolver or an unreadable file.
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmslodiscoveryfailing{{ end }}
          status_url: *status

      - alert: VllmSloDiscoveredTargetsAllDown
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_discovery_targets{state="down"} > 0
          )
          unless
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_discovery_targets{state=~"up|stalled|sleeping"} > 0
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: None of the vLLM servers that {{ $labels.source }} finds can be scraped.
          description: |-
            For 5 minutes or more, no target of discovery entry {{ $labels.source }} has answered. Targets down: {{ $value }}.
            What to do: Read the reason on the status page. After a change to the configuration, check the entry's port, scheme and path.
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmslodiscoveredtargetsalldown{{ end }}
          status_url: *status

  - name: vllm-slo-probes
    rules:
      # The pool of an adapter or an alias is always empty, and that is no excuse.
      # To be paged for this, add a probe_success SLO.
      - alert: VllmSloProbeFailing
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
            vllm_slo_probe_ok
          ) == 0
          unless on (pool, cluster, job, namespace) (
            vllm_slo_pool_state{state=~"empty|starting|sleeping"}
            unless on (pool, cluster, job, namespace) vllm_slo_probe_excused == 0
          )
          unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Every request of probe {{ $labels.probe }} fails.
          description: |-
            {{ $probe := printf "probe=%q,cluster=%q,job=%q,namespace=%q" $labels.probe $labels.cluster $labels.job $labels.namespace -}}
            Probe {{ $labels.probe }} has failed for 15 minutes or more.
            {{- range printf "max by (reason) (increase(vllm_slo_probe_failures_total{%s}[15m])) > 0" $probe | query | sortByLabel "reason" }} {{ printf "%.0f" .Value }} requests in 15 minutes failed with "{{ .Labels.reason }}".{{ end }}
            What to do: Send the same request to the gateway and then to one server, to see which of them fails.
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmsloprobefailing{{ end }}
          status_url: *status

      - alert: VllmSloDeliverySlow
        expr: |
          min without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
            vllm_slo_diagnosis{cause="delivery"}
          ) == 1
          unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Clients of {{ $labels.pool }} wait far longer for output than vLLM records.
          description: |-
            {{ $scope := printf "cluster=%q,job=%q,namespace=%q" $labels.cluster $labels.job $labels.namespace -}}
            {{ $pool := printf "%s,pool=%q" $scope $labels.pool -}}
            For 15 minutes or more, probes of pool {{ $labels.pool }} have seen far worse timings than its servers record.
            {{- range printf "max(vllm_slo_probe_first_output_seconds{%s})" $pool | query }} First output takes {{ humanizeDuration .Value }}.{{ end }}
            {{- range printf "max(vllm_slo_probe_max_chunk_gap_seconds{%s})" $pool | query }} The longest gap is {{ humanizeDuration .Value }}.{{ end }}
            What to do: Look for a gateway that buffers streams, or a parser that holds tokens back.
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmslodeliveryslow{{ end }}
          status_url: *status

  - name: vllm-slo-exporter
    rules:
      # Seen within a day and not now, which finds one lost cluster among many. The last clause
      # excuses a series that was only replaced: there are as many exporters as there used to be.
      - alert: VllmSloExporterGone
        expr: |
          time() - max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, version) (
            max_over_time(timestamp(vllm_slo_build_info)[1d:1m])
          )
          unless
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, version) (
            vllm_slo_build_info
          )
          unless on (cluster, job, namespace) (
            count by (cluster, job, namespace) (vllm_slo_build_info)
            >=
            max_over_time(min_over_time(count by (cluster, job, namespace) (vllm_slo_build_info)[15m:1m])[1d:5m])
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: An exporter is gone, so its vLLM servers are not watched.
          description: |-
            No replica of the exporter{{ with $labels.job }} in job {{ . }}{{ end }}{{ with $labels.cluster }} of cluster {{ . }}{{ end }} has been scraped for {{ humanizeDuration $value }}. None of its SLOs can alert.
            What to do: Check that it runs, and read its log. If it runs, Prometheus's Targets page says why it cannot be scraped.
          runbook_url: |-
            {{ $lately := "1d" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmsloexportergone{{ end }}
          status_url: &targets "{{ with $externalURL }}{{ . }}/targets{{ end }}"

      - alert: VllmSloExporterAbsent
        expr: |
          absent(vllm_slo_build_info)
          unless on ()
          max_over_time(vllm_slo_build_info[1d:1m])
        for: 5m
        labels:
          severity: critical
        # No exporter is known that could serve a runbook.
        annotations:
          summary: Prometheus has these rules but scrapes no exporter.
          description: |-
            No exporter has been scraped in the last 24 hours. No SLO can alert.
            What to do: Add a scrape job for vllm-slo-exporter, and check that relabelling does not drop vllm_slo_build_info.
          status_url: *targets

      # A target is an exporter if one had its address or its pod's name, or if its job scrapes nothing else.
      - alert: VllmSloExporterReplicaDown
        expr: |
          (
            up == 0 and on (cluster, job, instance) last_over_time(vllm_slo_build_info[1d])
            or
            up{pod!=""} == 0 and on (cluster, job, namespace, pod) last_over_time(vllm_slo_build_info[1d])
            or
            up == 0 unless on (cluster, job, namespace) (
              max_over_time(up[1d]) == 1 unless on (cluster, job, instance) last_over_time(vllm_slo_build_info[1d])
            )
          )
          and on (cluster, job, namespace) vllm_slo_build_info
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter at {{ $labels.instance }} cannot be scraped.
          description: |-
            Prometheus has failed to scrape {{ $labels.instance }} for 5 minutes or more. Another exporter in job {{ $labels.job }} still answers.
            What to do: Check that it runs, and read its log.
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmsloexporterreplicadown{{ end }}
          status_url: *status

      - alert: VllmSloStoreFailing
        expr: vllm_slo_store_healthy == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot save its error budgets.
          description: |-
            {{ $labels.instance }} has failed to write its store for 5 minutes or more. It keeps serving, but a restart now would lose the history that is not saved.
            What to do: Read its log, and free some disk space or mend the mount. Do not restart it unless the log asks for that.
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmslostorefailing{{ end }}
          status_url: *status

      - alert: VllmSloPrometheusFailing
        expr: vllm_slo_prometheus_healthy == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot read vLLM's series from Prometheus.
          description: |-
            For 5 minutes or more, the Prometheus that {{ $labels.instance }} reads has failed, been behind or had no vLLM series.
            What to do: Read which of these it is on the status page, and mend that Prometheus.
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmsloprometheusfailing{{ end }}
          status_url: *status

      - alert: VllmSloConfigReloadFailed
        expr: vllm_slo_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter refused its new configuration.
          description: |-
            {{ $labels.instance }} refused a reload 5 minutes ago or more, and still runs its earlier configuration. It would not start with the present file.
            What to do: Its log names the file and line. Mend that, and reload again.
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmsloconfigreloadfailed{{ end }}
          status_url: *status

      # A model may take a quarter of an hour to load, and has no pool until then.
      - alert: VllmSloMatchesNothing
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash, controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
            vllm_slo_unmatched_info
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The entry {{ $labels.entry }} under {{ $labels.key }} in the exporter's configuration matches nothing.
          description: |-
            For 30 minutes or more, {{ $labels.entry }} under {{ $labels.key }} has matched none of the models that are served. The nearest pool is {{ $labels.nearest_pool }}.
            What to do: Correct the entry and reload, or remove it if its model is gone. A match is a regular expression such as org/.* and not a glob.
          runbook_url: |-
            {{ $lately := "10m" -}}
            {{ $exporter := "" }}{{ $job := printf "{job=%q,namespace=%q}[%s]" $labels.job $labels.namespace $lately -}}
            {{ range printf "topk by (cluster) (1, last_over_time(vllm_slo_external_url_info%s) or on (cluster) label_replace(last_over_time(vllm_slo_build_info%s), 'url', 'http://$1', 'instance', '(.+)'))" $job $job | query | sortByLabel "cluster" -}}
              {{ if eq .Labels.cluster "" $labels.cluster }}{{ $exporter = .Labels.url }}{{ end -}}
            {{ end -}}
            {{ with $exporter }}{{ . }}/runbooks#vllmslomatchesnothing{{ end }}
          status_url: *status
