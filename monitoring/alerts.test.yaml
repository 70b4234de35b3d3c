# Run with: promtool test rules monitoring/alerts.test.yaml
#
# Most checks list every alert that fires at an instant, so each also shows that the others are quiet.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy fleet is quiet
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{instance="a"}', values: 1x40}
      - {series: 'up{instance="a"}', values: 1x40}
      - {series: 'up{job="other", instance="z"}', values: 0x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="ttft", indicator="ttft", severity="page"}', values: 0x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="ttft", indicator="ttft", severity="ticket"}', values: 0x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="ttft", indicator="ttft", severity="undecided"}', values: 0x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="availability", indicator="availability", severity="page"}', values: 0x40}
      - {series: 'vllm_slo_source_missing{pool="m", slo="ttft"}', values: 0x40}
      - {series: 'vllm_slo_diagnosis{pool="m", cause="delivery"}', values: 0x40}
      - {series: 'vllm_slo_diagnosis{pool="m", cause="queue"}', values: 1x40}
      - {series: 'vllm_slo_target_state{pool="m", target="t", state="up"}', values: 1x40}
      - {series: 'vllm_slo_target_stalled{pool="m", target="t", engine="0"}', values: 0x40}
      - {series: 'vllm_slo_discovery_healthy{source="pods"}', values: 1x40}
      - {series: 'vllm_slo_discovery_targets{source="pods", state="up"}', values: 1x40}
      - {series: 'vllm_slo_discovery_targets{source="pods", state="down"}', values: 0x40}
      - {series: 'vllm_slo_probe_ok{probe="chat"}', values: 1x40}
      - {series: 'vllm_slo_store_healthy', values: 1x40}
      - {series: 'vllm_slo_config_last_reload_successful', values: 1x40}
    promql_expr_test:
      - {expr: &firing 'count without (alertstate) (ALERTS{alertstate="firing"})', eval_time: 30m, exp_samples: []}

  - name: a cold start, a drain and a scale to zero are quiet
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: _x2 1x40}
      - {series: 'vllm_slo_discovery_healthy{source="pods"}', values: _x2 0 1x40}
      - {series: 'vllm_slo_discovery_targets{source="pods", state="starting"}', values: _x2 1x14 0x30}
      - {series: 'vllm_slo_discovery_targets{source="pods", state="down"}', values: _x2 0x40}
      - {series: 'vllm_slo_target_up{target="t"}', values: _x2 0x30 stale}
      - {series: 'vllm_slo_target_state{target="t", state="starting"}', values: _x2 1x14 stale}
      - {series: 'vllm_slo_target_state{target="t", state="draining"}', values: _x17 1x14 stale}
      - {series: 'vllm_slo_pool_state{pool="m", state="starting"}', values: _x2 1x14 stale}
      - {series: 'vllm_slo_pool_state{pool="m", state="empty"}', values: _x17 1x30}
      - {series: 'vllm_slo_probe_ok{pool="m", probe="chat"}', values: _x2 0x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 3m, exp_samples: []}
      - {expr: *firing, eval_time: 16m, exp_samples: []}
      - {expr: *firing, eval_time: 30m, exp_samples: []}
      - {expr: *firing, eval_time: 40m, exp_samples: []}

  - name: a pool gives one page for each set of SLO labels, at once, and it ends with the burn
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="ttft", indicator="ttft", severity="page", team="chat"}', values: 0x4 1x14 0x20}
      - {series: 'vllm_slo_alert_active{pool="m", slo="tpot", indicator="tpot", severity="page", team="chat"}', values: 0x4 1x14 0x20}
      - {series: 'vllm_slo_alert_active{pool="m", slo="up", indicator="availability", severity="page", team="chat"}', values: 0x4 1x14 0x20}
      - {series: 'vllm_slo_alert_active{pool="m", slo="gap", indicator="probe_chunk_gap", severity="page", team="chat", tier="gold"}', values: 0x4 1x14 0x20}
      - {series: 'vllm_slo_alert_active{pool="m", slo="errors", indicator="errors", severity="page"}', values: 0x4 1x14 0x20}
      - {series: 'vllm_slo_alert_active{pool="m", slo="e2e", indicator="e2e", severity="page", team="batch"}', values: 0x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m", team="chat"}'}
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m", team="chat", tier="gold"}'}
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m"}'}
      - {expr: *firing, eval_time: 20m, exp_samples: []}

  - name: a page tells the story of its own SLOs, outage first, and of no other team's
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{instance="a:10868"}', values: 1x40}
      - {series: 'vllm_slo_external_url_info{instance="a:10868", url="https://slo.example.com"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="chat", indicator="ttft", severity="page", team="chat"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="errors", indicator="errors", severity="page"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="up", indicator="availability", severity="page"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="tpot", indicator="tpot", severity="page"}', values: 0x40}
      - {series: 'vllm_slo_alert_info{pool="m", slo="up", summary="m is down: t refuses connections.", server="http://t:8000/metrics", since="1 Jan 00:00 UTC", advice="Start it.", runbook="runbooks#a-pool-is-down", promise="99.9% up", period="30 days"}', values: 1x40}
      - {series: 'vllm_slo_alert_info{pool="m", slo="errors", summary="m is failing.", advice="Read the log.", runbook="runbooks#requests-fail", promise="99% without error", period="30 days"}', values: 1x40}
      - {series: 'vllm_slo_alert_info{pool="m", slo="chat", summary="m is slow.", advice="Add replicas.", runbook="runbooks#a-pool-is-slow", promise="99% within 1 s", period="7 days"}', values: 1x40}
      - {series: 'vllm_slo_error_budget_spent_events{pool="m", slo="up"}', values: 100.2x40}
      - {series: 'vllm_slo_error_budget_allowed_events{pool="m", slo="up"}', values: 2592x40}
      - {series: 'vllm_slo_error_budget_spent_events{pool="m", slo="chat"}', values: 31.4x40}
      - {series: 'vllm_slo_error_budget_allowed_events{pool="m", slo="chat"}', values: 5000x40}
      - {series: 'vllm_slo_error_budget_spent_events{pool="other", slo="chat"}', values: 99x40}
      - {series: 'vllm_slo_description_info{pool="m", slo="chat", description="Chat feels instant", runbook_url="https://wiki.example.com/chat"}', values: 1x40}
    alert_rule_test:
      - alertname: VllmSloBudgetBurnFast
        eval_time: 1m
        exp_alerts:
          - exp_labels: {pool: m, severity: critical}
            exp_annotations:
              summary: "m is down: t refuses connections."
              description: |-
                m is down: t refuses connections.
                Where: pool m, server http://t:8000/metrics
                Since: 1 Jan 00:00 UTC
                What to do: Start it.
                SLO up promises 99.9% up. It has spent 1m 40s of the 43m 12s of downtime allowed in 30 days.
                SLO errors promises 99% without error.
              runbook_url: https://slo.example.com/runbooks#a-pool-is-down
              status_url: https://slo.example.com/?pool=m#pools
          - exp_labels: {pool: m, severity: critical, team: chat}
            exp_annotations:
              summary: m is slow.
              description: |-
                m is slow.
                Where: pool m
                What to do: Add replicas.
                SLO chat promises 99% within 1 s. It has spent about 31 of the 5000 bad events allowed in 7 days. (Chat feels instant) Runbook: https://wiki.example.com/chat
              runbook_url: https://wiki.example.com/chat
              status_url: https://slo.example.com/?pool=m#pools

  - name: a model name is only text, and an alert needs neither a story nor external_url
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{instance="a:10868", cluster="eu"}', values: 1x40}
      - {series: 'vllm_slo_build_info{instance="b:10868", cluster="us"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{cluster="eu", pool="a\"}) or {{ . }}\\", slo="s", indicator="ttft", severity="ticket"}', values: 1x40}
    alert_rule_test:
      - alertname: VllmSloBudgetBurnSlow
        eval_time: 1m
        exp_alerts:
          - exp_labels: {cluster: eu, pool: 'a"}) or {{ . }}\', severity: warning}
            exp_annotations:
              summary: a"}) or {{ . }}\ is spending its error budget too fast.
              description: |-
                a"}) or {{ . }}\ is spending its error budget too fast.
                Where: pool a"}) or {{ . }}\, cluster eu
                What to do: Open the status page, and follow the runbook.
                SLO s.
              runbook_url: http://a:10868/runbooks#vllmslobudgetburnfast
              status_url: http://a:10868/?pool=a%22%7D%29+or+%7B%7B+.+%7D%7D%5C#pools

  - name: a ticket, an undecided verdict and a missing source do not page
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="ttft", indicator="ttft", severity="ticket", team="chat"}', values: 0x4 1x14 0x20}
      - {series: 'vllm_slo_alert_active{pool="m", slo="tpot", indicator="tpot", severity="undecided", team="chat"}', values: 0x4 1x14 0x20}
      - {series: 'vllm_slo_source_missing{pool="m", slo="queue"}', values: 0x4 1x14 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnSlow", severity="warning", pool="m", team="chat"}'}
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnSlow", severity="warning", pool="m", team="chat"}'}
          - {value: 1, labels: '{alertname="VllmSloVerdictUndecided", severity="warning", pool="m", team="chat"}'}
          - {value: 1, labels: '{alertname="VllmSloSourceMetricMissing", severity="warning", pool="m", slo="queue"}'}
      - {expr: *firing, eval_time: 20m, exp_samples: []}

  - name: a restart of the exporter does not interrupt a page
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{instance="a"}', values: 1x9 stale}
      - {series: 'vllm_slo_build_info{instance="b"}', values: _x12 1x30}
      - {series: 'vllm_slo_alert_active{pool="m", slo="ttft", indicator="ttft", severity="page", instance="a"}', values: 1x9 stale}
      - {series: 'vllm_slo_alert_active{pool="m", slo="ttft", indicator="ttft", severity="page", instance="b"}', values: _x12 1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m"}'}
      - expr: *firing
        eval_time: 13m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m"}'}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m"}'}

  - name: either replica can page for latency, and both together page once
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{instance="a"}', values: 1x40}
      - {series: 'vllm_slo_build_info{instance="b"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="ttft", indicator="ttft", severity="page", instance="a"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="ttft", indicator="ttft", severity="page", instance="b"}', values: 0x9 1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m"}'}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m"}'}

  - name: a replica that is cut off raises nothing until the other agrees
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{instance="a"}', values: 1x40}
      - {series: 'vllm_slo_build_info{instance="b"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="availability", indicator="availability", severity="page", instance="a"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="availability", indicator="availability", severity="page", instance="b"}', values: 0x19 1x20}
      - {series: 'vllm_slo_alert_active{pool="m", slo="availability", indicator="availability", severity="ticket", instance="a"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="availability", indicator="availability", severity="ticket", instance="b"}', values: 0x19 1x20}
      - {series: 'vllm_slo_alert_active{pool="m", slo="probe_success", indicator="probe_success", severity="page", instance="a"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="probe_success", indicator="probe_success", severity="page", instance="b"}', values: 0x19 1x20}
      - {series: 'vllm_slo_target_state{instance="a", target="t", state="down"}', values: 1x40}
      - {series: 'vllm_slo_target_state{instance="b", pool="m", model_name="m", target="t", state="up"}', values: 1x40}
      - {series: 'vllm_slo_discovery_targets{instance="a", source="pods", state="down"}', values: 1x40}
      - {series: 'vllm_slo_discovery_targets{instance="b", source="pods", state="up"}', values: 1x40}
      - {series: 'vllm_slo_probe_ok{instance="a", probe="chat"}', values: 0x40}
      - {series: 'vllm_slo_probe_ok{instance="b", probe="chat"}', values: 1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 19m, exp_samples: []}
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m"}'}
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnSlow", severity="warning", pool="m"}'}

  - name: labels that the scraper adds neither split a page nor get lost
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{job="slo", namespace="llm", service="slo", tenant="x", instance="0", pod="slo-0", container="c", endpoint="http", node="n0", prometheus_replica="p0", statefulset_kubernetes_io_pod_name="slo-0"}', values: 1x40}
      - {series: 'vllm_slo_build_info{job="slo", namespace="llm", service="slo", tenant="x", instance="1", pod="slo-1", container="c", endpoint="http", node="n1", prometheus_replica="p1", statefulset_kubernetes_io_pod_name="slo-1"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="ttft", indicator="ttft", severity="page", team="chat", job="slo", namespace="llm", service="slo", tenant="x", instance="0", pod="slo-0", container="c", endpoint="http", node="n0", prometheus_replica="p0", statefulset_kubernetes_io_pod_name="slo-0"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="ttft", indicator="ttft", severity="page", team="chat", job="slo", namespace="llm", service="slo", tenant="x", instance="1", pod="slo-1", container="c", endpoint="http", node="n1", prometheus_replica="p1", statefulset_kubernetes_io_pod_name="slo-1"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="availability", indicator="availability", severity="page", team="chat", job="slo", namespace="llm", service="slo", tenant="x", instance="0", pod="slo-0", container="c", endpoint="http", node="n0", prometheus_replica="p0", statefulset_kubernetes_io_pod_name="slo-0"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="availability", indicator="availability", severity="page", team="chat", job="slo", namespace="llm", service="slo", tenant="x", instance="1", pod="slo-1", container="c", endpoint="http", node="n1", prometheus_replica="p1", statefulset_kubernetes_io_pod_name="slo-1"}', values: 1x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m", team="chat", job="slo", namespace="llm", service="slo", tenant="x"}'}

  - name: a healthy cluster or namespace does not hide an outage in another
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="up", indicator="availability", severity="page", instance="a", cluster="eu"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="up", indicator="availability", severity="page", instance="a", cluster="us"}', values: 0x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="up", indicator="availability", severity="page", instance="a", region="north"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="up", indicator="availability", severity="page", instance="a", region="south"}', values: 0x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="up", indicator="availability", severity="page", instance="a", namespace="prod"}', values: 1x40}
      - {series: 'vllm_slo_alert_active{pool="m", slo="up", indicator="availability", severity="page", instance="a", namespace="staging"}', values: 0x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m", cluster="eu"}'}
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m", region="north"}'}
          - {value: 1, labels: '{alertname="VllmSloBudgetBurnFast", severity="critical", pool="m", namespace="prod"}'}

  - name: a stalled engine
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_target_stalled{instance="a", pool="m", target="t", engine="0"}', values: 0x4 1x14 0x20}
      - {series: 'vllm_slo_target_stalled{instance="b", pool="m", target="t", engine="0"}', values: 0x4 1x14 0x20}
      - {series: 'vllm_slo_target_stalled{instance="a", pool="m", target="t", engine="1"}', values: 0x40}
      - {series: 'vllm_slo_target_requests_running{instance="a", pool="m", target="t"}', values: 3x40}
      - {series: 'vllm_slo_target_requests_waiting{instance="a", pool="m", target="t"}', values: 9x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloEngineStalled", severity="warning", pool="m", target="t", engine="0"}'}
      - {expr: *firing, eval_time: 20m, exp_samples: []}
    alert_rule_test:
      - alertname: VllmSloEngineStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {pool: m, target: t, engine: "0", severity: warning}
            exp_annotations:
              summary: "t seems to have hung: it has requests and makes no progress."
              description: |-
                t seems to have hung: engine 0 has requests and makes no progress. The server holds 12 requests.
                Where: pool m
                What to do: Open the status page, and follow the runbook.
              runbook_url: ""
              status_url: ""

  - name: an engine that hung while idle is not said to hold no requests
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x10}
      - {series: 'vllm_slo_target_stalled{pool="m", target="t", engine="0"}', values: 1x10}
      - {series: 'vllm_slo_target_requests_running{pool="m", target="t"}', values: 0x10}
      - {series: 'vllm_slo_target_requests_waiting{pool="m", target="t"}', values: 0x10}
    alert_rule_test:
      - alertname: VllmSloEngineStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {pool: m, target: t, engine: "0", severity: warning}
            exp_annotations:
              summary: "t seems to have hung: it has requests and makes no progress."
              description: |-
                t seems to have hung: engine 0 has requests and makes no progress. They reach the server, and the engine does not take them up.
                Where: pool m
                What to do: Open the status page, and follow the runbook.
              runbook_url: ""
              status_url: ""

  - name: maintenance quiets the alerts about a pool's servers, and no other pool's
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x60}
      - {series: 'vllm_slo_pool_in_maintenance{pool="m"}', values: 1x39 0x20}
      - {series: 'vllm_slo_pool_in_maintenance{pool="other"}', values: 0x60}
      - {series: 'vllm_slo_target_stalled{pool="m", target="t"}', values: 1x60}
      - {series: 'vllm_slo_target_stalled{pool="other", target="o"}', values: 1x60}
      - {series: 'vllm_slo_target_state{pool="m", target="d", state="down"}', values: 1x39 stale}
      - {series: 'vllm_slo_pool_state{pool="m", state="unknown"}', values: 1x39 stale}
      - {series: 'vllm_slo_probe_ok{pool="m", probe="p"}', values: 0x39 1x20}
      - {series: 'vllm_slo_diagnosis{pool="m", cause="delivery"}', values: 1x39 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 38m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloEngineStalled", severity="warning", pool="other", target="o"}'}
      - expr: *firing
        eval_time: 41m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloEngineStalled", severity="warning", pool="m", target="t"}'}
          - {value: 1, labels: '{alertname="VllmSloEngineStalled", severity="warning", pool="other", target="o"}'}

  - name: a slow replica warns once, whichever of its latencies and of the exporters say so
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_target_outlier{instance="a", pool="m", target="t", indicator="ttft"}', values: 1x9 stale}
      - {series: 'vllm_slo_target_outlier{instance="b", pool="m", target="t", indicator="tpot"}', values: 1x9 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m, exp_samples: []}
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloReplicaSlow", severity="warning", pool="m", target="t"}'}
      - {expr: *firing, eval_time: 10m, exp_samples: []}

  - name: targets that are down, in a pool or in none
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_target_state{instance="a", pool="m", target="t", state="down"}', values: 1x9 stale}
      - {series: 'vllm_slo_target_state{instance="b", pool="m", target="t", state="down"}', values: 1x9 stale}
      - {series: 'vllm_slo_target_state{target="typo", state="down"}', values: 1x40}
      - {series: 'vllm_slo_target_trouble_info{target="typo", summary="typo has a name that does not resolve", server="http://typo/metrics", advice="Check it."}', values: 1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloTargetDown", severity="warning", pool="m", target="t"}'}
          - {value: 1, labels: '{alertname="VllmSloTargetDown", severity="warning", target="typo"}'}
    alert_rule_test:
      - alertname: VllmSloTargetDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {target: typo, severity: warning}
            exp_annotations:
              summary: typo has a name that does not resolve.
              description: |-
                typo has a name that does not resolve.
                Where: in no pool, server http://typo/metrics
                What to do: Check it.
              runbook_url: ""
              status_url: ""

  - name: discovery that fails on one replica, or whose targets all fail
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_discovery_healthy{instance="a", source="dns"}', values: 0x19 1x20}
      - {series: 'vllm_slo_discovery_healthy{instance="b", source="dns"}', values: 1x40}
      - {series: 'vllm_slo_discovery_targets{source="pods", state="down"}', values: 3x40}
      - {series: 'vllm_slo_discovery_targets{source="pods", state="up"}', values: 0x19 1x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloDiscoveryFailing", severity="warning", source="dns"}'}
          - {value: 1, labels: '{alertname="VllmSloDiscoveredTargetsAllDown", severity="warning", source="pods"}'}
      - {expr: *firing, eval_time: 20m, exp_samples: []}

  - name: a failing probe, and slow delivery
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_pool_state{pool="m", state="serving"}', values: 1x40}
      - {series: 'vllm_slo_probe_ok{pool="m", probe="chat"}', values: 0x19 1x20}
      - {series: 'vllm_slo_probe_failures_total{pool="m", probe="chat", reason="unauthorized"}', values: 0+2x40}
      - {series: 'vllm_slo_diagnosis{pool="m", cause="delivery"}', values: 1x19 0x20}
      - {series: 'vllm_slo_probe_first_output_seconds{pool="m", probe="tools"}', values: 2.5x40}
      - {series: 'vllm_slo_probe_max_chunk_gap_seconds{pool="m", probe="tools"}', values: 0.8x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - {expr: *firing, eval_time: 20m, exp_samples: []}
    alert_rule_test:
      - alertname: VllmSloProbeFailing
        eval_time: 18m
        exp_alerts:
          - exp_labels: {pool: m, probe: chat, severity: warning}
            exp_annotations:
              summary: Every request of probe chat fails.
              description: |-
                Probe chat has failed for 15 minutes or more. 30 requests in 15 minutes failed with "unauthorized".
                What to do: Send the same request to the gateway and then to one server, to see which of them fails.
              runbook_url: ""
              status_url: ""
      - alertname: VllmSloDeliverySlow
        eval_time: 18m
        exp_alerts:
          - exp_labels: {pool: m, cause: delivery, severity: warning}
            exp_annotations:
              summary: Clients of m wait far longer for output than vLLM records.
              description: |-
                For 15 minutes or more, probes of pool m have seen far worse timings than its servers record. First output takes 2.5s. The longest gap is 800ms.
                What to do: Look for a gateway that buffers streams, or a parser that holds tokens back.
              runbook_url: ""
              status_url: ""

  - name: the only exporter is gone, and a day later it is absent
    external_url: https://prometheus.example.com
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{job="slo", instance="a", version="1"}', values: 1x9 stale}
      - {series: 'up{job="slo", instance="a"}', values: 1x9 0x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloExporterGone", severity="critical", job="slo"}'}
      - expr: *firing
        eval_time: 23h
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloExporterGone", severity="critical", job="slo"}'}
      - expr: *firing
        eval_time: 25h
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloExporterAbsent", severity="critical"}'}
    alert_rule_test:
      - alertname: VllmSloExporterGone
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: slo, severity: critical}
            exp_annotations:
              summary: An exporter is gone, so its vLLM servers are not watched.
              description: |-
                No replica of the exporter in job slo has been scraped for 11m 0s. None of its SLOs can alert.
                What to do: Check that it runs, and read its log. If it runs, Prometheus's Targets page says why it cannot be scraped.
              runbook_url: http://a/runbooks#vllmsloexportergone
              status_url: https://prometheus.example.com/targets

  - name: no exporter was ever scraped
    interval: 1m
    input_series: []
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloExporterAbsent", severity="critical"}'}

  - name: one cluster of several is lost, whatever label names it
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{instance="a", cluster="eu"}', values: 1x9}
      - {series: 'vllm_slo_build_info{instance="a", cluster="us"}', values: 1x40}
      - {series: 'vllm_slo_build_info{instance="a", region="north"}', values: 1x9}
      - {series: 'vllm_slo_build_info{instance="a", region="south"}', values: 1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloExporterGone", severity="critical", cluster="eu"}'}
          - {value: 1, labels: '{alertname="VllmSloExporterGone", severity="critical", region="north"}'}

  - name: an upgrade that changes labels unknown to the rules is not a loss
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{instance="a", version="1", pod_uid="x"}', values: 1x21 stale}
      - {series: 'vllm_slo_build_info{instance="b", version="2", pod_uid="y"}', values: _x19 1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: []}
      - {expr: *firing, eval_time: 55m, exp_samples: []}

  - name: the loss of one replica does not page
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{job="slo", instance="a"}', values: 1x9 stale}
      - {series: 'vllm_slo_build_info{job="slo", instance="b"}', values: 1x40}
      - {series: 'up{job="slo", instance="a"}', values: 1x9 0x30}
      - {series: 'up{job="slo", instance="b"}', values: 1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloExporterReplicaDown", severity="warning", job="slo", instance="a"}'}

  - name: a replica comes back broken at a new address
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info{job="own", instance="a"}', values: 1x9 stale}
      - {series: 'vllm_slo_build_info{job="own", instance="b"}', values: 1x40}
      - {series: 'up{job="own", instance="a"}', values: 1x9 stale}
      - {series: 'up{job="own", instance="b"}', values: 1x40}
      - {series: 'up{job="own", instance="new"}', values: _x10 0x30}
      - {series: 'vllm_slo_build_info{job="pods", instance="a", pod="slo-0"}', values: 1x9 stale}
      - {series: 'vllm_slo_build_info{job="pods", instance="b", pod="slo-1"}', values: 1x40}
      - {series: 'up{job="pods", instance="b", pod="slo-1"}', values: 1x40}
      - {series: 'up{job="pods", instance="new", pod="slo-0"}', values: _x10 0x30}
      - {series: 'up{job="pods", instance="z", pod="another-program"}', values: 1x5 0x35}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloExporterReplicaDown", severity="warning", job="own", instance="new"}'}
          - {value: 1, labels: '{alertname="VllmSloExporterReplicaDown", severity="warning", job="pods", instance="new", pod="slo-0"}'}

  - name: a pool that no replica can read warns, and then pages
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_pool_state{instance="a", pool="m", state="unknown"}', values: 1x40}
      - {series: 'vllm_slo_pool_state{instance="a", pool="n", state="unknown"}', values: 1x40}
      - {series: 'vllm_slo_pool_state{instance="b", pool="n", state="serving"}', values: 1x40}
      - {series: 'vllm_slo_target_trouble_info{pool="m", target="t", summary="t turns the exporter away", advice="Renew the token."}', values: 1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloPoolUnobserved", severity="warning", pool="m"}'}
          - {value: 1, labels: '{alertname="VllmSloPoolUnobserved", severity="critical", pool="m"}'}
    alert_rule_test:
      - alertname: VllmSloPoolUnobserved
        eval_time: 29m
        exp_alerts:
          - exp_labels: {pool: m, severity: warning}
            exp_annotations:
              summary: "m cannot be observed: t turns the exporter away."
              description: |-
                m cannot be observed: t turns the exporter away. The pool may be serving, but none of its SLOs can alert.
                Where: pool m
                What to do: Renew the token.
              runbook_url: ""
              status_url: ""

  - name: a probe of an adapter alerts although its pool is empty
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_pool_state{pool="adapter", state="empty"}', values: 1x40}
      - {series: 'vllm_slo_probe_ok{pool="adapter", probe="chat"}', values: 0x40}
      - {series: 'vllm_slo_probe_excused{pool="adapter", probe="chat"}', values: 0x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloProbeFailing", severity="warning", pool="adapter", probe="chat"}'}

  - name: one replica fails to store and to reload
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_store_healthy{instance="a"}', values: 0x19 1x20}
      - {series: 'vllm_slo_store_healthy{instance="b"}', values: 1x40}
      - {series: 'vllm_slo_prometheus_healthy{instance="a"}', values: 0x19 1x20}
      - {series: 'vllm_slo_prometheus_healthy{instance="b"}', values: 1x40}
      - {series: 'vllm_slo_config_last_reload_successful{instance="a"}', values: 0x19 1x20}
      - {series: 'vllm_slo_config_last_reload_successful{instance="b"}', values: 1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="VllmSloStoreFailing", severity="warning", instance="a"}'}
          - {value: 1, labels: '{alertname="VllmSloPrometheusFailing", severity="warning", instance="a"}'}
          - {value: 1, labels: '{alertname="VllmSloConfigReloadFailed", severity="warning", instance="a"}'}
      - {expr: *firing, eval_time: 20m, exp_samples: []}

  - name: an SLO that matches nothing warns once for two replicas, and not during a cold start
    interval: 1m
    input_series:
      - {series: 'vllm_slo_build_info', values: 1x40}
      - {series: 'vllm_slo_unmatched_info{instance="a", key="slos", entry="chat", nearest_pool="org/Chat-8B"}', values: 1x40}
      - {series: 'vllm_slo_unmatched_info{instance="b", key="slos", entry="chat", nearest_pool="org/Chat-8B"}', values: 1x40}
      - {series: 'vllm_slo_unmatched_info{instance="a", key="slos", entry="loading", nearest_pool="org/Chat-8B"}', values: 1x15 stale}
    alert_rule_test:
      - {alertname: VllmSloMatchesNothing, eval_time: 15m, exp_alerts: []}
      - alertname: VllmSloMatchesNothing
        eval_time: 31m
        exp_alerts:
          - exp_labels: {key: slos, entry: chat, nearest_pool: org/Chat-8B, severity: warning}
            exp_annotations:
              summary: The entry chat under slos in the exporter's configuration matches nothing.
              description: |-
                For 30 minutes or more, chat under slos has matched none of the models that are served. The nearest pool is org/Chat-8B.
                What to do: Correct the entry and reload, or remove it if its model is gone. A match is a regular expression such as org/.* and not a glob.
              runbook_url: ""
              status_url: ""
