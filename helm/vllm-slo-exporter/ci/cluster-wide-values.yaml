# Every namespace, behind TLS, with each way to place and extend the pod.
image:
  repository: registry.example.com/vllm-slo-exporter
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
imagePullSecrets: [{name: registry}]
config:
  discovery:
    kubernetes:
      - {namespaces: ["*"], selector: app=vllm, port: 8000}
webConfigSecret: exporter-web
service: {port: 443, annotations: {team: chat}}
podLabels: {team: chat}
podAnnotations: {team: chat}
priorityClassName: monitoring
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: dedicated, operator: Exists}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: DoesNotExist}]}]
extraArgs: [--log.format=json]
extraEnv: [{name: TZ, value: UTC}]
extraVolumes: [{name: token, secret: {secretName: vllm-token}}]
extraVolumeMounts: [{name: token, mountPath: /etc/vllm-token, readOnly: true}]
