# After a change: systemctl reload vllm-slo-exporter
# Every key is explained in /usr/share/doc/vllm-slo-exporter/config.example.yaml.

# Each vLLM server on its own, never a load balancer in front of several.
targets:
  - http://127.0.0.1:8000

# A Prometheus that already scrapes them fills the history. Without `targets`, it is followed live.
#prometheus:
#  url: http://127.0.0.1:9090

# Takes vLLM's spans, for goodput and SLOs by prompt size. ":4317" is every interface.
#otlp:
#  listen_address: 127.0.0.1:4317

# Errors and availability page by default. Latency pages once you say what is too slow:
#slos:
#  - name: first-token
#    indicator: ttft
#    threshold: 2s
#    objective: 99%
