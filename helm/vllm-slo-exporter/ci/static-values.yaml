# Fixed targets: no access to the Kubernetes API, and no claim.
config:
  targets: ["http://vllm-0.vllm:8000", "http://vllm-1.vllm:8000"]
  discovery:
    kubernetes: []
persistence: {enabled: false}
serviceAccount: {create: false}
