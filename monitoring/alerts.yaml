# Alert rules for vllm-slo-exporter. They cover every pool and SLO without editing.
# docs/runbooks.md says what to do about each alert, and docs/prometheus.md how to load and route them.
#
# Each `without (instance, ...)` merges replicas of the exporter, by dropping the labels in which
# replicas differ. All other labels stay: an SLO's own, and whatever names a cluster.
#
# Figures are looked up in the descriptions, not joined in the expressions, so that a missing or
# doubled series can cost a figure but never an alert.
groups:
  - name: vllm-slo-budgets
    rules:
      # The exporter reaches the verdict. One replica's word is enough, except about availability
      # and probe success: a replica that is cut off sees an outage that users do not.
      # last_over_time keeps an alert from resolving and firing again while an exporter restarts.
      - alert: VllmSloBudgetBurnFast
        expr: |
          count without (slo, indicator) (
            max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
                controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="page", indicator!~"availability|probe_success"}[5m])
            ) == 1
            or
            min without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
                controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="page", indicator=~"availability|probe_success"}[5m])
            ) == 1
          )
        labels:
          severity: critical
        annotations:
          summary: A vLLM pool is burning its error budget fast.
          description: &burn_figures |-
            {{ $pool := printf "pool=%q,cluster=%q,job=%q,namespace=%q" $labels.pool $labels.cluster $labels.job $labels.namespace -}}
            Pool {{ $labels.pool }} has {{ $value }} SLO{{ if gt $value 1.0 }}s{{ end }} with the verdict "{{ $labels.severity }}".
            {{- range printf "max by (slo) (vllm_slo_alert_active{%s,severity=%q}) == 1" $pool $labels.severity | query | sortByLabel "slo" }}
            {{- $slo := printf "%s,slo=%q" $pool .Labels.slo }}
            {{ .Labels.slo }}:
              {{- range $window := args "5m" "1h" "1d" }}
                {{- range printf "max(vllm_slo_burn_rate{%s,window=%q})" $slo $window | query }} {{ printf "%.1f" .Value }}x over {{ $window }},{{ end }}
              {{- end }}
              {{- range printf "max(vllm_slo_burn_rate_bound{%s,window='1h',bound='lower'})" $slo | query }} at least {{ printf "%.1f" .Value }}x proven over 1h,{{ end }}
              {{- range printf "min(vllm_slo_error_budget_remaining_ratio{%s}) * 100" $slo | query }} {{ printf "%.0f" .Value }}% of the budget left.{{ end }}
              {{- range printf "topk(1, vllm_slo_description_info{%s})" $slo | query }}
                {{- with .Labels.description }} ({{ . }}){{ end }}{{ with .Labels.runbook_url }} Runbook: {{ . }}{{ end }}
              {{- end }}
            {{- end }}
            {{- range printf "max by (cause) (vllm_slo_diagnosis{%s}) == 1" $pool | query | sortByLabel "cause" }}
            Diagnosis: {{ .Labels.cause }}.
            {{- end }}

      - alert: VllmSloBudgetBurnSlow
        expr: |
          count without (slo, indicator) (
            max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
                controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="ticket", indicator!~"availability|probe_success"}[5m])
            ) == 1
            or
            min without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
                controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="ticket", indicator=~"availability|probe_success"}[5m])
            ) == 1
          )
        labels:
          severity: warning
        annotations:
          summary: A vLLM pool will run out of error budget at this rate.
          description: *burn_figures

      - alert: VllmSloVerdictUndecided
        expr: |
          count without (slo, indicator) (
            max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
                controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="undecided", indicator!~"availability|probe_success"}[5m])
            ) == 1
            or
            min without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
                controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
              last_over_time(vllm_slo_alert_active{severity="undecided", indicator=~"availability|probe_success"}[5m])
            ) == 1
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A vLLM pool may be burning its error budget fast, but its histograms cannot prove it.
          description: *burn_figures

      - alert: VllmSloSourceMetricMissing
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
            vllm_slo_source_missing
          ) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A vLLM server lacks the metric that an SLO needs.
          description: >-
            For 5 minutes or more, a server of pool {{ $labels.pool }} has finished requests without
            exporting the metric behind SLO {{ $labels.slo }}. That SLO does not see those requests.

  - name: vllm-slo-servers
    rules:
      # The exporter has already waited for health.stall_after. A pool with no working server left
      # pages through its availability SLO.
      - alert: VllmSloEngineStalled
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
            vllm_slo_target_stalled
          ) == 1
          unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1
        labels:
          severity: warning
        annotations:
          summary: A vLLM engine is suspected to be stalled.
          description: >-
            {{ $target := printf "target=%q,cluster=%q,job=%q,namespace=%q" $labels.target $labels.cluster $labels.job $labels.namespace -}}
            Engine {{ $labels.engine }} of {{ $labels.target }} in pool {{ $labels.pool }} has requests and makes no progress.
            {{- range printf "floor(time() - max(vllm_slo_target_last_progress_timestamp_seconds{%s,engine=%q}))" $target $labels.engine | query }}
            Its last progress was {{ humanizeDuration .Value }} ago.{{ end }}
            {{- range printf "max(vllm_slo_target_requests_running{%s} + vllm_slo_target_requests_waiting)" $target | query }}
            The server holds {{ .Value }} requests.{{ end }}

      # Down for every replica. One that has never reached the target does not know its pool.
      - alert: VllmSloTargetDown
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_target_state{state="down"}
          )
          unless ignoring (model_name, pool)
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_target_state{state!="down"}
          )
          unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A vLLM server cannot be scraped.
          description: >-
            {{ $target := printf "target=%q,cluster=%q,job=%q,namespace=%q" $labels.target $labels.cluster $labels.job $labels.namespace -}}
            {{ $labels.target }}, in {{ with $labels.pool }}pool {{ . }}{{ else }}no pool{{ end }}, has been down for 5 minutes or more.
            {{- range printf "max by (reason) (increase(vllm_slo_target_scrape_failures_total{%s}[5m])) > 0" $target | query | sortByLabel "reason" }}
            {{ printf "%.0f" .Value }} scrapes in 5 minutes failed with "{{ .Labels.reason }}".{{ end }}

      # Unknown to every replica. Such a pool burns nothing, so nothing else would page for it.
      - alert: VllmSloPoolUnobserved
        expr: &unobserved |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_pool_state{state="unknown"}
          )
          unless
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_pool_state{state!="unknown"}
          )
          unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1
        for: 5m
        labels:
          severity: warning
        annotations: &unobserved_text
          summary: The exporter cannot tell whether a vLLM pool is serving.
          description: >-
            {{ $pool := printf "pool=%q,cluster=%q,job=%q,namespace=%q" $labels.pool $labels.cluster $labels.job $labels.namespace -}}
            The exporter cannot read the servers of pool {{ $labels.pool }}, so none of its SLOs can alert.
            {{- range printf "max by (reason) (increase(vllm_slo_target_scrape_failures_total{%s}[5m])) > 0" $pool | query | sortByLabel "reason" }}
            Scrapes fail with "{{ .Labels.reason }}".{{ end }}

      - alert: VllmSloPoolUnobserved
        expr: *unobserved
        for: 30m
        labels:
          severity: critical
        annotations: *unobserved_text

      - alert: VllmSloDiscoveryFailing
        expr: |
          count without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
            vllm_slo_discovery_healthy == 0
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot discover vLLM servers.
          description: >-
            Discovery entry {{ $labels.source }} has failed for 5 minutes or more on {{ $value }} of the
            exporter's replicas. The last good targets are kept, and new servers go unwatched.

      - alert: VllmSloDiscoveredTargetsAllDown
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_discovery_targets{state="down"} > 0
          )
          unless
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, state) (
            vllm_slo_discovery_targets{state=~"up|stalled|sleeping"} > 0
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: None of the vLLM servers that a discovery entry finds can be scraped.
          description: >-
            For 5 minutes or more, no target of discovery entry {{ $labels.source }} has answered.
            Targets down: {{ $value }}.

  - name: vllm-slo-probes
    rules:
      # The pool of an adapter or an alias is always empty, and that is no excuse.
      # To be paged for this, add a probe_success SLO.
      - alert: VllmSloProbeFailing
        expr: |
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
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
          summary: Every request of a probe fails.
          description: >-
            {{ $probe := printf "probe=%q,cluster=%q,job=%q,namespace=%q" $labels.probe $labels.cluster $labels.job $labels.namespace -}}
            Probe {{ $labels.probe }} has failed for 15 minutes or more.
            {{- range printf "max by (reason) (increase(vllm_slo_probe_failures_total{%s}[15m])) > 0" $probe | query | sortByLabel "reason" }}
            {{ printf "%.0f" .Value }} requests in 15 minutes failed with "{{ .Labels.reason }}".{{ end }}

      - alert: VllmSloDeliverySlow
        expr: |
          min without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index) (
            vllm_slo_diagnosis{cause="delivery"}
          ) == 1
          unless on (pool, cluster, job, namespace) vllm_slo_pool_in_maintenance == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Clients wait far longer for output than vLLM records.
          description: >-
            {{ $pool := printf "pool=%q,cluster=%q,job=%q,namespace=%q" $labels.pool $labels.cluster $labels.job $labels.namespace -}}
            For 15 minutes or more, probes of pool {{ $labels.pool }} have seen far worse timings than its servers record.
            {{- range printf "max(vllm_slo_probe_first_output_seconds{%s})" $pool | query }}
            First output takes {{ humanizeDuration .Value }}.{{ end }}
            {{- range printf "max(vllm_slo_probe_max_chunk_gap_seconds{%s})" $pool | query }}
            The longest gap is {{ humanizeDuration .Value }}.{{ end }}

  - name: vllm-slo-exporter
    rules:
      # Seen within a day and not now, which finds one lost cluster among many. The last clause
      # excuses a series that was only replaced: there are as many exporters as there used to be.
      - alert: VllmSloExporterGone
        expr: |
          time() - max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, version) (
            max_over_time(timestamp(vllm_slo_build_info)[1d:1m])
          )
          unless
          max without (instance, pod, container, endpoint, node, replica, prometheus_replica, pod_template_hash,
              controller_revision_hash, statefulset_kubernetes_io_pod_name, apps_kubernetes_io_pod_index, version) (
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
          description: >-
            No replica of the exporter{{ with $labels.job }} in job {{ . }}{{ end }}{{ with $labels.cluster }} of cluster {{ . }}{{ end }}
            has been scraped for {{ humanizeDuration $value }}. None of its SLOs can alert.

      - alert: VllmSloExporterAbsent
        expr: |
          absent(vllm_slo_build_info)
          unless on ()
          max_over_time(vllm_slo_build_info[1d:1m])
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Prometheus has these rules but scrapes no exporter.
          description: No exporter has been scraped in the last 24 hours. No SLO can alert.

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
          summary: One of several exporters cannot be scraped.
          description: >-
            Prometheus has failed to scrape {{ $labels.instance }} for 5 minutes or more.
            Another exporter in job {{ $labels.job }} still answers.

      - alert: VllmSloStoreFailing
        expr: vllm_slo_store_healthy == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot save its error budgets.
          description: >-
            {{ $labels.instance }} has failed to write its store for 5 minutes or more. It keeps serving,
            but a restart now would lose the history that is not saved.

      - alert: VllmSloPrometheusFailing
        expr: vllm_slo_prometheus_healthy == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot read vLLM's series from Prometheus.
          description: >-
            For 5 minutes or more, the Prometheus that {{ $labels.instance }} reads has failed, been behind
            or had no vLLM series. The exporter's status page says which.

      - alert: VllmSloConfigReloadFailed
        expr: vllm_slo_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter refused its new configuration.
          description: >-
            {{ $labels.instance }} refused a reload 5 minutes ago or more, and still runs its earlier
            configuration. It would not start with the present file.
