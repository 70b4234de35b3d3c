apiVersion: v2
name: vllm-slo-exporter
description: Prometheus exporter of decode speed and SLO burn rates for vLLM fleets
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [vllm, prometheus, slo, exporter]
