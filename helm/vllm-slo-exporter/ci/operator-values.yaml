# Two replicas that watch two namespaces, under the Prometheus Operator.
replicaCount: 2
config:
  discovery:
    kubernetes:
      - namespaces: [llm, llm-staging]
        selector: app=vllm
        port: http
        pod_labels: {role: llm-d.ai/role}
  group_by: [role]
  expect:
    - {model_name: llama-70b, role: decode, kube_namespace: llm}
  slos:
    - {name: chat-ttft, indicator: ttft, threshold: 450ms, objective: 0.99, labels: {team: chat}}
    - {name: chat-goodput, indicator: goodput, limits: {ttft: 400ms, tpot: 60ms}, objective: 0.95}
otlp: {enabled: true}
persistence: {storageClass: fast, size: 2Gi}
serviceMonitor:
  enabled: true
  labels: {release: monitoring}
  endpoint:
    relabelings: [{targetLabel: cluster, replacement: east}]
prometheusRule:
  enabled: true
  labels: {release: monitoring}
dashboard:
  enabled: true
  annotations: {grafana_folder: vLLM}
